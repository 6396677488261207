//! Entities sorted by cell, which may then move, die and be born.

use std::ops::Range;
use std::sync::OnceLock;

use pyo3::prelude::*;
use swathe::math::Random;

use crate::errors::{Result, bad};
use crate::space::{Point, Shape, Space};

const NONE: u32 = u32::MAX;

/// A run of up to this many slots is read as if it had them all, since a loop over it would end unpredictably.
const SHORT: usize = 3;

/// The key is an entity's id, or below 2³² the number of a birth. It is 0 in a slot that was left.
#[derive(Clone, Copy, Default)]
pub struct Member {
    pub place: u64,
    pub key: u64,
}

pub fn is_newborn(key: u64) -> bool {
    key >> 32 == 0
}

/// The answers to searches. It keeps its length, so that a search can write first and count afterwards.
#[derive(Default)]
pub struct Found {
    pub words: Vec<u64>,
    pub used: usize,
}

impl Found {
    #[inline(always)]
    fn add_each<const N: usize>(&mut self, items: impl ExactSizeIterator<Item = ([u64; N], bool)>) {
        if self.words.len() < self.used + N * items.len() {
            self.words.resize(2 * (self.used + N * items.len()), 0);
        }
        let (room, mut count) = (self.words[self.used..].as_chunks_mut::<N>().0, 0);
        for (item, wanted) in items {
            room[count] = item;
            count += usize::from(wanted);
        }
        self.used += N * count;
    }

    #[inline(always)]
    pub fn add<const N: usize>(&mut self, item: [u64; N]) {
        self.add_each([(item, true)].into_iter());
    }
}

/// Where each member is: on a lattice, or in a box. In a space with no axes, nowhere.
#[derive(Default)]
pub struct Positions {
    pub cells: Vec<[i32; 2]>,
    pub points: Vec<Point>,
}

/// Slots are in the order of the cells. One that comes to a cell later gets a slot at the end, in a list for that cell.
pub struct Index {
    pub space: Space,
    starts: Vec<u32>,
    members: Vec<Member>,
    homes: Vec<u32>,
    /// Only a box has these.
    points: Vec<Point>,
    /// The last slot that came to each cell, and for each such slot the one before.
    latest: Vec<u32>,
    earlier: Vec<u32>,
    /// Slots, by the index of an entity and by the number of a birth.
    slots: OnceLock<[Vec<u32>; 2]>,
    pub len: usize,
}

impl Index {
    /// Fails with the place in the list of a point that has no cell.
    pub fn new(
        shape: &Shape,
        all: &[Member],
        Positions { cells: places, points }: &Positions,
    ) -> std::result::Result<Self, usize> {
        let (space, len) = (Space::new(shape, all.len()), all.len());
        let mut cells = vec![0; len];
        for (number, (cell, place)) in cells.iter_mut().zip(places).enumerate() {
            *cell = space.cell(space.settle(place.map(i64::from)).ok_or(number)?);
        }
        for (number, (cell, &point)) in cells.iter_mut().zip(points).enumerate() {
            *cell = space.locate(space.wrap(point)).ok_or(number)?;
        }
        let mut starts = vec![0u32; space.len() + 1];
        let (cursors, mut total) = (&mut starts[1..], 0);
        cells.iter().for_each(|&cell| cursors[cell as usize] += 1);
        cursors.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let (mut members, mut homes) = (vec![Member::default(); len], vec![0; len]);
        let mut sorted = vec![[0.0; 3]; if space.is_box { len } else { 0 }];
        for (number, (&cell, &member)) in cells.iter().zip(all).enumerate() {
            let slot = cursors[cell as usize] as usize;
            cursors[cell as usize] += 1;
            (members[slot], homes[slot]) = (member, cell);
            if space.is_box {
                sorted[slot] = space.wrap(points[number]);
            }
        }
        let (latest, earlier, slots) = Default::default();
        Ok(Self { space, starts, members, homes, points: sorted, latest, earlier, slots, len })
    }

    fn slot(&self, key: u64) -> Option<usize> {
        let slots = self.slots.get_or_init(|| {
            let most = self.members.iter().map(|member| member.key as u32 as usize).max();
            let mut slots = vec![NONE; most.map_or(0, |most| most + 1)];
            self.members
                .iter()
                .zip(0..)
                .for_each(|(member, slot)| slots[member.key as u32 as usize] = slot);
            [slots, Vec::new()]
        });
        let slot = *slots[usize::from(is_newborn(key))].get(key as u32 as usize)? as usize;
        (self.members.get(slot)?.key == key).then_some(slot)
    }

    pub fn get(&self, key: u64) -> Option<Member> {
        self.slot(key).map(|slot| self.members[slot])
    }

    /// Visits runs of slots that cover a run of cells.
    #[inline(always)]
    fn visit(&self, cells: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        visit(self.starts[cells.start] as usize..self.starts[cells.end] as usize);
        for &latest in self.latest.get(cells).unwrap_or_default() {
            let mut slot = latest;
            while slot != NONE {
                visit(slot as usize..slot as usize + 1);
                slot = self.earlier[slot as usize - self.starts[self.starts.len() - 1] as usize];
            }
        }
    }

    pub fn count(&self, cell: u32) -> usize {
        let mut count = 0;
        self.visit(cell as usize..cell as usize + 1, |run| {
            count += self.members[run].iter().filter(|member| member.key != 0).count();
        });
        count
    }

