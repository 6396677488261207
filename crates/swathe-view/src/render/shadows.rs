//! The sun's shadow map: the depths of what it shines on, in a square round what the camera looks at.

use swathe::math::glam::{Mat4, Vec3, Vec4};

use super::pipelines::DEPTH;
use crate::{Camera, Gpu, Scenery};

const SIDE: u32 = 2048;
/// Half the square's side, in units of [`distance`].
const REACH: f32 = 1.4;

/// How far ahead of the eye the map is centred: at the focus, or at the ground behind it, if that is not far.
pub fn distance(camera: &Camera, scenery: &Scenery) -> f32 {
    let height = scenery.ground.map_or(0.0, |ground| camera.eye().y - ground);
    camera.distance.max(height / (-camera.axes()[2].y).max(0.2))
}

/// From the world to the map's clip space, and the side of a texel in the world. Depth grows towards the sun, as it does towards the camera.
pub fn projection(camera: &Camera, scenery: &Scenery) -> (Mat4, f32) {
    let distance = distance(camera, scenery);
    let centre = camera.eye() + camera.axes()[2] * distance;
    // The size moves in steps and the centre by whole texels, or else edges would crawl as the camera moves.
    let reach = (((REACH * distance).log2() * 4.0).ceil() / 4.0).exp2();
    let texel = 2.0 * reach / SIDE as f32;
    let sun = scenery.to_sun();
    let (right, up) = sun.any_orthonormal_pair();
    let across = |axis: Vec3| axis.extend(-(axis.dot(centre) / texel).round() * texel) / reach;
    let depth = sun.extend(4.0 * reach - sun.dot(centre)) / (8.0 * reach);
    (Mat4::from_cols(across(right), across(up), depth, Vec4::W).transpose(), texel)
}

pub struct ShadowMap {
    depths: wgpu::TextureView,
    /// The globals of the pass that fills the map, and of the one that reads it.
    pub groups: [wgpu::BindGroup; 2],
}

impl ShadowMap {
    pub fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, globals: &[wgpu::Buffer; 2]) -> Self {
        let [none, depths] = [1, SIDE].map(|side| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("shadows"),
                size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: DEPTH,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT
                    | wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        });
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        // A pass cannot have its own target bound.
        let groups = [(&globals[0], &none), (&globals[1], &depths)].map(|(globals, map)| {
            let map = wgpu::BindingResource::TextureView(map);
            gpu.bind(
                layout,
                &[globals.as_entire_binding(), map, wgpu::BindingResource::Sampler(&sampler)],
            )
        });
        Self { depths, groups }
    }

    /// Clears the map, for what casts shadows to be drawn into.
    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depths,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(0.0),
                    store: wgpu::StoreOp::Store,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.groups[0], &[]);
        pass
    }
}
