//! Moves the bodies by one tick, so that none passes through what it is near.
//!
//! In a tick of no length nothing moves, and all that is kept stays as it is.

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

use bounce::Bounces;
use constraint::{Constraint, Side};
use islands::Islands;
pub use memory::Memory;
use memory::{Kept, Recall};
use mover::{Mover, gentleness};
use parting::{DEEP, Parting, SHALLOW};
use regions::Regions;
use rows::{FIXED, Impulse, Pass, Progress, Spring, State, Twist};
use swathe::prelude::*;

use super::Collisions;
use super::body::{ASLEEP, Body, Physics};
use super::broad_phase::CrossPairs;
use super::contacts::{Impact, Job, Parts};
use super::narrow_phase::Touch;
use super::shape::{Collider, Item};
use super::sweep::Motion;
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
    /// By an entity's index. It may be left over from another tick.
    numbers: Vec<u32>,
    /// By item.
    sides: Vec<Side>,
    has_walkers: bool,
    /// A hash of the settings.
    key: u32,
    constraints: Vec<Constraint>,
    touches: Vec<Touch>,
    cross_pairs: CrossPairs,
    recall: Recall,
    islands: Islands,
    restless: Vec<bool>,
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

pub struct Tick<'a> {
    pub items: &'a [Item],
    pub parts: Parts<'a>,
    pub jobs: &'a [Job],
    /// By item: whether its place or its solid is not that of the run before.
    pub changed: &'a [bool],
    /// The colliders in motion that are not bodies.
    pub pushes: &'a [(u32, Motion)],
    /// The friction and the restitution of a collider that has no `Body` of its own.
    pub surface: &'a dyn Fn(Entity) -> [f32; 2],
    pub step: Step<'a>,
    pub executor: &'a Executor,
}

#[inline(always)]
fn mix(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b9)
}

impl Buffers {
    pub fn clear(&mut self) {
        self.movers.clear();
        self.states.clear();
        self.sides.clear();
        self.has_walkers = false;
    }

    /// Takes the next body, whose own collider is the first of its `parts`, and gives each of those its reach.
    #[inline(always)]
    pub fn add(
        &mut self,
        parts: &mut [Item],
        collider: &Collider,
        body: &Body,
        walks: bool,
        step: Step,
    ) {
        let index = parts[0].entity.index() as usize;
        self.numbers.resize(self.numbers.len().max(index + 1), FIXED);
        self.numbers[index] = self.movers.len() as u32;
        self.has_walkers |= walks;
        self.movers.push(Mover::new(parts, collider, body, walks, step));
    }

    /// The number of an entity's body, or `FIXED`.
    #[inline]
    fn mover(&self, entity: Entity) -> u32 {
        let number = self.numbers.get(entity.index() as usize).copied().unwrap_or(FIXED);
        if self.movers.get(number as usize).is_some_and(|mover| mover.entity == entity) {
            number
        } else {
            FIXED
        }
    }

    pub fn solve(&mut self, tick: Tick, memory: &mut Memory) {
        let Step { physics, dt } = tick.step;
        self.kept.clear();
        memory.impacts.clear();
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
                self.wake(memory.gravity != physics.gravity);
                self.step(&tick, &memory.contacts);
            }
            let apart =
                self.constraints.chunk_by(|a, b| a.items == b.items).filter(|pair| pair[0].apart);
            let struck = apart.filter_map(|pair| pair.iter().find(|constraint| constraint.pressed));
            memory.impacts.extend(struck.map(|constraint| {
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
    fn substeps(&self, Step { physics, dt }: Step) -> u32 {
        let limit = physics.gravity.length() * dt * dt / SAG;
        let enough = limit / (physics.substeps * physics.substeps) as f32;
        let small = self
            .constraints
            .iter()
            .filter(|constraint| constraint.pressed && constraint.radius < enough);
        let stacked = small.filter_map(|constraint| {
            let [a, b] = constraint.sides(&self.movers);
            a.zip(b).filter(|(a, _)| a.state != FIXED).map(|(a, b)| a.radius.max(b.radius))
        });
        ((limit / stacked.fold(f32::MAX, f32::min)).sqrt().ceil() as u32)
            .clamp(physics.substeps, 64)
    }

    #[inline(never)]
    fn step(&mut self, &Tick { step, executor, .. }: &Tick, kept: &[Kept]) {
        let substeps = self.substeps(step);
        let Self { movers, constraints, states, regions, bounces, parting, kept: keeping, .. } =
            self;
        let (physics, h) = (step.physics, step.dt / substeps as f32);
        let bodies = |constraint: &Constraint| {
            constraint.sides(movers).map(|mover| mover.map_or(FIXED, |mover| mover.state))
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
        for (number, constraint) in (0..).zip(&*constraints) {
            match bodies(constraint) {
                [FIXED, FIXED] => keeping.push(constraint.kept.map_or_else(
                    || fresh(constraint, Impulse::default()),
                    |number| kept[number as usize],
                )),
                bodies => regions.add(number, bodies),
            }
        }
        regions.pack(states.len(), executor, |number| {
            let constraint = &constraints[number as usize];
            let row = constraint.row(movers, physics.rolling_friction);
            let impulse = constraint.kept.map_or_else(Impulse::default, |number| {
                kept[number as usize].warm_start(row.normal, weight(constraint))
            });
            (bodies(constraint), row, Progress { impulse, gap: row.gap, pressed: 0.0 })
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
        for (number, progress) in regions.results() {
            let constraint = &mut constraints[number as usize];
            constraint.pressed = progress.pressed > 0.0;
            if constraint.pressed && constraint.restitution > 0.0 {
                bounces.add(constraint, progress.gap, movers, physics, h);
            }
            let owner = movers[constraint.movers[usize::from(constraint.owner)] as usize].state;
            let owner = states.get(owner as usize);
            let point =
                constraint.touch.point + owner.map_or(Vec3::ZERO, |state| state.moved.linear);
            keeping.push(Kept { point, ..fresh(constraint, progress.impulse) });
        }
        bounces.apply(states);
        parting.apply(movers, constraints, states, step);
    }

    /// A body that was knocked has gone further than contacts were looked for. This stops it at what stands in its way.
    pub fn stop_knocked(&mut self, all: &Collisions) {
        for (side, own) in self.sides.iter().zip(&all.items) {
            let Some(&State { moved, .. }) = self.states.get(side.state as usize) else { continue };
            if own.trigger || moved.linear.length_squared() <= own.reach * own.reach {
                continue;
            }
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
