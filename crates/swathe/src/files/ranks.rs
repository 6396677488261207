//! The times in a save.
//!
//! All that counts of a row's stamp is which systems have run since. So a save holds the smallest numbers that keep
//! that order, and its bytes depend neither on snapshots nor on loads, which both move the clock.

pub struct Ranks {
    /// When each system last asked what had changed, in order.
    cursors: Vec<u64>,
    /// For each gap between those, how many earlier gaps have a stamp in them.
    below: Vec<u64>,
}

impl Ranks {
    pub fn new(cursors: impl Iterator<Item = u64>, stamps: impl Iterator<Item = u64>) -> Self {
        let mut cursors: Vec<_> = cursors.filter(|&cursor| cursor > 0).collect();
        cursors.sort_unstable();
        cursors.dedup();
        let mut ranks = Self { below: vec![0; cursors.len() + 2], cursors };
        for stamp in stamps {
            let gap = ranks.gap(stamp);
            ranks.below[gap + 1] = 1;
        }
        (1..ranks.below.len()).for_each(|gap| ranks.below[gap] += ranks.below[gap - 1]);
        ranks
    }

    #[inline]
    fn gap(&self, time: u64) -> usize {
        self.cursors.partition_point(|&cursor| cursor < time)
    }

    #[inline]
    pub fn stamp(&self, stamp: u64) -> u64 {
        2 + self.below[self.gap(stamp)]
    }

    /// `None` for a system that has never asked.
    pub fn cursor(&self, cursor: u64) -> Option<u64> {
        (cursor > 0).then(|| 1 + self.below[self.gap(cursor) + 1])
    }

    /// No stamp or cursor is later.
    pub fn clock(&self) -> u64 {
        2 + self.below[self.cursors.len() + 1]
    }
}
