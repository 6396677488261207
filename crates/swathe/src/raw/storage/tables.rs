//! The tables and sparse sets of a world, and its clock.

use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::{ComponentId, ComponentRegistry, RestoredRows, START, Set, Table};

/// Up to this many empty tables are left as they are, since they tend to fill again.
const IDLE_TABLES: usize = 32;

/// All the tables of a world, and a log that lets queries cache pointers into them.
#[derive(Default)]
pub struct Tables {
    pub(in crate::raw) tables: Vec<Table>,
    /// By component.
    pub(super) sets: Vec<Option<Set>>,
    clock: AtomicU64,
    /// The tables that have memory.
    pub(in crate::raw) live: Vec<u32>,
    /// How often a table has lost its last row since the idle ones were counted.
    pub(super) emptied: usize,
    by_components: FxHashMap<Box<[ComponentId]>, u32>,
    /// A table is logged before its memory moves, which includes its first allocation, and
    /// when it gains a sparse mask.
    pub(super) moved: Vec<u32>,
    /// Goes up when the log starts again.
    epoch: u64,
    /// Goes up when tables are renumbered.
    pub(in crate::raw) numbering: u64,
    /// The tables that have mirrors.
    pub(in crate::raw) mirrored: Vec<u32>,
    pub(in crate::raw) restored: RestoredRows,
}

impl Tables {
    /// The table with no components, which always exists.
    pub const ROOT: u32 = 0;

    /// Only the root table, with the clock at its start.
    pub fn new(registry: &ComponentRegistry) -> Self {
        let mut tables = Self { clock: START.into(), ..Self::default() };
        tables.find_or_add(Vec::new(), registry);
        tables
    }

    /// Every table, by number, empty ones too.
    #[inline]
    pub fn all(&self) -> &[Table] {
        &self.tables
    }

    /// What a write is stamped with.
    #[inline]
    pub fn now(&self) -> u64 {
        self.clock.load(Ordering::Relaxed)
    }

    /// Like `now`, with a plain load in place of an atomic one.
    #[inline]
    pub fn now_mut(&mut self) -> u64 {
        *self.clock.get_mut()
    }

