//! The world's queries, typed and by name, and its indexes.

mod sort;

use std::hash::Hash;

use super::dynamic::DynamicQuery;
use super::index::{Index, ValueIndex};
use super::{PreparedQuery, Query};
use crate::error::or_raise;
use crate::raw::query::{Chunk, QueryData, QueryFilter, ReadOnlyData, View, each_chunk};
use crate::raw::storage::MirroredTable;
use crate::raw::types::StorageKind;
use crate::world::Version;
use crate::{Cause, Component, Error, Name, Result, World};

impl World {
    /// The entities that have the data `D`. The world caches which tables those are.
    ///
    /// # Panics
    /// If `D` writes a component and also names it a second time. [`PreparedQuery`] returns that as
    /// an error.
    #[inline]
    #[track_caller]
    pub fn query<D: QueryData + 'static>(&mut self) -> Query<'_, D> {
        self.query_filtered()
    }

    /// Like [`query`](Self::query), for the entities that also pass `F`.
    #[inline]
    #[track_caller]
    pub fn query_filtered<D, F>(&mut self) -> Query<'_, D, F>
    where
        D: QueryData + 'static,
        F: QueryFilter + 'static,
    {
        or_raise(or_raise(PreparedQuery::new(self)).query(self))
    }

    /// A query that only reads, on a shared world. Filters go in the tuple: `(&A, With<B>)`.
    ///
    /// It cannot fill the cache, so unless [`query`](Self::query) has, it looks at every table.
    pub fn query_ref<D: ReadOnlyData + 'static>(&self) -> Query<'_, D> {
        Query::new(View::shared(&self.store), &self.executor)
    }

    /// The index of a component. It panics as [`query`](Self::query) does.
    #[track_caller]
    pub fn index<T: Component + Clone + Eq + Hash>(&mut self) -> Index<'_, T> {
        let (cell, now) = (
            self.store.cells.find_or_add(std::any::TypeId::of::<ValueIndex<T>>(), Name::of::<T>()),
            Version(self.store.advance_clock()),
        );
        let mut entries =
            std::mem::take(self.store.cells.get_mut(cell).or_default::<ValueIndex<T>>());
        match PreparedQuery::new(self).and_then(|recent| recent.query(self)) {
            Ok(recent) => entries.catch_up(recent, now),
            Err(error) => error.raise(),
        }
        let kept = self.store.cells.get_mut(cell).or_default();
        *kept = entries;
        Index(kept)
    }

    /// Calls `visit` for the entities of a query in the order of iteration, until it fails.
    pub fn for_each_chunk(
        &mut self,
        query: &DynamicQuery,
        mut visit: impl FnMut(&Chunk) -> Result,
    ) -> Result {
        let number = self.cache_query(query)?;
        each_chunk(&mut self.store, number, &mut visit)
    }

    #[inline]
    pub(crate) fn cache_query(&mut self, query: &DynamicQuery) -> Result<usize> {
        let terms = query.terms.iter().map(|(name, term)| Ok((self.named(name)?.0, *term)));
        self.store.cache_dynamic_query(terms.collect::<Result<_>>()?)
    }

    /// Visits the tables that a query matches and that have entities, in the order of iteration, and fetches nothing. The
    /// query may not name a sparse component.
    pub fn for_each_mirrored<E: From<Error>>(
        &mut self,
        query: &DynamicQuery,
        mut visit: impl FnMut(&mut MirroredTable) -> Result<(), E>,
    ) -> Result<(), E> {
        for (name, _) in &query.terms {
            let descriptor = self.descriptor(name)?;
            if descriptor.storage() == StorageKind::Sparse {
                let cause = Cause::new("it is sparse, and only tables are mirrored");
                return Err(Error::Mirror { component: descriptor.type_name(), cause }.into());
            }
        }
        let (number, mut result) = (self.cache_query(query)?, Ok(()));
        self.store.each_mirrored(&[number], &mut |table, _| {
            result = visit(table);
            result.is_ok()
        });
        result
    }
}
