//! Turns the points at which bodies are near something into constraints, each with what was kept for it.
//!
//! A collider in motion is taken from where it was, at the velocity that brings it to where it is. No body has more than
//! a few dozen constraints with bodies of its size, however many it overlaps, so memory grows only with the bodies.

use swathe::prelude::*;

use super::memory::{Kept, Memory};
use super::mover::Mover;
use super::parting::DEEP;
use super::rows::{FIXED, InverseMass, Row};
use super::{Buffers, NEAR, Step, Tick, mix, time_of_impact};
use crate::collision::body::ASLEEP;
use crate::collision::narrow_phase::{Touch, touches};
use crate::collision::shape::{Item, Solid};
use crate::collision::sweep::{Motion, are_apart};

/// Of a body's radius: how far it may graze what it passes.
const GRAZE: f32 = 0.004;
/// The neighbours at which a body takes no new one, and no new one that it overlaps deeply.
const MOST_NEIGHBOURS: u16 = 48;
const MOST_PARTING: u16 = 10;

/// What the solver knows of an item.
#[derive(Clone, Copy)]
pub struct Side {
    pub mover: u32,
    /// That of its mover, once the bodies are woken.
    pub state: u32,
    /// The friction and the restitution.
    surface: [f32; 2],
    pushes: bool,
    pub sleeps: bool,
}

impl Side {
    pub fn stands(&self) -> bool {
        self.mover == FIXED && !self.pushes
    }
}

/// A point between two items, at least one of which is a body.
pub struct Constraint {
    pub entities: [Entity; 2],
    pub items: [u32; 2],
    pub owner: bool,
    pub movers: [u32; 2],
    pub touch: Touch,
    /// The seconds into the tick at which the bodies are where the point has them.
    time: f32,
    /// The velocity of the side that is not a body.
    drift: Vec3,
    /// How fast the two approach at the start of the tick.
    pub closing: f32,
    /// The pair's reduced mass, and the smaller of its bodies' radii.
    pub mass: f32,
    pub radius: f32,
    friction: f32,
    pub restitution: f32,
    pub kept: Option<u32>,
    /// A hash of all that it depends on, besides places and solids.
    pub key: u32,
    /// Whether the pair has no contact of its own in `Collisions`.
    pub apart: bool,
    /// Whether it only keeps an overlap from growing.
    pub parting: bool,
    /// Whether it has borne any load.
    pub pressed: bool,
}

impl Buffers {
    #[inline(never)]
    pub(super) fn join(&mut self, tick: &Tick, memory: &Memory) {
        self.sides.clear();
        for item in tick.items {
            let mover = self.mover(tick.parts.body_of(item));
            let own = self.movers.get(mover as usize).filter(|mover| mover.entity == item.entity);
            let surface = own.map_or_else(|| (tick.surface)(item.entity), |mover| mover.surface);
            let sleeps = self.movers.get(mover as usize).is_some_and(|mover| mover.still == ASLEEP);
            self.sides.push(Side { mover, state: FIXED, surface, pushes: false, sleeps });
        }
        tick.pushes.iter().for_each(|&(item, _)| self.sides[item as usize].pushes = true);
        self.recall.index(&memory.contacts, self.movers.len());
        self.constraints.clear();
        self.parting.clear();
        self.join_kinematic(tick, memory);
        for points in tick.jobs.iter().flat_map(|job| job.near.chunk_by(|a, b| a.items == b.items))
        {
            let numbers = points[0].items;
            if !numbers.iter().any(|&item| self.sides[item as usize].pushes) {
                self.touches.clear();
                self.touches.extend(points.iter().map(|point| point.touch));
                let items = numbers.map(|item| &tick.items[item as usize]);
                self.join_pair(
                    (numbers, items),
                    None,
                    points[0].touch.depth < 0.0,
                    tick.step,
                    &memory.contacts,
                );
            }
        }
    }

