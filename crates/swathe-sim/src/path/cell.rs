//! Cells, and the eight moves between them.

use std::fmt;

use swathe::prelude::*;

/// A square of a [`Map`](super::Map). `x` runs along the world's X, and `y` along its Z.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[reflect(name = "swathe::Cell")]
pub struct Cell {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

#[swathe::lanes]
impl Cell {
    /// From the column and the row.
    #[inline(always)]
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    #[inline(always)]
    pub(super) fn moved(self, direction: usize, steps: i32) -> Self {
        let (x, y) = MOVES[direction % 8];
        Self::new(self.x + x * steps, self.y + y * steps)
    }
}

impl From<(i32, i32)> for Cell {
    #[inline(always)]
    fn from((x, y): (i32, i32)) -> Self {
        Self { x, y }
    }
}

impl From<IVec2> for Cell {
    #[inline(always)]
    fn from(cell: IVec2) -> Self {
        Self { x: cell.x, y: cell.y }
    }
}

impl From<Cell> for IVec2 {
    #[inline(always)]
    fn from(cell: Cell) -> Self {
        Self::new(cell.x, cell.y)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// By direction. Each is an eighth of a turn from the one before, so the odd ones are diagonal.
pub const MOVES: [(i32, i32); 8] =
    [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// Half the length of a straight and of a diagonal move. Lengths are whole numbers, so that ties are exact.
pub const HALF: [u64; 2] = [1 << 27, 189_812_531];

/// A length in cells.
pub fn in_cells(length: u64) -> f64 {
    length as f64 / (2 * HALF[0]) as f64
}

/// The directions whose bits are set.
#[inline(always)]
pub fn directions(mask: u8) -> impl Iterator<Item = usize> {
    swathe::math::set_bits(mask.into())
}
