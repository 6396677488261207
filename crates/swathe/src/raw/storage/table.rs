//! The entities that have one set of components.
//!
//! In every column, rows `0..entities.len()` are initialised and there is room for `capacity`.
//! Columns are ordered by stable name, and tables by a hash of those names. Neither order depends
//! on when a type or a table was first used.

use std::ops::Range;
use std::sync::Mutex;

use super::{
    Column, ComponentId, ComponentRegistry, Mirrors, Rows, START, SparseMask, Stamps, Values,
    blocks_of, fit, grown,
};
use crate::raw::types::{BLOCK_ROWS, Descriptor};
use crate::{Entity, Result};

/// The entities that have exactly one set of components. See [`World::tables`](crate::World::tables).
#[doc(alias("archetype"))]
pub struct Table {
    pub(in crate::raw) entities: Vec<Entity>,
    pub(in crate::raw) columns: Box<[Column]>,
    /// The component of each column.
    pub(in crate::raw) components: Box<[ComponentId]>,
    pub(super) capacity: usize,
    /// The stamps of each column.
    pub(in crate::raw) stamps: Box<[Stamps]>,
    /// For each block, when a row last came into it.
    pub(super) arrivals: Vec<u64>,
    pub(in crate::raw) masks: Vec<SparseMask>,
    /// Whether a row has sparse masks or stamps of its own, which have to move with it.
    pub(super) has_row_metadata: bool,
    pub(in crate::raw) needs_drop: bool,
    pub(super) rank: u128,
    pub(super) mirrors: Option<Mirrors>,
    pub(crate) hashes: Mutex<BlockHashes>,
}

/// What the latest hash of a world found in one table.
#[derive(Default)]
pub struct BlockHashes {
    /// The time and the table's length then.
    pub taken: (u64, usize),
    /// For each block, that of the ids and then that of each column.
    pub all: Vec<u64>,
}

impl Table {
    /// A table with no room yet. The components are ordered by stable name.
    pub(in crate::raw) fn new(
        components: Box<[ComponentId]>,
        registry: &ComponentRegistry,
    ) -> Self {
        let column = |&id| Column::new(registry.descriptor(id).clone());
        Self::of(components.iter().map(column).collect(), components)
    }

    /// A table with the same columns, and no room yet.
    #[inline]
    pub(super) fn empty_like(&self) -> Self {
        Self::of(
            self.columns.iter().map(|column| Column::new(column.descriptor().clone())).collect(),
            self.components.clone(),
        )
    }

