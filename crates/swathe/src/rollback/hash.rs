//! One number for the state of a world.
//!
//! Each block of each column is hashed as its fields' bytes, one field after another, which is how a split
//! block already lies in memory. The hashes of the blocks are then hashed in order. So neither the layout
//! nor the threads play a part. A table keeps the hashes of its blocks, and only those that have been written are worked out again.

use std::ops::Range;

use twox_hash::XxHash3_64;

use crate::executor::lock;
use crate::raw::storage::{BlockHashes, Table};
use crate::raw::types::BLOCK_ROWS;
use crate::reflect::Encoder;
use crate::state::{Role, split_key};
use crate::{Executor, Result, World};

/// The rows of a job, and the rows that make other threads worth waking.
const JOB_ROWS: usize = 16 * BLOCK_ROWS;
const PARALLEL_ROWS: usize = 4 * JOB_ROWS;

/// `kept` has those of the blocks of these rows, as they were when they were `taken`.
#[inline]
fn hash_rows(
    table: &Table,
    rows: Range<usize>,
    kept: &mut [u64],
    taken: (u64, usize),
) -> Result<u64> {
    let (mut hashes, mut buffer) = (Encoder::default(), Encoder::default());
    let columns = table.components().len();
    for (place, number) in [None].into_iter().chain((0..columns).map(Some)).enumerate() {
        let column = number.map_or_else(|| table.id_rows(), |number| table.rows(number));
        column.descriptor().check_reflected()?;
        for (first, kept) in rows.clone().step_by(BLOCK_ROWS).zip(kept.chunks_mut(columns + 1)) {
            let (block, kept) = (first..rows.end.min(first + BLOCK_ROWS), &mut kept[place]);
            let is_known = table.is_unchanged(number, first / BLOCK_ROWS, taken);
            if !is_known || cfg!(debug_assertions) {
                let bytes = match column.in_place(block.clone()) {
                    Some(bytes) => bytes,
                    None => {
                        buffer.bytes.clear();
                        column.encode_all(block, &mut buffer).map(|()| &buffer.bytes)?
                    }
                };
                let old = std::mem::replace(kept, XxHash3_64::oneshot(bytes));
                debug_assert!(
                    !is_known || old == *kept,
                    "`{}` was written with no stamp",
                    column.descriptor().name()
                );
            }
            hashes.put(&kept.to_le_bytes());
        }
    }
    Ok(XxHash3_64::oneshot(&hashes.bytes))
}

#[inline]
pub(super) fn digest(world: &World) -> Result<u64> {
    world.store.download_all()?;
    let (mut out, tables) = (Encoder::default(), world.store.lasting_tables());
    let (now, tables) = (world.store.advance_clock(), tables.concat());
    // Until it is put back, a table has none. So a failure, or another thread's hash, finds nothing that is half done.
    let mut kept: Vec<_> =
        tables.iter().map(|table| std::mem::take(&mut *lock(&table.hashes))).collect();
    let mut jobs = Vec::new();
    for (table, BlockHashes { taken, all }) in tables.iter().zip(&mut kept) {
        let (len, columns) = (table.entities().len(), table.components().len() + 1);
        table.components().for_each(|descriptor| out.text(descriptor.name()));
        out.text("");
        out.count(len);
        all.resize(len.div_ceil(BLOCK_ROWS) * columns, 0);
        let (taken, parts) =
            (std::mem::replace(taken, (now, len)), all.chunks_mut(JOB_ROWS / BLOCK_ROWS * columns));
        let job = |(first, kept)| (*table, first..len.min(first + JOB_ROWS), (kept, taken), Ok(0));
        jobs.extend((0..len).step_by(JOB_ROWS).zip(parts).map(job));
    }
    let serial = Executor::serial();
    let executor = if world.len() < PARALLEL_ROWS { &serial } else { &world.executor };
    executor.for_each(&mut jobs, |_, (table, rows, (kept, taken), hash)| {
        *hash = hash_rows(table, rows.clone(), kept, *taken)
    });
    jobs.into_iter().try_for_each(|job| job.3.map(|hash| out.put(&hash.to_le_bytes())))?;
    tables.iter().zip(kept).for_each(|(table, kept)| *lock(&table.hashes) = kept);

    out.count(world.store.ids().slots());
    world.store.ids().free().for_each(|next| out.put(&next.to_bits().to_le_bytes()));
    for relation in &world.relations.0 {
        relation.links().for_each(|(source, _)| out.put(&source.index().to_le_bytes()));
    }
    // The numbers of systems with one name follow from the order in which this world met their schedules, which is not state.
    let items =
        world.state.items(&world.store.cells)?.into_iter().filter(|item| item.contents.is_some());
    let hashes = items.map(|item| {
        let (role, name) = (item.key.0, &*item.key.1);
        let name = if role == Role::System { split_key(name).0 } else { name };
        Ok((role, name, XxHash3_64::oneshot(&item.bytes()?)))
    });
    let mut hashes = hashes.collect::<Result<Vec<_>>>()?;
    hashes.sort_unstable();
    for family in hashes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        for (rank, &(role, name, hash)) in family.iter().enumerate() {
            out.count(role as usize);
            out.text(&if role == Role::System { format!("{name}.{rank}") } else { name.into() });
            out.put(&hash.to_le_bytes());
        }
    }
    Ok(XxHash3_64::oneshot(&out.bytes))
}
