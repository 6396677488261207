//! Clones entities, and moves them between worlds. The ids within a batch are remapped to the new entities.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lifecycle, World};
use crate::raw::storage::{APART, ComponentId, Store, Values};
use crate::raw::types::{BLOCK_ROWS, Descriptor, StorageKind};
use crate::reflect::FieldKind;
use crate::{Entity, Error, Result};

/// The members that have one set of components.
struct Archetype {
    members: Vec<usize>,
    /// With their ids in the world that they come from.
    lists: Vec<(ComponentId, Values)>,
}

type Link = (Entity, Entity);

pub struct EntityBatch {
    /// The place of each member, by its old id.
    places: FxHashMap<Entity, usize>,
    groups: Vec<Archetype>,
    /// For each relationship, sources and their targets, in the order that each target has them.
    links: Vec<(Arc<Descriptor>, Vec<Link>)>,
}

/// What becomes of an id that is not one of the batch's.
#[derive(Clone, Copy, PartialEq)]
pub enum Outside {
    Kept,
    /// Kept, unless it is of a prefab.
    Ordinary,
    Nulled,
}

impl EntityBatch {
    /// Sorts living, distinct entities into groups, with no values yet.
    fn new(
        World { store, relations, .. }: &World,
        members: &[Entity],
        keep: impl Fn(&Descriptor) -> bool,
    ) -> Result<Self> {
        let places: FxHashMap<_, _> = members.iter().copied().zip(0..).collect();
        let (mut groups, mut by_components, mut key) =
            (Vec::<Archetype>::new(), FxHashMap::default(), Vec::new());
        let (mut plain, mut group) = (None, 0);
        for (place, &member) in members.iter().enumerate() {
            let at = store.locate(member, "copy")?;
            // Neighbours in a table with no sparse components have the same group.
            if plain != Some(at.table) {
                plain = (!store.has_masks(at.table)).then_some(at.table);
                key.clear();
                key.extend(
                    store.components(at).filter(|&id| keep(store.registry().descriptor(id))),
                );
                key.sort_unstable();
                group = by_components.get(&key).copied().unwrap_or(groups.len());
            }
            if group == groups.len() {
                by_components.insert(key.clone(), group);
                let lists =
                    key.iter().map(|&id| (id, Values::new(store.registry().descriptor(id))));
                groups.push(Archetype { members: Vec::new(), lists: lists.collect() });
            }
            groups[group].members.push(place);
        }
        let links = relations.0.iter().map(|relation| {
            let mut links = Vec::new();
            for &member in members {
                let sources =
                    relation.view().sources(member).filter(|source| places.contains_key(source));
                links.extend(sources.map(|source| (source, member)));
                let outside =
                    relation.targets(member).iter().filter(|target| !places.contains_key(target));
                links.extend(outside.map(|&target| (member, target)));
            }
            (relation.descriptor.clone(), links)
        });
        let links = links.filter(|links| !links.1.is_empty()).collect();
        Ok(Self { places, groups, links })
    }

    /// Clones of the members. A transient component that cannot be cloned is left out.
    #[inline]
    pub fn copy(world @ World { store, .. }: &World, members: &[Entity]) -> Result<Self> {
        let mut batch = Self::new(world, members, |descriptor| {
            !descriptor.is_transient() || descriptor.copier().is_ok()
        })?;
        for Archetype { members: places, lists } in &mut batch.groups {
            lists.sort_unstable_by(|a, b| a.1.descriptor().name().cmp(b.1.descriptor().name()));
            let spot = |place: &usize| {
                store.ids().locate(members[*place]).map_or((0, 0), |at| (at.table, at.row))
            };
            let runs: Vec<_> = places
                .chunk_by(|a, b| {
                    spot(b) == (spot(a).0, spot(a).1 + 1)
                        && !(spot(b).1 as usize).is_multiple_of(BLOCK_ROWS)
                })
                .collect();
            for (component, list) in lists {
                let step =
                    if list.descriptor().storage() == StorageKind::Sparse { 1 } else { usize::MAX };
                for run in runs.iter().flat_map(|run| run.chunks(step)) {
                    let (rows, row) = store.rows(members[run[0]], *component)?;
                    list.push_copies(rows, row..row + run.len())?;
                }
            }
        }
        Ok(batch)
    }

    /// Fails for each component that may hold ids which could not be replaced.
    pub fn with_visible_ids(self) -> Result<Self> {
        let lists = self.groups.iter().flat_map(|group| &group.lists);
        Error::gather(lists.filter_map(|list| list.1.descriptor().check_ids_visible().err()))?;
        Ok(self)
    }

    /// Takes the members out of their store. No other entity may be linked to them.
    #[inline]
    pub fn take(world: &mut World, members: &[Entity]) -> Result<Self> {
        let mut batch = Self::new(world, members, |_| true)?;
        for Archetype { members: places, lists } in &mut batch.groups {
            for &place in &*places {
                world.relations.0.iter_mut().for_each(|relation| relation.forget(members[place]));
                world.store.despawn_into(members[place], lists)?;
            }
        }
        Ok(batch)
    }
}

