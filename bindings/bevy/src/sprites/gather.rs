//! Finds the sprites that a frame shows, on every thread, and puts them in order.
//!
//! They go by layer, then by sheet, and then by the index of the entity, which no move of a row disturbs.

use std::f32::consts::{PI, TAU};

use bevy::math::{Rect, URect, Vec2, Vec3};
use bevy::prelude::error_once;
use bytemuck::Zeroable;
use swathe::{Entity, World};

use super::packed::{Instance, Packed};
use super::previous::Previous;
use super::rows::{Block, placed_by_transforms};
use super::{AtlasSprite, SpriteSheets};

/// The blocks, and the instances, that a thread takes at a time.
const BLOCKS: usize = 16;
const INSTANCES: usize = 4096;
/// How many instances ahead the copy prefetches.
const AHEAD: usize = 16;

/// What a frame depends on, besides the world.
pub struct View<'a> {
    /// It holds all that any camera sees.
    pub bounds: Rect,
    pub previous: Option<&'a Previous>,
    pub blend: f32,
    pub sheets: &'a SpriteSheets,
}

/// What one job has found: the instances, and the key and the entity of each.
#[derive(Default)]
struct Found(Vec<Instance>, Vec<(u64, Entity)>);

/// A key, and which instance of which job has it.
#[derive(Clone, Copy)]
struct Rank {
    key: u64,
    job: u32,
    place: u32,
}

#[derive(Default)]
pub struct Buffers {
    jobs: Vec<Found>,
    /// By the index of an entity, and all `NONE` between frames.
    by_index: Vec<Rank>,
    order: Vec<Rank>,
}

const NONE: Rank = Rank { key: 0, job: u32::MAX, place: 0 };

impl Buffers {
    pub fn gather(&mut self, world: &World, view: &View, packed: &mut Packed) {
        let (query, executor) = (Block::query(world), world.executor());
        let blocks: Vec<_> = query.slices().map(Block::new).collect();
        let frames = view.sheets.values().flat_map(|sheet| &sheet.layout.textures);
        let radius = frames.map(|frame| 0.5 * frame.size().as_vec2().length()).fold(0.0, f32::max);
        self.jobs.resize_with(1 + blocks.len().div_ceil(BLOCKS), Found::default);
        executor.for_each(&mut self.jobs, |number, found| {
            found.0.clear();
            found.1.clear();
            let Some(run) = number.checked_sub(1) else {
                let mut sheet = Sheet::default();
                return placed_by_transforms(world, |entity, sprite, pose| {
                    found.add((entity, sprite), [view.before(entity, pose), pose], view, &mut sheet)
                });
            };
            blocks
                .iter()
                .skip(run * BLOCKS)
                .take(BLOCKS)
                .for_each(|block| found.cull(block, radius, view));
        });

        for (job, found) in (0..).zip(&self.jobs) {
            for (place, &(key, entity)) in (0..).zip(&found.1) {
                let index = entity.index() as usize;
                if index >= self.by_index.len() {
                    self.by_index.resize(index + 1, NONE);
                }
                self.by_index[index] = Rank { key, job, place };
            }
        }
        self.order.clear();
        let ranks = self.by_index.iter_mut().filter(|rank| rank.job != NONE.job);
        self.order.extend(ranks.map(|rank| std::mem::replace(rank, NONE)));
        self.order.sort_by_key(|rank| rank.key);

        let (jobs, order, mut end) = (&self.jobs, &self.order, 0);
        packed.runs.clear();
        for run in order.chunk_by(|a, b| a.key as u32 == b.key as u32) {
            end += run.len();
            packed.runs.push((run[0].key as u32, end - run.len()..end));
        }
        let instance = |rank: &Rank| &jobs[rank.job as usize].0[rank.place as usize];
        packed.instances.resize(order.len(), Instance::zeroed());
        executor.for_each_chunk(&mut packed.instances, INSTANCES, |first, instances| {
            for (at, copy) in (first..).zip(instances) {
                order.get(at + AHEAD).map(instance).into_iter().for_each(swathe::prefetch);
                *copy = *instance(&order[at]);
            }
        });
    }
}

