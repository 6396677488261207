//! A copy of the entities of a store, which is kept up to date and put back block by block.
//!
//! Both directions first make every clone, which runs user code, and then move only bits. So a panic
//! leaves the receiving side as it was. The values that are replaced are handed back, to be dropped
//! once everything is in place.

use std::ops::Range;

use super::erased::copy_rows;
use super::ids::{Entities, Location};
use super::registry::ComponentId;
use super::stamps::blocks_of;
use super::storage::BLOCK_ROWS;
use super::store::{Store, StoreId};
use super::table::Table;
use super::values::Values;
use crate::Result;

#[derive(Default)]
pub struct StoreSnapshot {
    /// The store, and the numbering of its tables.
    source: Option<(StoreId, u64)>,
    /// It holds every write that was stamped up to this time.
    version: u64,
    ids: Entities,
    /// By ascending table number, and by ascending component. They have no marks.
    tables: Vec<(u32, Table)>,
    sets: Vec<(ComponentId, Table)>,
    /// The bytes of ids and components that the latest capture copied.
    pub copied: usize,
}

/// The rows in which one table differs from another, which is to become like it.
struct Patch {
    entities: Vec<Range<usize>>,
    /// With clones of those rows, unless the bits will do.
    columns: Vec<(Vec<Range<usize>>, Option<Values>)>,
}

impl Patch {
    /// `live` is the one of the two that is in a store. They were equal at the time `since`.
    #[inline]
    fn new(from: &Table, to: &Table, live: &Table, since: u64) -> Result<Self> {
        let common = from.len().min(to.len());
        let differing = |version: &dyn Fn(usize) -> u64| {
            let mut ranges = Vec::<Range<usize>>::new();
            for block in blocks_of(0..from.len()) {
                let rows = block * BLOCK_ROWS..from.len().min((block + 1) * BLOCK_ROWS);
                match ranges.last_mut() {
                    _ if rows.end <= common && version(block) <= since => {}
                    Some(last) if last.end == rows.start => last.end = rows.end,
                    _ => ranges.push(rows),
                }
            }
            ranges
        };
        let mut columns = Vec::new();
        for (index, column) in from.columns.iter().enumerate() {
            let (descriptor, cloned) =
                (column.descriptor(), column.descriptor().copier()?.is_some());
            let unseen = descriptor.may_change_unseen();
            let ranges =
                differing(&|block| if unseen { u64::MAX } else { live.version(index, block) });
            let mut clones = cloned.then(|| Values::new(descriptor));
            if let Some(clones) = &mut clones {
                ranges
                    .iter()
                    .try_for_each(|rows| clones.push_copies(from.rows(index), rows.clone()))?;
            }
            columns.push((ranges, clones));
        }
        Ok(Self { entities: differing(&|block| live.arrivals[block]), columns })
    }

    /// Returns the bytes that it copied.
    ///
    /// # Safety
    /// The tables are those that it was made for, and have columns of the same types. Their rows have
    /// not changed since, and `to` has room for those of `from`.
    #[inline]
    unsafe fn apply(
        self,
        from: &Table,
        to: &mut Table,
        now: u64,
        replaced: &mut Vec<Values>,
    ) -> usize {
        let (len, old_len, mut bytes) = (from.len(), to.len(), 0);
        for (index, (ranges, clones)) in self.columns.into_iter().enumerate() {
            ranges.iter().for_each(|rows| to.overwritten(index..index + 1, rows.clone()));
            let (descriptor, data) = (to.columns[index].descriptor(), to.columns[index].data());
            if to.columns[index].needs_drop() {
                let mut old = Values::new(descriptor);
                for rows in ranges.iter().cloned().chain(std::iter::once(len..old_len)) {
                    // SAFETY: these rows are initialised, and are overwritten or cut off below.
                    unsafe {
                        old.push_bits(data, rows.start..rows.end.min(old_len).max(rows.start))
                    };
                }
                replaced.push(old);
            }
            let mut next = 0;
            for rows in ranges {
                let source = match &clones {
                    Some(clones) => (clones.column.data(), next..next + rows.len()),
                    None => (from.columns[index].data(), rows.clone()),
                };
                // SAFETY: the clones are those of the ranges, in order, and are forgotten below. The
                // ranges cover every row that `to` did not have.
                unsafe { copy_rows(descriptor, source.0, source.1, data, rows.start) };
                blocks_of(rows.clone())
                    .for_each(|block| to.stamps[index].touch(block * BLOCK_ROWS, now));
                if from.stamps[index].rows.is_some() {
                    rows.clone()
                        .for_each(|row| from.stamps[index].copy_row(row, &to.stamps[index], row));
                }
                (next, bytes) =
                    (next + rows.len(), bytes + rows.len() * descriptor.layout().size());
            }
            clones.into_iter().for_each(|mut clones| clones.len = 0);
        }
        to.entities.resize(len, crate::Entity::NULL);
        for rows in self.entities {
            to.entities[rows.clone()].copy_from_slice(&from.entities[rows.clone()]);
            to.arrivals[blocks_of(rows.clone())].fill(now);
            bytes += rows.len() * size_of::<crate::Entity>();
        }
        bytes
    }
}

