//! The systems between two points at which commands are applied.
//!
//! Its units are sorted into waves. A unit is in a later wave than every earlier one that it
//! conflicts with, so running wave by wave gives the result of running them in order.

use std::sync::Mutex;

use super::cost_estimate::{Clock, WORTH_SHARING};
use super::instance::Tick;
use super::job::{FirstError, Job};
use crate::World;
use crate::executor::lock;
use crate::raw::access::{DisjointJobs, StoreBorrow};
use crate::raw::storage::Store;

/// Cheap units are timed once in this many ticks, since timing them costs as much as running them.
const RETIME: u32 = 16;

#[derive(Default)]
pub struct Wave {
    pub wave: DisjointJobs,
    /// Each unit's index, and the nanoseconds that it last took.
    pub units: Vec<(usize, f64)>,
}

#[derive(Default)]
pub struct Batch {
    pub stage: usize,
    /// In the order of running. The locks only let a wave hand them out.
    pub units: Vec<Mutex<Job>>,
    pub teams: Vec<Wave>,
    /// The units that can queue commands.
    pub deferring: Vec<usize>,
    /// The wave of the latest pinned unit.
    pub last_pinned: usize,
    pub runs: u32,
}

#[inline]
pub fn open(unit: &mut Mutex<Job>) -> &mut Job {
    unit.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Batch {
    #[inline]
    pub fn run(&mut self, store: &mut Store, tick: Tick, errors: &mut FirstError) {
        if tick.threads == 1 || self.teams.len() == self.units.len() {
            let mut permit = StoreBorrow::whole(store);
            self.units.iter_mut().for_each(|unit| open(unit).run(&mut permit, tick, errors));
        } else {
            self.run_waves(store, tick, errors);
        }
    }

    fn run_waves(&mut self, store: &mut Store, tick: Tick, errors: &mut FirstError) {
        let retime = self.runs.is_multiple_of(RETIME);
        self.runs = self.runs.wrapping_add(1);
        for team in &mut self.teams {
            let costs = team.units.iter().map(|&(_, nanos)| nanos);
            let (total, longest) =
                costs.fold((0.0, 0.0), |(sum, max), nanos| (sum + nanos, nanos.max(max)));
            if total - longest > WORTH_SHARING / 2.0 {
                team.run_side_by_side(&self.units, store, tick, errors);
                continue;
            }
            let (mut permit, alone) = (StoreBorrow::whole(store), team.units.len() == 1);
            for (unit, nanos) in &mut team.units {
                let clock = (!alone && (retime || *nanos > 2000.0)).then(Clock::start);
                open(&mut self.units[*unit]).run(&mut permit, tick, errors);
                *nanos = clock.map_or(*nanos, |clock| clock.nanos());
            }
        }
    }

    pub fn apply_commands(&mut self, world: &mut World) {
        span!("commands");
        world.apply_births();
        for &unit in &self.deferring {
            for member in &mut open(&mut self.units[unit]).members {
                member.apply_commands(world);
            }
        }
    }
}

impl Wave {
    fn run_side_by_side(
        &mut self,
        units: &[Mutex<Job>],
        store: &mut Store,
        tick: Tick,
        errors: &mut FirstError,
    ) {
        let permits = match self.wave.permits(store) {
            Ok(permits) => permits,
            Err(error) => return errors.note(usize::MAX, Err(error)),
        };
        let jobs = self.units.iter_mut().zip(permits);
        let jobs = jobs
            .map(|((unit, nanos), permit)| (&units[*unit], nanos, permit, FirstError::default()));
        let (mut pinned, mut free): (Vec<_>, Vec<_>) =
            jobs.partition(|job| lock(job.0).is_pinned());
        let serial = crate::Executor::serial();
        for (executor, jobs) in [(tick.executor, &mut free), (&serial, &mut pinned)] {
            executor.for_each(jobs, |_, (unit, nanos, permit, errors)| {
                let clock = Clock::start();
                lock(unit).run(permit, tick, errors);
                **nanos = clock.nanos();
            });
        }
        free.into_iter().chain(pinned).for_each(|job| errors.add(job.3));
    }
}
