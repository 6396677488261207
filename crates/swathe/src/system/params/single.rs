//! [`Single`] as a parameter. Unless exactly one entity matches, its system is skipped.

use std::marker::PhantomData;

use super::SystemParam;
use crate::query::Single;
use crate::raw::query::{Filtered, Found, QueryData, QueryFilter, ReadOnlyData};
use crate::system::{KernelParam, Setup, Supply, lent_to_rows};
use crate::{Query, Result};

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

    fn request(setup: &mut Setup) -> Result {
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

    fn request(setup: &mut Setup) -> Result {
        Self::prepare(setup)
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>> {
        Option::<Self>::hold(supply)?.ok_or_else(|| Query::<D, F>::not_one(0))
    }
}
