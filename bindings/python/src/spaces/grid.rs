//! Points in a box, sorted by cell, which may then move, die and be born.

use pyo3::prelude::*;

use super::members::{Found, Member, NONE};
use super::shape::{Point, Shape, Space};
use crate::errors::{Result, bad};

#[derive(Clone, Copy, Default)]
struct Entry {
    member: Member,
    point: Point,
}

/// Entries are in the order of the cells. One that comes to a cell later goes at the end, in a list for that cell.
pub struct Grid {
    pub space: Space,
    starts: Vec<u32>,
    entries: Vec<Entry>,
    /// For each member's slot: its cell, and its entry.
    homes: Vec<(u32, u32)>,
    /// The last entry that came to each cell, and for each such entry the one before.
    latest: Vec<u32>,
    earlier: Vec<u32>,
}

impl Grid {
    /// The points are finite and wrapped.
    pub fn new(shape: &Shape, all: &[Member], points: &[Point]) -> Self {
        let space = Space::new(shape, all.len());
        let mut homes: Vec<_> = points.iter().map(|&point| (space.locate(point), 0)).collect();
        let mut starts = vec![0u32; space.len() + 1];
        let (cursors, mut total) = (&mut starts[1..], 0);
        homes.iter().for_each(|&(cell, _)| cursors[cell as usize] += 1);
        cursors.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let mut entries = vec![Entry::default(); all.len()];
        for ((home, &member), &point) in homes.iter_mut().zip(all).zip(points) {
            home.1 = cursors[home.0 as usize];
            cursors[home.0 as usize] += 1;
            entries[home.1 as usize] = Entry { member, point };
        }
        Self { space, starts, entries, homes, latest: Vec::new(), earlier: Vec::new() }
    }

    /// Whether each entry is where sorting put it.
    pub fn is_sorted(&self) -> bool {
        self.earlier.is_empty()
    }

    /// Finds those within a radius of a wrapped point, each with the offset to it.
    pub fn near(&self, from: Point, radius: f64, but: u64, found: &mut Found) {
        let space = self.space;
        match (space.is_flat(), space.reaches_round(from, radius)) {
            (true, false) => {
                self.search(from, radius, but, found, |to| [to[0] - from[0], to[1] - from[1], 0.0])
            }
            (true, true) => self.search(from, radius, but, found, |to| {
                [space.offset(0, from, to), space.offset(1, from, to), 0.0]
            }),
            (false, _) => self.search(from, radius, but, found, |to| {
                [space.offset(0, from, to), space.offset(1, from, to), space.offset(2, from, to)]
            }),
        }
    }

    #[inline(always)]
    fn search(
        &self,
        from: Point,
        radius: f64,
        but: u64,
        found: &mut Found,
        offset: impl Fn(Point) -> Point,
    ) {
        let (space, reach) = (self.space, radius * radius);
        let judge = |&Entry { member: Member { place, key }, point }: &Entry| {
            let [x, y, z] = offset(point);
            let wanted = (key != 0) & (key != but) & (x * x + y * y + z * z <= reach);
            ([place, key, x.to_bits(), y.to_bits(), z.to_bits()], wanted)
        };
        let sorted = self.entries.len() - self.earlier.len();
        space.near(
            from,
            radius,
            #[inline(always)]
            |cells| {
                let run = self.starts[cells.start] as usize..self.starts[cells.end] as usize;
                found.add_each(self.entries[run].iter().map(judge));
                for mut entry in self.latest.get(cells).unwrap_or_default().iter().copied() {
                    while entry != NONE {
                        found.add_each([judge(&self.entries[entry as usize])].into_iter());
                        entry = self.earlier[entry as usize - sorted];
                    }
                }
            },
        );
    }

    fn enter(&mut self, member: Member, point: Point) -> (u32, u32) {
        let (cell, entry) = (self.space.locate(point), self.entries.len() as u32);
        self.entries.push(Entry { member, point });
        self.latest.resize(self.space.len(), NONE);
        self.earlier.push(std::mem::replace(&mut self.latest[cell as usize], entry));
        (cell, entry)
    }

    /// Adds the member of the next slot.
    pub fn add(&mut self, member: Member, point: Point) {
        let home = self.enter(member, point);
        self.homes.push(home);
    }

    pub fn remove(&mut self, slot: usize) {
        self.entries[self.homes[slot].1 as usize].member.key = 0;
    }

    pub fn point(&self, slot: usize) -> Point {
        self.entries[self.homes[slot].1 as usize].point
    }

    pub fn move_to(&mut self, slot: usize, point: Point) {
        let (cell, entry) = self.homes[slot];
        let entry = &mut self.entries[entry as usize];
        if cell == self.space.locate(point) {
            entry.point = point;
        } else {
            let member = std::mem::take(&mut entry.member);
            self.homes[slot] = self.enter(member, point);
        }
    }
}

/// For each ordered pair of points within a radius: their two numbers, and three floats from the first to the second.
#[pyfunction]
pub fn pairs(py: Python, shape: Shape, points: &[u8], radius: f64) -> Result<Vec<u8>> {
    py.detach(|| {
        let space = Space::new(&shape, 0);
        let settle = |(row, point): (usize, &[_; 3])| {
            let point = space.settle(point.map(f64::from_ne_bytes));
            point.ok_or_else(|| bad(format!("row {row} is not finite")))
        };
        let numbers = points.as_chunks().0.as_chunks().0.iter();
        let points = numbers.enumerate().map(settle).collect::<Result<Vec<_>>>()?;
        let all: Vec<_> =
            (0..points.len() as u64).map(|place| Member { place, key: place + 1 }).collect();
        let grid = Grid::new(&shape, &all, &points);
        let (mut out, mut found) = (Vec::new(), Found::default());
        for (member, point) in all.into_iter().zip(points) {
            found.used = 0;
            grid.near(point, radius, member.key, &mut found);
            for &[other, _, x, y, z] in found.words[..found.used].as_chunks().0 {
                out.extend_from_slice(
                    [member.place, other, x, y, z].map(u64::to_ne_bytes).as_flattened(),
                );
            }
        }
        Ok(out)
    })
}
