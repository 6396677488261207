//! Fetches the next tile from memory while the loops work on this one.
//!
//! The CPU foresees a single stream well, but not the many short ones of a split block, and memory
//! sits idle while a fused group's later kernels run. These are only hints, so any address will do.

use std::ops::Range;

use crate::raw::simd::fetch_line;

/// The rows between two steps: enough for the widest vector loop, unrolled.
pub const STRIDE: usize = 64;

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// Addresses that are still to be fetched.
#[derive(Default)]
pub struct Ahead {
    now: Range<usize>,
    /// Last first.
    later: Vec<Range<usize>>,
    /// The cache lines of a step.
    lines: usize,
}

impl Ahead {
    /// Starts on other addresses, and returns their number of cache lines.
    pub fn aim(&mut self, ranges: impl Iterator<Item = Range<usize>>) -> usize {
        self.now = 0..0;
        self.later.clear();
        self.later.extend(ranges);
        self.later.reverse();
        self.later.iter().map(|range| range.len().div_ceil(LINE)).sum()
    }

    pub fn set_pace(&mut self, lines: usize) {
        self.lines = lines;
    }

    #[inline(always)]
    pub fn step(&mut self) {
        if self.now.is_empty() {
            let Some(next) = self.later.pop() else { return };
            self.now = next;
        }
        let lines = self.lines.min(self.now.len().div_ceil(LINE));
        fetch_lines(self.now.start, lines);
        self.now.start += lines * LINE;
    }
}

/// Starts to fetch a value from memory, for a loop that will soon want it. It is only a hint.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).addr(), size_of::<T>());
    fetch_lines(start, size.div_ceil(LINE));
    if size > align_of::<T>() {
        fetch_line(start + size - 1);
    }
}

#[inline(always)]
pub fn fetch_lines(start: usize, lines: usize) {
    (0..lines).for_each(|line| fetch_line(start.wrapping_add(line * LINE)));
}
