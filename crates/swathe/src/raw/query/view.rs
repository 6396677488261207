//! The right to use a query's data for a while.
//!
//! A view's query is fresh and downloaded, belongs to its store, and has the terms of `D`. For `'w` no row
//! moves, nothing else writes what `D` reads of the matching tables, and nothing else uses what it
//! writes.

use std::marker::PhantomData;

use super::{
    Columns, Directory, Filtered, QueryData, QueryFilter, ReadOnlyData, TableContext, WRITES,
    passes,
};
use crate::error::unlikely;
use crate::raw::storage::{
    ComponentType, Finder, QueryRef, QueryType, START, Store, StoreId, Window,
};
use crate::raw::types::{BLOCK_ROWS, Row};
use crate::{Entity, Error, Result};

pub struct View<'w, D> {
    pub(in crate::raw) store: &'w Store,
    pub(in crate::raw) query: QueryRef<'w>,
    pub window: Window,
    /// Copies of what a look-up needs.
    finder: Finder<'w>,
    directory: DirectoryPointer,
    data: PhantomData<fn(D) -> D>,
}

/// The [`Directory`] of a view's query. It is not a reference, since the view may own and free it.
#[derive(Clone, Copy)]
struct DirectoryPointer(*const [*mut u8]);

// SAFETY: as for `CachedQuery`.
unsafe impl Send for DirectoryPointer {}
// SAFETY: as for `CachedQuery`.
unsafe impl Sync for DirectoryPointer {}

/// A query with the terms of `D`, in one particular store.
pub struct QueryKey<D> {
    store: StoreId,
    number: usize,
    name: &'static str,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> QueryKey<Filtered<D, F>> {
    /// Caches the query in a store. Fails if it writes a relationship, or what it also names elsewhere.
    pub fn new(store: &mut Store) -> Result<Self> {
        let number = store.cache_query(QueryType::of::<D, F>())?;
        Ok(Self { store: store.id, number, name: std::any::type_name::<D>(), data: PhantomData })
    }
}

impl<D: QueryData> QueryKey<D> {
    /// Borrows the whole store for the query. Fails if the key is another store's, or a mirror fails.
    #[inline]
    pub fn view<'w>(&self, store: &'w mut Store) -> Result<View<'w, D>> {
        if self.store != store.id {
            return Err(Error::WrongWorld { user: self.name.into() });
        }
        store.refresh_query(self.number);
        store.queries.all[self.number].download(&store.tables)?;
        // SAFETY: the query is fresh, downloaded and the store's, it does not alias, and the view borrows everything.
        Ok(unsafe {
            View::new(store, QueryRef::Borrowed(&store.queries.all[self.number]), store.window())
        })
    }
}

impl<'w, D: ReadOnlyData + 'static> View<'w, Filtered<D, ()>> {
    /// A view for reading. It uses the cached query if there is one, and panics if a mirror fails.
    pub fn shared(store: &'w Store) -> Self {
        let query = store.shared_query(QueryType::of::<D, ()>());
        query.download(&store.tables).unwrap_or_else(|error| error.raise());
        // SAFETY: the query is fresh and downloaded and only reads, and every other write starts from a `&mut Store`.
        unsafe { View::new(store, query, store.window()) }
    }
}

