//! Tells from a few points where most of many are, and how far apart. Strays, clumps and far islands sway it little.
//!
//! Which points are looked at follows from their number alone, so the same list always gives the same answer.

use swathe::math::Vec3;

/// The points that are looked at.
const SIZE: usize = 128;
/// By the number of dimensions: the spacing of scattered points over the distance within which a sixth and a half have a neighbour.
const SPACINGS: [[f32; 2]; 3] = [[11.0, 2.89], [4.15, 2.13], [2.84, 1.82]];
/// Likewise, what the spacing is multiplied by if there are 1.25 times as many.
const SHRINKING: [f32; 3] = [0.8, 0.894_4, 0.928_3];

pub struct Sample {
    /// The corners of a box around nearly all.
    pub min: Vec3,
    pub max: Vec3,
    /// The side of the square or cube that each has to itself, where they are fairly dense.
    pub spacing: f32,
}

impl Sample {
    pub fn of(len: usize, point: impl Fn(usize) -> Vec3) -> Self {
        let (mut axes, mut count) = ([[0f32; SIZE]; 3], 0);
        for step in 0..SIZE.min(len) {
            // One from each stretch of the list would be too evenly spread, if that is sorted by place.
            let mixed = (step as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32;
            let point =
                point(if len > SIZE { ((mixed * len as u64) >> 32) as usize } else { step });
            if point.abs().cmple(Vec3::splat(1e18)).all() {
                (0..3).for_each(|axis| axes[axis][count] = point[axis]);
                count += 1;
            }
        }
        let [xs, ys, zs] = axes.each_ref().map(|axis| &axis[..count]);
        // The bits of a square are ordered as it is. Taking 1 from them puts a point's own 0 last.
        let mut nearest = [u32::MAX; SIZE];
        for at in 0..count {
            let from = Vec3::new(xs[at], ys[at], zs[at]);
            for (least, ((&x, &y), &z)) in nearest.iter_mut().zip(xs.iter().zip(ys).zip(zs)) {
                *least = (*least)
                    .min(from.distance_squared(Vec3::new(x, y, z)).to_bits().wrapping_sub(1));
            }
        }
        nearest.sort_unstable();
        let apart = &nearest[..nearest.partition_point(|&bits| bits < u32::MAX)];

        let mut corners = [Vec3::ZERO; 2];
        for (axis, values) in axes.iter_mut().enumerate().filter(|_| count > 0) {
            for (corner, place) in corners.iter_mut().zip([count / 64, count - 1 - count / 64]) {
                corner[axis] = *values[..count].select_nth_unstable_by(place, f32::total_cmp).1;
            }
        }
        let [min, max] = corners;
        let distance = |share: usize| {
            apart.get(apart.len() / share).map(|&bits| f32::from_bits(bits + 1).sqrt())
        };
        let Some((close, usual)) = distance(6).zip(distance(2)) else {
            return Self { min, max, spacing: 1.0 };
        };
        let kind =
            (max - min).cmpgt(Vec3::splat(2.0 * usual)).bitmask().count_ones().max(1) as usize - 1;
        let mut spacing = (close * SPACINGS[kind][0]).max(usual * SPACINGS[kind][1] / 4.0);
        let mut points = SIZE as f32 * 1.12;
        while points < len as f32 {
            (points, spacing) = (points * 1.25, spacing * SHRINKING[kind]);
        }
        Self { min, max, spacing: spacing.clamp(1e-18, 1e18) }
    }
}
