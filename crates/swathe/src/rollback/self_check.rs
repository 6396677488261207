//! Finds state that a rollback misses, and results that depend on the threads.

use std::collections::VecDeque;

use super::history::History;
use crate::error::Desync;
use crate::{Error, Name, Result, Schedule, Time, World};

struct Played {
    tick: u64,
    /// The hash after each system, and after each one's commands.
    steps: Vec<(Name, u64)>,
    hash: u64,
}

/// Runs a schedule, and after every tick rolls back and replays, to prove that the result is the same.
///
/// A tick first runs one system at a time, with a hash after each. Its replays run as usual, fused and in
/// parallel. That is many times slower than a plain run, so it is for tests.
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering};
/// use swathe::prelude::*;
/// use swathe::rollback::SelfCheck;
///
/// fn count(mut total: ResMut<u32>) {
///     static CALLS: AtomicU32 = AtomicU32::new(0);
///     *total = CALLS.fetch_add(1, Ordering::Relaxed);
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new().add(count));
/// world.insert_resource(0u32);
/// let error = SelfCheck::new(8).run(&mut schedule, &mut world).unwrap_err();
/// assert!(error.to_string().contains("first in system `count`\n  resource u32: 0 against 1"));
/// ```
pub struct SelfCheck {
    depth: usize,
    runs: u64,
    /// Before and after each of the ticks in `played`.
    before: History,
    after: History,
    played: VecDeque<Played>,
}

#[inline]
fn probe(schedule: &mut Schedule, world: &mut World) -> Result<Vec<(Name, u64)>> {
    let mut steps = Vec::new();
    schedule.run_in_steps(world, &mut |system, world| {
        steps.push(world.hash().map(|hash| (system.clone(), hash)))
    })?;
    steps.into_iter().collect()
}

impl SelfCheck {
    /// Each tick is followed by a rollback over `depth` ticks, and at least one.
    #[inline]
    pub fn new(depth: usize) -> Self {
        Self {
            depth: depth.max(1),
            runs: 0,
            before: History::new(depth),
            after: History::new(depth),
            played: VecDeque::new(),
        }
    }

    /// Runs one tick, and replays the latest. A replay that differs is an [`Error::Desync`], and leaves the
    /// world as the first run did. Changes that the host makes between calls are kept.
    #[inline]
    pub fn run(&mut self, schedule: &mut Schedule, world: &mut World) -> Result {
        // A replay cannot repeat what the host did, so it starts no earlier than that.
        let hash = world.hash()?;
        if self.played.back().is_some_and(|played| played.hash != hash) {
            self.played.clear();
        }
        let tick = world.resource::<Time>().map_or(self.runs, |time| time.tick);
        self.before.record(self.runs, world)?;
        let steps = probe(schedule, world).inspect_err(|_| self.played.clear())?;
        self.after.record(self.runs, world)?;
        self.played.push_back(Played { tick, steps, hash: world.hash()? });
        self.played.drain(..self.played.len().saturating_sub(self.depth));
        self.runs += 1;

        let first = self.runs - self.played.len() as u64;
        self.before.restore(first, world)?;
        for (run, played) in (first..).zip(&self.played) {
            schedule.run(world)?;
            if world.hash()? != played.hash {
                let mut original = World::new();
                self.after.restore(run, &mut original)?;
                let differences = original.diff(world, 5)?;
                self.before.restore(run, world)?;
                let system = probe(schedule, world)?
                    .into_iter()
                    .zip(&played.steps)
                    .find(|(now, then)| now != *then);
                self.after.restore(self.runs - 1, world)?;
                return Err(Error::Desync(Box::new(Desync {
                    tick: played.tick,
                    system: system.map(|step| step.0.0),
                    differences,
                })));
            }
        }
        Ok(())
    }
}