    /// Finds those in some cells, but for one cell and one member.
    #[inline(always)]
    pub fn within(&self, cells: Range<usize>, but_cell: Option<u32>, but: u64, found: &mut Found) {
        self.visit(
            cells,
            #[inline(always)]
            |run| {
                let judge = |Member { place, key }, home: u32, in_run: bool| {
                    let elsewhere = home != but_cell.unwrap_or(NONE);
                    ([place, key], in_run & elsewhere & (key != 0) & (key != but))
                };
                let (members, homes) = (&self.members[run.start..], &self.homes[run.start..]);
                match (members.first_chunk::<SHORT>(), homes.first_chunk::<SHORT>()) {
                    (Some(members), Some(homes)) if run.len() <= SHORT => found.add_each(
                        (0..SHORT).map(|at| judge(members[at], homes[at], at < run.len())),
                    ),
                    _ => {
                        found.add_each((0..run.len()).map(|at| judge(members[at], homes[at], true)))
                    }
                }
            },
        );
    }

    /// Finds those within a radius of a wrapped point, each with the offset to it.
    pub fn near(&self, from: Point, radius: f64, but: u64, found: &mut Found) {
        let space = self.space;
        space.near(from, radius, |cells| {
            self.visit(cells, |run| {
                let each = self.members[run.clone()].iter().zip(&self.points[run]);
                found.add_each(each.map(|(&Member { place, key }, &point)| {
                    let [x, y, z] = space.offset(from, point);
                    let wanted =
                        (key != 0) & (key != but) & (x * x + y * y + z * z <= radius * radius);
                    ([place, key, x.to_bits(), y.to_bits(), z.to_bits()], wanted)
                }));
            });
        });
    }

    pub fn random_member(&self, but: u64, random: Random) -> Option<Member> {
        let wanted = |slot: u32| ![0, but].contains(&self.members[slot as usize].key);
        draw(self.members.len() as u32, random, wanted).map(|slot| self.members[slot as usize])
    }

    pub fn random_empty_cell(&self, random: Random) -> Option<u32> {
        draw(self.space.len() as u32, random, |cell| self.count(cell) == 0)
    }

    pub fn remove(&mut self, key: u64) {
        if let Some(slot) = self.slot(key) {
            self.members[slot].key = 0;
            self.len -= 1;
        }
    }

    /// Adds a member in the place of another, if that is here.
    pub fn add_beside(&mut self, member: Member, other: u64) {
        if let Some(slot) = self.slot(other) {
            self.add(member, self.homes[slot], self.points.get(slot).copied());
        }
    }

    /// Returns `None` if the point has no cell.
    pub fn move_to(&mut self, key: u64, point: Point) -> Option<()> {
        let Some(slot) = self.slot(key) else { return Some(()) };
        let (member, space) = (self.members[slot], &self.space);
        let (home, point) = match space.is_box {
            true => (space.locate(space.wrap(point))?, space.wrap(point)),
            false => (space.cell(space.settle([point[0] as i64, point[1] as i64])?), point),
        };
        if home != self.homes[slot] {
            self.remove(key);
            self.add(member, home, self.space.is_box.then_some(point));
        } else if self.space.is_box {
            self.points[slot] = point;
        }
        Some(())
    }

    fn add(&mut self, member: Member, home: u32, point: Option<Point>) {
        let slot = self.members.len() as u32;
        self.members.push(member);
        self.homes.push(home);
        self.points.extend(point);
        self.latest.resize(self.space.len(), NONE);
        self.earlier.push(std::mem::replace(&mut self.latest[home as usize], slot));
        let slots = &mut self.slots.get_mut().expect("a slot was looked up")
            [usize::from(is_newborn(member.key))];
        let number = member.key as u32 as usize;
        slots.resize(slots.len().max(number + 1), NONE);
        slots[number] = slot;
        self.len += 1;
    }
}

/// One of the wanted numbers below a bound, each as likely as any other.
fn draw(bound: u32, mut random: Random, wanted: impl Fn(u32) -> bool) -> Option<u32> {
    (0..bound).map(|_| random.below(bound)).find(|&number| wanted(number)).or_else(|| {
        let all: Vec<_> = (0..bound).filter(|&number| wanted(number)).collect();
        all.get(random.below(all.len() as u32) as usize).copied()
    })
}

/// For each ordered pair of points within a radius: their two numbers, and three floats from the first to the second.
#[pyfunction]
pub fn pairs(py: Python, shape: Shape, points: &[u8], radius: f64) -> Result<Vec<u8>> {
    py.detach(|| {
        let numbers = points.as_chunks().0.as_chunks().0.iter();
        let points: Vec<Point> =
            numbers.map(|point: &[_; 3]| point.map(f64::from_ne_bytes)).collect();
        let all: Vec<_> =
            (0..points.len() as u64).map(|place| Member { place, key: place + 1 }).collect();
        let positions = Positions { points, ..Default::default() };
        let index = Index::new(&shape, &all, &positions)
            .map_err(|row| bad(format!("row {row} is not finite")))?;
        let (mut out, mut found) = (Vec::new(), Found::default());
        for (member, point) in all.into_iter().zip(positions.points) {
            found.used = 0;
            index.near(index.space.wrap(point), radius, member.key, &mut found);
            for &[other, _, x, y, z] in found.words[..found.used].as_chunks().0 {
                out.extend_from_slice(
                    [member.place, other, x, y, z].map(u64::to_ne_bytes).as_flattened(),
                );
            }
        }
        Ok(out)
    })
}
