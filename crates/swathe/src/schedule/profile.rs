//! Measures each system of a running schedule.

use std::fmt;
use std::ops::AddAssign;

use super::explain::Placement;
use super::pace::Clock;
use super::table::write_table;
use crate::mirror::Traffic;
use crate::raw::claims::Extent;
use crate::{Name, Simd};

/// One tick in this many runs at the baseline level. It is prime, so that a system which runs on
/// every Nth tick meets both kinds.
const BASELINE_PERIOD: u64 = 7;

/// How to profile a schedule. See [`Schedule::start_profile`](super::Schedule::start_profile).
#[derive(Clone, Copy, Debug)]
pub struct Profiler {
    baseline: bool,
    counter: Option<fn() -> u64>,
}

impl Default for Profiler {
    fn default() -> Self {
        Self { baseline: true, counter: None }
    }
}

impl Profiler {
    /// Whether to run every seventh tick at the baseline level, to find each system's gain over it.
    /// That changes no result. It is on by default.
    #[must_use]
    pub fn baseline(self, baseline: bool) -> Self {
        Self { baseline, ..self }
    }

    /// Gives a function that reads the cache misses of the calling thread so far.
    #[must_use]
    pub fn cache_misses(self, counter: fn() -> u64) -> Self {
        Self { counter: Some(counter), ..self }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub nanos: f64,
    misses: u64,
    traffic: Traffic,
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.nanos += other.nanos;
        self.traffic += other.traffic;
        self.misses = self.misses.wrapping_add(other.misses);
    }
}

/// One system in one tick.
#[derive(Default)]
pub struct Sample {
    extent: Option<Extent>,
    /// The rows of a kernel, added over the threads, and its part of the real time that they took.
    pub swept: Cost,
    pub swept_share: f64,
    /// Everything else.
    pub alone: Cost,
}

impl Sample {
    pub fn start(&mut self, extent: Extent) {
        self.extent = Some(extent);
    }
}

/// One system in all the ticks of one kind.
#[derive(Clone, Copy, Default)]
struct Totals {
    runs: u64,
    nanos: f64,
    busy: Cost,
    entities: f64,
    bytes: f64,
}

impl Totals {
    /// For each entity, or for each run if there are none.
    fn unit_cost(&self) -> Option<f64> {
        let units = if self.entities > 0.0 { self.entities } else { self.runs as f64 };
        (self.busy.nanos > 0.0).then(|| self.busy.nanos / units)
    }
}

#[derive(Clone, Copy, Default)]
struct Record {
    usual: Totals,
    baseline: Totals,
    level: Option<Simd>,
}

pub struct Meter {
    profiler: Profiler,
    ticks: u64,
    usual_ticks: u64,
    records: Vec<Record>,
    commands: Cost,
}

pub struct Measuring<'a> {
    meter: &'a Meter,
    cost: &'a mut Cost,
    misses: u64,
    /// What this thread was measuring before.
    outer: Option<Traffic>,
    clock: Clock,
}

impl Drop for Measuring<'_> {
    #[cold]
    fn drop(&mut self) {
        let nanos = self.clock.nanos();
        let traffic = Traffic::exchange(self.outer).unwrap_or_default();
        *self.cost +=
            Cost { nanos, misses: self.meter.misses().wrapping_sub(self.misses), traffic };
    }
}

impl Meter {
    pub fn new(profiler: Profiler) -> Self {
        Self { profiler, ticks: 0, usual_ticks: 0, records: Vec::new(), commands: Cost::default() }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.profiler);
    }

    pub fn wants_baseline(&self) -> bool {
        self.profiler.baseline && self.ticks % BASELINE_PERIOD == BASELINE_PERIOD - 1
    }

    /// Adds to `cost` until the result is dropped.
    #[cold]
    pub fn start<'a>(&'a self, cost: &'a mut Cost) -> Measuring<'a> {
        let outer = Traffic::exchange(Some(Traffic::default()));
        Measuring { meter: self, cost, misses: self.misses(), outer, clock: Clock::start() }
    }

    fn misses(&self) -> u64 {
        self.profiler.counter.map_or(0, |counter| counter())
    }

    /// Takes each system's sample, and its level if it is a kernel, in the order of running.
    pub fn end_tick(
        &mut self,
        samples: impl Iterator<Item = (Sample, Option<Simd>)>,
        commands: Cost,
    ) {
        let baseline = self.wants_baseline();
        for (place, (sample, level)) in samples.enumerate() {
            self.records.resize(self.records.len().max(place + 1), Record::default());
            let record = &mut self.records[place];
            record.level = level;
            let totals = if baseline { &mut record.baseline } else { &mut record.usual };
            if let Some(extent) = sample.extent {
                totals.runs += 1;
                totals.nanos += sample.swept_share + sample.alone.nanos;
                totals.busy += sample.swept;
                totals.busy += sample.alone;
                totals.entities += extent.entities as f64;
                totals.bytes += extent.bytes as f64;
            }
        }
        self.ticks += 1;
        if !baseline {
            self.usual_ticks += 1;
            self.commands += commands;
        }
    }

    #[inline]
    pub fn report(&self, placements: &[Placement]) -> Profile {
        let ticks = self.usual_ticks.max(1) as f64;
        let systems = placements.iter().zip(&self.records).map(|(placement, record)| {
            let Record { usual, baseline, level } = *record;
            let runs = usual.runs.max(1) as f64;
            SystemProfile {
                system: placement.system.clone(),
                runs: usual.runs,
                seconds: usual.nanos * 1e-9 / ticks,
                entities: usual.entities / runs,
                bytes_per_entity: usual.bytes / usual.entities.max(1.0),
                gigabytes_per_second: usual.bytes / usual.nanos.max(1.0),
                simd: level,
                gain: baseline
                    .unit_cost()
                    .filter(|_| usual.busy.traffic.seconds == 0.0)
                    .zip(usual.unit_cost())
                    .map(|(slow, fast)| slow / fast),
                group: placement.group,
                cache_misses: self.profiler.counter.map(|_| usual.busy.misses as f64 / runs),
                traffic: usual.busy.traffic.over(ticks),
            }
        });
        let (command_seconds, command_traffic) =
            (self.commands.nanos * 1e-9 / ticks, self.commands.traffic.over(ticks));
        Profile {
            ticks: self.usual_ticks,
            systems: systems.collect(),
            command_seconds,
            command_traffic,
        }
    }
}

