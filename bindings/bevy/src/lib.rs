//! Runs a [Swathe](swathe) world inside Bevy, and draws its entities with no Bevy entity for each.
//!
//! Add [`SwathePlugin`], and insert a [`Simulation`] when a game starts. The manual's page on Bevy has a whole program.
//!
//! | To | Use |
//! | --- | --- |
//! | Give a tick its input | [`Simulation::set_input`], [`Simulation::send`] |
//! | Hear of its events | [`SwatheAppExt::add_swathe_event`], [`FromSwathe`] |
//! | Draw sprites | [`AtlasSprite`], [`SpriteSheets`] |
//! | Draw meshes | The feature `meshes`, and `Models` |
//! | Keep an entity on both sides | [`SwatheAppExt::link`], [`Link`] |
//! | Find what was clicked | [`Picker`] |
//! | Go back in time | [`Simulation::with_history`], [`Simulation::rewind`], [`Simulation::set_input_at`] |

mod error;
mod link;
#[cfg(feature = "meshes")]
mod meshes;
mod picking;
mod plugin;
mod simulation;
mod sprites;

pub use error::{Error, Result};
pub use link::Link;
#[cfg(feature = "meshes")]
pub use meshes::Models;
pub use picking::Picker;
pub use plugin::{SwatheAppExt, SwathePlugin, SwatheSystems};
pub use simulation::{FromSwathe, Simulation};
pub use sprites::{AtlasSprite, SpriteSheet, SpriteSheets};

/// What the Bevy side of a game needs. No name in it is in Bevy's prelude.
pub mod prelude {
    #[cfg(feature = "meshes")]
    pub use crate::Models;
    pub use crate::{
        AtlasSprite, FromSwathe, Link, Picker, Simulation, SpriteSheet, SpriteSheets, SwatheAppExt,
        SwathePlugin, SwatheSystems,
    };
}

/// Runs the examples of the manual as tests.
#[cfg(all(doctest, feature = "meshes", feature = "sprites"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
