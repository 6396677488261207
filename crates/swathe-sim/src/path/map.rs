//! The grid of costs, and what is kept beside it to make searches fast.

use std::fmt;

use swathe::prelude::*;

use super::cell::{Cell, MOVES};
use crate::Result;
use crate::error::require;
use crate::motion::on_ground;
use crate::spatial::from_ground;

/// Further from the origin than this many cells, an `f32` is too coarse to keep agents out of walls.
const FURTHEST: f32 = 32_768.0;
/// In a cell's marks: an open neighbour has another cost.
pub const ROUGH: u16 = 0x100;
/// The marks of a cell with nothing near it.
pub const PLAIN: u16 = 0xff;

/// A grid on the ground with a cost for each cell, as a resource. All that is outside it counts as wall.
///
/// A move goes to any of the eight neighbours, but never cuts a wall's corner. It costs its length in cells, times
/// the mean cost of the two.
///
/// ```
/// use swathe_sim::path::{Map, NoPath};
///
/// let mut map = Map::new(5, 3)?;
/// map.fill((2, 0), (2, 1), Map::WALL);
/// assert_eq!(map.find_path((0, 0), (4, 0))?.cells().count(), 7);
///
/// map.set((2, 2), Map::WALL);
/// assert_eq!(map.find_path((0, 0), (4, 0)), Err(NoPath::NoRoute));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Clone, PartialEq)]
#[resource(name = "swathe::Map", via = Stored)]
pub struct Map {
    size: [u32; 2],
    origin: Vec2,
    cell_size: f32,
    /// Row by row, with a border of walls. So is all that goes by index.
    pub(super) costs: Vec<u8>,
    /// A bit for each direction in which a move is allowed, and `ROUGH`.
    pub(super) marks: Vec<u16>,
    /// For each straight direction, a bit for each cell at which a jump ends. Cells that follow one another in
    /// that direction have neighbouring bits.
    pub(super) stops: [Vec<u64>; 4],
    /// The number of cells of each cost.
    census: Vec<u32>,
    /// The sum of a hash of each cell that is not a wall.
    digest: u64,
}

/// With no `costs`, every cell costs 1.
#[derive(Reflect)]
struct Stored {
    width: u32,
    height: u32,
    origin: Vec2,
    cell_size: f32,
    costs: Vec<u8>,
}

impl From<&Map> for Stored {
    fn from(map: &Map) -> Self {
        let (&Map { size: [width, height], origin, cell_size, .. }, mut costs) = (map, Vec::new());
        map.rows()
            .filter(|_| map.census[1] < width * height)
            .for_each(|row| costs.extend_from_slice(row));
        Self { width, height, origin, cell_size, costs }
    }
}

impl TryFrom<Stored> for Map {
    type Error = crate::Error;

    fn try_from(Stored { width, height, origin, cell_size, costs }: Stored) -> Result<Self> {
        if costs.is_empty() {
            Self::new(width, height)
        } else {
            Self::from_costs(width, height, &costs)
        }?
        .placed(origin, cell_size)
    }
}

impl Default for Map {
    /// 100 by 100 open cells.
    fn default() -> Self {
        Self::new(100, 100).expect("this size is in range")
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Map");
        fields
            .field("size", &self.size)
            .field("origin", &self.origin)
            .field("cell_size", &self.cell_size);
        fields.finish_non_exhaustive()
    }
}

fn check_size(width: u32, height: u32) -> Result {
    let fits = [width, height].iter().all(|side| (1..=Map::MAX_SIDE).contains(side));
    require(fits, "the size of the map", (width, height), "from 1 to 4096 on each side")
}

fn hash(index: usize, cost: u8) -> u64 {
    let mut random = Random::new((index as u64) << 8 | u64::from(cost));
    if cost == Map::WALL { 0 } else { u64::from(random.u32()) << 32 | u64::from(random.u32()) }
}

impl Map {
    /// The cost of a cell that cannot be entered.
    pub const WALL: u8 = 0;
    /// The most cells along a side.
    pub const MAX_SIDE: u32 = 4096;

