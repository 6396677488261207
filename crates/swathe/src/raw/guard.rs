//! References to one component that look the same in every storage.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::storage::{Place, Storage};
use crate::Component;

type Held<T> = <<T as Component>::Storage as Storage<T>>::Held;

/// Read access to one component. It dereferences to `T`.
///
/// For a split component it holds a copy, gathered from the fields.
pub struct Ref<'a, T: Component> {
    place: Place,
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
    pub(super) unsafe fn new(place: Place) -> Self {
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

/// Write access to one component. It dereferences to `T`.
///
/// For a split component it holds a copy, and writes it back when dropped.
pub struct Mut<'a, T: Component>(Ref<'a, T>, PhantomData<&'a mut T>);

impl<T: Component> Mut<'_, T> {
    /// # Safety
    /// `place` holds a `T` that nothing else reads or writes during the guard's lifetime.
    #[inline(always)]
    pub(super) unsafe fn new(place: Place) -> Self {
        // SAFETY: the caller promises more than `Ref` needs.
        Self(unsafe { Ref::new(place) }, PhantomData)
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
        unsafe { T::Storage::release(self.0.place, &self.0.held) }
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
