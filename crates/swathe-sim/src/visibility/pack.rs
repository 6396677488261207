//! Culls and packs, a block at a time.
//!
//! Blending and culling are vector loops over the fields. Only the rows that are seen are then put together.

use std::sync::LazyLock;

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSlice};
use swathe::prelude::*;

use super::batches::{Batches, Instance, Share};
use super::{Color, Hidden, Model, Viewpoint};
use crate::transform::{GlobalTransform, Smooth, blend};

/// Fewer blocks than this are not worth another thread.
const BLOCKS_PER_SHARE: usize = 32;

struct Keys {
    now: [FieldKey<GlobalTransform, f32>; 12],
    before: [FieldKey<Smooth, f32>; 12],
    runs: FieldKey<Smooth, u32>,
    numbers: [FieldKey<Model, u32>; 4],
    lengths: [FieldKey<Model, f32>; 2],
}

fn key<T: Component, F: 'static>(path: &str) -> FieldKey<T, F> {
    FieldKey::new(path).expect("the component has this field")
}

fn matrix_keys<T: Component>(field: &str) -> [FieldKey<T, f32>; 12] {
    let columns = ["x_axis", "y_axis", "z_axis", "translation"];
    std::array::from_fn(|at| {
        key(&format!("{field}.{}.{}", columns[at / 3], ["x", "y", "z"][at % 3]))
    })
}

static KEYS: LazyLock<Keys> = LazyLock::new(|| Keys {
    now: matrix_keys("0"),
    before: matrix_keys("previous"),
    runs: key("runs"),
    numbers: ["mesh", "material", "coarser", "tint.0"].map(key),
    lengths: ["radius", "detail_distance"].map(key),
});

type Block<'a> = (
    &'a [Entity],
    SplitSlice<'a, GlobalTransform>,
    SplitSlice<'a, Model>,
    Option<SplitSlice<'a, Smooth>>,
);
type Drawn = (Entity, &'static GlobalTransform, &'static Model, Option<&'static Smooth>);

/// Fills the [`Batches`] anew with what the [`Viewpoint`] sees. Entities with [`Smooth`] are placed between the last
/// two ticks, by the world's [`Interpolation`]. Run it for each frame, in a transient schedule.
pub fn batch(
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
                let mut blended = [[0.0; BLOCK_ROWS]; 12];
                for block in blocks {
                    pack(block, &viewpoint, factor, &mut blended, share);
                }
            },
        );
    });
}

#[inline(always)]
fn matrix(fields: &[&[f32]; 12], row: usize) -> Affine {
    macro_rules! column {
        ($first:literal) => {
            Vec3::new(fields[$first][row], fields[$first + 1][row], fields[$first + 2][row])
        };
    }
    Affine { x_axis: column!(0), y_axis: column!(3), z_axis: column!(6), translation: column!(9) }
}

#[inline(always)]
fn pack(
    (entities, globals, models, smooth): &Block,
    viewpoint: &Viewpoint,
    factor: Option<f32>,
    blended: &mut [[f32; BLOCK_ROWS]; 12],
    share: &mut Share,
) {
    let (keys, len) = (&*KEYS, entities.len().min(BLOCK_ROWS));
    let mut fields: [&[f32]; 12] = [&[]; 12];
    for (field, key) in fields.iter_mut().zip(keys.now) {
        *field = globals.field(key);
    }
    if let (Some(smooth), Some(factor)) = (smooth, factor) {
        for ((field, out), key) in fields.iter_mut().zip(blended).zip(keys.before) {
            for (out, ((&before, &now), &runs)) in out
                .iter_mut()
                .zip(smooth.field(key).iter().zip(*field).zip(smooth.field(keys.runs)))
            {
                *out = blend(before, now, runs, factor);
            }
            *field = out;
        }
    }
    // With every slice of one length, the loop below needs no bounds checks.
    for field in &mut fields {
        *field = &field[..len];
    }
    let (meshes, materials, coarser) = (
        &models.field(keys.numbers[0])[..len],
        &models.field(keys.numbers[1])[..len],
        &models.field(keys.numbers[2])[..len],
    );
    let (radii, distances) =
        (&models.field(keys.lengths[0])[..len], &models.field(keys.lengths[1])[..len]);

    let tints = &models.field(keys.numbers[3])[..len];

    // Zero, or one more than the level of detail.
    let mut verdicts = [0u32; BLOCK_ROWS];
    for row in 0..len {
        let (seen, level) =
            viewpoint.judge(&matrix(&fields, row), radii[row], coarser[row], distances[row]);
        verdicts[row] = u32::from(seen) * (level + 1);
    }
    let (mut rows, mut count) = ([0u8; BLOCK_ROWS], 0);
    for (row, &verdict) in verdicts[..len].iter().enumerate() {
        rows[count % BLOCK_ROWS] = row as u8;
        count += usize::from(verdict > 0);
    }
    for row in rows[..count].iter().map(|&row| usize::from(row)) {
        let part = share.part((meshes[row].wrapping_add(verdicts[row] - 1), materials[row]));
        part.push(Instance::new(&matrix(&fields, row), Color(tints[row]), entities[row]));
    }
}
