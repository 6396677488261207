//! References to one component that look the same in every storage.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;

use super::{Component, RowPointer, Storage};

type Held<T> = <<T as Component>::Storage as Storage<T>>::Held;

/// Read access to one component. It dereferences to `T`.
///
/// For a split component it holds a copy, gathered from the fields.
pub struct Ref<'a, T: Component> {
    place: RowPointer,
    held: Held<T>,
    borrow: PhantomData<&'a T>,
}

// SAFETY: this acts as a `&T` or an owned `T`, and components are `Send + Sync`.
unsafe impl<T: Component> Send for Ref<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Component> Sync for Ref<'_, T> {}

impl<T: Component> Ref<'_, T> {
    /// # Safety
    /// `place` holds a `T` that nothing else writes during the guard's lifetime.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(place: RowPointer) -> Self {
        // SAFETY: the caller may read the place.
        Self { place, held: unsafe { T::Storage::hold(place) }, borrow: PhantomData }
    }
}

impl<T: Component> Deref for Ref<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the address is in the column, which nobody else writes, or in `self`.
        unsafe { &*T::Storage::address(self.place, (&raw const self.held).cast_mut()) }
    }
}

/// The default for a component: changes are only recorded for whole blocks.
pub struct ByBlock;

/// What `#[component(tracked)]` chooses: changes are recorded for each entity.
pub struct ByEntity;

/// How a guard finds out that a `T` has changed. The trait cannot be named outside the crate.
pub trait Tracking<T> {
    const EXACT: bool;
    type Before: Send + Sync;

    fn before(value: &T) -> Self::Before;
    fn differs(before: &Self::Before, value: &T) -> bool;
}

impl<T> Tracking<T> for ByBlock {
    const EXACT: bool = false;
    type Before = ();

    #[inline(always)]
    fn before(_: &T) {}

    #[inline(always)]
    fn differs((): &(), _: &T) -> bool {
        false
    }
}

impl<T: Clone + PartialEq + Send + Sync> Tracking<T> for ByEntity {
    const EXACT: bool = true;
    type Before = T;

    #[inline(always)]
    fn before(value: &T) -> T {
        value.clone()
    }

    #[inline(always)]
    fn differs(before: &T, value: &T) -> bool {
        before != value
    }
}

/// A component with `#[component(tracked)]`, whose changes are recorded for each entity.
///
/// It has to be `Clone` and `PartialEq`: a write counts as a change if it leaves an unequal value.
/// See [`Changed`](crate::query::Changed).
#[diagnostic::on_unimplemented(
    message = "changes of `{Self}` are not tracked for each entity",
    note = "add `#[component(tracked)]` to it, or use `MaybeChanged`, which works for every component"
)]
#[doc(alias("change detection"))]
pub trait Tracked: Component<Tracking = ByEntity> {}

/// Write access to one component. It dereferences to `T`.
///
/// For a split component it holds a copy, and writes it back when dropped. For a [`Tracked`] one it
/// keeps a clone, to compare with then.
pub struct Mut<'a, T: Component>(Ref<'a, T>, Option<Watch<'a, T>>, PhantomData<&'a mut T>);

struct Watch<'a, T: Component> {
    before: <T::Tracking as Tracking<T>>::Before,
    stamp: &'a AtomicU64,
    now: u64,
}

impl<T: Component> Mut<'_, T> {
    /// # Safety
    /// `place` holds a `T` that nothing else reads or writes during the guard's lifetime. If `T` is
    /// tracked, the same goes for `stamp`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(place: RowPointer, stamp: *mut u64, now: u64) -> Self {
        // SAFETY: the caller promises more than `Ref` needs, and gives the stamp if it is used.
        unsafe {
            let value = Ref::<T>::new(place);
            let watch = match T::Tracking::EXACT {
                true => Some(Watch {
                    before: T::Tracking::before(&value),
                    stamp: AtomicU64::from_ptr(stamp),
                    now,
                }),
                false => None,
            };
            Self(value, watch, PhantomData)
        }
    }
}

impl<T: Component> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Component> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the address is in the column, where this row is ours alone, or in `self`.
        unsafe { &mut *T::Storage::address(self.0.place, &raw mut self.0.held) }
    }
}

impl<T: Component> Drop for Mut<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the row is ours alone until the guard is gone.
        unsafe { T::Storage::release(self.0.place, &self.0.held) };
        if let (true, Some(Watch { before, stamp, now })) = (T::Tracking::EXACT, &mut self.1)
            && T::Tracking::differs(before, &self.0)
        {
            // SAFETY: no other thread uses the stamp meanwhile. A plain store can be vectorised.
            unsafe { stamp.as_ptr().write(*now) };
        }
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: Component + PartialEq> PartialEq<T> for Ref<'_, T> {
    fn eq(&self, other: &T) -> bool {
        **self == *other
    }
}

impl<T: Component + PartialEq> PartialEq<T> for Mut<'_, T> {
    fn eq(&self, other: &T) -> bool {
        **self == *other
    }
}
