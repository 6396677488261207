//! Ready systems for [`swathe`], written on its public API alone. Each gives the same bits at any
//! thread count and vector level.
//!
//! [`grid`] has radius and nearest queries, and vectorised sums over each point's neighbours.
//! [`boids`] is flocking, and [`motion`] has the components that the systems share.

#![forbid(unsafe_code)]

pub mod boids;
mod error;
pub mod grid;
pub mod motion;

pub use error::{Error, Result};

/// Runs the examples of the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../../docs/ready-systems.md")]
    struct ReadySystems;
}
