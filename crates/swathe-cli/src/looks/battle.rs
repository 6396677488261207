//! Armies, and the map that they fight on.

use swathe::prelude::*;
use swathe_sim::battle::{Barriers, Battle};
use swathe_sim::combat::{Harms, Heals, Health, Projectile, Team};
use swathe_sim::motion::{Heading, Position, Velocity};
use swathe_sim::path::Map;
use swathe_sim::selection::{self, Selected};
use swathe_view::{Camera, Color, Frame, Lines, Material, Scenery, Shape, Viewer};

use super::{CAMERA_HELP, facing, smoothed};

const CHOSEN: Color = Color::hex(0xb8ff7a);
pub const WALL_HEIGHT: f32 = 2.4;

pub fn field(viewer: Viewer, world: &mut World, battle: Battle) -> Viewer {
    let distance = (battle.corner.x * 0.9).max(40.0);
    world.insert_resource(Camera::looking(Vec3::new(0.16, 0.68, 0.72) * distance, Vec3::ZERO));
    let mut scenery = Scenery::default();
    (scenery.ground_color, scenery.haze) = (Color::hex(0x2c362f), 0.3);
    world.insert_resource(scenery);
    viewer.help(format!(
        "Click or drag: select.   Right click: send.   B, N: build and break walls.   {CAMERA_HELP}"
    ))
}

pub fn walls(viewer: Viewer, world: &World, height: f32) -> Viewer {
    let Ok(map) = world.resource::<Map>() else { return viewer };
    let (size, first) = (map.cell_size(), map.centre((0, 0)));
    let block = move |x: f32, y: f32, cells: f32, height: f32, swell: f32| {
        facing(
            Vec3::X,
            Vec3::new(cells * size + swell, height, size + swell),
            first + Vec3::new(x * size, 0.5 * height, y * size),
        )
    };
    viewer
        .show_resource::<Map>(move |map, canvas| {
            for (y, row) in map.rows().enumerate() {
                let mut x = 0.0;
                for run in row.chunk_by(|a, b| a == b) {
                    let (color, height) =
                        if run[0] == Map::WALL { (0x8d8a82, height) } else { (0x4a4030, 0.05) };
                    if run[0] != 1 {
                        canvas.draw(
                            Shape::Cube.model().with_tint(Color::hex(color)),
                            block(
                                x + 0.5 * (run.len() - 1) as f32,
                                y as f32,
                                run.len() as f32,
                                height,
                                0.0,
                            ),
                        );
                    }
                    x += run.len() as f32;
                }
            }
        })
        .show_resource::<Barriers>(move |barriers, canvas| {
            for cell in barriers.cells() {
                canvas.draw(
                    Shape::Cube.model().with_tint(Color::hex(0xffc040)),
                    block(cell.x as f32, cell.y as f32, 1.0, height * 1.3, 0.05),
                );
            }
        })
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

pub fn armies(viewer: Viewer) -> Viewer {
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
                Shape::Cube.model().with_tint(tint),
                facing(Vec3::new(ahead.x, 0.0, ahead.y), Vec3::new(0.45, 1.2, 0.75), at),
            );
        })
        .show::<(&Position, &Velocity, &Team, With<Projectile>)>(
            |(position, velocity, team, _), canvas| {
                let model = Shape::Cube
                    .model()
                    .with_material(Material::UNLIT)
                    .with_tint(banner(team).lerp(Color::hex(0xfff6d0), 0.75));
                let at = smoothed(position, Some(velocity), canvas.lag()) + Vec3::Y * 1.4;
                canvas.draw(
                    model,
                    facing(velocity.0.normalize_or(Vec3::X), Vec3::new(1.1, 0.1, 0.1), at),
                );
            },
        )
        .show::<(&Position, &Team, With<Harms>)>(move |(position, team, _), canvas| {
            canvas.draw(
                Shape::Cone.model().with_tint(banner(team)),
                standing(position, Vec3::new(2.2, 5.0, 2.2)),
            );
        })
        .show::<(&Position, &Team, With<Heals>)>(move |(position, team, _), canvas| {
            canvas.draw(
                Shape::Cylinder.model().with_tint(banner(team).lerp(Color::WHITE, 0.6)),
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
