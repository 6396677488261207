//! Components that are added or removed together.

use super::{One, Parts};
use crate::Component;

/// Components that are added or removed together: a component, a tuple of up to 12 bundles, or a
/// struct of bundles that derives this trait.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Armour(u32);
/// #[derive(Component)]
/// struct Enemy;
///
/// #[derive(Bundle)]
/// struct Soldier { health: Health, armour: Armour }
///
/// let mut world = World::new();
/// let orc = world.spawn((Soldier { health: Health(10), armour: Armour(2) }, Enemy));
/// let soldier: Soldier = world.remove(orc)?;
/// assert_eq!(soldier.armour.0, 2);
/// assert!(world.has::<Enemy>(orc) && !world.has::<Health>(orc));
/// # Ok::<(), swathe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    note = "add `#[derive(Component)]` to it or to each member of a tuple, or `#[derive(Bundle)]` if its fields are components"
)]
pub trait Bundle: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    type Parts: Parts;
    #[doc(hidden)]
    fn into_parts(self) -> Self::Parts;
    #[doc(hidden)]
    fn from_parts(parts: Self::Parts) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    type Parts = One<T>;

    #[inline(always)]
    fn into_parts(self) -> One<T> {
        One(self)
    }

    #[inline(always)]
    fn from_parts(parts: One<T>) -> T {
        parts.0
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            type Parts = ($($T::Parts,)*);

            #[inline(always)]
            fn into_parts(self) -> Self::Parts {
                ($(self.$i.into_parts(),)*)
            }

            #[inline(always)]
            fn from_parts(parts: Self::Parts) -> Self {
                ($($T::from_parts(parts.$i),)*)
            }
        }
    };
}

tuple!();
for_tuples!(tuple);
