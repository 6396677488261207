//! The edges of the archetype graph: which table a row goes to when components are added or removed, and which columns
//! go with it. Each is worked out once.

use std::any::TypeId;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    Bundle, ComponentId, ComponentRegistry, ComponentType, Entities, Location, Parts, Table,
    Tables, Target, copy_rows,
};
use crate::raw::types::StorageKind;
use crate::{Entity, Error, Name, Result};

/// A component that is added or removed.
#[derive(Clone, Copy)]
pub struct Part {
    pub component: ComponentId,
    /// Unless it is sparse: its column (in the target if inserted, in the source if removed), and
    /// whether the source has it.
    pub column: u32,
    pub occupied: bool,
    pub sparse: bool,
}

pub struct Edge {
    /// The table that the row ends up in.
    pub target: u32,
    /// For each column of the source table, its column in the target, unless it is removed.
    moves: Box<[Option<u32>]>,
    pub parts: Box<[Part]>,
}

impl Edge {
    /// The parts that are sparse.
    #[inline(always)]
    pub fn sparse(&self) -> impl Iterator<Item = ComponentId> {
        self.parts.iter().filter(|part| part.sparse).map(|part| part.component)
    }

    /// The columns of table `holder` that the parts go to or come from. With `fresh`, none is occupied.
    /// `in_set` gives the column, the row and whether it is occupied for a sparse part.
    #[inline(always)]
    pub fn targets<P: Parts>(
        &self,
        tables: &mut Tables,
        (holder, fresh): (u32, bool),
        mut in_set: impl FnMut(&mut Tables, ComponentId) -> (*mut u8, usize, bool),
    ) -> P::Targets {
        let mut parts = self.parts.iter();
        P::targets(&mut |sparse| {
            let part = parts.next().expect("an edge of this bundle");
            let (column, row, occupied) = match sparse {
                true => in_set(tables, part.component),
                false => (
                    tables[holder].columns[part.column as usize].data(),
                    0,
                    part.occupied && !fresh,
                ),
            };
            Target { column, occupied, row }
        })
    }

    /// Records that the parts were written to some rows of the target.
    #[inline]
    pub fn stamp(&self, target: &mut Table, rows: Range<usize>, now: u64) {
        for part in self.parts.iter().filter(|part| !part.sparse) {
            let column = part.column as usize;
            target.stamps[column].write(rows.clone(), part.occupied, now);
            target.overwritten(column..column + 1, rows.clone());
        }
    }

    /// Moves an entity to the end of the target table, and returns its row there. Columns that the
    /// source lacks are left uninitialised; values that the target lacks are forgotten.
    ///
    /// # Safety
    /// The edge leads from the entity's table to another one, which has a spare row. The caller
    /// fills in the new columns before anything can panic or read them.
    #[inline]
    pub unsafe fn follow(&self, tables: &mut Tables, ids: &mut Entities, from: Location) -> usize {
        let now = tables.now_mut();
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
        target.touch(new_row, now);
        ids.relocate(entity, Location { table: self.target, row: new_row as u32 });
        if let Some(&moved) = source.entities.get(row) {
            source.touch(row, now);
            ids.relocate(moved, from);
        }
        if source.has_row_metadata {
            self.carry_metadata(tables, from, new_row);
            tables[from.table].move_metadata(last, row);
        }
        tables.emptied += usize::from(last == 0);
        new_row
    }

    /// Like `follow` for every row of `from`, column by column. Returns their new rows.
    ///
    /// # Safety
    /// As for `follow`, with a spare row for each.
    pub unsafe fn follow_all(
        &self,
        tables: &mut Tables,
        ids: &mut Entities,
        from: u32,
    ) -> Range<usize> {
        let now = tables.now_mut();
        let [source, target] = tables.pair(from, self.target);
        let rows = target.len()..target.len() + source.len();
        for (column, to) in source.columns.iter().zip(&self.moves) {
            let Some(to) = to.map(|to| target.columns[to as usize].data()) else { continue };
            // SAFETY: the edge pairs columns of one component, and the target's rows are spare.
            unsafe { copy_rows(column.descriptor(), column.data(), 0..rows.len(), to, rows.start) };
        }
        for (&entity, row) in source.entities.iter().zip(rows.clone()) {
            ids.relocate(entity, Location { table: self.target, row: row as u32 });
        }
        target.entities.append(&mut source.entities);
        target.touch_new(rows.clone(), now);
        if source.has_row_metadata {
            for (row, new_row) in (0..).zip(rows.clone()) {
                self.carry_metadata(tables, Location { table: from, row }, new_row);
            }
            tables[from].masks.iter_mut().for_each(|masks| masks.rows.clear());
        }
        tables.emptied += 1;
        rows
    }

