//! Measures each system of a running schedule.

use std::fmt;
use std::ops::AddAssign;

use super::cost_estimate::Clock;
use super::explain::Placement;
use super::text_table::write_table;
use crate::executor::ThreadCount;
use crate::raw::access::Extent;
use crate::raw::storage::Traffic;
use crate::{Name, Simd};

/// A median is over this many of the latest times.
const RECENT: usize = 1024;

/// How to profile a schedule. See [`Schedule::start_profile`](super::Schedule::start_profile).
#[derive(Clone, Copy, Debug, Default)]
pub struct Profiler {
    counter: Option<fn() -> u64>,
}

impl Profiler {
    /// Gives a function that reads the cache misses of the calling thread so far.
    #[must_use]
    pub fn cache_misses(self, counter: fn() -> u64) -> Self {
        Self { counter: Some(counter) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub nanos: f64,
    /// The rows that ran on lanes.
    pub on_lanes: usize,
    /// The most that worked at once.
    pub threads: usize,
    misses: u64,
    traffic: Traffic,
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.nanos += other.nanos;
        self.on_lanes = self.on_lanes.saturating_add(other.on_lanes);
        self.threads = self.threads.max(other.threads);
        self.traffic += other.traffic;
        self.misses = self.misses.wrapping_add(other.misses);
    }
}

/// One system in one tick.
#[derive(Default)]
pub struct Sample {
    extent: Option<Extent>,
    /// The rows of a kernel, added over the threads, and its part of the real time that they took.
    pub on_rows: Cost,
    pub row_share: f64,
    /// Everything else.
    pub alone: Cost,
}

impl Sample {
    pub fn start(&mut self, extent: Extent) {
        self.extent = Some(extent);
    }
}

/// The times of one thing, in nanoseconds.
#[derive(Clone, Default)]
struct Times {
    count: u64,
    total: f64,
    worst: f64,
    recent: Vec<f32>,
}

impl Times {
    fn add(&mut self, nanos: f64) {
        match self.recent.get_mut((self.count % RECENT as u64) as usize) {
            Some(oldest) => *oldest = nanos as f32,
            None => self.recent.push(nanos as f32),
        }
        (self.count, self.total, self.worst) =
            (self.count + 1, self.total + nanos, self.worst.max(nanos));
    }

    fn spread(&self) -> Spread {
        let mut sorted = self.recent.clone();
        sorted.sort_by(f32::total_cmp);
        let median =
            sorted.get(sorted.len() / 2).map_or(0.0, |&median| f64::from(median).min(self.worst));
        Spread { median: median * 1e-9, worst: self.worst * 1e-9 }
    }
}

/// One system in all the ticks.
#[derive(Clone, Default)]
struct Record {
    times: Times,
    busy: Cost,
    entities: f64,
    on_lanes: Option<f64>,
    threads: f64,
    bytes: f64,
    level: Option<Simd>,
}

#[derive(Default)]
pub struct Meter {
    profiler: Profiler,
    records: Vec<Record>,
    ticks: Times,
    commands: Times,
    command_traffic: Traffic,
}

pub struct Measuring<'a> {
    meter: &'a Meter,
    cost: &'a mut Cost,
    misses: u64,
    /// What this thread was measuring before.
    outer: Option<Traffic>,
    threads: ThreadCount,
    clock: Clock,
}

impl Drop for Measuring<'_> {
    #[cold]
    fn drop(&mut self) {
        let nanos = self.clock.nanos();
        let traffic = Traffic::exchange(self.outer).unwrap_or_default();
        let (misses, threads) = (self.meter.misses().wrapping_sub(self.misses), self.threads.get());
        *self.cost += Cost { nanos, on_lanes: 0, threads, misses, traffic };
    }
}

