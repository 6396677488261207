//! Methods of std that a type has without any mark: those of `Ord`, and look-ups of rows that lanes cannot hold.
//!
//! A trait cannot say "unless it has that other one", but method look-up can. The macro calls `resolve` on a `&&&Request`, and
//! gets the first of these that applies: a [`Call`], a [`ByStd`], or the error for a missing `Call`.

use std::marker::PhantomData;

use super::group::Group;
use super::operators::{BAD_CLAMP, Call, NameHash, name};
use super::optional::Optional;
use crate::raw::cpu::{MAX_LANES, Vector};
use crate::raw::lanes::{Gathered, Kind, Lane, Operand, Place, Remote, Sequence, Varying};

/// A call of the method `N` of `T`.
pub struct Request<'g, S, const N: u64, T: ?Sized, A>(
    pub &'g Group<S>,
    pub NameHash<N>,
    pub PhantomData<T>,
    pub A,
);

pub trait ByMark<Out> {
    fn resolve(&self) -> Out;
}

impl<S: Vector, const N: u64, T: Call<S, N, A, Out> + ?Sized, A: Copy, Out: Lane>
    ByMark<Varying<S, Out>> for &&Request<'_, S, N, T, A>
{
    #[inline(always)]
    fn resolve(&self) -> Varying<S, Out> {
        T::call(self.0, self.3)
    }
}

pub trait ByStd<Out> {
    fn resolve(&self) -> Out;
}

pub trait Missing<S: Vector, const N: u64, T: ?Sized, A> {
    fn resolve<Out: Lane>(&self) -> Varying<S, Out>
    where
        T: Call<S, N, A, Out>;
}

impl<S: Vector, const N: u64, T: ?Sized, A: Copy> Missing<S, N, T, A> for Request<'_, S, N, T, A> {
    fn resolve<Out: Lane>(&self) -> Varying<S, Out>
    where
        T: Call<S, N, A, Out>,
    {
        T::call(self.0, self.3)
    }
}

macro_rules! of_ord {
    ($($name:ident($($arg:ident),+) |$group:ident| $body:expr;)+) => {$(
        #[allow(non_camel_case_types)]
        impl<S: Vector, T: Lane + Ord, $($arg: Kind<S>),+> ByStd<Varying<S, T>>
            for &Request<'_, S, { name(stringify!($name)) }, T, ($(Place<'_, S, $arg, T>,)+)>
        {
            #[inline(always)]
            fn resolve(&self) -> Varying<S, T> {
                let ($group, ($($arg,)+)) = (self.0, self.3);
                $body
            }
        }
    )+};
}

#[inline(always)]
fn either<S: Vector, T: Lane>(lanes: S, yes: Varying<S, T>, no: Varying<S, T>) -> Varying<S, T> {
    no.at().merge(lanes, yes);
    no
}

of_ord! {
    min(a, b) |group| either(group.less(b.load(), a.load()), b.load(), a.load());
    max(a, b) |group| either(group.less(b.load(), a.load()), a.load(), b.load());
    clamp(a, least, most) |group| {
        group.fail(group.less(most.load(), least.load()), BAD_CLAMP);
        let capped = either(group.less(most.load(), a.load()), most.load(), a.load());
        either(group.less(a.load(), least.load()), least.load(), capped)
    };
}

/// An `Option<&T>` for each lane.
pub struct FoundRows<'a, S: Vector, T>(
    [Optional<&'a T>; MAX_LANES],
    Remote<'a, S, Optional<&'a T>>,
);

impl<'a, S: Vector, T> Operand<S> for FoundRows<'a, S, T> {
    type Kind = Gathered;
    type Target = Optional<&'a T>;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, Gathered, Self::Target> {
        Place(Some(self.0.each_ref()), self.1)
    }
}

macro_rules! of_slices {
    ($($name:ident($($arg:ident)?);)+) => {$(
        #[allow(non_camel_case_types)]
        impl<'a, S: Vector, K: Kind<S>, Q: Sequence<Item = T> + ?Sized, T $(, $arg: Kind<S>)?> ByStd<FoundRows<'a, S, T>>
            for &Request<'_, S, { name(stringify!($name)) }, Q, (Place<'a, S, K, Q>, $(Place<'_, S, $arg, usize>,)?)>
        {
            #[inline(always)]
            fn resolve(&self) -> FoundRows<'a, S, T> {
                let ((items, $($arg,)?), mut rows) = (self.3, [const { Optional(None) }; MAX_LANES]);
                $(let $arg = $arg.load();)?
                if const { S::RECORDS } {
                    let [at, ..] = [$($arg,)? Varying::zero()];
                    let (present, row) = items.recorded_row(name(stringify!($name)), &at);
                    return FoundRows(rows, row.1.optional(present));
                }
                for (lane, row) in rows.iter_mut().enumerate().take(S::LANES) {
                    // Items that lanes cannot hold are always in memory.
                    row.0 = K::borrow(items.0, lane).and_then(|items| items.items().$name($($arg.lane(lane))?));
                }
                FoundRows(rows, Remote::NONE)
            }
        }
    )+};
}

of_slices! {
    get(at);
    first();
    last();
}
