//! The Bevy assets and entities that draw all instances of one mesh and material.
//!
//! Each entity, a *chunk*, draws as many instances as its mesh has copies, and has their bounds. So Bevy culls the chunks for each camera and
//! light, and draws them in every pass, as it does any mesh.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::{Aabb, MeshAabb};
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::system::SystemParam;
use bevy::mesh::MeshTag;
use bevy::prelude::*;
use bevy::render::storage::ShaderBuffer;
use bytemuck::Zeroable;
use swathe_sim::visibility::{Batch, Instance};

use super::material::{Instanced, Instances, repeated};

#[derive(SystemParam)]
pub struct Stores<'w, 's> {
    pub meshes: ResMut<'w, Assets<Mesh>>,
    pub standard: Res<'w, Assets<StandardMaterial>>,
    materials: ResMut<'w, Assets<Instanced>>,
    buffers: ResMut<'w, Assets<ShaderBuffer>>,
    pub commands: Commands<'w, 's>,
}

pub struct Group {
    pub sources: (AssetId<Mesh>, AssetId<StandardMaterial>),
    /// That of a ball around the origin which holds the mesh.
    pub radius: f32,
    pub instances: Vec<Instance>,
    mesh: Handle<Mesh>,
    copies: usize,
    material: Handle<Instanced>,
    buffer: Handle<ShaderBuffer>,
    chunks: Vec<Entity>,
}

impl Group {
    /// `None` while either asset is still loading.
    pub fn new(
        sources: (AssetId<Mesh>, AssetId<StandardMaterial>),
        stores: &mut Stores,
    ) -> Result<Option<Self>> {
        let (Some(source), Some(base)) =
            (stores.meshes.get(sources.0), stores.standard.get(sources.1))
        else {
            return Ok(None);
        };
        let (mesh, copies) = repeated(source)?;
        let bounds = source.get_aabb().ok_or("its positions have to be three floats each")?;
        let counts = UVec4::new(source.count_vertices() as u32, copies as u32, 0, 0);
        let buffer = stores.buffers.add(ShaderBuffer::default());
        let extension = Instances { buffer: buffer.clone(), counts };
        Ok(Some(Self {
            sources,
            radius: (bounds.center.abs() + bounds.half_extents).length(),
            instances: Vec::new(),
            material: stores.materials.add(Instanced { base: base.clone(), extension }),
            mesh: stores.meshes.add(mesh),
            copies,
            buffer,
            chunks: Vec::new(),
        }))
    }

    pub fn set_material(&self, stores: &mut Stores) {
        if let (Some(base), Some(mut ours)) =
            (stores.standard.get(self.sources.1), stores.materials.get_mut(&self.material))
        {
            ours.base = base.clone();
        }
    }

    pub fn fill(&mut self, batch: &Batch) {
        batch.slices().for_each(|slice| self.instances.extend_from_slice(slice));
    }

    /// Hands the instances to Bevy. With none, it has no entity.
    pub fn show(&mut self, stores: &mut Stores) {
        let count = self.instances.len().div_ceil(self.copies);
        for chunk in self.chunks.drain(count.min(self.chunks.len())..) {
            stores.commands.entity(chunk).try_despawn();
        }
        for (number, instances) in self.instances.chunks(self.copies).enumerate() {
            if number == self.chunks.len() {
                let looks = (Mesh3d(self.mesh.clone()), MeshMaterial3d(self.material.clone()));
                self.chunks.push(
                    stores.commands.spawn((looks, MeshTag::new(number as u32), NoAutoAabb)).id(),
                );
            }
            stores.commands.entity(self.chunks[number]).try_insert(self.bounds(instances));
        }
        if let Some(mut buffer) = stores.buffers.get_mut(&self.buffer).filter(|_| count > 0) {
            // A copy with a matrix of zeros has no area.
            let mut padded = Vec::with_capacity(count * self.copies);
            padded.extend_from_slice(&self.instances);
            padded.resize(count * self.copies, Instance::zeroed());
            *buffer = ShaderBuffer::new(padded, RenderAssetUsages::RENDER_WORLD);
        }
    }

    fn bounds(&self, instances: &[Instance]) -> Aabb {
        let (mut least, mut most) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for matrix in instances.iter().map(Instance::matrix) {
            let reach =
                (matrix.x_axis.abs() + matrix.y_axis.abs() + matrix.z_axis.abs()) * self.radius;
            (least, most) =
                (least.min(matrix.translation - reach), most.max(matrix.translation + reach));
        }
        Aabb::from_min_max(least, most)
    }
}
