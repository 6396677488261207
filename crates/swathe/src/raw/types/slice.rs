//! One block of a split component, as a slice for each field.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{BLOCK_ROWS, Component, Descriptor, Invariant, RowPointer, Split, Splittable, Storage};
use crate::raw::cpu::{LINE, prefetch_lines};
use crate::{Name, Result};

/// Names a field of type `F` in the component `T`. Make it once, outside the loop.
///
/// ```
/// use swathe::component::FieldKey;
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Position(Vec3);
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|_| Position(Vec3::Y)));
///
/// let height = FieldKey::<Position, f32>::new("0.y")?;
/// let mut query = world.query::<&mut Position>();
/// for mut block in query.slices_mut() {
///     block.field_mut(height).fill(2.0);
/// }
/// assert!(query.iter().all(|position| position.0.y == 2.0));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct FieldKey<T, F> {
    offset: usize,
    types: Invariant<(T, F)>,
}

impl<T: Component, F: 'static> FieldKey<T, F> {
    /// Finds the field by its [path](super::Field::path), and checks its type.
    pub fn new(path: &str) -> Result<Self> {
        let descriptor = Descriptor::of::<T>();
        let field = descriptor.typed_field(path, |field| field.is::<F>(), Name::of::<F>())?;
        Ok(Self { offset: field.offset(), types: PhantomData })
    }
}

impl<T, F> Clone for FieldKey<T, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F> Copy for FieldKey<T, F> {}

/// Read access to up to [`BLOCK_ROWS`] neighbouring rows of a split component. See [`FieldKey`].
pub struct SplitSlice<'a, T> {
    block: *mut u8,
    len: usize,
    borrow: PhantomData<(&'a T, Invariant<T>)>,
}

// SAFETY: this acts as a `&[T]`, or within a `SplitSliceMut` as a `&mut [T]`.
unsafe impl<T: Send + Sync> Send for SplitSlice<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync> Sync for SplitSlice<'_, T> {}

impl<T: Splittable> SplitSlice<'_, T> {
    /// # Safety
    /// `block` is a split block of `T` whose first `len` rows nothing else writes meanwhile.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(block: *mut u8, len: usize) -> Self {
        Self { block, len, borrow: PhantomData }
    }

    /// The number of rows. It is never zero.
    #[inline]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// One field of every row.
    #[inline]
    pub fn field<F>(&self, key: FieldKey<T, F>) -> &[F] {
        // SAFETY: these rows may be read while `self` is borrowed.
        unsafe { &*self.run(key) }
    }

    /// A copy of the value in `row`, if there is such a row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<T>
    where
        T: Copy,
    {
        // SAFETY: the row is one of those that may be read.
        (row < self.len)
            .then(|| unsafe { Split::read(RowPointer { block: self.block, lane: row }) })
    }

    /// Starts to fetch a share of the block from memory; `0..BLOCK_ROWS` is all of it. Call it piece by piece
    /// for the next block during the work on this one. It is only a hint.
    #[inline(always)]
    pub fn prefetch(&self, share: std::ops::Range<usize>) {
        let lines = |part: usize| part.min(BLOCK_ROWS) * size_of::<T>() / LINE;
        let lines = lines(share.start)..lines(share.end);
        prefetch_lines(self.block.addr() + lines.start * LINE, lines.len());
    }

    #[inline]
    fn run<F>(&self, key: FieldKey<T, F>) -> *mut [F] {
        // A key is the offset of a leaf of `T` of type `F`, so its array is in the block.
        let start = self.block.wrapping_add(key.offset * BLOCK_ROWS);
        std::ptr::slice_from_raw_parts_mut(start.cast(), self.len)
    }
}

/// Write access to up to [`BLOCK_ROWS`] neighbouring rows of a split component. See [`FieldKey`].
pub struct SplitSliceMut<'a, T>(SplitSlice<'a, T>);

impl<T: Splittable> SplitSliceMut<'_, T> {
    /// # Safety
    /// `block` is a split block of `T` whose first `len` rows nothing else uses meanwhile.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(block: *mut u8, len: usize) -> Self {
        // SAFETY: the caller promises more than `SplitSlice` needs.
        Self(unsafe { SplitSlice::new(block, len) })
    }

    /// One field of every row.
    #[inline]
    pub fn field_mut<F>(&mut self, key: FieldKey<T, F>) -> &mut [F] {
        let [field] = self.fields_mut([key]);
        field
    }

    /// Overwrites the value in `row`.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, row: usize, value: T) {
        assert!(row < self.0.len, "row {row} is outside a block of {} rows", self.0.len);
        // SAFETY: the row is one of ours, and the old value has no destructor.
        unsafe { Split::write(RowPointer { block: self.0.block, lane: row }, value) }
    }

    /// Calls `body` for those of `rows` that the block has. Inside [`Simd::run`](crate::Simd::run), it vectorises as a
    /// kernel does.
    #[inline(always)]
    pub fn for_each(&mut self, rows: std::ops::Range<usize>, mut body: impl FnMut(&mut T)) {
        let (block, end) = (self.0.block, rows.end.min(self.0.len).min(BLOCK_ROWS));
        for lane in rows.start..end {
            // SAFETY: the row is one of ours, and a split value has no destructor.
            let mut value = unsafe { Split::read(RowPointer { block, lane }) };
            body(&mut value);
            // SAFETY: as above.
            unsafe { Split::write(RowPointer { block, lane }, value) }
        }
    }

    /// Several fields of every row.
    ///
    /// # Panics
    /// If two keys name the same field.
    #[inline]
    #[track_caller]
    pub fn fields_mut<F, const N: usize>(&mut self, keys: [FieldKey<T, F>; N]) -> [&mut [F]; N] {
        for (index, key) in keys.iter().enumerate() {
            let repeated = keys[..index].iter().any(|earlier| earlier.offset == key.offset);
            assert!(!repeated, "`fields_mut` was given one field of `{}` twice", Name::of::<T>());
        }
        // SAFETY: the rows are ours while `self` is borrowed, and different leaves are disjoint.
        keys.map(|key| unsafe { &mut *self.0.run(key) })
    }
}

impl<'a, T> Deref for SplitSliceMut<'a, T> {
    type Target = SplitSlice<'a, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
