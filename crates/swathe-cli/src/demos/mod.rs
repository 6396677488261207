//! The scenes that are only settings of the ready systems.

pub mod crowd;
pub mod fountains;
pub mod person;
pub mod pile;
