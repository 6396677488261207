//! Turns a `#[kernel]` function into a loop over tiles.

use std::marker::PhantomData;

use super::{IntoSystem, System};
use crate::query::QueryData;
use crate::raw::claims::{Claimer, Grant};
use crate::raw::sweep::Tile;
use crate::{Executor, Name, Res, Resource, Result};

/// A parameter of a [`kernel`](macro@crate::kernel): any [`QueryData`], or a [`Res`].
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "it can take `&T` or `&mut T` where `T` derives `Component`, an `Option` of one, `Entity`, a filter such as `With<T>`, or `Res<T>`"
)]
pub trait KernelParam {
    /// What it reads from the row.
    #[doc(hidden)]
    type Data: QueryData;
    /// What it keeps for a whole tile.
    #[doc(hidden)]
    type Shared<'w>: Copy;
    #[doc(hidden)]
    type Item<'row, 'tile>;

    #[doc(hidden)]
    fn claim(_: &mut Claimer) {}
    #[doc(hidden)]
    fn fetch<'w>(grant: &mut Grant<'w>) -> Result<Self::Shared<'w>>;
    #[doc(hidden)]
    fn item<'row, 'tile>(
        arg: <Self::Data as QueryData>::Arg<'row>,
        shared: &'tile Self::Shared<'_>,
    ) -> Self::Item<'row, 'tile>;
}

#[diagnostic::do_not_recommend]
impl<D: QueryData> KernelParam for D {
    type Data = D;
    type Shared<'w> = ();
    type Item<'row, 'tile> = D::Arg<'row>;

    fn fetch(_: &mut Grant) -> Result {
        Ok(())
    }

    #[inline(always)]
    fn item<'row, 'tile>(arg: D::Arg<'row>, (): &'tile ()) -> Self::Item<'row, 'tile> {
        arg
    }
}

impl<T: Resource> KernelParam for Res<'_, T> {
    type Data = ();
    type Shared<'w> = &'w T;
    type Item<'row, 'tile> = Res<'tile, T>;

    fn claim(claimer: &mut Claimer) {
        claimer.resource::<T>();
    }

    #[inline]
    fn fetch<'w>(grant: &mut Grant<'w>) -> Result<&'w T> {
        grant.resource()
    }

    #[inline(always)]
    fn item<'row, 'tile>(
        _: <() as QueryData>::Arg<'row>,
        resource: &'tile &T,
    ) -> Self::Item<'row, 'tile> {
        Res::new(resource)
    }
}

/// Compiles if a kernel may have a parameter of type `P`.
#[inline(always)]
pub fn kernel_parameter<P: KernelParam>() {}

/// The marker that a `#[kernel]` function returns. `S` is the type of a pointer to the function.
pub trait KernelBody<S>: 'static {
    /// The function as it was written.
    const BODY: S;
}

/// A kernel with its type erased.
pub(crate) trait Kernel: Send + Sync {
    fn claim(&self, claimer: &mut Claimer) -> Result;
    fn run(&self, grant: Grant, tile: &mut Tile, executor: &Executor) -> Result;
}

pub struct Loop<K, S, P>(PhantomData<fn(K, S, P)>);

macro_rules! kernel {
    ($($P:ident $i:tt),+) => {
        impl<K, S, $($P),+> Kernel for Loop<K, S, ($($P,)+)>
        where
            K: KernelBody<S>,
            S: for<'row, 'tile> Fn($($P::Item<'row, 'tile>),+),
            $($P: KernelParam + 'static,)+
        {
            fn claim(&self, claimer: &mut Claimer) -> Result {
                $($P::claim(claimer);)+
                claimer.rows::<($($P::Data,)+)>()
            }

            fn run(&self, mut grant: Grant, tile: &mut Tile, executor: &Executor) -> Result {
                let shared = ($($P::fetch(&mut grant)?,)+);
                let level = executor.simd_for(<($($P::Data,)+)>::STRIDED);
                tile.run::<($($P::Data,)+)>(
                    0,
                    level,
                    #[inline(always)]
                    move |args| (K::BODY)($($P::item(args.$i, &shared.$i)),+),
                );
                Ok(())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<Function, K, S, $($P),+> IntoSystem<Loop<K, S, ($($P,)+)>> for Function
        where
            Function: Fn($($P),+) -> K,
            K: KernelBody<S>,
            S: for<'row, 'tile> Fn($($P::Item<'row, 'tile>),+) + 'static,
            $($P: KernelParam + 'static,)+
        {
            fn into_system(self) -> System {
                let kernel = Loop::<K, S, ($($P,)+)>(PhantomData);
                System::from_kernel(kernel_name(Name::of::<Function>()), Box::new(kernel))
            }
        }
    };
}

for_tuples!(kernel);

/// A closure that ends by calling a kernel returns its marker too, and would be taken for it.
fn kernel_name(function: Name) -> Name {
    assert!(
        !function.full().ends_with('}'),
        "the closure `{function}` wraps a kernel, and cannot be run as one\n\
         help: pass the kernel itself, or give the closure to `Query::for_each`"
    );
    function
}
