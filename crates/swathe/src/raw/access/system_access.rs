//! What a system reads and writes, declared once and checked once.
//!
//! No two parts of one [`SystemAccess`] conflict. A [`Grant`] turns them into references, each at most
//! once, and gives out nothing that was not claimed.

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
    Slot { number: usize, write: bool },
    Query(usize),
}

pub(super) struct Checked {
    pub(super) store: StoreId,
    pub(super) system: Name,
    list: Vec<Request>,
    /// The plan that a kernel runs tile by tile. A grant never gives it out.
    pub(super) rows: Option<usize>,
    /// Every plan above.
    pub(super) plans: Vec<usize>,
    /// The uses of `list`, and from `first_row_use` those of `rows`.
    uses: Vec<Access>,
    first_row_use: usize,
    /// The slot that records the last run, if a query asks what has changed since then.
    cursor: Option<usize>,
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
    /// Fetches what its queries use, so that a failure comes before its window opens.
    #[inline]
    pub(super) fn fetch(&self, store: &Store) -> Result {
        self.0.plans.iter().try_for_each(|&plan| store.plans.all[plan].fetch(&store.tables))
    }

    #[inline]
    pub(super) fn watches(&self) -> bool {
        self.0.cursor.is_some()
    }

    #[inline]
    pub(super) fn open_window(&self, store: &Store) {
        let [since, now] = &self.0.window;
        let Some(cursor) = self.0.cursor else { return now.store(store.tables.now(), Relaxed) };
        now.store(store.tables.advance(), Relaxed);
        since.store(store.slots.cursor(cursor).swap(now.load(Relaxed), Relaxed), Relaxed);
    }

    /// Undoes `open_window`, for a run that did not happen.
    pub(super) fn close_window(&self, store: &Store) {
        if let Some(cursor) = self.0.cursor {
            store.slots.cursor(cursor).store(self.window().since, Relaxed);
        }
    }

    #[inline]
    pub(super) fn window(&self) -> Window {
        let [since, now] = self.0.window.each_ref().map(|time| time.load(Relaxed));
        Window { since, now, of_host: false }
    }

    pub fn uses(&self) -> &[Access] {
        &self.0.uses
    }

    /// The uses of all but a kernel's rows.
    pub fn shared_uses(&self) -> &[Access] {
        &self.0.uses[..self.0.first_row_use]
    }

    pub fn row_uses(&self) -> &[Access] {
        &self.0.uses[self.0.first_row_use..]
    }

