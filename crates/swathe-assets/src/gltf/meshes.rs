//! Gathers a scene's triangles by material.

use std::collections::BTreeMap;

use gltf::Semantic;
use gltf::accessor::DataType::{F32, I8, I16, U8, U16, U32};
use gltf::accessor::Dimensions;
use gltf::mesh::Mode;
use swathe::math::glam::{Mat3, Mat4};
use swathe::prelude::*;

use super::Warnings;
use super::materials::{from_linear, mapping};
use super::skeleton::{Bond, Skeleton};
use super::source::{Fault, Source};
use crate::{Influence, Mesh, Vertex};

/// The triangles that have one material, and either all move or all do not.
pub struct Heap<'a> {
    pub material: gltf::Material<'a>,
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub influences: Vec<Influence>,
}

pub fn heaps<'a>(
    source: &'a Source,
    skeleton: &mut Skeleton,
    warnings: &mut Warnings,
) -> Fault<Vec<Heap<'a>>> {
    let document = &source.document;
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let mut open: Vec<_> = scene
        .iter()
        .flat_map(gltf::Scene::nodes)
        .map(|node| (node, Mat4::IDENTITY, false))
        .collect();
    let (mut seen, mut heaps, mut room) =
        (vec![false; document.nodes().len()], BTreeMap::new(), [Mesh::MAX_LEN; 2]);
    while let Some((node, above, carried)) = open.pop() {
        if std::mem::replace(&mut seen[node.index()], true) {
            return Err(format!("node {} has two parents, or is its own ancestor", node.index()));
        }
        let matrix = above * Mat4::from_cols_array_2d(&node.transform().matrix());
        let moves = carried || skeleton.is_animated(&node);
        open.extend(node.children().map(|child| (child, matrix, moves)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            if !matches!(
                primitive.mode(),
                Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan
            ) {
                warnings.add("its points and lines are left out");
                continue;
            }
            if primitive.morph_targets().len() > 0 {
                warnings.add("its morph targets are left out");
            }
            if primitive.get(&Semantic::Joints(1)).is_some() {
                warnings.add("a vertex's joints after the fourth are left out");
            }
            let bond = skeleton.bond(&node, primitive.get(&Semantic::Joints(0)).is_some(), moves);
            let material = primitive.material();
            let heap = heaps.entry((material.index(), bond.is_some())).or_insert_with(|| Heap {
                material,
                vertices: Vec::new(),
                triangles: Vec::new(),
                influences: Vec::new(),
            });
            let before = [heap.vertices.len(), heap.triangles.len()];
            append(source, &primitive, if bond.is_some() { Mat4::IDENTITY } else { matrix }, heap)?;
            bond.into_iter().try_for_each(|bond| bind(source, &primitive, bond, heap))?;
            for (room, added) in room
                .iter_mut()
                .zip([heap.vertices.len() - before[0], heap.triangles.len() - before[1]])
            {
                *room = room.checked_sub(added.max(1)).ok_or_else(|| {
                    format!("its scene has more than {} vertices or triangles", Mesh::MAX_LEN)
                })?;
            }
        }
    }
    Ok(heaps.into_values().filter(|heap| !heap.triangles.is_empty()).collect())
}

/// Gives an influence to each vertex that lacks one.
fn bind(source: &Source, primitive: &gltf::Primitive, bond: Bond, heap: &mut Heap) -> Fault<()> {
    let skin = match bond {
        Bond::Skin(joints) => joints,
        Bond::Rigid(joint) => {
            heap.influences.resize(heap.vertices.len(), Influence::rigid(joint as u16));
            return Ok(());
        }
    };
    for (semantic, types) in
        [(Semantic::Joints(0), &[U8, U16][..]), (Semantic::Weights(0), &[F32, U8, U16])]
    {
        let accessor = primitive.get(&semantic).ok_or("a mesh has joints, and no weights")?;
        source.check(&accessor, &[Dimensions::Vec4], types, Mesh::MAX_LEN)?;
    }
    let reader = primitive.reader(|buffer| source.buffer(buffer));
    let joints = reader.read_joints(0).into_iter().flat_map(|joints| joints.into_u16());
    for (joints, mut weights) in
        joints.zip(reader.read_weights(0).into_iter().flat_map(|weights| weights.into_f32()))
    {
        // Exporters leave vertices with no weight, and viewers give those to their first joint.
        if weights == [0.0; 4] {
            weights[0] = 1.0;
        }
        if let Some(at) =
            (0..4).find(|&at| weights[at] != 0.0 && usize::from(joints[at]) >= skin.len())
        {
            return Err(format!(
                "a mesh names joint {}, and its skin has only {}",
                joints[at],
                skin.len()
            ));
        }
        heap.influences.push(Influence {
            joints: joints.map(|joint| joint.wrapping_add(skin.start as u16)),
            weights,
        });
    }
    match heap.influences.len() == heap.vertices.len() {
        true => Ok(()),
        false => Err("a mesh does not have joints and weights for each of its vertices".into()),
    }
}

