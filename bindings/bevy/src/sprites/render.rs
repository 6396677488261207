//! Puts the packed sprites in Bevy's transparent 2D phase.
//!
//! A run of one sheet is one item and one draw. It is cut only where something of Bevy's lies between two of its layers.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bevy::asset::embedded_asset;
use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::core_2d::Transparent2d;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::math::FloatOrd;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_phase::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::render::{Extract, Render, RenderApp, RenderStartup, RenderSystems};
use bevy::sprite_render::{
    SetSpriteViewBindGroup, SpritePipeline, SpritePipelineKey, init_sprite_pipeline,
};

use super::packed::Packed;
use super::pipeline::{Pipelines, View};
use super::{SpriteSheets, Sprites};

/// The render world's own copy, so that the next tick can run while this frame is drawn.
#[derive(Resource, Default)]
struct Frame {
    packed: Arc<Packed>,
    is_uploaded: bool,
    sheets: SpriteSheets,
    /// By the `extracted_index` of an item: a sheet, and some instances.
    draws: Vec<(u32, Range<u32>)>,
}

#[derive(Resource, Default)]
struct Buffers {
    instances: Option<Buffer>,
    sheet_groups: HashMap<u32, BindGroup>,
}

type DrawSprites = (SetItemPipeline, SetSpriteViewBindGroup<0>, DrawRun);

pub fn build(app: &mut App) {
    if app.get_sub_app(RenderApp).is_none() {
        return;
    }
    embedded_asset!(app, "sprite.wesl");
    app.sub_app_mut(RenderApp)
        .add_render_command::<Transparent2d, DrawSprites>()
        .add_systems(RenderStartup, start.after(init_sprite_pipeline))
        .init_resource::<Frame>()
        .add_systems(ExtractSchedule, extract)
        .add_systems(
            Render,
            (
                queue.after(RenderSystems::Queue).before(RenderSystems::PhaseSort),
                upload.in_set(RenderSystems::PrepareBindGroups),
            ),
        );
}

/// It runs again when a lost device is replaced.
fn start(assets: Res<AssetServer>, bevys: Res<SpritePipeline>, mut commands: Commands) {
    let any = SpritePipelineKey::from_target_format(TextureFormat::Rgba8UnormSrgb);
    commands.insert_resource(Pipelines::new(&assets, &bevys, any));
    commands.insert_resource(Buffers::default());
}

fn extract(
    mut frame: ResMut<Frame>,
    sprites: Extract<Res<Sprites>>,
    sheets: Extract<Res<SpriteSheets>>,
) {
    if !Arc::ptr_eq(&frame.packed, &sprites.packed) {
        (frame.packed, frame.is_uploaded) = (sprites.packed.clone(), false);
    }
    if sheets.is_changed() {
        frame.sheets = sheets.clone();
    }
}

fn queue(
    mut frame: ResMut<Frame>,
    views: Query<(View, Option<&RenderLayers>)>,
    mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>,
    (mut pipelines, bevys, cache): (ResMut<Pipelines>, Res<SpritePipeline>, Res<PipelineCache>),
    functions: Res<DrawFunctions<Transparent2d>>,
) {
    let Frame { packed, sheets, draws, .. } = &mut *frame;
    let draw_function = functions.read().id::<DrawSprites>();
    draws.clear();
    for (view, layers) in views.iter().filter(|_| !packed.instances.is_empty()) {
        let Some(phase) = phases.get_mut(&view.extracted.retained_view_entity) else { continue };
        let (pipeline, layers) =
            (pipelines.get(view.key(), &bevys, &cache), layers.unwrap_or_default());
        let mut others: Vec<_> = phase.items.values().map(|item| item.sort_key).collect();
        others.sort_unstable();
        for (number, run) in &packed.runs {
            let is_seen =
                sheets.get(number).is_some_and(|sheet| sheet.render_layers.intersects(layers));
            let mut start = run.start;
            while is_seen && start < run.end {
                // The sort is stable, so ours come after Bevy's of an equal layer.
                let (rest, sort_key) =
                    (&packed.instances[start..run.end], FloatOrd(packed.instances[start].layer));
                let above = others.get(others.partition_point(|&other| other <= sort_key));
                let len = above.map_or(rest.len(), |&above| {
                    rest.partition_point(|ours| FloatOrd(ours.layer) < above)
                });
                // An item needs ids of its own. These are from the far end, which no app reaches.
                let id = Entity::from_raw_u32(u32::MAX - 2 - draws.len() as u32)
                    .expect("it is not the greatest");
                phase.add_transient(Transparent2d {
                    sort_key,
                    entity: (id, id.into()),
                    pipeline,
                    draw_function,
                    batch_range: 0..1,
                    extracted_index: draws.len(),
                    extra_index: PhaseItemExtraIndex::None,
                    indexed: false,
                });
                draws.push((*number, start as u32..(start + len) as u32));
                start += len;
            }
        }
    }
}

fn upload(
    (mut frame, mut buffers): (ResMut<Frame>, ResMut<Buffers>),
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
    (pipelines, cache): (Res<Pipelines>, Res<PipelineCache>),
    images: Res<RenderAssets<GpuImage>>,
) {
    if frame.draws.is_empty() {
        return;
    }
    let Buffers { instances, sheet_groups } = &mut *buffers;
    let bytes: &[u8] = bytemuck::cast_slice(&frame.packed.instances);
    instances.take_if(|buffer| buffer.size() < bytes.len() as u64);
    let is_current = frame.is_uploaded && instances.is_some();
    let buffer = instances.get_or_insert_with(|| {
        device.create_buffer(&BufferDescriptor {
            label: Some("swathe_sprites"),
            size: (bytes.len() as u64 * 3 / 2).min(device.limits().max_buffer_size),
            usage: BufferUsages::VERTEX | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    });
    if !is_current {
        queue.write_buffer(buffer, 0, bytes);
    }
    frame.is_uploaded = true;

    let layout = cache.get_bind_group_layout(&pipelines.sheet_layout);
    sheet_groups.clear();
    for (&number, sheet) in frame.sheets.iter() {
        if let Some(image) = images.get(&sheet.image) {
            let entries = BindGroupEntries::sequential((&image.texture_view, &image.sampler));
            sheet_groups
                .insert(number, device.create_bind_group("swathe_sheet", &layout, &entries));
        }
    }
}

struct DrawRun;

impl RenderCommand<Transparent2d> for DrawRun {
    type Param = (SRes<Frame>, SRes<Buffers>);
    type ViewQuery = ();
    type ItemQuery = ();

    fn render<'w>(
        item: &Transparent2d,
        (): (),
        _: Option<()>,
        (frame, buffers): (Res<'w, Frame>, Res<'w, Buffers>),
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let ((sheet, run), buffers) = (&frame.draws[item.extracted_index], buffers.into_inner());
        let (Some(sheet), Some(instances)) = (buffers.sheet_groups.get(sheet), &buffers.instances)
        else {
            return RenderCommandResult::Skip;
        };
        pass.set_bind_group(1, sheet, &[]);
        pass.set_vertex_buffer(0, instances.slice(..));
        pass.draw(0..4, run.clone());
        RenderCommandResult::Success
    }
}
