//! Decides which bodies sleep. One stays asleep only while all that its constraints depend on stays as it was.
//!
//! Places and solids are compared with those of the run before, and masses, surfaces and settings by a hash that each
//! constraint keeps.

use swathe::Executor;

use super::memory::Kept;
use super::rows::{FIXED, State};
use super::{Buffers, Tick};
use crate::collision::CHUNK;
use crate::collision::body::ASLEEP;

const SECONDS_TO_SLEEP: f32 = 0.5;

impl Buffers {
    /// Restarts the wait for sleep of each body that has been changed, or has lost a contact. Its constraints have seen to the rest.
    #[inline(never)]
    pub(super) fn disturb(&mut self, tick: &Tick, kept: &[Kept]) {
        for ((side, item), &changed) in self.sides.iter().zip(tick.items).zip(tick.changed) {
            if side.sleeps && changed && !item.trigger {
                self.movers[side.mover as usize].still = 0.0;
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
    pub(super) fn wake(&mut self, all: bool, executor: &Executor) {
        let Self { movers, sides, admitted, islands, restless, state_of, states, parting, .. } =
            self;
        restless.resize(movers.len(), false);
        executor.for_each_chunk(restless, 4 * CHUNK, |first, restless| {
            for (number, (restless, mover)) in
                (first as u32..).zip(restless.iter_mut().zip(&movers[first..]))
            {
                *restless = all
                    || !(mover.touching && mover.still >= SECONDS_TO_SLEEP)
                    || parting.moves(number);
            }
        });
        // If all stir, it does not matter who touches whom.
        if restless.contains(&false) {
            islands.clear(movers.len());
            admitted
                .movers
                .iter()
                .filter(|pair| !pair.contains(&FIXED))
                .for_each(|&[a, b]| islands.join(a, b));
            (0..movers.len())
                .for_each(|number| restless[islands.of(number as u32)] |= restless[number]);
            (0..movers.len())
                .for_each(|number| restless[number] = restless[islands.of(number as u32)]);
        }
        // One that is nowhere has no item, and stays as it is.
        const UNSEEN: u32 = FIXED - 1;
        state_of.clear();
        state_of.resize(movers.len(), UNSEEN);
        let mut awake = Vec::with_capacity(movers.len());
        for side in sides.iter_mut().filter(|side| side.mover != FIXED) {
            let (state, stirs) =
                (&mut state_of[side.mover as usize], restless[side.mover as usize]);
            if *state == UNSEEN {
                *state = if stirs { awake.len() as u32 } else { FIXED };
                awake.extend(stirs.then_some(side.mover));
            }
            side.state = *state;
        }
        executor.for_each_chunk(movers, 4 * CHUNK, |first, movers| {
            for (mover, &state) in movers.iter_mut().zip(&state_of[first..]) {
                match state {
                    UNSEEN => {}
                    FIXED => mover.still = ASLEEP,
                    _ if mover.still == ASLEEP || all => (mover.state, mover.still) = (state, 0.0),
                    _ => mover.state = state,
                }
            }
        });
        states.resize(awake.len(), State::default());
        executor.for_each_chunk(states, 4 * CHUNK, |first, states| {
            for (state, &mover) in states.iter_mut().zip(&awake[first..]) {
                *state = State { speed: movers[mover as usize].speed, ..State::default() };
            }
        });
    }
}
