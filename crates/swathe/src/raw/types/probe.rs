//! What a derive learns about the type of a field, whether or not that has `Reflect`, `Clone` or `Default`.

use std::fmt::Display;
use std::marker::PhantomData;

use super::{Reflect, Visitor};
use crate::Notation;
use crate::reflect::{Decoder, Encoder, Fault, FieldKind, Remap, Schema, Spelling, Unknown};

impl<T: Reflect> Probe<T> {
    /// The type's own stable name.
    pub fn stable_name() -> String {
        T::stable_name()
    }

    /// Adds the type to a schema, and returns its number there.
    pub fn describe(schema: &mut Schema) -> usize {
        schema.add::<T>()
    }

    /// Writes a value's bytes.
    #[inline]
    pub fn encode(value: &T, out: &mut Encoder) {
        value.encode(out);
    }

    /// Reads a value from its bytes.
    #[inline]
    pub fn decode(input: &mut Decoder) -> Result<T, Fault> {
        T::decode(input)
    }

    /// The bytes that a value owns on the heap.
    #[inline]
    pub fn heap(value: &T) -> usize {
        value.heap()
    }

    /// Replaces each id in a value.
    #[inline]
    pub fn remap(value: &mut T, map: Remap) {
        value.remap(map);
    }
}

impl<T: Clone> Probe<T> {
    /// The type's `clone`.
    pub fn cloner() -> Option<fn(&T) -> T> {
        Some(T::clone)
    }
}

impl<T: Default> Probe<T> {
    /// The type's `default`.
    pub fn defaulter() -> Option<fn() -> T> {
        Some(T::default)
    }
}

impl<T: Notation> Probe<T> {
    /// The functions of the type's `Notation`.
    pub fn spelling() -> Option<Spelling> {
        Some(Spelling::of::<T>())
    }
}

impl<T: 'static> Unknown<T> for Probe<T> {}

/// `base<arguments>`, or just `base` if there are none.
pub fn generic_name(base: &str, arguments: &[&dyn Display]) -> String {
    let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
    if arguments.is_empty() { base.into() } else { format!("{base}<{}>", arguments.join(", ")) }
}

/// Lets a derive ask whether `T` has a trait: the inherent item wins if its bound holds, and
/// [`Fallback`] answers otherwise.
pub struct Probe<T>(PhantomData<T>);

impl<T: Reflect> Probe<T> {
    /// Whether the type has `Reflect`.
    pub const REFLECTED: bool = true;

    /// Shows a visitor the fields of a value that lies at `offset`.
    #[inline(always)]
    pub fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        T::visit(visitor, offset);
    }
}

#[allow(missing_docs)]
impl<T: Copy> Probe<T> {
    pub const COPY: bool = true;
}

#[allow(missing_docs)]
pub trait Fallback<T: 'static>: Sealed<T> {
    const COPY: bool = false;
    const REFLECTED: bool = false;
    const WORDS: usize = 0;

    #[inline(always)]
    fn visit<V: Visitor>(visitor: &mut V, offset: usize) {
        visitor.leaf::<T>(offset, FieldKind::Other, || None);
    }
}

/// A derive trusts the answer of a [`Fallback`], so no other may exist.
pub trait Sealed<T> {}

impl<T> Sealed<T> for Probe<T> {}

/// Lets a derive check a field's exact type, with no coercion.
pub fn type_of<T>(_: &T) -> PhantomData<*mut T> {
    PhantomData
}

impl<T: 'static> Fallback<T> for Probe<T> {}
