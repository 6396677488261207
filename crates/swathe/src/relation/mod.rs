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
//! component cannot be borrowed for writing: insert a new value, or use [`World::link`].

mod links;
mod lists;
mod related;

pub(crate) use lists::{Relation, Relations};
pub use related::{Related, Sources};

#[cfg(doc)]
use crate::World;
use crate::{Component, Entity};

/// A component with `#[component(relationship)]`. See the [module](self).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relationship",
    note = "add `#[component(relationship)]` to a struct whose first field is an `Entity` or a `Vec<Entity>`"
)]
pub trait Relationship: Component {}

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

/// What becomes of a source when its target is despawned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// It loses the link.
    #[default]
    Unlink,
    /// It is despawned too.
    Cascade,
    /// The despawn is refused.
    Restrict,
}

/// The rules of a relationship.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rules {
    /// What becomes of a source when its target is despawned.
    pub policy: Policy,
    /// Whether circles are refused.
    pub acyclic: bool,
}

impl Rules {
    /// Rules with these fields.
    pub const fn new(policy: Policy, acyclic: bool) -> Self {
        Self { policy, acyclic }
    }
}

/// The first field of a relationship.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "the first field of a relationship cannot be `{Self}`",
    note = "make it an `Entity`, or a `Vec<Entity>` for many-to-many"
)]
pub trait Targets {
    fn targets(&self) -> &[Entity];
}

impl Targets for Entity {
    #[inline]
    fn targets(&self) -> &[Entity] {
        std::slice::from_ref(self)
    }
}

impl Targets for Vec<Entity> {
    #[inline]
    fn targets(&self) -> &[Entity] {
        self
    }
}
