//! Moves a group of neighbouring rows between a column and registers.
//!
//! A scalar field of a split component is one load or store. An enum with fields lies whole in its array, in the
//! compiler's layout, and a `match` for each row would cost what the lanes gain. So its bytes are transposed as they are,
//! padding and all. To write one, each variant lays its fields over the bytes of a sample of that variant, and each lane
//! picks one.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{Class, Lane, Variants, Varying, Walk};
use crate::raw::cpu::{MAX_LANES, Vector, unrolled};
use crate::raw::types::{BLOCK_ROWS, RowPointer};

/// The largest enum that is moved as bytes, in words.
const ENUM_WORDS: usize = 16;

/// How far apart the values of a field lie.
trait Stride {
    /// `None` in a split block, where each field has an array of its own.
    const BYTES: Option<usize>;
}

struct Divided;

/// Inside a `T` that lies whole in an array.
struct Within<T>(PhantomData<T>);

impl Stride for Divided {
    const BYTES: Option<usize> = None;
}

impl<T> Stride for Within<T> {
    const BYTES: Option<usize> = Some(size_of::<T>());
}

/// Copies to the registers with `LOAD`, and otherwise from them.
struct Transfer<'a, S, D, const LOAD: bool> {
    /// In a split block, the block and the first row. Otherwise the first value, and lane 0.
    place: RowPointer,
    words: &'a [Cell<S>],
    stride: PhantomData<D>,
}

/// # Safety
/// `place` and the `S::LANES - 1` rows after it are in one block of a column of `T`, which is split if `SPLIT` is. With
/// `LOAD` the caller may read them, and otherwise write them.
#[inline(always)]
pub(super) unsafe fn transfer<S: Vector, T: Lane, const LOAD: bool, const SPLIT: bool>(
    place: RowPointer,
    value: &Varying<S, T>,
) {
    let mut transfer =
        Transfer::<S, Divided, LOAD> { place, words: value.words(), stride: PhantomData };
    // SAFETY: a whole column is laid out as a split one whose only field is not divided.
    unsafe { transfer.field::<T, SPLIT>(0, 0) }
}

/// Whether the `T`s of neighbouring rows are neighbours.
const fn is_dense<D: Stride, T>() -> bool {
    if let Some(stride) = D::BYTES { stride == size_of::<T>() } else { true }
}

impl<S: Vector, D: Stride, const LOAD: bool> Transfer<'_, S, D, LOAD> {
    /// The first `T` at `offset`, and the distance to the next.
    #[inline(always)]
    fn run<T>(&self, offset: usize) -> (*mut u8, usize) {
        let RowPointer { block, lane } = self.place;
        match D::BYTES {
            Some(stride) => (block.wrapping_add(offset), stride),
            None => {
                (block.wrapping_add(offset * BLOCK_ROWS + lane * size_of::<T>()), size_of::<T>())
            }
        }
    }

    /// # Safety
    /// The run is of `T`s, and this may access them.
    #[inline(always)]
    unsafe fn lane_by_lane<T: Lane>(&self, (first, stride): (*mut u8, usize), at: usize) {
        let words = &self.words[at..at + T::WORDS];
        let row = |lane: usize| first.wrapping_add(lane * stride).cast::<T>();
        if LOAD {
            let value = Varying::<S, T>::gather(
                #[inline(always)]
                // SAFETY: the caller may read each row.
                |lane, words| unsafe { &*row(lane) }.encode(words, 0),
            );
            value.copy_to(words);
        } else {
            let value = Varying::<S, T>::copy_of(words);
            unrolled::<S>(
                #[inline(always)]
                // SAFETY: the caller may write each row. What was there has no destructor, or there would be no `Varying`.
                |lane| unsafe { row(lane).write(value.lane(lane)) },
            );
        }
    }
}

