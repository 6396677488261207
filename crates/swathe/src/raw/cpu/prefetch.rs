//! Prefetches the next tile from memory while the loops work on this one.
//!
//! The CPU foresees a single stream well, but not the many short ones of a split block, and memory
//! sits idle while a fused group's later kernels run. These are only hints, so any address will do.

use std::collections::VecDeque;
use std::ops::Range;

use super::prefetch_line;

/// The rows between two steps: enough for the widest vector loop, unrolled.
pub const STRIDE: usize = 64;

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// The most lines of one range in a row.
const TURN: usize = 12;

/// Addresses that are still to be prefetched.
#[derive(Default)]
pub struct Prefetcher {
    /// They take turns, since memory serves several streams faster than one.
    ranges: VecDeque<Range<usize>>,
    /// The cache lines of a step.
    lines: usize,
}

impl Prefetcher {
    /// Starts on other addresses, and returns their number of cache lines.
    pub fn aim(&mut self, ranges: impl Iterator<Item = Range<usize>>) -> usize {
        self.ranges.clear();
        self.ranges.extend(ranges);
        self.ranges.iter().map(|range| range.len().div_ceil(LINE)).sum()
    }

    /// Sets how many cache lines each `step` prefetches.
    pub fn set_pace(&mut self, lines: usize) {
        self.lines = lines;
    }

    /// Prefetches the next lines, if any are left. A loop calls it once in `STRIDE` rows.
    #[inline(always)]
    pub fn step(&mut self) {
        let mut left = self.lines;
        while left > 0
            && let Some(mut range) = self.ranges.pop_front()
        {
            let lines = left.min(TURN).min(range.len().div_ceil(LINE));
            prefetch_lines(range.start, lines);
            (range.start, left) = (range.start + lines * LINE, left - lines);
            if !range.is_empty() {
                self.ranges.push_back(range);
            }
        }
    }
}

/// Starts to fetch a value from memory, for a loop that will soon want it. It is only a hint.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).addr(), size_of::<T>());
    prefetch_lines(start, size.div_ceil(LINE));
    if size > align_of::<T>() {
        prefetch_line(start + size - 1);
    }
}

/// Prefetches cache lines from an address on. Any address will do.
#[inline(always)]
pub fn prefetch_lines(start: usize, lines: usize) {
    (0..lines).for_each(|line| prefetch_line(start.wrapping_add(line * LINE)));
}
