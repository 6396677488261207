//! One SIMD register of 32-bit lanes, on each instruction set.
//!
//! This is all that a marked kernel asks of a CPU. An operation's default is the scalar one in each lane, which is also
//! its definition. An instruction set overrides those that it has.

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
#[path = "neon.rs"]
mod target;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[path = "wasm.rs"]
mod target;
#[cfg(target_arch = "x86_64")]
#[path = "x86.rs"]
mod target;
#[cfg(not(any(
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "wasm32", target_feature = "simd128"),
    target_arch = "x86_64"
)))]
mod target {
    /// Four lanes, for a target whose vectors are left to the compiler.
    #[derive(Clone, Copy)]
    pub struct Baseline(#[allow(dead_code, reason = "read as bytes")] [u32; 4]);

    // SAFETY: it is four words, and uses no special instruction.
    unsafe impl super::Vector for Baseline {
        type Handle = ();
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod pair;

use std::mem::MaybeUninit;

#[cfg(target_arch = "x86_64")]
pub(in crate::raw) type Avx2 = pair::Pair<target::Avx2>;
#[cfg(target_arch = "x86_64")]
pub(in crate::raw) use avx512::Avx512;
pub(in crate::raw) use target::Baseline;

/// The most lanes that a [`Vector`] has.
pub const MAX_LANES: usize = 16;

/// The sign of an `f32`, an `i32`, or the high half of a 64-bit number.
pub const SIGN: u32 = 1 << 31;

/// Calls `visit` for each lane, written out so that each call has a constant.
#[inline(always)]
pub fn unrolled<S: Vector>(mut visit: impl FnMut(usize)) {
    macro_rules! lanes {
        ($($lane:literal)+) => {{ $(visit($lane);)+ }};
    }
    lanes!(0 1 2 3);
    if const { S::LANES >= 8 } {
        lanes!(4 5 6 7);
    }
    if const { S::LANES == 16 } {
        lanes!(8 9 10 11 12 13 14 15);
    }
}

/// `true` as a lane of a mask.
#[inline(always)]
pub fn full(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// Defines operations by what they do to one lane, read as `$ty`.
macro_rules! lanewise {
    ($ty:ty, $width:literal: $($(#[$doc:meta])* $name:ident($a:ident $(, $rest:ident)*) = $lane:expr;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name(self $(, $rest: Self)*) -> Self {
            let (mut out, $a $(, $rest)*) = ([0; MAX_LANES], self.to_array() $(, $rest.to_array())*);
            unrolled::<Self>(#[inline(always)] |lane| {
                if lane.is_multiple_of($width) {
                    let ($a, $($rest,)*) = (<$ty as Bits>::get(&$a, lane), $(<$ty as Bits>::get(&$rest, lane),)*);
                    Bits::put($lane, &mut out, lane);
                }
            });
            Self::from_array(out)
        }
    )+};
}

/// A number that fills one lane, or two with its low half first.
trait Bits {
    fn get(lanes: &[u32; MAX_LANES], at: usize) -> Self;
    fn put(self, lanes: &mut [u32; MAX_LANES], at: usize);
}

macro_rules! bits {
    ($($ty:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)+) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn get(lanes: &[u32; MAX_LANES], at: usize) -> Self {
                let high = if size_of::<Self>() == 8 { lanes[at + 1] } else { 0 };
                let $bits = u64::from(high) << 32 | u64::from(lanes[at]);
                $from
            }

            #[inline(always)]
            fn put(self, lanes: &mut [u32; MAX_LANES], at: usize) {
                let $value = self;
                let bits: u64 = $to;
                lanes[at] = bits as u32;
                if size_of::<Self>() == 8 {
                    lanes[at + 1] = (bits >> 32) as u32;
                }
            }
        }
    )+};
}

