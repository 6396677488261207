//! Ready systems for [`swathe`], written on its public API alone. Each gives the same bits at any
//! thread count and vector level.
//!
//! - [`grid`]: radius and nearest queries, and vectorised sums over each point's neighbours
//! - [`boids`]: flocking
//! - [`motion`]: the components that the systems share

#![forbid(unsafe_code)]

pub mod boids;
mod error;
pub mod grid;
pub mod motion;

pub use error::{Error, Result};
