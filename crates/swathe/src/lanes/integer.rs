//! Division, shifts and the methods of integers.

use super::group::Group;
use super::number::{Integer, Num, widening_mul};
use super::operators::{Call, methods, name};
use crate::program::Op;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Kind, Lane, Place, Varying};

/// 2⁵², as the high half of an `f64`. With an integer below that in the other bits, it is their sum.
const TWO_52: u32 = 0x4330_0000;

impl<S: Vector> Num<S, u64> {
    /// The quotient, in the live lanes whose divisor is not zero.
    #[inline(always)]
    fn quotient(self, group: &Group<S>, divisor: Self) -> Self {
        if group.any_of((self | divisor).high.shift_right(S::splat(16)).equal(S::splat(0)).not()) {
            return Num::of(&self.map_cold(
                divisor,
                |a, b| a.checked_div(b).unwrap_or(0),
                group.live(),
            ));
        }
        // (n + ½) / d is at least 1 / 2d from a whole number, and below 2⁴⁸ the three roundings add up to less than that. The
        // reciprocal lets LLVM hoist or fold the division when all lanes share the divisor.
        let biased = |n: Self| Num::<S, f64>::new([n.low, n.high.or(S::splat(TWO_52))]);
        let two_52 = (1u64 << 52) as f64;
        let reciprocal = Num::float(1.0) / (biased(divisor) - Num::float(two_52));
        let near = (biased(self) - Num::float(two_52 - 0.5)) * reciprocal - Num::float(0.5);
        let whole = near + Num::float(two_52 * 1.5);
        Self::new([whole.low, whole.high.and(S::splat(0xffff))])
    }
}

impl<S: Vector, T: Lane> Num<S, T> {
    /// A `u32` or a 64-bit integer, without its sign.
    #[inline(always)]
    fn magnitude(self) -> Num<S, u64> {
        if const { Self::WIDE } { self.abs().bits_as() } else { Num::new([self.low, S::splat(0)]) }
    }

    /// The lanes in which a division panics.
    #[inline(always)]
    fn cannot_divide(self, divisor: Self) -> S {
        let least = Self::int(-1 << (Self::BITS - 1));
        let overflows = if const { Self::SIGNED } {
            self.equal(least).and(divisor.equal(Self::int(-1)))
        } else {
            S::splat(0)
        };
        divisor.equal(Self::int(0)).or(overflows)
    }

    #[inline(always)]
    fn wrapping_divide(self, group: &Group<S>, divisor: Self) -> (Self, Self) {
        if const { S::RECORDS } {
            return self.record_division(divisor);
        }
        let whole = if const { Self::BITS < 32 || (Self::BITS == 32 && Self::SIGNED) } {
            // The excess makes up for the roundings, and is too small to carry a quotient to the next whole number.
            let excess = Num::<S, f64>::float(1.0 + 1.0 / (1u64 << 40) as f64);
            let (excess, n, d) =
                (excess.low.zip(excess.high)[0], self.low.i32_to_f64(), divisor.low.i32_to_f64());
            Self::one(
                n[0].mul_f64(excess.div_f64(d[0])).f64_to_i32(n[1].mul_f64(excess.div_f64(d[1]))),
            )
            .wrap()
        } else {
            let whole = self.magnitude().quotient(group, divisor.magnitude()).bits_as::<T>();
            (-whole).or_else(self.negative().xor(divisor.negative()), whole)
        };
        (whole, self - whole * divisor)
    }

    /// The quotient and the remainder of integers.
    #[inline(always)]
    pub fn divide(self, group: &Group<S>, divisor: Self) -> (Self, Self) {
        group.fail(self.cannot_divide(divisor), "a division is by zero, or overflows");
        self.wrapping_divide(group, divisor)
    }

