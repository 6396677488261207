//! A value that may be carried to other threads, and is only ever used on its own.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

/// If it is dropped on another thread, the value leaks.
pub struct ThreadBound<T: 'static> {
    value: Option<RefCell<T>>,
    location: ThreadId,
}

// SAFETY: every use of the value, its destructor included, first checks that it is at home. Thread
// ids are never reused.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    /// Binds a value to the calling thread.
    pub fn new(value: T) -> Self {
        Self { value: Some(RefCell::new(value)), location: thread::current().id() }
    }

    /// `None` on any other thread.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let value = (thread::current().id() == self.location).then_some(&self.value)?.as_ref()?;
        Some(work(&mut value.borrow_mut()))
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        // Asking for the thread can panic, and the value has to leak then too.
        let value = ManuallyDrop::new(self.value.take());
        if thread::current().id() == self.location {
            drop(ManuallyDrop::into_inner(value));
        }
    }
}