    /// Adds the constraints between bodies and colliders in motion.
    fn join_kinematic(&mut self, tick: &Tick, memory: &Memory) {
        if tick.pushes.is_empty() {
            return;
        }
        let count = tick.items.len() as u32;
        let is_solid_body = |&item: &u32| {
            self.sides[item as usize].mover != FIXED && !tick.items[item as usize].trigger
        };
        let bodies: Vec<_> = (0..count).filter(is_solid_body).collect();
        let (pushers, mut pairs): (Vec<_>, _) =
            ((count..).take(tick.pushes.len()).collect(), Vec::new());
        let bounds = |number: u32| match number.checked_sub(count) {
            Some(push) => tick.pushes[push as usize].1.bounds(),
            None => tick.items[number as usize].bounds(),
        };
        self.cross_pairs
            .find([&pushers, &bodies], bounds, |push, body| pairs.push((push - count, body)));
        for (push, body) in pairs {
            let (pusher, motion) = &tick.pushes[push as usize];
            let mut numbers = [*pusher, body];
            numbers.sort_by_key(|&item| tick.items[item as usize].rank());
            let [a, b] = numbers.map(|item| &tick.items[item as usize]);
            if !a.meets(b) {
                continue;
            }
            let reach = motion
                .travel()
                .max(motion.carries(tick.items[body as usize].pose.position).length());
            let then = Item { pose: motion.from, reach, ..tick.items[*pusher as usize] };
            let items = if numbers[0] == body { [a, &then] } else { [&then, b] };
            self.touches.clear();
            let (first, second) = ((a.solid, &items[0].pose), (b.solid, &items[1].pose));
            touches(first, second, items[0].reach + items[1].reach, |touch| {
                self.touches.push(touch)
            });
            if !self.touches.is_empty() {
                let apart = are_apart(a, b);
                self.join_pair((numbers, items), Some(motion), apart, tick.step, &memory.contacts);
            }
        }
    }

    /// Has each body that walks take on the level velocity of what it stands on.
    pub(super) fn carry_walkers(&mut self, down: Vec3) {
        if !self.has_walkers {
            return;
        }
        for constraint in self.constraints.iter().filter(|constraint| constraint.pressed) {
            let slope = constraint.touch.normal.dot(down);
            let upper = self.movers.get_mut(constraint.movers[usize::from(slope < 0.0)] as usize);
            if let Some(mover) = upper.filter(|mover| mover.walks && slope.abs() > 0.5) {
                let ground = constraint.drift.reject_from_normalized(down);
                mover.speed.linear += ground - std::mem::replace(&mut mover.ground, ground);
            }
        }
    }

