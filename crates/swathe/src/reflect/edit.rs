//! Reads and writes stored values as [`Value`]s.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::bytes::{Decoder, Encoder, Fault};
use super::data::culprit;
use super::schema::{MAX_LEVELS, Schema, Shape};
use super::{Fit, Value};
use crate::component::{Descriptor, Field, Values};
use crate::raw::erased::{Rows, RowsMut};
use crate::raw::leaf::Staged;
use crate::raw::values::FieldValues;
use crate::{Error, Name, Reflect, Result};

/// The schema of a descriptor. A value's bytes are those of its fields, one after another.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub schema: Schema,
    pub root: usize,
    /// The shape of each field.
    pub leaves: Vec<usize>,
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
        let leaves: Vec<_> = fields.iter().map(|field| field.describe(&mut schema)).collect();
        let paths: Vec<_> = fields.iter().map(Field::path).zip(leaves.iter().copied()).collect();
        let root = nest(&mut schema, &paths);
        if let Some(whole) = descriptor.describe.map(|describe| describe(&mut typed)) {
            schema.copy_manners(root, &typed, whole);
        }
        Self { root, schema, leaves, newer: OnceLock::new() }
    }

    /// The bytes of each field of a value.
    #[inline]
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, Fault> {
        let mut input = Decoder::new(bytes);
        let fields = self.leaves.iter().map(|&shape| {
            let start = input.left;
            self.schema.read(shape, &mut input).map(|_| &start[..start.len() - input.left.len()])
        });
        fields.collect()
    }
}

impl Descriptor {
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

    #[inline]
    pub(crate) fn bad_value(&self, path: &str, reason: Fault) -> Error {
        Error::BadValue { place: self.place(path), reason: reason.into() }
    }
}

/// New values for some fields.
pub struct Edit(Vec<(usize, Staged)>);

impl Edit {
    #[inline]
    pub fn apply(self, mut rows: RowsMut, row: usize) {
        self.0.into_iter().for_each(|(field, mut staged)| rows.exchange(field, row, &mut staged));
    }
}

