//! Moves a set of typed components into and out of a row.
//!
//! A bundle is first turned into its parts, which are plain tuples. No user code runs after that,
//! so a row is never left half written.

use super::ComponentType;
use crate::raw::types::{Row, RowPointer, Storage, Tracking};
use crate::{Component, Entity};

/// The column that one part goes to or comes from.
#[derive(Clone, Copy)]
pub struct Target {
    pub(in crate::raw) column: *mut u8,
    /// Whether the row already has a value there.
    pub(super) occupied: bool,
    /// For a sparse component, the row of its set.
    pub(in crate::raw) row: usize,
}

impl Target {
    /// # Safety
    /// This is a target of `T`, and `row` is the entity's row in its table.
    #[inline(always)]
    unsafe fn place<T: Component>(self, row: Row) -> RowPointer {
        // SAFETY: the column has room for the row that it goes by.
        unsafe {
            RowPointer::new::<T>(
                self.column,
                if T::Storage::SPARSE { Row::of(self.row, false) } else { row },
            )
        }
    }
}

/// Nested tuples of components. The trait cannot be named outside the crate.
///
/// # Safety
/// `types` and `targets` go through the same components in the same order, and the constants are true of
/// them. The unsafe functions need targets that are columns of those components, and a row within them to themselves.
pub unsafe trait Parts: Sized + Send + Sync + 'static {
    type Targets: Copy;
    /// The values that `replace` pushed out.
    type Old;
    /// Whether any part is in a table, is sparse, is tracked, or needs the world to react.
    const DENSE: bool;
    const SPARSE: bool;
    const TRACKED: bool;
    const REACTIVE: bool;

    /// The one part, if there is only one and it is sparse and untracked.
    const ONE_SPARSE: Option<fn() -> ComponentType> = None;

    /// Shows the targets of each relationship.
    fn links(&self, visit: &mut impl FnMut(ComponentType, &[Entity]));
    fn types(list: &mut Vec<ComponentType>);
    /// `next` is told whether the part is sparse.
    fn targets(next: &mut impl FnMut(bool) -> Target) -> Self::Targets;
    /// # Safety
    /// See the trait. An occupied target holds a value.
    unsafe fn replace(self, targets: Self::Targets, row: Row) -> Self::Old;
    /// # Safety
    /// See the trait. Every target holds a value, which the caller then forgets.
    unsafe fn take(targets: Self::Targets, row: Row) -> Self;
}

#[repr(transparent)]
pub struct One<T>(pub(crate) T);

// SAFETY: one type, and one target.
unsafe impl<T: Component> Parts for One<T> {
    type Targets = Target;
    type Old = Option<T>;
    const ONE_SPARSE: Option<fn() -> ComponentType> =
        if Self::SPARSE && !Self::TRACKED { Some(ComponentType::of::<T>) } else { None };
    const DENSE: bool = !T::Storage::SPARSE;
    const SPARSE: bool = T::Storage::SPARSE;
    const TRACKED: bool = T::Tracking::EXACT;
    const REACTIVE: bool = T::REACTIVE || T::RELATIONSHIP.is_some();

    #[inline(always)]
    fn links(&self, visit: &mut impl FnMut(ComponentType, &[Entity])) {
        if T::RELATIONSHIP.is_some() {
            visit(ComponentType::of::<T>(), self.0.targets());
        }
    }

    fn types(list: &mut Vec<ComponentType>) {
        list.push(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn targets(next: &mut impl FnMut(bool) -> Target) -> Target {
        next(T::Storage::SPARSE)
    }

    #[inline(always)]
    unsafe fn replace(self, target: Target, row: Row) -> Option<T> {
        // SAFETY: the row is ours in a column of `T`, and an old value is moved out exactly once.
        unsafe {
            let place = target.place::<T>(row);
            let old = if target.occupied { Some(T::Storage::read(place)) } else { None };
            T::Storage::write(place, self.0);
            old
        }
    }

    #[inline(always)]
    unsafe fn take(target: Target, row: Row) -> Self {
        // SAFETY: the row holds a `T`, which the caller forgets.
        One(unsafe { T::Storage::read(target.place::<T>(row)) })
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: every function goes through the elements from left to right.
        unsafe impl<$($T: Parts),*> Parts for ($($T,)*) {
            type Targets = ($($T::Targets,)*);
            type Old = ($($T::Old,)*);
            const DENSE: bool = false $(|| $T::DENSE)*;
            const SPARSE: bool = false $(|| $T::SPARSE)*;
            const TRACKED: bool = false $(|| $T::TRACKED)*;
            const REACTIVE: bool = false $(|| $T::REACTIVE)*;

            #[inline(always)]
            fn links(&self, visit: &mut impl FnMut(ComponentType, &[Entity])) {
                $(self.$i.links(visit);)*
            }

            fn types(list: &mut Vec<ComponentType>) {
                $($T::types(list);)*
            }

            #[inline(always)]
            fn targets(next: &mut impl FnMut(bool) -> Target) -> Self::Targets {
                ($($T::targets(next),)*)
            }

            #[inline(always)]
            unsafe fn replace(self, targets: Self::Targets, row: Row) -> Self::Old {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($(self.$i.replace(targets.$i, row),)*) }
            }

            #[inline(always)]
            unsafe fn take(targets: Self::Targets, row: Row) -> Self {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($($T::take(targets.$i, row),)*) }
            }
        }
    };
}

tuple!();
for_tuples!(tuple);
