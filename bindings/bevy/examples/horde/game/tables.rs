//! The kinds of enemy, and when they come.

use swathe::prelude::*;

#[derive(Reflect, Clone, Copy)]
pub struct Kind {
    pub health: f32,
    pub speed: f32,
    /// The width of its sprite.
    pub size: f32,
    /// The hero's health that it takes in a second.
    pub bite: f32,
    /// The chance that it drops something.
    pub loot: f32,
}

pub const SLIME: u32 = 0;
pub const BAT: u32 = 1;
pub const SKULL: u32 = 2;
pub const BRUTE: u32 = 3;
pub const BOSS: u32 = 4;

pub const KINDS: [Kind; 5] = [
    Kind { health: 10.0, speed: 3.0, size: 1.1, bite: 2.0, loot: 0.03 },
    Kind { health: 6.0, speed: 5.5, size: 1.1, bite: 1.5, loot: 0.03 },
    Kind { health: 25.0, speed: 3.8, size: 1.2, bite: 4.0, loot: 0.06 },
    Kind { health: 90.0, speed: 2.4, size: 1.8, bite: 9.0, loot: 0.3 },
    Kind { health: 6000.0, speed: 3.2, size: 4.5, bite: 30.0, loot: 1.0 },
];

/// From the second `start` on, `count` enemies come once in `period` ticks.
pub struct Wave {
    pub start: u64,
    pub kind: u32,
    pub count: u32,
    pub period: u64,
}

/// When there is room for only a few, those of the first rows come.
pub const WAVES: [Wave; 10] = [
    Wave { start: 180, kind: BOSS, count: 1, period: 20 },
    Wave { start: 120, kind: BOSS, count: 1, period: 240 },
    Wave { start: 0, kind: SLIME, count: 1, period: 2 },
    Wave { start: 5, kind: BAT, count: 120, period: 240 },
    Wave { start: 15, kind: SKULL, count: 1, period: 2 },
    Wave { start: 20, kind: BOSS, count: 1, period: 1800 },
    Wave { start: 25, kind: SLIME, count: 5, period: 1 },
    Wave { start: 35, kind: BRUTE, count: 1, period: 3 },
    Wave { start: 45, kind: BAT, count: 1500, period: 300 },
    Wave { start: 60, kind: SKULL, count: 10, period: 1 },
];

/// The kind and the number of those that come in a tick.
pub fn due(tick: u64) -> impl Iterator<Item = (u32, u32)> {
    let is_due = move |wave: &&Wave| {
        tick.checked_sub(wave.start * u64::from(crate::RATE))
            .is_some_and(|since| since % wave.period == 0)
    };
    WAVES.iter().filter(is_due).map(|wave| (wave.kind, wave.count))
}
