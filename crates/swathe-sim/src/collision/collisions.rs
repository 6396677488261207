//! What was found in the latest tick. All of it follows from the items and the solver's memory, so only those are stored.

use swathe::prelude::*;

use super::CHUNK;
use super::broad_phase::{Keys, Tree};
use super::contacts::{Contact, Found, Job, Parts, pairing};
use super::shape::{Item, Solid, SolidKind};
use super::solver::Memory;
use crate::Result;

/// Every collider and contact, as of the start of the latest run of [`systems`](super::systems). Insert the default as
/// a resource. All of it is state, so a system may read it at any point of a tick.
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Collisions", via = Stored)]
pub struct Collisions {
    /// In the order of the tree, and then the planes.
    pub(super) items: Vec<Item>,
    planes: usize,
    /// See [`Parts`].
    parts: Vec<[Entity; 2]>,
    pub(super) tree: Tree,
    pub(super) found: Found,
    pub(super) memory: Memory,
}

/// The rest follows from these. Sorting the items again changes nothing.
#[derive(Reflect)]
struct Stored {
    items: Vec<Item>,
    memory: Memory,
    parts: Vec<[Entity; 2]>,
}

impl From<&Collisions> for Stored {
    fn from(all: &Collisions) -> Self {
        Self { items: all.items.clone(), memory: all.memory.clone(), parts: all.parts.clone() }
    }
}

impl TryFrom<Stored> for Collisions {
    type Error = crate::Error;

    fn try_from(Stored { items, memory, parts }: Stored) -> Result<Self> {
        items.iter().try_for_each(|item| item.solid.check())?;
        let (mut all, mut buffers) =
            (Self { memory, ..Self::default() }, Buffers { items, parts, ..Buffers::default() });
        all.update(&mut buffers, &Executor::serial())?;
        all.found.complete(&all.memory.impacts);
        Ok(all)
    }
}

/// The items for the next update, and its working memory.
#[derive(Default)]
pub struct Buffers {
    /// In any order. Those that are nowhere are left out.
    pub items: Vec<Item>,
    keys: Keys,
    pub parts: Vec<[Entity; 2]>,
    pub jobs: Vec<Job>,
}

impl Collisions {
    pub(super) fn update(&mut self, buffers: &mut Buffers, executor: &Executor) -> Result {
        let Buffers { items, keys, .. } = buffers;
        let centre = |item: &Item| {
            (item.solid != Solid::Plane && item.is_somewhere()).then_some(item.pose.position)
        };
        self.tree.sort(items, centre, keys, executor);
        let [inside, outside] = keys.order();
        self.items.resize(inside.len(), Item::NOWHERE);
        executor.for_each_chunk(&mut self.items, CHUNK, |first, sorted| {
            sorted
                .iter_mut()
                .zip(&inside[first..])
                .for_each(|(item, key)| *item = items[key.number()])
        });
        self.tree.fit(|number| self.items[number].bounds(), executor);
        self.items.extend(outside.iter().map(|key| items[key.number()]).filter(Item::is_somewhere));
        self.planes = self.items.len() - inside.len();
        self.parts.clone_from(&buffers.parts);
        self.found.find(
            &self.tree,
            (&self.items, self.planes),
            Parts(&self.parts),
            &mut buffers.jobs,
            executor,
        )
    }

    /// The numbers of the items that are planes.
    pub(super) fn planes(&self) -> std::ops::Range<usize> {
        self.items.len() - self.planes..self.items.len()
    }

    /// Every contact. Those of one pair follow one another, with the deepest first.
    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.found.contacts.iter().flatten()
    }

    /// Those between two kinds of solid, in either order. Two planes have none.
    pub fn between(&self, a: SolidKind, b: SolidKind) -> &[Contact] {
        self.found.contacts.get(pairing(a, b)).map_or(&[], |contacts| contacts)
    }
}
