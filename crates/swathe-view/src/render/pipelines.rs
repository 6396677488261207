//! The ways in which things are drawn.

use swathe_sim::visibility::Instance;
use wgpu::{BindingType, BlendState, VertexBufferLayout, VertexStepMode, vertex_attr_array};

use super::Gpu;
use crate::lines::Segment;
use crate::{Blend, Vertex};

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const MESH: [Option<VertexBufferLayout>; 2] = [
    Some(VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Uint32],
    }),
    Some(VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![4 => Float32x3, 5 => Float32x3, 6 => Float32x3, 7 => Float32x3, 8 => Uint32],
    }),
];
const LINE: [Option<VertexBufferLayout>; 1] = [Some(VertexBufferLayout {
    array_stride: size_of::<Segment>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Uint32],
})];

pub struct Pipelines {
    pub globals: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub ground: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub lines: wgpu::RenderPipeline,
    meshes: [wgpu::RenderPipeline; 3],
}

fn group(device: &wgpu::Device, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

impl Pipelines {
    pub fn new(Gpu { device, .. }: &Gpu, format: wgpu::TextureFormat) -> Self {
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let sample_type = wgpu::TextureSampleType::Float { filterable: true };
        let texture = BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let globals = group(device, &[uniform]);
        let material = group(
            device,
            &[uniform, texture, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)],
        );
        let module = &device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));

        // With no blend, it also writes depth.
        let pipeline = |[vertex, fragment]: [&str; 2],
                        buffers: &[Option<VertexBufferLayout>],
                        blend: Option<BlendState>,
                        coverage| {
            let (groups, topology) = match vertex {
                "mesh" => {
                    (&[Some(&globals), Some(&material)][..], wgpu::PrimitiveTopology::TriangleList)
                }
                _ => (&[Some(&globals)][..], wgpu::PrimitiveTopology::TriangleStrip),
            };
            let layout =
                wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() };
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: Some(&device.create_pipeline_layout(&layout)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(&format!("{vertex}_vertex")),
                    compilation_options: Default::default(),
                    buffers,
                },
                primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(blend.is_none()),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: SAMPLES,
                    alpha_to_coverage_enabled: coverage,
                    mask: !0,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(&format!("{fragment}_fragment")),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        format,
                        blend,
                        write_mask: wgpu::ColorWrites::COLOR,
                    })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            ground: pipeline(["ground"; 2], &[], None, false),
            sky: pipeline(["sky"; 2], &[], None, false),
            lines: pipeline(["line"; 2], &LINE, Some(BlendState::ALPHA_BLENDING), false),
            meshes: [
                pipeline(["mesh"; 2], &MESH, None, false),
                pipeline(["mesh"; 2], &MESH, None, true),
                pipeline(
                    ["mesh", "glow"],
                    &MESH,
                    Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                    false,
                ),
            ],
            globals,
            material,
        }
    }

    pub fn mesh(&self, blend: Blend) -> &wgpu::RenderPipeline {
        &self.meshes[blend as usize]
    }
}