impl<'w, D: QueryData> View<'w, D> {
    /// # Safety
    /// The module's invariant holds.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(
        store: &'w Store,
        query: QueryRef<'w>,
        window: Window,
    ) -> Self {
        let directory = DirectoryPointer(query.directory().0);
        Self { store, query, window, finder: store.ids.finder(), directory, data: PhantomData }
    }

    /// The same access for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> View<'_, D> {
        // SAFETY: this view cannot be used until the new one is gone.
        unsafe { View::new(self.store, QueryRef::Borrowed(&self.query), self.window) }
    }

    /// The same entities, with every `&mut` as a `&`.
    #[inline(always)]
    pub fn read_only(&self) -> View<'_, D::ReadOnly> {
        // SAFETY: the terms are the same, and this view cannot write until the new one is gone.
        unsafe { View::new(self.store, QueryRef::Borrowed(&self.query), self.window) }
    }

    /// Like `read_only`, with no loads, for a loop that makes a view for each row.
    #[inline(always)]
    pub fn share(&self) -> View<'_, D>
    where
        D: ReadOnlyData,
    {
        View { query: QueryRef::Borrowed(&self.query), ..*self }
    }

    /// Divides the entities among `count` views that can write at the same time.
    pub fn shards(&mut self, count: u32) -> Vec<Shard<'_, D>> {
        // SAFETY: this view cannot be used until they are gone, and each gives access only to
        // entities that no other one does.
        let view =
            || unsafe { View::new(self.store, QueryRef::Borrowed(&self.query), self.window) };
        (0..count).map(|number| Shard { view: view(), number, count }).collect()
    }

    /// The number of rows in each matching table.
    #[inline]
    pub fn table_lengths(&self) -> impl Iterator<Item = usize> {
        self.query.order.iter().map(|&table| self.store.tables[table].len())
    }

    /// Whether the query asks what has changed.
    pub fn watches(&self) -> bool {
        self.query.watches()
    }

    /// Whether an entity has a component, in a block that is newer than the window's start.
    pub fn maybe_changed(&self, ty: ComponentType, entity: Entity) -> bool {
        let Store { tables, registry, ids, .. } = self.store;
        let component = registry.find(ty);
        // With no access to it, another system could be stamping it now.
        if self.query.access().all(|(used, _)| used != component) {
            return true;
        }
        let found = ids.locate(entity).and_then(|at| tables.find(component, entity, at));
        found.is_some_and(|(table, column, row)| {
            table.version(column, row / BLOCK_ROWS) > self.window.since
        })
    }

    /// The matching tables that have entities.
    pub fn tables(&self) -> Vec<u32> {
        self.query
            .order
            .iter()
            .copied()
            .filter(|&table| self.store.tables[table].len() > 0)
            .collect()
    }

    /// Tells the numbers of `tables` from those that they had before the store last shrank.
    pub fn numbering(&self) -> u64 {
        self.store.tables.numbering
    }

    /// Whether a row has come into a matching table after a time, or a column that the query reads there may have been written.
    pub fn is_newer_than(&self, since: u64) -> bool {
        self.query.order.iter().map(|&table| &self.store.tables[table]).any(|table| {
            let mut columns = self.query.values().filter_map(|(id, _)| table.column_of(id));
            let blocks = 0..table.len().div_ceil(BLOCK_ROWS);
            columns.any(|column| {
                let unseen = table.columns[column].descriptor().may_change_unseen();
                blocks.clone().any(|block| unseen || table.version(column, block) > since)
            })
        })
    }

    /// Precedes a loop over everything.
    #[inline(always)]
    pub(in crate::raw) fn touch_all(&self) {
        if D::TRAITS & WRITES != 0 {
            self.query.touch_all(&self.store.tables, self.window.now);
        }
    }

    /// The pointers of a table, if the query visits it. `Q` has the terms of `D`.
    #[inline(always)]
    pub(in crate::raw) fn pointers<Q: QueryData>(&self, table: u32) -> Option<Q::Pointers> {
        let context = TableContext {
            tables: &self.store.tables,
            query: &self.query,
            table,
            window: self.window,
        };
        Some(Q::pointers(&self.columns(table)?.at::<Q>(&context), 0))
    }

    #[inline(always)]
    fn columns(&self, table: u32) -> Option<Columns<'_>> {
        // SAFETY: the pointers are on the heap, where the view keeps them alive and unchanged. The
        // query has the terms of `D`.
        unsafe { Directory(&*self.directory.0).columns::<D>(table) }
    }

    /// `Q` has the terms of `D`.
    #[inline(always)]
    fn find<Q: QueryData>(&self, entity: Entity) -> Option<(Q::Pointers, Row)> {
        let location = self.finder.locate_or_free(entity)?;
        let (pointers, row) = (self.pointers::<Q>(location.table)?, location.row as usize);
        // SAFETY: the table matches and has the row, which the caller may use and has not yet lent.
        if !unsafe { passes::<Q>(pointers, row) } {
            return None;
        }
        if Q::TRAITS & WRITES != 0 && self.window.now != START {
            self.query.touch(&self.store.tables, entity, location, self.window.now);
        }
        Some((pointers, Row::of(row, D::BLOCKED)))
    }

    #[inline(always)]
    fn refusal(&self, entity: Entity) -> Error {
        if self.store.contains(entity) {
            unlikely();
            return Error::QueryMismatch { entity, query: self.query.name.into() };
        }
        Error::NoSuchEntity { entity, operation: "get", subject: Some(self.query.name.into()) }
    }

    /// Whether an entity is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find::<D::ReadOnly>(entity).is_some()
    }

    /// The data of an entity, if it is alive and matches.
    #[inline(always)]
    pub fn read(&self, entity: Entity) -> Option<<D::ReadOnly as QueryData>::Item<'_>> {
        let (pointers, row) = self.find::<D::ReadOnly>(entity)?;
        // SAFETY: the entity's row is in a matching table, and the view cannot write meanwhile.
        Some(unsafe { D::ReadOnly::item(pointers, row) })
    }

    /// The first half of `read`, which touches no row. A batch of these first lets the cache misses of the slots overlap.
    #[inline(always)]
    pub fn spot(&self, entity: Entity) -> Option<Spot<'_, D::ReadOnly>> {
        let (pointers, row) = self.find::<D::ReadOnly>(entity)?;
        Some(Spot { pointers, row, view: PhantomData })
    }

    /// Like `read`, with an error that says which of the two it is not.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<<D::ReadOnly as QueryData>::Item<'_>> {
        match self.read(entity) {
            Some(item) => Ok(item),
            None => Err(self.refusal(entity)),
        }
    }

    /// Like `get`, with write access. It stamps the entity's blocks.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        match self.find::<D>(entity) {
            // SAFETY: the entity's row is in a matching table, and the item borrows the view.
            Some((pointers, row)) => Ok(unsafe { D::item(pointers, row) }),
            None => Err(self.refusal(entity)),
        }
    }

    /// Like `get_mut` for each. Fails if an entity is there twice.
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N]> {
        for (index, &entity) in entities.iter().enumerate() {
            if !self.contains(entity) {
                return Err(self.refusal(entity));
            }
            if entities[..index].contains(&entity) {
                return Err(Error::SameEntity { entity, query: self.query.name.into() });
            }
        }
        Ok(entities.map(|entity| {
            let (pointers, row) = self.find::<D>(entity).expect("checked above");
            // SAFETY: as in `get_mut`, and different entities have different rows.
            unsafe { D::item(pointers, row) }
        }))
    }
}

