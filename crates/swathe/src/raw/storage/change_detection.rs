//! When rows were last written, and which of them have each sparse component.
//!
//! A store has a clock that only readers of changes advance. A write is stamped with its present
//! value, so it is new to a reader exactly if the stamp is above what the clock showed at that
//! reader's last run. The clock has 64 bits, never wraps, and is never put back.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::ComponentId;
use crate::bit_set::BitSet;
use crate::raw::types::BLOCK_ROWS;

/// Where the clock starts. Until it moves, everything counts as written then, and needs no stamp.
pub const START: u64 = 1;

/// What a loop regards as changed, and what it stamps its own writes with.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub since: u64,
    pub now: u64,
    /// Whether `since` is a host's [`Version`](crate::query::Version). A restore puts back when a system last ran, but not
    /// when a host last looked, so to a host the restore is a write.
    pub of_host: bool,
}

/// The stamps of one column.
#[derive(Default)]
pub struct Stamps {
    /// The latest write that may have reached every block.
    all: AtomicU64,
    blocks: Vec<AtomicU64>,
    /// For each row of a tracked component, when it was added and when it last changed. Loops reach
    /// these through pointers, under the access that covers the row's value.
    pub(in crate::raw) rows: Option<[Vec<AtomicU64>; 2]>,
}

pub const ADDED: usize = 0;
pub const CHANGED: usize = 1;

/// Resizes a list, and leaves it no spare capacity.
pub fn fit<T>(list: &mut Vec<T>, len: usize, new: impl FnMut() -> T) {
    list.reserve_exact(len.saturating_sub(list.len()));
    list.resize_with(len, new);
    list.shrink_to_fit();
}

impl Stamps {
    /// With no room yet. Only a `tracked` column has stamps for each row.
    pub fn new(tracked: bool) -> Self {
        Self { rows: tracked.then(Default::default), ..Self::default() }
    }

    /// Makes room for exactly this many rows.
    pub fn resize(&mut self, capacity: usize) {
        fit(&mut self.blocks, capacity.div_ceil(BLOCK_ROWS), AtomicU64::default);
        self.rows.iter_mut().flatten().for_each(|list| fit(list, capacity, AtomicU64::default));
    }

    /// Records a write that may have reached any block.
    #[inline]
    pub fn touch_all(&self, now: u64) {
        self.all.store(now, Relaxed);
    }

    /// Records a write in the block of a row.
    #[inline]
    pub fn touch(&self, row: usize, now: u64) {
        self.blocks[row / BLOCK_ROWS].store(now, Relaxed);
    }

    /// Records that rows were given a value, which was their first unless `replaced`.
    #[inline]
    pub fn write(&self, rows: Range<usize>, replaced: bool, now: u64) {
        blocks_of(rows.clone()).for_each(|block| self.blocks[block].store(now, Relaxed));
        for list in self.rows.iter().flat_map(|lists| &lists[usize::from(replaced)..]) {
            list[rows.clone()].iter().for_each(|stamp| stamp.store(now, Relaxed));
        }
    }

    /// The time of the latest write that may have reached a block.
    #[inline]
    pub fn block(&self, block: usize) -> u64 {
        self.all.load(Relaxed).max(self.blocks[block].load(Relaxed))
    }

    /// Gives row `to` of `target` the stamps of row `from`, if the component is tracked.
    #[inline]
    pub fn copy_row(&self, from: usize, target: &Self, to: usize) {
        for (source, target) in self.rows.iter().flatten().zip(target.rows.iter().flatten()) {
            target[to].store(source[from].load(Relaxed), Relaxed);
        }
    }
}

/// The blocks that some rows lie in.
#[inline]
pub fn blocks_of(rows: Range<usize>) -> Range<usize> {
    rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS)
}

/// A bit for each row of a table: whether its entity has a sparse component. Spare rows are clear.
pub struct SparseMask {
    pub component: ComponentId,
    pub rows: BitSet,
}
