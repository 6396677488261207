//! Decides where work runs: on which threads, and with which vector instructions.
//!
//! Nothing here can change a result. Work is cut into items that do not depend on one another, and
//! the executor only chooses who does each.

#[cfg(feature = "parallel")]
mod rayon;
mod sort;

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, thread};

use crate::{Error, Result, Simd};

/// Threads that a host program lends to Swathe. `rayon::ThreadPool` is one.
pub trait ThreadPool: Send + Sync + 'static {
    /// How many jobs can run at once, counting one on the calling thread.
    fn threads(&self) -> usize;

    /// Calls `job` with each number below `count`, in any order and on any threads, and returns
    /// when all are done. Jobs do not panic or wait for one another, but may call `run` again.
    ///
    /// If `run` itself panics while the rows of a table are half written, the process is aborted.
    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync));
}

/// The threads and the vector level that a world's loops use. No setting changes any result.
///
/// The default uses rayon's global pool, which has every core, and picks a level for each loop.
///
/// ```
/// use swathe::prelude::*;
///
/// let mut world = World::new();
/// world.set_executor(Executor::serial().with_simd(Simd::Baseline)?);
/// assert_eq!(world.executor().threads(), 1);
///
/// let mut squares = vec![0; 100];
/// Executor::default().for_each(&mut squares, |index, square| *square = index * index);
/// assert_eq!(squares[9], 81);
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone)]
pub struct Executor {
    pool: Option<Arc<dyn ThreadPool>>,
    forced: Option<Simd>,
}

impl Default for Executor {
    fn default() -> Self {
        #[cfg(feature = "parallel")]
        return Self::with_pool(Arc::new(rayon::Ambient));
        #[cfg(not(feature = "parallel"))]
        Self::serial()
    }
}

impl Executor {
    /// The most that [`with_threads`](Self::with_threads) accepts.
    pub const MAX_THREADS: usize = 1024;

    /// Runs everything on the calling thread.
    pub fn serial() -> Self {
        Self { pool: None, forced: None }
    }

    /// Starts a pool of its own, of 1 to [`MAX_THREADS`](Self::MAX_THREADS). Clones share it.
    pub fn with_threads(threads: usize) -> Result<Self> {
        let refuse = |reason| Error::Threads { threads, reason };
        match threads {
            1 => Ok(Self::serial()),
            #[cfg(feature = "parallel")]
            2..=Self::MAX_THREADS => {
                let pool = rayon::Private::new(threads);
                Ok(Self::with_pool(Arc::new(pool.map_err(|error| refuse(error.to_string()))?)))
            }
            #[cfg(not(feature = "parallel"))]
            2..=Self::MAX_THREADS => Err(refuse("the `parallel` feature is off".into())),
            _ => Err(refuse(format!("the number has to be from 1 to {}", Self::MAX_THREADS))),
        }
    }

    /// Uses a pool of the host's.
    pub fn with_pool(pool: Arc<dyn ThreadPool>) -> Self {
        Self { pool: Some(pool), forced: None }
    }

    /// Makes every kernel use `level`, which the CPU has to support.
    pub fn with_simd(self, level: Simd) -> Result<Self> {
        match level.is_supported() {
            true => Ok(Self { forced: Some(level), ..self }),
            false => Err(Error::UnsupportedSimd { level }),
        }
    }

