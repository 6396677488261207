//! The scenes of the `swathe` program at their default sizes, from its own source.

#[path = "../../crates/swathe-cli/src/demos/mod.rs"]
mod demos;

use demos::{crowd, fountains, person, pile};
use swathe::prelude::*;
use swathe_sim::boids::{self, Boid, Flock};
use swathe_sim::{animation, battle, collision, particles, selection, spatial, transform};

pub const NAMES: [&str; 5] = ["boids", "battle", "particles", "pile", "crowd"];

pub fn set_up(name: &str) -> swathe_sim::Result<(World, Schedule)> {
    let mut world = World::new();
    world.insert_resource(Time::default());
    let systems = match name {
        "boids" => {
            let flock = Flock::new(100_000);
            world.spawn_batch(flock.scatter(100_000, 0));
            world.insert_resource(flock);
            (spatial::sort_by_place::<With<Boid>>(), boids::flee(), boids::systems()).into_systems()
        }
        "battle" => {
            battle::deploy(&mut world, 50_000, 0)?;
            (selection::systems(), battle::systems()).into_systems()
        }
        "particles" => {
            fountains::set_up(&mut world, 1_000_000, 0, particles::systems())?;
            (fountains::circle, particles::systems()).into_systems()
        }
        "pile" => {
            pile::set_up(&mut world, 20_000, 0);
            (
                spatial::sort_by_place::<With<collision::Body>>(),
                transform::systems(),
                collision::systems(),
            )
                .into_systems()
        }
        _ => {
            let bounds = [Vec3::new(-0.3, 0.0, -0.2), Vec3::new(0.3, 1.8, 0.2)];
            crowd::set_up(&mut world, (person::rig()?, bounds), 2000, 0)?;
            world.insert_resource(animation::Poses::default());
            (crowd::systems(), animation::pose()).into_systems()
        }
    };
    Ok((world, Schedule::new().add(systems)))
}
