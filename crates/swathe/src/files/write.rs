//! Writes a save. docs/formats.md describes the bytes.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use super::column::PendingColumn;
use super::layout::Layout;
use super::ranks::Ranks;
use super::{HEADER, MAGIC, VERSION, checksum};
use crate::raw::storage::{Rows, Table};
use crate::reflect::{Data, Encoder, too_deep};
use crate::state::{Contents, Role, contested_error};
use crate::{Result, World};

struct Writer {
    out: Encoder,
    revision: u32,
    ranks: Ranks,
    /// The number of each type so far, by the bytes that describe it.
    types: HashMap<Vec<u8>, usize>,
    /// The same, by the address that those were made from.
    known: FxHashMap<usize, usize>,
}

impl Writer {
    /// A type is described where it is first used.
    fn ty<T>(&mut self, description: &T, write: impl FnOnce(&mut Encoder)) {
        let (next, mut described) = (self.types.len(), Encoder::default());
        let number =
            *self.known.entry(std::ptr::from_ref(description).addr()).or_insert_with(|| {
                write(&mut described);
                *self.types.entry(described.bytes.clone()).or_insert(next)
            });
        self.out.count(number);
        if number == next {
            self.out.put(&described.bytes);
        }
    }

    fn sized(&mut self, write: impl FnOnce(&mut Encoder)) {
        let start = self.out.bytes.len();
        self.out.put(&[0; 8]);
        write(&mut self.out);
        let len = (self.out.bytes.len() - start - 8) as u64;
        self.out.bytes[start..start + 8].copy_from_slice(&len.to_le_bytes());
    }

    fn column(&mut self, rows: Rows, stamps: impl Iterator<Item = [u64; 2]>) -> Result {
        let (descriptor, revision) = (rows.descriptor(), self.revision);
        descriptor.check_reflected()?;
        self.ty(descriptor, |out| Layout::of(descriptor, revision).write(out));
        (0..descriptor.fields().len())
            .for_each(|field| self.sized(|out| rows.encode(field, 0..rows.len(), out)));
        let stamps: Vec<_> = stamps.flatten().map(|stamp| self.ranks.stamp(stamp)).collect();
        self.sized(|out| stamps.iter().for_each(|stamp| stamp.encode(out)));
        if self.out.too_deep { Err(descriptor.bad_value("", too_deep())) } else { Ok(()) }
    }

    fn tables(&mut self, tables: &[&Table]) -> Result {
        self.out.count(tables.len());
        tables.iter().try_for_each(|table| {
            self.out.count(table.entities().len());
            table.id_rows().encode_all(0..table.entities().len(), &mut self.out)?;
            self.out.count(table.components().len());
            (0..table.components().len())
                .try_for_each(|column| self.column(table.rows(column), table.row_stamps(column)))
        })
    }
}

/// A `baked` scene holds constant resources too, and marks them as meant.
pub(super) fn encode(world: &World, baked: bool) -> Result<Vec<u8>> {
    world.store.download_all()?;
    let (store, revision) = (&world.store, world.migrations.revision);
    world.state.check()?;
    if let Some(family) = world.state.contested.first() {
        return Err(contested_error(family));
    }
    let ([tables, sets], mut items) = (store.lasting_tables(), world.state.items(&store.cells)?);
    items.retain_mut(|item| {
        let constant = |rows: Rows| item.key.0 == Role::Resource && rows.descriptor().constant;
        let constant = matches!(item.contents, Some(Contents::Rows(rows)) if constant(rows));
        item.numbers[0] |= u64::from(constant);
        baked || !constant
    });
    let stamps = tables.iter().chain(&sets).flat_map(|table| {
        (0..table.components().len()).flat_map(|column| table.row_stamps(column).flatten())
    });
    let ranks = Ranks::new(items.iter().map(|item| item.last_run), stamps);
    let (out, types, known) = Default::default();
    let mut writer = Writer { out, revision, ranks, types, known };
    let row_bytes = |table: &Table| {
        table.components().map(|descriptor| descriptor.layout().size().min(256)).sum::<usize>() + 8
    };
    writer.out.bytes.reserve(
        tables
            .iter()
            .chain(&sets)
            .map(|table| table.entities().len() * row_bytes(table))
            .sum::<usize>()
            + (64 << 10),
    );
    writer.out.put(&[0; HEADER]);

    writer.ranks.clock().encode(&mut writer.out);
    writer.out.count(store.ids().slots());
    writer.out.count(store.ids().free().len());
    store.ids().free().for_each(|next| next.encode(&mut writer.out));
    writer.tables(&tables)?;
    writer.tables(&sets)?;

    let relations: Vec<_> =
        world.relations.0.iter().filter(|relation| relation.links().next().is_some()).collect();
    writer.out.count(relations.len());
    for relation in relations {
        writer.out.text(relation.descriptor.name());
        writer.sized(|out| relation.links().for_each(|link| link.encode(out)));
    }

    writer.out.count(items.len());
    for item in items {
        writer.out.count(item.key.0 as usize);
        writer.out.text(&item.key.1);
        item.numbers
            .iter()
            .chain([&writer.ranks.last_run(item.last_run).unwrap_or(0)])
            .for_each(|number| number.encode(&mut writer.out));
        match item.contents {
            None => writer.out.count(0),
            Some(Contents::Rows(rows)) => {
                writer.out.count(rows.len() + 1);
                writer.column(rows, std::iter::empty())?;
            }
            Some(Contents::Stored(stored)) => {
                let stored = <dyn std::any::Any>::downcast_ref::<PendingColumn>(stored);
                let column = stored.expect("only a load stores values").column();
                writer.out.count(column.count + 1);
                writer.ty(&*column.layout, |out| column.layout.write(out));
                column
                    .fields
                    .iter()
                    .chain([&&[][..]])
                    .for_each(|bytes| writer.sized(|out| out.put(bytes)));
            }
        }
    }

    let mut bytes = writer.out.bytes;
    let (header, body) = bytes.split_at_mut(HEADER);
    let (len, sum) = ((body.len() as u64).to_le_bytes(), checksum(revision, body).to_le_bytes());
    header.copy_from_slice(
        &[&MAGIC[..], &VERSION.to_le_bytes(), &revision.to_le_bytes(), &len, &sum].concat(),
    );
    Ok(bytes)
}
