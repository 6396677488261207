//! Turns plain functions into systems and run conditions.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Body, IntoSystems, Setup, Supply, SystemParam, Systems};
use crate::raw::types::ThreadBound;
use crate::{Cause, Error, Name, Result, World};

/// What a system may return: nothing, or a `Result<(), E>` for any error type that is `Send + Sync`.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "it returns nothing, or a `Result<(), E>` whose error is `Send + Sync`"
)]
pub trait Outcome {
    #[doc(hidden)]
    fn cause(self) -> Option<Cause>;
}

impl Outcome for () {
    #[inline]
    fn cause(self) -> Option<Cause> {
        None
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> Outcome for Result<(), E> {
    #[inline]
    fn cause(self) -> Option<Cause> {
        self.err().map(Cause::new)
    }
}

pub enum Input<'w> {
    Supply(Supply<'w>),
    World(&'w mut World),
}

/// A function whose parameters are known. `M` only tells the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be run as a system",
    note = "its parameters have to be `SystemParam`s, or `&mut World` alone"
)]
pub trait Function<M> {
    type Output;
    /// `None` if it takes the whole world.
    const PREPARE: Option<fn(&mut Setup) -> Result>;

    fn invoke(&mut self, input: Input) -> Result<Self::Output>;
}

/// A function with its type erased.
#[derive(Clone)]
pub struct Erased<R> {
    pub name: Name,
    pub id: TypeId,
    pub prepare: Option<fn(&mut Setup) -> Result>,
    pub invoke: Arc<dyn Fn(Input) -> Result<R> + Send + Sync>,
}

macro_rules! function {
    ($($P:ident $i:tt),*) => {
        #[diagnostic::do_not_recommend]
        impl<F, R, $($P: SystemParam),*> Function<fn(($($P,)*)) -> R> for F
        where
            F: FnMut($($P),*) -> R + for<'w> FnMut($($P::Item<'w>),*) -> R,
        {
            type Output = R;
            const PREPARE: Option<fn(&mut Setup) -> Result> = Some(<($($P,)*)>::prepare);

            #[inline]
            #[allow(unused_variables, unused_mut)]
            fn invoke(&mut self, input: Input) -> Result<R> {
                // This picks one of the two bounds.
                fn call<R, $($P),*>(mut f: impl FnMut($($P),*) -> R, all: ($($P,)*)) -> R {
                    f($(all.$i),*)
                }
                let Input::Supply(mut supply) = input else { unreachable!("it has parameters") };
                Ok(call(self, ($($P::fetch(&mut supply)?,)*)))
            }
        }
    };
}

function!();
for_tuples!(function);

macro_rules! whole_world {
    ($marker:ident, $world:ty) => {
        pub struct $marker;

        #[diagnostic::do_not_recommend]
        impl<F: FnMut($world) -> R, R> Function<($marker, R)> for F {
            type Output = R;
            const PREPARE: Option<fn(&mut Setup) -> Result> = None;

            fn invoke(&mut self, input: Input) -> Result<R> {
                let Input::World(world) = input else { unreachable!("it takes the world") };
                Ok(self(world))
            }
        }
    };
}

whole_world!(WritesWorld, &mut World);
whole_world!(ReadsWorld, &World);

impl<R> Erased<R> {
    fn new<F: 'static>(
        prepare: Option<fn(&mut Setup) -> Result>,
        invoke: impl Fn(Input) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self { name: Name::of::<F>(), id: TypeId::of::<F>(), prepare, invoke: Arc::new(invoke) }
    }
}

impl Erased<Option<Cause>> {
    fn into_systems(self, pinned: bool) -> Systems {
        Systems::one(self.name.clone(), self.id, Body::Function { function: self, pinned })
    }
}

pub struct Plain<M, R>(PhantomData<(M, R)>);

/// Only a function that changes nothing that it captured, so that all state is in the world.
#[diagnostic::do_not_recommend]
impl<F: Send + Sync + 'static, M, R: Outcome> IntoSystems<Plain<M, R>> for F
where
    for<'a> &'a F: Function<M, Output = R>,
{
    fn into_systems(self) -> Systems {
        let invoke = move |input: Input| Ok((&self).invoke(input)?.cause());
        Erased::new::<F>(<&F>::PREPARE, invoke).into_systems(false)
    }
}

/// A system that only ever runs on the thread that calls this, for a window or a host engine. It
/// may capture values that are not `Send`, and change them.
///
/// Running its schedule on another thread is an error. Dropping it there leaks the function.
///
/// ```
/// use std::cell::Cell;
/// use std::rc::Rc;
/// use swathe::prelude::*;
///
/// let label = Rc::new(Cell::new(0));
/// let shown = label.clone();
/// let show = swathe::system::pinned(move |all: Query<Entity>| shown.set(all.len()));
///
/// let mut world = World::new();
/// world.spawn(());
/// world.run(show)?;
/// assert_eq!(label.get(), 1);
/// # Ok::<(), swathe::Error>(())
/// ```
#[doc(alias("NonSend", "thread_bound"))]
pub fn pinned<F: Function<M, Output: Outcome> + 'static, M>(function: F) -> Systems {
    let function = ThreadBound::new(function);
    let invoke = move |input: Input| match function.with(|function| function.invoke(input)) {
        Some(output) => Ok(output?.cause()),
        None => Err(Error::WrongThread { system: Name::of::<F>() }),
    };
    Erased::new::<F>(F::PREPARE, invoke).into_systems(true)
}

/// A function of [`SystemParam`]s that returns whether a system should run.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "a condition takes parameters such as `Res` and `Query`, and returns `bool`"
)]
pub trait Condition<M> {
    #[doc(hidden)]
    fn erase(self) -> Erased<bool>;
}

#[diagnostic::do_not_recommend]
impl<F: Send + Sync + 'static, P> Condition<P> for F
where
    for<'a> &'a F: Function<fn(P) -> bool, Output = bool>,
{
    fn erase(self) -> Erased<bool> {
        Erased::new::<F>(<&F>::PREPARE, move |input| (&self).invoke(input))
    }
}
