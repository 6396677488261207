//! How much of each scene's tick cannot be shared among threads, and what that predicts for many cores.
//!
//! It lends the world a pool that claims 16 threads and runs every job on this one. Time outside the pool is serial. Time
//! inside is taken to divide evenly by the number of jobs, so the prediction leaves out memory bandwidth and waiting.

#[path = "../scenes.rs"]
mod scenes;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use swathe::{Executor, ThreadPool};

const THREADS: usize = 16;
const TICKS: usize = 128;

/// Seconds on one thread, and as predicted.
#[derive(Clone, Copy, Default)]
struct Spent {
    alone: f64,
    shared: f64,
}

/// What the calls of `run` have taken so far, within the innermost one that is under way.
#[derive(Default)]
struct Stopwatch(Mutex<Spent>);

impl Stopwatch {
    fn replace(&self, spent: Spent) -> Spent {
        std::mem::replace(&mut self.0.lock().unwrap(), spent)
    }

    /// The time of `work`, and that of its calls of `run`.
    fn time(&self, work: impl FnOnce()) -> (f64, Spent) {
        let (outer, start) = (self.replace(Spent::default()), Instant::now());
        work();
        (start.elapsed().as_secs_f64(), self.replace(outer))
    }
}

impl ThreadPool for Stopwatch {
    fn threads(&self) -> usize {
        THREADS
    }

    fn run(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        let (all, inner) = self.time(|| (0..count).for_each(job));
        let mut spent = self.0.lock().unwrap();
        spent.alone += all;
        spent.shared += (all - inner.alone) / count as f64 + inner.shared;
    }
}

fn main() -> swathe_sim::Result {
    println!("scene\tms a tick\tserial\tpredicted for {THREADS} cores");
    for name in scenes::NAMES {
        let (mut world, mut schedule) = scenes::set_up(name)?;
        let stopwatch = Arc::new(Stopwatch::default());
        world.set_executor(Executor::with_pool(stopwatch.clone()));
        // The first ticks plan, and make flow fields.
        (0..8).try_for_each(|_| schedule.run(&mut world))?;
        let mut outcome = Ok(());
        let (all, pool) =
            stopwatch.time(|| outcome = (0..TICKS).try_for_each(|_| schedule.run(&mut world)));
        outcome?;
        let serial = all - pool.alone;
        let (share, gain) = (100.0 * serial / all, all / (serial + pool.shared));
        println!("{name}\t{:.2}\t{share:.1}%\t{gain:.1} times", 1e3 * all / TICKS as f64);
    }
    Ok(())
}
