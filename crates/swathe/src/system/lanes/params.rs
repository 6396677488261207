//! The parameters of a marked kernel, and its loop.

use std::marker::PhantomData;

use super::{Events, LaneCommand, LaneCommands, Outbox, Sent, Tally};
use crate::lanes::{Call, Group, HasField, name};
use crate::lanes::{Optional, Resolved};
use crate::math::Total;
use crate::program::Type;
use crate::query::{Cache, Cached, Configure, Single};
use crate::raw::access::{Ran, Tile};
use crate::raw::cpu::{MAX_LANES, Vector, unrolled};
use crate::raw::lanes::{
    ByGroup, GroupBody, Kind, Lane, LaneData, Operand, Outline, Place, Remote, Shared, Uniform,
    Varying, node, rewrite,
};
use crate::raw::query::{Has, QueryData, QueryFilter, ReadOnlyData, RowBody, Style};
use crate::system::{
    Effect, Effects, EventWriter, KernelBody, KernelParam, Loop, Reduce, Res, RunTile, Supply,
};
use crate::{Component, Entity, Event, ParCommands, Query, Ref, Resource, Result};

/// What a marked kernel can take.
#[diagnostic::on_unimplemented(
    message = "a marked kernel cannot take `{Self}`",
    note = "a component that it writes, or that is split, has to be made of numbers, `bool`s, ids, vectors, and structs and enums of those",
    note = "derive `Reflect` on the types of its fields, or move those that own memory to another component"
)]
pub trait LaneParam: KernelParam<Data: LaneData> {
    /// What the rows of a block have sent.
    type Outbox: Default;
    /// What the body gets: an [`Operand`], or for a tuple a tuple of them.
    type Arg<'a, S: Vector>;

    fn lend<'a, S: Vector>(held: &'a Self::Held<'_>, outbox: &'a Self::Outbox) -> Self::Arg<'a, S>;

    #[inline(always)]
    fn finish<S: Vector>(_: &Self::Arg<'_, S>, _: &mut Self::Block, _lane: usize) {}

    #[inline(always)]
    fn flush(_: &mut Self::Held<'_>, _: &mut Self::Outbox, _end: usize) {}
}

/// Fills in a [`LaneParam`] that sends nothing.
macro_rules! lends {
    ($Arg:ty, |$held:pat_param| $lend:expr) => {
        type Outbox = ();
        type Arg<'a, S: Vector> = $Arg;

        #[inline(always)]
        fn lend<'a, S: Vector>($held: &'a Self::Held<'_>, (): &'a ()) -> Self::Arg<'a, S> {
            $lend
        }
    };
}

/// The entity's own data is loaded by the loop.
#[diagnostic::do_not_recommend]
impl<D: LaneData> LaneParam for D {
    lends!((), |_| ());
}

impl<T: Resource> LaneParam for Res<'_, T> {
    lends!(Shared<'a, S, T>, |resource| Shared::new(&**resource));
}

#[diagnostic::do_not_recommend]
impl<T: Resource> LaneParam for Option<Res<'_, T>> {
    lends!(Owned<'a, S, Optional<Res<'a, T>>>, |resource| Owned::new(Optional(*resource)));
}

impl<C: Cache, F: QueryFilter + 'static, R: Configure<C>> LaneParam for Cached<'_, C, F, R> {
    lends!(Shared<'a, S, C::Value>, |cached| Shared::new(&**cached));
}

macro_rules! resolved {
    ($([$($generics:tt)*] $ty:ty => $target:ty;)+) => {$(
        impl<$($generics)*> Resolved for $ty {
            type Target = $target;

            #[inline(always)]
            fn target(&self) -> &$target {
                self
            }
        }
    )+};
}

resolved! {
    [T] &T => T;
    [T] Res<'_, T> => T;
    [T: Component] Ref<'_, T> => T;
    [] Entity => Entity;
    [] bool => bool;
}

/// The item of a [`Single`].
pub struct Only<'a, S: Vector, I: Resolved>(
    pub(crate) Option<I>,
    pub(crate) Remote<'a, S, I::Target>,
);

impl<S: Vector, I: Resolved> Operand<S> for Only<'_, S, I> {
    type Kind = Uniform;
    type Target = I::Target;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, Uniform, I::Target> {
        Place(self.0.as_ref().map(I::target), self.1)
    }
}

/// A tuple of [`Resolved`] items, whose fields are what they stand for.
pub struct Items<T>(T);

