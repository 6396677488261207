//! All of the crate's unsafe code, and the state that its proofs rest on. Outside it, they rely only on
//! `Entity` and `Map` being plain data with honest comparisons.
//!
//! Whatever this module hands to the rest of the crate is safe to call with any arguments: bounds,
//! types and borrows are checked here, once per loop or tile. From the bottom up:
//!
//! - one value: `reflect`, `leaf`, `descriptor`, `storage`, `guard`, `slice`, `interleaved`, `pinned`
//! - many of one type: `column`, `erased`, `values`, `stamps`
//! - the store: `ids`, `table`, `tables`, `sparse`, `registry`, `bundle`, `edges`, `store`, `bulk`, `slots`, `image`, `restart`, `lag`, `mirror`
//! - reading it: `filter`, `fetch`, `watch`, `plan`, `view`, `iter`, `chunk`, `simd`, `entries`, `rows`, `lanes`, `focus`
//! - sharing it: `ledger`, `claims`, `permit`, `sweep`

#![allow(unsafe_code)]

mod bulk;
pub mod bundle;
pub mod chunk;
pub mod claims;
mod column;
pub mod descriptor;
mod edges;
pub mod entries;
pub mod erased;
pub mod fetch;
pub mod filter;
pub mod focus;
pub mod guard;
pub mod ids;
pub mod image;
pub mod interleaved;
pub mod iter;
mod lag;
pub mod lanes;
pub mod leaf;
pub mod ledger;
pub mod mirror;
pub mod permit;
pub mod pinned;
pub mod plan;
pub mod reflect;
pub mod registry;
#[cfg(feature = "files")]
mod restart;
pub mod rows;
pub mod simd;
pub mod slice;
pub mod slots;
mod sparse;
mod stamps;
pub mod storage;
pub mod store;
pub mod sweep;
pub mod table;
mod tables;
mod undone;
pub mod values;
pub mod view;
pub mod watch;

/// Ties a value to exactly `T`, so that subtyping cannot swap it for a type with other lifetimes.
type Invariant<T> = std::marker::PhantomData<fn(T) -> T>;

/// The capacity to grow to, from `capacity`, so that `needed` items fit.
///
/// Small stores double. Large ones grow by half, which wastes less.
fn grown(capacity: usize, needed: usize) -> usize {
    let step = if capacity < 4096 { capacity.max(4) } else { capacity / 2 };
    needed.max(capacity.saturating_add(step))
}
