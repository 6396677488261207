//! Where a ray meets a solid.

use swathe::prelude::*;

use super::shape::Solid;
use crate::{Pose, Ray};

/// The distances at which a line enters and leaves a ball around the origin. Its direction may have any length.
fn through_ball(origin: Vec3, direction: Vec3, radius: f32) -> Option<[f32; 2]> {
    let squared = direction.length_squared();
    let nearest = -origin.dot(direction) / squared;
    let inside = (radius * radius - (origin + direction * nearest).length_squared()) / squared;
    (inside >= 0.0).then(|| [nearest - inside.sqrt(), nearest + inside.sqrt()])
}

/// The distance and the normal. A ray that starts inside meets it at once, with a normal that faces the ray.
pub fn cast(ray: &Ray, solid: Solid, pose: &Pose) -> Option<(f32, Vec3)> {
    let back = pose.rotation.inverse();
    let (origin, direction) = (back * (ray.origin - pose.position), back * ray.direction);
    let rounded = |radius: f32, half: f32| {
        let outwards = |point: Vec3| point - Vec3::Y * point.y.clamp(-half, half);
        if outwards(origin).length() <= radius {
            return Some((0.0, -direction));
        }
        let side = through_ball(origin.with_y(0.0), direction.with_y(0.0), radius).filter(
            |[enters, _]| {
                origin.with_y(0.0).length() > radius
                    && (origin.y + direction.y * enters).abs() <= half
            },
        );
        let ends = [-half, half].map(|end| through_ball(origin - Vec3::Y * end, direction, radius));
        let ahead = ends
            .into_iter()
            .chain([side])
            .flatten()
            .filter(|&[enters, leaves]| enters + leaves >= 0.0);
        let distance = ahead
            .map(|[enters, _]| if enters > 0.0 { enters } else { 0.0 })
            .min_by(f32::total_cmp)?;
        Some((distance, outwards(origin + direction * distance).normalize_or(-direction)))
    };
    let (distance, normal) = match solid {
        Solid::Sphere { radius } => rounded(radius, 0.0)?,
        Solid::Capsule { radius, half_length } => rounded(radius, half_length)?,
        Solid::Plane if origin.y <= 0.0 => (0.0, -direction),
        Solid::Plane => (direction.y < 0.0).then(|| (-origin.y / direction.y, Vec3::Y))?,
        Solid::Cuboid { half_size } => {
            let (mut first, mut last) = ((0.0, -direction), f32::INFINITY);
            for axis in 0..3 {
                let way = direction[axis].signum();
                let [enters, leaves] = [-way, way]
                    .map(|side| (side * half_size[axis] - origin[axis]) / direction[axis]);
                first = if enters > first.0 { (enters, Vec3::AXES[axis] * -way) } else { first };
                last = if leaves < last { leaves } else { last };
            }
            (first.0 <= last).then_some(first)?
        }
    };
    distance.is_finite().then(|| (distance, pose.rotation * normal))
}
