//! The values that a world has one of: resources, event logs and the state of systems.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering};

use super::ids::Ids;
use super::store::Store;
use crate::map::Map;
use crate::rollback::catalog::{Catalog, Kind, Role};
use crate::slot::Value;
use crate::{Name, Resource};

#[derive(Default)]
struct Claimed<T>(UnsafeCell<T>);

// SAFETY: the value is written through a shared reference only under a claim, which starts from a `&mut Store`.
unsafe impl<T: Send + Sync> Sync for Claimed<T> {}

/// A slot's number stays the same while its value comes and goes.
#[derive(Default)]
pub struct Slots {
    all: Vec<(Claimed<Value>, Name, AtomicU64)>,
    resources: Map<TypeId, usize>,
    /// No proof rests on this.
    pub catalog: Catalog,
}

impl Slots {
    /// The number of a new, empty slot. The name is for messages.
    pub fn add(&mut self, name: Name) -> usize {
        self.all.push((Claimed::default(), name, AtomicU64::new(0)));
        self.all.len() - 1
    }

    /// The number of the slot for a resource.
    pub fn of<T: Resource>(&mut self) -> usize {
        self.resources
            .get(&TypeId::of::<T>())
            .copied()
            .unwrap_or_else(|| self.resource(&Kind::of::<T>()))
    }

    /// Like `of`, for a kind of resource.
    pub fn resource(&mut self, kind: &Kind) -> usize {
        let ty = kind.descriptor.type_id.expect("a resource has a Rust type");
        self.resources.get(&ty).copied().unwrap_or_else(|| {
            let number = self.add(kind.descriptor.type_name());
            self.resources.insert(ty, number);
            self.file((Role::Resource, kind.descriptor.name().into()), number, Some(kind.clone()));
            number
        })
    }

    /// Returns what was there.
    pub fn put(&mut self, number: usize, value: Value, last_run: u64) -> Value {
        self.set_last_run(number, last_run);
        self.get_mut(number).exchange(value)
    }

    pub fn last_run(&self, number: usize) -> u64 {
        self.cursor(number).load(Ordering::Relaxed)
    }

    pub fn set_last_run(&mut self, number: usize, time: u64) {
        *self.all[number].2.get_mut() = time;
    }

    pub fn forget_runs(&mut self) {
        self.all.iter_mut().for_each(|slot| *slot.2.get_mut() = 0);
    }

    /// The number of the one slot for a type.
    pub fn cache<T: 'static>(&mut self, name: Name) -> usize {
        if let Some(&number) = self.resources.get(&TypeId::of::<T>()) {
            return number;
        }
        self.resources.insert(TypeId::of::<T>(), self.all.len());
        self.add(name)
    }

    #[inline]
    pub fn get_mut(&mut self, number: usize) -> &mut Value {
        self.all[number].0.0.get_mut()
    }

    /// Reads a slot. It takes `&mut self`, since a claim may be writing one that is shared.
    #[inline]
    pub fn peek(&mut self, number: usize) -> &Value {
        self.get_mut(number)
    }

    /// When the system that has the slot last asked what had changed.
    #[inline]
    pub(super) fn cursor(&self, number: usize) -> &AtomicU64 {
        &self.all[number].2
    }

    pub(super) fn name(&self, number: usize) -> &Name {
        &self.all[number].1
    }

    #[inline]
    pub(super) fn pointer(&self, number: usize) -> *mut Value {
        self.all[number].0.0.get()
    }
}

impl Store {
    #[inline]
    pub fn slots(&mut self) -> &mut Slots {
        &mut self.slots
    }

    pub fn shared_slots(&self) -> &Slots {
        &self.slots
    }

    #[inline]
    pub fn ids_and_slot(&mut self, number: usize) -> (&Ids, &mut Value) {
        (&self.ids, self.slots.get_mut(number))
    }

    #[inline]
    pub fn slot(&self, number: usize) -> &Value {
        // SAFETY: every write starts from a `&mut Store`, and no `&Store` leaves a grant.
        unsafe { &*self.slots.pointer(number) }
    }

    #[inline]
    pub fn resource<T: Resource>(&self) -> Option<&T> {
        self.slot(*self.slots.resources.get(&TypeId::of::<T>())?).get()
    }

    #[inline]
    pub fn resource_mut<T: Resource>(&mut self) -> Option<&mut T> {
        self.slots.get_mut(*self.slots.resources.get(&TypeId::of::<T>())?).get_mut()
    }
}
