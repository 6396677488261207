//! One number for the state of a world.
//!
//! Each block of each column is hashed as its fields' bytes, one field after another, which is how a split
//! block already lies in memory. The hashes of the blocks are then hashed in order. So neither the layout
//! nor the threads play a part.

use std::ops::Range;

use twox_hash::XxHash3_64;

use crate::raw::storage::Table;
use crate::raw::types::BLOCK_ROWS;
use crate::reflect::Encoder;
use crate::state::{Role, split_key};
use crate::{Executor, Result, World};

/// The rows of a job, and the rows that make other threads worth waking.
const JOB_ROWS: usize = 16 * BLOCK_ROWS;
const PARALLEL_ROWS: usize = 4 * JOB_ROWS;

#[inline]
fn hash_rows(table: &Table, rows: Range<usize>) -> Result<u64> {
    let (mut hashes, mut buffer) = (Encoder::default(), Encoder::default());
    for column in [table.id_rows()]
        .into_iter()
        .chain((0..table.components().len()).map(|column| table.rows(column)))
    {
        column.descriptor().check_reflected()?;
        for first in rows.clone().step_by(BLOCK_ROWS) {
            let block = first..rows.end.min(first + BLOCK_ROWS);
            let bytes = match column.in_place(block.clone()) {
                Some(bytes) => bytes,
                None => {
                    buffer.bytes.clear();
                    column.encode_all(block, &mut buffer).map(|()| &buffer.bytes)?
                }
            };
            hashes.put(&XxHash3_64::oneshot(bytes).to_le_bytes());
        }
    }
    Ok(XxHash3_64::oneshot(&hashes.bytes))
}

#[inline]
pub(super) fn digest(world: &World) -> Result<u64> {
    world.store.download_all()?;
    let (mut out, tables) = (Encoder::default(), world.store.lasting_tables());
    let mut jobs = Vec::new();
    for table in tables.iter().flatten() {
        let len = table.entities().len();
        table.components().for_each(|descriptor| out.text(descriptor.name()));
        out.text("");
        out.count(len);
        jobs.extend(
            (0..len)
                .step_by(JOB_ROWS)
                .map(|first| (*table, first..len.min(first + JOB_ROWS), Ok(0))),
        );
    }
    let serial = Executor::serial();
    let executor = if world.len() < PARALLEL_ROWS { &serial } else { &world.executor };
    executor.for_each(&mut jobs, |_, (table, rows, hash)| *hash = hash_rows(table, rows.clone()));
    jobs.into_iter().try_for_each(|job| job.2.map(|hash| out.put(&hash.to_le_bytes())))?;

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
