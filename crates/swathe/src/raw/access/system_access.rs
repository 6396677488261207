//! What a system reads and writes, requested once and checked once.
//!
//! No two requests of one [`SystemAccess`] conflict. A [`Grant`] turns them into references, each at most
//! once, and gives out nothing that was not requested.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Access, AccessSet, Subject};
use crate::raw::query::{Filtered, QueryData, QueryFilter, View};
use crate::raw::storage::{
    AnyValue, Cells, ComponentId, ComponentType, Entities, QueryRef, QueryType, Store, StoreId,
    Window,
};
use crate::{Error, Name, Result};

#[derive(Clone, Copy)]
enum Request {
    Cell { number: usize, write: bool },
    Query(usize),
}

pub(super) struct Checked {
    pub(super) store: StoreId,
    pub(super) system: Name,
    list: Vec<Request>,
    /// The query that a kernel runs tile by tile. A grant never gives it out.
    pub(super) rows: Option<usize>,
    /// Every query above.
    pub(super) queries: Vec<usize>,
    /// The accesses of `list`, and from `first_row_access` those of `rows`.
    accesses: Vec<Access>,
    first_row_access: usize,
    /// The cell that records the last run, if a query asks what has changed since then.
    last_run: Option<usize>,
    /// The `since` and `now` of the present run.
    window: [AtomicU64; 2],
}

#[derive(Clone)]
pub struct SystemAccess(pub(super) Arc<Checked>);

/// How much memory some queries cover.
#[derive(Default)]
pub struct Extent {
    pub entities: usize,
    /// What is written counts twice, since it is read too.
    pub bytes: usize,
}

impl SystemAccess {
    /// Downloads what its queries use, so that a failure comes before its window opens.
    #[inline]
    pub(super) fn download(&self, store: &Store) -> Result {
        self.0
            .queries
            .iter()
            .try_for_each(|&query| store.queries.all[query].download(&store.tables))
    }

    /// Whether the system asks what has changed since its last run.
    #[inline]
    pub(super) fn watches(&self) -> bool {
        self.0.last_run.is_some()
    }

    /// Starts a run: fixes what counts as changed for it, and what its writes are stamped with.
    #[inline]
    pub(super) fn open_window(&self, store: &Store) {
        let [since, now] = &self.0.window;
        let Some(last_run) = self.0.last_run else { return now.store(store.tables.now(), Relaxed) };
        now.store(store.tables.advance(), Relaxed);
        since.store(store.cells.last_run_cell(last_run).swap(now.load(Relaxed), Relaxed), Relaxed);
    }

    /// Undoes `open_window`, for a run that did not happen.
    pub(super) fn close_window(&self, store: &Store) {
        if let Some(last_run) = self.0.last_run {
            store.cells.last_run_cell(last_run).store(self.window().since, Relaxed);
        }
    }

    /// That of the run that was started last.
    #[inline]
    pub(super) fn window(&self) -> Window {
        let [since, now] = self.0.window.each_ref().map(|time| time.load(Relaxed));
        Window { since, now, of_host: false }
    }

    /// All that the system reads and writes.
    pub fn accesses(&self) -> &[Access] {
        &self.0.accesses
    }

    /// The accesses of all but a kernel's rows.
    pub fn shared_accesses(&self) -> &[Access] {
        &self.0.accesses[..self.0.first_row_access]
    }

    /// What a kernel reads and writes of its own rows.
    pub fn row_accesses(&self) -> &[Access] {
        &self.0.accesses[self.0.first_row_access..]
    }

    /// Of a kernel's rows, or else of all the queries.
    pub(super) fn extent(&self, store: &Store) -> Extent {
        let queries = if self.0.rows.is_some() { self.0.rows.as_slice() } else { &self.0.queries };
        let mut extent = Extent::default();
        for query in queries.iter().map(|&query| &store.queries.all[query]) {
            for table in query.order.iter().map(|&table| &store.tables[table]) {
                let columns = query.values().filter_map(|(component, write)| {
                    let size =
                        table.columns[table.column_of(component)?].descriptor().layout().size();
                    Some(size << u8::from(write))
                });
                extent.entities += table.len();
                extent.bytes += table.len() * columns.sum::<usize>();
            }
        }
        extent
    }

    /// Whether it was built for this store.
    #[inline]
    pub(super) fn is_of(&self, store: &Store) -> bool {
        self.0.store == store.id
    }

    /// Makes its queries fresh. Fails if it was built for another store.
    #[inline]
    pub(super) fn refresh(&self, store: &mut Store) -> Result {
        if !self.is_of(store) {
            return Err(Error::WrongWorld { user: self.0.system.clone() });
        }
        self.0.queries.iter().for_each(|&query| store.refresh_query(query));
        Ok(())
    }
}

/// Collects the requests of a system.
pub struct AccessBuilder<'a> {
    store: &'a mut Store,
    system: Name,
    list: Vec<Request>,
}

impl<'a> AccessBuilder<'a> {
    /// Starts with no requests. The name is for messages.
    pub fn new(store: &'a mut Store, system: Name) -> Self {
        Self { store, system, list: Vec::new() }
    }

