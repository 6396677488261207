//! What runs as one: a plain system, or a group of kernels that take turns on each tile.

use std::ops::Range;

use super::cost_estimate::{Clock, CostEstimate};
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
/// Less than this is taken to be in a cache already, and is never fetched ahead.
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

pub struct Job {
    pub members: Vec<SystemInstance>,
    /// Present if the members are kernels.
    pub fusion: Option<Fusion>,
    pub components: Vec<ComponentId>,
    pub row_bytes: usize,
    pace: CostEstimate,
    tuning: PrefetchTuner,
}

/// Runs the kernel with the given place in its group over one tile.
#[inline(always)]
pub fn take_turn(
    (system, levels): (&System, &SimdTuner),
    buffers: &mut [Buffer],
    (index, tile, reads): (usize, &mut Tile, Reads),
    ahead: Option<&mut Prefetcher>,
    tick: Tick,
    cost: &mut Cost,
) -> Result {
    let Body::Kernel(kernel) = &system.body else { unreachable!("only kernels take turns") };
    span!("system", name = %system.name);
    let measuring = tick.meter.map(|meter| meter.start(cost));
    let (level, timed) = match tick.executor.forced() {
        Some(level) => (level.min(kernel.widest), false),
        None => levels.next(kernel.widest.min(Simd::widest())),
    };
    let (mut supply, clock) = (tick.supply(reads.grant(index), buffers), timed.then(Clock::start));
    let ran = blame(
        &system.name,
        #[inline(always)]
        || (kernel.run)(&mut supply, tile, index, Style { level, ahead }),
    )?;
    levels.record(level, ran.rows, clock.map(|clock| clock.nanos()));
    drop(measuring);
    cost.on_lanes += ran.on_lanes;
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
    pub fn new(member: SystemInstance) -> Self {
        let fusion = member.is_kernel().then(Fusion::default);
        Self {
            members: vec![member],
            fusion,
            components: Vec::new(),
            row_bytes: 0,
            pace: CostEstimate::default(),
            tuning: PrefetchTuner::default(),
        }
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.members[0].system.body, Body::Function { pinned: true, .. })
    }

    #[inline]
    pub fn run(&mut self, permit: &mut StoreBorrow, tick: Tick, errors: &mut FirstError) {
        self.run_some(0..usize::MAX, permit, tick, errors);
    }

    /// Runs the members with these places in the unit.
    #[inline]
    pub fn run_some(
        &mut self,
        places: Range<usize>,
        permit: &mut StoreBorrow,
        tick: Tick,
        errors: &mut FirstError,
    ) {
        let result = match self.fusion {
            Some(_) => self.run_kernels(places, permit, tick, errors),
            None => self.members[0].call(permit, tick),
        };
        errors.note(self.members[0].place, result);
    }

    fn run_kernels(
        &mut self,
        places: Range<usize>,
        permit: &mut StoreBorrow,
        tick: Tick,
        errors: &mut FirstError,
    ) -> Result {
        let Self { members, fusion: Some(fusion), row_bytes, pace, components, tuning } = self
        else {
            return Ok(());
        };
        for (index, member) in members.iter_mut().enumerate() {
            member.active = false;
            if places.contains(&index) {
                errors.note(member.place, member.decide(permit, tick));
            }
        }
        let (mut sweep, reads) = permit.sweep(fusion)?;
        if reads.is_mirrored() {
            for (index, member) in
                members.iter_mut().enumerate().filter(|(_, member)| member.active)
            {
                let measuring = tick.meter.map(|meter| meter.start(&mut member.sample.alone));
                let fetched = reads.fetch(index);
                drop(measuring);
                member.record(fetched, errors);
                // Its window is not open yet, so there is none to close.
                member.skipped = false;
            }
        }
        let clock = tick.meter.map(|_| (Clock::start(), ThreadCount::start()));

        let (mut longest, mut work, mut kernels) = (0, 0, 0);
        for index in (0..members.len()).filter(|&index| members[index].active) {
            reads.open_window(index);
            let rows = sweep.begin(index);
            (longest, work, kernels) = (rows.max(longest), work + rows, kernels + 1);
        }
        let fetch = if longest.saturating_mul(*row_bytes) > CACHED_BYTES {
            tuning.next()
        } else {
            Prefetch::No
        };
        let tiled = kernels > 1 || fetch != Prefetch::No;
        let rows = if tiled { (TILE_BYTES / (*row_bytes).max(1)).max(BLOCK_ROWS) } else { longest };
        let may_share = tick.threads > 1 && longest > BLOCK_ROWS;
        let tiling = Tiling { shares: 1, fetch, components, tuning, pace, work };
        if may_share && pace.is_worth_sharing(work) {
            let tiles = sweep.tiles(rows.min(tick.executor.tile_rows(longest)));
            Tiling { shares: tick.threads.saturating_mul(8), ..tiling }
                .run(members, tiles, reads, tick, errors);
        } else if longest > rows {
            tiling.run(members, sweep.tiles(rows), reads, tick, errors);
        } else {
            pace.time(if may_share { work } else { 0 }, || {
                let mut tile = sweep.whole();
                for (index, member) in
                    members.iter_mut().enumerate().filter(|(_, member)| member.active)
                {
                    let (buffers, cost) = (&mut member.body.buffers[0], &mut member.sample.swept);
                    let result = take_turn(
                        (&member.system, &member.levels),
                        buffers,
                        (index, &mut tile, reads),
                        None,
                        tick,
                        cost,
                    );
                    member.record(result, errors);
                }
            });
        }

        if let Some((clock, threads)) = clock {
            share_out(members, clock.nanos(), threads.get());
        }
        for member in members {
            if member.skipped {
                errors.note(member.place, member.skip(permit));
            } else if member.active && !member.body.needs.outlets.is_empty() {
                errors.note(member.place, member.merge(permit, tick));
            }
        }
        Ok(())
    }
}

/// Divides the real time of a sweep among its kernels, by the time that the threads gave to each.
fn share_out(members: &mut [SystemInstance], nanos: f64, threads: usize) {
    let total: f64 = members.iter().map(|member| member.sample.swept.nanos).sum();
    for member in members {
        member.sample.swept_share = nanos * member.sample.swept.nanos / total.max(1.0);
        member.sample.swept.threads = threads;
    }
}
