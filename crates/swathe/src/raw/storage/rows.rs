//! Reads and writes initialised values through their descriptor, with every row and field checked.

use std::marker::PhantomData;
use std::ops::Range;

use crate::raw::types::{BLOCK_ROWS, Descriptor, Field, Outline, Run, Staged};
use crate::reflect::{Decoder, Encoder, FieldKind, Remap, too_deep};
use crate::{Entity, Result, Value};

/// Read access to `len` values, laid out as a column. Fields are named by their place in the
/// descriptor, and a row or a field that is out of range panics.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(in crate::raw) data: *mut u8,
    descriptor: &'a Descriptor,
    len: usize,
}

// SAFETY: it acts as a slice of values that are `Send + Sync`.
unsafe impl Send for Rows<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Rows<'_> {}

impl<'a> Rows<'a> {
    /// # Safety
    /// `data` has room for `len` values of the descriptor. Those that are read through the result are
    /// initialised, and nothing else writes them for `'a`.
    #[inline]
    pub(in crate::raw) unsafe fn new(
        data: *mut u8,
        descriptor: &'a Descriptor,
        len: usize,
    ) -> Self {
        Self { data, descriptor, len }
    }

    /// # Panics
    /// Unless the descriptor is that of `T`, stored whole.
    pub fn of<T: Send + Sync + 'static>(values: &'a [T], descriptor: &'a Descriptor) -> Self {
        assert!(
            descriptor.is::<T>() && !descriptor.is_split(),
            "the descriptor is of another type"
        );
        Self { data: values.as_ptr().cast_mut().cast(), descriptor, len: values.len() }
    }

    /// What encoding each field of some rows would give, if it already lies in memory so.
    #[inline]
    pub fn in_place(self, rows: Range<usize>) -> Option<&'a [u8]> {
        let (fields, size) = (self.descriptor.fields(), self.descriptor.layout().size());
        let packed = fields.iter().try_fold(0, |end, field| {
            (field.is_plain() && field.offset() == end).then(|| end + field.size())
        });
        let block = rows.start.is_multiple_of(BLOCK_ROWS) && rows.len() == BLOCK_ROWS;
        let runs_follow = if self.descriptor.is_split() { block } else { fields.len() == 1 };
        // SAFETY: these rows may be read for `'a`, and their scalars fill them with no padding.
        (packed == Some(size) && runs_follow && rows.start <= rows.end && rows.end <= self.len)
            .then(|| unsafe {
                std::slice::from_raw_parts(self.data.add(rows.start * size), rows.len() * size)
            })
    }

    /// The type of the values.
    #[inline]
    pub fn descriptor(&self) -> &'a Descriptor {
        self.descriptor
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The places of a field of the descriptor in some rows.
    #[inline]
    pub(in crate::raw) fn runs(
        self,
        field: &'a Field,
        rows: Range<usize>,
    ) -> impl Iterator<Item = Run> {
        assert!(rows.end <= self.len, "no such row");
        runs(self.data, self.descriptor, field, rows)
    }

    /// Writes the bytes of one field of each row. An opaque field has none.
    #[inline]
    pub fn encode(self, field: usize, rows: Range<usize>, out: &mut Encoder) {
        let field = &self.descriptor.fields()[field];
        if field.is_plain() {
            // SAFETY: the runs are of this scalar, in rows that may be read.
            self.runs(field, rows)
                .for_each(|run| unsafe { run.gather(field.size(), &mut out.bytes) });
        } else if let Some(codec) = field.codec {
            // SAFETY: the runs are of this field, in rows that may be read.
            self.runs(field, rows).for_each(|run| unsafe { (codec.encode)(run, out) });
        }
    }

    /// The bytes that its values own on the heap.
    pub fn heap(self) -> usize {
        let owners =
            self.descriptor.fields().iter().filter(|field| field.kind() == FieldKind::Other);
        let each = owners.filter_map(|field| Some((field, field.codec?))).map(|(field, codec)| {
            // SAFETY: the runs are of this field, in rows that may be read.
            self.runs(field, 0..self.len).map(|run| unsafe { (codec.heap)(run) }).sum::<usize>()
        });
        each.sum()
    }

    /// A field of a row, if it has the type `F`.
    pub fn field<F: 'static>(self, field: usize, row: usize) -> Option<&'a F> {
        let field = self.descriptor.fields().get(field).filter(|field| field.is::<F>())?;
        // SAFETY: the place holds an `F`, and may be read for `'a`.
        self.runs(field, row..row + 1).next().map(|run| unsafe { &*run.first.cast() })
    }

    /// The first field of a row, if it is an `Entity` or a `Vec` of them.
    #[inline]
    pub fn targets(self, row: usize) -> &'a [Entity] {
        let many = || self.field::<Vec<Entity>>(0, row).map_or(&[][..], Vec::as_slice);
        self.field(0, row).map_or_else(many, std::slice::from_ref)
    }
}

