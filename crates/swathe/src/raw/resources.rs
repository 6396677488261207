//! The values that a world has one of.

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;

use super::map::Map;
use super::store::Store;
use crate::Resource;

type Value = Option<Box<dyn Any + Send + Sync>>;

/// A resource's number stays the same while the resource comes and goes.
#[derive(Default)]
pub struct Resources {
    values: Vec<UnsafeCell<Value>>,
    by_type: Map<TypeId, usize>,
}

// SAFETY: the values are `Send + Sync`, and one is written through a shared reference only under a
// claim, which starts from a `&mut Store`.
unsafe impl Sync for Resources {}

impl Resources {
    pub fn number(&mut self, ty: TypeId) -> usize {
        *self.by_type.entry(ty).or_insert_with(|| {
            self.values.push(UnsafeCell::new(None));
            self.values.len() - 1
        })
    }

    /// # Safety
    /// Nothing writes this resource while the reference lives.
    #[inline]
    pub(super) unsafe fn get<T: Resource>(&self, number: usize) -> Option<&T> {
        // SAFETY: the caller rules out writers.
        unsafe { &*self.values[number].get() }.as_ref()?.downcast_ref()
    }
}

impl Store {
    fn resource_slot<T: Resource>(&mut self) -> &mut Value {
        let number = self.resources.number(TypeId::of::<T>());
        self.resources.values[number].get_mut()
    }

    /// Swaps the resource for `value`.
    pub fn replace_resource<T: Resource>(&mut self, value: Option<T>) -> Option<T> {
        let value = value.map(|value| Box::new(value) as _);
        let old = std::mem::replace(self.resource_slot::<T>(), value)?;
        old.downcast().ok().map(|old| *old)
    }

    pub fn resource<T: Resource>(&self) -> Option<&T> {
        let &number = self.resources.by_type.get(&TypeId::of::<T>())?;
        // SAFETY: every write starts from a `&mut Store`.
        unsafe { self.resources.get(number) }
    }

    pub fn resource_mut<T: Resource>(&mut self) -> Option<&mut T> {
        self.resource_slot::<T>().as_mut()?.downcast_mut()
    }
}
