//! A value for each lane, as a structure of arrays in registers.
//!
//! A type is encoded as a fixed number of 32-bit words, and a [`Varying`] has a register for each. A small integer is
//! extended to a word, a `bool` is a lane of a mask, and a 64-bit number is its low half and then its high one. An enum is
//! the number of its variant, and then the fields of every variant. Any words decode to some valid value.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};

use glam::{IVec2, Quat, Vec2, Vec3, Vec4};

use super::{BY_LANE, Outline, refuse};
use crate::Entity;
use crate::raw::cpu::{MAX_LANES, Vector, full, unrolled};
use crate::raw::types::Probe;

/// Runs a statement for each number below a constant. The first few are written out, since LLVM keeps an array in memory until
/// it has unrolled the loops over it, and that takes it a long time.
macro_rules! counted {
    ($at:ident < $count:expr => $body:expr) => {{
        counted!(@ $at $count, $body; 0 1 2 3 4 5 6 7 8 9 10 11);
        if const { $count > 12 } {
            for $at in 12..$count {
                $body;
            }
        }
    }};
    (@ $at:ident $count:expr, $body:expr; $($number:literal)+) => {$(
        if const { $number < $count } {
            let $at: usize = $number;
            $body;
        }
    )+};
}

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
    /// The same of `i32`s.
    Integers,
    /// An enum without fields, with the discriminant of each variant.
    Unit(&'static [i64]),
    Other,
}

/// A type of which a marked kernel can hold a value in each lane.
///
/// # Safety
///
/// `Words<R>` is some number of `R` and nothing else, and `WORDS` is not overridden. `walk` reports disjoint fields of the stated types, which hold
/// every byte that is not padding. A field is `DIVIDED` and reported as reflected exactly if `Reflect::visit` descends
/// into it. Any values of the fields make a valid value.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot hold a `{Self}` in each lane",
    label = "this needs a value for each entity",
    note = "lanes hold numbers, `bool`, `Entity`, vectors and rotations, and tuples, arrays, `Option`s, structs and enums of those",
    note = "derive `Reflect` on a struct or enum of your own, or mark it `#[swathe::lanes]`",
    note = "use anything else through a reference, as in `let row = &table[i]`, or inside `swathe::each_lane(|| ...)`",
    note = "if no marked kernel calls this function, leave it out with `#[swathe::lanes(skip)]`"
)]
#[allow(missing_docs)]
pub unsafe trait Lane: Sized + 'static {
    /// `Self`. Asked of a type that is not `Lane`, it is unknown, so rustc reports that once and not at each later use.
    type Itself: Lane;
    type Words<R>;
    const WORDS: usize = size_of::<Self::Words<u8>>();
    const CLASS: Class = Class::Other;
    const DIVIDED: bool = false;

    /// Writes the words from `at` on. Those of other variants are left as they are.
    fn encode(&self, words: &mut [u32], at: usize);
    fn decode(words: &[u32], at: usize) -> Self;
    /// Says what each word is.
    fn outline(outline: &mut Outline);
    /// Reports the layout of a value that starts at byte `offset`, and whose words start at `at`.
    ///
    /// # Safety
    /// The walker is for such a value.
    unsafe fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize);
}

/// An enum.
///
/// # Safety
/// `walk_variants` calls [`Walk::variant`] for each variant from number 0 on, each followed by all of its fields.
#[allow(missing_docs)]
pub unsafe trait Variants: Lane {
    /// # Safety
    /// As for [`Lane::walk`].
    unsafe fn walk_variants<W: Walk>(walker: &W, offset: usize, at: usize);
}

/// Receives the layout of a [`Lane`]. Only [`Lane::walk`] may call it.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "each needs its arguments to be true")]
pub trait Walk: Sized {
    /// A number, `bool` or `Entity`.
    unsafe fn scalar<T: Lane>(&mut self, offset: usize, at: usize);
    unsafe fn field<T: Lane, const REFLECTED: bool>(&mut self, offset: usize, at: usize);
    unsafe fn variants<T: Variants>(&mut self, offset: usize, at: usize);
    /// Gives the walker for the fields of the variant that `sample` is of.
    unsafe fn variant<T>(&self, sample: &T, number: u32, offset: usize, at: usize) -> Self;
}

