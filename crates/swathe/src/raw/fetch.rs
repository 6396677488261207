//! What a query can ask for, and how each kind of term reads a row.
//!
//! Each term owns a fixed number of slots. A plan keeps one pointer per slot for every table, and
//! the terms take theirs from left to right.

use std::marker::PhantomData;

use super::filter::Filter;
use super::guard::{Mut, Ref};
use super::registry::{ComponentId, ComponentType};
use super::storage::{BLOCK_ROWS, Place, Row, Storage};
use crate::{Component, Entity, Result};

/// What a plan's pointer points to.
#[derive(Clone)]
pub enum Slot {
    Entities,
    /// Null if the table lacks the component.
    Column {
        component: ComponentId,
        write: bool,
    },
    /// Null unless the table matches. It is never dereferenced.
    Flag(Filter),
}

/// Collects the slots of a query.
pub struct Terms<'a> {
    pub(super) resolve: &'a mut dyn FnMut(ComponentType) -> Result<ComponentId>,
    pub(super) slots: Vec<Slot>,
}

impl Terms<'_> {
    fn has<T: Component>(&mut self, present: bool) -> Result<Filter> {
        Ok(Filter::Has((self.resolve)(ComponentType::of::<T>())?, present))
    }

    fn column<T: Component>(&mut self, write: bool) -> Result<Filter> {
        let component = (self.resolve)(ComponentType::of::<T>())?;
        self.slots.push(Slot::Column { component, write });
        Ok(Filter::Has(component, true))
    }
}

/// The pointers of one table, by slot.
pub trait Source {
    /// The pointer for a slot whose rows are `size` bytes each.
    fn pointer(&self, slot: usize, size: usize, write: bool) -> *mut u8;
}

/// What a query yields for each entity.
///
/// | Term | Closures and kernels get | Iterators and look-ups get | Slices are |
/// | --- | --- | --- | --- |
/// | `&T` | `&T` | [`Ref<T>`] | `&[T]` or [`SplitSlice`](crate::component::SplitSlice) |
/// | `&mut T` | `&mut T` | [`Mut<T>`] | `&mut [T]` or [`SplitSliceMut`](crate::component::SplitSliceMut) |
/// | [`Entity`] | the id | the id | `&[Entity]` |
/// | `Option<Q>` | `Some` where `Q` matches | the same | the same |
/// | a [filter](QueryFilter) | a marker | a marker | a marker |
/// | a tuple of up to 12 | a tuple | a tuple | a tuple |
///
/// # Safety
///
/// This cannot be implemented outside Swathe. `describe` adds `SLOTS` slots, which cover everything
/// that the other functions read and write, and `ReadOnly` has the same slots.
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
    const SLOTS: usize;
    /// Whether any component is split, so that rows have to be taken block by block.
    #[doc(hidden)]
    const BLOCKED: bool = false;
    /// Whether a vector loop would have to pick whole structs apart.
    #[doc(hidden)]
    const STRIDED: bool = false;
    /// Whether the first slot is a column that every matching table has.
    #[doc(hidden)]
    const FIRST_REQUIRED: bool = false;

    #[doc(hidden)]
    fn describe(terms: &mut Terms) -> Result<Filter>;

    /// The bytes that hold the first `rows` rows of a slot, if this writes it. Otherwise zero.
    #[doc(hidden)]
    #[inline(always)]
    fn written_bytes(_slot: usize, _rows: usize) -> usize {
        0
    }

    #[doc(hidden)]
    fn pointers(source: &impl Source, first_slot: usize) -> Self::Pointers;

    /// # Safety
    /// The pointers are those of a matching table that has `row`. For `'a`, nothing else writes
    /// what this reads of the row, or uses what this writes.
    #[doc(hidden)]
    unsafe fn item<'a>(pointers: Self::Pointers, row: Row) -> Self::Item<'a>;

    #[doc(hidden)]
    fn arg<'a>(item: &'a mut Self::Item<'_>) -> Self::Arg<'a>;

    /// # Safety
    /// As for `item`, for `len` rows from `first`. If `BLOCKED`, they are the start of one block.
    #[doc(hidden)]
    unsafe fn slice<'a>(pointers: Self::Pointers, first: usize, len: usize) -> Self::Slice<'a>;
}

/// [`QueryData`] that writes nothing.
///
/// # Safety
/// No slot is written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query that only reads",
    note = "writing needs `World::query`, on a `&mut World`"
)]
pub unsafe trait ReadOnlyData: QueryData {}

