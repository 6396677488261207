//! Arithmetic on a number in each lane.
//!
//! A 64-bit number is two registers of halves. So widening is free, masks are the same for every type, and LLVM drops the
//! work on a high half that it knows to be zero.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use crate::bit_set::set_bits;
use crate::program::Op;
use crate::raw::cpu::{SIGN, Vector, unrolled};
use crate::raw::lanes::{Class, Lane, Varying, apply};

/// An integer, a float or a `bool`.
#[diagnostic::on_unimplemented(
    message = "a marked function needs a number here, and this is a `{Self}`",
    note = "put the lines inside `swathe::each_lane(|| ...)`"
)]
pub trait Number: Lane + Copy {}

/// A primitive integer of up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "a marked function needs an integer here, and this is a `{Self}`",
    note = "put the lines inside `swathe::each_lane(|| ...)`"
)]
pub trait Integer: Number {
    type Unsigned: Integer;
    const MIN: Self;
    const MAX: Self;

    fn checked_mul(self, other: Self) -> Option<Self>;
}

macro_rules! integers {
    ($($ty:ident $unsigned:ident),+) => {$(
        impl Number for $ty {}

        impl Integer for $ty {
            type Unsigned = $unsigned;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn checked_mul(self, other: Self) -> Option<Self> {
                self.checked_mul(other)
            }
        }
    )+};
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, isize usize, u8 u8, u16 u16, u32 u32, u64 u64, usize usize);

impl Number for f32 {}
impl Number for f64 {}
impl Number for bool {}

/// A `T` in each lane. `high` means something only if `T` has 64 bits.
pub struct Num<S, T> {
    pub low: S,
    pub high: S,
    ty: PhantomData<T>,
}

impl<S: Copy, T> Clone for Num<S, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy, T> Copy for Num<S, T> {}

/// Applies an operation on `f64`s to numbers that are in halves.
macro_rules! on_f64 {
    ($operation:ident($a:expr $(, $b:expr)?)) => {{
        let a = $a.low.zip($a.high);
        S::unzip(a[0].$operation($($b.low.zip($b.high)[0])?), a[1].$operation($($b.low.zip($b.high)[1])?))
    }};
}
pub(super) use on_f64;

impl<S: Vector, T: Lane> Num<S, T> {
    pub const BITS: u32 = size_of::<T>() as u32 * 8;
    pub const WIDE: bool = T::WORDS == 2;
    pub const SIGNED: bool = matches!(T::CLASS, Class::Signed);
    pub const FLOAT: bool = matches!(T::CLASS, Class::Float);

    #[inline(always)]
    pub fn new([low, high]: [S; 2]) -> Self {
        Self { low, high, ty: PhantomData }
    }

    #[inline(always)]
    pub fn one(low: S) -> Self {
        Self { low, high: low, ty: PhantomData }
    }

    #[inline(always)]
    pub fn of(value: &Varying<S, T>) -> Self {
        Self::new(value.ends())
    }

    #[inline(always)]
    pub fn varying(self) -> Varying<S, T> {
        Varying::from_ends([self.low, self.high])
    }

    #[inline(always)]
    pub fn splat(value: T) -> Self {
        let mut words = [0; 2];
        value.encode(&mut words, 0);
        Self::new([S::splat(words[0]), S::splat(words[1])])
    }

    /// An integer, as an integer or a float.
    #[inline(always)]
    pub fn int(value: i64) -> Self {
        if const { Self::FLOAT } {
            return Self::float(value as f64);
        }
        Self::new([S::splat(value as u32), S::splat((value >> 32) as u32)])
    }

    #[inline(always)]
    pub fn float(value: f64) -> Self {
        let bits =
            if const { Self::WIDE } { value.to_bits() } else { (value as f32).to_bits().into() };
        Self::new([S::splat(bits as u32), S::splat((bits >> 32) as u32)])
    }

    /// The same bits, as another type of the same width.
    #[inline(always)]
    pub fn bits_as<U: Lane>(self) -> Num<S, U> {
        Num::new([self.low, self.high])
    }

    /// Extends an integer of 8 or 16 bits again, after arithmetic on its whole word.
    #[inline(always)]
    pub fn wrap(self) -> Self {
        if const { Self::BITS >= 32 || matches!(T::CLASS, Class::Bool) } {
            self
        } else if const { Self::SIGNED } {
            let spare = S::splat(32 - Self::BITS);
            Self::one(self.low.shift_left(spare).shift_right_signed(spare))
        } else {
            Self::one(self.low.and(S::splat(u32::MAX >> (32 - Self::BITS))))
        }
    }

