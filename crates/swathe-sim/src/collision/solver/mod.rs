//! Moves the bodies by one tick, so that none passes through what it is near.

mod islands;
mod memory;
mod regions;
mod rows;
mod time_of_impact;

use std::f32::consts::TAU;

use islands::Islands;
pub use memory::Memory;
use memory::{Kept, Recall};
use regions::Regions;
use rows::{FIXED, Impulse, InverseMass, Pass, Progress, Row, Spring, State, Twist};
use swathe::prelude::*;

use super::body::{ASLEEP, Body, Physics};
use super::contacts::{Impact, Job};
use super::narrow_phase::Touch;
use super::shape::{Collider, Item, Solid};
use crate::transform::Transform;

/// The spring's cycles in a substep, and its damping ratio.
const STIFFNESS: f32 = 0.25;
const DAMPING: f32 = 10.0;
/// Of a body's radius: how near another has to be to count, and how far a contact may shift without waking it.
const NEAR: f32 = 0.05;
const SHIFT: f32 = 0.01;
/// Likewise, how far it may graze what it passes.
const GRAZE: f32 = 0.004;
const SECONDS_TO_SLEEP: f32 = 0.5;

/// A body for this tick.
#[derive(Clone, Copy)]
struct Mover {
    entity: Entity,
    position: Vec3,
    speed: Twist,
    inverse_mass: InverseMass,
    surface: [f32; 2],
    radius: f32,
    /// From its middle to its furthest point.
    length: f32,
    still: f32,
    /// Its number among those that are awake, or `FIXED`.
    state: u32,
    touching: bool,
}

impl Mover {
    /// Whether a gap to another closes in a tick at their present speeds. Two that fall side by side need no contact.
    #[inline(always)]
    fn may_meet(&self, other: &Self, touch: &Touch, dt: f32) -> bool {
        let speed = |mover: &Self| {
            (mover.speed.linear + mover.speed.angular.cross(touch.point - mover.position))
                .dot(touch.normal)
        };
        let closing = speed(self) - speed(other);
        -touch.depth <= (closing + closing.abs()) * (0.5 * dt) + NEAR * (self.radius + other.radius)
    }
}

/// A point between two items, at least one of which is a body.
struct ContactConstraint {
    entities: [Entity; 2],
    owner: bool,
    movers: [u32; 2],
    touch: Touch,
    /// The seconds into the tick at which the bodies are where the point has them.
    time: f32,
    /// The friction and the restitution of each.
    surfaces: [[f32; 2]; 2],
    kept: Option<u32>,
    items: [u32; 2],
    /// Whether it has borne any load.
    pressed: bool,
}

#[derive(Default)]
pub struct Buffers {
    /// In the order of the query.
    movers: Vec<Mover>,
    /// By an entity's index. It may be left over from another tick.
    numbers: Vec<u32>,
    /// The mover and the surface of each item.
    of_items: Vec<(u32, [f32; 2])>,
    constraints: Vec<ContactConstraint>,
    touches: Vec<Touch>,
    recall: Recall,
    islands: Islands,
    restless: Vec<bool>,
    states: Vec<State>,
    regions: Regions,
    kept: Vec<Kept>,
}

pub struct Tick<'a> {
    pub items: &'a [Item],
    pub jobs: &'a [Job],
    /// The friction and the restitution of a collider that is not a body.
    pub surface: &'a dyn Fn(Entity) -> [f32; 2],
    pub physics: &'a Physics,
    pub dt: f32,
    pub executor: &'a Executor,
}

/// For a solid of even density.
fn inverse_mass(mass: f32, radius: f32, half: f32, axis: Vec3) -> InverseMass {
    let (tube, squared) = (half / (half + radius * (2.0 / 3.0)), radius * radius);
    let along = squared * (0.5 * tube + 0.4 * (1.0 - tube));
    let across = tube * (squared * 0.25 + half * half / 3.0)
        + (1.0 - tube) * (squared * 0.4 + half * half + 0.75 * half * radius);
    let (along, across) = (1.0 / (mass * along), 1.0 / (mass * across));
    InverseMass { linear: 1.0 / mass, angular: across, axial: axis * (along - across).abs().sqrt() }
}

impl Buffers {
    pub fn clear(&mut self) {
        self.movers.clear();
    }

