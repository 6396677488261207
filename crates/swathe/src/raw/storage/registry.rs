//! Numbers the component types of one world.
//!
//! The numbers depend on the order of first use, so they must never decide an order that users can
//! see. Stable names do that, and they are unique within a world.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::raw::types::Descriptor;
use crate::{Component, Entity, Error, Name, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ComponentId(u32);

impl ComponentId {
    /// Stands for a type that the world has never seen. No table has it.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// The number, counted from 0 in the order of registration.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A component type, as a value.
#[derive(Clone, Copy)]
pub struct ComponentType {
    pub(in crate::raw) id: TypeId,
    describe: fn() -> Descriptor,
}

impl ComponentType {
    /// That of `T`. No descriptor is made until a registry needs one.
    #[inline]
    pub fn of<T: Component>() -> Self {
        Self { id: TypeId::of::<T>(), describe: Descriptor::of::<T> }
    }
}

#[derive(Default)]
pub struct ComponentRegistry {
    descriptors: Vec<Arc<Descriptor>>,
    reactive: bool,
    /// How many times a new component has taken over what was the short name of another.
    pub shadowings: usize,
    by_type: FxHashMap<TypeId, ComponentId>,
    by_name: HashMap<String, ComponentId>,
    by_short_name: HashMap<String, Vec<ComponentId>>,
}

impl ComponentRegistry {
    /// The id of a type, which is added if it is new. Fails if another type has its stable name.
    pub fn register(&mut self, ty: ComponentType) -> Result<ComponentId> {
        if let Some(&id) = self.by_type.get(&ty.id) {
            return Ok(id);
        }
        self.adopt(&Arc::new((ty.describe)()))
    }

    /// Finds or registers a component that may come from another world.
    pub fn adopt(&mut self, descriptor: &Arc<Descriptor>) -> Result<ComponentId> {
        assert!(descriptor.is_component);
        let known = descriptor.type_id.and_then(|ty| self.by_type.get(&ty));
        if let Some(&id) = known.or_else(|| self.by_name.get(descriptor.name())) {
            if self.descriptor(id).is_same(descriptor) {
                return Ok(id);
            }
            return Err(self.descriptor(id).name_collision(descriptor));
        }
        let id = ComponentId(self.descriptors.len() as u32);
        self.shadowings += usize::from(self.by_short_name.contains_key(descriptor.name()));
        self.by_type.extend(descriptor.type_id.map(|ty| (ty, id)));
        self.by_name.insert(descriptor.name().into(), id);
        self.by_short_name
            .entry(Name::from(descriptor.name().to_owned()).to_string())
            .or_default()
            .push(id);
        self.reactive |= descriptor.declares || descriptor.relationship().is_some();
        self.descriptors.push(descriptor.clone());
        Ok(id)
    }

    /// Finds a component by its stable name, or by that without module paths if only one has it.
    #[inline]
    pub fn resolve(&self, name: &str) -> Result<ComponentId> {
        match (self.by_name.get(name), self.by_short_name.get(name).map(Vec::as_slice)) {
            (Some(&id), _) | (None, Some(&[id])) => Ok(id),
            _ => Err(Error::unknown(
                "component",
                name,
                self.descriptors.iter().map(|known| known.name()),
            )),
        }
    }

    /// The error for an entity that lacks a component.
    #[cold]
    pub fn missing(&self, entity: Entity, component: ComponentId) -> Error {
        Error::MissingComponent { entity, component: self.descriptor(component).type_name() }
    }

    /// Whether the world has to react to any component.
    #[inline]
    pub fn is_reactive(&self) -> bool {
        self.reactive
    }

    /// Sorts by stable name.
    pub fn sort(&self, components: &mut [ComponentId]) {
        components.sort_unstable_by_key(|&id| self.descriptor(id).name());
    }

    /// In the order of registration.
    #[inline]
    pub fn all(&self) -> impl ExactSizeIterator<Item = (ComponentId, &Arc<Descriptor>)> + Clone {
        self.descriptors
            .iter()
            .enumerate()
            .map(|(index, descriptor)| (ComponentId(index as u32), descriptor))
    }

    /// The id of a type, or `UNKNOWN` if it is not registered.
    #[inline]
    pub fn find(&self, ty: ComponentType) -> ComponentId {
        self.by_type.get(&ty.id).copied().unwrap_or(ComponentId::UNKNOWN)
    }

    /// Describes a component that is registered here.
    #[inline]
    pub fn descriptor(&self, id: ComponentId) -> &Arc<Descriptor> {
        &self.descriptors[id.0 as usize]
    }
}
