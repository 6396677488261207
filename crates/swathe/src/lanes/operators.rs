//! Operators and calls, as traits that marked code implements for its own types.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::{IVec2, Quat, Vec2, Vec3};

use super::group::Group;
use super::number::{Integer, Num, Number};
use super::recorded::{self, Comparison};
use crate::raw::cpu::{Vector, full};
use crate::raw::lanes::{Class, Kind, Lane, Place, Varying};

pub(super) const BAD_CLAMP: &str = "`clamp` has a least value that is NaN or above its greatest";

/// The name of a field, a variant, a function or an operator.
pub struct NameHash<const N: u64>;

/// The FNV-1a hash of a name, as the macros work it out.
pub const fn name(text: &str) -> u64 {
    let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325, 0);
    while at < text.len() {
        hash = (hash ^ text.as_bytes()[at] as u64).wrapping_mul(0x100_0000_01b3);
        at += 1;
    }
    hash
}

/// The function `N` of a type, for a tuple of places. A free function has a type of its own name for this.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot call this, since it has no form on lanes",
    label = "not marked",
    note = "if it is yours, mark it, its `impl` block or its module with `#[swathe::lanes]`",
    note = "`Deref` is not followed, so name a wrapper's field; and a trait's default method has to be written out in the `impl`",
    note = "otherwise run it for one entity at a time, inside `swathe::each_lane(|| ...)`"
)]
pub trait Call<S: Vector, const N: u64, Arguments, Out: Lane> {
    fn call(group: &Group<S>, arguments: Arguments) -> Varying<S, Out>;
}

/// Stands for a free function that is not marked.
pub enum Unmarked {}

/// The operator whose method is named `N`.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` and `{Right}` cannot be used on lanes",
    label = "not marked",
    note = "if its `impl` is yours, mark that with `#[swathe::lanes]`",
    note = "otherwise run it for one entity at a time, inside `swathe::each_lane(|| ...)`"
)]
pub trait Binary<const N: u64, Right: Lane, Out: Lane>: Lane {
    fn apply<S: Vector>(
        group: &Group<S>,
        left: Varying<S, Self>,
        right: Varying<S, Right>,
    ) -> Varying<S, Out>;
}

/// The assigning form of the operator `N`.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` and `{Right}` cannot be used on lanes",
    label = "not marked",
    note = "if its `impl` is yours, mark that with `#[swathe::lanes]`",
    note = "otherwise run it for one entity at a time, inside `swathe::each_lane(|| ...)`"
)]
pub trait Assign<const N: u64, Right: Lane>: Lane {
    fn assign<S: Vector, K: Kind<S>>(
        group: &Group<S>,
        left: Place<S, K, Self>,
        right: Varying<S, Right>,
    );
}

/// `From`.
#[diagnostic::on_unimplemented(
    message = "a `{T}` cannot be turned into a `{Self}` on lanes",
    label = "not marked",
    note = "if its `impl From` is yours, mark that with `#[swathe::lanes]`",
    note = "otherwise run it for one entity at a time, inside `swathe::each_lane(|| ...)`"
)]
pub trait Convert<T: Lane>: Lane {
    fn convert<S: Vector>(group: &Group<S>, value: Varying<S, T>) -> Varying<S, Self>;
}

/// A type for which `a += b` is `a = a + b`.
pub trait Arithmetic: Lane {}

impl<T: Number> Arithmetic for T {}
impl Arithmetic for IVec2 {}
impl Arithmetic for Vec2 {}
impl Arithmetic for Vec3 {}
impl Arithmetic for Quat {}

/// What `Iterator::sum` starts from.
#[inline(always)]
pub fn empty_sum<T: Arithmetic + std::iter::Sum>() -> T {
    std::iter::empty::<T>().sum()
}

#[diagnostic::do_not_recommend]
impl<const N: u64, R: Lane, T: Arithmetic + Binary<N, R, T>> Assign<N, R> for T {
    #[inline(always)]
    fn assign<S: Vector, K: Kind<S>>(group: &Group<S>, left: Place<S, K, T>, right: Varying<S, R>) {
        group.store(left, T::apply(group, left.load(), right));
    }
}

