//! What a derive learns about the type of a field, whether or not that has `Reflect`, `Clone` or `Default`.

use std::fmt::Display;

use super::bytes::{Decoder, Encoder, Fault};
use super::data::{Remap, Unknown};
use super::notation::{Notation, Spelling};
use super::schema::Schema;
use crate::Reflect;
use crate::raw::reflect::Probe;

#[allow(missing_docs)]
impl<T: Reflect> Probe<T> {
    pub fn stable_name() -> String {
        T::stable_name()
    }

    pub fn describe(schema: &mut Schema) -> usize {
        schema.add::<T>()
    }

    #[inline]
    pub fn encode(value: &T, out: &mut Encoder) {
        value.encode(out);
    }

    #[inline]
    pub fn decode(input: &mut Decoder) -> Result<T, Fault> {
        T::decode(input)
    }

    #[inline]
    pub fn heap(value: &T) -> usize {
        value.heap()
    }

    #[inline]
    pub fn remap(value: &mut T, map: Remap) {
        value.remap(map);
    }
}

#[allow(missing_docs)]
impl<T: Clone> Probe<T> {
    pub fn cloner() -> Option<fn(&T) -> T> {
        Some(T::clone)
    }
}

#[allow(missing_docs)]
impl<T: Default> Probe<T> {
    pub fn defaulter() -> Option<fn() -> T> {
        Some(T::default)
    }
}

#[allow(missing_docs)]
impl<T: Notation> Probe<T> {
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