impl Meter {
    pub fn new(profiler: Profiler) -> Self {
        Self { profiler, ..Self::default() }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.profiler);
    }

    /// Adds to `cost` until the result is dropped.
    #[cold]
    pub fn start<'a>(&'a self, cost: &'a mut Cost) -> Measuring<'a> {
        let outer = Traffic::exchange(Some(Traffic::default()));
        Measuring {
            meter: self,
            cost,
            misses: self.misses(),
            outer,
            threads: ThreadCount::start(),
            clock: Clock::start(),
        }
    }

    fn misses(&self) -> u64 {
        self.profiler.counter.map_or(0, |counter| counter())
    }

    /// Takes each system's sample, in the order of running. A kernel has its level too, and whether it is marked.
    pub fn end_tick(
        &mut self,
        samples: impl Iterator<Item = (Sample, Option<(Simd, bool)>)>,
        commands: Cost,
        nanos: f64,
    ) {
        for (place, (sample, kernel)) in samples.enumerate() {
            self.records.resize(self.records.len().max(place + 1), Record::default());
            let record = &mut self.records[place];
            record.level = kernel.map(|kernel| kernel.0);
            let before = kernel.filter(|kernel| kernel.1).map(|_| record.on_lanes.unwrap_or(0.0));
            record.on_lanes = before.map(|rows| rows + sample.on_rows.on_lanes as f64);
            if let Some(extent) = sample.extent {
                record.times.add(sample.row_share + sample.alone.nanos);
                record.busy += sample.on_rows;
                record.busy += sample.alone;
                record.entities += extent.entities as f64;
                record.threads += sample.on_rows.threads.max(sample.alone.threads) as f64;
                record.bytes += extent.bytes as f64;
            }
        }
        self.ticks.add(nanos);
        self.commands.add(commands.nanos);
        self.command_traffic += commands.traffic;
    }

    #[inline]
    pub fn report(&self, placements: &[Placement]) -> Profile {
        let ticks = self.ticks.count.max(1) as f64;
        let all =
            self.records.iter().map(|record| record.times.total).sum::<f64>() + self.commands.total;
        let systems = placements.iter().zip(&self.records).map(|(placement, record)| {
            let Record { times, busy, entities, bytes, .. } = record;
            let runs = times.count.max(1) as f64;
            SystemProfile {
                system: placement.system.clone(),
                runs: times.count,
                seconds: times.total * 1e-9 / ticks,
                spread: times.spread(),
                share: times.total / all.max(1.0),
                threads: record.threads / runs,
                entities: entities / runs,
                lanes: record.on_lanes.map(|rows| rows / entities.max(1.0)),
                bytes_per_entity: bytes / entities.max(1.0),
                gigabytes_per_second: bytes / times.total.max(1.0),
                simd: record.level,
                group: placement.group,
                cache_misses: self.profiler.counter.map(|_| busy.misses as f64 / runs),
                traffic: busy.traffic.over(ticks),
            }
        });
        Profile {
            ticks: self.ticks.count,
            spread: self.ticks.spread(),
            systems: systems.collect(),
            command_seconds: self.commands.total * 1e-9 / ticks,
            command_spread: self.commands.spread(),
            command_traffic: self.command_traffic.over(ticks),
        }
    }
}

/// How long something takes each time that it runs, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// Of the latest 1,024 times.
    pub median: f64,
    /// Of all the times.
    pub worst: f64,
}

/// What one system costs. A figure is a mean, unless it says otherwise.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SystemProfile {
    /// Its name.
    pub system: Name,
    /// In how many of the ticks it ran.
    pub runs: u64,
    /// Its real time for a tick. A fused group's is shared out by the work of each kernel.
    pub seconds: f64,
    /// Its real time for a run.
    pub spread: Spread,
    /// Its part of the time of all the systems and commands, from 0 to 1.
    pub share: f64,
    /// The most threads that worked on it at once, in a run.
    pub threads: f64,
    /// The part of its rows that were counted running on lanes, from 0 to 1, if it is a marked kernel in a build that has lanes. Whether
    /// LLVM has vectorised a plain one cannot be seen from inside.
    pub lanes: Option<f64>,
    /// A kernel's rows in a run, or the entities that a plain system's queries match.
    pub entities: f64,
    /// The size of the components that it asks for, with those that it writes counted twice. Fields
    /// of a split component that it leaves alone are counted too.
    pub bytes_per_entity: f64,
    /// Those bytes over its time.
    pub gigabytes_per_second: f64,
    /// The level that a kernel's loop is compiled for.
    pub simd: Option<Simd>,
    /// Its fused group, if it is in one.
    pub group: Option<usize>,
    /// In a run, if there is a counter. For a plain system, those of the thread that calls it.
    pub cache_misses: Option<f64>,
    /// What it makes a GPU do in a tick, which includes handing back what it reads.
    pub traffic: Traffic,
}

