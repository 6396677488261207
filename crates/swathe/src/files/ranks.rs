//! The times in a save.
//!
//! All that counts of a row's stamp is which systems have run since. So a save holds the smallest numbers that keep
//! that order, and its bytes depend neither on snapshots nor on loads, which both move the clock.

pub struct Ranks {
    /// When each system last asked what had changed, in order.
    last_runs: Vec<u64>,
    /// For each gap between those, how many earlier gaps have a stamp in them.
    below: Vec<u64>,
}

impl Ranks {
    pub fn new(last_runs: impl Iterator<Item = u64>, stamps: impl Iterator<Item = u64>) -> Self {
        let mut last_runs: Vec<_> = last_runs.filter(|&last_run| last_run > 0).collect();
        last_runs.sort_unstable();
        last_runs.dedup();
        let mut ranks = Self { below: vec![0; last_runs.len() + 2], last_runs };
        for stamp in stamps {
            let gap = ranks.gap(stamp);
            ranks.below[gap + 1] = 1;
        }
        (1..ranks.below.len()).for_each(|gap| ranks.below[gap] += ranks.below[gap - 1]);
        ranks
    }

    #[inline]
    fn gap(&self, time: u64) -> usize {
        self.last_runs.partition_point(|&last_run| last_run < time)
    }

    #[inline]
    pub fn stamp(&self, stamp: u64) -> u64 {
        2 + self.below[self.gap(stamp)]
    }

    /// `None` for a system that has never asked.
    pub fn last_run(&self, last_run: u64) -> Option<u64> {
        (last_run > 0).then(|| 1 + self.below[self.gap(last_run) + 1])
    }

    /// No stamp or last run is later.
    pub fn clock(&self) -> u64 {
        2 + self.below[self.last_runs.len() + 1]
    }
}
