//! Copies of columns on another device. `swathe-gpu` is built on this, and other co-processors can be.
//!
//! A [`Mirror`] holds one component of one table. The world sends it the blocks that have changed. Once it has been
//! [written](MirroredTable::written), the world fetches a block back before any code reads or moves it, so no value is
//! ever stale. If that fails, the operation returns [`Error::Mirror`], or panics with it if it returns no `Result`.
//!
//! ```
//! use swathe::mirror::Mirror;
//! use swathe::prelude::*;
//! use swathe::query::DynamicQuery;
//! use swathe::Cause;
//!
//! /// A device that sets every number to zero.
//! struct Eraser;
//!
//! impl Mirror for Eraser {
//!     fn reserve(&mut self, _: usize) -> Result<(), Cause> { Ok(()) }
//!     fn write(&mut self, _: usize, _: &[u8]) -> Result<(), Cause> { Ok(()) }
//!     fn write_rows(&mut self, _: &[u32], _: &[u8]) -> Result<(), Cause> { Ok(()) }
//!     fn read(&self, _: usize, bytes: &mut [u8]) -> Result<(), Cause> { Ok(bytes.fill(0)) }
//! }
//!
//! #[derive(Component)]
//! struct Heat(f32);
//!
//! let mut world = World::new();
//! let tea = world.spawn(Heat(90.0));
//! world.for_each_mirrored(&DynamicQuery::new().write("Heat"), |table| {
//!     table.update(Some("Heat"), |_| true, |_| Eraser)?;
//!     table.written("Heat")
//! })?;
//! assert_eq!(world.get::<Heat>(tea)?.0, 0.0);
//! # Ok::<(), swathe::Error>(())
//! ```

use std::any::Any;
use std::cell::Cell;
use std::ops::AddAssign;

use crate::component::{Descriptor, StorageKind};
use crate::query::DynamicQuery;
use crate::raw::erased::Rows;
pub use crate::raw::mirror::MirroredTable;
use crate::reflect::bytes::Encoder;
use crate::{Cause, Error, Reflect, Result, World};

/// A column's values on another device.
///
/// They travel in blocks of [`BLOCK_ROWS`](crate::component::BLOCK_ROWS) rows, whether the component is whole or split. A
/// block has four bytes for each row of the first field, then those of the second, and so on.
pub trait Mirror: Any + Send + Sync {
    /// Makes room for this many rows, and keeps those that it has.
    fn reserve(&mut self, rows: usize) -> Result<(), Cause>;
    /// Overwrites whole blocks, from the one with this number.
    fn write(&mut self, block: usize, bytes: &[u8]) -> Result<(), Cause>;
    /// Overwrites single rows, which ascend. `bytes` has the fields of one after those of another.
    fn write_rows(&mut self, rows: &[u32], bytes: &[u8]) -> Result<(), Cause>;
    /// Reads whole blocks, from the one with this number.
    fn read(&self, block: usize, bytes: &mut [u8]) -> Result<(), Cause>;
}

impl World {
    /// Visits the tables that a query matches and that have entities, in the order of iteration, and fetches nothing. The
    /// query may not name a sparse component.
    pub fn for_each_mirrored<E: From<Error>>(
        &mut self,
        query: &DynamicQuery,
        mut visit: impl FnMut(&mut MirroredTable) -> Result<(), E>,
    ) -> Result<(), E> {
        for (name, _) in &query.terms {
            let descriptor = self.descriptor(name)?;
            if descriptor.storage() == StorageKind::Sparse {
                let cause = Cause::new("it is sparse, and only tables are mirrored");
                return Err(Error::Mirror { component: descriptor.type_name(), cause }.into());
            }
        }
        let (plan, mut result) = (self.plan_for(query)?, Ok(()));
        self.store.each_mirrored(plan, &mut |table| {
            result = visit(table);
            result.is_ok()
        });
        result
    }
}

/// Takes values of any type apart, such as a resource that a device needs.
pub struct Scalars<T>(Descriptor, std::marker::PhantomData<fn(&T)>);

impl<T: Reflect + Send + Sync> Default for Scalars<T> {
    fn default() -> Self {
        Self(Descriptor::of_value::<T>(), std::marker::PhantomData)
    }
}

impl<T: Reflect + Send + Sync> Scalars<T> {
    /// The type and its fields.
    pub fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    /// Gives `visit` each field in turn. A number comes as its bytes, the lowest first, and a `bool` as one byte.
    pub fn each(&self, value: &T, mut visit: impl FnMut(&[u8])) {
        let (rows, mut out) = (Rows::of(std::slice::from_ref(value), &self.0), Encoder::default());
        for field in 0..self.0.fields().len() {
            out.bytes.clear();
            rows.encode(field, 0..1, &mut out);
            visit(&out.bytes);
        }
    }
}

/// The work of other devices, in a [profile](crate::schedule::Profile).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// The time that they worked for.
    pub seconds: f64,
    /// The bytes that went to them.
    pub bytes_up: f64,
    /// The bytes that came back.
    pub bytes_down: f64,
}

thread_local! {
    /// That of the system which this thread is running, if it is profiled.
    static MEASURED: Cell<Option<Traffic>> = const { Cell::new(None) };
}

impl Traffic {
    /// Whether the calling system is being profiled.
    pub fn is_measured() -> bool {
        MEASURED.get().is_some()
    }

    /// Adds to the profile of the calling system. What goes through a [`Mirror`] is counted already.
    pub fn record(seconds: f64, bytes_up: usize, bytes_down: usize) {
        if let Some(mut sum) = MEASURED.get() {
            sum += Self { seconds, bytes_up: bytes_up as f64, bytes_down: bytes_down as f64 };
            MEASURED.set(Some(sum));
        }
    }

    pub(crate) fn exchange(with: Option<Self>) -> Option<Self> {
        MEASURED.replace(with)
    }

    pub(crate) fn over(self, ticks: f64) -> Self {
        Self {
            seconds: self.seconds / ticks,
            bytes_up: self.bytes_up / ticks,
            bytes_down: self.bytes_down / ticks,
        }
    }
}

impl AddAssign for Traffic {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.bytes_up += other.bytes_up;
        self.bytes_down += other.bytes_down;
    }
}
