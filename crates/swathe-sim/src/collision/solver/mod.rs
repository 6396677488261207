//! Moves the bodies by one tick, so that none passes through what it is near.
//!
//! In a tick of no length nothing moves, and all that is kept stays as it is.

mod admission;
mod bounce;
mod constraint;
mod islands;
mod memory;
mod mover;
mod parting;
mod regions;
mod rows;
mod sleep;
mod time_of_impact;

use std::f32::consts::TAU;
use std::sync::atomic::Ordering::Relaxed;

use admission::Admitted;
use bounce::{Bounce, Bounces};
use constraint::{Constraint, Side};
use islands::Islands;
pub use memory::Memory;
use memory::{Kept, Recall};
pub use mover::Mover;
use mover::gentleness;
use parting::{DEEP, Parting, SHALLOW};
use regions::Regions;
use rows::{FIXED, Impulse, Pass, Progress, Spring, State, Twist};
use swathe::prelude::*;

use super::body::{ASLEEP, Body, Physics};
use super::broad_phase::CrossPairs;
use super::contacts::{Impact, Job, Parts};
use super::shape::Item;
use super::sweep::Motion;
use super::{CHUNK, Collisions};
use crate::spatial::numbers::Numbers;
use crate::transform::Transform;
use crate::{Pose, Ray};

/// The spring's cycles in a substep, and its damping ratio.
const STIFFNESS: f32 = 0.25;
const DAMPING: f32 = 10.0;
/// Of a body's radius: how near another has to be to count.
const NEAR: f32 = 0.05;
/// Of the radius of bodies that lie on one another: the most that gravity may move one in a substep.
const SAG: f32 = 0.002;
/// Of the sleep speed: the gain in a second at which a slow body is still getting under way.
const STIRRING: f32 = 0.05;

#[derive(Default)]
pub struct Buffers {
    /// In the order of the query.
    movers: Vec<Mover>,
    numbers: Numbers,
    /// By item.
    sides: Vec<Side>,
    has_walkers: bool,
    /// A hash of the settings.
    key: u32,
    /// What each thread has proposed.
    proposals: Vec<Vec<Constraint>>,
    admitted: Admitted,
    cross_pairs: CrossPairs,
    recall: Recall,
    islands: Islands,
    /// By mover: whether it stirs, and then its state.
    restless: Vec<bool>,
    state_of: Vec<u32>,
    states: Vec<State>,
    regions: Regions,
    bounces: Bounces,
    parting: Parting,
    kept: Vec<Kept>,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub physics: &'a Physics,
    pub dt: f32,
}

impl Step<'_> {
    /// The least radius at which one substep would do.
    fn sag(self) -> f32 {
        self.physics.gravity.length() * self.dt * self.dt / SAG
    }
}

pub struct Tick<'a> {
    pub items: &'a [Item],
    pub parts: Parts<'a>,
    pub jobs: &'a [Job],
    /// By item: whether its place or its solid is not that of the run before.
    pub changed: &'a [bool],
    /// The colliders in motion that are not bodies.
    pub pushes: &'a [(u32, Motion)],
    /// The friction and the restitution of a collider that has no `Body` of its own.
    pub surface: &'a (dyn Fn(Entity) -> [f32; 2] + Sync),
    pub step: Step<'a>,
    pub executor: &'a Executor,
}

#[inline(always)]
fn mix(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b9)
}

impl Buffers {
    /// The places of so many bodies, to be filled in the order of the query.
    pub fn make_room(&mut self, bodies: usize) -> &mut [Mover] {
        self.movers.resize(bodies, Mover::default());
        &mut self.movers
    }

    /// Follows that.
    pub fn begin(&mut self, has_walkers: bool, executor: &Executor) {
        self.numbers.fill(&self.movers, |mover| mover.entity, executor);
        self.has_walkers = has_walkers;
    }

    /// The number of an entity's body, or `FIXED`.
    #[inline]
    fn mover(&self, entity: Entity) -> u32 {
        self.numbers.find(entity, &self.movers, |mover| mover.entity).unwrap_or(FIXED)
    }

