//! Many values: columns, archetype tables, sparse sets and entity ids, and the `Store` that keeps them in step.

mod bundle;
mod cells;
mod change_detection;
mod column;
mod device;
mod edges;
mod entities;
mod filter;
mod mirror;
mod parts;
mod query_cache;
mod registry;
mod restored_rows;
mod rows;
mod snapshot;
mod sparse_set;
mod stale_rows;
mod store;
mod table;
mod tables;
mod values;

pub use bundle::*;
pub use cells::*;
pub(in crate::raw) use change_detection::*;
pub(in crate::raw) use column::*;
pub use device::*;
pub(in crate::raw) use edges::*;
pub use entities::*;
pub use filter::*;
pub use mirror::*;
pub use parts::*;
pub use query_cache::*;
pub use registry::*;
pub(in crate::raw) use restored_rows::*;
pub use rows::*;
pub use snapshot::*;
pub(in crate::raw) use sparse_set::*;
pub(in crate::raw) use stale_rows::*;
pub use store::*;
pub use table::*;
pub(in crate::raw) use tables::*;
pub use values::*;

/// The capacity to grow to, from `capacity`, so that `needed` items fit.
///
/// Small stores double. Large ones grow by half, which wastes less.
fn grown(capacity: usize, needed: usize) -> usize {
    let step = if capacity < 4096 { capacity.max(4) } else { capacity / 2 };
    needed.max(capacity.saturating_add(step))
}