/// Receives the numbers, `bool`s and ids of a type that has no enum in it, each with its first word.
pub trait ScalarVisitor {
    fn scalar<T: Lane>(&mut self, at: usize);
}

/// Shows a visitor each scalar of `T`, which may have no enum in it.
#[inline(always)]
pub fn each_scalar<T: Lane>(visitor: &mut impl ScalarVisitor) {
    struct EachScalar<'a, V>(&'a mut V);

    impl<V: ScalarVisitor> Walk for EachScalar<'_, V> {
        #[inline(always)]
        unsafe fn scalar<T: Lane>(&mut self, _: usize, at: usize) {
            self.0.scalar::<T>(at);
        }

        #[inline(always)]
        unsafe fn field<T: Lane, const REFLECTED: bool>(&mut self, offset: usize, at: usize) {
            // SAFETY: this walker touches no memory.
            unsafe { T::walk(self, offset, at) }
        }

        unsafe fn variants<T: Variants>(&mut self, _: usize, _: usize) {
            unreachable!("it has no enum")
        }

        unsafe fn variant<T>(&self, _: &T, _: u32, _: usize, _: usize) -> Self {
            unreachable!("it has no enum")
        }
    }

    // SAFETY: this walker touches no memory.
    unsafe { T::walk(&mut EachScalar(visitor), 0, 0) }
}

/// Where `field` lies in `whole`.
#[inline(always)]
pub fn offset_in<T, F>(whole: &T, field: &F) -> usize {
    std::ptr::from_ref(field).addr() - std::ptr::from_ref(whole).addr()
}

/// Room for the words of one `T`.
#[repr(transparent)]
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

    /// The encoding of a value.
    #[inline(always)]
    pub fn of(value: &T) -> Self {
        let mut words = Self::filled(0);
        value.encode(words.slice(), 0);
        words
    }

    /// Gives each word of a value, or `None` if it belongs to another variant.
    #[inline(always)]
    pub fn defined(value: &T) -> impl FnMut(usize) -> Option<u32> + use<T> {
        let (mut zeros, mut ones) = (Self::of(value), Self::filled(!0));
        value.encode(ones.slice(), 0);
        #[inline(always)]
        move |at| Some(zeros.slice()[at]).filter(|&word| word == ones.slice()[at])
    }

    /// The words that `T` uses.
    #[inline(always)]
    pub fn slice(&mut self) -> &mut [u32] {
        // SAFETY: it is nothing but this many words, and they are all initialised.
        unsafe { &mut *std::ptr::slice_from_raw_parts_mut((&raw mut *self).cast(), T::WORDS) }
    }
}

/// The value whose words are all zero.
#[inline(always)]
pub fn zeroed<T: Lane>() -> T {
    T::decode(Words::<T>::filled(0).slice(), 0)
}

/// A `T` in each lane of `S`. A marked body has checked its borrows as a plain one, so this is all cells.
#[repr(transparent)]
pub struct Varying<S: Vector, T: Lane>(MaybeUninit<T::Words<Cell<S>>>);