    pub fn solve(&mut self, tick: Tick, memory: &mut Memory) {
        let Step { physics, dt } = tick.step;
        memory.impacts.clear();
        if self.movers.is_empty() || dt == 0.0 {
            self.kept.clear();
            self.states.clear();
            self.sides.clear();
        }
        if !self.movers.is_empty() {
            let settings = [
                physics.rolling_friction.to_bits(),
                physics.sleep_speed.to_bits(),
                physics.substeps,
            ];
            self.key = settings.into_iter().fold(0, mix);
            self.join(&tick, memory);
            self.disturb(&tick, &memory.contacts);
            if dt > 0.0 {
                self.carry_walkers(physics.gravity.normalize_or_zero());
                self.wake(memory.gravity != physics.gravity, tick.executor);
                self.step(&tick, &memory.contacts);
            }
            memory.impacts.extend(self.admitted.struck().map(|constraint| {
                Impact::new(
                    constraint.items.map(|item| &tick.items[item as usize]),
                    constraint.touch,
                )
            }));
        }
        if dt > 0.0 {
            std::mem::swap(&mut memory.contacts, &mut self.kept);
            memory.gravity = physics.gravity;
        }
    }

    /// How far a spring gives goes with the square of a substep, whatever the size, so a pile of marbles needs more.
    fn substeps(&self, step: Step) -> u32 {
        let sizes = self.admitted.small.iter().filter_map(|&number| {
            let [a, b] = self.admitted.all[number as usize].sides(&self.movers);
            a.zip(b).filter(|(a, _)| a.state != FIXED).map(|(a, b)| a.radius.max(b.radius))
        });
        ((step.sag() / sizes.fold(f32::MAX, f32::min)).sqrt().ceil() as u32)
            .clamp(step.physics.substeps, 64)
    }

    #[inline(never)]
    fn step(&mut self, &Tick { step, executor, .. }: &Tick, kept: &[Kept]) {
        let substeps = self.substeps(step);
        let Self {
            movers,
            admitted,
            state_of,
            states,
            regions,
            bounces,
            parting,
            kept: keeping,
            ..
        } = self;
        let constraints = &admitted.all;
        let (physics, h) = (step.physics, step.dt / substeps as f32);
        let bodies = |movers: [u32; 2]| {
            movers.map(|mover| state_of.get(mover as usize).copied().unwrap_or(FIXED))
        };
        let weight = |constraint: &Constraint| h * constraint.mass;
        let fresh = |constraint: &Constraint, impulse| Kept {
            entities: constraint.entities,
            owner: constraint.owner,
            point: constraint.touch.point,
            depth: constraint.touch.depth,
            impulse,
            key: constraint.key,
            weight: weight(constraint),
            tolerated: match constraint.movers.iter().any(|&mover| parting.moves(mover)) {
                true => constraint.radius * if constraint.parting { SHALLOW } else { DEEP },
                false => 0.0,
            },
        };
        regions.clear(states.len());
        let mut resting = Vec::new();
        for (number, &movers) in (0..).zip(&admitted.movers) {
            match bodies(movers) {
                [FIXED, FIXED] => resting.push(number),
                bodies => regions.add(number, bodies),
            }
        }
        keeping.resize(constraints.len(), Kept::default());
        let (unchanged, mut room) = keeping.split_at_mut(resting.len());
        executor.for_each_chunk(unchanged, CHUNK, |first, unchanged| {
            for (same, &number) in unchanged.iter_mut().zip(&resting[first..]) {
                let constraint = &constraints[number as usize];
                *same = constraint.kept.map_or_else(
                    || fresh(constraint, Impulse::default()),
                    |number| kept[number as usize],
                );
            }
        });
        regions.pack(states.len(), executor, |number| {
            let constraint = &constraints[number as usize];
            let row = constraint.row(movers, physics.rolling_friction);
            let impulse = constraint.kept.map_or_else(Impulse::default, |number| {
                kept[number as usize].warm_start(row.normal, weight(constraint))
            });
            (bodies(constraint.movers), row, Progress { impulse, gap: row.gap, pressed: 0.0 })
        });

        let cycle = TAU * STIFFNESS;
        let mut spring = Spring {
            per_second: 1.0 / h,
            rate: cycle / (2.0 * DAMPING + cycle) / h,
            push_speed: physics.push_speed,
            give: 1.0 / (1.0 + cycle * (2.0 * DAMPING + cycle)),
            elapsed: 0.0,
        };
        for _ in 0..substeps {
            regions.pass(Pass::Repeat, spring, states, executor, |state| {
                state.speed.linear += physics.gravity * h
            });
            regions.pass(Pass::Push, spring, states, executor, |_| {});
            spring.elapsed += h;
            regions.pass(Pass::Relax, spring, states, executor, |State { speed, moved }| {
                *moved = Twist {
                    linear: moved.linear + speed.linear * h,
                    angular: moved.angular + speed.angular * h,
                };
            });
        }
        let job = |results| {
            (
                room.split_off_mut(..ExactSizeIterator::len(&results)).unwrap_or_default(),
                results,
                Vec::new(),
            )
        };
        let mut jobs: Vec<_> = regions.results().map(job).collect();
        executor.for_each(&mut jobs, |_, (keeping, results, bounces)| {
            for (keeping, (number, progress)) in keeping.iter_mut().zip(results) {
                let (constraint, pressed) = (&constraints[number as usize], progress.pressed > 0.0);
                admitted.pressed[number as usize].store(pressed, Relaxed);
                if pressed && constraint.restitution > 0.0 {
                    bounces.extend(Bounce::new(constraint, progress.gap, movers, physics, h));
                }
                let owner =
                    states.get(bodies(constraint.movers)[usize::from(constraint.owner)] as usize);
                let point =
                    constraint.touch.point + owner.map_or(Vec3::ZERO, |state| state.moved.linear);
                *keeping = Kept { point, ..fresh(constraint, progress.impulse) };
            }
        });
        bounces.apply(jobs.into_iter().flat_map(|job| job.2), states);
        parting.apply(movers, constraints, states, step);
    }