    /// A map whose cells all cost 1. They are 1 wide, and it reaches from the origin along positive X and Z.
    pub fn new(width: u32, height: u32) -> Result<Self> {
        check_size(width, height)?;
        Self::from_costs(width, height, &vec![1; (width * height) as usize])
    }

    /// A map with these costs, row by row.
    pub fn from_costs(width: u32, height: u32, costs: &[u8]) -> Result<Self> {
        check_size(width, height)?;
        require(
            costs.len() == (width * height) as usize,
            "the number of costs",
            costs.len(),
            "the width times the height",
        )?;
        let len = ((width + 2) * (height + 2)) as usize;
        let mut map = Self {
            size: [width, height],
            origin: Vec2::ZERO,
            cell_size: 1.0,
            costs: vec![Self::WALL; len],
            marks: vec![0; len],
            stops: std::array::from_fn(|_| vec![u64::MAX; len.div_ceil(64)]),
            census: vec![0; 256],
            digest: 0,
        };
        map.census[0] = width * height;
        let [first, last] = map.corners();
        cells(first, last).zip(costs).for_each(|(cell, &cost)| map.write(cell, cost));
        map.mark(first, last);
        Ok(map)
    }

    /// The same with its least corner at `origin`, as X and Z, and with cells of another width.
    pub fn placed(self, origin: Vec2, cell_size: f32) -> Result<Self> {
        require(
            (1e-6..=1e6).contains(&cell_size),
            "the size of a cell",
            cell_size,
            "from 1e-6 to 1e6",
        )?;
        let near = origin.abs().cmple(Vec2::splat(FURTHEST * cell_size)).all();
        require(near, "the map's origin", origin, "within 32,768 cells of the world's")?;
        Ok(Self { origin, cell_size, ..self })
    }

    /// The number of columns.
    #[inline(always)]
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The number of rows.
    #[inline(always)]
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Its least and its greatest corner in the world, as X and Z.
    pub fn bounds(&self) -> [Vec2; 2] {
        [self.origin, self.origin + Vec2::from(self.size.map(|side| side as f32)) * self.cell_size]
    }

    /// The middle of a cell, at a height of 0.
    #[inline(always)]
    pub fn centre(&self, cell: impl Into<Cell>) -> Vec3 {
        self.centre_of(cell.into())
    }

    /// Whether a cell is on the map.
    #[inline(always)]
    pub fn contains(&self, cell: impl Into<Cell>) -> bool {
        self.has(cell.into())
    }

    /// The cost of a cell.
    #[inline(always)]
    pub fn cost(&self, cell: impl Into<Cell>) -> u8 {
        self.cost_at(cell.into())
    }

