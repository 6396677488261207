//! Columns that have a copy on another device, which may be the newer one.
//!
//! A row is *stale* if its mirror has a newer value. Rows go stale only under a `&mut Store`, all that reads or moves a
//! row downloads it first, and a download writes only rows that are stale. So nothing uses a row while a download writes it, even
//! through a `&Store`. What overwrites a row downloads nothing, and marks the row as the column's own.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, PoisonError};

use super::{
    Block, CachedQuery, ComponentRegistry, Encoding, Mirror, StaleRows, Table, Tables, Traffic,
    blocks_of, runs,
};
use crate::executor::lock;
use crate::raw::types::{BLOCK_ROWS, Field};
use crate::{Cause, Entity, Error, Name, Result};

/// The bytes of one field in a block.
const RUN: usize = 4 * BLOCK_ROWS;
/// The most that goes to or from a mirror in one call.
const PIECE: usize = 16 << 20;

/// One for each column, and then one for the ids.
pub type Mirrors = Box<[Option<Mirrored>]>;

pub struct Mirrored {
    mirror: Box<dyn Mirror>,
    /// In a row.
    words: usize,
    /// That of the column's type, unless each field is a number of four bytes.
    encoding: Option<Encoding>,
    /// It has every write that was stamped up to this time.
    version: u64,
    /// If it is clear, no row is stale.
    any_stale: AtomicBool,
    stale: Mutex<StaleRows>,
}

impl Table {
    /// Precedes any use of some rows of a column.
    #[inline(always)]
    pub(in crate::raw) fn download(&self, column: usize, rows: Range<usize>) -> Result {
        if self.mirrors.is_some() {
            self.download_stale(column, rows).map_err(|error| *error)
        } else {
            Ok(())
        }
    }

    /// Precedes any use of whole rows.
    #[inline(always)]
    pub(crate) fn download_rows(&self, rows: Range<usize>) -> Result {
        if self.mirrors.is_some() {
            (0..self.columns.len()).try_for_each(|column| self.download(column, rows.clone()))?;
        }
        Ok(())
    }

    /// Precedes the removal of a row, whose place the last one takes.
    #[inline(always)]
    pub(super) fn download_for_removal(&self, row: usize) -> Result {
        if self.mirrors.is_some() && row + 1 < self.len() {
            self.download_rows(self.len() - 1..self.len())
        } else {
            Ok(())
        }
    }

    /// Precedes the move of a row to another table.
    #[inline(always)]
    pub(super) fn download_for_move(&self, row: usize) -> Result {
        self.download_rows(row..row + 1)?;
        self.download_for_removal(row)
    }

