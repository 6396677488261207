//! Draws a world's batches, with one instanced draw for each.

pub(crate) mod direct;
mod mipmaps;
mod offscreen;
mod pipelines;
pub(crate) mod shadows;
mod skins;
mod uploads;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use direct::Streams;
pub(crate) use offscreen::Offscreen;
use pipelines::{DEPTH, Pipelines, Purpose, SAMPLES};
use shadows::ShadowMap;
use skins::Skins;
use swathe::prelude::*;
use swathe_gpu::{Gpu, Stream as Emitted};
use swathe_sim::visibility::{Batches, Instance};
use uploads::{Geometry, Stream, Uploads};

use crate::camera::Projection;
use crate::{Assets, Blend, Camera, Color, Lines, Mesh, Result, Scenery};

/// As in the shader, which says what each is.
#[derive(Pod, Zeroable, Clone, Copy)]
#[repr(C)]
struct Globals {
    matrix: [f32; 16],
    shadow_matrix: [f32; 16],
    vectors: [[f32; 4]; 6],
    colors: [Color; 5],
    ground: f32,
    encodes: [u32; 2],
}

impl Globals {
    fn new(
        camera: &Camera,
        scenery: &Scenery,
        target: &wgpu::Texture,
        pixels_per_point: f32,
    ) -> Self {
        let (size, [right, up, forward]) =
            (Vec2::new(target.width() as f32, target.height() as f32), camera.axes());
        let (shadow_matrix, texel) = shadows::projection(camera, scenery);
        let vectors = [
            camera.eye().extend(camera.distance),
            right.extend(camera.slope() * size.x / size.y),
            up.extend(camera.slope()),
            forward.extend(f32::from(camera.projection == Projection::TopDown)),
            scenery.to_sun().extend(scenery.haze.max(0.0)),
            size.extend(0.75 * pixels_per_point).extend(if scenery.shadows { texel } else { 0.0 }),
        ];
        Self {
            matrix: camera.matrix(size).to_cols_array(),
            shadow_matrix: shadow_matrix.to_cols_array(),
            vectors: vectors.map(Into::into),
            colors: [
                scenery.sunlight,
                scenery.ambient,
                scenery.sky,
                scenery.horizon,
                scenery.ground_color,
            ],
            ground: scenery.ground.unwrap_or_default(),
            encodes: [u32::from(!target.format().is_srgb()), 0],
        }
    }
}

struct Draw {
    mesh: Geometry,
    material: wgpu::BindGroup,
    blend: Blend,
    casts_shadow: bool,
    instances: Instances,
}

enum Instances {
    /// With, for a skinned mesh, the place of the first among the skinned ones.
    Uploaded(Range<u32>, u32),
    /// A buffer of a stream, which starts with their number.
    Emitted(wgpu::Buffer),
}

/// A texture to draw into.
fn target(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    sample_count: u32,
) -> wgpu::Texture {
    let read = if sample_count == 1 {
        wgpu::TextureUsages::COPY_SRC
    } else {
        wgpu::TextureUsages::empty()
    };
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | read,
        view_formats: &[],
    })
}

pub(crate) struct Renderer {
    pub gpu: Gpu,
    pipelines: Pipelines,
    uploads: Uploads,
    /// As the sun sees things, and as the camera does.
    globals: [wgpu::Buffer; 2],
    shadows: ShadowMap,
    instances: Stream,
    lines: Stream,
    skins: Skins,
    /// The samples of colour and of depth.
    samples: Option<[wgpu::Texture; 2]>,
}

impl Renderer {
    pub fn new(gpu: Gpu, format: wgpu::TextureFormat) -> Self {
        let pipelines = Pipelines::new(&gpu, format);
        let globals =
            [(); 2].map(|()| gpu.buffer(size_of::<Globals>() as u64, wgpu::BufferUsages::UNIFORM));
        Self {
            uploads: Uploads::new(),
            instances: Stream::new(&gpu, wgpu::BufferUsages::VERTEX),
            lines: Stream::new(&gpu, wgpu::BufferUsages::VERTEX),
            shadows: ShadowMap::new(&gpu, &pipelines.globals, &globals),
            globals,
            skins: Skins::new(&gpu),
            samples: None,
            pipelines,
            gpu,
        }
    }