    /// Of a kernel's rows, or else of all the queries.
    pub(super) fn extent(&self, store: &Store) -> Extent {
        let plans = if self.0.rows.is_some() { self.0.rows.as_slice() } else { &self.0.plans };
        let mut extent = Extent::default();
        for plan in plans.iter().map(|&plan| &store.plans.all[plan]) {
            for table in plan.order.iter().map(|&table| &store.tables[table]) {
                let columns = plan.values().filter_map(|(component, write)| {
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

    #[inline]
    pub(super) fn is_of(&self, store: &Store) -> bool {
        self.0.store == store.id
    }

    #[inline]
    pub(super) fn refresh(&self, store: &mut Store) -> Result {
        if !self.is_of(store) {
            return Err(Error::WrongWorld { user: self.0.system.clone() });
        }
        self.0.plans.iter().for_each(|&plan| store.refresh_plan(plan));
        Ok(())
    }
}

/// Collects the claims of a system.
pub struct AccessBuilder<'a> {
    store: &'a mut Store,
    system: Name,
    list: Vec<Request>,
}

impl<'a> AccessBuilder<'a> {
    pub fn new(store: &'a mut Store, system: Name) -> Self {
        Self { store, system, list: Vec::new() }
    }

    /// Starts other claims of the same system.
    pub fn another(&mut self) -> AccessBuilder<'_> {
        AccessBuilder::new(self.store, self.system.clone())
    }

    /// A claimer holds only numbers until it finishes, so the store may change meanwhile.
    pub fn slots(&mut self) -> &mut Cells {
        &mut self.store.slots
    }

    pub fn register(&mut self, ty: ComponentType) -> Result<ComponentId> {
        self.store.registry.register(ty)
    }

    pub fn slot(&mut self, number: usize, write: bool) {
        self.list.push(Request::Slot { number, write });
    }

    pub fn query(&mut self, query: QueryType) -> Result {
        self.list.push(Request::Query(self.store.plan(query)?));
        Ok(())
    }

    /// Checks the claims, together with the plan of a kernel's rows. `cursor` is asked for a slot if
    /// one is needed.
    pub fn finish(
        self,
        rows: Option<usize>,
        cursor: impl FnOnce(&mut Cells) -> Result<Option<usize>>,
    ) -> Result<SystemAccess> {
        let Self { store, system, list } = self;
        if rows.is_some_and(|plan| store.plans.all[plan].is_blank()) {
            return Err(Error::NoRows { system });
        }
        let (mut ledger, mut uses, mut plans) = (AccessSet::default(), Vec::new(), Vec::new());
        let mut first_row_use = 0;
        for (index, claim) in list.iter().copied().chain(rows.map(Request::Query)).enumerate() {
            let first = uses.len();
            match claim {
                Request::Slot { number, write } => {
                    uses.push(Access { subject: Subject::Slot(number), plan: None, write });
                }
                Request::Query(plan) => {
                    plans.push(plan);
                    uses.extend(store.plans.all[plan].access().map(|(component, write)| Access {
                        subject: Subject::Component(component),
                        plan: Some(plan),
                        write,
                    }));
                }
            }
            if let Some(clash) = ledger.clash(store, &uses[first..]) {
                let (subject, is_component) = (clash.subject, clash.is_component);
                return Err(Error::Conflict { system, subject, is_component });
            }
            ledger.add(&uses[first..], 0);
            first_row_use = if index < list.len() { uses.len() } else { first };
        }
        let watches = plans.iter().any(|&plan| store.plans.all[plan].watches());
        let cursor = if watches { cursor(&mut store.slots)? } else { None };
        let (store, window) = (store.id, Default::default());
        Ok(SystemAccess(Arc::new(Checked {
            store,
            system,
            list,
            rows,
            plans,
            uses,
            first_row_use,
            cursor,
            window,
        })))
    }
}

/// Gives out what was claimed, in the order that it was claimed. Asking for anything else panics.
pub struct Grant<'w> {
    store: &'w Store,
    claims: &'w SystemAccess,
    left: std::slice::Iter<'w, Request>,
}

impl<'w> Grant<'w> {
    /// # Safety
    /// The claims are of this store, and their plans are fresh. For `'w` no row moves, and nothing
    /// else has access that conflicts with their shared uses.
    #[inline]
    pub(super) unsafe fn new(store: &'w Store, claims: &'w SystemAccess) -> Self {
        Self { store, claims, left: claims.0.list.iter() }
    }

    pub fn system(&self) -> &'w Name {
        &self.claims.0.system
    }

    /// See [`Tables::advance`](super::tables::Tables::advance).
    pub fn advance_clock(&self) -> u64 {
        self.store.tables.advance()
    }

    #[inline]
    pub fn ids(&self) -> &'w Entities {
        &self.store.ids
    }

    #[inline]
    pub fn slot(&mut self) -> &'w AnyValue {
        let Some(&Request::Slot { number, .. }) = self.left.next() else { unclaimed() };
        // SAFETY: the slot was claimed, so nothing else writes it.
        unsafe { &*self.store.slots.pointer(number) }
    }

    #[inline]
    pub fn slot_mut(&mut self) -> &'w mut AnyValue {
        let Some(&Request::Slot { number, write: true }) = self.left.next() else { unclaimed() };
        // SAFETY: the slot was claimed for writing, and that claim is now spent.
        unsafe { &mut *self.store.slots.pointer(number) }
    }

    #[inline]
    pub fn query<D: QueryData + 'static, F: QueryFilter + 'static>(
        &mut self,
    ) -> Result<View<'w, Filtered<D, F>>> {
        let Some(&Request::Query(number)) = self.left.next() else { unclaimed() };
        let plan = &self.store.plans.all[number];
        if plan.ty != TypeId::of::<(D, F)>() {
            unclaimed()
        }
        plan.fetch(&self.store.tables)?;
        // SAFETY: the plan is fresh and fetched and is that of `D`, and its claim is now spent.
        Ok(unsafe { View::new(self.store, QueryRef::Borrowed(plan), self.claims.window()) })
    }
}

#[cold]
fn unclaimed() -> ! {
    panic!("a parameter asked for something that it did not claim")
}
