//! Learns how long work takes, to tell whether other threads are worth waking for it.
//!
//! Time only ever decides who does the work, never what the result is.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

/// About twice what it costs to wake a thread and wait for it, in nanoseconds.
pub const WORTH_SHARING: f64 = 40_000.0;

/// Reads zero in a browser, which has no clock here.
pub struct Clock(Option<Instant>);

impl Clock {
    #[inline]
    pub fn start() -> Self {
        Self((!cfg!(all(target_family = "wasm", target_os = "unknown"))).then(Instant::now))
    }

    #[inline]
    pub fn nanos(&self) -> f64 {
        self.0.map_or(0.0, |start| start.elapsed().as_nanos() as f64)
    }
}

/// The latest cost of a row in nanoseconds, as the bits of an `f32`.
pub struct CostEstimate(AtomicU32);

impl Default for CostEstimate {
    /// Until it is measured, work of more than a block counts as worth sharing.
    fn default() -> Self {
        Self(AtomicU32::new(f32::INFINITY.to_bits()))
    }
}

impl CostEstimate {
    pub fn is_worth_sharing(&self, rows: usize) -> bool {
        rows as f64 * f64::from(f32::from_bits(self.0.load(Ordering::Relaxed))) > WORTH_SHARING
    }

    /// Learns from `work` unless `rows` is zero.
    #[inline(always)]
    pub fn time(&self, rows: usize, work: impl FnOnce()) {
        let clock = (rows > 0).then(Clock::start);
        work();
        if let Some(clock) = clock {
            self.0.store(((clock.nanos() / rows as f64) as f32).to_bits(), Ordering::Relaxed);
        }
    }
}
