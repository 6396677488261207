//! Data that a world has one of.

use super::World;
use crate::raw::types::Descriptor;
use crate::state::{Role, StateType};
use crate::{Error, Resource, Result, Value};

/// Resources by their names, which are found as those of components are.
impl World {
    /// The resources that the world has now, ordered by stable name.
    #[inline]
    pub fn resources(&self) -> Vec<&Descriptor> {
        let catalog = &self.catalog;
        let all = catalog.filed.iter().chain(&catalog.transient);
        let mut found: Vec<_> = all
            .filter(|(key, _)| key.0 == Role::Resource)
            .filter_map(|(_, filed)| Some(filed.contents(&self.store.slots).0?.descriptor()))
            .collect();
        found.sort_by_key(|descriptor| descriptor.name());
        found
    }

    #[inline]
    fn resource_slot(&self, name: &str) -> Result<(usize, &StateType)> {
        let catalog = &self.catalog;
        let key = catalog.resolve(Role::Resource, name)?;
        catalog.shared.get(key).cloned().map_or(Ok(()), Err)?;
        let filed = catalog.filed.get(key).unwrap_or_else(|| &catalog.transient[key]);
        Ok((filed.slot, filed.kind.as_ref().expect("a resource has a kind")))
    }

    /// Like [`get_field`](Self::get_field), for a resource.
    #[inline]
    pub fn get_resource_field(&self, resource: &str, path: &str) -> Result<Value> {
        let (slot, kind) = self.resource_slot(resource)?;
        (kind.view)(self.store.slots.get(slot), &kind.descriptor)
            .ok_or_else(|| absent(kind))?
            .0
            .get(0, path)
    }

    /// Like [`set_field`](Self::set_field), for a resource.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Time::fixed(60));
    /// world.set_resource_field("Time", "tick", 9)?;
    /// assert_eq!(world.get_resource_field("Time", "tick")?, Value::Int(9));
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn set_resource_field(
        &mut self,
        resource: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result {
        let (slot, kind) = self.resource_slot(resource).map(|(slot, kind)| (slot, kind.clone()))?;
        let contents = self.store.slots.get_mut(slot);
        let edit = (kind.view)(contents, &kind.descriptor).ok_or_else(|| absent(&kind))?.0.edit(
            0,
            path,
            value.into(),
        )?;
        edit.apply((kind.edit)(contents, &kind.descriptor).ok_or_else(|| absent(&kind))?, 0);
        Ok(())
    }

    /// Adds a resource, and returns the one of that type that was there before.
    pub fn insert_resource<T: Resource>(&mut self, resource: T) -> Option<T> {
        self.replace_resource(Some(resource))
    }

    /// Makes a resource known by name, for files. Any use of the type with this world does so too.
    pub fn register_resource<T: Resource>(&mut self) {
        self.catalog.slot_of::<T>(&mut self.store.slots);
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<T: Resource>(&mut self) -> Result<T> {
        self.replace_resource(None).ok_or_else(Error::missing::<T>)
    }

    fn replace_resource<T: Resource>(&mut self, value: Option<T>) -> Option<T> {
        let slot = self.catalog.slot_of::<T>(&mut self.store.slots);
        self.store.slots.get_mut(slot).replace(value)
    }

    /// Reads a resource.
    pub fn resource<T: Resource>(&self) -> Result<&T> {
        self.store.slots.resource().ok_or_else(Error::missing::<T>)
    }

    /// Reads and writes a resource.
    pub fn resource_mut<T: Resource>(&mut self) -> Result<&mut T> {
        self.store.slots.resource_mut().ok_or_else(Error::missing::<T>)
    }
}

#[inline]
fn absent(kind: &StateType) -> Error {
    Error::MissingResource { resource: kind.descriptor.type_name(), system: None }
}
