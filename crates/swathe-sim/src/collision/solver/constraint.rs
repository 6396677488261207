//! Turns the points at which bodies are near something into constraints, each with what was kept for it.
//!
//! A collider in motion is taken from where it was, at the velocity that brings it to where it is.

use swathe::prelude::*;

use super::memory::{Kept, Memory};
use super::mover::Mover;
use super::parting::DEEP;
use super::rows::{FIXED, InverseMass, Row};
use super::{Buffers, NEAR, Step, Tick, mix, time_of_impact};
use crate::collision::CHUNK;
use crate::collision::body::ASLEEP;
use crate::collision::contacts::Nearness;
use crate::collision::narrow_phase::{Touch, touches};
use crate::collision::shape::{Item, Solid};
use crate::collision::sweep::{Motion, are_apart};

/// Of a body's radius: how far it may graze what it passes.
const GRAZE: f32 = 0.004;
/// Of a body's radius: how far a contact may shift while it falls asleep.
const SHIFT: f32 = 0.01;
/// The points that a thread takes at a time, and the times that it does before their constraints are admitted.
const POINTS: usize = 256;
const TURNS: usize = 8;

/// What the solver knows of an item.
#[derive(Clone, Copy, Default)]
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
#[derive(Clone, Copy)]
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
    /// Whether it bore any load in the tick before.
    pub pressed: bool,
    /// For each side: whether it has changed so that the body has to wait for sleep anew.
    pub disturbs: [bool; 2],
}

/// Cuts a list between its pairs.
fn pieces(mut points: &[Nearness]) -> impl Iterator<Item = &[Nearness]> {
    std::iter::from_fn(move || {
        let end = (POINTS..points.len()).find(|&end| points[end].items != points[end - 1].items);
        points.split_off(..end.unwrap_or(points.len())).filter(|piece| !piece.is_empty())
    })
}

impl Buffers {
    #[inline(never)]
    pub(super) fn join(&mut self, tick: &Tick, memory: &Memory) {
        let mut sides = std::mem::take(&mut self.sides);
        sides.resize(tick.items.len(), Side::default());
        tick.executor.for_each_chunk(&mut sides, CHUNK, |first, sides| {
            for (side, item) in sides.iter_mut().zip(&tick.items[first..]) {
                let mover = self.mover(tick.parts.body_of(item));
                let own =
                    self.movers.get(mover as usize).filter(|mover| mover.entity == item.entity);
                let surface =
                    own.map_or_else(|| (tick.surface)(item.entity), |mover| mover.surface);
                let sleeps =
                    self.movers.get(mover as usize).is_some_and(|mover| mover.still == ASLEEP);
                *side = Side { mover, state: FIXED, surface, pushes: false, sleeps };
            }
        });
        self.sides = sides;
        tick.pushes.iter().for_each(|&(item, _)| self.sides[item as usize].pushes = true);
        self.recall.index(&memory.contacts, self.movers.len());
        self.admitted.clear();
        self.parting.clear();
        self.join_kinematic(tick, memory);

        let pieces: Vec<_> = tick.jobs.iter().flat_map(|job| pieces(&job.near)).collect();
        let mut proposals = std::mem::take(&mut self.proposals);
        for pieces in pieces.chunks(TURNS * tick.executor.threads()) {
            proposals.resize_with(proposals.len().max(pieces.len()), Vec::new);
            tick.executor.for_each(&mut proposals[..pieces.len()], |piece, proposed| {
                let mut touches = Vec::new();
                proposed.clear();
                for points in pieces[piece].chunk_by(|a, b| a.items == b.items) {
                    let numbers = points[0].items;
                    if !numbers.iter().any(|&item| self.sides[item as usize].pushes) {
                        touches.clear();
                        touches.extend(points.iter().map(|point| point.touch));
                        let pair = (numbers, numbers.map(|item| &tick.items[item as usize]));
                        let apart = points[0].touch.depth < 0.0;
                        self.propose(
                            pair,
                            (None, apart),
                            (tick, &memory.contacts),
                            &mut touches,
                            proposed,
                        );
                    }
                }
            });
            proposals[..pieces.len()].iter().for_each(|proposed| self.admit(proposed, tick.step));
        }
        self.proposals = proposals;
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
        let (mut found, mut proposed) = (Vec::new(), Vec::new());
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
            found.clear();
            let (first, second) = ((a.solid, &items[0].pose), (b.solid, &items[1].pose));
            touches(first, second, items[0].reach + items[1].reach, |touch| found.push(touch));
            if !found.is_empty() {
                let way = (Some(motion), are_apart(a, b));
                self.propose(
                    (numbers, items),
                    way,
                    (tick, &memory.contacts),
                    &mut found,
                    &mut proposed,
                );
            }
        }
        self.admit(&proposed, tick.step);
    }

    /// Has each body that walks take on the level velocity of what it stands on.
    pub(super) fn carry_walkers(&mut self, down: Vec3) {
        if !self.has_walkers {
            return;
        }
        for constraint in self.admitted.all.iter().filter(|constraint| constraint.pressed) {
            let slope = constraint.touch.normal.dot(down);
            let upper = self.movers.get_mut(constraint.movers[usize::from(slope < 0.0)] as usize);
            if let Some(mover) = upper.filter(|mover| mover.walks && slope.abs() > 0.5) {
                let ground = constraint.drift.reject_from_normalized(down);
                mover.speed.linear += ground - std::mem::replace(&mut mover.ground, ground);
            }
        }
    }

    /// Works out those of one pair, whose points are `touches`. `motion` is that of the one that is not a body.
    #[inline(always)]
    fn propose(
        &self,
        (numbers, items): ([u32; 2], [&Item; 2]),
        (motion, apart): (Option<&Motion>, bool),
        (tick, kept): (&Tick, &[Kept]),
        touches: &mut Vec<Touch>,
        proposed: &mut Vec<Constraint>,
    ) {
        let Step { physics, dt } = tick.step;
        let (sides, first) = (numbers.map(|item| self.sides[item as usize]), touches[0]);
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
                touches,
            ),
        };
        let ([a, b], entities) = (sides.map(|side| side.surface), items.map(|item| item.entity));
        let [own, other] = movers
            .map(|mover| mover.map_or((0.0, 0), |mover| (mover.inverse_mass.linear, mover.key)));
        let (mass, friction) = (1.0 / (own.0 + other.0), (a[0] * b[0]).sqrt());
        let key = [friction.to_bits(), own.1, other.1].into_iter().fold(self.key, mix);
        let moved =
            |side: usize| sides[side].mover == FIXED && tick.changed[numbers[side] as usize];
        for &touch in &*touches {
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
                [Some(a), Some(b)] => (b.length < a.length, true),
                [first, _] => (first.is_none(), false),
            };
            let number = self.recall.take(kept, entities, owner, touch.point);
            let old = number.map(|number| &kept[number as usize]);
            let pressed = old.is_some_and(|old| old.impulse.normal > 0.0);
            let tolerated = old.map_or(DEEP * radius, |old| old.tolerated);
            let parting = both && tolerated > 0.0 && touch.depth > tolerated;
            let changed =
                moved(0) || moved(1) || old.map_or(touch.depth > 0.0, |old| old.key != key);
            let shift = old.map_or(0.0, |old| (touch.depth - old.depth).abs());
            proposed.push(Constraint {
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
                key,
                apart,
                parting,
                pressed,
                disturbs: radii.map(|radius| changed || shift > SHIFT * radius),
            });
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
