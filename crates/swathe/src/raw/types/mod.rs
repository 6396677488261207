//! x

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