    #[cold]
    fn download_stale(&self, column: usize, rows: Range<usize>) -> Result<(), Box<Error>> {
        let mirrored = self.mirrors.as_ref().and_then(|mirrors| mirrors[column].as_ref());
        let Some(Mirrored { mirror, words, encoding, any_stale, stale, .. }) =
            mirrored.filter(|found| found.any_stale.load(Acquire))
        else {
            return Ok(());
        };
        let (mut stale, len, wanted) = (lock(stale), self.len(), blocks_of(rows.clone()));
        let (all, reach) = (len.div_ceil(BLOCK_ROWS), stale.reach);
        if rows.len() == 1 && stale.is_own(rows.start) {
            return Ok(());
        }
        if !wanted.clone().any(|block| stale.is_stale(block, len)) {
            any_stale.store(wanted != (0..all), Release);
            return Ok(());
        }
        let wanted = wanted.start / reach * reach..wanted.end.next_multiple_of(reach).min(all);
        stale.reach = (2 * reach).min(all.next_power_of_two());

        let (data, descriptor) = (self.columns[column].data(), self.columns[column].descriptor());
        let (size, mut bytes, mut next) = (words * RUN, Vec::new(), wanted.start);
        while let Some(first) = (next..wanted.end).find(|&block| stale.is_stale(block, len)) {
            let most = wanted.end.min(first + PIECE.div_ceil(size));
            next = (first..most).rfind(|&block| stale.is_stale(block, len)).unwrap_or(first) + 1;
            bytes.resize((next - first) * size, 0);
            mirror
                .read(first, &mut bytes)
                .map_err(|cause| Error::Mirror { component: descriptor.type_name(), cause })?;
            Traffic::record(0.0, 0, bytes.len());
            for (block, bytes) in (first..next).zip(bytes.chunks(size)) {
                let put = |rows: Range<usize>| {
                    if let Some(encoding) = encoding {
                        // SAFETY: the table has these rows, and they are stale, so nothing uses them until the lock is released.
                        // `update_with` has checked the type.
                        return unsafe { (encoding.scatter)(data, rows, bytes) };
                    }
                    for (field, run) in descriptor.fields().iter().zip(bytes.chunks(RUN)) {
                        let mut run = &run[4 * (rows.start % BLOCK_ROWS)..];
                        // SAFETY: the table has these rows, and they are stale, so nothing uses them until the lock
                        // is released. Without an encoding, each field is a number of four bytes.
                        runs(data, descriptor, field, rows.clone())
                            .for_each(|places| unsafe { places.scatter(4, &mut run) });
                    }
                };
                match stale.block(block) {
                    Block::Fresh => continue,
                    Block::Stale => put(block * BLOCK_ROWS..len.min((block + 1) * BLOCK_ROWS)),
                    Block::Mixed => stale.rows(block, len, false).for_each(|row| put(row..row + 1)),
                }
                stale.catch_up(block);
            }
        }
        any_stale.store(wanted != (0..all), Release);
        Ok(())
    }

    /// Follows a write of some rows of some columns that did not read them.
    #[inline(always)]
    pub(super) fn overwritten(&mut self, columns: Range<usize>, rows: Range<usize>) {
        #[cold]
        fn mark(mirrors: &mut [Option<Mirrored>], rows: Range<usize>) {
            for Mirrored { stale, .. } in mirrors.iter_mut().flatten() {
                stale.get_mut().unwrap_or_else(PoisonError::into_inner).overwrite(rows.clone());
            }
        }
        if let Some(mirrors) = &mut self.mirrors {
            mark(&mut mirrors[columns], rows);
        }
    }

    /// Appends each field of some rows that are not stale, padded to `pad` bytes. The ids have two: the index and the generation.
    #[inline]
    fn gather(&self, column: usize, rows: Range<usize>, pad: usize, bytes: &mut Vec<u8>) {
        let (start, entities) = (bytes.len(), &self.entities[rows.clone()]);
        let encoding = self.mirrors.as_ref().and_then(|mirrors| mirrors[column].as_ref()?.encoding);
        let Some(column) = self.columns.get(column) else {
            bytes.extend(entities.iter().flat_map(|entity| entity.index().to_ne_bytes()));
            bytes.resize(start + pad, 0);
            bytes.extend(entities.iter().flat_map(|entity| entity.generation().to_ne_bytes()));
            return bytes.resize(start + 2 * pad, 0);
        };
        if let Some(Encoding { words, gather, .. }) = encoding {
            bytes.resize(start + words * pad, 0);
            // SAFETY: the table has these rows, the caller has it alone, and `update_with` has checked the type.
            return unsafe { gather(column.data(), rows, pad, &mut bytes[start..]) };
        }
        for (place, field) in column.descriptor().fields().iter().enumerate() {
            // SAFETY: the table has these rows, the caller has it alone, and without an encoding each field is a number of four bytes.
            runs(column.data(), column.descriptor(), field, rows.clone())
                .for_each(|run| unsafe { run.gather(4, bytes) });
            bytes.resize(start + (place + 1) * pad, 0);
        }
    }

