//! The entities that have one set of components.
//!
//! In every column, rows `0..entities.len()` are initialised and there is room for `capacity`.
//! Columns are ordered by stable name, and tables by a hash of those names. Neither order depends
//! on when a type or a table was first used.

use std::ops::{Index, IndexMut};

use super::column::Column;
use super::descriptor::Descriptor;
use super::map::Map;
use super::registry::{ComponentId, Registry};
use crate::Entity;

/// The entities that have exactly one set of components. See [`World::tables`](crate::World::tables).
pub struct Table {
    pub(super) entities: Vec<Entity>,
    pub(super) columns: Box<[Column]>,
    /// The component of each column.
    pub(super) components: Box<[ComponentId]>,
    capacity: usize,
    pub(super) needs_drop: bool,
    rank: u128,
}

impl Table {
    fn new(components: Box<[ComponentId]>, registry: &Registry) -> Self {
        let column = |&id| Column::new(registry.descriptor(id).clone());
        let columns: Box<[Column]> = components.iter().map(column).collect();
        // FNV-1a, with each name ended by a byte that UTF-8 never holds.
        let names =
            columns.iter().flat_map(|column| column.descriptor().name().bytes().chain([0xff]));
        let rank = names.fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, |hash: u128, byte| {
            (hash ^ u128::from(byte)).wrapping_mul(1 << 88 | 0x13b)
        });
        let needs_drop = columns.iter().any(Column::needs_drop);
        Self { entities: Vec::new(), columns, components, capacity: 0, needs_drop, rank }
    }

    /// The entities, in the order that queries visit them.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The components that each of them has, ordered by stable name.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &Descriptor> {
        self.columns.iter().map(Column::descriptor)
    }

    /// The bytes allocated for ids and components, spare rows included.
    pub fn bytes(&self) -> usize {
        let columns = self.columns.iter().map(Column::bytes);
        columns.sum::<usize>() + self.entities.capacity() * size_of::<Entity>()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(super) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    #[inline]
    pub(super) fn column_of(&self, component: ComponentId) -> Option<usize> {
        self.components.iter().position(|&id| id == component)
    }

    /// `capacity` is at least the length.
    fn resize(&mut self, capacity: usize) {
        // If a column panics, the others have room for the smaller of the two capacities.
        self.capacity = self.capacity.min(capacity);
        self.columns.iter_mut().for_each(|column| column.resize(capacity));
        self.entities.shrink_to(capacity);
        self.entities.reserve_exact(capacity - self.len());
        self.capacity = capacity;
    }

    /// Takes `row` out of the table, and returns the entity that now has that row, if any. The
    /// values that need dropping are left just past the end.
    #[inline]
    pub(super) fn swap_remove(&mut self, row: usize) -> Option<Entity> {
        self.entities.swap_remove(row);
        let (&moved, last) = (self.entities.get(row)?, self.len());
        for column in &self.columns {
            // SAFETY: `row < last`, which was a row until just now, and we have the table alone.
            unsafe { column.replace_with_last(row, last) };
        }
        Some(moved)
    }

    /// Drops the values in the `count` rows past the end. If a destructor panics, the rest leak.
    ///
    /// # Safety
    /// Those rows hold values that nothing else owns.
    #[inline]
    pub(super) unsafe fn drop_past_end(&mut self, count: usize) {
        if self.needs_drop {
            for column in &self.columns {
                // SAFETY: the caller gives up the values.
                unsafe { column.drop_rows(self.len()..self.len() + count) };
            }
        }
    }

    pub(super) fn clear(&mut self) {
        // Shorten first: if a destructor panics, the rest leak instead of dropping twice.
        let len = self.len();
        self.entities.clear();
        // SAFETY: those rows were initialised, and nothing can reach them now.
        unsafe { self.drop_past_end(len) };
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        self.clear();
    }
}

/// All the tables of a world, and a log that lets queries cache pointers into them.
pub struct Tables {
    tables: Vec<Table>,
    by_components: Map<Box<[ComponentId]>, u32>,
    /// A table is logged before its memory moves, which includes its first allocation.
    moved: Vec<u32>,
    /// Goes up when tables are renumbered and the log starts again.
    epoch: u64,
}

impl Tables {
    /// The table with no components, which always exists.
    pub const ROOT: u32 = 0;

    pub fn new(registry: &Registry) -> Self {
        let mut tables =
            Self { tables: Vec::new(), by_components: Map::default(), moved: Vec::new(), epoch: 0 };
        tables.find_or_add(Vec::new(), registry);
        tables
    }

    #[inline]
    pub fn all(&self) -> &[Table] {
        &self.tables
    }

    /// The epoch, and the tables that have moved during it.
    #[inline]
    pub fn log(&self) -> (u64, &[u32]) {
        (self.epoch, &self.moved)
    }

    /// Puts table numbers in the order of iteration. Equal numbers end up side by side.
    pub fn sort(&self, tables: &mut [u32]) {
        tables.sort_by_key(|&table| (self[table].rank, table));
    }

    /// The tables that have entities, in the order of iteration.
    pub fn occupied(&self) -> Vec<u32> {
        let all = 0..self.tables.len() as u32;
        let mut occupied: Vec<_> = all.filter(|&table| self[table].len() > 0).collect();
        self.sort(&mut occupied);
        occupied
    }

    /// `components` holds no id twice.
    pub(super) fn find_or_add(
        &mut self,
        mut components: Vec<ComponentId>,
        registry: &Registry,
    ) -> u32 {
        components.sort_by_key(|&id| registry.descriptor(id).name());
        *self.by_components.entry(components.into()).or_insert_with_key(|components| {
            let number = u32::try_from(self.tables.len() + 1).expect("too many tables") - 1;
            self.tables.push(Table::new(components.clone(), registry));
            number
        })
    }

    /// Makes room for `count` more rows.
    #[inline]
    pub(super) fn reserve(&mut self, table: u32, count: usize) {
        if self[table].spare() < count {
            self.grow(table, count);
        }
    }

    #[cold]
    fn grow(&mut self, table: u32, count: usize) {
        self.moved.push(table);
        let table = &mut self[table];
        table.resize(super::grown(table.capacity, table.len().saturating_add(count)));
    }

    #[inline]
    pub(super) fn pair(&mut self, a: u32, b: u32) -> [&mut Table; 2] {
        self.tables.get_disjoint_mut([a as usize, b as usize]).expect("two different tables")
    }

    /// Removes empty tables and spare rows. The remaining tables get new numbers.
    pub(super) fn shrink(&mut self) {
        self.epoch += 1;
        self.tables.retain(|table| table.len() > 0 || table.columns.is_empty());
        self.tables.shrink_to_fit();
        self.tables.iter_mut().for_each(|table| table.resize(table.len()));
        self.moved = (0..self.tables.len() as u32).collect();
        let components = self.tables.iter().map(|table| table.components.clone());
        self.by_components = components.zip(0..).collect();
    }
}

impl Index<u32> for Tables {
    type Output = Table;

    #[inline(always)]
    fn index(&self, table: u32) -> &Table {
        &self.tables[table as usize]
    }
}

impl IndexMut<u32> for Tables {
    #[inline(always)]
    fn index_mut(&mut self, table: u32) -> &mut Table {
        &mut self.tables[table as usize]
    }
}