#[allow(missing_docs)]
impl<S: Vector, T: Lane> Varying<S, T> {
    /// Every word zero, which is a valid value of any type.
    #[inline(always)]
    pub fn zero() -> Self {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "a marked function cannot hold a value with a destructor; use `swathe::each_lane`"
            )
        };
        Self(const { MaybeUninit::zeroed() })
    }

    /// A register for each word of `T`.
    #[inline(always)]
    pub fn words(&self) -> &[Cell<S>] {
        // SAFETY: it is nothing but this many cells, which started as zeros.
        unsafe { &*std::ptr::slice_from_raw_parts((&raw const *self).cast(), T::WORDS) }
    }

    /// The register of one word.
    #[inline(always)]
    pub fn word(&self, at: usize) -> S {
        self.words()[at].get()
    }

    /// The first word and the last, of a type that has one or two.
    #[inline(always)]
    pub fn ends(&self) -> [S; 2] {
        assert!(const { matches!(T::WORDS, 1 | 2) });
        let first = (&raw const *self).cast::<S>();
        // SAFETY: it has these words.
        unsafe { [*first, *first.add(const { T::WORDS.saturating_sub(1) })] }
    }

    /// A value of one or two words, from the first and the last.
    #[inline(always)]
    pub fn from_ends(ends: [S; 2]) -> Self {
        assert!(const { matches!(T::WORDS, 1 | 2) });
        // SAFETY: there are at least as many words.
        unsafe { (&raw const ends).cast::<Self>().read() }
    }

    /// A value from a register for each word, by its number.
    #[inline(always)]
    pub fn from_words(mut word: impl FnMut(usize) -> S) -> Self {
        let mut value = Self::zero();
        let first = (&raw mut value).cast::<S>();
        // SAFETY: it has each of these words.
        counted!(at < T::WORDS => unsafe { *first.add(at) = word(at) });
        value
    }

    /// A copy of registers that hold a `T`. There may be none, for an element of an empty array, and that gives zeros.
    #[inline(always)]
    pub fn copy_of(words: &[Cell<S>]) -> Self {
        if words.len() == T::WORDS {
            // SAFETY: they are as many initialised cells.
            unsafe { words.as_ptr().cast::<Self>().read() }
        } else {
            Self::zero()
        }
    }

    /// Registers that hold a `T`, where they lie.
    #[inline(always)]
    pub(super) fn over(words: &[Cell<S>]) -> Option<&Self> {
        // SAFETY: it is nothing but as many initialised cells.
        (words.len() == T::WORDS).then(|| unsafe { &*words.as_ptr().cast::<Self>() })
    }

    /// Overwrites registers that hold a `T`.
    #[inline(always)]
    pub fn copy_to(self, words: &[Cell<S>]) {
        if words.len() == T::WORDS {
            // SAFETY: they are as many cells.
            unsafe { words.as_ptr().cast::<Self>().cast_mut().write(self) }
        }
    }

    /// Writes some lanes to registers that hold a `T`, if there are any.
    #[inline(always)]
    pub fn write_to(&self, words: &[Cell<S>], lanes: S) {
        let (from, to) = ((&raw const *self).cast::<S>(), words.as_ptr().cast::<S>().cast_mut());
        if const { S::RECORDS } {
            self.record_write(words, lanes);
        } else if words.len() == T::WORDS {
            // SAFETY: both have each of these words, which are in cells.
            counted!(at < T::WORDS => unsafe { *to.add(at) = lanes.select(*from.add(at), *to.add(at)) });
        }
    }

    /// The same value in every lane.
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
        let first = lanes.as_ptr().cast::<u32>();
        macro_rules! column {
            ($at:ident: $($lane:literal)+) => {
                [$(if const { $lane < S::LANES } { *first.add($lane * T::WORDS + $at) } else { 0 }),+]
            };
        }
        Self::from_words(
            #[inline(always)]
            // SAFETY: each of the `MAX_LANES` values has this word.
            |at| S::from_array(unsafe { column!(at: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) }),
        )
    }

    #[inline(always)]
    fn cells(&self) -> &[Cell<u32>] {
        // SAFETY: a register is nothing but its lanes.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of::<Self>() / 4) }
    }

    /// The value in one lane. It is slow, and is for what runs one entity at a time.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> T {
        if const { S::RECORDS } {
            return self.constant().unwrap_or_else(|| {
                refuse(BY_LANE);
                zeroed()
            });
        }
        let (mut words, from) =
            (Words::<T>::filled(0), (&raw const *self).cast::<u32>().wrapping_add(lane % S::LANES));
        let to = words.0.as_mut_ptr().cast::<u32>();
        // SAFETY: both have each of these words, and a register is nothing but its lanes.
        counted!(at < T::WORDS => unsafe { *to.add(at) = *from.add(at * S::LANES) });
        T::decode(words.slice(), 0)
    }

    /// Overwrites one lane. It is as slow as `lane`.
    #[inline(always)]
    pub fn set_lane(&self, lane: usize, value: &T) {
        if const { S::RECORDS } {
            return refuse(BY_LANE);
        }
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
            type Itself = Self;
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

            fn outline(outline: &mut Outline) {
                outline.scalar(Self::CLASS, Self::WORDS);
            }

            #[inline(always)]
            unsafe fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
                // SAFETY: the walker is for this value, which is a scalar.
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

macro_rules! vectors {
    ($($ty:ident $class:ident [$number:ident; $count:literal]),+) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: it is nothing but these numbers of one word each, into which `Reflect` divides it too.
        unsafe impl Lane for $ty {
            type Itself = Self;
            type Words<R> = [R; $count];
            const CLASS: Class = Class::$class;
            const DIVIDED: bool = true;

            #[inline(always)]
            fn encode(&self, words: &mut [u32], at: usize) {
                self.to_array().encode(words, at);
            }

            #[inline(always)]
            fn decode(words: &[u32], at: usize) -> Self {
                Self::from_array(Lane::decode(words, at))
            }

            fn outline(outline: &mut Outline) {
                ["x", "y", "z", "w"][..$count].iter().for_each(|axis| outline.field(axis, None, $number::outline));
            }

            #[inline(always)]
            unsafe fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
                // SAFETY: it is laid out as that array.
                unsafe { <[$number; $count]>::walk(walker, offset, at) }
            }
        }
    )+};
}

