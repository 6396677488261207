//! The scene `pile`: balls and capsules that fall over some obstacles into a tray.

use swathe::prelude::*;
use swathe_sim::collision::{Body, Collider, Collisions, Physics};
use swathe_sim::transform::Transform;

/// The distance between bodies at the start.
const SPACING: f32 = 1.25;
/// The tray is wide enough for this many layers.
const LAYERS: f32 = 4.0;

pub fn set_up(world: &mut World, count: usize, seed: u64) {
    let half = (0.5 * (count as f32 * 0.55 / LAYERS).sqrt()).max(4.0);
    let fixed = |collider: Collider, translation: Vec3, rotation: Rot3| {
        (collider.as_quiet(), Transform { rotation, ..Transform::from_translation(translation) })
    };
    world.spawn(fixed(Collider::plane(), Vec3::ZERO, Rot3::IDENTITY));
    for outwards in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        // The rim is for the eye. The plane keeps in what flies over that.
        let size =
            Vec3::select(outwards.cmpeq(Vec3::ZERO), Vec3::splat(half + 1.0), Vec3::splat(0.5))
                .with_y(1.0);
        world.spawn(fixed(
            Collider::cuboid(size),
            outwards * (half + 0.5) + Vec3::Y,
            Rot3::IDENTITY,
        ));
        world.spawn(fixed(
            Collider::plane(),
            outwards * (half + 0.01),
            Rot3::from_rotation_arc(Vec3::Y, -outwards),
        ));
        let tilt = Rot3::from_axis_angle(Vec3::Y.cross(outwards), 0.6);
        let ramp = Collider::cuboid(Vec3::new(0.2, 0.012, 0.2) * half).with_surface(0.1, 0.0);
        world.spawn(fixed(ramp, (outwards * 0.48 + Vec3::Y * 0.3) * half, tilt));
    }
    world.spawn(fixed(Collider::sphere(0.22 * half), Vec3::Y * (0.22 * half), Rot3::IDENTITY));

    let (side, mut random) = (((1.2 * half / SPACING) as usize).max(1), Random::new(seed));
    world.spawn_batch((0..count).map(|number| {
        let [x, z, y] =
            [number % side, number / side % side, number / (side * side)].map(|steps| steps as f32);
        let place = Vec3::new(x - 0.5 * (side - 1) as f32, y, z - 0.5 * (side - 1) as f32)
            * SPACING
            + Vec3::Y * (0.55 * half + 1.0);
        let radius = random.between(0.32, 0.48);
        let collider = if random.chance(0.25) {
            Collider::capsule(0.6 * radius, 0.6 * radius)
        } else {
            Collider::sphere(radius)
        };
        let rotation = Rot3::from_axis_angle(random.unit_vec3(), random.between(0.0, 3.0));
        let transform = Transform {
            rotation,
            ..Transform::from_translation(place + random.unit_vec3() * 0.04)
        };
        (
            collider.with_surface(0.4, 0.2).as_quiet(),
            transform,
            Body::new(4.0 * radius * radius * radius),
        )
    }));
    world.insert_resource(Collisions::default());
    world.insert_resource(Physics::default());
}