/// [`QueryData`] of a [`Single`] that a marked kernel can take.
pub trait Sole: ReadOnlyData {
    type Resolved<'a>: Resolved;

    fn resolve<'a>(item: Self::Item<'a>) -> Self::Resolved<'a>;
}

#[diagnostic::do_not_recommend]
impl<D: Sole + 'static, F: QueryFilter + 'static> LaneParam for Single<'_, D, F> {
    lends!(Only<'a, S, D::Resolved<'a>>, |found| Only(
        Some(D::resolve(found.item())),
        Remote::NONE
    ));
}

#[diagnostic::do_not_recommend]
impl<D: Sole + 'static, F: QueryFilter + 'static> LaneParam for Option<Single<'_, D, F>> {
    lends!(Owned<'a, S, Optional<D::Resolved<'a>>>, |found| Owned::new(Optional(
        found.as_ref().map(|found| D::resolve(found.item()))
    )));
}

/// [`QueryData`] that a marked kernel can look up by id.
pub trait LookUp: ReadOnlyData {
    type Value: Lane;

    fn encode(item: &<Self::ReadOnly as QueryData>::Item<'_>, words: &mut [u32], at: usize);
}

macro_rules! terms {
    ($([$($generics:tt)*] [$($lane:tt)*] $ty:ty => $value:ty;)+) => {$(
        impl<$($generics)*> Sole for $ty {
            type Resolved<'a> = Self::Item<'a>;

            #[inline(always)]
            fn resolve<'a>(item: Self::Item<'a>) -> Self::Item<'a> {
                item
            }
        }

        impl<$($generics)* $($lane)*> LookUp for $ty {
            type Value = $value;

            #[inline(always)]
            fn encode(item: &Self::Item<'_>, words: &mut [u32], at: usize) {
                Lane::encode(item.target(), words, at);
            }
        }
    )+};
}

terms! {
    [T: Component] [+ Lane] &T => T;
    [] [] Entity => Entity;
    [T: Component] [] Has<T> => bool;
}

impl LookUp for () {
    type Value = ();

    #[inline(always)]
    fn encode((): &(), _: &mut [u32], _: usize) {}
}

impl<Q: LookUp> LookUp for Option<Q> {
    type Value = Option<Q::Value>;

    #[inline(always)]
    fn encode(item: &<Self::ReadOnly as QueryData>::Item<'_>, words: &mut [u32], at: usize) {
        if let Some(item) = item {
            words[at] = 1;
            Q::encode(item, words, at + 1);
        }
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T: LookUp),+> LookUp for ($($T,)+) {
            type Value = ($($T::Value,)+);

            #[inline(always)]
            #[allow(unused_assignments)]
            fn encode(item: &<Self::ReadOnly as QueryData>::Item<'_>, words: &mut [u32], mut at: usize) {
                $($T::encode(&item.$i, words, at); at += $T::Value::WORDS;)+
            }
        }

        impl<$($T: Sole),+> Sole for ($($T,)+) {
            type Resolved<'a> = Items<($($T::Resolved<'a>,)+)>;

            #[inline(always)]
            fn resolve<'a>(item: Self::Item<'a>) -> Self::Resolved<'a> {
                Items(($($T::resolve(item.$i),)+))
            }
        }

        tuple!(@ [$($T),+] $($T $i)+);
    };
    (@ [$($All:ident),+] $T:ident $i:tt $($rest:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<const V: u64, U, $($All),+> HasField<V, { name(stringify!($i)) }, U> for Items<($($All,)+)>
        where
            $T: Resolved<Target = U>,
        {
            const WORDS: (usize, usize) = (0, 0);
            const NAME: &str = stringify!($i);

            #[inline(always)]
            fn get(&self) -> Option<&U> {
                Some(self.0.$i.target())
            }
        }
        tuple!(@ [$($All),+] $($rest)*);
    };
    (@ $all:tt) => {};
}

for_tuples!(few tuple);

resolved!([T] Items<T> => Self;);

#[diagnostic::do_not_recommend]
impl<D: ReadOnlyData + 'static, F: QueryFilter + 'static> LaneParam for Query<'_, D, F> {
    lends!(Owned<'a, S, Query<'a, D, F>>, |query| Owned::new(query.share()));
}

/// A parameter that all lanes share, and that is small enough to copy.
pub struct Owned<'a, S: Vector, T>(pub(crate) Option<T>, pub(crate) Remote<'a, S, T>);

impl<S: Vector, T> Owned<'_, S, T> {
    #[inline(always)]
    fn new(value: T) -> Self {
        Self(Some(value), Remote::NONE)
    }
}

