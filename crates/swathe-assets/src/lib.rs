//! Meshes, materials and animated figures for [`swathe`]. It uses no graphics API, so a server or another engine's
//! renderer can load them too.
//!
//! ```no_run
//! use swathe_assets::{Assets, Figure};
//!
//! let fox = Figure::open("Fox.glb")?;
//! let models = Assets::default().add_figure(&fox);
//! println!("{} models, and the clips {:?}", models.len(), fox.rig.clips());
//! # Ok::<(), swathe_assets::Error>(())
//! ```

#![forbid(unsafe_code)]

mod catalogue;
mod error;
mod figure;
mod gltf;
mod material;
mod mesh;
mod picture;
mod shapes;
mod skin;

pub use catalogue::Assets;
pub use error::{Error, Result};
pub use figure::Figure;
pub use material::{Blend, Material, Wrap};
pub use mesh::{Mesh, Vertex};
pub use picture::Picture;
pub use shapes::Shape;
pub use skin::{BoundVertex, Influence};
pub use swathe_sim::visibility::{Color, Model};