    fn carry_metadata(&self, tables: &mut Tables, from: Location, new_row: usize) {
        let (source, row) = (&tables[from.table], from.row as usize);
        for (stamps, to) in source.stamps.iter().zip(&self.moves) {
            to.inspect(|&to| {
                stamps.copy_row(row, &tables[self.target].stamps[to as usize], new_row)
            });
        }
        for place in 0..source.masks.len() {
            let masks = &tables[from.table].masks[place];
            if masks.rows.contains(row) {
                tables.mark(masks.component, Location { table: self.target, row: new_row as u32 });
            }
        }
    }
}

/// The edges for adding components, or without `ADD` for removing them. They hold table numbers, so a shrink discards them.
#[derive(Default)]
pub struct Edges<const ADD: bool> {
    edges: Vec<Edge>,
    by_type: FxHashMap<(TypeId, u32), usize>,
    by_component: FxHashMap<(ComponentId, u32), usize>,
    /// The latest look-up, since a loop tends to repeat it.
    recent: Option<((TypeId, u32), usize)>,
}

type ListTypes = fn(&mut Vec<ComponentType>);

impl ComponentRegistry {
    /// The components of a bundle, in its order.
    pub fn bundle(
        &mut self,
        bundle: &'static str,
        list_types: ListTypes,
    ) -> Result<Vec<ComponentId>> {
        let mut types = Vec::new();
        list_types(&mut types);
        let parts = types.into_iter().map(|ty| self.register(ty)).collect::<Result<Vec<_>>>()?;
        self.check_distinct(bundle, &parts).map(|()| parts)
    }

    /// Fails, in the name of the bundle, if a component is there twice.
    pub fn check_distinct(&self, bundle: &'static str, parts: &[ComponentId]) -> Result {
        match parts.iter().enumerate().find(|(index, id)| parts[..*index].contains(id)) {
            Some((_, &id)) => Err(Error::DuplicateComponent {
                bundle: Name::from(bundle),
                component: self.descriptor(id).type_name(),
            }),
            None => Ok(()),
        }
    }
}

/// Where a spawn starts: in the table with no components, and with no id yet.
pub const NOWHERE: (u32, Entity) = (Tables::ROOT, Entity::NULL);

impl<const ADD: bool> Edges<ADD> {
    /// The edge for a bundle from the table `source`. A removal fails, in the name of `entity`, if that table lacks a part.
    #[inline(always)]
    pub fn get<B: Bundle>(
        &mut self,
        tables: &mut Tables,
        registry: &mut ComponentRegistry,
        (source, entity): (u32, Entity),
    ) -> Result<&Edge> {
        let key = (TypeId::of::<B::Parts>(), source);
        let index = match self.recent {
            Some((recent, index)) if recent == key => index,
            _ => {
                let index = match self.by_type.get(&key) {
                    Some(&index) => index,
                    None => self.add(
                        key,
                        tables,
                        registry,
                        entity,
                        (std::any::type_name::<B>(), B::Parts::types),
                    )?,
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
        tables: &mut Tables,
        registry: &mut ComponentRegistry,
        entity: Entity,
        (bundle, list_types): (&'static str, ListTypes),
    ) -> Result<usize> {
        let parts = registry.bundle(bundle, list_types)?;
        self.edges.push(Self::edge(&parts, tables, registry, (key.1, entity))?);
        self.by_type.insert(key, self.edges.len() - 1);
        Ok(self.edges.len() - 1)
    }

    /// Like `get`, for one registered component.
    pub fn get_one(
        &mut self,
        component: ComponentId,
        tables: &mut Tables,
        registry: &mut ComponentRegistry,
        (source, entity): (u32, Entity),
    ) -> Result<&Edge> {
        let key = (component, source);
        if !self.by_component.contains_key(&key) {
            self.edges.push(Self::edge(&[component], tables, registry, (source, entity))?);
            self.by_component.insert(key, self.edges.len() - 1);
        }
        Ok(&self.edges[self.by_component[&key]])
    }

    /// `parts` holds no component twice.
    pub fn edge(
        parts: &[ComponentId],
        tables: &mut Tables,
        registry: &mut ComponentRegistry,
        (source, entity): (u32, Entity),
    ) -> Result<Edge> {
        let before = tables[source].components.clone();
        let sparse = |id| registry.descriptor(id).storage() == StorageKind::Sparse;
        let mut after: Vec<_> = before.iter().copied().filter(|id| !parts.contains(id)).collect();
        for &id in parts {
            if sparse(id) {
                tables.add_set(id, registry)
            } else if ADD {
                after.push(id)
            } else if !before.contains(&id) {
                return Err(registry.missing(entity, id));
            }
        }
        let target = tables.find_or_add(after, registry);
        let column = |table: u32, id| tables[table].column_of(id).map(|column| column as u32);
        let holder = if ADD { target } else { source };
        let part = |&component| Part {
            component,
            column: column(holder, component).unwrap_or(u32::MAX),
            occupied: before.contains(&component),
            sparse: sparse(component),
        };
        let moves = before.iter().map(|&id| column(target, id)).collect();
        Ok(Edge { target, moves, parts: parts.iter().map(part).collect() })
    }
}
