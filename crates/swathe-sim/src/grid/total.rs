//! Values that can be added up for many points side by side.

use std::hint::select_unpredictable;

use swathe::prelude::*;

/// The most points that search together.
pub const LANES: usize = 16;

/// What a [neighbour rule](super::Grid::sum_neighbours) can add up: `f32`, `u32` (which wraps),
/// [`Vec2`], [`Vec3`], or a tuple of up to six of these or of other tuples.
pub trait Total: Copy {
    /// A value for each lane, with an array for each scalar.
    #[doc(hidden)]
    type Lanes: Copy;
    #[doc(hidden)]
    const NONE: Self::Lanes;
    #[doc(hidden)]
    fn get(lanes: &Self::Lanes, lane: usize) -> Self;
    #[doc(hidden)]
    fn set(self, lanes: &mut Self::Lanes, lane: usize);
    /// `MASKS` picks the form that is faster with AVX-512's masks. Both give the same bits.
    #[doc(hidden)]
    fn plus_if<const MASKS: bool>(self, counts: bool, term: Self) -> Self;
}

macro_rules! scalar {
    ($ty:ident, $zero:literal, $add:path) => {
        impl Total for $ty {
            type Lanes = [$ty; LANES];
            const NONE: Self::Lanes = [$zero; LANES];

            #[inline(always)]
            fn get(lanes: &Self::Lanes, lane: usize) -> Self {
                lanes[lane]
            }

            #[inline(always)]
            fn set(self, lanes: &mut Self::Lanes, lane: usize) {
                lanes[lane] = self;
            }

            #[inline(always)]
            fn plus_if<const MASKS: bool>(self, counts: bool, term: Self) -> Self {
                // With an `if`, the compiler would move the term's work under a branch. A sum that
                // starts at zero is never -0.0, so adding zero changes no bit.
                match MASKS {
                    true => select_unpredictable(counts, $add(self, term), self),
                    false => $add(self, select_unpredictable(counts, term, $zero)),
                }
            }
        }
    };
}

scalar!(f32, 0.0, std::ops::Add::add);
scalar!(u32, 0, u32::wrapping_add);

macro_rules! compound {
    ([$($generics:tt)*] $ty:ty, [$($new:tt)*], $($field:tt $index:tt $part:ident),+) => {
        impl<$($generics)*> Total for $ty {
            type Lanes = ($(<$part as Total>::Lanes,)+);
            const NONE: Self::Lanes = ($(<$part as Total>::NONE,)+);

            #[inline(always)]
            fn get(lanes: &Self::Lanes, lane: usize) -> Self {
                $($new)*($(<$part as Total>::get(&lanes.$index, lane),)+)
            }

            #[inline(always)]
            fn set(self, lanes: &mut Self::Lanes, lane: usize) {
                $(self.$field.set(&mut lanes.$index, lane);)+
            }

            #[inline(always)]
            fn plus_if<const MASKS: bool>(self, counts: bool, term: Self) -> Self {
                $($new)*($(self.$field.plus_if::<MASKS>(counts, term.$field),)+)
            }
        }
    };
    ($($T:ident $index:tt),+) => {
        compound!([$($T: Total),+] ($($T,)+), [], $($index $index $T),+);
    };
}

compound!([] Vec2, [Vec2::new], x 0 f32, y 1 f32);
compound!([] Vec3, [Vec3::new], x 0 f32, y 1 f32, z 2 f32);
compound!(A 0, B 1);
compound!(A 0, B 1, C 2);
compound!(A 0, B 1, C 2, D 3);
compound!(A 0, B 1, C 2, D 3, E 4);
compound!(A 0, B 1, C 2, D 3, E 4, F 5);
