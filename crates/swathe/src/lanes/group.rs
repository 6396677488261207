//! The entities that are run together, and which of them are live.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::program::{self, Node, Role};
use crate::raw::cpu::Vector;
use crate::raw::lanes::{InRegisters, Kind, Lane, Outline, Place, Uniform, Varying, Words};
use crate::raw::lanes::{node, rewrite, vector, writable};

/// One entity for each lane of `S`. A lane is live while its entity would be running the present line.
pub struct Group<S> {
    live: Cell<S>,
    failed: Cell<S>,
    /// The row of lane 0, in its block.
    pub(super) first: usize,
}

/// Lanes that are switched off until the code gets to where they go on. While a body is recorded, it has the number of a collector.
pub struct Waiting<S>(S);

impl<S: Vector> Waiting<S> {
    #[inline(always)]
    pub fn lanes(&self) -> S {
        if const { S::RECORDS } {
            return vector(program::with(|recorder| *recorder.collected(node(self.0).0 as usize)));
        }
        self.0
    }

    #[inline(always)]
    fn add(&mut self, lanes: S) {
        if const { S::RECORDS } {
            return program::with(|recorder| {
                recorder.collect(node(self.0).0 as usize, node(lanes))
            });
        }
        self.0 = self.0.or(lanes);
    }
}

impl<S: Vector> Group<S> {
    #[inline(always)]
    pub(crate) fn new(first: usize) -> Self {
        Self { live: Cell::new(S::splat(!0)), failed: Cell::new(S::splat(0)), first }
    }

    #[inline(always)]
    pub fn live(&self) -> S {
        self.live.get()
    }

    #[inline(always)]
    pub fn set_live(&self, lanes: S) {
        if const { S::RECORDS } {
            return self.live.set(vector(program::with(|recorder| {
                recorder.live = recorder.program.graph.condition(node(lanes));
                recorder.live
            })));
        }
        self.live.set(lanes);
    }

    #[inline(always)]
    pub fn waiting(&self) -> Waiting<S> {
        if const { S::RECORDS } {
            return Waiting(vector(Node(program::with(|recorder| recorder.collector()) as u32)));
        }
        Waiting(self.none())
    }

    /// The mask of no lanes.
    #[inline(always)]
    pub fn none(&self) -> S {
        S::splat(0)
    }

    /// Switches off the live lanes that are not in `lanes`, and adds them to `others`.
    #[inline(always)]
    pub fn split(&self, lanes: S, others: &mut Waiting<S>) {
        others.add(self.live().and(lanes.not()));
        self.set_live(self.live().and(lanes));
    }

    /// Switches on the lanes that are waiting.
    #[inline(always)]
    pub fn resume(&self, waiting: &mut Waiting<S>) {
        self.set_live(self.live().or(std::mem::replace(waiting, self.waiting()).lanes()));
    }

    /// Switches the live lanes off, and adds them to `waiting`.
    #[inline(always)]
    pub fn park(&self, waiting: &mut Waiting<S>) {
        waiting.add(self.live());
        self.set_live(self.none());
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.live().any()
    }

    /// Whether a loop goes round again. A lane that has failed goes on with wrong values, so it could loop for ever.
    #[inline(always)]
    pub fn proceeds(&self) -> bool {
        self.any() && !self.has_failed()
    }

    /// Notes that those of `lanes` that are live would panic here. A device has no plain body to say why, so it gives this reason.
    #[inline(always)]
    pub fn fail(&self, lanes: S, reason: &'static str) {
        if const { S::RECORDS } {
            return program::with(|recorder| recorder.fail(node(lanes), reason));
        }
        self.failed.set(self.failed.get().or(self.live().and(lanes)));
    }

    #[inline(always)]
    pub(crate) fn has_failed(&self) -> bool {
        self.failed.get().any()
    }

    /// The lanes that have not failed.
    #[inline(always)]
    pub(super) fn sound(&self) -> S {
        self.failed.get().not()
    }

    /// Whether any live lane is in `lanes`.
    #[inline(always)]
    pub(super) fn any_of(&self, lanes: S) -> bool {
        self.live().and(lanes).any()
    }

    #[inline(always)]
    pub fn store<K: Kind<S>, T: Lane>(&self, place: Place<S, K, T>, value: Varying<S, T>) {
        if const { S::RECORDS } && place.1.is_some() {
            return place.1.store(value);
        }
        K::store(place.0, self.live(), &value);
    }

    /// Where the branches of an expression leave its value.
    #[inline(always)]
    pub fn unjoined<T: Lane>(&self) -> Varying<S, T> {
        if const { S::RECORDS } {
            Varying::variables("result", &|_| Role::Local)
        } else {
            Varying::zero()
        }
    }

    /// Follows the last of those branches.
    #[inline(always)]
    pub fn join<T: Lane>(&self, value: &Varying<S, T>) {
        if const { S::RECORDS } {
            rewrite(value.words(), &mut |recorder, _, word| recorder.join(word));
        }
    }

    #[inline(always)]
    pub fn zero<T: Lane>(&self) -> Varying<S, T> {
        Varying::zero()
    }

    /// A value of the type that `witness` would give. It is never called.
    #[inline(always)]
    pub fn zero_like<T: Lane>(&self, _witness: impl FnOnce() -> T) -> Varying<S, T::Itself> {
        Varying::zero()
    }

