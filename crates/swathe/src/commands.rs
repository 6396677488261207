//! Changes to the structure of a world that are queued now and made later.

pub use crate::world::{Bundles, Commands, FailedCommand, ParCommands};
