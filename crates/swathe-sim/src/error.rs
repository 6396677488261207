//! What a ready system can refuse.

use std::fmt;

/// The result of setting up or running a ready system.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A refused setting or operation. `Debug` prints the same message as `Display`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// `setting` is `value`, and has to be `expected`.
    Invalid { setting: &'static str, value: String, expected: &'static str },
    /// The world refused something.
    World(swathe::Error),
}

/// Refuses `value` unless `holds`.
pub(crate) fn require(
    holds: bool,
    setting: &'static str,
    value: impl fmt::Debug,
    expected: &'static str,
) -> Result {
    match holds {
        true => Ok(()),
        false => Err(Error::Invalid { setting, value: format!("{value:?}"), expected }),
    }
}

impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        Self::World(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { setting, value, expected } => {
                write!(f, "{setting} is {value}, and has to be {expected}")
            }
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
