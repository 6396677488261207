//! Reads the tables: what a query can ask for, which rows match, and the loops and iterators over them.
//!
//! A query gives out a row at most once at a time, so its references never alias.

mod chunk;
mod data;
mod entry_points;
mod filters;
mod iter;
mod pointers;
mod row_filters;
mod row_loop;
mod view;

pub use chunk::*;
pub use data::*;
pub use entry_points::*;
pub use filters::*;
pub use iter::*;
pub use pointers::*;
pub use row_filters::*;
pub use row_loop::*;
pub use view::*;