/// The means for one system.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SystemProfile {
    /// Its name.
    pub system: Name,
    /// In how many of the ticks it ran.
    pub runs: u64,
    /// Its real time for a tick. A fused group's is shared out by the work of each kernel.
    pub seconds: f64,
    /// A kernel's rows in a run, or the entities that a plain system's queries match.
    pub entities: f64,
    /// The size of the components that it asks for, with those that it writes counted twice. Fields
    /// of a split component that it leaves alone are counted too.
    pub bytes_per_entity: f64,
    /// Those bytes over its time.
    pub gigabytes_per_second: f64,
    /// A kernel's vector level.
    pub simd: Option<Simd>,
    /// Its time at the baseline level over its usual time. Near 1, it either did not vectorise or
    /// waits for memory.
    pub gain: Option<f64>,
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
    /// The ticks that the means are over. Those at the baseline level are left out.
    pub ticks: u64,
    /// In the order of running.
    pub systems: Vec<SystemProfile>,
    /// The time for a tick that goes to applying commands.
    pub command_seconds: f64,
    /// What applying them fetches from a GPU in a tick.
    pub command_traffic: Traffic,
}

impl fmt::Display for Profile {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = [
            "<system",
            ">µs/tick",
            ">entities",
            ">B/entity",
            ">GB/s",
            "<level",
            ">gain",
            ">group",
            ">misses",
            ">GPU µs",
            ">B up",
            ">B down",
        ];
        let counted = self.systems.iter().any(|system| system.cache_misses.is_some());
        let mirrored = self.systems.iter().any(|system| system.traffic != Traffic::default());
        let shown = |column: usize| column < 8 || if column == 8 { counted } else { mirrored };
        let traffic = |Traffic { seconds, bytes_up, bytes_down }| {
            [(seconds * 1e6, 1), (bytes_up, 0), (bytes_down, 0)].map(|(number, places)| {
                if number > 0.0 { format!("{number:.places$}") } else { String::new() }
            })
        };
        let rows = self.systems.iter().map(|system| {
            let if_any = |text: String| (system.entities > 0.0).then_some(text);
            [
                Some(system.system.to_string()),
                Some(format!("{:.1}", system.seconds * 1e6)),
                if_any(format!("{:.0}", system.entities)),
                if_any(format!("{:.0}", system.bytes_per_entity)),
                if_any(format!("{:.1}", system.gigabytes_per_second)),
                system.simd.map(|level| level.to_string()),
                system.gain.map(|gain| format!("{gain:.2}")),
                system.group.map(|group| group.to_string()),
                system.cache_misses.map(|misses| format!("{misses:.0}")),
            ]
            .map(Option::unwrap_or_default)
            .into_iter()
            .chain(traffic(system.traffic))
            .collect::<Vec<_>>()
        });
        let mut commands = vec!["(commands)".into(), format!("{:.1}", self.command_seconds * 1e6)];
        commands.resize(9, String::new());
        commands.extend(traffic(self.command_traffic));
        let headings: Vec<_> =
            (0..).zip(headings).filter(|cell| shown(cell.0)).map(|cell| cell.1).collect();
        let cut = |row: Vec<String>| {
            (0..).zip(row).filter(|cell| shown(cell.0)).map(|cell| cell.1).collect()
        };
        write_table(f, &headings, rows.chain([commands]).map(cut))
    }
}
