//! Takes the constraints that threads have proposed, in order, and notes what each means for its bodies.
//!
//! No body has more than a few dozen constraints with bodies of its size, however many it overlaps, so memory grows only with the bodies.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::constraint::Constraint;
use super::{Buffers, Step};

/// The neighbours at which a body takes no new one, and no new one that it overlaps deeply.
const MOST_NEIGHBOURS: u16 = 48;
const MOST_PARTING: u16 = 10;

/// The constraints of a tick. What one thread has to go through is kept apart, in short lists.
#[derive(Default)]
pub struct Admitted {
    pub all: Vec<Constraint>,
    /// Of each: its movers, and whether it has borne a load.
    pub movers: Vec<[u32; 2]>,
    pub pressed: Vec<AtomicBool>,
    /// The numbers of those that may need more substeps.
    pub small: Vec<u32>,
    /// Those of each pair that has no contact of its own in `Collisions`.
    apart: Vec<Range<u32>>,
}

impl Admitted {
    pub fn clear(&mut self) {
        self.all.clear();
        self.movers.clear();
        self.pressed.clear();
        self.small.clear();
        self.apart.clear();
    }

    /// One for each pair that was apart, and has met.
    pub fn struck(&self) -> impl Iterator<Item = &Constraint> {
        let first = |pair: &Range<u32>| {
            pair.clone().find(|&number| self.pressed[number as usize].load(Relaxed))
        };
        self.apart.iter().filter_map(first).map(|number| &self.all[number as usize])
    }
}

impl Buffers {
    pub(super) fn admit(&mut self, proposed: &[Constraint], step: Step) {
        let Self { movers, admitted, parting, .. } = self;
        let enough = step.sag() / (step.physics.substeps * step.physics.substeps) as f32;
        for pair in proposed.chunk_by(|a, b| a.items == b.items) {
            let (start, mut joined) = (admitted.all.len() as u32, 0);
            for constraint in pair {
                if let [Some(a), Some(b)] = constraint.sides(movers) {
                    if constraint.parting {
                        parting.add(constraint.movers, [a, b], &constraint.touch, movers.len());
                    }
                    let most = if constraint.parting { MOST_PARTING } else { MOST_NEIGHBOURS };
                    let is_full = |mover: &super::Mover| {
                        mover.neighbours >= most && mover.length < 2.0 * a.length.min(b.length)
                    };
                    if (is_full(a) || is_full(b)) && !constraint.pressed {
                        continue;
                    }
                    joined = 1;
                }
                for (number, disturbs) in constraint.movers.into_iter().zip(constraint.disturbs) {
                    if let Some(mover) = movers.get_mut(number as usize) {
                        (mover.touching, mover.still) =
                            (true, if disturbs { 0.0 } else { mover.still });
                    }
                }
                admitted.small.extend(
                    (constraint.radius < enough && constraint.pressed)
                        .then_some(admitted.all.len() as u32),
                );
                admitted.movers.push(constraint.movers);
                admitted.pressed.push(constraint.pressed.into());
                admitted.all.push(*constraint);
            }
            admitted.apart.extend(pair[0].apart.then_some(start..admitted.all.len() as u32));
            for number in pair[0].movers {
                if let Some(mover) = movers.get_mut(number as usize) {
                    mover.neighbours = mover.neighbours.saturating_add(joined);
                }
            }
        }
    }
}
