//! What runs as one: a plain system, or a group of kernels that take turns on each tile.

use std::ops::Range;

use super::cost_estimate::{Clock, CostEstimate};
use super::device_job::DeviceJob;
use super::instance::{SystemInstance, Tick, skips};
use super::profile::Cost;
use super::simd_tuner::SimdTuner;
use super::tiles::{Prefetch, PrefetchTuner, Tiling};
use crate::error::{blame, unlikely};
use crate::executor::ThreadCount;
use crate::raw::access::{Fusion, Reads, StoreBorrow, Tile};
use crate::raw::cpu::Prefetcher;
use crate::raw::query::Style;
use crate::raw::storage::ComponentId;
use crate::raw::types::BLOCK_ROWS;
use crate::system::{Body, Buffer, Kernel, KernelQuery, System};
use crate::{Error, Result, Simd};

/// A tile holds this much, so that it and the next one stay in the second-level cache.
const TILE_BYTES: usize = 128 << 10;
/// Less than this is taken to be in a cache already, and is never prefetched.
const CACHED_BYTES: usize = 4 << 20;

/// Of the errors so far, that of the system that comes first in the order of running.
#[derive(Default)]
pub struct FirstError(Option<Box<(usize, Error)>>);

impl FirstError {
    #[inline(always)]
    pub fn note(&mut self, place: usize, result: Result) {
        if let Err(error) = result {
            unlikely();
            self.add(Self(Some(Box::new((place, error)))));
        }
    }

    pub fn add(&mut self, Self(other): Self) {
        self.0 = self.0.take().into_iter().chain(other).min_by_key(|error| error.0);
    }

    #[inline]
    pub fn take(&mut self) -> Result {
        self.0.take().map_or(Ok(()), |error| Err(error.1))
    }
}

#[derive(Default)]
pub struct Job {
    pub instances: Vec<SystemInstance>,
    /// Present if the systems are kernels.
    pub fusion: Option<Fusion>,
    pub device: Option<DeviceJob>,
    pub components: Vec<ComponentId>,
    pub row_bytes: usize,
    estimate: CostEstimate,
    tuning: PrefetchTuner,
}

/// Runs the kernel with the given place in its group over one tile.
#[inline(always)]
pub fn take_turn(
    (system, tuner): (&System, &SimdTuner),
    buffers: &mut [Buffer],
    (index, tile, reads): (usize, &mut Tile, Reads),
    prefetcher: Option<&mut Prefetcher>,
    tick: Tick,
    cost: &mut Cost,
) -> Result {
    let Body::Kernel(kernel) = &system.body else { unreachable!("only kernels take turns") };
    span!("system", name = %system.name);
    let measuring = tick.meter.map(|meter| meter.start(cost));
    let (level, timed) = match tick.executor.forced() {
        Some(level) => (level.min(kernel.widest), false),
        None => tuner.next(kernel.widest.min(Simd::widest())),
    };
    let (mut supply, clock) = (tick.supply(reads.grant(index), buffers), timed.then(Clock::start));
    let ran = blame(
        &system.name,
        #[inline(always)]
        || (kernel.run)(&mut supply, tile, index, Style { level, prefetcher }),
    )?;
    tuner.record(level, ran.rows, clock.map(|clock| clock.nanos()));
    drop(measuring);
    cost.on_lanes += tick.meter.map_or(0, |_| ran.on_lanes);
    Ok(())
}

impl SystemInstance {
    #[inline(always)]
    pub fn record(&mut self, result: Result, errors: &mut FirstError) {
        self.active &= result.is_ok();
        self.skipped |= result.is_err() && self.is_typed();
        match result {
            Err(error) if self.is_typed() && skips(&error) => {}
            result => errors.note(self.place, result),
        }
    }

    /// A dynamic query's function can return any error, and takes no `Single`.
    fn is_typed(&self) -> bool {
        matches!(&self.system.body, Body::Kernel(Kernel { rows: KernelQuery::Typed(_), .. }))
    }
}

