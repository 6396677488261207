//! Describes the bytes of a type, so that they can be read without the type.

use std::any::TypeId;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Data, Decoder, Encoder, Fault, Manners, Value, too_deep};
use crate::Entity;

/// One type. It refers to others by their numbers in the schema, so it can hold itself.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Shape {
    Scalar(FieldKind),
    Text,
    /// Its items, and their number if that is fixed.
    List(usize, Option<usize>),
    Boxed(usize),
    Record(Vec<(String, usize)>),
    /// Each variant has a record.
    Variants(Vec<(String, usize)>),
    /// Like variants, each in a box, told apart by name since more can be added.
    Named(Vec<(String, usize)>),
    /// It has no bytes, and cannot be made from them.
    Opaque(String),
}

/// Returns whether the type has a default.
type WriteDefault = fn(&mut Encoder) -> bool;

/// Adds a type to a schema, and returns its number.
pub type Describe = fn(&mut Schema) -> usize;

#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Schema {
    pub(crate) shapes: Vec<Shape>,
    /// Whether some type has parts that its bytes do not show.
    pub hides: bool,
    /// If it holds a type that can gain variants, as a script does: their number now, and when this was made.
    pub(crate) grows: Option<(&'static AtomicUsize, usize)>,
    /// The Rust types so far, each with its number and a function that writes its default.
    types: Vec<(TypeId, usize, WriteDefault)>,
    /// The structs whose fields a descriptor lists one by one, each with the record that stands for it.
    nested: Vec<(TypeId, usize)>,
    /// For the shapes that have any.
    manners: Vec<(usize, Manners)>,
    /// The opaque shapes that are too small for an id, or for a pointer to one.
    small: Vec<usize>,
}

/// Records nest without using up any input, so they have a limit of their own.
pub const MAX_LEVELS: usize = 400;

#[allow(missing_docs)]
impl Schema {
    pub fn add<T: Data>(&mut self) -> usize {
        let default = |out: &mut Encoder| T::defaulter().map(|new| new().encode(out)).is_some();
        self.add_type(TypeId::of::<T>(), T::shape, default, T::manners())
    }

    #[inline]
    fn add_type(
        &mut self,
        ty: TypeId,
        shape: fn(&mut Self) -> Shape,
        default: WriteDefault,
        manners: Manners,
    ) -> usize {
        if let Some(known) = self.types.iter().find(|known| known.0 == ty) {
            return known.1;
        }
        let number = self.push(Shape::Text);
        self.types.push((ty, number, default));
        if manners.spelling.is_some() || !manners.public.is_empty() {
            self.manners.push((number, manners));
        }
        self.shapes[number] = shape(self);
        number
    }

    /// Whether a type in it has gained variants since it was made.
    pub(crate) fn is_outdated(&self) -> bool {
        self.grows.is_some_and(|(now, then)| then < now.load(Ordering::Acquire))
    }

    #[inline]
    pub(crate) fn push_opaque(&mut self, name: &str, size: usize) -> usize {
        self.small.extend((size < 4).then_some(self.shapes.len()));
        self.push(Shape::Opaque(name.into()))
    }

    #[inline]
    pub(crate) fn manners(&self, shape: usize) -> Manners {
        self.manners.iter().find(|known| known.0 == shape).map(|known| known.1).unwrap_or_default()
    }

    /// Gives the records that stand for nested structs the manners and the types of those, from a schema that was made
    /// from the type itself.
    pub(crate) fn copy_manners(&mut self, shape: usize, typed: &Self, other: usize) {
        if self.types.iter().any(|known| known.1 == shape) {
            return;
        }
        self.manners.push((shape, typed.manners(other)));
        let ty = typed.types.iter().find(|known| known.1 == other);
        self.nested.extend(ty.map(|known| (known.0, shape)));
        let Shape::Record(parts) = self.shapes[shape].clone() else { return };
        for (name, part) in parts {
            let inner = match &typed.shapes[other] {
                Shape::Record(others) => {
                    others.iter().find(|found| found.0 == name).map(|found| found.1)
                }
                Shape::List(item, _) => Some(*item),
                _ => None,
            };
            inner.into_iter().for_each(|inner| self.copy_manners(part, typed, inner));
        }
    }

    /// Turns each part of a value whose type has a way to be printed into that text.
    pub(crate) fn spell(&self, shape: usize, value: &mut Value) {
        if let Some(text) = self.manners(shape).spelling.and_then(|known| (known.print)(value)) {
            *value = Value::Text(text);
        }
        let find = |parts: &[(String, usize)], name: &str| {
            parts.iter().find(|part| part.0 == name).map(|part| part.1)
        };
        match (&self.shapes[shape], value) {
            (Shape::Boxed(inner), value) => self.spell(*inner, value),
            (Shape::List(item, _), Value::List(items)) => {
                items.iter_mut().for_each(|value| self.spell(*item, value));
            }
            (Shape::Record(parts), Value::Record(fields)) => {
                for (name, value) in fields {
                    find(parts, name).into_iter().for_each(|part| self.spell(part, value));
                }
            }
            (Shape::Variants(parts) | Shape::Named(parts), Value::Variant(name, value)) => {
                find(parts, name).into_iter().for_each(|part| self.spell(part, value));
            }
            _ => {}
        }
    }

