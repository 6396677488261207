//! The hashes of the scenes. `scripts/portability` compares them between targets.

mod raw;

use swathe::prelude::*;
use swathe_sim::boids::Flock;
use swathe_sim::{battle, boids};

/// Of the boids for `0`, and otherwise of the battle. Halfway, each is rolled back once.
pub fn hash(scene: u32) -> swathe_sim::Result<u64> {
    let mut world = World::new();
    let (systems, ticks) = if scene == 0 {
        let flock = Flock::new(2000);
        world.spawn_batch(flock.scatter(2000, 1));
        world.insert_resource(flock);
        world.insert_resource(Time::default());
        (boids::systems(), 30)
    } else {
        battle::deploy(&mut world, 2000, 1)?;
        (battle::systems(), 120)
    };
    let mut schedule = Schedule::new().add(systems);
    let mut run = |world: &mut World, ticks| (0..ticks).try_for_each(|_| schedule.run(world));
    run(&mut world, ticks)?;
    let halfway = world.snapshot()?;
    run(&mut world, 5).and(world.restore(&halfway)).and(run(&mut world, ticks))?;
    Ok(world.hash()?)
}