impl Rows<'_> {
    /// Writes some rows, one field after another.
    #[inline]
    pub fn encode_all(self, rows: Range<usize>, out: &mut Encoder) -> Result {
        (0..self.descriptor().fields().len())
            .for_each(|field| self.encode(field, rows.clone(), out));
        if out.too_deep {
            Err(self.descriptor().bad_value("", super::bytes::too_deep()))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn bytes(self, row: usize) -> Result<Vec<u8>> {
        let mut out = Encoder::default();
        self.encode_all(row..row + 1, &mut out).map(|()| out.bytes)
    }

    #[inline]
    pub fn value(self, row: usize) -> Result<Value> {
        let Outline { schema, root, .. } = self.descriptor().outline();
        schema
            .read(*root, &mut Decoder::new(&self.bytes(row)?))
            .map_err(|fault| self.descriptor().bad_value("", fault))
    }

    #[inline]
    pub fn get(self, row: usize, path: &str) -> Result<Value> {
        let whole = self.value(row)?;
        let mut part = &whole;
        for name in path.split('.').filter(|_| !path.is_empty()) {
            part = part
                .part(name)
                .ok_or_else(|| self.descriptor().bad_value(path, part.lacks(name)))?;
        }
        Ok(part.clone())
    }

    /// Works out the edit that sets `path`, without making it.
    #[inline]
    pub fn edit(self, row: usize, path: &str, value: Value) -> Result<Edit> {
        if path.split('.').nth(MAX_LEVELS).is_some() {
            return Err(self
                .descriptor()
                .bad_value("", format!("a path has at most {MAX_LEVELS} steps")));
        }
        self.edit_with(
            row,
            &value.nested(path),
            &mut Fit::new(&self.descriptor().outline().schema),
            &mut { usize::MAX },
        )
    }

    /// The new fields may take `memory` bytes, which counts down.
    #[inline]
    pub fn edit_with(
        self,
        row: usize,
        value: &Value,
        fit: &mut Fit,
        memory: &mut usize,
    ) -> Result<Edit> {
        let (descriptor, outline) = (self.descriptor(), self.descriptor().outline());
        let new = fit.bytes(outline.root, Some(value), Some(&self.value(row)?));
        let (new, old) = (
            new.map_err(|fault| descriptor.bad_value(&fit.path.join("."), fault))?,
            self.bytes(row)?,
        );
        let split = |bytes| outline.split(bytes).map_err(|fault| descriptor.bad_value("", fault));
        let changed = split(&new)?
            .into_iter()
            .zip(split(&old)?)
            .enumerate()
            .filter(|(_, (new, old))| new != old);
        let staged =
            changed.map(|(field, (new, _))| Ok((field, stage(descriptor, field, new, 1, memory)?)));
        staged.collect::<Result<_>>().map(Edit)
    }
}

/// `count` values of a field from their bytes.
#[inline]
fn stage(
    descriptor: &Descriptor,
    field: usize,
    bytes: &[u8],
    count: usize,
    memory: &mut usize,
) -> Result<Staged> {
    let (field, mut input) = (&descriptor.fields()[field], Decoder::new(bytes));
    input.budget = *memory;
    let staged =
        field.stage().and_then(|mut staged| staged.decode(count, &mut input).map(|()| staged));
    *memory = input.budget;
    staged.map_err(|fault| descriptor.bad_value(field.path(), fault))
}

impl Values {
    /// `count` values of the type's `Default`, or else with each field at its own default or zero.
    #[inline]
    pub(crate) fn blank(descriptor: &Arc<Descriptor>, count: usize) -> Result<Self> {
        if let Some(values) = Self::defaults(descriptor, count) {
            return Ok(values);
        }
        let Outline { schema, leaves, .. } = descriptor.outline();
        let lists = leaves.iter().enumerate().map(|(field, &shape)| {
            let bytes = Fit::new(schema)
                .bytes(shape, None, None)
                .map_err(|fault| descriptor.bad_value("", fault))?;
            stage(descriptor, field, &bytes.repeat(count), count, &mut { usize::MAX })
                .map(FieldValues::Staged)
        });
        Self::assemble(descriptor, count, lists.collect::<Result<_>>()?)
            .map_err(|fault| descriptor.bad_value("", fault))
    }

    #[inline]
    fn check_row(&self, row: usize) -> Result {
        let fault =
            || self.descriptor().bad_value("", format!("{} values have no row {row}", self.len()));
        if row < self.len() { Ok(()) } else { Err(fault()) }
    }

    /// Reads a part of one value, as [`World::get_field`](crate::World::get_field) does.
    #[inline]
    pub fn get(&self, row: usize, path: &str) -> Result<Value> {
        self.check_row(row)?;
        self.rows().get(row, path)
    }

    /// Writes a part of one value, as [`World::set_field`](crate::World::set_field) does.
    pub fn set(&mut self, row: usize, path: &str, value: impl Into<Value>) -> Result {
        self.check_row(row)?;
        self.rows().edit(row, path, value.into())?.apply(self.rows_mut(), row);
        Ok(())
    }

    /// Writes one [field](Descriptor::fields) of every value. There has to be an item for each.
    pub fn fill<F: Reflect>(&mut self, path: &str, items: impl IntoIterator<Item = F>) -> Result {
        let (descriptor, mut out) = (self.descriptor(), Encoder::default());
        let field = descriptor.field_number::<F>(path)?;
        let count = items
            .into_iter()
            .take(self.len().saturating_add(1))
            .map(|item| item.encode(&mut out))
            .count();
        if count != self.len() {
            return Err(
                descriptor.bad_value(path, format!("expected exactly {} items", self.len()))
            );
        }
        let mut staged = stage(descriptor, field, &out.bytes, count, &mut { usize::MAX })?;
        self.rows_mut().exchange(field, 0, &mut staged);
        Ok(())
    }
}
