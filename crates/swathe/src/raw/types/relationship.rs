//! What makes a component a relationship: a first field that holds its targets, and the rules for them.

use super::Component;
use crate::Entity;

/// A component with `#[component(relationship)]`. See the [module](crate::relation).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relationship",
    note = "add `#[component(relationship)]` to a struct whose first field is an `Entity` or a `Vec<Entity>`"
)]
pub trait Relationship: Component {}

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