/// The sheet of the sprite before, which is mostly that of the next.
#[derive(Default)]
struct Sheet<'a> {
    number: Option<u32>,
    frames: &'a [URect],
    /// A pixel's share of the image.
    pixel: Vec2,
}

impl<'a> View<'a> {
    /// One that is missing has no frames.
    fn sheet(&self, number: u32) -> Sheet<'a> {
        self.sheets.get(&number).map_or_else(Sheet::default, |sheet| Sheet {
            number: Some(number),
            frames: &sheet.layout.textures,
            pixel: sheet.layout.size.as_vec2().recip(),
        })
    }

    #[inline(always)]
    fn before(&self, entity: Entity, now: Vec3) -> Vec3 {
        self.previous.and_then(|previous| previous.pose(entity)).unwrap_or(now)
    }
}

impl Found {
    /// No frame reaches further than `radius` from its middle.
    fn cull(&mut self, block: &Block, radius: f32, view: &View) {
        let (len, Rect { min, max }) = (block.entities.len(), view.bounds);
        let ([x, y, angle], [wide, tall]) =
            (block.poses().map(|field| &field[..len]), block.scales().map(|field| &field[..len]));
        let mut sheet = Sheet::default();
        for (row, &entity) in block.entities.iter().enumerate() {
            let now = Vec3::new(x[row], y[row], angle[row]);
            let (before, reach) =
                (view.before(entity, now), radius * (wide[row].abs() + tall[row].abs()));
            let (least, most) = (now.min(before) - reach, now.max(before) + reach);
            if (least.x <= max.x) & (least.y <= max.y) & (most.x >= min.x) & (most.y >= min.y)
                && let Some(sprite) = block.sprites.get(row)
            {
                self.add((entity, &sprite), [before, now], view, &mut sheet);
            }
        }
    }

    #[inline(always)]
    fn add<'a>(
        &mut self,
        (entity, sprite): (Entity, &AtlasSprite),
        [before, now]: [Vec3; 2],
        view: &View<'a>,
        sheet: &mut Sheet<'a>,
    ) {
        if sheet.number != Some(sprite.sheet) {
            *sheet = view.sheet(sprite.sheet);
        }
        let Some(frame) = sheet.frames.get(sprite.frame as usize).map(URect::as_rect) else {
            return report(sprite.sheet, sprite.frame);
        };
        let mut step = if sprite.smooth { now - before } else { Vec3::ZERO };
        if step.z.abs() > PI {
            step.z = (step.z + PI).rem_euclid(TAU) - PI;
        }
        let sign = |flips: bool| if flips { -1.0 } else { 1.0 };
        self.0.push(Instance {
            pose: now - step * (1.0 - view.blend),
            size: frame.size() * sprite.scale * Vec2::new(sign(sprite.flip_x), sign(sprite.flip_y)),
            corners: [frame.min * sheet.pixel, frame.max * sheet.pixel],
            layer: sprite.layer,
            tint: sprite.tint.0,
            entity: bytemuck::cast(entity.to_bits()),
        });
        self.1.push((key(sprite), entity));
    }
}

#[cold]
fn report(sheet: u32, frame: u32) {
    error_once!(
        "an `AtlasSprite` has frame {frame} of sheet {sheet}, which `SpriteSheets` lacks, so it is not drawn"
    );
}

/// It ascends with the layer, as Bevy orders floats, and then with the sheet.
#[inline(always)]
fn key(sprite: &AtlasSprite) -> u64 {
    let bits = (sprite.layer + 0.0).to_bits();
    let layer = if bits >> 31 == 1 { !bits } else { bits | 1 << 31 };
    u64::from(if sprite.layer.is_nan() { 0 } else { layer }) << 32 | u64::from(sprite.sheet)
}
