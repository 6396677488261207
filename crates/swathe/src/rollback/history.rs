//! A ring of snapshots, ordered by tick.

use std::collections::VecDeque;

use crate::world::Snapshot;
use crate::{Error, Result, World};

/// The snapshots of the latest ticks. Each new one reuses the oldest, so it copies only what has changed
/// since that.
///
/// ```
/// use swathe::prelude::*;
/// use swathe::rollback::History;
///
/// let (mut world, mut history) = (World::new(), History::new(8));
/// for tick in 0..20 {
///     history.record(tick, &world)?;
///     world.spawn(());
/// }
/// history.restore(15, &mut world)?;
/// assert_eq!(world.len(), 15);
/// assert!(history.restore(3, &mut world).is_err());
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Debug)]
pub struct History {
    /// By ascending tick.
    kept: VecDeque<(u64, Snapshot)>,
    spare: Vec<Snapshot>,
    capacity: usize,
}

impl History {
    /// Room for `capacity` snapshots, and at least one.
    #[inline]
    pub fn new(capacity: usize) -> Self {
        Self { kept: VecDeque::new(), spare: Vec::new(), capacity: capacity.max(1) }
    }

    /// Takes a snapshot for a tick. Those of that tick and of later ones are forgotten, since they are of
    /// a future that has been replaced.
    #[inline]
    pub fn record(&mut self, tick: u64, world: &World) -> Result {
        let earlier = self.kept.partition_point(|kept| kept.0 < tick);
        self.spare.extend(self.kept.drain(earlier..).rev().map(|kept| kept.1));
        if self.kept.len() == self.capacity {
            world.snapshot_into(&mut self.kept[0].1)?;
            self.kept[0].0 = tick;
            self.kept.rotate_left(1);
            return Ok(());
        }
        let mut snapshot = self.spare.pop().unwrap_or_default();
        world.snapshot_into(&mut snapshot).map(|()| self.kept.push_back((tick, snapshot)))
    }

    /// The snapshot of a tick, if it is still kept.
    #[inline]
    pub fn get(&self, tick: u64) -> Option<&Snapshot> {
        Some(&self.kept[self.kept.binary_search_by_key(&tick, |kept| kept.0).ok()?].1)
    }

    /// Restores the snapshot of a tick.
    #[inline]
    pub fn restore(&self, tick: u64, world: &mut World) -> Result {
        world.restore(self.get(tick).ok_or_else(|| Error::NoSnapshot {
            tick,
            kept: self.ticks().next().zip(self.ticks().next_back()),
        })?)
    }

    /// The ticks that are kept, oldest first.
    #[inline]
    pub fn ticks(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        self.kept.iter().map(|kept| kept.0)
    }
}
