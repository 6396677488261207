//! What a parallel loop can add up.

use std::hint::select_unpredictable;

use super::{Vec2, Vec3};

/// What a [`Reduce`](crate::system::Reduce) or a parallel sum adds up: floats, integers of 32 bits and
/// more (which wrap), [`Vec2`], [`Vec3`], an array or a tuple of totals, or a type of your own.
/// `#[derive(Total)]` adds a struct field by field. A least or greatest value is a total too:
///
/// ```
/// use swathe::math::Total;
///
/// #[derive(Clone, Copy)]
/// struct Least(f32);
///
/// impl Total for Least {
///     const ZERO: Self = Self(f32::INFINITY);
///
///     #[inline(always)]
///     fn plus(self, term: Self) -> Self {
///         if term.0 < self.0 { term } else { self }
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added up",
    note = "add `#[derive(Clone, Copy, Total)]` to it, or implement `Total`"
)]
pub trait Total: Copy + Send + Sync + 'static {
    /// The total of no terms.
    const ZERO: Self;
    /// Whether `plus` just adds each number in it, so that lanes can do the same.
    #[doc(hidden)]
    const FIELDWISE: bool = false;

    /// The total of two totals. They meet in a fixed pattern, so the result is exact even if this
    /// rounds. That pattern need not be the order of iteration.
    #[must_use]
    fn plus(self, term: Self) -> Self;

    /// `self` if `condition` holds, and otherwise `other`. The types here choose field by field,
    /// with no branch, so that the compiler cannot move a term's work under one.
    #[doc(hidden)]
    #[inline(always)]
    fn pick(self, condition: bool, other: Self) -> Self {
        select_unpredictable(condition, self, other)
    }
}

macro_rules! sums {
    ($($ty:ty: $zero:expr, $add:path;)+) => {$(
        impl Total for $ty {
            const ZERO: Self = $zero;
            const FIELDWISE: bool = true;

            #[inline(always)]
            fn plus(self, term: Self) -> Self {
                $add(self, term)
            }
        }
    )+};
}

sums! {
    f32: 0.0, std::ops::Add::add;
    f64: 0.0, std::ops::Add::add;
    u32: 0, u32::wrapping_add;
    i32: 0, i32::wrapping_add;
    u64: 0, u64::wrapping_add;
    usize: 0, usize::wrapping_add;
    i64: 0, i64::wrapping_add;
}

macro_rules! compound {
    ([$($generics:tt)*] $ty:ty, [$($new:tt)*], $($field:tt $part:ident),+) => {
        impl<$($generics)*> Total for $ty {
            const ZERO: Self = $($new)*($($part::ZERO,)+);
            const FIELDWISE: bool = $($part::FIELDWISE)&&+;

            #[inline(always)]
            fn plus(self, term: Self) -> Self {
                $($new)*($(self.$field.plus(term.$field),)+)
            }

            #[inline(always)]
            fn pick(self, condition: bool, other: Self) -> Self {
                $($new)*($(self.$field.pick(condition, other.$field),)+)
            }
        }
    };
    ($($T:ident $index:tt),+) => {
        compound!([$($T: Total),+] ($($T,)+), [], $($index $T),+);
    };
}

compound!([] Vec2, [Vec2::new], x f32, y f32);
compound!([] Vec3, [Vec3::new], x f32, y f32, z f32);
compound!(A 0, B 1);
compound!(A 0, B 1, C 2);
compound!(A 0, B 1, C 2, D 3);
compound!(A 0, B 1, C 2, D 3, E 4);
compound!(A 0, B 1, C 2, D 3, E 4, F 5);

impl<T: Total, const N: usize> Total for [T; N] {
    const ZERO: Self = [T::ZERO; N];
    const FIELDWISE: bool = T::FIELDWISE;

    #[inline(always)]
    fn plus(mut self, term: Self) -> Self {
        for index in 0..N {
            self[index] = self[index].plus(term[index]);
        }
        self
    }
}
