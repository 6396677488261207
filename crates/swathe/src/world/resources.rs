//! Resources, by type and by name. A world has at most one of each type.

use super::World;
use crate::raw::types::Descriptor;
use crate::state::{Role, StateType};
use crate::{Error, Resource, Result, Value};

/// Resources by their names, which are found as those of components are.
impl World {
    /// The resources that the world has now, ordered by stable name.
    #[inline]
    pub fn resources(&self) -> Vec<&Descriptor> {
        let state = &self.state;
        let all = state.registered.iter().chain(&state.transient);
        let mut found: Vec<_> = all
            .filter(|(key, _)| key.0 == Role::Resource)
            .filter_map(|(_, registered)| {
                Some(registered.contents(&self.store.cells).0?.descriptor())
            })
            .collect();
        found.sort_by_key(|descriptor| descriptor.name());
        found
    }

    #[inline]
    fn resource_slot(&self, name: &str) -> Result<(usize, &StateType)> {
        let state = &self.state;
        let key = state.resolve(Role::Resource, name)?;
        state.shared.get(key).cloned().map_or(Ok(()), Err)?;
        let registered = state.registered.get(key).unwrap_or_else(|| &state.transient[key]);
        Ok((registered.cell, registered.kind.as_ref().expect("a resource has a kind")))
    }

    /// Like [`get_field`](Self::get_field), for a resource.
    #[inline]
    pub fn get_resource_field(&self, resource: &str, path: &str) -> Result<Value> {
        let (cell, kind) = self.resource_slot(resource)?;
        (kind.view)(self.store.cells.get(cell), &kind.descriptor)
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
        let (cell, kind) = self.resource_slot(resource).map(|(cell, kind)| (cell, kind.clone()))?;
        let contents = self.store.cells.get_mut(cell);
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

    /// Adds a resource's default, unless the world has the resource, and returns it.
    ///
    /// ```
    /// let mut world = swathe::World::new();
    /// world.init_resource::<Vec<u32>>().push(7);
    /// assert_eq!(world.init_resource::<Vec<u32>>(), &[7]);
    /// ```
    pub fn init_resource<T: Resource + Default>(&mut self) -> &mut T {
        let cell = self.state.cell_of::<T>(&mut self.store.cells);
        self.store.cells.get_mut(cell).or_default()
    }

    /// Makes a resource known by name, for files. Any use of the type with this world does so too.
    pub fn register_resource<T: Resource>(&mut self) {
        self.state.cell_of::<T>(&mut self.store.cells);
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<T: Resource>(&mut self) -> Result<T> {
        self.replace_resource(None).ok_or_else(Error::missing::<T>)
    }

    fn replace_resource<T: Resource>(&mut self, value: Option<T>) -> Option<T> {
        let cell = self.state.cell_of::<T>(&mut self.store.cells);
        self.store.cells.get_mut(cell).replace(value)
    }

    /// Reads a resource.
    pub fn resource<T: Resource>(&self) -> Result<&T> {
        self.store.cells.resource().ok_or_else(Error::missing::<T>)
    }

    /// Reads and writes a resource.
    pub fn resource_mut<T: Resource>(&mut self) -> Result<&mut T> {
        self.store.cells.resource_mut().ok_or_else(Error::missing::<T>)
    }
}

#[inline]
fn absent(kind: &StateType) -> Error {
    Error::MissingResource { resource: kind.descriptor.type_name(), system: None }
}
