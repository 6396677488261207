//! The library, through its public API.

mod by_name;
mod caches;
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
mod order;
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
mod threads;
#[cfg(feature = "files")]
mod upgrades;
