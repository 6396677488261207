//! An owned list of components whose type is erased.

use std::ops::Range;
use std::sync::Arc;

use super::{Column, Rows, RowsMut, copy_rows, runs};
use crate::raw::types::{Descriptor, Staged};
use crate::reflect::{Fault, opaque};
use crate::{Entity, Error, Result};

/// Values of one component that belong to no entity yet. [`World::values`](crate::World::values)
/// makes them, and has an example.
pub struct Values {
    /// Rows `0..len` are initialised, and there is room for `capacity`.
    pub(in crate::raw) column: Column,
    pub(in crate::raw) len: usize,
    capacity: usize,
}

/// The values of one field.
pub enum FieldValues<'a> {
    Staged(Staged),
    /// The bytes of numbers, as they lie in memory.
    Numbers(&'a [u8]),
}

impl Values {
    /// An empty list of a type.
    pub(crate) fn new(descriptor: &Arc<Descriptor>) -> Self {
        Self { column: Column::new(descriptor.clone()), len: 0, capacity: 0 }
    }

    /// `count` values of the type's `Default`, if it has one.
    #[inline]
    pub(crate) fn defaults(descriptor: &Arc<Descriptor>, count: usize) -> Option<Self> {
        let (write, mut values) = (descriptor.default?, Self::new(descriptor));
        values.reserve(count);
        while values.len < count {
            // SAFETY: the function is that of this column's type, and the row is a spare one.
            unsafe { write(values.column.data(), values.len) };
            values.len += 1;
        }
        Some(values)
    }

    /// Puts `count` values together from a list for each field.
    #[inline]
    pub(crate) fn assemble(
        descriptor: &Arc<Descriptor>,
        count: usize,
        mut lists: Vec<FieldValues>,
    ) -> Result<Self, Fault> {
        if let Some(name) = descriptor.token {
            return Err(opaque(name));
        }
        let (fields, mut values) = (descriptor.fields(), Self::new(descriptor));
        let fits = fields.iter().zip(&lists).all(|(field, list)| match list {
            FieldValues::Staged(list) => field.accepts(list) && list.len() == count,
            FieldValues::Numbers(bytes) => {
                field.is_number() && Some(bytes.len()) == count.checked_mul(field.size())
            }
        });
        assert!(fits && fields.len() == lists.len(), "the lists are not those of the fields");
        values.reserve(count);
        for (field, list) in fields.iter().zip(&mut lists) {
            let mut runs = runs(values.column.data(), descriptor, field, 0..count);
            // SAFETY: the runs are this field's in `count` spare rows, and the list has that many values. Any
            // bytes are a valid number.
            unsafe {
                match list {
                    FieldValues::Staged(list) => list.put(&mut runs, false),
                    FieldValues::Numbers(bytes) => {
                        runs.for_each(|run| run.scatter(field.size(), bytes))
                    }
                }
            }
        }
        // By `Reflect`, the fields are all that there is to a value.
        values.len = count;
        Ok(values)
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// What they are.
    #[inline]
    pub fn descriptor(&self) -> &Descriptor {
        self.column.descriptor()
    }

    /// What they are, in the form that a registry adopts.
    #[inline]
    pub(crate) fn shared_descriptor(&self) -> &Arc<Descriptor> {
        self.column.descriptor()
    }

    /// Read access to the values.
    #[inline]
    pub(crate) fn rows(&self) -> Rows<'_> {
        // SAFETY: the rows are initialised, and borrowed.
        unsafe { self.column.rows(self.len) }
    }