impl<S: Vector, T> Operand<S> for Owned<'_, S, T> {
    type Kind = Uniform;
    type Target = T;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, Uniform, T> {
        Place(self.0.as_ref(), self.1)
    }
}

/// Records a look-up of a `V`, as the lanes that find one and then the value.
#[inline(never)]
fn record_look_up<S: Vector, V: Lane>(
    parameter: Option<usize>,
    id: Varying<S, Entity>,
) -> Varying<S, (bool, V)> {
    let (parameter, id, found) =
        (parameter.expect("a query is a parameter"), id.ends().map(node), Varying::zero());
    let types: Vec<Type> =
        Outline::of::<(bool, V)>().words("").iter().map(|word| word.ty).collect();
    rewrite(found.words(), &mut |recorder, at, _| {
        recorder.program.graph.look_up(parameter, at, types[at], id)
    });
    found
}

/// Look-ups go lane by lane, since each is a chain of loads. All slots are read before any row, so that the misses of each kind overlap.
#[diagnostic::do_not_recommend]
impl<S: Vector, K: Kind<S>, L: Kind<S>, V: Lane, D: LookUp<Value = V>, F: QueryFilter>
    Call<S, { name("get") }, (Place<'_, S, K, Self>, Place<'_, S, L, Entity>), Option<V>>
    for Query<'_, D, F>
{
    #[inline(always)]
    fn call(
        group: &Group<S>,
        (query, id): (Place<S, K, Self>, Place<S, L, Entity>),
    ) -> Varying<S, Option<V>> {
        if const { S::RECORDS } {
            let found = record_look_up::<S, V>(query.1.parameter(), id.load());
            return Varying::from_words(|at| {
                if at == 0 { found.word(0).and(S::splat(1)) } else { found.word(at) }
            });
        }
        let (Some(query), id, live) = (K::borrow(query.0, 0), id.load(), group.live().bits())
        else {
            return Varying::zero();
        };
        let mut spots = [const { None }; MAX_LANES];
        unrolled::<S>(
            #[inline(always)]
            |lane| {
                if live >> lane & 1 == 1 {
                    spots[lane] = query.view.spot(id.lane(lane));
                }
            },
        );
        Varying::gather(
            #[inline(always)]
            |lane, words| {
                if let Some(spot) = spots[lane].take() {
                    words[0] = 1;
                    D::encode(&spot.read(), words, 1);
                }
            },
        )
    }
}

#[diagnostic::do_not_recommend]
impl<S: Vector, K: Kind<S>, L: Kind<S>, D: QueryData, F: QueryFilter>
    Call<S, { name("contains") }, (Place<'_, S, K, Self>, Place<'_, S, L, Entity>), bool>
    for Query<'_, D, F>
{
    #[inline(always)]
    fn call(
        group: &Group<S>,
        (query, id): (Place<S, K, Self>, Place<S, L, Entity>),
    ) -> Varying<S, bool> {
        if const { S::RECORDS } {
            return group.boolean(record_look_up::<S, ()>(query.1.parameter(), id.load()).word(0));
        }
        let (query, id) = (K::borrow(query.0, 0), id.load());
        group.each_lane(|lane| query.is_some_and(|query| query.contains(id.lane(lane))))
    }
}

/// Fills in a [`LaneParam`] that sends.
macro_rules! sends {
    ($Outbox:ty, |$held:ident, $messages:ident| $flush:expr) => {
        type Outbox = $Outbox;
        type Arg<'a, S: Vector> = Shared<'a, S, $Outbox>;

        #[inline(always)]
        fn lend<'a, S: Vector>(_: &'a Self::Held<'_>, outbox: &'a $Outbox) -> Self::Arg<'a, S> {
            Shared::new(outbox)
        }

        #[inline]
        fn flush($held: &mut Self::Held<'_>, outbox: &mut $Outbox, end: usize) {
            let $messages = Outbox::drain(outbox, end);
            $flush;
        }
    };
}

impl<E: Event> LaneParam for EventWriter<'_, E> {
    sends!(Events<E>, |list, events| list.extend(events.map(|event| event.0)));
}

impl<E: Effect> LaneParam for Effects<'_, E> {
    sends!(Sent<E>, |list, effects| list.extend(effects));
}

impl LaneParam for ParCommands<'_> {
    sends!(LaneCommands, |queue, commands| commands.for_each(|command| match command {
        LaneCommand::Despawn(entity) => queue.despawn(entity),
        LaneCommand::Other(command) => command(queue),
    }));
}

