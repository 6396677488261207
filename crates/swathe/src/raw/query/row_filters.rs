//! Filters that decide row by row: those of sparse components, and those about changes.
//!
//! Each gives a *row mask*, a word with a bit for each of 64 rows, so rows keep the order of their table.

use std::ptr;

use super::{
    Added, Changed, Has, MASKED, MaybeChanged, NEEDS_CONTEXT, Or, PointerSource, QueryData,
    QueryFilter, ReadOnlyData, SCATTERED, TableContext, With, Without,
};
use crate::bit_set::set_bits;
use crate::raw::storage::{ADDED, CHANGED, Filter, Table, TermList};
use crate::raw::types::{BLOCK_ROWS, Row, Storage, Tracked};
use crate::{Component, Entity, Result, Simd};

/// Where a component is for the rows of one table, counted from `start`.
#[derive(Clone, Copy)]
pub struct ComponentLocation {
    /// The table itself, or the set of a sparse component. Null if there is none.
    holder: *const Table,
    column: usize,
    start: usize,
    ids: *const Entity,
    /// For a sparse component: the table's sparse mask, or null if it has none, and the set's index.
    masks: *const u64,
    index: *const u32,
    /// When restores changed the component, or null unless that counts.
    restored: *const Vec<[u64; 2]>,
    pub(in crate::raw) since: u64,
    pub(in crate::raw) now: u64,
}

impl ComponentLocation {
    pub(in crate::raw) const NONE: Self = Self {
        holder: ptr::null(),
        column: 0,
        start: 0,
        masks: ptr::null(),
        ids: ptr::null(),
        index: ptr::null(),
        restored: ptr::null(),
        since: 0,
        now: 0,
    };

    /// Finds the component of a term, in the table that `source` is for.
    #[inline(always)]
    pub(in crate::raw) fn of<T: Component>(source: &impl PointerSource, term: usize) -> Self {
        let Some((&TableContext { tables, query, table, window }, start)) = source.context() else {
            return Self::NONE;
        };
        let (component, table) = (query.component(term), &tables[table]);
        let restored = window.of_host.then(|| tables.restored.of(component)).flatten();
        let (ids, restored) =
            (table.entities.as_ptr(), restored.map_or(ptr::null(), ptr::from_ref));
        let location =
            Self { start, ids, restored, since: window.since, now: window.now, ..Self::NONE };
        if !T::Storage::SPARSE {
            return table.column_of(component).map_or(location, |column| Self {
                holder: table,
                column,
                ..location
            });
        }
        let Some((set, masks)) = tables.set(component).zip(table.masks(component)) else {
            return location;
        };
        Self {
            holder: &set.table,
            masks: masks.rows.words().as_ptr(),
            index: set.index.as_ptr(),
            ..location
        }
    }

    /// # Safety
    /// The component is sparse, and the table has a row in this word.
    #[inline(always)]
    pub(in crate::raw) unsafe fn masks(self, word: usize) -> u64 {
        // SAFETY: a sparse mask has a bit for each row that the table has room for.
        if self.masks.is_null() { 0 } else { unsafe { *self.masks.add(self.start / 64 + word) } }
    }

    /// The row in the holder.
    ///
    /// # Safety
    /// The table has the row, and its entity has the component.
    #[inline(always)]
    pub(in crate::raw) unsafe fn row<T: Component>(self, row: usize) -> usize {
        let row = self.start + row;
        if !T::Storage::SPARSE {
            return row;
        }
        // SAFETY: the index has an entry for each entity that is in the set.
        unsafe { *self.index.add((*self.ids.add(row)).index() as usize) as usize }
    }

    /// The holder's column, or null if there is none.
    #[inline(always)]
    pub(in crate::raw) fn data(self) -> *mut u8 {
        // SAFETY: the holder is null or one of the context's tables, which stay borrowed while pointers are in use.
        unsafe { self.holder.as_ref() }
            .map_or(ptr::null_mut(), |table| table.columns[self.column].data())
    }

    /// The stamps of each row of the holder, or null if the component is untracked or absent.
    #[inline(always)]
    pub(in crate::raw) fn stamps(self, which: usize) -> *mut u64 {
        // SAFETY: as in `data`.
        let rows = unsafe { self.holder.as_ref() }
            .and_then(|table| table.stamps[self.column].rows.as_ref());
        rows.map_or(ptr::null_mut(), |rows| rows[which].as_ptr().cast_mut().cast())
    }

