//! `as`, and `From` between numbers.

use super::group::Group;
use super::number::{Num, Number};
use super::operators::Convert;
use crate::program::Op;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Class, Lane, Varying};

/// `as` to a `u32` or a 64-bit integer, through the `f64` that holds any float exactly.
#[inline(always)]
fn float_as<U: Lane>(value: f64, _: f64) -> U {
    let bits = match (U::CLASS, U::WORDS) {
        (Class::Signed, _) => value as i64 as u64,
        (_, 2) => value as u64,
        _ => u64::from(value as u32),
    };
    U::decode(&[bits as u32, (bits >> 32) as u32], 0)
}

impl<S: Vector, T: Lane> Num<S, T> {
    /// A number, a `bool` or an enum without fields, as a number.
    #[inline(always)]
    pub fn cast<U: Lane>(self, group: &Group<S>) -> Num<S, U> {
        if const { Self::FLOAT && Num::<S, U>::FLOAT } {
            self.resize()
        } else if const { Self::FLOAT } {
            self.to_integer(group)
        } else if const { Num::<S, U>::FLOAT } {
            self.to_float(group)
        } else {
            self.extend().bits_as().wrap()
        }
    }

    /// As a float of another width.
    #[inline(always)]
    fn resize<U: Lane>(self) -> Num<S, U> {
        if const { T::WORDS == U::WORDS } {
            self.bits_as()
        } else if const { Self::WIDE } {
            let [first, second] = self.low.interleave(self.high);
            Num::one(first.f64_to_f32(second))
        } else {
            let [first, second] = self.low.f32_to_f64();
            Num::new(first.deinterleave(second))
        }
    }

    /// An integer's value in 64 bits.
    #[inline(always)]
    fn extend(self) -> Num<S, i64> {
        if const { matches!(T::CLASS, Class::Bool) } {
            Num::new([self.low.and(S::splat(1)), S::splat(0)])
        } else if let Class::Unit(discriminants) = T::CLASS {
            let mut value = Num::new([self.low, S::splat(0)]);
            let mut number = const { first_irregular(T::CLASS) };
            while number < discriminants.len() {
                value = Num::int(discriminants[number])
                    .or_else(self.low.equal(S::splat(number as u32)), value);
                number += 1;
            }
            value
        } else if const { Self::WIDE } {
            self.bits_as()
        } else {
            Num::new([self.low, self.negative()])
        }
    }

    #[inline(always)]
    fn to_float<U: Lane>(self, group: &Group<S>) -> Num<S, U> {
        let whole = self.extend();
        if const { U::WORDS == 2 } {
            // Each half is laid into the fraction of a power of two. Only their sum rounds.
            let bias = if const { Self::SIGNED } { 1 << 31 } else { 0 };
            let high = Num::<S, U>::new([whole.high.xor(S::splat(bias)), S::splat(0x4530_0000)]);
            let powers = ((1u128 << 84) + (u128::from(bias) << 32) + (1 << 52)) as f64;
            return high - Num::float(powers) + Num::new([whole.low, S::splat(0x4330_0000)]);
        }
        if const { S::RECORDS && Self::WIDE } {
            return self
                .record(if const { Self::SIGNED } { Op::I64ToF32 } else { Op::U64ToF32 }, &[]);
        } else if const { S::RECORDS && Self::BITS == 32 && matches!(T::CLASS, Class::Unsigned) } {
            return self.record(Op::U32ToF32, &[]);
        } else if const { Self::WIDE } {
            let fits = whole
                .high
                .equal(whole.low.less(S::splat(0)))
                .and(self.negative().equal(whole.negative()));
            if group.any_of(fits.not()) {
                let scalar = |a, _| if const { Self::SIGNED } { a as f32 } else { a as u64 as f32 };
                return Num::of(&whole.map_cold::<f32>(whole, scalar, S::splat(!0))).bits_as();
            }
        } else if const { Self::BITS == 32 && !Self::SIGNED } {
            let half = |word: S| Num::<S, U>::one(word.i32_to_f32());
            return half(whole.low.shift_right(S::splat(16))) * Num::int(1 << 16)
                + half(whole.low.and(S::splat(0xffff)));
        }
        Num::one(whole.low.i32_to_f32())
    }

    #[inline(always)]
    fn to_integer<U: Lane>(self, group: &Group<S>) -> Num<S, U> {
        if const { S::RECORDS } {
            match (Num::<S, U>::BITS, Num::<S, U>::SIGNED) {
                (64, true) => return self.record(Op::F32ToI64, &[]),
                (64, false) => return self.record(Op::F32ToU64, &[]),
                (32, false) => return self.record(Op::F32ToU32, &[]),
                _ => {}
            }
        }
        // What a recorded `f32_to_i32` stands for saturates by itself.
        let fits =
            if const { S::RECORDS } { S::splat(!0) } else { self.abs().less(Self::int(1 << 31)) };
        if const { Num::<S, U>::WIDE || (Num::<S, U>::BITS == 32 && !Num::<S, U>::SIGNED) }
            && group.any_of(fits.not())
        {
            let wide = self.resize::<f64>();
            return Num::of(&wide.map_cold(wide, float_as::<U>, S::splat(!0)));
        }
        let word = if const { Self::WIDE } {
            let [first, second] = self.low.interleave(self.high);
            first.f64_to_i32(second)
        } else {
            self.low.f32_to_i32()
        };
        let (bits, mut value) = (Num::<S, U>::BITS, Num::<S, i32>::one(word));
        if const { Num::<S, U>::BITS < 32 || (Num::<S, U>::BITS == 32 && Num::<S, U>::SIGNED) } {
            let extreme = self.negative().xor(S::splat(i32::MAX as u32)).and(self.equal(self));
            value = value.or_else(fits, Num::one(extreme));
        }
        if const { !Num::<S, U>::SIGNED } {
            value = value.max(Num::int(0));
        }
        if const { Num::<S, U>::BITS < 32 } {
            let most = !(-1 << (bits - u32::from(Num::<S, U>::SIGNED)));
            value = value.min(Num::int(most)).max(Num::int(!most));
        }
        Num::new([
            value.low,
            if const { Num::<S, U>::SIGNED } { value.negative() } else { S::splat(0) },
        ])
    }
}

/// The first variant whose discriminant is not its number.
const fn first_irregular(class: Class) -> usize {
    let mut number = 0;
    while let Class::Unit(discriminants) = class
        && number < discriminants.len()
        && discriminants[number] == number as i64
    {
        number += 1;
    }
    number
}

impl<S: Vector> Group<S> {
    #[inline(always)]
    pub fn cast<T: Lane, U: Number>(&self, value: Varying<S, T>) -> Varying<S, U> {
        const {
            assert!(
                !matches!(T::CLASS, Class::Other),
                "a marked function cannot cast this; use `swathe::each_lane`"
            )
        };
        Num::of(&value).cast(self).varying()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number, U: Number> Convert<T> for U {
    #[inline(always)]
    fn convert<S: Vector>(group: &Group<S>, value: Varying<S, T>) -> Varying<S, U> {
        if const { matches!(U::CLASS, Class::Bool) } {
            Varying::copy_of(value.words())
        } else {
            group.cast(value)
        }
    }
}
