//! Ready systems for [`swathe`], written on its public API alone. Each gives the same bits at any
//! thread count and vector level.
//!
//! [`spatial`] says where things are, with the [`transform`] hierarchy and the index of what is [`Nearby`](spatial::Nearby). On it stand [`boids`],
//! [`collision`], [`motion`], [`path`], [`visibility`], [`particles`] and [`animation`], and [`input`] holds the keyboard and
//! the mouse. [`flat`] has all of them in `Vec2`s. [`combat`], [`battle`] and [`selection`] are a sample game, which nothing else needs.

#![forbid(unsafe_code)]

pub mod animation;
pub mod boids;
mod by_name;
pub mod collision;
mod error;
mod flags;
pub mod flat;
mod game;
pub mod input;
pub mod motion;
mod owner;
pub mod particles;
pub mod path;
pub mod spatial;
pub mod visibility;

pub use by_name::systems_named;
pub use error::{Error, Result};
pub use game::{battle, combat, selection};
pub use owner::Owner;
pub use spatial::{Pose, Ray, grid, transform};

/// All of [`swathe::prelude`], the modules of the ready systems, and the types that most programs name.
pub mod prelude {
    pub use swathe::prelude::*;

    pub use crate::collision::{Body, Collider, Collisions, Entered, Left, Physics};
    pub use crate::input::{Button, Input};
    pub use crate::path::{Agent, FlowField, Map};
    pub use crate::spatial::{
        GlobalTransform, Heading, Nearby, Position, Ray, Transform, Velocity,
    };
    pub use crate::visibility::{Color, Model};
    pub use crate::{
        animation, boids, collision, flat, input, motion, particles, path, spatial, transform,
        visibility,
    };
}

/// Makes a world know every component and resource of this crate by name, as scenes need. A load finds them by itself.
pub fn register(world: &mut swathe::World) -> swathe::Result {
    use combat::*;
    use motion::*;
    macro_rules! components { ($($component:ty),+) => { $(world.register::<$component>()?;)+ }; }
    components!(Position, Velocity, Heading, Goal, Walker, boids::Boid);
    components!(Team, Health, Sight, Target, Orders, Weapon, Projectile, Harms, Heals);
    components!(
        transform::Transform,
        transform::GlobalTransform,
        transform::Smooth,
        visibility::Model,
        visibility::Hidden
    );
    components!(selection::Selected, selection::Sent, battle::Hunt, Owner);
    components!(
        particles::Particle,
        particles::Fade,
        particles::Emitter,
        particles::Attractor,
        particles::Deflector
    );
    components!(
        collision::Collider,
        collision::Body,
        collision::Proximity,
        path::Agent,
        path::Route,
        path::FlowField,
        path::Follow,
        path::Chase
    );
    components!(animation::Player, animation::Attached, animation::Throttle);
    world.register_resource::<animation::Rigs>();
    world.register_resource::<particles::Air>();
    world.register_resource::<particles::Expired>();
    world.register_resource::<collision::Collisions>();
    world.register_resource::<collision::Physics>();
    world.register_resource::<path::Map>();
    world.register_resource::<path::Planner>();
    world.register_resource::<input::Input>();
    world.register_resource::<input::Recording>();
    world.register_resource::<swathe::Time>();
    world.register_resource::<boids::Flock>();
    world.register_resource::<Roster>();
    world.register_resource::<battle::Battle>();
    world.register_resource::<battle::Barriers>();
    world.register_resource::<battle::Strength>();
    Ok(())
}
