//! Poses characters of one rig side by side.
//!
//! Blending has a joint in each lane, since a character's frames lie together. The hierarchy has a character in each
//! lane, since a joint has to wait for its parent. So the numbers are transposed once on the way in, and once out.

use glam::{Affine3, Mat4};
use swathe::prelude::*;

use super::Rig;
use super::rig::Eight;
use super::sample::Terms;

/// How many characters are posed at once.
pub const LANES: usize = 16;

/// One number of each character.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([f32; LANES]);

type Matrices = [Row; 12];

/// The memory of one thread.
#[derive(Default)]
pub struct Bench {
    /// The blended frames of four characters.
    frames: Vec<Eight>,
    /// The numbers of a frame, and then the rig's constants.
    rows: Vec<Row>,
    /// The identity, and then the latest node at each depth.
    chain: Vec<Matrices>,
}

#[inline(always)]
fn get(m: &Matrices, lane: usize) -> Affine {
    let column = |at: usize| Vec3::new(m[at].0[lane], m[at + 1].0[lane], m[at + 2].0[lane]);
    Affine { x_axis: column(0), y_axis: column(3), z_axis: column(6), translation: column(9) }
}

#[inline(always)]
fn set(m: &mut Matrices, lane: usize, matrix: Affine) {
    let mut column = |at: usize, column: Vec3| {
        (m[at].0[lane], m[at + 1].0[lane], m[at + 2].0[lane]) = column.into()
    };
    column(0, matrix.x_axis);
    column(3, matrix.y_axis);
    column(6, matrix.z_axis);
    column(9, matrix.translation);
}

#[inline(always)]
fn transposed(four: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    Mat4::from_cols_array_2d(&four).transpose().to_cols_array_2d()
}

/// Four numbers of each character, from a row of each number.
#[inline(always)]
fn interleave(rows: &[Row; 4], fours: &mut [[f32; 4]; LANES]) {
    let fours = fours.as_flattened_mut();
    for lane in 0..LANES {
        for part in 0..4 {
            fours[4 * lane + part] = rows[part].0[lane];
        }
    }
}

impl Bench {
    pub fn prepare(&mut self, rig: &Rig) {
        let plan = &*rig.plan;
        self.frames.resize(4 * plan.rest.len(), [0.0; 8]);
        self.rows.resize(8 * plan.rest.len(), Row([0.0; LANES]));
        self.rows.extend(plan.constants.iter().map(|&constant| Row([constant; LANES])));
        let identity = Affine3::IDENTITY.to_cols_array().map(|number| Row([number; LANES]));
        self.chain
            .resize(plan.steps.iter().map(|step| step.depth + 2).max().unwrap_or(1), identity);
    }

    /// Writes the skinning matrices of up to [`LANES`] characters. Each has its pose, and where in `skins` they go.
    #[inline(always)]
    pub fn pose(&mut self, rig: &Rig, characters: &[(Terms, usize)], skins: &mut [Affine3]) {
        let (plan, width) = (&*rig.plan, rig.plan.rest.len());
        for (quarter, four) in characters.chunks(4).enumerate() {
            for (at, (terms, _)) in four.iter().enumerate() {
                terms.blend(plan.rotations, &mut self.frames[at * width..][..width]);
            }
            let frames: &[[f32; 4]] =
                bytemuck::must_cast_slice(self.frames.as_flattened().as_chunks::<4>().0);
            let frame = |at: usize| &frames[2 * at * width..][..2 * width];
            let (a, b, c, d) = (frame(0), frame(1), frame(2), frame(3));
            for (at, rows) in self.rows.as_chunks_mut::<4>().0[..2 * width].iter_mut().enumerate() {
                let numbers = transposed([a[at], b[at], c[at], d[at]]);
                for part in 0..4 {
                    rows[part].0.as_chunks_mut().0[quarter % (LANES / 4)] = numbers[part];
                }
            }
        }

        for eights in self.rows[..32 * plan.rotations].as_chunks_mut::<32>().0 {
            for at in 0..8 {
                for lane in 0..LANES {
                    let part = |part: usize| eights[8 * part + at].0[lane];
                    let Rot3 { x, y, z, w } =
                        Rot3::from_xyzw(part(0), part(1), part(2), part(3)).normalize();
                    (eights[at].0[lane], eights[8 + at].0[lane]) = (x, y);
                    (eights[16 + at].0[lane], eights[24 + at].0[lane]) = (z, w);
                }
            }
        }

        // Spare lanes hold stale numbers. They are written first, to where the last character then writes its own.
        let firsts: [usize; LANES] =
            std::array::from_fn(|lane| characters[lane.min(characters.len() - 1)].1);
        let skins: &mut [[[f32; 4]; 3]] = bytemuck::must_cast_slice_mut(skins);
        let (mut local, mut skin) = ([Row([0.0; LANES]); 12], [Row([0.0; LANES]); 12]);
        let mut thirds = [[[0.0; 4]; LANES]; 3];
        for step in plan.steps.iter().filter(|step| step.needed) {
            let row = |part: usize| &self.rows[plan.places[step.node][part] as usize].0;
            let (t, r, s) = (
                [row(0), row(1), row(2)],
                [row(3), row(4), row(5), row(6)],
                [row(7), row(8), row(9)],
            );
            for lane in 0..LANES {
                let matrix = Affine::from_scale_rotation_translation(
                    Vec3::new(s[0][lane], s[1][lane], s[2][lane]),
                    Rot3::from_xyzw(r[0][lane], r[1][lane], r[2][lane], r[3][lane]),
                    Vec3::new(t[0][lane], t[1][lane], t[2][lane]),
                );
                set(&mut local, lane, matrix);
            }
            let [above, model] =
                self.chain[step.depth..].first_chunk_mut().expect("it has every depth");
            for lane in 0..LANES {
                let matrix = get(above, lane) * get(&local, lane);
                set(model, lane, matrix);
            }
            for &joint in &step.joints {
                let inverse_bind = rig.joints()[joint].inverse_bind;
                for lane in 0..LANES {
                    set(&mut skin, lane, get(model, lane) * inverse_bind);
                }
                for (fours, rows) in thirds.iter_mut().zip(skin.as_chunks().0) {
                    interleave(rows, fours);
                }
                for lane in (0..LANES).rev() {
                    skins[firsts[lane] + joint] =
                        [thirds[0][lane], thirds[1][lane], thirds[2][lane]];
                }
            }
        }
    }
}
