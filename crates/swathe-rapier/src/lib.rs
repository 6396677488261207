//! [Rapier](https://rapier.rs)'s 3D rigid bodies, joints and meshes as state of a [`swathe`] world: they roll back, hash and
//! save with the rest of it.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_rapier::{Collider, RapierContext, RigidBody};
//! use swathe_sim::transform::Transform;
//!
//! let mut world = World::new();
//! world.insert_resource(Time::fixed(60));
//! world.insert_resource(RapierContext::default());
//! world.spawn(Collider::cuboid(9.0, 0.5, 9.0));
//! let ball = world.spawn((RigidBody::Dynamic, Collider::ball(0.5), Transform::from_translation(Vec3::Y * 3.0)));
//!
//! let mut schedule = Schedule::new().add(swathe_rapier::systems());
//! for _ in 0..120 {
//!     schedule.run(&mut world)?;
//! }
//! assert!((world.get::<Transform>(ball)?.translation.y - 1.0).abs() < 0.01);
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! Start with [`RigidBody`], [`Collider`], [`Joint`], [`KinematicCharacterController`] and [`RapierContext`].

// Each module imports only from those that are named before it here:
// check, components, place, shape, engine, packed, context, queries, read, write, events, threads, step.
mod check;
mod components;
mod context;
mod engine;
mod events;
mod packed;
mod place;
mod queries;
mod read;
mod shape;
mod step;
mod threads;
mod write;

pub use components::*;
pub use context::RapierContext;
pub use events::{CollisionEnded, CollisionStarted};
pub use queries::{Contact, Hit, QueryFilter};
pub use step::{rebuild, systems};

/// Makes a world know every component and resource of this crate, so that it can read saves and scenes of them. Call
/// [`swathe_sim::register`] too, for the `Transform`s.
pub fn register(world: &mut swathe::World) -> swathe::Result {
    macro_rules! each { ($($component:ty),+) => { $(world.register::<$component>()?;)+ }; }
    each!(RigidBody, LinearVelocity, AngularVelocity, ExternalForce, ExternalImpulse, Damping);
    each!(GravityScale, AdditionalMass, LockedAxes, Ccd, SleepingDisabled);
    each!(Collider, Friction, Restitution, ColliderDensity, Sensor, CollisionGroups, Joint);
    each!(
        KinematicCharacterController,
        KinematicCharacterControllerOutput,
        swathe::relation::ChildOf
    );
    world.register_resource::<RapierContext>();
    world.register_resource::<RapierConfiguration>();
    Ok(())
}

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rapier.md")]
struct Manual;
