//! The cache behind a query: which tables it matches, and pointers to their columns.
//!
//! No plan writes a component that it also names elsewhere. A plan is fresh once it has read the
//! whole log of moved tables, and its pointers are only used while it is.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use super::fetch::{NEEDS_CONTEXT, PointerSource, QueryData, Term, TermList};
use super::filter::Filter;
use super::ids::Location;
use super::registry::{ComponentId, ComponentType};
use super::stamps::{START, Window};
use super::storage::StorageKind;
use super::store::Store;
use super::table::Table;
use super::tables::Tables;
use crate::{Entity, Error, Name, Result};
use rustc_hash::FxHashMap;

/// A query type, as a value.
#[derive(Clone, Copy)]
pub struct QueryType {
    id: TypeId,
    name: &'static str,
    describe: fn(&mut TermList) -> Result<Filter>,
}

impl QueryType {
    #[inline]
    pub fn of<D: QueryData + 'static, F: QueryData + 'static>() -> Self {
        let unfiltered = TypeId::of::<F>() == TypeId::of::<()>();
        let name = if unfiltered { type_name::<D>() } else { type_name::<(D, F)>() };
        Self { id: TypeId::of::<(D, F)>(), name, describe: <(D, F)>::describe }
    }
}

#[derive(Clone)]
pub struct CachedQuery {
    pub(super) ty: TypeId,
    pub(super) name: &'static str,
    pub(super) slots: Vec<Term>,
    pub(super) filter: Filter,
    /// For each table number, a pointer that is null unless the table is in `order`, and then one
    /// for each slot. Tables past the end are not in `order`.
    pointers: Vec<*mut u8>,
    /// The matching tables that have memory, in the order of iteration.
    pub(super) order: Vec<u32>,
    /// The epoch of the log, and how much of it has been read.
    read: (u64, usize),
}

// SAFETY: the pointers lead to components, which are `Send + Sync`, and using them is unsafe.
unsafe impl Send for CachedQuery {}
// SAFETY: as for `Send`.
unsafe impl Sync for CachedQuery {}

/// A plan's pointers for one table, advanced to a row that starts a block.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub(super) slots: &'a [*mut u8],
    pub(super) start: usize,
    pub(super) site: Option<&'a TableContext<'a>>,
}

/// A table as a plan meets it, for terms that need more than a column.
#[derive(Clone, Copy)]
pub struct TableContext<'a> {
    pub(super) tables: &'a Tables,
    pub(super) plan: &'a CachedQuery,
    pub(super) table: u32,
    pub(super) window: Window,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub(super) fn at<D: QueryData>(self, site: &'a TableContext<'a>) -> Self {
        Self { site: (D::TRAITS & NEEDS_CONTEXT != 0).then_some(site), ..self }
    }
}

impl PointerSource for Columns<'_> {
    #[inline(always)]
    fn pointer(&self, slot: usize, size: usize, _: bool) -> *mut u8 {
        // The pointer of an absent component is null, and is never used.
        self.slots[slot].wrapping_add(self.start * size)
    }

    #[inline(always)]
    fn site(&self) -> Option<(&TableContext<'_>, usize)> {
        self.site.map(|site| (site, self.start))
    }
}

/// A plan's pointers for every table.
#[derive(Clone, Copy)]
pub struct Directory<'a>(pub(super) &'a [*mut u8]);

impl<'a> Directory<'a> {
    /// The pointers of a table, if the plan visits it.
    ///
    /// # Safety
    /// The plan has the slots of `D`.
    #[inline(always)]
    pub(super) unsafe fn columns<D: QueryData>(self, table: u32) -> Option<Columns<'a>> {
        let first = (table as usize).checked_mul(D::TERMS + 1)?;
        if first >= self.0.len() {
            return None;
        }
        // SAFETY: the length is a multiple of `TERMS + 1`, and so is `first`.
        let row = unsafe { self.0.get_unchecked(first..first + D::TERMS + 1) };
        // Every pointer of a table that is not visited is null, so test one that is needed anyway.
        (!row[usize::from(D::FIRST_REQUIRED)].is_null()).then(|| Columns {
            slots: &row[1..],
            start: 0,
            site: None,
        })
    }
}

impl CachedQuery {
    fn new(
        ty: QueryType,
        resolve: &mut dyn FnMut(ComponentType) -> Result<ComponentId>,
    ) -> Result<Self> {
        let mut terms = TermList { resolve, slots: Vec::new() };
        let filter = (ty.describe)(&mut terms)?;
        Ok(Self::of(ty.id, ty.name, terms.slots, filter))
    }

    pub(super) fn of(ty: TypeId, name: &'static str, slots: Vec<Term>, filter: Filter) -> Self {
        Self { ty, name, slots, filter, pointers: Vec::new(), order: Vec::new(), read: (0, 0) }
    }

