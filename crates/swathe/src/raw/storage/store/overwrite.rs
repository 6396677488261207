//! A spawn and then a despawn in one table, which come to writing over a row.
//!
//! The despawn frees the slot that the next spawn takes. So in a run of them, each new id but the first follows from the
//! entity before it, and threads can work the ids out apart.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

use super::Store;
use crate::raw::cpu::prefetch_line;
use crate::raw::storage::{Bundle, Location, NOWHERE, Parts, Table};
use crate::raw::types::Row;
use crate::{Entity, Executor, Result};

/// The rows that a thread prefetches, and then writes, at a time.
const RUN: usize = 256;

/// Memory for the next run.
#[derive(Default)]
pub struct Buffers {
    rows: Vec<(Entity, u32)>,
    /// For each type of parts, a `Vec` of `Option`s of them.
    values: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

/// Entities of one table that can be overwritten together. It borrows the store, so they stay as they were found.
pub struct Overwritable<'a, B> {
    /// The rows in its buffers ascend, so no entity is there twice. None has the last generation.
    store: &'a mut Store,
    table: u32,
    /// Invariant, since a subtype may have other parts, and so another table.
    bundle: std::marker::PhantomData<fn(B) -> B>,
}

/// The columns and the ids of a table.
struct Destination<T>(T, *mut Entity);

// SAFETY: each thread keeps to its own rows, and components are `Send`.
unsafe impl<T> Sync for Destination<T> {}

impl Table {
    fn is_plain<P: Parts>(&self) -> bool {
        !(P::SPARSE || self.needs_drop || self.has_row_metadata)
    }
}

impl Store {
    /// Does what `spawn` and then `despawn` would, if that comes to overwriting the entity's row. Otherwise it gives the
    /// bundle back.
    #[inline]
    pub fn overwrite<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<Option<B>> {
        let Self { ids, tables, registry, insertions, .. } = self;
        let edge = insertions.get::<B>(tables, registry, NOWHERE)?;
        let (now, table) = (tables.now_mut(), &mut tables[edge.target]);
        let plain = table.is_plain::<B::Parts>();
        let Some(at) = ids.locate(entity).filter(|at| plain && at.table == edge.target) else {
            return Ok(Some(bundle));
        };
        let (parts, row) = (bundle.into_parts(), at.row as usize);
        ids.reserve(1)?;
        table.entities[row] = ids.allocate(at);
        ids.release(entity);
        table.touch(row, now);
        // SAFETY: the edge is this bundle's, and from the root its parts fill every column of the row. We have the
        // table alone, and the old values have no destructors.
        unsafe {
            parts.replace(
                edge.targets::<B::Parts>(tables, (edge.target, true), |_, _| {
                    panic!("a sparse part")
                }),
                Row::new(row),
            )
        };
        Ok(None)
    }

    /// The first of some entities, for as long as `overwrite` would accept them and their rows ascend.
    pub fn overwritable<B: Bundle>(
        &mut self,
        entities: impl Iterator<Item = Entity>,
        executor: &Executor,
    ) -> Option<Overwritable<'_, B>> {
        let Self {
            ids, tables, registry, insertions, overwrite_buffers: Buffers { rows, .. }, ..
        } = self;
        let table = insertions.get::<B>(tables, registry, NOWHERE).ok()?.target;
        (tables[table].is_plain::<B::Parts>() && ids.reserve(1).is_ok()).then_some(())?;
        rows.clear();
        rows.extend(entities.map(|entity| (entity, u32::MAX)));
        executor.for_each_chunk(rows, 2 * RUN, |_, rows| {
            for (entity, row) in rows {
                let fits = |at: &Location| at.table == table && entity.generation() < u32::MAX;
                *row = ids.locate(*entity).filter(fits).map_or(u32::MAX, |at| at.row);
            }
        });
        let mut least = 0;
        let ascends = |&&(_, row): &&(Entity, u32)| {
            row != u32::MAX && row >= std::mem::replace(&mut least, row + 1)
        };
        rows.truncate(rows.iter().take_while(ascends).count());
        let bundle = std::marker::PhantomData;
        (!rows.is_empty()).then_some(Overwritable { store: self, table, bundle })
    }
}

impl<B: Bundle> Overwritable<'_, B> {
    /// It is never zero.
    pub fn len(&self) -> usize {
        self.store.overwrite_buffers.rows.len()
    }

    /// Does what `overwrite` would for each in turn.
    ///
    /// # Panics
    /// Before any change, unless there is a bundle for each.
    pub fn overwrite(self, bundles: impl Iterator<Item = B>, executor: &Executor) {
        let Store { ids, tables, registry, insertions, overwrite_buffers, .. } = self.store;
        let (table, Buffers { rows, values }) = (self.table, overwrite_buffers);
        let new = || Box::new(Vec::<Option<B::Parts>>::new()) as _;
        let values = values.entry(TypeId::of::<B::Parts>()).or_insert_with(new);
        let values: &mut Vec<Option<B::Parts>> =
            values.downcast_mut().expect("it is filed by type");
        values.clear();
        values.extend(bundles.map(|bundle| Some(bundle.into_parts())));
        assert!(values.len() == rows.len(), "a bundle for each entity");
        let edge = insertions.get::<B>(tables, registry, NOWHERE).expect("it was found");
        let targets =
            edge.targets::<B::Parts>(tables, (table, true), |_, _| panic!("a sparse part"));
        let first = ids.allocate(Location { table, row: rows[0].1 });
        let (now, table) = (tables.now_mut(), &mut tables[table]);
        let (to, slots) = (&Destination(targets, table.entities.as_mut_ptr()), ids.row_writer());
        let columns = &table.columns;
        executor.finish_each_chunk(values, RUN, |start, values| {
            for &(_, row) in &rows[start..start + values.len()] {
                prefetch_line(to.1.wrapping_add(row as usize).addr());
                columns.iter().for_each(|column| column.prefetch(row as usize));
            }
            for (number, value) in (start..).zip(values) {
                let Some(parts) = value.take() else { continue };
                let row = rows[number].1;
                // SAFETY: as in `Store::overwrite`. The entities are alive and differ, so only this turn uses this row, and the
                // slot of the entity before. That slot has generations left.
                unsafe {
                    let before = number.checked_sub(1).map(|before| rows[before].0);
                    *to.1.add(row as usize) = before.map_or(first, |old| slots.renew(old, row));
                    parts.replace(to.0, Row::new(row as usize));
                }
            }
        });
        ids.release(rows[rows.len() - 1].0);
        rows.iter().for_each(|&(_, row)| table.touch(row as usize, now));
    }
}
