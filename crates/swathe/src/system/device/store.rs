//! The world, as far as a device sees it.

use crate::raw::query::{QueryData, QueryFilter, QueryKey};
use crate::raw::storage::{MirroredTable, QueryType, Store};
use crate::{Error, Executor, Query, Resource, Result};

pub struct DeviceStore<'a> {
    pub(crate) store: &'a mut Store,
    pub(crate) executor: &'a Executor,
}

impl DeviceStore<'_> {
    pub fn resource<T: Resource>(&self) -> Option<&T> {
        self.store.cells.resource()
    }

    /// One more than the greatest index that an entity may have.
    pub fn slots(&self) -> usize {
        self.store.ids().slots()
    }

    /// Visits the tables that have entities and match any of some queries, in the order of iteration. Each comes with
    /// whether it matches each query.
    pub fn each_table<E: From<Error>>(
        &mut self,
        queries: &[QueryType],
        mut visit: impl FnMut(&mut MirroredTable, &[bool]) -> Result<(), E>,
    ) -> Result<(), E> {
        let numbers = queries
            .iter()
            .map(|&query| self.store.cache_query(query))
            .collect::<Result<Vec<_>>>()?;
        let mut result = Ok(());
        self.store.each_mirrored(&numbers, &mut |table, matches| {
            result = visit(table, matches);
            result.is_ok()
        });
        result
    }

    pub(super) fn query<D: QueryData + 'static, F: QueryFilter + 'static>(
        &mut self,
    ) -> Result<Query<'_, D, F>> {
        Ok(Query::new(QueryKey::new(self.store)?.view(self.store)?, self.executor))
    }
}
