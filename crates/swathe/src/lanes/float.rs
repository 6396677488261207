//! Rounding, remainders and the methods of floats.

use std::cmp::Ordering;

use super::group::Group;
use super::number::{Num, Number, on_f64};
use super::operators::methods;
use crate::program::Op;
use crate::raw::cpu::Vector;
use crate::raw::lanes::{Lane, Varying};

/// Defines the methods that are calls into the platform's maths library. The same bits need the same call, so they go lane
/// by lane.
macro_rules! platform {
    ($($name:ident($($arg:ident: $ty:ty)?)),+) => {
        pub trait Float: Number {
            type Bits: Lane;

            $(fn $name(self $(, $arg: $ty)?) -> Self;)+
            fn mul_add(self, a: Self, b: Self) -> Self;
        }

        platform!(@ f32 u32 $($name($($arg: $ty)?))+);
        platform!(@ f64 u64 $($name($($arg: $ty)?))+);
    };
    (@ $float:ident $bits:ident $($name:ident($($arg:ident: $ty:ty)?))+) => {
        impl Float for $float {
            type Bits = $bits;

            $(
                #[inline(always)]
                fn $name(self $(, $arg: $ty)?) -> Self {
                    self.$name($($arg)?)
                }
            )+

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                self.mul_add(a, b)
            }
        }
    };
}

platform!(
    sin(), cos(), tan(), asin(), acos(), atan(), tanh(), exp(), exp2(), ln(), log2(), log10(), cbrt(), to_degrees(),
    to_radians(), atan2(x: Self), hypot(other: Self), powf(power: Self), powi(power: i32), midpoint(other: Self)
);

impl<S: Vector, T: Lane> Num<S, T> {
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        if const { Self::WIDE } {
            Self::new(on_f64!(sqrt_f64(self)))
        } else {
            Self::one(self.low.sqrt_f32())
        }
    }

    #[inline(always)]
    fn floor(self) -> Self {
        if const { !Self::WIDE } {
            return Self::one(self.low.floor_f32());
        }
        // Adding 2⁵² rounds to nearest, and a float that large is whole already.
        let large = Self::int(1 << 52);
        let nearest = (self.abs() + large - large) | self.sign();
        (nearest - Self::int(1))
            .or_else(self.less(nearest), nearest)
            .or_else(self.abs().less(large), self)
    }

    #[inline(always)]
    pub fn trunc(self) -> Self {
        self.abs().floor() | self.sign()
    }

    #[inline(always)]
    fn is_finite(self) -> S {
        self.abs().less(Self::float(f64::INFINITY))
    }

    /// `%` of floats, which is exact.
    #[inline(always)]
    pub fn float_rem(self, group: &Group<S>, divisor: Self) -> Self {
        if const { S::RECORDS } {
            return self.record(Op::RemF32, &[divisor]);
        }
        if const { Self::WIDE } {
            let (a, b) = (self.bits_as::<f64>(), divisor.bits_as());
            return Num::of(&a.map_cold(b, |a, b| a % b, group.live())).bits_as();
        }
        let (a, b) = (self.bits_as::<f32>(), divisor.bits_as::<f32>());
        let modest = a.abs().less(b.abs() * Num::int(1 << 23)).and(b.is_finite());
        if group.any_of(modest.not()) {
            return Num::of(&a.map_cold(b, |a, b| a % b, group.live())).bits_as();
        }
        // A quotient this small can only round up to the next whole number, and an `f64` holds its product exactly. What is
        // left is a multiple of the divisor's last place, and smaller than the divisor, so an `f32` holds that.
        let whole = (a.abs() / b.abs()).floor().low.f32_to_f64();
        let (size, step) = (a.abs().low.f32_to_f64(), b.abs().low.f32_to_f64());
        let rest = size[0]
            .sub_f64(whole[0].mul_f64(step[0]))
            .f64_to_f32(size[1].sub_f64(whole[1].mul_f64(step[1])));
        let rest = Num::<S, f32>::one(rest);
        ((rest + b.abs()).or_else(rest.less(Num::int(0)), rest) | a.sign()).bits_as()
    }

    /// One call if all lanes agree, as they do for a function of the time step.
    #[inline(always)]
    fn call<U: Lane>(
        self,
        name: &'static str,
        other: Num<S, U>,
        scalar: impl Fn(T, U) -> T,
    ) -> Num<S, T> {
        if const { S::RECORDS } {
            return self.record_call(name, other, &scalar);
        }
        if self.is_uniform() && other.is_uniform() {
            return Self::splat(scalar(self.varying().lane(0), other.varying().lane(0)));
        }
        Num::of(&self.map(other, scalar))
    }
}

