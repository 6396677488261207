//! WebAssembly with `simd128`.

use std::arch::wasm32::*;

use super::{Vector, intrinsics};

#[derive(Clone, Copy)]
pub struct Baseline(#[allow(dead_code, reason = "read as bytes")] v128);

// SAFETY: it is four words, and `simd128` is part of the target.
unsafe impl Vector for Baseline {
    type Handle = ();
    intrinsics! {
        bits(a) -> u32 = u32::from(u32x4_bitmask(a));
        select(mask, yes, no) = v128_bitselect(yes, no, mask);
        and(a, b) = v128_and(a, b);
        or(a, b) = v128_or(a, b);
        xor(a, b) = v128_xor(a, b);
        add(a, b) = u32x4_add(a, b);
        sub(a, b) = u32x4_sub(a, b);
        mul(a, b) = u32x4_mul(a, b);
        equal(a, b) = u32x4_eq(a, b);
        less(a, b) = i32x4_lt(a, b);
        i32_to_f32(a) = f32x4_convert_i32x4(a);
        f32_to_i32(a) = i32x4_trunc_sat_f32x4(a);
        add_f32(a, b) = f32x4_add(a, b);
        sub_f32(a, b) = f32x4_sub(a, b);
        mul_f32(a, b) = f32x4_mul(a, b);
        div_f32(a, b) = f32x4_div(a, b);
        sqrt_f32(a) = f32x4_sqrt(a);
        floor_f32(a) = f32x4_floor(a);
        equal_f32(a, b) = f32x4_eq(a, b);
        less_f32(a, b) = f32x4_lt(a, b);
        at_most_f32(a, b) = f32x4_le(a, b);
        add_f64(a, b) = f64x2_add(a, b);
        sub_f64(a, b) = f64x2_sub(a, b);
        mul_f64(a, b) = f64x2_mul(a, b);
        div_f64(a, b) = f64x2_div(a, b);
        sqrt_f64(a) = f64x2_sqrt(a);
        equal_f64(a, b) = f64x2_eq(a, b);
        less_f64(a, b) = f64x2_lt(a, b);
        at_most_f64(a, b) = f64x2_le(a, b);
        interleave(a, b) -> [Self; 2] = [u32x4_shuffle::<0, 4, 1, 5>(a, b), u32x4_shuffle::<2, 6, 3, 7>(a, b)];
        deinterleave(a, b) -> [Self; 2] = [u32x4_shuffle::<0, 2, 4, 6>(a, b), u32x4_shuffle::<1, 3, 5, 7>(a, b)];
    }
}
