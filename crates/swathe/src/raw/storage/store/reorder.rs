//! Puts the rows of a table in another order. Only the blocks in which a row changes are copied and stamped.

use std::sync::atomic::Ordering::Relaxed;

use super::Store;
use crate::bit_set::BitSet;
use crate::raw::storage::{Table, copy_rows};
use crate::raw::types::BLOCK_ROWS;
use crate::{Executor, Result};

/// The blocks that a thread takes at a time.
const RUN: usize = 8;

/// Room for the blocks that change, of one column at a time.
struct Spare(*mut u8);

// SAFETY: each thread keeps to its own blocks of it.
unsafe impl Sync for Spare {}

impl Spare {
    fn block(&self, number: usize, size: usize) -> *mut u8 {
        self.0.wrapping_add(number * BLOCK_ROWS * size)
    }
}

impl Store {
    /// Gives each row of a table the entity of the row that `sources` names. Fails, before any change, if a mirror does.
    ///
    /// # Panics
    /// Unless `sources` names each row once.
    #[inline]
    pub fn reorder(&mut self, number: u32, sources: &[u32], executor: &Executor) -> Result {
        let (now, table) = (self.tables.now_mut(), &mut self.tables[number]);
        let (len, mut named) = (table.len(), BitSet::default());
        named.resize(len);
        let once = |&row: &u32| (row as usize) < len && !named.set(row as usize, true);
        assert!(sources.len() == len && sources.iter().all(once), "this is no order of the rows");

        let blocks = (0..).step_by(BLOCK_ROWS).zip(sources.chunks(BLOCK_ROWS));
        let moves = |(first, sources): &(usize, &[u32])| {
            (*first..).zip(*sources).any(|(row, &source)| row != source as usize)
        };
        let mut blocks: Vec<_> = blocks.filter(moves).collect();
        if blocks.is_empty() {
            return Ok(());
        }
        table.download_rows(0..len)?;
        let widest = table.columns.iter().map(|column| column.descriptor().layout().size()).max();
        let bytes =
            widest.unwrap_or(0).checked_mul(blocks.len() * BLOCK_ROWS).expect("too large a table");
        let (mut room, old) = (Vec::<u8>::with_capacity(bytes), table.entities.clone());
        let spare = Spare(room.as_mut_ptr());

        // From here on nothing unwinds, since some columns would be in the new order and others in the old.
        for column in &table.columns {
            let (descriptor, size) = (column.descriptor(), column.descriptor().layout().size());
            executor.finish_each_chunk(&mut blocks, RUN, |start, run| {
                for (number, &(_, sources)) in (start..).zip(&*run) {
                    // SAFETY: the sources are rows of the column, which nothing writes now. This block of `spare` is only ours.
                    unsafe { column.gather(sources, spare.block(number, size)) };
                }
            });
            executor.finish_each_chunk(&mut blocks, RUN, |start, run| {
                for (number, &(first, sources)) in (start..).zip(&*run) {
                    // SAFETY: these rows of `spare` were filled above, and this block of the column is only ours. The rows that are
                    // left alone are their own sources, so each value ends up in one row. Bytes are copied, at any alignment.
                    unsafe {
                        copy_rows(
                            descriptor,
                            spare.block(number, size),
                            0..sources.len(),
                            column.data(),
                            first,
                        )
                    };
                }
            });
        }
        let slots = self.ids.row_writer();
        executor.finish_each_chunk(&mut table.entities, RUN * BLOCK_ROWS, |first, entities| {
            for (row, entity) in (first..).zip(entities) {
                if sources[row] as usize != row {
                    *entity = old[sources[row] as usize];
                    // SAFETY: it is alive, and is the source of no other row.
                    unsafe { slots.set(*entity, row as u32) };
                }
            }
        });
        table.reorder_metadata(sources);
        for (first, sources) in blocks {
            table.arrivals[first / BLOCK_ROWS] = now;
            table.overwritten(0..table.columns.len(), first..first + sources.len());
        }

        Ok(())
    }
}

impl Table {
    /// The sparse masks, and the stamps of tracked components.
    #[inline]
    fn reorder_metadata(&mut self, sources: &[u32]) {
        for list in self.stamps.iter().flat_map(|stamps| stamps.rows.iter().flatten()) {
            let old: Vec<_> = sources.iter().map(|&row| list[row as usize].load(Relaxed)).collect();
            list.iter().zip(old).for_each(|(stamp, old)| stamp.store(old, Relaxed));
        }
        for mask in &mut self.masks {
            let old: Vec<_> = sources.iter().map(|&row| mask.rows.contains(row as usize)).collect();
            old.into_iter().enumerate().for_each(|(row, old)| _ = mask.rows.set(row, old));
        }
    }
}
