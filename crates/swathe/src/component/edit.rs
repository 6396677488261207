//! Reads and writes stored values as [`Value`]s.

use std::sync::Arc;

use crate::raw::storage::{FieldValues, Rows, RowsMut, Values};
use crate::raw::types::{Descriptor, Outline, Staged};
use crate::reflect::{Decoder, Encoder, Fit, MAX_LEVELS};
use crate::{Reflect, Result, Value};

/// New values for some fields.
pub struct Edit(Vec<(usize, Staged)>);

impl Edit {
    #[inline]
    pub fn apply(self, mut rows: RowsMut, row: usize) {
        self.0.into_iter().for_each(|(field, mut staged)| rows.exchange(field, row, &mut staged));
    }
}

impl Rows<'_> {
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
        let Outline { schema, field_shapes, .. } = descriptor.outline();
        let lists = field_shapes.iter().enumerate().map(|(field, &shape)| {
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
