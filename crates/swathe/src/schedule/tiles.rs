//! Runs a group of kernels tile by tile, on one thread or several.
//!
//! A share is a run of neighbouring tiles with buffers of its own, so taking the shares in order is
//! taking the rows in order.

use super::cost_estimate::{Clock, CostEstimate};
use super::instance::{SystemInstance, Tick};
use super::job::{FirstError, take_turn};
use super::profile::Cost;
use super::simd_tuner::SimdTuner;
use crate::Result;
use crate::raw::access::{Reads, Tile};
use crate::raw::cpu::{Prefetcher, STRIDE};
use crate::raw::storage::ComponentId;
use crate::system::{Buffer, System};

/// There is a trial on the first run, on the eighth, when the caches have settled, and then once in
/// this many.
const RETRIAL: u32 = 128;
/// A trial changes sides after this many tiles, and does not time the first of them.
const PHASE: usize = 4;

/// Whether to prefetch each tile during the one before. That pays if the kernels use most of their
/// fields and memory is the limit, which only a trial can tell.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Prefetch {
    #[default]
    No,
    Yes,
    Trial,
}

/// What the trials of one group have found.
#[derive(Default)]
pub struct PrefetchTuner {
    runs: u32,
    verdict: Prefetch,
    /// Each kernel's nanoseconds for a row. It prefetches in proportion, so that memory is kept busy.
    costs: Vec<f64>,
}

impl PrefetchTuner {
    pub fn next(&mut self) -> Prefetch {
        self.runs = self.runs.wrapping_add(1);
        if self.runs == 1 || self.runs % RETRIAL == 8 { Prefetch::Trial } else { self.verdict }
    }

    fn judge(&mut self, shares: &[Share], kernels: usize) {
        let rows =
            [0, 1].map(|side| shares.iter().map(|share| share.timed_rows[side]).sum::<usize>());
        if rows.contains(&0) {
            return;
        }
        let mut costs = vec![[0.0; 2]; kernels];
        for turn in shares.iter().flat_map(|share| &share.turns) {
            (0..2).for_each(|side| costs[turn.index][side] += turn.trial[side] / rows[side] as f64);
        }
        let [without, with] = [0, 1].map(|side| costs.iter().map(|cost| cost[side]).sum::<f64>());
        self.verdict = if with < without * 0.96 { Prefetch::Yes } else { Prefetch::No };
        self.costs = costs.iter().map(|cost| cost[0].min(cost[1])).collect();
    }

    fn cost(&self, kernel: usize) -> f64 {
        self.costs.get(kernel).map_or(1.0, |cost| cost.max(1e-3))
    }
}

/// One kernel's part in a share.
struct Turn<'a> {
    index: usize,
    system: (&'a System, &'a SimdTuner),
    buffers: &'a mut [Buffer],
    cost: Cost,
    /// Nanoseconds without and with prefetching.
    trial: [f64; 2],
    result: Result,
}

struct Share<'a, 'w> {
    /// The number of its first tile.
    first: usize,
    tiles: &'a mut [Tile<'w>],
    turns: Vec<Turn<'a>>,
    timed_rows: [usize; 2],
}

pub struct Tiling<'a> {
    pub shares: usize,
    pub prefetch: Prefetch,
    pub components: &'a [ComponentId],
    pub tuning: &'a mut PrefetchTuner,
    pub estimate: &'a CostEstimate,
    /// The rows of all the kernels together.
    pub work: usize,
}

impl Tiling<'_> {
    pub fn run(
        self,
        instances: &mut [SystemInstance],
        mut tiles: Vec<Tile>,
        reads: Reads,
        tick: Tick,
        errors: &mut FirstError,
    ) {
        let (total, count, kernels) = (tiles.len(), tiles.len().min(self.shares), instances.len());
        let mut left = &mut tiles[..];
        let share = |share| {
            let (first, end) = (total * share / count, total * (share + 1) / count);
            let tiles = left.split_off_mut(..end - first).unwrap_or_default();
            Share { first, tiles, turns: Vec::new(), timed_rows: [0; 2] }
        };
        let mut shares: Vec<_> = (0..count).map(share).collect();
        for (index, instance) in
            instances.iter_mut().enumerate().filter(|(_, instance)| instance.active)
        {
            instance.body.reserve(count);
            for (share, buffers) in shares.iter_mut().zip(&mut instance.body.buffers) {
                let (system, cost) = ((&instance.system, &instance.tuner), Cost::default());
                share.turns.push(Turn {
                    index,
                    system,
                    buffers,
                    cost,
                    trial: [0.0; 2],
                    result: Ok(()),
                });
            }
        }
        tick.executor.for_each(&mut shares, |number, share| {
            let timed = if number == 0 && tick.threads > 1 {
                self.work * share.tiles.len() / total
            } else {
                0
            };
            self.estimate.time(timed, || self.run_share(share, reads, tick));
        });
        if self.prefetch == Prefetch::Trial {
            self.tuning.judge(&shares, kernels);
        }
        let turns = shares.into_iter().flat_map(|share| share.turns);
        let outcomes: Vec<_> = turns.map(|turn| (turn.index, turn.cost, turn.result)).collect();
        for (index, cost, result) in outcomes {
            instances[index].sample.on_rows += cost;
            instances[index].record(result, errors);
        }
    }

    fn run_share(&self, share: &mut Share, reads: Reads, tick: Tick) {
        let Share { first, tiles, turns, timed_rows } = share;
        let total_cost: f64 = turns.iter().map(|turn| self.tuning.cost(turn.index)).sum();
        let mut prefetcher = Prefetcher::default();
        for (at, number) in (0..tiles.len()).zip(*first..) {
            let trial = self.prefetch == Prefetch::Trial;
            let prefetches =
                if trial { number / PHASE % 2 == 1 } else { self.prefetch == Prefetch::Yes };
            let timed = trial && at > 0 && number % PHASE > 0;
            let next = tiles.get(at + 1).filter(|_| prefetches);
            let lines =
                prefetcher.aim(next.into_iter().flat_map(|next| next.addresses(self.components)));
            let tile = &mut tiles[at];
            let per_cost = lines as f64 / (tile.len().div_ceil(STRIDE) as f64 * total_cost);
            timed_rows[usize::from(prefetches)] += if timed { tile.len() } else { 0 };
            for turn in turns.iter_mut() {
                prefetcher.set_pace((per_cost * self.tuning.cost(turn.index)) as usize + 1);
                let (clock, prefetcher) =
                    (timed.then(Clock::start), (lines > 0).then_some(&mut prefetcher));
                let place = (turn.index, &mut *tile, reads);
                if let Err(error) =
                    take_turn(turn.system, turn.buffers, place, prefetcher, tick, &mut turn.cost)
                {
                    turn.result = Err(error);
                }
                turn.trial[usize::from(prefetches)] += clock.map_or(0.0, |clock| clock.nanos());
            }
        }
    }
}