    /// `self` in `lanes`, and `other` in the rest.
    #[inline(always)]
    pub fn or_else(self, lanes: S, other: Self) -> Self {
        if const { Self::WIDE } {
            Self::new([lanes.select(self.low, other.low), lanes.select(self.high, other.high)])
        } else {
            Self::one(lanes.select(self.low, other.low))
        }
    }

    /// The register that has the sign.
    #[inline(always)]
    fn top(self) -> S {
        if const { Self::WIDE } { self.high } else { self.low }
    }

    /// The lanes whose sign bit is set. None of an unsigned type.
    #[inline(always)]
    pub fn negative(self) -> S {
        if const { Self::SIGNED || Self::FLOAT } {
            self.top().less(S::splat(0))
        } else {
            S::splat(0)
        }
    }

    /// The sign bit of a float, alone.
    #[inline(always)]
    pub fn sign(self) -> Self {
        let sign = self.top().and(S::splat(SIGN));
        if const { Self::WIDE } { Self::new([S::splat(0), sign]) } else { Self::one(sign) }
    }

    #[inline(always)]
    pub fn equal(self, other: Self) -> S {
        if const { Self::FLOAT && Self::WIDE } {
            on_f64!(equal_f64(self, other))[0]
        } else if const { Self::FLOAT } {
            self.low.equal_f32(other.low)
        } else if const { Self::WIDE } {
            self.low.equal(other.low).and(self.high.equal(other.high))
        } else {
            self.low.equal(other.low)
        }
    }

    #[inline(always)]
    pub fn less(self, other: Self) -> S {
        if const { Self::FLOAT && Self::WIDE } {
            on_f64!(less_f64(self, other))[0]
        } else if const { Self::FLOAT } {
            self.low.less_f32(other.low)
        } else if const { Self::WIDE } {
            let high = if const { Self::SIGNED } {
                self.high.less(other.high)
            } else {
                self.high.below(other.high)
            };
            high.or(self.high.equal(other.high).and(self.low.below(other.low)))
        } else if const { Self::SIGNED || (Self::BITS < 32 && !matches!(T::CLASS, Class::Bool)) } {
            self.low.less(other.low)
        } else {
            self.low.below(other.low)
        }
    }

    #[inline(always)]
    pub fn at_most(self, other: Self) -> S {
        if const { Self::FLOAT && Self::WIDE } {
            on_f64!(at_most_f64(self, other))[0]
        } else if const { Self::FLOAT } {
            self.low.at_most_f32(other.low)
        } else {
            other.less(self).not()
        }
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        if const { Self::FLOAT && Self::WIDE } {
            Self::new(on_f64!(min_f64(self, other)))
        } else if const { Self::FLOAT } {
            Self::one(self.low.min_f32(other.low))
        } else {
            self.or_else(self.less(other), other)
        }
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        if const { Self::FLOAT && Self::WIDE } {
            Self::new(on_f64!(max_f64(self, other)))
        } else if const { Self::FLOAT } {
            Self::one(self.low.max_f32(other.low))
        } else {
            self.or_else(other.less(self), other)
        }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        if const { Self::FLOAT } {
            self ^ self.sign()
        } else {
            (-self).or_else(self.negative(), self)
        }
    }

    /// The scalar operation in each lane, live or not, so it must not panic.
    #[inline(always)]
    pub fn map<U: Lane, R: Lane>(
        self,
        other: Num<S, U>,
        scalar: impl Fn(T, U) -> R,
    ) -> Varying<S, R> {
        let (a, b) = (self.varying(), other.varying());
        Varying::gather(
            #[inline(always)]
            |lane, words| scalar(a.lane(lane), b.lane(lane)).encode(words, 0),
        )
    }

    /// Like [`map`](Self::map), as a short loop, for the rare values that the vector code cannot take. A call would keep LLVM
    /// from hoisting any load out of the kernel's loop.
    #[inline(always)]
    pub fn map_cold<R: Lane>(
        self,
        other: Self,
        scalar: impl Fn(T, T) -> R,
        lanes: S,
    ) -> Varying<S, R> {
        let (a, b, out) = (self.varying(), other.varying(), Varying::zero());
        for lane in set_bits(lanes.bits().into()) {
            out.set_lane(lane, &scalar(a.lane(lane), b.lane(lane)));
        }
        out
    }

