//! Systems that run on the GPU, over the components of a [`swathe`] world and in its schedule.
//!
//! ```no_run
//! use swathe::prelude::*;
//! use swathe_gpu::{Gpu, OnGpu};
//!
//! #[derive(Component)]
//! struct Body { position: Vec3, velocity: Vec3 }
//!
//! #[kernel(lanes)]
//! fn fly(body: &mut Body, time: Res<Time>) {
//!     body.position += body.velocity * time.dt;
//! }
//!
//! let mut world = World::new();
//! world.insert_resource(Gpu::new()?);
//! world.insert_resource(Time::fixed(4));
//! let ball = world.spawn(Body { position: Vec3::ZERO, velocity: Vec3::X });
//! Schedule::new().add(fly.on_gpu()).run(&mut world)?;
//! assert_eq!(world.get::<Body>(ball)?.position.x, 0.25);
//! # Ok::<(), swathe_gpu::Error>(())
//! ```
//!
//! Start with [`OnGpu`] and [`Gpu`]. [`Compute`] takes a body in WGSL. Floats on a GPU are outside Swathe's promise of equal bits.

#![forbid(unsafe_code)]

pub mod boids;
mod column;
mod compute;
mod device;
mod error;
mod grid;
mod kernel;
pub mod particles;
mod run;
mod shader;
mod span;
mod stream;

pub use compute::Compute;
pub use device::Gpu;
pub use error::{Error, Result};
pub use grid::Grid;
pub use kernel::{OnGpu, wgsl};
pub use stream::Stream;
pub use wgpu;
