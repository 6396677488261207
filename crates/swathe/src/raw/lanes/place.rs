//! Where a value is, for each lane.
//!
//! A marked body is written over places, as rustc's own is. A place is in registers or in ordinary memory, and is the same
//! for all lanes or differs between them. Which it is shows in its type, so a resource's field is one load and a table's
//! row is a gather, and one helper serves them all. Ordinary memory is only ever read.
//!
//! While a body is recorded, a place of any kind may be [`Remote`] instead.

use std::cell::Cell;
use std::ops::Range;

use super::quads::gather_quads;
use super::{Lane, Remote, Varying};
use crate::raw::cpu::{MAX_LANES, Vector, full, unrolled};

/// An array, or anything that holds a slice.
#[diagnostic::on_unimplemented(
    message = "a marked function cannot index or loop over a `{Self}`",
    note = "it can index and loop over arrays, slices and `Vec`s, and loop over a range that is written in the `for`",
    note = "put anything else inside `swathe::each_lane(|| ...)`"
)]
#[allow(missing_docs)]
pub trait Sequence {
    type Item: 'static;
    /// That of an array. No other sequence is ever in registers.
    const LEN: usize = 0;

    fn items(&self) -> &[Self::Item];
}

/// A kind of place. No lane is checked here: one whose index is out of range, or whose enum is of another variant,
/// reads some other value, and its writes have to be masked.
#[allow(missing_docs)]
pub trait Kind<S: Vector>: 'static {
    /// The default leads nowhere.
    type Address<'a, T: ?Sized + 'a>: Copy + Default;
    /// The kind of an element whose index differs between lanes.
    type Element: Kind<S>;

    fn load<T: Lane>(address: Self::Address<'_, T>) -> Varying<S, T>;

    #[inline(always)]
    fn load_lane<T: Lane>(address: Self::Address<'_, T>, lane: usize) -> T {
        Self::load(address).lane(lane)
    }

    fn store<T: Lane>(_: Self::Address<'_, T>, _lanes: S, _: &Varying<S, T>) {
        unreachable!("the plain body cannot write here either")
    }

    /// The value itself, if it is in ordinary memory.
    #[inline(always)]
    fn borrow<'a, T: ?Sized>(_: Self::Address<'a, T>, _lane: usize) -> Option<&'a T> {
        None
    }

    /// The registers, if it is in the same ones for all lanes.
    #[inline(always)]
    fn registers<'a, T: ?Sized + 'a>(_: Self::Address<'a, T>) -> Option<&'a [Cell<S>]> {
        None
    }

    /// A field, which is these words of the value, or what `get` finds in it.
    fn field<'a, T: ?Sized, F>(
        address: Self::Address<'a, T>,
        words: Range<usize>,
        get: impl Fn(&'a T) -> Option<&'a F>,
    ) -> Self::Address<'a, F>;

    /// The lanes in which an enum is of the variant with this number, which `is` recognises.
    fn is_variant<T>(address: Self::Address<'_, T>, number: u32, is: impl Fn(&T) -> bool) -> S;

    /// The length in each lane, or if it is the same in all, that. It is at most `u32::MAX`.
    fn len<Q: Sequence + ?Sized>(address: Self::Address<'_, Q>) -> Result<u32, S>;

    fn element<'a, Q: Sequence + ?Sized>(
        address: Self::Address<'a, Q>,
        index: usize,
    ) -> Self::Address<'a, Q::Item>;

    fn elements<'a, Q: Sequence + ?Sized>(
        address: Self::Address<'a, Q>,
        indices: S,
    ) -> <Self::Element as Kind<S>>::Address<'a, Q::Item>;
}

/// A `T` for each lane, where `K` says.
pub struct Place<'a, S: Vector, K: Kind<S>, T: ?Sized + 'a>(
    pub K::Address<'a, T>,
    pub Remote<'a, S, T>,
);

impl<'a, S: Vector, K: Kind<S>, T: ?Sized> Place<'a, S, K, T> {
    /// The place at an address.
    #[inline(always)]
    pub fn new(address: K::Address<'a, T>) -> Self {
        Self(address, Remote::NONE)
    }

    /// A place on a device.
    pub fn of_remote(remote: Remote<'a, S, T>) -> Self {
        Self(Default::default(), remote)
    }

    /// The same place in the form that can be indexed by a recorded number.
    #[inline(never)]
    pub(crate) fn remote(self) -> Remote<'a, S, T> {
        match K::borrow(self.0, 0) {
            _ if self.1.is_some() => self.1,
            Some(constant) => Remote::of_constant(constant),
            None => K::registers(self.0)
                .filter(|words| !words.is_empty())
                .map_or_else(Remote::nowhere, Remote::of_registers),
        }
    }
}

