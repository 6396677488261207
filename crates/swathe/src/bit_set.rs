//! Sets of small numbers, as bits in 64-bit words.
//!
//! A query reads the words directly, to test 64 rows in one step, so they are `u64` on every platform.

/// A set of the numbers below its capacity.
#[derive(Default)]
pub struct BitSet(Vec<u64>);

impl BitSet {
    /// Bit `n % 64` of word `n / 64` says whether `n` is in the set.
    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    #[inline(always)]
    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Adds or removes a number, which has to be below the capacity, and returns whether it was there.
    #[inline(always)]
    pub fn set(&mut self, number: usize, member: bool) -> bool {
        let (word, bit) = (&mut self.0[number / 64], 1 << (number % 64));
        std::mem::replace(word, if member { *word | bit } else { *word & !bit }) & bit != 0
    }

    /// Adds a number, with room for it if there was none, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, number: usize) -> bool {
        self.0.resize(self.0.len().max(number / 64 + 1), 0);
        !self.set(number, true)
    }

    /// Empties it, and keeps the capacity.
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Makes this the capacity, to the next whole word.
    pub fn resize(&mut self, capacity: usize) {
        self.0.resize(capacity.div_ceil(64), 0);
        self.0.shrink_to_fit();
    }
}

/// The numbers of the set bits of a mask, lowest first.
///
/// ```
/// assert!(swathe::math::set_bits(0b10110).eq([1, 2, 4]));
/// ```
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// The lowest `count` bits, or all of them.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}