    /// Takes the next body, and returns how far it may get in this tick.
    #[inline]
    pub fn add(
        &mut self,
        entity: Entity,
        collider: &Collider,
        transform: &Transform,
        body: &Body,
        physics: &Physics,
        dt: f32,
    ) -> f32 {
        let (radius, half) = match collider.solid {
            Solid::Capsule { radius, half_length } => (radius.max(1e-6), half_length),
            solid => (solid.extent(Rot3::IDENTITY).x.max(1e-6), 0.0),
        };
        let (mut inverse_mass, mut spin) =
            (inverse_mass(body.mass, radius, half, transform.rotation * Vec3::Y), body.spin);
        if body.upright {
            (inverse_mass.angular, inverse_mass.axial, spin) = (0.0, Vec3::ZERO, Vec3::ZERO);
        }
        let speed = Twist {
            linear: body.velocity.clamp_length_max(physics.max_speed),
            angular: spin.clamp_length_max(physics.max_speed / radius),
        };
        let disturbed = body.is_asleep() && (body.velocity != Vec3::ZERO || spin != Vec3::ZERO);
        let (index, length) = (entity.index() as usize, radius + half);
        let fast = speed.linear.length() + speed.angular.length() * length >= physics.sleep_speed;
        self.numbers.resize(self.numbers.len().max(index + 1), FIXED);
        self.numbers[index] = self.movers.len() as u32;
        self.movers.push(Mover {
            entity,
            position: transform.translation,
            speed,
            inverse_mass,
            surface: [collider.friction, collider.restitution],
            radius,
            length,
            still: if disturbed || fast { 0.0 } else { body.still },
            state: FIXED,
            touching: false,
        });
        (speed.linear.length() + physics.gravity.length() * dt) * dt
            + half.min(speed.angular.length() * half * dt)
            + NEAR * radius
    }

    fn mover(&self, entity: Entity) -> u32 {
        let number = self.numbers.get(entity.index() as usize).copied().unwrap_or(FIXED);
        if self.movers.get(number as usize).is_some_and(|mover| mover.entity == entity) {
            number
        } else {
            FIXED
        }
    }

    pub fn solve(&mut self, tick: Tick, memory: &mut Memory) {
        self.kept.clear();
        memory.impacts.clear();
        if !self.movers.is_empty() {
            self.join(&tick, memory);
            self.wake(memory.gravity != tick.physics.gravity, &memory.contacts);
            self.step(&tick, &memory.contacts);
            let apart = self
                .constraints
                .chunk_by(|a, b| a.items == b.items)
                .filter(|pair| pair[0].touch.depth < 0.0);
            let struck = apart.filter_map(|pair| pair.iter().find(|constraint| constraint.pressed));
            memory.impacts.extend(struck.map(|constraint| {
                Impact::new(
                    constraint.items.map(|item| &tick.items[item as usize]),
                    constraint.touch,
                )
            }));
        }
        std::mem::swap(&mut memory.contacts, &mut self.kept);
        memory.gravity = tick.physics.gravity;
    }

    #[inline(never)]
    fn join(&mut self, tick: &Tick, memory: &Memory) {
        self.of_items.clear();
        for item in tick.items {
            let number = self.mover(item.entity);
            let surface = self
                .movers
                .get(number as usize)
                .map_or_else(|| (tick.surface)(item.entity), |mover| mover.surface);
            self.of_items.push((number, surface));
        }
        self.recall.index(&memory.contacts, self.movers.len());
        self.constraints.clear();
        // The last substep looks one further ahead.
        let horizon = tick.dt * (1.01 + 1.0 / tick.physics.substeps as f32);
        for points in tick.jobs.iter().flat_map(|job| job.near.chunk_by(|a, b| a.items == b.items))
        {
            let (numbers, first) = (points[0].items, points[0].touch);
            let (items, sides) = (
                numbers.map(|item| &tick.items[item as usize]),
                numbers.map(|item| self.of_items[item as usize]),
            );
            let movers = sides.map(|side| self.movers.get(side.0 as usize));
            let velocities =
                movers.map(|mover| mover.map_or(Vec3::ZERO, |mover| mover.speed.linear));
            let slack =
                GRAZE * movers.iter().flatten().map(|mover| mover.radius).fold(f32::MAX, f32::min);
            self.touches.clear();
            self.touches.extend(points.iter().map(|point| point.touch));
            let exact = first.depth >= 0.0 || items[1].solid == Solid::Plane;
            let time = if exact {
                0.0
            } else {
                time_of_impact::advance(
                    items,
                    velocities,
                    first,
                    (horizon, slack),
                    &mut self.touches,
                )
            };
            for &touch in &self.touches {
                let owner = match movers {
                    [Some(a), Some(b)] if time == 0.0 && !a.may_meet(b, &touch, tick.dt) => {
                        continue;
                    }
                    [Some(a), Some(b)] => b.length < a.length,
                    [first, _] => first.is_none(),
                };
                let entities = items.map(|item| item.entity);
                let kept = self.recall.take(&memory.contacts, entities, owner, touch.point);
                let pressed = kept
                    .is_some_and(|number| memory.contacts[number as usize].impulse.normal > 0.0);
                let (movers, surfaces) = (sides.map(|side| side.0), sides.map(|side| side.1));
                self.constraints.push(ContactConstraint {
                    entities,
                    owner,
                    movers,
                    touch,
                    time,
                    surfaces,
                    kept,
                    items: numbers,
                    pressed,
                });
            }
        }
    }

