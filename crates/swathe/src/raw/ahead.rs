//! Fetches the next tile from memory while the loops work on this one.
//!
//! The CPU foresees a single stream well, but not the many short ones of a split block, and memory
//! sits idle while a fused group's later kernels run. These are only hints, so any address will do.

use std::ops::Range;

/// The rows between two steps: enough for the widest vector loop, unrolled.
pub const STRIDE: usize = 64;

const LINE: usize = 64;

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
    pub(super) fn step(&mut self) {
        if self.now.is_empty() {
            let Some(next) = self.later.pop() else { return };
            self.now = next;
        }
        let end = self.now.end.min(self.now.start.saturating_add(self.lines.wrapping_mul(LINE)));
        fetch(std::mem::replace(&mut self.now.start, end)..end);
    }
}

/// Starts to fetch a value from memory, for a loop that will soon want it. It is only a hint.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).addr();
    let lines = (size_of::<T>() + LINE.saturating_sub(align_of::<T>())).div_ceil(LINE);
    (0..lines)
        .for_each(|line| fetch_line(start + (line * LINE).min(size_of::<T>().saturating_sub(1))));
}

#[inline(always)]
pub(super) fn fetch(Range { start: mut address, end }: Range<usize>) {
    while address < end {
        fetch_line(address);
        address = address.saturating_add(LINE);
    }
}

#[inline(always)]
pub(super) fn fetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T1);
    }
    _ = address;
}
