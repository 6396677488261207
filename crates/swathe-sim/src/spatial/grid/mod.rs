//! A uniform grid of points, in two or three dimensions.
//!
//! Every query gives what a test of every point with [`Space::offset`] would. A point that is not
//! finite has no neighbours and is nobody's neighbour. The order in which neighbours are visited
//! follows only from the space, the grid's radius and the list of points.

mod cells;
mod search;
mod space;
mod stored;
mod sums;

use swathe::prelude::*;

pub use search::Neighbour;
pub use space::{Point, Space};
pub use sums::PerPoint;

use crate::error::{Result, require};
use cells::Cells;

/// The number of points that one thread takes at a time.
const CHUNK: usize = 4096;

/// A point in a [`Grid`].
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::GridEntry", bound(V: Reflect, T: Reflect))]
pub struct Entry<V, T> {
    /// Where it is, [wrapped](Space::wrap) into the space.
    pub position: V,
    /// What was stored with it.
    pub item: T,
}

/// Points sorted by cell, each with an item of type `T`. Rebuild it whenever the points move.
///
/// Store in the item what your queries read, since it lies next to the position. If the item has `Reflect`, the grid can be a
/// resource, or a field of one, in snapshots, hashes and saves.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::grid::{Grid, Space};
///
/// let mut grid = Grid::new(Space::bounded(Vec2::ZERO, Vec2::splat(100.0))?, 5.0)?;
/// let towns = [(Vec2::new(10.0, 10.0), "Ash"), (Vec2::new(13.0, 14.0), "Birch"), (Vec2::splat(90.0), "Cedar")];
/// grid.rebuild(&Executor::default(), towns);
///
/// let mut near = Vec::new();
/// grid.within(Vec2::new(10.0, 11.0), 5.0, |town| near.push(*town.item));
/// near.sort();
/// assert_eq!(near, ["Ash", "Birch"]);
/// assert_eq!(grid.nearest(Vec2::splat(70.0), f32::INFINITY, |_| true).unwrap().item, &"Cedar");
/// # Ok::<(), swathe_sim::Error>(())
/// ```
#[derive(Reflect, Clone, Debug)]
#[reflect(name = "swathe::Grid", via = stored::Points<V, T>, bound(V: Point, T: Reflect + Copy + Send + Sync))]
pub struct Grid<V, T = Entity> {
    radius: f32,
    cells: Cells<V>,
    /// By cell and then by index, with the points that are not finite last.
    entries: Vec<Entry<V, T>>,
    /// The first entry of each cell. Two more mark the start and end of those that are in none.
    starts: Vec<u32>,
    /// The index that each entry had in the input.
    indices: Vec<u32>,
    /// The entry of each index.
    slots: Vec<u32>,
    /// The input, wrapped.
    unsorted: Vec<Entry<V, T>>,
}

impl<V: Point, T: Copy + Send + Sync> Grid<V, T> {
    /// An empty grid, tuned for queries of about `radius`. Any other radius works too.
    ///
    /// It never has more than four cells for each point, so in a space that is mostly empty the
    /// cells are wider than the radius, and a query tests more points.
    pub fn new(space: Space<V>, radius: f32) -> Result<Self> {
        require((1e-18..=1e18).contains(&radius), "the radius", radius, "from 1e-18 to 1e18")?;
        let cells = Cells::new(space, radius, 0);
        let (starts, indices, slots) = (vec![0; cells.len() + 2], Vec::new(), Vec::new());
        let (entries, unsorted) = (Vec::new(), Vec::new());
        Ok(Self { radius, cells, entries, starts, indices, slots, unsorted })
    }

    /// The space that the points are in.
    pub fn space(&self) -> Space<V> {
        self.cells.space
    }

    /// The radius that the grid is tuned for.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Each point with its index, cell by cell. Queries made in this order stay in the cache.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &Entry<V, T>)> {
        self.indices.iter().map(|&index| index as usize).zip(&self.entries)
    }

    /// The points as they were given, but wrapped.
    pub(crate) fn points(&self) -> impl Iterator<Item = (V, T)> {
        self.unsorted.iter().map(|entry| (entry.position, entry.item))
    }

    /// Replaces the points. A point's index is its place in `points`.
    ///
    /// # Panics
    /// If there are 2³² points or more.
    pub fn rebuild(&mut self, executor: &Executor, points: impl IntoIterator<Item = (V, T)>) {
        self.unsorted.clear();
        let points = points.into_iter().map(|(position, item)| Entry { position, item });
        points.for_each(|entry| self.unsorted.push(entry));
        let len = self.unsorted.len();
        assert!(u32::try_from(len).is_ok(), "a grid holds fewer than 2^32 points, not {len}");
        self.cells = Cells::new(self.space(), self.radius, len);
        self.find_cells(executor);
        self.sort();

        let Self { entries, unsorted, indices, .. } = self;
        entries.truncate(len);
        entries.extend_from_slice(&unsorted[entries.len()..]);
        let mut chunks: Vec<_> = entries.chunks_mut(CHUNK).zip(indices.chunks(CHUNK)).collect();
        executor.for_each(&mut chunks, |_, (entries, indices)| {
            for (entry, &index) in entries.iter_mut().zip(*indices) {
                *entry = unsorted[index as usize];
            }
        });
    }

    /// Wraps each point, and puts its cell in `slots`.
    fn find_cells(&mut self, executor: &Executor) {
        let Self { unsorted, slots, cells, .. } = self;
        slots.resize(unsorted.len(), 0);
        let mut chunks: Vec<_> = unsorted.chunks_mut(CHUNK).zip(slots.chunks_mut(CHUNK)).collect();
        executor.for_each(&mut chunks, |_, (entries, keys)| {
            let cells = *cells;
            for (entry, key) in entries.iter_mut().zip(keys.iter_mut()) {
                *key = cells.locate(&mut entry.position);
            }
        });
    }

    /// A counting sort, which turns each cell in `slots` into an entry number.
    fn sort(&mut self) {
        let Self { starts, slots, indices, cells, .. } = self;
        starts.clear();
        starts.resize(cells.len() + 2, 0);
        let counts = &mut starts[1..];
        slots.iter().for_each(|&cell| counts[cell as usize] += 1);
        let mut total = 0;
        counts.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        indices.resize(slots.len(), 0);
        let indices = &mut indices[..];
        // Each cell's cursor ends at the start of the next, which is what `starts` wants there.
        for (slot, index) in slots.iter_mut().zip(0..) {
            let cursor = &mut counts[*slot as usize];
            (*slot, *cursor) = (*cursor, *cursor + 1);
            indices[*slot as usize] = index;
        }
    }

    #[inline(always)]
    fn entries_in(&self, cells: std::ops::Range<usize>) -> std::ops::Range<usize> {
        self.starts[cells.start] as usize..self.starts[cells.end] as usize
    }
}
