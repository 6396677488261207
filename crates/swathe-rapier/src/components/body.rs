//! A rigid body, and the optional components that say how it moves. Vectors are in the world's axes.

use swathe::prelude::*;
use swathe_sim::transform::Transform;

/// Makes one body of the [`Collider`](crate::Collider)s on an entity and on its descendants, down to the next body.
///
/// Writing its place teleports it, except as `KinematicPositionBased` says.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(
    name = "swathe::rapier::RigidBody",
    require(Transform, LinearVelocity, AngularVelocity)
)]
pub enum RigidBody {
    /// Gravity, forces, contacts and joints move it, if it has a mass.
    #[default]
    Dynamic,
    /// It stays where it is put.
    Fixed,
    /// It travels within a tick to where it is put, and pushes and carries what it meets.
    KinematicPositionBased,
    /// It travels at its velocities, and pushes and carries what it meets.
    KinematicVelocityBased,
}

/// The velocity of a body's centre of mass. Each step reads and writes it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::LinearVelocity")]
pub struct LinearVelocity(pub Vec3);

/// The axis that a body turns about, times the radians in a second. Each step reads and writes it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::AngularVelocity")]
pub struct AngularVelocity(pub Vec3);

/// Acts on a body in every tick, and keeps it awake unless it is zero.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::ExternalForce")]
pub struct ExternalForce {
    /// At the centre of mass.
    pub force: Vec3,
    /// About the centre of mass.
    pub torque: Vec3,
}

/// Acts on a body once. The step then sets it to zero.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::ExternalImpulse")]
pub struct ExternalImpulse {
    /// At the centre of mass.
    pub impulse: Vec3,
    /// About the centre of mass.
    pub torque_impulse: Vec3,
}

/// Slows a body as air would. At 1, it loses about two thirds of its speed in a second.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::Damping")]
pub struct Damping {
    /// For its [`LinearVelocity`].
    pub linear: f32,
    /// For its [`AngularVelocity`].
    pub angular: f32,
}

/// Multiplies the gravity on a body.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::rapier::GravityScale")]
pub struct GravityScale(pub f32);

/// Mass that a body has besides that of its colliders.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::AdditionalMass")]
pub struct AdditionalMass(pub f32);

/// The world's axes, as X, Y and Z, on which no force or contact moves a body.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "swathe::rapier::LockedAxes")]
pub struct LockedAxes {
    /// Those that it is not moved along.
    pub translation: [bool; 3],
    /// Those that it is not turned about.
    pub rotation: [bool; 3],
}

impl LockedAxes {
    /// It is not turned at all.
    pub const ROTATION_LOCKED: Self = Self { translation: [false; 3], rotation: [true; 3] };
}

/// Keeps a fast body from passing through other bodies. None passes through what is fixed, even without this.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "swathe::rapier::Ccd")]
pub struct Ccd;

/// Keeps a body awake, however slowly it moves.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "swathe::rapier::SleepingDisabled")]
pub struct SleepingDisabled;
