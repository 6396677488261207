//! The unsafe floor of marked kernels: SIMD registers, values that are spread over their lanes, and the loop that
//! moves rows in and out of them. `crate::lanes` builds the language on top, in safe code.

pub mod groups;
pub mod place;
mod transpose;
pub mod varying;
pub mod vector;