    /// The costs of each row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let rows = self.costs.chunks(self.stride()).skip(1).take(self.size[1] as usize);
        rows.map(|row| &row[1..row.len() - 1])
    }

    /// Sets the cost of a cell, if it is on the map.
    pub fn set(&mut self, cell: impl Into<Cell>, cost: u8) {
        let cell = cell.into();
        self.fill(cell, cell, cost);
    }

    /// Sets the cost of the rectangle with these two corners, as far as it is on the map.
    pub fn fill(&mut self, corner: impl Into<Cell>, opposite: impl Into<Cell>, cost: u8) {
        if let Some([first, last]) = self.clip([corner.into(), opposite.into()]) {
            cells(first, last).for_each(|cell| self.write(cell, cost));
            self.clip([first.moved(5, 1), last.moved(1, 1)])
                .into_iter()
                .for_each(|[first, last]| self.mark(first, last));
        }
    }

    /// Whether the straight line between the middles of two cells touches no wall.
    pub fn is_clear(&self, from: impl Into<Cell>, to: impl Into<Cell>) -> bool {
        self.passes(from.into(), [128; 2], to.into(), u8::MAX)
    }

    /// Whether each cell that the line from a point to the middle of a cell touches is open, and costs at most `most`.
    pub(super) fn is_no_dearer(&self, from: Vec3, to: Cell, most: u8) -> bool {
        let within = self
            .to_cells(on_ground(from))
            .to_array()
            .map(|at| ((at * 256.0) as isize % 256).max(1));
        self.passes(self.cell_at(from), within, to, most)
    }

    /// The line starts so many 256ths into its first cell.
    fn passes(&self, from: Cell, [x, y]: [isize; 2], to: Cell, most: u8) -> bool {
        if !(self.contains(from) && self.contains(to)) {
            return false;
        }
        let passes = |index: isize| (1..=most).contains(&self.costs[index as usize]);
        let (wide, tall) =
            ((to.x - from.x) as isize * 256 + 128 - x, (to.y - from.y) as isize * 256 + 128 - y);
        let (across, down) = (wide.signum(), tall.signum() * self.stride() as isize);
        let (mut index, end) = (self.index(from) as isize, self.index(to) as isize);
        // It is positive if the line leaves this cell by a side, and zero if by a corner.
        let mut lead = if tall > 0 { 256 - y } else { y } * wide.abs()
            - if wide > 0 { 256 - x } else { x } * tall.abs();
        while index != end && passes(index) {
            if lead == 0 && !(passes(index + across) && passes(index + down)) {
                return false;
            }
            let (sideways, downwards) = (isize::from(lead >= 0), isize::from(lead <= 0));
            index += sideways * across + downwards * down;
            lead += 256 * (downwards * wide.abs() - sideways * tall.abs());
        }
        passes(index)
    }

    /// A hash of all of it. It is never 0.
    pub(super) fn fingerprint(&self) -> u64 {
        let parts = [
            self.size[0],
            self.size[1],
            self.origin.x.to_bits(),
            self.origin.y.to_bits(),
            self.cell_size.to_bits(),
        ];
        parts
            .into_iter()
            .fold(self.digest, |hash, part| {
                (hash.rotate_left(29) ^ u64::from(part)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            })
            .max(1)
    }

    pub(super) fn least_cost(&self) -> u64 {
        (1..256).find(|&cost| self.census[cost] > 0).unwrap_or(1) as u64
    }

    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        self.size[0] as usize + 2
    }

    /// What a move adds to an index.
    #[inline(always)]
    pub(super) fn offset(&self, direction: usize) -> isize {
        let (x, y) = MOVES[direction % 8];
        y as isize * self.stride() as isize + x as isize
    }

    /// A cell's bit in the stops of a straight direction.
    #[inline(always)]
    pub(super) fn stop_bit(&self, cell: Cell, direction: usize) -> usize {
        match direction % 4 {
            0 => self.index(cell),
            _ => (cell.x + 1) as usize * (self.size[1] as usize + 2) + (cell.y + 1) as usize,
        }
    }

    /// The directions in which a wall beside a straight jump has just ended, so that a path may turn there.
    #[inline(always)]
    pub(super) fn turns(&self, index: usize, direction: usize) -> u8 {
        let open = |direction: usize| {
            self.costs[index.wrapping_add_signed(self.offset(direction))] != Self::WALL
        };
        let side = |beside: usize, behind: usize, mask: u8| {
            if open(direction + beside) && !open(direction + behind) { mask } else { 0 }
        };
        (side(2, 3, 0b0000_0110) | side(6, 5, 0b1100_0000)).rotate_left(direction as u32)
    }

    /// The least and the greatest cell of what is on the map of a rectangle.
    pub(super) fn clip(&self, [a, b]: [Cell; 2]) -> Option<[Cell; 2]> {
        let end = self.corners()[1];
        let first = Cell::new(a.x.min(b.x).max(0), a.y.min(b.y).max(0));
        let last = Cell::new(a.x.max(b.x).min(end.x), a.y.max(b.y).min(end.y));
        (first.x <= last.x && first.y <= last.y).then_some([first, last])
    }

    pub(super) fn corners(&self) -> [Cell; 2] {
        [Cell::new(0, 0), Cell::new(self.size[0] as i32 - 1, self.size[1] as i32 - 1)]
    }

    fn write(&mut self, cell: Cell, cost: u8) {
        let index = self.index(cell);
        let old = std::mem::replace(&mut self.costs[index], cost);
        self.census[usize::from(old)] -= 1;
        self.census[usize::from(cost)] += 1;
        self.digest = self.digest.wrapping_sub(hash(index, old)).wrapping_add(hash(index, cost));
    }

    /// Works out the marks and the stops of a rectangle.
    fn mark(&mut self, first: Cell, last: Cell) {
        for cell in cells(first, last) {
            let (index, mut open, mut rough) = (self.index(cell), 0u8, false);
            let own = self.costs[index];
            for direction in 0..8 {
                let cost = self.costs[index.wrapping_add_signed(self.offset(direction))];
                open |= u8::from(cost != Self::WALL) << direction;
                rough |= cost != Self::WALL && cost != own;
            }
            let moves = open & (0b0101_0101 | open.rotate_left(1) & open.rotate_right(1));
            self.marks[index] =
                if own == Self::WALL { 0 } else { u16::from(moves) | (ROUGH * u16::from(rough)) };
            for direction in [0, 2, 4, 6] {
                let stops = own == Self::WALL
                    || rough
                    || open != u8::MAX && self.turns(index, direction) != 0;
                let bit = self.stop_bit(cell, direction);
                let word = &mut self.stops[direction / 2][bit / 64];
                *word = *word & !(1 << (bit % 64)) | u64::from(stops) << (bit % 64);
            }
        }
    }
}