    /// Adds those of one pair, whose points are in `touches`. `motion` is that of the one that is not a body.
    #[inline(always)]
    fn join_pair(
        &mut self,
        (numbers, items): ([u32; 2], [&Item; 2]),
        motion: Option<&Motion>,
        apart: bool,
        Step { physics, dt }: Step,
        kept: &[Kept],
    ) {
        let (sides, first) = (numbers.map(|item| self.sides[item as usize]), self.touches[0]);
        let movers = sides.map(|side| self.movers.get(side.mover as usize));
        let drift = |point: Vec3| motion.map_or(Vec3::ZERO, |motion| motion.carries(point) / dt);
        let velocities = movers
            .map(|mover| mover.map_or_else(|| drift(first.point), |mover| mover.speed.linear));
        let radii = movers.map(|mover| mover.map_or(f32::MAX, |mover| mover.radius));
        let radius = radii[0].min(radii[1]);
        // The last substep looks one further ahead.
        let horizon = dt * (1.01 + 1.0 / physics.substeps as f32);
        let time = match first.depth >= 0.0 || items[1].solid == Solid::Plane {
            true => 0.0,
            false => time_of_impact::advance(
                items,
                velocities,
                first,
                (horizon, GRAZE * radius),
                &mut self.touches,
            ),
        };
        let ([a, b], entities) = (sides.map(|side| side.surface), items.map(|item| item.entity));
        let [own, other] = movers
            .map(|mover| mover.map_or((0.0, 0), |mover| (mover.inverse_mass.linear, mover.key)));
        let (mass, mut joined) = (1.0 / (own.0 + other.0), 0);
        for &touch in &self.touches {
            let drift = drift(touch.point);
            let speeds = movers.map(|mover| {
                mover.map_or(drift, |mover| {
                    mover.velocity_at(touch.point - mover.speed.linear * time)
                })
            });
            let closing = (speeds[0] - speeds[1]).dot(touch.normal);
            let (owner, both) = match movers {
                // Two that fall side by side need no contact.
                [Some(_), Some(_)]
                    if time == 0.0
                        && -touch.depth > closing.max(0.0) * dt + NEAR * (radii[0] + radii[1]) =>
                {
                    continue;
                }
                [Some(a), Some(b)] => (b.length < a.length, Some([a, b])),
                [first, _] => (first.is_none(), None),
            };
            let number = self.recall.take(kept, entities, owner, touch.point);
            let old = number.map(|number| &kept[number as usize]);
            let pressed = old.is_some_and(|old| old.impulse.normal > 0.0);
            let tolerated = old.map_or(DEEP * radius, |old| old.tolerated);
            let parting = both.is_some() && tolerated > 0.0 && touch.depth > tolerated;
            if let Some(both) = both {
                if parting {
                    self.parting.add(sides.map(|side| side.mover), both, &touch, self.movers.len());
                }
                let most = if parting { MOST_PARTING } else { MOST_NEIGHBOURS };
                let shortest = both[usize::from(owner)].length;
                if !pressed
                    && both
                        .iter()
                        .any(|mover| mover.neighbours >= most && mover.length < 2.0 * shortest)
                {
                    continue;
                }
                joined = 1;
            }
            let friction = (a[0] * b[0]).sqrt();
            self.constraints.push(Constraint {
                entities,
                items: numbers,
                owner,
                movers: sides.map(|side| side.mover),
                touch,
                time,
                drift,
                closing,
                mass,
                radius,
                friction,
                restitution: a[1].max(b[1]),
                kept: number,
                key: [friction.to_bits(), own.1, other.1].into_iter().fold(self.key, mix),
                apart,
                parting,
                pressed,
            });
        }
        for side in sides {
            if let Some(mover) = self.movers.get_mut(side.mover as usize) {
                mover.neighbours = mover.neighbours.saturating_add(joined);
            }
        }
    }
}

impl Constraint {
    #[inline(always)]
    pub fn sides<'a>(&self, movers: &'a [Mover]) -> [Option<&'a Mover>; 2] {
        self.movers.map(|number| movers.get(number as usize))
    }

    #[inline(always)]
    pub fn row(&self, movers: &[Mover], rolling_friction: f32) -> Row {
        let (Touch { point, normal, depth }, sides) = (self.touch, self.sides(movers));
        let arms = sides.map(|mover| {
            mover.map_or(self.drift, |mover| {
                point - (mover.position + mover.speed.linear * self.time)
            })
        });
        let inverse_mass =
            sides.map(|mover| mover.map_or_else(InverseMass::default, |mover| mover.inverse_mass));
        let mass = |direction: Vec3| {
            let side = |side: usize| {
                let torque = arms[side].cross(direction);
                inverse_mass[side].linear + inverse_mass[side].turn(torque).dot(torque)
            };
            1.0 / (side(0) + side(1))
        };
        let [first, second] = sides.map(|mover| mover.map_or(0.0, |mover| mover.nimblest));
        let turning = first + second;
        let tangent = normal.any_orthonormal_vector();
        Row {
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
            gap: if self.parting { 0.0 } else { -depth },
            friction: self.friction,
            rolling: rolling_friction * self.radius,
        }
    }
}
