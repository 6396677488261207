//! [`swathe_sim::particles`] on the GPU, with the same components and forces.

use swathe::prelude::*;
use swathe_sim::particles::{Expired, Fade, Forces, Particle, renew};

use crate::{Compute, OnGpu};

/// Moves, ages and despawns the particles, and then spawns new ones. The world needs a [`Time`] and a [`Gpu`](crate::Gpu).
///
/// The emitters run on the CPU. In a tick, the newborn go up, and a bit for each particle comes back.
pub fn systems() -> Systems {
    let expire = Compute::new("swathe::expire")
        .read::<Particle>("particle")
        .reports(|world, dead| {
            world.insert_resource(Expired(dead));
            Ok(())
        })
        .body("if !(particle.left > 0.0) { report(); }");
    (fly(), expire.run_if(has_forces), renew()).into_systems()
}

/// Only moves and ages the particles, so nothing goes up or comes back.
pub fn fly() -> Systems {
    (gather.named("swathe::forces"), motion.on_gpu().named("swathe::particles").run_if(has_forces))
        .into_systems()
}

/// What draws each particle with its [`Fade`], for `Viewer::show_on_gpu` in `swathe-view`.
pub fn look() -> Compute {
    Compute::new("swathe::show_particles").read::<Particle>("particle").read::<Fade>("fade").body(
        "let age = saturate(1.0 - (particle.left + lag) / fade.life);
        let third = min(u32(age * 3.0), 2u);
        let half = u32(age >= 0.5);
        let size = mix(fade.sizes[half], fade.sizes[half + 1u], age * 2.0 - f32(half));
        let tint = mix(tint_of(fade.colors[third]), tint_of(fade.colors[third + 1u]), age * 3.0 - f32(third));
        draw(scaled(size), particle.position - particle.velocity * lag, tint);",
    )
}

/// The forces of this tick, unless one is out of range.
#[derive(Resource)]
#[resource(name = "swathe::Gathered", transient)]
struct Gathered(Forces);

fn gather(world: &mut World) -> swathe_sim::Result {
    _ = world.remove_resource::<Gathered>();
    world.insert_resource(Gathered(Forces::of(world)?));
    Ok(())
}

fn has_forces(forces: Option<Res<Gathered>>) -> bool {
    forces.is_some()
}

#[kernel(lanes)]
fn motion(particle: &mut Particle, forces: Res<Gathered>, time: Res<Time>) {
    forces.0.apply(particle, time.dt);
}
