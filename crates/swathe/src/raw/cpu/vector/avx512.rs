//! AVX-512. Its comparisons give a bit for each lane, which is widened to a mask here, and LLVM undoes that where the mask is used.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::{Vector, intrinsics};

/// It is named only by the entry of a loop that is compiled for [`Simd::Avx512`](crate::Simd::Avx512).
#[derive(Clone, Copy)]
pub struct Avx512(#[allow(dead_code, reason = "read as bytes")] __m512i);

/// Assembly can only name a 512-bit register in a function that is compiled for one.
#[inline]
#[target_feature(enable = "avx512f")]
fn freeze(bytes: MaybeUninit<__m512i>) -> __m512i {
    let frozen;
    // SAFETY: assembly may be given uninitialised bytes, and whatever it leaves in a register is a value.
    unsafe {
        asm!("/* {0} */", inlateout(zmm_reg) bytes => frozen, options(pure, nomem, nostack, preserves_flags));
    }
    frozen
}

/// Lanes out of two registers, of which the second has the numbers from 16 on.
macro_rules! pick {
    ($a:ident $b:ident: $($lane:literal)+) => {
        _mm512_permutex2var_epi32($a, _mm512_setr_epi32($($lane),+), $b)
    };
}

// SAFETY: it is sixteen words, and is only named where the CPU has AVX-512 F, BW, DQ and VL, and FMA.
unsafe impl Vector for Avx512 {
    type Handle = ();
    const FREEZES: bool = true;

    #[inline(always)]
    fn freeze(bytes: MaybeUninit<Self>) -> Self {
        // SAFETY: the CPU has AVX-512, and both types are 64 bytes of any kind.
        Self(unsafe {
            freeze(std::mem::transmute::<MaybeUninit<Self>, MaybeUninit<__m512i>>(bytes))
        })
    }

    #[inline(always)]
    unsafe fn read_small<T>(from: *const T) -> Self {
        // SAFETY: the CPU has AVX-512, and each reads sixteen `T`s.
        Self(unsafe {
            if const { size_of::<T>() == 1 } {
                _mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast()))
            } else {
                _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast()))
            }
        })
    }

    #[inline(always)]
    unsafe fn write_small<T>(self, to: *mut T) {
        // SAFETY: the CPU has AVX-512, and each writes sixteen `T`s.
        unsafe {
            if const { size_of::<T>() == 1 } {
                _mm_storeu_si128(to.cast(), _mm512_cvtepi32_epi8(self.0));
            } else {
                _mm256_storeu_si256(to.cast(), _mm512_cvtepi32_epi16(self.0));
            }
        }
    }

    #[inline(always)]
    unsafe fn read_quads(address: impl Fn(usize) -> *const u32) -> [Self; 4] {
        macro_rules! four {
            ($lane:literal) => {{
                let front = _mm256_loadu2_m128i(address($lane + 4).cast(), address($lane).cast());
                let back =
                    _mm256_loadu2_m128i(address($lane + 12).cast(), address($lane + 8).cast());
                _mm512_inserti64x4::<1>(_mm512_castsi256_si512(front), back)
            }};
        }
        // SAFETY: the CPU has AVX-512, and each quarter of a register is one lane's 16 bytes.
        unsafe {
            let (a, b, c, d) = (four!(0), four!(1), four!(2), four!(3));
            let (front, back) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
            let (next, last) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
            [
                Self(_mm512_unpacklo_epi64(front, next)),
                Self(_mm512_unpackhi_epi64(front, next)),
                Self(_mm512_unpacklo_epi64(back, last)),
                Self(_mm512_unpackhi_epi64(back, last)),
            ]
        }
    }

    intrinsics! {
        bits(a) -> u32 = u32::from(_mm512_movepi32_mask(a));
        select(mask, yes, no) = _mm512_mask_blend_ps(_mm512_movepi32_mask(mask), no, yes);
        and(a, b) = _mm512_and_si512(a, b);
        or(a, b) = _mm512_or_si512(a, b);
        xor(a, b) = _mm512_xor_si512(a, b);
        add(a, b) = _mm512_add_epi32(a, b);
        sub(a, b) = _mm512_sub_epi32(a, b);
        mul(a, b) = _mm512_mullo_epi32(a, b);
        mul_even(a, b) = _mm512_mul_epu32(a, b);
        mul_even_signed(a, b) = _mm512_mul_epi32(a, b);
        equal(a, b) = _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
        less(a, b) = _mm512_movm_epi32(_mm512_cmplt_epi32_mask(a, b));
        below(a, b) = _mm512_movm_epi32(_mm512_cmplt_epu32_mask(a, b));
        shift_left(a, b) = _mm512_sllv_epi32(a, b);
        shift_right(a, b) = _mm512_srlv_epi32(a, b);
        shift_right_signed(a, b) = _mm512_srav_epi32(a, b);
        i32_to_f32(a) = _mm512_cvtepi32_ps(a);
        f32_to_i32(a) = _mm512_cvttps_epi32(a);
        add_f32(a, b) = _mm512_add_ps(a, b);
        sub_f32(a, b) = _mm512_sub_ps(a, b);
        mul_f32(a, b) = _mm512_mul_ps(a, b);
        div_f32(a, b) = _mm512_div_ps(a, b);
        sqrt_f32(a) = _mm512_sqrt_ps(a);
        floor_f32(a) = _mm512_roundscale_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(a);
        mul_add_f32(a, b, c) = _mm512_fmadd_ps(a, b, c);
        equal_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b));
        less_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b));
        at_most_f32(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b));
        add_f64(a, b) = _mm512_add_pd(a, b);
        sub_f64(a, b) = _mm512_sub_pd(a, b);
        mul_f64(a, b) = _mm512_mul_pd(a, b);
        div_f64(a, b) = _mm512_div_pd(a, b);
        sqrt_f64(a) = _mm512_sqrt_pd(a);
        equal_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b));
        less_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b));
        at_most_f64(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(a, b));
        i32_to_f64(a) -> [Self; 2] = [_mm512_cvtepi32_pd(_mm512_castsi512_si256(a)), _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64::<1>(a))];
        f32_to_f64(a) -> [Self; 2] = [_mm512_cvtps_pd(_mm512_castps512_ps256(a)), _mm512_cvtps_pd(_mm512_extractf32x8_ps::<1>(a))];
        f64_to_i32(a, b) = _mm512_inserti64x4::<1>(_mm512_castsi256_si512(_mm512_cvttpd_epi32(a)), _mm512_cvttpd_epi32(b));
        f64_to_f32(a, b) = _mm512_insertf32x8::<1>(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b));
        zip(a, b) -> [Self; 2] = [_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)];
        unzip(a, b) -> [Self; 2] = [_mm512_shuffle_ps::<0x88>(a, b), _mm512_shuffle_ps::<0xdd>(a, b)];
        interleave(a, b) -> [Self; 2] = [
            pick!(a b: 0 16 1 17 2 18 3 19 4 20 5 21 6 22 7 23),
            pick!(a b: 8 24 9 25 10 26 11 27 12 28 13 29 14 30 15 31),
        ];
        deinterleave(a, b) -> [Self; 2] = [
            pick!(a b: 0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30),
            pick!(a b: 1 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31),
        ];
    }
}
