//! The index of a relationship: for each target, its sources in order.
//!
//! The lists are doubly linked through one array, so a link is made or cut in constant time, and no
//! target has an allocation of its own. The numbers of the nodes reach no result.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Entity;
use crate::raw::storage::ComponentId;
use crate::raw::types::{Descriptor, Rules};

pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Node {
    pub source: Entity,
    pub target: Entity,
    pub previous: u32,
    pub next: u32,
}

#[derive(Clone, Copy)]
pub struct Head {
    pub first: u32,
    pub last: u32,
    pub len: u32,
}

const UNUSED: Node =
    Node { source: Entity::NULL, target: Entity::NULL, previous: NONE, next: NONE };
const EMPTY: Head = Head { first: NONE, last: NONE, len: 0 };

#[derive(Clone, Default)]
struct Many {
    nodes: FxHashMap<(Entity, Entity), u32>,
    free: Vec<u32>,
    /// As in the component.
    targets: FxHashMap<Entity, Vec<Entity>>,
}

#[derive(Clone)]
pub struct Relation {
    pub component: ComponentId,
    pub descriptor: Arc<Descriptor>,
    pub rules: Rules,
    /// By the slot of the target.
    heads: Vec<Head>,
    /// By the slot of the source, unless it can have many targets.
    pub(super) nodes: Vec<Node>,
    many: Option<Many>,
    /// Goes up with every change.
    pub edits: u64,
}

#[inline]
fn entry<T: Copy>(list: &mut Vec<T>, index: u32, blank: T) -> &mut T {
    if index as usize >= list.len() {
        list.resize((index as usize + 1).next_multiple_of(64), blank);
    }
    &mut list[index as usize]
}

impl Relation {
    /// The memory that a copy takes.
    pub fn bytes(&self) -> usize {
        let many =
            self.many.as_ref().map_or(0, |many| 32 * many.nodes.len() + 32 * many.targets.len());
        size_of_val(&self.heads[..]) + size_of_val(&self.nodes[..]) + many
    }

    pub fn new(component: ComponentId, descriptor: Arc<Descriptor>, rules: Rules) -> Self {
        let many = descriptor
            .fields()
            .first()
            .is_some_and(|field| field.is::<Vec<Entity>>())
            .then(Many::default);
        Self { component, descriptor, rules, heads: Vec::new(), nodes: Vec::new(), many, edits: 0 }
    }

