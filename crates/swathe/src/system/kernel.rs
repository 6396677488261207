//! Turns a `#[kernel]` function into a loop over tiles.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use super::device::OnDevice;
use super::{Body, IntoSystems, Res, Setup, Supply, SystemParam, Systems};
use crate::query::DynamicQuery;
use crate::raw::access::{Ran, Tile};
use crate::raw::query::{
    ByRow, Chunk, Entries, QueryData, QueryFilter, ReadOnlyData, RowBody, Style,
};
use crate::raw::storage::QueryType;
use crate::{Name, ParCommands, Query, Resource, Result, Simd, Time};

/// What a [`kernel`](macro@crate::kernel) can take.
///
/// | Parameter | Gives |
/// | --- | --- |
/// | Any [`QueryData`], filters included | This entity's components and id |
/// | [`Res`], or an `Option` of one | A resource |
/// | A [`Query`] that only reads | Other entities, by id |
/// | A [`Single`](crate::query::Single) that only reads | The only entity that matches |
/// | [`Related`](crate::relation::Related), [`Index`](crate::Index) | Entities by their links, and by value |
/// | [`Cached`](crate::query::Cached) | A value that follows from a component, such as a spatial index |
/// | [`ParCommands`] | Spawns, despawns, inserts and removes |
/// | [`EventWriter`](crate::EventWriter) | Events |
/// | [`Reduce`](super::Reduce) | A total over all entities |
/// | [`Effects`](super::Effects) | Changes to other entities |
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "for its entity, it can take `&T` or `&mut T` where `T` derives `Component`, an `Option` of one, `Entity` and filters; it can read `Res<T>` where `T` derives `Resource`, `Query<&T>`, and `Cached` or `Nearby` with a filter such as `With<T>`",
    note = "it runs in parallel, so use `ParCommands` for `Commands`, `Reduce` for `ResMut`, and `Effects` for a `Query` that writes"
)]
pub trait KernelParam {
    /// What it reads from the row.
    #[doc(hidden)]
    type Data: QueryData;
    /// What it keeps for a whole tile.
    #[doc(hidden)]
    type Held<'w>;
    /// What it keeps on the stack for a block. Unless that is nothing, rows come block by block.
    #[doc(hidden)]
    type Block: Default;
    #[doc(hidden)]
    type Item<'row, 'tile>;

    #[doc(hidden)]
    fn request(setup: &mut Setup) -> Result;
    #[doc(hidden)]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>>;
    #[doc(hidden)]
    fn item<'row, 'tile>(
        arg: <Self::Data as QueryData>::Arg<'row>,
        held: &'tile mut Self::Held<'_>,
        block: (&'tile mut Self::Block, usize),
    ) -> Self::Item<'row, 'tile>;
    #[doc(hidden)]
    #[inline(always)]
    fn end(_: &mut Self::Held<'_>, _: &mut Self::Block, _lanes: usize) {}
}

#[diagnostic::do_not_recommend]
impl<D: QueryData> KernelParam for D {
    type Data = D;
    type Held<'w> = ();
    type Block = ();
    type Item<'row, 'tile> = D::Arg<'row>;

    fn request(_: &mut Setup) -> Result {
        Ok(())
    }

    #[inline(always)]
    fn hold(_: &mut Supply) -> Result {
        Ok(())
    }

    #[inline(always)]
    fn item<'row, 'tile>(
        arg: D::Arg<'row>,
        (): &'tile mut (),
        _: (&'tile mut (), usize),
    ) -> Self::Item<'row, 'tile> {
        arg
    }
}

/// Fills in a [`KernelParam`] that reads nothing from the row, and is lent anew for each.
macro_rules! lent_to_rows {
    ($Held:ty, $Item:ty, |$held:ident| $lend:expr) => {
        type Data = ();
        type Held<'w> = $Held;
        type Block = ();
        type Item<'row, 'tile> = $Item;

        #[inline(always)]
        fn item<'row, 'tile>(
            _: <() as $crate::query::QueryData>::Arg<'row>,
            $held: &'tile mut Self::Held<'_>,
            _: (&'tile mut (), usize),
        ) -> Self::Item<'row, 'tile> {
            $lend
        }
    };
}
pub(crate) use lent_to_rows;

/// Fills in the rest, for a parameter that is set up as it is in a plain system.
macro_rules! as_in_systems {
    () => {
        fn request(setup: &mut Setup) -> Result {
            Self::prepare(setup)
        }

        #[inline]
        fn hold<'w>(supply: &mut Supply<'w>) -> Result<Self::Held<'w>> {
            Self::fetch(supply)
        }
    };
}
pub(crate) use as_in_systems;

impl<T: Resource> KernelParam for Res<'_, T> {
    lent_to_rows!(Res<'w, T>, Res<'tile, T>, |resource| *resource);
    as_in_systems!();
}

#[diagnostic::do_not_recommend]
impl<T: Resource> KernelParam for Option<Res<'_, T>> {
    lent_to_rows!(Option<Res<'w, T>>, Option<Res<'tile, T>>, |resource| *resource);
    as_in_systems!();
}

