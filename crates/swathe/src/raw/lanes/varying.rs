//! A value for each lane, as a structure of arrays in registers.
//!
//! A type is encoded as a fixed number of 32-bit words, and a [`Varying`] has a register for each. A small integer is
//! extended to a word, a `bool` is a lane of a mask, and a 64-bit number is its low half and then its high one. An enum is
//! the number of its variant, and then the fields of every variant. Any words decode to some valid value.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};

use glam::{Quat, Vec2, Vec3, Vec4};

use super::vector::{MAX_LANES, Vector, full, unrolled};
use crate::Entity;
use crate::raw::reflect::Probe;

/// What the words of a [`Lane`] mean, as far as arithmetic and comparisons can use it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Bool,
    Entity,
    /// A vector of `f32`s, which is equal to another if they all are.
    Floats,
    /// An enum without fields, with the discriminant of each variant.
    Unit(&'static [i64]),
    Other,
}

/// A type of which a marked kernel can hold a value in each lane.
///
/// # Safety
///
/// `Words<R>` is some number of `R` and nothing else. `walk` reports disjoint fields of the stated types, which hold
/// every byte that is not padding. A field is `DIVIDED` and reported as reflected exactly if `Reflect::visit` descends
/// into it. Any values of the fields make a valid value.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot hold a `{Self}` in each lane",
    label = "this needs a value for each entity",
    note = "lanes hold numbers, `bool`, `Entity`, vectors and rotations, and tuples, arrays, `Option`s, structs and enums of those",
    note = "derive `Reflect` on a struct or enum of your own, or mark it `#[swathe::lanes]`",
    note = "use anything else through a reference, as in `let row = &table[i]`, or inside `swathe::each_lane(|| ...)`"
)]
#[allow(missing_docs)]
pub unsafe trait Lane: Sized + 'static {
    type Words<R>;
    const WORDS: usize = size_of::<Self::Words<u8>>();
    const CLASS: Class = Class::Other;
    const DIVIDED: bool = false;

    /// Writes the words from `at` on. Those of other variants are left as they are.
    fn encode(&self, words: &mut [u32], at: usize);
    fn decode(words: &[u32], at: usize) -> Self;
    /// Reports the layout of a value that starts at byte `offset`, and whose words start at `at`.
    fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize);
}

/// An enum.
///
/// # Safety
/// `walk_variants` calls [`Walk::variant`] for each variant from number 0 on, each followed by all of its fields.
#[allow(missing_docs)]
pub unsafe trait Variants: Lane {
    fn walk_variants<W: Walk>(walker: &W, offset: usize, at: usize);
}

/// Receives the layout of a [`Lane`]. Only [`Lane::walk`] may call it.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "each needs its arguments to be true")]
pub trait Walk: Sized {
    /// A number, `bool` or `Entity`.
    unsafe fn scalar<T: Lane>(&mut self, offset: usize, at: usize);
    unsafe fn field<T: Lane>(&mut self, offset: usize, at: usize, reflected: bool);
    unsafe fn variants<T: Variants>(&mut self, offset: usize, at: usize);
    /// Gives the walker for the fields of the variant that `sample` is of.
    unsafe fn variant<T>(&self, sample: &T, number: u32, offset: usize, at: usize) -> Self;
}

/// Receives the numbers, `bool`s and ids of a type that has no enum in it, each with its first word.
pub trait Scalars {
    fn scalar<T: Lane>(&mut self, at: usize);
}

#[inline(always)]
pub fn each_scalar<T: Lane>(visitor: &mut impl Scalars) {
    struct Each<'a, V>(&'a mut V);

    impl<V: Scalars> Walk for Each<'_, V> {
        #[inline(always)]
        unsafe fn scalar<T: Lane>(&mut self, _: usize, at: usize) {
            self.0.scalar::<T>(at);
        }

        #[inline(always)]
        unsafe fn field<T: Lane>(&mut self, offset: usize, at: usize, _: bool) {
            T::walk(self, offset, at);
        }

        unsafe fn variants<T: Variants>(&mut self, _: usize, _: usize) {
            unreachable!("it has no enum")
        }

        unsafe fn variant<T>(&self, _: &T, _: u32, _: usize, _: usize) -> Self {
            unreachable!("it has no enum")
        }
    }

    T::walk(&mut Each(visitor), 0, 0);
}

/// Where `field` lies in `whole`.
#[inline(always)]
pub fn offset_in<T, F>(whole: &T, field: &F) -> usize {
    std::ptr::from_ref(field).addr() - std::ptr::from_ref(whole).addr()
}

/// Room for the words of one `T`.
pub struct Words<T: Lane>(MaybeUninit<T::Words<u32>>);

