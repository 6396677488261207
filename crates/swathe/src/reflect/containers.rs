//! [`Data`] for the standard containers.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Data, Decoder, Encoder, Fault, FieldKind, Remap, Schema, Shape};

/// Only for a type whose `cloner` has been checked.
#[inline]
fn clone<T: Data>(value: &T) -> T {
    T::cloner().expect("it was checked")(value)
}

fn encode_list<T>(
    items: impl ExactSizeIterator<Item = T>,
    out: &mut Encoder,
    encode: impl Fn(T, &mut Encoder),
) {
    out.count(items.len());
    items.for_each(|item| out.item(|out| encode(item, out)));
}

/// The order of a hash table differs between processes, so its items go in the order of their bytes.
fn encode_sorted<T>(
    items: impl ExactSizeIterator<Item = T>,
    out: &mut Encoder,
    encode: impl Fn(T, &mut Encoder),
) {
    out.count(items.len());
    let mut encoded = Vec::new();
    for item in items {
        let start = out.bytes.len();
        out.item(|out| encode(item, out));
        encoded.push(out.bytes.split_off(start));
    }
    encoded.sort_unstable();
    encoded.iter().for_each(|bytes| out.put(bytes));
}

fn decode_list<T: Data, C: FromIterator<T>>(input: &mut Decoder) -> Result<C, Fault> {
    (0..input.len(size_of::<T>())?).map(|_| input.item(T::decode)).collect()
}

macro_rules! collection {
    ($ty:ty where [$($bounds:tt)+], $encode:ident, |$item:pat_param| $($part:ident: $T:ident),+) => {
        #[allow(unused_parens)]
        impl<$($bounds)+> Data for $ty {
            fn cloner() -> Option<fn(&Self) -> Self> {
                $($T::cloner()?;)+
                Some(|all| all.iter().map(|$item| ($(clone($part)),+)).collect())
            }

            fn heap(&self) -> usize {
                let owns = std::mem::needs_drop::<($($T),+)>();
                let within = self.iter().take(if owns { usize::MAX } else { 0 }).map(|$item| 0 $(+ $part.heap())+);
                self.len() * size_of::<($($T),+)>() + within.sum::<usize>()
            }

            fn shape(schema: &mut Schema) -> Shape {
                Shape::List(schema.add::<($($T),+)>(), None)
            }

            fn encode(&self, out: &mut Encoder) {
                $encode(self.iter(), out, |$item, out| { $($part.encode(out);)+ });
            }

            fn decode(input: &mut Decoder) -> Result<Self, Fault> {
                decode_list::<($($T),+), _>(input)
            }

            fn remap(&mut self, map: Remap) {
                let items = std::mem::take(self).into_iter();
                *self = items.map(|mut item| { item.remap(map); item }).collect();
            }
        }
    };
}

