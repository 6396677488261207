//! What the host gives to each tick. It is kept for as long as the tick can be replayed.

use std::any::TypeId;
use std::collections::BTreeMap;

use swathe::{Entity, World};

/// Of the inputs of one tick that have the same key, only the latest counts.
pub type Key = (TypeId, Entity);
pub type Change = Box<dyn Fn(&mut World) -> swathe::Result + Send + Sync>;

#[derive(Default)]
pub struct Inputs(BTreeMap<u64, Vec<(Option<Key>, Change)>>);

impl Inputs {
    pub fn add(&mut self, tick: u64, key: Option<Key>, change: Change) {
        let inputs = self.0.entry(tick).or_default();
        match inputs.iter_mut().find(|input| key.is_some() && input.0 == key) {
            Some(input) => input.1 = change,
            None => inputs.push((key, change)),
        }
    }

    pub fn has(&self, tick: u64, key: Key) -> bool {
        self.0.get(&tick).is_some_and(|inputs| inputs.iter().any(|input| input.0 == Some(key)))
    }

    /// One that fails does not keep the others from being applied.
    pub fn apply(&self, tick: u64, world: &mut World) -> swathe::Result {
        let mut outcome = Ok(());
        for (_, change) in self.0.get(&tick).into_iter().flatten() {
            outcome = outcome.and(change(world));
        }
        outcome
    }

    pub fn keep(&mut self, ticks: std::ops::Range<u64>) {
        self.0.retain(|tick, _| ticks.contains(tick));
    }
}
