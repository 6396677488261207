//! Two registers as one.
//!
//! A rule is mostly one long chain of dependent instructions. A second chain fills the time in which the first waits, and
//! halves the branches.

use std::mem::MaybeUninit;

use super::Vector;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<S>(S, S);

/// Operations that treat each lane, or each two, by themselves.
macro_rules! on_both {
    ($($arguments:tt: $($name:ident)+;)+) => { $($(on_both!(@ $name $arguments);)+)+ };
    (@ $name:ident ($($argument:ident),*)) => {
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> Self {
            Self(self.0.$name($($argument.0),*), self.1.$name($($argument.1),*))
        }
    };
}

/// Operations that make two registers out of each.
macro_rules! widening {
    ($($name:ident($($argument:ident)?))+) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)?) -> [Self; 2] {
            let (first, second) = (self.0.$name($($argument.0)?), self.1.$name($($argument.1)?));
            [Self(first[0], first[1]), Self(second[0], second[1])]
        }
    )+};
}

// SAFETY: it is the lanes of one register and then those of the other, and uses only what they do.
unsafe impl<S: Vector> Vector for Pair<S> {
    type Handle = S::Handle;
    const FREEZES: bool = S::FREEZES;

    #[inline(always)]
    fn freeze(bytes: MaybeUninit<Self>) -> Self {
        // SAFETY: both types are two registers' worth of any bytes.
        let [first, second] = unsafe { bytes.as_ptr().cast::<[MaybeUninit<S>; 2]>().read() };
        Self(S::freeze(first), S::freeze(second))
    }

    #[inline(always)]
    unsafe fn read_small<T: Copy + Into<u32>>(from: *const T) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { Self(S::read_small(from), S::read_small(from.add(S::LANES))) }
    }

    #[inline(always)]
    unsafe fn write_small<T: Copy + Into<u32>>(self, to: *mut T) {
        // SAFETY: the caller's promise covers both halves.
        unsafe {
            self.0.write_small(to);
            self.1.write_small(to.add(S::LANES));
        }
    }

    #[inline(always)]
    #[expect(
        clippy::redundant_closure,
        reason = "a call through a reference is not always inlined"
    )]
    unsafe fn read_quads(address: impl Fn(usize) -> *const u32) -> [Self; 4] {
        // SAFETY: the caller's promise covers both halves.
        let ([a, b, c, d], [e, f, g, h]) = unsafe {
            (
                S::read_quads(
                    #[inline(always)]
                    |lane| address(lane),
                ),
                S::read_quads(
                    #[inline(always)]
                    |lane| address(lane + S::LANES),
                ),
            )
        };
        [Self(a, e), Self(b, f), Self(c, g), Self(d, h)]
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.0.bits() | self.1.bits() << S::LANES
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0.or(self.1).any()
    }

    on_both! {
        (): count_ones leading_zeros i32_to_f32 f32_to_i32 sqrt_f32 floor_f32 sqrt_f64;
        (other): and or xor add sub mul equal less shift_left shift_right shift_right_signed mul_even mul_even_signed;
        (other): add_f32 sub_f32 mul_f32 div_f32 min_f32 max_f32 equal_f32 less_f32 at_most_f32;
        (other): add_f64 sub_f64 mul_f64 div_f64 min_f64 max_f64 equal_f64 less_f64 at_most_f64;
        (second, third): select mul_add_f32;
    }

    widening!(i32_to_f64() f32_to_f64() interleave(odd) zip(odd));

    #[inline(always)]
    fn f64_to_i32(self, second: Self) -> Self {
        Self(self.0.f64_to_i32(self.1), second.0.f64_to_i32(second.1))
    }

    #[inline(always)]
    fn f64_to_f32(self, second: Self) -> Self {
        Self(self.0.f64_to_f32(self.1), second.0.f64_to_f32(second.1))
    }

    #[inline(always)]
    fn deinterleave(self, second: Self) -> [Self; 2] {
        let (first, second) = (self.0.deinterleave(self.1), second.0.deinterleave(second.1));
        [Self(first[0], second[0]), Self(first[1], second[1])]
    }

    #[inline(always)]
    fn unzip(self, second: Self) -> [Self; 2] {
        let (first, second) = (self.0.unzip(self.1), second.0.unzip(second.1));
        [Self(first[0], second[0]), Self(first[1], second[1])]
    }
}