    /// Sends a mirror what was written since its version.
    #[inline]
    fn upload(&mut self, column: usize, now: u64) -> Result<(), Cause> {
        let (len, since) = (self.len(), self.mirrored(column).version);
        self.mirrored(column).mirror.reserve(len)?;
        let (mut first, mut whole, mut rows, mut single) = (0, Vec::new(), Vec::new(), Vec::new());
        for block in 0..=len.div_ceil(BLOCK_ROWS) {
            let span = block * BLOCK_ROWS..len.min((block + 1) * BLOCK_ROWS);
            let version = || {
                if column < self.columns.len() {
                    self.version(column, block)
                } else {
                    self.arrivals[block]
                }
            };
            let mut state = Block::Stale;
            if !span.is_empty() && version() > since {
                let stale =
                    self.mirrored(column).stale.get_mut().unwrap_or_else(PoisonError::into_inner);
                state = stale.block(block);
                if state == Block::Mixed {
                    rows.extend(stale.rows(block, len, true).map(|row| row as u32));
                }
            }
            if !whole.is_empty() && (state != Block::Fresh || whole.len() >= PIECE) {
                self.mirrored(column).mirror.write(first, &whole)?;
                Traffic::record(0.0, whole.len(), 0);
                whole.clear();
            }
            if state == Block::Fresh {
                first = if whole.is_empty() { block } else { first };
                self.gather(column, span, RUN, &mut whole);
            }
        }
        let size = self.mirrored(column).words;
        for rows in rows.chunks(PIECE.div_ceil(4 * size)) {
            single.clear();
            rows.iter().for_each(|&row| {
                self.gather(column, row as usize..row as usize + 1, 4, &mut single)
            });
            self.mirrored(column).mirror.write_rows(rows, &single)?;
            Traffic::record(0.0, single.len() + size_of_val(rows), 0);
        }
        self.mirrored(column).version = now;
        Ok(())
    }

    #[inline]
    fn mirrored(&mut self, column: usize) -> &mut Mirrored {
        self.mirrors
            .as_mut()
            .and_then(|mirrors| mirrors[column].as_mut())
            .expect("the column has a mirror")
    }
}

impl CachedQuery {
    /// Precedes any use of its values.
    #[inline(always)]
    pub(in crate::raw) fn download(&self, tables: &Tables) -> Result {
        if tables.mirrored.is_empty() { Ok(()) } else { self.download_stale(tables) }
    }

    #[cold]
    fn download_stale(&self, tables: &Tables) -> Result {
        for table in
            self.order.iter().map(|&table| &tables[table]).filter(|table| table.mirrors.is_some())
        {
            let mut columns = self.values().filter_map(|(component, _)| table.column_of(component));
            columns.try_for_each(|column| table.download(column, 0..table.len()))?;
        }
        Ok(())
    }
}

impl Tables {
    /// Drops the mirrors of empty tables. That runs user code, so it comes before a change and not within one.
    #[inline]
    pub(super) fn drop_idle_mirrors(&mut self) {
        let Self { tables, mirrored, .. } = self;
        let idle =
            mirrored.extract_if(.., |table| tables[*table as usize].len() == 0).collect::<Vec<_>>();
        drop(
            idle.into_iter().map(|table| tables[table as usize].mirrors.take()).collect::<Vec<_>>(),
        );
    }
}

/// A table that [`World::for_each_mirrored`](crate::World::for_each_mirrored) visits.
pub struct MirroredTable<'a> {
    pub(super) tables: &'a mut Tables,
    pub(super) number: u32,
    pub(super) registry: &'a ComponentRegistry,
    pub(super) now: u64,
}

