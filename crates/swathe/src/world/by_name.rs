//! Components by their names, for files, tools and other languages.

use std::sync::Arc;

use super::World;
use crate::component::Definition;
use crate::raw::storage::{ComponentId, ComponentType, Values};
use crate::raw::types::Descriptor;
use crate::{Component, Entity, Error, Result, Value};

/// A name here is a component's stable name, or that without module paths if no other has the same.
impl World {
    /// Makes a component known by name. Any use of the type with this world does so too.
    pub fn register<T: Component>(&mut self) -> Result {
        self.store.register(ComponentType::of::<T>()).map(drop)
    }

    /// Adds a component that has no Rust type. Defining the same one again does nothing.
    #[inline]
    pub fn define(&mut self, definition: Definition) -> Result {
        self.store.adopt(&Arc::new(definition.build()?)).map(drop)
    }

    #[inline]
    pub(crate) fn named(&self, name: &str) -> Result<(ComponentId, &Arc<Descriptor>)> {
        self.store.registry().resolve(name).map(|id| (id, self.store.registry().descriptor(id)))
    }

    /// Describes a component.
    #[inline]
    pub fn descriptor(&self, component: &str) -> Result<&Descriptor> {
        Ok(self.named(component)?.1)
    }

    /// Every component that the world knows, ordered by stable name.
    #[inline]
    pub fn descriptors(&self) -> Vec<&Descriptor> {
        self.by_name(self.store.registry().all().map(|(id, _)| id))
    }

    /// The components of an entity, ordered by stable name.
    #[inline]
    pub fn components_of(&self, entity: Entity) -> Result<Vec<&Descriptor>> {
        Ok(self.by_name(self.store.components(self.store.locate(entity, "inspect")?)))
    }

    fn by_name(&self, components: impl Iterator<Item = ComponentId>) -> Vec<&Descriptor> {
        let mut components: Vec<_> = components.collect();
        self.store.registry().sort(&mut components);
        components.into_iter().map(|id| &**self.store.registry().descriptor(id)).collect()
    }

    /// Reads a part of a component, such as `position.x` or `items.2`. The empty path is all of it.
    #[inline]
    pub fn get_field(&self, entity: Entity, component: &str, path: &str) -> Result<Value> {
        let (rows, row) = self.store.rows(entity, self.named(component)?.0)?;
        rows.get(row, path)
    }

    /// Writes a part of a component. If the [`Value`] does not fit, nothing is written.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Reflect)]
    /// enum Mood { Calm, Angry { at: Entity } }
    /// #[derive(Component)]
    /// struct Guard { post: Vec2, mood: Mood }
    ///
    /// let mut world = World::new();
    /// let guard = world.spawn(Guard { post: Vec2::ZERO, mood: Mood::Calm });
    /// world.set_field(guard, "Guard", "post", vec![3, 4])?;
    /// world.set_field(guard, "Guard", "mood.Angry.at", guard)?;
    /// assert_eq!(world.get::<Guard>(guard)?.post.length(), 5.0);
    /// assert_eq!(world.get_field(guard, "Guard", "mood.at")?, guard.into());
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn set_field(
        &mut self,
        entity: Entity,
        component: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result {
        let (id, descriptor) = self.named(component)?;
        let (rows, row) = self.store.rows(entity, id)?;
        let edit = rows.edit(row, path, value.into())?;
        if descriptor.relationship().is_some() {
            let mut copy = Values::new(descriptor);
            copy.push_copies(rows, row..row + 1)?;
            edit.apply(copy.rows_mut(), 0);
            return self.insert_values(&[entity], copy);
        }
        let (rows, row) = self.store.rows_mut(entity, id)?;
        edit.apply(rows, row);
        Ok(())
    }

    /// Reads one [field](Descriptor::fields) of each of some entities. It is much faster than [`get_field`](Self::get_field).
    pub fn get_fields<F: Copy + 'static>(
        &self,
        entities: &[Entity],
        component: &str,
        path: &str,
    ) -> Result<Vec<F>> {
        let (id, descriptor) = self.named(component)?;
        let field = descriptor.field_number::<F>(path)?;
        let read = |&entity| {
            self.store
                .rows(entity, id)
                .map(|(rows, row)| *rows.field(field, row).expect("its type was checked"))
        };
        entities.iter().map(read).collect()
    }

