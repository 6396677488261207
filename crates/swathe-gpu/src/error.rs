//! What a GPU system can refuse.

use std::fmt;
use std::panic::Location;

/// The result of setting up or running a GPU system.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why something could not be done on the GPU. `Debug` prints the same message as `Display`.
///
/// A schedule returns it as the `cause` of a [`swathe::Error::System`].
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// No device could be opened.
    NoAdapter(String),
    /// The device is gone, and so is what only it had.
    Lost,
    /// The device has no memory left.
    NoMemory,
    /// The device refused something else.
    Device(String),
    /// A system is declared wrongly, or asks for more than the device can bind.
    Invalid(String),
    /// A kernel has come to what panics on the CPU. Of several entities, this is the first in the order of iteration.
    Panic { entity: swathe::Entity, reason: &'static str },
    /// There is a mistake in the WGSL that was handed over at `given`. `line` and `column` count from 1 in that text,
    /// and `text` is the line.
    Shader {
        message: String,
        given: &'static Location<'static>,
        line: usize,
        column: usize,
        text: String,
    },
    /// A function that supplies a value, or that takes reports, returned this.
    Callback(swathe::Cause),
    /// The world refused something.
    World(swathe::Error),
}

impl Error {
    /// One of ours is taken out of its wrapping.
    pub(crate) fn callback(error: Fault) -> Self {
        match error.downcast::<Self>().map_err(|other| other.downcast::<swathe::Error>()) {
            Ok(error) => *error,
            Err(Ok(error)) => Self::World(*error),
            Err(Err(other)) => Self::Callback(swathe::Cause::new(other)),
        }
    }
}

/// Any error.
pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// A fault of the device is taken out of its wrapping. That of a system stays in it, which has the name.
impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        match &error {
            swathe::Error::Mirror { cause, .. } | swathe::Error::System { cause, .. } => {
                cause.downcast_ref().cloned()
            }
            _ => None,
        }
        .filter(|own| !matches!(own, Self::Panic { .. } | Self::Invalid(_) | Self::World(_)))
        .unwrap_or(Self::World(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter(reason) => write!(f, "there is no graphics adapter ({reason})"),
            Self::Lost => f.write_str("the GPU was lost, with the values that only it had"),
            Self::NoMemory => f.write_str("the GPU is out of memory"),
            Self::Device(reason) => write!(f, "the GPU failed: {reason}"),
            Self::Invalid(reason) => f.write_str(reason),
            Self::Panic { entity, reason } => {
                write!(f, "on the GPU, for entity {entity}, {reason}")
            }
            Self::Shader { message, given, line, column, text } => {
                let indent: String = text
                    .chars()
                    .take(column.saturating_sub(1))
                    .map(|c| if c == '\t' { c } else { ' ' })
                    .collect();
                let (file, at) = (given.file(), given.line());
                write!(
                    f,
                    "line {line} of the WGSL given at {file}:{at}: {message}\n  | {text}\n  | {indent}^"
                )
            }
            Self::Callback(cause) => cause.fmt(f),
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