    /// Each component whose values the plan reads, and whether it writes them too.
    #[inline]
    pub(super) fn values(&self) -> impl Iterator<Item = (ComponentId, bool)> + Clone {
        self.slots.iter().filter_map(|slot| match *slot {
            Term::Column { component, write } => Some((component, write)),
            _ => None,
        })
    }

    pub(super) fn watched(&self) -> impl Iterator<Item = ComponentId> {
        self.slots
            .iter()
            .filter_map(|slot| if let Term::Watch(id) = *slot { Some(id) } else { None })
    }

    /// Whether it asks what has changed.
    pub(super) fn watches(&self) -> bool {
        self.watched().next().is_some()
    }

    /// Its values, and as reads the components that it watches.
    pub(super) fn access(&self) -> impl Iterator<Item = (ComponentId, bool)> {
        self.values().chain(self.watched().map(|component| (component, false)))
    }

    #[inline(always)]
    pub(super) fn component(&self, slot: usize) -> ComponentId {
        match self.slots[slot] {
            Term::Column { component, .. } | Term::Marks(component) | Term::Watch(component) => {
                component
            }
            Term::Entities | Term::Flag(_) => ComponentId::UNKNOWN,
        }
    }

    /// Stamps all that the plan can write.
    #[inline(always)]
    pub(super) fn touch_all(&self, tables: &Tables, now: u64) {
        if now != START {
            self.stamp_tables(tables, now);
        }
    }

    fn stamp_tables(&self, tables: &Tables, now: u64) {
        for (component, _) in self.values().filter(|&(_, write)| write) {
            tables.set(component).inspect(|set| set.table.stamps[0].touch_all(now));
            for table in self.order.iter().map(|&table| &tables[table]) {
                table.column_of(component).inspect(|&column| table.stamps[column].touch_all(now));
            }
        }
    }

    /// Stamps what the plan can write of one entity.
    #[inline(never)]
    pub(super) fn touch(&self, tables: &Tables, entity: Entity, at: Location, now: u64) {
        for (component, _) in self.values().filter(|&(_, write)| write) {
            tables
                .find(component, entity, at)
                .inspect(|&(table, column, row)| table.stamps[column].touch(row, now));
        }
    }

    /// Whether the query has no terms at all.
    pub(super) fn is_blank(&self) -> bool {
        self.slots.is_empty() && self.filter.is_blank()
    }

    fn aliased(&self) -> Option<ComponentId> {
        let twice = |component| self.values().filter(|&(other, _)| other == component).count() > 1;
        self.values().find(|&(component, write)| write && twice(component)).map(|found| found.0)
    }

    #[inline(always)]
    pub(super) fn directory(&self) -> Directory<'_> {
        Directory(&self.pointers)
    }

    #[inline]
    fn is_fresh(&self, tables: &Tables) -> bool {
        let (epoch, moved) = tables.log();
        self.read == (epoch, moved.len())
    }

    #[cold]
    fn refresh(&mut self, tables: &Tables) {
        let (epoch, moved) = tables.log();
        if self.read.0 != epoch {
            self.forget_tables();
        }
        let (stride, known) = (self.slots.len() + 1, self.order.len());
        for &number in &moved[self.read.1..] {
            let (table, first) = (&tables[number], number as usize * stride);
            if !self.filter.matches(table) {
                continue;
            }
            self.pointers.resize(self.pointers.len().max(first + stride), ptr::null_mut());
            if std::mem::replace(&mut self.pointers[first], ptr::dangling_mut()).is_null() {
                self.order.push(number);
            }
            for (pointer, slot) in self.pointers[first + 1..].iter_mut().zip(&self.slots) {
                *pointer = locate(slot, table).unwrap_or(ptr::null_mut());
            }
        }
        tables.merge(&mut self.order, known);
        self.read = (epoch, moved.len());
    }

    fn forget_tables(&mut self) {
        (self.pointers, self.order, self.read.1) = Default::default();
    }
}

fn locate(slot: &Term, table: &Table) -> Option<*mut u8> {
    match slot {
        Term::Entities => Some(table.entities.as_ptr().cast_mut().cast()),
        Term::Column { component, .. } => Some(table.columns[table.column_of(*component)?].data()),
        Term::Flag(filter) => filter.matches(table).then(ptr::dangling_mut),
        Term::Marks(_) | Term::Watch(_) => None,
    }
}

/// A store's plans. Their numbers never change.
#[derive(Default)]
pub struct QueryCache {
    pub(super) all: Vec<CachedQuery>,
    by_type: FxHashMap<TypeId, usize>,
    pub(super) by_terms: FxHashMap<Vec<(ComponentId, DynamicTerm)>, usize>,
}

