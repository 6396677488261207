//! Culls entities, and packs them as a MultiMesh wants them.

use glam::{Affine3A, Mat3A, Mat4, Vec3A};
use swathe::prelude::*;
use swathe_sim::motion::{Heading, Position, Velocity};

use crate::Result;
use crate::simulation::{Look, Rgba};

/// Fewer blocks than this are not worth another thread.
const BLOCKS_PER_SHARE: usize = 16;

/// Where a mesh lies around its entity, which faces -Z.
pub struct Shape {
    pub offset: Affine3A,
    /// The corners of the mesh's own box.
    pub corners: [Vec3A; 2],
    /// The radius of a ball around the entity that holds it.
    pub reach: f32,
}

impl Shape {
    pub fn new(offset: Affine3A, corners @ [min, max]: [Vec3A; 2]) -> Self {
        let pick = |bits: usize| {
            Vec3A::new(corners[bits & 1].x, corners[bits >> 1 & 1].y, corners[bits >> 2].z)
        };
        let reach =
            (0..8).map(|bits| offset.transform_point3a(pick(bits)).length()).fold(0.0, f32::max);
        Self { offset, corners: [min.min(max), min.max(max)], reach }
    }
}

/// The transform of an entity. It faces its heading, or else the way that it moves.
#[inline(always)]
pub fn stance(at: Vec3, velocity: Vec3, heading: Option<Heading>, scale: f32) -> Affine3A {
    let ahead =
        Vec3A::from(heading.map_or(velocity, |heading| Vec3::new(heading.0.x, 0.0, heading.0.y)));
    let back = (-ahead).normalize_or(Vec3A::Z);
    let right = Vec3A::new(back.z, 0.0, -back.x).normalize_or(Vec3A::X);
    Affine3A {
        matrix3: Mat3A::from_cols(right, back.cross(right), back) * scale,
        translation: at.into(),
    }
}

pub struct View {
    /// A point is outside a plane if its product with the normal is greater than the number.
    pub planes: Vec<(Vec3, f32)>,
    /// The seconds by which the picture is behind the last tick.
    pub lag: f32,
    pub colors: bool,
    /// The sorted bits of the entities that are left out.
    pub hidden: Vec<u64>,
}

/// Some instances of one mesh, and the corners of a box around them.
#[derive(Clone)]
pub struct Part {
    pub floats: Vec<f32>,
    pub corners: [Vec3A; 2],
}

impl Part {
    pub const NOWHERE: [Vec3A; 2] = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];
}

/// What one thread packs: a part for each mesh, and the number of any mesh that is missing.
#[derive(Default)]
pub struct Share {
    pub parts: Vec<Part>,
    missing: Option<u32>,
}

type Drawn =
    (Entity, &'static Position, &'static Look, Option<&'static Velocity>, Option<&'static Heading>);

/// Fills the shares, in the order of iteration. It fails, after doing the rest, if an entity's mesh is missing.
pub fn pack(world: &mut World, shapes: &[Shape], view: &View, shares: &mut Vec<Share>) -> Result {
    let executor = world.executor().clone();
    let drawn = world.query::<Drawn>();
    let blocks: Vec<_> = drawn.slices().collect();
    let count = (blocks.len() / BLOCKS_PER_SHARE).clamp(1, executor.threads());
    shares.resize_with(count, Share::default);
    executor.for_each(shares, |number, share| {
        share.clear(shapes.len());
        for (entities, positions, looks, velocities, headings) in
            &blocks[blocks.len() * number / count..blocks.len() * (number + 1) / count]
        {
            for (row, entity) in entities.iter().enumerate() {
                let (Some(at), Some(look)) = (positions.get(row), looks.get(row)) else { break };
                let velocity =
                    velocities.as_ref().and_then(|all| all.get(row)).unwrap_or_default().0;
                let at = at.0 - velocity * view.lag;
                let Some(shape) = shapes.get(look.mesh as usize) else {
                    share.missing = Some(look.mesh);
                    continue;
                };
                let reach = shape.reach * look.scale.abs();
                let seen = (view.planes.iter()).fold((at * reach).is_finite(), |seen, plane| {
                    seen & (plane.0.dot(at) - plane.1 <= reach)
                });
                if seen && view.hidden.binary_search(&entity.to_bits()).is_err() {
                    let heading = headings.as_ref().and_then(|all| all.get(row));
                    let matrix = stance(at, velocity, heading, look.scale) * shape.offset;
                    share.parts[look.mesh as usize].push(
                        matrix,
                        view.colors.then_some(look.color),
                        at.into(),
                        reach,
                    );
                }
            }
        }
    });
    match shares.iter().find_map(|share| share.missing) {
        Some(mesh) => {
            Err(format!("a `Look.mesh` is {mesh}, and has to be below {}", shapes.len()).into())
        }
        None => Ok(()),
    }
}

impl Share {
    fn clear(&mut self, meshes: usize) {
        self.missing = None;
        self.parts.resize(meshes, Part { floats: Vec::new(), corners: Part::NOWHERE });
        for part in &mut self.parts {
            part.floats.clear();
            part.corners = Part::NOWHERE;
        }
    }
}

impl Part {
    #[inline(always)]
    fn push(&mut self, matrix: Affine3A, color: Option<Rgba>, at: Vec3A, reach: f32) {
        let rows = Mat4::from(matrix).transpose().to_cols_array();
        self.floats.extend_from_slice(&rows[..12]);
        if let Some(Rgba { r, g, b, a }) = color {
            self.floats.extend_from_slice(&[r, g, b, a]);
        }
        self.corners = [self.corners[0].min(at - reach), self.corners[1].max(at + reach)];
    }
}
