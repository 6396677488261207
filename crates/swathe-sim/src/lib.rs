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

/// Makes a world know every component and resource of this crate, so that it can read saves and scenes of them.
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
    components!(selection::Selected, selection::Sent, Owner);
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
    world.register_resource::<swathe::Time>();
    world.register_resource::<boids::Flock>();
    world.register_resource::<Roster>();
    world.register_resource::<battle::Battle>();
    world.register_resource::<battle::Barriers>();
    world.register_resource::<battle::Strength>();
    Ok(())
}

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../../docs/lanes.md")]
    struct Lanes;
    #[doc = include_str!("../../../docs/thinking.md")]
    struct Thinking;
    #[doc = include_str!("../../../docs/coming-from.md")]
    struct ComingFrom;
    #[doc = include_str!("../../../docs/determinism.md")]
    struct Determinism;
    #[doc = include_str!("../../../docs/rollback.md")]
    struct Rollback;
    #[doc = include_str!("../../../docs/files.md")]
    struct Files;
    #[doc = include_str!("../../../docs/data-model.md")]
    struct DataModel;
    #[doc = include_str!("../../../docs/systems.md")]
    struct Systems;
    #[doc = include_str!("../../../docs/ready-systems.md")]
    struct ReadySystems;
    #[doc = include_str!("../../../docs/neighbours.md")]
    struct Neighbours;
    #[doc = include_str!("../../../docs/flat.md")]
    struct Flat;
    #[doc = include_str!("../../../docs/collision.md")]
    struct Collision;
    #[doc = include_str!("../../../docs/paths.md")]
    struct Paths;
}