#[diagnostic::do_not_recommend]
impl<D: ReadOnlyData + 'static, F: QueryFilter + 'static> KernelParam for Query<'_, D, F> {
    lent_to_rows!(Query<'w, D, F>, Query<'tile, D, F>, |query| query.share());
    as_in_systems!();
}

/// Compiles if a kernel may have a parameter of type `P`.
#[inline(always)]
pub fn kernel_parameter<P: KernelParam>() {}

/// The marker that a `#[kernel]` function returns. `S` is the type of a pointer to the function.
pub trait KernelBody<S>: 'static {
    /// The functions that its loops are compiled in, which bear its name.
    type Entries: Entries;
    /// The function as it was written.
    const BODY: S;
    /// The loop of a marked kernel, if this build runs it on lanes.
    const LANES: Option<RunTile> = None;
}

/// Runs the rows of a tile, as the kernel with the given place in the fused group.
pub type RunTile = fn(&mut Supply, &mut Tile, usize, Style) -> Result<Ran>;
type RunAnyTile = dyn Fn(&mut Supply, &mut Tile, usize, Style) -> Result<Ran> + Send + Sync;

/// A kernel with its type erased.
#[derive(Clone)]
pub struct Kernel {
    pub prepare: fn(&mut Setup) -> Result,
    pub rows: KernelQuery,
    /// The widest level that it has a loop for.
    pub widest: Simd,
    /// Whether it has a loop on lanes.
    pub marked: bool,
    pub run: Arc<RunAnyTile>,
    pub on_device: Option<OnDevice>,
}

/// What a kernel asks of its entities.
#[derive(Clone)]
pub enum KernelQuery {
    Typed(QueryType),
    Named(DynamicQuery),
}

impl DynamicQuery {
    /// A system that calls `visit` for each chunk, and is scheduled as a [`kernel`](macro@crate::kernel) is: on any
    /// threads, and fused with its neighbours. Where chunks are cut depends on the threads, so no result may. So does
    /// the set of entities that were visited, if it fails.
    ///
    /// ```
    /// use swathe::prelude::*;
    /// use swathe::query::DynamicQuery;
    ///
    /// #[derive(Component)]
    /// struct Age(f32);
    ///
    /// let grow = DynamicQuery::new().write("Age").system("grow", |chunk, time, _| {
    ///     let ages = chunk.field_mut::<f32>("Age", "0")?;
    ///     (0..chunk.entities().len()).for_each(|row| ages.set(row, ages.get(row) + time.map_or(0.0, |time| time.dt)));
    ///     Ok(())
    /// });
    /// let mut world = World::new();
    /// let calf = world.spawn(Age(0.0));
    /// world.insert_resource(Time::fixed(2));
    /// world.run(grow)?;
    /// assert_eq!(world.get::<Age>(calf)?.0, 0.5);
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn system<F>(self, name: impl Into<Name>, visit: F) -> Systems
    where
        F: Fn(&Chunk, Option<&Time>, &mut ParCommands) -> Result + Send + Sync + 'static,
    {
        type Others<'w> = (Option<Res<'w, Time>>, ParCommands<'w>);
        let run = move |supply: &mut Supply, tile: &mut Tile, place, _: Style| {
            let (time, mut commands) = <Others as SystemParam>::fetch(supply)?;
            tile.each_chunk(place, &mut |chunk| visit(chunk, time.as_deref(), &mut commands))?;
            Ok(Ran::default())
        };
        let (name, prepare) = (name.into(), <Others as SystemParam>::prepare);
        let kernel = Kernel {
            prepare,
            rows: KernelQuery::Named(self),
            widest: Simd::Baseline,
            marked: false,
            run: Arc::new(run),
            on_device: None,
        };
        Systems::one(name.clone(), TypeId::of::<F>(), Body::Kernel(kernel)).named(name)
    }
}

