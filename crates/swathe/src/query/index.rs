//! Finding entities by the value of a component.
//!
//! An index catches up just before it is used, by looking at the blocks that may have changed. So
//! writers pay nothing for it, and it holds no state of its own: its answers follow from the values.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::Query;
use crate::raw::query::MaybeChanged;
use crate::world::Version;
use crate::{Component, Entity};

pub(crate) struct ValueIndex<T> {
    by_value: HashMap<T, BTreeSet<Entity>>,
    by_slot: Vec<Option<(Entity, T)>>,
    len: usize,
    seen: Version,
}

impl<T> Default for ValueIndex<T> {
    fn default() -> Self {
        Self { by_value: HashMap::new(), by_slot: Vec::new(), len: 0, seen: Version::default() }
    }
}

pub(crate) type Recent<'w, T> = Query<'w, (Entity, &'static T), MaybeChanged<T>>;

impl<T: Component + Clone + Eq + Hash> ValueIndex<T> {
    pub(crate) fn catch_up(&mut self, recent: Recent<T>, now: Version) {
        let mut recent = recent.since(self.seen);
        recent.for_each(|(entity, value)| {
            let slot = entity.index() as usize;
            self.by_slot.resize_with(self.by_slot.len().max(slot + 1), || None);
            if self.by_slot[slot].as_ref().is_none_or(|old| old.0 != entity || old.1 != *value) {
                self.forget(slot);
                self.by_value.entry(value.clone()).or_default().insert(entity);
                self.by_slot[slot] = Some((entity, value.clone()));
                self.len += 1;
            }
        });
        let all = recent.since(Version::default());
        if all.len() < self.len {
            for slot in 0..self.by_slot.len() {
                if self.by_slot[slot].as_ref().is_some_and(|entry| !all.contains(entry.0)) {
                    self.forget(slot);
                }
            }
        }
        self.seen = now;
    }

    fn forget(&mut self, slot: usize) {
        let Some((entity, value)) = self.by_slot[slot].take() else { return };
        self.len -= 1;
        if self
            .by_value
            .get_mut(&value)
            .is_some_and(|entities| entities.remove(&entity) && entities.is_empty())
        {
            self.by_value.remove(&value);
        }
    }
}

/// The entities that have each value of `T`, from [`World::index`](crate::World::index) or as a parameter of a system or a
/// kernel. Any component that is `Clone + Eq + Hash` has one, from its first use on.
///
/// It shows the values as they were when the system started, however they were written. So the system
/// itself may write `T`.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone, PartialEq, Eq, Hash)]
/// struct Cell(pub(crate) i32, i32);
///
/// #[kernel]
/// fn step(cell: &mut Cell, cells: Index<Cell>) {
///     if cells.count(&Cell(cell.0 + 1, cell.1)) == 0 {
///         cell.0 += 1;
///     }
/// }
///
/// let mut world = World::new();
/// let [behind, ahead] = [Cell(0, 0), Cell(1, 0)].map(|cell| world.spawn(cell));
/// world.run(step)?;
/// assert!(world.index::<Cell>().get(&Cell(0, 0)).eq([behind]));
/// assert!(world.index::<Cell>().get(&Cell(2, 0)).eq([ahead]));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Index<'w, T>(pub(crate) &'w ValueIndex<T>);

impl<'w, T: Eq + Hash> Index<'w, T> {
    /// The entities that have this value, in the order of their ids.
    pub fn get(&self, value: &T) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.0.by_value.get(value).map(BTreeSet::iter).unwrap_or_default().copied()
    }

    /// How many have it.
    pub fn count(&self, value: &T) -> usize {
        self.get(value).len()
    }
}