impl<T: Lane> Words<T> {
    /// The same word throughout.
    #[inline(always)]
    pub fn filled(byte: u8) -> Self {
        let mut words = MaybeUninit::<T::Words<u32>>::uninit();
        // SAFETY: it is one value's own room.
        unsafe { words.as_mut_ptr().write_bytes(byte, 1) };
        Self(words)
    }

    #[inline(always)]
    pub fn of(value: &T) -> Self {
        let mut words = Self::filled(0);
        value.encode(words.slice(), 0);
        words
    }

    #[inline(always)]
    pub fn slice(&mut self) -> &mut [u32] {
        // SAFETY: it is nothing but this many words, and they are all initialised.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), size_of::<Self>() / 4) }
    }
}

/// The value whose words are all zero.
#[inline(always)]
pub fn zeroed<T: Lane>() -> T {
    T::decode(Words::<T>::filled(0).slice(), 0)
}

/// A `T` in each lane of `S`. A marked body has checked its borrows as a plain one, so this is all cells.
pub struct Varying<S: Vector, T: Lane>(MaybeUninit<T::Words<Cell<S>>>);

#[allow(missing_docs)]
impl<S: Vector, T: Lane> Varying<S, T> {
    #[inline(always)]
    pub fn zero() -> Self {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "a marked function cannot hold a value with a destructor; use `swathe::each_lane`"
            )
        };
        Self(MaybeUninit::zeroed())
    }

    #[inline(always)]
    pub fn words(&self) -> &[Cell<S>] {
        let len = size_of::<Self>() / size_of::<S>();
        // SAFETY: it is nothing but this many cells, which started as zeros.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), len) }
    }

    #[inline(always)]
    pub fn word(&self, at: usize) -> S {
        self.words()[at].get()
    }

    #[inline(always)]
    pub fn from_words(mut word: impl FnMut(usize) -> S) -> Self {
        let (value, mut at) = (Self::zero(), 0);
        while at < T::WORDS {
            value.words()[at].set(word(at));
            at += 1;
        }
        value
    }

    /// A copy of registers that hold a `T`.
    #[inline(always)]
    pub fn copy_of(words: &[Cell<S>]) -> Self {
        assert!(size_of_val(words) == size_of::<Self>());
        // SAFETY: they are as many initialised cells.
        unsafe { words.as_ptr().cast::<Self>().read() }
    }

    #[inline(always)]
    pub fn splat(value: &T) -> Self {
        let mut words = Words::of(value);
        Self::from_words(
            #[inline(always)]
            |at| S::splat(words.slice()[at]),
        )
    }

    /// Has `encode` fill in the words of each lane, which start as zeros.
    #[inline(always)]
    pub fn gather(mut encode: impl FnMut(usize, &mut [u32])) -> Self {
        let mut lanes = [const { Words::<T>(MaybeUninit::zeroed()) }; MAX_LANES];
        unrolled::<S>(
            #[inline(always)]
            |lane| encode(lane, lanes[lane].slice()),
        );
        Self::from_words(
            #[inline(always)]
            |at| {
                S::from_fn(
                    #[inline(always)]
                    |lane| lanes[lane].slice()[at],
                )
            },
        )
    }

    #[inline(always)]
    fn cells(&self) -> &[Cell<u32>] {
        // SAFETY: a register is nothing but its lanes.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of::<Self>() / 4) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> T {
        let (mut words, mut at) = (Words::<T>::filled(0), 0);
        while at < T::WORDS {
            words.slice()[at] = self.cells()[at * S::LANES + lane % S::LANES].get();
            at += 1;
        }
        T::decode(words.slice(), 0)
    }

    #[inline(always)]
    pub fn set_lane(&self, lane: usize, value: &T) {
        for (at, word) in Words::of(value).slice().iter().enumerate() {
            self.cells()[at * S::LANES + lane % S::LANES].set(*word);
        }
    }
}

#[allow(missing_docs)]
impl<T: Lane> Probe<T> {
    pub const WORDS: usize = T::WORDS;
}

macro_rules! scalars {
    ($($class:ident $($ty:ty),+: |$value:ident| $encode:expr, |$bits:ident| $decode:expr;)+) => {$($(
        #[diagnostic::do_not_recommend]
        // SAFETY: it is one scalar.
        unsafe impl Lane for $ty {
            type Words<R> = [R; size_of::<$ty>().div_ceil(4)];
            const CLASS: Class = Class::$class;

            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            fn encode(&self, words: &mut [u32], at: usize) {
                let $value = *self;
                let bits = $encode as u64;
                words[at] = bits as u32;
                if const { Self::WORDS == 2 } {
                    words[at + 1] = (bits >> 32) as u32;
                }
            }

            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            fn decode(words: &[u32], at: usize) -> Self {
                let high = if const { Self::WORDS == 2 } { words[at + 1] } else { 0 };
                let $bits = u64::from(high) << 32 | u64::from(words[at]);
                $decode
            }

            #[inline(always)]
            fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
                // SAFETY: it is a scalar.
                unsafe { walker.scalar::<Self>(offset, at) }
            }
        }
    )+)+};
}

