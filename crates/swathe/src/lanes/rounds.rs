//! The rounds of a loop. A loop that is recorded has one, which stands for them all, unless it is short enough to write out.

use super::count::index;
use super::group::Group;
use crate::program::{self, Node, Recorder};
use crate::raw::cpu::{Handle, Vector};
use crate::raw::lanes::{Varying, node, vector};

pub struct Rounds<S: Vector> {
    /// How often to run the body.
    pub most: usize,
    /// The node that counts the rounds, if one stands for all.
    counter: S::Handle,
}

/// The number of a round.
#[derive(Clone, Copy)]
pub struct Step<S: Vector> {
    pub(super) number: usize,
    counter: S::Handle,
}

impl<S: Vector> Rounds<S> {
    #[inline(always)]
    pub(super) fn new(most: usize) -> Self {
        Self { most, counter: S::Handle::NONE }
    }

    #[inline(never)]
    pub(super) fn record(group: &Group<S>, count: S) -> Self {
        if let Some(most) = program::with(|recorder| recorder.unroll(node(count))) {
            return Self::new(most);
        }
        let (counter, live) = program::with(|recorder| (recorder.open(), recorder.live));
        group.set_live(vector(live));
        Self { most: 1, counter: S::Handle::new(counter.0.into()) }
    }

    #[inline(always)]
    pub fn step(&self, number: usize) -> Step<S> {
        Step { number, counter: self.counter }
    }

    /// Follows the last round.
    #[inline(always)]
    pub fn end(self, group: &Group<S>) {
        if const { S::RECORDS } {
            let end =
                if self.counter.bits() == 0 { Recorder::end_unrolled } else { Recorder::close };
            group.set_live(vector(program::with(|recorder| {
                end(recorder);
                recorder.live
            })));
        }
    }
}

impl<S: Vector> Step<S> {
    #[inline(always)]
    pub(super) fn word(self) -> S {
        if const { S::RECORDS } && self.counter.bits() != 0 {
            return vector(Node(self.counter.bits() as u32));
        }
        S::splat(self.number as u32)
    }

    #[inline(always)]
    pub fn value(self) -> Varying<S, usize> {
        if const { S::RECORDS } { index(self.word()) } else { Varying::splat(&self.number) }
    }
}

impl<S: Vector> Group<S> {
    /// Starts a loop that has no count.
    #[inline(always)]
    pub fn endless(&self) -> Rounds<S> {
        if const { S::RECORDS } {
            Rounds::record(self, S::splat(!0))
        } else {
            Rounds::new(usize::MAX)
        }
    }
}
