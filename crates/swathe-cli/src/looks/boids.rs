//! The flock.

use swathe::prelude::*;
use swathe_gpu::Compute;
use swathe_sim::boids::{Boid, Flock};
use swathe_sim::motion::{Position, Velocity};
use swathe_view::{Camera, Color, Scenery, Shape, Viewer};

use super::{CAMERA_HELP, facing, smoothed};

pub fn boids(viewer: Viewer, world: &mut World, flock: Flock) -> Viewer {
    let mut scenery = Scenery::default();
    scenery.shadows = false;
    (scenery.ground, scenery.haze, scenery.ambient) = (None, 1.7, Color::hex(0xc8c8d2));
    (scenery.sky, scenery.horizon) = (Color::hex(0x05070f), Color::hex(0x0a0f20));
    world.insert_resource(scenery);
    world.insert_resource(Camera::looking(Vec3::new(0.3, 0.16, 0.86) * flock.size, Vec3::ZERO));
    if crate::scenes::is_on_gpu(world) {
        let look = Compute::new("swathe::show_boids")
            .read::<Position>("position")
            .read::<Velocity>("velocity")
            .with::<Boid>()
            .value("side", move |_| Ok(flock.size))
            .body(include_str!("boids.wgsl"));
        return viewer
            .help(format!("The pointer scatters the flock.   {CAMERA_HELP}"))
            .show_on_gpu(Shape::Dart.model(), look);
    }
    let help = format!("The pointer scatters the flock.   Click: inspect.   {CAMERA_HELP}");
    viewer.help(help).show::<(&Position, &Velocity, With<Boid>)>(
        move |(position, velocity, _), canvas| {
            let (at, ahead) = (
                smoothed(position, Some(velocity), canvas.lag()),
                velocity.0.normalize_or(Vec3::X),
            );
            // They shrink away at the sides of the cube, where they would otherwise jump across it.
            let size = 0.24
                * ((flock.size * 0.5 - at.abs().max_element()).abs() * (12.0 / flock.size))
                    .min(1.0);
            // Each direction has a colour, so that a flock has one too.
            let (warmth, climb) = (
                ahead.x * 0.8 + ahead.z * 0.6,
                ahead.y * 0.8 + (ahead.z * 0.8 - ahead.x * 0.6) * 0.6,
            );
            let tint = Color::new(
                0.64 + 0.5 * warmth,
                0.64 + 0.28 * climb - 0.08 * warmth,
                0.76 - 0.42 * warmth - 0.14 * climb,
                1.0,
            );
            canvas.draw(Shape::Dart.model().with_tint(tint), facing(ahead, Vec3::splat(size), at));
        },
    )
}
