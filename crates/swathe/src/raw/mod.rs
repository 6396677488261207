//! All of the crate's unsafe code, and the state that its proofs rest on.
//!
//! Whatever it hands to the rest of the crate is safe to call with any arguments: bounds, types and borrows are checked
//! here, once for each loop or tile. Of safe code, the proofs trust only `Entity`, the module `bit_set`, `executor::lock`
//! and the hash maps.
//! From the bottom up, its layers are `cpu`, `types`, `storage`, `query`, `lanes` and `access`.

#![allow(unsafe_code)]

pub mod access;
pub mod cpu;
pub mod lanes;
pub mod query;
pub mod storage;
pub mod types;
