//! How the scenes look. None of it is state, so a run ends the same with a window or without.

use swathe::prelude::*;
use swathe_sim::battle::Battle;
use swathe_sim::boids::{Boid, Flock};
use swathe_sim::combat::{Harms, Heals, Health, Projectile, Team};
use swathe_sim::motion::{Heading, Position, Velocity};
use swathe_sim::selection::{self, Selected};
use swathe_view::{Camera, Color, Frame, Lines, Material, Model, Scenery, Shape, Viewer};

const CAMERA_HELP: &str = "Right drag: turn.   Wheel: zoom.   Arrows: move.";
const CHOSEN: Color = Color::hex(0xb8ff7a);

/// A viewer for whatever the world holds. It may give the world a camera and scenery.
pub fn viewer(world: &mut World) -> Viewer {
    let mut viewer = Viewer::new().help(CAMERA_HELP);
    if let Ok(&flock) = world.resource::<Flock>() {
        viewer = boids(viewer, world, flock);
    }
    if let Ok(battle) = world.resource::<Battle>() {
        let distance = (battle.corner.x * 0.6).max(40.0);
        world.insert_resource(Camera::looking(Vec3::new(0.42, 0.56, 0.72) * distance, Vec3::ZERO));
        let mut scenery = Scenery::default();
        (scenery.ground_color, scenery.haze) = (Color::hex(0x2c362f), 0.3);
        world.insert_resource(scenery);
        viewer =
            viewer.help(format!("Click or drag: select.   Right click: send.   {CAMERA_HELP}"));
    }
    armies(viewer)
        .show::<(&Position, Option<&Velocity>, Without<Team>, Without<Boid>, Without<Model>)>(
            |(position, velocity, ..), canvas| {
                canvas.draw(
                    Shape::Sphere.model(),
                    Affine::from_translation(smoothed(position, velocity, canvas.lag())),
                );
            },
        )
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

fn boids(viewer: Viewer, world: &mut World, flock: Flock) -> Viewer {
    let mut scenery = Scenery::default();
    (scenery.ground, scenery.haze, scenery.ambient) = (None, 1.7, Color::hex(0xc8c8d2));
    (scenery.sky, scenery.horizon) = (Color::hex(0x05070f), Color::hex(0x0a0f20));
    world.insert_resource(scenery);
    world.insert_resource(Camera::looking(Vec3::new(0.3, 0.16, 0.86) * flock.size, Vec3::ZERO));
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
            canvas.draw(Shape::Dart.model().tinted(tint), facing(ahead, Vec3::splat(size), at));
        },
    )
}

#[inline(always)]
fn banner(team: &Team) -> Color {
    Color::hex([0xff6a4d, 0x4da6ff, 0xffd24d, 0xb980ff][usize::from(team.0) % 4])
}

type Unit = (
    &'static Position,
    Option<&'static Velocity>,
    &'static Team,
    Option<&'static Heading>,
    &'static Health,
    Option<&'static Selected>,
);

fn armies(viewer: Viewer) -> Viewer {
    let standing = |position: &Position, size: Vec3| {
        facing(Vec3::X, size, position.0 + Vec3::Y * (size.y * 0.5))
    };
    viewer
        .show::<Unit>(|(position, velocity, team, heading, health, selected), canvas| {
            let ahead = heading.map_or(Vec2::X, |heading| heading.0.normalize_or(Vec2::X));
            let tint = if selected.is_some() {
                CHOSEN
            } else {
                Color::hex(0x404040).lerp(banner(team), 0.25 + 0.75 * health.now / health.full)
            };
            let at = smoothed(position, velocity, canvas.lag()) + Vec3::Y * 0.6;
            canvas.draw(
                Shape::Cube.model().tinted(tint),
                facing(Vec3::new(ahead.x, 0.0, ahead.y), Vec3::new(0.45, 1.2, 0.75), at),
            );
        })
        .show::<(&Position, &Velocity, &Team, With<Projectile>)>(
            |(position, velocity, team, _), canvas| {
                let model = Model { material: Material::UNLIT, ..Shape::Cube.model() }
                    .tinted(banner(team).lerp(Color::hex(0xfff6d0), 0.75));
                let at = smoothed(position, Some(velocity), canvas.lag()) + Vec3::Y * 1.4;
                canvas.draw(
                    model,
                    facing(velocity.0.normalize_or(Vec3::X), Vec3::new(1.1, 0.1, 0.1), at),
                );
            },
        )
        .show::<(&Position, &Team, With<Harms>)>(move |(position, team, _), canvas| {
            canvas.draw(
                Shape::Cone.model().tinted(banner(team)),
                standing(position, Vec3::new(2.2, 5.0, 2.2)),
            );
        })
        .show::<(&Position, &Team, With<Heals>)>(move |(position, team, _), canvas| {
            canvas.draw(
                Shape::Cylinder.model().tinted(banner(team).lerp(Color::WHITE, 0.6)),
                standing(position, Vec3::new(1.8, 2.0, 1.8)),
            );
        })
        .each_frame(outline_drag)
}

fn outline_drag(frame: Res<Frame>, battle: Option<Res<Battle>>, mut lines: ResMut<Lines>) {
    if let Some(([min, max], _)) = selection::rectangle(&frame.input).zip(battle) {
        let corners = [min, min.with_x(max.x), max, max.with_x(min.x), min];
        lines.path(corners.map(|corner| Vec3::new(corner.x, 0.0, corner.y)), CHOSEN);
    }
}