    fn of(columns: Box<[Column]>, components: Box<[ComponentId]>) -> Self {
        // FNV-1a, with each name ended by a byte that UTF-8 never holds.
        let names =
            columns.iter().flat_map(|column| column.descriptor().name().bytes().chain([0xff]));
        let rank = names.fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, |hash: u128, byte| {
            (hash ^ u128::from(byte)).wrapping_mul(1 << 88 | 0x13b)
        });
        let needs_drop = columns.iter().any(Column::needs_drop);
        let stamps: Box<[_]> =
            columns.iter().map(|column| Stamps::new(column.descriptor().is_tracked())).collect();
        let has_row_metadata = stamps.iter().any(|stamps| stamps.rows.is_some());
        let (entities, arrivals, masks) = Default::default();
        Self {
            entities,
            columns,
            components,
            capacity: 0,
            stamps,
            arrivals,
            masks,
            has_row_metadata,
            needs_drop,
            rank,
            mirrors: None,
            hashes: Mutex::default(),
        }
    }

    /// The entities, in the order that queries visit them.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The components that each of them has, ordered by stable name. Sparse ones are in no table.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &Descriptor> {
        self.columns.iter().map(|column| &**column.descriptor())
    }

    /// The bytes allocated for ids and components, spare rows included.
    pub fn bytes(&self) -> usize {
        let columns = self.columns.iter().map(Column::bytes);
        columns.sum::<usize>() + self.entities.capacity() * size_of::<Entity>()
    }

    /// The number of rows.
    #[inline]
    pub(in crate::raw) fn len(&self) -> usize {
        self.entities.len()
    }

    /// How many more rows fit before the columns have to move.
    #[inline]
    pub(in crate::raw) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    /// Where a component is among the columns. A sparse one is in none.
    #[inline]
    pub(in crate::raw) fn column_of(&self, component: ComponentId) -> Option<usize> {
        self.components.iter().position(|&id| id == component)
    }

    /// The ids, as a column of `Entity`.
    #[inline]
    pub(crate) fn id_rows(&self) -> Rows<'_> {
        static IDS: std::sync::LazyLock<Descriptor> =
            std::sync::LazyLock::new(Descriptor::of_value::<Entity>);
        Rows::of(&self.entities, &IDS)
    }

    /// # Panics
    /// If its mirror fails.
    #[inline]
    pub(crate) fn rows(&self, column: usize) -> Rows<'_> {
        self.download(column, 0..self.len()).unwrap_or_else(|error| error.raise());
        // SAFETY: the rows are initialised and downloaded. Every other write starts from a `&mut Store`, and no `&Table`
        // leaves a grant.
        unsafe { self.columns[column].rows(self.len()) }
    }

    /// The block that holds a row, and its place there.
    #[inline]
    pub(super) fn block_around(&self, column: usize, row: usize) -> Result<(Rows<'_>, usize)> {
        assert!(row < self.len(), "no such row");
        let first = row - row % BLOCK_ROWS;
        let len = BLOCK_ROWS.min(self.len() - first);
        self.download(column, first..first + len)?;
        let (descriptor, column) = (self.columns[column].descriptor(), &self.columns[column]);
        // SAFETY: as in `rows`, for this block. A column from any of its blocks on is laid out as a column.
        let rows = unsafe {
            Rows::new(column.data().add(first * descriptor.layout().size()), descriptor, len)
        };
        Ok((rows, row - first))
    }

    /// Which rows have a sparse component. `None` if none ever has.
    #[inline]
    pub(in crate::raw) fn masks(&self, component: ComponentId) -> Option<&SparseMask> {
        self.masks.iter().find(|masks| masks.component == component)
    }

    /// Whether the entity in a row has a sparse component.
    #[inline]
    pub(super) fn is_marked(&self, component: ComponentId, row: usize) -> bool {
        self.masks(component).is_some_and(|masks| masks.rows.contains(row))
    }

    /// The sparse components of a row.
    #[inline]
    pub(super) fn marked(&self, row: usize) -> impl Iterator<Item = ComponentId> {
        self.masks.iter().filter(move |masks| masks.rows.contains(row)).map(|masks| masks.component)
    }

    /// Records that an entity has come into a row.
    #[inline(always)]
    pub(in crate::raw) fn touch(&mut self, row: usize, now: u64) {
        self.arrivals[row / BLOCK_ROWS] = now;
        self.overwritten(0..self.columns.len(), row..row + 1);
    }

    /// Records that entities have come into rows, and that the values there are new.
    pub(super) fn touch_new(&mut self, rows: Range<usize>, now: u64) {
        self.arrivals[blocks_of(rows.clone())].fill(now);
        self.overwritten(0..self.columns.len(), rows.clone());
        self.stamps
            .iter()
            .filter(|stamps| stamps.rows.is_some())
            .for_each(|stamps| stamps.write(rows.clone(), false, now));
    }

    /// When a block of a column may last have been written.
    #[inline]
    pub(in crate::raw) fn version(&self, column: usize, block: usize) -> u64 {
        self.stamps[column].block(block).max(self.arrivals[block])
    }

    /// Whether a block of a column, or with none of the ids, still holds what it did at a time when the table had some length.
    #[inline]
    pub(crate) fn is_unchanged(
        &self,
        column: Option<usize>,
        block: usize,
        (time, len): (u64, usize),
    ) -> bool {
        let end = (block + 1) * BLOCK_ROWS;
        end.min(len) == end.min(self.len())
            && column.map_or(self.arrivals[block] <= time, |column| {
                self.version(column, block) <= time
                    && !self.columns[column].descriptor().may_change_unseen()
            })
    }

    /// Gives `row` the sparse masks and stamps of `last`, which may be the same, and takes `last` out of the masks.
    pub(super) fn move_metadata(&mut self, last: usize, row: usize) {
        self.stamps.iter().for_each(|stamps| stamps.copy_row(last, stamps, row));
        for masks in &mut self.masks {
            let mark = masks.rows.set(last, false);
            masks.rows.set(row, mark && row != last);
        }
    }

    /// Makes room for at least `count` more rows. It may move the columns, so `Tables` logs that first.
    pub(super) fn grow(&mut self, count: usize) {
        self.resize(grown(self.capacity, self.len().saturating_add(count)));
    }

    /// `capacity` is at least the length.
    pub(super) fn resize(&mut self, capacity: usize) {
        // If a column panics, the others have room for the smaller of the two capacities.
        self.capacity = self.capacity.min(capacity);
        self.columns.iter_mut().for_each(|column| column.resize(capacity));
        self.entities.shrink_to(capacity);
        self.entities.reserve_exact(capacity - self.len());
        self.stamps.iter_mut().for_each(|stamps| stamps.resize(capacity));
        fit(&mut self.arrivals, capacity.div_ceil(BLOCK_ROWS), || START);
        self.masks.iter_mut().for_each(|masks| masks.rows.resize(capacity));
        self.capacity = capacity;
    }

    /// Takes `row` out of the table, and returns the entity that now has that row, if any. The
    /// values that need dropping are left just past the end.
    #[inline(always)]
    pub(super) fn swap_remove(&mut self, row: usize, now: u64) -> Option<Entity> {
        self.entities.swap_remove(row);
        if self.has_row_metadata {
            self.move_metadata(self.len(), row);
        }
        let (&moved, last) = (self.entities.get(row)?, self.len());
        self.touch(row, now);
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

    /// Empties the table, and hands over the values that need dropping.
    #[inline]
    pub(super) fn take_all(&mut self, values: &mut Vec<Values>) {
        let len = self.len();
        self.entities.clear();
        for column in self.columns.iter().filter(|column| len > 0 && column.needs_drop()) {
            let mut list = Values::new(column.descriptor());
            // SAFETY: those rows were initialised, and nothing can reach them now.
            unsafe { list.push_bits(column.data(), 0..len) };
            values.push(list);
        }
    }

    /// Drops every row, and keeps the memory. The caller frees the ids.
    pub(in crate::raw) fn clear(&mut self) {
        // Shorten first: if a destructor panics, the rest leak instead of dropping twice.
        let len = self.len();
        self.entities.clear();
        self.masks.iter_mut().for_each(|masks| masks.rows.clear());
        // SAFETY: those rows were initialised, and nothing can reach them now.
        unsafe { self.drop_past_end(len) };
    }

    /// For each row of a tracked column, when it was added and when it last changed.
    pub(crate) fn row_stamps(&self, column: usize) -> impl Iterator<Item = [u64; 2]> {
        let lists = self.stamps[column].rows.iter();
        lists.flat_map(|lists| {
            (0..self.len()).map(|row| {
                lists.each_ref().map(|list| list[row].load(std::sync::atomic::Ordering::Relaxed))
            })
        })
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        self.clear();
    }
}
