//! The mesh of the crowd's own figure: tubes around its bones.

use std::f32::consts::TAU;

use swathe::prelude::*;
use swathe_sim::animation::Rig;
use swathe_view::{Color, Figure, Influence, Material, Mesh, Vertex};

use crate::Result;

const SIDES: u32 = 7;
const SKIN: Color = Color::hex(0xd9a07c);
const HAIR: Color = Color::hex(0x3a2a22);
const TROUSERS: Color = Color::hex(0x39435c);
const SHOES: Color = Color::hex(0x1c1c22);

/// A level oval: the node that it is on, its height above that and how far it is ahead, its half width and depth, and
/// the share that the node's parent has in it.
struct Ring(u32, [f32; 2], [f32; 2], f32, Color);

struct Tubes<'a> {
    rig: &'a Rig,
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    influences: Vec<Influence>,
}

impl Tubes<'_> {
    /// The rings go from the top down, and both ends are closed.
    fn add(&mut self, rings: &[Ring]) {
        let first = self.vertices.len() as u32;
        for &Ring(node, [height, ahead], [width, depth], share, color) in rings {
            let centre = Vec3::new(0.0, height, ahead)
                - self.rig.joints()[node as usize].inverse_bind.translation;
            let parent = self.rig.nodes()[node as usize].parent.unwrap_or(node);
            for side in 0..SIDES {
                let (sin, cos) = (side as f32 * TAU / SIDES as f32).sin_cos();
                let mut vertex = Vertex::new(
                    centre + Vec3::new(sin * width, 0.0, cos * depth),
                    Vec3::ZERO,
                    Vec2::ZERO,
                );
                vertex.color = color;
                self.vertices.push(vertex);
                self.influences.push(Influence {
                    joints: [node as u16, parent as u16, 0, 0],
                    weights: [1.0 - share, share, 0.0, 0.0],
                });
            }
        }
        let last = self.vertices.len() as u32 - SIDES;
        for here in first..last {
            let next = here - (here - first) % SIDES + (here - first + 1) % SIDES;
            self.triangles.extend([[here, here + SIDES, next + SIDES], [here, next + SIDES, next]]);
        }
        for side in 1..SIDES - 1 {
            self.triangles.extend([
                [first, first + side, first + side + 1],
                [last, last + side + 1, last + side],
            ]);
        }
    }
}

/// The first part is the shirt, which is white and so takes a tint.
pub fn figure() -> Result<Figure> {
    let (rig, white) = (crate::demos::person::rig()?, Color::WHITE);
    let [mut shirt, mut body] = [(); 2].map(|()| Tubes {
        rig: &rig,
        vertices: Vec::new(),
        triangles: Vec::new(),
        influences: Vec::new(),
    });
    shirt.add(&[
        Ring(1, [0.3, 0.0], [0.07, 0.06], 0.0, white),
        Ring(1, [0.23, 0.0], [0.21, 0.11], 0.0, white),
        Ring(1, [0.0, 0.0], [0.16, 0.115], 0.4, white),
        Ring(0, [0.02, 0.0], [0.17, 0.115], 0.0, white),
    ]);
    body.add(&[
        Ring(0, [0.02, 0.0], [0.165, 0.11], 0.0, TROUSERS),
        Ring(0, [-0.12, 0.0], [0.15, 0.1], 0.0, TROUSERS),
    ]);
    body.add(&[
        Ring(2, [0.27, 0.0], [0.06, 0.065], 0.0, HAIR),
        Ring(2, [0.2, 0.0], [0.105, 0.115], 0.0, HAIR),
        Ring(2, [0.17, 0.0], [0.1, 0.115], 0.0, SKIN),
        Ring(2, [0.05, 0.015], [0.08, 0.095], 0.0, SKIN),
        Ring(2, [-0.04, 0.0], [0.04, 0.04], 0.5, SKIN),
    ]);
    for arm in [3, 9] {
        let [forearm, hand, thigh, shin, foot] = [1, 2, 3, 4, 5].map(|after| arm + after);
        shirt.add(&[
            Ring(arm, [0.04, 0.0], [0.055; 2], 0.3, white),
            Ring(forearm, [0.02, 0.0], [0.05; 2], 0.7, white),
        ]);
        body.add(&[
            Ring(forearm, [0.02, 0.0], [0.044; 2], 0.7, SKIN),
            Ring(forearm, [-0.06, 0.0], [0.044; 2], 0.0, SKIN),
            Ring(hand, [-0.09, 0.0], [0.03, 0.04], 0.0, SKIN),
        ]);
        body.add(&[
            Ring(thigh, [0.0; 2], [0.08, 0.095], 0.4, TROUSERS),
            Ring(shin, [0.0; 2], [0.062, 0.068], 0.5, TROUSERS),
            Ring(foot, [0.02, 0.0], [0.045; 2], 0.6, TROUSERS),
            Ring(foot, [-0.03, 0.04], [0.05, 0.11], 0.0, SHOES),
            Ring(foot, [-0.08, 0.05], [0.055, 0.135], 0.0, SHOES),
        ]);
    }
    let [shirt, body] = [shirt, body]
        .map(|tubes| Mesh::skinned(tubes.vertices, tubes.triangles, &tubes.influences, &rig));
    Ok(Figure::new([shirt?, body?].map(|mesh| (mesh, Material::colored(white))), rig))
}
