//! Where things are. All the other ready systems build on this, and place an entity by one rule:
//!
//! - Its [`Transform`] is relative to its parent, or without one to the world.
//! - A [`Position`] overrides that transform's translation. Without a transform, it is in the world.
//! - An entity with neither is where its parent is.
//!
//! [`pose`] applies the rule to the present values, so it does not matter which systems have run.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::spatial::{self, Position, Transform};
//!
//! let mut world = World::new();
//! let cart = world.spawn(Position(Vec3::X));
//! let lamp = world.spawn((Transform::from_translation(Vec3::Y), ChildOf(cart)));
//! assert_eq!(spatial::pose(&world.query_ref(), lamp).position, Vec3::new(1.0, 1.0, 0.0));
//! ```

pub mod grid;
mod index;
pub(crate) mod numbers;
mod order;
pub(crate) mod place;
mod position;
mod ray;
mod sample;
pub mod transform;

pub use index::{InSpace, IndexOf, Locator, Near, Nearby, OnGround, SpatialIndex};
pub use order::sort_by_place;
pub use place::{Place, Pose, pose};
pub use position::{Heading, Position, Velocity, from_ground, on_ground};
pub use ray::Ray;
pub use transform::{GlobalTransform, Transform};
