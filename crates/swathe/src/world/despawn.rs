//! Despawns that reach other entities, or that something reacts to.
//!
//! First everything that has to go is found, then observers are told while all of it still stands, and
//! then it is removed, sources before their targets.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashSet;

use super::{ComponentHooks, World};
use crate::bit_set::BitSet;
use crate::raw::storage::ComponentId;
use crate::raw::types::Policy;
use crate::state::Relations;
use crate::{Entity, Error, Result};

/// Some entities, and all that would be despawned with them, depth first.
#[derive(Default)]
pub struct DespawnSet {
    pub entities: Vec<Entity>,
    /// The index of each of `entities`.
    indices: BitSet,
    stack: Vec<Entity>,
}

impl DespawnSet {
    /// The entity is alive.
    #[inline]
    fn contains(&self, entity: Entity) -> bool {
        self.indices.contains(entity.index() as usize)
    }

    #[inline]
    fn gather(&mut self, relations: &Relations, roots: &[Entity]) {
        self.entities
            .drain(..)
            .for_each(|entity| _ = self.indices.set(entity.index() as usize, false));
        self.stack.extend(roots.iter().rev());
        while let Some(entity) = self.stack.pop() {
            if !self.indices.insert(entity.index() as usize) {
                continue;
            }
            self.entities.push(entity);
            for relation in
                relations.0.iter().rev().filter(|relation| relation.rules.policy == Policy::Cascade)
            {
                self.stack.extend(relation.view().sources(entity).rev());
            }
        }
    }

    /// Each entity that stays and loses links, once for each relationship, with one of those targets.
    #[inline]
    fn orphans(&self, relations: &Relations) -> Vec<(ComponentId, Entity, Entity)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for relation in
            relations.0.iter().filter(|relation| relation.rules.policy != Policy::Cascade)
        {
            for &target in &self.entities {
                let sources =
                    relation.view().sources(target).filter(|&source| !self.contains(source));
                let once = sources.filter(|&source| {
                    !relation.is_many() || seen.insert((relation.component, source))
                });
                found.extend(once.map(|source| (relation.component, source, target)));
            }
        }
        found
    }
}

impl World {
    /// Whether a despawn may be more than the removal of a row.
    #[inline]
    pub(crate) fn despawns_react(&self) -> bool {
        self.reactions.observed | self.store.registry().is_reactive()
    }

    /// Whether it may be more for some entity of these tables.
    #[inline]
    pub(crate) fn watches_tables(&mut self, tables: &[u32]) -> Result<bool> {
        self.register_hooks()?;
        let watched = |&entity: &Entity| self.is_despawn_watched(entity);
        Ok(self.despawns_react()
            && tables.iter().any(|&table| self.store.entities_of(table).iter().any(watched)))
    }

    /// Whether it may be more for one of these.
    #[inline]
    pub(crate) fn watches_any(&mut self, entities: &[Entity]) -> bool {
        if !self.despawns_react() || self.register_hooks().is_err() {
            return self.despawns_react();
        }
        // Without sparse components, one entity answers for its table.
        let mut cleared = None;
        entities.iter().any(|&entity| match self.store.ids().locate(entity).map(|at| at.table) {
            Some(table) if cleared == Some(table) => self.relations.is_target(entity),
            table => {
                cleared = table.filter(|&table| !self.store.has_masks(table));
                self.is_despawn_watched(entity)
            }
        })
    }

    #[inline]
    fn is_despawn_watched(&self, entity: Entity) -> bool {
        let watched = |id: ComponentId| {
            let hooks = &self.reactions.hooks[id.index()];
            hooks.is_relationship || hooks.at_removal()
        };
        self.relations.is_target(entity)
            || self
                .store
                .ids()
                .locate(entity)
                .is_some_and(|at| self.store.components(at).any(watched))
    }

    #[inline]
    pub(crate) fn despawn_one_reacting(&mut self, entity: Entity) -> Result {
        self.register_hooks()?;
        if self.is_despawn_watched(entity) {
            self.despawn_reacting(&[entity])
        } else {
            self.store.despawn(entity)
        }
    }

    #[inline]
    pub(crate) fn despawn_reacting(&mut self, roots: &[Entity]) -> Result {
        self.with_flush(|world| world.despawn_tree(roots))
    }

    #[inline]
    fn despawn_tree(&mut self, roots: &[Entity]) -> Result {
        let despawn_set = self.prepare_despawn(roots, false)?;
        let (mut first_panic, mut result) = (None, Ok(()));
        self.store.abandon(&despawn_set.entities);
        for &entity in despawn_set.entities.iter().rev() {
            self.relations.0.iter_mut().for_each(|relation| relation.forget(entity));
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.store.despawn(entity)));
            match outcome {
                Ok(outcome) => result = result.and(outcome),
                Err(payload) => first_panic = first_panic.or(Some(payload)),
            }
        }
        self.reactions.despawn_set = despawn_set;
        if let Some(payload) = first_panic {
            panic::resume_unwind(payload);
        }
        result
    }

    /// The roots and all that would be despawned with them.
    #[inline]
    pub(crate) fn tree(&self, roots: &[Entity], operation: &'static str) -> Result<Vec<Entity>> {
        roots.iter().try_for_each(|&root| self.store.locate(root, operation).map(drop))?;
        let mut despawn_set = DespawnSet::default();
        despawn_set.gather(&self.relations, roots);
        Ok(despawn_set.entities)
    }

    /// Does all that precedes the removal of the roots and what goes with them. `flush` follows that. Their values
    /// are still needed if they are `moving` to another world.
    #[inline]
    pub(crate) fn prepare_despawn(&mut self, roots: &[Entity], moving: bool) -> Result<DespawnSet> {
        let operation = if moving { "move" } else { "despawn" };
        self.register_hooks()?;
        roots.iter().try_for_each(|&root| self.store.locate(root, operation).map(drop))?;
        let mut despawn_set = std::mem::take(&mut self.reactions.despawn_set);
        despawn_set.gather(&self.relations, roots);
        let mut orphans = despawn_set.orphans(&self.relations);
        for &(component, source, target) in &orphans {
            if let Some(relation) =
                self.relations.get(component).filter(|found| found.rules.policy == Policy::Restrict)
            {
                return Err(Error::Restricted {
                    relationship: relation.descriptor.type_name(),
                    source,
                    target,
                });
            }
        }

        let leavers = despawn_set.entities.iter().copied().chain(orphans.iter().map(|link| link.1));
        self.store
            .download_for_moves(leavers, &|entity| !moving && despawn_set.contains(entity))?;

        let (len, mut components) = (self.len(), Vec::new());
        if self.reactions.hooks.iter().any(ComponentHooks::at_removal) {
            for &entity in &despawn_set.entities {
                let all = self.store.components(self.store.locate(entity, operation)?);
                components.extend(all.filter(|id| self.reactions.hooks[id.index()].at_removal()));
                self.store.registry().sort(&mut components);
                self.notify_removal(entity, &components);
                components.clear();
            }
        }
        orphans.iter().for_each(|&(component, source, _)| {
            self.before_cut(source, component, &|target| despawn_set.contains(target))
        });
        self.spawn_reserved();
        if self.len() > len {
            // What the observers have spawned may be linked to the set. It goes with no notice.
            despawn_set.gather(&self.relations, roots);
            orphans = despawn_set.orphans(&self.relations);
        }
        for (component, source, _) in orphans {
            self.cut(source, component, &|target| despawn_set.contains(target))?;
        }
        Ok(despawn_set)
    }
}
