//! Parts bodies that find themselves deep in one another, without giving them any speed.
//!
//! A spring on each contact would add up along a chain, and throw the outermost away. So the constraint of such a pair
//! only keeps the overlap from growing, and each body is moved by the sum of its overlaps, no faster than the push speed.

use swathe::prelude::*;

use super::Step;
use super::constraint::Constraint;
use super::mover::{Mover, gentleness};
use super::rows::{FIXED, State};
use crate::collision::narrow_phase::Touch;

/// Of the smaller radius: the depth past which a new overlap is parted here, and that at which the spring takes over.
pub const DEEP: f32 = 0.1;
pub const SHALLOW: f32 = 0.02;
/// The share of an overlap that is undone in a tick, and of its radius that a body may be moved by.
const SHARE: f32 = 0.3;
const STRIDE: f32 = 0.25;

#[derive(Clone, Copy, Default)]
struct Overlaps {
    push: Vec3,
    depths: f32,
    count: f32,
}

#[derive(Default)]
pub struct Parting {
    /// By mover, or empty if no pair is parting.
    overlaps: Vec<Overlaps>,
}

/// A direction of a body's own, which breaks the ties of those that lie in one spot, line or plane.
fn whim(mover: &Mover) -> Vec3 {
    Random::new(0).entity(mover.entity).in_box(Vec3::NEG_ONE, Vec3::ONE)
}

impl Parting {
    pub fn clear(&mut self) {
        self.overlaps.clear();
    }

    pub fn add(&mut self, numbers: [u32; 2], [a, b]: [&Mover; 2], touch: &Touch, movers: usize) {
        self.overlaps.resize(movers, Overlaps::default());
        let normal = if a.position == b.position {
            (whim(b) - whim(a)).normalize_or(Vec3::Y)
        } else {
            touch.normal
        };
        let share = a.inverse_mass.linear / (a.inverse_mass.linear + b.inverse_mass.linear);
        for (number, share) in numbers.into_iter().zip([-share, 1.0 - share]) {
            let (all, depth) = (&mut self.overlaps[number as usize], touch.depth * share);
            *all = Overlaps {
                push: all.push + normal * depth,
                depths: all.depths + depth.abs(),
                count: all.count + 1.0,
            };
        }
    }

    #[inline(always)]
    pub fn moves(&self, mover: u32) -> bool {
        self.overlaps.get(mover as usize).is_some_and(|all| all.count > 0.0)
    }

    /// Adds to how far the bodies have moved, but takes none further into what is not a body.
    pub fn apply(
        &mut self,
        movers: &[Mover],
        constraints: &[Constraint],
        states: &mut [State],
        step: Step,
    ) {
        if self.overlaps.is_empty() {
            return;
        }
        for (all, mover) in self.overlaps.iter_mut().zip(movers).filter(|each| each.0.count > 0.0) {
            let tie = if all.count > 1.0 {
                whim(mover) * (0.2 * all.depths / all.count)
            } else {
                Vec3::ZERO
            };
            let most = (step.physics.push_speed * gentleness(mover.radius) * step.dt)
                .min(STRIDE * mover.radius);
            all.push = ((all.push + tie) * (SHARE / (all.count * 0.125).max(1.0).sqrt()))
                .clamp_length_max(most);
        }
        // Sliding along one wall can lead into another, so the second round stops where the first slid.
        for slides in [true, false] {
            for constraint in
                constraints.iter().filter(|constraint| constraint.movers.contains(&FIXED))
            {
                let (side, way) = if constraint.movers[0] == FIXED { (1, -1.0) } else { (0, 1.0) };
                let (number, inwards) =
                    (constraint.movers[side] as usize, constraint.touch.normal * way);
                let (push, mover) = (&mut self.overlaps[number].push, &movers[number]);
                let moved = states
                    .get(mover.state as usize)
                    .map_or(0.0, |state| state.moved.linear.dot(inwards));
                let (room, wanted) =
                    ((-constraint.touch.depth - moved).max(0.0), push.dot(inwards));
                if wanted > room + 1e-3 * mover.radius {
                    *push = if slides {
                        *push - inwards * (wanted - room)
                    } else {
                        *push * (room / wanted)
                    };
                }
            }
        }
        for (all, mover) in self.overlaps.iter().zip(movers) {
            states
                .get_mut(mover.state as usize)
                .into_iter()
                .for_each(|state| state.moved.linear += all.push);
        }
    }
}
