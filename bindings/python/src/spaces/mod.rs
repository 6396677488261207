//! The indexes by which rules find other entities. They know nothing of a world.

mod grid;
mod lattice;
mod members;
mod network;
mod shape;

pub use grid::{Grid, pairs};
pub use lattice::Lattice;
pub use members::{Found, Member, Members, draw, is_newborn, number};
pub use network::Network;
pub use shape::{Point, Shape, Space};

pub enum Places {
    Nowhere,
    Lattice(Lattice),
    Grid(Grid),
    Network(Box<Network>),
}

pub struct Index {
    pub members: Members,
    pub places: Places,
    /// The cells that were given more than their capacity in this turn.
    overfull: Vec<u32>,
}

impl Index {
    pub fn new(places: Places) -> Self {
        Self { members: Members::default(), places, overfull: Vec::new() }
    }

    #[inline]
    pub fn space(&self) -> Option<&Space> {
        match &self.places {
            Places::Lattice(lattice) => Some(&lattice.space),
            Places::Grid(grid) => Some(&grid.space),
            _ => None,
        }
    }

    /// Whether it is as it would be if it were made now, once it is tidied.
    pub fn is_whole(&self) -> bool {
        self.members.is_whole() && !matches!(&self.places, Places::Grid(grid) if !grid.is_sorted())
    }

    /// The point is settled.
    pub fn add(&mut self, member: Member, point: Point) {
        self.members.add(member);
        match &mut self.places {
            Places::Lattice(lattice) => {
                let cell = lattice.space.cell_of(point);
                let count = lattice.add(member, cell);
                self.overfull.extend((count > lattice.space.capacity).then_some(cell));
            }
            Places::Grid(grid) => grid.add(member, point),
            _ => {}
        }
    }

    /// Adds a member in the place of another, if that is here.
    pub fn add_beside(&mut self, member: Member, other: u64) {
        let Some(slot) = self.members.slot(other) else { return };
        let point = match &self.places {
            Places::Lattice(lattice) => {
                let [x, y] = lattice.space.coordinates(lattice.home(slot));
                [x as f64, y as f64, 0.0]
            }
            Places::Grid(grid) => grid.point(slot),
            _ => Point::default(),
        };
        self.add(member, point);
    }

    /// Takes out a member or an edge.
    pub fn remove(&mut self, key: u64) {
        let slot = self.members.slot(key);
        match (&mut self.places, slot) {
            (Places::Lattice(lattice), Some(slot)) => lattice.remove(&self.members, slot),
            (Places::Grid(grid), Some(slot)) => grid.remove(slot),
            (Places::Network(network), Some(_)) => network.set_node(key, Member::default()),
            (Places::Network(network), None) => {
                network.edges.slot(key).into_iter().for_each(|slot| network.edges.remove(slot));
            }
            _ => {}
        }
        slot.into_iter().for_each(|slot| self.members.remove(slot));
    }

    /// The point is settled.
    #[inline]
    pub fn move_to(&mut self, slot: usize, point: Point) {
        match &mut self.places {
            Places::Lattice(lattice) => {
                let cell = lattice.space.cell_of(point);
                let count = lattice.move_to(&self.members, slot, cell);
                self.overfull.extend((count > lattice.space.capacity).then_some(cell));
            }
            Places::Grid(grid) => grid.move_to(slot, point),
            _ => {}
        }
    }

    pub fn may_be_overfull(&self) -> bool {
        !self.overfull.is_empty()
    }

    /// A cell that is over its capacity at the end of a turn. Within one it may be, so that two can swap places.
    pub fn overfull(&mut self) -> Option<[i64; 2]> {
        let Places::Lattice(lattice) = &self.places else { return None };
        let cell =
            self.overfull.drain(..).find(|&cell| lattice.count(cell) > lattice.space.capacity);
        cell.map(|cell| lattice.space.coordinates(cell))
    }
}
