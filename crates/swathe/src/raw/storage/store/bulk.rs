//! The operations of a store that go by descriptors, or by whole tables.

use std::sync::Arc;

use super::Store;
use crate::raw::storage::{
    Bundle, ComponentId, ComponentRegistry, ComponentType, Edges, Feed, Location, NOWHERE, Parts,
    Rows, RowsMut, Values, copy_rows,
};
use crate::raw::types::{Descriptor, Row};
use crate::{Entity, Error, Result};

/// Shorter lists are copied, so that the table keeps its memory.
const ADOPTED_ROWS: usize = 16_384;

impl Store {
    /// The components that it knows.
    #[inline]
    pub fn registry(&self) -> &ComponentRegistry {
        &self.registry
    }

    /// Finds or registers a component that may come from another world.
    #[inline]
    pub fn adopt(&mut self, descriptor: &Arc<Descriptor>) -> Result<ComponentId> {
        self.registry.adopt(descriptor)
    }

    /// Finds or registers a component. Fails if another has its stable name.
    #[inline]
    pub fn register(&mut self, ty: ComponentType) -> Result<ComponentId> {
        self.registry.register(ty)
    }

    /// Registers the components of a bundle, and returns them in its order.
    pub fn bundle<B: Bundle>(&mut self) -> Result<Vec<ComponentId>> {
        self.registry.bundle(std::any::type_name::<B>(), B::Parts::types)
    }

    /// The table and the row of an entity, or the error that `operation` gets for a dead one.
    #[inline]
    pub fn locate(&self, entity: Entity, operation: &'static str) -> Result<Location> {
        self.ids.locate(entity).ok_or(Error::NoSuchEntity { entity, operation, subject: None })
    }

    /// Whether an entity is alive and has a component.
    #[inline]
    pub fn has(&self, entity: Entity, component: ComponentId) -> bool {
        self.ids.locate(entity).is_some_and(|at| self.tables.find(component, entity, at).is_some())
    }

    /// Whether a row of a table may have a sparse component.
    #[inline]
    pub fn has_masks(&self, table: u32) -> bool {
        !self.tables[table].masks.is_empty()
    }

    /// The ids in a table, by row.
    #[inline]
    pub fn entities_of(&self, table: u32) -> &[Entity] {
        self.tables[table].entities()
    }

    /// Those of the table by stable name, and then the sparse ones in no particular order.
    #[inline]
    pub fn components(&self, at: Location) -> impl Iterator<Item = ComponentId> {
        let table = &self.tables[at.table];
        table.components.iter().copied().chain(table.marked(at.row as usize))
    }

    /// The block that an entity's component is in, and its row there.
    #[inline]
    pub fn rows(&self, entity: Entity, component: ComponentId) -> Result<(Rows<'_>, usize)> {
        let found = self.tables.find(component, entity, self.locate(entity, "get")?);
        let (table, column, row) = found.ok_or_else(|| self.registry.missing(entity, component))?;
        table.block_around(column, row)
    }