bits! {
    u32: |bits| bits as u32, |value| value.into();
    u64: |bits| bits, |value| value;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

#[inline(always)]
fn widen<S: Vector>(narrow: S, convert: impl Fn(u32) -> f64) -> [S; 2] {
    let (narrow, mut halves) = (narrow.to_array(), [[0; MAX_LANES]; 2]);
    unrolled::<S>(
        #[inline(always)]
        |lane| convert(narrow[lane]).put(&mut halves[lane * 2 / S::LANES], lane * 2 % S::LANES),
    );
    [S::from_array(halves[0]), S::from_array(halves[1])]
}

#[inline(always)]
fn narrow<S: Vector>([first, second]: [S; 2], convert: impl Fn(f64) -> u32) -> S {
    let halves = [first.to_array(), second.to_array()];
    S::from_fn(
        #[inline(always)]
        |lane| convert(f64::get(&halves[lane * 2 / S::LANES], lane * 2 % S::LANES)),
    )
}

/// What a recorder knows a thing by. A vector that computes has `()`, which takes no room.
#[allow(missing_docs)]
pub trait Handle: Copy {
    /// Its bits are zero.
    const NONE: Self;

    fn new(bits: u64) -> Self;
    fn bits(self) -> u64;
}

impl Handle for () {
    const NONE: Self = ();

    #[inline(always)]
    fn new(_: u64) {}

    #[inline(always)]
    fn bits(self) -> u64 {
        0
    }
}

impl Handle for u64 {
    const NONE: Self = 0;

    fn new(bits: u64) -> Self {
        bits
    }

    fn bits(self) -> u64 {
        self
    }
}

/// A register of 4, 8 or 16 lanes. A mask is one whose lanes are each all zeros or all ones.
///
/// # Safety
///
/// The type is `LANES` words and nothing else, and any bits are valid. It is only ever named on a CPU that has its
/// instructions. Each operation gives what its default does, if what it takes as a mask is one. Only a vector that
/// `RECORDS` may do otherwise: its `to_array` gives zeros.
#[allow(missing_docs, reason = "each is defined by its default")]
pub unsafe trait Vector: Copy + 'static {
    type Handle: Handle;
    const LANES: usize = size_of::<Self>() / 4;
    /// Whether it only records what is done to it, for a device.
    const RECORDS: bool = size_of::<Self::Handle>() > 0;
    /// Whether [`freeze`](Self::freeze) can be called.
    const FREEZES: bool = false;

    /// Bytes that may be padding, as fixed but arbitrary ones.
    fn freeze(_: MaybeUninit<Self>) -> Self {
        unreachable!("this target cannot read padding")
    }

    #[inline(always)]
    fn from_array(lanes: [u32; MAX_LANES]) -> Self {
        // SAFETY: the array is at least as long, and any bits are valid.
        unsafe { (&raw const lanes).cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn to_array(self) -> [u32; MAX_LANES] {
        let mut lanes = [0; MAX_LANES];
        // SAFETY: the array is at least as long.
        unsafe { lanes.as_mut_ptr().cast::<Self>().write_unaligned(self) };
        lanes
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> u32) -> Self {
        let mut lanes = [0; MAX_LANES];
        unrolled::<Self>(
            #[inline(always)]
            |at| lanes[at] = lane(at),
        );
        Self::from_array(lanes)
    }

    #[inline(always)]
    fn splat(word: u32) -> Self {
        Self::from_array([word; MAX_LANES])
    }

    /// Reads an unsigned number of 1 or 2 bytes for each lane.
    ///
    /// # Safety
    /// `T` is `u8` or `u16`, and the caller may read that many.
    #[inline(always)]
    unsafe fn read_small<T: Copy + Into<u32>>(from: *const T) -> Self {
        Self::from_fn(
            #[inline(always)]
            // SAFETY: the caller may read it.
            |lane| unsafe { *from.add(lane) }.into(),
        )
    }

    /// Writes the low 1 or 2 bytes of each lane.
    ///
    /// # Safety
    /// `T` is `u8` or `u16`, the target is little-endian, and the caller may write that many.
    #[inline(always)]
    unsafe fn write_small<T: Copy + Into<u32>>(self, to: *mut T) {
        let lanes = self.to_array();
        unrolled::<Self>(
            #[inline(always)]
            // SAFETY: the caller may write it, and a word starts with its low bytes.
            |lane| unsafe { *to.add(lane) = *(&raw const lanes[lane]).cast::<T>() },
        );
    }

    /// Reads four neighbouring words from an address for each lane, as a register for each word.
    ///
    /// # Safety
    /// The caller may read 16 initialised bytes at the address of each lane.
    #[inline(always)]
    unsafe fn read_quads(address: impl Fn(usize) -> *const u32) -> [Self; 4] {
        let mut words = [Self::splat(0); 4];
        for (at, word) in words.iter_mut().enumerate() {
            *word = Self::from_fn(
                #[inline(always)]
                // SAFETY: the caller may read it.
                |lane| unsafe { address(lane).add(at).read_unaligned() },
            );
        }
        words
    }

    /// A bit for each lane of a mask.
    #[inline(always)]
    fn bits(self) -> u32 {
        let lanes = self.to_array();
        (0..Self::LANES).fold(0, |bits, lane| bits | (lanes[lane] >> 31) << lane)
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    #[inline(always)]
    fn not(self) -> Self {
        self.xor(Self::splat(!0))
    }

    /// `yes` in the lanes of this mask, and `no` in the others.
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        self.and(yes).or(self.not().and(no))
    }

    /// Unsigned `<`.
    #[inline(always)]
    fn below(self, other: Self) -> Self {
        self.xor(Self::splat(SIGN)).less(other.xor(Self::splat(SIGN)))
    }

    lanewise! { u32, 1:
        and(a, b) = a & b;
        or(a, b) = a | b;
        xor(a, b) = a ^ b;
        add(a, b) = a.wrapping_add(b);
        sub(a, b) = a.wrapping_sub(b);
        mul(a, b) = a.wrapping_mul(b);
        equal(a, b) = full(a == b);
        /// Signed `<`.
        less(a, b) = full((a as i32) < b as i32);
        /// A shift's count is below 32.
        shift_left(a, b) = a.wrapping_shl(b);
        shift_right(a, b) = a.wrapping_shr(b);
        shift_right_signed(a, b) = (a as i32).wrapping_shr(b) as u32;
        count_ones(a) = a.count_ones();
        leading_zeros(a) = a.leading_zeros();
        i32_to_f32(a) = a as i32 as f32;
    }

    lanewise! { u64, 2:
        /// The whole products of the even lanes.
        mul_even(a, b) = u64::from(a as u32) * u64::from(b as u32);
        mul_even_signed(a, b) = (i64::from(a as i32) * i64::from(b as i32)) as u64;
    }

    lanewise! { f32, 1:
        add_f32(a, b) = a + b;
        sub_f32(a, b) = a - b;
        mul_f32(a, b) = a * b;
        div_f32(a, b) = a / b;
        sqrt_f32(a) = a.sqrt();
        floor_f32(a) = a.floor();
        mul_add_f32(a, b, c) = a.mul_add(b, c);
        /// Of two zeros, Rust's `min` and `max` may give either. No instruction set overrides these, so that the compiler
        /// chooses as it does for a scalar.
        min_f32(a, b) = a.min(b);
        max_f32(a, b) = a.max(b);
        equal_f32(a, b) = full(a == b);
        less_f32(a, b) = full(a < b);
        at_most_f32(a, b) = full(a <= b);
        /// A lane that is NaN or out of range gives any value.
        f32_to_i32(a) = a as i32 as u32;
    }

    lanewise! { f64, 2:
        add_f64(a, b) = a + b;
        sub_f64(a, b) = a - b;
        mul_f64(a, b) = a * b;
        div_f64(a, b) = a / b;
        sqrt_f64(a) = a.sqrt();
        min_f64(a, b) = a.min(b);
        max_f64(a, b) = a.max(b);
        equal_f64(a, b) = u64::from(a == b).wrapping_neg();
        less_f64(a, b) = u64::from(a < b).wrapping_neg();
        at_most_f64(a, b) = u64::from(a <= b).wrapping_neg();
    }

    /// The first half of the lanes as `f64`s, and then the second.
    #[inline(always)]
    fn i32_to_f64(self) -> [Self; 2] {
        widen(self, |word| f64::from(word as i32))
    }

    #[inline(always)]
    fn f32_to_f64(self) -> [Self; 2] {
        widen(self, |word| f32::from_bits(word).into())
    }

    /// Of two registers of `f64`s. A lane that is NaN or out of range gives any value.
    #[inline(always)]
    fn f64_to_i32(self, second: Self) -> Self {
        narrow([self, second], |value| value as i32 as u32)
    }

    #[inline(always)]
    fn f64_to_f32(self, second: Self) -> Self {
        narrow([self, second], |value| (value as f32).to_bits())
    }

    /// The lanes of both in turn, as they would lie in an array of pairs.
    #[inline(always)]
    fn interleave(self, odd: Self) -> [Self; 2] {
        let both = [self.to_array(), odd.to_array()];
        let half = |half: usize| Self::from_fn(|lane| both[lane % 2][(half + lane) / 2]);
        [half(0), half(Self::LANES)]
    }

    /// Undoes [`interleave`](Self::interleave).
    #[inline(always)]
    fn deinterleave(self, second: Self) -> [Self; 2] {
        let both = [self.to_array(), second.to_array()];
        let lane = |at: usize| both[at / Self::LANES][at % Self::LANES];
        [Self::from_fn(|at| lane(at * 2)), Self::from_fn(|at| lane(at * 2 + 1))]
    }

    /// Like [`interleave`](Self::interleave), with the pairs in whichever order is cheapest.
    #[inline(always)]
    fn zip(self, odd: Self) -> [Self; 2] {
        self.interleave(odd)
    }

    /// Undoes [`zip`](Self::zip).
    #[inline(always)]
    fn unzip(self, second: Self) -> [Self; 2] {
        self.deinterleave(second)
    }
}

/// Overrides operations with expressions of intrinsics. Each operand is cast to the register type that is asked of it.
#[allow(unused_macros, reason = "not every target has intrinsics")]
macro_rules! intrinsics {
    ($($name:ident($a:ident $(, $rest:ident)*) $(-> $out:ty)? = $expression:expr;)+) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, clippy::missing_transmute_annotations, clippy::useless_transmute)]
        fn $name(self $(, $rest: Self)*) -> intrinsics!(@ $($out)?) {
            // SAFETY: the CPU has the instructions, and these types are all plain bits of one size.
            unsafe {
                let ($a, $($rest,)*) = (std::mem::transmute(self), $(std::mem::transmute($rest),)*);
                std::mem::transmute($expression)
            }
        }
    )+};
    (@) => { Self };
    (@ $out:ty) => { $out };
}
#[allow(unused_imports)]
use intrinsics;
