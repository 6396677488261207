//! Each rule as a kernel, with the world that it starts in. `checks/gpu` runs these too.

use std::fmt::Debug;

use glam::Quat;
use swathe::prelude::*;

use super::rules;

pub trait Data: Component + Copy + Debug {}
impl<T: Component + Copy + Debug> Data for T {}

/// One rule, in one copy of the source.
pub trait Rule: 'static {
    type State: Data;
    type Place: Data;
    type Level: Resource;
    type Alarm: Event + Debug;

    fn level() -> Self::Level;
    fn advance(level: &mut Self::Level);
    /// The components of one of `n` entities.
    fn spawn(random: &mut Random, n: usize) -> (Self::State, Self::Place);
    fn kernel() -> Systems;
    /// `find` is only called by a rule that looks up.
    fn run<P: std::ops::Deref<Target = Self::Place>>(
        state: &mut Self::State,
        place: &Self::Place,
        find: impl FnOnce(Entity) -> Option<P>,
        level: &Self::Level,
    ) -> Option<Self::Alarm>;
}

pub fn entities<R: Rule>(n: usize) -> impl ExactSizeIterator<Item = (R::State, R::Place)> {
    let mut random = Random::new(7);
    (0..n).map(move |_| R::spawn(&mut random, n))
}

/// The kernel and the call of a rule, by what it gives and takes.
macro_rules! shape {
    (changes $rule:ident $State:ident [$($mark:tt)*]) => {
        #[kernel $($mark)*]
        pub fn system(state: &mut $State, place: &Place, level: Res<Level>) {
            $rule(state, place, &level);
        }
        shape!(@ $State |state, place, _, level| { $rule(state, place, level); None });
    };
    (sends $rule:ident $State:ident [$($mark:tt)*]) => {
        #[kernel $($mark)*]
        pub fn system(state: &mut $State, place: &Place, level: Res<Level>, mut alarms: EventWriter<Alarm>) {
            if let Some(alarm) = $rule(state, place, &level) {
                alarms.send(alarm);
            }
        }
        shape!(@ $State |state, place, _, level| $rule(state, place, level));
    };
    (looks_up $rule:ident $State:ident [$($mark:tt)*]) => {
        #[kernel $($mark)*]
        pub fn system(state: &mut $State, places: Query<&Place>, level: Res<Level>) {
            $rule(state, places.get(state.target).ok().as_deref(), &level);
        }
        shape!(@ $State |state, _, find, level| { $rule(state, find(state.target).as_deref(), level); None });
    };
    (@ $State:ident |$state:pat_param, $place:pat_param, $find:pat_param, $level:pat_param| $run:expr) => {
        impl Rule for This {
            type State = $State;
            type Place = Place;
            type Level = Level;
            type Alarm = Alarm;

            fn level() -> Level {
                level()
            }

            fn advance(level: &mut Level) {
                level.tick += 1;
                level.hero = Vec2::splat(32.0) + Vec2::from_angle(level.tick as f32 * 0.02) * 20.0;
            }

            fn spawn(random: &mut Random, n: usize) -> ($State, Place) {
                (state(random, n), Place { at: point(random) })
            }

            fn kernel() -> Systems {
                system.into_systems()
            }

            #[inline(always)]
            fn run<P: std::ops::Deref<Target = Place>>(
                $state: &mut $State,
                $place: &Place,
                $find: impl FnOnce(Entity) -> Option<P>,
                $level: &Level,
            ) -> Option<Alarm> {
                $run
            }
        }
    };
}

fn point(random: &mut Random) -> Vec2 {
    Vec2::new(random.between(1.0, 61.0), random.between(1.0, 61.0))
}

fn pick<T: Copy, const N: usize>(random: &mut Random, options: [T; N]) -> T {
    options[random.below(N as u32) as usize]
}

/// Takes each rule with the state that its entities start in, and defines `each_rule`, which calls a macro with their names.
macro_rules! workloads {
    ($random:ident, $n:ident; $($shape:ident $rule:ident: $State:ident = $state:expr;)+) => {
        workloads!(@ plain [] $random $n $($shape $rule $State $state;)+);
        workloads!(@ marked [(lanes)] $random $n $($shape $rule $State $state;)+);

        macro_rules! each_rule {
            ($then:ident) => { $then!($($rule)+); };
        }
        pub(crate) use each_rule;
    };
    (@ $copy:ident $mark:tt $random:ident $n:ident $($shape:ident $rule:ident $State:ident $state:expr;)+) => {
        pub mod $copy {
            use super::*;

            fn level() -> rules::$copy::Level {
                use rules::$copy::*;

                let r = &mut Random::new(1);
                let kind = |r: &mut Random| Kind {
                    speed: r.between(1.0, 5.0),
                    armour: r.between(1.0, 4.0),
                    regeneration: r.between(0.0, 9.0),
                    max_health: r.between(20.0, 200.0),
                };
                let tiles = [Tile::Grass, Tile::Grass, Tile::Grass, Tile::Road, Tile::Road, Tile::Mud, Tile::Water];
                Level {
                    dt: 1.0 / 60.0,
                    kinds: (0..12).map(|_| kind(r)).collect(),
                    heights: (0..SIDE * SIDE).map(|_| r.f32()).collect(),
                    tiles: (0..SIDE * SIDE).map(|_| pick(r, tiles)).collect(),
                    wells: (0..8).map(|_| Well { at: point(r), mass: r.between(10.0, 50.0), radius: 2.0 }).collect(),
                    waypoints: (0..16).map(|_| point(r)).collect(),
                    thresholds: (1..=20).map(|level| 50 * level).collect(),
                    ..Level::default()
                }
            }

            $(#[allow(unused_imports)] pub mod $rule {
                use super::level;
                use crate::gameplay::rules::$copy::*;
                use crate::gameplay::kernels::{Rule, point, pick, Quat};
                use swathe::prelude::*;

                pub struct This;

                #[allow(unused_variables)]
                fn state($random: &mut Random, $n: usize) -> $State {
                    $state
                }

                shape!($shape $rule $State $mark);
            })+
        }
    };
}

