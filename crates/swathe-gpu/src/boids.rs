//! [`swathe_sim::boids`] on the GPU, with the same components and rules.

use swathe::prelude::*;
use swathe_sim::boids::{Boid, Flock, fly};
use swathe_sim::input::Input;
use swathe_sim::motion::{Position, Velocity};
use swathe_sim::spatial::{InSpace, Nearby};

use crate::OnGpu;

/// Steers and moves every boid. The world needs a [`Flock`], a [`Time`] and a [`Gpu`](crate::Gpu). If a rule is out of range,
/// that is an error, and nothing moves.
pub fn systems() -> Systems {
    let check = |flock: Res<Flock>| flock.check();
    let kernels =
        (steer.on_gpu().named("swathe::steer_boids"), fly.on_gpu().named("swathe::fly_boids"));
    (check.named("swathe::check_flock"), kernels.run_if(|flock: Res<Flock>| flock.check().is_ok()))
        .into_systems()
}

/// Drives boids away from the ray of the [`Input`]'s pointer. Add it before [`systems`].
pub fn flee() -> Systems {
    let shy = shy.on_gpu().named("swathe::flee");
    shy.run_if(|input: Option<Res<Input>>| input.is_some_and(|input| input.pointer().is_some()))
}

#[kernel(lanes)]
fn steer(
    (me, position, velocity, boid): (Entity, &Position, &Velocity, &mut Boid),
    nearby: Nearby<(With<Boid>, With<Velocity>), InSpace, Flock>,
    velocities: Query<&Velocity, With<Boid>>,
    flock: Res<Flock>,
) {
    let mut all = (0.0, Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
    for other in nearby.neighbours(me, position.0, flock.radius) {
        if let Ok(velocity) = velocities.get(other.entity) {
            let one = flock.notice(other.offset, other.distance_squared, velocity.0);
            all = (all.0 + one.0, all.1 + one.1, all.2 + one.2, all.3 + one.3);
        }
    }
    boid.steering = flock.steer(velocity.0, all);
}

#[kernel(lanes)]
fn shy(
    (position, velocity, _): (&Position, &mut Velocity, With<Boid>),
    input: Res<Input>,
    flock: Res<Flock>,
    time: Res<Time>,
) {
    if let Some(pointer) = input.pointer() {
        flock.flee(pointer.ray, position.0, &mut velocity.0, time.dt);
    }
}