    /// Returns the time, and makes every later write newer than that.
    #[inline]
    pub fn advance(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed)
    }

    /// Makes the time later than `version`, and returns it.
    pub(super) fn pass(&mut self, version: u64) -> u64 {
        *self.clock.get_mut() = self.now_mut().max(version + 1);
        self.now_mut()
    }

    /// The epoch, and the tables that have moved during it.
    #[inline]
    pub fn log(&self) -> (u64, &[u32]) {
        (self.epoch, &self.moved)
    }

    /// Puts table numbers in the order of iteration. Equal numbers end up side by side.
    pub fn sort(&self, tables: &mut [u32]) {
        tables.sort_unstable_by_key(|&table| (self[table].rank, table));
    }

    /// Like `sort`, where the first `sorted` are in order. It looks at few of those.
    pub fn merge(&self, tables: &mut [u32], mut sorted: usize) {
        let key = |table: u32| (self[table].rank, table);
        let mut new = tables[sorted..].to_vec();
        self.sort(&mut new);
        while let Some(table) = new.pop() {
            let place = tables[..sorted].partition_point(|&other| key(other) < key(table));
            tables.copy_within(place..sorted, place + new.len() + 1);
            (tables[place + new.len()], sorted) = (table, place);
        }
    }

    /// The tables that have entities, in the order of iteration.
    pub fn occupied(&self) -> Vec<u32> {
        let mut occupied: Vec<_> =
            self.live.iter().copied().filter(|&table| self[table].len() > 0).collect();
        self.sort(&mut occupied);
        occupied
    }

    /// `components` holds no id twice.
    pub(super) fn find_or_add(
        &mut self,
        mut components: Vec<ComponentId>,
        registry: &ComponentRegistry,
    ) -> u32 {
        registry.sort(&mut components);
        *self.by_components.entry(components.into()).or_insert_with_key(|components| {
            let number = u32::try_from(self.tables.len() + 1).expect("too many tables") - 1;
            self.tables.push(Table::new(components.clone(), registry));
            number
        })
    }

    /// Makes room for `count` more rows.
    #[inline]
    pub(in crate::raw) fn reserve(&mut self, table: u32, count: usize) {
        if self[table].spare() < count {
            self.grow(table, count);
        }
    }

    #[cold]
    fn grow(&mut self, table: u32, count: usize) {
        self.moved.push(table);
        let was_live = self[table].capacity > 0;
        self[table].grow(count);
        self.live.extend((!was_live).then_some(table));
    }

    /// Lets the columns of an empty table be replaced. It has no room until it is resized.
    pub(super) fn make_way(&mut self, table: u32) {
        // This can happen any number of times, so the log starts again when it gets long.
        if self.moved.len() > 64 * self.live.len() + 1024 {
            (self.epoch, self.moved) = (self.epoch + 1, self.live.clone());
        }
        self.moved.push(table);
        let was_live = std::mem::take(&mut self[table].capacity) > 0;
        self.live.extend((!was_live).then_some(table));
    }

    /// Follows the removal of rows.
    #[inline(always)]
    pub(super) fn note_if_empty(&mut self, table: u32) {
        self.emptied += usize::from(self[table].len() == 0);
    }

    /// If many tables are empty, frees their memory, so that queries no longer visit them. A second call
    /// does nothing until more rows are removed.
    #[inline]
    pub(super) fn retire_idle(&mut self) {
        if self.emptied > IDLE_TABLES {
            self.count_idle();
        }
    }

    #[cold]
    fn count_idle(&mut self) {
        if self.emptied < self.live.len() / 4 {
            return;
        }
        self.emptied = 0;
        let (idle, busy): (Vec<_>, Vec<_>) =
            self.live.iter().partition(|&&table| self[table].len() == 0);
        if idle.len() > IDLE_TABLES.max(busy.len() / 4) {
            (self.epoch, self.moved, self.live) = (self.epoch + 1, busy.clone(), busy);
            idle.into_iter().for_each(|table| self[table].resize(0));
        }
    }

    /// Two tables at once. It panics if they are the same.
    #[inline]
    pub(in crate::raw) fn pair(&mut self, a: u32, b: u32) -> [&mut Table; 2] {
        self.tables.get_disjoint_mut([a as usize, b as usize]).expect("two different tables")
    }

    /// Removes empty tables and spare rows. The remaining tables get new numbers.
    #[inline]
    pub(super) fn shrink(&mut self) {
        self.epoch += 1;
        self.numbering += 1;
        self.tables.retain(|table| table.len() > 0 || table.columns.is_empty());
        self.tables.shrink_to_fit();
        self.tables.iter_mut().for_each(|table| table.resize(table.len()));
        self.live = (0..self.tables.len() as u32).filter(|&table| self[table].len() > 0).collect();
        self.moved = self.live.clone();
        self.mirrored =
            self.live.iter().copied().filter(|&table| self[table].mirrors.is_some()).collect();
        for Set { table, index } in self.sets.iter_mut().flatten() {
            table.resize(table.len());
            index.truncate(
                table.entities.iter().map(|entity| entity.index() as usize + 1).max().unwrap_or(0),
            );
            index.shrink_to_fit();
        }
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

#[cfg(test)]
mod tests {
    use crate::component::Definition;
    use crate::prelude::*;
    use crate::raw::storage::QueryType;

    #[derive(Component, Clone, PartialEq)]
    #[component(tracked)]
    struct Score(u32);

    #[test]
    fn a_clock_that_passes_32_bits_makes_no_old_write_new_and_shows_a_new_one_once() {
        let count =
            |changed: Query<(), Changed<Score>>, mut seen: ResMut<usize>| *seen = changed.len();
        for leap in [(1 << 31) - 2, (1 << 32) - 2, 1 << 32, 1 << 33] {
            let (mut world, mut reader) = (World::new(), Schedule::new().add(count));
            let mut seen = |world: &mut World| {
                world.insert_resource(0usize);
                reader.run(world).unwrap();
                *world.resource::<usize>().unwrap()
            };
            let [_, written] = [0, 1].map(|n| world.spawn(Score(n)));
            assert_eq!(seen(&mut world), 2);
            let kept = world.version();
            let since_kept =
                |world: &mut World| world.query_filtered::<(), Changed<Score>>().since(kept).len();

            world.store.tables.pass(leap);
            assert_eq!([(); 4].map(|()| seen(&mut world) + since_kept(&mut world)), [0; 4]);
            world.get_mut::<Score>(written).unwrap().0 = 7;
            assert_eq!([seen(&mut world), seen(&mut world), since_kept(&mut world)], [1, 0, 1]);
        }
    }

    #[test]
    fn a_query_stops_visiting_tables_once_most_are_empty() {
        let mut world = World::new();
        let visits = |world: &mut World| {
            let found = world.query::<&Score>().len();
            let number = world.store.cache_query(QueryType::of::<&Score, ()>()).unwrap();
            (found, world.store.queries.all[number].order.len())
        };
        let ids = world.spawn_batch((0..1000).map(Score)).to_vec();
        for (&id, name) in ids.iter().zip((0..).map(|n| format!("T{n}"))) {
            world.define(Definition::new(name.clone())).unwrap();
            world.insert_values(&[id], world.values(&name, 1).unwrap()).unwrap();
        }
        assert_eq!(visits(&mut world), (1000, 1001));
        ids[3..].iter().for_each(|&id| world.despawn(id).unwrap());
        assert_eq!(visits(&mut world), (3, 3));
    }
}