workloads! {
    r, n;
    changes regenerate: Health = Health { now: r.between(1.0, 100.0), max: 100.0, since_hit: r.between(0.0, 5.0) };
    changes cool_down: Cooldowns = Cooldowns { left: [(); 4].map(|()| r.between(0.0, 3.0)), casts: 0 };
    changes bounce: Ball = Ball { at: point(r) * Vec2::new(1.0, 0.1), velocity: r.unit_vec2() * 8.0 };
    changes stance: Soldier = Soldier {
        stance: pick(r, [Stance::Aggressive, Stance::Defensive, Stance::Passive, Stance::Fleeing]),
        stamina: r.between(0.0, 100.0),
        speed: 0.0,
    };
    changes guard: Guard = {
        let (rest, step) = (r.f32(), r.below(60));
        pick(r, [Guard::Idle { rest }, Guard::Patrol { step }, Guard::Stunned(step as u8)])
    };
    changes suffer: Afflicted = Afflicted { ailment: None, health: r.between(20.0, 100.0), slow: 1.0 };
    changes by_kind: Creature = Creature { kind: r.below(12) as u8, health: r.between(1.0, 20.0), travelled: 0.0 };
    changes follow_ground: Walker = Walker { at: point(r), heading: r.unit_vec2() * 3.0, height: 0.0 };
    changes cross_tiles: Walker = Walker { at: point(r), heading: r.unit_vec2(), height: 0.0 };
    changes pay_wages: Account = Account { gold: r.below(5000) as i32, workers: 1 + r.below(20) as i32, debt: 0 };
    changes level_up: Hero = Hero { experience: 0, level: r.below(20) };
    changes gravitate: Ball = Ball { at: point(r), velocity: r.unit_vec2() };
    changes nearest_well: Walker = Walker { at: point(r), heading: Vec2::X, height: 0.0 };
    changes tumble: Ship = Ship { facing: Quat::IDENTITY, spin: Rot3::from_axis_angle(r.unit_vec3(), 0.02).into(), at: Vec3::ZERO };
    changes bank: Drone = Drone { facing: Rot3::from_axis_angle(r.unit_vec3(), 1.0), forward: Vec3::Z };
    changes arrive: Ball = Ball { at: point(r), velocity: r.unit_vec2() };
    changes aim: Turret = Turret { angle: r.between(-3.0, 3.0), turn_rate: r.between(0.2, 3.0) };
    changes lockstep: Pawn = {
        let mut near = || Fixed(r.below(12 << 16) as i32 - (6 << 16));
        Pawn { x: near(), y: near(), vx: near(), vy: near() }
    };
    changes wander: Wanderer = Wanderer { random: Random::new(r.u32().into()), heading: Vec2::X, at: point(r) };
    changes epidemic: Person = Person { random: Random::new(r.u32().into()), illness: Illness::Susceptible };
    changes patrol: Patroller = Patroller { at: point(r), next: r.below(16) };
    changes animate: Sprite = Sprite { time: r.below(1000), frame: 0, frames: 4 + r.below(8), ticks_per_frame: 2 + r.below(6) };
    changes combo: Flags = Flags { bits: r.u32(), score: 0 };
    changes trade: Firm = Firm { price: r.between(5.0, 20.0).into(), stock: r.between(0.0, 50.0).into(), cash: 0.0 };
    changes loot: Bag = Bag { slots: [(); 6].map(|()| r.below(8) as u16), found: r.u32() };
    sends burn: Fuse = Fuse { left: r.between(0.0, 2.0), length: r.between(1.0, 3.0) };
    sends watch: Health = Health { now: r.between(0.0, 30.0), max: 30.0, since_hit: 0.0 };
    // One id in 17 is of no entity.
    looks_up home: Homing = Homing {
        target: Entity::from_bits(1 << 32 | u64::from(r.below((n + n / 16) as u32))).unwrap(),
        at: point(r),
        lost: 0,
    };
}
