//! The parameters of marked kernels. What their lanes send ends up in the order of the rows, as a plain kernel's does.

#![allow(missing_docs, reason = "only the macros use it")]

mod outbox;
mod params;

pub use outbox::*;
pub use params::*;
