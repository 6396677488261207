//! Resources as parameters. One that is missing is an error, unless the parameter is an `Option`.

use super::SystemParam;
use crate::system::{Setup, Supply};
use crate::{Resource, Result};

/// A parameter that reads the resource `T`.
pub struct Res<'w, T>(&'w T);

impl<'w, T> Res<'w, T> {
    /// Wraps a value, for calling a kernel as a plain function.
    #[inline(always)]
    pub fn new(value: &'w T) -> Self {
        Self(value)
    }
}

impl<T> Clone for Res<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Res<'_, T> {}

/// A parameter that reads and writes the resource `T`.
pub struct ResMut<'w, T>(&'w mut T);

impl<'w, T> ResMut<'w, T> {
    /// Wraps a value, for calling a system as a plain function.
    #[inline(always)]
    pub fn new(value: &'w mut T) -> Self {
        Self(value)
    }
}

/// Makes a parameter that holds a reference act as that reference.
macro_rules! wrapper {
    ($Wrapper:ident) => {
        impl<T> std::ops::Deref for $Wrapper<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $Wrapper<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
    (mut $Wrapper:ident) => {
        wrapper!($Wrapper);

        impl<T> std::ops::DerefMut for $Wrapper<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        }
    };
}
pub(crate) use wrapper;

wrapper!(Res);
wrapper!(mut ResMut);

macro_rules! resource {
    ($Res:ident, $write:literal, $cell:ident, $get:ident) => {
        impl<T: Resource> SystemParam for Option<$Res<'_, T>> {
            type Item<'w> = Option<$Res<'w, T>>;

            fn prepare(setup: &mut Setup) -> Result {
                setup.resource::<T>($write);
                Ok(())
            }

            #[inline]
            fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
                Ok(supply.grant.$cell().$get().map($Res::new))
            }
        }

        impl<T: Resource> SystemParam for $Res<'_, T> {
            type Item<'w> = $Res<'w, T>;

            fn prepare(setup: &mut Setup) -> Result {
                Option::<Self>::prepare(setup)
            }

            #[inline]
            fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
                Option::<Self>::fetch(supply)?.ok_or_else(|| supply.missing::<T>())
            }
        }
    };
}

resource!(Res, false, cell, get);

resource!(ResMut, true, cell_mut, get_mut);

/// Like [`ResMut`], but if the world lacks the resource, its default is inserted.
///
/// ```
/// use swathe::prelude::*;
/// use swathe::system::ResOrDefault;
///
/// #[derive(Resource, Default)]
/// struct Visits(u32);
///
/// let mut world = World::new();
/// world.run(|mut visits: ResOrDefault<Visits>| visits.0 += 1)?;
/// assert_eq!(world.resource::<Visits>()?.0, 1);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct ResOrDefault<'w, T>(&'w mut T);

wrapper!(mut ResOrDefault);

impl<T: Resource + Default> SystemParam for ResOrDefault<'_, T> {
    type Item<'w> = ResOrDefault<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        ResMut::<T>::prepare(setup)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
        Ok(ResOrDefault(supply.grant.cell_mut().or_default()))
    }
}
