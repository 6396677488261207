//! The hashes of the scenes. `scripts/portability` compares them between targets.

#[path = "../../../crates/swathe-cli/src/demos/mod.rs"]
mod demos;
mod raw;

use demos::{crowd, fountains, person, pile};
use swathe::prelude::*;
use swathe_sim::boids::Flock;
use swathe_sim::{battle, boids, collision};

/// Of the boids, the battle, the particles, the pile or the crowd. Halfway, each is rolled back once.
pub fn hash(scene: u32) -> swathe_sim::Result<u64> {
    let mut world = World::new();
    world.insert_resource(Time::default());
    let (systems, ticks) = match scene {
        0 => {
            let flock = Flock::new(2000);
            world.spawn_batch(flock.scatter(2000, 1));
            world.insert_resource(flock);
            (boids::systems(), 30)
        }
        1 => battle::deploy(&mut world, 1000, 1).map(|()| (battle::systems(), 120))?,
        2 => {
            let particles = swathe_sim::particles::systems;
            fountains::set_up(&mut world, 2000, 1, particles())?;
            ((fountains::circle, particles()).into_systems(), 30)
        }
        4 => crowd::set_up(&mut world, (person::rig()?, [Vec3::ZERO, Vec3::splat(1.8)]), 100, 1)
            .map(|()| (crowd::systems(), 60))?,
        _ => {
            pile::set_up(&mut world, 150, 1);
            (collision::systems(), 80)
        }
    };
    let mut schedule = Schedule::new().add(systems);
    let mut run = |world: &mut World, ticks| (0..ticks).try_for_each(|_| schedule.run(world));
    run(&mut world, ticks)?;
    let halfway = world.snapshot()?;
    run(&mut world, 5).and(world.restore(&halfway)).and(run(&mut world, ticks))?;
    Ok(world.hash()?)
}