#[swathe::lanes]
impl Map {
    /// The width of a cell in the world.
    #[inline(always)]
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The cell under a point. It may be outside the map.
    #[inline(always)]
    pub fn cell_at(&self, point: Vec3) -> Cell {
        cell_of(self.to_cells(on_ground(point)))
    }

    /// The cell under a point of a [flat](crate::flat) game. It may be outside the map.
    #[inline(always)]
    pub fn cell_at_2d(&self, point: Vec2) -> IVec2 {
        let cell = cell_of(self.to_cells(point));
        IVec2::new(cell.x, cell.y)
    }

    /// The middle of a cell in a flat game.
    #[inline(always)]
    pub fn centre_2d(&self, cell: IVec2) -> Vec2 {
        on_ground(self.centre_of(Cell::new(cell.x, cell.y)))
    }

    /// The cost of the cell under a point of a flat game.
    #[inline(always)]
    pub fn cost_at_2d(&self, point: Vec2) -> u8 {
        self.cost_at(cell_of(self.to_cells(point)))
    }

    #[inline(always)]
    pub(super) fn to_cells(&self, ground: Vec2) -> Vec2 {
        (ground - self.origin) / self.cell_size
    }

    #[inline(always)]
    pub(super) fn to_world(&self, cells: Vec2) -> Vec3 {
        from_ground(self.origin + cells * self.cell_size)
    }

    #[inline(always)]
    pub(super) fn centre_of(&self, cell: Cell) -> Vec3 {
        self.to_world(Vec2::new(cell.x as f32, cell.y as f32) + 0.5)
    }

    #[inline(always)]
    fn has(&self, cell: Cell) -> bool {
        (cell.x as u32) < self.size[0] && (cell.y as u32) < self.size[1]
    }

    /// Of a cell on the map or its border.
    #[inline(always)]
    pub(super) fn index(&self, cell: Cell) -> usize {
        ((cell.y + 1) as u32 * (self.size[0] + 2) + (cell.x + 1) as u32) as usize
    }

    #[inline(always)]
    pub(super) fn cost_at(&self, cell: Cell) -> u8 {
        if self.has(cell) { self.costs[self.index(cell)] } else { Self::WALL }
    }

    /// Those of a wall are 0.
    #[inline(always)]
    pub(super) fn marks_at(&self, cell: Cell) -> u16 {
        if self.has(cell) { self.marks[self.index(cell)] } else { 0 }
    }
}

/// The cells of a rectangle, row by row.
pub fn cells(first: Cell, last: Cell) -> impl Iterator<Item = Cell> {
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| Cell::new(x, y)))
}

/// The cell of a point that is measured in cells. NaN is outside every map.
#[swathe::lanes]
#[inline(always)]
pub fn cell_of(point: Vec2) -> Cell {
    let floor = |x: f32| if x >= 0.0 { x as i32 } else { (x.floor() as i32).min(-1) };
    Cell::new(floor(point.x), floor(point.y))
}
