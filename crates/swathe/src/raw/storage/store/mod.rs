//! Entities and their components, and every operation that moves a row.
//!
//! Between calls, and whenever user code runs (a destructor, a batch's iterator), each living id is
//! in exactly one row, and its slot says which. So a panic leaves the store consistent.
//!
//! This file has the operations on typed bundles, and the others in this folder have the rest of `Store`.

mod bulk;
mod load;
mod mirrors;
mod overwrite;
mod queries;
mod reorder;
mod snapshots;
mod sparse;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{
    Bundle, CHANGED, Cells, ComponentId, ComponentRegistry, ComponentType, Edges, Entities,
    Location, Move, NOWHERE, Parts, QueryCache, Table, Tables, Window,
};
use crate::raw::cpu::prefetch_line;
use crate::raw::types::{Row, RowPointer, Storage, Tracking};
use crate::{Component, Entity, Error, Mut, Name, Ref, Result};

/// The most that a batch reserves on the word of its iterator alone. Beyond that, it reserves a
/// multiple of what it has really yielded.
const TRUSTED_BYTES: usize = 16 << 20;

/// Tells one store from every other in the process.
#[derive(Clone, Copy, PartialEq)]
pub struct StoreId(usize);

pub struct Store {
    pub(in crate::raw) id: StoreId,
    pub(in crate::raw) ids: Entities,
    pub(in crate::raw) tables: Tables,
    pub(in crate::raw) registry: ComponentRegistry,
    pub(in crate::raw) queries: QueryCache,
    pub cells: Cells,
    pub(in crate::raw) insertions: Edges<true>,
    pub(in crate::raw) removals: Edges<false>,
    /// The latest sparse component that was inserted or removed alone.
    pub(in crate::raw) recent_sparse: Option<(std::any::TypeId, ComponentId)>,
    overwrite_buffers: overwrite::Buffers,
}

impl Default for Store {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(1));
        let registry = ComponentRegistry::default();
        Self {
            id: StoreId(id.expect("too many worlds")),
            ids: Entities::default(),
            tables: Tables::new(&registry),
            registry,
            queries: QueryCache::default(),
            cells: Cells::default(),
            insertions: Edges::default(),
            removals: Edges::default(),
            recent_sparse: None,
            overwrite_buffers: Default::default(),
        }
    }
}

impl Store {
    /// What shows that a key, an access or a snapshot was made for this store.
    #[inline]
    pub fn id(&self) -> StoreId {
        self.id
    }

    /// Which entities are alive, and the ids that come next.
    #[inline]
    pub fn ids(&self) -> &Entities {
        &self.ids
    }

    /// Both at once, for commands, which reserve ids and keep them in a cell.
    pub fn ids_and_cells(&mut self) -> (&Entities, &mut Cells) {
        (&self.ids, &mut self.cells)
    }

    /// Makes its new ids differ from those of any ordinary world, as a prefab's do.
    pub fn set_ids_apart(&mut self) {
        self.ids.set_apart();
    }

    /// See [`Tables::advance`].
    pub fn advance_clock(&self) -> u64 {
        self.tables.advance()
    }

