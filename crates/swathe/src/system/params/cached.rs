//! [`Cached`] as a parameter. Its prelude brings the value up to date.

use std::any::TypeId;

use super::SystemParam;
use crate::query::cache::{Instances, Sources};
use crate::query::{Cache, Cached, Configure, QueryFilter};
use crate::raw::storage::QueryType;
use crate::system::{KernelParam, Prelude, Setup, Supply, as_in_systems, lent_to_rows};
use crate::{Entity, Name, Result};

impl<C: Cache, F: QueryFilter + 'static, R: Configure<C>> SystemParam for Cached<'_, C, F, R> {
    type Item<'w> = Cached<'w, C, F, R>;

    fn prepare(setup: &mut Setup) -> Result {
        request_cached::<C, F, R>(setup, catch_up::<C, F, R>)
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
        let instances = supply.grant.cell().get::<Instances<C>>();
        let value = instances.and_then(|instances| instances.get(TypeId::of::<(F, R)>()));
        Ok(Cached::new(value.expect("the prelude has filled it")))
    }
}

pub fn request_cached<C: Cache, F: QueryFilter + 'static, R: Configure<C>>(
    setup: &mut Setup,
    prelude: Prelude,
) -> Result {
    let cell = setup.access.cells().find_or_add(TypeId::of::<Instances<C>>(), Name::of::<C>());
    let configured = TypeId::of::<R>() != TypeId::of::<crate::query::Unconfigured>();
    let resource = configured.then(|| setup.state.cell_of::<R>(setup.access.cells()));
    setup.access.cell(cell, false);
    setup.prelude(prelude, |access| {
        access.cell(cell, true);
        resource.into_iter().for_each(|resource| access.cell(resource, false));
        access.query(QueryType::of::<(Entity, &'static C::Source), F>())
    })
}

fn catch_up<C: Cache, F: QueryFilter + 'static, R: Configure<C>>(mut supply: Supply) -> Result {
    let now = supply.grant.advance_clock();
    let instances = supply.grant.cell_mut().or_default::<Instances<C>>();
    let configured = TypeId::of::<R>() != TypeId::of::<crate::query::Unconfigured>();
    let resource = configured.then(|| supply.grant.cell().get::<R>()).flatten();
    let settings = resource.map(R::settings).unwrap_or_default();
    instances.catch_up(
        TypeId::of::<(F, R)>(),
        (Sources::<C, F>::fetch(&mut supply)?, settings),
        now,
    )
}

impl<C: Cache, F: QueryFilter + 'static, R: Configure<C>> KernelParam for Cached<'_, C, F, R> {
    lent_to_rows!(Cached<'w, C, F, R>, Cached<'tile, C, F, R>, |cached| *cached);
    as_in_systems!();
}
