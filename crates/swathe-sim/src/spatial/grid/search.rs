//! Queries around one place.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::{Entry, Grid, Point};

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
        if !(centre.widen().is_finite() && radius >= 0.0) {
            return;
        }
        let space = self.space();
        let (centre, limit) = (space.wrap(centre), radius * radius);
        let single_image = radius < self.cells.single_image;
        self.cells.search(centre, centre, radius, |cells, shift| {
            let (run, from) = (self.entries_in(cells), centre - shift);
            for (entry, &index) in self.entries[run.clone()].iter().zip(&self.indices[run]) {
                let offset = entry.position - from;
                let distance_squared = offset.squared();
                if distance_squared <= limit
                    && (single_image || space.shift(centre, entry.position) == shift)
                {
                    let (index, item) = (index as usize, &entry.item);
                    visit(Neighbour { index, offset, distance_squared, item });
                }
            }
        });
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
        self.widening(radius).find_map(|radius| {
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

    /// For a bounded space. It keeps a least key, which needs no branch for each point.
    #[inline]
    fn nearest_within(
        &self,
        centre: V,
        radius: f32,
        accept: &mut impl FnMut(&Neighbour<V, T>) -> bool,
    ) -> Option<Neighbour<'_, V, T>> {
        (centre.widen().is_finite() && radius >= 0.0).then_some(())?;
        let neighbour =
            |index: u32, entry: &'_ Entry<V, T>| (index as usize, entry.position - centre);
        // The bits of a square are ordered as it is.
        let beyond = (u64::from((radius * radius).to_bits()) + 1) << 32;
        let mut least = beyond;
        self.cells.search(centre, centre, radius, |cells, _| {
            let run = self.entries_in(cells);
            for (entry, &index) in self.entries[run.clone()].iter().zip(&self.indices[run]) {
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
        let entry = &self.entries
            [*self.slots.get(least as u32 as usize).filter(|_| least < beyond)? as usize];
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
        for radius in self.widening(radius) {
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

    /// Radii that double until they span the space, and then `last`.
    #[inline]
    fn widening(&self, last: f32) -> impl Iterator<Item = f32> + use<V, T> {
        let span = self.space().size().max_element();
        let first = (self.radius * 0.5).max(span * 1e-6);
        let doubling = std::iter::successors(Some(first), |radius| Some(radius * 2.0));
        doubling.take_while(move |&radius| radius < last && radius < span).chain([last])
    }
}