    #[inline(always)]
    pub fn splat<T: Lane>(&self, value: T) -> Varying<S, T> {
        Varying::splat(&value)
    }

    #[inline(always)]
    pub fn uniform<'a, T: ?Sized>(&self, value: &'a T) -> Place<'a, S, Uniform, T> {
        Place::new(Some(value))
    }

    #[inline(always)]
    pub fn array<T: Lane, const N: usize>(&self, items: [Varying<S, T>; N]) -> Varying<S, [T; N]> {
        Varying::from_words(
            #[inline(always)]
            |at| items[at / T::WORDS].word(at % T::WORDS),
        )
    }

    #[inline(always)]
    pub fn repeat<T: Lane, const N: usize>(
        &self,
        item: Varying<S, T>,
        _: [(); N],
    ) -> Varying<S, [T; N]> {
        Varying::from_words(
            #[inline(always)]
            |at| item.word(at % T::WORDS),
        )
    }

    /// The lanes that match a constant as a pattern: those that agree with each word that it has.
    #[inline(always)]
    pub fn matches<T: Lane>(&self, value: Varying<S, T>, constant: &T) -> S {
        if const { matches!(T::CLASS, super::Class::Float) } {
            return super::number::Num::of(&value)
                .equal(super::number::Num::of(&Varying::splat(constant)));
        }
        let (mut defined, mut lanes) = (Words::defined(constant), S::splat(!0));
        for at in 0..T::WORDS {
            if let Some(word) = defined(at) {
                lanes = lanes.and(value.word(at).equal(S::splat(word)));
            }
        }
        lanes
    }

    /// Fails the group if a method's receiver was changed by its own arguments, since the plain body has the old value.
    #[inline(always)]
    pub fn unchanged<T: Lane>(&self, before: Varying<S, T>, after: Varying<S, T>) {
        for at in 0..T::WORDS {
            let changed = before.word(at).equal(after.word(at)).not();
            self.fail(changed, "the arguments of a method change its receiver; work them out in a `let` before the call");
        }
    }

    /// `clone`, which is only known to be a copy for a type that is `Copy`.
    #[inline(always)]
    pub fn copy<T: Lane + Copy>(&self, value: Varying<S, T>) -> Varying<S, T> {
        value
    }

    #[inline(always)]
    pub fn boolean(&self, lanes: S) -> Varying<S, bool> {
        Varying::from_ends([lanes; 2])
    }

    /// `Some(value)` in `lanes`.
    #[inline(always)]
    pub(super) fn some_if<T: Lane>(&self, lanes: S, value: Varying<S, T>) -> Varying<S, Option<T>> {
        Varying::from_words(
            #[inline(always)]
            |at| if at == 0 { lanes.and(S::splat(1)) } else { value.word(at - 1) },
        )
    }
}

impl<S: Vector, T: Lane> Varying<S, T> {
    #[inline(always)]
    pub fn at(&self) -> Place<'_, S, InRegisters, T> {
        Place::new(self.words())
    }

    /// Says what type it has.
    #[inline(always)]
    pub fn typed(self, _: PhantomData<T>) -> Self {
        self
    }
}

impl<S: Vector> Varying<S, bool> {
    #[inline(always)]
    pub fn mask(self) -> S {
        self.ends()[0]
    }
}

impl<S: Vector, K: Kind<S>, T: ?Sized> Place<'_, S, K, T> {
    #[inline(always)]
    pub fn load(self) -> Varying<S, T>
    where
        T: Lane,
    {
        if const { S::RECORDS } && self.1.is_some() {
            return self.1.load();
        }
        K::load(self.0)
    }

    /// Precedes any write through a `&mut`, which may be to a temporary.
    #[inline(always)]
    pub fn writable(self) -> Self {
        if const { S::RECORDS } {
            if self.1.is_some() {
                return Self::of_remote(self.1.writable());
            }
            rewrite(K::registers(self.0).unwrap_or_default(), &mut |recorder, _, word| {
                writable(recorder, word)
            });
        }
        self
    }
}

impl<S: Vector, T: Lane> Place<'_, S, InRegisters, T> {
    /// Says that it is a variable of this name, which will be written.
    #[inline(always)]
    pub fn declare(self, name: &str) {
        if const { S::RECORDS } {
            let words = Outline::of::<T>().words(name);
            rewrite(self.0, &mut |recorder, at, value| recorder.spill(words[at].clone(), value));
        }
    }

    /// Says that it has this name in the source.
    #[inline(always)]
    pub fn label(self, name: &str) {
        if const { S::RECORDS } {
            let names = self.0.iter().zip(Outline::of::<T>().words(name));
            program::with(|recorder| {
                recorder
                    .program
                    .names
                    .extend(names.map(|(value, word)| (node(value.get()), word.name)))
            });
        }
    }

    /// Writes every lane, of a value that is being built.
    #[inline(always)]
    pub fn init(self, value: Varying<S, T>) {
        value.copy_to(self.0);
    }

    #[inline(always)]
    pub fn merge(self, lanes: S, value: Varying<S, T>) {
        InRegisters::store(self.0, lanes, &value);
    }
}
