//! Sums over the neighbours of every point at once.
//!
//! Points that follow one another in a row of cells search together, one in each vector lane, and
//! every candidate is offered to all the lanes. A lane adds its terms in the order that
//! [`Grid::within`] visits them, so no sum depends on the vector width.

use std::mem::MaybeUninit;
use std::ops::{Index, Range};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use swathe::math::Lanes;
use swathe::math::glam::Vec3A;
use swathe::prelude::*;

use super::cells::Cells;
use super::{Entry, Grid, Neighbour, Point, View};

/// Some tens of microseconds of work.
const BATCHES_PER_JOB: usize = 64;

/// The arguments of [`Grid::sum_neighbours`].
struct Rule<F, G> {
    radius: f32,
    term: F,
    finish: G,
}

/// A result for each point of a [`Grid`], by the point's index.
#[derive(Clone, Debug)]
pub struct PerPoint<'a, R> {
    by_entry: Vec<R>,
    slots: &'a [AtomicU32],
}

impl<R> PerPoint<'_, R> {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The results, in the order that the points were given.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &R> {
        self.slots.iter().map(|slot| &self.by_entry[slot.load(Relaxed) as usize])
    }
}

impl<R> Index<usize> for PerPoint<'_, R> {
    type Output = R;

    #[inline]
    fn index(&self, index: usize) -> &R {
        &self.by_entry[self.slots[index].load(Relaxed) as usize]
    }
}

impl<V: Point, T: Copy + Send + Sync> Grid<V, T> {
    /// For each point, adds up `term` over all other points within `radius`, and gives the total
    /// to `finish`. This is the fast way to write a neighbour rule: it uses the executor's threads
    /// and vector level.
    ///
    /// `term` is also called for pairs that are out of range, and for a point with itself. Those
    /// results are thrown away, so they may be NaN, but `term` must not panic or have effects.
    ///
    /// As in a kernel, `term` vectorises if it is plain arithmetic and is inlined, so mark both
    /// closures and their helpers `#[inline(always)]`. For a rule that cannot vectorise, use
    /// [`within`](Self::within). In a wrapping space, a radius that reaches half way round takes a
    /// scalar path.
    ///
    /// ```
    /// use swathe::prelude::*;
    /// use swathe_sim::grid::{Grid, Space};
    ///
    /// let executor = Executor::default();
    /// let mut grid = Grid::new(Space::bounded(Vec3::ZERO, Vec3::splat(10.0))?, 2.0)?;
    /// grid.rebuild(&executor, [(Vec3::ZERO, 1.0), (Vec3::X, 3.0), (Vec3::Y * 1.9, 5.0)]);
    ///
    /// // The mean mass of each point's neighbours.
    /// let means = grid.sum_neighbours(
    ///     &executor,
    ///     2.0,
    ///     #[inline(always)]
    ///     |_me, other| (*other.item, 1.0),
    ///     #[inline(always)]
    ///     |_me, (mass, count): (f32, f32)| mass / count,
    /// );
    /// assert_eq!([means[0], means[1], means[2]], [4.0, 1.0, 1.0]);
    /// # Ok::<(), swathe_sim::Error>(())
    /// ```
    pub fn sum_neighbours<S: Total, R: Clone + Default + Send>(
        &self,
        executor: &Executor,
        radius: f32,
        term: impl Fn(&Entry<V, T>, Neighbour<V, T>) -> S + Sync,
        finish: impl Fn(&Entry<V, T>, S) -> R + Sync,
    ) -> PerPoint<'_, R> {
        self.view().sum_neighbours(executor, radius, term, finish)
    }
}

