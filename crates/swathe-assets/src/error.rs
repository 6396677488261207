//! What can be wrong with an asset.

use std::fmt;
use std::path::PathBuf;

/// The result of making or loading an asset.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why an asset was refused. `Debug` prints the same message as `Display`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// A mesh, a picture or a model is not valid.
    Invalid(String),
    /// The file at `path` could not be used.
    File { path: PathBuf, reason: String },
    /// The core refused something, such as writing a file.
    World(swathe::Error),
}

impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        Self::World(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(reason) => f.write_str(reason),
            Self::File { path, reason } => write!(f, "{}: {reason}", path.display()),
            Self::World(error) => error.fmt(f),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
