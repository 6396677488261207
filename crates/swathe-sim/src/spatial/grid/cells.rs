//! Divides a space into cells, and finds the cells that a search has to read.
//!
//! Cells along X are numbered in a row, so a search reads a few long runs of points. A cell's
//! coordinate never falls as a position rises, so rounding cannot put a point outside a range of
//! cells whose ends enclose it.

use std::ops::Range;

use super::Point;
use super::boxed::Boxed;
use super::open::Open;

#[derive(Clone, Copy, Debug)]
pub enum Cells<V> {
    Boxed(Boxed<V>),
    Open(Open),
}

impl<V: Point> Cells<V> {
    fn counts(&self) -> [usize; 3] {
        match self {
            Self::Boxed(cells) => cells.counts,
            Self::Open(cells) => cells.counts,
        }
        .map(|count| count as usize)
    }

    pub fn len(&self) -> usize {
        self.rows() * self.row_len()
    }

    pub fn rows(&self) -> usize {
        self.counts()[1] * self.counts()[2]
    }

    pub fn row_len(&self) -> usize {
        self.counts()[0]
    }

    /// A ball smaller than this cannot hold two images of one point.
    #[inline(always)]
    pub fn single_image(&self) -> f32 {
        match self {
            Self::Boxed(cells) => cells.single_image,
            Self::Open(_) => f32::INFINITY,
        }
    }

    /// Visits runs of cells that hold every image within `radius` of the box from `low` to `high`,
    /// each with the shift that gives that image. Any two images come in one order in every search.
    #[inline(always)]
    pub fn search(&self, low: V, high: V, radius: f32, mut visit: impl FnMut(Range<usize>, V)) {
        match self {
            Self::Boxed(cells) => cells.search(low, high, radius, visit),
            Self::Open(cells) => cells.search(
                low,
                high,
                radius,
                #[inline(always)]
                |run| visit(run, V::narrow(Default::default())),
            ),
        }
    }
}
