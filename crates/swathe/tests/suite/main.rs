//! The library, through its public API.

mod by_name;
mod changes;
mod commands;
mod common;
mod everything;
mod exact;
mod ids;
mod kernels;
mod layout;
mod math;
mod mirrors;
mod misuse;
mod model;
mod observers;
mod oracle;
mod panics;
#[cfg(feature = "files")]
mod programs;
mod queries;
mod relations;
mod rollback;
#[cfg(feature = "files")]
mod saves;
#[cfg(feature = "files")]
mod scenes;
mod schedule;
mod single;
#[cfg(feature = "files")]
mod upgrades;
