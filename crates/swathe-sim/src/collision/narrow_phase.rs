//! The narrow phase: where two solids touch.
//!
//! Each function gives the deepest point first, and gives no point whose gap is more than a margin.

use swathe::prelude::*;

use super::boxes::{box_box, capsule_box, sphere_box};
use super::shape::Solid;
use crate::Pose;

/// The square of the sine below which two lines count as parallel.
pub const PARALLEL: f32 = 1e-10;
/// A capsule that lies along another within this, likewise, gets a point at each end of what they share.
const ALONGSIDE: f32 = 0.01;

#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// Half way between the two surfaces.
    pub point: Vec3,
    /// From the first solid to the second.
    pub normal: Vec3,
    pub depth: f32,
}

/// A segment, by its middle, its direction and half its length.
#[derive(Clone, Copy)]
pub struct Core {
    pub middle: Vec3,
    pub axis: Vec3,
    pub half: f32,
}

impl Core {
    #[inline(always)]
    pub fn new(pose: &Pose, half: f32) -> Self {
        Self { middle: pose.position, axis: pose.rotation * Vec3::Y, half }
    }

    #[inline(always)]
    pub fn at(&self, along: f32) -> Vec3 {
        self.middle + self.axis * along
    }

    /// How far along it the nearest point to another is.
    #[inline(always)]
    pub fn nearest(&self, point: Vec3) -> f32 {
        self.limit((point - self.middle).dot(self.axis))
    }

    #[inline(always)]
    pub fn limit(&self, along: f32) -> f32 {
        if along > self.half {
            self.half
        } else if along > -self.half {
            along
        } else {
            -self.half
        }
    }
}

/// Two balls. If they are too near for a direction, `apart` gives one.
#[inline(always)]
pub fn balls(
    (a, radius_a): (Vec3, f32),
    (b, radius_b): (Vec3, f32),
    least: f32,
    apart: impl FnOnce() -> Vec3,
) -> Touch {
    let distance = (b - a).length();
    let normal = if distance > least { (b - a) * (1.0 / distance) } else { apart() };
    let depth = radius_a + radius_b - distance;
    Touch { point: a + normal * (radius_a - 0.5 * depth), normal, depth }
}

/// Gives the points at which two solids touch. The kind of the first may not come after that of the second.
pub fn touches(
    (a, at_a): (Solid, &Pose),
    (b, at_b): (Solid, &Pose),
    margin: f32,
    mut found: impl FnMut(Touch),
) {
    // Working around the first keeps the precision far from the origin.
    let (origin, at_b) =
        (at_a.position, &Pose { position: at_b.position - at_a.position, ..*at_b });
    let at_a = &Pose { position: Vec3::ZERO, ..*at_a };
    let mut give = |touch: Touch| {
        if touch.depth >= -margin {
            found(Touch { point: touch.point + origin, ..touch });
        }
    };
    let up = || at_b.rotation * Vec3::Y;
    let on_plane = |centre: Vec3, radius: f32| {
        let depth = radius - (centre - at_b.position).dot(up());
        Touch { point: centre - up() * (radius - 0.5 * depth), normal: -up(), depth }
    };
    match (a, b) {
        (Solid::Sphere { radius }, Solid::Sphere { radius: other }) => {
            give(balls((Vec3::ZERO, radius), (at_b.position, other), 1e-18, || Vec3::Y))
        }
        (Solid::Sphere { radius }, Solid::Capsule { radius: other, half_length }) => capsules(
            (Core { middle: Vec3::ZERO, axis: up(), half: 0.0 }, radius),
            (Core::new(at_b, half_length), other),
            give,
        ),
        (
            Solid::Capsule { radius, half_length },
            Solid::Capsule { radius: other, half_length: half },
        ) => capsules((Core::new(at_a, half_length), radius), (Core::new(at_b, half), other), give),
        (Solid::Sphere { radius }, Solid::Plane) => give(on_plane(Vec3::ZERO, radius)),
        (Solid::Capsule { radius, half_length }, Solid::Plane) => {
            let core = Core::new(at_a, half_length);
            let lower = if core.axis.dot(up()) > 0.0 { -half_length } else { half_length };
            [lower, -lower]
                .into_iter()
                .take(1 + usize::from(half_length > 0.0))
                .for_each(|end| give(on_plane(core.at(end), radius)));
        }
        (Solid::Cuboid { half_size }, Solid::Plane) => {
            let corner = |bits: usize| {
                half_size
                    * Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))
            };
            let mut corners: [_; 8] =
                std::array::from_fn(|bits| on_plane(at_a.rotation * corner(bits), 0.0));
            corners.sort_by(|a, b| b.depth.total_cmp(&a.depth));
            corners.into_iter().take(4).for_each(give);
        }
        (_, Solid::Cuboid { half_size }) => {
            let back = at_b.rotation.inverse();
            let local = Pose { position: back * -at_b.position, rotation: back * at_a.rotation };
            let mut give = |touch: Touch| {
                give(Touch {
                    point: at_b.position + at_b.rotation * touch.point,
                    normal: at_b.rotation * touch.normal,
                    ..touch
                })
            };
            match a {
                Solid::Sphere { radius } => give(sphere_box(local.position, radius, half_size)),
                Solid::Capsule { radius, half_length } => {
                    capsule_box(Core::new(&local, half_length), radius, half_size, margin, give)
                }
                Solid::Cuboid { half_size: own } => box_box(&local, own, half_size, margin, give),
                Solid::Plane => {}
            }
        }
        _ => {}
    }
}

/// How far along each of two segments their nearest points are.
#[inline(always)]
pub fn nearest_points(a: &Core, b: &Core) -> (f32, f32) {
    let (across, offset) = (a.axis.cross(b.axis), b.middle - a.middle);
    let squared = across.length_squared();
    let first =
        if squared > PARALLEL { a.limit(offset.cross(b.axis).dot(across) / squared) } else { 0.0 };
    let second = b.nearest(a.at(first));
    (a.nearest(b.at(second)), second)
}

fn capsules((a, radius_a): (Core, f32), (b, radius_b): (Core, f32), mut give: impl FnMut(Touch)) {
    let (across, (first, second)) = (a.axis.cross(b.axis), nearest_points(&a, &b));
    let least = 1e-5 * (a.half + b.half) + 1e-18;
    let apart = || {
        if across.length_squared() > PARALLEL {
            across.normalize()
        } else {
            b.axis.any_orthonormal_vector()
        }
    };
    let deepest = balls((a.at(first), radius_a), (b.at(second), radius_b), least, apart);
    give(deepest);
    if across.length_squared() < ALONGSIDE && a.half > 0.0 && b.half > 0.0 {
        for end in [-b.half, b.half].map(|end| a.nearest(b.at(end))) {
            if (end - first).abs() > 0.1 * a.half.min(b.half) {
                give(balls(
                    (a.at(end), radius_a),
                    (b.at(b.nearest(a.at(end))), radius_b),
                    least,
                    || deepest.normal,
                ));
            }
        }
    }
}