impl<S: Vector, D: Stride, const LOAD: bool> Walk for Transfer<'_, S, D, LOAD> {
    #[inline(always)]
    unsafe fn scalar<T: Lane>(&mut self, offset: usize, at: usize) {
        let (first, stride) = self.run::<T>(offset);
        let (vectors, words) = (first.cast::<S>(), self.words);
        // SAFETY: the run is of `T`s. If they are neighbours, there is one for each lane, and they have no padding. Any
        // bits are a valid number, and `valid` sees to a `bool` and an `Entity`.
        unsafe {
            if const { cfg!(target_endian = "big") || !is_dense::<D, T>() } {
                self.lane_by_lane::<T>((first, stride), at);
            } else if const { size_of::<T>() < 4 && LOAD } {
                let word = if const { size_of::<T>() == 1 } {
                    S::read_small(first)
                } else {
                    S::read_small(first.cast::<u16>())
                };
                words[at].set(extended::<S, T>(word, 0));
            } else if const { size_of::<T>() == 1 } {
                valid::<S, T>(words, at)[0].write_small(first);
            } else if const { size_of::<T>() == 2 } {
                words[at].get().write_small(first.cast::<u16>());
            } else if const { T::WORDS == 1 && LOAD } {
                words[at].set(vectors.read_unaligned());
            } else if const { T::WORDS == 1 } {
                vectors.write_unaligned(words[at].get());
            } else if LOAD {
                let [low, high] =
                    vectors.read_unaligned().deinterleave(vectors.add(1).read_unaligned());
                words[at].set(low);
                words[at + 1].set(high);
            } else {
                let [low, high] = valid::<S, T>(words, at);
                vectors.cast::<[S; 2]>().write_unaligned(low.interleave(high));
            }
        }
    }

    #[inline(always)]
    unsafe fn field<T: Lane, const REFLECTED: bool>(&mut self, offset: usize, at: usize) {
        if const { D::BYTES.is_some() || (REFLECTED && T::DIVIDED) } {
            // SAFETY: the caller has a `T` there, whose fields lie as this walker expects.
            return unsafe { T::walk(self, offset, at) };
        }
        let place = RowPointer { block: self.run::<T>(offset).0, lane: 0 };
        let mut within =
            Transfer::<S, Within<T>, LOAD> { place, words: self.words, stride: PhantomData };
        // SAFETY: the caller has a `T` there, which lies whole in an array.
        unsafe { T::walk(&mut within, 0, at) }
    }

    #[inline(always)]
    unsafe fn variants<T: Variants>(&mut self, offset: usize, at: usize) {
        let run = self.run::<T>(offset);
        let bytes = [const { MaybeUninit::<S>::zeroed() }; ENUM_WORDS];
        // SAFETY: zeros are a valid register. The run is of `T`s. What `Pack` leaves in each lane is a sample of one
        // variant with valid values in its fields, which is a valid `T`: a sample has its own niche, and a nested enum rewrites only
        // its own bytes, with a value that is valid for it.
        unsafe {
            let mut bytes = bytes.as_ptr().cast::<[S; ENUM_WORDS]>().read();
            if const { !S::FREEZES || T::WORDS == 1 || size_of::<T>() > ENUM_WORDS * 4 } {
                self.lane_by_lane::<T>(run, at);
            } else if LOAD {
                // Only the numbers of the variants are kept from this, so it has no branches left.
                self.lane_by_lane::<T>(run, at);
                // LLVM would compare the numbers as bytes, and then spend more on widening the masks.
                self.words[at].set(S::freeze(MaybeUninit::new(self.words[at].get())));
                read_bytes::<S, D, T>(run, &mut bytes);
                let bytes = Cell::from_mut(&mut bytes[..]).as_slice_of_cells();
                T::walk_variants(
                    &Pack::<S, true> { bytes, words: self.words, lanes: S::splat(!0) },
                    0,
                    at,
                );
            } else {
                let cells = Cell::from_mut(&mut bytes[..]).as_slice_of_cells();
                T::walk_variants(
                    &Pack::<S, false> { bytes: cells, words: self.words, lanes: S::splat(!0) },
                    0,
                    at,
                );
                write_bytes::<S, D, T>(run, &bytes);
            }
        }
    }

    unsafe fn variant<T>(&self, _: &T, _: u32, _: usize, _: usize) -> Self {
        unreachable!("`Pack` walks the variants")
    }
}