/// Where the data of an entity is.
pub struct Spot<'a, D: ReadOnlyData> {
    pointers: D::Pointers,
    row: Row,
    view: PhantomData<&'a ()>,
}

impl<'a, D: ReadOnlyData> Spot<'a, D> {
    /// The second half of [`View::read`].
    #[inline(always)]
    pub fn read(self) -> D::Item<'a> {
        // SAFETY: the row is in a matching table, and the view is borrowed, so it cannot write meanwhile.
        unsafe { D::item(self.pointers, self.row) }
    }
}

/// Access by id to some of the entities of a view.
pub struct Shard<'w, D> {
    view: View<'w, D>,
    number: u32,
    count: u32,
}

impl<D: QueryData> Shard<'_, D> {
    /// `None` if the entity is another shard's, or is not in the view at all.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // Neighbouring slots tend to be neighbouring rows, which two threads should not share.
        let mixed = (entity.index() >> 8).wrapping_mul(0x9e37_79b9);
        if (u64::from(mixed) * u64::from(self.count)) >> 32 != u64::from(self.number) {
            return None;
        }
        let (pointers, row) = self.view.find::<D>(entity)?;
        // SAFETY: the row is in a matching table and is this shard's, and the item borrows it.
        Some(unsafe { D::item(pointers, row) })
    }
}
