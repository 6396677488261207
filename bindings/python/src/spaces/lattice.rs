//! Who is in each cell. Only making it takes time for the empty ones.
//!
//! When a rule starts, those in a cell are in the order of their rows, so no result depends on how they got there.

use std::ops::Range;

use super::members::{Found, Member, Members};
use super::shape::Space;

pub struct Lattice {
    pub space: Space,
    first: Vec<Member>,
    /// For each cell, which of the crowds has the others who are there. Crowd 0 is empty.
    others: Vec<u32>,
    crowds: Vec<Vec<Member>>,
    spare: Vec<u32>,
    /// For each member's slot: the cell, and how many come before it there.
    homes: Vec<(u32, u32)>,
    disordered: Vec<u32>,
}

impl Lattice {
    pub fn new(space: Space) -> Self {
        let (first, others) = (vec![Member::default(); space.len()], vec![0; space.len()]);
        let (spare, homes, disordered) = Default::default();
        Self { space, first, others, crowds: vec![Vec::new()], spare, homes, disordered }
    }

    pub fn clear(&mut self) {
        for (cell, _) in self.homes.drain(..) {
            (self.first[cell as usize].key, self.others[cell as usize]) = (0, 0);
        }
        self.crowds.iter_mut().for_each(Vec::clear);
        self.spare.clear();
        self.spare.extend((1..self.crowds.len() as u32).rev());
        self.disordered.clear();
    }

    /// Puts a member last in a cell, and returns how many were there.
    #[inline]
    fn enter(&mut self, member: Member, cell: u32) -> u32 {
        let (first, others) = (&mut self.first[cell as usize], &mut self.others[cell as usize]);
        if first.key == 0 {
            *first = member;
            return 0;
        }
        if *others == 0 {
            *others = self.spare.pop().unwrap_or_else(|| {
                self.crowds.push(Vec::new());
                self.crowds.len() as u32 - 1
            });
        }
        let crowd = &mut self.crowds[*others as usize];
        crowd.push(member);
        crowd.len() as u32
    }

    /// Adds the member of the next slot, and returns the number in its cell.
    #[inline]
    pub fn add(&mut self, member: Member, cell: u32) -> usize {
        let rank = self.enter(member, cell);
        self.homes.push((cell, rank));
        rank as usize + 1
    }

    fn seat(&mut self, members: &Members, member: Member, cell: u32, rank: u32) {
        match rank {
            0 => self.first[cell as usize] = member,
            _ => self.crowds[self.others[cell as usize] as usize][rank as usize - 1] = member,
        }
        self.homes[members.slot(member.key).expect("it is a member")] = (cell, rank);
    }

    #[inline]
    pub fn remove(&mut self, members: &Members, slot: usize) {
        let (cell, rank) = self.homes[slot];
        let number = self.others[cell as usize];
        let Some(last) = self.crowds[number as usize].pop() else {
            self.first[cell as usize].key = 0;
            return;
        };
        let left = self.crowds[number as usize].len();
        if rank as usize <= left {
            self.seat(members, last, cell, rank);
        }
        if left == 0 {
            self.others[cell as usize] = 0;
            self.spare.push(number);
        } else {
            self.disordered.push(cell);
        }
    }

    pub fn home(&self, slot: usize) -> u32 {
        self.homes[slot].0
    }

    /// Returns the number in the cell.
    #[inline]
    pub fn move_to(&mut self, members: &Members, slot: usize, cell: u32) -> usize {
        self.remove(members, slot);
        let rank = self.enter(members.all[slot], cell);
        self.homes[slot] = (cell, rank);
        self.disordered.extend((rank > 0).then_some(cell));
        rank as usize + 1
    }

    /// Puts the cells in which some have moved back in the order of the rows.
    pub fn tidy(&mut self, members: &Members) {
        let (mut cells, mut all) = (std::mem::take(&mut self.disordered), Vec::new());
        cells.retain(|&cell| self.others[cell as usize] != 0);
        cells.sort_unstable();
        cells.dedup();
        for cell in cells {
            all.push(self.first[cell as usize]);
            all.extend(&self.crowds[self.others[cell as usize] as usize]);
            all.sort_unstable_by_key(|member| members.slot(member.key));
            all.drain(..)
                .zip(0..)
                .for_each(|(member, rank)| self.seat(members, member, cell, rank));
        }
    }

    #[inline]
    pub fn count(&self, cell: u32) -> usize {
        usize::from(self.first[cell as usize].key != 0)
            + self.crowds[self.others[cell as usize] as usize].len()
    }

    #[inline]
    pub fn is_empty(&self, cell: u32) -> bool {
        self.first[cell as usize].key == 0
    }

    /// Finds those in some cells, but for one cell and one member.
    #[inline(always)]
    pub fn within(&self, cells: Range<usize>, but_cell: usize, but: u64, found: &mut Found) {
        let hidden = self.first.get(but_cell).map_or(0, |member| member.key);
        found.add_each(self.first[cells.clone()].iter().map(|&Member { place, key }| {
            ([place, key], (key != 0) & (key != but) & (key != hidden))
        }));
        if self.spare.len() + 1 < self.crowds.len() {
            for (cell, &number) in cells.clone().zip(&self.others[cells]) {
                if number != 0 && cell != but_cell {
                    found.add_members(self.crowds[number as usize].iter().copied(), but);
                }
            }
        }
    }
}
