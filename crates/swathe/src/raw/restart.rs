//! What a save needs from a store, and how one starts again from it.

use std::sync::atomic::Ordering::Relaxed;

use super::ids::Entities;
use super::registry::ComponentId;
use super::store::Store;
use super::table::Table;
use super::values::Values;
use crate::Entity;

impl Table {
    /// For each row of a tracked column, when it was added and when it last changed.
    pub(crate) fn row_stamps(&self, column: usize) -> impl Iterator<Item = [u64; 2]> {
        let lists = self.stamps[column].rows.iter();
        lists.flat_map(|lists| {
            (0..self.len()).map(|row| lists.each_ref().map(|list| list[row].load(Relaxed)))
        })
    }
}

impl Store {
    pub fn clock(&self) -> u64 {
        self.tables.now()
    }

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
