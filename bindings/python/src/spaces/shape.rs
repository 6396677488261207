//! How a space is cut into cells.

use std::ops::{Range, RangeInclusive};

use pyo3::prelude::*;

pub type Point = [f64; 3];

/// A lattice, whose places are its cells, or a box with a corner at the origin. With no axes, it has no places.
#[derive(FromPyObject, Clone, PartialEq)]
pub struct Shape {
    pub size: Vec<f64>,
    pub wrap: bool,
    /// The radius that a box is cut up for. A lattice has none.
    pub radius: Option<f64>,
    /// The number of neighbours of a cell: 4, 6 or 8. With 6, the odd rows lie half a cell further along X.
    pub sides: u8,
    pub capacity: Option<usize>,
    /// Whether places are kept as `f32`.
    pub single: bool,
}

#[derive(Clone, Copy)]
pub struct Space {
    counts: [i64; 3],
    size: Point,
    scale: Point,
    wraps: bool,
    sides: u8,
    single: bool,
    is_box: bool,
    axes: usize,
    pub capacity: usize,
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
            sides: shape.sides,
            single: shape.single,
            capacity: shape.capacity.unwrap_or(usize::MAX),
            axes: shape.size.len(),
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
            true => match at.rem_euclid(side) {
                at if self.single && f64::from(at as f32) < side => (at as f32).into(),
                at if !self.single && at != side => at,
                _ => 0.0,
            },
            false => at,
        };
        [fold(point[0], self.size[0]), fold(point[1], self.size[1]), fold(point[2], self.size[2])]
    }

    /// The shortest way along an axis between two wrapped points.
    #[inline(always)]
    pub fn offset(&self, axis: usize, from: Point, to: Point) -> f64 {
        let (direct, side) = (to[axis] - from[axis], self.size[axis]);
        direct - if self.wraps & (direct.abs() > side * 0.5) { side.copysign(direct) } else { 0.0 }
    }

    pub fn is_flat(&self) -> bool {
        self.axes == 2
    }

    /// Whether the shortest way to anything within a radius could cross a side, in the first two axes.
    pub fn reaches_round(&self, point: Point, radius: f64) -> bool {
        let crosses = |axis: usize| {
            let reach = radius + self.size[axis] * 1e-12;
            (point[axis] < reach) | (point[axis] + reach > self.size[axis])
        };
        self.wraps & (crosses(0) | crosses(1))
    }

    /// The same place, wrapped, unless it is not in the space.
    #[inline(always)]
    pub fn settle(&self, point: Point) -> Option<Point> {
        if self.is_box {
            return point.iter().all(|at| at.is_finite()).then(|| self.wrap(point));
        }
        self.settle_cell([point[0] as i64, point[1] as i64]).map(|[x, y]| [x as f64, y as f64, 0.0])
    }

    /// The cell of a settled point in a box. The edge cells reach outwards.
    #[inline(always)]
    pub fn locate(&self, point: Point) -> u32 {
        let along =
            |axis: usize| ((point[axis] * self.scale[axis]) as i64).clamp(0, self.counts[axis] - 1);
        ((along(2) * self.counts[1] + along(1)) * self.counts[0] + along(0)) as u32
    }

    /// The cell of a settled point on a lattice.
    #[inline(always)]
    pub fn cell_of(&self, point: Point) -> u32 {
        self.cell([point[0] as i64, point[1] as i64])
    }

    /// The same place on a lattice, within the sides if they are joined, unless it is off the lattice.
    #[inline(always)]
    pub fn settle_cell(&self, [x, y]: [i64; 2]) -> Option<[i64; 2]> {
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
        let across = |row: i64, apart: i64| match self.sides {
            8 => (x - steps, x + steps),
            4 => (x - steps + apart, x + steps - apart),
            // These are in half cells.
            _ => {
                let (middle, reach) = (2 * x + (y & 1) - (row & 1), 2 * steps - apart);
                ((middle - reach + 1) >> 1, (middle + reach) >> 1)
            }
        };
        if (x.min(y) >= steps) & (x + steps < width) & (y + steps < height) {
            for row in y - steps..y + steps + 1 {
                let (low, high) = across(row, (row - y).abs());
                visit((row * width + low) as usize..(row * width + high + 1) as usize);
            }
            return;
        }
        let rows = self.span(1, y - steps, y + steps);
        for row in *rows.start()..*rows.end() + 1 {
            let apart = (row - y).abs();
            let (low, high) =
                across(row, if self.wraps { apart.min(height - apart) } else { apart });
            self.line(self.span(0, low, high), row, 0, &mut visit);
        }
    }

    /// Visits the cells of a box that may hold a point within `radius` of a wrapped one.
    #[inline(always)]
    pub fn near(&self, point: Point, radius: f64, mut visit: impl FnMut(Range<usize>)) {
        let along = |axis: usize| {
            // The slack is more than rounding can move a point by.
            let reach = radius + (radius + self.size[axis] + point[axis].abs()) * 1e-12;
            let cell = |at: f64| {
                let scaled = (at * self.scale[axis]).clamp(-1e15, 1e15);
                scaled as i64 - i64::from(scaled < 0.0)
            };
            self.span(axis, cell(point[axis] - reach), cell(point[axis] + reach))
        };
        let (across, rows, layers) =
            (along(0), along(1), if self.is_flat() { 0..=0 } else { along(2) });
        for z in *layers.start()..*layers.end() + 1 {
            for y in *rows.start()..*rows.end() + 1 {
                self.line(across.clone(), y, z, &mut visit);
            }
        }
    }
}
