//! Culls and packs, a block at a time.
//!
//! Blending and culling are vector loops over the fields. Only the rows that are seen are then put together.

use std::sync::LazyLock;

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSlice};
use swathe::prelude::*;

use super::batches::{Batches, Instance, Share};
use super::{Color, Hidden, Model, Viewpoint};
use crate::flags::true_places;
use crate::transform::fields::{Matrices, global_fields, key};
use crate::transform::{GlobalTransform, Smooth};

/// Fewer blocks than this are not worth another thread.
const BLOCKS_PER_SHARE: usize = 32;

/// The rows that are culled and then packed, while they are in the nearest cache.
const STRIP: usize = 64;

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
                let mut spare = Spare::ZERO;
                for (place, block) in blocks.iter().enumerate() {
                    let fields = Fields::new(block, factor, &mut spare);
                    let next = blocks.get(place + 1).unwrap_or(block);
                    for (strip, entities) in block.0.chunks(STRIP).enumerate() {
                        let start = strip % (BLOCK_ROWS / STRIP) * STRIP;
                        next.1.prefetch(start..start + STRIP / 2);
                        next.2.prefetch(start..start + STRIP / 2);
                        let verdicts = fields.judge(start, &viewpoint);
                        next.1.prefetch(start + STRIP / 2..start + STRIP);
                        next.2.prefetch(start + STRIP / 2..start + STRIP);
                        fields.pack(start, entities, &verdicts, share);
                    }
                }
            },
        );
    });
}

/// Room for the fields of a block that is not full, or is blended.
struct Spare {
    matrices: Matrices,
    numbers: [[u32; BLOCK_ROWS]; 4],
    lengths: [[f32; BLOCK_ROWS]; 2],
}

impl Spare {
    const ZERO: Self = Self {
        matrices: Matrices::ZERO,
        numbers: [[0; BLOCK_ROWS]; 4],
        lengths: [[0.0; BLOCK_ROWS]; 2],
    };
}

/// The fields of a block. They all have its full length, so the loops need no bounds check and no scalar tail.
struct Fields<'a> {
    matrices: [&'a [f32; BLOCK_ROWS]; 12],
    numbers: [&'a [u32; BLOCK_ROWS]; 4],
    lengths: [&'a [f32; BLOCK_ROWS]; 2],
}

/// For each row of a strip, whether it is seen, and its level of detail.
type Verdicts = ([bool; STRIP], [u32; STRIP]);

/// The fields themselves if they fill a block, and otherwise their copies in `spare`.
#[inline(always)]
fn padded<'a, T: Copy, const N: usize>(
    fields: [&'a [T]; N],
    spare: &'a mut [[T; BLOCK_ROWS]; N],
) -> [&'a [T; BLOCK_ROWS]; N] {
    for (field, spare) in fields.iter().zip(&mut *spare).filter(|both| both.0.len() < BLOCK_ROWS) {
        spare[..field.len()].copy_from_slice(field);
    }
    let spare = &*spare;
    std::array::from_fn(|at| fields[at].first_chunk().unwrap_or(&spare[at]))
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn new(
        (_, globals, models, smooth): &'a Block,
        factor: Option<f32>,
        spare: &'a mut Spare,
    ) -> Self {
        let matrices = match (smooth, factor) {
            (Some(smooth), Some(factor)) => {
                spare.matrices.load(globals);
                spare.matrices.smooth(smooth, factor);
                spare.matrices.0.each_ref()
            }
            _ => padded(global_fields(globals), &mut spare.matrices.0),
        };
        Self {
            matrices,
            numbers: padded(NUMBERS.map(|key| models.field(key)), &mut spare.numbers),
            lengths: padded(LENGTHS.map(|key| models.field(key)), &mut spare.lengths),
        }
    }

    #[inline(always)]
    fn matrix(&self, row: usize) -> Affine {
        let [a, b, c, d, e, f, g, h, i, x, y, z] = self.matrices;
        Affine {
            x_axis: Vec3::new(a[row], b[row], c[row]),
            y_axis: Vec3::new(d[row], e[row], f[row]),
            z_axis: Vec3::new(g[row], h[row], i[row]),
            translation: Vec3::new(x[row], y[row], z[row]),
        }
    }

    #[inline(always)]
    fn judge(&self, start: usize, viewpoint: &Viewpoint) -> Verdicts {
        let (mut seen, mut levels) = ([false; STRIP], [0; STRIP]);
        let ([radii, distances], coarser) = (self.lengths, self.numbers[2]);
        for lane in 0..STRIP {
            let row = start.min(BLOCK_ROWS - STRIP) + lane;
            (seen[lane], levels[lane]) =
                viewpoint.judge(&self.matrix(row), radii[row], coarser[row], distances[row]);
        }
        (seen, levels)
    }

    /// It is kept out of the vector code, where a row's fields would be read with a gather, which is slower.
    #[inline(never)]
    fn pack(
        &self,
        start: usize,
        entities: &[Entity],
        (seen, levels): &Verdicts,
        share: &mut Share,
    ) {
        let [meshes, materials, _, tints] = self.numbers;
        for lane in true_places(seen) {
            let Some(&entity) = entities.get(lane) else { break };
            let row = (start + lane) % BLOCK_ROWS;
            let part = share.part((meshes[row].wrapping_add(levels[lane]), materials[row]));
            part.push(Instance::new(&self.matrix(row), Color(tints[row]), entity));
        }
    }
}
