//! Queries around one place.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::cells::Cells;
use super::{Entry, Grid, Point, Space};

/// A point that a query found.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour<'a, V, T> {
    /// Its place in the list that the grid was built from.
    pub index: usize,
    /// The shortest way to it from the centre of the query.
    pub offset: V,
    /// The squared length of `offset`.
    pub distance_squared: f32,
    /// What was stored with it.
    pub item: &'a T,
}

impl<V: Copy, T> Clone for Neighbour<'_, V, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V: Copy, T> Copy for Neighbour<'_, V, T> {}

impl<V, T> Neighbour<'_, V, T> {
    #[inline]
    fn by_distance(&self, other: &Self) -> Ordering {
        self.distance_squared.total_cmp(&other.distance_squared).then(self.index.cmp(&other.index))
    }
}

/// What a search reads of a grid. A *slot* is a place in `entries`.
pub struct View<'a, V, T> {
    pub(super) space: &'a Space<V>,
    pub(super) cells: &'a Cells<V>,
    pub(super) starts: &'a [u32],
    pub(super) slots: &'a [AtomicU32],
    pub indices: &'a [u32],
    pub entries: &'a [Entry<V, T>],
}

impl<'a, V: Point, T> View<'a, V, T> {
    /// The same points with other items, which are in the order of the slots.
    pub fn with_entries<U>(self, entries: &'a [Entry<V, U>]) -> View<'a, V, U> {
        let Self { space, cells, starts, slots, indices, .. } = self;
        View { space, cells, starts, slots, indices, entries }
    }

    /// That of the point with an index.
    #[inline(always)]
    pub fn slot(&self, index: usize) -> usize {
        self.slots[index].load(Relaxed) as usize
    }

    #[inline(always)]
    pub(super) fn entries_in(&self, cells: Range<usize>) -> Range<usize> {
        self.starts[cells.start] as usize..self.starts[cells.end] as usize
    }

    /// Visits runs of slots that hold all that is within `radius` of `centre`, each with the place to measure its points from. In a
    /// wrapping space, a point can come once for each of its images.
    #[inline(always)]
    pub fn runs(&self, centre: V, radius: f32, mut visit: impl FnMut(Range<usize>, V)) {
        if centre.widen().is_finite() && radius >= 0.0 {
            let centre = if self.space.wraps() { self.space.wrap(centre) } else { centre };
            self.cells.search(
                centre,
                centre,
                radius,
                #[inline(always)]
                |cells, shift| visit(self.entries_in(cells), centre - shift),
            );
        }
    }

    /// Like [`Grid::within`], with each point's slot.
    #[inline]
    pub fn within(
        &self,
        centre: V,
        radius: f32,
        mut visit: impl FnMut(usize, Neighbour<'a, V, T>),
    ) {
        if !(centre.widen().is_finite() && radius >= 0.0) {
            return;
        }
        let (centre, limit) = (self.space.wrap(centre), radius * radius);
        let single_image = !self.space.wraps() || radius < self.cells.single_image();
        self.cells.search(centre, centre, radius, |cells, shift| {
            let (run, from) = (self.entries_in(cells), centre - shift);
            let points = self.entries[run.clone()].iter().zip(&self.indices[run.clone()]);
            for (slot, (entry, &index)) in run.zip(points) {
                let offset = entry.position - from;
                let distance_squared = offset.squared();
                if distance_squared <= limit
                    && (single_image || self.space.shift(centre, entry.position) == shift)
                {
                    let (index, item) = (index as usize, &entry.item);
                    visit(slot, Neighbour { index, offset, distance_squared, item });
                }
            }
        });
    }
}

impl<V: Point, T: Copy + Send + Sync> Grid<V, T> {
    /// Visits each point that is at most `radius` from `centre`, once. A point at `centre` counts.
    ///
    /// There are none if `centre` is not finite, or if `radius` is negative or NaN.
    #[inline]
    pub fn within<'a>(
        &'a self,
        centre: V,
        radius: f32,
        mut visit: impl FnMut(Neighbour<'a, V, T>),
    ) {
        self.view().within(centre, radius, |_, found| visit(found));
    }

    /// The nearest point that `accept` passes, at most `radius` away. `radius` may be infinite. Of
    /// points equally far, the one with the lowest index wins.
    #[inline]
    pub fn nearest(
        &self,
        centre: V,
        radius: f32,
        mut accept: impl FnMut(&Neighbour<V, T>) -> bool,
    ) -> Option<Neighbour<'_, V, T>> {
        self.widening(0.5, radius).find_map(|radius| {
            if !self.space().wraps() {
                return self.nearest_within(centre, radius, &mut accept);
            }
            let mut best = None::<Neighbour<V, T>>;
            self.within(centre, radius, |found| {
                if best.is_none_or(|best| found.by_distance(&best).is_lt()) && accept(&found) {
                    best = Some(found);
                }
            });
            best
        })
    }

    /// For a space that does not wrap. It keeps a least key, which needs no branch for each point.
    #[inline]
    fn nearest_within(
        &self,
        centre: V,
        radius: f32,
        accept: &mut impl FnMut(&Neighbour<V, T>) -> bool,
    ) -> Option<Neighbour<'_, V, T>> {
        let view = self.view();
        let neighbour =
            |index: u32, entry: &'_ Entry<V, T>| (index as usize, entry.position - centre);
        // The bits of a square are ordered as it is.
        let beyond = (u64::from((radius * radius).to_bits()) + 1) << 32;
        let mut least = beyond;
        view.runs(centre, radius, |run, _| {
            for (entry, &index) in view.entries[run.clone()].iter().zip(&view.indices[run]) {
                let (index, offset) = neighbour(index, entry);
                let found = Neighbour {
                    index,
                    offset,
                    distance_squared: offset.squared(),
                    item: &entry.item,
                };
                let key = u64::from(found.distance_squared.to_bits()) << 32 | index as u64;
                least = select_unpredictable(key < least && accept(&found), key, least);
            }
        });
        let slot = view.slots.get(least as u32 as usize).filter(|_| least < beyond)?;
        let entry = &view.entries[slot.load(Relaxed) as usize];
        let (index, offset) = neighbour(least as u32, entry);
        Some(Neighbour { index, offset, distance_squared: offset.squared(), item: &entry.item })
    }

    /// Like [`nearest`](Self::nearest), for up to `count` points, nearest first.
    pub fn k_nearest(
        &self,
        centre: V,
        radius: f32,
        count: usize,
        mut accept: impl FnMut(&Neighbour<V, T>) -> bool,
    ) -> Vec<Neighbour<'_, V, T>> {
        let mut all = Vec::new();
        for radius in self.widening(0.5, radius) {
            all.clear();
            self.within(centre, radius, |found| all.extend(accept(&found).then_some(found)));
            if all.len() > count {
                all.select_nth_unstable_by(count, Neighbour::by_distance);
                all.truncate(count);
            }
            if all.len() == count {
                break;
            }
        }
        all.sort_unstable_by(Neighbour::by_distance);
        all
    }

    /// Radii that start at so many cells and double until they span all cells, and then `last`.
    #[inline]
    pub(crate) fn widening(&self, cells: f32, last: f32) -> impl Iterator<Item = f32> + use<V, T> {
        let span = match &self.cells {
            Cells::Boxed(_) => self.space.size(),
            Cells::Open(cells) => cells.size,
        }
        .max_element();
        let first = (self.radius() * cells).max(span * 1e-6);
        let doubling = std::iter::successors(Some(first), |radius| Some(radius * 2.0));
        doubling.take_while(move |&radius| radius < last && radius < span).chain([last])
    }
}
