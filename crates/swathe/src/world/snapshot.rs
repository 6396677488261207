//! Copies a world's state, and puts it back. Both prepare all that can fail before they replace anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::World;
use crate::Result;
use crate::raw::storage::{StoreId, StoreSnapshot, Values};
use crate::state::{Entry, Key, Payload, Refill, Relation, Relations, Role, split_key};

/// A copy of the [state](crate::rollback) of a world. It can be restored any number of times, to that world or to
/// another. The default is that of an empty world.
#[derive(Default)]
pub struct Snapshot {
    source: Option<StoreId>,
    store: StoreSnapshot,
    /// Each has the `edits` of the one that it was copied from.
    relations: Relations,
    entries: BTreeMap<Key, Entry>,
    /// For each entry that is only out of date if its cell has been written: that cell's edits.
    edits: BTreeMap<Key, u64>,
    /// The families of state that several schedules had.
    contested: BTreeSet<String>,
}

impl Snapshot {
    /// The bytes of ids and components that had to be copied when it was last taken.
    #[inline]
    pub fn copied_bytes(&self) -> usize {
        self.store.copied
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
        self.store.bytes() + entries.chain(links).sum::<usize>()
    }
}

impl fmt::Debug for Snapshot {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("entities", &self.store.len()).finish_non_exhaustive()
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
        self.capture(snapshot).map_err(|error| self.state.all_like(self.store.registry(), error))
    }

    #[inline]
    fn capture(&self, snapshot: &mut Snapshot) -> Result {
        let (store, same) = (&self.store, snapshot.source == Some(self.store.id()));
        let state = &self.state;
        state.check()?;
        let (mut entries, mut edits) = (state.pending.clone(), BTreeMap::new());
        for (key, registered) in &state.registered {
            let (count, last_run) =
                (store.cells.get(registered.cell).edits(), store.cells.last_run(registered.cell));
            let (rows, numbers) = registered.contents(&store.cells);
            let mut entry =
                Entry { last_run, numbers, owner: registered.owner, ..Entry::default() };
            if let Some((rows, kind)) = rows.zip(registered.kind.as_ref()) {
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
            // Among systems of one name, even a blank entry says whose the others are not.
            let telling = key.0 == Role::System && state.contested.contains(split_key(&key.1).0);
            entries.extend((telling || !entry.is_blank()).then(|| (key.clone(), entry)));
        }
        let _replaced = store.capture(&mut snapshot.store, &self.executor)?;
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
        snapshot.contested.clone_from(&state.contested);
        let _old = std::mem::replace(&mut snapshot.entries, entries);
        Ok(())
    }

    /// Puts the state back. From then on the world does, bit for bit, what it would have done.
    ///
    /// No hook or observer runs. A transient resource stays as it is, and so does a transient component
    /// whose entity is alive both before and after. If the snapshot does not fit or a `clone` panics, nothing has changed.
    /// An error in what the state then sets up, such as the hooks of a component that is new to this world, leaves it restored.
    #[inline]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result {
        let same = snapshot.source == Some(self.store.id());
        let state = &self.state;
        let by_owner = snapshot.entries.iter().filter(|(_, entry)| entry.by_owner);
        let mut families: BTreeSet<_> = by_owner.map(|(key, _)| split_key(&key.1).0).collect();
        if !same {
            families.extend(snapshot.contested.iter().chain(&state.contested).map(String::as_str));
        }
        let mut entries = std::borrow::Cow::Borrowed(&snapshot.entries);
        if !families.is_empty() {
            state.renumber(entries.to_mut(), families.iter().copied())?;
        }
        let unchanged = |key: &Key, cell| {
            let in_place = same && (families.is_empty() || key.0 != Role::System);
            in_place && snapshot.edits.get(key) == Some(&self.store.cells.get(cell).edits())
        };
        let refill = Refill::new(state, &entries, unchanged)?;
        let _replaced = self.store.restore(&snapshot.store, &self.executor)?;
        let _old = refill.apply(&mut self.state, &mut self.store.cells);
        self.state.contested.extend(snapshot.contested.iter().cloned());
        self.deferred.unreported = None;
        if !same {
            self.state.inherit(&entries);
        }
        let registered = self.register_hooks();
        self.relations.copy_from(&snapshot.relations, same);
        let Self { state, store, .. } = self;
        let mut take_up = |role| state.adopt_moved(&mut store.cells, role);
        registered.and(take_up(Role::Events)).and(take_up(Role::System))
    }
}
