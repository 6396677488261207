//! A sample game, built on the general systems. None of them knows of it.

pub mod battle;
pub mod combat;
pub mod selection;