/// The places of a field in some rows of a column. Using them is up to the caller.
#[inline]
pub(in crate::raw) fn runs(
    data: *mut u8,
    descriptor: &Descriptor,
    field: &Field,
    mut rows: Range<usize>,
) -> impl Iterator<Item = Run> + use<> {
    let (size, split, offset, width) =
        (descriptor.layout().size(), descriptor.is_split(), field.offset(), field.size());
    std::iter::from_fn(move || {
        let (row, lane) = (rows.start, rows.start % BLOCK_ROWS);
        let (at, stride, len) = match split {
            true => (
                (row - lane) * size + offset * BLOCK_ROWS + lane * width,
                width,
                rows.len().min(BLOCK_ROWS - lane),
            ),
            false => (row * size + offset, size, rows.len()),
        };
        rows.start += len;
        (len > 0).then(|| Run { first: data.wrapping_add(at), stride, len })
    })
}

/// Copies the bits of `rows` to another place, from its row `first` on.
///
/// # Safety
/// Both are columns of the descriptor that have those rows, the rows do not overlap, and the caller
/// may read the ones and write the others.
pub(super) unsafe fn copy_rows(
    descriptor: &Descriptor,
    from: *mut u8,
    mut rows: Range<usize>,
    to: *mut u8,
    mut first: usize,
) {
    let size = descriptor.layout().size();
    let unit = if descriptor.is_split() { BLOCK_ROWS } else { 1 };
    while !rows.is_empty() {
        let lane = (rows.start % unit).max(first % unit);
        let count = if lane == 0 && rows.len() >= unit {
            rows.len() - rows.len() % unit
        } else {
            rows.len().min(unit - lane)
        };
        // SAFETY: whole units are contiguous, and otherwise these rows are in one block of each.
        unsafe {
            if count >= unit {
                from.add(rows.start * size)
                    .copy_to_nonoverlapping(to.add(first * size), count * size);
            } else {
                for field in descriptor.fields() {
                    let sources = runs(from, descriptor, field, rows.start..rows.start + count);
                    for (from, to) in sources.zip(runs(to, descriptor, field, first..first + count))
                    {
                        from.first.copy_to_nonoverlapping(to.first, count * field.size());
                    }
                }
            }
        }
        (rows.start, first) = (rows.start + count, first + count);
    }
}

/// Write access to [`Rows`].
pub struct RowsMut<'a>(Rows<'a>, PhantomData<&'a mut ()>);

impl<'a> RowsMut<'a> {
    /// # Safety
    /// Nothing else uses the rows for `'a`.
    #[inline]
    pub(in crate::raw) unsafe fn new(rows: Rows<'a>) -> Self {
        Self(rows, PhantomData)
    }

    /// One row. It panics where [`Rows::of`] does.
    pub fn of<T: Send + Sync + 'static>(value: &'a mut T, descriptor: &'a Descriptor) -> Self {
        Rows::of::<T>(&[], descriptor);
        // SAFETY: the descriptor is that of `T`, stored whole, and the pointer is of a `&mut` that lasts for `'a`.
        unsafe { Self::new(Rows::new(std::ptr::from_mut(value).cast(), descriptor, 1)) }
    }

    /// Replaces each id in some rows.
    #[inline]
    pub fn remap(&mut self, rows: Range<usize>, map: Remap) {
        for field in self.0.descriptor.fields() {
            if let (FieldKind::Entity | FieldKind::Other, Some(codec)) = (field.kind(), field.codec)
            {
                // SAFETY: the runs are of this field, in rows that are ours alone.
                self.0.runs(field, rows.clone()).for_each(|run| unsafe { (codec.remap)(run, map) });
            }
        }
    }

    /// Exchanges one field of the rows from `first` on with `staged`.
    #[inline]
    pub fn exchange(&mut self, field: usize, first: usize, staged: &mut Staged) {
        let field = &self.0.descriptor.fields()[field];
        assert!(field.accepts(staged), "the values are for another field");
        let end = first.checked_add(staged.len()).expect("no such row");
        // SAFETY: there is a place for each value, in rows that are initialised and ours alone.
        unsafe { staged.put(&mut self.0.runs(field, first..end), true) };
    }

    /// A field of a row, if it has the type `F`.
    pub fn field<F: 'static>(&mut self, field: usize, row: usize) -> Option<&mut F> {
        let field = self.0.descriptor.fields().get(field).filter(|field| field.is::<F>())?;
        // SAFETY: the place holds an `F`, and is ours alone while `self` is borrowed.
        self.0.runs(field, row..row + 1).next().map(|run| unsafe { &mut *run.first.cast() })
    }
}

impl Rows<'_> {
    /// Writes some rows, one field after another.
    #[inline]
    pub fn encode_all(self, rows: Range<usize>, out: &mut Encoder) -> Result {
        (0..self.descriptor().fields().len())
            .for_each(|field| self.encode(field, rows.clone(), out));
        if out.too_deep { Err(self.descriptor().bad_value("", too_deep())) } else { Ok(()) }
    }

    /// The encoding of one row. Fails if it is nested too deeply.
    #[inline]
    pub fn bytes(self, row: usize) -> Result<Vec<u8>> {
        let mut out = Encoder::default();
        self.encode_all(row..row + 1, &mut out).map(|()| out.bytes)
    }

    /// One row, apart from its type. It fails as `bytes` does.
    #[inline]
    pub fn value(self, row: usize) -> Result<Value> {
        let Outline { schema, root, .. } = self.descriptor().outline();
        schema
            .read(*root, &mut Decoder::new(&self.bytes(row)?))
            .map_err(|fault| self.descriptor().bad_value("", fault))
    }
}
