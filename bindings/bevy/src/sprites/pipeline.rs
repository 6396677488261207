//! Bevy's sprite pipeline with our vertex stage, so that our sprites are blended and tone-mapped exactly as Bevy's are.

use bevy::asset::load_embedded_asset;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::ecs::query::QueryData;
use bevy::mesh::VertexBufferLayout;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_resource::*;
use bevy::render::view::{ExtractedView, ResolvedCompositingSpace};
use bevy::sprite_render::{SpritePipeline, SpritePipelineKey as Key};

#[derive(Resource)]
pub struct Pipelines {
    shader: Handle<Shader>,
    pub sheet_layout: BindGroupLayoutDescriptor,
    queued: std::collections::HashMap<Key, CachedRenderPipelineId>,
}

impl Pipelines {
    pub fn new(assets: &AssetServer, bevys: &SpritePipeline, any: Key) -> Self {
        Self {
            shader: load_embedded_asset!(assets, "sprite.wesl"),
            sheet_layout: bevys.specialize(any).layout.swap_remove(1),
            queued: default(),
        }
    }

    pub fn get(
        &mut self,
        key: Key,
        bevys: &SpritePipeline,
        cache: &PipelineCache,
    ) -> CachedRenderPipelineId {
        use VertexFormat::*;
        *self.queued.entry(key).or_insert_with(|| {
            let mut descriptor = bevys.specialize(key);
            let formats = [Float32x3, Float32x2, Float32x4, Float32, Unorm8x4, Uint32x2];
            descriptor.vertex.buffers =
                vec![VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)];
            descriptor.vertex.shader = self.shader.clone();
            descriptor.primitive.topology = PrimitiveTopology::TriangleStrip;
            descriptor.label = Some("swathe_sprites".into());
            cache.queue_render_pipeline(descriptor)
        })
    }
}

/// What a pipeline depends on.
#[derive(QueryData)]
pub struct View {
    pub extracted: &'static ExtractedView,
    camera: &'static ExtractedCamera,
    msaa: &'static Msaa,
    tonemapping: Option<&'static Tonemapping>,
    dither: Option<&'static DebandDither>,
    space: Option<&'static ResolvedCompositingSpace>,
}

impl ViewItem<'_, '_> {
    pub fn key(&self) -> Key {
        let mut key = Key::from_target_format(self.extracted.target_format)
            | Key::from_msaa_samples(self.msaa.samples())
            | Key::from_compositing_space(ResolvedCompositingSpace::space(self.space));
        if let Some(method) =
            self.tonemapping.filter(|method| method.is_enabled() && !self.camera.hdr)
        {
            key |= Key::TONEMAP_IN_SHADER | method_key(*method);
            key.set(Key::DEBAND_DITHER, self.dither == Some(&DebandDither::Enabled));
        }
        key
    }
}

fn method_key(method: Tonemapping) -> Key {
    use Tonemapping::*;
    match method {
        None | Linear => Key::TONEMAP_METHOD_LINEAR,
        AcesFitted => Key::TONEMAP_METHOD_ACES_FITTED,
        AgX => Key::TONEMAP_METHOD_AGX,
        BlenderFilmic => Key::TONEMAP_METHOD_BLENDER_FILMIC,
        KhronosPbrNeutral => Key::TONEMAP_METHOD_PBR_NEUTRAL,
        Reinhard => Key::TONEMAP_METHOD_REINHARD,
        ReinhardLuminance => Key::TONEMAP_METHOD_REINHARD_LUMINANCE,
        SomewhatBoringDisplayTransform => Key::TONEMAP_METHOD_SOMEWHAT_BORING_DISPLAY_TRANSFORM,
        TonyMcMapface => Key::TONEMAP_METHOD_TONY_MC_MAPFACE,
    }
}
