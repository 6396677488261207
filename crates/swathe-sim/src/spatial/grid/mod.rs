//! A uniform grid of points, in two or three dimensions.
//!
//! Every query gives what a test of every point with [`Space::offset`] would. A point that is not
//! finite has no neighbours and is nobody's neighbour. The order in which neighbours are visited
//! follows only from the space, the grid's radius and the list of points.

mod boxed;
mod cells;
mod open;
mod search;
mod sieve;
mod sort;
mod space;
mod stored;
mod sums;

use swathe::prelude::*;
use swathe::query::{QueryData, QueryFilter};

pub use search::Neighbour;
pub(crate) use search::View;
pub(super) use sieve::Sieve;
pub use space::{Point, Space};
pub use sums::PerPoint;

use super::sample::Sample;
use crate::error::{Result, require};
use boxed::Boxed;
use cells::Cells;
use open::Open;
use sort::Sorted;

/// Cells are this many times shorter along X. That trims each run without adding any.
const FINER: f32 = 4.0;
/// Adding this to a number below `EXACT` leaves the nearest integer in the low bits, which is faster than a cast.
const ROUND: f32 = 12_582_912.0;
const EXACT: f32 = 4_194_304.0;

/// More cells than this would cost more to clear than they save.
fn most_cells(points: usize) -> usize {
    points.saturating_mul(4).clamp(64, 1 << 30)
}

/// How far along an axis a search has to look. Squares round, underflow and overflow, and a point counts if its square does.
#[inline(always)]
fn reach(radius: f32, slack: f32) -> f32 {
    if (radius * radius).is_finite() { widened(radius) + slack } else { f32::INFINITY }
}

#[inline(always)]
fn widened(radius: f32) -> f32 {
    radius * 1.000_01 + 1e-18
}

/// A point in a [`Grid`].
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::GridEntry", bound(V: Reflect, T: Reflect))]
pub struct Entry<V, T> {
    /// Where it is, [wrapped](Space::wrap) into the space.
    pub position: V,
    /// What was stored with it.
    pub item: T,
}

/// Points sorted by cell, each with an item of type `T`. Rebuild it whenever the points move. For entities,
/// [`Nearby`](super::Nearby) does that by itself.
///
/// The default is a grid in [open](Space::open) space, whose cells suit the points that it is given.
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
    space: Space<V>,
    /// Only an open space can do without.
    radius: Option<f32>,
    cells: Cells<V>,
    sorted: Sorted<V, T>,
    /// The input, wrapped.
    unsorted: Vec<Entry<V, T>>,
}

impl<V: Point, T: Copy + Send + Sync> Default for Grid<V, T> {
    fn default() -> Self {
        Self::empty(Space::open(), None)
    }
}

impl<V: Point, T: Copy + Send + Sync> Grid<V, T> {
    /// An empty grid, tuned for queries of about `radius`. Any other radius works too.
    ///
    /// It never has more than four cells for each point, so in a space that is mostly empty the
    /// cells are wider than the radius, and a query tests more points.
    pub fn new(space: Space<V>, radius: f32) -> Result<Self> {
        require((1e-18..=1e18).contains(&radius), "the radius", radius, "from 1e-18 to 1e18")?;
        Ok(Self::empty(space, Some(radius)))
    }

    fn empty(space: Space<V>, radius: Option<f32>) -> Self {
        let (cells, mut sorted) = (Self::cells(space, radius, &[]), Sorted::default());
        sorted.starts.resize(cells.len() + 2, 0);
        Self { space, radius, cells, sorted, unsorted: Vec::new() }
    }

    fn cells(space: Space<V>, radius: Option<f32>, points: &[Entry<V, T>]) -> Cells<V> {
        match radius {
            Some(radius) if !space.is_open() => {
                Cells::Boxed(Boxed::new(space, radius, points.len()))
            }
            _ => {
                let sample = Sample::of(points.len(), |index| points[index].position.widen());
                Cells::Open(Open::new(&sample, radius, points.len()))
            }
        }
    }

    /// The space that the points are in.
    pub fn space(&self) -> Space<V> {
        self.space
    }

    /// The radius that the grid is tuned for.
    pub fn radius(&self) -> f32 {
        match self.cells {
            Cells::Open(cells) => cells.width,
            Cells::Boxed(_) => self.radius.unwrap_or_default(),
        }
    }

    /// Whether it is as [`new`](Self::new) makes it for these, or with none as the default.
    pub(super) fn is_for(&self, settings: Option<(Space<V>, f32)>) -> bool {
        self.radius.map(|radius| (self.space, radius)) == settings
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.unsorted.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.unsorted.is_empty()
    }

    /// Each point with its index, cell by cell. Queries made in this order stay in the cache.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &Entry<V, T>)> {
        self.sorted.indices.iter().map(|&index| index as usize).zip(&self.sorted.entries)
    }

    /// The points as they were given, but wrapped.
    pub(crate) fn points(&self) -> &[Entry<V, T>] {
        &self.unsorted
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, V, T> {
        let (Self { space, cells, .. }, Sorted { entries, starts, indices, slots, .. }) =
            (self, &self.sorted);
        View { space, cells, starts, indices, slots, entries }
    }

    /// Replaces the points. A point's index is its place in `points`.
    ///
    /// # Panics
    /// If there are 2³² points or more.
    pub fn rebuild(&mut self, executor: &Executor, points: impl IntoIterator<Item = (V, T)>) {
        self.unsorted.clear();
        let points = points.into_iter().map(|(position, item)| Entry { position, item });
        points.for_each(|entry| self.unsorted.push(entry));
        self.sort(executor);
    }

    /// Like [`rebuild`](Self::rebuild), with a point for each entity of a query. It reads those in parallel too.
    pub fn rebuild_from<D: QueryData>(
        &mut self,
        executor: &Executor,
        query: &mut Query<D, impl QueryFilter>,
        point: impl Fn(D::Arg<'_>) -> (V, T) + Sync,
    ) where
        T: Default,
    {
        self.unsorted
            .resize(query.len(), Entry { position: V::narrow(Vec3::ZERO), item: T::default() });
        query
            .par_zip(&mut self.unsorted, |row, _, entry| (entry.position, entry.item) = point(row));
        self.sort(executor);
    }

    fn sort(&mut self, executor: &Executor) {
        let Self { space, radius, cells, sorted, unsorted } = self;
        let len = unsorted.len();
        assert!(u32::try_from(len).is_ok(), "a grid holds fewer than 2^32 points, not {len}");
        *cells = Self::cells(*space, *radius, unsorted);
        let count = cells.len();
        match *cells {
            Cells::Boxed(cells) => {
                sorted.sort(unsorted, count, move |point| cells.locate(point), executor)
            }
            Cells::Open(cells) => {
                sorted.sort(unsorted, count, move |point| cells.locate(*point), executor)
            }
        }
    }
}
