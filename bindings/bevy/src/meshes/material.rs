//! A `StandardMaterial` whose vertex stage places each copy of a mesh from a buffer of instances.

use bevy::mesh::PrimitiveTopology;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;

/// About the vertices that one Bevy entity draws.
const VERTICES: usize = 1 << 16;
const LEAST_COPIES: usize = 16;
const SHADER: &str = "embedded://bevy_swathe/meshes/instances.wesl";

pub type Instanced = ExtendedMaterial<StandardMaterial, Instances>;

#[derive(Asset, AsBindGroup, Reflect, Clone)]
pub struct Instances {
    #[storage(100, read_only)]
    pub buffer: Handle<ShaderBuffer>,
    /// The vertices of one copy, and the copies in the mesh.
    #[uniform(101)]
    pub counts: UVec4,
}

impl MaterialExtension for Instances {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }
}

/// A mesh that holds many copies of another, and their number. It has vertex colours, since the tint is passed on as one.
pub fn repeated(source: &Mesh) -> Result<(Mesh, usize)> {
    use PrimitiveTopology::*;
    let vertices = source.try_attribute(Mesh::ATTRIBUTE_POSITION)?.len();
    if vertices == 0 || matches!(source.primitive_topology(), LineStrip | TriangleStrip) {
        return Err("it has to be a list of triangles, lines or points, and not empty".into());
    }
    let mut mesh = source.clone();
    mesh.remove_attribute(Mesh::ATTRIBUTE_JOINT_INDEX);
    mesh.remove_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT);
    if !mesh.contains_attribute(Mesh::ATTRIBUTE_COLOR) {
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, vec![[1.0f32; 4]; vertices]);
    }
    let mut copies = 1;
    while copies < LEAST_COPIES || 2 * copies * vertices <= VERTICES {
        mesh.merge(&mesh.clone())?;
        copies *= 2;
    }
    Ok((mesh, copies))
}
