//! One long closure with no attribute, in Swathe and in hecs.

use checks::{Ship, Split, Whole, compare, fly, ships};
use swathe::prelude::*;

#[inline(never)]
fn in_hecs(world: &mut hecs::World) {
    world.query_mut::<(&mut Ship,)>().into_iter().for_each(|(ship,)| fly(ship));
}

fn main() {
    let (mut whole, mut split, mut hecs) = (World::new(), World::new(), hecs::World::new());
    whole.spawn_batch(ships().map(Whole));
    split.spawn_batch(ships().map(Split));
    hecs.spawn_batch(ships().map(|ship| (ship,)));
    compare(&mut [
        ("hecs", &mut || in_hecs(&mut hecs)),
        ("whole", &mut || whole.query::<&mut Whole>().for_each(|ship| fly(&mut ship.0))),
        ("split", &mut || split.query::<&mut Split>().for_each(|ship| fly(&mut ship.0))),
    ]);
}