/// One implementation for all numbers lets a literal's type follow from the other operand, as it does in plain code.
#[diagnostic::do_not_recommend]
impl<const N: u64, T: Number> Binary<N, T, T> for T {
    #[inline(always)]
    fn apply<S: Vector>(
        group: &Group<S>,
        left: Varying<S, T>,
        right: Varying<S, T>,
    ) -> Varying<S, T> {
        let (a, b) = (Num::of(&left), Num::of(&right));
        macro_rules! by_name {
            ($($name:literal $($float:ident)? => $result:expr,)+) => {
                $(if const { N == name($name) $(&& Num::<S, T>::$float)? } { $result.varying() } else)+ { unreachable!() }
            };
        }
        by_name! {
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            "div" FLOAT => a / b,
            "rem" FLOAT => a.float_rem(group, b),
            "div" => a.divide(group, b).0,
            "rem" => a.divide(group, b).1,
            "bitand" => a & b,
            "bitor" => a | b,
            "bitxor" => a ^ b,
        }
    }
}

/// Defines methods of numbers. Each argument is a [`Num`], and so is the result, unless it is a [`Varying`].
macro_rules! methods {
    ($Bound:ident, $group:ident: $($name:ident($($arg:ident: $ty:ty),+) -> $out:ty = $body:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(non_camel_case_types, unused_variables)]
        impl<S: Vector, T: $Bound, $($arg: $crate::lanes::Kind<S>),+>
            $crate::lanes::Call<S, { $crate::lanes::name(stringify!($name)) }, ($($crate::lanes::Place<'_, S, $arg, $ty>,)+), $out>
            for T
        {
            #[inline(always)]
            fn call($group: &Group<S>, ($($arg,)+): ($($crate::lanes::Place<S, $arg, $ty>,)+)) -> Varying<S, $out> {
                $(let $arg = Num::of(&$arg.load());)+
                $body.varying()
            }
        }
    )+};
}
pub(super) use methods;

impl<S: Vector, T: Lane> Varying<S, T> {
    #[inline(always)]
    pub(super) fn varying(self) -> Self {
        self
    }
}

methods! { Number, group:
    neg(a: T) -> T = -a;
    not(a: T) -> T = !a;
    min(a: T, b: T) -> T = a.min(b);
    max(a: T, b: T) -> T = a.max(b);
    abs(a: T) -> T = a.abs();
    clamp(a: T, least: T, most: T) -> T = {
        group.fail(least.at_most(most).not(), BAD_CLAMP);
        let a = least.or_else(a.less(least), a);
        most.or_else(most.less(a), a)
    };
    partial_cmp(a: T, b: T) -> Option<Ordering> = group.some_if(a.equal(a).and(b.equal(b)), a.compare(b));
    signum(a: T) -> T = {
        let one = Num::int(-1).or_else(a.negative(), Num::int(1));
        if const { Num::<S, T>::FLOAT } { one.or_else(a.equal(a), a) } else { a.or_else(a.equal(Num::int(0)), one) }
    };
    rem_euclid(a: T, b: T) -> T = {
        let rest = Num::of(&<T as Binary<{ name("rem") }, T, T>>::apply(group, a.varying(), b.varying()));
        (rest + b.abs()).or_else(rest.less(Num::int(0)), rest)
    };
    div_euclid(a: T, b: T) -> T = {
        let (whole, rest) = if const { Num::<S, T>::FLOAT } {
            ((a / b).trunc(), a.float_rem(group, b))
        } else {
            a.divide(group, b)
        };
        let moved = (whole - Num::int(1)).or_else(Num::int(0).less(b), whole + Num::int(1));
        moved.or_else(rest.less(Num::int(0)), whole)
    };
}

methods! { Integer, group:
    cmp(a: T, b: T) -> Ordering = a.compare(b);
}

impl<S: Vector, T: Lane> Num<S, T> {
    #[inline(always)]
    pub(super) fn compare(self, other: Self) -> Varying<S, Ordering> {
        Num::one(S::splat(1).add(self.less(other)).sub(other.less(self))).varying()
    }
}

impl<S: Vector> Group<S> {
    #[inline(always)]
    pub fn binary<const N: u64, A: Binary<N, B, Out>, B: Lane, Out: Lane>(
        &self,
        _: NameHash<N>,
        left: Varying<S, A>,
        right: Varying<S, B>,
    ) -> Varying<S, Out> {
        A::apply(self, left, right)
    }

    #[inline(always)]
    pub fn assign<const N: u64, K: Kind<S>, A: Assign<N, B>, B: Lane>(
        &self,
        _: NameHash<N>,
        left: Place<S, K, A>,
        right: Varying<S, B>,
    ) {
        A::assign(self, left, right);
    }

    #[inline(always)]
    pub fn call<const N: u64, T: Call<S, N, A, Out> + ?Sized, A, Out: Lane>(
        &self,
        _: NameHash<N>,
        _owner: PhantomData<T>,
        arguments: A,
    ) -> Varying<S, Out> {
        T::call(self, arguments)
    }

    #[inline(always)]
    pub fn convert<A: Lane, B: Convert<A>>(&self, value: Varying<S, A>) -> Varying<S, B> {
        B::convert(self, value)
    }

    #[inline(always)]
    pub fn equal<T: Lane + PartialEq>(&self, a: Varying<S, T>, b: Varying<S, T>) -> S {
        if const { matches!(T::CLASS, Class::Floats) } {
            (0..T::WORDS)
                .fold(S::splat(!0), |lanes, at| lanes.and(a.word(at).equal_f32(b.word(at))))
        } else if const { matches!(T::CLASS, Class::Integers) } {
            (0..T::WORDS).fold(S::splat(!0), |lanes, at| lanes.and(a.word(at).equal(b.word(at))))
        } else if const { is_scalar(T::CLASS) } {
            Num::of(&a).equal(Num::of(&b))
        } else if is_by_variant::<T>(T::eq, u32::eq) {
            a.word(0).equal(b.word(0))
        } else {
            self.compare(Comparison::Equal, a, b, T::eq)
        }
    }

    #[inline(always)]
    pub fn less<T: Lane + PartialOrd>(&self, a: Varying<S, T>, b: Varying<S, T>) -> S {
        if const { is_scalar(T::CLASS) } {
            Num::of(&a).less(Num::of(&b))
        } else {
            self.compare(Comparison::Less, a, b, T::lt)
        }
    }

    #[inline(always)]
    pub fn at_most<T: Lane + PartialOrd>(&self, a: Varying<S, T>, b: Varying<S, T>) -> S {
        if const { is_scalar(T::CLASS) } {
            Num::of(&a).at_most(Num::of(&b))
        } else {
            self.compare(Comparison::AtMost, a, b, T::le)
        }
    }

    /// Asks the type itself in each live lane, since no macro can tell whether its comparisons are derived. When they are,
    /// LLVM sees through this.
    #[inline(always)]
    fn compare<T: Lane>(
        &self,
        comparison: Comparison,
        a: Varying<S, T>,
        b: Varying<S, T>,
        holds: impl Fn(&T, &T) -> bool,
    ) -> S {
        if const { S::RECORDS } {
            return recorded::compare(comparison, [a, b], &holds);
        }
        let live = self.live().and(self.sound()).to_array();
        let lanes = catch_unwind(AssertUnwindSafe(
            #[inline(always)]
            || {
                S::from_fn(
                    #[inline(always)]
                    |lane| full(live[lane] != 0 && holds(&a.lane(lane), &b.lane(lane))),
                )
            },
        ));
        lanes.unwrap_or_else(|_| {
            self.fail(S::splat(!0), "a comparison panics");
            self.none()
        })
    }
}

const fn is_scalar(class: Class) -> bool {
    matches!(class, Class::Signed | Class::Unsigned | Class::Float | Class::Bool | Class::Entity)
}

/// Whether `T` is a small enum without fields that compares as the numbers of its variants do. LLVM works it out.
#[inline(always)]
fn is_by_variant<T: Lane>(
    holds: impl Fn(&T, &T) -> bool,
    of_numbers: impl Fn(&u32, &u32) -> bool,
) -> bool {
    let count = const { if let Class::Unit(all) = T::CLASS { all.len() as u32 } else { 0 } };
    let variant = |number: u32| ManuallyDrop::new(T::decode(&[number], 0));
    let mut agrees = (1..=12).contains(&count);
    for a in 0..if agrees { count } else { 0 } {
        for b in 0..count {
            agrees &= holds(&variant(a), &variant(b)) == of_numbers(&a, &b);
        }
    }
    agrees
}

impl<S: Vector, K: Kind<S>, T: ?Sized> Place<'_, S, K, T> {
    /// The type whose method is called.
    #[inline(always)]
    pub fn owner(self) -> PhantomData<T> {
        PhantomData
    }
}