    /// Counts wrap, as they do without overflow checks.
    #[inline(always)]
    fn shift(self, left: bool, count: S) -> Self {
        let (bits, zero) = (count.and(S::splat(Self::BITS.min(32) - 1)), S::splat(0));
        let right = |word: S| {
            if const { Self::SIGNED } {
                word.shift_right_signed(bits)
            } else {
                word.shift_right(bits)
            }
        };
        if const { !Self::WIDE } {
            return if left {
                Self::one(self.low.shift_left(bits)).wrap()
            } else {
                Self::one(right(self.low))
            };
        }
        // What crosses between the halves goes in two steps, since no count may be 32.
        let (within, rest, one) =
            (count.and(S::splat(32)).equal(zero), bits.xor(S::splat(31)), S::splat(1));
        if left {
            let (low, crossing) =
                (self.low.shift_left(bits), self.low.shift_right(one).shift_right(rest));
            Self::new([low, self.high.shift_left(bits).or(crossing)])
                .or_else(within, Self::new([zero, low]))
        } else {
            let (high, crossing) = (right(self.high), self.high.shift_left(one).shift_left(rest));
            Self::new([self.low.shift_right(bits).or(crossing), high])
                .or_else(within, Self::new([high, self.negative()]))
        }
    }
}

impl<S: Vector, T: Integer> Num<S, T> {
    #[inline(always)]
    fn overflowing_add(self, other: Self) -> (Self, S) {
        let sum = self + other;
        (sum, sum.less(self).xor(other.negative()))
    }

    #[inline(always)]
    fn overflowing_sub(self, other: Self) -> (Self, S) {
        let rest = self - other;
        (rest, self.less(rest).xor(other.negative()))
    }

    #[inline(always)]
    fn overflowing_mul(self, other: Self) -> (Self, S) {
        let product = self * other;
        let fits = if const { Self::WIDE && S::RECORDS } {
            let undone = product.record_division(other).0.equal(self);
            other.equal(Self::int(0)).or(undone.and(product.cannot_divide(other).not()))
        } else if const { Self::WIDE } {
            self.map(other, |a, b| a.checked_mul(b).is_some()).mask()
        } else {
            let high = widening_mul(self.low, other.low)[1];
            let high = high.sub(self.negative().and(other.low)).sub(other.negative().and(self.low));
            high.equal(product.negative()).and(self.low.mul(other.low).equal(product.low))
        };
        (product, fits.not())
    }

    /// The result, or where it overflowed the least value if `downward` and otherwise the greatest.
    #[inline(always)]
    fn saturate((result, overflowed): (Self, S), downward: S) -> Self {
        Self::splat(T::MIN).or_else(downward, Self::splat(T::MAX)).or_else(overflowed, result)
    }

    #[inline(always)]
    fn checked(group: &Group<S>, (result, overflowed): (Self, S)) -> Varying<S, Option<T>> {
        group.some_if(overflowed.not(), result.varying())
    }

    /// The same bits, with none above the type's.
    #[inline(always)]
    fn unsigned(self) -> Num<S, T::Unsigned> {
        self.bits_as().wrap()
    }

    #[inline(always)]
    fn count_ones(self) -> Num<S, u32> {
        let low = self.unsigned().low.count_ones();
        Num::one(if const { Self::WIDE } { low.add(self.high.count_ones()) } else { low })
    }

    #[inline(always)]
    fn leading_zeros(self) -> Num<S, u32> {
        let low = self.unsigned().low.leading_zeros().add(S::splat(Self::BITS.wrapping_sub(32)));
        Num::one(if const { Self::WIDE } {
            self.high.equal(S::splat(0)).select(low, self.high.leading_zeros())
        } else {
            low
        })
    }

    #[inline(always)]
    fn rotate_left(self, count: S) -> Self {
        let bits = self.unsigned();
        (bits.shift(true, count) | bits.shift(false, S::splat(0).sub(count))).bits_as().wrap()
    }

    #[inline(always)]
    fn pow(mut self, group: &Group<S>, exponent: Num<S, u32>) -> Self {
        let (mut power, mut left, zero) = (Self::int(1), exponent.low, S::splat(0));
        for _ in 0..u32::BITS {
            if !group.any_of(left.equal(zero).not()) {
                break;
            }
            power = power.or_else(left.and(S::splat(1)).equal(zero), power * self);
            (self, left) = (self * self, left.shift_right(S::splat(1)));
        }
        power
    }
}

impl<S: Vector> Group<S> {
    #[inline(always)]
    pub fn shift<T: Integer, U: Integer>(
        &self,
        left: bool,
        value: Varying<S, T>,
        count: Varying<S, U>,
    ) -> Varying<S, T> {
        Num::of(&value).shift(left, count.word(0)).varying()
    }
}

