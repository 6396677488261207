//! The saved values of one type, and how they become values of this program.

use std::sync::Arc;

use super::layout::Layout;
use crate::raw::storage::{FieldValues, Values};
use crate::raw::types::{BLOCK_ROWS, Descriptor};
use crate::reflect::{Decoder, Fault, Fit};
use crate::state::{Route, Stored};
use crate::{Result, Value};

#[derive(Clone)]
pub struct SavedColumn<'a> {
    pub(super) layout: Arc<Layout>,
    pub(super) count: usize,
    /// The bytes of each field, for every row.
    pub(super) fields: Vec<&'a [u8]>,
    /// For each row of a tracked component, when it was added and when it last changed.
    pub(super) stamps: &'a [[u8; 16]],
}

/// What a file may still cost.
#[derive(Clone, Copy)]
pub struct Budget {
    pub memory: usize,
    /// The memory of values that are only made on the way, one row at a time. It stands for time.
    work: usize,
}

impl Budget {
    pub fn new(allowance: usize, file: usize) -> Self {
        Self {
            memory: allowance.saturating_add(file.saturating_mul(64)),
            work: allowance.saturating_add(file.saturating_mul(4096)),
        }
    }

    pub fn spend(&mut self, count: usize, each: usize) -> Result<(), Fault> {
        self.with(&mut Decoder::new(&[]), |input| input.spend(count.saturating_mul(each)))
    }

    fn with<T>(
        &mut self,
        input: &mut Decoder,
        read: impl FnOnce(&mut Decoder) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        input.budget = self.memory;
        read(input).inspect(|_| self.memory = input.budget)
    }
}

/// Reads a column row by row, without its type.
pub struct RowReader<'a>(&'a Layout, Vec<Decoder<'a>>);

impl RowReader<'_> {
    /// Like `next`, for a value that stays in memory.
    pub fn keep(&mut self, budget: &mut Budget) -> Result<Value, Fault> {
        let (before, value) = (budget.work, self.next(budget)?);
        budget.spend(before - budget.work + self.0.name.len(), 1).map(|()| value)
    }

    pub fn next(&mut self, budget: &mut Budget) -> Result<Value, Fault> {
        let (Self(layout, inputs), limit) = (self, budget.memory.min(budget.work));
        let (mut bytes, mut spare) = (Vec::new(), Budget { memory: limit, work: 0 });
        for (input, (_, shape)) in inputs.iter_mut().zip(&layout.fields) {
            let start = input.left;
            spare.with(input, |input| layout.schema.read(*shape, input))?;
            bytes.extend_from_slice(&start[..start.len() - input.left.len()]);
        }
        spare.memory = limit;
        let value = spare
            .with(&mut Decoder::new(&bytes), |input| layout.schema.read(layout.root, input))?;
        budget.work -= limit - spare.memory;
        Ok(value)
    }
}

impl SavedColumn<'_> {
    pub(super) fn reader(&self) -> RowReader<'_> {
        RowReader(&self.layout, self.fields.iter().map(|bytes| Decoder::new(bytes)).collect())
    }

    pub(super) fn decode(
        &self,
        descriptor: &Arc<Descriptor>,
        route: &Route,
        budget: &mut Budget,
    ) -> Result<Values> {
        let whole = |fault| descriptor.bad_value("", fault);
        let (outline, saved) = (descriptor.outline(), &*self.layout);
        let rows =
            if descriptor.is_split() { self.count.saturating_add(BLOCK_ROWS) } else { self.count };
        budget.spend(rows.saturating_add(8), descriptor.layout().size() + 32).map_err(whole)?;

        // If every field is there as it is now, each is read in one go.
        let sources = descriptor.fields().iter().zip(&outline.field_shapes).enumerate().map(
            |(place, (field, &shape))| {
                let mut places =
                    (place..saved.fields.len()).chain(0..place.min(saved.fields.len()));
                let source = places.find(|&source| saved.fields[source].0 == field.path())?;
                saved.agrees(saved.fields[source].1, &outline.schema, shape).then_some(source)
            },
        );
        if let Some(sources) =
            sources.collect::<Option<Vec<_>>>().filter(|_| route.conversions.is_empty())
        {
            let lists = descriptor.fields().iter().zip(sources).map(|(field, source)| {
                if field.is_number()
                    && Some(self.fields[source].len()) == self.count.checked_mul(field.size())
                {
                    return Ok(FieldValues::Numbers(self.fields[source]));
                }
                let mut input = Decoder::new(self.fields[source]);
                let staged = field.stage().and_then(|mut staged| {
                    budget.with(&mut input, |input| staged.decode(self.count, input))?;
                    if input.left.is_empty() {
                        Ok(FieldValues::Staged(staged))
                    } else {
                        Err("it has more bytes than its values".into())
                    }
                });
                staged.map_err(|fault| descriptor.bad_value(field.path(), fault))
            });
            return Values::assemble(descriptor, self.count, lists.collect::<Result<_>>()?)
                .map_err(whole);
        }

        let (mut values, mut reader) = (Values::blank(descriptor, self.count)?, self.reader());
        let mut fit = Fit::new(&outline.schema);
        (fit.lenient, fit.needed) = (true, &route.new_fields);
        for row in 0..self.count {
            let mut value = reader.next(budget).map_err(whole)?;
            route.convert(&mut value).map_err(whole)?;
            let edit = values.rows().edit_with(row, &value, &mut fit, &mut budget.memory)?;
            if let Some((lost, gained)) = fit.lost.as_ref().zip(fit.gained.as_ref()) {
                return Err(whole(format!(
                    "it has lost the field `{lost}` and gained `{gained}`, so the one may have been renamed to the other\n\
                     help: declare `Migrations::rename_field` if it was, and `discard_field` if not, for the type `{}`",
                    route.name
                )));
            }
            edit.apply(values.rows_mut(), row);
        }
        Ok(values)
    }
}

/// A column that waits for its type. It is saved again as it came.
pub struct PendingColumn {
    layout: Arc<Layout>,
    count: usize,
    fields: Vec<Vec<u8>>,
    route: Route,
    budget: Budget,
}

impl PendingColumn {
    pub fn new(column: &SavedColumn, route: Route, budget: Budget) -> Self {
        let fields = column.fields.iter().map(|bytes| bytes.to_vec()).collect();
        Self { layout: column.layout.clone(), count: column.count, fields, route, budget }
    }

    pub fn column(&self) -> SavedColumn<'_> {
        SavedColumn {
            layout: self.layout.clone(),
            count: self.count,
            fields: self.bytes(),
            stamps: &[],
        }
    }
}

impl Stored for PendingColumn {
    fn len(&self) -> usize {
        self.count
    }

    fn type_name(&self) -> &str {
        &self.route.name
    }

    fn bytes(&self) -> Vec<&[u8]> {
        self.fields.iter().map(Vec::as_slice).collect()
    }

    fn decode(&self, descriptor: &Arc<Descriptor>) -> Result<Values> {
        self.column().decode(descriptor, &self.route, &mut { self.budget })
    }

    fn skip(&self, count: usize) -> Option<Box<dyn Stored>> {
        let (column, mut budget) = (self.column(), self.budget);
        let (left, mut reader) = (self.count.checked_sub(count)?, column.reader());
        (0..count).try_for_each(|_| reader.next(&mut budget).ok().map(drop))?;
        let rest = SavedColumn {
            count: left,
            fields: reader.1.iter().map(|input| input.left).collect(),
            ..column.clone()
        };
        Some(Box::new(Self::new(&rest, self.route.clone(), self.budget)))
    }
}