    /// How many threads work at once.
    #[inline]
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.threads().max(1))
    }

    /// The forced level, or else the CPU's widest. A kernel that is not forced uses the one that it is fastest at.
    #[inline]
    pub fn simd(&self) -> Simd {
        self.forced.unwrap_or_else(Simd::widest)
    }

    /// The level that every kernel has to use, if there is one.
    #[inline]
    pub(crate) fn forced(&self) -> Option<Simd> {
        self.forced
    }

    /// A tile size that gives each thread several tiles of `rows`, so that none is left waiting.
    pub(crate) fn tile_rows(&self, rows: usize) -> usize {
        match self.threads() {
            1 => rows,
            threads => rows.div_ceil(threads.saturating_mul(8)),
        }
    }

    /// Calls `work` on each item and its index, in parallel. Give it items of some microseconds.
    ///
    /// # Panics
    /// With the panic of the first item that panics. Later items may or may not have been done.
    pub fn for_each<T: Send>(&self, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
        if items.len() < 2 || self.pool.is_none() {
            return items.iter_mut().enumerate().for_each(|(index, item)| work(index, item));
        }
        // A lock per item costs little beside the work, and keeps the rest of this from being generic.
        let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
        self.for_each_index(items.len(), &|index| work(index, &mut lock(&items[index])));
    }

    /// Calls `work` on each chunk of `size` items and the index of its first, in parallel. It panics as [`for_each`](Self::for_each)
    /// does, and if `size` is 0.
    pub fn for_each_chunk<T: Send>(
        &self,
        items: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let chunks = items.chunks_mut(size);
        if chunks.len() < 2 || self.pool.is_none() {
            return chunks.enumerate().for_each(|(number, chunk)| work(number * size, chunk));
        }
        let chunks: Vec<_> = chunks.map(Mutex::new).collect();
        self.for_each_index(chunks.len(), &|number| {
            work(number * size, &mut lock(&chunks[number]))
        });
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), for work that cannot be left half done. A panic, which could only be that of a
    /// host's pool, ends the process.
    pub(crate) fn finish_each_chunk<T: Send>(
        &self,
        items: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        struct Abort;
        impl Drop for Abort {
            fn drop(&mut self) {
                let message =
                    b"swathe: a thread pool panicked while it was copying the rows of a table\n";
                _ = std::io::Write::write_all(&mut std::io::stderr(), message);
                std::process::abort();
            }
        }
        let abort = Abort;
        self.for_each_chunk(items, size, work);
        std::mem::forget(abort);
    }

    /// Does what [`Vec::clone_from`] does.
    pub(crate) fn copy<T: Copy + Send + Sync>(&self, from: &[T], to: &mut Vec<T>) {
        to.truncate(from.len());
        self.finish_each_chunk(to, (128 << 10) / size_of::<T>(), |first, to| {
            to.copy_from_slice(&from[first..first + to.len()])
        });
        to.extend_from_slice(&from[to.len()..]);
    }

    fn for_each_index(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let workers = if count > 1 { self.threads().min(count) } else { 1 };
        let (Some(pool), 2..) = (&self.pool, workers) else { return (0..count).for_each(work) };

        // Each worker has a share, so that it tends to get the data that it had last time. When
        // that is done, it takes from the far end of the others'.
        let share = |worker| Mutex::new(count * worker / workers..count * (worker + 1) / workers);
        let shares: Vec<_> = (0..workers).map(share).collect();
        let first_panic = AtomicUsize::new(usize::MAX);
        let payload = Mutex::new(None::<Box<dyn Any + Send>>);
        let busy = (BUSIEST.get() > 0).then(|| Mutex::new(Vec::new()));
        let attempt = |index| {
            if let Some(mut busy) =
                busy.as_ref().map(lock).filter(|busy| !busy.contains(&thread::current().id()))
            {
                busy.push(thread::current().id());
            }
            if index < first_panic.load(Ordering::Relaxed)
                && let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| work(index)))
            {
                let mut payload = lock(&payload);
                if index < first_panic.fetch_min(index, Ordering::Relaxed) {
                    *payload = Some(panic);
                }
            }
        };
        let help = |worker: usize| {
            std::iter::from_fn(|| lock(&shares[worker]).next()).for_each(attempt);
            for other in shares[worker + 1..].iter().chain(&shares[..worker]) {
                std::iter::from_fn(|| lock(other).next_back()).for_each(attempt);
            }
        };
        pool.run(workers, &help);
        // Nothing is left, unless the pool skipped every job.
        help(0);
        busy.iter().for_each(|busy| BUSIEST.set(BUSIEST.get().max(lock(busy).len())));
        if let Some(panic) = lock(&payload).take() {
            panic::resume_unwind(panic);
        }
    }
}

thread_local! {
    /// While the profile counts: the most threads that have worked on one call from this thread. Otherwise 0.
    static BUSIEST: Cell<usize> = const { Cell::new(0) };
}

/// Counts the threads that work for this one, from when it starts until it stops.
pub(crate) struct ThreadCount(usize);

impl ThreadCount {
    pub fn start() -> Self {
        Self(BUSIEST.replace(1))
    }

    pub fn get(&self) -> usize {
        BUSIEST.get()
    }
}

impl Drop for ThreadCount {
    fn drop(&mut self) {
        BUSIEST.set(self.0);
    }
}

/// Panics are passed on to the caller, so a poisoned lock has nothing to add.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Executor");
        fields.field("threads", &self.threads()).field("forced", &self.forced).finish()
    }
}
