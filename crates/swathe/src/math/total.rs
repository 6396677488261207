//! What a parallel loop can add up.

use std::hint::select_unpredictable;

use super::{Vec2, Vec3};
use crate::raw::cpu::Vector;
use crate::raw::types::BLOCK_ROWS;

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

/// A total for each row of a block.
pub struct BlockSum<T: Total>([T; BLOCK_ROWS]);

impl<T: Total> Default for BlockSum<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::ZERO; BLOCK_ROWS])
    }
}

impl<T: Total> BlockSum<T> {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, total: T) {
        // Indexing could panic, and then the loop would not vectorise.
        if let Some(place) = self.0.get_mut(lane) {
            *place = total;
        }
    }

    /// The totals of a group of rows.
    #[inline(always)]
    pub fn group<S: Vector>(&mut self, first: usize) -> &mut [T] {
        &mut self.0[first..first + S::LANES]
    }

    /// Folds the upper half of the first `lanes` onto the lower, until one is left.
    #[inline(always)]
    pub fn total(&mut self, lanes: usize) -> T {
        macro_rules! halves {
            ($($half:literal)+) => {$(
                if lanes > $half {
                    for lane in 0..$half {
                        self.0[lane] = self.0[lane].plus(self.0[lane + $half]);
                    }
                }
            )+};
        }
        const { assert!(BLOCK_ROWS == 256) };
        halves!(128 64 32 16 8 4 2 1);
        self.0[0]
    }
}

/// Adds the totals of blocks pairwise, which keeps the error of floats small.
pub fn sum_in_order<T: Total>(blocks: &[T]) -> T {
    match blocks {
        [] => T::ZERO,
        [only] => *only,
        _ => {
            let (low, high) = blocks.split_at(blocks.len() / 2);
            sum_in_order(low).plus(sum_in_order(high))
        }
    }
}
