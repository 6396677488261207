//! The scenes that are only settings of the ready systems.

pub mod fountains;
pub mod pile;
