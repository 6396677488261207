//! What a query can ask for, and how each kind of data reads a row.
//!
//! A query type is a fixed number of *terms*. The cache keeps one pointer for each term and table, and the parts of
//! the type take theirs from left to right.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ptr;

use super::{ComponentLocation, PointerSource};
use crate::raw::storage::{CHANGED, Filter, QueryType, Term, TermList};
use crate::raw::types::{BLOCK_ROWS, Row, RowPointer, Storage, Tracking};
use crate::{Component, Entity, Mut, Ref, Result};

/// The term finds things through the `TableContext`.
pub const NEEDS_CONTEXT: u8 = 1;
/// Some rows of a matching table may not match, so [`QueryData::mask_rows`] has to be asked.
pub const MASKED: u8 = 2;
/// It cannot give slices.
pub const SCATTERED: u8 = 4;
/// It writes something.
pub const WRITES: u8 = 8;

/// What a query yields for each entity.
///
/// | Term | Closures and kernels get | Iterators and look-ups get | Slices are |
/// | --- | --- | --- | --- |
/// | `&T` | `&T` | [`Ref<T>`] | `&[T]` or [`SplitSlice`](crate::component::SplitSlice) |
/// | `&mut T` | `&mut T` | [`Mut<T>`] | `&mut [T]` or [`SplitSliceMut`](crate::component::SplitSliceMut) |
/// | [`Entity`] | the id | the id | `&[Entity]` |
/// | `Option<Q>` | `Some` where `Q` matches | the same | the same |
/// | [`Has<T>`](crate::query::Has) | a `Has<T>` | a `bool` | a `bool` |
/// | a [filter](QueryFilter) | a marker | a marker | a marker |
/// | a tuple of up to 12 | a tuple | a tuple | a tuple |
///
/// # Safety
///
/// This cannot be implemented outside Swathe. `describe` adds `TERMS` terms, which cover everything
/// that the other functions read and write, and `ReadOnly` has the same terms. The constants and
/// `written_bytes` are true of those terms.
#[diagnostic::on_unimplemented(
    message = "a query cannot ask for `{Self}`",
    note = "ask for `&T` or `&mut T` where `T` derives `Component`, `Entity`, an `Option` of one, or a tuple"
)]
pub unsafe trait QueryData {
    /// What closures and kernels get.
    type Arg<'a>;
    /// What iterators and look-ups give.
    type Item<'a>;
    /// Neighbouring rows.
    type Slice<'a>;
    /// The same query with each `&mut T` turned into `&T`.
    type ReadOnly: ReadOnlyData;

    #[doc(hidden)]
    type Pointers: Copy;
    #[doc(hidden)]
    const TERMS: usize;
    /// Whether any component is split, so that rows have to be taken block by block.
    #[doc(hidden)]
    const BLOCKED: bool = false;
    /// Whether a vector loop would have to pick whole structs apart.
    #[doc(hidden)]
    const STRIDED: bool = false;
    /// Whether the first term is a column that every matching table has.
    #[doc(hidden)]
    const FIRST_REQUIRED: bool = false;

    /// Any of `NEEDS_CONTEXT`, `MASKED`, `SCATTERED` and `WRITES`.
    #[doc(hidden)]
    const TRAITS: u8 = 0;

    #[doc(hidden)]
    fn describe(list: &mut TermList) -> Result<Filter>;

