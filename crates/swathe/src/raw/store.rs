//! Entities and their components, and every operation that moves a row.
//!
//! Between calls, and whenever user code runs (a destructor, a batch's iterator), each living id is
//! in exactly one row, and its slot says which. So a panic leaves the store consistent.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::bundle::{Bundle, Parts};
use super::column::Move;
use super::edges::{Change, Edges, Request};
use super::guard::{Mut, Ref};
use super::ids::{Ids, Location};
use super::plan::Plans;
use super::registry::{ComponentType, Registry};
use super::slots::Slots;
use super::storage::{Place, Row, Storage};
use super::table::{Table, Tables};
use crate::{Component, Entity, Error, Name, Result};

/// The most that a batch reserves on the word of its iterator alone. Beyond that, it reserves a
/// multiple of what it has really yielded.
const TRUSTED_BYTES: usize = 16 << 20;

/// Tells one store from every other in the process.
#[derive(Clone, Copy, PartialEq)]
pub struct StoreId(usize);

pub struct Store {
    pub(super) id: StoreId,
    pub(super) ids: Ids,
    pub(super) tables: Tables,
    pub(super) registry: Registry,
    pub(super) plans: Plans,
    pub(super) slots: Slots,
    insertions: Edges,
    removals: Edges,
}

impl Default for Store {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(1));
        let registry = Registry::default();
        Self {
            id: StoreId(id.expect("too many worlds")),
            ids: Ids::default(),
            tables: Tables::new(&registry),
            registry,
            plans: Plans::default(),
            slots: Slots::default(),
            insertions: Edges::default(),
            removals: Edges::default(),
        }
    }
}

impl Store {
    #[inline]
    pub fn id(&self) -> StoreId {
        self.id
    }

