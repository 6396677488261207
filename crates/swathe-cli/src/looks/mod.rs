//! How the scenes look. None of it is state, so a run ends the same with a window or without.

mod battle;
mod boids;
mod crowd;
mod person;
mod solids;

use swathe::prelude::*;
use swathe_sim::animation::Player;
use swathe_sim::battle::Battle;
use swathe_sim::boids::{Boid, Flock};
use swathe_sim::collision::Collisions;
use swathe_sim::combat::Team;
use swathe_sim::motion::{Position, Velocity};
use swathe_sim::particles::{self, Attractor, Deflector, Emitter, Fade, Particle};
use swathe_view::{Camera, Color, Figure, Material, Model, Scenery, Shape, Viewer};

use crate::Result;
use crate::demos::crowd::Crowd;
use crate::demos::fountains::Circling;
use crate::scenes::{has, is_on_gpu};

const CAMERA_HELP: &str = "Right drag: turn.   Wheel: zoom.   Arrows: move.";

type Unseen = (Without<Emitter>, Without<Attractor>, Without<Deflector>);
type Plain = (Without<Team>, Without<Boid>, Without<Model>, Without<Player>, Unseen);

/// A viewer for whatever the world holds. It may give the world a camera and scenery.
pub fn viewer(world: &mut World, figure: Option<&Figure>) -> Result<Viewer> {
    let mut viewer = Viewer::new().help(CAMERA_HELP);
    if let Ok(&flock) = world.resource::<Flock>() {
        viewer = boids::boids(viewer, world, flock);
    }
    if let Ok(&battle) = world.resource::<Battle>() {
        viewer = battle::field(viewer, world, battle);
    }
    if world.resource::<Collisions>().is_ok() {
        viewer = solids::solids(viewer, world);
    }
    if world.resource::<Crowd>().is_ok() {
        viewer = crowd::crowd(viewer, world, figure)?;
    }
    if has::<Circling>(world) {
        night(world);
    }
    let height = if world.resource::<Crowd>().is_ok() { 1.0 } else { battle::WALL_HEIGHT };
    let viewer = battle::armies(battle::walls(viewer, world, height));
    let spark = Shape::Square.model().with_material(Material::GLOW);
    let viewer = match is_on_gpu(world) {
        true => viewer.show_on_gpu(spark, swathe_gpu::particles::look()),
        false => viewer.show::<(&Particle, &Fade)>(particles::look(spark)),
    };
    Ok(viewer.show::<(&Position, Option<&Velocity>, Plain)>(|(position, velocity, _), canvas| {
        canvas.draw(
            Shape::Sphere.model(),
            Affine::from_translation(smoothed(position, velocity, canvas.lag())),
        );
    }))
}

/// For the fountains.
fn night(world: &mut World) {
    let mut scenery = Scenery::default();
    (scenery.sky, scenery.horizon, scenery.ground_color) =
        (Color::hex(0x020309), Color::hex(0x080b16), Color::hex(0x0a0c12));
    world.insert_resource(scenery);
    world.insert_resource(Camera::looking(Vec3::new(14.0, 27.0, 56.0), Vec3::Y * 9.0));
}

#[inline(always)]
fn smoothed(position: &Position, velocity: Option<&Velocity>, lag: f32) -> Vec3 {
    position.0 - velocity.map_or(Vec3::ZERO, |velocity| velocity.0 * lag)
}

/// Turns X to a direction and keeps Z level.
#[inline(always)]
fn facing(ahead: Vec3, scale: Vec3, translation: Vec3) -> Affine {
    let side = Vec3::new(-ahead.z, 0.0, ahead.x).normalize_or(Vec3::Z);
    Affine {
        x_axis: ahead * scale.x,
        y_axis: side.cross(ahead) * scale.y,
        z_axis: side * scale.z,
        translation,
    }
}
