//! Numbers the component types of one world.
//!
//! The numbers depend on the order of first use, so they must never decide an order that users can
//! see. Stable names do that, and they are unique within a world.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use super::descriptor::Descriptor;
use super::map::Map;
use crate::{Component, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ComponentId(u32);

impl ComponentId {
    /// Stands for a type that the world has never seen. No table has it.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// A component type, as a value.
#[derive(Clone, Copy)]
pub struct ComponentType {
    id: TypeId,
    describe: fn() -> Descriptor,
}

impl ComponentType {
    #[inline]
    pub fn of<T: Component>() -> Self {
        Self { id: TypeId::of::<T>(), describe: Descriptor::of::<T> }
    }
}

#[derive(Default)]
pub struct Registry {
    descriptors: Vec<Arc<Descriptor>>,
    by_type: Map<TypeId, ComponentId>,
    by_name: HashMap<String, ComponentId>,
}

impl Registry {
    pub fn register(&mut self, ty: ComponentType) -> Result<ComponentId> {
        if let Some(&id) = self.by_type.get(&ty.id) {
            return Ok(id);
        }
        let descriptor = (ty.describe)();
        if let Some(&other) = self.by_name.get(descriptor.name()) {
            return Err(Error::DuplicateName {
                name: descriptor.name().to_owned().into(),
                first: self.descriptor(other).type_name(),
                second: descriptor.type_name(),
            });
        }
        let id = ComponentId(self.descriptors.len() as u32);
        self.by_type.insert(ty.id, id);
        self.by_name.insert(descriptor.name().into(), id);
        self.descriptors.push(Arc::new(descriptor));
        Ok(id)
    }

    #[inline]
    pub fn find(&self, ty: ComponentType) -> ComponentId {
        self.by_type.get(&ty.id).copied().unwrap_or(ComponentId::UNKNOWN)
    }

    pub fn descriptor(&self, id: ComponentId) -> &Arc<Descriptor> {
        &self.descriptors[id.0 as usize]
    }
}
