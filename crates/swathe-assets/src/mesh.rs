//! Triangles.

use bytemuck::{Pod, Zeroable};
use swathe::prelude::*;

use crate::{BoundVertex, Color, Error, Result};

/// A corner of a [`Mesh`].
#[derive(Reflect, Pod, Zeroable, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Vertex")]
#[repr(C)]
#[non_exhaustive]
pub struct Vertex {
    /// Where it is.
    pub position: [f32; 3],
    /// The direction that the surface faces. If it is zero, each triangle is flat.
    pub normal: [f32; 3],
    /// Its place in the texture, from 0 at the top left to 1.
    pub uv: [f32; 2],
    /// What the material's colour is multiplied by.
    pub color: Color,
}

impl Vertex {
    /// A white one.
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self {
            position: position.into(),
            normal: normal.into(),
            uv: uv.into(),
            color: Color::WHITE,
        }
    }
}

/// Triangles, whose corners go round counter-clockwise as seen from the front.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    pub(crate) radius: f32,
    pub(crate) bound: Vec<BoundVertex>,
    pub(crate) joints: usize,
}

impl Mesh {
    /// The most vertices, and the most triangles.
    pub const MAX_LEN: usize = 1 << 22;

    /// Each triangle has the places of three vertices.
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        let (count, max) = (vertices.len(), Self::MAX_LEN);
        let distances = vertices.iter().map(|vertex| Vec3::from(vertex.position).length());
        let fault = if triangles.is_empty() {
            "has no triangles".into()
        } else if count.max(triangles.len()) > max {
            format!("has more than {max} vertices or triangles")
        } else if let Some(stray) =
            triangles.as_flattened().iter().find(|&&corner| corner as usize >= count)
        {
            format!("names vertex {stray}, and has only {count}")
        } else if let Some(stray) = distances.clone().position(|distance| !distance.is_finite()) {
            format!("has no finite position for vertex {stray}")
        } else {
            return Ok(Self {
                radius: distances.fold(0.0, f32::max),
                vertices,
                triangles,
                bound: Vec::new(),
                joints: 0,
            });
        };
        Err(Error::Invalid(format!("a mesh {fault}")))
    }

    /// Its vertices. Those of a [skinned](Self::skinned) mesh are at rest.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Its triangles.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// How far it reaches from its origin, in any clip.
    pub fn radius(&self) -> f32 {
        self.radius
    }
}
