//! x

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