    /// Of the `wanted` rows among the 64 from `word * 64` on, those that match.
    ///
    /// # Safety
    /// The pointers are those of a matching table that has the wanted rows and the first of the 64.
    /// Nothing else is writing what this reads of the wanted ones.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mask_rows(_: Self::Pointers, _word: usize, wanted: u64) -> u64 {
        wanted
    }

    /// The bytes that hold the first `rows` rows of a term, if this writes it. Otherwise zero.
    #[doc(hidden)]
    #[inline(always)]
    fn written_bytes(_term: usize, _rows: usize) -> usize {
        0
    }

    #[doc(hidden)]
    fn pointers(source: &impl PointerSource, first_term: usize) -> Self::Pointers;

    /// # Safety
    /// The pointers are those of a matching table, and `row` is in the row mask. For `'a`, nothing else writes
    /// what this reads of the row, or uses what this writes.
    #[doc(hidden)]
    unsafe fn item<'a>(pointers: Self::Pointers, row: Row) -> Self::Item<'a>;

    #[doc(hidden)]
    fn arg<'a>(item: &'a mut Self::Item<'_>) -> Self::Arg<'a>;

    /// # Safety
    /// As for `item`, for `len` rows from `first`. If `BLOCKED`, they are the start of one block.
    /// The query is not `SCATTERED`.
    #[doc(hidden)]
    unsafe fn slice<'a>(pointers: Self::Pointers, first: usize, len: usize) -> Self::Slice<'a>;
}

/// # Safety
/// As for [`QueryData::mask_rows`], for one row.
#[inline(always)]
pub(in crate::raw) unsafe fn passes<D: QueryData>(pointers: D::Pointers, row: usize) -> bool {
    // SAFETY: the caller's promise is the same.
    D::TRAITS & MASKED == 0 || unsafe { D::mask_rows(pointers, row / 64, 1 << (row % 64)) != 0 }
}

/// [`QueryData`] that writes nothing.
///
/// # Safety
/// No term is written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query that only reads",
    note = "writing needs `World::query`, on a `&mut World`"
)]
pub unsafe trait ReadOnlyData: QueryData {}

/// A condition on which components an entity has: `With`, `Without`, `Added`, `Changed`,
/// `MaybeChanged`, `Or`, or a tuple of conditions that must all hold.
///
/// # Safety
/// It reads no value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>` or a tuple of them; several components to fetch go in one tuple, as in `Query<(&A, &B)>`"
)]
pub unsafe trait QueryFilter: ReadOnlyData {}

macro_rules! guard {
    (Ref, $place:expr, $stamp:expr, $now:expr) => {
        Ref::new($place)
    };
    (Mut, $place:expr, $stamp:expr, $now:expr) => {
        Mut::new($place, $stamp, $now)
    };
}