    /// Write access to the values.
    #[inline]
    pub(crate) fn rows_mut(&mut self) -> RowsMut<'_> {
        // SAFETY: the rows are borrowed for writing.
        unsafe { RowsMut::new(self.rows()) }
    }

    /// Makes room for `count` more.
    pub(in crate::raw) fn reserve(&mut self, count: usize) {
        if count > self.capacity - self.len {
            let capacity = self.len.saturating_add(count).max(self.capacity.saturating_mul(2));
            self.column.resize(capacity);
            self.capacity = capacity;
        }
    }

    /// # Safety
    /// `from` is a column of this type that has `rows`, which may be read. The caller forgets them,
    /// unless the type is copied by its bits.
    pub(super) unsafe fn push_bits(&mut self, from: *mut u8, rows: Range<usize>) {
        self.reserve(rows.len());
        let first = self.len;
        self.len += rows.len();
        // SAFETY: the new rows were spare ones.
        unsafe { copy_rows(self.column.descriptor(), from, rows, self.column.data(), first) };
    }

    /// Adds a copy of each of `rows`. If a `clone` panics, the copies so far stay.
    pub(crate) fn push_copies(&mut self, from: Rows, rows: Range<usize>) -> Result {
        assert!(from.descriptor().is_same(self.descriptor()) && rows.end <= from.len());
        // SAFETY: the rows are of this type, and may be read.
        unsafe { self.copy_from(from.data, rows) }
    }

    /// A list with a copy of each row. Fails if the type cannot be copied.
    pub(crate) fn copy_of(from: Rows, descriptor: &Arc<Descriptor>) -> Result<Self> {
        let mut values = Self::new(descriptor);
        values.push_copies(from, 0..from.len()).map(|()| values)
    }

    /// `None` unless they are of the type `T`, stored whole.
    pub(crate) fn into_vec<T: 'static>(mut self) -> Option<Vec<T>> {
        (self.descriptor().is::<T>() && !self.descriptor().is_split()).then_some(())?;
        let (data, len) = (self.column.data().cast::<T>(), std::mem::take(&mut self.len));
        // SAFETY: the rows are an array of `T`, and the list has just forgotten them.
        Some((0..len).map(|row| unsafe { data.add(row).read() }).collect())
    }

    /// Makes the list `times` as long, with copies of what it holds.
    #[inline]
    pub(crate) fn repeat(&mut self, times: usize) -> Result {
        let total = self.len.checked_mul(times).ok_or(Error::TooManyEntities)?;
        self.reserve(total.saturating_sub(self.len));
        while self.len < total {
            // SAFETY: the rows are our own, and there is room, so they will not move.
            unsafe { self.copy_from(self.column.data(), 0..self.len.min(total - self.len))? };
        }
        Ok(())
    }

    /// # Safety
    /// `from` is a column of this type that has `rows`, which may be read throughout.
    unsafe fn copy_from(&mut self, from: *mut u8, rows: Range<usize>) -> Result {
        let (size, clone) = (self.descriptor().layout().size(), self.descriptor().copier()?);
        self.reserve(rows.len());
        // SAFETY: a type that is not copied by its bits is stored whole. Each copy goes to a spare
        // row, which counts once it is written.
        unsafe {
            let Some(clone) = clone else {
                self.push_bits(from, rows);
                return Ok(());
            };
            for row in rows {
                clone(from.add(row * size), self.column.data().add(self.len * size));
                self.len += 1;
            }
        }
        Ok(())
    }

    /// Gives up the memory, and forgets the values in it.
    pub(super) fn take_column(&mut self) -> Column {
        let empty = Column::new(self.shared_descriptor().clone());
        (self.len, self.capacity) = (0, 0);
        std::mem::replace(&mut self.column, empty)
    }

    /// Makes it a list from which values are moved one by one.
    pub(crate) fn feed(mut self) -> Feed {
        Feed { left: 0..std::mem::take(&mut self.len), values: self }
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        // SAFETY: the rows are initialised, and this is their last use.
        unsafe { self.column.drop_rows(0..self.len) };
    }
}

/// [`Values`] that are being taken from the front.
pub struct Feed {
    /// Its own length is zero.
    pub(in crate::raw) values: Values,
    /// The rows that are still initialised.
    pub(in crate::raw) left: Range<usize>,
}

impl Feed {
    /// The type of the values.
    pub fn descriptor(&self) -> &Arc<Descriptor> {
        self.values.shared_descriptor()
    }

    /// See [`Rows::targets`].
    pub fn next_targets(&self) -> Vec<Entity> {
        // SAFETY: only the next row is read, which is initialised if it is in range.
        unsafe { self.values.column.rows(self.left.end) }.targets(self.left.start).to_vec()
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        // SAFETY: the rows are initialised, and this is their last use.
        unsafe { self.values.column.drop_rows(self.left.clone()) };
    }
}