    /// Starts other requests of the same system.
    pub fn another(&mut self) -> AccessBuilder<'_> {
        AccessBuilder::new(self.store, self.system.clone())
    }

    /// A builder holds only numbers until it finishes, so the store may change meanwhile.
    pub fn cells(&mut self) -> &mut Cells {
        &mut self.store.cells
    }

    /// Registers a component, and requests no access to it.
    pub fn register(&mut self, ty: ComponentType) -> Result<ComponentId> {
        self.store.registry.register(ty)
    }

    /// Requests a cell, for reading or for writing too.
    pub fn cell(&mut self, number: usize, write: bool) {
        self.list.push(Request::Cell { number, write });
    }

    /// Requests a query. Fails if the store refuses to cache it.
    pub fn query(&mut self, query: QueryType) -> Result {
        self.list.push(Request::Query(self.store.cache_query(query)?));
        Ok(())
    }

    /// Checks the requests, together with the query of a kernel's rows. `last_run` is asked for a cell if
    /// one is needed.
    pub fn finish(
        self,
        rows: Option<usize>,
        last_run: impl FnOnce(&mut Cells) -> Result<Option<usize>>,
    ) -> Result<SystemAccess> {
        let Self { store, system, list } = self;
        if rows.is_some_and(|query| store.queries.all[query].is_blank()) {
            return Err(Error::NoRows { system });
        }
        let (mut seen, mut accesses, mut queries) = (AccessSet::default(), Vec::new(), Vec::new());
        let mut first_row_access = 0;
        for (index, request) in list.iter().copied().chain(rows.map(Request::Query)).enumerate() {
            let first = accesses.len();
            match request {
                Request::Cell { number, write } => {
                    accesses.push(Access { subject: Subject::Cell(number), query: None, write });
                }
                Request::Query(query) => {
                    queries.push(query);
                    accesses.extend(store.queries.all[query].access().map(|(component, write)| {
                        Access { subject: Subject::Component(component), query: Some(query), write }
                    }));
                }
            }
            if let Some(conflict) = seen.conflict(store, &accesses[first..]) {
                let (subject, is_component) = (conflict.subject, conflict.is_component);
                return Err(Error::Conflict { system, subject, is_component });
            }
            seen.add(&accesses[first..], 0);
            first_row_access = if index < list.len() { accesses.len() } else { first };
        }
        let watches = queries.iter().any(|&query| store.queries.all[query].watches());
        let last_run = if watches { last_run(&mut store.cells)? } else { None };
        let (store, window) = (store.id, Default::default());
        Ok(SystemAccess(Arc::new(Checked {
            store,
            system,
            list,
            rows,
            queries,
            accesses,
            first_row_access,
            last_run,
            window,
        })))
    }
}

/// Gives out what was requested, in the same order. Asking for anything else panics.
pub struct Grant<'w> {
    store: &'w Store,
    access: &'w SystemAccess,
    left: std::slice::Iter<'w, Request>,
}

impl<'w> Grant<'w> {
    /// # Safety
    /// The access is of this store, and its queries are fresh. For `'w` no row moves, and nothing
    /// else has access that conflicts with its shared accesses.
    #[inline]
    pub(super) unsafe fn new(store: &'w Store, access: &'w SystemAccess) -> Self {
        Self { store, access, left: access.0.list.iter() }
    }

    /// The name of the system, for messages.
    pub fn system(&self) -> &'w Name {
        &self.access.0.system
    }

    /// See [`Tables::advance`](crate::raw::storage::Tables::advance).
    pub fn advance_clock(&self) -> u64 {
        self.store.tables.advance()
    }

    /// Which entities are alive. No system changes that, so it needs no request.
    #[inline]
    pub fn ids(&self) -> &'w Entities {
        &self.store.ids
    }

    /// Passes over the next request.
    pub fn skip(&mut self) {
        self.left.next();
    }

    /// Takes the next request, which has to be for a cell.
    #[inline]
    pub fn cell(&mut self) -> &'w AnyValue {
        let Some(&Request::Cell { number, .. }) = self.left.next() else { not_requested() };
        // SAFETY: the cell was requested, so nothing else writes it.
        unsafe { &*self.store.cells.pointer(number) }
    }

    /// Takes the next request, which has to be for writing a cell.
    #[inline]
    pub fn cell_mut(&mut self) -> &'w mut AnyValue {
        let Some(&Request::Cell { number, write: true }) = self.left.next() else {
            not_requested()
        };
        // SAFETY: the cell was requested for writing, and that request is now spent.
        unsafe { &mut *self.store.cells.pointer(number) }
    }

    /// Takes the next request, which has to be for this very query. Fails if a mirror does.
    #[inline]
    pub fn query<D: QueryData + 'static, F: QueryFilter + 'static>(
        &mut self,
    ) -> Result<View<'w, Filtered<D, F>>> {
        let Some(&Request::Query(number)) = self.left.next() else { not_requested() };
        let query = &self.store.queries.all[number];
        if query.ty != TypeId::of::<(D, F)>() {
            not_requested()
        }
        query.download(&self.store.tables)?;
        // SAFETY: the query is fresh and downloaded and is that of `D`, and its request is now spent.
        Ok(unsafe { View::new(self.store, QueryRef::Borrowed(query), self.access.window()) })
    }
}

#[cold]
fn not_requested() -> ! {
    panic!("a parameter asked for something that it did not request")
}