fn append(
    source: &Source,
    primitive: &gltf::Primitive,
    matrix: Mat4,
    Heap { vertices, triangles, .. }: &mut Heap,
) -> Fault<()> {
    let ((set, placing), quantised) =
        (mapping(&primitive.material()), &[F32, I8, U8, I16, U16][..]);
    let [positions, normals, uvs] =
        [Semantic::Positions, Semantic::Normals, Semantic::TexCoords(set)]
            .map(|of| primitive.get(&of));
    for (accessor, shapes, types, most) in [
        (positions.clone(), &[Dimensions::Vec3][..], quantised, 1),
        (normals.clone(), &[Dimensions::Vec3], &[F32, I8, I16], 1),
        (uvs.clone(), &[Dimensions::Vec2], quantised, 1),
        (
            primitive.get(&Semantic::Colors(0)),
            &[Dimensions::Vec3, Dimensions::Vec4],
            &[F32, U8, U16],
            1,
        ),
        (primitive.indices(), &[Dimensions::Scalar], &[U8, U16, U32], 3),
    ] {
        accessor
            .iter()
            .try_for_each(|accessor| source.check(accessor, shapes, types, most * Mesh::MAX_LEN))?;
    }

    let (reader, first) = (primitive.reader(|buffer| source.buffer(buffer)), vertices.len());
    let positions = source.floats::<3>(positions.ok_or("a mesh has no positions")?);
    vertices.extend(positions.into_iter().map(|position| {
        Vertex::new(matrix.transform_point3(position.into()), Vec3::ZERO, Vec2::ZERO)
    }));
    let (added, turn) = (&mut vertices[first..], Mat3::from_mat4(matrix).inverse().transpose());
    for (vertex, normal) in
        added.iter_mut().zip(normals.into_iter().flat_map(|all| source.floats::<3>(all)))
    {
        vertex.normal = (turn * Vec3::from(normal)).normalize_or_zero().into();
    }
    for (vertex, uv) in
        added.iter_mut().zip(uvs.into_iter().flat_map(|all| source.floats::<2>(all)))
    {
        vertex.uv = placing.transform_point2(uv.into()).into();
    }
    for (vertex, color) in added
        .iter_mut()
        .zip(reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgba_f32()))
    {
        vertex.color = from_linear(color);
    }

    let count = added.len() as u32;
    let corners: Vec<_> = reader
        .read_indices()
        .map_or_else(|| (0..count).collect(), |indices| indices.into_u32().collect());
    if let Some(stray) = corners.iter().find(|&&corner| corner >= count) {
        return Err(format!("a mesh names vertex {stray}, and has only {count}"));
    }
    let (mode, mirrored) = (primitive.mode(), matrix.determinant() < 0.0);
    for (number, three) in
        corners.windows(3).enumerate().step_by(if mode == Mode::Triangles { 3 } else { 1 })
    {
        let [a, b, c] =
            [if mode == Mode::TriangleFan { corners[0] } else { three[0] }, three[1], three[2]]
                .map(|corner| first as u32 + corner);
        let reversed = mirrored != (mode == Mode::TriangleStrip && number % 2 == 1);
        triangles.push(if reversed { [a, c, b] } else { [a, b, c] });
    }
    Ok(())
}
