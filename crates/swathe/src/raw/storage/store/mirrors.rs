//! Downloads what an operation will need from the mirrors before it starts, so that it cannot fail half way.

use rustc_hash::FxHashMap;

use super::Store;
use crate::raw::storage::{MirroredTable, Table, Term};
use crate::raw::types::StorageKind;
use crate::{Entity, Name, Result};

impl Store {
    /// Precedes any use of all the values, so that a failure is an error and not a panic.
    #[inline]
    pub fn download_all(&self) -> Result {
        let mut tables = self.tables.mirrored.iter().map(|&table| &self.tables[table]);
        tables.try_for_each(|table| table.download_rows(0..table.len()))
    }

    /// Precedes an operation of several steps in which entities leave their tables, so that it cannot fail half way. The
    /// values of those that `end` are not needed, if they are [abandoned](Self::abandon).
    #[inline]
    pub fn download_for_moves(
        &self,
        leavers: impl IntoIterator<Item = Entity>,
        end: &dyn Fn(Entity) -> bool,
    ) -> Result {
        if self.tables.mirrored.is_empty() {
            return Ok(());
        }
        let download = |table: &Table, row: usize| {
            if end(table.entities[row]) { Ok(()) } else { table.download_rows(row..row + 1) }
        };
        let mut counts = FxHashMap::<u32, usize>::default();
        for at in leavers.into_iter().filter_map(|entity| self.ids.locate(entity)) {
            let (table, count) = (&self.tables[at.table], counts.entry(at.table).or_default());
            *count += 1;
            download(table, at.row as usize)
                .and(download(table, table.len().saturating_sub(*count)))?;
        }
        Ok(())
    }

    /// Precedes the end of some entities whose values nothing will read again.
    #[inline]
    pub fn abandon(&mut self, entities: &[Entity]) {
        if !self.tables.mirrored.is_empty() {
            for at in entities.iter().filter_map(|&entity| self.ids.locate(entity)) {
                let (table, row) = (&mut self.tables[at.table], at.row as usize);
                table.overwritten(0..table.columns.len(), row..row + 1);
            }
        }
    }

    /// Visits the tables that have entities and match any of some queries, until `visit` returns `false`. Each comes with
    /// whether it matches each query.
    #[inline]
    pub fn each_mirrored(
        &mut self,
        wanted: &[usize],
        visit: &mut dyn FnMut(&mut MirroredTable, &[bool]) -> bool,
    ) {
        self.tables.drop_idle_mirrors();
        wanted.iter().for_each(|&query| self.refresh_query(query));
        let (now, Self { tables, queries, registry, .. }) = (self.tables.advance(), self);
        let mut order: Vec<_> =
            wanted.iter().flat_map(|&query| &queries.all[query].order).copied().collect();
        tables.sort(&mut order);
        order.dedup();
        for number in order {
            let matches: Vec<_> = wanted
                .iter()
                .map(|&query| queries.all[query].filter.matches(&tables[number]))
                .collect();
            if tables[number].len() > 0
                && !visit(&mut MirroredTable { tables, number, registry, now }, &matches)
            {
                break;
            }
        }
    }

    /// A component that keeps a query from going by whole tables, and whether that is because it is sparse. Otherwise its changes are
    /// asked for.
    pub fn decided_by_row(&self, query: usize) -> Option<(Name, bool)> {
        self.queries.all[query].terms.iter().find_map(|term| {
            let (Term::Column { component, .. } | Term::Marks(component) | Term::Watch(component)) =
                *term
            else {
                return None;
            };
            let descriptor = self.registry.descriptor(component);
            let is_sparse = descriptor.storage() == StorageKind::Sparse;
            (is_sparse || matches!(term, Term::Watch(_)))
                .then(|| (descriptor.type_name(), is_sparse))
        })
    }
}