macro_rules! reference {
    ($write:literal, $guard:ident, $slice:ident, $make_slice:ident $(, $mutable:tt)?) => {
        // SAFETY: the one term is the column of `T`, marked as written if this is `&mut T`.
        unsafe impl<'r, T: Component> QueryData for &'r $($mutable)? T {
            type Arg<'a> = &'a $($mutable)? T;
            type Item<'a> = $guard<'a, T>;
            type Slice<'a> = <T::Storage as Storage<T>>::$slice<'a>;
            type ReadOnly = &'r T;
            type Pointers = (*mut u8, ComponentLocation, *mut u64);
            const TERMS: usize = 1;
            const BLOCKED: bool = T::Storage::SPLIT;
            const FIRST_REQUIRED: bool = !T::Storage::SPARSE;
            const STRIDED: bool =
                !T::Storage::SPLIT && (size_of::<T>() > align_of::<T>() || size_of::<T>() > 8);
            const TRAITS: u8 = ($write as u8 * WRITES) | match T::Storage::SPARSE {
                true => NEEDS_CONTEXT | MASKED | SCATTERED,
                false if $write && T::Tracking::EXACT => NEEDS_CONTEXT,
                false => 0,
            };

            fn describe(list: &mut TermList) -> Result<Filter> {
                list.add::<T>(|component| Term::Column { component, write: $write })
            }

            #[inline(always)]
            fn written_bytes(_: usize, rows: usize) -> usize {
                let rows = if Self::BLOCKED { rows.div_ceil(BLOCK_ROWS) * BLOCK_ROWS } else { rows };
                if $write && !T::Storage::SPARSE { rows * size_of::<T>() } else { 0 }
            }

            #[inline(always)]
            fn pointers(source: &impl PointerSource, term: usize) -> Self::Pointers {
                let location = if Self::TRAITS & NEEDS_CONTEXT == 0 { ComponentLocation::NONE } else { ComponentLocation::of::<T>(source, term) };
                let column = if T::Storage::SPARSE { location.data() } else { source.pointer(term, size_of::<T>(), $write) };
                (column, location, if $write && T::Tracking::EXACT { location.stamps(CHANGED) } else { ptr::null_mut() })
            }

            #[inline(always)]
            unsafe fn mask_rows((_, location, _): Self::Pointers, word: usize, wanted: u64) -> u64 {
                // SAFETY: the table has a row in this word.
                if T::Storage::SPARSE { wanted & unsafe { location.masks(word) } } else { wanted }
            }

            #[inline(always)]
            unsafe fn item<'a>((column, location, _stamps): Self::Pointers, row: Row) -> $guard<'a, T> {
                // SAFETY: the entity has a `T`, and the caller grants this access to it and its stamp.
                unsafe {
                    let held = location.row::<T>(row.first + row.lane);
                    let place = RowPointer::new::<T>(column, if T::Storage::SPARSE { Row::of(held, false) } else { row });
                    guard!($guard, place, _stamps.wrapping_add(held), location.now)
                }
            }

            #[inline(always)]
            fn arg<'a>(item: &'a mut $guard<'_, T>) -> &'a $($mutable)? T {
                item
            }

            #[inline(always)]
            unsafe fn slice<'a>((column, location, stamps): Self::Pointers, first: usize, len: usize) -> Self::Slice<'a> {
                if $write && T::Tracking::EXACT {
                    // SAFETY: the rows are ours, and so are their stamps. Nothing compares their
                    // values afterwards, so they all count as changed.
                    unsafe { std::slice::from_raw_parts_mut(stamps.add(location.row::<T>(first)), len).fill(location.now) };
                }
                // SAFETY: the caller grants this access to the rows, in the column of `T`.
                unsafe { T::Storage::$make_slice(column.cast::<T>().add(first).cast(), len) }
            }
        }
    };
}

reference!(false, Ref, Slice, slice);
reference!(true, Mut, SliceMut, slice_mut, mut);

// SAFETY: its term is not written.
unsafe impl<T: Component> ReadOnlyData for &T {}

// SAFETY: the one term is the id column, which is only read.
unsafe impl QueryData for Entity {
    type Arg<'a> = Self;
    type Item<'a> = Self;
    type Slice<'a> = &'a [Self];
    type ReadOnly = Self;
    type Pointers = *const Self;
    const TERMS: usize = 1;

    fn describe(list: &mut TermList) -> Result<Filter> {
        list.terms.push(Term::Entities);
        Ok(Filter::ALWAYS)
    }

    #[inline(always)]
    fn pointers(source: &impl PointerSource, term: usize) -> *const Self {
        source.pointer(term, size_of::<Self>(), false).cast()
    }

    #[inline(always)]
    unsafe fn item<'a>(ids: *const Self, row: Row) -> Self::Item<'a> {
        // SAFETY: the table has the row.
        unsafe { ids.add(row.first + row.lane).read() }
    }

    #[inline(always)]
    fn arg(item: &mut Self) -> Self {
        *item
    }

    #[inline(always)]
    unsafe fn slice<'a>(ids: *const Self, first: usize, len: usize) -> &'a [Self] {
        // SAFETY: the table has the rows, and no query writes ids.
        unsafe { std::slice::from_raw_parts(ids.add(first), len) }
    }
}

// SAFETY: its term is not written.
unsafe impl ReadOnlyData for Entity {}

