//! The library, through its public API.

mod commands;
mod common;
mod ids;
mod kernels;
mod layout;
mod math;
mod misuse;
mod model;
mod oracle;
mod panics;
mod queries;
mod schedule;
