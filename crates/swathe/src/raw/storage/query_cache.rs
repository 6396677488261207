//! Which tables a query matches, and pointers to their columns, kept from one use to the next.
//!
//! No cached query writes a component that it also names elsewhere. The store logs each table whose memory
//! moves, and a query reads the rest of that log before its pointers are used. It is then *fresh*.

use std::any::TypeId;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ComponentId, ComponentType, Filter, Location, START, Table, Tables};
use crate::raw::types::Storage;
use crate::{Component, Entity, Result};

/// A query type, as a value.
#[derive(Clone, Copy)]
pub struct QueryType {
    pub(in crate::raw) id: TypeId,
    pub(in crate::raw) name: &'static str,
    pub(in crate::raw) describe: fn(&mut TermList) -> Result<Filter>,
}

#[derive(Clone)]
pub struct CachedQuery {
    pub(in crate::raw) ty: TypeId,
    pub(in crate::raw) name: &'static str,
    pub(in crate::raw) terms: Vec<Term>,
    pub(in crate::raw) filter: Filter,
    /// For each table number, a pointer that is null unless the table is in `order`, and then one
    /// for each term. Tables past the end are not in `order`.
    pub(in crate::raw) pointers: Vec<*mut u8>,
    /// The matching tables that have memory, in the order of iteration.
    pub(in crate::raw) order: Vec<u32>,
    /// The epoch of the log, and how much of it has been read.
    read: (u64, usize),
}

// SAFETY: the pointers lead to components, which are `Send + Sync`, and using them is unsafe.
unsafe impl Send for CachedQuery {}
// SAFETY: as for `Send`.
unsafe impl Sync for CachedQuery {}

impl CachedQuery {
    /// A query that has seen no table yet. `resolve` gives the id of each component that it names.
    pub(super) fn new(
        ty: QueryType,
        resolve: &mut dyn FnMut(ComponentType) -> Result<ComponentId>,
    ) -> Result<Self> {
        let mut list = TermList { resolve, terms: Vec::new() };
        let filter = (ty.describe)(&mut list)?;
        Ok(Self::of(ty.id, ty.name, list.terms, filter))
    }

    /// Like `new`, from terms that are already known.
    pub(in crate::raw) fn of(
        ty: TypeId,
        name: &'static str,
        terms: Vec<Term>,
        filter: Filter,
    ) -> Self {
        Self { ty, name, terms, filter, pointers: Vec::new(), order: Vec::new(), read: (0, 0) }
    }

    /// Each component whose values the query reads, and whether it writes them too.
    #[inline]
    pub(in crate::raw) fn values(&self) -> impl Iterator<Item = (ComponentId, bool)> + Clone {
        self.terms.iter().filter_map(|term| match *term {
            Term::Column { component, write } => Some((component, write)),
            _ => None,
        })
    }

    /// The components whose changes it asks for.
    pub(in crate::raw) fn watched(&self) -> impl Iterator<Item = ComponentId> {
        self.terms
            .iter()
            .filter_map(|term| if let Term::Watch(id) = *term { Some(id) } else { None })
    }

    /// Whether it asks what has changed.
    pub(in crate::raw) fn watches(&self) -> bool {
        self.watched().next().is_some()
    }

    /// Its values, and as reads the components that it watches.
    pub(in crate::raw) fn access(&self) -> impl Iterator<Item = (ComponentId, bool)> {
        self.values().chain(self.watched().map(|component| (component, false)))
    }

    /// What a term names, or `UNKNOWN` if it names no component.
    #[inline(always)]
    pub(in crate::raw) fn component(&self, term: usize) -> ComponentId {
        match self.terms[term] {
            Term::Column { component, .. } | Term::Marks(component) | Term::Watch(component) => {
                component
            }
            Term::Entities | Term::Flag(_) => ComponentId::UNKNOWN,
        }
    }

