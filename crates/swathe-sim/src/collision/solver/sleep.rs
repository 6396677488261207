//! Decides which bodies sleep. One stays asleep only while all that its constraints depend on stays as it was.
//!
//! Places and solids are compared with those of the run before, and masses, surfaces and settings by a hash that each
//! constraint keeps.

use super::memory::Kept;
use super::rows::{FIXED, State};
use super::{Buffers, Tick};
use crate::collision::body::ASLEEP;

/// Of a body's radius: how far a contact may shift while it falls asleep.
const SHIFT: f32 = 0.01;
const SECONDS_TO_SLEEP: f32 = 0.5;

impl Buffers {
    /// Restarts the wait for sleep of each body for which something has changed.
    #[inline(never)]
    pub(super) fn disturb(&mut self, tick: &Tick, kept: &[Kept]) {
        for ((side, item), &changed) in self.sides.iter().zip(tick.items).zip(tick.changed) {
            if side.sleeps && changed && !item.trigger {
                self.movers[side.mover as usize].still = 0.0;
            }
        }
        for constraint in &self.constraints {
            let (old, depth) =
                (constraint.kept.map(|number| &kept[number as usize]), constraint.touch.depth);
            let moved = |side: usize| {
                constraint.movers[side] == FIXED && tick.changed[constraint.items[side] as usize]
            };
            let changed =
                moved(0) || moved(1) || old.map_or(depth > 0.0, |old| old.key != constraint.key);
            let shift = old.map_or(0.0, |old| (depth - old.depth).abs());
            for number in constraint.movers {
                if let Some(mover) = self.movers.get_mut(number as usize) {
                    mover.touching = true;
                    mover.still =
                        if changed || shift > SHIFT * mover.radius { 0.0 } else { mover.still };
                }
            }
        }
        for lost in self.recall.lost(kept).filter(|lost| lost.impulse.normal > 0.0) {
            for entity in lost.entities {
                let number = self.mover(tick.parts.owner(entity));
                self.movers
                    .get_mut(number as usize)
                    .into_iter()
                    .for_each(|mover| mover.still = 0.0);
            }
        }
    }

    /// Numbers the bodies of each island in which something stirs, or of all.
    #[inline(never)]
    pub(super) fn wake(&mut self, all: bool) {
        self.islands.clear(self.movers.len());
        for constraint in
            self.constraints.iter().filter(|constraint| !constraint.movers.contains(&FIXED))
        {
            self.islands.join(constraint.movers[0], constraint.movers[1]);
        }
        self.restless.clear();
        self.restless.resize(self.movers.len(), all);
        for (number, mover) in (0..).zip(&self.movers) {
            self.restless[self.islands.of(number)] |=
                !(mover.touching && mover.still >= SECONDS_TO_SLEEP) || self.parting.moves(number);
        }
        // One that is nowhere has no item, and stays as it is.
        for side in &mut self.sides {
            let Some(mover) = self.movers.get_mut(side.mover as usize) else { continue };
            if !self.restless[self.islands.of(side.mover)] {
                mover.still = ASLEEP;
            } else if mover.state == FIXED {
                mover.state = self.states.len() as u32;
                mover.still = if mover.still == ASLEEP || all { 0.0 } else { mover.still };
                self.states.push(State { speed: mover.speed, ..State::default() });
            }
            side.state = mover.state;
        }
    }
}
