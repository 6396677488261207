//! `map`, which arrays, `Option` and `Result` all have. The macro writes one loop over slots for whichever it is.

use super::operators::{NameHash, name};
use super::optional::Optional;
use super::shape::HasField;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{InRegisters, Kind, Lane, Place, Varying};

const SOME: u64 = name("Some");
const FIRST: u64 = name("0");

/// Something with slots that hold `T`s.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot call `map` on a `{Self}`",
    note = "it can on an array, an `Option` and a `Result`, and in an iterator chain that is written in one piece"
)]
pub trait Mappable<T> {
    /// The same, with `U`s.
    type With<U: Lane>: Lane;
    const COUNT: usize = 1;

    /// The place of a slot, and the lanes in which it has a value.
    fn slot<'a, S: Vector, K: Kind<S>>(
        place: Place<'a, S, K, Self>,
        at: usize,
    ) -> (Place<'a, S, K, T>, S);

    /// The result, with its slots still to be filled. They are its last words.
    fn shell<S: Vector, K: Kind<S>, U: Lane>(place: Place<S, K, Self>)
    -> Varying<S, Self::With<U>>;
}

#[diagnostic::do_not_recommend]
impl<T: 'static, const N: usize> Mappable<T> for [T; N] {
    type With<U: Lane> = [U; N];
    const COUNT: usize = N;

    #[inline(always)]
    fn slot<'a, S: Vector, K: Kind<S>>(
        place: Place<'a, S, K, Self>,
        at: usize,
    ) -> (Place<'a, S, K, T>, S) {
        (place.step(at), S::splat(!0))
    }

    #[inline(always)]
    fn shell<S: Vector, K: Kind<S>, U: Lane>(_: Place<S, K, Self>) -> Varying<S, [U; N]> {
        Varying::zero()
    }
}

macro_rules! one_slot {
    ($([$($generics:tt)*] $ty:ty => $with:ty, |$place:ident| $shell:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: 'static, $($generics)*> Mappable<T> for $ty where Self: HasField<SOME, FIRST, T> {
            type With<U: Lane> = $with;

            #[inline(always)]
            fn slot<'a, S: Vector, K: Kind<S>>(place: Place<'a, S, K, Self>, _: usize) -> (Place<'a, S, K, T>, S) {
                (place.field(NameHash::<SOME>, NameHash::<FIRST>), place.is(NameHash::<SOME>))
            }

            #[inline(always)]
            fn shell<S: Vector, K: Kind<S>, U: Lane>($place: Place<S, K, Self>) -> Varying<S, $with> {
                $shell
            }
        }
    )+};
}

#[inline(always)]
fn option<S: Vector, U: Lane>(present: S) -> Varying<S, Option<U>> {
    Varying::from_words(
        #[inline(always)]
        |at| present.and(S::splat((at == 0).into())),
    )
}

one_slot! {
    [V: Lane] Option<V> => Option<U>, |place| option(place.is(NameHash::<SOME>));
    [P] Optional<P> => Option<U>, |place| option(place.is(NameHash::<SOME>));
    [V: Lane, E: Lane] Result<V, E> => Result<U, E>, |place| super::shape::without_value(place.load());
}

impl<'a, S: Vector, K: Kind<S>, M> Place<'a, S, K, M> {
    /// The result of `map` with its slots still to be filled, and their number.
    #[inline(always)]
    pub fn shell<T, U: Lane>(self) -> (Shell<S, M::With<U>, U>, usize)
    where
        M: Mappable<T>,
    {
        (Shell(M::shell(self), M::COUNT, std::marker::PhantomData), M::COUNT)
    }

    #[inline(always)]
    pub fn slot<T>(self, at: usize) -> (Place<'a, S, K, T>, S)
    where
        M: Mappable<T>,
    {
        M::slot(self, at)
    }
}

/// A result of `map`, with some number of slots for `U`s.
pub struct Shell<S: Vector, R: Lane, U>(pub Varying<S, R>, usize, std::marker::PhantomData<U>);

impl<S: Vector, R: Lane, U: Lane> Shell<S, R, U> {
    #[inline(always)]
    pub fn slot(&self, at: usize) -> Place<'_, S, InRegisters, U> {
        Place::new(&self.0.words()[R::WORDS - (self.1 - at) * U::WORDS..][..U::WORDS])
    }
}