// SAFETY: the terms are a flag and then those of `Q`, which are used only if `Q` matches.
unsafe impl<Q: QueryData> QueryData for Option<Q> {
    type Arg<'a> = Option<Q::Arg<'a>>;
    type Item<'a> = Option<Q::Item<'a>>;
    type Slice<'a> = Option<Q::Slice<'a>>;
    type ReadOnly = Option<Q::ReadOnly>;
    type Pointers = (bool, Q::Pointers);
    const TERMS: usize = 1 + Q::TERMS;
    const BLOCKED: bool = Q::BLOCKED;
    const STRIDED: bool = Q::STRIDED;
    const TRAITS: u8 = Q::TRAITS & !MASKED;

    fn describe(list: &mut TermList) -> Result<Filter> {
        list.flagged(Q::describe).map(|_| Filter::ALWAYS)
    }

    #[inline(always)]
    fn written_bytes(term: usize, rows: usize) -> usize {
        if term == 0 { 0 } else { Q::written_bytes(term - 1, rows) }
    }

    #[inline(always)]
    fn pointers(source: &impl PointerSource, term: usize) -> Self::Pointers {
        (!source.pointer(term, 0, false).is_null(), Q::pointers(source, term + 1))
    }

    #[inline(always)]
    unsafe fn item<'a>((matches, pointers): Self::Pointers, row: Row) -> Self::Item<'a> {
        // SAFETY: the table and then the row match `Q` too, and the caller grants its access.
        unsafe {
            if matches && passes::<Q>(pointers, row.first + row.lane) {
                Some(Q::item(pointers, row))
            } else {
                None
            }
        }
    }

    #[inline(always)]
    #[allow(clippy::manual_map, reason = "`map` might not be inlined")]
    fn arg<'a>(item: &'a mut Self::Item<'_>) -> Self::Arg<'a> {
        match item {
            Some(item) => Some(Q::arg(item)),
            None => None,
        }
    }

    #[inline(always)]
    unsafe fn slice<'a>(pointers: Self::Pointers, first: usize, len: usize) -> Self::Slice<'a> {
        // SAFETY: the table matches `Q` too, which is not `SCATTERED` and so has no row mask. The caller grants its access.
        pointers.0.then(|| unsafe { Q::slice(pointers.1, first, len) })
    }
}

// SAFETY: neither the flag nor `Q` is written.
unsafe impl<Q: ReadOnlyData> ReadOnlyData for Option<Q> {}

/// The rows of `D` that pass the filter `F`.
pub struct Filtered<D, F>(PhantomData<(D, F)>);

// SAFETY: it is the pair, with the filter's marker left out of what it yields.
unsafe impl<D: QueryData, F: QueryFilter> QueryData for Filtered<D, F> {
    type Arg<'a> = D::Arg<'a>;
    type Item<'a> = D::Item<'a>;
    type Slice<'a> = D::Slice<'a>;
    type ReadOnly = Filtered<D::ReadOnly, F>;
    type Pointers = <(D, F) as QueryData>::Pointers;
    const TERMS: usize = D::TERMS + F::TERMS;
    const BLOCKED: bool = D::BLOCKED;
    const FIRST_REQUIRED: bool = D::FIRST_REQUIRED;
    const TRAITS: u8 = D::TRAITS | F::TRAITS;

    fn describe(list: &mut TermList) -> Result<Filter> {
        <(D, F)>::describe(list)
    }

    #[inline(always)]
    fn written_bytes(term: usize, rows: usize) -> usize {
        <(D, F)>::written_bytes(term, rows)
    }

    #[inline(always)]
    fn pointers(source: &impl PointerSource, term: usize) -> Self::Pointers {
        <(D, F)>::pointers(source, term)
    }

    #[inline(always)]
    unsafe fn mask_rows(pointers: Self::Pointers, word: usize, wanted: u64) -> u64 {
        // SAFETY: the caller's promise covers the pair.
        unsafe { <(D, F)>::mask_rows(pointers, word, wanted) }
    }

    #[inline(always)]
    unsafe fn item<'a>(pointers: Self::Pointers, row: Row) -> Self::Item<'a> {
        // SAFETY: the caller's promise covers `D`.
        unsafe { D::item(pointers.0, row) }
    }

