//! Indices, and the steps of a `for` loop.
//!
//! A loop has one counter for all lanes, and each lane has a number of steps. The macro turns the counter into an item. So a
//! loop over a resource's list reads each item once for the whole group.

use std::rc::Rc;
use std::sync::Arc;

use super::group::Group;
use super::number::{Integer, Num, greatest};
use super::operators::{Call, name};
use super::rounds::{Rounds, Step};
use crate::program::{self, Op};
use crate::raw::cpu::{Vector, full};
use crate::raw::lanes::{Kind, Lane, Place, Sequence, Varying, constant, node};

const OUT_OF_RANGE: &str = "an index is out of range";

macro_rules! sequences {
    ($($ty:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: 'static> Sequence for $ty {
            type Item = T;

            #[inline(always)]
            fn items(&self) -> &[T] {
                self
            }
        }
    )+};
}

sequences!([T], &[T], Vec<T>, Box<[T]>, Arc<[T]>, Rc<[T]>, Arc<Vec<T>>);

#[diagnostic::do_not_recommend]
impl<T: 'static, const N: usize> Sequence for [T; N] {
    type Item = T;
    const LEN: usize = N;

    #[inline(always)]
    fn items(&self) -> &[T] {
        self
    }
}

/// The number of steps or items in each lane. A lane that needs `u32::MAX` of them or more fails.
#[derive(Clone, Copy)]
pub struct Count<S> {
    each: S,
    /// The count of every lane, if that is known to be the same.
    shared: Option<u32>,
}

type Indices<S> = Num<S, usize>;

#[inline(always)]
pub(super) fn index<S: Vector>(word: S) -> Varying<S, usize> {
    Indices::new([word, S::splat(0)]).varying()
}

/// An unsigned number as a word, or `u32::MAX` if it is larger.
#[inline(always)]
fn saturated<S: Vector, T: Lane>(number: Num<S, T>) -> S {
    if const { Num::<S, T>::WIDE } {
        number.low.or(number.high.equal(S::splat(0)).not())
    } else {
        number.low
    }
}

#[inline(always)]
fn word<S: Vector>(value: &Varying<S, usize>) -> Num<S, u32> {
    Num::one(saturated(Num::of(value)))
}

impl<S: Vector> Count<S> {
    #[inline(always)]
    fn varying(each: Num<S, u32>) -> Self {
        Self { each: each.low, shared: None }
    }

    #[inline(always)]
    pub(super) fn each(each: S) -> Self {
        Self { each, shared: None }
    }

    #[inline(always)]
    fn num(self) -> Num<S, u32> {
        Num::one(self.each)
    }

    #[inline(always)]
    pub fn range<T: Integer>(start: &Varying<S, T>, end: Varying<S, T>, inclusive: bool) -> Self {
        let (start, end) = (Num::of(start), Num::of(&end));
        let span = saturated((end - start).bits_as::<T::Unsigned>().wrap());
        let steps = if inclusive { span.sub(span.equal(S::splat(!0)).not()) } else { span };
        Self {
            each: steps.and(if inclusive { start.at_most(end) } else { start.less(end) }),
            shared: None,
        }
    }

    /// Starts a loop, with a round for the most steps that any live lane has.
    #[inline(always)]
    pub fn rounds(self, group: &Group<S>) -> Rounds<S> {
        if const { S::RECORDS } {
            return Rounds::record(group, self.each);
        }
        self.exact(group);
        Rounds::new(self.shared.unwrap_or_else(|| greatest(self.each)) as usize)
    }

    #[inline(always)]
    fn exact(self, group: &Group<S>) {
        // No list on a device is so long.
        let is_length = |op| matches!(op, Op::Input { .. } | Op::Count(_));
        if const { S::RECORDS }
            && program::with(|recorder| is_length(recorder.program.graph[node(self.each)].op))
        {
            return;
        }
        group.fail(self.each.equal(S::splat(!0)), "a loop has more steps than a `u32` counts");
    }

