//! Copies of a world's state, alone and in a ring.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use super::catalog::{Entry, Key, Payload, Refill};
use crate::component::Values;
use crate::raw::image::Image;
use crate::raw::store::StoreId;
use crate::relation::Relations;
use crate::{Error, Result, World};

/// A copy of the [state](super) of a world. It can be restored any number of times, to that world or to
/// another. The default is that of an empty world.
#[derive(Default)]
pub struct Snapshot {
    source: Option<StoreId>,
    image: Image,
    /// Each has the `edits` of the one that it was copied from.
    relations: Relations,
    entries: BTreeMap<Key, Entry>,
    /// For each entry that is only out of date if its slot has been written: that slot's edits.
    edits: BTreeMap<Key, u64>,
}

impl Snapshot {
    /// The bytes of ids and components that had to be copied when it was last taken.
    #[inline]
    pub fn copied_bytes(&self) -> usize {
        self.image.copied
    }
}

impl fmt::Debug for Snapshot {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("entities", &self.image.len()).finish_non_exhaustive()
    }
}

impl World {
    /// Copies the [state](crate::rollback). What is not plain data has to be `Clone` or `transient`, or
    /// it is refused by name.
    #[inline]
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot).map(|()| snapshot)
    }

    /// Like [`snapshot`](Self::snapshot), in the memory of an older one. If that is of this world, only
    /// the blocks that may have changed are copied. If it fails or a `clone` panics, it stays as it was.
    #[inline]
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result {
        let (store, same) = (&self.store, snapshot.source == Some(self.store.id()));
        let catalog = store.catalog()?;
        let (mut entries, mut edits) = (catalog.parked.clone(), BTreeMap::new());
        for (key, filed) in &catalog.filed {
            let (count, cursor) =
                (store.slot(filed.slot).edits(), store.shared_slots().last_run(filed.slot));
            let mut entry = Entry { cursor, ..Entry::default() };
            if let Some(((rows, numbers), kind)) = store.contents(filed).zip(filed.kind.as_ref()) {
                let kept = snapshot
                    .entries
                    .get(key)
                    .filter(|_| same && snapshot.edits.get(key) == Some(&count));
                entry.numbers = numbers;
                entry.payload = match kept {
                    Some(kept) => kept.payload.clone(),
                    None => Some(Arc::new(Payload::Values(
                        Values::copy_of(rows, &kind.descriptor)?,
                        kind.clone(),
                    ))),
                };
                edits.extend((!kind.descriptor.may_change_unseen()).then(|| (key.clone(), count)));
            }
            entries.extend((entry.payload.is_some() || cursor > 0).then(|| (key.clone(), entry)));
        }
        let _replaced = store.capture(&mut snapshot.image)?;
        let mut old =
            std::mem::take(&mut snapshot.relations.0).into_iter().filter(|_| same).peekable();
        for relation in &store.relations.0 {
            let mut copy = old
                .next_if(|old| old.component == relation.component)
                .unwrap_or_else(|| relation.clone());
            if copy.edits != relation.edits {
                copy.copy_from(relation);
                copy.edits = relation.edits;
            }
            snapshot.relations.0.push(copy);
        }
        (snapshot.source, snapshot.edits) = (Some(store.id()), edits);
        let _old = std::mem::replace(&mut snapshot.entries, entries);
        Ok(())
    }

    /// Puts the state back. From then on the world does, bit for bit, what it would have done.
    ///
    /// No hook or observer runs. A transient resource stays as it is, and so does a transient component
    /// whose entity is alive both before and after. If it fails or a `clone` panics, nothing has changed.
    #[inline]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result {
        let same = snapshot.source == Some(self.store.id());
        let unchanged = |key: &Key, slot| {
            same && snapshot.edits.get(key) == Some(&self.store.slot(slot).edits())
        };
        let refill = Refill::new(&self.store.shared_slots().catalog, &snapshot.entries, unchanged)?;
        let _replaced = self.store.restore(&snapshot.image)?;
        let _old = refill.apply(self.store.slots());
        let announced = self.announce();
        self.store.relations.copy_from(&snapshot.relations, same);
        announced
    }
}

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
