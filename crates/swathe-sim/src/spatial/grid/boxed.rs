//! The cells of a bounded or a wrapping space.

use std::ops::Range;

use swathe::math::Vec3;
use swathe::math::glam::Vec3A;

use super::{FINER, Point, ROUND, Space, most_cells, reach};

#[derive(Clone, Copy, Debug)]
pub struct Boxed<V> {
    space: Space<V>,
    pub counts: [u32; 3],
    min: Vec3A,
    max: Vec3A,
    /// Cells per unit of length.
    scale: Vec3A,
    /// The highest cell on each axis.
    last: Vec3A,
    /// More than rounding can add to a distance across a joined side.
    slack: f32,
    /// A ball smaller than this cannot hold two images of one point.
    pub single_image: f32,
}

/// A range of cells on one axis, and what to add to the positions in them.
#[derive(Clone, Copy, Default)]
struct Stretch {
    first: u32,
    end: u32,
    shift: f32,
}

impl<V: Point> Boxed<V> {
    pub fn new(space: Space<V>, radius: f32, points: usize) -> Self {
        let size = space.size();
        let limit = most_cells(points) as u128;
        // A little over the radius, so that a search from within a cell reaches only one further.
        let mut width = radius * 1.001;
        let counts = loop {
            let count = |length: f32| ((length / width) as u32).clamp(1, 1 << 20);
            let counts = [count(size.x * FINER), count(size.y), count(size.z)];
            if counts.map(u128::from).iter().product::<u128>() <= limit {
                break counts;
            }
            width *= 1.125;
        };
        let scale = |axis| if axis < V::AXES { counts[axis] as f32 / size[axis] } else { 0.0 };
        let (min, max) = (Vec3A::from(space.min().widen()), Vec3A::from(space.max().widen()));
        let far = min.abs().max(max.abs()).max_element();
        let slack = if space.wraps() { far * 2e-6 } else { 0.0 };
        let shortest = (0..V::AXES).map(|axis| size[axis]).fold(f32::INFINITY, f32::min);
        let single_image = if space.wraps() { shortest * 0.499 - slack } else { f32::INFINITY };
        let scale = Vec3A::new(scale(0), scale(1), scale(2));
        let last = counts.map(|count| (count - 1) as f32).into();
        Self { space, counts, min, max, scale, last, slack, single_image }
    }

    /// The cell on each axis. Only exact operations are used, so `Vec3A` gives the same everywhere.
    #[inline(always)]
    fn coordinates(&self, point: Vec3A) -> [u32; 3] {
        let cell = (point - self.min) * self.scale - 0.5;
        let cell = Vec3A::select(cell.cmpgt(Vec3A::ZERO), cell, Vec3A::ZERO).min(self.last) + ROUND;
        cell.to_array().map(|cell| cell.to_bits() - ROUND.to_bits())
    }

    /// Wraps a point and returns its cell if it is finite.
    #[inline(always)]
    pub fn locate(&self, point: &mut V) -> Option<u32> {
        let mut at = Vec3A::from(point.widen());
        if !(at.cmpge(self.min) & at.cmple(self.max)).all() {
            if !at.is_finite() {
                return None;
            }
            *point = self.space.wrap(*point);
            at = point.widen().into();
        }
        let [x, y, z] = self.coordinates(at);
        Some((z * self.counts[1] + y) * self.counts[0] + x)
    }

    #[inline(always)]
    fn stretches(&self, low: f32, high: f32, axis: usize) -> ([Stretch; 3], usize) {
        let stretch = |shift: f32| Stretch {
            first: self.coordinates(Vec3A::splat(low - shift))[axis],
            end: self.coordinates(Vec3A::splat(high - shift))[axis] + 1,
            shift,
        };
        let (mut all, mut len) = ([stretch(0.0); 3], 1);
        if self.space.wraps() && axis < V::AXES {
            let size = self.space.size()[axis];
            if low <= self.min[axis] {
                (all[len], len) = (stretch(-size), len + 1);
            }
            if high >= self.max[axis] {
                (all[len], len) = (stretch(size), len + 1);
            }
        }
        (all, len)
    }

    /// See [`Cells::search`](super::cells::Cells::search).
    #[inline(always)]
    pub fn search(&self, low: V, high: V, radius: f32, mut visit: impl FnMut(Range<usize>, V)) {
        let reach = reach(radius, self.slack);
        let (low, high) = (low.widen() - reach, high.widen() + reach);
        let (xs, across) = self.stretches(low.x, high.x, 0);
        let (ys, up) = self.stretches(low.y, high.y, 1);
        let (zs, deep) = self.stretches(low.z, high.z, 2);
        for z in &zs[..deep] {
            for y in &ys[..up] {
                for x in &xs[..across] {
                    let shift = V::narrow(Vec3::new(x.shift, y.shift, z.shift));
                    for layer in z.first..z.end {
                        for row in y.first..y.end {
                            let start =
                                (layer * self.counts[1] + row) as usize * self.counts[0] as usize;
                            visit(start + x.first as usize..start + x.end as usize, shift);
                        }
                    }
                }
            }
        }
    }
}