    #[inline(always)]
    fn arg<'a>(item: &'a mut Self::Item<'_>) -> Self::Arg<'a> {
        D::arg(item)
    }

    #[inline(always)]
    unsafe fn slice<'a>(pointers: Self::Pointers, first: usize, len: usize) -> Self::Slice<'a> {
        // SAFETY: the caller's promise covers `D`.
        unsafe { D::slice(pointers.0, first, len) }
    }
}

// SAFETY: neither part writes.
unsafe impl<D: ReadOnlyData, F: QueryFilter> ReadOnlyData for Filtered<D, F> {}

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[allow(unused, clippy::unused_unit)]
        // SAFETY: the terms are those of the elements, and each function takes them in order.
        unsafe impl<$($T: QueryData),*> QueryData for ($($T,)*) {
            type Arg<'a> = ($($T::Arg<'a>,)*);
            type Item<'a> = ($($T::Item<'a>,)*);
            type Slice<'a> = ($($T::Slice<'a>,)*);
            type ReadOnly = ($($T::ReadOnly,)*);
            type Pointers = ($($T::Pointers,)*);
            const TERMS: usize = 0 $(+ $T::TERMS)*;
            const FIRST_REQUIRED: bool = [$($T::FIRST_REQUIRED,)* false][0];
            const BLOCKED: bool = false $(|| $T::BLOCKED)*;
            const STRIDED: bool = false $(|| $T::STRIDED)*;
            const TRAITS: u8 = 0 $(| $T::TRAITS)*;

            #[inline(always)]
            unsafe fn mask_rows(pointers: Self::Pointers, word: usize, mut wanted: u64) -> u64 {
                // SAFETY: the caller's promise covers each element.
                $(wanted = unsafe { $T::mask_rows(pointers.$i, word, wanted) };)*
                wanted
            }

            fn describe(list: &mut TermList) -> Result<Filter> {
                Ok(Filter::All(vec![$($T::describe(list)?),*]))
            }

            #[inline(always)]
            fn written_bytes(mut term: usize, rows: usize) -> usize {
                $(
                    if term < $T::TERMS {
                        return $T::written_bytes(term, rows);
                    }
                    term -= $T::TERMS;
                )*
                0
            }

            #[inline(always)]
            fn pointers(source: &impl PointerSource, mut term: usize) -> Self::Pointers {
                ($({
                    term += $T::TERMS;
                    $T::pointers(source, term - $T::TERMS)
                },)*)
            }

            #[inline(always)]
            unsafe fn item<'a>(pointers: Self::Pointers, row: Row) -> Self::Item<'a> {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($($T::item(pointers.$i, row),)*) }
            }

            #[inline(always)]
            fn arg<'a>(item: &'a mut Self::Item<'_>) -> Self::Arg<'a> {
                ($($T::arg(&mut item.$i),)*)
            }

            #[inline(always)]
            unsafe fn slice<'a>(pointers: Self::Pointers, first: usize, len: usize) -> Self::Slice<'a> {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($($T::slice(pointers.$i, first, len),)*) }
            }
        }

        // SAFETY: no element writes.
        unsafe impl<$($T: ReadOnlyData),*> ReadOnlyData for ($($T,)*) {}
        // SAFETY: no element reads a value.
        unsafe impl<$($T: QueryFilter),*> QueryFilter for ($($T,)*) {}
    };
}

tuple!();
for_tuples!(tuple);

impl QueryType {
    /// The query for the data `D` and the filter `F`.
    #[inline]
    pub fn of<D: QueryData + 'static, F: QueryData + 'static>() -> Self {
        let unfiltered = TypeId::of::<F>() == TypeId::of::<()>();
        let name = if unfiltered { type_name::<D>() } else { type_name::<(D, F)>() };
        Self { id: TypeId::of::<(D, F)>(), name, describe: <(D, F)>::describe }
    }
}