collection!(Vec<T> where [T: Data], encode_list, |item| item: T);
collection!(VecDeque<T> where [T: Data], encode_list, |item| item: T);
collection!(BTreeSet<T> where [T: Data + Ord], encode_list, |item| item: T);
collection!(BTreeMap<K, V> where [K: Data + Ord, V: Data], encode_list, |(key, value)| key: K, value: V);
collection!(
    HashSet<T, S> where [T: Data + Eq + Hash, S: BuildHasher + Default + 'static],
    encode_sorted, |item| item: T
);
collection!(
    HashMap<K, V, S> where [K: Data + Eq + Hash, V: Data, S: BuildHasher + Default + 'static],
    encode_sorted, |(key, value)| key: K, value: V
);

impl<T: Data, const N: usize> Data for [T; N] {
    fn cloner() -> Option<fn(&Self) -> Self> {
        T::cloner().and(Some(|items| items.each_ref().map(clone)))
    }

    fn heap(&self) -> usize {
        self.iter().map(T::heap).sum()
    }

    fn shape(schema: &mut Schema) -> Shape {
        Shape::List(schema.add::<T>(), Some(N))
    }

    fn encode(&self, out: &mut Encoder) {
        encode_list(self.iter(), out, T::encode);
    }

    fn decode(input: &mut Decoder) -> Result<Self, Fault> {
        decode_list::<T, Vec<T>>(input)?.try_into().map_err(|_| format!("expected a list of {N}"))
    }

    fn remap(&mut self, map: Remap) {
        self.iter_mut().for_each(|item| item.remap(map));
    }
}

impl<T: Data> Data for Option<T> {
    fn cloner() -> Option<fn(&Self) -> Self> {
        T::cloner().and(Some(|value| value.as_ref().map(clone)))
    }

    fn heap(&self) -> usize {
        self.iter().map(T::heap).sum()
    }

    fn shape(schema: &mut Schema) -> Shape {
        schema.variants(&[("None", &[]), ("Some", &[("0", Schema::add::<T>)])])
    }

    fn encode(&self, out: &mut Encoder) {
        out.count(self.is_some().into());
        self.iter().for_each(|value| value.encode(out));
    }

    fn decode(input: &mut Decoder) -> Result<Self, Fault> {
        match input.count()? {
            0 => Ok(None),
            1 => T::decode(input).map(Some),
            number => Decoder::no_variant(number),
        }
    }

    fn remap(&mut self, map: Remap) {
        self.iter_mut().for_each(|value| value.remap(map));
    }
}

macro_rules! pointer {
    ($Pointer:ident, $cloner:expr, { $($rest:tt)* }) => {
        impl<T: Data> Data for $Pointer<T> {
            fn cloner() -> Option<fn(&Self) -> Self> {
                $cloner
            }

            fn shape(schema: &mut Schema) -> Shape {
                Shape::Boxed(schema.add::<T>())
            }

            fn encode(&self, out: &mut Encoder) {
                out.item(|out| T::encode(self, out));
            }

            fn decode(input: &mut Decoder) -> Result<Self, Fault> {
                input.spend(size_of::<T>())?;
                input.item(T::decode).map(Self::new)
            }

            $($rest)*
        }
    };
}

pointer!(Box, T::cloner().and(Some(|value| Box::new(clone::<T>(value)))), {
    fn remap(&mut self, map: Remap) {
        T::remap(self, map);
    }

    fn heap(&self) -> usize {
        size_of::<T>() + T::heap(self)
    }
});
pointer!(Arc, Some(Self::clone), {
    /// A value whose ids change is shared no longer.
    fn remap(&mut self, map: Remap) {
        let Some(mut own) = holds_ids::<T>().then(|| copy::<T>(self)).flatten() else { return };
        let mut changed = false;
        own.remap(&mut |old| {
            let new = map(old);
            changed |= new != old;
            new
        });
        if changed {
            *self = Self::new(own);
        }
    }
});

/// It is asked for each value, and shared ones tend to be large, so the answer is kept.
fn holds_ids<T: Data>() -> bool {
    thread_local!(static KNOWN: RefCell<FxHashMap<TypeId, bool>> = RefCell::default());
    let find = || {
        let mut schema = Schema::default();
        schema.add::<T>();
        let may_hold =
            |shape: &Shape| matches!(shape, Shape::Scalar(FieldKind::Entity) | Shape::Named(_));
        schema.shapes.iter().any(may_hold)
    };
    KNOWN.with_borrow_mut(|known| *known.entry(TypeId::of::<T>()).or_insert_with(find))
}

/// A clone, or for a type that has none, what its bytes stand for.
fn copy<T: Data>(value: &T) -> Option<T> {
    T::cloner().map(|clone| clone(value)).or_else(|| {
        let mut out = Encoder::default();
        value.encode(&mut out);
        T::decode(&mut Decoder::new(&out.bytes)).ok()
    })
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T: Data),+> Data for ($($T,)+) {
            fn cloner() -> Option<fn(&Self) -> Self> {
                $($T::cloner()?;)+
                Some(|all| ($(clone(&all.$i),)+))
            }

            fn heap(&self) -> usize {
                0 $(+ self.$i.heap())+
            }

            fn shape(schema: &mut Schema) -> Shape {
                schema.record(&[$((stringify!($i), Schema::add::<$T>)),+])
            }

            fn encode(&self, out: &mut Encoder) {
                $(self.$i.encode(out);)+
            }

            fn decode(input: &mut Decoder) -> Result<Self, Fault> {
                Ok(($($T::decode(input)?,)+))
            }

            fn remap(&mut self, map: Remap) {
                $(self.$i.remap(map);)+
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