/// The first word of the scalar that starts at a byte of `word`.
#[inline(always)]
fn extended<S: Vector, T: Lane>(word: S, byte: usize) -> S {
    let spare = 32 - size_of::<T>().min(4) as u32 * 8;
    let top = word.shift_left(S::splat(spare - byte as u32 * 8));
    if const { matches!(T::CLASS, Class::Signed) } {
        top.shift_right_signed(S::splat(spare))
    } else if const { matches!(T::CLASS, Class::Bool) } {
        top.shift_left(S::splat(7)).less(S::splat(0))
    } else {
        top.shift_right(S::splat(spare))
    }
}

/// The one or two words of a scalar, as bits that are valid for its type.
#[inline(always)]
fn valid<S: Vector, T: Lane>(words: &[Cell<S>], at: usize) -> [S; 2] {
    let (low, high) = (words[at].get(), words[at + T::WORDS - 1].get());
    if const { matches!(T::CLASS, Class::Entity) } {
        let null = low.or(high).equal(S::splat(0));
        [low.or(null), high.or(null)]
    } else if const { matches!(T::CLASS, Class::Bool) } {
        [low.and(S::splat(1)); 2]
    } else {
        [low, high]
    }
}

/// Word `w` of each value goes to `bytes[w]`.
///
/// # Safety
/// The caller may read the run of `T`s.
#[inline(always)]
unsafe fn read_bytes<S: Vector, D: Stride, T>(
    (first, stride): (*mut u8, usize),
    bytes: &mut [S; ENUM_WORDS],
) {
    // SAFETY: each read is within the run, and is frozen before it is used.
    unsafe {
        let vector = |at: usize| first.cast::<MaybeUninit<S>>().add(at).read_unaligned();
        if const { size_of::<T>() == 8 && is_dense::<D, T>() } {
            [bytes[0], bytes[1]] = S::freeze(vector(0)).deinterleave(S::freeze(vector(1)));
        } else if const { size_of::<T>() == 16 && is_dense::<D, T>() } {
            let [even, odd] = S::freeze(vector(0)).deinterleave(S::freeze(vector(1)));
            let [later_even, later_odd] = S::freeze(vector(2)).deinterleave(S::freeze(vector(3)));
            [bytes[0], bytes[2]] = even.deinterleave(later_even);
            [bytes[1], bytes[3]] = odd.deinterleave(later_odd);
        } else {
            for (word, bytes) in bytes.iter_mut().enumerate().take(size_of::<T>().div_ceil(4)) {
                let mut lanes = [MaybeUninit::<u32>::zeroed(); MAX_LANES];
                unrolled::<S>(
                    #[inline(always)]
                    |lane| {
                        let (to, len) =
                            (lanes[lane].as_mut_ptr(), (size_of::<T>() - word * 4).min(4));
                        first.add(lane * stride + word * 4).copy_to_nonoverlapping(to.cast(), len);
                    },
                );
                *bytes = S::freeze(lanes.as_ptr().cast::<MaybeUninit<S>>().read_unaligned());
            }
        }
    }
}

