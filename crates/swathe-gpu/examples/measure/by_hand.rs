//! Boids and particles in hand-written WGSL, which the generated code is measured against.

use swathe::prelude::*;
use swathe_gpu::{Compute, Grid};
use swathe_sim::boids::{Boid, Flock};
use swathe_sim::motion::{Position, Velocity};
use swathe_sim::particles::{Attractor, Deflector, Forces, Particle};

/// The grid carries each velocity, so one pass both steers and moves.
pub fn boids() -> Systems {
    let grid = Grid::<Vec3>::following(|world| {
        let flock = world.resource::<Flock>()?;
        Ok((flock.space()?, flock.radius))
    });
    let sort = Compute::new("sort by hand")
        .read::<Position>("position")
        .read::<Velocity>("velocity")
        .with::<Boid>()
        .fills(&grid)
        .body("insert(position, velocity);");
    let fly = Compute::new("fly by hand")
        .write::<Position>("position")
        .write::<Velocity>("velocity")
        .write::<Boid>("boid")
        .resource::<Flock>("flock")
        .resource::<Time>("time")
        .searches(&grid)
        .body(include_str!("boids.wgsl"));
    (sort, fly).into_systems()
}

#[derive(Reflect)]
struct Pull {
    attractor: Attractor,
    centre: Vec3,
}

#[derive(Reflect)]
struct Plane {
    deflector: Deflector,
    normal: Vec3,
    offset: f32,
}

pub fn particles() -> Systems {
    let pull = |(attractor, centre)| Pull { attractor, centre };
    let plane = |(deflector, normal, offset)| Plane { deflector, normal, offset };
    Compute::new("particles by hand")
        .write::<Particle>("particle")
        .resource::<Time>("time")
        .value("air", |world| Ok(Forces::of(world)?.air))
        .list("pulls", move |world| {
            Ok(Forces::of(world)?.attractors.into_iter().map(pull).collect())
        })
        .list("planes", move |world| {
            Ok(Forces::of(world)?.deflectors.into_iter().map(plane).collect())
        })
        .body(include_str!("particles.wgsl"))
        .into_systems()
}
