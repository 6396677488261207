//! Finds an entity's place in a list that is made anew in each tick.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use swathe::prelude::*;

/// The items that a thread takes at a time.
const CHUNK: usize = 2048;

/// By an entity's index. An entry may be left over from another list, so each answer is checked.
#[derive(Debug, Default)]
pub struct Numbers(Vec<AtomicU32>);

impl Numbers {
    /// No two items have one index.
    pub fn fill<T: Sync>(
        &mut self,
        list: &[T],
        entity: impl Fn(&T) -> Entity + Sync,
        executor: &Executor,
    ) {
        let needed = AtomicUsize::new(0);
        executor.for_each(&mut list.chunks(CHUNK).collect::<Vec<_>>(), |chunk, items| {
            for (number, item) in ((chunk * CHUNK) as u32..).zip(*items) {
                let index = entity(item).index() as usize;
                match self.0.get(index) {
                    // Most stay as they were, and a write would take the cache line from the other threads.
                    Some(entry) if entry.load(Relaxed) == number => {}
                    Some(entry) => entry.store(number, Relaxed),
                    None => _ = needed.fetch_max(index + 1, Relaxed),
                }
            }
        });
        if let needed @ 1.. = needed.into_inner() {
            self.0.resize_with(needed + needed / 8, AtomicU32::default);
            self.fill(list, entity, executor);
        }
    }

    /// The list is the one that it was last filled from.
    #[inline(always)]
    pub fn find<T>(
        &self,
        wanted: Entity,
        list: &[T],
        entity: impl Fn(&T) -> Entity,
    ) -> Option<u32> {
        let number = self.0.get(wanted.index() as usize)?.load(Relaxed);
        (entity(list.get(number as usize)?) == wanted).then_some(number)
    }
}
