//! Links between entities, which the world keeps true in both directions.
//!
//! A relationship is a component whose first field is its target: an `Entity`, or for many-to-many a
//! `Vec<Entity>`. The entity that has it is the *source*. Targets make no tables.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! #[component(relationship)]
//! struct Likes(Vec<Entity>);
//!
//! let mut world = World::new();
//! let [tea, cake] = [(); 2].map(|()| world.spawn(()));
//! let guest = world.spawn(Likes(vec![tea]));
//! world.link::<Likes>(guest, cake)?;
//! assert!(world.related::<Likes>().sources(cake).eq([guest]));
//!
//! world.despawn(tea)?;
//! assert_eq!(world.get::<Likes>(guest)?.0, [cake]);
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! | `relationship(...)` | When a target is despawned |
//! | --- | --- |
//! | By default | The link goes. With its last link, the source loses the component |
//! | `cascade` | The source is despawned too |
//! | `restrict` | The despawn is refused |
//!
//! `acyclic` refuses links that would close a circle. A link to a dead entity is always refused. The
//! component cannot be borrowed for writing: insert a new value, or use [`World::link`](crate::World::link).

use crate::{Component, Entity};

pub use crate::raw::types::{Policy, Relationship, Rules, Targets};
pub use crate::state::{Related, Sources};

/// The parent of an entity. Children are ordered, form no circles, and are despawned with their parent.
///
/// ```
/// use swathe::prelude::*;
///
/// let mut world = World::new();
/// let car = world.spawn(());
/// let wheels = world.spawn_batch([ChildOf(car); 4]).to_vec();
/// assert!(world.related::<ChildOf>().sources(car).eq(wheels.clone()));
/// assert!(world.insert(car, ChildOf(wheels[0])).is_err());
///
/// world.despawn(car)?;
/// assert!(world.is_empty());
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "swathe::ChildOf", relationship(cascade, acyclic))]
pub struct ChildOf(pub Entity);
