//! x

use std::collections::BTreeMap;

use super::{Entry, Key, Payload, Registration, Role, StateRegistry, StateType};
use crate::Result;
use crate::raw::storage::{AnyValue, Cells};

/// New contents for the slots of a world, all made before any is put in.
#[derive(Default)]
pub struct Refill {
    /// `None` leaves the value as it is.
    slots: Vec<(usize, Option<AnyValue>, u64)>,
    resources: Vec<(StateType, AnyValue)>,
    parked: BTreeMap<Key, Entry>,
}

impl Refill {
    #[inline]
    pub fn new(
        catalog: &StateRegistry,
        entries: &BTreeMap<Key, Entry>,
        unchanged: impl Fn(&Key, usize) -> bool,
    ) -> Result<Self> {
        let (mut refill, empty) = (Self::default(), Entry::default());
        for (key, Registration { slot, kind, .. }) in &catalog.filed {
            let entry = entries.get(key).unwrap_or(&empty);
            let value =
                if unchanged(key, *slot) { None } else { Some(entry.build(kind.as_ref())?) };
            refill.slots.push((*slot, value, entry.cursor));
        }
        for (key, entry) in entries.iter().filter(|(key, _)| !catalog.filed.contains_key(key)) {
            match (key.0, entry.payload.as_deref()) {
                (Role::Resource, Some(Payload::Values(_, kind))) => {
                    refill.resources.push((kind.clone(), entry.build(Some(kind))?))
                }
                _ => _ = refill.parked.insert(key.clone(), entry.clone()),
            }
        }
        Ok(refill)
    }

    /// Returns the old values, to be dropped later. Systems that are not state see everything as changed.
    #[inline]
    pub fn apply(self, catalog: &mut StateRegistry, slots: &mut Cells) -> Vec<AnyValue> {
        (catalog.parked, catalog.misfit) = (self.parked, None);
        (catalog.unsettled, catalog.moved) = ([true; 3], BTreeMap::new());
        slots.forget_runs();
        let mut old = Vec::new();
        for (slot, value, cursor) in self.slots {
            slots.set_last_run(slot, cursor);
            old.extend(value.map(|value| slots.put(slot, value, cursor)));
        }
        for (kind, value) in self.resources {
            let slot = catalog.resource(slots, &kind);
            old.push(slots.put(slot, value, 0));
        }
        old
    }
}