/// Adds an empty copy for each table that has none, and makes a patch for each table.
fn line_up<K: Copy + Ord>(
    copies: &mut Vec<(K, Table)>,
    live: &[(K, &Table)],
    since: u64,
) -> Result<Vec<Patch>> {
    let known = copies.len();
    for &(key, table) in live {
        if copies[..known].binary_search_by_key(&key, |copy| copy.0).is_err() {
            copies.push((key, table.empty_like()));
        }
    }
    copies.sort_unstable_by_key(|copy| copy.0);
    let copy =
        |key| &copies[copies.binary_search_by_key(&key, |copy| copy.0).expect("it was added")].1;
    live.iter().map(|&(key, table)| Patch::new(table, copy(key), table, since)).collect()
}

/// # Safety
/// The patches are those of `line_up` for the same arguments, and nothing has changed since.
unsafe fn copy_up<K: Copy + Ord>(
    copies: &mut Vec<(K, Table)>,
    live: &[(K, &Table)],
    patches: Vec<Patch>,
    replaced: &mut Replaced,
) -> usize {
    let gone = |copy: &mut (K, Table)| live.binary_search_by_key(&copy.0, |live| live.0).is_err();
    replaced.tables.extend(copies.extract_if(.., gone).map(|copy| copy.1));
    let copied =
        copies.iter_mut().zip(live).zip(patches).map(|(((_, copy), (_, table)), patch)| {
            if copy.capacity < table.len() {
                copy.grow(table.len() - copy.len());
            }
            // SAFETY: the two lists now have the same keys, and a copy is made like its table.
            unsafe { patch.apply(table, copy, 0, &mut replaced.values) }
        });
    copied.sum()
}

/// What a capture or a restore has pushed out.
#[derive(Default)]
pub struct Replaced {
    values: Vec<Values>,
    tables: Vec<Table>,
}

impl StoreSnapshot {
    /// The number of entities.
    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The memory that it takes, with what its values own on the heap.
    pub fn bytes(&self) -> usize {
        let tables = self.tables.iter().map(|copy| &copy.1);
        let each = tables.chain(self.sets.iter().map(|copy| &copy.1)).map(|table| {
            let columns = (0..table.columns.len()).map(|column| {
                let stamps = table.stamps[column].rows.as_ref().map_or(0, |_| 16 * table.capacity);
                stamps + table.rows(column).heap()
            });
            table.bytes() + columns.sum::<usize>()
        });
        each.sum::<usize>() + 12 * self.ids.slots()
    }
}

impl Store {
    /// The tables that have entities in the order of iteration, and the lasting sets by stable name.
    #[inline]
    pub fn lasting_tables(&self) -> [Vec<&Table>; 2] {
        let mut sets: Vec<_> = self.tables.lasting_sets().collect();
        sets.sort_unstable_by_key(|set| set.columns[0].descriptor().name());
        [self.tables().collect(), sets]
    }

