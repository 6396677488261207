//! All of the crate's unsafe code, and the state that its proofs rest on. Outside it, they rely only on
//! `Entity` and `Map` being plain data with honest comparisons.
//!
//! Whatever this module hands to the rest of the crate is safe to call with any arguments: bounds,
//! types and borrows are checked here, once per loop or tile. From the bottom up:
//!
//! - one value: `reflect`, `leaf`, `descriptor`, `storage`, `guard`, `slice`, `interleaved`, `pinned`
//! - many of one type: `column`, `erased`, `values`, `stamps`
//! - the store: `ids`, `table`, `tables`, `sparse`, `registry`, `bundle`, `edges`, `store`, `bulk`, `slots`, `image`, `restart`, `lag`, `mirror`
//! - reading it: `filter`, `fetch`, `watch`, `query`, `view`, `iter`, `chunk`, `simd`, `entries`, `rows`, `lanes`, `focus`
//! - sharing it: `ledger`, `claims`, `permit`, `sweep`

#![allow(unsafe_code)]

pub mod access;
pub mod cpu;
pub mod lanes;
pub mod query;
pub mod storage;
pub mod types;
