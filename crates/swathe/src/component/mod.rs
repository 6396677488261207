//! Components, the ways to store them, and their run-time descriptions.

mod definition;
mod edit;

pub use definition::Definition;
pub(crate) use definition::check_paths;

pub use crate::raw::storage::{Table, Values};
pub use crate::raw::types::{
    BLOCK_ROWS, Component, Descriptor, Field, FieldKey, Sparse, Split, SplitSlice, SplitSliceMut,
    Storage, StorageKind, Tracked, Whole,
};
pub use crate::reflect::FieldKind;
