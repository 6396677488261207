//! x

mod interleaved;
mod prefetch;
mod simd;
mod vector;

pub use interleaved::*;
pub use prefetch::*;
pub use simd::*;
pub use vector::*;
