//! The library, through its public API.

mod common;
mod ids;
mod kernels;
mod layout;
mod math;
mod misuse;
mod model;
mod panics;
mod queries;
