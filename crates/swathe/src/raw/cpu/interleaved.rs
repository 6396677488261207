//! A short array whose elements are interleaved word by word.
//!
//! Every lane always holds all the bytes of one valid `T`. Word `w` of lane `l` is word
//! `w * N + l` of the storage. That may be padding in a `[T; N]`, which a move need not keep, so the
//! storage is borrowed and never moves.

use std::mem::MaybeUninit;

/// `N` values, stored so that a loop over them vectorises whatever their type. Use it for the state
/// of an inner loop, as a split component is used for an outer one.
///
/// ```
/// use swathe::math::{Lanes, Vec3};
///
/// let mut room = std::mem::MaybeUninit::uninit();
/// let mut sums = Lanes::<(Vec3, u32), 8>::splat(&mut room, (Vec3::ZERO, 0));
/// for step in [Vec3::X, Vec3::Y] {
///     for lane in 0..8 {
///         let (sum, count) = sums.get(lane);
///         sums.set(lane, (sum + step * lane as f32, count + 1));
///     }
/// }
/// assert_eq!(sums.get(3), (Vec3::new(3.0, 3.0, 0.0), 2));
/// ```
pub struct Lanes<'a, T: Copy, const N: usize>(&'a mut MaybeUninit<[T; N]>);

/// Runs `$body` with `$word` as the widest type, up to 32 bits, that divides `T` evenly.
macro_rules! by_words {
    ($word:ident => $body:block) => {
        if const { align_of::<T>() >= 4 } {
            type $word = MaybeUninit<u32>;
            $body
        } else {
            type $word = MaybeUninit<u8>;
            $body
        }
    };
}

impl<'a, T: Copy, const N: usize> Lanes<'a, T, N> {
    /// `value` in every lane, stored in `room`.
    #[inline(always)]
    pub fn splat(room: &'a mut MaybeUninit<[T; N]>, value: T) -> Self {
        let mut lanes = Self(room);
        for lane in 0..N {
            lanes.set(lane, value);
        }
        lanes
    }

    /// The value in a lane.
    ///
    /// # Panics
    /// If `lane` is not below `N`.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        assert!(lane < N, "no such lane");
        let mut value = MaybeUninit::<T>::uninit();
        by_words!(Word => {
            let (from, to) = (self.0.as_ptr().cast::<Word>(), value.as_mut_ptr().cast::<Word>());
            for word in 0..size_of::<T>() / size_of::<Word>() {
                // SAFETY: both words are in bounds and aligned, and a `Word` may hold any bytes.
                unsafe { to.add(word).write(from.add(word * N + lane).read()) };
            }
        });
        // SAFETY: these are all the bytes of a `T`, which is `Copy`.
        unsafe { value.assume_init() }
    }

    /// Overwrites a lane. It panics as [`get`](Self::get) does.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        assert!(lane < N, "no such lane");
        by_words!(Word => {
            let (from, to) = ((&raw const value).cast::<Word>(), self.0.as_mut_ptr().cast::<Word>());
            for word in 0..size_of::<T>() / size_of::<Word>() {
                // SAFETY: as in `get`. All of the lane's words are replaced.
                unsafe { to.add(word * N + lane).write(from.add(word).read()) };
            }
        });
    }
}