    /// Numbers the bodies of each island in which something stirs.
    #[inline(never)]
    fn wake(&mut self, all: bool, kept: &[Kept]) {
        self.islands.clear(self.movers.len());
        for constraint in &self.constraints {
            let before = constraint.kept.map(|number| kept[number as usize].depth);
            let change = before
                .map_or(constraint.touch.depth, |depth| (constraint.touch.depth - depth).abs());
            for number in constraint.movers {
                if let Some(mover) = self.movers.get_mut(number as usize) {
                    mover.touching = true;
                    mover.still = if change > SHIFT * mover.radius { 0.0 } else { mover.still };
                }
            }
            if !constraint.movers.contains(&FIXED) {
                self.islands.join(constraint.movers[0], constraint.movers[1]);
            }
        }
        for entity in self
            .recall
            .lost(kept)
            .filter(|lost| lost.impulse.normal > 0.0)
            .flat_map(|lost| lost.entities)
        {
            let number = self.mover(entity);
            self.movers.get_mut(number as usize).into_iter().for_each(|mover| mover.still = 0.0);
        }
        self.restless.clear();
        self.restless.resize(self.movers.len(), all);
        for (number, mover) in (0..).zip(&self.movers) {
            self.restless[self.islands.of(number)] |=
                !(mover.touching && mover.still >= SECONDS_TO_SLEEP);
        }
        self.states.clear();
        // One that is nowhere has no item, and stays as it is.
        for &(number, _) in self.of_items.iter().filter(|item| item.0 != FIXED) {
            let mover = &mut self.movers[number as usize];
            if self.restless[self.islands.of(number)] {
                (mover.state, mover.still) = (
                    self.states.len() as u32,
                    if mover.still == ASLEEP || all { 0.0 } else { mover.still },
                );
                self.states.push(State { speed: mover.speed, ..State::default() });
            } else {
                mover.still = ASLEEP;
            }
        }
    }

    #[inline(never)]
    fn step(&mut self, &Tick { physics, dt, executor, .. }: &Tick, kept: &[Kept]) {
        let Self { movers, constraints, states, regions, kept: keeping, .. } = self;
        let sides = |constraint: &ContactConstraint| {
            constraint.movers.map(|number| movers.get(number as usize))
        };
        let bodies = |constraint: &ContactConstraint| {
            sides(constraint).map(|mover| mover.map_or(FIXED, |mover| mover.state))
        };
        let fresh = |constraint: &ContactConstraint, impulse| Kept {
            entities: constraint.entities,
            owner: constraint.owner,
            point: constraint.touch.point,
            depth: constraint.touch.depth,
            impulse,
        };
        let mut bounces = false;
        regions.clear(states.len());
        for (number, constraint) in (0..).zip(&*constraints) {
            bounces |= constraint.surfaces[0][1] + constraint.surfaces[1][1] > 0.0;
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
            let (row, old) = (
                constraint.row(sides(constraint), physics),
                constraint
                    .kept
                    .map_or_else(Impulse::default, |number| kept[number as usize].impulse),
            );
            let impulse = Impulse {
                friction: old.friction - row.normal * old.friction.dot(row.normal),
                ..old
            };
            (bodies(constraint), row, Progress { impulse, gap: row.gap, pressed: 0.0 })
        });