/// Undoes [`read_bytes`].
///
/// # Safety
/// The caller may write the run of `T`s, and the bytes of each lane are a valid one.
#[inline(always)]
unsafe fn write_bytes<S: Vector, D: Stride, T>(
    (first, stride): (*mut u8, usize),
    bytes: &[S; ENUM_WORDS],
) {
    // SAFETY: each write is within the run.
    unsafe {
        let pairs = first.cast::<[S; 2]>();
        if const { size_of::<T>() == 8 && is_dense::<D, T>() } {
            pairs.write_unaligned(bytes[0].interleave(bytes[1]));
        } else if const { size_of::<T>() == 16 && is_dense::<D, T>() } {
            let (even, odd) = (bytes[0].interleave(bytes[2]), bytes[1].interleave(bytes[3]));
            pairs.write_unaligned(even[0].interleave(odd[0]));
            pairs.add(1).write_unaligned(even[1].interleave(odd[1]));
        } else {
            for (word, bytes) in bytes.iter().enumerate().take(size_of::<T>().div_ceil(4)) {
                let (lanes, len) = (bytes.to_array(), (size_of::<T>() - word * 4).min(4));
                unrolled::<S>(
                    #[inline(always)]
                    |lane| {
                        let from = (&raw const lanes[lane]).cast();
                        first.add(lane * stride + word * 4).copy_from_nonoverlapping(from, len);
                    },
                );
            }
        }
    }
}

/// Copies between the transposed bytes of an enum and its words: to the words with `LOAD`.
struct Pack<'a, S, const LOAD: bool> {
    bytes: &'a [Cell<S>],
    words: &'a [Cell<S>],
    /// The lanes that are of the variant that is being walked.
    lanes: S,
}

impl<S: Vector, const LOAD: bool> Pack<'_, S, LOAD> {
    /// Writes the low `size` bytes of `value`, which do not cross a word.
    #[inline(always)]
    fn put(&self, offset: usize, size: usize, value: S) {
        let (word, shift) = (&self.bytes[offset / 4], offset as u32 % 4 * 8);
        let bits = S::splat(u32::MAX >> (32 - size * 8) << shift);
        let merged = value.shift_left(S::splat(shift)).and(bits).or(word.get().and(bits.not()));
        word.set(self.lanes.select(merged, word.get()));
    }
}

impl<S: Vector, const LOAD: bool> Walk for Pack<'_, S, LOAD> {
    #[inline(always)]
    unsafe fn scalar<T: Lane>(&mut self, offset: usize, at: usize) {
        let size = size_of::<T>().min(4);
        if !LOAD {
            let [low, high] = valid::<S, T>(self.words, at);
            self.put(offset, size, low);
            if const { T::WORDS == 2 } {
                self.put(offset + 4, size, high);
            }
            return;
        }
        self.words[at].set(extended::<S, T>(self.bytes[offset / 4].get(), offset % 4));
        if const { T::WORDS == 2 } {
            self.words[at + 1].set(self.bytes[offset / 4 + 1].get());
        }
    }

    #[inline(always)]
    unsafe fn field<T: Lane, const REFLECTED: bool>(&mut self, offset: usize, at: usize) {
        // SAFETY: the caller has a `T` there.
        unsafe { T::walk(self, offset, at) }
    }

    #[inline(always)]
    unsafe fn variants<T: Variants>(&mut self, offset: usize, at: usize) {
        // SAFETY: the caller has a `T` there.
        unsafe { T::walk_variants(self, offset, at) }
    }

    #[inline(always)]
    unsafe fn variant<T>(&self, sample: &T, number: u32, offset: usize, at: usize) -> Self {
        // The first variant is written in every lane, so a lane with no valid number gets that one.
        let chosen = self.words[at].get().equal(S::splat(number));
        let lanes = if number == 0 { self.lanes } else { self.lanes.and(chosen) };
        let walker = Self { lanes, ..*self };
        let size = align_of::<T>().min(4);
        for piece in 0..if LOAD { 0 } else { size_of::<T>() / size } {
            let mut word = MaybeUninit::<u32>::zeroed();
            // SAFETY: the piece is within the sample, and is frozen before it is used.
            let bytes = unsafe {
                let from = std::ptr::from_ref(sample).cast::<u8>().add(piece * size);
                from.copy_to_nonoverlapping(word.as_mut_ptr().cast(), size);
                S::freeze([word; MAX_LANES].as_ptr().cast::<MaybeUninit<S>>().read_unaligned())
            };
            walker.put(offset + piece * size, size, bytes);
        }
        walker
    }
}