impl<S: Vector, K: Kind<S>, T: ?Sized> Clone for Place<'_, S, K, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Vector, K: Kind<S>, T: ?Sized> Copy for Place<'_, S, K, T> {}

/// In registers: a local variable, or the entity's own data.
pub struct InRegisters;

/// In an array of registers, at an index that differs between lanes.
pub struct Indexed;

/// In ordinary memory, and the same for all lanes: a resource or a constant.
pub struct Uniform;

/// In ordinary memory, at an address for each lane.
pub struct Gathered;

/// The words of an array's element, or of its last one if `index` is past that.
#[inline(always)]
fn element_words<Q: Sequence + ?Sized>(words: usize, index: usize) -> Range<usize> {
    let stride = words / Q::LEN.max(1);
    let start = index.min(Q::LEN.saturating_sub(1)) * stride;
    start..start + stride
}

#[inline(always)]
fn length<Q: Sequence + ?Sized>(sequence: &Q) -> u32 {
    sequence.items().len().min(u32::MAX as usize) as u32
}

impl<S: Vector> Kind<S> for InRegisters {
    /// Empty for an element of an empty array.
    type Address<'a, T: ?Sized + 'a> = &'a [Cell<S>];
    type Element = Indexed;

    #[inline(always)]
    fn load<T: Lane>(words: &[Cell<S>]) -> Varying<S, T> {
        if const { S::RECORDS } {
            Varying::copy_of(words).loaded()
        } else {
            Varying::copy_of(words)
        }
    }

    #[inline(always)]
    fn registers<'a, T: ?Sized + 'a>(words: Self::Address<'a, T>) -> Option<&'a [Cell<S>]> {
        Some(words)
    }

    #[inline(always)]
    fn load_lane<T: Lane>(words: &[Cell<S>], lane: usize) -> T {
        Varying::<S, T>::over(words).map_or_else(super::zeroed, |value| value.lane(lane))
    }

    #[inline(always)]
    fn store<T: Lane>(words: &[Cell<S>], lanes: S, value: &Varying<S, T>) {
        value.write_to(words, lanes);
    }

    #[inline(always)]
    fn field<'a, T: ?Sized + 'a, F: 'a>(
        words: Self::Address<'a, T>,
        range: Range<usize>,
        _: impl Fn(&'a T) -> Option<&'a F>,
    ) -> Self::Address<'a, F> {
        if range.start <= range.end && range.end <= words.len() {
            // SAFETY: that has just been checked. Indexing would leave LLVM much more to remove.
            unsafe {
                &*std::ptr::slice_from_raw_parts(
                    words.as_ptr().add(range.start),
                    range.end - range.start,
                )
            }
        } else {
            &[]
        }
    }

    #[inline(always)]
    fn is_variant<T>(words: &[Cell<S>], number: u32, _: impl Fn(&T) -> bool) -> S {
        if words.is_empty() { S::splat(0) } else { words[0].get().equal(S::splat(number)) }
    }

    #[inline(always)]
    fn len<Q: Sequence + ?Sized>(_: &[Cell<S>]) -> Result<u32, S> {
        Ok(Q::LEN as u32)
    }

    #[inline(always)]
    fn element<'a, Q: Sequence + ?Sized + 'a>(
        words: Self::Address<'a, Q>,
        index: usize,
    ) -> Self::Address<'a, Q::Item> {
        &words[element_words::<Q>(words.len(), index)]
    }

    #[inline(always)]
    fn elements<'a, Q: Sequence + ?Sized + 'a>(
        words: Self::Address<'a, Q>,
        indices: S,
    ) -> Choice<'a, S> {
        let choice = Choice { words, starts: S::splat(0), len: words.len(), step: 0 };
        <Indexed as Kind<S>>::elements::<Q>(choice, indices)
    }
}

/// `len` of the `words`, from another start in each lane.
#[derive(Clone, Copy)]
pub struct Choice<'a, S> {
    /// From the first word of the first alternative on.
    words: &'a [Cell<S>],
    starts: S,
    len: usize,
    /// Each start is a multiple of this.
    step: usize,
}

impl<S: Vector> Default for Choice<'_, S> {
    fn default() -> Self {
        Self { words: &[], starts: S::splat(0), len: 0, step: 0 }
    }
}

impl<S: Vector> Choice<'_, S> {
    /// Calls `visit` with each start, and the lanes that have it.
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(&[Cell<S>], S)) {
        let mut start = 0;
        while self.len > 0 && start + self.len <= self.words.len() {
            visit(&self.words[start..start + self.len], self.starts.equal(S::splat(start as u32)));
            start += self.step;
        }
    }
}

impl<S: Vector> Kind<S> for Indexed {
    type Address<'a, T: ?Sized + 'a> = Choice<'a, S>;
    type Element = Self;

