//! The systems between two points at which commands are applied.
//!
//! Its jobs are sorted into waves. A job is in a later wave than every earlier one that it
//! conflicts with, so running wave by wave gives the result of running them in order.

use std::sync::Mutex;

use super::cost_estimate::{Clock, WORTH_SHARING};
use super::instance::Tick;
use super::job::{FirstError, Job};
use crate::World;
use crate::executor::lock;
use crate::raw::access::{DisjointJobs, StoreBorrow};
use crate::raw::storage::Store;

/// Cheap jobs are timed once in this many ticks, since timing them costs as much as running them.
const RETIME: u32 = 16;

#[derive(Default)]
pub struct Wave {
    pub disjoint: DisjointJobs,
    /// Each job's index, and the nanoseconds that it last took.
    pub jobs: Vec<(usize, f64)>,
}

#[derive(Default)]
pub struct Batch {
    pub stage: usize,
    /// In the order of running. The locks only let a wave hand them out.
    pub jobs: Vec<Mutex<Job>>,
    pub waves: Vec<Wave>,
    /// The jobs that can queue commands.
    pub deferring: Vec<usize>,
    /// The wave of the latest pinned job.
    pub last_pinned: usize,
    /// The first wave that may take more jobs.
    pub first_open: usize,
    pub runs: u32,
}

#[inline]
pub fn open(job: &mut Mutex<Job>) -> &mut Job {
    job.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Batch {
    #[inline]
    pub fn run(&mut self, store: &mut Store, tick: Tick, errors: &mut FirstError) {
        if tick.threads == 1 || self.waves.len() == self.jobs.len() {
            let mut borrow = StoreBorrow::whole(store);
            self.jobs.iter_mut().for_each(|job| open(job).run(&mut borrow, tick, errors));
        } else {
            self.run_waves(store, tick, errors);
        }
    }

    fn run_waves(&mut self, store: &mut Store, tick: Tick, errors: &mut FirstError) {
        let retime = self.runs.is_multiple_of(RETIME);
        self.runs = self.runs.wrapping_add(1);
        for wave in &mut self.waves {
            let costs = wave.jobs.iter().map(|&(_, nanos)| nanos);
            let (total, longest) =
                costs.fold((0.0, 0.0), |(sum, max), nanos| (sum + nanos, nanos.max(max)));
            if total - longest > WORTH_SHARING / 2.0 {
                wave.run_side_by_side(&self.jobs, store, tick, errors);
                continue;
            }
            let (mut borrow, alone) = (StoreBorrow::whole(store), wave.jobs.len() == 1);
            for (job, nanos) in &mut wave.jobs {
                let clock = (!alone && (retime || *nanos > 2000.0)).then(Clock::start);
                open(&mut self.jobs[*job]).run(&mut borrow, tick, errors);
                *nanos = clock.map_or(*nanos, |clock| clock.nanos());
            }
        }
    }

    pub fn apply_commands(&mut self, world: &mut World) {
        span!("commands");
        world.apply_reserved();
        for &job in &self.deferring {
            for instance in &mut open(&mut self.jobs[job]).instances {
                instance.apply_commands(world);
            }
        }
    }
}

impl Wave {
    fn run_side_by_side(
        &mut self,
        jobs: &[Mutex<Job>],
        store: &mut Store,
        tick: Tick,
        errors: &mut FirstError,
    ) {
        let borrows = match self.disjoint.borrows(store) {
            Ok(borrows) => borrows,
            Err(error) => return errors.note(usize::MAX, Err(error)),
        };
        let tasks = self.jobs.iter_mut().zip(borrows);
        let tasks =
            tasks.map(|((job, nanos), borrow)| (&jobs[*job], nanos, borrow, FirstError::default()));
        let (mut pinned, mut free): (Vec<_>, Vec<_>) =
            tasks.partition(|task| lock(task.0).is_pinned());
        let serial = crate::Executor::serial();
        for (executor, tasks) in [(tick.executor, &mut free), (&serial, &mut pinned)] {
            executor.for_each(tasks, |_, (job, nanos, borrow, errors)| {
                let clock = Clock::start();
                lock(job).run(borrow, tick, errors);
                **nanos = clock.nanos();
            });
        }
        free.into_iter().chain(pinned).for_each(|task| errors.add(task.3));
    }
}
