//! Where things are and how they move.

use swathe::prelude::*;

/// A place in space.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Position")]
pub struct Position(pub Vec3);

/// The change of [`Position`] in a second.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Velocity")]
pub struct Velocity(pub Vec3);
