//! One long kernel, at each vector level.

use checks::{Split, compare, fly, ships};
use swathe::prelude::*;

#[kernel]
fn long(ship: &mut Split) {
    fly(&mut ship.0);
}

fn main() -> swathe::Result {
    for level in Simd::supported() {
        let (mut world, mut system) = (World::new(), Schedule::new().add(long));
        world.set_executor(Executor::serial().with_simd(level)?);
        world.spawn_batch(ships().map(Split));
        compare(&mut [(&level.to_string(), &mut || system.run(&mut world).unwrap())]);
    }
    Ok(())
}
