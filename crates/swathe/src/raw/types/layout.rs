//! Where a value's bytes lie in a column.
//!
//! A column is a series of blocks of [`BLOCK_ROWS`] rows, each `BLOCK_ROWS * size_of::<T>()` bytes.
//! A whole block is an array of values. In a split block, the field at `offset` has an array of its
//! own at `offset * BLOCK_ROWS`. Fields are disjoint and aligned, so their arrays are too, and all
//! of them are at constant distances from one pointer: that is what lets a loop vectorise.

use std::mem::{ManuallyDrop, MaybeUninit};

use super::{Codec, Reflect, SplitSlice, SplitSliceMut, Visitor};
use crate::reflect::FieldKind;

/// The number of rows in a block of a split component. Parallel work is cut at these boundaries.
pub const BLOCK_ROWS: usize = 256;

/// Row `first + lane`. For a split column, `first` starts a block and `lane` lies within it.
#[derive(Clone, Copy)]
pub struct Row {
    pub(in crate::raw) first: usize,
    pub(in crate::raw) lane: usize,
}

impl Row {
    /// Takes a row apart into the start of its block and its place there.
    #[inline(always)]
    pub(in crate::raw) fn new(row: usize) -> Self {
        Self { first: row - row % BLOCK_ROWS, lane: row % BLOCK_ROWS }
    }

    /// Like `new`, with less arithmetic if no column is split.
    #[inline(always)]
    pub(in crate::raw) fn of(row: usize, split: bool) -> Self {
        if split { Self::new(row) } else { Self { first: 0, lane: row } }
    }
}

/// A row of a particular column.
#[derive(Clone, Copy)]
pub struct RowPointer {
    pub(in crate::raw) block: *mut u8,
    pub(in crate::raw) lane: usize,
}

impl RowPointer {
    /// # Safety
    /// `column` is a column of `T` with room for `row`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new<T>(column: *mut u8, row: Row) -> Self {
        // SAFETY: the block starts at or before the row, which is in bounds.
        Self { block: unsafe { column.cast::<T>().add(row.first).cast() }, lane: row.lane }
    }

    /// # Safety
    /// This is a place in a split column with a leaf of type `F` at `offset`, or in a whole column
    /// of `F` with an offset of zero.
    #[inline(always)]
    unsafe fn leaf<F>(self, offset: usize) -> *mut F {
        // SAFETY: the leaf's array lies within the block, and the lane within the array.
        unsafe { self.block.add(offset * BLOCK_ROWS).cast::<F>().add(self.lane) }
    }
}

/// Values that are stored whole: in their tables, or with `SPARSE` in a set.
pub struct Unsplit<const SPARSE: bool>;

/// The default storage: an array of whole values.
pub type Whole = Unsplit<false>;

/// The storage of `#[component(sparse)]`: whole values in a set beside the tables.
#[doc(alias("SparseSet"))]
pub type Sparse = Unsplit<true>;

/// The storage of `#[component(split)]`: blocks with an array for each field.
#[doc(alias("SoA", "AoSoA", "structure of arrays"))]
pub struct Split;

/// A [`Storage`], as a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the types")]
pub enum StorageKind {
    #[default]
    Whole,
    Split,
    Sparse,
}

mod sealed {
    pub trait Sealed {}
    impl<const SPARSE: bool> Sealed for super::Unsplit<SPARSE> {}
    impl Sealed for super::Split {}
}

/// A way to store components of type `T`: [`Whole`], [`Split`] or [`Sparse`].
///
/// Every unsafe function here needs a place in a column of `T` with this storage. Those that read
/// need it initialised and not written by anyone else; those that write need it to themselves.
#[allow(clippy::missing_safety_doc, reason = "stated once, on the trait")]
pub trait Storage<T: 'static>: sealed::Sealed + 'static {
    /// Which it is.
    const KIND: StorageKind;
    #[doc(hidden)]
    const SPLIT: bool = matches!(Self::KIND, StorageKind::Split);
    #[doc(hidden)]
    const SPARSE: bool = matches!(Self::KIND, StorageKind::Sparse);
    /// Neighbouring rows: `&[T]`, or a [`SplitSlice`].
    type Slice<'a>;
    /// Neighbouring rows: `&mut [T]`, or a [`SplitSliceMut`].
    type SliceMut<'a>;

    /// What a guard keeps besides the place.
    #[doc(hidden)]
    type Held;

    /// Copies the value out, leaving the bytes as they are.
    #[doc(hidden)]
    unsafe fn read(place: RowPointer) -> T;
    /// Overwrites the bytes without dropping them.
    #[doc(hidden)]
    unsafe fn write(place: RowPointer, value: T);
    #[doc(hidden)]
    unsafe fn hold(place: RowPointer) -> Self::Held;
    /// Where the whole value is, while it is held.
    #[doc(hidden)]
    unsafe fn address(place: RowPointer, held: *mut Self::Held) -> *mut T;
    /// Makes the column agree with what is held.
    #[doc(hidden)]
    unsafe fn release(place: RowPointer, held: &Self::Held);
    /// `len` rows from the start of a block; when split, they are all in that block.
    #[doc(hidden)]
    unsafe fn slice<'a>(block: *mut u8, len: usize) -> Self::Slice<'a>;
    #[doc(hidden)]
    unsafe fn slice_mut<'a>(block: *mut u8, len: usize) -> Self::SliceMut<'a>;
}

