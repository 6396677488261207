//! A marked kernel with what LLVM's vectoriser gives up on: a `match`, an inner loop, a division and a helper.

use swathe::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(split)]
enum Probe {
    Idle(i32),
    Seek { at: Vec2 },
}

#[derive(Resource)]
struct Beacons(Vec<Vec2>);

#[swathe::lanes]
fn toward(from: Vec2, to: Vec2) -> Vec2 {
    (to - from).normalize_or_zero()
}

#[kernel(lanes)]
fn seek(probe: &mut Probe, beacons: Res<Beacons>) {
    match probe {
        Probe::Idle(0) => *probe = Probe::Seek { at: Vec2::ONE },
        Probe::Idle(ticks) => *ticks = 900 / *ticks / 40,
        Probe::Seek { at } => beacons.0.iter().for_each(|&beacon| *at += toward(*at, beacon)),
    }
}

fn main() -> swathe::Result {
    let mut world = World::new();
    world.insert_resource(Beacons(vec![Vec2::X; std::env::args().count()]));
    world.spawn_batch((0..1000).map(Probe::Idle));
    world.run(seek)
}