    /// Like `rows`. The entity's own value counts as changed.
    #[inline]
    pub fn rows_mut(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<(RowsMut<'_>, usize)> {
        if let Some((table, column, row)) =
            self.tables.find(component, entity, self.locate(entity, "get")?)
        {
            table.stamps[column].write(row..row + 1, true, self.tables.now());
        }
        // SAFETY: the rows borrow the whole store.
        self.rows(entity, component).map(|(rows, row)| (unsafe { RowsMut::new(rows) }, row))
    }

    /// Makes `count` entities, each with a value from every list.
    #[inline]
    pub fn spawn_values(&mut self, mut lists: Vec<Values>, count: usize) -> Result<&[Entity]> {
        let Self { ids, tables, registry, .. } = self;
        assert!(lists.iter().all(|list| list.len() == count), "a value for each entity");
        let parts = lists.iter().map(|list| registry.adopt(list.shared_descriptor()));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        registry.check_distinct("values", &parts)?;
        let edge = Edges::<true>::edge(&parts, tables, registry, NOWHERE)?;
        ids.reserve(count)?;
        // A long list becomes the column of an empty table as it is.
        let adopts = count >= ADOPTED_ROWS && tables[edge.target].len() == 0;
        if adopts {
            tables.make_way(edge.target);
        } else {
            tables.reserve(edge.target, count);
        }

        let (now, table) = (tables.now_mut(), &mut tables[edge.target]);
        let rows = table.len()..table.len() + count;
        for (part, list) in edge.parts.iter().zip(&mut lists).filter(|(part, _)| !part.sparse) {
            let column = &mut table.columns[part.column as usize];
            if adopts {
                *column = list.take_column();
                continue;
            }
            let to = column.data();
            list.len = 0;
            // SAFETY: the registry has checked the type, the rows are spare, and the list forgets them.
            unsafe { copy_rows(list.descriptor(), list.column.data(), 0..count, to, rows.start) };
        }
        if adopts {
            table.resize(count);
        }
        // Coming from the root, the parts have filled every column.
        ids.allocate_rows(edge.target, &mut table.entities, count);
        table.touch_new(rows.clone(), now);
        for list in lists.into_iter().filter(|list| !list.is_empty()) {
            let mut feed = list.feed();
            for row in rows.clone() {
                self.insert_next(self.tables[edge.target].entities[row], &mut feed)?;
            }
        }
        Ok(&self.tables[edge.target].entities[rows])
    }

    /// Gives an entity the next value of a feed.
    #[inline]
    pub fn insert_next(&mut self, entity: Entity, feed: &mut Feed) -> Result {
        let from = self.locate(entity, "insert")?;
        let Self { ids, tables, registry, insertions, .. } = self;
        let component = registry.adopt(feed.descriptor())?;
        let source = from.table;
        let edge = insertions.get_one(component, tables, registry, (source, entity))?;
        let (part, moves, now) = (edge.parts[0], edge.target != source, tables.now_mut());
        if moves {
            tables[source].download_for_move(from.row as usize)?;
        }
        tables.reserve(edge.target, moves.into());
        edge.sparse()
            .for_each(|component| tables.reserve_in_set(component, entity.index() as usize));
        let mut old = Values::new(feed.descriptor());
        let drops = old.column.needs_drop();
        old.reserve(drops.into());
        let next = feed.left.next().expect("a value is left");
        // SAFETY: there is room, and the one place that is new to the entity is filled at once, with a
        // value of its type that the feed has given up. An old value moves to `old`, which has room.
        unsafe {
            let (column, row, occupied) = if part.sparse {
                tables.enter(component, entity, from)
            } else {
                let row = if moves { edge.follow(tables, ids, from) } else { from.row as usize };
                edge.stamp(&mut tables[edge.target], row..row + 1, now);
                (tables[edge.target].columns[part.column as usize].data(), row, part.occupied)
            };
            if occupied && drops {
                old.push_bits(column, row..row + 1);
            }
            copy_rows(feed.descriptor(), feed.values.column.data(), next..next + 1, column, row);
        }
        Ok(())
    }

    /// Takes one component from an entity, and drops it.
    #[inline]
    pub fn remove_one(&mut self, entity: Entity, component: ComponentId) -> Result {
        let (from, (rows, row)) = (self.locate(entity, "remove")?, self.rows(entity, component)?);
        let data = rows.data;
        let Self { ids, tables, registry, removals, .. } = self;
        let mut old = Values::new(registry.descriptor(component));
        let source = from.table;
        let edge = removals.get_one(component, tables, registry, (source, entity))?;
        if edge.target != source {
            tables[source].download_for_move(from.row as usize)?;
            tables.reserve(edge.target, 1);
        }
        // SAFETY: the value's column has not moved, since only another table has grown. It goes to
        // `old`, and the set or the table then forgets it. No column is left to fill.
        unsafe {
            if old.column.needs_drop() {
                old.push_bits(data, row..row + 1);
            }
            match edge.parts[0].sparse {
                true => tables.leave(component, entity, from),
                false => _ = edge.follow(tables, ids, from),
            }
        }
        Ok(())
    }

    /// Despawns an entity, and moves each of its components to the end of a list. There has to be
    /// one for each, by ascending id.
    #[inline]
    pub fn despawn_into(&mut self, entity: Entity, lists: &mut [(ComponentId, Values)]) -> Result {
        let at = self.locate(entity, "move")?;
        let fits = |(id, list): &(ComponentId, Values)| {
            self.has(entity, *id) && list.descriptor().is_same(self.registry.descriptor(*id))
        };
        assert!(
            lists.iter().all(fits)
                && lists.is_sorted_by(|a, b| a.0 < b.0)
                && lists.len() == self.components(at).count()
        );
        self.tables[at.table].download_for_move(at.row as usize)?;
        lists.iter_mut().for_each(|(_, list)| list.reserve(1));
        for (component, list) in lists {
            let (table, column, row) = self.tables.find(*component, entity, at).expect("it fits");
            // SAFETY: the list is the only one of this type and has room, and the row is downloaded. Nothing
            // can fail before the row is forgotten below.
            unsafe { list.push_bits(table.columns[column].data(), row..row + 1) };
        }
        self.detach_marked(entity, at);
        Ok(())
    }

    /// Inserts a clone of a bundle into every entity of a table. It has no sparse part.
    pub fn insert_all<B: Bundle + Clone>(&mut self, source: u32, bundle: &B) -> Result {
        assert!(!B::Parts::SPARSE);
        let Self { ids, tables, registry, insertions, .. } = self;
        let count = tables[source].len();
        let edge = insertions.get::<B>(tables, registry, (source, Entity::NULL))?;
        let values: Vec<_> = (0..count).map(|_| bundle.clone().into_parts()).collect();
        let moves = edge.target != source;
        let mut old =
            Vec::with_capacity(if std::mem::needs_drop::<B::Parts>() { count } else { 0 });
        if moves {
            tables[source].download_rows(0..count)?;
            tables.reserve(edge.target, count);
        }
        let targets = edge.targets::<B::Parts>(tables, (edge.target, false), |_, _| unreachable!());
        // SAFETY: as in `insert_by_edge`, for each row. No user code runs until `old` is dropped.
        let rows = unsafe {
            let rows = if moves { edge.follow_all(tables, ids, source) } else { 0..count };
            for (parts, row) in values.into_iter().zip(rows.clone()) {
                let replaced = parts.replace(targets, Row::new(row));
                old.extend(std::mem::needs_drop::<B::Parts>().then_some(replaced));
            }
            rows
        };
        let now = tables.now_mut();
        edge.stamp(&mut tables[edge.target], rows, now);
        Ok(())
    }

    /// Removes a bundle from every entity of a table. It has no sparse part.
    pub fn remove_all<B: Bundle>(&mut self, source: u32) -> Result {
        assert!(!B::Parts::SPARSE);
        let Self { ids, tables, registry, removals, .. } = self;
        let count = tables[source].len();
        let edge = removals.get::<B>(tables, registry, (source, Entity::NULL))?;
        if edge.target != source {
            tables[source].download_rows(0..count)?;
            tables.reserve(edge.target, count);
            let targets = edge.targets::<B::Parts>(tables, (source, false), |_, _| unreachable!());
            let rows = 0..if std::mem::needs_drop::<B::Parts>() { count } else { 0 };
            // SAFETY: as in `remove_by_edge`, for each row. The values are dropped once the rows are gone.
            unsafe {
                let _taken: Vec<_> =
                    rows.map(|row| B::Parts::take(targets, Row::new(row))).collect();
                edge.follow_all(tables, ids, source);
            }
        }
        Ok(())
    }

    /// Despawns every entity of a table, last first.
    #[inline]
    pub fn clear_table(&mut self, number: u32) {
        if self.tables[number]
            .masks
            .iter()
            .any(|masks| masks.rows.words().iter().any(|&word| word != 0))
        {
            let all: Vec<_> = self.tables[number].entities.iter().rev().copied().collect();
            self.despawn_batch(&all);
        }
        self.tables.emptied += 1;
        let table = &mut self.tables[number];
        table.entities.iter().rev().for_each(|&entity| self.ids.release(entity));
        table.clear();
    }
}
