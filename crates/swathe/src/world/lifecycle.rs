//! Spawns, inserts and removes that something reacts to.
//!
//! Observers of a value that is going run before it goes, and those of a new one once the links and requirements are in place.

use std::panic::{self, AssertUnwindSafe};

use super::{Lifecycle, World};
use crate::raw::storage::{ComponentId, Parts, Store};
use crate::{Bundle, Entity, Result};

impl World {
    #[inline]
    fn check_parts(&self, source: Entity, parts: &impl Parts) -> Result {
        let mut result = Ok(());
        parts.links(&mut |ty, targets| {
            if result.is_ok() {
                result = self.check_links(self.store.registry().find(ty), source, targets);
            }
        });
        result
    }

    /// Calls no observer. `flush` has to follow.
    pub(crate) fn spawn_quietly<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        let (components, parts) = (self.bundle::<B>()?, bundle.into_parts());
        self.check_parts(Entity::NULL, &parts)?;
        let entity = self.store.spawn::<B>(parts)?;
        self.index_links(entity, &components);
        self.after_spawn(entity, &components).map(|()| entity)
    }

    pub(crate) fn after_spawn(&mut self, entity: Entity, components: &[ComponentId]) -> Result {
        self.post(Lifecycle::Add, entity, components);
        self.post(Lifecycle::Insert, entity, components);
        self.supply_required(entity, components)
    }

    /// Notes calls for when the operation is done.
    #[inline]
    pub(crate) fn post(&mut self, step: Lifecycle, entity: Entity, components: &[ComponentId]) {
        for &component in components {
            if !self.reactions.hooks[component.index()].observers[step as usize].is_empty() {
                self.reactions.notices.push_back((step, component, entity));
            }
        }
    }

    #[inline(never)]
    pub(crate) fn insert_reacting<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result {
        let (components, parts) = (self.bundle::<B>()?, bundle.into_parts());
        if !self.reactions.watches(&components) || !self.contains(entity) {
            return self.store.insert::<B>(entity, parts);
        }
        self.check_parts(entity, &parts)?;
        self.inserting(entity, &components, |store| store.insert::<B>(entity, parts))
    }

    /// Does all that goes with `insert`, once the links are checked.
    #[inline]
    pub(crate) fn inserting(
        &mut self,
        entity: Entity,
        components: &[ComponentId],
        insert: impl FnOnce(&mut Store) -> Result,
    ) -> Result {
        let may_move = |id: &ComponentId| {
            !self.store.has(entity, *id) || !self.reactions.hooks[id.index()].required.is_empty()
        };
        self.store.download_for_moves(
            std::iter::once(entity).filter(|_| components.iter().any(may_move)),
            &|_| false,
        )?;
        self.with_flush(|world| {
            world.before_insert(entity, components);
            // The destructor of an old value may panic, when the new one is already in.
            let inserted = panic::catch_unwind(AssertUnwindSafe(|| insert(&mut world.store)));
            let supplied = if matches!(inserted, Ok(Err(_))) {
                Ok(())
            } else {
                world.index_links(entity, components);
                world.supply_required(entity, components)
            };
            inserted.unwrap_or_else(|payload| panic::resume_unwind(payload)).and(supplied)
        })
    }

    #[inline]
    pub(crate) fn before_insert(&mut self, entity: Entity, components: &[ComponentId]) {
        if self.reactions.observes(components) {
            let (old, new): (Vec<_>, Vec<_>) =
                components.iter().partition(|&&id| self.store.has(entity, id));
            old.into_iter()
                .for_each(|component| self.notify_step(Lifecycle::Discard, component, entity));
            self.spawn_reserved();
            self.post(Lifecycle::Add, entity, &new);
            self.post(Lifecycle::Insert, entity, components);
        }
    }

    /// Follows an insertion at once, before any code of a user can run.
    #[inline]
    pub(crate) fn index_links(&mut self, entity: Entity, components: &[ComponentId]) {
        for &component in components {
            if self.reactions.hooks[component.index()].is_relationship {
                self.relink(entity, component);
            }
        }
    }

    /// Adds what is required: first what these ask for, then what that asks for.
    #[inline]
    fn supply_required(&mut self, entity: Entity, components: &[ComponentId]) -> Result {
        let (mut added, mut done) = (Vec::new(), 0usize);
        while let Some(&component) =
            components.get(done).or_else(|| added.get(done - components.len()))
        {
            for &(required, supply) in &self.reactions.hooks[component.index()].required {
                if !self.store.has(entity, required) {
                    supply(&mut self.store, entity)?;
                    added.push(required);
                }
            }
            done += 1;
        }
        if !added.is_empty() {
            self.store.registry().sort(&mut added);
            self.post(Lifecycle::Add, entity, &added);
            self.post(Lifecycle::Insert, entity, &added);
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn remove_reacting<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        let components = self.bundle::<B>()?;
        self.store.download_for_moves([entity], &|_| false)?;
        self.with_flush(|world| {
            world.before_remove(entity, &components);
            world.store.remove(entity)
        })
    }

    #[inline]
    pub(crate) fn remove_component(&mut self, entity: Entity, component: ComponentId) -> Result {
        self.register_hooks()?;
        self.store.download_for_moves([entity], &|_| false)?;
        self.with_flush(|world| {
            world.before_remove(entity, &[component]);
            world.store.remove_one(entity, component)
        })
    }

    /// It does nothing if the removal is going to fail.
    #[inline]
    fn before_remove(&mut self, entity: Entity, components: &[ComponentId]) {
        if self.reactions.watches(components)
            && components.iter().all(|&id| self.store.has(entity, id))
        {
            self.notify_removal(entity, components);
            self.spawn_reserved();
            for &component in components {
                self.relations
                    .get_mut(component)
                    .into_iter()
                    .for_each(|relation| relation.set(entity, &[]));
            }
        }
    }

    #[inline]
    pub(super) fn notify_removal(&mut self, entity: Entity, components: &[ComponentId]) {
        for step in [Lifecycle::Discard, Lifecycle::Remove] {
            components.iter().for_each(|&component| self.notify_step(step, component, entity));
        }
    }

    /// Precedes [`Self::cut`]. `spawn_reserved` has to follow.
    #[inline]
    pub(crate) fn before_cut(
        &mut self,
        source: Entity,
        component: ComponentId,
        gone: &dyn Fn(Entity) -> bool,
    ) {
        let targets =
            self.relations.get(component).map_or(&[][..], |relation| relation.targets(source));
        if targets.iter().all(|&target| gone(target)) {
            self.notify_removal(source, &[component]);
        } else {
            self.notify_step(Lifecycle::Discard, component, source);
            self.post(Lifecycle::Insert, source, &[component]);
        }
    }
}
