//! The link to another engine's objects.

use swathe::prelude::*;

/// The handle of the host's object that an entity stands for. It is hashed and saved like any number, so an index is
/// better than a pointer.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "swathe::Owner")]
pub struct Owner {
    /// What the host chose.
    pub handle: u64,
}
