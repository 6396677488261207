//! A tree that can hold any reflected value.

use std::fmt;

use glam::{IVec2, Vec2, Vec3};

use super::suggest;
use crate::Entity;

/// A component, a resource or a part of one, apart from its type.
///
/// What is written may be looser than what is read. A record may leave fields out, which then stay
/// as they are. A list stands for a record's fields in order, a lone value for a struct of one field
/// or for `Some`, text for a variant without fields, and an integer for a float.
///
/// ```
/// use swathe::Value;
///
/// let ship = Value::record([("name", "Argo".into()), ("crew", vec![3, 4].into())]);
/// assert_eq!(ship.get("crew.1"), Some(&Value::Int(4)));
/// assert_eq!(ship.to_string(), r#"{ name: "Argo", crew: [3, 4] }"#);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An integer of any width.
    Int(i128),
    /// A float of either width.
    Float(f64),
    /// A string or a `char`.
    Text(String),
    /// An id.
    Entity(Entity),
    /// A `Vec` or a set, or a map as a list of pairs.
    List(Vec<Value>),
    /// A struct. The fields of a tuple or a short array are named `0`, `1` and so on.
    Record(Vec<(String, Value)>),
    /// An enum's variant, with a record of its fields.
    Variant(String, Box<Value>),
    /// A value of a type that does not derive `Reflect`.
    Opaque,
}

impl Value {
    /// A record of these fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// The part at a path such as `position.x` or `items.2`. The empty path is the value itself.
    #[inline]
    pub fn get(&self, path: &str) -> Option<&Self> {
        steps(path).try_fold(self, Self::part)
    }

    /// Like [`get`](Self::get), for writing.
    #[inline]
    pub fn get_mut(&mut self, path: &str) -> Option<&mut Self> {
        steps(path).try_fold(self, Self::part_mut)
    }

    #[inline]
    fn part_mut(&mut self, name: &str) -> Option<&mut Self> {
        match self {
            Self::Record(fields) => {
                fields.iter_mut().find(|field| field.0 == name).map(|field| &mut field.1)
            }
            Self::List(items) => items.get_mut(name.parse::<usize>().ok()?),
            Self::Variant(_, fields) => fields.part_mut(name),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn part(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Record(fields) => {
                fields.iter().find(|field| field.0 == name).map(|field| &field.1)
            }
            Self::List(items) => items.get(name.parse::<usize>().ok()?),
            Self::Variant(_, fields) => fields.part(name),
            _ => None,
        }
    }

    /// Its text, cut short if it is long.
    #[inline]
    pub(crate) fn brief(&self) -> String {
        let text = self.to_string();
        let shown: String = text.chars().take(60).collect();
        if shown.len() < text.len() { shown + "…" } else { text }
    }

    /// Why it has no part of this name.
    #[inline]
    pub(crate) fn lacks(&self, name: &str) -> String {
        match self {
            Self::Record(fields) => format!(
                "there is no such field; {}",
                suggest(name, fields.iter().map(|field| &*field.0))
            ),
            Self::List(items) => format!("a list of {} has no item `{name}`", items.len()),
            Self::Variant(variant, fields) => {
                format!("in the variant `{variant}` {}", fields.lacks(name))
            }
            _ => format!("{self} has no fields"),
        }
    }

    /// A record that holds nothing but this, at `path`.
    #[inline]
    pub(crate) fn nested(self, path: &str) -> Self {
        steps(path).rev().fold(self, |value, name| Self::record([(name, value)]))
    }

    /// The number, if it is an integer or a float.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }
}

#[inline]
fn steps(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('.').filter(move |_| !path.is_empty())
}

macro_rules! from {
    ($($variant:ident: $($ty:ty),+;)+) => {$($(
        impl From<$ty> for Value {
            #[inline]
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

from! {
    Bool: bool;
    Int: u8, u16, u32, u64, i8, i16, i32, i64;
    Float: f32, f64;
    Text: &str, String, char;
    Entity: Entity;
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    #[inline]
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl From<IVec2> for Value {
    #[inline]
    fn from(vector: IVec2) -> Self {
        Self::record([("x", vector.x.into()), ("y", vector.y.into())])
    }
}

impl From<Vec2> for Value {
    #[inline]
    fn from(vector: Vec2) -> Self {
        Self::record([("x", vector.x.into()), ("y", vector.y.into())])
    }
}

impl From<Vec3> for Value {
    #[inline]
    fn from(vector: Vec3) -> Self {
        Self::record([("x", vector.x.into()), ("y", vector.y.into()), ("z", vector.z.into())])
    }
}

impl fmt::Display for Value {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index > 0 { ", " } else { "" };
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(number) => write!(f, "{number}"),
            // Most floats came from an `f32`, whose digits are fewer.
            Self::Float(number) if f64::from(*number as f32) == *number => {
                write!(f, "{:?}", *number as f32)
            }
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Entity(entity) => write!(f, "{entity}"),
            Self::List(items) => {
                f.write_str("[")?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_str("]")
            }
            Self::Record(fields) => {
                let tuple = fields.first().is_none_or(|field| field.0 == "0");
                f.write_str(if tuple { "(" } else { "{ " })?;
                for (at, (name, value)) in fields.iter().enumerate() {
                    match tuple {
                        true => write!(f, "{}{value}", comma(at))?,
                        false => write!(f, "{}{name}: {value}", comma(at))?,
                    }
                }
                f.write_str(if tuple { ")" } else { " }" })
            }
            Self::Variant(name, fields) if **fields == Self::Record(Vec::new()) => {
                f.write_str(name)
            }
            Self::Variant(name, fields) => write!(f, "{name} {fields}"),
            Self::Opaque => f.write_str("<opaque>"),
        }
    }
}
