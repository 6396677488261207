//! A copy of the entities of a store, which is kept up to date and put back block by block.
//!
//! Both directions first make every clone, which runs user code, and then move only bits. So a panic
//! leaves the receiving side as it was. The values that are replaced are handed back, to be dropped
//! once everything is in place.

use std::ops::Range;

use super::{Column, ComponentId, Entities, StoreId, Table, Values, blocks_of, copy_rows};
use crate::raw::types::BLOCK_ROWS;
use crate::{Entity, Executor, Result};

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

/// About what a thread copies at a time.
const PIECE_BYTES: usize = 128 << 10;

/// Some rows of a source, and the row of a column from which they go.
struct Piece<'a> {
    source: &'a Column,
    rows: Range<usize>,
    column: usize,
    first: usize,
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
        (now, executor): (u64, &Executor),
        replaced: &mut Vec<Values>,
    ) -> usize {
        let (len, old_len, mut bytes) = (from.len(), to.len(), 0);
        let (mut columns, mut pieces) = (self.columns, Vec::new());
        for (index, (ranges, clones)) in columns.iter().enumerate() {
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
            let size = descriptor.layout().size();
            let step = (PIECE_BYTES / size.max(1)).max(1).next_multiple_of(BLOCK_ROWS);
            for rows in ranges {
                let (source, first) = match clones {
                    Some(clones) => (&clones.column, next),
                    None => (&from.columns[index], rows.start),
                };
                pieces.extend((0..rows.len()).step_by(step).map(|done| Piece {
                    source,
                    rows: first + done..first + rows.len().min(done + step),
                    column: index,
                    first: rows.start + done,
                }));
                blocks_of(rows.clone())
                    .for_each(|block| to.stamps[index].touch(block * BLOCK_ROWS, now));
                if from.stamps[index].rows.is_some() {
                    rows.clone()
                        .for_each(|row| from.stamps[index].copy_row(row, &to.stamps[index], row));
                }
                (next, bytes) = (next + rows.len(), bytes + rows.len() * size);
            }
        }
        let share = (pieces.len().saturating_mul(PIECE_BYTES) / bytes.max(1)).max(1);
        executor.finish_each_chunk(&mut pieces, share, |_, pieces| {
            for Piece { source, rows, column, first } in &*pieces {
                // SAFETY: the clones are those of the ranges, in order, and are forgotten below. The ranges cover every row that
                // `to` did not have, and no two pieces write the same row of a column.
                unsafe {
                    copy_rows(
                        source.descriptor(),
                        source.data(),
                        rows.clone(),
                        to.columns[*column].data(),
                        *first,
                    )
                };
            }
        });
        columns.iter_mut().flat_map(|column| &mut column.1).for_each(|clones| clones.len = 0);
        to.entities.resize(len, Entity::NULL);
        for rows in self.entities {
            let source = &from.entities[rows.clone()];
            executor.finish_each_chunk(
                &mut to.entities[rows.clone()],
                PIECE_BYTES / 8,
                |first, ids| {
                    ids.copy_from_slice(&source[first..first + ids.len()]);
                },
            );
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
    executor: &Executor,
) -> usize {
    let gone = |copy: &mut (K, Table)| live.binary_search_by_key(&copy.0, |live| live.0).is_err();
    replaced.tables.extend(copies.extract_if(.., gone).map(|copy| copy.1));
    let copied =
        copies.iter_mut().zip(live).zip(patches).map(|(((_, copy), (_, table)), patch)| {
            if copy.capacity < table.len() {
                copy.grow(table.len() - copy.len());
            }
            // SAFETY: the two lists now have the same keys, and a copy is made like its table.
            unsafe { patch.apply(table, copy, (0, executor), &mut replaced.values) }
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