impl QueryCache {
    pub fn forget_tables(&mut self) {
        self.all.iter_mut().for_each(CachedQuery::forget_tables);
    }
}

impl Store {
    /// The number of the plan for a query.
    #[inline]
    pub fn plan(&mut self, ty: QueryType) -> Result<usize> {
        match self.plans.by_type.get(&ty.id) {
            Some(&number) => Ok(number),
            None => self.add_plan(ty),
        }
    }

    #[cold]
    fn add_plan(&mut self, ty: QueryType) -> Result<usize> {
        let plan = CachedQuery::new(ty, &mut |component| self.registry.register(component))?;
        let number = self.push_plan(plan)?;
        self.plans.by_type.insert(ty.id, number);
        Ok(number)
    }

    pub(super) fn push_plan(&mut self, plan: CachedQuery) -> Result<usize> {
        if let Some(component) = plan.aliased() {
            let component = self.registry.descriptor(component).type_name();
            return Err(Error::Aliasing { query: Name::from(plan.name), component });
        }
        let mut written =
            plan.values().filter(|&(_, write)| write).map(|(id, _)| self.registry.descriptor(id));
        if let Some(descriptor) = written.find(|descriptor| descriptor.relationship().is_some()) {
            return Err(Error::ReadOnly { component: descriptor.type_name() });
        }
        drop(written);
        self.plans.all.push(plan);
        Ok(self.plans.all.len() - 1)
    }

    #[inline]
    pub(super) fn refresh_plan(&mut self, number: usize) {
        self.tables.retire_idle();
        let plan = &mut self.plans.all[number];
        if !plan.is_fresh(&self.tables) {
            plan.refresh(&self.tables);
        }
    }

    /// A fresh plan for a query that only reads: the cached one if it will do, or else a new one.
    pub(super) fn shared_plan(&self, ty: QueryType) -> QueryRef<'_> {
        let mut plan = match self.plans.by_type.get(&ty.id) {
            Some(&number) => Cow::Borrowed(&self.plans.all[number]),
            None => {
                let plan = CachedQuery::new(ty, &mut |component| Ok(self.registry.find(component)));
                Cow::Owned(plan.expect("looking a component up cannot fail"))
            }
        };
        if !plan.is_fresh(&self.tables) {
            plan.to_mut().refresh(&self.tables);
        }
        match plan {
            Cow::Borrowed(plan) => QueryRef::Borrowed(plan),
            Cow::Owned(plan) => QueryRef::Owned(OwnedQuery(ManuallyDrop::new(Arc::new(plan)))),
        }
    }

    #[inline]
    pub fn dynamic_plan(&mut self, terms: Vec<(ComponentId, DynamicTerm)>) -> Result<usize> {
        if let Some(&number) = self.plans.by_terms.get(&terms) {
            return Ok(number);
        }
        let (mut slots, mut filters) = (Vec::new(), Vec::new());
        for &(component, term) in &terms {
            let sparse = self.registry.descriptor(component).storage() == StorageKind::Sparse;
            if let DynamicTerm::Data { write, .. } = term {
                slots.push(Term::Column { component, write });
            }
            if !matches!(term, DynamicTerm::Data { required: false, .. }) {
                filters.push(Filter::has(component, sparse, term != DynamicTerm::Without));
            }
        }
        let number = self.push_plan(CachedQuery::of(
            TypeId::of::<DynamicTerm>(),
            "DynamicQuery",
            slots,
            Filter::All(filters),
        ))?;
        self.plans.by_terms.insert(terms, number);
        Ok(number)
    }
}

/// A plan that is borrowed or owned. Unlike a `Cow`, it is small and its destructor is inlined, so a kernel can make
/// and drop a view for each row at no cost.
pub(super) enum QueryRef<'a> {
    Borrowed(&'a CachedQuery),
    Owned(OwnedQuery),
}

/// It has the destructor, since one on `QueryRef` would keep a query's borrow alive to the end of its scope.
pub(super) struct OwnedQuery(ManuallyDrop<Arc<CachedQuery>>);

impl Drop for OwnedQuery {
    /// The `Arc` is moved out. If its destructor got an address in here, an iterator that has this could not live in registers.
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(_: Arc<CachedQuery>) {}

        // SAFETY: it is not used again.
        release(unsafe { ManuallyDrop::take(&mut self.0) });
    }
}

impl std::ops::Deref for QueryRef<'_> {
    type Target = CachedQuery;

    #[inline(always)]
    fn deref(&self) -> &CachedQuery {
        match self {
            Self::Borrowed(plan) => plan,
            Self::Owned(plan) => &plan.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DynamicTerm {
    Data { write: bool, required: bool },
    With,
    Without,
}
