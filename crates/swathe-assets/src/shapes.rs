//! The built-in meshes.

use std::f32::consts::{PI, TAU};

use swathe::prelude::*;

use crate::{Material, Mesh, Model, Vertex};

/// A built-in mesh. Each fills a cube of side 1 around its origin as far as it can. Y is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A cube.
    Cube,
    /// A ball, with four levels of detail.
    Sphere,
    /// A cylinder along Y, with three.
    Cylinder,
    /// A cone that points up, with three.
    Cone,
    /// A square that faces positive Z.
    Square,
    /// Two swept wings that point along positive X, for birds and fish.
    Dart,
}

impl Shape {
    /// A model of it in the plain material.
    #[inline(always)]
    pub const fn model(self) -> Model {
        let (mesh, radius, coarser) = match self {
            Self::Cube => (0, 0.867, 0),
            Self::Sphere => (1, 0.501, 3),
            Self::Cylinder => (5, 0.708, 2),
            Self::Cone => (8, 0.708, 2),
            Self::Square => (11, 0.708, 0),
            Self::Dart => (12, 0.708, 0),
        };
        Model::new(mesh, Material::PLAIN, radius).with_coarser(coarser, 18.0)
    }
}

#[derive(Default)]
struct Builder(Vec<Vertex>, Vec<[u32; 3]>);

impl Builder {
    fn square(mut self, centre: Vec3, right: Vec3, up: Vec3) -> Self {
        let first = self.0.len() as u32;
        self.0.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].map(|[u, v]| {
            Vertex::new(
                centre + right * (u - 0.5) + up * (0.5 - v),
                right.cross(up),
                Vec2::new(u, v),
            )
        }));
        self.1.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| first + corner)));
        self
    }

    /// Turns an outline about Y. It runs from the top down, and each point has a distance from the axis, a height
    /// and a normal. Equal neighbours make a crease. A flat end gets the texture as seen from above.
    fn lathe(sides: u32, outline: &[([f32; 2], [f32; 2])]) -> Self {
        let mut mesh = Self::default();
        for (ring, &(point, normal)) in outline.iter().enumerate() {
            for side in 0..=sides {
                let (u, here) = (side as f32 / sides as f32, mesh.0.len() as u32);
                let (sin, cos) = (u * TAU).sin_cos();
                let turned = |[out, up]: [f32; 2]| Vec3::new(out * sin, up, out * cos);
                mesh.0.push(Vertex::new(
                    turned(point),
                    turned(normal).normalize(),
                    if outline.iter().filter(|other| other.1 == normal).count() > 1
                        && normal[0] == 0.0
                    {
                        Vec2::new(turned(point).x, turned(point).z) + 0.5
                    } else {
                        Vec2::new(u, 0.5 - point[1])
                    },
                ));
                if ring > 0 && side < sides && outline[ring - 1].0 != point {
                    let above = here - sides - 1;
                    mesh.1.extend((point[0] > 1e-4).then_some([above, here, here + 1]));
                    mesh.1.extend((outline[ring - 1].0[0] > 1e-4).then_some([
                        above,
                        here + 1,
                        above + 1,
                    ]));
                }
            }
        }
        mesh
    }

    fn sphere(rings: u32) -> Self {
        let point = |ring| {
            let (out, up) = (ring as f32 / rings as f32 * PI).sin_cos();
            ([out * 0.5, up * 0.5], [out, up])
        };
        Self::lathe(2 * rings, &(0..=rings).map(point).collect::<Vec<_>>())
    }
}

/// By the numbers that [`Shape::model`] gives.
pub fn meshes() -> Vec<Mesh> {
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    let faces = [(x, y), (-x, y), (z, y), (-z, y), (x, z), (x, -z)];
    let mut all = vec![faces.into_iter().fold(Builder::default(), |cube, (right, up)| {
        cube.square(right.cross(up) * 0.5, right, up)
    })];
    all.extend([14, 8, 5, 3].map(Builder::sphere));

    let (up, out, slope, down) = ([0.0, 1.0], [1.0, 0.0], [2.0, 1.0], [0.0, -1.0]);
    let (tip, rim, foot, base) = ([0.0, 0.5], [0.5, 0.5], [0.5, -0.5], [0.0, -0.5]);
    let cylinder = [(tip, up), (rim, up), (rim, out), (foot, out), (foot, down), (base, down)];
    for outline in [&cylinder[..], &[(tip, slope), (foot, slope), (foot, down), (base, down)]] {
        all.extend([28, 12, 6].map(|sides| Builder::lathe(sides, outline)));
    }
    all.push(Builder::default().square(Vec3::ZERO, x, y));

    let dart = [[0.5, 0.0, 0.0], [-0.25, -0.12, 0.0], [-0.5, 0.12, -0.36], [-0.5, 0.12, 0.36]];
    let dart = dart
        .map(|[x, y, z]| Vertex::new(Vec3::new(x, y, z), Vec3::ZERO, Vec2::new(x + 0.5, z + 0.5)));
    all.push(Builder(dart.to_vec(), vec![[0, 2, 1], [0, 1, 3]]));
    all.into_iter()
        .map(|mesh| Mesh::new(mesh.0, mesh.1).expect("a built-in shape is valid"))
        .collect()
}
