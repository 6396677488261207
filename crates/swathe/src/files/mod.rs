//! Saves, which hold the whole [state](crate::rollback) of a world, and scenes, which people write.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Gold(u32);
//!
//! let mut world = World::new();
//! let chest = world.spawn(Gold(7));
//! let bytes = world.save()?;
//!
//! let mut later = World::new();
//! later.register::<Gold>()?;
//! later.load(&bytes)?;
//! assert_eq!((later.get::<Gold>(chest)?.0, later.hash()?), (7, world.hash()?));
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! This module needs the feature `files`.

mod column;
mod disk;
mod layout;
pub(crate) mod listed;
mod load;
mod names;
mod parse;
mod ranks;
mod scene;
mod world;
mod write;

pub use disk::{check_writable, read, write};
pub use parse::{SaveFile, SavedTable, is_save};
pub use scene::{Label, Scene, SceneInstance};

pub use crate::state::Migrations;

use crate::Error;

/// The high first byte and the line feed show a file that was mangled as text.
const MAGIC: &[u8; 8] = b"\x89SWATHE\n";
const VERSION: u32 = 1;
/// The magic, the version, the revision, and the length and checksum of the rest.
const HEADER: usize = 32;

fn checksum(revision: u32, body: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot_with_seed(revision.into(), body)
}

fn refusal(reason: impl ToString) -> Error {
    Error::File { path: None, line: None, reason: reason.to_string().into() }
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    refusal(format_args!("the save is not valid: {fault}"))
}

impl Error {
    /// Makes this an [`Error::File`] that names the file.
    #[must_use]
    pub fn in_file(self, path: impl AsRef<std::path::Path>) -> Self {
        let (line, reason) = match self {
            Self::File { line, reason, .. } => (line, reason),
            other => (None, other.to_string().into()),
        };
        Self::File { path: Some(path.as_ref().into()), line, reason }
    }
}
