//! The values that a world has one of: resources, event logs and the state of systems.
//!
//! Each lies in a numbered *cell*, so that systems can borrow different ones at the same time.

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use crate::Name;

#[derive(Default)]
struct SyncCell<T>(UnsafeCell<T>);

// SAFETY: the value is written through a shared reference only under a grant, which starts from a `&mut Store`.
unsafe impl<T: Send + Sync> Sync for SyncCell<T> {}

/// A cell's number stays the same while its value comes and goes.
#[derive(Default)]
pub struct Cells {
    all: Vec<(SyncCell<AnyValue>, Name, AtomicU64)>,
    resources: FxHashMap<TypeId, usize>,
}

impl Cells {
    /// The number of a new, empty cell. The name is for messages.
    pub fn add(&mut self, name: Name) -> usize {
        self.all.push((SyncCell::default(), name, AtomicU64::new(0)));
        self.all.len() - 1
    }

    /// Returns what was there.
    pub fn put(&mut self, number: usize, value: AnyValue, last_run: u64) -> AnyValue {
        self.set_last_run(number, last_run);
        self.get_mut(number).exchange(value)
    }

    /// When the system that has the cell last asked what had changed, or 0 if it never has.
    pub fn last_run(&self, number: usize) -> u64 {
        self.last_run_cell(number).load(Ordering::Relaxed)
    }

    /// Puts back what `last_run` gives.
    pub fn set_last_run(&mut self, number: usize, time: u64) {
        *self.all[number].2.get_mut() = time;
    }

    /// Makes every system see everything as changed.
    pub fn forget_runs(&mut self) {
        self.all.iter_mut().for_each(|cell| *cell.2.get_mut() = 0);
    }

    /// The one cell for a type, if it has been added.
    #[inline]
    pub fn find(&self, ty: TypeId) -> Option<usize> {
        self.resources.get(&ty).copied()
    }

    /// The one cell for a type, which is added if there is none. The name is for messages.
    pub fn find_or_add(&mut self, ty: TypeId, name: Name) -> usize {
        self.find(ty).unwrap_or_else(|| {
            self.resources.insert(ty, self.all.len());
            self.add(name)
        })
    }

    /// The value in the one cell for `T`, if it has one.
    pub fn resource<T: 'static>(&self) -> Option<&T> {
        self.get(self.find(TypeId::of::<T>())?).get()
    }

    /// Like `resource`, for writing.
    pub fn resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.get_mut(self.find(TypeId::of::<T>())?).get_mut()
    }

    /// The contents of a cell that was added.
    #[inline]
    pub fn get_mut(&mut self, number: usize) -> &mut AnyValue {
        self.all[number].0.0.get_mut()
    }

    /// Like `get_mut`, for reading.
    #[inline]
    pub fn get(&self, number: usize) -> &AnyValue {
        // SAFETY: a write needs a `&mut Cells` or a grant. A grant starts from a `&mut Store`, and lets out no `&Cells`.
        unsafe { &*self.pointer(number) }
    }

    /// When the system that has the cell last asked what had changed.
    #[inline]
    pub(in crate::raw) fn last_run_cell(&self, number: usize) -> &AtomicU64 {
        &self.all[number].2
    }

    /// What messages call a cell.
    pub(in crate::raw) fn name(&self, number: usize) -> &Name {
        &self.all[number].1
    }

    /// The contents of a cell, for a grant that has checked its access.
    #[inline]
    pub(in crate::raw) fn pointer(&self, number: usize) -> *mut AnyValue {
        self.all[number].0.0.get()
    }

    /// Whether a cell has neither a value nor a last run.
    pub fn is_blank(&self, number: usize) -> bool {
        self.last_run(number) == 0 && self.get(number).is_empty()
    }
}

/// The contents of a cell.
#[derive(Default)]
pub struct AnyValue(Option<Box<dyn Any + Send + Sync>>, u64);

impl AnyValue {
    /// Contents that hold a value.
    pub fn new<T: Send + Sync + 'static>(value: T) -> Self {
        Self(Some(Box::new(value)), 0)
    }

    /// Goes up whenever the cell may have been written.
    pub fn edits(&self) -> u64 {
        self.1
    }

    /// Whether it holds no value.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The value, if it has one of this type.
    #[inline]
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }

    /// Like `get`, and counts as an edit.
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
        value.downcast_mut().expect("a cell keeps its type")
    }

    /// Takes the value of another cell, and returns its own.
    pub fn exchange(&mut self, other: Self) -> Self {
        std::mem::replace(self, Self(other.0, self.1 + 1))
    }

    /// Puts a value in, or none, and returns the old one if it was a `T`.
    pub fn replace<T: Send + Sync + 'static>(&mut self, value: Option<T>) -> Option<T> {
        self.1 += 1;
        let old = std::mem::replace(&mut self.0, value.map(|value| Box::new(value) as _))?;
        old.downcast().ok().map(|old| *old)
    }
}
