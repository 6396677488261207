//! A kernel's program, with all that it needs from the world.

use super::DeviceStore;
use crate::program::{Program, Type, Word};
use crate::query::cache::Extent;
use crate::raw::lanes::{Input, Lane, Outline};
use crate::raw::storage::{Encoding, QueryType};
use crate::raw::types::{Descriptor, Field};
use crate::{Component, Entity, Name, Result};

pub struct Recording {
    pub name: Name,
    pub program: Program,
    pub inputs: Vec<Input>,
    pub rows: QueryType,
    /// Those of its own entity.
    pub components: Vec<Column>,
    pub look_ups: Vec<LookUp>,
    pub grids: Vec<Grid>,
    /// For each total its parameter, and if it is added field by field the number of words in each field.
    pub totals: Vec<(usize, Vec<usize>)>,
}

impl Recording {
    pub(super) fn new(rows: QueryType) -> Self {
        let (program, inputs, components, look_ups, grids, totals) = Default::default();
        Self { name: "".into(), program, inputs, rows, components, look_ups, grids, totals }
    }

    /// Each query that a device has to follow.
    pub(crate) fn queries(&self) -> impl Iterator<Item = QueryType> {
        let others = self
            .look_ups
            .iter()
            .map(|look_up| look_up.query)
            .chain(self.grids.iter().map(|grid| grid.query));
        others.chain([self.rows])
    }
}

/// A component.
#[derive(Clone)]
pub struct Column {
    /// Its stable name.
    pub name: String,
    /// The name of its type, without the path.
    pub label: String,
    /// None, if only its presence matters.
    pub words: Vec<Word>,
    /// `None` if its fields are its words.
    pub encoding: Option<Encoding>,
}

impl Column {
    pub(super) fn of<T: Component + Lane>() -> Self {
        let column = Self::presence::<T>();
        Self {
            words: Outline::of::<T>().words(&column.label),
            encoding: Some(Encoding::of::<T>()),
            ..column
        }
    }

    /// One whose fields are all `f32`s.
    pub(super) fn plain<T: Component>() -> Self {
        let word = |field: &Field| Word { name: field.path().into(), ty: Type::F32, variants: &[] };
        Self {
            words: Descriptor::of::<T>().fields().iter().map(word).collect(),
            ..Self::presence::<T>()
        }
    }

    pub(super) fn presence<T: Component>() -> Self {
        Self {
            name: T::stable_name(),
            label: Name::of::<T>().to_string(),
            words: Vec::new(),
            encoding: None,
        }
    }
}

/// A query in which the kernel finds other entities by their ids.
pub struct LookUp {
    pub parameter: usize,
    pub query: QueryType,
    /// Each word of what it finds. The first says that it has found something.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub word: Word,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    /// A word of a component. Where that is optional and absent, it is any value.
    Field(Column, usize),
    /// The index, or with 1 the generation.
    Id(usize),
    /// 1 if the entity has all these components, and otherwise 0.
    Has(Vec<String>),
}

/// Entities whose places the kernel searches.
pub struct Grid {
    pub parameter: usize,
    pub query: QueryType,
    pub axes: usize,
    /// The component, and the word of it for each axis, if a place is no more than that.
    pub fields: Option<(Column, &'static [usize])>,
    /// Has the CPU work the places out, in the order of iteration.
    pub locate: fn(&mut DeviceStore) -> Result<Located>,
    pub extent: fn(&DeviceStore) -> Option<Extent>,
}

pub type Located = Vec<(Entity, [f32; 3])>;
