//! Gathers a struct of four-byte numbers 16 bytes at a time, and transposes those. That takes a third of the instructions of a load
//! for each lane and field.

use super::{Lane, Variants, Varying, Walk};
use crate::raw::cpu::{MAX_LANES, Vector};

/// The most words of such a struct.
const MOST: usize = 16;

/// Learns where each word of a type lies. It touches no value.
struct Layout {
    /// In words.
    places: [usize; MOST],
    /// The four-byte numbers that it has met.
    count: usize,
}

impl Walk for Layout {
    #[inline(always)]
    unsafe fn scalar<T: Lane>(&mut self, offset: usize, at: usize) {
        if size_of::<T>() == 4 && offset.is_multiple_of(4) && at < MOST {
            (self.places[at], self.count) = (offset / 4, self.count + 1);
        }
    }

    #[inline(always)]
    unsafe fn field<T: Lane, const REFLECTED: bool>(&mut self, offset: usize, at: usize) {
        // SAFETY: this walker touches no memory.
        unsafe { T::walk(self, offset, at) }
    }

    #[inline(always)]
    unsafe fn variants<T: Variants>(&mut self, _: usize, _: usize) {}

    unsafe fn variant<T>(&self, _: &T, _: u32, _: usize, _: usize) -> Self {
        unreachable!("it looks into no enum")
    }
}

/// `None` for any other type.
#[inline(always)]
pub(super) fn gather_quads<S: Vector, T: Lane>(lanes: &[&T; MAX_LANES]) -> Option<Varying<S, T>> {
    if const { T::WORDS < 4 || T::WORDS > MOST || size_of::<T>() != 4 * T::WORDS } {
        return None;
    }
    let mut layout = Layout { places: [0; MOST], count: 0 };
    // SAFETY: this walker touches no memory.
    unsafe { T::walk(&mut layout, 0, 0) };
    if layout.count != T::WORDS {
        return None;
    }
    let mut words = [S::splat(0); MOST];
    macro_rules! quads {
        ($($start:literal)+) => {$(
            if const { $start < T::WORDS } {
                // The last overlaps the one before, unless the words are a multiple of four.
                let start = const { if $start + 4 <= T::WORDS { $start } else { T::WORDS.saturating_sub(4) } };
                // SAFETY: disjoint numbers fill each value, so it has no padding, and these 16 bytes are within it.
                let [a, b, c, d] = unsafe {
                    S::read_quads(#[inline(always)] |lane| std::ptr::from_ref(lanes[lane]).cast::<u32>().wrapping_add(start))
                };
                [words[start], words[start + 1], words[start + 2], words[start + 3]] = [a, b, c, d];
            }
        )+};
    }
    quads!(0 4 8 12);
    Some(Varying::from_words(
        #[inline(always)]
        |at| words[layout.places[at]],
    ))
}
