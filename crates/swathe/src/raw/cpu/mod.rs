//! What the CPU offers: SIMD levels and registers, prefetching, and other cores. No result depends on which of them are there.

#[cfg(feature = "parallel")]
mod board;
mod interleaved;
mod prefetch;
mod simd;
mod vector;

#[cfg(feature = "parallel")]
pub use board::Board;
pub use interleaved::*;
pub use prefetch::*;
pub use simd::*;
pub use vector::*;
