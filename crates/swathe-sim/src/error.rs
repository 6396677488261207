//! What a ready system can refuse.

use std::fmt;
use std::path::PathBuf;

/// The result of setting up or running a ready system.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A refused setting or operation. `Debug` prints the same message as `Display`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// `setting` is `value`, and has to be `expected`.
    Invalid { setting: &'static str, value: String, expected: &'static str },
    /// `entity` cannot be simulated as it is.
    Entity { entity: swathe::Entity, reason: String },
    /// Some text, or the file at `path`, cannot be read.
    File { path: Option<PathBuf>, line: Option<usize>, reason: String },
    /// The world refused something.
    World(swathe::Error),
}

/// Refuses `value` unless `holds`.
#[inline(always)]
pub(crate) fn require(
    holds: bool,
    setting: &'static str,
    value: impl fmt::Debug,
    expected: &'static str,
) -> Result {
    match holds {
        true => Ok(()),
        false => Err(invalid(setting, value, expected)),
    }
}

#[cold]
fn invalid(setting: &'static str, value: impl fmt::Debug, expected: &'static str) -> Error {
    Error::Invalid { setting, value: format!("{value:?}"), expected }
}

impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        Self::World(error)
    }
}

impl Error {
    /// Says whose mistake it is.
    pub(crate) fn of(self, entity: swathe::Entity) -> Self {
        Self::Entity { entity, reason: self.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { setting, value, expected } => {
                write!(f, "{setting} is {value}, and has to be {expected}")
            }
            Self::Entity { entity, reason } => write!(f, "entity {entity}: {reason}"),
            Self::File { path, line, reason } => match (path, line) {
                (Some(path), Some(line)) => write!(f, "{}:{line}: {reason}", path.display()),
                (Some(path), None) => write!(f, "{}: {reason}", path.display()),
                (None, Some(line)) => write!(f, "line {line}: {reason}"),
                (None, None) => f.write_str(reason),
            },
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
