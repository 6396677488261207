//! Empties a store for a load, and puts the saved change stamps back.

use std::sync::atomic::Ordering::Relaxed;

use super::Store;
use crate::Entity;
use crate::raw::storage::{ComponentId, Entities, Values};

impl Store {
    /// What a write would be stamped with now.
    pub fn clock(&self) -> u64 {
        self.tables.now()
    }

    /// Sets when a tracked component of an entity was added and last changed. It does nothing if there is none.
    pub fn set_row_stamps(&mut self, entity: Entity, component: ComponentId, stamps: [u64; 2]) {
        if let Some((table, column, row)) =
            self.ids.locate(entity).and_then(|at| self.tables.find(component, entity, at))
        {
            table.stamps[column]
                .rows
                .iter()
                .flatten()
                .zip(stamps)
                .for_each(|(list, stamp)| list[row].store(stamp, Relaxed));
        }
    }

    /// Ends every entity, and goes on with ids that are all still to be given out, later than `clock`. Returns the
    /// values that need dropping.
    pub fn restart(&mut self, mut ids: Entities, clock: u64) -> Vec<Values> {
        assert!(ids.len() == 0, "the ids are in use");
        let (Self { tables, .. }, mut replaced) = (&mut *self, Vec::new());
        for number in tables.live.clone() {
            tables.emptied += usize::from(tables[number].len() > 0);
            tables[number].take_all(&mut replaced);
        }
        tables.rejoin_sets(&ids, &[], &mut replaced);
        tables.pass(clock);
        ids.edits = self.ids.edits + 1;
        self.ids = ids;
        replaced
    }
}
