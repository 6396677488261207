//! Lines of a marked function that run for one entity at a time.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::group::Group;
use crate::bit_set::set_bits;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{BY_LANE, Kind, Lane, Place, Varying, Words, refuse};

/// Runs a few lines of a [marked](macro@crate::lanes) function for one entity at a time, so that they can be any Rust.
/// Anywhere else, it just calls the closure.
///
/// The lines can use and change the function's variables, and send. The closure has to be written in the call, and what
/// it returns has to be a type that lanes can hold.
///
/// ```
/// use std::collections::BTreeMap;
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Trader { good: u32, purse: f32 }
/// #[derive(Resource)]
/// struct Prices(BTreeMap<u32, f32>);
///
/// #[kernel(lanes)]
/// fn buy(trader: &mut Trader, prices: Res<Prices>) {
///     if trader.purse > 0.0 {
///         trader.purse -= swathe::each_lane(|| prices.0[&trader.good]);
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Prices([(7, 1.5)].into()));
/// let trader = world.spawn(Trader { good: 7, purse: 10.0 });
/// world.run(buy)?;
/// assert_eq!(world.get::<Trader>(trader)?.purse, 8.5);
/// # Ok::<(), swathe::Error>(())
/// ```
#[inline(always)]
pub fn each_lane<R>(lines: impl FnOnce() -> R) -> R {
    lines()
}

impl<S: Vector> Group<S> {
    /// Calls `lines` for each live lane in turn. A panic fails the group, so that it comes again in the order of the rows.
    #[inline(always)]
    pub fn each_lane<R: Lane>(&self, mut lines: impl FnMut(usize) -> R) -> Varying<S, R> {
        if const { S::RECORDS } {
            refuse(BY_LANE);
            return Varying::zero();
        }
        let (out, lanes) =
            (Varying::zero(), if self.has_failed() { 0 } else { self.live().bits() });
        let each = || set_bits(lanes.into()).for_each(|lane| out.set_lane(lane, &lines(lane)));
        if catch_unwind(AssertUnwindSafe(each)).is_err() {
            self.fail(S::splat(!0), "the lines of an `each_lane` panic");
        }
        out
    }

    /// The row of a lane, in its block.
    #[inline(always)]
    pub fn row(&self, lane: usize) -> usize {
        self.first + lane
    }
}

impl<S: Vector, K: Kind<S>, T: Lane> Place<'_, S, K, T> {
    #[inline(always)]
    pub fn read_lane(self, lane: usize) -> T {
        K::load_lane(self.0, lane)
    }

    /// Writes only the words that have changed, since another variable may be a part of this one.
    #[inline(always)]
    pub fn write_lane(self, lane: usize, before: &T, after: &T) {
        let (after, now) = (Varying::<S, T>::splat(after), self.load());
        let mut before = Words::defined(before);
        let merged = Varying::<S, T>::from_words(|at| match before(at) {
            Some(word) => S::splat(word).equal(after.word(at)).select(now.word(at), after.word(at)),
            None => after.word(at),
        });
        K::store(self.0, S::from_fn(|at| if at == lane { !0 } else { 0 }), &merged);
    }
}

/// A shared reference, for one lane. Method look-up tries [`Copied`] first, and then [`Lend`].
pub struct Borrow<P>(pub P);

/// A value in ordinary memory, or a copy of one that is in registers.
pub enum Borrowed<'a, T> {
    Place(&'a T),
    Copy(T),
}

impl<T> Deref for Borrowed<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match self {
            Self::Place(value) => value,
            Self::Copy(value) => value,
        }
    }
}

pub trait Copied<'a, T> {
    fn lend(&self, lane: usize) -> Borrowed<'a, T>;
}

impl<'a, S: Vector, K: Kind<S>, T: Lane> Copied<'a, T> for Borrow<Place<'a, S, K, T>> {
    #[inline(always)]
    fn lend(&self, lane: usize) -> Borrowed<'a, T> {
        K::borrow(self.0.0, lane)
            .map_or_else(|| Borrowed::Copy(self.0.read_lane(lane)), Borrowed::Place)
    }
}

pub trait Lend<'a, T: ?Sized> {
    fn lend(&self, lane: usize) -> &'a T;
}

impl<'a, S: Vector, K: Kind<S>, T: ?Sized> Lend<'a, T> for &Borrow<Place<'a, S, K, T>> {
    #[inline(always)]
    fn lend(&self, lane: usize) -> &'a T {
        K::borrow(self.0.0, lane)
            .expect("`each_lane` cannot borrow a slice of the entity's own data; pass the array")
    }
}

/// What a `&mut Self` is, for one lane.
#[diagnostic::on_unimplemented(message = "`each_lane` cannot change a `{Self}`")]
pub trait LendMut<S: Vector> {
    /// The value, and whatever `give_back` needs besides.
    type Lent<'a>
    where
        Self: 'a;

    fn lend<'a, K: Kind<S>>(
        place: Place<'a, S, K, Self>,
        group: &Group<S>,
        lane: usize,
    ) -> Self::Lent<'a>;

    #[inline(always)]
    fn give_back<K: Kind<S>>(_: Place<S, K, Self>, _lane: usize, _: Self::Lent<'_>) {}
}

impl<S: Vector, T: Lane> LendMut<S> for T {
    type Lent<'a> = (T, T);

    #[inline(always)]
    fn lend<'a, K: Kind<S>>(
        place: Place<'a, S, K, T>,
        _: &Group<S>,
        lane: usize,
    ) -> Self::Lent<'a> {
        (place.read_lane(lane), place.read_lane(lane))
    }

    #[inline(always)]
    fn give_back<K: Kind<S>>(place: Place<S, K, T>, lane: usize, (after, before): (T, T)) {
        place.write_lane(lane, &before, &after);
    }
}
