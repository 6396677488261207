//! A descriptor's schema, and what follows from it: whether a value can be hashed, saved, or have its ids replaced.

use std::sync::OnceLock;

use super::{Descriptor, Field};
use crate::reflect::{Decoder, Fault, Schema, Shape, culprit};
use crate::{Error, Name, Result, Value};

/// The schema of a descriptor. A value's bytes are those of its fields, one after another.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub schema: Schema,
    pub root: usize,
    /// The shape of each field.
    pub field_shapes: Vec<usize>,
    /// One that knows more kinds of script.
    newer: OnceLock<Box<Outline>>,
}

/// Adds the records that lead to some fields, each given by the rest of its path and its shape.
#[inline]
pub fn nest(schema: &mut Schema, fields: &[(&str, usize)]) -> usize {
    if let [("", shape)] = fields {
        return *shape;
    }
    let split = |path| str::split_once(path, '.').unwrap_or((path, ""));
    let groups = fields.chunk_by(|a, b| split(a.0).0 == split(b.0).0).map(|group| {
        let inner: Vec<_> = group.iter().map(|&(path, shape)| (split(path).1, shape)).collect();
        (split(group[0].0).0.to_owned(), nest(schema, &inner))
    });
    let record = Shape::Record(groups.collect());
    schema.push(record)
}

impl Outline {
    #[inline]
    fn new(descriptor: &Descriptor) -> Self {
        let (fields, mut schema, mut typed) =
            (descriptor.fields(), Schema::default(), Schema::default());
        let field_shapes: Vec<_> = fields.iter().map(|field| field.describe(&mut schema)).collect();
        let paths: Vec<_> =
            fields.iter().map(Field::path).zip(field_shapes.iter().copied()).collect();
        let root = nest(&mut schema, &paths);
        if let Some(whole) = descriptor.describe.map(|describe| describe(&mut typed)) {
            schema.copy_manners(root, &typed, whole);
        }
        Self { root, schema, field_shapes, newer: OnceLock::new() }
    }

    /// The bytes of each field of a value.
    #[inline]
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, Fault> {
        let mut input = Decoder::new(bytes);
        let fields = self.field_shapes.iter().map(|&shape| {
            let start = input.left;
            self.schema.read(shape, &mut input).map(|_| &start[..start.len() - input.left.len()])
        });
        fields.collect()
    }
}

impl Descriptor {
    /// Its schema. It is made on first use, and again once a type in it has gained variants.
    #[inline]
    pub(crate) fn outline(&self) -> &Outline {
        let mut outline = self.outline.get_or_init(|| Outline::new(self));
        while outline.schema.is_outdated() {
            outline = outline.newer.get_or_init(|| Box::new(Outline::new(self)));
        }
        outline
    }

    /// The variants of the enum at a path, or none if there is no enum. A path into a variant names it, as in
    /// `mood.Angry.about`.
    #[inline]
    pub fn variants(&self, path: &str) -> Vec<&str> {
        match self.shape_at(path).map(|shape| &self.outline().schema.shapes[shape]) {
            Some(Shape::Variants(parts)) => parts.iter().map(|part| &*part.0).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether what is at such a path is a `T`.
    #[inline]
    pub fn holds<T: 'static>(&self, path: &str) -> bool {
        self.shape_at(path).is_some_and(|shape| self.outline().schema.is::<T>(shape))
    }

    #[inline]
    fn shape_at(&self, path: &str) -> Option<usize> {
        let Outline { schema, root, .. } = self.outline();
        let (mut shape, mut steps) = (*root, path.split('.').filter(|_| !path.is_empty()));
        loop {
            if let Shape::Boxed(inner) = &schema.shapes[shape] {
                shape = *inner;
                continue;
            }
            let Some(step) = steps.next() else { return Some(shape) };
            shape = match &schema.shapes[shape] {
                Shape::List(item, _) => *item,
                Shape::Record(parts) | Shape::Variants(parts) | Shape::Named(parts) => {
                    parts.iter().find(|part| part.0 == step)?.1
                }
                _ => return None,
            };
        }
    }

    /// Whether a value might be written through a shared reference, in a part that Swathe cannot see into.
    #[inline]
    pub(crate) fn may_change_unseen(&self) -> bool {
        let schema = &self.outline().schema;
        !matches!(self.copier(), Ok(None)) && (schema.hides || schema.opaque().next().is_some())
    }

    /// Fails unless the bytes of a value hold all of it.
    #[inline]
    pub(crate) fn check_reflected(&self) -> Result {
        self.check_opaque(|_| true, |place, ty| Error::NotReflect { place, ty })
    }

    /// Fails unless every id in a value can be found. Nothing depends on those in a transient one.
    #[inline]
    pub(crate) fn check_ids_visible(&self) -> Result {
        let unknown = !self.no_ids && !self.is_transient();
        self.check_opaque(
            |has_room| unknown && has_room,
            |place, ty| Error::HiddenIds { place, ty },
        )
    }

    #[inline]
    fn check_opaque(
        &self,
        counts: impl Fn(bool) -> bool,
        refuse: fn(Box<str>, Name) -> Error,
    ) -> Result {
        if !self.outline().schema.opaque().any(|found| counts(found.1)) {
            return Ok(());
        }
        Error::gather(self.fields().iter().flat_map(|field| {
            let mut schema = Schema::default();
            field.describe(&mut schema);
            let names =
                schema.opaque().filter(|found| counts(found.1)).map(|found| culprit(found.0));
            names
                .map(|name| refuse(self.place(field.path()), name.to_owned().into()))
                .collect::<Vec<_>>()
        }))
    }

    /// A value of this type as people write it, with text for each part that has a [`Notation`](crate::Notation).
    pub fn spelt(&self, mut value: Value) -> Value {
        self.outline().schema.spell(self.outline().root, &mut value);
        value
    }

    #[inline]
    fn place(&self, path: &str) -> Box<str> {
        format!("{}{}{path}", self.type_name(), if path.is_empty() { "" } else { "." }).into()
    }

    /// The error for a value that does not fit the field at `path`.
    #[inline]
    pub(crate) fn bad_value(&self, path: &str, reason: Fault) -> Error {
        Error::BadValue { place: self.place(path), reason: reason.into() }
    }
}