    /// Whether all lanes have the same bits.
    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        let first = Num::<S, u64>::new([
            S::splat(self.low.to_array()[0]),
            S::splat(self.top().to_array()[0]),
        ]);
        !first.equal(Num::new([self.low, self.top()])).not().any()
    }
}

/// The whole products of unsigned words, as low and high halves.
#[inline(always)]
pub fn widening_mul<S: Vector>(a: S, b: S) -> [S; 2] {
    if const { S::RECORDS } {
        return [a.mul(b), apply(Op::MulHigh, &[a, b])];
    }
    let (a, b) = (a.zip(a), b.zip(b));
    a[0].mul_even(b[0]).unzip(a[1].mul_even(b[1]))
}

/// The greatest lane.
#[inline(always)]
pub fn greatest<S: Vector>(lanes: S) -> u32 {
    let (lanes, mut most) = (lanes.to_array(), 0);
    unrolled::<S>(
        #[inline(always)]
        |lane| most = most.max(lanes[lane]),
    );
    most
}

macro_rules! operators {
    ($($Trait:ident $name:ident($a:ident, $b:ident): $f32:ident $f64:ident $op:ident, $narrow:expr, $wide:expr;)+) => {$(
        /// Integers wrap.
        impl<S: Vector, T: Lane> $Trait for Num<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $name(self, $b: Self) -> Self {
                let $a = self;
                if const { Self::FLOAT && Self::WIDE } {
                    Self::new(on_f64!($f64($a, $b)))
                } else if const { Self::FLOAT } {
                    Self::one($a.low.$f32($b.low))
                } else if const { Self::WIDE && S::RECORDS } {
                    $a.record(Op::$op, &[$b])
                } else if const { Self::WIDE } {
                    Self::new($wide)
                } else {
                    Self::one($narrow).wrap()
                }
            }
        }
    )+};
}

// A mask is -1 as a number, which makes it the carry.
operators! {
    Add add(a, b): add_f32 add_f64 AddWide, a.low.add(b.low), {
        let low = a.low.add(b.low);
        [low, a.high.add(b.high).sub(low.below(a.low))]
    };
    Sub sub(a, b): sub_f32 sub_f64 SubWide, a.low.sub(b.low), [a.low.sub(b.low), a.high.sub(b.high).add(a.low.below(b.low))];
    Mul mul(a, b): mul_f32 mul_f64 MulWide, a.low.mul(b.low), {
        // For the products of fixed point, which are of widened `i32`s, LLVM works this test out.
        let is_narrow = |n: Self| n.high.equal(n.low.less(S::splat(0)));
        if const { Self::SIGNED } && !is_narrow(a).and(is_narrow(b)).not().any() {
            let (a, b) = (a.low.zip(a.low), b.low.zip(b.low));
            a[0].mul_even_signed(b[0]).unzip(a[1].mul_even_signed(b[1]))
        } else {
            [a.low.mul(b.low), widening_mul(a.low, b.low)[1].add(a.low.mul(b.high)).add(a.high.mul(b.low))]
        }
    };
}

/// Of floats. Integers can fail, and have `divide`.
impl<S: Vector, T: Lane> Div for Num<S, T> {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        if const { Self::WIDE } {
            Self::new(on_f64!(div_f64(self, other)))
        } else {
            Self::one(self.low.div_f32(other.low))
        }
    }
}

macro_rules! bitwise {
    ($($Trait:ident $name:ident $operation:ident),+) => {$(
        impl<S: Vector, T: Lane> $Trait for Num<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                let low = self.low.$operation(other.low);
                if const { Self::WIDE } { Self::new([low, self.high.$operation(other.high)]) } else { Self::one(low) }
            }
        }
    )+};
}

bitwise!(BitAnd bitand and, BitOr bitor or, BitXor bitxor xor);

impl<S: Vector, T: Lane> Not for Num<S, T> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        (self ^ Self::one(S::splat(!0))).wrap()
    }
}

impl<S: Vector, T: Lane> Neg for Num<S, T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        if const { Self::FLOAT } { self ^ Self::float(-0.0) } else { Self::int(0) - self }
    }
}
