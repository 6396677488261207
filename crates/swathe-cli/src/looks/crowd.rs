//! The crowd.

use swathe::prelude::*;
use swathe_sim::animation::{Attached, Player, Rigs};
use swathe_sim::path::Map;
use swathe_sim::transform::{GlobalTransform, Smooth};
use swathe_view::{Assets, Camera, Canvas, Color, Figure, Material, Scenery, Shape, Viewer};

use crate::Result;

const SHIRTS: [u32; 8] =
    [0xff6a4d, 0x4da6ff, 0xffb13d, 0x4dc8b0, 0xf2eee4, 0xb980ff, 0xff8fb0, 0x8fd14f];

/// With no figure, it is the crowd's own.
pub fn crowd(viewer: Viewer, world: &mut World, figure: Option<&Figure>) -> Result<Viewer> {
    let (own, mut assets) = (super::person::figure()?, Assets::default());
    if world.resource::<Rigs>()?.get(0) != Some(&figure.unwrap_or(&own).rig) {
        let reason =
            if figure.is_some() { "this model has another rig" } else { "a save has no meshes" };
        return Err(format!(
            "{reason}, so to draw this save, give the --model that it was made with"
        )
        .into());
    }
    let (models, dressed) = (assets.add_figure(figure.unwrap_or(&own)), figure.is_none());
    world.insert_resource(assets);
    let mut scenery = Scenery::default();
    (scenery.ground_color, scenery.haze, scenery.ambient) =
        (Color::hex(0x3b4a3c), 0.22, Color::hex(0xa4acbe));
    world.insert_resource(scenery);
    let distance = (0.6 * world.resource::<Map>()?.width() as f32).min(21.0);
    world.insert_resource(Camera::looking(Vec3::new(0.45, 0.42, 0.79) * distance, Vec3::Y));

    let rate = world.resource::<Time>()?.rate() as f32;
    let placed = move |global: &GlobalTransform, smooth: &Smooth, canvas: &Canvas| {
        smooth.between(global.affine(), 1.0 - canvas.lag() * rate)
    };
    Ok(viewer
        .show::<(Entity, &GlobalTransform, &Smooth, With<Player>)>(
            move |(entity, global, smooth, _), canvas| {
                let shirt = Color::hex(SHIRTS[Random::new(0).entity(entity).below(8) as usize]);
                let matrix = placed(global, smooth, canvas);
                for (part, model) in models.iter().enumerate() {
                    canvas.draw(
                        if dressed && part == 0 { model.with_tint(shirt) } else { *model },
                        matrix,
                    );
                }
            },
        )
        .show::<(&GlobalTransform, &Smooth, With<Attached>)>(move |(global, smooth, _), canvas| {
            let matrix = placed(global, smooth, canvas);
            for (shape, material, size, tint) in [
                (Shape::Sphere, Material::UNLIT, 0.17, 0xfff0b8ff),
                (Shape::Square, Material::GLOW, 0.9, 0xffa03090),
            ] {
                let size = Affine::from_scale_rotation_translation(
                    Vec3::splat(size),
                    Rot3::IDENTITY,
                    Vec3::ZERO,
                );
                canvas.draw(
                    shape.model().with_material(material).with_tint(Color(tint)),
                    matrix * size,
                );
            }
        }))
}
