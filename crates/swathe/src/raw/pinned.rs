//! A value that may be carried to other threads, and is only ever used on its own.

use std::cell::RefCell;
use std::thread::{self, ThreadId};

/// If it is dropped on another thread, the value leaks.
pub struct Pinned<T: 'static> {
    value: Option<RefCell<T>>,
    home: ThreadId,
}

// SAFETY: every use of the value, its destructor included, first checks that it is at home. Thread
// ids are never reused.
unsafe impl<T> Send for Pinned<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Pinned<T> {}

impl<T> Pinned<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(RefCell::new(value)), home: thread::current().id() }
    }

    /// `None` on any other thread.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let value = self.value.as_ref().filter(|_| thread::current().id() == self.home)?;
        Some(work(&mut value.borrow_mut()))
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if thread::current().id() != self.home {
            std::mem::forget(self.value.take());
        }
    }
}
