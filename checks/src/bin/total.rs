//! A kernel that adds to a total, behind a branch.

use checks::{Split, compare, ships};
use swathe::prelude::*;

#[kernel]
fn speeds(ship: &Split, mut total: Reduce<f32>) {
    if ship.0.position.y > 0.0 {
        total.add(ship.0.velocity.length());
    }
}

fn main() {
    let (mut world, mut schedule) = (World::new(), Schedule::new().add(speeds));
    world.spawn_batch(ships().map(Split));
    compare(&mut [("total", &mut || schedule.run(&mut world).unwrap())]);
}
