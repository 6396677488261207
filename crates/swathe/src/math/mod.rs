//! Maths that vectorises inside a kernel and gives the same bits on every CPU.
//!
//! Everything here is built from `+ - * /`, `sqrt`, comparisons and integer operations, which IEEE
//! 754 fixes exactly. The exception is NaN: whether a result is NaN is fixed, but not its bits.
//!
//! | In place of | Use | Because the other |
//! | --- | --- | --- |
//! | `f32::sin`, `cos`, `atan2`, `exp` | [`sin`], [`cos`], [`atan2`], [`exp`] | is a call, and differs between platforms |
//! | `glam::Quat`, `Affine3A` | [`Rot3`], [`Affine`] | is a SIMD register, and sums in another order on other CPUs |
//! | a shared generator | [`Random`] | makes results depend on the order of the calls |
//!
//! [`Vec2`], [`Vec3`] and [`IVec2`] are glam's. Their arithmetic is exact too, but their methods that take or
//! give angles call the platform's functions.

mod affine;
mod functions;
mod random;
mod rotation;
mod total;

pub use crate::bit_set::set_bits;
pub use crate::raw::cpu::Lanes;
pub use affine::Affine;
pub use functions::{atan2, cos, exp, sin, sin_cos};
pub use glam;
#[doc(no_inline)]
pub use glam::{IVec2, Vec2, Vec3};
pub use random::Random;
pub use rotation::Rot3;
pub use swathe_derive::Total;
pub use total::Total;
pub(crate) use total::{BlockSum, sum_in_order};
