//! NEON, on aarch64.

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::MaybeUninit;

use super::{Vector, intrinsics};

#[derive(Clone, Copy)]
pub struct Baseline(uint32x4_t);

// SAFETY: it is four words, and NEON is part of the target.
unsafe impl Vector for Baseline {
    type Handle = ();
    const FREEZES: bool = true;

    #[inline(always)]
    fn freeze(bytes: MaybeUninit<Self>) -> Self {
        let frozen;
        // SAFETY: assembly may be given uninitialised bytes, and whatever it leaves in a register is a value.
        unsafe {
            let bytes = std::mem::transmute::<MaybeUninit<Self>, MaybeUninit<uint32x4_t>>(bytes);
            asm!("/* {0:v} */", inlateout(vreg) bytes => frozen, options(pure, nomem, nostack, preserves_flags));
        }
        Self(frozen)
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: NEON is part of the target.
        unsafe { vmaxvq_u32(self.0) != 0 }
    }

    intrinsics! {
        select(mask, yes, no) = vbslq_u32(mask, yes, no);
        and(a, b) = vandq_u32(a, b);
        or(a, b) = vorrq_u32(a, b);
        xor(a, b) = veorq_u32(a, b);
        add(a, b) = vaddq_u32(a, b);
        sub(a, b) = vsubq_u32(a, b);
        mul(a, b) = vmulq_u32(a, b);
        mul_even(a, b) = vmull_u32(vmovn_u64(a), vmovn_u64(b));
        equal(a, b) = vceqq_u32(a, b);
        less(a, b) = vcltq_s32(a, b);
        shift_left(a, b) = vshlq_u32(a, b);
        shift_right(a, b) = vshlq_u32(a, vnegq_s32(b));
        shift_right_signed(a, b) = vshlq_s32(a, vnegq_s32(b));
        leading_zeros(a) = vclzq_u32(a);
        i32_to_f32(a) = vcvtq_f32_s32(a);
        f32_to_i32(a) = vcvtq_s32_f32(a);
        add_f32(a, b) = vaddq_f32(a, b);
        sub_f32(a, b) = vsubq_f32(a, b);
        mul_f32(a, b) = vmulq_f32(a, b);
        div_f32(a, b) = vdivq_f32(a, b);
        sqrt_f32(a) = vsqrtq_f32(a);
        floor_f32(a) = vrndmq_f32(a);
        mul_add_f32(a, b, c) = vfmaq_f32(c, a, b);
        equal_f32(a, b) = vceqq_f32(a, b);
        less_f32(a, b) = vcltq_f32(a, b);
        at_most_f32(a, b) = vcleq_f32(a, b);
        add_f64(a, b) = vaddq_f64(a, b);
        sub_f64(a, b) = vsubq_f64(a, b);
        mul_f64(a, b) = vmulq_f64(a, b);
        div_f64(a, b) = vdivq_f64(a, b);
        sqrt_f64(a) = vsqrtq_f64(a);
        equal_f64(a, b) = vceqq_f64(a, b);
        less_f64(a, b) = vcltq_f64(a, b);
        at_most_f64(a, b) = vcleq_f64(a, b);
        mul_even_signed(a, b) = vmull_s32(vmovn_s64(a), vmovn_s64(b));
        f32_to_f64(a) -> [Self; 2] = [vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)];
        f64_to_f32(a, b) = vcvt_high_f32_f64(vcvt_f32_f64(a), b);
        interleave(a, b) -> [Self; 2] = [vzip1q_u32(a, b), vzip2q_u32(a, b)];
        deinterleave(a, b) -> [Self; 2] = [vuzp1q_u32(a, b), vuzp2q_u32(a, b)];
    }
}
