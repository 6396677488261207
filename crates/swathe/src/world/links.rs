//! Makes, checks and cuts links. Once an operation has ended, a relationship's index agrees with its components.

use super::World;
use crate::raw::storage::{ComponentId, ComponentType, RowsMut, Values};
use crate::raw::types::Relationship;
use crate::state::Related;
use crate::{Entity, Error, Name, Result};

impl World {
    /// The links of a relationship.
    pub fn related<R: Relationship>(&self) -> Related<'_, R> {
        self.relations.of()
    }

    /// Like [`related`](Self::related), for a component's name.
    #[inline]
    pub fn related_by_name(&self, relationship: &str) -> Result<Related<'_>> {
        let id = self.store.registry().resolve(relationship)?;
        let descriptor = self.store.registry().descriptor(id);
        descriptor
            .relationship()
            .ok_or_else(|| descriptor.bad_value("", "it is not a relationship".into()))?;
        Ok(Related::new(self.relations.get(id)))
    }

    /// Adds a target to a source, or replaces it if `R` holds only one. Other fields of `R` stay as they
    /// are, or start as in [`values`](Self::values). It takes constant time, apart from `acyclic`.
    pub fn link<R: Relationship>(&mut self, source: Entity, target: Entity) -> Result {
        let component = self.store.register(ComponentType::of::<R>())?;
        self.add_link(component, source, target)
    }

    #[inline]
    fn add_link(&mut self, component: ComponentId, source: Entity, target: Entity) -> Result {
        self.register_hooks()?;
        self.store.locate(source, "link")?;
        self.check_links(component, source, &[target])?;
        let point = |rows: &mut RowsMut, row| {
            rows.field::<Entity>(0, row).into_iter().for_each(|only| *only = target);
            rows.field::<Vec<Entity>>(0, row).into_iter().for_each(|all| all.push(target));
        };
        if !self.store.has(source, component) {
            let mut values = Values::blank(self.store.registry().descriptor(component), 1)?;
            point(&mut values.rows_mut(), 0);
            return self.insert_values(&[source], values);
        }
        if self
            .relations
            .get(component)
            .is_some_and(|relation| relation.node(source, target).is_some())
        {
            return Ok(());
        }
        self.with_flush(|world| {
            world.before_insert(source, &[component]);
            let (mut rows, row) = world.store.rows_mut(source, component)?;
            point(&mut rows, row);
            match world.relations.get_mut(component) {
                Some(relation) if relation.is_many() => relation.add(source, target),
                relation => {
                    relation.into_iter().for_each(|relation| relation.set(source, &[target]))
                }
            }
            Ok(())
        })
    }

    /// Takes a target from a source, and with its last one the component. Returns whether it had it.
    pub fn unlink<R: Relationship>(&mut self, source: Entity, target: Entity) -> Result<bool> {
        self.store.locate(source, "unlink")?;
        let relation =
            self.related::<R>().0.filter(|relation| relation.node(source, target).is_some());
        let Some(component) = relation.map(|relation| relation.component) else { return Ok(false) };
        self.store.download_for_moves([source], &|_| false)?;
        self.with_flush(|world| {
            world.before_cut(source, component, &|other| other == target);
            world.spawn_reserved();
            world.cut(source, component, &|other| other == target).map(|()| true)
        })
    }

    /// Moves `source` among the sources of `target`: ahead of `before`, or else to the end.
    pub fn reorder<R: Relationship>(
        &mut self,
        source: Entity,
        target: Entity,
        before: Option<Entity>,
    ) -> Result {
        let relation = self.relations.0.iter_mut().find(|relation| relation.descriptor.is::<R>());
        let refusal = |source| Error::BadLink {
            relationship: Name::of::<R>(),
            source,
            target,
            reason: "there is no such link",
        };
        let relation = relation.ok_or_else(|| refusal(source))?;
        let node = |source| relation.node(source, target).ok_or_else(|| refusal(source));
        relation.reorder(node(source)?, before.map(node).transpose()?);
        Ok(())
    }

    /// `source` is [`Entity::NULL`] if it is still to be spawned.
    #[inline]
    pub(crate) fn check_links(
        &self,
        component: ComponentId,
        source: Entity,
        targets: &[Entity],
    ) -> Result {
        let Some(relation) = self.relations.get(component) else { return Ok(()) };
        for &target in targets {
            let reason = match relation.rules.acyclic {
                _ if !self.contains(target) || self.deferred.held.contains(&target) => {
                    "the target is not alive in this world"
                }
                true if source == target
                    || (relation.has_sources(source)
                        && leads_to(relation.view(), target, source)) =>
                {
                    "that would close a circle"
                }
                _ => continue,
            };
            return Err(Error::BadLink {
                relationship: relation.descriptor.type_name(),
                source,
                target,
                reason,
            });
        }
        Ok(())
    }
}

/// Searches from both ends in step, so it costs no more than the smaller side.
#[inline]
fn leads_to(related: Related, from: Entity, to: Entity) -> bool {
    related
        .ancestors(from)
        .zip(related.descendants(to))
        .any(|(above, below)| above == to || below == from)
}

impl World {
    /// Makes the index agree with a source's component, which it may have lost.
    pub(crate) fn relink(&mut self, source: Entity, component: ComponentId) {
        if let Some(relation) = self.relations.get_mut(component) {
            let found =
                self.store.has(source, component).then(|| self.store.rows(source, component));
            relation.set(
                source,
                found.and_then(Result::ok).map_or(&[], |(rows, row)| rows.targets(row)),
            );
        }
    }

    /// Takes the targets that are `gone` from a source, and with its last one the component.
    #[inline]
    pub(crate) fn cut(
        &mut self,
        source: Entity,
        component: ComponentId,
        gone: &dyn Fn(Entity) -> bool,
    ) -> Result {
        let (mut rows, row) = self.store.rows_mut(source, component)?;
        let keeps = rows.field::<Vec<Entity>>(0, row).is_some_and(|targets| {
            targets.retain(|&target| !gone(target));
            !targets.is_empty()
        });
        if keeps {
            self.relink(source, component);
            return Ok(());
        }
        self.relations
            .get_mut(component)
            .into_iter()
            .for_each(|relation| relation.set(source, &[]));
        self.store.remove_one(source, component)
    }
}