    #[inline(always)]
    fn load<T: Lane>(choice: Choice<'_, S>) -> Varying<S, T> {
        let value = Varying::zero();
        choice.each(
            #[inline(always)]
            |words, lanes| InRegisters::store::<T>(value.words(), lanes, &Varying::copy_of(words)),
        );
        value
    }

    #[inline(always)]
    fn store<T: Lane>(choice: Choice<'_, S>, live: S, value: &Varying<S, T>) {
        choice.each(
            #[inline(always)]
            |words, lanes| InRegisters::store(words, lanes.and(live), value),
        );
    }

    #[inline(always)]
    fn field<'a, T: ?Sized + 'a, F: 'a>(
        choice: Self::Address<'a, T>,
        range: Range<usize>,
        _: impl Fn(&'a T) -> Option<&'a F>,
    ) -> Self::Address<'a, F> {
        let words = choice.words.get(range.start..).unwrap_or_default();
        Choice { words, len: range.len(), ..choice }
    }

    #[inline(always)]
    fn is_variant<T>(choice: Choice<'_, S>, number: u32, _: impl Fn(&T) -> bool) -> S {
        Self::load::<u32>(Choice { len: 1, ..choice }).word(0).equal(S::splat(number))
    }

    #[inline(always)]
    fn len<Q: Sequence + ?Sized>(_: Choice<'_, S>) -> Result<u32, S> {
        Ok(Q::LEN as u32)
    }

    #[inline(always)]
    fn element<'a, Q: Sequence + ?Sized + 'a>(
        choice: Self::Address<'a, Q>,
        index: usize,
    ) -> Self::Address<'a, Q::Item> {
        <Self as Kind<S>>::field::<Q, Q::Item>(
            choice,
            element_words::<Q>(choice.len, index),
            |_| None,
        )
    }

    #[inline(always)]
    fn elements<'a, Q: Sequence + ?Sized + 'a>(
        choice: Self::Address<'a, Q>,
        indices: S,
    ) -> Choice<'a, S> {
        let len = element_words::<Q>(choice.len, 0).len();
        let step = if len > 0 && choice.step.is_multiple_of(len) { len } else { 1 };
        Choice { starts: choice.starts.add(indices.mul(S::splat(len as u32))), len, step, ..choice }
    }
}

impl<S: Vector> Kind<S> for Uniform {
    type Address<'a, T: ?Sized + 'a> = Option<&'a T>;
    type Element = Gathered;

    #[inline(always)]
    fn load<T: Lane>(value: Option<&T>) -> Varying<S, T> {
        match value {
            Some(value) => Varying::splat(value),
            None => Varying::zero(),
        }
    }

    #[inline(always)]
    fn borrow<'a, T: ?Sized>(value: Self::Address<'a, T>, _: usize) -> Option<&'a T> {
        value
    }

    #[inline(always)]
    fn field<'a, T: ?Sized, F>(
        value: Self::Address<'a, T>,
        _: Range<usize>,
        get: impl Fn(&'a T) -> Option<&'a F>,
    ) -> Self::Address<'a, F> {
        get(value?)
    }

    #[inline(always)]
    fn is_variant<T>(value: Option<&T>, _: u32, is: impl Fn(&T) -> bool) -> S {
        S::splat(full(value.is_some_and(is)))
    }

    #[inline(always)]
    fn len<Q: Sequence + ?Sized>(sequence: Option<&Q>) -> Result<u32, S> {
        Ok(sequence.map_or(0, length))
    }

    #[inline(always)]
    fn element<'a, Q: Sequence + ?Sized>(
        sequence: Self::Address<'a, Q>,
        index: usize,
    ) -> Self::Address<'a, Q::Item> {
        sequence?.items().get(index)
    }

    #[inline(always)]
    fn elements<'a, Q: Sequence + ?Sized>(
        sequence: Self::Address<'a, Q>,
        indices: S,
    ) -> Option<[&'a Q::Item; MAX_LANES]> {
        let items = sequence?.items();
        let (mut lanes, len) = ([items.first()?; MAX_LANES], items.len().min(u32::MAX as usize));
        let indices = indices.and(indices.below(S::splat(len as u32))).to_array();
        unrolled::<S>(
            #[inline(always)]
            // SAFETY: each index is below the length, or is 0, and there is a first item.
            |lane| lanes[lane] = unsafe { items.get_unchecked(indices[lane] as usize) },
        );
        Some(lanes)
    }
}

