//! Agents of about one size, sorted by the cells of an endless grid. Its cost follows their number, however far apart they are.
//!
//! A cell's key is its column plus a stride for each row, modulo the number of keys. So the neighbours of any run of keys
//! lie in three other runs. Far cells that share a key add only agents that are too far to notice.

use std::mem::MaybeUninit;
use std::ops::Range;

use swathe::math::Lanes;
use swathe::prelude::*;

use super::pair::{Crowding, NOTICE, Seen, crowding};

/// Cells are this many times shorter along X. That trims each run without adding any.
const FINER: u32 = 4;
const KEYS_PER_AGENT: usize = 4;
/// Of the number of keys. The golden section spreads the rows of any rectangle most evenly.
const STRIDE: f64 = 0.381_966;
/// The agents that look at their neighbours together, whatever the vector level, and that a thread takes at a time.
const LANES: usize = 8;
const CHUNK: usize = 1024;

#[derive(Default)]
pub struct SpatialHash {
    pub largest: f32,
    /// The agents' numbers and keys, as they were added.
    added: Vec<(u32, u32)>,
    /// By key: those numbers and keys, the agents, and what their neighbours add up to.
    pub sorted: Vec<(u32, u32)>,
    pub agents: Vec<Seen>,
    pub totals: Vec<Crowding>,
    cells: Cells,
}

#[derive(Default)]
struct Cells {
    /// The rows in a unit of length.
    scale: f64,
    stride: u32,
    mask: u32,
    /// The first agent of each key, and then their number.
    starts: Vec<u32>,
}

impl Cells {
    /// The column and the row.
    #[inline(always)]
    fn of(&self, position: Vec2) -> [i64; 2] {
        // The offset makes the cast round down.
        let cell = |at: f32, scale: f64| (f64::from(at) * scale + (1u64 << 40) as f64) as i64;
        [cell(position.x, self.scale * f64::from(FINER)), cell(position.y, self.scale)]
    }

    #[inline(always)]
    fn key(&self, [column, row]: [i64; 2]) -> u32 {
        (row as u32).wrapping_mul(self.stride).wrapping_add(column as u32) & self.mask
    }

    /// The agents of so many keys from one on. The second run has those past the last key.
    #[inline(always)]
    fn runs(&self, first: u32, count: u32) -> [Range<usize>; 2] {
        let (first, start) = (first & self.mask, |key: u32| self.starts[key as usize] as usize);
        [
            start(first)..start((first + count).min(self.mask + 1)),
            0..start((first + count).saturating_sub(self.mask + 1)),
        ]
    }

    #[inline(always)]
    fn add_up(
        &self,
        all: &[Seen],
        sorted: &[(u32, u32)],
        chunk: Range<usize>,
        totals: &mut [Crowding],
    ) {
        let mut first = chunk.start;
        while first < chunk.end {
            // The three runs may not overlap.
            let (key, mut end) = (sorted[first].1, chunk.end.min(first + LANES));
            while sorted[end - 1].1 - key > self.mask / 8 {
                end -= 1;
            }
            let (mut room, mut other_room) = (MaybeUninit::uninit(), MaybeUninit::uninit());
            let mut mine = Lanes::<_, LANES>::splat(&mut room, all[first]);
            let mut sums = Lanes::<_, LANES>::splat(&mut other_room, Crowding::default());
            for lane in 1..LANES {
                mine.set(lane, all[(first + lane).min(end - 1)]);
            }
            let count = sorted[end - 1].1 - key + 2 * FINER + 1;
            for row in [self.stride.wrapping_neg(), 0, self.stride] {
                for run in self.runs(key.wrapping_add(row).wrapping_sub(FINER), count) {
                    for &other in &all[run] {
                        for lane in 0..LANES {
                            sums.set(lane, sums.get(lane).plus(crowding(&mine.get(lane), &other)));
                        }
                    }
                }
            }
            for (lane, total) in (0..LANES).zip(&mut totals[first - chunk.start..end - chunk.start])
            {
                *total = sums.get(lane);
            }
            first = end;
        }
    }
}

impl SpatialHash {
    pub fn clear(&mut self, largest: f32) {
        self.largest = largest;
        self.added.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, number: u32) {
        self.added.push((number, 0));
    }

    /// Sorts those that were added, and adds up what each makes of the others.
    pub fn build(&mut self, all: &[Seen], executor: &Executor) {
        let Self { largest, added, sorted, agents, totals, cells } = self;
        let keys = (added.len() * KEYS_PER_AGENT).clamp(256, 1 << 30).next_power_of_two();
        cells.scale = 0.999 / f64::from(2.0 * NOTICE * *largest);
        (cells.stride, cells.mask) = ((keys as f64 * STRIDE) as u32, keys as u32 - 1);
        cells.starts.clear();
        cells.starts.resize(keys + 1, 0);
        for (number, key) in &mut *added {
            *key = cells.key(cells.of(all[*number as usize].position));
            cells.starts[*key as usize + 1] += 1;
        }
        // Each key's cursor ends at the start of the next, which is what `starts` wants there.
        let cursors = &mut cells.starts[1..];
        cursors.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
        sorted.resize(added.len(), (0, 0));
        for &(number, key) in &*added {
            let cursor = &mut cursors[key as usize];
            (sorted[*cursor as usize], *cursor) = ((number, key), *cursor + 1);
        }
        agents.resize(added.len(), Seen::default());
        executor.for_each(
            &mut agents.chunks_mut(4 * CHUNK).zip(sorted.chunks(4 * CHUNK)).collect::<Vec<_>>(),
            |_, (agents, sorted)| {
                agents
                    .iter_mut()
                    .zip(*sorted)
                    .for_each(|(agent, sorted)| *agent = all[sorted.0 as usize]);
            },
        );
        totals.resize(added.len(), Crowding::default());
        executor.for_each(&mut totals.chunks_mut(CHUNK).collect::<Vec<_>>(), |number, totals| {
            let chunk = number * CHUNK..number * CHUNK + totals.len();
            executor.simd().run(
                #[inline(always)]
                || cells.add_up(agents, sorted, chunk, totals),
            );
        });
    }

    /// Visits the place of each agent that one of any size notices, once, and that of the agent itself.
    #[inline]
    pub fn around(&self, me: &Seen, mut visit: impl FnMut(usize)) {
        let Self { agents, cells, largest, .. } = self;
        let reach = me.radius + largest + 2.0 * (NOTICE - 1.0) * me.radius.min(*largest);
        let is_near =
            |place: &usize| agents[*place].position.distance_squared(me.position) <= reach * reach;
        let ([left, top], [right, bottom]) =
            (cells.of(me.position - reach), cells.of(me.position + reach));
        let [columns, rows] =
            [right.abs_diff(left), bottom.abs_diff(top)].map(|span| span.saturating_add(1));
        if columns.saturating_mul(rows) > cells.mask.into() {
            return (0..agents.len()).filter(is_near).for_each(visit);
        }
        for row in top..=bottom {
            for run in cells.runs(cells.key([left, row]), columns as u32) {
                for place in run {
                    if is_near(&place) && cells.of(agents[place].position)[1] == row {
                        visit(place);
                    }
                }
            }
        }
    }
}
