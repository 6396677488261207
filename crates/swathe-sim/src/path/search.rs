//! A* with jump points, which can stop after any node and go on later.
//!
//! Where a cell's neighbours all cost what it does, the search follows only those shortest paths that go
//! diagonally as early as they can, and passes over the cells at which such a path cannot turn. At any other cell it
//! tries every direction. A node that is reached again at the same cost gains the directions of that arrival too.

use std::collections::BinaryHeap;
use std::fmt;

use swathe::prelude::*;

use super::cell::{Cell, HALF, directions, in_cells};
use super::map::{Map, ROUGH};
use crate::error::require;

/// The work of a scan of 64 cells is 1.
const WORK_OF_A_NODE: u64 = 8;
const FIRST_SLOTS: usize = 1024;

/// A cheapest way between two cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub(super) corners: Vec<Cell>,
    pub(super) length: u64,
}

impl Path {
    /// What its moves cost. Where all cells cost 1, that is its length in cells.
    pub fn length(&self) -> f64 {
        in_cells(self.length)
    }

    /// The start, each cell at which it turns, and the goal.
    pub fn corners(&self) -> &[Cell] {
        &self.corners
    }

    /// Every cell from the start to the goal.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let legs = self.corners.windows(2).flat_map(|leg| {
            let (x, y) = (leg[1].x - leg[0].x, leg[1].y - leg[0].y);
            (1..=x.abs().max(y.abs())).map(move |step| {
                Cell::new(leg[0].x + x.signum() * step, leg[0].y + y.signum() * step)
            })
        });
        self.corners.iter().copied().take(1).chain(legs)
    }
}

/// Why there is no path.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "swathe::NoPath")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each name says it")]
pub enum NoPath {
    StartOutside,
    GoalOutside,
    StartInWall,
    GoalInWall,
    /// Walls keep the two apart.
    NoRoute,
}

impl fmt::Display for NoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StartOutside => "the start is outside the map",
            Self::GoalOutside => "the goal is outside the map",
            Self::StartInWall => "the start is inside a wall",
            Self::GoalInWall => "the goal is inside a wall",
            Self::NoRoute => "no route leads from the start to the goal",
        })
    }
}

impl std::error::Error for NoPath {}

impl Map {
    /// A cheapest path. For many of them under a budget, give entities a [`Route`](super::Route).
    pub fn find_path(&self, from: impl Into<Cell>, to: impl Into<Cell>) -> Result<Path, NoPath> {
        Search::default().solve(self, from.into(), to.into())
    }

    /// A cheapest path for each start and goal, in parallel.
    pub fn find_paths(
        &self,
        executor: &Executor,
        ends: &[(Cell, Cell)],
    ) -> Vec<Result<Path, NoPath>> {
        let mut paths = vec![Err(NoPath::NoRoute); ends.len()];
        let mut jobs: Vec<_> = paths.chunks_mut(8).zip(ends.chunks(8)).collect();
        executor.for_each(&mut jobs, |_, (paths, ends)| {
            let mut search = Search::default();
            paths
                .iter_mut()
                .zip(*ends)
                .for_each(|(path, &(from, to))| *path = search.solve(self, from, to));
        });
        paths
    }
}

#[derive(Reflect, Clone, Copy, Debug)]
struct Node {
    cell: Cell,
    /// From there, the way here is diagonal and then straight. The start is node 0.
    parent: u32,
    length: u64,
    /// The directions that are still to be tried, and all that it has been given.
    pending: u8,
    known: u8,
}

#[derive(Reflect, Clone, Debug, Default)]
#[reflect(via = Stored)]
pub struct Search {
    pub goal: Cell,
    least_cost: u64,
    nodes: Vec<Node>,
    /// The inverted bits of a node's least total, and then of what is left of that and of its number.
    open: BinaryHeap<(u64, u64)>,
    /// A hash table of one more than the number of each cell's node.
    slots: Vec<u32>,
}

#[derive(Reflect)]
struct Stored {
    goal: Cell,
    least_cost: u8,
    nodes: Vec<Node>,
    open: Vec<(u64, u64)>,
}

impl From<&Search> for Stored {
    fn from(search: &Search) -> Self {
        let (goal, nodes) = (search.goal, search.nodes.clone());
        Self {
            goal,
            least_cost: search.least_cost as u8,
            nodes,
            open: search.open.clone().into_sorted_vec(),
        }
    }
}