    #[inline]
    pub fn push(&mut self, shape: Shape) -> usize {
        self.shapes.push(shape);
        self.shapes.len() - 1
    }

    #[inline]
    pub fn record(&mut self, fields: &[(&str, Describe)]) -> Shape {
        Shape::Record(
            fields.iter().map(|(name, describe)| ((*name).into(), describe(self))).collect(),
        )
    }

    #[inline]
    pub fn variants(&mut self, variants: &[(&str, &[(&str, Describe)])]) -> Shape {
        let variants = variants.iter().map(|(name, fields)| {
            let record = self.record(fields);
            ((*name).into(), self.push(record))
        });
        Shape::Variants(variants.collect())
    }

    pub(crate) fn is<T: 'static>(&self, shape: usize) -> bool {
        let mut all =
            self.types.iter().map(|known| (known.0, known.1)).chain(self.nested.iter().copied());
        all.any(|known| known == (TypeId::of::<T>(), shape))
    }

    /// The value of a type's `Default`, if it has one.
    #[inline]
    pub(crate) fn default_of(&self, shape: usize) -> Option<Value> {
        let mut out = Encoder::default();
        self.types.iter().find(|known| known.1 == shape)?.2(&mut out).then_some(())?;
        self.read(shape, &mut Decoder::new(&out.bytes)).ok()
    }

    /// The names of the types within this schema that do not derive `Reflect`, and whether each has room for an id.
    #[inline]
    pub(crate) fn opaque(&self) -> impl Iterator<Item = (&str, bool)> {
        self.shapes.iter().enumerate().filter_map(|(number, shape)| match shape {
            Shape::Opaque(name) => Some((&**name, !self.small.contains(&number))),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn read(&self, shape: usize, input: &mut Decoder) -> Result<Value, Fault> {
        self.read_at(shape, input, 0)
    }

    #[inline]
    fn read_at(&self, shape: usize, input: &mut Decoder, level: usize) -> Result<Value, Fault> {
        if level == MAX_LEVELS {
            return Err(too_deep());
        }
        input.spend(2 * size_of::<Value>())?;
        let part = |shape, input: &mut Decoder| self.read_at(shape, input, level + 1);
        Ok(match &self.shapes[shape] {
            Shape::Scalar(kind) => read_scalar(*kind, input)?,
            Shape::Text => input.text()?.into(),
            Shape::List(item, _) => {
                let items = (0..input.len(0)?).map(|_| input.item(|input| part(*item, input)));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            Shape::Boxed(inner) => input.item(|input| part(*inner, input))?,
            Shape::Record(fields) => {
                let mut record = Vec::new();
                for (name, shape) in fields {
                    input.spend(name.len())?;
                    record.push((name.clone(), part(*shape, input)?));
                }
                Value::Record(record)
            }
            Shape::Variants(variants) => {
                let number = input.count()?;
                let Some((name, fields)) = variants.get(number) else {
                    return Decoder::no_variant(number);
                };
                input.spend(name.len())?;
                Value::Variant(name.clone(), Box::new(part(*fields, input)?))
            }
            Shape::Named(variants) => {
                let name = input.spend(variants.len() * 16).and_then(|()| input.text())?;
                let (_, inner) = variants
                    .iter()
                    .find(|variant| variant.0 == name)
                    .ok_or_else(|| format!("there is no variant {name:?}"))?;
                Value::Variant(name.into(), Box::new(input.item(|input| part(*inner, input))?))
            }
            Shape::Opaque(_) => Value::Opaque,
        })
    }
}

#[inline]
fn read_scalar(kind: FieldKind, input: &mut Decoder) -> Result<Value, Fault> {
    macro_rules! by_kind {
        ($($kind:pat => $ty:ty),+) => {{
            use FieldKind::*;
            match kind { $($kind => <$ty>::decode(input)?.into(),)+ Other => Value::Opaque }
        }};
    }
    Ok(by_kind!(
        Bool => bool, Char => char, F32 => f32, F64 => f64, Entity => self::Entity,
        U8 => u8, U16 => u16, U32 => u32, U64 | Usize => u64,
        I8 => i8, I16 => i16, I32 => i32, I64 | Isize => i64
    ))
}

/// The type of a [`Field`](crate::component::Field).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the Rust types")]
pub enum FieldKind {
    Bool,
    Char,
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
    F32,
    F64,
    Entity,
    /// Any other type, such as an enum or a `Vec`. Its bytes may hold padding or pointers.
    Other,
}