    #[inline]
    pub fn ids(&self) -> &Ids {
        &self.ids
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.ids.locate(entity).is_some()
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.occupied().into_iter().map(|table| &self.tables[table])
    }

    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        let parts = bundle.into_parts();
        let Self { ids, tables, registry, insertions, .. } = self;
        let (change, source, entity) = (Change::Insert, Tables::ROOT, Entity::NULL);
        let edge = insertions.get::<B>(Request { change, source, entity, tables, registry })?;
        ids.reserve(1)?;
        tables.reserve(edge.target, 1);
        let table = &mut tables[edge.target];
        let row = table.len();
        // SAFETY: the edge is this bundle's, and the row is a spare one. Coming from the root, the
        // parts fill every column.
        unsafe { parts.replace(edge.targets::<B::Parts>(table, true), Row::new(row)) };
        let entity = ids.allocate(Location { table: edge.target, row: row as u32 });
        table.entities.push(entity);
        Ok(entity)
    }

    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
    ) -> Result<&[Entity]> {
        /// Gives ids to the rows written past the end of a table, even if the iterator panics.
        struct Written<'a> {
            ids: &'a mut Ids,
            table: &'a mut Table,
            number: u32,
            count: usize,
        }

        impl Drop for Written<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.ids.allocate_rows(self.number, &mut self.table.entities, self.count);
            }
        }

        let Self { ids, tables, registry, insertions, .. } = self;
        let (change, source, entity) = (Change::Insert, Tables::ROOT, Entity::NULL);
        let edge = insertions.get::<B>(Request { change, source, entity, tables, registry })?;
        let (number, first) = (edge.target, tables[edge.target].len());
        let trusted = TRUSTED_BYTES / (size_of::<B>() + size_of::<Entity>());
        while let Some(next) = bundles.next() {
            let yielded = tables[number].len() - first;
            let hinted = bundles.size_hint().0.min(trusted.max(yielded.saturating_mul(7)));
            let room = hinted.max(yielded.min(tables[number].spare())).saturating_add(1);
            let room = room.min(ids.available().max(1));
            ids.reserve(room)?;
            tables.reserve(number, room);

            let table = &mut tables[number];
            let (targets, start) = (edge.targets::<B::Parts>(table, true), table.len());
            let mut written = Written { ids, table, number, count: 0 };
            let mut bundle = next;
            loop {
                let parts = bundle.into_parts();
                // SAFETY: as in `spawn`, since `count < room`. The iterator cannot reach the store.
                unsafe { parts.replace(targets, Row::new(start + written.count)) };
                written.count += 1;
                if written.count == room {
                    break;
                }
                let Some(next) = bundles.next() else {
                    drop(written);
                    return Ok(&tables[number].entities[first..]);
                };
                bundle = next;
            }
        }
        Ok(&tables[number].entities[first..])
    }

    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result {
        let Some(location) = self.ids.locate(entity) else {
            return Err(Error::NoSuchEntity { entity, operation: "despawn", subject: None });
        };
        self.remove_row(entity, location);
        Ok(())
    }

    /// Like `despawn` for each, but neighbours in one table are moved column by column. It stops
    /// at the first id that is dead, and returns how many came before it.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> usize {
        let (mut done, mut moves) = (0, [Move::default(); 256]);
        while let Some(first) = entities.get(done).and_then(|&entity| self.ids.locate(entity)) {
            let table = &mut self.tables[first.table];
            if table.needs_drop {
                self.remove_row(entities[done], first);
                done += 1;
                continue;
            }
            let mut count = 0;
            for &entity in entities[done..].iter().take(moves.len()) {
                let Some(at) = self.ids.locate(entity).filter(|at| at.table == first.table) else {
                    break;
                };
                self.ids.release(entity);
                table.entities.swap_remove(at.row as usize);
                if let Some(&moved) = table.entities.get(at.row as usize) {
                    self.ids.relocate(moved, at);
                    moves[count] = Move { from: table.len() as u32, to: at.row };
                    count += 1;
                }
                done += 1;
            }
            for column in &table.columns {
                // SAFETY: each move is between two different rows that the table had, and we have
                // it alone. What is overwritten has no destructor.
                unsafe { column.move_rows(&moves[..count]) };
            }
        }
        done
    }

    fn remove_row(&mut self, entity: Entity, location: Location) {
        let table = &mut self.tables[location.table];
        self.ids.release(entity);
        if let Some(moved) = table.swap_remove(location.row as usize) {
            self.ids.relocate(moved, location);
        }
        // SAFETY: `swap_remove` left the entity's values there, and they belong to no row.
        unsafe { table.drop_past_end(1) };
    }

    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result {
        let parts = bundle.into_parts();
        let Self { ids, tables, registry, insertions, .. } = self;
        let from = ids.locate(entity).ok_or_else(|| Error::dead::<B>(entity, "insert"))?;
        let (change, source) = (Change::Insert, from.table);
        let edge = insertions.get::<B>(Request { change, source, entity, tables, registry })?;
        let moves = edge.target != source;
        tables.reserve(edge.target, moves.into());
        let targets = edge.targets::<B::Parts>(&tables[edge.target], false);
        // SAFETY: the edge starts at the entity's table, and there is room. The columns that are
        // new to the row are the parts that are not occupied, and `replace` fills them at once.
        let old = unsafe {
            let row = if moves { edge.follow(tables, ids, from) } else { from.row as usize };
            parts.replace(targets, Row::new(row))
        };
        drop(old);
        Ok(())
    }

    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        let Self { ids, tables, registry, removals, .. } = self;
        let from = ids.locate(entity).ok_or_else(|| Error::dead::<B>(entity, "remove"))?;
        let (change, source) = (Change::Remove, from.table);
        let edge = removals.get::<B>(Request { change, source, entity, tables, registry })?;
        let moves = edge.target != source;
        tables.reserve(edge.target, moves.into());
        let targets = edge.targets::<B::Parts>(&tables[source], false);
        // SAFETY: the source has every part, and those are the values that `follow` forgets. It
        // leaves no column to fill. Only a bundle with no parts stays in its table.
        let parts = unsafe {
            let parts = B::Parts::take(targets, Row::new(from.row as usize));
            if moves {
                edge.follow(tables, ids, from);
            }
            parts
        };
        Ok(B::from_parts(parts))
    }

    #[inline]
    pub(super) fn place<T: Component>(&self, entity: Entity) -> Result<Place> {
        let location = self.ids.locate(entity).ok_or_else(|| Error::dead::<T>(entity, "get"))?;
        let table = &self.tables[location.table];
        let Some(column) = table.column_of(self.registry.find(ComponentType::of::<T>())) else {
            return Err(Error::MissingComponent { entity, component: Name::of::<T>() });
        };
        // SAFETY: this is the column of `T`, and a living entity's row is in its table.
        Ok(unsafe {
            Place::new::<T>(
                table.columns[column].data(),
                Row::of(location.row as usize, T::Storage::SPLIT),
            )
        })
    }

    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>> {
        // SAFETY: the row is initialised, and every write starts from a `&mut Store`.
        self.place::<T>(entity).map(|place| unsafe { Ref::new(place) })
    }

    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        // SAFETY: the row is initialised, and the guard borrows the whole store.
        self.place::<T>(entity).map(|place| unsafe { Mut::new(place) })
    }

    pub fn clear(&mut self) {
        // Backwards, so that the free list hands slots out again in the order of iteration.
        for table in self.tables.occupied().into_iter().rev() {
            let table = &mut self.tables[table];
            table.entities.iter().rev().for_each(|&entity| self.ids.release(entity));
            table.clear();
        }
    }

    pub fn shrink(&mut self) {
        (self.insertions, self.removals) = Default::default();
        self.plans.forget_tables();
        self.tables.shrink();
        for (table, number) in self.tables.all().iter().zip(0..) {
            for (&entity, row) in table.entities.iter().zip(0..) {
                self.ids.relocate(entity, Location { table: number, row });
            }
        }
        self.ids.shrink();
    }
}
