//! Reading and walking a relationship.

use std::collections::HashSet;
use std::marker::PhantomData;

use super::{NONE, Node, Relation, Relations};
use crate::Entity;
use crate::raw::types::Relationship;

/// The links of the relationship `R`, from [`World::related`](crate::World::related) or as a parameter
/// of a system or a kernel. It conflicts with nothing, since links only change between systems.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Weight(f32);
/// #[derive(Component)]
/// struct Load(f32);
///
/// #[kernel]
/// fn weigh(me: Entity, load: &mut Load, tree: Related<ChildOf>, weights: Query<&Weight>) {
///     load.0 = weights.iter_many(tree.descendants(me)).map(|weight| weight.0).sum();
/// }
///
/// let mut world = World::new();
/// let cart = world.spawn(Load(0.0));
/// let chest = world.spawn((Weight(5.0), ChildOf(cart)));
/// world.spawn((Weight(1.0), ChildOf(chest)));
/// world.run(weigh)?;
/// assert_eq!(world.get::<Load>(cart)?.0, 6.0);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Related<'w, R = ()>(pub(crate) Option<&'w Relation>, PhantomData<fn(R)>);

impl<R> Clone for Related<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Related<'_, R> {}

impl Relations {
    #[inline]
    pub fn of<R: Relationship>(&self) -> Related<'_, R> {
        Related::new(self.0.iter().find(|relation| relation.descriptor.is::<R>()))
    }
}

impl Relation {
    #[inline]
    pub fn view(&self) -> Related<'_> {
        Related::new(Some(self))
    }
}

impl<'w, R> Related<'w, R> {
    #[inline]
    pub(crate) fn new(relation: Option<&'w Relation>) -> Self {
        Self(relation, PhantomData)
    }

    /// What an entity links to: for [`ChildOf`](crate::relation::ChildOf), its parent.
    #[inline]
    pub fn targets(self, source: Entity) -> &'w [Entity] {
        self.0.map_or(&[], |relation| relation.targets(source))
    }

    /// What links to an entity, such as its children. They are in the order that the links were made,
    /// unless [`World::reorder`](crate::World::reorder) has changed that.
    #[inline]
    pub fn sources(self, target: Entity) -> Sources<'w> {
        let Some(relation) = self.0 else {
            return Sources { nodes: &[], front: NONE, back: NONE, len: 0 };
        };
        let head = relation.head(target);
        Sources { nodes: &relation.nodes, front: head.first, back: head.last, len: head.len }
    }

    /// Its sources, theirs and so on, each once. They come depth first, and before their own sources.
    #[inline]
    pub fn descendants(self, root: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        // With one target each, the only circle that the walk can meet goes through its root.
        walk(root, self.0.is_some_and(Relation::is_many), move |entity| self.sources(entity))
    }

    /// Its targets, theirs and so on, each once. They come depth first, so a parent is first.
    pub fn ancestors(self, leaf: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let repeats = self.0.is_some_and(|relation| relation.is_many() || !relation.rules.acyclic);
        walk(leaf, repeats, move |entity| self.targets(entity).iter().copied())
    }
}

#[inline]
fn walk<I: ExactSizeIterator<Item = Entity>>(
    start: Entity,
    repeats: bool,
    next: impl Fn(Entity) -> I,
) -> impl Iterator<Item = Entity> {
    let (mut level, mut waiting, mut seen) = (next(start), Vec::new(), repeats.then(HashSet::new));
    std::iter::from_fn(move || {
        loop {
            let Some(entity) = level.next() else {
                level = waiting.pop()?;
                continue;
            };
            if entity != start && seen.as_mut().is_none_or(|seen| seen.insert(entity)) {
                let deeper = next(entity);
                if deeper.len() > 0 {
                    waiting.extend(
                        Some(std::mem::replace(&mut level, deeper)).filter(|rest| rest.len() > 0),
                    );
                }
                return Some(entity);
            }
        }
    })
}

/// The sources of one target, in order.
#[derive(Clone)]
pub struct Sources<'w> {
    nodes: &'w [Node],
    front: u32,
    back: u32,
    len: u32,
}

impl Iterator for Sources<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.len = self.len.checked_sub(1)?;
        let node = &self.nodes[self.front as usize];
        self.front = node.next;
        Some(node.source)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len as usize, Some(self.len as usize))
    }
}

impl DoubleEndedIterator for Sources<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.len = self.len.checked_sub(1)?;
        let node = &self.nodes[self.back as usize];
        self.back = node.previous;
        Some(node.source)
    }
}

impl ExactSizeIterator for Sources<'_> {}
