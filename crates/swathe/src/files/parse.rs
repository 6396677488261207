//! Finds the parts of a save, without the types of the program that wrote it.

use std::collections::HashMap;
use std::sync::Arc;

use super::column::{Budget, SavedColumn};
use super::layout::{Layout, read_name};
use super::{HEADER, MAGIC, VERSION, checksum, damaged, refusal};
use crate::reflect::{Data, Decoder, Fault};
use crate::state::{Migrations, Numbers, Role};
use crate::{Entity, Result, Value};

/// Each takes 2³² despawns to wear out.
const MAX_RETIRED: usize = 1 << 16;

/// Whether some bytes start as a save or a baked scene does, in any version.
pub fn is_save(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC[..7]) || (!bytes.is_empty() && MAGIC.starts_with(bytes))
}

/// Checks a header, and returns the revision, and the length and checksum of what follows.
pub(super) fn header(bytes: &[u8]) -> Result<(u32, u64, u64)> {
    if !is_save(bytes) {
        return Err(refusal(if bytes.is_empty() {
            "the file is empty"
        } else {
            "this is not a Swathe save"
        }));
    }
    let fields = <(u64, u32, u32, (u64, u64))>::decode(&mut Decoder::new(bytes));
    let (magic, version, revision, (len, sum)) =
        fields.map_err(|_| refusal("the save is cut short, within its header"))?;
    match version {
        _ if magic.to_le_bytes() != *MAGIC => {
            Err(refusal("the save is corrupt: its line ends were converted, as if it were text"))
        }
        VERSION => Ok((revision, len, sum)),
        _ => Err(refusal(format_args!(
            "the save has format version {version}, and this Swathe reads version {VERSION}; it may need a newer one"
        ))),
    }
}

/// The entities that a save has in one table, or in the set of a sparse component.
pub struct SavedTable<'a> {
    pub(super) entities: Vec<Entity>,
    pub(super) columns: Vec<SavedColumn<'a>>,
}

impl SavedTable<'_> {
    /// The entities, in order.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The stable names of the components.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| &*column.layout.name)
    }

    /// The bytes of the ids and the values.
    pub fn bytes(&self) -> usize {
        self.entities.len() * 8
            + self
                .columns
                .iter()
                .flat_map(|column| &column.fields)
                .map(|field| field.len())
                .sum::<usize>()
    }
}

pub(super) struct SavedEntry<'a> {
    pub role: Role,
    pub key: String,
    pub numbers: Numbers,
    pub last_run: u64,
    pub column: Option<SavedColumn<'a>>,
}

/// A save whose checksum and structure are right. It can be looked into without knowing its types.
///
/// ```
/// use swathe::files::SaveFile;
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(name = "Gold")]
/// struct Gold { coins: u32 }
///
/// let mut world = World::new();
/// let chest = world.spawn(Gold { coins: 7 });
/// let bytes = world.save()?;
/// let (name, value) = &SaveFile::parse(&bytes)?.components_of(&[chest])?[0][0];
/// assert_eq!(format!("{name} {value}"), "Gold { coins: 7 }");
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct SaveFile<'a> {
    pub(super) revision: u32,
    pub(super) slots: usize,
    pub(super) free: Vec<Entity>,
    pub(super) tables: Vec<SavedTable<'a>>,
    pub(super) sets: Vec<SavedTable<'a>>,
    pub(super) relations: Vec<(String, Vec<(Entity, Entity)>)>,
    pub(super) entries: Vec<SavedEntry<'a>>,
    pub(super) budget: Budget,
}

struct Parser<'a> {
    input: Decoder<'a>,
    types: Vec<Arc<Layout>>,
}

impl<'a> Parser<'a> {
    fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        (0..self.input.len(size_of::<T>())?).map(|_| item(self)).collect()
    }

    fn entities(&mut self) -> Result<Vec<Entity>, Fault> {
        let count = self.input.len(8)?;
        let bits = self
            .input
            .take(count.saturating_mul(8))?
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes));
        // Zero becomes an id that is refused with the others that have no slot.
        Ok(bits.map(|bits| Entity::from_bits(bits).unwrap_or(Entity::NULL)).collect())
    }

    fn sized(&mut self) -> Result<&'a [u8], Fault> {
        let len = u64::decode(&mut self.input)?;
        self.input.take(len.try_into().unwrap_or(usize::MAX))
    }

    fn column(&mut self, count: usize) -> Result<SavedColumn<'a>, Fault> {
        let number = self.input.count()?;
        if number == self.types.len() {
            self.types.push(Arc::new(Layout::read(&mut self.input)?));
        }
        let layout =
            self.types.get(number).ok_or("a column has a type that is not described")?.clone();
        let fields = layout.fields.iter().map(|_| self.sized()).collect::<Result<_, _>>()?;
        match self.sized()?.as_chunks() {
            (stamps, []) if [0, count].contains(&stamps.len()) => {
                Ok(SavedColumn { layout, count, fields, stamps })
            }
            _ => Err("a column has the wrong number of stamps".into()),
        }
    }

    fn table(&mut self) -> Result<SavedTable<'a>, Fault> {
        let entities = self.entities()?;
        Ok(SavedTable { columns: self.list(|parser| parser.column(entities.len()))?, entities })
    }

    fn relation(&mut self) -> Result<(String, Vec<(Entity, Entity)>), Fault> {
        let (name, bytes, mut links) = (read_name(&mut self.input)?, self.sized()?, Vec::new());
        Data::decode_many(bytes.len().div_ceil(16), &mut Decoder::new(bytes), &mut links)
            .map(|()| (name, links))
    }

    fn entry(&mut self) -> Result<SavedEntry<'a>, Fault> {
        let role = *[Role::Resource, Role::Events, Role::System]
            .get(self.input.count()?)
            .ok_or("an entry is of no known kind")?;
        let (key, (first, recent, present, last_run)) =
            (self.input.text()?.into(), Data::decode(&mut self.input)?);
        let column =
            self.input.count()?.checked_sub(1).map(|count| self.column(count)).transpose()?;
        Ok(SavedEntry { role, key, numbers: [first, recent, present], last_run, column })
    }
}

