//! Cached plans for moving a row between tables when a bundle is added or removed.

use std::any::TypeId;

use super::bundle::{Bundle, Parts, Target};
use super::ids::{Ids, Location};
use super::map::Map;
use super::registry::{ComponentType, Registry};
use super::table::{Table, Tables};
use crate::{Entity, Error, Name, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Insert,
    Remove,
}

pub struct Edge {
    /// The table that the row ends up in.
    pub target: u32,
    /// For each column of the source table, its column in the target, unless it is removed.
    moves: Box<[Option<u32>]>,
    /// For each part, its column (in the target if inserted, in the source if removed), and
    /// whether the source has that component.
    parts: Box<[(u32, bool)]>,
}

impl Edge {
    /// The columns of `table` that the parts go to or come from. With `fresh`, none is occupied.
    #[inline(always)]
    pub fn targets<P: Parts>(&self, table: &Table, fresh: bool) -> P::Targets {
        let mut parts = self.parts.iter();
        P::targets(&mut || {
            let &(column, occupied) = parts.next().expect("an edge of this bundle");
            Target { column: table.columns[column as usize].data(), occupied: occupied && !fresh }
        })
    }

    /// Moves an entity to the end of the target table, and returns its row there. Columns that the
    /// source lacks are left uninitialised; values that the target lacks are forgotten.
    ///
    /// # Safety
    /// The edge leads from the entity's table to another one, which has a spare row. The caller
    /// fills in the new columns before anything can panic or read them.
    #[inline]
    pub unsafe fn follow(&self, tables: &mut Tables, ids: &mut Ids, from: Location) -> usize {
        let [source, target] = tables.pair(from.table, self.target);
        let (row, new_row) = (from.row as usize, target.len());
        let entity = source.entities.swap_remove(row);
        let last = source.len();
        for (column, &to) in source.columns.iter().zip(&self.moves) {
            // SAFETY: the edge pairs columns of one component. `row` and `last` were rows of the
            // source, and `new_row` is the target's spare one. We have both tables alone.
            unsafe {
                if let Some(to) = to {
                    column.copy_row(row, target.columns.get_unchecked(to as usize), new_row);
                }
                if row != last {
                    column.copy_row(last, column, row);
                }
            }
        }
        target.entities.push(entity);
        ids.relocate(entity, Location { table: self.target, row: new_row as u32 });
        if let Some(&moved) = source.entities.get(row) {
            ids.relocate(moved, from);
        }
        new_row
    }
}

/// The edges for one kind of [`Change`]. They hold table numbers, so a shrink discards them.
#[derive(Default)]
pub struct Edges {
    edges: Vec<Edge>,
    index: Map<(TypeId, u32), usize>,
    /// The latest look-up, since a loop tends to repeat it.
    recent: Option<((TypeId, u32), usize)>,
}

/// What a new edge is made from.
pub struct Request<'a> {
    pub change: Change,
    pub source: u32,
    /// For the message, if a component is missing.
    pub entity: Entity,
    pub tables: &'a mut Tables,
    pub registry: &'a mut Registry,
}

impl Edges {
    #[inline(always)]
    pub fn get<B: Bundle>(&mut self, request: Request) -> Result<&Edge> {
        let key = (TypeId::of::<B::Parts>(), request.source);
        let index = match self.recent {
            Some((recent, index)) if recent == key => index,
            _ => {
                let index = match self.index.get(&key) {
                    Some(&index) => index,
                    None => self.add(key, request, Name::of::<B>(), B::Parts::types)?,
                };
                self.recent = Some((key, index));
                index
            }
        };
        Ok(&self.edges[index])
    }

    #[cold]
    fn add(
        &mut self,
        key: (TypeId, u32),
        Request { change, source, entity, tables, registry }: Request,
        bundle: Name,
        list_types: fn(&mut Vec<ComponentType>),
    ) -> Result<usize> {
        let (mut types, mut parts) = (Vec::new(), Vec::new());
        list_types(&mut types);
        let before = tables[source].components.clone();
        for ty in types {
            let id = registry.register(ty)?;
            let component = registry.descriptor(id).type_name();
            if parts.contains(&id) {
                return Err(Error::DuplicateComponent { bundle, component });
            }
            if change == Change::Remove && !before.contains(&id) {
                return Err(Error::MissingComponent { entity, component });
            }
            parts.push(id);
        }
        let mut after: Vec<_> = before.iter().copied().filter(|id| !parts.contains(id)).collect();
        if change == Change::Insert {
            after.extend(&parts);
        }
        let target = tables.find_or_add(after, registry);
        let column = |table: u32, id| tables[table].column_of(id).map(|column| column as u32);
        let home = if change == Change::Insert { target } else { source };
        let part = |id| (column(home, id).expect("the table has it"), before.contains(&id));
        self.edges.push(Edge {
            target,
            moves: before.iter().map(|&id| column(target, id)).collect(),
            parts: parts.into_iter().map(part).collect(),
        });
        self.index.insert(key, self.edges.len() - 1);
        Ok(self.edges.len() - 1)
    }
}
