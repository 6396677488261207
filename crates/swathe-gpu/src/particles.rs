//! [`swathe_sim::particles`] on the GPU, with the same components and forces.

use swathe::prelude::*;
use swathe_sim::particles::{Attractor, Deflector, Expired, Fade, Forces, Particle, renew};

use crate::Compute;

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

/// Moves, ages and despawns the particles, and then spawns new ones. The world needs a [`Time`] and a [`Gpu`](crate::Gpu).
///
/// The emitters run on the CPU. In a tick, the newborn go up, and a bit for each particle comes back.
pub fn systems() -> Systems {
    let expire = motion()
        .reports(|world, dead| {
            world.insert_resource(Expired(dead));
            Ok(())
        })
        .body(concat!(
            include_str!("wgsl/particles.wgsl"),
            "if !(particle.left > 0.0) { report(); }"
        ));
    (expire, renew()).into_systems()
}

/// Only moves and ages the particles, so nothing goes up or comes back.
pub fn fly() -> Systems {
    motion().body(include_str!("wgsl/particles.wgsl")).into_systems()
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

fn motion() -> Compute {
    Compute::new("swathe::particles")
        .write::<Particle>("particle")
        .resource::<Time>("time")
        .value("air", |world| Ok(Forces::of(world)?.air))
        .list("pulls", |world| {
            Ok(Forces::of(world)?
                .attractors
                .into_iter()
                .map(|(attractor, centre)| Pull { attractor, centre })
                .collect())
        })
        .list("planes", |world| {
            let planes = Forces::of(world)?.deflectors.into_iter();
            Ok(planes
                .map(|(deflector, normal, offset)| Plane { deflector, normal, offset })
                .collect())
        })
}
