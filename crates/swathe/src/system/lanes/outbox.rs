//! What the lanes of a block send: events, effects, commands and terms of a total.
//!
//! Lanes send line by line, where plain rows send row by row. So each message waits with its row, and a stable sort puts
//! them in the plain order before they are handed on.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::marker::PhantomData;

use crate::bit_set::set_bits;
use crate::lanes::{Call, Group, LendMut, Num, name};
use crate::math::Total;
use crate::program::{self, Action, Node, Site};
use crate::raw::cpu::Vector;
use crate::raw::lanes::{
    InRegisters, Kind, Lane, Place, ScalarVisitor, Varying, each_scalar, nodes,
};
use crate::raw::types::Relationship;
use crate::{Bundle, Entity, ParCommands};

/// Messages, each with the row that sent it.
pub struct Outbox<M>(RefCell<Vec<(u32, M)>>);

impl<M> Default for Outbox<M> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<M> Outbox<M> {
    /// Empties it, and gives what the rows before `end` sent.
    #[inline]
    pub(crate) fn drain(&mut self, end: usize) -> impl Iterator<Item = M> {
        let sent = self.0.get_mut();
        sent.sort_by_key(|message| message.0);
        sent.drain(..)
            .take_while(move |message| (message.0 as usize) < end)
            .map(|message| message.1)
    }
}

/// An `EventWriter<E>`, on lanes.
pub type Events<E> = Outbox<LaneEvent<E>>;
/// An `Effects<E>`, on lanes.
pub type Sent<E> = Outbox<(Entity, E)>;
/// `ParCommands`, on lanes.
pub type LaneCommands = Outbox<LaneCommand>;

pub struct LaneEvent<E>(pub E);

pub enum LaneCommand {
    /// The usual one needs no box.
    Despawn(Entity),
    Other(Box<dyn FnOnce(&mut ParCommands)>),
}

/// An outbox as one row sees it, with the methods of the parameter that it stands for.
pub struct Sender<'a, M>(&'a Outbox<M>, u32);

impl<M> Sender<'_, M> {
    #[inline(always)]
    fn push(&self, message: M) {
        self.0.0.borrow_mut().push((self.1, message));
    }
}

impl<E> Sender<'_, LaneEvent<E>> {
    #[inline(always)]
    pub fn send(&mut self, event: E) {
        self.push(LaneEvent(event));
    }

    pub fn send_batch(&mut self, events: impl IntoIterator<Item = E>) {
        events.into_iter().for_each(|event| self.send(event));
    }
}

impl<E> Sender<'_, (Entity, E)> {
    #[inline(always)]
    pub fn send(&mut self, target: Entity, effect: E) {
        self.push((target, effect));
    }
}

macro_rules! commands {
    ($($name:ident$(<$T:ident: $Bound:path>)?($($arg:ident: $ty:ty),*);)+) => {
        impl Sender<'_, LaneCommand> {$(
            #[inline]
            pub fn $name$(<$T: $Bound>)?(&mut self, $($arg: $ty),*) {
                self.push(LaneCommand::Other(Box::new(move |commands| commands.$name$(::<$T>)?($($arg),*))));
            }
        )+}
    };
}

commands! {
    spawn(bundle: impl Bundle);
    replace(entity: Entity, bundle: impl Bundle);
    insert(entity: Entity, bundle: impl Bundle);
    remove<B: Bundle>(entity: Entity);
    trigger(entity: Entity, event: impl crate::Event);
    link<R: Relationship>(source: Entity, target: Entity);
    unlink<R: Relationship>(source: Entity, target: Entity);
    insert_resource(resource: impl crate::Resource);
    queue(command: impl FnOnce(&mut crate::World) -> crate::Result + Send + Sync + 'static);
}

impl Sender<'_, LaneCommand> {
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity) {
        self.push(LaneCommand::Despawn(entity));
    }

    pub fn spawn_prefab(&mut self, prefab: &crate::Prefab, overrides: impl Bundle) {
        let prefab = prefab.clone();
        self.push(LaneCommand::Other(Box::new(move |commands| {
            commands.spawn_prefab(&prefab, overrides)
        })));
    }
}

impl<S: Vector, M> LendMut<S> for Outbox<M> {
    type Lent<'a>
        = (Sender<'a, M>,)
    where
        M: 'a;

    #[inline(always)]
    fn lend<'a, K: Kind<S>>(
        place: Place<'a, S, K, Self>,
        group: &Group<S>,
        lane: usize,
    ) -> Self::Lent<'a> {
        (Sender(K::borrow(place.0, lane).expect("an outbox is in memory"), group.row(lane) as u32),)
    }
}

