//! Meshes that bend with a rig.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use swathe::prelude::*;
use swathe_sim::animation::{Player, Rig};

use crate::{Error, Mesh, Result, Vertex};

/// How many moments of each clip are tried for a mesh's reach, and how many matrices that may take in all.
const MOMENTS: usize = 24;
const MAX_MATRICES: usize = 1 << 20;
/// For what lies between those moments, and for blends.
const MARGIN: f32 = 1.1;

/// The joints that move a vertex.
#[derive(Reflect, Pod, Zeroable, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Influence")]
#[repr(C)]
pub struct Influence {
    /// Their numbers among the rig's joints.
    pub joints: [u16; 4],
    /// The share of each. They are scaled to add up to 1.
    pub weights: [f32; 4],
}

impl Influence {
    /// That of one joint alone.
    pub const fn rigid(joint: u16) -> Self {
        Self { joints: [joint; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The weighted sum of its joints' skinning matrices.
    ///
    /// # Panics
    /// If one of them is missing.
    pub fn matrix(&self, skin: &[Affine]) -> Affine {
        let sum = |column: fn(&Affine) -> Vec3| {
            (0..4).map(|at| column(&skin[usize::from(self.joints[at])]) * self.weights[at]).sum()
        };
        Affine {
            x_axis: sum(|matrix| matrix.x_axis),
            y_axis: sum(|matrix| matrix.y_axis),
            z_axis: sum(|matrix| matrix.z_axis),
            translation: sum(|matrix| matrix.translation),
        }
    }
}

/// A vertex as skinning matrices take it, laid out for a vertex buffer.
#[derive(Pod, Zeroable, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[non_exhaustive]
pub struct BoundVertex {
    /// Where it is before skinning.
    pub position: [f32; 3],
    /// Its normal before skinning.
    pub normal: [f32; 3],
    /// What moves it.
    pub influence: Influence,
}

impl Mesh {
    /// A mesh that is drawn in the pose of its entity's [`Player`], or else of its parent's, or else at rest. Each
    /// vertex has an influence.
    pub fn skinned(
        vertices: Vec<Vertex>,
        triangles: Vec<[u32; 3]>,
        influences: &[Influence],
        rig: &Rig,
    ) -> Result<Self> {
        Self::bind(vertices, triangles, influences, &Moments::of(rig)?)
    }

    pub(crate) fn bind(
        mut vertices: Vec<Vertex>,
        triangles: Vec<[u32; 3]>,
        influences: &[Influence],
        Moments(moments): &Moments,
    ) -> Result<Self> {
        let refuse = |fault: String| Err(Error::Invalid(format!("a mesh {fault}")));
        if influences.len() != vertices.len() {
            return refuse(format!(
                "has {} vertices and {} influences",
                vertices.len(),
                influences.len()
            ));
        }
        let (rest, mut bound, mut boxes) = (&moments[0], Vec::new(), BTreeMap::new());
        for (number, (vertex, &Influence { mut joints, mut weights })) in
            vertices.iter_mut().zip(influences).enumerate()
        {
            let total: f32 = weights.iter().sum();
            if !(total.is_normal() && weights.iter().all(|&weight| weight >= 0.0)) {
                return refuse(format!("has the weights {weights:?} for vertex {number}"));
            }
            // Weights that were scaled before stay as they are.
            if (total - 1.0).abs() > 1e-6 {
                weights = weights.map(|weight| weight / total);
            }
            let position = Vec3::from(vertex.position);
            for (joint, weight) in joints.iter_mut().zip(weights) {
                if weight == 0.0 {
                    *joint = 0;
                } else if usize::from(*joint) >= rest.len() {
                    return refuse(format!(
                        "names joint {joint}, and its rig has only {}",
                        rest.len()
                    ));
                } else {
                    let [min, max] = boxes.entry(usize::from(*joint)).or_insert([position; 2]);
                    (*min, *max) = (min.min(position), max.max(position));
                }
            }
            let influence = Influence { joints, weights };
            bound.push(BoundVertex { position: vertex.position, normal: vertex.normal, influence });
            let matrix @ Affine { x_axis: x, y_axis: y, z_axis: z, .. } = influence.matrix(rest);
            let [a, b, c] = vertex.normal;
            vertex.normal =
                (y.cross(z) * a + z.cross(x) * b + x.cross(y) * c).normalize_or_zero().into();
            vertex.position = matrix.transform_point(position).into();
        }

        let mut mesh = Self::new(vertices, triangles)?;
        for (&joint, &[min, max]) in &boxes {
            for corner in 0..8 {
                let corner = Vec3::select([1, 2, 4].map(|bit| corner & bit == 0).into(), min, max);
                let reaches = moments
                    .iter()
                    .map(|skin| skin[joint].transform_point(corner).length() * MARGIN);
                mesh.radius = reaches.fold(mesh.radius, f32::max);
            }
        }
        (mesh.bound, mesh.joints) = (bound, boxes.last_key_value().map_or(0, |last| last.0 + 1));
        Ok(mesh)
    }

    /// One for each vertex of a skinned mesh, and otherwise none.
    pub fn bound_vertices(&self) -> &[BoundVertex] {
        &self.bound
    }

    /// How many skinning matrices it needs. That is 0 if it is not skinned.
    pub fn joints(&self) -> usize {
        self.joints
    }
}

/// A rig's skinning matrices at rest, and then at moments of its clips.
pub struct Moments(Vec<Vec<Affine>>);

impl Moments {
    pub fn of(rig: &Rig) -> Result<Self> {
        let wanted = rig.clips().len() * MOMENTS;
        let stride =
            (wanted * (rig.nodes().len() + rig.joints().len())).div_ceil(MAX_MATRICES).max(1);
        let players = (0..wanted).step_by(stride).map(|moment| {
            let (mut player, clip) = (Player::default(), moment / MOMENTS);
            let layer = player.play(clip as u32);
            layer.time =
                rig.clips()[clip].duration() * (moment % MOMENTS) as f32 / (MOMENTS - 1) as f32;
            layer.looping = false;
            player
        });
        let skins = [Player::default()].into_iter().chain(players).map(|player| rig.skin(&player));
        skins.collect::<Result<_, _>>().map(Self).map_err(|error| Error::Invalid(error.to_string()))
    }
}
