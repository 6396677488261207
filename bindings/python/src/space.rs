//! How a space is cut into cells.

use std::ops::{Range, RangeInclusive};

use pyo3::prelude::*;

pub type Point = [f64; 3];

/// A lattice, whose places are its cells, or a box with a corner at the origin. With no axes, it is one cell.
#[derive(FromPyObject)]
pub struct Shape {
    pub size: Vec<f64>,
    pub wrap: bool,
    /// The radius that a box is cut up for. A lattice has none.
    pub radius: Option<f64>,
    pub diagonal: bool,
}

#[derive(Clone, Copy)]
pub struct Space {
    pub counts: [i64; 3],
    size: Point,
    scale: Point,
    wraps: bool,
    diagonal: bool,
    pub is_box: bool,
}

impl Space {
    pub fn new(shape: &Shape, points: usize) -> Self {
        let size = [0, 1, 2].map(|axis| shape.size.get(axis).copied().unwrap_or(1.0));
        let mut counts = size.map(|side| side as i64);
        if let Some(mut width) = shape.radius {
            // More cells than this would cost more to clear than they save.
            let limit = (points * 4).max(64) as f64;
            let cut = |width: f64| {
                [0, 1, 2].map(|axis| {
                    shape.size.get(axis).map_or(1.0, |side| (side / width).floor().max(1.0))
                })
            };
            while cut(width).iter().product::<f64>() > limit {
                width *= 1.25;
            }
            counts = cut(width).map(|count| count as i64);
        }
        let scale = [0, 1, 2].map(|axis| counts[axis] as f64 / size[axis]);
        Self {
            counts,
            size,
            scale,
            wraps: shape.wrap,
            diagonal: shape.diagonal,
            is_box: shape.radius.is_some(),
        }
    }

    pub fn len(&self) -> usize {
        self.counts.iter().product::<i64>() as usize
    }

    /// The same place, within the sides if they are joined.
    #[inline]
    pub fn wrap(&self, point: Point) -> Point {
        let fold = |at: f64, side: f64| match self.wraps && !(0.0..side).contains(&at) {
            // A tiny negative number would round up to the side itself.
            true => Some(at.rem_euclid(side)).filter(|&at| at != side).unwrap_or(0.0),
            false => at,
        };
        [fold(point[0], self.size[0]), fold(point[1], self.size[1]), fold(point[2], self.size[2])]
    }

    /// The shortest way between two wrapped points.
    #[inline]
    pub fn offset(&self, from: Point, to: Point) -> Point {
        let along = |axis: usize| {
            let (direct, side) = (to[axis] - from[axis], self.size[axis]);
            direct
                - if self.wraps & (direct.abs() > side * 0.5) { side.copysign(direct) } else { 0.0 }
        };
        [along(0), along(1), along(2)]
    }

    /// The cell of a wrapped point in a box, if it is finite. The edge cells reach outwards.
    #[inline(always)]
    pub fn locate(&self, point: Point) -> Option<u32> {
        let along =
            |axis: usize| ((point[axis] * self.scale[axis]) as i64).clamp(0, self.counts[axis] - 1);
        let finite = point.iter().all(|at| at.is_finite());
        finite.then(|| ((along(2) * self.counts[1] + along(1)) * self.counts[0] + along(0)) as u32)
    }

    /// The same place on a lattice, within the sides if they are joined, unless it is off the lattice.
    #[inline(always)]
    pub fn settle(&self, [x, y]: [i64; 2]) -> Option<[i64; 2]> {
        let [width, height, _] = self.counts;
        if (0..width).contains(&x) & (0..height).contains(&y) {
            return Some([x, y]);
        }
        self.wraps.then(|| [x.rem_euclid(width), y.rem_euclid(height)])
    }

    /// The cell of a settled place.
    #[inline(always)]
    pub fn cell(&self, [x, y]: [i64; 2]) -> u32 {
        (y * self.counts[0] + x) as u32
    }

    /// The X and Y of a cell of a lattice.
    #[inline]
    pub fn coordinates(&self, cell: u32) -> [i64; 2] {
        [cell % self.counts[0] as u32, cell / self.counts[0] as u32].map(i64::from)
    }

    /// The cells from `low` to `high` on an axis, each once. They have yet to be wrapped.
    #[inline]
    fn span(&self, axis: usize, low: i64, high: i64) -> RangeInclusive<i64> {
        let count = self.counts[axis];
        match self.wraps {
            true if high - low >= count => 0..=count - 1,
            true => low..=high,
            false => low.clamp(0, count - 1)..=high.clamp(0, count - 1),
        }
    }

    #[inline]
    fn fold(&self, axis: usize, cell: i64) -> i64 {
        let count = self.counts[axis];
        cell + if cell < 0 {
            count
        } else if cell >= count {
            -count
        } else {
            0
        }
    }

    /// Visits the one or two runs of cells that a span along X makes in a line.
    #[inline(always)]
    fn line(
        &self,
        across: RangeInclusive<i64>,
        y: i64,
        z: i64,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        let (start, count) =
            ((self.fold(2, z) * self.counts[1] + self.fold(1, y)) * self.counts[0], self.counts[0]);
        let (first, last) = (self.fold(0, *across.start()), self.fold(0, *across.end()));
        let mut run = first..if first <= last { last + 1 } else { count };
        loop {
            visit((start + run.start) as usize..(start + run.end) as usize);
            if run.end == last + 1 {
                break;
            }
            run = 0..last + 1;
        }
    }

    /// Visits the cells of a lattice that are at most `steps` from one, itself included.
    #[inline(always)]
    pub fn around(&self, [x, y]: [i64; 2], steps: i64, mut visit: impl FnMut(Range<usize>)) {
        let [width, height, _] = self.counts;
        if (x.min(y) >= steps) & (x + steps < width) & (y + steps < height) {
            for down in -steps..steps + 1 {
                let reach = if self.diagonal { steps } else { steps - down.abs() };
                let middle = (y + down) * width + x;
                visit((middle - reach) as usize..(middle + reach + 1) as usize);
            }
            return;
        }
        let rows = self.span(1, y - steps, y + steps);
        for row in *rows.start()..*rows.end() + 1 {
            let apart = (row - y).abs();
            let apart = if self.wraps { apart.min(self.counts[1] - apart) } else { apart };
            let reach = if self.diagonal { steps } else { steps - apart };
            self.line(self.span(0, x - reach, x + reach), row, 0, &mut visit);
        }
    }

    /// Visits the cells of a box that may hold a point within `radius` of a wrapped one.
    #[inline(always)]
    pub fn near(&self, point: Point, radius: f64, mut visit: impl FnMut(Range<usize>)) {
        let [across, rows, layers] = [0, 1, 2].map(|axis| {
            // The slack is more than rounding can move a point by.
            let reach = radius + (radius + self.size[axis] + point[axis].abs()) * 1e-12;
            let cell = |at: f64| {
                let scaled = (at * self.scale[axis]).clamp(-1e15, 1e15);
                scaled as i64 - i64::from(scaled < 0.0)
            };
            self.span(axis, cell(point[axis] - reach), cell(point[axis] + reach))
        });
        for z in layers {
            rows.clone().for_each(|y| self.line(across.clone(), y, z, &mut visit));
        }
    }
}
