//! Makes rapier's shape for a collider at a scale. Rapier gets only measures and indices that have been checked.

use rapier3d::parry::shape::{Ball, Capsule, Cone, Cylinder};
use rapier3d::prelude::{SharedShape, TriMeshFlags};
use swathe::prelude::*;
use swathe_sim::{Error, Result};
use twox_hash::XxHash3_64;

use crate::check::{Bounds, DISTANCE, OFFSET, SIZE, require};
use crate::components::{Collider, TriMesh};
use crate::place::is_even;

/// The sides of the hull that stands for a round shape at an uneven scale.
const SIDES: u32 = 20;

/// A hash of all that [`build`] depends on. Saves hold it.
pub fn digest(collider: &Collider, scale: Vec3) -> u64 {
    let measures = |a: f32, b: f32, c: f32| [a, b, c].map(|measure| measure.to_bits().into());
    let (kind, [a, b, c]) = match *collider {
        Collider::Ball { radius } => (0, measures(radius, 0.0, 0.0)),
        Collider::Cuboid { half_extents: half } => (1, measures(half.x, half.y, half.z)),
        Collider::Capsule { half_height, radius } => (2, measures(half_height, radius, 0.0)),
        Collider::Cylinder { half_height, radius } => (3, measures(half_height, radius, 0.0)),
        Collider::Cone { half_height, radius } => (4, measures(half_height, radius, 0.0)),
        Collider::ConvexHull(ref mesh) => (5, [mesh.digest(), 0, 0]),
        Collider::TriMesh(ref mesh) => (6, [mesh.digest(), 0, 0]),
    };
    let [x, y, z] = measures(scale.x, scale.y, scale.z);
    XxHash3_64::oneshot([kind, a, b, c, x, y, z].map(u64::to_le_bytes).as_flattened())
}

pub fn build(collider: &Collider, scale: Vec3) -> Result<SharedShape> {
    let size = scale.abs();
    let (even, round) = (is_even(size), is_even(size.with_y(size.x)));
    let across = |radius: f32| SIZE.number("Collider.radius, to scale,", radius * size.x);
    let along = |half: f32, bounds: &Bounds| {
        bounds.number("Collider.half_height, to scale,", half * size.y)
    };
    match *collider {
        Collider::Cuboid { half_extents } => {
            let half = SIZE.vector("Collider.half_extents, to scale,", half_extents * size)?;
            Ok(SharedShape::cuboid(half.x, half.y, half.z))
        }
        Collider::Ball { radius } => match across(radius)? {
            radius if even => Ok(SharedShape::ball(radius)),
            _ => hull(&Ball::new(radius).to_trimesh(SIDES, SIDES / 2).0, scale),
        },
        Collider::Capsule { half_height, radius } => {
            match (along(half_height, &DISTANCE)?, across(radius)?) {
                (0.0, radius) if even => Ok(SharedShape::ball(radius)),
                (half_height, radius) if even => Ok(SharedShape::capsule_y(half_height, radius)),
                _ => {
                    hull(&Capsule::new_y(half_height, radius).to_trimesh(SIDES, SIDES / 2).0, scale)
                }
            }
        }
        Collider::Cylinder { half_height, radius } => {
            match (along(half_height, &SIZE)?, across(radius)?) {
                (half_height, radius) if round => Ok(SharedShape::cylinder(half_height, radius)),
                _ => hull(&Cylinder::new(half_height, radius).to_trimesh(SIDES).0, scale),
            }
        }
        Collider::Cone { half_height, radius } => {
            match (along(half_height, &SIZE)?, across(radius)?) {
                (half, radius) if round && scale.y > 0.0 => Ok(SharedShape::cone(half, radius)),
                _ => hull(&Cone::new(half_height, radius).to_trimesh(SIDES).0, scale),
            }
        }
        Collider::ConvexHull(ref mesh) => hull(mesh.vertices(), scale),
        Collider::TriMesh(ref mesh) => triangles(mesh, scale),
    }
}

fn scaled(points: &[Vec3], scale: Vec3) -> Result<Vec<Vec3>> {
    points.iter().map(|&at| OFFSET.vector("a vertex of Collider, to scale,", at * scale)).collect()
}

fn hull(points: &[Vec3], scale: Vec3) -> Result<SharedShape> {
    let points = scaled(points, scale)?;
    let hull = is_solid(&points).then(|| SharedShape::convex_hull(&points)).flatten();
    hull.ok_or_else(|| Error::Invalid {
        setting: "the hull of Collider",
        value: "flat".into(),
        expected: "around four points that are not in one plane",
    })
}

/// Whether some points reach well out of any plane. Parry's hull can panic on those that do not.
fn is_solid(points: &[Vec3]) -> bool {
    let mut offsets = Vec::from_iter(points.iter().map(|&at| at - points[0]));
    let reaches = [(); 3].map(|()| {
        let lengths = |a: &Vec3, b: &Vec3| a.length_squared().total_cmp(&b.length_squared());
        let furthest = offsets.iter().copied().max_by(lengths).unwrap_or_default();
        let axis = furthest.normalize_or_zero();
        offsets.iter_mut().for_each(|offset| *offset -= axis * offset.dot(axis));
        furthest.length()
    });
    reaches[2] > 1e-5 * reaches[0]
}

fn triangles(mesh: &TriMesh, scale: Vec3) -> Result<SharedShape> {
    let (vertices, mut indices) = (scaled(mesh.vertices(), scale)?, mesh.indices().to_vec());
    for &index in indices.as_flattened() {
        let holds = (index as usize) < vertices.len();
        require(holds, "an index of Collider", index, "less than the number of vertices")?;
    }
    indices.retain(|triangle| {
        let [a, b, c] = triangle.map(|index| vertices[index as usize]);
        (b - a).cross(c - a) != Vec3::ZERO
    });
    if scale.element_product() < 0.0 {
        indices.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    }
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
    SharedShape::trimesh_with_flags(vertices, indices, flags).map_err(|_| Error::Invalid {
        setting: "the mesh of Collider",
        value: "empty".into(),
        expected: "at least one triangle with an area",
    })
}