    #[inline]
    pub fn capture(&self, image: &mut StoreSnapshot) -> Result<Replaced> {
        self.fetch_all()?;
        let source = Some((self.id, self.tables.numbering));
        let mut fresh = StoreSnapshot { source, ..StoreSnapshot::default() };
        let target = if image.source == source { &mut *image } else { &mut fresh };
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
        // SAFETY: only clones have run since, which cannot reach the image or write the store.
        target.copied = unsafe {
            copy_up(&mut target.tables, &tables, patches.0, &mut replaced)
                + copy_up(&mut target.sets, &sets, patches.1, &mut replaced)
        };
        if target.version == 0 || target.ids.edits != self.ids.edits {
            target.copied += target.ids.copy_from(&self.ids);
        }
        target.version = version;
        if image.source != source {
            let StoreSnapshot { tables, sets, .. } = std::mem::replace(image, fresh);
            replaced.tables.extend(
                tables.into_iter().map(|table| table.1).chain(sets.into_iter().map(|set| set.1)),
            );
        }
        Ok(replaced)
    }

    /// A transient component stays on those entities that are alive both before and after.
    #[inline]
    pub fn restore(&mut self, image: &StoreSnapshot) -> Result<Replaced> {
        let Self { id, ids, tables, registry, .. } = self;
        let same = image.source == Some((*id, tables.numbering));
        let since = if same { image.version } else { 0 };
        let (mut numbers, mut components) = (Vec::new(), Vec::new());
        for (number, copy) in &image.tables {
            let adopted = copy.columns.iter().map(|column| registry.adopt(column.descriptor()));
            numbers.push(if same {
                *number
            } else {
                tables.find_or_add(adopted.collect::<Result<_>>()?, registry)
            });
        }
        for (_, copy) in &image.sets {
            components.push(registry.adopt(copy.columns[0].descriptor())?);
            tables.add_set(components[components.len() - 1], registry);
        }
        let targets = numbers.iter().map(|&number| &tables[number]);
        let targets =
            targets.chain(components.iter().filter_map(|&id| Some(&tables.set(id)?.table)));
        let copies =
            || image.tables.iter().map(|copy| &copy.1).chain(image.sets.iter().map(|copy| &copy.1));
        let patches =
            copies().zip(targets).map(|(copy, table)| Patch::new(copy, table, table, since));
        let patches = patches.collect::<Result<Vec<_>>>()?;

        let (now, mut replaced) = (tables.pass(image.version), Replaced::default());
        let comparable = tables.undone.begin(same.then_some(image.version), now);
        for (place, (patch, copy)) in patches.iter().zip(copies()).enumerate() {
            for (column, (ranges, _)) in patch.columns.iter().enumerate() {
                let component = match numbers.get(place) {
                    Some(&number) => tables[number].components[column],
                    None => components[place - numbers.len()],
                };
                tables.note_undone(ids, component, (copy, column, ranges), comparable);
            }
        }
        let mut patches = patches.into_iter().zip(copies());
        for (&number, (patch, copy)) in numbers.iter().zip(&mut patches) {
            tables.reserve(number, copy.len().saturating_sub(tables[number].len()));
            // SAFETY: the copy was made like this very table. Or else the registry has matched each column's
            // type and name, and both tables order them by name.
            unsafe { patch.apply(copy, &mut tables[number], now, &mut replaced.values) };
        }
        for (&component, (patch, copy)) in components.iter().zip(patches) {
            let table = &mut tables.set_mut(component).table;
            if table.capacity < copy.len() {
                table.grow(copy.len() - table.len());
            }
            // SAFETY: the registry has matched the type.
            unsafe { patch.apply(copy, table, now, &mut replaced.values) };
        }
        let mut kept = numbers.clone();
        kept.sort_unstable();
        for number in
            tables.live.clone().into_iter().filter(|number| kept.binary_search(number).is_err())
        {
            tables.emptied += usize::from(tables[number].len() > 0);
            tables[number].take_all(&mut replaced.values);
        }
        if !same || ids.edits != image.ids.edits {
            let edits = ids.edits;
            ids.copy_from(&image.ids);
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
