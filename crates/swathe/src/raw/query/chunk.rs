//! Queries whose components are only known at run time.

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::TableContext;
use crate::raw::storage::{ComponentRegistry, Location, Store, Table, runs};
use crate::raw::types::{BLOCK_ROWS, Descriptor, Invariant, Run, StorageKind};
use crate::{Entity, Error, Name, Result};

/// Neighbouring entities that a [`DynamicQuery`](crate::query::DynamicQuery) matches.
pub struct Chunk<'a> {
    context: TableContext<'a>,
    registry: &'a ComponentRegistry,
    rows: Range<usize>,
    /// Its views may overlap, so they have to stay on one thread.
    local: PhantomData<*mut ()>,
}

/// Calls `visit` for the chunks of a cached dynamic query, in the order of iteration, until it fails.
#[inline]
pub fn each_chunk(
    store: &mut Store,
    query: usize,
    visit: &mut dyn FnMut(&Chunk) -> Result,
) -> Result {
    store.refresh_query(query);
    let (tables, query, window) = (&store.tables, &store.queries.all[query], store.window());
    query.download(tables)?;
    let context = |&table| TableContext { tables, query, table, window };
    // SAFETY: the query is fresh and downloaded, its tables match, and we have the whole store.
    query.order.iter().map(context).try_for_each(|context| unsafe {
        chunks(context, &store.registry, 0..tables[context.table].len(), visit)
    })
}

/// # Safety
/// The context's query is downloaded and matches its table, which has the rows, and its access to them is granted.
#[inline]
pub(in crate::raw) unsafe fn chunks(
    context: TableContext,
    registry: &ComponentRegistry,
    mut rows: Range<usize>,
    visit: &mut dyn FnMut(&Chunk) -> Result,
) -> Result {
    let table = &context.tables[context.table];
    let storages = || context.query.values().map(|(id, _)| registry.descriptor(id).storage());
    let uses = |kind| storages().any(|storage| storage == kind);
    let unit = if uses(StorageKind::Sparse) {
        1
    } else if uses(StorageKind::Split) {
        BLOCK_ROWS
    } else {
        usize::MAX
    };
    let masked = !table.masks.is_empty();
    let passes = |row: &usize| !masked || context.query.filter.matches_row(table, *row);
    while let Some(start) = rows.clone().find(passes) {
        let end = rows.end.min((start - start % unit).saturating_add(unit));
        rows.start =
            if masked { (start..end).find(|row| !passes(row)).unwrap_or(end) } else { end };
        visit(&Chunk { context, registry, rows: start..rows.start, local: PhantomData })?;
    }
    Ok(())
}

