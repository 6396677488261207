//! Where things are.

pub mod grid;
pub(crate) mod pose;
mod ray;
pub mod transform;

pub use pose::Pose;
pub use ray::Ray;
