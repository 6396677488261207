//! A model with its skeleton, and its native file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use swathe::files;
use swathe::prelude::*;
use swathe_sim::animation::Rig;

use crate::skin::Moments;
use crate::{Blend, Color, Error, Influence, Material, Mesh, Picture, Result, Vertex, Wrap, gltf};

/// A model: its meshes, and the rig that moves them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// The triangles of each material. Those that move and those that never do are apart.
    pub parts: Vec<(Arc<Mesh>, Material)>,
    /// Its nodes and clips have the numbers that they have in the glTF file. Its joints are those of each skin in
    /// turn, and then one for each mesh that moves with no skin.
    pub rig: Rig,
    /// What was left out, such as a texture whose image is missing.
    pub warnings: Vec<String>,
}

/// The wrap modes and the cutoff of each part. Without it they are the defaults. It is not in the parts, since a save whose
/// types have changed is read value by value, which is too slow for a mesh.
#[derive(Resource, Default)]
#[resource(name = "swathe::FigureEdges")]
struct Edges(Vec<([Wrap; 2], Option<f32>)>);

/// A baked figure is the save of a world that has only this and [`Edges`].
#[derive(Resource)]
#[resource(name = "swathe::Figure")]
struct Baked {
    rig: Rig,
    parts: Vec<Part>,
    /// The size and the bytes of each.
    textures: Vec<([u32; 2], Vec<u8>)>,
}

#[derive(Reflect)]
#[reflect(name = "swathe::FigurePart")]
struct Part {
    /// Before skinning.
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    influences: Vec<Influence>,
    color: Color,
    texture: Option<u32>,
    pixelated: bool,
    lit: bool,
    blend: Blend,
    billboard: bool,
}

impl Figure {
    /// From parts that were made in code.
    pub fn new(parts: impl IntoIterator<Item = (Mesh, Material)>, rig: Rig) -> Self {
        let parts = parts.into_iter().map(|(mesh, material)| (Arc::new(mesh), material)).collect();
        Self { parts, rig, warnings: Vec::new() }
    }

    /// Reads the default scene of a `.gltf` or `.glb` file, or what [`bake`](Self::bake) wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let figure = gltf::read(path).and_then(|bytes| match files::is_save(&bytes) {
            true => Self::from_baked(&bytes).map_err(|error| error.to_string()),
            false => gltf::figure(&bytes, path.parent().unwrap_or(path)),
        });
        figure.map_err(|reason| Error::File { path: path.into(), reason })
    }

    /// The other files that a model is made of, such as the buffers and the images of a `.gltf`.
    pub fn files_of(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let path = path.as_ref();
        let named = gltf::read(path).and_then(|bytes| match files::is_save(&bytes) {
            true => Ok(Vec::new()),
            false => gltf::files(&bytes, path.parent().unwrap_or(path)),
        });
        named.map_err(|reason| Error::File { path: path.into(), reason })
    }

    /// The bytes of a native file, which holds the baked clips and the decoded textures.
    pub fn bake(&self) -> Result<Vec<u8>> {
        let mut textures: Vec<&Arc<Picture>> = Vec::new();
        let parts = self.parts.iter().map(|(mesh, material)| {
            let Material { color, ref texture, pixelated, lit, blend, billboard, .. } = *material;
            let texture = texture.as_ref().map(|texture| {
                let known = textures.iter().position(|known| Arc::ptr_eq(known, texture));
                textures.extend(known.is_none().then_some(texture));
                known.unwrap_or(textures.len() - 1) as u32
            });
            let mut vertices = mesh.vertices().to_vec();
            for (vertex, bound) in vertices.iter_mut().zip(mesh.bound_vertices()) {
                (vertex.position, vertex.normal) = (bound.position, bound.normal);
            }
            let influences = mesh.bound_vertices().iter().map(|bound| bound.influence).collect();
            let triangles = mesh.triangles().to_vec();
            Part {
                vertices,
                triangles,
                influences,
                color,
                texture,
                pixelated,
                lit,
                blend,
                billboard,
            }
        });
        let (parts, mut world) = (parts.collect(), World::new());
        let textures =
            textures.iter().map(|texture| (texture.size(), texture.rgba().to_vec())).collect();
        world.insert_resource(Baked { rig: self.rig.clone(), parts, textures });
        world.insert_resource(Edges(
            self.parts.iter().map(|(_, of)| (of.wrap, of.cutoff)).collect(),
        ));
        let bytes = world.save()?;
        match bytes.len() as u64 <= gltf::MAX_BYTES {
            true => Ok(bytes),
            false => Err(Error::Invalid("the baked figure would be larger than 1 GiB".into())),
        }
    }

    /// Reads the bytes that [`bake`](Self::bake) gave.
    pub fn from_baked(bytes: &[u8]) -> Result<Self> {
        let invalid = |reason: &str| Error::Invalid(reason.into());
        if !files::SaveFile::parse(bytes)?.tables().iter().all(|table| table.entities().is_empty())
        {
            return Err(invalid("it is a saved world, and not a baked figure"));
        }
        let mut world = World::new();
        world.register_resource::<Baked>();
        world.register_resource::<Edges>();
        world.load(bytes)?;
        let mut edges = world.remove_resource::<Edges>().unwrap_or_default().0.into_iter();
        let Baked { rig, parts, textures } =
            world.remove_resource().map_err(|_| invalid("it holds no baked figure"))?;
        let textures =
            textures.into_iter().map(|(size, bytes)| Picture::from_rgba(size, bytes).map(Arc::new));
        let (textures, moments) = (textures.collect::<Result<Vec<_>>>()?, Moments::of(&rig)?);
        let parts = parts.into_iter().map(|part| {
            let Part {
                vertices,
                triangles,
                influences,
                color,
                texture,
                pixelated,
                lit,
                blend,
                billboard,
            } = part;
            let find = |number| {
                textures
                    .get(number as usize)
                    .cloned()
                    .ok_or_else(|| invalid("a texture is missing"))
            };
            let mesh = match influences.is_empty() {
                true => Mesh::new(vertices, triangles)?,
                false => Mesh::bind(vertices, triangles, &influences, &moments)?,
            };
            let (wrap, cutoff) = edges.next().unwrap_or_default();
            Ok((
                mesh,
                Material {
                    wrap,
                    cutoff,
                    color,
                    texture: texture.map(find).transpose()?,
                    pixelated,
                    lit,
                    blend,
                    billboard,
                },
            ))
        });
        Ok(Self::new(parts.collect::<Result<Vec<_>>>()?, rig))
    }
}
