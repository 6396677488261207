//! The ways in which things are drawn.

use std::cell::OnceCell;

use swathe_assets::BoundVertex;
use swathe_sim::visibility::Instance;
use wgpu::{BindingType, BlendState, VertexBufferLayout, VertexStepMode, vertex_attr_array};

use crate::Gpu;
use crate::lines::Segment;
use crate::{Blend, Vertex};

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// The last two are for a skinned one.
const MESH: [Option<VertexBufferLayout>; 4] = [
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
    Some(VertexBufferLayout {
        array_stride: size_of::<BoundVertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![9 => Float32x3, 10 => Float32x3, 11 => Uint16x4, 12 => Float32x4],
    }),
    Some(VertexBufferLayout {
        array_stride: 4,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![13 => Uint32],
    }),
];
const LINE: [Option<VertexBufferLayout>; 1] = [Some(VertexBufferLayout {
    array_stride: size_of::<Segment>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Uint32],
})];

/// What a pass draws into.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Picture,
    Shadow,
}

pub struct Pipelines {
    pub globals: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub ground: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub lines: wgpu::RenderPipeline,
    /// By whether they are skinned, and by purpose and blend. Each is made when it is first needed.
    meshes: [[OnceCell<wgpu::RenderPipeline>; 5]; 2],
    skins: OnceCell<wgpu::BindGroupLayout>,
    maker: Maker,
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
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let globals =
            group(device, &[uniform, texture(wgpu::TextureSampleType::Depth), comparison]);
        let texture = texture(wgpu::TextureSampleType::Float { filterable: true });
        let material = group(
            device,
            &[uniform, texture, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)],
        );
        let module = device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
        let maker = Maker { device: device.clone(), module, format };
        let strip = |name, buffers, blend| {
            maker.pipeline(
                (name, Some(name)),
                &[Some(&globals)],
                buffers,
                Some(Paint { blend, coverage: false }),
            )
        };
        Self {
            ground: strip("ground", &[], None),
            sky: strip("sky", &[], None),
            lines: strip("line", &LINE, Some(BlendState::ALPHA_BLENDING)),
            meshes: Default::default(),
            skins: OnceCell::new(),
            globals,
            material,
            maker,
        }
    }

    /// Not every device has storage buffers for vertices, so this is left until something is skinned.
    pub fn skins(&self) -> &wgpu::BindGroupLayout {
        let ty = wgpu::BufferBindingType::Storage { read_only: true };
        let matrices =
            BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        self.skins.get_or_init(|| group(&self.maker.device, &[matrices]))
    }

    pub fn mesh(&self, purpose: Purpose, blend: Blend, skinned: bool) -> &wgpu::RenderPipeline {
        let (place, fragment, state) = match (purpose, blend) {
            (Purpose::Shadow, Blend::Coverage) => (4, Some("caster"), None),
            (Purpose::Shadow, _) => (3, None, None),
            (_, Blend::Additive) => {
                (2, Some("glow"), Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING))
            }
            (_, Blend::Coverage) => (1, Some("mesh"), None),
            _ => (0, Some("mesh"), None),
        };
        self.meshes[usize::from(skinned)][place].get_or_init(|| {
            let (vertex, buffers) =
                if skinned { ("skinned", &MESH[..]) } else { ("mesh", &MESH[..2]) };
            let groups = [Some(&self.globals), Some(&self.material), skinned.then(|| self.skins())];
            let paint = Paint { blend: state, coverage: blend == Blend::Coverage };
            let paint = (purpose == Purpose::Picture).then_some(paint);
            self.maker.pipeline((vertex, fragment), &groups, buffers, paint)
        })
    }
}

/// How colours reach the picture.
#[derive(Clone, Copy, Default)]
struct Paint {
    blend: Option<BlendState>,
    coverage: bool,
}

struct Maker {
    device: wgpu::Device,
    module: wgpu::ShaderModule,
    format: wgpu::TextureFormat,
}

impl Maker {
    /// With no blend it writes depth, and with no paint nothing else. With a material, it draws lists of triangles, and otherwise strips.
    fn pipeline(
        &self,
        (vertex, fragment): (&str, Option<&str>),
        groups: &[Option<&wgpu::BindGroupLayout>],
        buffers: &[Option<VertexBufferLayout>],
        paint: Option<Paint>,
    ) -> wgpu::RenderPipeline {
        let Self { ref device, ref module, format } = *self;
        let Paint { blend, coverage } = paint.unwrap_or_default();
        let target =
            Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::COLOR });
        let (targets, fragment) =
            (paint.map(|_| target), fragment.map(|name| format!("{name}_fragment")));
        let topology = match groups.len() {
            1 => wgpu::PrimitiveTopology::TriangleStrip,
            _ => wgpu::PrimitiveTopology::TriangleList,
        };
        let layout =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: fragment.as_deref(),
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
                count: if paint.is_some() { SAMPLES } else { 1 },
                alpha_to_coverage_enabled: coverage,
                mask: !0,
            },
            fragment: fragment.as_deref().map(|name| wgpu::FragmentState {
                module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                targets: targets.as_slice(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