macro_rules! calls {
    ($($name:ident)+) => { methods! { Float, group: $($name(a: T) -> T = a.call(stringify!($name), a, |a, _| a.$name());)+ } };
}

calls!(sin cos tan asin acos atan tanh exp exp2 ln log2 log10 cbrt);

methods! { Float, group:
    atan2(a: T, b: T) -> T = a.call("atan2", b, T::atan2);
    hypot(a: T, b: T) -> T = a.call("hypot", b, T::hypot);
    powf(a: T, b: T) -> T = a.call("powf", b, T::powf);
    powi(a: T, b: i32) -> T = if const { S::RECORDS } { a.call("powi", b, T::powi).varying() } else { a.map(b, T::powi) };
    midpoint(a: T, b: T) -> T = if const { S::RECORDS } { a.call("midpoint", b, T::midpoint).varying() } else { a.map(b, T::midpoint) };
    sin_cos(a: T) -> (T, T) = {
        let both = [a.call("sin", a, |a, _| a.sin()).varying(), a.call("cos", a, |a, _| a.cos()).varying()];
        Varying::<S, (T, T)>::copy_of(group.array(both).words())
    };
    to_degrees(a: T) -> T = a * Num::splat(Num::<S, T>::int(1).varying().lane(0).to_degrees());
    to_radians(a: T) -> T = a * Num::splat(Num::<S, T>::int(1).varying().lane(0).to_radians());
    mul_add(a: T, b: T, c: T) -> T = if const { Num::<S, T>::WIDE && S::RECORDS } {
        a.record::<T>(Op::MulAddF32, &[b, c]).varying()
    } else if const { Num::<S, T>::WIDE } {
        let all = [a.varying(), b.varying(), c.varying()];
        Varying::<S, T>::gather(|lane, words| all[0].lane(lane).mul_add(all[1].lane(lane), all[2].lane(lane)).encode(words, 0))
    } else {
        Num::one(a.low.mul_add_f32(b.low, c.low)).varying()
    };
    sqrt(a: T) -> T = a.sqrt();
    recip(a: T) -> T = Num::int(1) / a;
    floor(a: T) -> T = a.floor();
    ceil(a: T) -> T = -(-a).floor();
    trunc(a: T) -> T = a.trunc();
    fract(a: T) -> T = a - a.trunc();
    round(a: T) -> T = {
        let whole = a.abs().floor();
        whole.or_else((a.abs() - whole).less(Num::float(0.5)), whole + Num::int(1)) | a.sign()
    };
    copysign(a: T, b: T) -> T = a.abs() | b.sign();
    total_cmp(a: T, b: T) -> Ordering = {
        // The bits of a negative float count the other way.
        let key = |x: Num<S, T>| {
            let (flip, top) = (x.negative(), x.negative().shift_right(S::splat(1)));
            Num::<S, i64>::new(if const { Num::<S, T>::WIDE } { [x.low.xor(flip), x.high.xor(top)] } else { [S::splat(0), x.low.xor(top)] })
        };
        key(a).compare(key(b))
    };
    is_nan(a: T) -> bool = group.boolean(a.equal(a).not());
    is_finite(a: T) -> bool = group.boolean(a.is_finite());
    is_infinite(a: T) -> bool = group.boolean(a.abs().equal(Num::float(f64::INFINITY)));
    is_sign_negative(a: T) -> bool = group.boolean(a.negative());
    is_sign_positive(a: T) -> bool = group.boolean(a.negative().not());
    to_bits(a: T) -> T::Bits = a.bits_as::<T::Bits>();
    from_bits(bits: T::Bits) -> T = bits.bits_as::<T>();
}