impl<T: 'static, const SPARSE: bool> Storage<T> for Unsplit<SPARSE> {
    const KIND: StorageKind = if SPARSE { StorageKind::Sparse } else { StorageKind::Whole };
    type Slice<'a> = &'a [T];
    type SliceMut<'a> = &'a mut [T];
    type Held = ();

    #[inline(always)]
    unsafe fn read(place: RowPointer) -> T {
        // SAFETY: the caller's place holds a `T`.
        unsafe { place.leaf::<T>(0).read() }
    }

    #[inline(always)]
    unsafe fn write(place: RowPointer, value: T) {
        // SAFETY: the caller's place has room for a `T`.
        unsafe { place.leaf::<T>(0).write(value) }
    }

    #[inline(always)]
    unsafe fn hold(_: RowPointer) {}

    #[inline(always)]
    unsafe fn address(place: RowPointer, _: *mut ()) -> *mut T {
        // SAFETY: the caller's place is in a whole column of `T`.
        unsafe { place.leaf(0) }
    }

    #[inline(always)]
    unsafe fn release(_: RowPointer, _: &()) {}

    #[inline(always)]
    unsafe fn slice<'a>(block: *mut u8, len: usize) -> &'a [T] {
        // SAFETY: the caller may read these rows, which are an array of `T`.
        unsafe { std::slice::from_raw_parts(block.cast(), len) }
    }

    #[inline(always)]
    unsafe fn slice_mut<'a>(block: *mut u8, len: usize) -> &'a mut [T] {
        // SAFETY: the caller has these rows, which are an array of `T`, to itself.
        unsafe { std::slice::from_raw_parts_mut(block.cast(), len) }
    }
}

/// A struct that can be taken apart and put together again.
///
/// # Safety
///
/// `CHECKED` fails to compile unless every field is `Copy` and there is no destructor. A copy of
/// the bits then behaves like the original, and `split` declares that such copies may be made.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be split")]
pub unsafe trait Splittable: Reflect {
    #[allow(missing_docs)]
    const CHECKED: ();
}

#[diagnostic::on_unimplemented(
    message = "a split component cannot have a field of type `{Self}`, which is not `Copy`",
    label = "split values are copied in and out of storage",
    note = "derive `Clone` and `Copy` on the field's type, move the field to another component, or remove `split`"
)]
pub trait SplitField {}

#[diagnostic::do_not_recommend]
impl<T: Copy> SplitField for T {}

/// Compiles if a split component may have a field of type `T`.
pub const fn split_field<T: SplitField>() {}

/// Copies each leaf between a split place and a whole value, in the direction that `LOAD` says.
struct SplitCopy<const LOAD: bool> {
    place: RowPointer,
    whole: *mut u8,
}

impl<const LOAD: bool> Visitor for SplitCopy<LOAD> {
    #[inline(always)]
    fn leaf<F: 'static>(&mut self, offset: usize, _: FieldKind, _: impl FnOnce() -> Option<Codec>) {
        // SAFETY: a `SplitCopy` only visits the type that both of its pointers are for, from offset
        // zero, so by `Reflect` each has an `F` here. The source is initialised, and by
        // `Splittable` its bits may be copied.
        unsafe {
            let (split, whole) = (self.place.leaf::<F>(offset), self.whole.add(offset).cast::<F>());
            if LOAD { whole.write(split.read()) } else { split.write(whole.read()) }
        }
    }
}

impl<T: Splittable> Storage<T> for Split {
    const KIND: StorageKind = {
        let () = T::CHECKED;
        StorageKind::Split
    };
    type Slice<'a> = SplitSlice<'a, T>;
    type SliceMut<'a> = SplitSliceMut<'a, T>;
    type Held = ManuallyDrop<T>;

    #[inline(always)]
    unsafe fn read(place: RowPointer) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        T::visit(&mut SplitCopy::<true> { place, whole: value.as_mut_ptr().cast() }, 0);
        // SAFETY: the leaves hold every byte that is not padding, and they came from a `T`.
        unsafe { value.assume_init() }
    }

    #[inline(always)]
    unsafe fn write(place: RowPointer, value: T) {
        // SAFETY: the caller may write the place.
        unsafe { <Self as Storage<T>>::release(place, &ManuallyDrop::new(value)) }
    }

    #[inline(always)]
    unsafe fn hold(place: RowPointer) -> ManuallyDrop<T> {
        // SAFETY: the caller may read the place.
        ManuallyDrop::new(unsafe { Self::read(place) })
    }

    #[inline(always)]
    unsafe fn address(_: RowPointer, held: *mut ManuallyDrop<T>) -> *mut T {
        held.cast()
    }

    #[inline(always)]
    unsafe fn release(place: RowPointer, held: &ManuallyDrop<T>) {
        let whole = std::ptr::from_ref(held).cast_mut().cast();
        T::visit(&mut SplitCopy::<false> { place, whole }, 0);
    }

    #[inline(always)]
    unsafe fn slice<'a>(block: *mut u8, len: usize) -> SplitSlice<'a, T> {
        // SAFETY: the caller may read these rows of the block.
        unsafe { SplitSlice::new(block, len) }
    }

    #[inline(always)]
    unsafe fn slice_mut<'a>(block: *mut u8, len: usize) -> SplitSliceMut<'a, T> {
        // SAFETY: the caller has these rows of the block to itself.
        unsafe { SplitSliceMut::new(block, len) }
    }
}
