//! The safe half of `Reflect`: a type as bytes, and the ids within it.

use std::any::type_name;
use std::marker::PhantomData;

use glam::{IVec2, Quat, Vec2, Vec3, Vec4};

use super::{Decoder, Encoder, Fault, FieldKind, Manners, Schema, Shape, Spelling};
use crate::{Entity, Name};

/// Gives the new value of an id.
pub type Remap<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The derives implement this. No unsafe code relies on it.
#[allow(missing_docs)]
pub trait Data: Sized + 'static {
    /// Whether snapshots, hashes and saves leave it out.
    const TRANSIENT: bool = false;
    /// Whether saves alone leave it out.
    const CONSTANT: bool = false;
    /// Whether the parts of it that are opaque are declared to hold no ids.
    const NO_IDS: bool = false;

    fn cloner() -> Option<fn(&Self) -> Self>;

    #[inline]
    fn defaulter() -> Option<fn() -> Self> {
        None
    }

    #[inline]
    fn manners() -> Manners {
        Manners::default()
    }

    /// The bytes that a clone of it owns on the heap.
    #[inline]
    fn heap(&self) -> usize {
        0
    }

    fn shape(schema: &mut Schema) -> Shape;
    fn encode(&self, out: &mut Encoder);
    fn decode(input: &mut Decoder) -> Result<Self, Fault>;

    #[inline]
    fn decode_many(count: usize, input: &mut Decoder, list: &mut Vec<Self>) -> Result<(), Fault> {
        (0..count).try_for_each(|_| Self::decode(input).map(|value| list.push(value)))
    }

    #[inline]
    fn remap(&mut self, _: Remap) {}
}

pub fn opaque(name: &str) -> Fault {
    format!("`{}` does not derive `Reflect`", Name::from(culprit(name).to_owned()))
}

/// The part of an opaque type that makes it so: `Status`, of `Option<Status>`. It is the whole if that is not clear.
pub fn culprit(name: &str) -> &str {
    const KNOWN: [&str; 25] = [
        "Option",
        "Box",
        "Arc",
        "Vec",
        "VecDeque",
        "BTreeSet",
        "BTreeMap",
        "HashSet",
        "HashMap",
        "RandomState",
        "String",
        "Duration",
        "Entity",
        "IVec2",
        "Vec2",
        "Vec3",
        "Vec4",
        "Quat",
        "bool",
        "char",
        "f32",
        "f64",
        "usize",
        "isize",
        "Global",
    ];
    let is_known = |path: &str| {
        let last = path.rsplit("::").next().unwrap_or(path);
        let digits = last.strip_prefix(['u', 'i']).unwrap_or(last);
        (KNOWN.contains(&last) || digits.bytes().all(|byte| byte.is_ascii_digit()))
            && digits != "128"
    };
    let mut others = name.split(|c| "<>()[],; ".contains(c)).filter(|path| !is_known(path));
    match (others.next(), others.next()) {
        (Some(only), None) if !name.contains(&format!("{only}<")) => only,
        _ => name,
    }
}

/// Ends the decoding of a type that goes `via` another.
pub fn from_proxy<P, T: TryFrom<P, Error: std::fmt::Display>>(proxy: P) -> Result<T, Fault> {
    T::try_from(proxy).map_err(|error| error.to_string())
}

/// A value that goes `via` another, with its ids replaced, if it has any.
pub fn remapped<P: Data, T: TryFrom<P>>(mut proxy: P, map: Remap) -> Option<T> {
    let mut any = false;
    proxy.remap(&mut |entity| {
        any = true;
        map(entity)
    });
    T::try_from(any.then_some(proxy)?).ok()
}

/// What a derive uses for a field whose type is not `Reflect`.
#[allow(missing_docs)]
pub trait Unknown<T: 'static> {
    fn stable_name() -> String {
        crate::name::stable(type_name::<T>())
    }

    fn describe(schema: &mut Schema) -> usize {
        schema.push_opaque(type_name::<T>(), size_of::<T>())
    }

    fn heap(_: &T) -> usize {
        0
    }

    fn spelling() -> Option<Spelling> {
        None
    }

    fn encode(_: &T, _: &mut Encoder) {}

    fn decode(_: &mut Decoder) -> Result<T, Fault> {
        Err(opaque(type_name::<T>()))
    }

    fn remap(_: &mut T, _: Remap) {}

    fn cloner() -> Option<fn(&T) -> T> {
        None
    }

    fn defaulter() -> Option<fn() -> T> {
        None
    }
}

impl<T: Default + 'static> Data for Transient<T> {
    fn cloner() -> Option<fn(&Self) -> Self> {
        None
    }

    fn shape(schema: &mut Schema) -> Shape {
        schema.hides = true;
        schema.record(&[])
    }

    fn encode(&self, _: &mut Encoder) {}

    fn decode(_: &mut Decoder) -> Result<Self, Fault> {
        Ok(Self(T::default()))
    }
}

