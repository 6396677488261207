//! SSE2, which every x86-64 CPU has, and AVX2.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::{SIGN, Vector, intrinsics};

#[derive(Clone, Copy)]
pub struct Baseline(#[allow(dead_code, reason = "read as bytes")] __m128i);

/// It is named only by the entry of a loop that is compiled for [`Simd::Avx2`](crate::Simd::Avx2).
#[derive(Clone, Copy)]
pub struct Avx2(#[allow(dead_code, reason = "read as bytes")] __m256i);

// SAFETY: it is four words, and SSE2 is part of the target.
unsafe impl Vector for Baseline {
    type Handle = ();
    const FREEZES: bool = true;

    #[inline(always)]
    fn freeze(bytes: MaybeUninit<Self>) -> Self {
        let frozen;
        // SAFETY: assembly may be given uninitialised bytes, and whatever it leaves in a register is a value.
        unsafe {
            let bytes = std::mem::transmute::<MaybeUninit<Self>, MaybeUninit<__m128i>>(bytes);
            asm!("/* {0} */", inlateout(xmm_reg) bytes => frozen, options(pure, nomem, nostack, preserves_flags));
        }
        Self(frozen)
    }

    /// SSE2 cannot round. Adding 2²³ does, to nearest, and a float that large is whole already.
    #[inline(always)]
    fn floor_f32(self) -> Self {
        let (sign, large) = (self.and(Self::splat(SIGN)), Self::splat(8_388_608f32.to_bits()));
        let nearest = self.xor(sign).add_f32(large).sub_f32(large).or(sign);
        let floor = nearest.sub_f32(self.less_f32(nearest).and(Self::splat(1f32.to_bits())));
        self.xor(sign).less_f32(large).select(floor, self)
    }

    intrinsics! {
        bits(a) -> u32 = _mm_movemask_ps(a).cast_unsigned();
        and(a, b) = _mm_and_si128(a, b);
        or(a, b) = _mm_or_si128(a, b);
        xor(a, b) = _mm_xor_si128(a, b);
        add(a, b) = _mm_add_epi32(a, b);
        sub(a, b) = _mm_sub_epi32(a, b);
        mul_even(a, b) = _mm_mul_epu32(a, b);
        equal(a, b) = _mm_cmpeq_epi32(a, b);
        less(a, b) = _mm_cmpgt_epi32(b, a);
        i32_to_f32(a) = _mm_cvtepi32_ps(a);
        f32_to_i32(a) = _mm_cvttps_epi32(a);
        add_f32(a, b) = _mm_add_ps(a, b);
        sub_f32(a, b) = _mm_sub_ps(a, b);
        mul_f32(a, b) = _mm_mul_ps(a, b);
        div_f32(a, b) = _mm_div_ps(a, b);
        sqrt_f32(a) = _mm_sqrt_ps(a);
        equal_f32(a, b) = _mm_cmpeq_ps(a, b);
        less_f32(a, b) = _mm_cmplt_ps(a, b);
        at_most_f32(a, b) = _mm_cmple_ps(a, b);
        add_f64(a, b) = _mm_add_pd(a, b);
        sub_f64(a, b) = _mm_sub_pd(a, b);
        mul_f64(a, b) = _mm_mul_pd(a, b);
        div_f64(a, b) = _mm_div_pd(a, b);
        sqrt_f64(a) = _mm_sqrt_pd(a);
        equal_f64(a, b) = _mm_cmpeq_pd(a, b);
        less_f64(a, b) = _mm_cmplt_pd(a, b);
        at_most_f64(a, b) = _mm_cmple_pd(a, b);
        i32_to_f64(a) -> [Self; 2] = [_mm_cvtepi32_pd(a), _mm_cvtepi32_pd(_mm_unpackhi_epi64(a, a))];
        f32_to_f64(a) -> [Self; 2] = [_mm_cvtps_pd(a), _mm_cvtps_pd(_mm_movehl_ps(a, a))];
        f64_to_i32(a, b) = _mm_unpacklo_epi64(_mm_cvttpd_epi32(a), _mm_cvttpd_epi32(b));
        f64_to_f32(a, b) = _mm_movelh_ps(_mm_cvtpd_ps(a), _mm_cvtpd_ps(b));
        interleave(a, b) -> [Self; 2] = [_mm_unpacklo_ps(a, b), _mm_unpackhi_ps(a, b)];
        deinterleave(a, b) -> [Self; 2] = [_mm_shuffle_ps::<0x88>(a, b), _mm_shuffle_ps::<0xdd>(a, b)];
    }
}

/// Assembly can only name a 256-bit register in a function that is compiled for one.
#[inline]
#[target_feature(enable = "avx2")]
fn freeze(bytes: MaybeUninit<__m256i>) -> __m256i {
    let frozen;
    // SAFETY: as in `Baseline::freeze`.
    unsafe {
        asm!("/* {0} */", inlateout(ymm_reg) bytes => frozen, options(pure, nomem, nostack, preserves_flags));
    }
    frozen
}

// SAFETY: it is eight words, and is only named where the CPU has AVX2 and FMA.
unsafe impl Vector for Avx2 {
    type Handle = ();
    const FREEZES: bool = true;

    #[inline(always)]
    fn freeze(bytes: MaybeUninit<Self>) -> Self {
        // SAFETY: the CPU has AVX2, and both types are 32 bytes of any kind.
        Self(unsafe {
            freeze(std::mem::transmute::<MaybeUninit<Self>, MaybeUninit<__m256i>>(bytes))
        })
    }

    #[inline(always)]
    unsafe fn read_small<T>(from: *const T) -> Self {
        // SAFETY: the CPU has AVX2, and each reads eight `T`s.
        Self(unsafe {
            if const { size_of::<T>() == 1 } {
                _mm256_cvtepu8_epi32(_mm_loadu_si64(from.cast()))
            } else {
                _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast()))
            }
        })
    }

    #[inline(always)]
    unsafe fn write_small<T>(self, to: *mut T) {
        // SAFETY: the CPU has AVX2, and each writes eight `T`s.
        unsafe {
            let low = self.and(Self::splat(u32::MAX >> (32 - 8 * size_of::<T>()))).0;
            let halves =
                _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256::<1>(low));
            if const { size_of::<T>() == 1 } {
                _mm_storeu_si64(to.cast(), _mm_packus_epi16(halves, halves));
            } else {
                _mm_storeu_si128(to.cast(), halves);
            }
        }
    }

    #[inline(always)]
    unsafe fn read_quads(address: impl Fn(usize) -> *const u32) -> [Self; 4] {
        macro_rules! both {
            ($lane:literal) => {
                _mm256_loadu2_m128i(address($lane + 4).cast(), address($lane).cast())
            };
        }
        // SAFETY: the CPU has AVX2, and each half of a load is one lane's 16 bytes.
        unsafe {
            let (a, b, c, d) = (both!(0), both!(1), both!(2), both!(3));
            let (front, back) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (next, last) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
            [
                Self(_mm256_unpacklo_epi64(front, next)),
                Self(_mm256_unpackhi_epi64(front, next)),
                Self(_mm256_unpacklo_epi64(back, last)),
                Self(_mm256_unpackhi_epi64(back, last)),
            ]
        }
    }

    intrinsics! {
        bits(a) -> u32 = _mm256_movemask_ps(a).cast_unsigned();
        select(mask, yes, no) = _mm256_blendv_ps(no, yes, mask);
        and(a, b) = _mm256_and_si256(a, b);
        or(a, b) = _mm256_or_si256(a, b);
        xor(a, b) = _mm256_xor_si256(a, b);
        add(a, b) = _mm256_add_epi32(a, b);
        sub(a, b) = _mm256_sub_epi32(a, b);
        mul(a, b) = _mm256_mullo_epi32(a, b);
        mul_even(a, b) = _mm256_mul_epu32(a, b);
        equal(a, b) = _mm256_cmpeq_epi32(a, b);
        less(a, b) = _mm256_cmpgt_epi32(b, a);
        shift_left(a, b) = _mm256_sllv_epi32(a, b);
        shift_right(a, b) = _mm256_srlv_epi32(a, b);
        shift_right_signed(a, b) = _mm256_srav_epi32(a, b);
        i32_to_f32(a) = _mm256_cvtepi32_ps(a);
        f32_to_i32(a) = _mm256_cvttps_epi32(a);
        add_f32(a, b) = _mm256_add_ps(a, b);
        sub_f32(a, b) = _mm256_sub_ps(a, b);
        mul_f32(a, b) = _mm256_mul_ps(a, b);
        div_f32(a, b) = _mm256_div_ps(a, b);
        sqrt_f32(a) = _mm256_sqrt_ps(a);
        floor_f32(a) = _mm256_floor_ps(a);
        mul_add_f32(a, b, c) = _mm256_fmadd_ps(a, b, c);
        equal_f32(a, b) = _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b);
        less_f32(a, b) = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        at_most_f32(a, b) = _mm256_cmp_ps::<_CMP_LE_OQ>(a, b);
        add_f64(a, b) = _mm256_add_pd(a, b);
        sub_f64(a, b) = _mm256_sub_pd(a, b);
        mul_f64(a, b) = _mm256_mul_pd(a, b);
        div_f64(a, b) = _mm256_div_pd(a, b);
        sqrt_f64(a) = _mm256_sqrt_pd(a);
        equal_f64(a, b) = _mm256_cmp_pd::<_CMP_EQ_OQ>(a, b);
        less_f64(a, b) = _mm256_cmp_pd::<_CMP_LT_OQ>(a, b);
        at_most_f64(a, b) = _mm256_cmp_pd::<_CMP_LE_OQ>(a, b);
        mul_even_signed(a, b) = _mm256_mul_epi32(a, b);
        i32_to_f64(a) -> [Self; 2] = [_mm256_cvtepi32_pd(_mm256_castsi256_si128(a)), _mm256_cvtepi32_pd(_mm256_extracti128_si256::<1>(a))];
        f32_to_f64(a) -> [Self; 2] = [_mm256_cvtps_pd(_mm256_castps256_ps128(a)), _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(a))];
        f64_to_i32(a, b) = _mm256_set_m128i(_mm256_cvttpd_epi32(b), _mm256_cvttpd_epi32(a));
        f64_to_f32(a, b) = _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a));
        zip(a, b) -> [Self; 2] = [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)];
        unzip(a, b) -> [Self; 2] = [_mm256_shuffle_ps::<0x88>(a, b), _mm256_shuffle_ps::<0xdd>(a, b)];
        interleave(a, b) -> [Self; 2] = {
            let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            [_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high)]
        };
        deinterleave(a, b) -> [Self; 2] = {
            let (low, high) = (_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b));
            [_mm256_shuffle_ps::<0x88>(low, high), _mm256_shuffle_ps::<0xdd>(low, high)]
        };
    }
}