    /// Writes one field of each of some entities. If one is dead or lacks the component, nothing is written.
    pub fn set_fields<F: Copy + 'static>(
        &mut self,
        entities: &[Entity],
        component: &str,
        path: &str,
        values: &[F],
    ) -> Result {
        let (id, descriptor) = self.named(component)?;
        let field = descriptor.field_number::<F>(path)?;
        if descriptor.relationship().is_some() {
            return Err(Error::ReadOnly { component: descriptor.type_name() });
        }
        if values.len() != entities.len() {
            return Err(descriptor.bad_value(
                path,
                format!("expected {} values, found {}", entities.len(), values.len()),
            ));
        }
        entities.iter().try_for_each(|&entity| self.store.rows(entity, id).map(drop))?;
        entities.iter().zip(values).try_for_each(|(&entity, &value)| {
            self.store.rows_mut(entity, id).map(|(mut rows, row)| {
                *rows.field(field, row).expect("its type was checked") = value
            })
        })
    }

    /// Like [`insert`](Self::insert). What `value` leaves out is as in [`values`](Self::values).
    pub fn insert_by_name(
        &mut self,
        entity: Entity,
        component: &str,
        value: impl Into<Value>,
    ) -> Result {
        let mut values = self.values(component, 1)?;
        values.set(0, "", value)?;
        self.insert_values(&[entity], values)
    }

    /// Like [`remove`](Self::remove), and drops the value.
    #[inline]
    pub fn remove_by_name(&mut self, entity: Entity, component: &str) -> Result {
        self.remove_component(entity, self.named(component)?.0)
    }

    /// `count` values of a component, to fill in and then spawn or insert. They start as the type's
    /// `Default` if it has one, and otherwise as zero, empty or [`Entity::NULL`].
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Heat { now: f32 }
    ///
    /// let mut world = World::new();
    /// world.register::<Heat>()?;
    /// let mut heats = world.values("Heat", 3)?;
    /// heats.fill("now", [1.0f32, 2.0, 3.0])?;
    /// let ids = world.spawn_values(vec![heats])?;
    /// assert_eq!(world.get::<Heat>(ids[2])?.now, 3.0);
    /// # Ok::<(), swathe::Error>(())
    /// ```
    #[inline]
    pub fn values(&self, component: &str, count: usize) -> Result<Values> {
        if count > u32::MAX as usize {
            return Err(Error::TooManyEntities);
        }
        Values::blank(self.named(component)?.1, count)
    }

    /// Makes an entity for each row of some lists, which have to be equally long.
    #[inline]
    pub fn spawn_values(&mut self, lists: Vec<Values>) -> Result<Vec<Entity>> {
        let (count, mut components) = (lists.first().map_or(0, Values::len), Vec::new());
        for list in &lists {
            components.push(self.check_values(list, count)?);
            if list.descriptor().relationship().is_some() {
                let component = components[components.len() - 1];
                (0..count).try_for_each(|row| {
                    self.check_links(component, Entity::NULL, list.rows().targets(row))
                })?;
            }
        }
        self.store.registry().sort(&mut components);
        let entities = self.store.spawn_values(lists, count)?.to_vec();
        if self.reactions.watches(&components) {
            entities.iter().for_each(|&entity| self.index_links(entity, &components));
            self.with_flush(|world| {
                entities.iter().try_for_each(|&entity| world.after_spawn(entity, &components))
            })?;
        }
        Ok(entities)
    }

    /// Gives each entity the value in the same place. If one is dead, nothing is inserted. If a link is
    /// refused, those before it stay.
    #[inline]
    pub fn insert_values(&mut self, entities: &[Entity], values: Values) -> Result {
        let component = self.check_values(&values, entities.len())?;
        entities.iter().try_for_each(|&entity| self.store.locate(entity, "insert").map(drop))?;
        let links = values.descriptor().relationship().is_some();
        let mut feed = values.feed();
        entities.iter().try_for_each(|&entity| {
            if links {
                self.check_links(component, entity, &feed.next_targets())?;
            }
            self.inserting(entity, &[component], |store| store.insert_next(entity, &mut feed))
        })
    }

    #[inline]
    fn check_values(&mut self, values: &Values, count: usize) -> Result<ComponentId> {
        if values.len() != count {
            return Err(values
                .descriptor()
                .bad_value("", format!("expected {count} values, found {}", values.len())));
        }
        let component = self.store.adopt(values.shared_descriptor())?;
        self.register_hooks().map(|()| component)
    }
}
