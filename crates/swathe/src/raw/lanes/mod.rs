//! The unsafe part of marked kernels: values that are spread over the lanes of SIMD registers, and the loop that
//! moves rows in and out of them. `crate::lanes` builds the language on top, in safe code.

mod groups;
mod place;
mod quads;
mod transpose;
mod varying;

pub use groups::*;
pub use place::*;

pub use varying::*;