scalars! {
    Signed i8, i16, i32, i64, isize: |value| value, |bits| bits as Self;
    Unsigned u8, u16, u32, u64, usize: |value| value, |bits| bits as Self;
    Float f32, f64: |value| value.to_bits(), |bits| Self::from_bits(bits as _);
    Bool bool: |value| full(value), |bits| bits != 0;
    Entity Entity: |value| value.to_bits(), |bits| Self::from_bits(bits).unwrap_or(Self::NULL);
}

macro_rules! floats {
    ($($ty:ident $count:literal),+) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: it is nothing but these floats, into which `Reflect` divides it too.
        unsafe impl Lane for $ty {
            type Words<R> = [R; $count];
            const CLASS: Class = Class::Floats;
            const DIVIDED: bool = true;

            #[inline(always)]
            fn encode(&self, words: &mut [u32], at: usize) {
                self.to_array().encode(words, at);
            }

            #[inline(always)]
            fn decode(words: &[u32], at: usize) -> Self {
                Self::from_array(Lane::decode(words, at))
            }

            #[inline(always)]
            fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
                <[f32; $count]>::walk(walker, offset, at);
            }
        }
    )+};
}

floats!(Vec2 2, Vec3 3, Vec4 4, Quat 4);

/// Calls `visit` with each number below `N`. The first few are written out, so that their offsets are constants early.
#[inline(always)]
fn elements<const N: usize>(mut visit: impl FnMut(usize)) {
    macro_rules! written_out {
        ($($index:literal)+) => { $(if const { $index < N } { visit($index) })+ };
    }
    written_out!(0 1 2 3 4 5 6 7);
    if const { N > 8 } {
        (8..N).for_each(visit);
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: element `i` lies at `i * size_of::<T>()`. `Reflect` divides an array of up to 64, and has one only if it has
// its elements.
unsafe impl<T: Lane, const N: usize> Lane for [T; N] {
    type Words<R> = [T::Words<R>; N];
    const DIVIDED: bool = N <= 64;

    #[inline(always)]
    fn encode(&self, words: &mut [u32], at: usize) {
        elements::<N>(
            #[inline(always)]
            |index| self[index].encode(words, at + index * T::WORDS),
        );
    }

    #[inline(always)]
    fn decode(words: &[u32], at: usize) -> Self {
        let mut array = [const { MaybeUninit::<T>::uninit() }; N];
        elements::<N>(
            #[inline(always)]
            |index| array[index] = MaybeUninit::new(T::decode(words, at + index * T::WORDS)),
        );
        // SAFETY: each element has been written.
        unsafe { array.as_ptr().cast::<Self>().read() }
    }

    #[inline(always)]
    fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
        elements::<N>(
            #[inline(always)]
            |index| {
                let (offset, at) = (offset + index * size_of::<T>(), at + index * T::WORDS);
                // SAFETY: that is an element. If the array is not reflected, the walker has stopped dividing.
                unsafe { walker.field::<T>(offset, at, true) }
            },
        );
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused, clippy::unused_unit)]
        // SAFETY: these are its fields, with the compiler's offsets. `Reflect` does not divide a tuple.
        unsafe impl<$($T: Lane),*> Lane for ($($T,)*) {
            type Words<R> = ([R; 0], $($T::Words<R>,)*);

            #[inline(always)]
            fn encode(&self, words: &mut [u32], mut at: usize) {
                $(self.$i.encode(words, at); at += $T::WORDS;)*
            }

            #[inline(always)]
            fn decode(words: &[u32], mut at: usize) -> Self {
                ($({ at += $T::WORDS; $T::decode(words, at - $T::WORDS) },)*)
            }

            #[inline(always)]
            fn walk<W: Walk>(walker: &mut W, offset: usize, mut at: usize) {
                $(
                    // SAFETY: that is a field.
                    unsafe { walker.field::<$T>(offset + std::mem::offset_of!(Self, $i), at, false) };
                    at += $T::WORDS;
                )*
            }
        }
    };
}

tuple!();
for_tuples!(few tuple);

/// A value of `T` that is never dropped, for finding the layout of its variant.
#[inline(always)]
pub fn sample<T>(value: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(value)
}