    /// The lanes that take this step of its [`rounds`](Self::rounds).
    #[inline(always)]
    pub fn has(self, step: Step<S>) -> S {
        if const { !S::RECORDS } && self.shared.is_some() {
            S::splat(!0)
        } else {
            step.word().below(self.each)
        }
    }

    #[inline(always)]
    pub fn zip(self, other: Self) -> Self {
        let shared = self.shared.zip(other.shared).map(|(a, b)| a.min(b));
        Self { each: self.num().min(other.num()).low, shared }
    }

    #[inline(always)]
    pub fn take(self, steps: Varying<S, usize>) -> Self {
        Self::varying(self.num().min(word(&steps)))
    }

    #[inline(always)]
    pub fn skip(self, group: &Group<S>, steps: Varying<S, usize>) -> Self {
        self.exact(group);
        Self::varying(self.num() - self.num().min(word(&steps)))
    }

    #[inline(always)]
    pub fn step_by(self, group: &Group<S>, step: Varying<S, usize>) -> Self {
        self.exact(group);
        let (whole, rest) = self.num().divide(group, word(&step));
        Self::varying(whole.or_else(rest.equal(Num::int(0)), whole + Num::int(1)))
    }

    /// That of `items[start..end]`.
    #[inline(always)]
    pub fn slice(self, group: &Group<S>, start: Varying<S, usize>, end: Varying<S, usize>) -> Self {
        self.exact(group);
        group.fail(
            word(&end).less(word(&start)).or(self.num().less(word(&end))),
            "a range is not within its slice",
        );
        Self::varying(self.num().min(word(&end) - word(&start)))
    }

    #[inline(always)]
    pub fn value(self, group: &Group<S>) -> Varying<S, usize> {
        self.exact(group);
        index(self.each)
    }
}

impl<'a, S: Vector, K: Kind<S>, Q: ?Sized> Place<'a, S, K, Q> {
    #[inline(always)]
    pub fn count(self) -> Count<S>
    where
        Q: Sequence,
    {
        if const { S::RECORDS } && self.1.is_some() {
            return Count::each(self.1.extent()[1]);
        }
        match K::len(self.0) {
            Ok(len) => Count { each: S::splat(len), shared: Some(len) },
            Err(each) => Count { each, shared: None },
        }
    }

    /// The item at a step of a loop over all of them.
    #[inline(always)]
    pub fn item<T>(self, step: Step<S>) -> Place<'a, S, K, T>
    where
        Q: Sequence<Item = T>,
    {
        if const { S::RECORDS } { self.recorded_item(step.word()) } else { self.step(step.number) }
    }

    #[inline(never)]
    fn recorded_item(self, index: S) -> Place<'a, S, K, Q::Item>
    where
        Q: Sequence,
    {
        match constant(index) {
            Some(index) => self.step(index as usize),
            None => Place::of_remote(self.remote().item(index)),
        }
    }

    /// The items at an index for each lane.
    #[inline(always)]
    fn items(self, indices: S) -> Place<'a, S, K::Element, Q::Item>
    where
        Q: Sequence,
    {
        if const { S::RECORDS } {
            return Place::of_remote(self.remote().item(indices));
        }
        Place::new(K::elements(self.0, indices))
    }

    /// The item at a constant index.
    #[inline(always)]
    pub fn step<T>(self, step: usize) -> Place<'a, S, K, T>
    where
        Q: Sequence<Item = T>,
    {
        if const { S::RECORDS } && self.1.is_some() {
            return Place::of_remote(self.1.item(S::splat(step as u32)));
        }
        Place::new(K::element(self.0, step))
    }

