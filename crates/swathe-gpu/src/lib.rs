//! Systems that run on the GPU, over the components of a [`swathe`] world and in its schedule.
//!
//! ```no_run
//! use swathe::prelude::*;
//! use swathe_gpu::{Compute, Gpu};
//!
//! #[derive(Component)]
//! struct Body { position: Vec3, velocity: Vec3 }
//!
//! let fly = Compute::new("fly")
//!     .write::<Body>("body")
//!     .resource::<Time>("time")
//!     .body("body.position += body.velocity * time.dt;");
//!
//! let mut world = World::new();
//! world.insert_resource(Gpu::new()?);
//! world.insert_resource(Time::fixed(4));
//! let ball = world.spawn(Body { position: Vec3::ZERO, velocity: Vec3::X });
//! Schedule::new().add(fly).run(&mut world)?;
//! assert_eq!(world.get::<Body>(ball)?.position.x, 0.25);
//! # Ok::<(), swathe_gpu::Error>(())
//! ```
//!
//! Start with [`Compute`] and [`Gpu`]. Floats on a GPU are outside Swathe's promise of equal bits.

#![forbid(unsafe_code)]

pub mod boids;
mod column;
mod compute;
mod device;
mod error;
mod grid;
pub mod particles;
mod run;
mod shader;
mod stream;

pub use compute::Compute;
pub use device::Gpu;
pub use error::{Error, Result};
pub use grid::Grid;
pub use stream::Stream;
pub use wgpu;