    /// Takes on the links of another, in its own memory.
    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.heads.clone_from(&other.heads);
        self.nodes.clone_from(&other.nodes);
        self.many.clone_from(&other.many);
        self.edits += 1;
    }

    #[inline]
    pub fn is_many(&self) -> bool {
        self.many.is_some()
    }

    #[inline]
    pub(super) fn head(&self, target: Entity) -> Head {
        let head = self.heads.get(target.index() as usize);
        head.filter(|head| head.len > 0 && self.nodes[head.first as usize].target == target)
            .copied()
            .unwrap_or(EMPTY)
    }

    #[inline]
    pub fn has_sources(&self, target: Entity) -> bool {
        self.head(target).len > 0
    }

    /// Each source and target, by the slot of the target and then in its order.
    pub fn links(&self) -> impl Iterator<Item = (Entity, Entity)> {
        let targets = self
            .heads
            .iter()
            .filter(|head| head.len > 0)
            .map(|head| self.nodes[head.first as usize].target);
        targets.flat_map(|target| self.view().sources(target).map(move |source| (source, target)))
    }

    #[inline]
    pub fn targets(&self, source: Entity) -> &[Entity] {
        match (&self.many, self.nodes.get(source.index() as usize)) {
            (Some(many), _) => many.targets.get(&source).map_or(&[], Vec::as_slice),
            (None, Some(node)) if node.source == source => std::slice::from_ref(&node.target),
            (None, _) => &[],
        }
    }

    #[inline]
    pub fn node(&self, source: Entity, target: Entity) -> Option<u32> {
        match &self.many {
            Some(many) => many.nodes.get(&(source, target)).copied(),
            None => (self.targets(source) == [target]).then_some(source.index()),
        }
    }

    /// Puts a node before `next`, or last.
    #[inline]
    fn attach(&mut self, number: u32, source: Entity, target: Entity, next: u32) {
        let head = entry(&mut self.heads, target.index(), EMPTY);
        let before =
            if next == NONE { &mut head.last } else { &mut self.nodes[next as usize].previous };
        let previous = std::mem::replace(before, number);
        *if previous == NONE { &mut head.first } else { &mut self.nodes[previous as usize].next } =
            number;
        head.len += 1;
        *entry(&mut self.nodes, number, UNUSED) = Node { source, target, previous, next };
        self.edits += 1;
    }

    #[inline]
    fn detach(&mut self, number: u32) -> Node {
        let node @ Node { previous, next, .. } =
            std::mem::replace(&mut self.nodes[number as usize], UNUSED);
        let head = &mut self.heads[node.target.index() as usize];
        *if previous == NONE { &mut head.first } else { &mut self.nodes[previous as usize].next } =
            next;
        *if next == NONE { &mut head.last } else { &mut self.nodes[next as usize].previous } =
            previous;
        head.len -= 1;
        self.edits += 1;
        node
    }

    /// Adds a link, last among those of its target, unless it is there. If a source has only one
    /// target, it must not have another.
    #[inline]
    pub fn add(&mut self, source: Entity, target: Entity) {
        if self.node(source, target).is_none() {
            let number = self.many.as_mut().map_or(source.index(), |many| {
                let number = many.free.pop().unwrap_or(many.nodes.len() as u32);
                many.nodes.insert((source, target), number);
                many.targets.entry(source).or_default().push(target);
                number
            });
            self.attach(number, source, target, NONE);
        }
    }

    /// Makes these the targets of a source. Links that it already has keep their places.
    #[inline]
    pub fn set(&mut self, source: Entity, targets: &[Entity]) {
        if self.is_many() {
            return self.set_many(source, targets);
        }
        if self.targets(source) != targets {
            if !self.targets(source).is_empty() {
                self.detach(source.index());
            }
            targets.iter().for_each(|&target| self.attach(source.index(), source, target, NONE));
        }
    }

    fn set_many(&mut self, source: Entity, targets: &[Entity]) {
        let kept: FxHashSet<_> = targets.iter().collect();
        for old in self.targets(source).to_vec().into_iter().filter(|old| !kept.contains(old)) {
            self.cut_many(source, old);
        }
        targets.iter().for_each(|&target| self.add(source, target));
        if let Some(many) = &mut self.many {
            _ = if targets.is_empty() {
                many.targets.remove(&source)
            } else {
                many.targets.insert(source, targets.to_vec())
            };
        }
        self.edits += 1;
    }

    fn cut_many(&mut self, source: Entity, target: Entity) {
        if let Some(many) = &mut self.many
            && let Some(number) = many.nodes.remove(&(source, target))
        {
            many.free.push(number);
            self.detach(number);
        }
    }

    /// Cuts every link from and to an entity. Its sources have to be forgotten too.
    #[inline]
    pub fn forget(&mut self, entity: Entity) {
        if !self.targets(entity).is_empty() {
            self.set(entity, &[]);
        }
        while let Head { first, len: 1.., .. } = self.head(entity) {
            self.set(self.nodes[first as usize].source, &[]);
        }
    }

    /// Moves a node before another of the same target, or to the end.
    #[inline]
    pub fn reorder(&mut self, number: u32, before: Option<u32>) {
        if before != Some(number) {
            let Node { source, target, .. } = self.detach(number);
            self.attach(number, source, target, before.unwrap_or(NONE));
        }
    }
}

/// The relationships of a world, ordered by stable name.
#[derive(Default)]
pub struct Relations(pub Vec<Relation>);

impl Relations {
    /// Takes on the links of others. With `copied`, they were copied from these, with their `edits`.
    #[inline]
    pub fn copy_from(&mut self, other: &Self, copied: bool) {
        for relation in &mut self.0 {
            let blank =
                Relation::new(relation.component, relation.descriptor.clone(), relation.rules);
            let other = other
                .0
                .iter()
                .find(|other| other.descriptor.is_same(&blank.descriptor))
                .unwrap_or(&blank);
            if !copied || other.edits != relation.edits {
                relation.copy_from(other);
            }
        }
    }

    #[inline]
    pub fn get(&self, component: ComponentId) -> Option<&Relation> {
        self.0.iter().find(|relation| relation.component == component)
    }

    #[inline]
    pub fn get_mut(&mut self, component: ComponentId) -> Option<&mut Relation> {
        self.0.iter_mut().find(|relation| relation.component == component)
    }

    #[inline]
    pub fn is_target(&self, entity: Entity) -> bool {
        self.0.iter().any(|relation| relation.has_sources(entity))
    }
}