    /// A number that the assets lack gets the first mesh or material, so that the mistake is seen.
    fn upload(&mut self, world: &World) -> Result<Vec<Draw>> {
        let (batches, assets) = (world.resource::<Batches>()?, world.resource::<Assets>()?);
        self.uploads.prune();
        let (mut draws, mut slices, mut end) = (Vec::new(), Vec::new(), 0);
        let mut draw = |mesh: u32,
                        material: u32,
                        instances: &mut dyn FnMut(&Mesh) -> Result<Instances>|
         -> Result {
            let mesh = assets.mesh(mesh).or_else(|_| assets.mesh(0))?;
            let material = assets.material(material).or_else(|_| assets.material(0))?;
            draws.push(Draw {
                mesh: self.uploads.mesh(&self.gpu, mesh),
                material: self.uploads.material(&self.gpu, &self.pipelines.material, material),
                blend: material.blend,
                casts_shadow: material.lit && material.blend != Blend::Additive,
                instances: instances(mesh)?,
            });
            Ok(())
        };
        for batch in batches.iter() {
            let range = end..end + batch.len() as u32;
            end = range.end;
            slices.extend(batch.slices());
            draw(batch.mesh, batch.material, &mut |mesh| {
                Ok(Instances::Uploaded(
                    range.clone(),
                    self.skins.add(world, &batch, mesh.joints())?,
                ))
            })?;
        }
        for (model, stream) in &world.resource::<Streams>()?.0 {
            for buffer in stream.buffers() {
                draw(model.mesh, model.material, &mut |mesh| {
                    self.gpu.queue.write_buffer(
                        &buffer,
                        0,
                        &(3 * mesh.triangles().len() as u32).to_ne_bytes(),
                    );
                    Ok(Instances::Emitted(buffer.clone()))
                })?;
            }
        }
        self.skins.upload(&self.gpu, world, &self.pipelines)?;
        self.instances.fill(&self.gpu, &slices, "things in view").map(|()| draws)
    }

    pub fn draw(
        &mut self,
        world: &World,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::Texture,
        pixels_per_point: f32,
    ) -> Result {
        let (camera, scenery, lines) = (
            world.resource::<Camera>()?,
            world.resource::<Scenery>()?,
            &world.resource::<Lines>()?.segments,
        );
        let draws = self.upload(world)?;
        self.lines.fill(&self.gpu, &[lines], "lines")?;
        let globals = Globals::new(camera, scenery, target, pixels_per_point);
        let from_sun = Globals { matrix: globals.shadow_matrix, ..globals };
        for (buffer, globals) in self.globals.iter().zip([from_sun, globals]) {
            self.gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(&globals));
        }
        if scenery.shadows {
            let casters = draws.iter().filter(|draw| draw.casts_shadow);
            self.meshes(&mut self.shadows.begin(encoder), Purpose::Shadow, casters);
        }

        self.samples.take_if(|samples| samples[0].size() != target.size());
        let size = [target.width(), target.height()];
        let [color, depth] = &*self.samples.get_or_insert_with(|| {
            [target.format(), DEPTH].map(|format| self::target(&self.gpu, size, format, SAMPLES))
        });
        let [color, depth, target] =
            [color, depth, target].map(|texture| texture.create_view(&Default::default()));
        let store = wgpu::StoreOp::Discard;
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: Some(&target),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.shadows.groups[1], &[]);

        // The backdrop comes after what hides it, so that less is shaded. What adds light has to come after that.
        self.meshes(
            &mut pass,
            Purpose::Picture,
            draws.iter().filter(|draw| draw.blend != Blend::Additive),
        );
        let grounded = scenery.ground.is_some_and(|height| camera.eye().y > height);
        for pipeline in
            grounded.then_some(&self.pipelines.ground).into_iter().chain([&self.pipelines.sky])
        {
            pass.set_pipeline(pipeline);
            pass.draw(0..4, 0..1);
        }
        self.meshes(
            &mut pass,
            Purpose::Picture,
            draws.iter().filter(|draw| draw.blend == Blend::Additive),
        );
        pass.set_pipeline(&self.pipelines.lines);
        pass.set_vertex_buffer(0, self.lines.0.slice(..));
        pass.draw(0..4, 0..lines.len() as u32);
        Ok(())
    }

    fn meshes<'a>(
        &self,
        pass: &mut wgpu::RenderPass,
        purpose: Purpose,
        draws: impl Iterator<Item = &'a Draw>,
    ) {
        for Draw {
            mesh: Geometry { vertices, triangles, bound },
            material,
            blend,
            instances,
            ..
        } in draws
        {
            let bound = bound.as_ref().filter(|_| matches!(instances, Instances::Uploaded(..)));
            pass.set_pipeline(self.pipelines.mesh(purpose, *blend, bound.is_some()));
            pass.set_bind_group(1, material, &[]);
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(triangles.slice(..), wgpu::IndexFormat::Uint32);
            match instances {
                Instances::Uploaded(range, skinned) => {
                    pass.set_vertex_buffer(
                        1,
                        self.instances
                            .0
                            .slice(u64::from(range.start) * size_of::<Instance>() as u64..),
                    );
                    if let Some(bound) = bound {
                        pass.set_vertex_buffer(2, bound.slice(..));
                        self.skins.bind(pass, *skinned);
                    }
                    pass.draw_indexed(0..triangles.size() as u32 / 4, 0, 0..range.len() as u32);
                }
                Instances::Emitted(buffer) => {
                    pass.set_vertex_buffer(1, buffer.slice(Emitted::<()>::HEADER..));
                    pass.draw_indexed_indirect(buffer, 0);
                }
            }
        }
    }
}