impl World {
    /// Spawns the batch `copies` times, with the ids in each copy pointing at that copy. Returns the new
    /// ids, copy after copy. A link to a target that is not alive here is cut. `flush` has to follow.
    #[inline]
    pub(crate) fn spawn_entity_batch(
        &mut self,
        batch: EntityBatch,
        copies: usize,
        outside: Outside,
    ) -> Result<Vec<Entity>> {
        let EntityBatch { places, mut groups, links } = batch;
        let (size, mut next) = (places.len(), Default::default());
        let total = size.checked_mul(copies).filter(|&total| total <= self.store.ids().available());
        let mut ids = vec![Entity::NULL; total.ok_or(Error::TooManyEntities)?];
        if ids.is_empty() {
            return Ok(ids);
        }
        for group in &mut groups {
            for copy in ids.chunks_mut(size) {
                group.members.iter().for_each(|&place| {
                    copy[place] = self.store.ids().peek(&mut next).unwrap_or_default()
                });
            }
            for (component, list) in &mut group.lists {
                *component = self.store.adopt(list.shared_descriptor())?;
                list.repeat(copies)?;
            }
        }
        self.register_hooks()?;
        let renamed = |copy: &[Entity], old| match places.get(&old) {
            Some(&place) => copy[place],
            None if outside == Outside::Kept
                || (outside == Outside::Ordinary && old.generation() < APART) =>
            {
                old
            }
            None => Entity::NULL,
        };
        for Archetype { members, lists } in &mut groups {
            let may_hold_ids = |list: &Values| {
                list.descriptor()
                    .fields()
                    .iter()
                    .any(|field| matches!(field.kind(), FieldKind::Entity | FieldKind::Other))
            };
            for (_, list) in lists.iter_mut().filter(|(_, list)| may_hold_ids(list)) {
                for (copy, first) in ids.chunks(size).zip((0..).step_by(members.len())) {
                    list.rows_mut()
                        .remap(first..first + members.len(), &mut |old| renamed(copy, old));
                }
            }
        }

        for Archetype { members, lists } in groups {
            let (mut components, lists): (Vec<_>, Vec<_>) = lists.into_iter().unzip();
            self.store.spawn_values(lists, members.len() * copies)?;
            self.store.registry().sort(&mut components);
            if self.reactions.observes(&components) {
                for entity in
                    ids.chunks(size).flat_map(|copy| members.iter().map(|&place| copy[place]))
                {
                    self.post(Lifecycle::Add, entity, &components);
                    self.post(Lifecycle::Insert, entity, &components);
                }
            }
        }
        for (descriptor, links) in links {
            let component = self.store.adopt(&descriptor)?;
            let links: Vec<_> = links
                .into_iter()
                .map(|(source, target)| (places[&source], places.get(&target), target))
                .collect();
            for copy in ids.chunks(size) {
                let ends = links.iter().map(|&(source, inside, target)| {
                    (
                        copy[source],
                        inside.map_or_else(|| renamed(copy, target), |&place| copy[place]),
                    )
                });
                self.link_all(component, ends)?;
            }
        }
        Ok(ids)
    }

    /// Indexes links that new entities already hold.
    fn link_all(
        &mut self,
        component: ComponentId,
        ends: impl Iterator<Item = (Entity, Entity)> + Clone,
    ) -> Result {
        let mut dead = Vec::new();
        let relation = self.relations.get_mut(component).expect("it was announced");
        for (source, target) in ends.clone() {
            if self.store.contains(target) {
                relation.add(source, target)
            } else {
                dead.push((source, target))
            }
        }
        let is_many = relation.is_many();

        for cuts in dead.chunk_by(|a, b| a.0 == b.0) {
            let gone: FxHashSet<_> = cuts.iter().map(|cut| cut.1).collect();
            self.cut(cuts[0].0, component, &|target| gone.contains(&target))?;
        }
        if is_many {
            // The index has to hold each source's targets in the order of its component.
            let sources: std::collections::BTreeSet<_> = ends.map(|(source, _)| source).collect();
            sources.into_iter().for_each(|source| self.relink(source, component));
        }
        Ok(())
    }

    /// Clones an entity and all that would be despawned with it, such as its children. Ids within that
    /// tree are remapped and others kept, so the clone of a child is its last sibling.
    #[inline]
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity> {
        let batch = EntityBatch::copy(self, &self.tree(&[entity], "clone")?)?.with_visible_ids()?;
        self.with_flush(|world| Ok(world.spawn_entity_batch(batch, 1, Outside::Kept)?[0]))
    }

    /// Moves entities, and all that would be despawned with them, to another world. Returns their ids
    /// there. No component has to be `Clone`.
    ///
    /// Ids among those that move are remapped. Any other becomes [`Entity::NULL`], and links to entities
    /// that stay are cut. To this world it is a despawn, and to the other a spawn.
    #[inline]
    pub fn move_to(&mut self, other: &mut World, entities: &[Entity]) -> Result<Vec<Entity>> {
        let tree = self.tree(entities, "move")?;
        other.make_room(&self.store, &tree)?;
        other.with_flush(|other| {
            self.with_flush(|world| {
                let members = world.prepare_despawn(entities, true)?.entities;
                if members.len() > tree.len() {
                    other.make_room(&world.store, &members)?;
                }
                let batch = EntityBatch::take(world, &members)?;
                let places: Vec<_> = entities.iter().map(|entity| batch.places[entity]).collect();
                let ids = other.spawn_entity_batch(batch, 1, Outside::Nulled)?;
                Ok(places.into_iter().map(|place| ids[place]).collect())
            })
        })
    }

    /// Makes sure that these entities of another store can be spawned here.
    #[inline]
    fn make_room(&mut self, from: &Store, entities: &[Entity]) -> Result {
        let mut components = FxHashSet::default();
        for &entity in entities {
            components.extend(from.components(from.locate(entity, "move")?));
        }
        let mut components: Vec<_> = components.into_iter().collect();
        from.registry().sort(&mut components);
        let descriptors = components.iter().map(|&id| from.registry().descriptor(id));
        Error::gather(descriptors.filter_map(|found| found.check_ids_visible().err()))?;
        for component in components {
            self.store.adopt(from.registry().descriptor(component))?;
        }
        self.register_hooks()?;
        if entities.len() > self.store.ids().available() {
            Err(Error::TooManyEntities)
        } else {
            Ok(())
        }
    }
}