impl<T: Total + Resource + Lane> LaneParam for Reduce<'_, T> {
    lends!(Varying<S, Tally<T>>, |_| Varying::splat(&Tally { total: T::ZERO }));

    #[inline(always)]
    fn finish<S: Vector>(tally: &Self::Arg<'_, S>, block: &mut Self::Block, first: usize) {
        let totals = block.group::<S>(first);
        unrolled::<S>(
            #[inline(always)]
            |lane| totals[lane] = tally.lane(lane).total,
        );
    }
}

/// What the loop loads for the parameter `P`.
pub type Loaded<'a, S, P> = <<P as KernelParam>::Data as LaneData>::Loaded<'a, S>;

/// The parameters of a marked kernel, as a tuple.
pub trait LaneParams {
    type Data: LaneData;
    type Args<'a, S: Vector>;
}

/// The second body of a marked kernel with the parameters `P`. Each comes from `data` if it is the entity's own, and
/// otherwise from `args`.
pub trait LaneBody<P: LaneParams> {
    fn body<S: Vector>(
        group: &Group<S>,
        data: &<P::Data as LaneData>::Loaded<'_, S>,
        args: &P::Args<'_, S>,
    );
}

/// The plain loop `B`, with outboxes for its parameters.
pub struct Marked<B, O>(B, O);

impl<D: QueryData, B: RowBody<D>, O> RowBody<D> for Marked<B, O> {
    const BLOCKED: bool = true;
    type Block = B::Block;
    type Entries = B::Entries;

    #[inline(always)]
    fn begin(&mut self) -> B::Block {
        self.0.begin()
    }

    #[inline(always)]
    fn row(&mut self, block: &mut B::Block, lane: usize, arg: D::Arg<'_>) {
        self.0.row(block, lane, arg);
    }

    #[inline(always)]
    fn end(&mut self, block: &mut B::Block, lanes: usize) {
        self.0.end(block, lanes);
    }
}

/// The parameters of the marked kernel `K`, whose plain body has the type `F`.
pub trait LaneLoop<K, F> {
    fn run(supply: &mut Supply, tile: &mut Tile, place: usize, style: Style) -> Result<Ran>;
}

/// The loop of a marked kernel.
pub const fn run<K, F, P: LaneLoop<K, F>>() -> RunTile {
    P::run
}

macro_rules! kernel {
    ($($P:ident $i:tt),+) => {
        impl<$($P: LaneParam),+> LaneParams for ($($P,)+) {
            type Data = ($($P::Data,)+);
            type Args<'a, S: Vector> = ($($P::Arg<'a, S>,)+);
        }

        impl<'w, K: LaneBody<($($P,)+)>, F, $($P: LaneParam),+> GroupBody<($($P::Data,)+)>
            for Marked<Loop<K, F, ($($P,)+), ($($P::Held<'w>,)+)>, ($($P::Outbox,)+)>
        where
            Loop<K, F, ($($P,)+), ($($P::Held<'w>,)+)>: RowBody<($($P::Data,)+), Block = ($($P::Block,)+)>,
        {
            #[inline(always)]
            fn group<S: Vector>(
                &self,
                block: &mut Self::Block,
                lane: usize,
                data: &<($($P::Data,)+) as LaneData>::Loaded<'_, S>,
            ) -> bool {
                let (group, args) = (Group::new(lane), ($($P::lend::<S>(&self.0.0.$i, &self.1.$i),)+));
                K::body(&group, data, &args);
                // If the group has failed, its rows write their totals again.
                $($P::finish(&args.$i, &mut block.$i, lane);)+
                !group.has_failed()
            }

            #[inline(always)]
            fn flush(&mut self, lane: usize) {
                $($P::flush(&mut self.0.0.$i, &mut self.1.$i, lane);)+
            }
        }

        impl<K, F, $($P: LaneParam + 'static),+> LaneLoop<K, F> for ($($P,)+)
        where
            K: LaneBody<Self> + KernelBody<F>,
            F: for<'row, 'tile> Fn($($P::Item<'row, 'tile>),+),
        {
            fn run(supply: &mut Supply, tile: &mut Tile, place: usize, style: Style) -> Result<Ran> {
                let plain = Loop::<K, F, Self, _>(($($P::hold(supply)?,)+), PhantomData);
                let body = Marked(plain, ($($P::Outbox::default(),)+));
                Ok(tile.run::<($($P::Data,)+), _, ByGroup>(place, style, body))
            }
        }
    };
}

for_tuples!(kernel);
