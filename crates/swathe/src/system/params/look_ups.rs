//! [`Index`] and [`Related`] as parameters. Both show the world as it was when the system started.

use std::hash::Hash;

use super::SystemParam;
use crate::query::{Recent, ValueIndex};
use crate::raw::query::MaybeChanged;
use crate::raw::storage::QueryType;
use crate::raw::types::Relationship;
use crate::state::Related;
use crate::system::{KernelParam, Setup, Supply, as_in_systems, lent_to_rows};
use crate::world::Version;
use crate::{Component, Entity, Index, Name, Result};

impl<T: Component + Clone + Eq + Hash> SystemParam for Index<'_, T> {
    type Item<'w> = Index<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        let cell = setup
            .access
            .cells()
            .find_or_add(std::any::TypeId::of::<ValueIndex<T>>(), Name::of::<T>());
        setup.access.cell(cell, false);
        let catch_up = |mut supply: Supply| {
            let now = Version(supply.grant.advance_clock());
            let kept = supply.grant.cell_mut().or_default::<ValueIndex<T>>();
            // If a `clone` or a `hash` panics, the index starts again.
            let (recent, mut entries) = (Recent::<T>::fetch(&mut supply)?, std::mem::take(kept));
            entries.catch_up(recent, now);
            *kept = entries;
            Ok(())
        };
        setup.prelude(catch_up, |access| {
            access.cell(cell, true);
            access.query(QueryType::of::<(Entity, &'static T), MaybeChanged<T>>())
        })
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Index<'w, T>> {
        Ok(Index(supply.grant.cell().get().expect("the prelude has filled it")))
    }
}

impl<T: Component + Clone + Eq + Hash> KernelParam for Index<'_, T> {
    lent_to_rows!(Index<'w, T>, Index<'tile, T>, |index| Index(index.0));
    as_in_systems!();
}

impl<R: Relationship> SystemParam for Related<'_, R> {
    type Item<'w> = Related<'w, R>;

    fn prepare(_: &mut Setup) -> Result {
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Related<'w, R>> {
        Ok(supply.relations.of())
    }
}

impl<R: Relationship> KernelParam for Related<'_, R> {
    lent_to_rows!(Related<'w, R>, Related<'tile, R>, |related| *related);
    as_in_systems!();
}
