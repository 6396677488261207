//! Searches around many places, with no branch on what is found.
//!
//! A search reads a few short runs of points, and a branch for each point would mostly be guessed wrong. So eight points are tested at
//! once, and the hits are appended by a table.

use std::ops::Range;

use swathe::math::glam::Vec4;
use swathe::prelude::*;
use swathe::query::Search;

use super::cells::Cells;
use super::open::{WINDOWS, Windows};
use super::{Grid, Point, View};
use crate::spatial::numbers::Numbers;

/// The points that are tested at once, and the hits that are held before they go to the list.
const WIDTH: usize = 8;
const HELD: usize = 64;
/// The slots that a thread fills at a time.
const CHUNK: usize = 2048;

/// For each mask of `WIDTH` bits, the numbers of those that are set.
static SET_BITS: [[u32; WIDTH]; 1 << WIDTH] = {
    let (mut all, mut mask) = ([[0; WIDTH]; 1 << WIDTH], 1usize);
    while mask < all.len() {
        all[mask] = all[mask & !(1 << mask.ilog2())];
        all[mask][mask.count_ones() as usize - 1] = mask.ilog2();
        mask += 1;
    }
    all
};

/// What the searches need besides a grid that does not wrap.
#[derive(Debug)]
pub struct Sieve {
    /// The places of its entries as a structure of arrays, with `WIDTH` spare slots.
    axes: [Vec<f32>; 3],
    /// Of its points.
    numbers: Numbers,
    level: Simd,
}

/// One search, with each number in every lane.
struct Ball {
    centre: [Vec4; 3],
    limit: Vec4,
    /// The slot to pass over.
    except: u32,
}

struct Hits<'a> {
    held: &'a mut [u32; HELD + WIDTH],
    len: usize,
    found: &'a mut Vec<u32>,
}

impl Default for Sieve {
    fn default() -> Self {
        Self {
            axes: [(); 3].map(|()| vec![0.0; WIDTH]),
            numbers: Numbers::default(),
            level: Simd::Baseline,
        }
    }
}

impl Sieve {
    pub fn fill<V: Point>(&mut self, grid: &Grid<V>, executor: &Executor) {
        self.level = executor.simd().min(Simd::Avx2);
        self.numbers.fill(grid.points(), |point| point.item, executor);
        self.axes[..V::AXES].iter_mut().for_each(|axis| axis.resize(grid.len() + WIDTH, 0.0));
        let mut axes = self.axes.each_mut().map(|axis| axis.chunks_mut(CHUNK));
        let job = |entries| (entries, axes.each_mut().map(|axis| axis.next().unwrap_or_default()));
        let mut jobs: Vec<(&[_], _)> = grid.view().entries.chunks(CHUNK).map(job).collect();
        executor.for_each(&mut jobs, |_, (entries, [xs, ys, zs])| {
            for ((x, y), entry) in xs.iter_mut().zip(&mut **ys).zip(*entries) {
                (*x, *y) = (entry.position.widen().x, entry.position.widen().y);
            }
            zs.iter_mut().zip(*entries).for_each(|(z, entry)| *z = entry.position.widen().z);
        });
    }

    /// See [`Neighbourhood::find`](swathe::query::Neighbourhood::find). It gives slots.
    #[inline]
    pub fn find<V: Point>(
        &self,
        grid: &Grid<V>,
        searches: &[Search<V>],
        found: &mut Vec<u32>,
        ends: &mut [u32],
    ) {
        self.level.run(
            #[inline(always)]
            move || {
                let mut hits = Hits { held: &mut [0; HELD + WIDTH], len: 0, found };
                for first in (0..searches.len()).step_by(WINDOWS) {
                    let some = first..searches.len().min(first + WINDOWS);
                    self.find_some(grid, &searches[some.clone()], &mut hits, &mut ends[some]);
                }
                hits.found.extend_from_slice(&hits.held[..hits.len]);
            },
        );
    }

