//! Caches the queries of a store. A query keeps its number for as long as the store lives.

use std::any::TypeId;
use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::Store;
use crate::raw::storage::{
    CachedQuery, ComponentId, DynamicTerm, Filter, OwnedQuery, QueryRef, QueryType, Term,
};
use crate::raw::types::StorageKind;
use crate::{Error, Name, Result};

impl Store {
    /// The number of a query in the cache, to which it is added if it is new.
    #[inline]
    pub fn cache_query(&mut self, ty: QueryType) -> Result<usize> {
        match self.queries.by_type.get(&ty.id) {
            Some(&number) => Ok(number),
            None => self.add_typed_query(ty),
        }
    }

    #[cold]
    fn add_typed_query(&mut self, ty: QueryType) -> Result<usize> {
        let query = CachedQuery::new(ty, &mut |component| self.registry.register(component))?;
        let number = self.add_query(query)?;
        self.queries.by_type.insert(ty.id, number);
        Ok(number)
    }

    /// Caches a query, and returns its number. Fails if it writes a relationship, or what it also names elsewhere.
    pub(in crate::raw) fn add_query(&mut self, query: CachedQuery) -> Result<usize> {
        if let Some(component) = query.aliased() {
            let component = self.registry.descriptor(component).type_name();
            return Err(Error::Aliasing { query: Name::from(query.name), component });
        }
        let mut written =
            query.values().filter(|&(_, write)| write).map(|(id, _)| self.registry.descriptor(id));
        if let Some(descriptor) = written.find(|descriptor| descriptor.relationship().is_some()) {
            return Err(Error::ReadOnly { component: descriptor.type_name() });
        }
        drop(written);
        self.queries.all.push(query);
        Ok(self.queries.all.len() - 1)
    }

    /// Makes a cached query fresh, which it stays until a table next moves.
    #[inline]
    pub(in crate::raw) fn refresh_query(&mut self, number: usize) {
        self.tables.retire_idle();
        let query = &mut self.queries.all[number];
        if !query.is_fresh(&self.tables) {
            query.refresh(&self.tables);
        }
    }

    /// A fresh form of a query that only reads: the cached one if it will do, or else a new one.
    pub(in crate::raw) fn shared_query(&self, ty: QueryType) -> QueryRef<'_> {
        let mut query = match self.queries.by_type.get(&ty.id) {
            Some(&number) => Cow::Borrowed(&self.queries.all[number]),
            None => {
                let query =
                    CachedQuery::new(ty, &mut |component| Ok(self.registry.find(component)));
                Cow::Owned(query.expect("looking a component up cannot fail"))
            }
        };
        if !query.is_fresh(&self.tables) {
            query.to_mut().refresh(&self.tables);
        }
        match query {
            Cow::Borrowed(query) => QueryRef::Borrowed(query),
            Cow::Owned(query) => QueryRef::Owned(OwnedQuery(ManuallyDrop::new(Arc::new(query)))),
        }
    }

    /// Like `cache_query`, for components of this store that are chosen at run time.
    #[inline]
    pub fn cache_dynamic_query(
        &mut self,
        wanted: Vec<(ComponentId, DynamicTerm)>,
    ) -> Result<usize> {
        if let Some(&number) = self.queries.by_terms.get(&wanted) {
            return Ok(number);
        }
        let (mut terms, mut filters) = (Vec::new(), Vec::new());
        for &(component, kind) in &wanted {
            let sparse = self.registry.descriptor(component).storage() == StorageKind::Sparse;
            if let DynamicTerm::Data { write, .. } = kind {
                terms.push(Term::Column { component, write });
            }
            if !matches!(kind, DynamicTerm::Data { required: false, .. }) {
                filters.push(Filter::has(component, sparse, kind != DynamicTerm::Without));
            }
        }
        let number = self.add_query(CachedQuery::of(
            TypeId::of::<DynamicTerm>(),
            "DynamicQuery",
            terms,
            Filter::All(filters),
        ))?;
        self.queries.by_terms.insert(wanted, number);
        Ok(number)
    }
}
