//! Data that a world has one of.

use crate::Reflect;

/// A value that a world has at most one of, such as a clock or the settings of a simulation.
///
/// Derive it. A type that derives `Component` or `Reflect` is a resource already.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Resource)]
/// struct Score(u32);
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.resource_mut::<Score>()?.0 += 1;
/// assert_eq!(world.resource::<Score>()?.0, 1);
/// # Ok::<(), swathe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to it; it also has to be `Send + Sync`"
)]
pub trait Resource: Reflect + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Reflect + Send + Sync> Resource for T {}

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
