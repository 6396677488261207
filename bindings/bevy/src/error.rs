//! What can go wrong in a [`Simulation`](crate::Simulation).

use std::fmt;

/// A result whose error is this crate's.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a [`Simulation`](crate::Simulation) could not do something.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The world or its schedule failed.
    World(swathe::Error),
    /// A ready system or its data refused something, as while a world is set up.
    ReadySystem(swathe_sim::Error),
    /// It was asked to go back, and keeps no history.
    NoHistory,
    /// The tick is before the history, or before a change through `world_mut`, which a replay would lose.
    TooLate {
        /// The tick that the input was for.
        tick: u64,
        /// The earliest whose input can still change.
        earliest: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World(error) => error.fmt(f),
            Self::ReadySystem(error) => error.fmt(f),
            Self::NoHistory => f.write_str(
                "the simulation cannot go back, since it keeps no history\nhelp: make it `with_history`",
            ),
            Self::TooLate { tick, earliest } => write!(
                f,
                "the input of tick {tick} comes too late, since the earliest that can be replayed is {earliest}\n\
                 help: keep a longer history, and change the world through `edit` and not `world_mut`"
            ),
        }
    }
}

impl std::error::Error for Error {}

impl From<swathe::Error> for Error {
    fn from(error: swathe::Error) -> Self {
        Self::World(error)
    }
}

impl From<swathe_sim::Error> for Error {
    fn from(error: swathe_sim::Error) -> Self {
        Self::ReadySystem(error)
    }
}
