//! A copy of the entities of a store, which is kept up to date and put back block by block.
//!
//! Both directions first make every clone, which runs user code, and then move only bits. So a panic
//! leaves the receiving side as it was. The values that are replaced are handed back, to be dropped
//! once everything is in place.

use std::ops::Range;

use super::{ComponentId, Entities, StoreId, Table, Values, blocks_of, copy_rows};
use crate::raw::types::BLOCK_ROWS;
use crate::{Entity, Result};

#[derive(Default)]
pub struct StoreSnapshot {
    /// The store, and the numbering of its tables.
    pub(super) source: Option<(StoreId, u64)>,
    /// It holds every write that was stamped up to this time.
    pub(super) version: u64,
    pub(super) ids: Entities,
    /// By ascending table number, and by ascending component. They have no sparse masks.
    pub(super) tables: Vec<(u32, Table)>,
    pub(super) sets: Vec<(ComponentId, Table)>,
    /// The bytes of ids and components that the latest capture copied.
    pub copied: usize,
}

/// The rows in which one table differs from another, which is to become like it.
pub(super) struct Patch {
    entities: Vec<Range<usize>>,
    /// With clones of those rows, unless the bits will do.
    pub(super) columns: Vec<(Vec<Range<usize>>, Option<Values>)>,
}

impl Patch {
    /// `live` is the one of the two that is in a store. They were equal at the time `since`.
    #[inline]
    pub(super) fn new(from: &Table, to: &Table, live: &Table, since: u64) -> Result<Self> {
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
    pub(super) unsafe fn apply(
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
        to.entities.resize(len, Entity::NULL);
        for rows in self.entities {
            to.entities[rows.clone()].copy_from_slice(&from.entities[rows.clone()]);
            to.arrivals[blocks_of(rows.clone())].fill(now);
            bytes += rows.len() * size_of::<Entity>();
        }
        bytes
    }
}

/// Adds an empty copy for each table that has none, and makes a patch for each table.
pub(super) fn line_up<K: Copy + Ord>(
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
pub(super) unsafe fn copy_up<K: Copy + Ord>(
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
    pub(super) values: Vec<Values>,
    pub(super) tables: Vec<Table>,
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
