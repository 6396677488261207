//! Gives back the restitution of the impacts that the substeps have stopped.
//!
//! An impact's speed counts the fall across the gap within the tick, so a restitution of 1 loses no height.

use swathe::prelude::*;

use super::constraint::Constraint;
use super::mover::{Mover, gentleness};
use super::rows::{FIXED, Row, State, Twist};
use crate::collision::Physics;

/// Impacts that share a body need several rounds to agree.
const ROUNDS: usize = 4;

pub struct Bounce {
    row: Row,
    states: [u32; 2],
    /// The speed at which the two are to part.
    rebound: f32,
    impulse: f32,
}

#[derive(Default)]
pub struct Bounces(Vec<Bounce>);

impl Bounce {
    /// That of a constraint that has borne a load, and has ended with this gap, if it was struck hard enough.
    #[inline]
    pub fn new(
        constraint: &Constraint,
        gap: f32,
        movers: &[Mover],
        physics: &Physics,
        substep: f32,
    ) -> Option<Self> {
        let along = physics.gravity.dot(constraint.touch.normal);
        let pull = match constraint.movers {
            [FIXED, _] => -along,
            [_, FIXED] => along,
            _ => 0.0,
        };
        // A body's velocity is that of its last substep as a whole, which is half a substep behind its place.
        let lag = pull * (0.5 * substep);
        let (start, depth) = (constraint.closing + lag, constraint.touch.depth);
        let fall = if depth < 0.0 { -depth - gap } else { 0.0 };
        let squared = start * start.abs() + 2.0 * pull * fall;
        let least = (physics.bounce_speed * gentleness(constraint.radius)).max(3.0 * lag);
        (squared > least * least).then(|| {
            let states =
                constraint.sides(movers).map(|mover| mover.map_or(FIXED, |mover| mover.state));
            let rebound = constraint.restitution * squared.sqrt() + lag;
            Self { row: constraint.row(movers, 0.0), states, rebound, impulse: 0.0 }
        })
    }
}

impl Bounces {
    pub fn apply(&mut self, bounces: impl Iterator<Item = Bounce>, all: &mut [State]) {
        self.0.extend(bounces);
        for _ in 0..ROUNDS {
            for Bounce { row, states, rebound, impulse } in &mut self.0 {
                let own = states.map(|number| {
                    all.get(number as usize).map_or_else(Twist::default, |state| state.speed)
                });
                let mut speeds = row.with_drift(own, 1.0);
                let total = (*impulse
                    + row.masses[0] * (*rebound - row.relative(&speeds).dot(row.normal)))
                .max(0.0);
                row.kick(
                    &mut speeds,
                    row.normal * (total - std::mem::replace(impulse, total)),
                    Vec3::ZERO,
                );
                for (&number, speed) in states.iter().zip(speeds) {
                    all.get_mut(number as usize).into_iter().for_each(|state| state.speed = speed);
                }
            }
        }
        self.0.clear();
    }
}