vectors!(Vec2 Floats [f32; 2], Vec3 Floats [f32; 3], Vec4 Floats [f32; 4], Quat Floats [f32; 4]);
vectors!(IVec2 Integers [i32; 2]);

#[diagnostic::do_not_recommend]
// SAFETY: element `i` lies at `i * size_of::<T>()`. `Reflect` divides an array of up to 64, and has one only if it has
// its elements.
unsafe impl<T: Lane, const N: usize> Lane for [T; N] {
    type Itself = Self;
    type Words<R> = [T::Words<R>; N];
    const DIVIDED: bool = N <= 64;

    #[inline(always)]
    fn encode(&self, words: &mut [u32], at: usize) {
        counted!(index < N => self[index].encode(words, at + index * T::WORDS));
    }

    #[inline(always)]
    fn decode(words: &[u32], at: usize) -> Self {
        let mut array = [const { MaybeUninit::<T>::uninit() }; N];
        counted!(index < N => array[index] = MaybeUninit::new(T::decode(words, at + index * T::WORDS)));
        // SAFETY: each element has been written.
        unsafe { array.as_ptr().cast::<Self>().read() }
    }

    fn outline(outline: &mut Outline) {
        (0..N).for_each(|index| outline.field(&index.to_string(), None, T::outline));
    }

    #[inline(always)]
    unsafe fn walk<W: Walk>(walker: &mut W, offset: usize, at: usize) {
        // SAFETY: that is an element. If the array is not reflected, the walker has stopped dividing.
        counted!(index < N => unsafe { walker.field::<T, true>(offset + index * size_of::<T>(), at + index * T::WORDS) });
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),*) => {
        #[diagnostic::do_not_recommend]
        #[allow(unused, clippy::unused_unit)]
        // SAFETY: these are its fields, with the compiler's offsets. `Reflect` does not divide a tuple.
        unsafe impl<$($T: Lane),*> Lane for ($($T,)*) {
            type Itself = Self;
            type Words<R> = ([R; 0], $($T::Words<R>,)*);

            #[inline(always)]
            fn encode(&self, words: &mut [u32], mut at: usize) {
                $(self.$i.encode(words, at); at += $T::WORDS;)*
            }

            #[inline(always)]
            fn decode(words: &[u32], mut at: usize) -> Self {
                ($({ at += $T::WORDS; $T::decode(words, at - $T::WORDS) },)*)
            }

            fn outline(outline: &mut Outline) {
                $(outline.field(stringify!($i), None, $T::outline);)*
            }

            #[inline(always)]
            unsafe fn walk<W: Walk>(walker: &mut W, offset: usize, mut at: usize) {
                $(
                    // SAFETY: that is a field of the value that the walker is for.
                    unsafe { walker.field::<$T, false>(offset + std::mem::offset_of!(Self, $i), at) };
                    at += $T::WORDS;
                )*
            }
        }
    };
}

tuple!();
for_tuples!(tuple);

/// A value of `T` that is never dropped, for finding the layout of its variant.
#[inline(always)]
pub fn sample<T>(value: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(value)
}
