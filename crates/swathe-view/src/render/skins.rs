//! The skinning matrices of a frame, and which of them each instance has.

use swathe::prelude::*;
use swathe_sim::animation::Poses;
use swathe_sim::visibility::Batch;

use super::pipelines::Pipelines;
use super::uploads::Stream;
use crate::Gpu;
use crate::Result;

/// As in the shader.
const AT_REST: u32 = u32::MAX;

pub struct Skins {
    /// The place of each skinned instance's first matrix, until they are uploaded.
    pending: Vec<u32>,
    firsts: Stream,
    matrices: Stream,
    group: Option<wgpu::BindGroup>,
}

impl Skins {
    pub fn new(gpu: &Gpu) -> Self {
        let [firsts, matrices] = [wgpu::BufferUsages::VERTEX, wgpu::BufferUsages::STORAGE]
            .map(|usage| Stream::new(gpu, usage));
        Self { pending: Vec::new(), firsts, matrices, group: None }
    }

    /// Adds the instances of a mesh that needs this many matrices, and returns the place of the first.
    pub fn add(&mut self, world: &World, batch: &Batch, joints: usize) -> Result<u32> {
        let (poses, start) = (world.resource::<Poses>()?, self.pending.len() as u32);
        if joints > 0 {
            self.pending.extend(batch.instances().map(|instance| {
                let of_parent = || poses.range(world.get::<ChildOf>(instance.entity()).ok()?.0);
                let range = poses.range(instance.entity()).or_else(of_parent);
                range
                    .filter(|range| range.len() >= joints)
                    .map_or(AT_REST, |range| range.start as u32)
            }));
        }
        Ok(start)
    }

    pub fn upload(&mut self, gpu: &Gpu, world: &World, pipelines: &Pipelines) -> Result {
        let pending = std::mem::take(&mut self.pending);
        if !pending.is_empty() {
            self.firsts.fill(gpu, &[&pending], "skinned things in view")?;
            self.matrices.fill(gpu, &[world.resource::<Poses>()?.matrices()], "joints")?;
            self.group = Some(gpu.bind(pipelines.skins(), &[self.matrices.0.as_entire_binding()]));
        }
        Ok(())
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass, first_instance: u32) {
        pass.set_bind_group(2, &self.group, &[]);
        pass.set_vertex_buffer(3, self.firsts.0.slice(4 * u64::from(first_instance)..));
    }
}
