//! Rayon's threads as a [`ThreadPool`].

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::ThreadPool;
use crate::raw::cpu::Board;

/// The pool that the calling thread is in, or else rayon's global one.
pub struct Ambient;

/// Threads that only Swathe uses. The caller counts as one.
pub struct Private {
    helpers: rayon_core::ThreadPool,
    board: Arc<Board>,
}

fn seat() -> usize {
    rayon_core::current_thread_index().map_or(0, |index| index + 1)
}

/// The caller takes the first job, so that work starts before any thread has woken.
fn start<'a>(scope: &rayon_core::Scope<'a>, count: usize, job: &'a (dyn Fn(usize) + Sync)) {
    (1..count).for_each(|index| scope.spawn(move |_| job(index)));
    (0..count.min(1)).for_each(job);
}

impl ThreadPool for Ambient {
    fn threads(&self) -> usize {
        rayon_core::current_num_threads()
    }

    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        static GLOBAL: LazyLock<Board> = LazyLock::new(Board::default);
        thread_local! {
            static HELPS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
        }
        if rayon_core::current_thread_index().is_some() && !HELPS.get() {
            return rayon_core::in_place_scope(|scope| start(scope, count, job));
        }
        GLOBAL.run(count, job, self.threads(), || {
            rayon_core::spawn(|| {
                let outer = HELPS.replace(true);
                // The host may be waiting for this thread, in a `join` of its own.
                GLOBAL.help(seat(), Duration::from_millis(4));
                HELPS.set(outer);
            })
        });
    }
}

impl Private {
    /// `threads` is at least 2.
    pub fn new(threads: usize) -> Result<Self, rayon_core::ThreadPoolBuildError> {
        let builder = rayon_core::ThreadPoolBuilder::new().num_threads(threads - 1);
        let helpers = builder.thread_name(|index| format!("swathe-{index}")).build()?;
        Ok(Self { helpers, board: Arc::default() })
    }
}

impl ThreadPool for Private {
    fn threads(&self) -> usize {
        self.helpers.current_num_threads() + 1
    }

    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.board.run(count, job, self.threads(), || {
            let board = self.board.clone();
            self.helpers.spawn(move || board.help(seat(), Duration::MAX));
        });
    }
}

impl ThreadPool for rayon_core::ThreadPool {
    fn threads(&self) -> usize {
        self.current_num_threads()
    }

    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.in_place_scope(|scope| start(scope, count, job));
    }
}
