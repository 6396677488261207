//! Copies of a world's state, alone and in a ring.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::World;
use crate::Result;
use crate::raw::storage::{StoreId, StoreSnapshot, Values};
use crate::state::{Entry, Key, Payload, Refill, Relation, Relations, Role, split_key};

/// A copy of the [state](super) of a world. It can be restored any number of times, to that world or to
/// another. The default is that of an empty world.
#[derive(Default)]
pub struct Snapshot {
    source: Option<StoreId>,
    image: StoreSnapshot,
    /// Each has the `edits` of the one that it was copied from.
    relations: Relations,
    entries: BTreeMap<Key, Entry>,
    /// For each entry that is only out of date if its slot has been written: that slot's edits.
    edits: BTreeMap<Key, u64>,
    /// The families of state that several schedules had.
    contested: BTreeSet<String>,
}

impl Snapshot {
    /// The bytes of ids and components that had to be copied when it was last taken.
    #[inline]
    pub fn copied_bytes(&self) -> usize {
        self.image.copied
    }

    /// The memory that it takes, with its resources and what their values and its components own on the heap. Of a type
    /// without `Reflect`, and of an `Arc`, only the part that is not on the heap counts.
    pub fn bytes(&self) -> usize {
        let entries = self.entries.values().map(|entry| match entry.payload.as_deref() {
            Some(Payload::Values(values, _)) => {
                values.len() * values.descriptor().layout().size() + values.rows().heap()
            }
            _ => 0,
        });
        let links = self.relations.0.iter().map(Relation::bytes);
        self.image.bytes() + entries.chain(links).sum::<usize>()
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
        self.capture(snapshot).map_err(|error| self.catalog.all_like(self.store.registry(), error))
    }

    #[inline]
    fn capture(&self, snapshot: &mut Snapshot) -> Result {
        let (store, same) = (&self.store, snapshot.source == Some(self.store.id()));
        let catalog = &self.catalog;
        catalog.check()?;
        let (mut entries, mut edits) = (catalog.parked.clone(), BTreeMap::new());
        for (key, filed) in &catalog.filed {
            let (count, cursor) =
                (store.slots.get(filed.slot).edits(), store.slots.last_run(filed.slot));
            let (rows, numbers) = filed.contents(&store.slots);
            let mut entry = Entry { cursor, numbers, tenant: filed.tenant, ..Entry::default() };
            if let Some((rows, kind)) = rows.zip(filed.kind.as_ref()) {
                let kept = snapshot
                    .entries
                    .get(key)
                    .filter(|_| same && snapshot.edits.get(key) == Some(&count));
                entry.payload = match kept {
                    Some(kept) => kept.payload.clone(),
                    None => Some(Arc::new(Payload::Values(
                        Values::copy_of(rows, &kind.descriptor)?,
                        kind.clone(),
                    ))),
                };
                edits.extend((!kind.descriptor.may_change_unseen()).then(|| (key.clone(), count)));
            }
            // Among namesakes, even a blank entry says whose the others are not.
            let telling = key.0 == Role::System && catalog.contested.contains(split_key(&key.1).0);
            entries.extend((telling || !entry.is_blank()).then(|| (key.clone(), entry)));
        }
        let _replaced = store.capture(&mut snapshot.image)?;
        let mut old =
            std::mem::take(&mut snapshot.relations.0).into_iter().filter(|_| same).peekable();
        for relation in &self.relations.0 {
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
        snapshot.contested.clone_from(&catalog.contested);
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
        let catalog = &self.catalog;
        let astray = snapshot.entries.iter().filter(|(_, entry)| entry.astray);
        let mut families: BTreeSet<_> = astray.map(|(key, _)| split_key(&key.1).0).collect();
        if !same {
            families
                .extend(snapshot.contested.iter().chain(&catalog.contested).map(String::as_str));
        }
        let mut entries = std::borrow::Cow::Borrowed(&snapshot.entries);
        if !families.is_empty() {
            catalog.renumber(entries.to_mut(), families.iter().copied())?;
        }
        let unchanged = |key: &Key, slot| {
            let in_place = same && (families.is_empty() || key.0 != Role::System);
            in_place && snapshot.edits.get(key) == Some(&self.store.slots.get(slot).edits())
        };
        let refill = Refill::new(catalog, &entries, unchanged)?;
        let _replaced = self.store.restore(&snapshot.image)?;
        let _old = refill.apply(&mut self.catalog, &mut self.store.slots);
        self.catalog.contested.extend(snapshot.contested.iter().cloned());
        self.deferred.untold = None;
        if !same {
            self.catalog.inherit(&entries);
        }
        let announced = self.announce();
        self.relations.copy_from(&snapshot.relations, same);
        let Self { catalog, store, .. } = self;
        let mut take_up = |role| catalog.take_up_moved(&mut store.slots, role);
        announced.and(take_up(Role::Events)).and(take_up(Role::System))
    }
}