    /// Of some rows of a word, those that a restore has added or changed since the window's start.
    ///
    /// # Safety
    /// The table has those rows, and `restored` is not null.
    #[cold]
    unsafe fn restored(self, which: usize, word: usize, rows: u64) -> u64 {
        // SAFETY: the ids and the list are of the context's tables, which stay borrowed while pointers are in use.
        let restored = |bit: usize| unsafe {
            (&*self.restored).get((*self.ids.add(self.start + word * 64 + bit)).index() as usize)
        };
        keep(rows, |bit| restored(bit).is_some_and(|times| times[which] > self.since))
    }

    /// # Safety
    /// The holder has the row.
    #[inline(always)]
    unsafe fn maybe_changed(self, row: usize) -> bool {
        // SAFETY: as in `data`.
        unsafe { (*self.holder).version(self.column, row / BLOCK_ROWS) > self.since }
    }
}

/// Keeps the bits of `mask` whose number passes `test`.
#[inline(always)]
fn keep(mask: u64, test: impl Fn(usize) -> bool) -> u64 {
    set_bits(mask).fold(0, |kept, bit| kept | u64::from(test(bit)) << bit)
}

fn newer(stamps: &[u64; 64], since: u64) -> u64 {
    Simd::widest().run(
        #[inline(always)]
        move || (0..64).fold(0, |mask, bit| mask | (since.wrapping_sub(stamps[bit]) >> 63) << bit),
    )
}

/// # Safety
/// As for [`QueryData::mask_rows`], with `location` for a table that the term matches.
#[inline(always)]
unsafe fn changed_rows<T: Component>(
    location: ComponentLocation,
    which: Option<usize>,
    word: usize,
    wanted: u64,
) -> u64 {
    // SAFETY: only wanted rows that have the component are looked at. The term's access lets it read
    // their stamps, which a tracked component has for every row of its holder.
    unsafe {
        let stamps = which.map(|which| location.stamps(which));
        let row = |bit| location.row::<T>(word * 64 + bit);
        let wanted = if T::Storage::SPARSE { wanted & location.masks(word) } else { wanted };
        let restored = match which {
            Some(which) if !location.restored.is_null() => location.restored(which, word, wanted),
            _ => 0,
        };
        restored
            | match stamps {
                None if T::Storage::SPARSE => keep(wanted, |bit| location.maybe_changed(row(bit))),
                _ if !T::Storage::SPARSE && !location.maybe_changed(row(0)) => 0,
                None => wanted,
                Some(stamps) if !T::Storage::SPARSE && wanted == u64::MAX => {
                    newer(&*stamps.add(row(0)).cast(), location.since)
                }
                Some(stamps) => keep(wanted, |bit| *stamps.add(row(bit)) > location.since),
            }
    }
}

macro_rules! marker {
    (<$($T:ident: $bound:path),+> $ty:ty { $($body:tt)* }) => {
        // SAFETY: it reads no value, and its terms cover the stamps that it looks at.
        unsafe impl<$($T: $bound),+> QueryData for $ty {
            type Arg<'a> = Self;
            type Item<'a> = Self;
            type Slice<'a> = Self;
            type ReadOnly = Self;

            $($body)*

            #[inline(always)]
            unsafe fn item<'a>(_: Self::Pointers, _: Row) -> Self::Item<'a> {
                Self::default()
            }

            #[inline(always)]
            fn arg(_: &mut Self) -> Self {
                Self::default()
            }

            #[inline(always)]
            unsafe fn slice<'a>(_: Self::Pointers, _: usize, _: usize) -> Self::Slice<'a> {
                Self::default()
            }
        }

        // SAFETY: no term is written.
        unsafe impl<$($T: $bound),+> ReadOnlyData for $ty {}
        // SAFETY: it reads no value.
        unsafe impl<$($T: $bound),+> QueryFilter for $ty {}
    };
}

