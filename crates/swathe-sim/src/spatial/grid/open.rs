//! The cells of a space with no sides.
//!
//! A tile of cells is laid over where most of the points are, and repeats without end. So the cost follows the number of points,
//! however far apart they are: far cells that share a number add only points that a search then finds too far.

use std::ops::Range;

use swathe::math::Vec3;
use swathe::math::glam::Vec3A;
use swathe::query::Search;

use super::{EXACT, FINER, Point, ROUND, most_cells, reach, widened};
use crate::spatial::sample::Sample;

/// The width of a cell, in the usual distances between points. Narrower cells make more runs, and wider ones longer runs.
const WIDTH: f32 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Open {
    /// Powers of two.
    pub counts: [u32; 3],
    /// The middle of the first cell.
    origin: Vec3A,
    /// Cells per unit of length.
    scale: Vec3A,
    /// About that of a cell, across X.
    pub width: f32,
    /// The tile's lengths.
    pub size: Vec3,
}

pub const WINDOWS: usize = 16;

/// Rectangles of cells, each from the number of its first.
pub struct Windows {
    pub first: [u32; WINDOWS],
    pub columns: [u32; WINDOWS],
    pub rows: [u32; WINDOWS],
}

impl Windows {
    pub const NONE: Self = Self { first: [0; WINDOWS], columns: [0; WINDOWS], rows: [0; WINDOWS] };
}

/// The cells of one axis that a search reads: the first `wrapped`, and then the rest of `count` from `first` on.
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    count: u32,
    wrapped: u32,
}

impl Span {
    #[inline(always)]
    fn cell(self, step: u32) -> u32 {
        if step < self.wrapped { step } else { self.first + step - self.wrapped }
    }
}

/// A coordinate that never falls as `at` rises.
#[inline(always)]
fn whole(at: f32) -> i64 {
    if at.abs() < EXACT {
        i64::from((at + ROUND).to_bits()) - i64::from(ROUND.to_bits())
    } else {
        at as i64
    }
}

impl Open {
    /// With no `radius`, the cells suit the spacing of the points.
    pub fn new(sample: &Sample, radius: Option<f32>, points: usize) -> Self {
        let width = radius.unwrap_or(WIDTH * sample.spacing);
        let (sides, extent) =
            (Vec3::new(width / FINER, width, width), (sample.max - sample.min) * 1.1);
        // The nearest power of two, so that the cells are stretched by at most its root.
        let count = |cells: f32| 1u32 << ((cells * 1.414) as u32).clamp(1, 1 << 20).ilog2();
        let mut counts = (extent / sides).to_array().map(count);
        let sides = (extent / Vec3::from(counts.map(|count| count as f32)))
            .clamp(sides * 0.7, sides * 1.42);
        while counts.map(u64::from).iter().product::<u64>() > most_cells(points) as u64 {
            let length = |&axis: &usize| (counts[axis] as f32 * sides[axis]).to_bits();
            let longest = (0..3).filter(|&axis| counts[axis] > 1).max_by_key(length);
            counts[longest.unwrap_or(0)] /= 2;
        }
        let size = sides * Vec3::from(counts.map(|count| count as f32));
        let origin = sample.min.midpoint(sample.max) + (sides - size) * 0.5;
        let scale = Vec3::from(
            [0, 1, 2].map(|axis| if counts[axis] > 1 { 1.0 / sides[axis] } else { 0.0 }),
        );
        Self { counts, origin: origin.into(), scale: scale.into(), width, size }
    }

    #[inline(always)]
    fn coordinates(&self, point: Vec3A) -> [i64; 3] {
        let at = (point - self.origin) * self.scale;
        if at.abs().cmplt(Vec3A::splat(EXACT)).all() {
            (at + ROUND).to_array().map(|at| i64::from(at.to_bits()) - i64::from(ROUND.to_bits()))
        } else {
            at.to_array().map(whole)
        }
    }

    /// The cell of a point, if it is finite.
    #[inline(always)]
    pub fn locate<V: Point>(&self, point: V) -> Option<u32> {
        let (point, [columns, rows, layers]) = (Vec3A::from(point.widen()), self.counts);
        let [x, y, z] = self.coordinates(point).map(|at| at as u32);
        let layer = if V::AXES > 2 { z & (layers - 1) } else { 0 };
        point
            .is_finite()
            .then_some((layer * rows + (y & (rows - 1))) * columns + (x & (columns - 1)))
    }

    /// In a flat grid: the cells that [`search`](Self::search) would visit for each. One has no rows unless they are a plain rectangle.
    #[inline(always)]
    pub fn windows<V: Point>(&self, searches: &[Search<V>], windows: &mut Windows) {
        let (Self { origin, scale, counts: [width, height, _], .. }, len) =
            (*self, searches.len().min(WINDOWS));
        let [mut xs, mut ys, mut radii] = [[0.0; WINDOWS]; 3];
        for at in 0..len {
            (xs[at], ys[at], radii[at]) =
                (searches[at].centre.widen().x, searches[at].centre.widen().y, searches[at].radius);
        }
        for at in 0..len {
            let reach = widened(radii[at]);
            let span = |at: f32, origin: f32, scale: f32, count: u32| {
                let (low, high) = ((at - reach - origin) * scale, (at + reach - origin) * scale);
                let (first, last) = ((low + ROUND).to_bits(), (high + ROUND).to_bits());
                let (cell, cells) = (first & (count - 1), last.wrapping_sub(first).wrapping_add(1));
                (cell, cells, (low > -EXACT) & (high < EXACT) & (cells <= count - cell))
            };
            let (column, columns, fits_across) = span(xs[at], origin.x, scale.x, width);
            let (row, rows, fits_down) = span(ys[at], origin.y, scale.y, height);
            let is_plain = fits_across & fits_down & (radii[at].to_bits() < 1e18f32.to_bits());
            (windows.first[at], windows.columns[at]) = (row * width + column, columns);
            windows.rows[at] = rows & u32::from(is_plain).wrapping_neg();
        }
    }

    /// Visits the runs of cells that hold every point within `radius` of a box, once each and in the order of their numbers.
    #[inline(always)]
    pub fn search<V: Point>(
        &self,
        low: V,
        high: V,
        radius: f32,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let reach = reach(radius, 0.0);
        let first = self.coordinates(Vec3A::from(low.widen()) - reach);
        let last = self.coordinates(Vec3A::from(high.widen()) + reach);
        let span = |axis: usize| {
            let (all, further) = (self.counts[axis], last[axis].wrapping_sub(first[axis]) as u64);
            if axis >= V::AXES {
                return Span { first: 0, count: 1, wrapped: 0 };
            }
            let (first, count) = match further < u64::from(all - 1) {
                true => (first[axis] as u32 & (all - 1), further as u32 + 1),
                false => (0, all),
            };
            Span { first, count, wrapped: (first + count).saturating_sub(all) }
        };
        let (x, y, z) = (span(0), span(1), span(2));
        for layer in 0..z.count {
            for row in 0..y.count {
                let start =
                    ((z.cell(layer) * self.counts[1] + y.cell(row)) * self.counts[0]) as usize;
                let rest =
                    start + x.first as usize..start + (x.first + x.count - x.wrapped) as usize;
                let mut run =
                    if x.wrapped > 0 { start..start + x.wrapped as usize } else { rest.clone() };
                loop {
                    let end = run.end;
                    visit(run);
                    if end == rest.end {
                        break;
                    }
                    run = rest.clone();
                }
            }
        }
    }
}
