//! Finds the vector level at which a kernel is fastest, by timing a few of its turns at each.
//!
//! Wide vectors can slow a loop down, such as one that LLVM turns into gathers. Every level gives the same bits, so time only
//! ever decides the speed.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use crate::Simd;

const LEVELS: [Simd; 3] = [Simd::Avx512, Simd::Avx2, Simd::Baseline];
/// The turns of a trial. The levels take them in rotation, and the first is not timed.
const TRIAL: u32 = 1 + 3 * LEVELS.len() as u32;
/// The turns from one trial to the next.
const PERIOD: u32 = 1 << 14;
/// Fewer rows than this take less time than the clock does.
const FEWEST_ROWS: usize = 64;
/// A narrower level has to take less than this share of the time.
const MARGIN: f32 = 0.97;

/// Threads share it. A race can lose a turn or a time, and then the trial is only a little different.
#[derive(Default)]
pub struct SimdTuner {
    turns: AtomicU32,
    /// The place in `LEVELS` of the fastest.
    verdict: AtomicUsize,
    /// The least nanoseconds for a row at each level, as the bits of an `f32`, or 0 if there is no time.
    times: [AtomicU32; LEVELS.len()],
    /// Whether the last trial had rows enough to time.
    timed: AtomicBool,
}

impl SimdTuner {
    /// The fastest so far, of those up to `widest`.
    #[inline]
    pub fn best(&self, widest: Simd) -> Simd {
        LEVELS[self.verdict.load(Relaxed) % LEVELS.len()].min(widest)
    }

    /// The level for a turn, and whether to time it.
    #[inline]
    pub fn next(&self, widest: Simd) -> (Simd, bool) {
        let turn = self.turns.load(Relaxed);
        self.turns.store((turn + 1) % PERIOD, Relaxed);
        if turn == TRIAL {
            self.judge();
        }
        match turn {
            1..TRIAL if widest > Simd::Baseline => {
                (LEVELS[turn as usize % LEVELS.len()].min(widest), true)
            }
            _ => (self.best(widest), false),
        }
    }

    /// Follows a turn, with its time if it was to be timed.
    #[inline]
    pub fn record(&self, level: Simd, rows: usize, nanos: Option<f64>) {
        match nanos {
            _ if rows < FEWEST_ROWS => {}
            Some(nanos) => {
                let place = LEVELS.iter().position(|&known| known == level).unwrap_or(0);
                let (best, time) =
                    (self.times[place].load(Relaxed), (nanos as f32 / rows as f32).to_bits());
                self.times[place].store(if best == 0 { time } else { best.min(time) }, Relaxed);
            }
            // The world has grown since a trial that had too few rows.
            None if !self.timed.load(Relaxed) && self.turns.load(Relaxed) > TRIAL * 8 => {
                self.turns.store(0, Relaxed)
            }
            None => {}
        }
    }

    #[cold]
    fn judge(&self) {
        let times = self.times.iter().map(|time| f32::from_bits(time.swap(0, Relaxed)));
        let timed = times.enumerate().filter(|&(_, time)| time > 0.0);
        let best =
            timed.reduce(|wide, narrow| if narrow.1 < wide.1 * MARGIN { narrow } else { wide });
        self.timed.store(best.is_some(), Relaxed);
        self.verdict.store(best.map_or(0, |(place, _)| place), Relaxed);
    }
}