/// What each lane finds. A lane that finds nothing gets another's, so that a load needs no branch for each.
#[inline(always)]
pub fn found<'a, S: Vector, T: ?Sized>(
    mut find: impl FnMut(usize) -> Option<&'a T>,
) -> Option<[&'a T; MAX_LANES]> {
    let (mut found, mut any) = ([None; MAX_LANES], None);
    unrolled::<S>(
        #[inline(always)]
        |lane| {
            found[lane] = find(lane);
            any = any.or(found[lane]);
        },
    );
    let mut lanes = [any?; MAX_LANES];
    unrolled::<S>(
        #[inline(always)]
        |lane| lanes[lane] = found[lane].unwrap_or(lanes[lane]),
    );
    Some(lanes)
}

impl<S: Vector> Kind<S> for Gathered {
    type Address<'a, T: ?Sized + 'a> = Option<[&'a T; MAX_LANES]>;
    type Element = Self;

    #[inline(always)]
    fn load<T: Lane>(lanes: Option<[&T; MAX_LANES]>) -> Varying<S, T> {
        let Some(lanes) = lanes else { return Varying::zero() };
        if let Some(value) = gather_quads(&lanes) {
            return value;
        }
        Varying::gather(
            #[inline(always)]
            |lane, words| lanes[lane].encode(words, 0),
        )
    }

    #[inline(always)]
    fn borrow<'a, T: ?Sized>(lanes: Self::Address<'a, T>, lane: usize) -> Option<&'a T> {
        Some(lanes?[lane])
    }

    #[inline(always)]
    fn field<'a, T: ?Sized, F>(
        lanes: Self::Address<'a, T>,
        _: Range<usize>,
        get: impl Fn(&'a T) -> Option<&'a F>,
    ) -> Self::Address<'a, F> {
        let lanes = lanes?;
        found::<S, F>(
            #[inline(always)]
            |lane| get(lanes[lane]),
        )
    }

    #[inline(always)]
    fn is_variant<T>(lanes: Option<[&T; MAX_LANES]>, _: u32, is: impl Fn(&T) -> bool) -> S {
        let Some(lanes) = lanes else { return S::splat(0) };
        S::from_fn(
            #[inline(always)]
            |lane| full(is(lanes[lane])),
        )
    }

    #[inline(always)]
    fn len<Q: Sequence + ?Sized>(lanes: Option<[&Q; MAX_LANES]>) -> Result<u32, S> {
        match lanes {
            Some(lanes) if const { Q::LEN == 0 } => Err(S::from_fn(|lane| length(lanes[lane]))),
            _ => Ok(Q::LEN.min(u32::MAX as usize) as u32),
        }
    }

    #[inline(always)]
    fn element<'a, Q: Sequence + ?Sized>(
        lanes: Self::Address<'a, Q>,
        index: usize,
    ) -> Self::Address<'a, Q::Item> {
        <Self as Kind<S>>::field(lanes, 0..0, |sequence: &Q| sequence.items().get(index))
    }

    #[inline(always)]
    fn elements<'a, Q: Sequence + ?Sized>(
        lanes: Self::Address<'a, Q>,
        indices: S,
    ) -> Self::Address<'a, Q::Item> {
        let (lanes, indices) = (lanes?, indices.to_array());
        found::<S, _>(
            #[inline(always)]
            |lane| {
                let items = lanes[lane].items();
                items.get((indices[lane] as usize).min(items.len().wrapping_sub(1)))
            },
        )
    }
}

/// What can be looked at as a place.
#[allow(missing_docs)]
pub trait Operand<S: Vector> {
    type Kind: Kind<S>;
    type Target: ?Sized;

    fn place(&self) -> Place<'_, S, Self::Kind, Self::Target>;
}

impl<S: Vector, T: Lane> Operand<S> for Varying<S, T> {
    type Kind = InRegisters;
    type Target = T;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, InRegisters, T> {
        Place::new(self.words())
    }
}

/// A reference that all lanes share.
pub struct Shared<'a, S: Vector, T: ?Sized>(pub Option<&'a T>, pub Remote<'a, S, T>);

impl<'a, S: Vector, T: ?Sized> Shared<'a, S, T> {
    /// One to a value.
    #[inline(always)]
    pub fn new(value: &'a T) -> Self {
        Self(Some(value), Remote::NONE)
    }
}

impl<S: Vector, T: ?Sized> Operand<S> for Shared<'_, S, T> {
    type Kind = Uniform;
    type Target = T;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, Uniform, T> {
        Place(self.0, self.1)
    }
}

/// A reference for each lane.
pub struct Each<'a, S: Vector, T>(pub Option<[&'a T; MAX_LANES]>, pub Remote<'a, S, T>);

impl<S: Vector, T> Operand<S> for Each<'_, S, T> {
    type Kind = Gathered;
    type Target = T;

    #[inline(always)]
    fn place(&self) -> Place<'_, S, Gathered, T> {
        Place(self.0, self.1)
    }
}
