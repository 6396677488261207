//! Ready systems for [`swathe`], written on its public API alone. Each gives the same bits at any
//! thread count and vector level.
//!
//! [`grid`] has radius and nearest queries, and vectorised sums over each point's neighbours.
//! [`boids`] is flocking, [`motion`] turns and moves things, and [`combat`] has them fight.
//! [`battle`] sets up two armies from those.

#![forbid(unsafe_code)]

pub mod battle;
pub mod boids;
pub mod combat;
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
    #[doc = include_str!("../../../docs/data-model.md")]
    struct DataModel;
    #[doc = include_str!("../../../docs/systems.md")]
    struct Systems;
    #[doc = include_str!("../../../docs/ready-systems.md")]
    struct ReadySystems;
}
