//! What a camera sees, packed for instanced drawing. It needs no GPU, and suits any engine.
//!
//! ```
//! use swathe::math::glam::Mat4;
//! use swathe::prelude::*;
//! use swathe_sim::transform::{self, Transform};
//! use swathe_sim::visibility::{self, Batches, Model, Viewpoint};
//!
//! let mut world = World::new();
//! world.spawn_batch((0..100).map(|x| (Transform::from_translation(Vec3::X * x as f32), Model::new(7, 1, 0.25))));
//! world.insert_resource(Viewpoint::new(Mat4::from_scale(Vec3::splat(0.1)), Vec3::ZERO));
//! world.insert_resource(Batches::default());
//! world.run(transform::systems())?;
//! Schedule::new().transient().add(visibility::batch()).run(&mut world)?;
//!
//! let batch = world.resource::<Batches>()?.iter().next().unwrap();
//! assert_eq!((batch.mesh, batch.material, batch.len()), (7, 1, 11));
//! # Ok::<(), swathe::Error>(())
//! ```

mod batches;
mod color;
mod pack;
mod show;

pub use batches::{Batch, Batches, Instance};
pub use color::Color;
pub use pack::batch;
pub use show::{Canvas, show, show_resource};
use swathe::math::glam::{Mat4, Vec4};
use swathe::prelude::*;

use crate::transform::Transform;

/// What to draw for an entity. What the numbers of meshes and materials stand for is up to the renderer.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Model", require(Transform))]
#[non_exhaustive]
pub struct Model {
    /// The mesh at full detail.
    pub mesh: u32,
    /// The material.
    pub material: u32,
    /// What the material's colour is multiplied by.
    pub tint: Color,
    /// The radius of a ball around the mesh's origin that holds it.
    pub radius: f32,
    /// How many coarser meshes there are, up to 3. They have the numbers after `mesh`.
    pub coarser: u32,
    /// The distance at which the first of those takes over, at a scale of 1. Each next one does at twice that.
    pub detail_distance: f32,
}

impl Model {
    /// A model with one level of detail.
    pub const fn new(mesh: u32, material: u32, radius: f32) -> Self {
        Self { mesh, material, tint: Color::WHITE, radius, coarser: 0, detail_distance: 0.0 }
    }

    /// The same with some coarser meshes, the first of which takes over at a distance.
    #[inline(always)]
    #[must_use]
    pub const fn with_coarser(self, coarser: u32, detail_distance: f32) -> Self {
        Self { coarser, detail_distance, ..self }
    }

    /// The same with another material.
    #[inline(always)]
    #[must_use]
    pub const fn with_material(self, material: u32) -> Self {
        Self { material, ..self }
    }

    /// The same with another tint.
    #[inline(always)]
    #[must_use]
    pub const fn with_tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }
}

impl Default for Model {
    fn default() -> Self {
        Self::new(0, 0, 1.0)
    }
}

/// Keeps an entity from being drawn. Its children still are.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Hidden")]
pub struct Hidden;

/// Where the camera is and what it can see, as a transient resource.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Viewpoint", transient)]
pub struct Viewpoint {
    planes: [(Vec3, f32); 6],
    eye: Vec3,
}

impl Viewpoint {
    /// From a matrix that takes the world to clip space with depths from 0 to 1, in either direction. The far
    /// plane may be infinitely far. Levels of detail go by the distance from `eye`.
    pub fn new(view_projection: Mat4, eye: Vec3) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        let plane = |plane: Vec4| match plane.truncate().length() {
            0.0 => (Vec3::ZERO, f32::MAX),
            length => (plane.truncate() / length, plane.w / length),
        };
        Self { planes: [w + x, w - x, w + y, w - y, z, w - z].map(plane), eye }
    }

    /// The same, but it also takes in whatever would be in view if it moved by up to `offset`, such as what casts a shadow into the view.
    #[must_use]
    pub fn swept(self, offset: Vec3) -> Self {
        let planes = self.planes.map(|(normal, at)| (normal, at + normal.dot(offset).max(0.0)));
        Self { planes, ..self }
    }

    /// The planes of the frustum. Each has a normal that points inwards, and what to add to a point's dot product with
    /// that to get how far inside it is.
    pub fn planes(&self) -> [(Vec3, f32); 6] {
        self.planes
    }

    /// The mesh to draw for a model at this matrix, or `None` if its ball is outside a plane of the frustum or
    /// its place is not finite.
    #[inline(always)]
    pub fn mesh(&self, model: &Model, matrix: &Affine) -> Option<u32> {
        let (seen, level) = self.judge(matrix, model.radius, model.coarser, model.detail_distance);
        seen.then_some(model.mesh.wrapping_add(level))
    }

    /// Whether it is seen, and its level of detail. It has no branch.
    #[inline(always)]
    fn judge(
        &self,
        matrix: &Affine,
        radius: f32,
        coarser: u32,
        detail_distance: f32,
    ) -> (bool, u32) {
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let [x, y, z] = [
            matrix.x_axis.length_squared(),
            matrix.y_axis.length_squared(),
            matrix.z_axis.length_squared(),
        ];
        let scale = larger(larger(x, y), z).sqrt();
        let distance_squared = (matrix.translation - self.eye).length_squared();
        let mut seen = distance_squared < f32::INFINITY;
        for (normal, offset) in self.planes {
            seen &= normal.dot(matrix.translation) + offset >= -radius * scale;
        }
        let first = (detail_distance * scale) * (detail_distance * scale);
        let passed = |times: f32| u32::from(distance_squared >= first * times);
        (seen, coarser.min(passed(1.0) + passed(4.0) + passed(16.0)))
    }
}
