//! Collects a world's events for Bevy. Each comes out once, however often its tick is replayed.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use bevy::prelude::Message;
use swathe::{Event, World};

/// An event of the Swathe world, as a Bevy message. See [`add_swathe_event`](crate::SwatheAppExt::add_swathe_event).
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FromSwathe<E: Event> {
    /// The event. The message derefs to it.
    pub event: E,
    /// The tick in which it was sent.
    pub tick: u64,
    /// Whether it only happened when that tick was replayed with corrected input.
    pub late: bool,
}

impl<E: Event> Deref for FromSwathe<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.event
    }
}

pub trait AnyOutbox: Any + Send + Sync {
    /// Follows a run of `tick`.
    fn collect(&mut self, world: &World, tick: u64, is_replay: bool);
    /// Forgets what came out of all other ticks. What waits from a later one has been undone, and never comes out.
    fn keep(&mut self, ticks: Range<u64>);
}

pub struct Outbox<E: Event> {
    pub waiting: Vec<FromSwathe<E>>,
    /// All that any run of a tick has given.
    given: BTreeMap<u64, Vec<E>>,
}

impl<E: Event> Default for Outbox<E> {
    fn default() -> Self {
        Self { waiting: Vec::new(), given: BTreeMap::new() }
    }
}

impl<E: Event + Clone + PartialEq> AnyOutbox for Outbox<E> {
    fn collect(&mut self, world: &World, tick: u64, is_replay: bool) {
        let given = self.given.entry(tick).or_default();
        // Those before `matched` stand for an event of this run already. A replay mostly keeps the order, so a match comes first.
        for (matched, event) in world.events::<E>().iter().enumerate() {
            #[allow(clippy::eq_op, reason = "an event with a NaN in it equals nothing")]
            let is_same = |old: &E| old == event || (old != old && event != event);
            let place = given[matched..].iter().position(is_same).map(|place| matched + place);
            let place = place.unwrap_or_else(|| {
                self.waiting.push(FromSwathe { event: event.clone(), tick, late: is_replay });
                given.push(event.clone());
                given.len() - 1
            });
            given.swap(matched, place);
        }
    }

    fn keep(&mut self, ticks: Range<u64>) {
        self.waiting.retain(|message| message.tick < ticks.end);
        self.given.retain(|tick, _| ticks.contains(tick));
    }
}