macro_rules! term {
    ($Term:ident<$bound:ident>, $masked:expr, $describe:ident($($argument:expr)?), |$location:ident, $word:ident, $wanted:ident| $mask_rows:expr) => {
        marker!(<T: $bound> $Term<T> {
            type Pointers = ComponentLocation;
            const TERMS: usize = $masked as usize;
            const TRAITS: u8 = if $masked { NEEDS_CONTEXT | MASKED | SCATTERED } else { 0 };

            fn describe(list: &mut TermList) -> Result<Filter> {
                list.$describe::<T>($($argument)?)
            }

            #[inline(always)]
            fn pointers(source: &impl PointerSource, term: usize) -> ComponentLocation {
                if const { $masked } { ComponentLocation::of::<T>(source, term) } else { ComponentLocation::NONE }
            }

            #[inline(always)]
            unsafe fn mask_rows($location: ComponentLocation, $word: usize, $wanted: u64) -> u64 {
                // SAFETY: the caller's promise is the same.
                if const { $masked } { unsafe { $mask_rows } } else { $wanted }
            }
        });
    };
}

term!(With<Component>, T::Storage::SPARSE, has(true), |location, word, wanted| wanted
    & location.masks(word));
term!(Without<Component>, T::Storage::SPARSE, has(false), |location, word, wanted| wanted
    & !location.masks(word));
term!(Added<Tracked>, true, watch(), |location, word, wanted| changed_rows::<T>(
    location,
    Some(ADDED),
    word,
    wanted
));
term!(Changed<Tracked>, true, watch(), |location, word, wanted| changed_rows::<T>(
    location,
    Some(CHANGED),
    word,
    wanted
));
term!(MaybeChanged<Component>, true, watch(), |location, word, wanted| changed_rows::<T>(
    location, None, word, wanted
));

macro_rules! any_of {
    ($($T:ident $i:tt),+) => {
        marker!(<$($T: QueryFilter),+> Or<($($T,)+)> {
            // Row by row, it has to know which options the table matches, as an `Option` does.
            type Pointers = Option<<($(Option<$T>,)+) as QueryData>::Pointers>;
            const TERMS: usize = if Self::TRAITS == 0 { 0 } else { <($(Option<$T>,)+)>::TERMS };
            const TRAITS: u8 = 0 $(| $T::TRAITS)+;

            fn describe(list: &mut TermList) -> Result<Filter> {
                Ok(Filter::Any(vec![$(if Self::TRAITS == 0 { $T::describe(list)? } else { list.flagged($T::describe)? }),+]))
            }

            #[inline(always)]
            fn pointers(source: &impl PointerSource, term: usize) -> Self::Pointers {
                if Self::TRAITS == 0 { None } else { Some(<($(Option<$T>,)+)>::pointers(source, term)) }
            }

            #[inline(always)]
            unsafe fn mask_rows(options: Self::Pointers, word: usize, wanted: u64) -> u64 {
                let Some(options) = options else { return wanted };
                // SAFETY: an option is only asked if the table matches it.
                0 $(| if options.$i.0 { unsafe { $T::mask_rows(options.$i.1, word, wanted) } } else { 0 })+
            }
        });
    };
}

for_tuples!(few any_of);

// SAFETY: it is an `Option<With<T>>`, which it turns into a `bool`.
unsafe impl<T: Component> QueryData for Has<T> {
    type Arg<'a> = Self;
    type Item<'a> = bool;
    type Slice<'a> = bool;
    type ReadOnly = Self;
    type Pointers = <Option<With<T>> as QueryData>::Pointers;
    const TERMS: usize = <Option<With<T>>>::TERMS;
    const TRAITS: u8 = <Option<With<T>>>::TRAITS;

    fn describe(list: &mut TermList) -> Result<Filter> {
        <Option<With<T>>>::describe(list)
    }

    #[inline(always)]
    fn pointers(source: &impl PointerSource, term: usize) -> Self::Pointers {
        <Option<With<T>>>::pointers(source, term)
    }

    #[inline(always)]
    unsafe fn item<'a>(pointers: Self::Pointers, row: Row) -> Self::Item<'a> {
        // SAFETY: the caller's promise is the same.
        unsafe { <Option<With<T>>>::item(pointers, row) }.is_some()
    }

    #[inline(always)]
    fn arg(item: &mut bool) -> Self {
        Self::new(*item)
    }

    #[inline(always)]
    unsafe fn slice<'a>((matches, _): Self::Pointers, _: usize, _: usize) -> Self::Slice<'a> {
        matches
    }
}

// SAFETY: no term is written.
unsafe impl<T: Component> ReadOnlyData for Has<T> {}
