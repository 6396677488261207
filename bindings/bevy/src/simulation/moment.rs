//! Tells whatever draws a world how it has changed since the last look.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A number that nothing else in the process gets.
pub fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// One state of one world. The default is that of no world.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    /// It changes with each restore or load.
    pub timeline: u64,
    pub tick: u64,
    pub changes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// One tick has run, so things have moved from where they were self.
    Tick,
    /// The host has changed the same tick.
    Change,
    /// What was seen says nothing of this world: even an id may be another's.
    Jump,
}

impl Moment {
    /// What lies between this and a later one, unless they are the same.
    pub fn step_to(self, now: Self) -> Option<Step> {
        match now.tick.wrapping_sub(self.tick) {
            _ if now == self => None,
            0 if now.timeline == self.timeline => Some(Step::Change),
            1 if now.timeline == self.timeline => Some(Step::Tick),
            _ => Some(Step::Jump),
        }
    }
}