impl<'a, V: Point, T: Copy + Send + Sync> View<'a, V, T> {
    /// See [`Grid::sum_neighbours`].
    pub fn sum_neighbours<S: Total, R: Clone + Default + Send>(
        &self,
        executor: &Executor,
        radius: f32,
        term: impl Fn(&Entry<V, T>, Neighbour<V, T>) -> S + Sync,
        finish: impl Fn(&Entry<V, T>, S) -> R + Sync,
    ) -> PerPoint<'a, R> {
        let mut by_entry = vec![R::default(); self.entries.len()];
        let (mut jobs, mut rest) = (Vec::new(), &mut by_entry[..]);
        let level = executor.simd();
        let batches = self.batches(if level == Simd::Avx512 { 16 } else { 8 });
        for batches in batches.chunks(BATCHES_PER_JOB) {
            let len = batches.iter().map(ExactSizeIterator::len).sum();
            jobs.push((batches, rest.split_off_mut(..len).expect("batches do not overlap")));
        }
        let rule = Rule { radius, term, finish };
        executor.for_each(&mut jobs, |_, (batches, results)| match level {
            Simd::Avx512 => level.run(
                #[inline(always)]
                || self.run_rule::<16, S, R>(&rule, batches, results),
            ),
            _ => level.run(
                #[inline(always)]
                || self.run_rule::<8, S, R>(&rule, batches, results),
            ),
        });
        for (result, entry) in rest.iter_mut().rev().zip(self.entries.iter().rev()) {
            *result = (rule.finish)(entry, S::ZERO);
        }
        PerPoint { by_entry, slots: self.slots }
    }

    /// Cuts each row of cells into the fewest batches that fit `lanes`, all of about one length.
    fn batches(&self, lanes: usize) -> Vec<Range<usize>> {
        let mut batches = Vec::with_capacity(self.entries.len() / lanes + self.cells.rows());
        let width = self.cells.row_len();
        for row in 0..self.cells.rows() {
            let row = self.entries_in(row * width..(row + 1) * width);
            let step = row.len().div_ceil(row.len().div_ceil(lanes).max(1)).max(1);
            batches.extend(row.clone().step_by(step).map(|first| first..row.end.min(first + step)));
        }
        batches
    }

    #[inline(always)]
    fn run_rule<const LANES: usize, S: Total, R>(
        &self,
        rule: &Rule<impl Fn(&Entry<V, T>, Neighbour<V, T>) -> S, impl Fn(&Entry<V, T>, S) -> R>,
        batches: &[Range<usize>],
        results: &mut [R],
    ) {
        let Rule { radius, term, finish } = rule;
        let mut runs = Vec::with_capacity(32);
        for batch in batches {
            let totals = match (0.0..self.cells.single_image()).contains(radius)
                && self.is_compact(batch.clone())
            {
                true => self.sum_side_by_side::<LANES, S>(batch.clone(), *radius, term, &mut runs),
                false => self.sum_one_by_one(batch.clone(), *radius, term),
            };
            let results = results[batch.start - batches[0].start..].iter_mut();
            for (lane, (result, entry)) in (0..LANES).zip(results.zip(&self.entries[batch.clone()]))
            {
                *result = finish(entry, totals[lane]);
            }
        }
    }

    /// In an open space, a row of cells can hold points that are far apart, and the box around those would take in every row.
    #[inline(always)]
    fn is_compact(&self, batch: Range<usize>) -> bool {
        let (Cells::Open(cells), [first, others @ ..]) = (self.cells, &self.entries[batch]) else {
            return true;
        };
        others.iter().all(|other| {
            let apart = (other.position - first.position).widen().abs();
            apart.x <= cells.size.x && apart.y.max(apart.z) <= 3.0 * cells.width
        })
    }

    #[inline(always)]
    fn sum_side_by_side<const LANES: usize, S: Total>(
        &self,
        batch: Range<usize>,
        radius: f32,
        term: &impl Fn(&Entry<V, T>, Neighbour<V, T>) -> S,
        runs: &mut Vec<(Range<usize>, V)>,
    ) -> [S; LANES] {
        let points = &self.entries[batch.clone()];
        // Spare lanes repeat the first point, and nobody reads their totals.
        let mut room = MaybeUninit::uninit();
        let (mut mine, mut own) = (Lanes::<_, LANES>::splat(&mut room, points[0]), [0; LANES]);
        let (mut low, mut high) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for (lane, (point, &index)) in (0..LANES).zip(points.iter().zip(&self.indices[batch])) {
            mine.set(lane, *point);
            own[lane] = index;
            let position = point.position.widen().into();
            (low, high) = (low.min(position), high.max(position));
        }

        // A search calls its closure from several places. With a copy of the loop in each, LLVM vectorises none.
        runs.clear();
        self.cells.search(
            V::narrow(low.into()),
            V::narrow(high.into()),
            radius,
            #[inline(always)]
            |cells, shift| runs.push((self.entries_in(cells), shift)),
        );

        let mut room = MaybeUninit::uninit();
        let (mut totals, limit) = (Lanes::<_, LANES>::splat(&mut room, S::ZERO), radius * radius);
        for &(ref run, shift) in &*runs {
            let (others, indices) = (&self.entries[run.clone()], &self.indices[run.clone()]);
            // Whether an iterator's adapters are inlined in time depends on the rest of the crate.
            for at in 0..others.len() {
                let (Entry { position, item }, index) = (others[at], indices[at]);
                #[allow(clippy::needless_range_loop)]
                for lane in 0..LANES {
                    let (me, own) = (mine.get(lane), own[lane]);
                    let offset = position - (me.position - shift);
                    let distance_squared = offset.squared();
                    let near = (distance_squared <= limit) & (index != own);
                    // Under a branch, what `term` loads would have to be gathered.
                    let (index, item) = (index as usize, &item);
                    let term = term(&me, Neighbour { index, offset, distance_squared, item });
                    let total = totals.get(lane);
                    totals.set(lane, total.plus(term).pick(near, total));
                }
            }
        }
        // A closure might not be inlined, and then the loop above would have to assume that it aliases.
        let mut sums = [S::ZERO; LANES];
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum = totals.get(lane);
        }
        sums
    }

    #[inline(never)]
    fn sum_one_by_one<const LANES: usize, S: Total>(
        &self,
        batch: Range<usize>,
        radius: f32,
        term: &impl Fn(&Entry<V, T>, Neighbour<V, T>) -> S,
    ) -> [S; LANES] {
        let mut totals = [S::ZERO; LANES];
        for (lane, slot) in batch.enumerate() {
            let (me, own) = (&self.entries[slot], self.indices[slot] as usize);
            self.within(me.position, radius, |_, other| {
                if other.index != own {
                    totals[lane] = totals[lane].plus(term(me, other));
                }
            });
        }
        totals
    }
}
