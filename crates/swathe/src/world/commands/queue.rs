//! A list of commands that keeps each kind in an array of its own.
//!
//! Neighbouring commands of one kind are applied as a batch. That gives the result of applying them
//! one by one, so it does not matter how a parallel loop was cut up.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::collections::vec_deque::Drain;

use crate::world::World;
use crate::{Entity, Error};

pub type Report<'a> = &'a mut dyn FnMut(&mut World, Error);

pub trait Command: Sized + Send + Sync + 'static {
    /// For a command that goes to an entity's row, which entity. Those rows are prefetched.
    const TARGET: Option<fn(&Self) -> Entity> = None;

    fn apply(batch: Drain<Self>, world: &mut World, report: Report);

    /// Applies some of the first `count` on several threads, if that pays, and returns how many.
    fn apply_in_parallel(_queue: &mut VecDeque<Self>, _count: usize, _world: &mut World) -> usize {
        0
    }
}

/// The rows that are prefetched at once.
const PREFETCHED_ROWS: usize = 64;
/// The rows that are offered to the threads at once. A command that has to go alone holds up only the rest of these.
const SHARED_ROWS: usize = 8192;

fn pieces(count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(most).map(move |done| most.min(count - done))
}

trait TypedQueue: Any + Send + Sync {
    fn apply(&mut self, count: usize, world: &mut World, report: Report);
}

impl<C: Command> TypedQueue for VecDeque<C> {
    fn apply(&mut self, count: usize, world: &mut World, report: Report) {
        let Some(target) = C::TARGET else { return C::apply(self.drain(..count), world, report) };
        for count in pieces(count, SHARED_ROWS) {
            for count in pieces(count - C::apply_in_parallel(self, count, world), PREFETCHED_ROWS) {
                world.store.prefetch(self.range(..count).map(target));
                C::apply(self.drain(..count), world, report);
            }
        }
    }
}

#[derive(Default)]
pub struct Queue {
    by_type: Vec<(TypeId, Box<dyn TypedQueue>)>,
    /// A place in `by_type`, and how many commands come from it next.
    batches: Vec<(usize, usize)>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    #[inline]
    pub fn push<C: Command>(&mut self, command: C) {
        let typed = match self.batches.last_mut() {
            Some((typed, count)) if self.by_type[*typed].0 == TypeId::of::<C>() => {
                *count += 1;
                *typed
            }
            _ => self.start_batch(TypeId::of::<C>(), || Box::new(VecDeque::<C>::new())),
        };
        let typed: &mut dyn Any = &mut *self.by_type[typed].1;
        typed.downcast_mut::<VecDeque<C>>().expect("a lane keeps its type").push_back(command);
    }

    fn start_batch(&mut self, kind: TypeId, new: fn() -> Box<dyn TypedQueue>) -> usize {
        let typed = self.by_type.iter().position(|typed| typed.0 == kind).unwrap_or_else(|| {
            self.by_type.push((kind, new()));
            self.by_type.len() - 1
        });
        self.batches.push((typed, 1));
        typed
    }

    /// If a command panics, the later ones are dropped.
    pub fn apply(&mut self, world: &mut World, report: Report) {
        let mut queue = std::mem::take(self);
        for (typed, count) in queue.batches.drain(..) {
            queue.by_type[typed].1.apply(count, world, report);
        }
        *self = queue;
    }
}

impl Command for Queue {
    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        batch.for_each(|mut queue| queue.apply(world, report));
    }
}