impl Job {
    pub fn new(instance: SystemInstance) -> Self {
        let fusion = instance.is_kernel().then(Fusion::default);
        Self { instances: vec![instance], fusion, ..Self::default() }
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.instances[0].system.body, Body::Function { pinned: true, .. })
    }

    #[inline]
    pub fn run(&mut self, borrow: &mut StoreBorrow, tick: Tick, errors: &mut FirstError) {
        self.run_some(0..usize::MAX, borrow, tick, errors);
    }

    /// Runs the systems with these places in the job.
    #[inline]
    pub fn run_some(
        &mut self,
        places: Range<usize>,
        borrow: &mut StoreBorrow,
        tick: Tick,
        errors: &mut FirstError,
    ) {
        let result = match self.fusion {
            Some(_) => self.run_kernels(places, borrow, tick, errors),
            None => self.instances[0].call(borrow, tick),
        };
        errors.note(self.instances[0].place, result);
    }

    fn run_kernels(
        &mut self,
        places: Range<usize>,
        borrow: &mut StoreBorrow,
        tick: Tick,
        errors: &mut FirstError,
    ) -> Result {
        let Self {
            instances,
            fusion: Some(fusion),
            device,
            row_bytes,
            estimate,
            components,
            tuning,
        } = self
        else {
            return Ok(());
        };
        for (index, instance) in instances.iter_mut().enumerate() {
            instance.active = false;
            if places.contains(&index) {
                errors.note(instance.place, instance.decide(borrow, tick));
            }
        }
        if let Some(device) = device {
            device.run(instances, borrow, tick, errors)?;
            finish(instances, borrow, tick, errors);
            return Ok(());
        }
        let (mut tiler, reads) = borrow.tiler(fusion)?;
        if reads.is_mirrored() {
            for (index, instance) in
                instances.iter_mut().enumerate().filter(|(_, instance)| instance.active)
            {
                let measuring = tick.meter.map(|meter| meter.start(&mut instance.sample.alone));
                let downloaded = reads.download(index);
                drop(measuring);
                instance.record(downloaded, errors);
                // Its window is not open yet, so there is none to close.
                instance.skipped = false;
            }
        }
        let clock = tick.meter.map(|_| (Clock::start(), ThreadCount::start()));

        let (mut longest, mut work, mut kernels) = (0, 0, 0);
        for index in (0..instances.len()).filter(|&index| instances[index].active) {
            reads.open_window(index);
            let rows = tiler.begin(index);
            (longest, work, kernels) = (rows.max(longest), work + rows, kernels + 1);
        }
        let prefetch = if longest.saturating_mul(*row_bytes) > CACHED_BYTES {
            tuning.next()
        } else {
            Prefetch::No
        };
        let tiled = kernels > 1 || prefetch != Prefetch::No;
        let rows = if tiled { (TILE_BYTES / (*row_bytes).max(1)).max(BLOCK_ROWS) } else { longest };
        let may_share = tick.threads > 1 && longest > BLOCK_ROWS;
        let tiling = Tiling { shares: 1, prefetch, components, tuning, estimate, work };
        if may_share && estimate.is_worth_sharing(work) {
            let tiles = tiler.tiles(rows.min(tick.executor.tile_rows(longest)));
            Tiling { shares: tick.threads.saturating_mul(8), ..tiling }
                .run(instances, tiles, reads, tick, errors);
        } else if longest > rows {
            tiling.run(instances, tiler.tiles(rows), reads, tick, errors);
        } else {
            estimate.time(if may_share { work } else { 0 }, || {
                let mut tile = tiler.whole();
                for (index, instance) in
                    instances.iter_mut().enumerate().filter(|(_, instance)| instance.active)
                {
                    let (buffers, cost) =
                        (&mut instance.body.buffers[0], &mut instance.sample.on_rows);
                    let result = take_turn(
                        (&instance.system, &instance.tuner),
                        buffers,
                        (index, &mut tile, reads),
                        None,
                        tick,
                        cost,
                    );
                    instance.record(result, errors);
                }
            });
        }

        if let Some((clock, threads)) = clock {
            share_out(instances, clock.nanos(), threads.get());
        }
        finish(instances, borrow, tick, errors);
        Ok(())
    }
}

/// Follows the rows of some kernels.
#[inline(always)]
fn finish(
    instances: &mut [SystemInstance],
    borrow: &mut StoreBorrow,
    tick: Tick,
    errors: &mut FirstError,
) {
    for instance in instances {
        if instance.skipped {
            errors.note(instance.place, instance.skip(borrow));
        } else if instance.active && !instance.body.needs.outlets.is_empty() {
            errors.note(instance.place, instance.merge(borrow, tick));
        }
    }
}

/// Divides the real time of a pass over the rows among its kernels, by the time that the threads gave to each.
fn share_out(instances: &mut [SystemInstance], nanos: f64, threads: usize) {
    let total: f64 = instances.iter().map(|instance| instance.sample.on_rows.nanos).sum();
    for instance in instances {
        instance.sample.row_share = nanos * instance.sample.on_rows.nanos / total.max(1.0);
        instance.sample.on_rows.threads = threads;
    }
}
