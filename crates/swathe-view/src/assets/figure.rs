//! Turns a glTF scene into meshes and materials.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use gltf::Semantic;
use gltf::accessor::DataType::{F32, U8, U16, U32};
use gltf::accessor::Dimensions;
use gltf::material::AlphaMode;
use gltf::mesh::Mode;
use swathe::math::glam::{Mat3, Mat4};
use swathe::prelude::*;

use super::source::{Fault, Source};
use crate::{Assets, Blend, Color, Error, Material, Mesh, Model, Picture, Result, Vertex};

/// For all the textures of one file, decoded.
const MAX_TEXTURE_BYTES: usize = 1 << 30;

/// A loaded glTF scene, at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// A model for each of its materials. Draw them all with one matrix.
    pub models: Vec<Model>,
    /// What was left out, such as a texture whose image is missing.
    pub warnings: Vec<String>,
}

impl Assets {
    /// Adds the default scene of a `.gltf` or `.glb` file, with its base colours and their textures. If it fails,
    /// nothing is added.
    pub fn load_gltf(&mut self, path: impl AsRef<Path>) -> Result<Figure> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let parts = Source::open(path).and_then(|source| parts(&source, &mut warnings));
        let parts = parts.map_err(|reason| Error::File { path: path.into(), reason })?;
        let models = parts.into_iter().map(|(mesh, material)| Model {
            material: self.add_material(material),
            ..self.add_mesh(mesh)
        });
        Ok(Figure { models: models.collect(), warnings })
    }
}

/// The triangles so far that have one material.
type Heap = (Vec<Vertex>, Vec<[u32; 3]>);

fn parts(source: &Source, warnings: &mut Vec<String>) -> Fault<Vec<(Mesh, Material)>> {
    let document = &source.document;
    let scene =
        document.default_scene().or_else(|| document.scenes().next()).ok_or("it has no scene")?;
    let mut open: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let (mut seen, mut heaps, mut room) =
        (vec![false; document.nodes().len()], BTreeMap::<_, (_, Heap)>::new(), [Mesh::MAX_LEN; 2]);
    while let Some((node, above)) = open.pop() {
        if std::mem::replace(&mut seen[node.index()], true) {
            return Err(format!("node {} has two parents, or is its own ancestor", node.index()));
        }
        let matrix = above * Mat4::from_cols_array_2d(&node.transform().matrix());
        open.extend(node.children().map(|child| (child, matrix)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            let heap = &mut heaps
                .entry(primitive.material().index())
                .or_insert((primitive.material(), Heap::default()))
                .1;
            let before = [heap.0.len(), heap.1.len()];
            append(source, &primitive, matrix, heap, warnings)?;
            for (room, added) in
                room.iter_mut().zip([heap.0.len() - before[0], heap.1.len() - before[1]])
            {
                *room = room.checked_sub(added.max(1)).ok_or_else(|| {
                    format!("its scene has more than {} vertices or triangles", Mesh::MAX_LEN)
                })?;
            }
        }
    }
    heaps.retain(|_, (_, heap)| !heap.1.is_empty());
    if heaps.is_empty() {
        return Err("its scene has no triangles".into());
    }
    let mut textures = Textures { source, decoded: HashMap::new(), bytes: 0, warnings };
    let parts = heaps.into_values().map(|(material, heap)| {
        Ok((
            Mesh::new(heap.0, heap.1).map_err(|error| error.to_string())?,
            textures.material(&material),
        ))
    });
    parts.collect()
}

fn from_linear([red, green, blue, alpha]: [f32; 4]) -> Color {
    let encode = |part: f32| {
        if part < 0.003_130_8 { part * 12.92 } else { 1.055 * part.powf(1.0 / 2.4) - 0.055 }
    };
    Color::new(encode(red), encode(green), encode(blue), alpha)
}

fn append(
    source: &Source,
    primitive: &gltf::Primitive,
    matrix: Mat4,
    (vertices, triangles): &mut Heap,
    warnings: &mut Vec<String>,
) -> Fault<()> {
    if !matches!(primitive.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
        warnings.extend(warnings.is_empty().then(|| "its points and lines are left out".into()));
        return Ok(());
    }
    let set = primitive
        .material()
        .pbr_metallic_roughness()
        .base_color_texture()
        .map_or(0, |texture| texture.tex_coord());
    for (accessor, shapes, types, most) in [
        (primitive.get(&Semantic::Positions), &[Dimensions::Vec3][..], &[F32][..], 1),
        (primitive.get(&Semantic::Normals), &[Dimensions::Vec3], &[F32], 1),
        (primitive.get(&Semantic::TexCoords(set)), &[Dimensions::Vec2], &[F32, U8, U16], 1),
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
    let positions = reader.read_positions().ok_or("a mesh has no positions")?;
    vertices.extend(positions.map(|position| {
        Vertex::new(matrix.transform_point3(position.into()), Vec3::ZERO, Vec2::ZERO)
    }));
    let (added, turn) = (&mut vertices[first..], Mat3::from_mat4(matrix).inverse().transpose());
    for (vertex, normal) in added.iter_mut().zip(reader.read_normals().into_iter().flatten()) {
        vertex.normal = (turn * Vec3::from(normal)).normalize_or_zero().into();
    }
    for (vertex, uv) in
        added.iter_mut().zip(reader.read_tex_coords(set).into_iter().flat_map(|uvs| uvs.into_f32()))
    {
        vertex.uv = uv;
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

struct Textures<'a> {
    source: &'a Source<'a>,
    decoded: HashMap<usize, Option<Arc<Picture>>>,
    bytes: usize,
    warnings: &'a mut Vec<String>,
}

impl Textures<'_> {
    fn material(&mut self, material: &gltf::Material) -> Material {
        let surface = material.pbr_metallic_roughness();
        Material {
            texture: surface
                .base_color_texture()
                .and_then(|used| self.image(used.texture().source().index())),
            pixelated: surface.base_color_texture().is_some_and(|used| {
                used.texture().sampler().mag_filter() == Some(gltf::texture::MagFilter::Nearest)
            }),
            blend: if material.alpha_mode() == AlphaMode::Opaque {
                Blend::Opaque
            } else {
                Blend::Coverage
            },
            ..Material::colored(from_linear(surface.base_color_factor()))
        }
    }

    fn image(&mut self, index: usize) -> Option<Arc<Picture>> {
        let decode = || {
            let bytes = if self.bytes < MAX_TEXTURE_BYTES {
                self.source.image(index)
            } else {
                Err("those before it take 1 GiB".into())
            };
            let picture =
                bytes.and_then(|bytes| Picture::decode(&bytes).map_err(|error| error.to_string()));
            let picture = picture
                .map_err(|fault| self.warnings.push(format!("image {index} is left out: {fault}")))
                .ok()?;
            self.bytes += picture.bytes().len();
            Some(Arc::new(picture))
        };
        self.decoded.entry(index).or_insert_with(decode).clone()
    }
}
