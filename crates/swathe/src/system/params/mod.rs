//! The parameters of systems and kernels, a file for each kind.
//!
//! Each requests its access once, and on every run takes the same things in the same order.

mod cached;
mod commands;
mod effects;
mod event_reader;
mod event_writer;
mod local;
mod look_ups;
mod reduce;
mod resource;
mod single;
mod triggers;

pub(crate) use cached::request_cached;
pub use effects::*;
pub use event_reader::*;
pub use event_writer::*;
pub use local::*;
pub use reduce::*;
pub use resource::*;
pub use triggers::*;

use super::{Setup, Supply};
use crate::raw::query::{QueryData, QueryFilter};
use crate::raw::storage::QueryType;
use crate::{Executor, Query, Result};

/// What a plain system can take. A system can also take `&mut World` or `&World`, and nothing else.
///
/// | Parameter | Gives |
/// | --- | --- |
/// | [`Query`], [`Single`](crate::query::Single) | Entities, or the only one |
/// | [`Res`], [`ResMut`], or an `Option` of one | A resource |
/// | [`ResOrDefault`] | A resource to write, which is inserted if it is missing |
/// | [`Cached`](crate::query::Cached) | A value that follows from a component, such as a spatial index |
/// | [`Local`], [`Scratch`] | The system's own state, and spare memory |
/// | [`Commands`](crate::Commands), [`ParCommands`](crate::ParCommands) | Spawns, despawns, inserts and removes |
/// | [`EventReader`], [`EventWriter`] | Events |
/// | [`Related`](crate::relation::Related), [`Index`](crate::Index) | Entities by their links, and by value |
/// | `&`[`Executor`] | The threads and the vector level |
/// | A tuple of up to 12 | Each of them |
#[diagnostic::on_unimplemented(
    message = "a system cannot take `{Self}`",
    note = "it can take `Query`, `Res`, `ResMut`, `Local`, `Scratch`, `Commands`, `EventReader`, `EventWriter` and `&Executor`; a function of one entity needs `#[kernel]`"
)]
pub trait SystemParam {
    #[doc(hidden)]
    type Item<'w>;
    #[doc(hidden)]
    fn prepare(setup: &mut Setup) -> Result;
    #[doc(hidden)]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>>;
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.access.query(QueryType::of::<D, F>())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
        Ok(Query::new(supply.grant.query::<D, F>()?, supply.executor))
    }
}

impl SystemParam for &Executor {
    type Item<'w> = &'w Executor;

    fn prepare(_: &mut Setup) -> Result {
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<&'w Executor> {
        Ok(supply.executor)
    }
}

macro_rules! tuple {
    ($($P:ident $i:tt),*) => {
        #[allow(unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {
            type Item<'w> = ($($P::Item<'w>,)*);

            fn prepare(setup: &mut Setup) -> Result {
                $($P::prepare(setup)?;)*
                Ok(())
            }

            #[inline]
            fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Self::Item<'w>> {
                Ok(($($P::fetch(supply)?,)*))
            }
        }
    };
}

tuple!();
for_tuples!(tuple);
