//! A parameter for the one entity that matches a query.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::raw::query::{Filtered, Found, QueryData, QueryFilter, ReadOnlyData};

/// The only entity that has the data `D` and passes the filter `F`, such as the player. It dereferences to what a
/// [`Query`](crate::Query) would give for it.
///
/// If there is none, or more than one, the system is skipped. An `Option<Single<..>>` is `None` then, and its system runs.
/// A kernel can take one that only reads. It is found before the loop, and then costs what a resource does.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Hero { at: Vec2 }
/// #[derive(Component)]
/// #[component(split)]
/// struct Zombie { at: Vec2 }
///
/// #[kernel(lanes)]
/// fn shamble(zombie: &mut Zombie, hero: Single<&Hero>) {
///     zombie.at = zombie.at.move_towards(hero.at, 1.0);
/// }
///
/// let mut world = World::new();
/// let zombie = world.spawn(Zombie { at: Vec2::ZERO });
/// world.run(shamble)?; // There is no hero yet, so nothing happens.
/// world.spawn(Hero { at: Vec2::new(5.0, 0.0) });
/// world.run(shamble)?;
/// assert_eq!(world.get::<Zombie>(zombie)?.at, Vec2::X);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Single<'w, D: QueryData, F = ()>(pub(crate) D::Item<'w>, pub(crate) PhantomData<fn(F)>);

impl<'w, D: QueryData, F> Single<'w, D, F> {
    /// The item itself, for taking a tuple apart.
    #[inline(always)]
    pub fn into_inner(self) -> D::Item<'w> {
        self.0
    }
}

impl<'w, D: QueryData, F> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<D: QueryData, F> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'w, D: ReadOnlyData, F: QueryFilter> Single<'w, D, F> {
    #[inline(always)]
    pub(crate) fn of(found: &'w Found<Filtered<D, F>>) -> Self {
        Self(found.item(), PhantomData)
    }
}