        let (h, cycle) = (dt / physics.substeps as f32, TAU * STIFFNESS);
        let spring = Spring {
            per_second: 1.0 / h,
            rate: cycle / (2.0 * DAMPING + cycle) / h,
            push_speed: physics.push_speed,
            give: 1.0 / (1.0 + cycle * (2.0 * DAMPING + cycle)),
        };
        for _ in 0..physics.substeps {
            regions.pass(Pass::Repeat, spring, states, executor, |state| {
                state.speed.linear += physics.gravity * h
            });
            regions.pass(Pass::Push, spring, states, executor, |_| {});
            regions.pass(Pass::Relax, spring, states, executor, |State { speed, moved }| {
                *moved = Twist {
                    linear: moved.linear + speed.linear * h,
                    angular: moved.angular + speed.angular * h,
                };
            });
        }
        if bounces {
            regions.pass(Pass::Bounce, spring, states, executor, |_| {});
        }
        for (number, progress) in regions.results() {
            constraints[number as usize].pressed = progress.pressed > 0.0;
            keeping.push(fresh(&constraints[number as usize], progress.impulse));
        }
    }

    /// Writes back the body that was added with this number.
    #[inline]
    pub fn finish(
        &self,
        number: usize,
        transform: &mut Transform,
        body: &mut Body,
        physics: &Physics,
        dt: f32,
    ) {
        let mover = &self.movers[number];
        let Some(State { speed, moved }) = self.states.get(mover.state as usize) else {
            if mover.still == ASLEEP {
                (body.velocity, body.spin, body.still) = (Vec3::ZERO, Vec3::ZERO, ASLEEP);
            }
            return;
        };
        transform.translation += moved.linear;
        if let Some(axis) = moved.angular.try_normalize() {
            transform.rotation = (Rot3::from_axis_angle(axis, moved.angular.length())
                * transform.rotation)
                .normalize();
        }
        let slow = moved.linear.length() + moved.angular.length() * mover.length
            < physics.sleep_speed * dt;
        (body.velocity, body.spin, body.still) =
            (speed.linear, speed.angular, if slow { mover.still + dt } else { 0.0 });
    }
}

impl ContactConstraint {
    #[inline(always)]
    fn row(&self, sides: [Option<&Mover>; 2], physics: &Physics) -> Row {
        let (Touch { point, normal, depth }, [a, b]) = (self.touch, self.surfaces);
        let arms = sides.map(|mover| {
            mover.map_or(Vec3::ZERO, |mover| {
                point - (mover.position + mover.speed.linear * self.time)
            })
        });
        let (inverse_mass, tangent) = (
            sides.map(|mover| mover.map_or_else(InverseMass::default, |mover| mover.inverse_mass)),
            normal.any_orthonormal_vector(),
        );
        let mass = |direction: Vec3| {
            let side = |side: usize| {
                inverse_mass[side].linear
                    + inverse_mass[side]
                        .turn(arms[side].cross(direction))
                        .dot(arms[side].cross(direction))
            };
            1.0 / (side(0) + side(1))
        };
        let turning = inverse_mass[0].angular
            + inverse_mass[0].axial.length_squared()
            + inverse_mass[1].angular
            + inverse_mass[1].axial.length_squared();
        let radii = sides.map(|mover| mover.map_or(f32::MAX, |mover| mover.radius));
        let row = Row {
            arms,
            inverse_mass,
            normal,
            tangent,
            masses: [
                mass(normal),
                mass(tangent),
                mass(normal.cross(tangent)),
                if turning > 0.0 { 1.0 / turning } else { 0.0 },
            ],
            gap: -depth,
            friction: (a[0] * b[0]).sqrt(),
            rolling: physics.rolling_friction * radii[0].min(radii[1]),
            rebound: 0.0,
        };
        let closing = -row
            .relative(&sides.map(|mover| mover.map_or_else(Twist::default, |mover| mover.speed)))
            .dot(normal);
        Row {
            rebound: if closing > physics.bounce_speed { closing * a[1].max(b[1]) } else { 0.0 },
            ..row
        }
    }
}
