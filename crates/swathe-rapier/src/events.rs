//! Events of colliders. They come from comparing lists of entities, so making rapier's state anew sends none.

use swathe::prelude::*;

/// Two colliders have begun to touch. The lesser id comes first.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(name = "swathe::rapier::CollisionStarted")]
pub struct CollisionStarted(pub Entity, pub Entity);

/// Two colliders have parted, or one of them is gone. The lesser id comes first.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(name = "swathe::rapier::CollisionEnded")]
pub struct CollisionEnded(pub Entity, pub Entity);

pub type Writers<'w> = (EventWriter<'w, CollisionStarted>, EventWriter<'w, CollisionEnded>);

/// Both lists are in order.
pub fn send(before: &[(Entity, Entity)], now: &[(Entity, Entity)], (started, ended): &mut Writers) {
    if before != now {
        let gone = before.iter().filter(|pair| now.binary_search(pair).is_err());
        ended.send_batch(gone.map(|&(a, b)| CollisionEnded(a, b)));
        let new = now.iter().filter(|pair| before.binary_search(pair).is_err());
        started.send_batch(new.map(|&(a, b)| CollisionStarted(a, b)));
    }
}
