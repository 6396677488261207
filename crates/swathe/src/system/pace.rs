//! Learns how long work takes, to tell whether other threads are worth waking for it.
//!
//! Time only ever decides who does the work, never what the result is.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use crate::component::BLOCK_ROWS;

/// About twice what it costs to wake a thread and wait for it, in nanoseconds.
const WORTH_SHARING: f32 = 40_000.0;

/// The latest cost of a row in nanoseconds, as the bits of an `f32`.
pub struct Pace(AtomicU32);

impl Default for Pace {
    fn default() -> Self {
        Self(AtomicU32::new(2f32.to_bits()))
    }
}

impl Pace {
    pub fn is_worth_sharing(&self, rows: usize) -> bool {
        let cost = f32::from_bits(self.0.load(Ordering::Relaxed));
        rows > BLOCK_ROWS && rows as f32 * cost > WORTH_SHARING
    }

    pub fn time<R>(&self, rows: usize, work: impl FnOnce() -> R) -> R {
        // Browsers have no clock here, and one block is never shared.
        if cfg!(target_family = "wasm") || rows < BLOCK_ROWS {
            return work();
        }
        let start = Instant::now();
        let result = work();
        let cost = start.elapsed().as_nanos() as f32 / rows as f32;
        self.0.store(cost.to_bits(), Ordering::Relaxed);
        result
    }
}