impl<'a> SaveFile<'a> {
    /// Fails if the bytes are cut short, corrupt, of a newer format or not a save at all.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_within(bytes, Migrations::new().allowance)
    }

    pub(super) fn parse_within(bytes: &'a [u8], allowance: usize) -> Result<Self> {
        let ((revision, len, sum), body) = (header(bytes)?, &bytes[HEADER.min(bytes.len())..]);
        if len != body.len() as u64 {
            let fault =
                if len > body.len() as u64 { "is cut short" } else { "has more after its end" };
            return Err(refusal(format_args!(
                "the save {fault}: it should have {} bytes",
                len.saturating_add(HEADER as u64)
            )));
        }
        if checksum(revision, body) != sum {
            return Err(refusal("the save is corrupt: its checksum does not match"));
        }
        Self::parse_body(body, revision, Budget::new(allowance, bytes.len())).map_err(damaged)
    }

    fn parse_body(body: &'a [u8], revision: u32, mut budget: Budget) -> Result<Self, Fault> {
        let mut parser = Parser { input: Decoder::new(body), types: Vec::new() };
        parser.input.budget = budget.memory;
        let (_clock, slots, free) =
            (u64::decode(&mut parser.input)?, parser.input.count()?, parser.entities()?);
        let (tables, sets) = (parser.list(Parser::table)?, parser.list(Parser::table)?);
        let (relations, entries) = (parser.list(Parser::relation)?, parser.list(Parser::entry)?);
        let listed = free.len() + tables.iter().map(|table| table.entities.len()).sum::<usize>();
        budget.memory = parser.input.budget;
        match () {
            () if !parser.input.left.is_empty() => Err("it has more bytes than its parts".into()),

            () if slots > listed + MAX_RETIRED => {
                Err(format!("it claims {slots} slots, and lists {listed}"))
            }
            () if sets.iter().any(|set| set.columns.len() != 1) => {
                Err("a sparse set has other than one column".into())
            }
            () => Ok(Self { revision, slots, free, tables, sets, relations, entries, budget }),
        }
    }

    /// The version of the format.
    pub fn version(&self) -> u32 {
        VERSION
    }

    /// The [revision](Migrations::revision) of the program that wrote it.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// The tables, in the order of iteration.
    pub fn tables(&self) -> &[SavedTable<'a>] {
        &self.tables
    }

    /// The set of each sparse component.
    pub fn sparse_sets(&self) -> &[SavedTable<'a>] {
        &self.sets
    }

    /// The stable name and the value of each resource.
    pub fn resources(&self) -> Result<Vec<(String, Value)>> {
        let (resources, mut budget) =
            (self.entries.iter().filter(|entry| entry.role == Role::Resource), self.budget);
        let values = resources.filter_map(|entry| {
            Some(
                entry
                    .column
                    .as_ref()?
                    .reader()
                    .keep(&mut budget)
                    .map(|value| (entry.key.clone(), value)),
            )
        });
        values.collect::<Result<_, _>>().map_err(damaged)
    }

    /// For each of some entities, the stable name and the value of each component. It reads their tables up
    /// to the last of them.
    pub fn components_of(&self, entities: &[Entity]) -> Result<Vec<Vec<(String, Value)>>> {
        let (mut found, mut budget) = (
            entities.iter().map(|&entity| (entity, None)).collect::<HashMap<_, Option<Vec<_>>>>(),
            self.budget,
        );
        for table in self.tables.iter().chain(&self.sets) {
            let rows = &table.entities[..table
                .entities
                .iter()
                .rposition(|entity| found.contains_key(entity))
                .map_or(0, |last| last + 1)];
            rows.iter()
                .for_each(|entity| _ = found.get_mut(entity).map(Option::get_or_insert_default));
            for (column, mut reader) in table.columns.iter().map(|column| (column, column.reader()))
            {
                for entity in rows {
                    match found.get_mut(entity) {
                        Some(Some(components)) => components.push((
                            column.layout.name.clone(),
                            reader.keep(&mut budget).map_err(damaged)?,
                        )),
                        _ => _ = reader.next(&mut budget).map_err(damaged)?,
                    }
                }
            }
        }
        entities
            .iter()
            .map(|entity| {
                found[entity]
                    .clone()
                    .ok_or_else(|| refusal(format_args!("the save has no entity {entity}")))
            })
            .collect()
    }
}