/// A condition on which components an entity has: [`With`], [`Without`], [`Or`], or a tuple of
/// conditions that must all hold. It reads nothing.
///
/// # Safety
/// It has no slots.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "use `With<T>`, `Without<T>`, `Or<(..)>` or a tuple of them; several components to fetch go in one tuple, as in `Query<(&A, &B)>`"
)]
pub unsafe trait QueryFilter: ReadOnlyData {}

macro_rules! reference {
    ($write:literal, $guard:ident, $slice:ident, $make_slice:ident $(, $mutable:tt)?) => {
        // SAFETY: the one slot is the column of `T`, marked as written if this is `&mut T`.
        unsafe impl<'r, T: Component> QueryData for &'r $($mutable)? T {
            type Arg<'a> = &'a $($mutable)? T;
            type Item<'a> = $guard<'a, T>;
            type Slice<'a> = <T::Storage as Storage<T>>::$slice<'a>;
            type ReadOnly = &'r T;
            type Pointers = *mut u8;
            const SLOTS: usize = 1;
            const BLOCKED: bool = T::Storage::SPLIT;
            const FIRST_REQUIRED: bool = true;
            const STRIDED: bool = !T::Storage::SPLIT && (size_of::<T>() > align_of::<T>() || size_of::<T>() > 8);

            fn describe(terms: &mut Terms) -> Result<Filter> {
                terms.column::<T>($write)
            }

            #[inline(always)]
            fn written_bytes(_: usize, rows: usize) -> usize {
                let rows = if Self::BLOCKED { rows.div_ceil(BLOCK_ROWS) * BLOCK_ROWS } else { rows };
                if $write { rows * size_of::<T>() } else { 0 }
            }

            #[inline(always)]
            fn pointers(source: &impl Source, slot: usize) -> *mut u8 {
                source.pointer(slot, size_of::<T>(), $write)
            }

            #[inline(always)]
            unsafe fn item<'a>(column: *mut u8, row: Row) -> $guard<'a, T> {
                // SAFETY: the caller grants this access to the row, in the column of `T`.
                unsafe { $guard::new(Place::new::<T>(column, row)) }
            }

            #[inline(always)]
            fn arg<'a>(item: &'a mut $guard<'_, T>) -> &'a $($mutable)? T {
                item
            }

            #[inline(always)]
            unsafe fn slice<'a>(column: *mut u8, first: usize, len: usize) -> Self::Slice<'a> {
                // SAFETY: the caller grants this access to the rows, in the column of `T`.
                unsafe { T::Storage::$make_slice(column.cast::<T>().add(first).cast(), len) }
            }
        }
    };
}

reference!(false, Ref, Slice, slice);
reference!(true, Mut, SliceMut, slice_mut, mut);

// SAFETY: its slot is not written.
unsafe impl<T: Component> ReadOnlyData for &T {}

// SAFETY: the one slot is the id column, which is only read.
unsafe impl QueryData for Entity {
    type Arg<'a> = Self;
    type Item<'a> = Self;
    type Slice<'a> = &'a [Self];
    type ReadOnly = Self;
    type Pointers = *const Self;
    const SLOTS: usize = 1;

    fn describe(terms: &mut Terms) -> Result<Filter> {
        terms.slots.push(Slot::Entities);
        Ok(Filter::ALWAYS)
    }

