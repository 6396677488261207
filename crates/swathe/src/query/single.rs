//! A parameter for the one entity that matches a query.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Query, QueryData, QueryFilter, ReadOnlyData};
use crate::Result;
use crate::raw::fetch::Filtered;
use crate::raw::iter::Found;
use crate::system::kernel::lent_to_rows;
use crate::system::setup::{Setup, Supply};
use crate::system::{KernelParam, SystemParam};

/// The only entity that has the data `D` and passes the filter `F`, such as the player. It dereferences to what a
/// [`Query`] would give for it.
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
pub struct Single<'w, D: QueryData, F = ()>(D::Item<'w>, PhantomData<fn(F)>);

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

/// The query, if it has exactly one entity.
#[inline]
fn only<'w, D: QueryData + 'static, F: QueryFilter + 'static>(
    supply: &mut Supply<'w>,
) -> Result<Option<Query<'w, D, F>>> {
    Ok(Some(<Query<D, F>>::fetch(supply)?).filter(|query| query.len() == 1))
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Option<Single<'_, D, F>> {
    type Item<'w> = Option<Single<'w, D, F>>;

    fn prepare(setup: &mut Setup) -> Result {
        <Query<D, F>>::prepare(setup)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
        let item = only::<D, F>(supply)?.and_then(|query| query.into_iter().next());
        Ok(item.map(|item| Single(item, PhantomData)))
    }
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Single<'_, D, F> {
    type Item<'w> = Single<'w, D, F>;

    fn prepare(setup: &mut Setup) -> Result {
        Option::<Self>::prepare(setup)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
        Option::<Self>::fetch(supply)?.ok_or_else(|| Query::<D, F>::not_one(0))
    }
}

#[diagnostic::do_not_recommend]
impl<D: ReadOnlyData + 'static, F: QueryFilter + 'static> KernelParam for Option<Single<'_, D, F>> {
    lent_to_rows!(Option<Found<'w, Filtered<D, F>>>, Option<Single<'tile, D, F>>, |found| {
        Some(Single::of(found.as_ref()?))
    });

    fn claim(setup: &mut Setup) -> Result {
        Self::prepare(setup)
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>> {
        Ok(only::<D, F>(supply)?.and_then(|query| Found::first(query.view)))
    }
}

#[diagnostic::do_not_recommend]
impl<D: ReadOnlyData + 'static, F: QueryFilter + 'static> KernelParam for Single<'_, D, F> {
    lent_to_rows!(Found<'w, Filtered<D, F>>, Single<'tile, D, F>, |found| Single::of(found));

    fn claim(setup: &mut Setup) -> Result {
        Self::prepare(setup)
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>> {
        Option::<Self>::hold(supply)?.ok_or_else(|| Query::<D, F>::not_one(0))
    }
}

impl<'w, D: ReadOnlyData, F: QueryFilter> Single<'w, D, F> {
    #[inline(always)]
    pub(crate) fn of(found: &'w Found<Filtered<D, F>>) -> Self {
        Self(found.item(), PhantomData)
    }
}
