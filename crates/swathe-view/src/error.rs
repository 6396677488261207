//! What the view can refuse.

use std::fmt;

/// The result of showing a world, or of loading something to show.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why something could not be shown. `Debug` prints the same message as `Display`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// No window can be opened. No tick has run.
    NoDisplay(String),
    /// There is nothing to draw with. No tick has run.
    NoAdapter(String),
    /// The graphics device failed, or cannot hold what it was given.
    Graphics(String),
    /// A mesh, a picture or a model was refused.
    Asset(swathe_assets::Error),
    /// The world refused something, or a system failed.
    World(swathe::Error),
}

impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        Self::World(error)
    }
}

impl From<swathe_gpu::Error> for Error {
    fn from(error: swathe_gpu::Error) -> Self {
        match error {
            swathe_gpu::Error::NoAdapter(reason) => Self::NoAdapter(reason),
            swathe_gpu::Error::World(error) => Self::World(error),
            other => Self::Graphics(other.to_string()),
        }
    }
}

impl From<swathe_assets::Error> for Error {
    fn from(error: swathe_assets::Error) -> Self {
        Self::Asset(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDisplay(reason) => write!(f, "there is no display ({reason})"),
            Self::NoAdapter(reason) => write!(f, "there is no graphics adapter ({reason})"),
            Self::Graphics(reason) => write!(f, "cannot draw: {reason}"),
            Self::Asset(error) => error.fmt(f),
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