    #[inline(always)]
    fn pointers(source: &impl Source, slot: usize) -> *const Self {
        source.pointer(slot, size_of::<Self>(), false).cast()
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

// SAFETY: its slot is not written.
unsafe impl ReadOnlyData for Entity {}

// SAFETY: the slots are a flag and then those of `Q`, which are used only if `Q` matches.
unsafe impl<Q: QueryData> QueryData for Option<Q> {
    type Arg<'a> = Option<Q::Arg<'a>>;
    type Item<'a> = Option<Q::Item<'a>>;
    type Slice<'a> = Option<Q::Slice<'a>>;
    type ReadOnly = Option<Q::ReadOnly>;
    type Pointers = (bool, Q::Pointers);
    const SLOTS: usize = 1 + Q::SLOTS;
    const BLOCKED: bool = Q::BLOCKED;
    const STRIDED: bool = Q::STRIDED;

    fn describe(terms: &mut Terms) -> Result<Filter> {
        let flag = terms.slots.len();
        terms.slots.push(Slot::Entities);
        terms.slots[flag] = Slot::Flag(Q::describe(terms)?);
        Ok(Filter::ALWAYS)
    }

    #[inline(always)]
    fn written_bytes(slot: usize, rows: usize) -> usize {
        if slot == 0 { 0 } else { Q::written_bytes(slot - 1, rows) }
    }

    #[inline(always)]
    fn pointers(source: &impl Source, slot: usize) -> Self::Pointers {
        (!source.pointer(slot, 0, false).is_null(), Q::pointers(source, slot + 1))
    }

    #[inline(always)]
    unsafe fn item<'a>((matches, pointers): Self::Pointers, row: Row) -> Self::Item<'a> {
        // SAFETY: the table matches `Q` too, and the caller grants its access.
        if matches { Some(unsafe { Q::item(pointers, row) }) } else { None }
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
        // SAFETY: the table matches `Q` too, and the caller grants its access.
        pointers.0.then(|| unsafe { Q::slice(pointers.1, first, len) })
    }
}

// SAFETY: neither the flag nor `Q` is written.
unsafe impl<Q: ReadOnlyData> ReadOnlyData for Option<Q> {}

/// Matches entities that have a `T`, without reading it.
pub struct With<T>(PhantomData<fn(T)>);

/// Matches entities that have no `T`.
pub struct Without<T>(PhantomData<fn(T)>);

/// Matches entities that pass any filter in a tuple, as in `Or<(With<A>, Without<B>)>`.
pub struct Or<T>(PhantomData<fn(T)>);

macro_rules! filter {
    (<$($T:ident: $bound:ident),+> $ty:ty, |$terms:ident| $filter:expr) => {
        /// The marker, for calling a kernel as a plain function.
        impl<$($T: $bound),+> Default for $ty {
            #[inline(always)]
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        // SAFETY: it has no slots and reads nothing.
        unsafe impl<$($T: $bound),+> QueryData for $ty {
            type Arg<'a> = Self;
            type Item<'a> = Self;
            type Slice<'a> = Self;
            type ReadOnly = Self;
            type Pointers = ();
            const SLOTS: usize = 0;

            fn describe($terms: &mut Terms) -> Result<Filter> {
                $filter
            }

            #[inline(always)]
            fn pointers(_: &impl Source, _: usize) {}

            #[inline(always)]
            unsafe fn item<'a>((): (), _: Row) -> Self::Item<'a> {
                Self::default()
            }

            #[inline(always)]
            fn arg(_: &mut Self) -> Self {
                Self::default()
            }

            #[inline(always)]
            unsafe fn slice<'a>((): (), _: usize, _: usize) -> Self::Slice<'a> {
                Self::default()
            }
        }

        // SAFETY: it has no slots.
        unsafe impl<$($T: $bound),+> ReadOnlyData for $ty {}
        // SAFETY: it has no slots.
        unsafe impl<$($T: $bound),+> QueryFilter for $ty {}
    };
}

filter!(<T: Component> With<T>, |terms| terms.has::<T>(true));
filter!(<T: Component> Without<T>, |terms| terms.has::<T>(false));

macro_rules! any_of {
    ($($T:ident $i:tt),+) => {
        filter!(<$($T: QueryFilter),+> Or<($($T,)+)>, |terms| {
            Ok(Filter::Any(vec![$($T::describe(terms)?),+]))
        });
    };
}

for_tuples!(any_of);

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[allow(unused, clippy::unused_unit)]
        // SAFETY: the slots are those of the elements, and each function takes them in order.
        unsafe impl<$($T: QueryData),*> QueryData for ($($T,)*) {
            type Arg<'a> = ($($T::Arg<'a>,)*);
            type Item<'a> = ($($T::Item<'a>,)*);
            type Slice<'a> = ($($T::Slice<'a>,)*);
            type ReadOnly = ($($T::ReadOnly,)*);
            type Pointers = ($($T::Pointers,)*);
            const SLOTS: usize = 0 $(+ $T::SLOTS)*;
            const FIRST_REQUIRED: bool = [$($T::FIRST_REQUIRED,)* false][0];
            const BLOCKED: bool = false $(|| $T::BLOCKED)*;
            const STRIDED: bool = false $(|| $T::STRIDED)*;

            fn describe(terms: &mut Terms) -> Result<Filter> {
                Ok(Filter::All(vec![$($T::describe(terms)?),*]))
            }

            #[inline(always)]
            fn written_bytes(mut slot: usize, rows: usize) -> usize {
                $(
                    if slot < $T::SLOTS {
                        return $T::written_bytes(slot, rows);
                    }
                    slot -= $T::SLOTS;
                )*
                0
            }

            #[inline(always)]
            fn pointers(source: &impl Source, mut slot: usize) -> Self::Pointers {
                ($({
                    slot += $T::SLOTS;
                    $T::pointers(source, slot - $T::SLOTS)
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
        // SAFETY: no element has a slot.
        unsafe impl<$($T: QueryFilter),*> QueryFilter for ($($T,)*) {}
    };
}

tuple!();
for_tuples!(tuple);
