//! All of a world's state that is not in its tables: resources, event logs, what systems keep, and the index of each
//! relationship. The first three have names that hold in any process, so that snapshots, hashes and saves find them.

mod entry;
mod event_log;
mod leases;

#[cfg(feature = "files")]
mod migrations;
mod owners;
mod pending;
mod refill;
mod registry;
mod related;
mod relation_index;

pub use entry::*;
pub use event_log::*;
pub use leases::*;
#[cfg(feature = "files")]
pub use migrations::*;
pub use owners::*;
pub use refill::*;
pub use registry::*;
pub use related::*;
pub use relation_index::*;
