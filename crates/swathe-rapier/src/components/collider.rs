//! A shape, and the optional components that say what it is made of and what it meets.

use std::sync::{Arc, OnceLock};

use swathe::prelude::*;
use swathe_sim::transform::Transform;
use twox_hash::XxHash3_64;

/// A shape about an entity's origin, at its scale. It is part of the nearest [`RigidBody`](crate::RigidBody) on the entity or
/// above it, and without one is fixed.
///
/// Scenes call it `RapierCollider`, so that `Collider` goes on meaning that of `swathe-sim`.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "swathe::rapier::RapierCollider", require(Transform))]
#[allow(missing_docs, reason = "the fields are the usual measures")]
#[non_exhaustive]
pub enum Collider {
    /// A sphere.
    Ball { radius: f32 },
    /// A box.
    Cuboid { half_extents: Vec3 },
    /// All within `radius` of a segment along Y.
    Capsule { half_height: f32, radius: f32 },
    /// A cylinder along Y.
    Cylinder { half_height: f32, radius: f32 },
    /// A cone whose tip is up.
    Cone { half_height: f32, radius: f32 },
    /// The least convex solid around a mesh's vertices.
    ConvexHull(Arc<TriMesh>),
    /// Triangles, which are solid from both sides and have no inside. It is meant for what is not dynamic.
    TriMesh(Arc<TriMesh>),
}

impl Collider {
    /// A sphere.
    pub fn ball(radius: f32) -> Self {
        Self::Ball { radius }
    }

    /// A box, from half of each side.
    pub fn cuboid(x: f32, y: f32, z: f32) -> Self {
        Self::Cuboid { half_extents: Vec3::new(x, y, z) }
    }

    /// An upright capsule. Its caps add to the height.
    pub fn capsule_y(half_height: f32, radius: f32) -> Self {
        Self::Capsule { half_height, radius }
    }

    /// An upright cylinder.
    pub fn cylinder(half_height: f32, radius: f32) -> Self {
        Self::Cylinder { half_height, radius }
    }

    /// A cone whose tip is up.
    pub fn cone(half_height: f32, radius: f32) -> Self {
        Self::Cone { half_height, radius }
    }

    /// The least convex solid around some points. Clones share them.
    pub fn convex_hull(points: Vec<Vec3>) -> Self {
        Self::ConvexHull(TriMesh::new(points, Vec::new()))
    }

    /// Triangles, as three places in `vertices` each. Clones share them.
    pub fn trimesh(vertices: Vec<Vec3>, indices: Vec<[u32; 3]>) -> Self {
        Self::TriMesh(TriMesh::new(vertices, indices))
    }
}

/// The vertices and triangles of a [`Collider`]. They never change: make another collider.
#[derive(Reflect, Clone, Debug)]
#[reflect(name = "swathe::rapier::TriMesh")]
pub struct TriMesh {
    vertices: Vec<Vec3>,
    indices: Vec<[u32; 3]>,
    #[reflect(transient)]
    digest: OnceLock<u64>,
}

impl TriMesh {
    fn new(vertices: Vec<Vec3>, indices: Vec<[u32; 3]>) -> Arc<Self> {
        Arc::new(Self { vertices, indices, digest: OnceLock::new() })
    }

    /// The corners.
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The triangles. A hull has none.
    pub fn indices(&self) -> &[[u32; 3]] {
        &self.indices
    }

    /// A hash of the contents, so that a tick need not compare them.
    pub(crate) fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| {
            let corners = self.vertices.iter().flat_map(|at| at.to_array().map(f32::to_bits));
            let words = corners.chain(self.indices.iter().flatten().copied());
            let bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
            XxHash3_64::oneshot_with_seed(self.vertices.len() as u64, &bytes)
        })
    }
}

impl PartialEq for TriMesh {
    fn eq(&self, other: &Self) -> bool {
        self.vertices == other.vertices && self.indices == other.indices
    }
}

/// A collider's coefficient of friction, which is 0.5 without this. A contact takes the mean of its two.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::rapier::Friction")]
pub struct Friction(pub f32);

/// How much a collider bounces, up to 1. It is 0 without this. A contact takes the mean of its two.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::rapier::Restitution")]
pub struct Restitution(pub f32);

/// A collider's mass for each unit of volume. Without this it is 1, or 0 for a [`Sensor`].
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::rapier::ColliderDensity")]
pub struct ColliderDensity(pub f32);

/// Makes a collider send events and stop nothing. What crosses it within one tick is missed.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "swathe::rapier::Sensor")]
pub struct Sensor;

/// Masks of 32 groups. Two colliders meet if each is a member of a group in the other's filter. The default has them all.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "swathe::rapier::CollisionGroups")]
pub struct CollisionGroups {
    /// The groups that it is in.
    pub memberships: u32,
    /// The groups that it meets.
    pub filter: u32,
}

impl Default for CollisionGroups {
    fn default() -> Self {
        Self { memberships: !0, filter: !0 }
    }
}