    /// A body that was knocked has gone further than contacts were looked for. This stops it at what stands in its way.
    pub fn stop_knocked(&mut self, all: &Collisions, executor: &Executor) {
        let knock = |states: &[State], number: usize| {
            let (own, moved) =
                (&all.items[number], states.get(self.sides[number].state as usize)?.moved);
            (!own.trigger && moved.linear.length_squared() > own.reach * own.reach).then_some(moved)
        };
        let mut knocked = vec![Vec::new(); self.sides.len().div_ceil(CHUNK)];
        executor.for_each(&mut knocked, |chunk, knocked| {
            let numbers = chunk * CHUNK..self.sides.len().min((chunk + 1) * CHUNK);
            knocked.extend(numbers.filter(|&number| knock(&self.states, number).is_some()));
        });
        for number in knocked.into_iter().flatten() {
            // Another part of the same body may have stopped it.
            let Some(moved) = knock(&self.states, number) else { continue };
            let (side, own) = (self.sides[number], &all.items[number]);
            let (direction, mut distance) = moved.linear.normalize_and_length();
            // It is a little smaller, so that the floor which it rolls on is not in its way.
            let way = (
                Ray { origin: own.pose.position, direction },
                0.9 * own.solid.thickness(),
                distance,
            );
            let stands = |number: usize, item: &Item| {
                self.sides[number].stands() && !item.trigger && item.meets(own)
            };
            all.along(way, stands, |hit, within| {
                if hit.distance > 0.0 {
                    (*within, distance) = (hit.distance, hit.distance);
                }
            });
            if distance < way.2 {
                self.states[side.state as usize].moved.linear = direction * distance;
            }
        }
    }

    /// The way that each item of a body has gone in this tick.
    pub fn motions(&self, items: &[Item]) -> impl Iterator<Item = (u32, Motion)> {
        (0..).zip(self.sides.iter().zip(items)).filter_map(|(number, (side, item))| {
            let mover = self.movers.get(side.mover as usize)?;
            let to = mover.carry(self.states.get(mover.state as usize)?, item.pose);
            Some((number, Motion { solid: item.solid, from: item.pose, to }))
        })
    }

    /// Writes back the body that was added with this number.
    #[inline(always)]
    pub fn finish(
        &self,
        number: usize,
        transform: &mut Transform,
        body: &mut Body,
        Step { physics, dt }: Step,
    ) {
        let mover = &self.movers[number];
        let Some(state @ State { speed, moved }) = self.states.get(mover.state as usize) else {
            body.still = mover.still;
            if mover.still == ASLEEP {
                [body.velocity, body.spin, body.ground] = [Vec3::ZERO; 3];
            }
            return;
        };
        let pose = mover
            .carry(state, Pose { position: transform.translation, rotation: transform.rotation });
        (transform.translation, transform.rotation) = (pose.position, pose.rotation);
        (body.velocity, body.spin, body.ground) =
            (speed.linear - mover.ground, speed.angular, mover.ground);
        let size = |twist: &Twist| twist.linear.length() + twist.angular.length() * mover.length;
        let slow = physics.sleep_speed * gentleness(mover.radius) * dt;
        body.still = 0.0;
        if moved.linear.length_squared() < slow * slow && size(moved) < slow {
            let stirs = size(speed) - size(&mover.speed) > STIRRING * slow;
            body.still = mover.still + if stirs { 0.0 } else { dt };
        }
    }
}
