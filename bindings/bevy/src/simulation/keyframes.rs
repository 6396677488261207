//! Snapshots of some past ticks. Any other is reached by a replay from the one before it.
//!
//! A replay cannot repeat a direct change to the world, so a keyframe follows each of those.

use std::collections::VecDeque;

use swathe::World;
use swathe::rollback::Snapshot;

/// The world before the input of a tick.
struct Keyframe {
    tick: u64,
    follows_change: bool,
    snapshot: Snapshot,
}

pub struct Keyframes {
    depth: u64,
    spacing: u64,
    /// By ascending tick.
    kept: VecDeque<Keyframe>,
    spare: Vec<Snapshot>,
}

impl Keyframes {
    pub fn new(depth: u32, spacing: u32) -> Self {
        let (depth, spacing) = (depth.into(), spacing.max(1).into());
        Self { depth, spacing, kept: VecDeque::new(), spare: Vec::new() }
    }

    pub fn oldest(&self) -> Option<u64> {
        self.kept.front().map(|keyframe| keyframe.tick)
    }

    /// The earliest tick from which a replay leads to the present.
    pub fn earliest_replayable(&self) -> Option<u64> {
        let changed = self.kept.iter().rfind(|keyframe| keyframe.follows_change);
        changed.map(|keyframe| keyframe.tick).or(self.oldest())
    }

    /// Takes one if it is due.
    pub fn record(&mut self, tick: u64, world: &World, follows_change: bool) -> swathe::Result {
        if !follows_change && self.kept.back().is_some_and(|last| tick < last.tick + self.spacing) {
            return Ok(());
        }
        while self.kept.get(1).is_some_and(|second| second.tick + self.depth <= tick) {
            self.spare.extend(self.kept.pop_front().map(|old| old.snapshot));
        }
        let snapshot = match self.spare.pop() {
            Some(mut old) => world.snapshot_into(&mut old).map(|()| old)?,
            None => world.snapshot()?,
        };
        self.drop_from(tick);
        self.kept.push_back(Keyframe { tick, follows_change, snapshot });
        Ok(())
    }

    /// Restores the latest that is not after `tick`, drops the later ones, and returns its tick. There has to be one.
    pub fn restore(&mut self, tick: u64, world: &mut World) -> swathe::Result<u64> {
        let found = self.kept.iter().rfind(|keyframe| keyframe.tick <= tick);
        let Keyframe { tick, snapshot, .. } = found.expect("the tick is within the history");
        world.restore(snapshot)?;
        let tick = *tick;
        self.drop_from(tick + 1);
        Ok(tick)
    }

    pub fn drop_from(&mut self, tick: u64) {
        while let Some(late) = self.kept.pop_back_if(|last| last.tick >= tick) {
            self.spare.push(late.snapshot);
        }
    }
}
