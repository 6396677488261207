//! All of the crate's unsafe code, and the state that its proofs rest on.
//!
//! Whatever this module hands to the rest of the crate is safe to call with any arguments: bounds,
//! types and borrows are checked here, once per loop or tile. From the bottom up:
//!
//! - one value: `reflect`, `descriptor`, `storage`, `guard`, `slice`, `lanes`, `pinned`
//! - the store: `ids`, `column`, `table`, `registry`, `bundle`, `edges`, `store`, `slots`
//! - reading it: `filter`, `fetch`, `plan`, `view`, `iter`, `rows`, `ahead`, `simd`, `focus`
//! - sharing it: `ledger`, `claims`, `permit`, `sweep`

#![allow(unsafe_code)]

pub mod ahead;
pub mod bundle;
pub mod claims;
mod column;
pub mod descriptor;
mod edges;
pub mod fetch;
pub mod filter;
pub mod focus;
pub mod guard;
pub mod ids;
pub mod iter;
pub mod lanes;
pub mod ledger;
mod map;
pub mod permit;
pub mod pinned;
pub mod plan;
pub mod reflect;
pub mod registry;
pub mod rows;
pub mod simd;
pub mod slice;
pub mod slots;
pub mod storage;
pub mod store;
pub mod sweep;
pub mod table;
pub mod view;

/// Ties a value to exactly `T`, so that subtyping cannot swap it for a type with other lifetimes.
type Invariant<T> = std::marker::PhantomData<fn(T) -> T>;

/// The capacity to grow to, from `capacity`, so that `needed` items fit.
///
/// Small stores double. Large ones grow by half, which wastes less.
fn grown(capacity: usize, needed: usize) -> usize {
    let step = if capacity < 4096 { capacity.max(4) } else { capacity / 2 };
    needed.max(capacity.saturating_add(step))
}