/// Implements [`Data`] for a type that is `Clone`, from expressions.
macro_rules! cloned {
    (
        $(<$($T:ident),+>)? for $ty:ty, |$schema:pat_param| $shape:expr,
        |$value:pat_param, $out:pat_param| $encode:expr, |$input:pat_param| $decode:expr $(, $($rest:tt)*)?
    ) => {
        impl$(<$($T: 'static),+>)? Data for $ty {
            #[inline]
            fn cloner() -> Option<fn(&Self) -> Self> {
                Some(Self::clone)
            }

            #[inline]
            fn defaulter() -> Option<fn() -> Self> {
                Some(Self::default)
            }

            #[inline]
            fn shape($schema: &mut Schema) -> Shape {
                $shape
            }

            #[inline]
            fn encode(&self, $out: &mut Encoder) {
                let $value = self;
                $encode
            }

            #[inline]
            fn decode($input: &mut Decoder) -> Result<Self, Fault> {
                $decode
            }

            $($($rest)*)?
        }
    };
}

macro_rules! numbers {
    ($($ty:ident $kind:ident),+) => {$(
        cloned!(
            for $ty, |_| Shape::Scalar(FieldKind::$kind),
            |value, out| out.put(&value.to_le_bytes()), |input| input.array().map($ty::from_le_bytes),
            #[inline]
            fn decode_many(count: usize, input: &mut Decoder, list: &mut Vec<Self>) -> Result<(), Fault> {
                let bytes = input.take(count.saturating_mul(size_of::<Self>()))?;
                list.extend(bytes.as_chunks().0.iter().map(|&bytes| $ty::from_le_bytes(bytes)));
                Ok(())
            }
        );
    )+};
}

numbers!(u8 U8, u16 U16, u32 U32, u64 U64, i8 I8, i16 I16, i32 I32, i64 I64, f32 F32, f64 F64);

/// Scalars that are stored as a number, of which only some are valid.
macro_rules! checked {
    ($ty:ident $kind:ident as $number:ident, $to:expr, $from:expr $(, $($rest:tt)*)?) => {
        cloned!(
            for $ty, |_| Shape::Scalar(FieldKind::$kind), |&value, out| $number::encode(&$to(value), out),
            |input| {
                let number = $number::decode(input)?;
                $from(number).ok_or_else(|| format!("{number} is not a valid `{}`", stringify!($ty)))
            } $(, $($rest)*)?
        );
    };
}

checked!(bool Bool as u8, u8::from, |byte| (byte < 2).then_some(byte == 1));
checked!(char Char as u32, u32::from, char::from_u32);
checked!(usize Usize as u64, |value| value as u64, |number| usize::try_from(number).ok());
checked!(isize Isize as i64, |value| value as i64, |number| isize::try_from(number).ok());
checked!(
    Entity Entity as u64, Entity::to_bits, Entity::from_bits,
    #[inline]
    fn remap(&mut self, map: Remap) {
        *self = map(*self);
    }
);

macro_rules! vector {
    ($ty:ident $new:ident of $number:ident: $($axis:ident),+) => {
        cloned!(
            for $ty, |schema| schema.record(&[$((stringify!($axis), Schema::add::<$number>)),+]),
            |value, out| { $(value.$axis.encode(out);)+ },
            |input| { $(let $axis = $number::decode(input)?;)+ Ok($ty::$new($($axis),+)) }
        );
    };
}

vector!(IVec2 new of i32: x, y);
vector!(Vec2 new of f32: x, y);
vector!(Vec3 new of f32: x, y, z);
vector!(Vec4 new of f32: x, y, z, w);
vector!(Quat from_xyzw of f32: x, y, z, w);

cloned!(for String, |_| Shape::Text, |text, out| out.text(text), |input| input.text().map(Self::from),
    fn heap(&self) -> usize {
        self.len()
    }
);
cloned!(for (), |schema| schema.record(&[]), |_, _| {}, |_| Ok(()));
cloned!(<T> for PhantomData<T>, |schema| schema.record(&[]), |_, _| {}, |_| Ok(PhantomData));
cloned!(
    for std::time::Duration,
    |schema| schema.record(&[("seconds", Schema::add::<u64>), ("nanos", Schema::add::<u32>)]),
    |time, out| (time.as_secs(), time.subsec_nanos()).encode(out),
    |input| <(u64, u32)>::decode(input).map(|(seconds, nanos)| Self::new(seconds, nanos.min(999_999_999)))
);

/// A field with `#[reflect(transient)]`: it has no bytes, and is read as its default.
#[repr(transparent)]
#[allow(missing_docs)]
pub struct Transient<T>(pub T);
