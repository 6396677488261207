//! The unsafe part of marked kernels: values that are spread over the lanes of SIMD registers, and the loop that
//! moves rows in and out of them. `crate::lanes` builds the language on top, in safe code.

mod encoding;
mod groups;
mod outline;
mod place;
mod quads;
mod recorded;
mod remote;
mod transpose;
mod varying;

pub use groups::*;
pub use outline::*;
pub use place::*;
pub use recorded::*;
pub use remote::*;
pub use varying::*;
