//! Culls and packs, a block at a time.
//!
//! Blending and culling are vector loops over the fields. Only the rows that are seen are then put together.

use std::sync::LazyLock;

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSlice};
use swathe::prelude::*;

use super::batches::{Batches, Instance, Share};
use super::{Color, Hidden, Model, Viewpoint};
use crate::transform::fields::{Matrices, key};
use crate::transform::{GlobalTransform, Smooth};

/// Fewer blocks than this are not worth another thread.
const BLOCKS_PER_SHARE: usize = 32;

static NUMBERS: LazyLock<[FieldKey<Model, u32>; 4]> =
    LazyLock::new(|| ["mesh", "material", "coarser", "tint.0"].map(key));
static LENGTHS: LazyLock<[FieldKey<Model, f32>; 2]> =
    LazyLock::new(|| ["radius", "detail_distance"].map(key));

type Block<'a> = (
    &'a [Entity],
    SplitSlice<'a, GlobalTransform>,
    SplitSlice<'a, Model>,
    Option<SplitSlice<'a, Smooth>>,
);
type Drawn = (Entity, &'static GlobalTransform, &'static Model, Option<&'static Smooth>);

/// Fills the [`Batches`] anew with what the [`Viewpoint`] sees. Entities with [`Smooth`] are placed between the last
/// two ticks, by the world's [`Interpolation`]. Run it for each frame, in a transient schedule.
pub fn batch() -> Systems {
    fill.named("swathe::batch")
}

fn fill(
    drawn: Query<Drawn, Without<Hidden>>,
    viewpoint: Res<Viewpoint>,
    interpolation: Option<Res<Interpolation>>,
    mut batches: ResMut<Batches>,
    executor: &Executor,
) {
    let (blocks, factor) =
        (drawn.slices().collect::<Vec<_>>(), interpolation.map(|between| between.factor()));
    let count = (blocks.len() / BLOCKS_PER_SHARE).clamp(1, executor.threads());
    batches.shares.resize_with(count, Share::default);
    executor.for_each(&mut batches.shares, |number, share| {
        let (blocks, viewpoint) = (
            &blocks[blocks.len() * number / count..blocks.len() * (number + 1) / count],
            *viewpoint,
        );
        share.clear();
        executor.simd().run(
            #[inline(always)]
            move || {
                let mut near = Near::EMPTY;
                for (place, block) in blocks.iter().enumerate() {
                    near.fetch(block, factor);
                    near.pack(
                        block.0.len().min(BLOCK_ROWS),
                        &viewpoint,
                        share,
                        blocks.get(place + 1).unwrap_or(block),
                    );
                }
            },
        );
    });
}

/// A copy of a block's fields.
struct Near {
    matrices: Matrices,
    numbers: [[u32; BLOCK_ROWS]; 4],
    lengths: [[f32; BLOCK_ROWS]; 2],
    entities: [Entity; BLOCK_ROWS],
}

impl Near {
    const EMPTY: Self = Self {
        matrices: Matrices::ZERO,
        numbers: [[0; BLOCK_ROWS]; 4],
        lengths: [[0.0; BLOCK_ROWS]; 2],
        entities: [Entity::NULL; BLOCK_ROWS],
    };

    #[inline(always)]
    fn fetch(&mut self, (entities, globals, models, smooth): &Block, factor: Option<f32>) {
        let len = entities.len();
        self.matrices.load(globals);
        self.numbers
            .iter_mut()
            .zip(*NUMBERS)
            .for_each(|(near, key)| near[..len].copy_from_slice(models.field(key)));
        self.lengths
            .iter_mut()
            .zip(*LENGTHS)
            .for_each(|(near, key)| near[..len].copy_from_slice(models.field(key)));
        self.entities[..len].copy_from_slice(entities);
        if let (Some(smooth), Some(factor)) = (smooth, factor) {
            self.matrices.smooth(smooth, factor);
        }
    }

    #[inline(always)]
    fn pack(&mut self, len: usize, viewpoint: &Viewpoint, share: &mut Share, next: &Block) {
        let mut seen = [0u8; BLOCK_ROWS];
        for (row, seen) in seen[..len].iter_mut().enumerate() {
            let (inside, level) = viewpoint.judge(
                &self.matrices.get(row),
                self.lengths[0][row],
                self.numbers[2][row],
                self.lengths[1][row],
            );
            (*seen, self.numbers[0][row]) =
                (inside.into(), self.numbers[0][row].wrapping_add(level));
        }
        let (mut rows, mut count) = ([0u8; BLOCK_ROWS], 0);
        for (row, seen) in seen.into_iter().enumerate() {
            if row % 8 == 0 {
                next.1.prefetch(row..row + 8);
                next.2.prefetch(row..row + 8);
            }
            rows[count % BLOCK_ROWS] = row as u8;
            count += usize::from(seen);
        }
        let [meshes, materials, _, tints] = &self.numbers;
        for row in rows[..count].iter().map(|&row| usize::from(row)) {
            share.part((meshes[row], materials[row])).push(Instance::new(
                &self.matrices.get(row),
                Color(tints[row]),
                self.entities[row],
            ));
        }
    }
}