impl MirroredTable<'_> {
    /// The entities, by row. There is at least one.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        self.tables[self.number].entities()
    }

    #[inline]
    fn column(&self, component: &str) -> Result<usize> {
        let id = self.registry.resolve(component)?;
        self.tables[self.number]
            .column_of(id)
            .ok_or_else(|| self.registry.missing(self.entities()[0], id))
    }

    /// Brings the mirror of a component up to date, or with `None` that of the entities' indices and generations, and returns it.
    ///
    /// If there is none that `keep` accepts, `make` is given the number of fields, and makes one. What only an earlier
    /// mirror had is downloaded first. Each field has to be an `f32`, an `i32` or a `u32`, and the component may have no destructor.
    pub fn update<M: Mirror>(
        &mut self,
        component: Option<&str>,
        keep: impl FnOnce(&M) -> bool,
        make: impl FnOnce(usize) -> M,
    ) -> Result<&M> {
        self.update_with(component, None, keep, make)
    }

    /// Whether the table has a component.
    #[doc(hidden)]
    pub fn has(&self, component: &str) -> bool {
        self.registry
            .resolve(component)
            .is_ok_and(|id| self.tables[self.number].column_of(id).is_some())
    }

    /// Like `update`. With an encoding, the component may have any fields.
    #[doc(hidden)]
    pub fn update_with<M: Mirror>(
        &mut self,
        component: Option<&str>,
        encoding: Option<Encoding>,
        keep: impl FnOnce(&M) -> bool,
        make: impl FnOnce(usize) -> M,
    ) -> Result<&M> {
        let count = self.tables[self.number].columns.len();
        let column = component.map_or(Ok(count), |component| self.column(component))?;
        let Tables { tables, mirrored, .. } = &mut *self.tables;
        let table = &mut tables[self.number as usize];
        let descriptor = table.columns.get(column).map(|column| column.descriptor().clone());
        let name = || {
            descriptor.as_ref().map_or(Name::of::<Entity>(), |descriptor| descriptor.type_name())
        };
        let known = table.mirrors.as_ref().and_then(|mirrors| mirrors[column].as_ref());
        if !known.and_then(|known| (&*known.mirror as &dyn Any).downcast_ref()).is_some_and(keep) {
            let fields = descriptor.as_ref().map(|descriptor| descriptor.fields());
            let is_word = |field: &Field| field.is_number() && field.size() == 4;
            let is_plain =
                fields.is_none_or(|fields| !fields.is_empty() && fields.iter().all(is_word));
            let ty = descriptor.as_ref().and_then(|descriptor| descriptor.type_id);
            let encoding = encoding
                .filter(|encoding| !is_plain && Some(encoding.ty) == ty && encoding.words > 0);
            if !is_plain && encoding.is_none() {
                let cause =
                    Cause::new("it needs fields, and each has to be an `f32`, an `i32` or a `u32`");
                return Err(Error::Mirror { component: name(), cause });
            }
            if descriptor.as_ref().is_some_and(|descriptor| descriptor.drop_fn().is_some()) {
                return Err(Error::Mirror {
                    component: name(),
                    cause: Cause::new("it has a destructor"),
                });
            }
            table.download(column, 0..table.len())?;
            let words = encoding.map_or(fields.map_or(2, <[_]>::len), |encoding| encoding.words);
            let mirror = Box::new(make(words));
            mirrored.extend(table.mirrors.is_none().then_some(self.number));
            let mirrors = table.mirrors.get_or_insert_with(|| (0..=count).map(|_| None).collect());
            mirrors[column] = Some(Mirrored {
                mirror,
                words,
                encoding,
                version: 0,
                any_stale: false.into(),
                stale: Mutex::default(),
            });
        }
        table
            .upload(column, self.now)
            .map_err(|cause| Error::Mirror { component: name(), cause })?;
        Ok((&*table.mirrored(column).mirror as &dyn Any).downcast_ref().expect("it was checked"))
    }

    /// Says that the mirror of a component, which was up to date, has been written. Every value then counts as changed,
    /// and is downloaded when it is next used.
    ///
    /// # Panics
    /// If the component has no mirror, or has been changed since that was updated.
    #[inline]
    pub fn written(&mut self, component: &str) -> Result {
        let (column, now) = (self.column(component)?, self.now);
        let table = &mut self.tables[self.number];
        let (len, sent) = (table.len(), table.mirrored(column).version);
        assert!(
            blocks_of(0..len).all(|block| table.version(column, block) <= sent),
            "the mirror was not up to date"
        );
        let Mirrored { version, any_stale, stale, .. } = table.mirrored(column);
        stale.get_mut().unwrap_or_else(PoisonError::into_inner).mark_all_stale(len);
        (*version, *any_stale.get_mut()) = (now, true);
        match &table.stamps[column] {
            stamps if stamps.rows.is_some() => stamps.write(0..len, true, now),
            stamps => stamps.touch_all(now),
        }
        Ok(())
    }
}
