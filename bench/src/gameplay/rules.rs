//! Rules of the kinds that games and agent models have, written with no thought of vectors.
//!
//! Each takes its own component, the entity's [`Place`](plain::Place) and the [`Level`](plain::Level). The one source is
//! compiled twice: as it stands in `plain`, and under `#[swathe::lanes]` in `marked`.

macro_rules! twice {
    (mod rules { $($item:item)+ }) => {
        pub mod plain { $($item)+ }
        #[swathe::lanes]
        pub mod marked { $($item)+ }
    };
}

macro_rules! component {
    ($($item:item)+) => {$(
        #[derive(Component, Clone, Copy, Debug, PartialEq)]
        #[component(split)]
        $item
    )+};
}

twice!(
    mod rules {
        use std::f32::consts::{PI, TAU};

        use glam::Quat;
        use swathe::prelude::*;

        pub const SIDE: usize = 64;

        #[derive(Resource, Clone, Default)]
        pub struct Level {
            pub dt: f32,
            pub tick: u64,
            pub hero: Vec2,
            pub kinds: Vec<Kind>,
            pub heights: Vec<f32>,
            pub tiles: Vec<Tile>,
            pub wells: Vec<Well>,
            pub waypoints: Vec<Vec2>,
            pub thresholds: Vec<u32>,
        }

        #[derive(Reflect, Clone, Copy)]
        pub struct Kind {
            pub speed: f32,
            pub armour: f32,
            pub regeneration: f32,
            pub max_health: f32,
        }

        #[derive(Reflect, Clone, Copy)]
        pub struct Well {
            pub at: Vec2,
            pub mass: f32,
            pub radius: f32,
        }

        #[derive(Reflect, Clone, Copy, PartialEq)]
        pub enum Tile {
            Grass,
            Road,
            Mud,
            Water,
        }

        #[derive(Reflect, Clone, Copy, Debug, PartialEq)]
        pub enum Stance {
            Aggressive,
            Defensive,
            Passive,
            Fleeing,
        }

        #[derive(Reflect, Clone, Copy, Debug, PartialEq)]
        pub enum Element {
            Fire,
            Frost,
            Poison,
        }

        #[derive(Reflect, Clone, Copy, Debug, PartialEq)]
        pub struct Ailment {
            pub element: Element,
            pub ticks: u16,
        }

        #[derive(Reflect, Clone, Copy, Debug, PartialEq)]
        pub enum Illness {
            Susceptible,
            Infected { days: u8 },
            Recovered { days: u8 },
        }

        #[derive(Event, Clone, Copy, Debug)]
        pub struct Alarm {
            pub at: Vec2,
            pub strength: f32,
        }

        #[derive(Reflect, Clone, Copy, Debug, PartialEq, PartialOrd)]
        #[reflect(compares_fields)]
        pub struct Fixed(pub i32);

        component! {
            pub struct Place { pub at: Vec2 }
            pub struct Health { pub now: f32, pub max: f32, pub since_hit: f32 }
            pub struct Cooldowns { pub left: [f32; 4], pub casts: u32 }
            pub struct Ball { pub at: Vec2, pub velocity: Vec2 }
            pub struct Soldier { pub stance: Stance, pub stamina: f32, pub speed: f32 }
            pub enum Guard { Idle { rest: f32 }, Patrol { step: u32 }, Chase { ticks: u32, anger: f32 }, Stunned(u8) }
            pub struct Afflicted { pub ailment: Option<Ailment>, pub health: f32, pub slow: f32 }
            pub struct Creature { pub kind: u8, pub health: f32, pub travelled: f32 }
            pub struct Walker { pub at: Vec2, pub heading: Vec2, pub height: f32 }
            pub struct Account { pub gold: i32, pub workers: i32, pub debt: i32 }
            pub struct Hero { pub experience: u32, pub level: u32 }
            pub struct Ship { pub facing: Quat, pub spin: Quat, pub at: Vec3 }
            pub struct Drone { pub facing: Rot3, pub forward: Vec3 }
            pub struct Turret { pub angle: f32, pub turn_rate: f32 }
            pub struct Pawn { pub x: Fixed, pub y: Fixed, pub vx: Fixed, pub vy: Fixed }
            pub struct Wanderer { pub random: Random, pub heading: Vec2, pub at: Vec2 }
            pub struct Person { pub random: Random, pub illness: Illness }
            pub struct Patroller { pub at: Vec2, pub next: u32 }
            pub struct Sprite { pub time: u32, pub frame: u32, pub frames: u32, pub ticks_per_frame: u32 }
            pub struct Flags { pub bits: u32, pub score: u32 }
            pub struct Firm { pub price: f64, pub stock: f64, pub cash: f64 }
            pub struct Bag { pub slots: [u16; 6], pub found: u32 }
            pub struct Fuse { pub left: f32, pub length: f32 }
            pub struct Homing { pub target: Entity, pub at: Vec2, pub lost: u32 }
        }

        pub fn regenerate(health: &mut Health, _: &Place, level: &Level) {
            health.since_hit += level.dt;
            if health.since_hit > 3.0 && health.now < health.max {
                health.now = (health.now + 20.0 * level.dt).min(health.max);
            }
            if health.now >= health.max {
                health.now *= 0.3;
                health.since_hit = 0.0;
            }
        }

        pub fn cool_down(skills: &mut Cooldowns, _: &Place, level: &Level) {
            for (slot, left) in skills.left.iter_mut().enumerate() {
                *left -= level.dt;
                if *left <= 0.0 {
                    *left = 0.5 + slot as f32;
                    skills.casts += 1;
                }
            }
        }

        pub fn bounce(ball: &mut Ball, _: &Place, level: &Level) {
            ball.velocity.y -= 9.81 * level.dt;
            ball.at += ball.velocity * level.dt;
            if ball.at.y < 0.0 {
                ball.at.y = -ball.at.y;
                ball.velocity.y = ball.velocity.y.abs();
            }
            if ball.at.x < 0.0 || ball.at.x > 64.0 {
                ball.velocity.x = -ball.velocity.x;
                ball.at.x = ball.at.x.clamp(0.0, 64.0);
            }
        }

        pub fn stance(soldier: &mut Soldier, _: &Place, level: &Level) {
            let (speed, drain) = match soldier.stance {
                Stance::Aggressive => (5.0, 12.0),
                Stance::Defensive => (2.0, 4.0),
                Stance::Passive => (1.0, -15.0),
                Stance::Fleeing => (7.0, 20.0),
            };
            soldier.speed = speed;
            soldier.stamina -= drain * level.dt;
            soldier.stance = match soldier.stance {
                Stance::Aggressive if soldier.stamina < 60.0 => Stance::Defensive,
                Stance::Defensive if soldier.stamina < 40.0 => Stance::Fleeing,
                Stance::Fleeing if soldier.stamina < 5.0 => Stance::Passive,
                Stance::Passive if soldier.stamina > 95.0 => Stance::Aggressive,
                other => other,
            };
        }

        pub fn guard(guard: &mut Guard, place: &Place, level: &Level) {
            let sees_hero = place.at.distance_squared(level.hero) < 400.0;
            match guard {
                Guard::Idle { rest } => {
                    *rest -= level.dt;
                    if *rest <= 0.0 {
                        *guard = Guard::Patrol { step: 0 };
                    }
                }
                Guard::Patrol { step } if sees_hero && *step > 10 => {
                    *guard = Guard::Chase { ticks: 40, anger: 1.0 }
                }
                Guard::Patrol { step: 60.. } => *guard = Guard::Idle { rest: 0.75 },
                Guard::Patrol { step } => *step += 1,
                Guard::Chase { ticks: 0, .. } => *guard = Guard::Stunned(20),
                Guard::Chase { ticks, anger } => {
                    *ticks -= 1;
                    *anger *= 1.01;
                }
                Guard::Stunned(0) => *guard = Guard::Idle { rest: 0.5 },
                Guard::Stunned(ticks) => *ticks -= 1,
            }
        }

        pub fn suffer(victim: &mut Afflicted, place: &Place, level: &Level) {
            victim.slow = 1.0;
            let Some(ailment) = &mut victim.ailment else {
                victim.health += 30.0 * level.dt;
                if victim.health > 100.0 {
                    let element = if place.at.x < 20.0 {
                        Element::Fire
                    } else if place.at.x < 40.0 {
                        Element::Frost
                    } else {
                        Element::Poison
                    };
                    victim.ailment = Some(Ailment { element, ticks: 90 });
                }
                return;
            };
            match ailment.element {
                Element::Fire => victim.health -= 25.0 * level.dt,
                Element::Frost => {
                    victim.slow = 0.5;
                    victim.health -= 5.0 * level.dt;
                }
                Element::Poison => victim.health *= 0.995,
            }
            ailment.ticks -= 1;
            if ailment.ticks == 0 {
                victim.ailment = None;
            }
        }

        pub fn by_kind(creature: &mut Creature, _: &Place, level: &Level) {
            let kind = &level.kinds[creature.kind as usize];
            creature.travelled += kind.speed * level.dt;
            creature.health += (kind.regeneration - 8.0 / kind.armour) * level.dt;
            if creature.health <= 0.0 || creature.health > kind.max_health {
                creature.health = kind.max_health * 0.5;
            }
        }

        impl Level {
            fn height(&self, x: usize, y: usize) -> f32 {
                self.heights[y * SIDE + x]
            }

            fn tile_at(&self, at: Vec2) -> Option<Tile> {
                if at.x < 0.0 || at.y < 0.0 || at.x >= SIDE as f32 {
                    return None;
                }
                self.tiles.get(at.y as usize * SIDE + at.x as usize).copied()
            }
        }

        fn lerp(a: f32, b: f32, t: f32) -> f32 {
            a + (b - a) * t
        }

        pub fn follow_ground(walker: &mut Walker, _: &Place, level: &Level) {
            walker.at += walker.heading * level.dt;
            if walker.at.min_element() < 0.0 || walker.at.max_element() > 62.0 {
                walker.heading = -walker.heading;
                walker.at = walker.at.clamp(Vec2::ZERO, Vec2::splat(62.0));
            }
            let (x, y, part) = (walker.at.x as usize, walker.at.y as usize, walker.at.fract());
            let near = lerp(level.height(x, y), level.height(x + 1, y), part.x);
            let far = lerp(level.height(x, y + 1), level.height(x + 1, y + 1), part.x);
            walker.height = lerp(near, far, part.y);
        }

        pub fn cross_tiles(walker: &mut Walker, _: &Place, level: &Level) {
            let ahead = walker.at + walker.heading;
            let speed = match level.tile_at(ahead) {
                Some(Tile::Road) => 6.0,
                Some(Tile::Grass) => 4.0,
                Some(Tile::Mud) => 1.5,
                Some(Tile::Water) | None => {
                    walker.heading = walker.heading.perp();
                    0.0
                }
            };
            walker.at += walker.heading * speed * level.dt;
        }

        pub fn pay_wages(account: &mut Account, _: &Place, _: &Level) {
            let income = account.workers * 37 + 100;
            let tax = income * 15 / 100;
            let wage = account.gold / (account.workers + 1);
            account.gold += income - tax - wage;
            account.debt = (account.debt + account.debt / 50 + 7) % 1000;
            if account.gold > 5000 {
                account.gold -= account.debt + 3000;
                account.workers = account.workers % 20 + 1;
            }
        }

        pub fn level_up(hero: &mut Hero, place: &Place, level: &Level) {
            hero.experience += 5 + place.at.x as u32;
            while let Some(&needed) = level.thresholds.get(hero.level as usize) {
                if hero.experience < needed {
                    return;
                }
                hero.experience -= needed;
                hero.level += 1;
            }
            hero.level = 0;
        }

        pub fn gravitate(ball: &mut Ball, _: &Place, level: &Level) {
            let mut pull = Vec2::ZERO;
            for well in &level.wells {
                let offset = well.at - ball.at;
                let distance = offset.length().max(well.radius);
                pull += offset * well.mass / (distance * distance * distance);
            }
            ball.velocity += pull * level.dt;
            ball.at += ball.velocity * level.dt;
        }

        pub fn nearest_well(walker: &mut Walker, _: &Place, level: &Level) {
            let mut best: Option<(f32, Vec2)> = None;
            for well in level.wells.iter() {
                let distance = well.at.distance_squared(walker.at);
                if distance < well.radius * well.radius {
                    continue;
                }
                if best.is_none_or(|(nearest, _)| distance < nearest) {
                    best = Some((distance, well.at));
                }
            }
            if let Some((_, goal)) = best {
                walker.heading = (goal - walker.at).normalize_or_zero();
            }
            walker.at += walker.heading * 3.0 * level.dt;
        }

        pub fn tumble(ship: &mut Ship, _: &Place, level: &Level) {
            ship.facing = (ship.facing * ship.spin).normalize();
            ship.at += ship.facing * Vec3::Z * 4.0 * level.dt;
        }

        pub fn bank(drone: &mut Drone, place: &Place, level: &Level) {
            let turn = Rot3::from_axis_angle(Vec3::Y, (place.at.x - 32.0) * 0.1 * level.dt);
            drone.facing = drone.facing.lerp(turn * drone.facing, 0.8);
            drone.forward = drone.facing * Vec3::Z;
        }

        fn desired_velocity(from: Vec2, to: Vec2, max_speed: f32) -> Vec2 {
            let offset = to - from;
            let distance = offset.length();
            if distance < 0.01 {
                return Vec2::ZERO;
            }
            offset / distance * max_speed * (distance / 5.0).min(1.0)
        }

        fn steering_force(velocity: Vec2, desired: Vec2, max_force: f32) -> Vec2 {
            (desired - velocity).clamp_length_max(max_force)
        }

        pub fn arrive(ball: &mut Ball, place: &Place, level: &Level) {
            let goal = (level.hero + place.at) * 0.5;
            ball.velocity +=
                steering_force(ball.velocity, desired_velocity(ball.at, goal, 6.0), 4.0) * level.dt;
            ball.at += ball.velocity * level.dt;
        }

        fn wrap_angle(angle: f32) -> f32 {
            (angle + PI).rem_euclid(TAU) - PI
        }

        pub fn aim(turret: &mut Turret, place: &Place, level: &Level) {
            let offset = level.hero - place.at;
            let error = wrap_angle(swathe::math::atan2(offset.y, offset.x) - turret.angle);
            let step = turret.turn_rate * level.dt;
            turret.angle = wrap_angle(turret.angle + error.clamp(-step, step));
        }

        impl std::ops::Add for Fixed {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Fixed(self.0 + other.0)
            }
        }

        impl std::ops::Mul for Fixed {
            type Output = Self;

            fn mul(self, other: Self) -> Self {
                Fixed(((self.0 as i64 * other.0 as i64) >> 16) as i32)
            }
        }

        impl std::ops::Div for Fixed {
            type Output = Self;

            fn div(self, other: Self) -> Self {
                Fixed((((self.0 as i64) << 16) / other.0 as i64) as i32)
            }
        }

        pub fn lockstep(pawn: &mut Pawn, _: &Place, _: &Level) {
            const DT: Fixed = Fixed(65536 / 60);
            let speed = Fixed(pawn.vx.0.abs() + pawn.vy.0.abs());
            if speed > Fixed(5 << 16) {
                let scale = Fixed(5 << 16) / speed;
                pawn.vx = pawn.vx * scale;
                pawn.vy = pawn.vy * scale;
            }
            pawn.vx = pawn.vx + Fixed(-pawn.x.0) * DT;
            pawn.vy = pawn.vy + Fixed(-pawn.y.0) * DT;
            pawn.x = pawn.x + pawn.vx * DT;
            pawn.y = pawn.y + pawn.vy * DT;
        }

        pub fn wander(me: &mut Wanderer, _: &Place, level: &Level) {
            if me.random.chance(0.1) {
                me.heading = me.random.unit_vec2();
            }
            me.at += me.heading * me.random.between(0.5, 1.5) * level.dt;
        }

        pub fn epidemic(person: &mut Person, place: &Place, _: &Level) {
            let roll = person.random.f32();
            person.illness = match person.illness {
                Illness::Susceptible if roll < 0.02 + place.at.x * 0.001 => {
                    Illness::Infected { days: 0 }
                }
                Illness::Infected { days } if days >= 7 && roll < 0.3 => {
                    Illness::Recovered { days: 20 }
                }
                Illness::Infected { days } => Illness::Infected { days: days.saturating_add(1) },
                Illness::Recovered { days: 0 } | Illness::Susceptible => Illness::Susceptible,
                Illness::Recovered { days } => Illness::Recovered { days: days - 1 },
            };
        }

        pub fn patrol(me: &mut Patroller, _: &Place, level: &Level) {
            let goal = level.waypoints[me.next as usize];
            me.at = me.at.move_towards(goal, 20.0 * level.dt);
            if me.at == goal {
                me.next = (me.next + 1) % level.waypoints.len() as u32;
            }
        }

        pub fn animate(sprite: &mut Sprite, _: &Place, _: &Level) {
            sprite.time += 1;
            sprite.frame = sprite.time / sprite.ticks_per_frame % sprite.frames;
        }

        pub fn combo(flags: &mut Flags, _: &Place, level: &Level) {
            const POWERED: u32 = 1 << 3;
            const SHIELDED: u32 = 1 << 5;
            flags.bits = flags.bits.rotate_left(1) ^ u32::from(level.tick.is_multiple_of(3));
            if flags.bits & POWERED != 0 && flags.bits & SHIELDED == 0 {
                flags.score += (flags.bits & 0xff).count_ones() * 10;
            } else {
                flags.score = flags.score.saturating_sub(3);
            }
        }

        pub fn trade(firm: &mut Firm, place: &Place, _: &Level) {
            let demand = (100.0 + f64::from(place.at.x)) / firm.price;
            let sold = demand.min(firm.stock);
            firm.cash += sold * firm.price - 90.0;
            firm.stock += 10.0 - sold;
            if firm.stock > 30.0 {
                firm.price *= 0.98;
            } else if firm.stock < 15.0 {
                firm.price *= 1.02;
            }
        }

        pub fn loot(bag: &mut Bag, _: &Place, _: &Level) {
            bag.found = bag.found.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let slot = (bag.found >> 16) as usize % bag.slots.len();
            bag.slots[slot] += 1;
            let carried: u16 = bag.slots.iter().sum();
            if carried > 50 {
                bag.slots = [0; 6];
            }
        }

        pub fn burn(fuse: &mut Fuse, place: &Place, level: &Level) -> Option<Alarm> {
            fuse.left -= level.dt;
            if fuse.left > 0.0 {
                return None;
            }
            fuse.left += fuse.length;
            Some(Alarm { at: place.at, strength: fuse.length * 2.0 })
        }

        pub fn watch(health: &mut Health, place: &Place, level: &Level) -> Option<Alarm> {
            let distance = place.at.distance(level.hero);
            health.now -= (40.0 - distance).max(0.0) * level.dt;
            if health.now < 0.0 {
                health.now = health.max;
                return Some(Alarm { at: place.at, strength: distance });
            }
            None
        }

        pub fn home(missile: &mut Homing, target: Option<&Place>, level: &Level) {
            match target {
                Some(target) => {
                    missile.at += (target.at - missile.at).normalize_or_zero() * 9.0 * level.dt
                }
                None => missile.lost += 1,
            }
        }
    }
);