impl TryFrom<Stored> for Search {
    type Error = crate::Error;

    fn try_from(Stored { goal, least_cost, nodes, open }: Stored) -> crate::Result<Self> {
        let near = |cell: Cell| (cell.x as u32).max(cell.y as u32) < Map::MAX_SIDE;
        let whole = near(goal)
            && nodes.iter().all(|node| {
                near(node.cell) && node.length < 1 << 62 && (node.parent as usize) < nodes.len()
            })
            && open.iter().all(|entry| (!entry.1 as u32 as usize) < nodes.len());
        require(whole, "a search", format_args!("damaged"), "as it was saved")?;
        let mut search = Self {
            goal,
            least_cost: least_cost.into(),
            nodes,
            open: open.into(),
            slots: Vec::new(),
        };
        search.rehash();
        Ok(search)
    }
}

impl Search {
    fn solve(&mut self, map: &Map, from: Cell, to: Cell) -> Result<Path, NoPath> {
        self.start(map, from, to)?;
        self.advance(map, u64::MAX).1.expect("the work has no limit")
    }

    pub fn start(&mut self, map: &Map, from: Cell, to: Cell) -> Result<(), NoPath> {
        match (map.contains(from), map.contains(to), map.cost(from), map.cost(to)) {
            (false, ..) => return Err(NoPath::StartOutside),
            (_, _, Map::WALL, _) => return Err(NoPath::StartInWall),
            (_, false, ..) => return Err(NoPath::GoalOutside),
            (.., Map::WALL) => return Err(NoPath::GoalInWall),
            _ => {}
        }
        (self.goal, self.least_cost) = (to, map.least_cost());
        self.nodes.clear();
        self.open.clear();
        self.rehash();
        self.reach(from, 0, 0, u8::MAX);
        Ok(())
    }

    /// Goes on until it has the answer or has done `allowed` work. It returns the work, which may be more by that of
    /// one node.
    pub fn advance(&mut self, map: &Map, allowed: u64) -> (u64, Option<Result<Path, NoPath>>) {
        let mut work = 0;
        while work < allowed {
            work += WORK_OF_A_NODE;
            let Some(entry) = self.open.pop() else { return (work, Some(Err(NoPath::NoRoute))) };
            let number = !entry.1 as u32;
            let node = &mut self.nodes[number as usize];
            let (cell, length, pending) =
                (node.cell, node.length, std::mem::take(&mut node.pending));
            if cell == self.goal {
                return (work, Some(Ok(self.path(number))));
            }
            for direction in directions(pending & map.marks_at(cell) as u8) {
                work += match direction % 2 {
                    0 => self.jump(map, number, cell, length, direction),
                    _ => self.slant(map, number, cell, length, direction),
                };
            }
        }
        (work, None)
    }

    /// Jumps in a straight direction, and returns the work.
    #[inline(always)]
    fn jump(&mut self, map: &Map, parent: u32, from: Cell, length: u64, direction: usize) -> u64 {
        let (stops, bit) = (&map.stops[direction / 2], map.stop_bit(from, direction));
        let mut steps = if direction < 4 {
            next_after(stops, bit) - bit
        } else {
            bit - last_before(stops, bit)
        } as i32;
        let work = 1 + steps as u64 / 64;
        let (x, y) = (self.goal.x - from.x, self.goal.y - from.y);
        let (along, across) = if direction.is_multiple_of(4) { (x, y) } else { (y, x) };
        let along = if direction < 4 { along } else { -along };
        if across == 0 && (1..steps).contains(&along) {
            steps = along;
        }
        let to = from.moved(direction, steps);
        let index = map.index(to);
        if map.costs[index] == Map::WALL {
            return work;
        }
        // The two costs differ only if it is a single step.
        let costs = u64::from(map.costs[index]) + u64::from(map.costs[map.index(from)]);
        let onward = if map.marks[index] & ROUGH != 0 {
            u8::MAX
        } else {
            1 << direction | map.turns(index, direction)
        };
        self.reach(to, parent, length + steps as u64 * costs * HALF[0], onward);
        work + WORK_OF_A_NODE
    }

