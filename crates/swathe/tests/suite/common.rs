//! What several groups of tests use.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use swathe::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct A(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
pub struct B(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

/// Counts the [`Counted`] values that are alive. A double drop takes it too low.
#[derive(Clone, Default)]
pub struct Census(Arc<AtomicIsize>, Arc<AtomicIsize>);

impl Census {
    pub fn value(&self, number: u32) -> Counted {
        self.0.fetch_add(1, Ordering::Relaxed);
        Counted { census: self.clone(), heap: Box::new(number), panics: false }
    }

    pub fn bomb(&self) -> Counted {
        let mut value = self.value(0);
        value.panics = true;
        value
    }

    /// Makes the clone after the next `count` panic.
    pub fn panic_after_clones(&self, count: isize) {
        self.1.store(count + 1, Ordering::Relaxed);
    }

    pub fn alive(&self) -> isize {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Component)]
#[component(no_ids)]
pub struct Counted {
    census: Census,
    pub heap: Box<u32>,
    panics: bool,
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        assert!(self.census.1.fetch_sub(1, Ordering::Relaxed) != 1, "the clone failed");
        self.census.value(*self.heap)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.census.0.fetch_sub(1, Ordering::Relaxed);
        assert!(!self.panics, "the bomb went off");
    }
}

pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else { panic!("it did not panic") };
    let text = payload.downcast_ref::<&str>().map(ToString::to_string);
    text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap()
}

/// Each living id is in exactly one row, and look-up finds that row.
pub fn assert_consistent(world: &mut World) {
    let len = world.len();
    let query = world.query::<Entity>();
    let ids: Vec<_> = query.iter().collect();
    assert_eq!((ids.len(), ids.iter().collect::<HashSet<_>>().len()), (len, len));
    assert!(ids.iter().all(|&id| query.get(id) == Ok(id)));
}

/// Several thread counts at each vector level.
pub fn executors() -> &'static [Executor] {
    static ALL: std::sync::OnceLock<Vec<Executor>> = std::sync::OnceLock::new();
    ALL.get_or_init(|| {
        let counts: &[usize] = if cfg!(feature = "parallel") { &[1, 2, 3, 8] } else { &[1] };
        let pools = counts.iter().map(|&threads| Executor::with_threads(threads).unwrap());
        let levels = |pool: Executor| {
            Simd::supported().map(move |level| pool.clone().with_simd(level).unwrap())
        };
        pools.flat_map(levels).collect()
    })
}

pub fn on_a_small_stack(work: fn()) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

impl Resource for A {}
impl Resource for B {}
impl Resource for Counted {}