/// What each system of a schedule costs. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The ticks that were measured.
    pub ticks: u64,
    /// The real time of a whole tick.
    pub spread: Spread,
    /// In the order of running.
    pub systems: Vec<SystemProfile>,
    /// The time for a tick that goes to applying commands.
    pub command_seconds: f64,
    /// The same time, tick by tick.
    pub command_spread: Spread,
    /// What applying them fetches from a GPU in a tick.
    pub command_traffic: Traffic,
}

const HEADINGS: [&str; 14] = [
    "<system",
    "<lanes",
    ">threads",
    ">median µs",
    ">worst µs",
    ">share",
    ">entities",
    ">B/entity",
    ">GB/s",
    ">group",
    ">misses",
    ">GPU µs",
    ">B up",
    ">B down",
];

/// The cells of a row, from those that have something to say.
fn row(name: &str, (spread, share): (Spread, f64), traffic: Traffic) -> [String; HEADINGS.len()] {
    let mut cells = <[String; HEADINGS.len()]>::default();
    cells[0] = name.into();
    (cells[3], cells[4]) =
        (format!("{:.1}", spread.median * 1e6), format!("{:.1}", spread.worst * 1e6));
    cells[5] = format!("{:.1}%", share * 100.0);
    let numbers = [(traffic.seconds * 1e6, 1), (traffic.bytes_up, 0), (traffic.bytes_down, 0)];
    for (cell, (number, places)) in
        cells[11..].iter_mut().zip(numbers).filter(|(_, number)| number.0 > 0.0)
    {
        *cell = format!("{number:.places$}");
    }
    cells
}

impl fmt::Display for Profile {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let systems = self.systems.iter().map(|system| {
            let mut cells =
                row(&system.system.to_string(), (system.spread, system.share), system.traffic);
            cells[1] = match (system.simd, system.lanes) {
                (Some(level), Some(lanes)) => format!("{:.0}% {level}", lanes * 100.0),
                (Some(_), None) => "plain".into(),
                (None, _) => String::new(),
            };
            cells[2] = format!("{:.1}", system.threads);
            if system.entities > 0.0 {
                cells[6] = format!("{:.0}", system.entities);
                cells[7] = format!("{:.0}", system.bytes_per_entity);
                cells[8] = format!("{:.1}", system.gigabytes_per_second);
            }
            cells[9] = system.group.map(|group| group.to_string()).unwrap_or_default();
            cells[10] =
                system.cache_misses.map(|misses| format!("{misses:.0}")).unwrap_or_default();
            cells
        });
        let all =
            self.systems.iter().map(|system| system.seconds).sum::<f64>() + self.command_seconds;
        let commands = row(
            "(commands)",
            (self.command_spread, self.command_seconds / all.max(1e-12)),
            self.command_traffic,
        );
        let rows: Vec<_> = systems
            .chain([commands, row("(total)", (self.spread, 1.0), Traffic::default())])
            .collect();

        let counted = self.systems.iter().any(|system| system.cache_misses.is_some());
        let mirrored = self.systems.iter().any(|system| system.traffic != Traffic::default());
        let shown = (0..HEADINGS.len())
            .filter(|&column| column < 10 || if column == 10 { counted } else { mirrored });
        let headings: Vec<_> = shown.clone().map(|column| HEADINGS[column]).collect();
        write_table(
            f,
            &headings,
            rows.iter().map(|row| shown.clone().map(|column| row[column].clone()).collect()),
        )
    }
}