impl Chunk<'_> {
    /// The entities. There is at least one.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.context.tables[self.context.table].entities[self.rows.clone()]
    }

    /// Whether they have a component that the query reads or writes, which matters if it is optional.
    #[inline]
    pub fn has(&self, component: &str) -> bool {
        self.find(component, false).is_ok()
    }

    /// One field of a component that the query reads or writes.
    pub fn field<F: Copy + 'static>(
        &self,
        component: &str,
        path: &str,
    ) -> Result<FieldView<'_, F>> {
        self.view(component, path, false)
    }

    /// One field of a component that the query writes. All its values count as changed.
    pub fn field_mut<F: Copy + 'static>(
        &self,
        component: &str,
        path: &str,
    ) -> Result<FieldViewMut<'_, F>> {
        self.view(component, path, true).map(FieldViewMut)
    }

    /// The memory of each component that the query reads or writes, in the query's order, for another language. One that
    /// they lack is `None`. All the values of one that is written count as changed.
    #[inline]
    pub fn columns(&self) -> impl Iterator<Item = Option<RawColumn<'_>>> {
        let (TableContext { tables, query, table, window }, entity) =
            (self.context, self.entities()[0]);
        query.values().map(move |(id, write)| {
            let at = Location { table, row: self.rows.start as u32 };
            let (holder, column, first) = tables.find(id, entity, at)?;
            if write {
                holder.stamps[column].write(first..first + self.rows.len(), true, window.now);
            }
            let (descriptor, data) =
                (&**holder.columns[column].descriptor(), holder.columns[column].data());
            let lane = if descriptor.is_split() { first % BLOCK_ROWS } else { 0 };
            Some(RawColumn {
                descriptor,
                data: data.wrapping_add((first - lane) * descriptor.layout().size()),
                lane,
                write,
            })
        })
    }

    #[inline]
    fn find(&self, name: &str, write: bool) -> Result<(&Table, usize, usize)> {
        let (TableContext { tables, query, table, .. }, entity) =
            (self.context, self.entities()[0]);
        let id = self.registry.resolve(name)?;
        if !query.values().any(|(used, writes)| used == id && writes >= write) {
            return Err(Error::NotInQuery {
                component: self.registry.descriptor(id).type_name(),
                write,
            });
        }
        let at = Location { table, row: self.rows.start as u32 };
        tables.find(id, entity, at).ok_or_else(|| self.registry.missing(entity, id))
    }

    fn view<F: 'static>(
        &self,
        component: &str,
        path: &str,
        write: bool,
    ) -> Result<FieldView<'_, F>> {
        let (holder, column, first) = self.find(component, write)?;
        let (descriptor, rows) =
            (holder.columns[column].descriptor(), first..first + self.rows.len());
        let field = descriptor.typed_field(path, |field| field.is::<F>(), Name::of::<F>())?;
        if write {
            holder.stamps[column].write(rows.clone(), true, self.context.window.now);
        }
        // A chunk lies within one block if the component is split, and is one row if it is sparse.
        let run =
            runs(holder.columns[column].data(), descriptor, field, rows).next().expect("a row");
        Ok(FieldView { run, borrow: PhantomData })
    }
}

/// Where the values of a [`Chunk`] lie, for as long as that is borrowed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawColumn<'a> {
    /// What they are.
    pub descriptor: &'a Descriptor,
    /// The first of an array of values. For a split component it is their block, in which the field at `offset` has its
    /// array at `offset * BLOCK_ROWS`.
    pub data: *mut u8,
    /// The place of the first entity in each array of a split block.
    pub lane: usize,
    /// Whether they may be written.
    pub write: bool,
}

/// Read access to one field of the entities of a [`Chunk`]. Values are copied out.
pub struct FieldView<'a, F> {
    /// Places of type `F` that the chunk may use. No reference to one is ever made.
    run: Run,
    borrow: PhantomData<(&'a (), Invariant<F>)>,
}

impl<F: Copy> FieldView<'_, F> {
    #[inline]
    #[track_caller]
    fn place(&self, row: usize) -> *mut F {
        assert!(row < self.run.len, "row {row} is outside a chunk of {} rows", self.run.len);
        self.run.first.wrapping_add(row * self.run.stride).cast()
    }

    /// The value of the entity with this place in the chunk.
    ///
    /// # Panics
    /// If there is no such entity.
    #[inline]
    #[track_caller]
    pub fn get(&self, row: usize) -> F {
        // SAFETY: the place holds an `F` that the query reads. Views make no reference to it, and stay on one thread.
        unsafe { self.place(row).read() }
    }

    /// The value of each entity.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = F> {
        (0..self.run.len).map(|row| self.get(row))
    }
}

/// Write access to one field of the entities of a [`Chunk`]. Like a `Cell`, it needs no `&mut`.
pub struct FieldViewMut<'a, F>(FieldView<'a, F>);

impl<F: Copy> FieldViewMut<'_, F> {
    /// Overwrites a value. It panics as [`get`](FieldView::get) does.
    #[inline]
    #[track_caller]
    pub fn set(&self, row: usize, value: F) {
        // SAFETY: as for `get`, and the query writes it.
        unsafe { self.0.place(row).write(value) }
    }
}

impl<'a, F> Deref for FieldViewMut<'a, F> {
    type Target = FieldView<'a, F>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
