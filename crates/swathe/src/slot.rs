//! One value of any type, as the world keeps a resource, an event log or the state of a system.

use std::any::Any;

/// The contents of a slot.
#[derive(Default)]
pub struct AnyValue(Option<Box<dyn Any + Send + Sync>>, u64);

impl AnyValue {
    pub fn new<T: Send + Sync + 'static>(value: T) -> Self {
        Self(Some(Box::new(value)), 0)
    }

    /// Goes up whenever the slot may have been written.
    pub fn edits(&self) -> u64 {
        self.1
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }

    #[inline]
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.1 += 1;
        self.0.as_mut()?.downcast_mut()
    }

    /// # Panics
    /// If it holds another type.
    #[inline]
    pub fn or_default<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.1 += 1;
        let value = self.0.get_or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("a slot keeps its type")
    }

    /// Takes the value of another slot, and returns its own.
    pub fn exchange(&mut self, other: Self) -> Self {
        std::mem::replace(self, Self(other.0, self.1 + 1))
    }

    pub fn replace<T: Send + Sync + 'static>(&mut self, value: Option<T>) -> Option<T> {
        self.1 += 1;
        let old = std::mem::replace(&mut self.0, value.map(|value| Box::new(value) as _))?;
        old.downcast().ok().map(|old| *old)
    }
}