/// Records that the live lanes send some words.
fn record<S: Vector>(
    parameter: Option<usize>,
    words: Vec<Node>,
    deliver: fn(&dyn Any, &[u32]),
) -> Varying<S, ()> {
    let send =
        Site { parameter: parameter.expect("only a parameter sends"), words: words.len(), deliver };
    program::with(|recorder| {
        recorder.push(recorder.live, Action::Send(recorder.program.sends.len(), words));
        recorder.program.sends.push(send);
    });
    Varying::zero()
}

macro_rules! sends {
    ($([$($generics:tt)*] $Outbox:ty: $name:ident$(::<$T:ident>)?($($arg:ident: $ty:ty),+);)+) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(non_camel_case_types)]
        impl<S: Vector, K: Kind<S>, $($arg: Kind<S>,)+ $($generics)*>
            Call<S, { name(stringify!($name)) }, (Place<'_, S, K, Self>, $(Place<'_, S, $arg, $ty>,)+ $(PhantomData<($T,)>,)?), ()>
            for $Outbox
        {
            #[inline(always)]
            fn call(
                group: &Group<S>,
                (outbox, $($arg,)+ ..): (Place<S, K, Self>, $(Place<S, $arg, $ty>,)+ $(PhantomData<($T,)>,)?),
            ) -> Varying<S, ()> {
                $(let $arg = $arg.load();)+
                if const { S::RECORDS } {
                    return record(outbox.1.parameter(), [$(nodes($arg.words())),+].concat(), |outbox, words| {
                        let ($($arg,)+) = <($($ty,)+)>::decode(words, 0);
                        Sender(outbox.downcast_ref::<Self>().expect("the outbox of its parameter"), 0).$name$(::<$T>)?($($arg),+);
                    });
                }
                for lane in set_bits(group.live().bits().into()) {
                    Self::lend(outbox, group, lane).0.$name$(::<$T>)?($($arg.lane(lane)),+);
                }
                Varying::zero()
            }
        }
    )+};
}

sends! {
    [E: Lane] Events<E>: send(event: E);
    [E: Lane] Sent<E>: send(target: Entity, effect: E);
    [] LaneCommands: despawn(entity: Entity);
    [B: Lane + Bundle] LaneCommands: spawn(bundle: B);
    [B: Lane + Bundle] LaneCommands: insert(entity: Entity, bundle: B);
    [B: Lane + Bundle] LaneCommands: replace(entity: Entity, bundle: B);
    [B: Bundle] LaneCommands: remove::<B>(entity: Entity);
    [E: Lane + crate::Event] LaneCommands: trigger(entity: Entity, event: E);
    [R: Relationship] LaneCommands: link::<R>(source: Entity, target: Entity);
    [R: Relationship] LaneCommands: unlink::<R>(source: Entity, target: Entity);
}

swathe_derive::lane_forms! {
    struct Tally<T> { total: T }
}

/// A `Reduce<T>`, on lanes: what one row has added so far.
pub struct Tally<T> {
    pub(super) total: T,
}

impl<T: Total> Tally<T> {
    #[inline(always)]
    pub fn add(&mut self, term: T) {
        self.total = self.total.plus(term);
    }
}

#[diagnostic::do_not_recommend]
impl<S: Vector, K: Kind<S>, L: Kind<S>, T: Lane + Total>
    Call<S, { name("add") }, (Place<'_, S, K, Self>, Place<'_, S, L, T>), ()> for Tally<T>
{
    #[inline(always)]
    fn call(
        group: &Group<S>,
        (tally, term): (Place<S, K, Self>, Place<S, L, T>),
    ) -> Varying<S, ()> {
        let (total, term) = (Varying::<S, T>::copy_of(tally.load().words()), term.load());
        let sum = if const { T::FIELDWISE } {
            each_scalar::<T>(&mut Plus(&total, &term));
            total
        } else if const { S::RECORDS } {
            // `plus` is no marked function, so each term goes to the CPU.
            let is_own = |total: &&(TypeId, usize)| total.0 == TypeId::of::<T>();
            let parameter =
                program::with(|recorder| recorder.totals.iter().find(is_own).map(|total| total.1));
            return record(parameter, nodes(term.words()), |_, _| ());
        } else {
            group.each_lane(|lane| total.lane(lane).plus(term.lane(lane)))
        };
        group.store(tally, Varying::copy_of(sum.words()));
        Varying::zero()
    }
}

/// Adds each number of the second to that of the first.
struct Plus<'a, S: Vector, T: Lane>(&'a Varying<S, T>, &'a Varying<S, T>);

impl<S: Vector, T: Lane> ScalarVisitor for Plus<'_, S, T> {
    #[inline(always)]
    fn scalar<N: Lane>(&mut self, at: usize) {
        let words = &self.0.words()[at..at + N::WORDS];
        let term = Varying::<S, N>::copy_of(&self.1.words()[at..at + N::WORDS]);
        Place::<S, InRegisters, N>::new(words)
            .init((Num::of(&Varying::copy_of(words)) + Num::of(&term)).varying());
    }
}
