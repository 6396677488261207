//! Replaces the contents of every cell, for a restore or a load. All are built first, so a failure changes none.

use std::collections::BTreeMap;

use super::{Entry, Key, Payload, Registration, Role, StateRegistry, StateType};
use crate::Result;
use crate::raw::storage::{AnyValue, Cells};

/// New contents for the cells of a world, all made before any is put in.
#[derive(Default)]
pub struct Refill {
    /// `None` leaves the value as it is.
    cells: Vec<(usize, Option<AnyValue>, u64)>,
    resources: Vec<(StateType, AnyValue)>,
    pending: BTreeMap<Key, Entry>,
}

impl Refill {
    #[inline]
    pub fn new(
        state: &StateRegistry,
        entries: &BTreeMap<Key, Entry>,
        unchanged: impl Fn(&Key, usize) -> bool,
    ) -> Result<Self> {
        let (mut refill, empty) = (Self::default(), Entry::default());
        for (key, Registration { cell, kind, .. }) in &state.registered {
            let entry = entries.get(key).unwrap_or(&empty);
            let value =
                if unchanged(key, *cell) { None } else { Some(entry.build(kind.as_ref())?) };
            refill.cells.push((*cell, value, entry.last_run));
        }
        for (key, entry) in entries.iter().filter(|(key, _)| !state.registered.contains_key(key)) {
            match (key.0, entry.payload.as_deref()) {
                (Role::Resource, Some(Payload::Values(_, kind))) => {
                    refill.resources.push((kind.clone(), entry.build(Some(kind))?))
                }
                _ => _ = refill.pending.insert(key.clone(), entry.clone()),
            }
        }
        Ok(refill)
    }

    /// Returns the old values, to be dropped later. Systems that are not state see everything as changed.
    #[inline]
    pub fn apply(self, state: &mut StateRegistry, cells: &mut Cells) -> Vec<AnyValue> {
        (state.pending, state.mismatch) = (self.pending, None);
        (state.unsettled, state.moved) = ([true; 3], BTreeMap::new());
        cells.forget_runs();
        let mut old = Vec::new();
        for (cell, value, last_run) in self.cells {
            cells.set_last_run(cell, last_run);
            old.extend(value.map(|value| cells.put(cell, value, last_run)));
        }
        for (kind, value) in self.resources {
            let cell = state.resource(cells, &kind);
            old.push(cells.put(cell, value, 0));
        }
        old
    }
}
