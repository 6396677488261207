//! One value: its fields, its descriptor, and where its bytes lie, whole or as a structure of arrays.
//!
//! A descriptor is made from its type, so the layers above can trust its sizes and functions, and need not be generic.

mod component;
mod descriptor;
mod field;
mod layout;
mod outline;
mod probe;
mod reflect;
mod refs;
mod relationship;
mod slice;
mod thread_bound;

pub use component::*;
pub use descriptor::*;
pub use field::*;
pub use layout::*;
pub use outline::*;
pub use probe::*;
pub use reflect::*;
pub use refs::*;
pub use relationship::*;
pub use slice::*;
pub use thread_bound::*;

/// Ties a value to exactly `T`, so that subtyping cannot swap it for a type with other lifetimes.
pub(super) type Invariant<T> = std::marker::PhantomData<fn(T) -> T>;