    /// Goes diagonally, with straight jumps from each cell, and returns the work.
    fn slant(
        &mut self,
        map: &Map,
        parent: u32,
        mut cell: Cell,
        mut length: u64,
        direction: usize,
    ) -> u64 {
        let (mut index, offset, mut work) = (map.index(cell), map.offset(direction), 0);
        while map.marks[index] >> direction & 1 == 1 {
            let next = index.wrapping_add_signed(offset);
            length += (u64::from(map.costs[index]) + u64::from(map.costs[next])) * HALF[1];
            (index, cell) = (next, cell.moved(direction, 1));
            if cell == self.goal || map.marks[index] & ROUGH != 0 {
                self.reach(cell, parent, length, u8::MAX);
                return work + WORK_OF_A_NODE;
            }
            work += self.jump(map, parent, cell, length, direction - 1);
            work += self.jump(map, parent, cell, length, (direction + 1) % 8);
        }
        work
    }

    fn reach(&mut self, cell: Cell, parent: u32, length: u64, onward: u8) {
        let (slot, fresh) =
            (self.slot(cell), Node { cell, parent, length, pending: onward, known: onward });
        let number = match self.slots[slot].checked_sub(1) {
            Some(number) => {
                let node = &mut self.nodes[number as usize];
                let (queued, new) = (node.pending != 0, onward & !node.known);
                if length < node.length {
                    *node = fresh;
                } else if length > node.length || new == 0 {
                    return;
                } else {
                    (node.pending, node.known) = (node.pending | new, node.known | new);
                    if queued {
                        return;
                    }
                }
                number
            }
            None => {
                self.nodes.push(fresh);
                self.slots[slot] = self.nodes.len() as u32;
                if self.nodes.len() * 2 > self.slots.len() {
                    self.rehash();
                }
                self.nodes.len() as u32 - 1
            }
        };
        let (x, y) =
            (u64::from(cell.x.abs_diff(self.goal.x)), u64::from(cell.y.abs_diff(self.goal.y)));
        let left = 2 * (x.abs_diff(y) * HALF[0] + x.min(y) * HALF[1]);
        self.open
            .push((!(length + left * self.least_cost), !(left >> 16 << 32 | u64::from(number))));
    }

    /// The slot that holds a cell, or would.
    #[inline(always)]
    fn slot(&self, cell: Cell) -> usize {
        let key = (cell.y as u64) << 32 | cell.x as u64;
        let (mut slot, mask) =
            ((key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 34) as usize, self.slots.len() - 1);
        while self.slots[slot & mask]
            .checked_sub(1)
            .is_some_and(|number| self.nodes[number as usize].cell != cell)
        {
            slot += 1;
        }
        slot & mask
    }

    fn rehash(&mut self) {
        self.slots.clear();
        self.slots.resize((self.nodes.len() * 4).next_power_of_two().max(FIRST_SLOTS), 0);
        for number in 0..self.nodes.len() {
            let slot = self.slot(self.nodes[number].cell);
            self.slots[slot] = number as u32 + 1;
        }
    }

    fn path(&self, end: u32) -> Path {
        let heading = |from: Cell, to: Cell| ((to.x - from.x).signum(), (to.y - from.y).signum());
        let (mut node, mut corners) = (self.nodes[end as usize], vec![self.goal]);
        for _ in 0..self.nodes.len() {
            let parent = self.nodes[node.parent as usize];
            let (from, to) = (parent.cell, node.cell);
            let ((x, y), slanted) =
                (heading(from, to), (to.x - from.x).abs().min((to.y - from.y).abs()));
            for cell in [Cell::new(from.x + x * slanted, from.y + y * slanted), from] {
                match &mut corners[..] {
                    [.., last] if *last == cell => {}
                    [.., after, last] if heading(cell, *last) == heading(*last, *after) => {
                        *last = cell
                    }
                    _ => corners.push(cell),
                }
            }
            if node.parent == 0 {
                break;
            }
            node = parent;
        }
        corners.reverse();
        Path { corners, length: self.nodes[end as usize].length }
    }
}

/// The first set bit after `bit`. The map's border sees to it that there is one.
#[inline(always)]
fn next_after(words: &[u64], bit: usize) -> usize {
    let mut at = bit / 64;
    let mut word = words[at] & !1 << (bit % 64);
    while word == 0 {
        at += 1;
        word = words[at];
    }
    at * 64 + word.trailing_zeros() as usize
}

#[inline(always)]
fn last_before(words: &[u64], bit: usize) -> usize {
    let mut at = bit / 64;
    let mut word = words[at] & !(u64::MAX << (bit % 64));
    while word == 0 {
        at -= 1;
        word = words[at];
    }
    at * 64 + word.ilog2() as usize
}
