//! Where a ray, or a ball that goes along one, meets a solid.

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

/// The distance and the normal for a capsule along Y.
fn rounded(origin: Vec3, direction: Vec3, radius: f32, half: f32) -> Option<(f32, Vec3)> {
    let outwards = |point: Vec3| point - Vec3::Y * point.y.clamp(-half, half);
    if outwards(origin).length() <= radius {
        return Some((0.0, -direction));
    }
    let side =
        through_ball(origin.with_y(0.0), direction.with_y(0.0), radius).filter(|[enters, _]| {
            origin.with_y(0.0).length() > radius && (origin.y + direction.y * enters).abs() <= half
        });
    let ends = [-half, half].map(|end| through_ball(origin - Vec3::Y * end, direction, radius));
    let ahead =
        ends.into_iter().chain([side]).flatten().filter(|&[enters, leaves]| enters + leaves >= 0.0);
    let distance =
        ahead.map(|[enters, _]| if enters > 0.0 { enters } else { 0.0 }).min_by(f32::total_cmp)?;
    Some((distance, outwards(origin + direction * distance).normalize_or(-direction)))
}

fn cuboid(origin: Vec3, direction: Vec3, half_size: Vec3) -> Option<(f32, Vec3)> {
    let (mut first, mut last) = ((0.0, -direction), f32::INFINITY);
    for axis in 0..3 {
        let way = direction[axis].signum();
        let [enters, leaves] =
            [-way, way].map(|side| (side * half_size[axis] - origin[axis]) / direction[axis]);
        first = if enters > first.0 { (enters, Vec3::AXES[axis] * -way) } else { first };
        last = if leaves < last { leaves } else { last };
    }
    (first.0 <= last).then_some(first)
}

/// All within a radius of a box is three boxes, each longer along one axis, and a capsule along each edge.
fn rounded_cuboid(
    origin: Vec3,
    direction: Vec3,
    radius: f32,
    half_size: Vec3,
) -> Option<(f32, Vec3)> {
    cuboid(origin, direction, half_size + radius)?;
    let sides = Vec3::AXES.map(|axis| cuboid(origin, direction, half_size + axis * radius));
    let edges = (0..12).map(|edge| {
        // The axes are shifted round until the edge lies along Y.
        let shifted =
            |vector: Vec3, by: usize| Vec3::from([0, 1, 2].map(|axis| vector[(axis + by) % 3]));
        let (by, half) = (edge / 4, shifted(half_size, edge / 4));
        let middle = half * Vec3::new([-1.0, 1.0][edge % 2], 0.0, [-1.0, 1.0][edge / 2 % 2]);
        let (distance, normal) =
            rounded(shifted(origin, by) - middle, shifted(direction, by), radius, half.y)?;
        Some((distance, shifted(normal, 3 - by)))
    });
    edges.chain(sides).flatten().min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The distance and the normal. One that starts inside meets it at once, with a normal that faces the ray.
pub fn cast(ray: &Ray, ball: f32, solid: Solid, pose: &Pose) -> Option<(f32, Vec3)> {
    let back = pose.rotation.inverse();
    let (origin, direction) = (back * (ray.origin - pose.position), back * ray.direction);
    let (distance, normal) = match solid {
        Solid::Sphere { radius } => rounded(origin, direction, radius + ball, 0.0)?,
        Solid::Capsule { radius, half_length } => {
            rounded(origin, direction, radius + ball, half_length)?
        }
        Solid::Plane if origin.y <= ball => (0.0, -direction),
        Solid::Plane => (direction.y < 0.0).then(|| ((ball - origin.y) / direction.y, Vec3::Y))?,
        Solid::Cuboid { half_size } if ball > 0.0 => {
            rounded_cuboid(origin, direction, ball, half_size)?
        }
        Solid::Cuboid { half_size } => cuboid(origin, direction, half_size)?,
    };
    distance.is_finite().then(|| (distance, pose.rotation * normal))
}