    /// `self[at]`, where the macro knows that all lanes have the same index.
    #[inline(always)]
    pub fn index_uniform<T>(self, group: &Group<S>, at: Varying<S, usize>) -> Place<'a, S, K, T>
    where
        Q: Sequence<Item = T>,
    {
        if const { S::RECORDS } {
            group.fail(word(&at).less(self.count().num()).not(), OUT_OF_RANGE);
            return self.recorded_item(at.word(0));
        }
        let at = at.lane(0);
        let beyond = match K::len(self.0) {
            Ok(len) => S::splat(full(at >= len as usize)),
            Err(each) => S::splat(at.min(u32::MAX as usize) as u32).below(each).not(),
        };
        group.fail(beyond, OUT_OF_RANGE);
        self.step(at)
    }

    #[inline(always)]
    pub fn index<T>(self, group: &Group<S>, at: Varying<S, usize>) -> Place<'a, S, K::Element, T>
    where
        Q: Sequence<Item = T>,
    {
        group.fail(word(&at).less(self.count().num()).not(), OUT_OF_RANGE);
        self.items(at.word(0))
    }

    #[inline(always)]
    fn get(self, group: &Group<S>, at: Num<S, u32>) -> Varying<S, Option<Q::Item>>
    where
        Q: Sequence<Item: Lane>,
    {
        self.count().exact(group);
        group.some_if(at.less(self.count().num()), self.items(at.low).load())
    }

    /// Records `get`, `first` or `last`, of items that lanes cannot hold: the lanes that have one, and its place.
    pub(super) fn recorded_row(
        self,
        method: u64,
        at: &Varying<S, usize>,
    ) -> (S, Place<'a, S, K::Element, Q::Item>)
    where
        Q: Sequence,
    {
        let len = self.count().num();
        let at = if method == name("last") { len - Num::int(1) } else { word(at) };
        (at.less(len), self.items(at.low))
    }

    #[inline(always)]
    fn contains(self, group: &Group<S>, wanted: Varying<S, Q::Item>) -> Varying<S, bool>
    where
        Q: Sequence<Item: Lane + PartialEq>,
    {
        let (count, found, live, mut finished) =
            (self.count(), group.zero(), group.live(), group.waiting());
        found.at().declare("found");
        let rounds = count.rounds(group);
        for step in 0..rounds.most {
            group.split(count.has(rounds.step(step)), &mut finished);
            let same = group.equal(self.item(rounds.step(step)).load(), wanted.at().load());
            group.store(found.at(), group.boolean(found.at().load().mask().or(same)));
        }
        rounds.end(group);
        group.set_live(live);
        found.at().load()
    }
}

impl<S: Vector> Group<S> {
    /// The item of a range that is `steps` from its start.
    #[inline(always)]
    pub fn advance<T: Integer>(
        &self,
        start: Varying<S, T>,
        steps: Varying<S, usize>,
    ) -> Varying<S, T> {
        (Num::of(&start) + Num::of(&steps).cast(self)).varying()
    }
}

macro_rules! methods {
    ($group:ident: $($name:ident($items:ident $(, $arg:ident: $ty:ty)?) -> $out:ty $([$($bound:tt)+])? = $body:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(non_camel_case_types)]
        impl<S: Vector, K: Kind<S>, Q: Sequence<Item = T> + ?Sized, T: 'static $(+ $($bound)+)? $(, $arg: Kind<S>)?>
            Call<S, { name(stringify!($name)) }, (Place<'_, S, K, Q>, $(Place<'_, S, $arg, $ty>,)?), $out> for Q
        {
            #[inline(always)]
            fn call($group: &Group<S>, ($items, $($arg,)?): (Place<S, K, Q>, $(Place<S, $arg, $ty>,)?)) -> Varying<S, $out> {
                $body
            }
        }
    )+};
}

methods! { group:
    len(items) -> usize = items.count().value(group);
    is_empty(items) -> bool = group.boolean(items.count().each.equal(S::splat(0)));
    get(items, at: usize) -> Option<T> [Lane] = items.get(group, word(&at.load()));
    first(items) -> Option<T> [Lane] = items.get(group, Num::int(0));
    last(items) -> Option<T> [Lane] = items.get(group, items.count().num() - Num::int(1));
    contains(items, wanted: T) -> bool [Lane + PartialEq] = items.contains(group, wanted.load());
}
