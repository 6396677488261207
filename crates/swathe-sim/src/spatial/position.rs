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

#[swathe::lanes]
impl Position {
    /// A place in a [flat](crate::flat) game.
    #[inline(always)]
    pub const fn from_2d(point: Vec2) -> Self {
        Self(from_ground(point))
    }

    /// The place in a flat game.
    #[inline(always)]
    pub fn to_2d(&self) -> Vec2 {
        on_ground(self.0)
    }

    /// Moves it there.
    #[inline(always)]
    pub fn set_2d(&mut self, point: Vec2) {
        (self.0.x, self.0.z) = (point.x, point.y);
    }
}

#[swathe::lanes]
impl Velocity {
    /// A velocity in a [flat](crate::flat) game.
    #[inline(always)]
    pub const fn from_2d(velocity: Vec2) -> Self {
        Self(from_ground(velocity))
    }

    /// The velocity in a flat game.
    #[inline(always)]
    pub fn to_2d(&self) -> Vec2 {
        on_ground(self.0)
    }

    /// Changes it.
    #[inline(always)]
    pub fn set_2d(&mut self, velocity: Vec2) {
        (self.0.x, self.0.z) = (velocity.x, velocity.y);
    }
}

/// The point at a height of 0 that [`on_ground`] sees there.
#[swathe::lanes]
#[inline(always)]
pub const fn from_ground(point: Vec2) -> Vec3 {
    Vec3::new(point.x, 0.0, point.y)
}

/// A point or direction as seen from above.
#[swathe::lanes]
#[inline(always)]
pub fn on_ground(vector: Vec3) -> Vec2 {
    Vec2::new(vector.x, vector.z)
}
