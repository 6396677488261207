//! Shares one store among systems and threads. What may run together is checked once, when a schedule is planned.

mod access_set;
mod split_borrow;
mod store_borrow;
mod system_access;
mod tiles;

pub use access_set::*;
pub use split_borrow::*;
pub use store_borrow::*;
pub use system_access::*;
pub use tiles::*;
