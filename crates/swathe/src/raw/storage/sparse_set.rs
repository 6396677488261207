//! Sparse components: values that are kept beside the tables, so that adding one moves no row.
//!
//! An entity has the component exactly if its row is in its table's mask for it. The set's index then says which
//! of the set's rows holds the value; other entries of the index mean nothing. The order of a set's
//! rows is restored, saved and hashed, but no query shows it: they go by the order of the tables.

use super::{
    ComponentId, ComponentRegistry, Entities, Location, SparseMask, Table, Tables, Values, grown,
};
use crate::Entity;
use crate::bit_set::BitSet;

pub struct Set {
    /// It has the one column.
    pub(in crate::raw) table: Table,
    /// By the slot of an entity.
    pub(in crate::raw) index: Vec<u32>,
}

impl Set {
    /// The row of an entity that is in the set.
    #[inline]
    pub(in crate::raw) fn row(&self, entity: Entity) -> usize {
        self.index[entity.index() as usize] as usize
    }

    #[cold]
    fn grow(&mut self, slot: usize) {
        if slot >= self.index.len() {
            self.index.resize(grown(self.index.len(), slot + 1), 0);
        }
        if self.table.spare() == 0 {
            self.table.grow(1);
        }
    }

    /// Leaves the value just past the end, if it needs dropping.
    #[inline(always)]
    pub(in crate::raw) fn leave(&mut self, entity: Entity, now: u64) {
        let row = self.row(entity);
        if let Some(moved) = self.table.swap_remove(row, now) {
            self.index[moved.index() as usize] = row as u32;
        }
    }
}

impl Tables {
    /// Makes an empty set for a sparse component, unless it has one.
    pub(super) fn add_set(&mut self, component: ComponentId, registry: &ComponentRegistry) {
        self.sets.resize_with(self.sets.len().max(component.index() + 1), || None);
        let table = || Table::new([component].into(), registry);
        self.sets[component.index()]
            .get_or_insert_with(|| Set { table: table(), index: Vec::new() });
    }

    /// The set of a sparse component, if it has been added.
    #[inline]
    pub(in crate::raw) fn set(&self, component: ComponentId) -> Option<&Set> {
        self.sets.get(component.index())?.as_ref()
    }

    /// Like `set`, and panics if it has not.
    #[inline]
    pub(super) fn set_mut(&mut self, component: ComponentId) -> &mut Set {
        self.sets[component.index()].as_mut().expect("the set was added")
    }

    /// Makes sure that `enter` has room for the entity in `slot`.
    #[inline(always)]
    pub(super) fn reserve_in_set(&mut self, component: ComponentId, slot: usize) {
        let set = self.set_mut(component);
        if slot >= set.index.len() || set.table.spare() == 0 {
            set.grow(slot);
        }
    }

    /// Adds a row to the mask of a component, and returns whether it was there.
    #[inline(always)]
    pub(super) fn mark(&mut self, component: ComponentId, at: Location) -> bool {
        match self[at.table].masks.iter_mut().find(|masks| masks.component == component) {
            Some(masks) => masks.rows.set(at.row as usize, true),
            None => self.add_mask(component, at.table).rows.set(at.row as usize, true),
        }
    }

    #[cold]
    fn add_mask(&mut self, component: ComponentId, number: u32) -> &mut SparseMask {
        // Queries that need the component start to match the table.
        self.moved.push(number);
        let table = &mut self[number];
        let (mut rows, place) = (BitSet::default(), table.masks.len());
        rows.resize(table.capacity);
        table.masks.push(SparseMask { component, rows });
        table.has_row_metadata = true;
        &mut table.masks[place]
    }

    /// Gives an entity a row in a set, and returns the column, the row and whether it had one.
    ///
    /// # Safety
    /// The entity is at `at`, and `reserve_in_set` has made room. The caller fills a new row before
    /// anything can panic or read it.
    #[inline(always)]
    pub(in crate::raw) unsafe fn enter(
        &mut self,
        component: ComponentId,
        entity: Entity,
        at: Location,
    ) -> (*mut u8, usize, bool) {
        let (had, now) = (self.mark(component, at), self.now_mut());
        let Set { table, index } = self.set_mut(component);
        let row = &mut index[entity.index() as usize];
        if !had {
            *row = table.len() as u32;
            table.entities.push(entity);
        }
        let row = *row as usize;
        table.touch(row, now);
        if table.has_row_metadata {
            table.stamps[0].write(row..row + 1, had, now);
        }
        (table.columns[0].data(), row, had)
    }

    /// Takes an entity out of a set that it is in. See [`Set::leave`].
    #[inline(always)]
    pub(in crate::raw) fn leave(&mut self, component: ComponentId, entity: Entity, at: Location) {
        let masks = self[at.table].masks.iter_mut().find(|masks| masks.component == component);
        assert!(
            masks.is_some_and(|masks| masks.rows.set(at.row as usize, false)),
            "it is in the set"
        );
        let now = self.now_mut();
        self.set_mut(component).leave(entity, now);
    }

    /// The sets that have values and are not transient, by ascending component.
    #[inline]
    pub(super) fn lasting_sets(&self) -> impl Iterator<Item = &Table> {
        let tables = self.sets.iter().flatten().map(|set| &set.table);
        tables.filter(|table| table.len() > 0 && !table.columns[0].descriptor().is_transient())
    }

    /// Makes the sparse masks and indexes anew, after the tables and the `restored` sets were replaced. Other
    /// sets are emptied, except that a transient one keeps the entities that are alive.
    #[inline]
    pub(super) fn rejoin_sets(
        &mut self,
        ids: &Entities,
        restored: &[ComponentId],
        replaced: &mut Vec<Values>,
    ) {
        for place in 0..self.live.len() {
            let number = self.live[place];
            self[number].masks.iter_mut().for_each(|masks| masks.rows.clear());
        }
        let now = self.now_mut();
        for place in 0..self.sets.len() {
            let Some(Set { table, .. }) = &mut self.sets[place] else { continue };
            let (component, mut dead) =
                (table.components[0], Values::new(table.columns[0].descriptor()));
            if !dead.descriptor().is_transient() && !restored.contains(&component) {
                table.take_all(replaced);
            }
            let mut row = 0;
            while let Some(&entity) = self.set_mut(component).table.entities.get(row) {
                let set = self.set_mut(component);
                let Some(at) = ids.locate(entity) else {
                    // SAFETY: the row is initialised, and is forgotten at once.
                    unsafe { dead.push_bits(set.table.columns[0].data(), row..row + 1) };
                    set.table.swap_remove(row, now);
                    continue;
                };
                let slot = entity.index() as usize;
                set.index.resize(set.index.len().max(slot + 1), 0);
                set.index[slot] = row as u32;
                self.mark(component, at);
                row += 1;
            }
            replaced.push(dead);
        }
    }

    /// The table and the column that hold a component of the entity at `at`, and its row there.
    #[inline]
    pub(in crate::raw) fn find(
        &self,
        component: ComponentId,
        entity: Entity,
        at: Location,
    ) -> Option<(&Table, usize, usize)> {
        let table = &self[at.table];
        if let Some(column) = table.column_of(component) {
            return Some((table, column, at.row as usize));
        }
        let set = self.set(component).filter(|_| table.is_marked(component, at.row as usize))?;
        Some((&set.table, 0, set.row(entity)))
    }
}
