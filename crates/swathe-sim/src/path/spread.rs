//! Works out a flow field a piece at a time: Dijkstra's algorithm from the goals, with buckets for its queue.
//!
//! All that is under way is state, so a field is ready in the same tick on every machine. If the map changes meanwhile,
//! the result is a mix of both maps, in which every move still leads to a cell that is nearer.

use swathe::prelude::*;

use super::cell::{Cell, HALF, directions, in_cells};
use super::map::{Map, cells};

/// The turns below this are sixteenths of a circle. An odd one is between two moves that are equally good.
pub const AT_GOAL: u8 = 16;
pub const NO_WAY: u8 = 17;
/// More buckets than the longest move spans.
const BUCKETS: usize = 512;
/// The cells that are cleared for a work of 1, and the work of visiting one.
const CLEARED: u64 = 8;
const VISIT: u64 = 6;

#[derive(Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(name = "swathe::Spread")]
pub struct Spread {
    /// The fingerprint of the map when it began, or 0 if its goals are out of date.
    pub map: u64,
    /// A hash of the goals.
    pub key: u32,
    size: [u32; 2],
    /// What is left to start from.
    goals: Vec<[Cell; 2]>,
    /// Each cell's length, and its best moves.
    lengths: Vec<u64>,
    best: Vec<u8>,
    buckets: Vec<Vec<u32>>,
    /// The bucket that is being emptied, and the power of two that each spans. That is no more than the shortest move, so the
    /// order within one does not matter.
    bucket: u64,
    span: u32,
    pub turns: Vec<u8>,
    pub distances: Vec<f32>,
}

impl Spread {
    pub fn new(goals: &[[Cell; 2]], map: &Map) -> Self {
        let corners = goals.iter().flatten();
        Self {
            map: map.fingerprint(),
            key: corners
                .fold(Random::new(0), |key, cell| key.key((cell.y as u64) << 32 ^ cell.x as u64))
                .u32(),
            size: [map.width(), map.height()],
            goals: goals.to_vec(),
            buckets: vec![Vec::new(); BUCKETS],
            span: (2 * HALF[0] * map.least_cost()).ilog2(),
            ..Self::default()
        }
    }

    /// Whether it can go on with a map. One from a damaged save may fit none.
    pub fn fits(&self, map: &Map) -> bool {
        self.size == [map.width(), map.height()]
            && (self.buckets.len(), self.best.len()) == (BUCKETS, self.lengths.len())
            && self.lengths.len() <= map.costs.len()
            && (28..36).contains(&self.span)
    }

    pub fn is_done(&self) -> bool {
        self.turns.len() >= (self.size[0] * self.size[1]) as usize
    }

    /// Goes on until it is done or has done so much work, and returns its work. That can be more by a row of the map.
    pub fn advance(&mut self, map: &Map, allowed: u64) -> u64 {
        let missing = map.costs.len() - self.lengths.len();
        let cleared = (missing as u64).min(allowed.saturating_mul(CLEARED));
        self.lengths.reserve_exact(missing);
        self.best.reserve_exact(missing);
        self.lengths.resize(self.lengths.len() + cleared as usize, u64::MAX);
        self.best.resize(self.lengths.len(), 0);
        let mut work = cleared.div_ceil(CLEARED);
        while work < allowed
            && let Some(area) = self.goals.pop()
        {
            work += 1 + map.clip(area).map_or(0, |area| self.start_from(map, area));
        }
        if work < allowed {
            work += VISIT * self.visit(map, (allowed - work).div_ceil(VISIT));
        }
        while work < allowed && !self.is_done() {
            self.write_row(map);
            work += u64::from(map.width());
        }
        work
    }

    /// Takes the first row of a rectangle, and leaves the rest.
    fn start_from(&mut self, map: &Map, [first, last]: [Cell; 2]) -> u64 {
        self.goals.extend((first.y < last.y).then(|| [first.moved(2, 1), last]));
        for cell in cells(first, Cell::new(last.x, first.y)) {
            if map.cost(cell) != Map::WALL
                && std::mem::replace(&mut self.lengths[map.index(cell)], 0) != 0
            {
                self.buckets[0].push(map.index(cell) as u32);
            }
        }
        (last.x - first.x) as u64
    }

    /// Visits up to so many cells, nearest first, and returns how many.
    fn visit(&mut self, map: &Map, most: u64) -> u64 {
        let Self { lengths, best, buckets, bucket, span, .. } = self;
        let (lengths, best, span) = (&mut lengths[..], &mut best[..], *span);
        let offsets = [0, 1, 2, 3, 4, 5, 6, 7].map(|direction| map.offset(direction));
        let (mut left, mut visits) = (buckets.iter().map(Vec::len).sum::<usize>(), 0);
        while left > 0 && visits < most {
            let Some(index) = buckets[*bucket as usize % BUCKETS].pop().map(|index| index as usize)
            else {
                *bucket = bucket.wrapping_add(1);
                continue;
            };
            (left, visits) = (left - 1, visits + 1);
            let Some(&length) = lengths.get(index).filter(|&&length| length >> span == *bucket)
            else {
                continue;
            };
            let cost = u64::from(map.costs[index]);
            for direction in directions(map.marks[index] as u8) {
                let to = index.wrapping_add_signed(offsets[direction]);
                let (new, old) = (
                    length.saturating_add((cost + u64::from(map.costs[to])) * HALF[direction % 2]),
                    lengths[to],
                );
                best[to] =
                    if new < old { 0 } else { best[to] } | u8::from(new <= old) << (direction ^ 4);
                lengths[to] = new.min(old);
                if new >> span < old >> span {
                    buckets[(new >> span) as usize % BUCKETS].push(to as u32);
                    left += 1;
                }
            }
        }
        visits
    }

    fn write_row(&mut self, map: &Map) {
        let width = map.width() as usize;
        let (first, missing) = (
            map.index(Cell::new(0, (self.turns.len() / width) as i32)),
            width * map.height() as usize - self.turns.len(),
        );
        let (lengths, best) =
            (&self.lengths[first..first + width], &self.best[first..first + width]);
        self.distances.reserve_exact(missing);
        self.turns.reserve_exact(missing);
        self.distances.extend(lengths.iter().map(|&length| match length {
            u64::MAX => f32::INFINITY,
            _ => in_cells(length) as f32,
        }));
        self.turns.extend(lengths.iter().zip(best).map(|(&length, &best)| {
            match (length, best & best.rotate_right(1)) {
                (0, _) => AT_GOAL,
                (u64::MAX, _) => NO_WAY,
                (_, 0) => 2 * best.trailing_zeros() as u8,
                (_, pairs) => 2 * pairs.trailing_zeros() as u8 + 1,
            }
        }));
    }
}