    /// Stamps all that the query can write.
    #[inline(always)]
    pub(in crate::raw) fn touch_all(&self, tables: &Tables, now: u64) {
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

    /// Stamps what the query can write of one entity.
    #[inline(never)]
    pub(in crate::raw) fn touch(&self, tables: &Tables, entity: Entity, at: Location, now: u64) {
        for (component, _) in self.values().filter(|&(_, write)| write) {
            tables
                .find(component, entity, at)
                .inspect(|&(table, column, row)| table.stamps[column].touch(row, now));
        }
    }

    /// Whether the query has no terms at all.
    pub(in crate::raw) fn is_blank(&self) -> bool {
        self.terms.is_empty() && self.filter.is_blank()
    }

    /// A component that it writes and also reads or writes through another term.
    pub(super) fn aliased(&self) -> Option<ComponentId> {
        let twice = |component| self.values().filter(|&(other, _)| other == component).count() > 1;
        self.values().find(|&(component, write)| write && twice(component)).map(|found| found.0)
    }

    /// Whether it has seen every move of a table, so that its pointers are valid.
    #[inline]
    pub(super) fn is_fresh(&self, tables: &Tables) -> bool {
        let (epoch, moved) = tables.log();
        self.read == (epoch, moved.len())
    }

    /// Reads the rest of the log of moved tables, which makes it fresh.
    #[cold]
    pub(super) fn refresh(&mut self, tables: &Tables) {
        let (epoch, moved) = tables.log();
        if self.read.0 != epoch {
            self.forget_tables();
        }
        let (stride, known) = (self.terms.len() + 1, self.order.len());
        for &number in &moved[self.read.1..] {
            let (table, first) = (&tables[number], number as usize * stride);
            if !self.filter.matches(table) {
                continue;
            }
            self.pointers.resize(self.pointers.len().max(first + stride), ptr::null_mut());
            if std::mem::replace(&mut self.pointers[first], ptr::dangling_mut()).is_null() {
                self.order.push(number);
            }
            for (pointer, term) in self.pointers[first + 1..].iter_mut().zip(&self.terms) {
                *pointer = locate(term, table).unwrap_or(ptr::null_mut());
            }
        }
        tables.merge(&mut self.order, known);
        self.read = (epoch, moved.len());
    }

    fn forget_tables(&mut self) {
        (self.pointers, self.order, self.read.1) = Default::default();
    }
}

fn locate(term: &Term, table: &Table) -> Option<*mut u8> {
    match term {
        Term::Entities => Some(table.entities.as_ptr().cast_mut().cast()),
        Term::Column { component, .. } => Some(table.columns[table.column_of(*component)?].data()),
        Term::Flag(filter) => filter.matches(table).then(ptr::dangling_mut),
        Term::Marks(_) | Term::Watch(_) => None,
    }
}

/// A store's queries. Their numbers never change.
#[derive(Default)]
pub struct QueryCache {
    pub(in crate::raw) all: Vec<CachedQuery>,
    pub(super) by_type: FxHashMap<TypeId, usize>,
    pub(super) by_terms: FxHashMap<Vec<(ComponentId, DynamicTerm)>, usize>,
}

impl QueryCache {
    /// Has every query match the tables anew, since they are about to get other numbers.
    pub fn forget_tables(&mut self) {
        self.all.iter_mut().for_each(CachedQuery::forget_tables);
    }
}

/// A query that is borrowed or owned. Unlike a `Cow`, it is small and its destructor is inlined, so a kernel can make
/// and drop a view for each row at no cost.
pub(in crate::raw) enum QueryRef<'a> {
    Borrowed(&'a CachedQuery),
    Owned(OwnedQuery),
}

/// It has the destructor, since one on `QueryRef` would keep a query's borrow alive to the end of its scope.
pub(in crate::raw) struct OwnedQuery(pub(super) ManuallyDrop<Arc<CachedQuery>>);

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
            Self::Borrowed(query) => query,
            Self::Owned(query) => &query.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DynamicTerm {
    Data { write: bool, required: bool },
    With,
    Without,
}

/// What a query's pointer points to.
#[derive(Clone)]
pub enum Term {
    Entities,
    /// Null if the table lacks the component, as it always does a sparse one.
    Column {
        component: ComponentId,
        write: bool,
    },
    /// Null unless the table matches. It is never dereferenced.
    Flag(Filter),
    /// It has no pointer, and only names a sparse component whose sparse masks are read.
    Marks(ComponentId),
    /// It has no pointer, and only names a component whose stamps are read.
    Watch(ComponentId),
}

/// Collects the terms of a query.
pub struct TermList<'a> {
    pub(in crate::raw) resolve: &'a mut dyn FnMut(ComponentType) -> Result<ComponentId>,
    pub(in crate::raw) terms: Vec<Term>,
}

impl TermList<'_> {
    /// The filter for `T` being present, or absent. It adds a term only if `T` is sparse.
    pub(in crate::raw) fn has<T: Component>(&mut self, present: bool) -> Result<Filter> {
        let component = (self.resolve)(ComponentType::of::<T>())?;
        self.terms.extend(T::Storage::SPARSE.then_some(Term::Marks(component)));
        Ok(Filter::has(component, T::Storage::SPARSE, present))
    }

    /// Adds a term for the stamps of `T`, and returns the filter for its being present.
    pub(in crate::raw) fn watch<T: Component>(&mut self) -> Result<Filter> {
        self.add::<T>(Term::Watch)
    }

    /// Adds the term that is made from the id of `T`, and returns the filter for its being present.
    pub(in crate::raw) fn add<T: Component>(
        &mut self,
        term: impl FnOnce(ComponentId) -> Term,
    ) -> Result<Filter> {
        let component = (self.resolve)(ComponentType::of::<T>())?;
        self.terms.push(term(component));
        Ok(Filter::has(component, T::Storage::SPARSE, true))
    }

    /// Adds a flag for whether a table matches a query, and then that query's terms.
    pub(in crate::raw) fn flagged(
        &mut self,
        describe: fn(&mut TermList) -> Result<Filter>,
    ) -> Result<Filter> {
        let flag = self.terms.len();
        self.terms.push(Term::Entities);
        let filter = describe(self)?;
        self.terms[flag] = Term::Flag(filter.clone());
        Ok(filter)
    }
}