    #[inline(always)]
    fn find_some<V: Point>(
        &self,
        grid: &Grid<V>,
        searches: &[Search<V>],
        hits: &mut Hits,
        ends: &mut [u32],
    ) {
        let (view, axes, mut windows, mut width) =
            (grid.view(), self.axes::<V>(), Windows::NONE, 0);
        if let Cells::Open(cells) = view.cells
            && V::AXES == 2
        {
            cells.windows(searches, &mut windows);
            width = cells.counts[0] as usize;
        }
        let mut excepted = [u32::MAX; WINDOWS];
        for (slot, search) in excepted.iter_mut().zip(searches) {
            if let Some(index) = self.numbers.find(search.except, grid.points(), |point| point.item)
            {
                *slot = view.slot(index as usize) as u32;
            }
        }
        for number in 0..searches.len().min(ends.len()).min(WINDOWS) {
            let (ball, rows) =
                (Ball::new(&searches[number], excepted[number]), windows.rows[number]);
            let (mut cell, columns) =
                (windows.first[number] as usize, windows.columns[number] as usize);
            for _ in 0..rows {
                hits.sift::<V>(axes, &ball, view.entries_in(cell..cell + columns));
                cell += width;
            }
            if rows == 0 {
                hits.len = self.sift_anywhere(
                    &view,
                    (&searches[number], ball.except),
                    Hits { held: hits.held, len: hits.len, found: hits.found },
                );
            }
            ends[number] = (hits.found.len() + hits.len) as u32;
        }
    }

    /// Returns how many hits are held.
    #[inline(never)]
    fn sift_anywhere<V: Point>(
        &self,
        view: &View<V, Entity>,
        (search, except): (&Search<V>, u32),
        mut hits: Hits,
    ) -> usize {
        self.level.run(
            #[inline(always)]
            move || {
                let (axes, ball) = (self.axes::<V>(), Ball::new(search, except));
                view.runs(
                    search.centre,
                    search.radius,
                    #[inline(always)]
                    |run, _| hits.sift::<V>(axes, &ball, run),
                );
                hits.len
            },
        )
    }

    /// They are of one length, so one check of bounds does for all.
    #[inline(always)]
    fn axes<V: Point>(&self) -> [&[f32]; 3] {
        let [xs, ys, zs] = &self.axes;
        [xs, &ys[..xs.len()], if V::AXES > 2 { &zs[..xs.len()] } else { xs }]
    }
}

impl Ball {
    #[inline(always)]
    fn new<V: Point>(&Search { centre, radius, .. }: &Search<V>, except: u32) -> Self {
        let Vec3 { x, y, z } = centre.widen();
        Self {
            centre: [Vec4::splat(x), Vec4::splat(y), Vec4::splat(z)],
            limit: Vec4::splat(radius * radius),
            except,
        }
    }
}

impl Hits<'_> {
    #[inline(always)]
    fn sift<V: Point>(
        &mut self,
        axes: [&[f32]; 3],
        ball: &Ball,
        Range { mut start, end }: Range<usize>,
    ) {
        loop {
            let mut squares = [Vec4::ZERO; 2];
            for (axis, values) in axes.iter().enumerate().take(V::AXES) {
                let values = &values[start..start + WIDTH];
                for half in 0..2 {
                    let offset = Vec4::from_slice(&values[4 * half..]) - ball.centre[axis];
                    squares[half] =
                        if axis == 0 { offset * offset } else { squares[half] + offset * offset };
                }
            }
            let inside = squares[0].cmple(ball.limit).bitmask()
                | squares[1].cmple(ball.limit).bitmask() << 4;
            let except = 1 << ball.except.wrapping_sub(start as u32).min(WIDTH as u32);
            let mask = (inside & !except & ((1 << (end - start).min(WIDTH)) - 1)) as u8;
            if self.len > HELD {
                flush(self.found, &self.held[..std::mem::take(&mut self.len)]);
            }
            let mut slots = SET_BITS[usize::from(mask)];
            for slot in &mut slots {
                *slot += start as u32;
            }
            self.held[self.len..self.len + WIDTH].copy_from_slice(&slots);
            (self.len, start) = (self.len + mask.count_ones() as usize, start + WIDTH);
            if start >= end {
                return;
            }
        }
    }
}

#[cold]
#[inline(never)]
fn flush(found: &mut Vec<u32>, held: &[u32]) {
    found.extend_from_slice(held);
}
