//! What the CPU offers: SIMD levels and registers, and prefetching. No result depends on which of them are there.

mod interleaved;
mod prefetch;
mod simd;
mod vector;

pub use interleaved::*;
pub use prefetch::*;
pub use simd::*;
pub use vector::*;