    /// The number of living entities.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether an entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.ids.locate(entity).is_some()
    }

    /// The tables that have entities, in the order of iteration.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.occupied().into_iter().map(|table| &self.tables[table])
    }

    /// Makes an entity in the last row of its table. Fails for a type that is there twice, or if the ids have run out.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, parts: B::Parts) -> Result<Entity> {
        let Self { ids, tables, registry, insertions, .. } = self;
        let edge = insertions.get::<B>(tables, registry, NOWHERE)?;
        ids.reserve(1)?;
        tables.reserve(edge.target, 1);
        if B::Parts::SPARSE {
            let slot =
                ids.peek(&mut Default::default()).map_or(0, |entity| entity.index() as usize);
            edge.sparse().for_each(|component| tables.reserve_in_set(component, slot));
        }
        let (now, table) = (tables.now_mut(), &mut tables[edge.target]);
        let row = table.len();
        let at = Location { table: edge.target, row: row as u32 };
        let entity = ids.allocate(at);
        table.touch(row, now);
        table.entities.push(entity);
        // SAFETY: the edge is this bundle's, and the row and those in the sets were spare ones. Coming
        // from the root, the parts fill every column at once.
        unsafe {
            let targets = edge.targets::<B::Parts>(tables, (edge.target, true), |tables, id| {
                tables.enter(id, entity, at)
            });
            parts.replace(targets, Row::new(row));
        }
        if B::Parts::TRACKED {
            edge.stamp(&mut tables[edge.target], row..row + 1, now);
        }
        Ok(entity)
    }

    /// The bundle has no sparse part.
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
    ) -> Result<&[Entity]> {
        /// Gives ids to the rows written past the end of a table, even if the iterator panics.
        struct Written<'a> {
            ids: &'a mut Entities,
            table: &'a mut Table,
            number: u32,
            count: usize,
            now: u64,
        }

        impl Drop for Written<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                let first = self.table.len();
                self.ids.allocate_rows(self.number, &mut self.table.entities, self.count);
                self.table.touch_new(first..first + self.count, self.now);
            }
        }

        let Self { ids, tables, registry, insertions, .. } = self;
        let edge = insertions.get::<B>(tables, registry, NOWHERE)?;
        let (number, first) = (edge.target, tables[edge.target].len());
        let trusted = TRUSTED_BYTES / (size_of::<B>() + size_of::<Entity>());
        while let Some(next) = bundles.next() {
            let yielded = tables[number].len() - first;
            let hinted = bundles.size_hint().0.min(trusted.max(yielded.saturating_mul(7)));
            let room = hinted.max(yielded.min(tables[number].spare())).saturating_add(1);
            let room = room.min(ids.available().max(1));
            ids.reserve(room)?;
            tables.reserve(number, room);

            let targets =
                edge.targets::<B::Parts>(tables, (number, true), |_, _| panic!("a sparse part"));
            let (now, table) = (tables.now_mut(), &mut tables[number]);
            let start = table.len();
            let mut written = Written { ids, table, number, count: 0, now };
            let mut bundle = next;
            loop {
                let parts = bundle.into_parts();
                // SAFETY: as in `spawn`, since `count < room`. The iterator cannot reach the store.
                unsafe { parts.replace(targets, Row::new(start + written.count)) };
                written.count += 1;
                if written.count == room {
                    break;
                }
                let Some(next) = bundles.next() else {
                    drop(written);
                    return Ok(&tables[number].entities[first..]);
                };
                bundle = next;
            }
        }
        Ok(&tables[number].entities[first..])
    }

    /// Ends a living entity, and drops its values. The last row of its table takes its place.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result {
        let Some(location) = self.ids.locate(entity) else {
            return Err(Error::NoSuchEntity { entity, operation: "despawn", subject: None });
        };
        self.tables[location.table].download_for_removal(location.row as usize)?;
        self.remove_row(entity, location);
        Ok(())
    }

    /// Prefetches the slots and the rows of some entities.
    #[inline]
    pub fn prefetch(&self, entities: impl Iterator<Item = Entity> + Clone) {
        /// The rows of a smaller world are likely to be in the cache.
        const COLD: usize = 16_384;
        if self.len() >= COLD {
            entities.clone().for_each(|entity| self.ids.prefetch(entity));
            for at in entities.filter_map(|entity| self.ids.locate(entity)) {
                let (table, row) = (&self.tables[at.table], at.row as usize);
                prefetch_line(table.entities.as_ptr().wrapping_add(row).addr());
                table.columns.iter().for_each(|column| column.prefetch(row));
            }
        }
    }

    /// Like `despawn` for each, but neighbours in one table are moved column by column. It stops
    /// at the first id that `despawn` refuses, and returns how many came before it.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> usize {
        let (mut done, mut moves) = (0, [Move::default(); 256]);
        while let Some(first) = entities.get(done).and_then(|&entity| self.ids.locate(entity)) {
            let (now, table) = (self.tables.now_mut(), &mut self.tables[first.table]);
            if table.needs_drop || table.has_row_metadata || table.mirrors.is_some() {
                if table.download_for_removal(first.row as usize).is_err() {
                    break;
                }
                self.remove_row(entities[done], first);
                done += 1;
                continue;
            }
            let mut count = 0;
            for &entity in entities[done..].iter().take(moves.len()) {
                let Some(at) = self.ids.locate(entity).filter(|at| at.table == first.table) else {
                    break;
                };
                self.ids.release(entity);
                table.entities.swap_remove(at.row as usize);
                if let Some(&moved) = table.entities.get(at.row as usize) {
                    self.ids.relocate(moved, at);
                    table.touch(at.row as usize, now);
                    moves[count] = Move { from: table.len() as u32, to: at.row };
                    count += 1;
                }
                done += 1;
            }
            for column in &table.columns {
                // SAFETY: each move is between two different rows that the table had, and we have
                // it alone. What is overwritten has no destructor.
                unsafe { column.move_rows(&moves[..count]) };
            }
            self.tables.note_if_empty(first.table);
        }
        done
    }

    fn remove_row(&mut self, entity: Entity, at: Location) {
        if !self.tables[at.table].masks.is_empty() {
            return self.remove_marked_row(entity, at);
        }
        self.detach(entity, at);
        // SAFETY: the entity's values were left there, and they belong to no row.
        unsafe { self.tables[at.table].drop_past_end(1) };
    }

    #[inline(never)]
    fn remove_marked_row(&mut self, entity: Entity, at: Location) {
        let sets = self.detach_marked(entity, at);
        // SAFETY: as in `remove_row`, for the table and for each set.
        unsafe {
            self.tables[at.table].drop_past_end(1);
            sets.into_iter().for_each(|set| self.tables.set_mut(set).table.drop_past_end(1));
        }
    }

    /// Ends an entity that is in no set. Its values are left as `Table::swap_remove` leaves them.
    #[inline(always)]
    fn detach(&mut self, entity: Entity, at: Location) {
        self.ids.release(entity);
        let now = self.tables.now_mut();
        match self.tables[at.table].swap_remove(at.row as usize, now) {
            Some(moved) => self.ids.relocate(moved, at),
            None => self.tables.note_if_empty(at.table),
        }
    }

    /// Like `detach`, for any entity. Returns the sets in which a value was left that needs dropping.
    pub(in crate::raw) fn detach_marked(
        &mut self,
        entity: Entity,
        at: Location,
    ) -> Vec<ComponentId> {
        let mut sets = Vec::new();
        for place in 0..self.tables[at.table].masks.len() {
            let masks = &self.tables[at.table].masks[place];
            if let (true, component) = (masks.rows.contains(at.row as usize), masks.component) {
                self.tables.leave(component, entity, at);
                sets.extend(self.tables.set_mut(component).table.needs_drop.then_some(component));
            }
        }
        self.detach(entity, at);
        sets
    }

    /// Gives a living entity the parts, and drops the values that they replace. A new one moves it to another table.
    #[inline(always)]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, parts: B::Parts) -> Result {
        let from = self.ids.locate(entity).ok_or_else(|| Error::dead::<B>(entity, "insert"))?;
        let Some(parts) = self.insert_one_sparse(entity, from, parts) else { return Ok(()) };
        self.insert_by_edge::<B>(entity, from, parts)
    }

    #[inline]
    fn insert_by_edge<B: Bundle>(
        &mut self,
        entity: Entity,
        from: Location,
        parts: B::Parts,
    ) -> Result {
        let Self { ids, tables, registry, insertions, .. } = self;
        let source = from.table;
        let edge = insertions.get::<B>(tables, registry, (source, entity))?;
        let moves = B::Parts::DENSE && edge.target != source;
        if moves {
            tables[source].download_for_move(from.row as usize)?;
            tables.reserve(edge.target, 1);
        }
        if B::Parts::SPARSE {
            edge.sparse()
                .for_each(|component| tables.reserve_in_set(component, entity.index() as usize));
        }
        // SAFETY: the edge starts at the entity's table, and there is room. The places that are new to the
        // entity are the parts that are not occupied, and `replace` fills them at once.
        let (row, old) = unsafe {
            let row = if moves { edge.follow(tables, ids, from) } else { from.row as usize };
            let at = Location { table: edge.target, row: row as u32 };
            let targets = edge.targets::<B::Parts>(tables, (edge.target, false), |tables, id| {
                tables.enter(id, entity, at)
            });
            (row, parts.replace(targets, Row::new(row)))
        };
        if B::Parts::DENSE && (B::Parts::TRACKED || !moves) {
            let now = tables.now_mut();
            edge.stamp(&mut tables[edge.target], row..row + 1, now);
        }
        drop(old);
        Ok(())
    }

    /// Takes a bundle from a living entity. If it lacks any part, nothing changes.
    #[inline(always)]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        let from = self.ids.locate(entity).ok_or_else(|| Error::dead::<B>(entity, "remove"))?;
        self.remove_one_sparse(entity, from)
            .map_or_else(|| self.remove_by_edge(entity, from), |parts| Ok(B::from_parts(parts)))
    }

    #[inline]
    fn remove_by_edge<B: Bundle>(&mut self, entity: Entity, from: Location) -> Result<B> {
        let Self { ids, tables, registry, removals, .. } = self;
        let source = from.table;
        let edge = removals.get::<B>(tables, registry, (source, entity))?;
        let (moves, row) = (B::Parts::DENSE && edge.target != source, from.row as usize);
        if B::Parts::SPARSE
            && let Some(absent) = edge.sparse().find(|&id| !tables[source].is_marked(id, row))
        {
            return Err(registry.missing(entity, absent));
        }
        if moves {
            tables[source].download_for_move(row)?;
            tables.reserve(edge.target, 1);
        }
        let targets = edge.targets::<B::Parts>(tables, (source, false), |tables, component| {
            let set = tables.set_mut(component);
            (set.table.columns[0].data(), set.row(entity), true)
        });
        // SAFETY: the entity has every part, and those are the values that the sets and `follow` forget.
        // That leaves no column to fill. Only a bundle with no column stays in its table.
        let parts = unsafe {
            let parts = B::Parts::take(targets, Row::new(row));
            if B::Parts::SPARSE {
                edge.sparse().for_each(|component| tables.leave(component, entity, from));
            }
            if moves {
                edge.follow(tables, ids, from);
            }
            parts
        };
        Ok(B::from_parts(parts))
    }

    /// Where a component is: its table or set, its column and row there, and its place.
    #[inline]
    fn place<T: Component>(&self, entity: Entity) -> Result<(&Table, usize, usize, RowPointer)> {
        let at = self.ids.locate(entity).ok_or_else(|| Error::dead::<T>(entity, "get"))?;
        let Some((table, column, row)) =
            self.tables.find(self.registry.find(ComponentType::of::<T>()), entity, at)
        else {
            return Err(Error::MissingComponent { entity, component: Name::of::<T>() });
        };
        table.download(column, row..row + 1)?;
        // SAFETY: this is the column of `T`, and it has the row.
        Ok((table, column, row, unsafe {
            RowPointer::new::<T>(table.columns[column].data(), Row::of(row, T::Storage::SPLIT))
        }))
    }

    /// Borrows one value of a living entity.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>> {
        // SAFETY: the row is initialised and downloaded, and every other write starts from a `&mut Store`.
        // A `RestOfStore` refuses the value that it has lent.
        self.place::<T>(entity).map(|(.., place)| unsafe { Ref::new(place) })
    }

    /// Like `get`, and stamps the value's block. A relationship is refused.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        // SAFETY: the guard borrows the whole store, or a `RestOfStore`, which refuses the value that it has lent.
        unsafe { self.write(entity) }
    }

    /// # Safety
    /// For `'a`, no row moves and nothing else uses this value.
    #[inline]
    pub(in crate::raw) unsafe fn write<'a, T: Component>(
        &self,
        entity: Entity,
    ) -> Result<Mut<'a, T>> {
        if T::RELATIONSHIP.is_some() {
            return Err(Error::ReadOnly { component: Name::of::<T>() });
        }
        let ((table, column, row, place), now) = (self.place::<T>(entity)?, self.tables.now());
        table.stamps[column].touch(row, now);
        let stamp = match T::Tracking::EXACT {
            true => {
                table.stamps[column].rows.as_ref().expect("it is tracked")[CHANGED][row].as_ptr()
            }
            false => std::ptr::null_mut(),
        };
        // SAFETY: the row is initialised, and the caller has it and its stamp alone.
        Ok(unsafe { Mut::new(place, stamp, now) })
    }

    /// Frees empty tables and spare rows. Tables get new numbers, so edges and queries start again.
    #[inline]
    pub fn shrink(&mut self) {
        self.tables.drop_idle_mirrors();
        (self.insertions, self.removals, self.overwrite_buffers) = Default::default();
        self.queries.forget_tables();
        self.tables.shrink();
        for (table, number) in self.tables.all().iter().zip(0..) {
            for (&entity, row) in table.entities.iter().zip(0..) {
                self.ids.relocate(entity, Location { table: number, row });
            }
        }
        self.ids.shrink();
    }

    /// Outside a system, everything counts as changed.
    #[inline]
    pub(in crate::raw) fn window(&self) -> Window {
        Window { now: self.tables.now(), ..Window::default() }
    }

    /// Returns the time for a host to keep, and makes every later write or restore newer than that.
    pub fn version(&self) -> u64 {
        self.tables.restored.wanted.store(true, Relaxed);
        self.tables.advance()
    }
}
