//! A window, a renderer and a live inspector for any [`swathe`] world.
//!
//! ```no_run
//! # use swathe::prelude::*;
//! use swathe_view::{Shape, Viewer};
//!
//! # #[derive(Component)]
//! # struct Body { position: Vec3 }
//! # let (mut world, mut schedule) = (World::new(), Schedule::new());
//! Viewer::new()
//!     .show::<&Body>(|body, canvas| canvas.draw(Shape::Sphere.model(), Affine::from_translation(body.position)))
//!     .run(&mut world, &mut schedule)?;
//! # Ok::<(), swathe_view::Error>(())
//! ```
//!
//! Start with [`Viewer`]. What is drawn, and how, is set by transient resources: [`Camera`], [`Scenery`], [`Assets`]
//! and [`Lines`].

#![forbid(unsafe_code)]

pub mod camera;
mod error;
mod gif;
mod inspector;
mod lines;
mod pick;
mod playback;
mod render;
mod scenery;
mod viewer;
mod window;

pub use self::gif::Gif;
pub use camera::Camera;
pub use error::{Error, Result};
pub use inspector::Inspector;
pub use lines::Lines;
pub use pick::pick;
pub use playback::{Edit, Playback};
pub use scenery::Scenery;
pub use swathe_assets::{
    Assets, Blend, Figure, Influence, Material, Mesh, Picture, Shape, Vertex, Wrap,
};
pub use swathe_gpu::Gpu;
pub use swathe_sim::visibility::{Canvas, Color, Model};
pub use viewer::{Frame, Viewer};
pub use {egui, wgpu};
