//! x

#![allow(missing_docs, reason = "only the macros use it")]

mod outbox;
mod params;

pub use outbox::*;
pub use params::*;
