//! Captures and restores a store. If either fails or a `clone` panics, the receiving side is as it was.

use super::Store;
use crate::raw::storage::{Location, Patch, Replaced, StoreSnapshot, Table, copy_up, line_up};
use crate::{Executor, Result};

impl Store {
    /// The tables that have entities in the order of iteration, and the lasting sets by stable name.
    #[inline]
    pub fn lasting_tables(&self) -> [Vec<&Table>; 2] {
        let mut sets: Vec<_> = self.tables.lasting_sets().collect();
        sets.sort_unstable_by_key(|set| set.columns[0].descriptor().name());
        [self.tables().collect(), sets]
    }

    /// Makes a snapshot equal to the store. If it is of this store, only the blocks that were written since are copied.
    #[inline]
    pub fn capture(&self, snapshot: &mut StoreSnapshot, executor: &Executor) -> Result<Replaced> {
        self.download_all()?;
        let source = Some((self.id, self.tables.numbering));
        let mut fresh = StoreSnapshot { source, ..StoreSnapshot::default() };
        let target = if snapshot.source == source { &mut *snapshot } else { &mut fresh };
        let mut tables: Vec<_> =
            self.tables.live.iter().map(|&number| (number, &self.tables[number])).collect();
        tables.retain(|(_, table)| table.len() > 0);
        tables.sort_unstable_by_key(|table| table.0);
        let sets: Vec<_> =
            self.tables.lasting_sets().map(|table| (table.components[0], table)).collect();

        let (version, mut replaced) = (self.tables.advance(), Replaced::default());
        let patches = (
            line_up(&mut target.tables, &tables, target.version)?,
            line_up(&mut target.sets, &sets, target.version)?,
        );
        // SAFETY: only clones and the pool have run since, which cannot reach the snapshot or write the store.
        target.copied = unsafe {
            copy_up(&mut target.tables, &tables, patches.0, &mut replaced, executor)
                + copy_up(&mut target.sets, &sets, patches.1, &mut replaced, executor)
        };
        if target.version == 0 || target.ids.edits != self.ids.edits {
            target.copied += target.ids.copy_from(&self.ids, executor);
        }
        target.version = version;
        if snapshot.source != source {
            let StoreSnapshot { tables, sets, .. } = std::mem::replace(snapshot, fresh);
            replaced.tables.extend(
                tables.into_iter().map(|table| table.1).chain(sets.into_iter().map(|set| set.1)),
            );
        }
        Ok(replaced)
    }

    /// A transient component stays on those entities that are alive both before and after.
    #[inline]
    pub fn restore(&mut self, snapshot: &StoreSnapshot, executor: &Executor) -> Result<Replaced> {
        let Self { id, ids, tables, registry, .. } = self;
        let same = snapshot.source == Some((*id, tables.numbering));
        let since = if same { snapshot.version } else { 0 };
        let (mut numbers, mut components) = (Vec::new(), Vec::new());
        for (number, copy) in &snapshot.tables {
            let adopted = copy.columns.iter().map(|column| registry.adopt(column.descriptor()));
            numbers.push(if same {
                *number
            } else {
                tables.find_or_add(adopted.collect::<Result<_>>()?, registry)
            });
        }
        for (_, copy) in &snapshot.sets {
            components.push(registry.adopt(copy.columns[0].descriptor())?);
            tables.add_set(components[components.len() - 1], registry);
        }
        let targets = numbers.iter().map(|&number| &tables[number]);
        let targets =
            targets.chain(components.iter().filter_map(|&id| Some(&tables.set(id)?.table)));
        let copies = || {
            snapshot
                .tables
                .iter()
                .map(|copy| &copy.1)
                .chain(snapshot.sets.iter().map(|copy| &copy.1))
        };
        let patches =
            copies().zip(targets).map(|(copy, table)| Patch::new(copy, table, table, since));
        let patches = patches.collect::<Result<Vec<_>>>()?;

        let (now, mut replaced) = (tables.pass(snapshot.version), Replaced::default());
        let comparable = tables.restored.begin(same.then_some(snapshot.version), now);
        for (place, (patch, copy)) in patches.iter().zip(copies()).enumerate() {
            for (column, (ranges, _)) in patch.columns.iter().enumerate() {
                let component = match numbers.get(place) {
                    Some(&number) => tables[number].components[column],
                    None => components[place - numbers.len()],
                };
                tables.note_restored(ids, component, (copy, column, ranges), comparable);
            }
        }
        let mut patches = patches.into_iter().zip(copies());
        for (&number, (patch, copy)) in numbers.iter().zip(&mut patches) {
            tables.reserve(number, copy.len().saturating_sub(tables[number].len()));
            // SAFETY: the copy was made like this very table. Or else the registry has matched each column's
            // type and name, and both tables order them by name.
            unsafe {
                patch.apply(copy, &mut tables[number], (now, executor), &mut replaced.values)
            };
        }
        for (&component, (patch, copy)) in components.iter().zip(patches) {
            let table = &mut tables.set_mut(component).table;
            if table.capacity < copy.len() {
                table.grow(copy.len() - table.len());
            }
            // SAFETY: the registry has matched the type.
            unsafe { patch.apply(copy, table, (now, executor), &mut replaced.values) };
        }
        let mut kept = numbers.clone();
        kept.sort_unstable();
        for number in
            tables.live.clone().into_iter().filter(|number| kept.binary_search(number).is_err())
        {
            tables.emptied += usize::from(tables[number].len() > 0);
            tables[number].take_all(&mut replaced.values);
        }
        if !same || ids.edits != snapshot.ids.edits {
            let edits = ids.edits;
            ids.copy_from(&snapshot.ids, executor);
            ids.edits = edits + 1;
        }
        for &table in numbers.iter().filter(|_| !same) {
            (0..)
                .zip(&tables[table].entities)
                .for_each(|(row, &entity)| ids.relocate(entity, Location { table, row }));
        }
        tables.rejoin_sets(ids, &components, &mut replaced.values);
        Ok(replaced)
    }
}
