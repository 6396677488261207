//! [`swathe_sim::boids`] on the GPU, with the same components and rules.

use swathe::prelude::*;
use swathe_sim::boids::{Boid, Flock};
use swathe_sim::input::Input;
use swathe_sim::motion::{Position, Velocity};

use crate::error::Fault;
use crate::{Compute, Grid};

fn flock(world: &World) -> Result<Flock, Fault> {
    let flock = *world.resource::<Flock>()?;
    flock.check()?;
    Ok(flock)
}

/// Steers and moves every boid. The world needs a [`Flock`], a [`Time`] and a [`Gpu`](crate::Gpu). If a rule is out of range,
/// that is an error, and nothing moves.
pub fn systems() -> Systems {
    let grid = Grid::<Vec3>::following(|world| {
        let flock = flock(world)?;
        Ok((flock.space()?, flock.radius))
    });
    let sort = Compute::new("swathe::sort_boids")
        .read::<Position>("position")
        .read::<Velocity>("velocity")
        .with::<Boid>()
        .fills(&grid)
        .body("insert(position, velocity);");
    let fly = Compute::new("swathe::fly_boids")
        .write::<Position>("position")
        .write::<Velocity>("velocity")
        .write::<Boid>("boid")
        .value("flock", flock)
        .resource::<Time>("time")
        .searches(&grid)
        .body(include_str!("wgsl/boids.wgsl"));
    (sort, fly).into_systems()
}

/// Drives boids away from the ray of the [`Input`]'s pointer. Add it before [`systems`].
pub fn flee() -> Systems {
    Compute::new("swathe::flee")
        .read::<Position>("position")
        .write::<Velocity>("velocity")
        .with::<Boid>()
        .value("ray", |world| Ok(world.resource::<Input>()?.pointer().ok_or("there is no pointer")?.ray))
        .resource::<Flock>("flock")
        .resource::<Time>("time")
        .body(
            "let away = position - (ray.origin + ray.direction * dot(position - ray.origin, ray.direction));
            let far = length(away);
            let reach = flock.size * 0.125;
            if far < reach && far > 1e-9 {
                velocity += away * ((reach - far) / (reach * far) * (flock.max_speed * 40.0 * time.dt));
            }",
        )
        .run_if(|input: Option<Res<Input>>| input.is_some_and(|input| input.pointer().is_some()))
}