methods! { Integer, group:
    wrapping_add(a: T, b: T) -> T = a + b;
    wrapping_sub(a: T, b: T) -> T = a - b;
    wrapping_mul(a: T, b: T) -> T = a * b;
    wrapping_neg(a: T) -> T = -a;
    wrapping_shl(a: T, count: u32) -> T = a.shift(true, count.low);
    wrapping_shr(a: T, count: u32) -> T = a.shift(false, count.low);
    saturating_add(a: T, b: T) -> T = Num::saturate(a.overflowing_add(b), b.negative());
    saturating_sub(a: T, b: T) -> T = Num::saturate(a.overflowing_sub(b), b.negative().not());
    saturating_mul(a: T, b: T) -> T = Num::saturate(a.overflowing_mul(b), a.negative().xor(b.negative()));
    checked_add(a: T, b: T) -> Option<T> = Num::checked(group, a.overflowing_add(b));
    checked_sub(a: T, b: T) -> Option<T> = Num::checked(group, a.overflowing_sub(b));
    checked_mul(a: T, b: T) -> Option<T> = Num::checked(group, a.overflowing_mul(b));
    checked_div(a: T, b: T) -> Option<T> = Num::checked(group, (a.wrapping_divide(group, b).0, a.cannot_divide(b)));
    checked_rem(a: T, b: T) -> Option<T> = Num::checked(group, (a.wrapping_divide(group, b).1, a.cannot_divide(b)));
    div_ceil(a: T, b: T) -> T = {
        let (whole, rest) = a.divide(group, b);
        whole.or_else(rest.equal(Num::int(0)), whole + Num::int(1))
    };
    is_multiple_of(a: T, b: T) -> bool = {
        let rest = a.or_else(b.equal(Num::int(0)), a.wrapping_divide(group, b).1);
        group.boolean(rest.equal(Num::int(0)))
    };
    abs_diff(a: T, b: T) -> T::Unsigned = (a.max(b) - a.min(b)).unsigned();
    unsigned_abs(a: T) -> T::Unsigned = a.abs().unsigned();
    is_positive(a: T) -> bool = group.boolean(Num::int(0).less(a));
    is_negative(a: T) -> bool = group.boolean(a.negative());
    is_power_of_two(a: T) -> bool = group.boolean(a.count_ones().equal(Num::int(1)));
    pow(a: T, exponent: u32) -> T = a.pow(group, exponent);
    isqrt(a: T) -> T = {
        group.fail(a.negative(), "`isqrt` has a negative number");
        if const { S::RECORDS } {
            a.cast::<u64>(group).record::<u64>(Op::SqrtWide, &[]).cast::<T>(group)
        } else if const { Num::<S, T>::WIDE } {
            let bits = a.bits_as::<u64>();
            Num::of(&bits.map(bits, |a, _| a.isqrt())).bits_as::<T>()
        } else {
            a.cast::<f64>(group).sqrt().cast::<T>(group)
        }
    };
    ilog2(a: T) -> u32 = {
        group.fail(a.at_most(Num::int(0)), "`ilog2` has a number that is not positive");
        Num::int(i64::from(Num::<S, T>::BITS) - 1) - a.leading_zeros()
    };
    count_ones(a: T) -> u32 = a.count_ones();
    leading_zeros(a: T) -> u32 = a.leading_zeros();
    trailing_zeros(a: T) -> u32 = (!a & (a - Num::int(1))).count_ones();
    rotate_left(a: T, count: u32) -> T = a.rotate_left(count.low);
    rotate_right(a: T, count: u32) -> T = a.rotate_left((-count).low);
}

/// It gives an `Option`, which answers to `Ok` and `Err` too.
#[diagnostic::do_not_recommend]
impl<S: Vector, K: Kind<S>, T: Integer, U: Integer>
    Call<S, { name("try_from") }, (Place<'_, S, K, T>,), Option<U>> for U
{
    #[inline(always)]
    fn call(group: &Group<S>, (from,): (Place<S, K, T>,)) -> Varying<S, Option<U>> {
        let from = Num::of(&from.load());
        let to = from.cast::<U>(group);
        let fits = to.cast::<T>(group).equal(from).and(to.negative().equal(from.negative()));
        group.some_if(fits, to.varying())
    }
}
