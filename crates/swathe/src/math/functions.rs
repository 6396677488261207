//! Polynomial `sin`, `cos`, `atan2` and `exp`, with no branches, tables or fused operations.
//!
//! The coefficients are minimax fits over each reduced range.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI};

/// Adding this rounds a small float to an integer, and leaves the integer in the low bits.
const ROUND: f32 = 12_582_912.0;

/// `c[0] + x * (c[1] + x * ...)`.
#[crate::lanes]
#[inline(always)]
fn polynomial<const N: usize>(x: f32, c: [f32; N]) -> f32 {
    let mut sum = c[N - 1];
    for step in 1..N {
        sum = c[N - 1 - step] + x * sum;
    }
    sum
}

/// The sine and the cosine of `x` radians.
///
/// Each is within 1.2e-7 of the true value for `|x|` up to 10,000, and within 2e-6 up to 100,000.
/// Beyond that the error grows with `x`, so wrap angles that keep growing. A finite `x` always gives
/// results from -1 to 1, and any other gives NaN.
///
/// ```
/// let (sin, cos) = swathe::math::sin_cos(0.5);
/// assert!((sin - 0.479_425_54).abs() < 1e-7 && (cos - 0.877_582_56).abs() < 1e-7);
/// ```
#[crate::lanes]
#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    // A quarter turn in three parts. The first two are short, so their multiples are exact.
    const HIGH: f32 = 201.0 / 128.0;
    const MIDDLE: f32 = 2029.0 / 4_194_304.0;
    const LOW: f32 = (std::f64::consts::FRAC_PI_2 - HIGH as f64 - MIDDLE as f64) as f32;

    let shifted = x * FRAC_2_PI + ROUND;
    let (quarters, quadrant) = (shifted - ROUND, shifted.to_bits());
    let r = x - quarters * HIGH - quarters * MIDDLE - quarters * LOW;
    // Only a huge `x` gets past this. `x - x` makes an infinity NaN.
    #[allow(clippy::eq_op)]
    let r = if r.abs() <= 1.0 { r } else { x - x };

    let z = r * r;
    let sin = r + r * z * polynomial(z, [-1.6666654e-1, 8.33209e-3, -1.950524e-4]);
    let cos = 1.0 + z * polynomial(z, [-0.5, 4.1666646e-2, -1.3887251e-3, 2.4424924e-5]);
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let flip = |value: f32, quadrant: u32| f32::from_bits(value.to_bits() ^ ((quadrant & 2) << 30));
    (flip(sin, quadrant), flip(cos, quadrant.wrapping_add(1)))
}

/// The sine of `x` radians, with the error of [`sin_cos`].
#[crate::lanes]
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    sin_cos(x).0
}

/// The cosine of `x` radians, with the error of [`sin_cos`].
#[crate::lanes]
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    sin_cos(x).1
}

/// The angle of the point `(x, y)`, from -π to π, within 4e-7 of the true value.
///
/// Zeros, infinities and NaN are treated as `f32::atan2` treats them.
#[crate::lanes]
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let (across, up) = (x.abs(), y.abs());
    let steep = up > across;
    let t = (if steep { across } else { up }) / (if steep { up } else { across });
    let z = t * t;
    let angle = t + t
        * z
        * polynomial(
            z,
            [
                -3.3333153e-1,
                1.9993773e-1,
                -1.4211056e-1,
                1.06660046e-1,
                -7.552215e-2,
                4.3211862e-2,
                -1.6367929e-2,
                2.9206923e-3,
            ],
        );
    // Equal sides may be two zeros or two infinities, whose ratio is NaN.
    let angle = if up == across { if up == 0.0 { 0.0 } else { FRAC_PI_4 } } else { angle };
    let angle = if steep { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

/// `e` to the power `x`, with a relative error below 1.5e-7 wherever the result is a normal float.
///
/// It overflows to infinity and underflows gradually to zero.
#[crate::lanes]
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // The logarithm of 2 in two parts. The first is short, so its multiples are exact.
    const HIGH: f32 = 355.0 / 512.0;
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;

    let x = x.clamp(-105.0, 89.0);
    let shifted = x * LOG2_E + ROUND;
    let doublings = shifted - ROUND;
    let r = x - doublings * HIGH - doublings * LOW;
    let small = 1.0
        + (r + r
            * r
            * polynomial(r, [4.9999994e-1, 1.666652e-1, 4.1668396e-2, 8.368797e-3, 1.3814433e-3]));

    // In two steps, since the whole power of two may not be a normal float.
    let doublings = shifted.to_bits().wrapping_sub(ROUND.to_bits()) as i32;
    let power = |exponent: i32| f32::from_bits((exponent.wrapping_add(127) as u32 & 0xff) << 23);
    small * power(doublings >> 1) * power(doublings - (doublings >> 1))
}
