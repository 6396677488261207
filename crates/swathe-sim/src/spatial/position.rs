//! A place, a velocity and a direction as plain vectors, for things that come in crowds. Y is up, and the ground is the XZ
//! plane.

use swathe::prelude::*;

/// A place in space.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Position")]
pub struct Position(pub Vec3);

/// The change of [`Position`] in a second.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Velocity")]
pub struct Velocity(pub Vec3);

/// The direction that something faces on the ground, as X and Z. Its length is 1.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Heading")]
pub struct Heading(pub Vec2);

/// A point or direction as seen from above.
#[swathe::lanes]
#[inline(always)]
pub fn on_ground(vector: Vec3) -> Vec2 {
    Vec2::new(vector.x, vector.z)
}
