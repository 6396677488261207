//! Times a tick, a snapshot, a restore, a hash and a save, for 1,000 boxes.
//!
//! `cargo run --release --example cost`

use std::time::Instant;

use swathe::prelude::*;
use swathe_rapier::{Collider, RapierContext, RigidBody, SleepingDisabled};
use swathe_sim::transform::Transform;

const NAMES: [&str; 5] = ["tick", "snapshot", "restore", "hash", "save"];

/// 100 stacks of 10, at a distance from one another.
fn boxes(spacing: f32, awake: bool, threads: usize) -> swathe::Result<World> {
    let mut world = World::new();
    world.set_executor(if threads > 1 {
        Executor::with_threads(threads)?
    } else {
        Executor::serial()
    });
    world.insert_resource(Time::fixed(60));
    world.insert_resource(RapierContext::default());
    world.spawn(Collider::cuboid(50.0, 0.5, 50.0));
    world.spawn_batch((0..1000).map(|n| {
        let [x, y, z] = [n % 10, n / 100 + 1, n / 10 % 10].map(|count| count as f32);
        let place = Transform::from_translation(Vec3::new(x * spacing, y, z * spacing));
        (RigidBody::Dynamic, Collider::cuboid(0.5, 0.5, 0.5), place)
    }));
    if awake {
        world.insert_all::<With<RigidBody>>(SleepingDisabled)?;
    }
    Ok(world)
}

fn time<T>(work: impl FnOnce() -> swathe::Result<T>) -> swathe::Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1e3)
}

fn main() -> swathe::Result {
    println!("medians, in ms: {}", NAMES.join(", "));
    for (name, spacing, awake, threads) in [
        ("stacks", 1.5, true, 1),
        ("stacks, 2 threads", 1.5, true, 2),
        ("stacks, asleep", 1.5, false, 1),
        ("one block", 1.0, true, 1),
    ] {
        let mut world = boxes(spacing, awake, threads)?;
        let mut schedule = Schedule::new().add(swathe_rapier::systems());
        (0..200).try_for_each(|_| schedule.run(&mut world))?;
        let (mut snapshot, mut rounds) = (world.snapshot()?, Vec::new());
        for _ in 0..101 {
            rounds.push([
                time(|| schedule.run(&mut world))?,
                time(|| world.snapshot_into(&mut snapshot))?,
                time(|| world.restore(&snapshot))?,
                time(|| world.hash())?,
                time(|| world.save())?,
            ]);
        }
        print!("{name:18}");
        for column in 0..NAMES.len() {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            print!("{:7.2}", rounds[rounds.len() / 2][column]);
        }
        let pairs = world.resource::<RapierContext>()?.touching().len();
        println!("   {pairs} pairs touch, {:.1} MB", world.save()?.len() as f64 / 1e6);
    }
    Ok(())
}
