//! Copies of columns on another device. `swathe-gpu` is built on this, and other co-processors can be.
//!
//! A [`Mirror`] holds one component of one table. The world sends it the blocks that have changed. Once it has been
//! [written](MirroredTable::written), the world fetches a block back before any code reads or moves it, so no value is
//! ever stale. If that fails, the operation returns [`Error::Mirror`](crate::Error::Mirror), or panics with it if it returns no `Result`.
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

use crate::Reflect;
use crate::raw::storage::Rows;
use crate::raw::types::Descriptor;
use crate::reflect::Encoder;

pub use crate::raw::storage::{Mirror, MirroredTable, Traffic};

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