/// The body of the loop of kernel `K`, with what its parameters `P` hold.
pub struct Loop<K, S, P, H = ()>(pub H, pub PhantomData<fn(K, S, P)>);

macro_rules! kernel {
    ($($P:ident $i:tt),+) => {
        impl<'w, K, S, $($P),+> RowBody<($($P::Data,)+)>
            for Loop<K, S, ($($P,)+), ($($P::Held<'w>,)+)>
        where
            K: KernelBody<S>,
            S: for<'row, 'tile> Fn($($P::Item<'row, 'tile>),+),
            $($P: KernelParam,)+
        {
            const BLOCKED: bool = size_of::<Self::Block>() > 0;
            type Block = ($($P::Block,)+);
            type Entries = K::Entries;

            #[inline(always)]
            fn begin(&mut self) -> Self::Block {
                ($($P::Block::default(),)+)
            }

            #[inline(always)]
            fn row(
                &mut self,
                block: &mut Self::Block,
                lane: usize,
                args: <($($P::Data,)+) as QueryData>::Arg<'_>,
            ) {
                (K::BODY)($($P::item(args.$i, &mut self.0.$i, (&mut block.$i, lane))),+);
            }

            #[inline(always)]
            fn end(&mut self, block: &mut Self::Block, lanes: usize) {
                $($P::end(&mut self.0.$i, &mut block.$i, lanes);)+
            }
        }

        #[diagnostic::do_not_recommend]
        impl<Function, K, S, $($P),+> IntoSystems<Loop<K, S, ($($P,)+)>> for Function
        where
            Function: Fn($($P),+) -> K,
            K: KernelBody<S>,
            S: for<'row, 'tile> Fn($($P::Item<'row, 'tile>),+) + 'static,
            $($P: KernelParam + 'static,)+
        {
            fn into_systems(self) -> Systems {
                let kernel = Kernel {
                    prepare: |setup| {
                        $($P::request(setup)?;)+
                        Ok(())
                    },
                    rows: KernelQuery::Typed(QueryType::of::<($($P::Data,)+), ()>()),
                    // AVX-512 reads whole structs with gathers, which are slower than AVX2.
                    widest: if K::LANES.is_none() && <($($P::Data,)+)>::STRIDED { Simd::Avx2 } else { Simd::Avx512 },
                    marked: K::LANES.is_some(),
                    run: Arc::new(const {
                        let by_row: RunTile = |supply, tile, place, style| {
                            let body = Loop::<K, S, ($($P,)+), _>(($($P::hold(supply)?,)+), PhantomData);
                            Ok(tile.run::<($($P::Data,)+), _, ByRow<true>>(place, style, body))
                        };
                        if let Some(lanes) = K::LANES { lanes } else { by_row }
                    }),
                    on_device: None,
                };
                kernel.into_systems(Name::of::<Function>(), TypeId::of::<K>())
            }
        }
    };
}

for_tuples!(kernel);

impl Kernel {
    fn into_systems(self, function: Name, id: TypeId) -> Systems {
        // A closure that ends by calling a kernel returns its marker too, and would be taken for it.
        assert!(
            !function.full().ends_with('}'),
            "the closure `{function}` wraps a kernel, and cannot be run as one\n\
             help: pass the kernel itself, or give the closure to `Query::for_each`"
        );
        Systems::one(function, id, Body::Kernel(self))
    }
}
