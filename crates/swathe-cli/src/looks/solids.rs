//! Colliders.

use swathe::prelude::*;
use swathe_sim::collision::{Body, Collider, Solid};
use swathe_sim::transform::Transform;
use swathe_view::{Camera, Color, Model, Shape, Viewer};

const PALETTE: [u32; 6] = [0xff6a4d, 0x4da6ff, 0xffb13d, 0x4dc8b0, 0xffe8a8, 0xb980ff];

pub fn solids(viewer: Viewer, world: &mut World) -> Viewer {
    let places = world.query_ref::<(&Transform, &Collider)>();
    let reach = places
        .iter()
        .map(|(transform, _)| transform.translation.with_y(0.0).length())
        .filter(|reach| reach.is_finite())
        .fold(0.0, f32::max);
    let band = places.len() / (3 * PALETTE.len()) + 1;
    if reach > 1.0 {
        world.insert_resource(Camera::looking(
            Vec3::new(1.3, 1.35, 2.1) * reach,
            Vec3::Y * (0.02 * reach),
        ));
    }
    viewer.show::<(Entity, &Collider, &Transform, Option<&Body>, Without<Model>, Without<ChildOf>)>(
        move |(entity, collider, transform, body, ..), canvas| {
            // Bodies that were spawned together share a colour, which shows how they mix.
            let tint = Color::hex(
                body.map_or(0x8d8f96, |_| PALETTE[entity.index() as usize / band % PALETTE.len()]),
            );
            let tint = tint.lerp(
                Color::BLACK,
                body.map_or(0.0, |_| Random::new(0).entity(entity).between(0.0, 0.25)),
            );
            let centre = transform.translation
                - body.map_or(Vec3::ZERO, |body| body.velocity * canvas.lag());
            let mut draw = |shape: Shape, size: Vec3, along: f32| {
                let centre = centre + transform.rotation * (Vec3::Y * along);
                canvas.draw(
                    shape.model().with_tint(tint),
                    Affine::from_scale_rotation_translation(size * 2.0, transform.rotation, centre),
                );
            };
            match collider.solid.scaled(transform.scale) {
                _ if collider.trigger => {}
                Solid::Sphere { radius } => draw(Shape::Sphere, Vec3::splat(radius), 0.0),
                Solid::Capsule { radius, half_length } => {
                    draw(Shape::Cylinder, Vec3::splat(radius).with_y(half_length), 0.0);
                    [-half_length, half_length]
                        .into_iter()
                        .for_each(|end| draw(Shape::Sphere, Vec3::splat(radius), end));
                }
                Solid::Cuboid { half_size } => draw(Shape::Cube, half_size, 0.0),
                _ => {}
            }
        },
    )
}
