//! Hands columns to callbacks, chunk by chunk.

use std::ffi::{c_char, c_void};

use swathe::component::{BLOCK_ROWS, FieldKind, StorageKind};
use swathe::prelude::*;
use swathe::query::{Chunk, DynamicQuery, RawColumn};
use swathe::{Cause, Error, Name};

use crate::commands::{Fault, SwatheCommands};
use crate::components::layout;
use crate::entities::SwatheEntity;
use crate::pointers::{User, give, many, one, text};
use crate::status::{Result, SwatheStatus, answer, bad};
use crate::world::{SwatheWorld, open};

/// What a query asks of a component.
pub type SwatheAccess = u32;
pub const SWATHE_READ: SwatheAccess = 0;
pub const SWATHE_WRITE: SwatheAccess = 1;
/// These two also match entities that lack it.
pub const SWATHE_READ_OPTIONAL: SwatheAccess = 2;
pub const SWATHE_WRITE_OPTIONAL: SwatheAccess = 3;
/// These two only choose the entities.
pub const SWATHE_WITH: SwatheAccess = 4;
pub const SWATHE_WITHOUT: SwatheAccess = 5;

/// One part of a query.
#[repr(C)]
pub struct SwatheTerm {
    pub component: *const c_char,
    pub access: SwatheAccess,
}

/// One component of the entities of a chunk. Write to it only if its term says so, and then only to the scalars that
/// `swathe_layout` reports: a ready component such as `Route` also holds memory of its own, and must not be copied whole.
#[repr(C)]
pub struct SwatheColumn {
    /// Null for a filter, and for a component that they lack. Unless it is split, this is an array of whole values. If it
    /// is, this is a block, in which the field at `offset` has its array at `offset * SWATHE_BLOCK_ROWS`.
    pub data: *mut c_void,
    /// The place of the first entity in each array of a split block.
    pub lane: usize,
}

/// Neighbouring entities that a query matches. It lasts until the callback returns. Where chunks are cut depends on the
/// threads, so no result may. Later versions may add members at the end.
#[repr(C)]
pub struct SwatheChunk {
    /// At least 1.
    pub count: usize,
    pub entities: *const SwatheEntity,
    /// One for each term.
    pub columns: *const SwatheColumn,
    pub commands: *mut SwatheCommands,
    /// The number of this tick, and its length in seconds.
    pub tick: u64,
    pub dt: f32,
    /// Swathe's own, for `swathe_chunk_field`.
    pub reserved: *const c_void,
}

/// Works on a chunk. It returns 0, or anything else to fail. It cannot call the world, which is busy.
pub type SwatheCallback =
    Option<unsafe extern "C" fn(chunk: *const SwatheChunk, user: *mut c_void) -> i32>;

/// A query with its callback.
pub struct Visitor {
    name: Name,
    pub query: DynamicQuery,
    /// For each term, whether it has a column.
    has_column: Vec<bool>,
    callback: unsafe extern "C" fn(*const SwatheChunk, *mut c_void) -> i32,
    user: User,
}

/// The place of a field of the first entity, and the bytes to that of the next.
fn locate(column: &RawColumn, offset: usize, size: usize) -> (*mut u8, usize) {
    match column.descriptor.storage() {
        StorageKind::Split => {
            (column.data.wrapping_add(offset * BLOCK_ROWS + column.lane * size), size)
        }
        _ => (column.data.wrapping_add(offset), column.descriptor.layout().size()),
    }
}

impl Visitor {
    /// The pointers are null or valid, and the callback keeps to [`SwatheCallback`].
    pub unsafe fn new(
        name: Name,
        terms: *const SwatheTerm,
        count: usize,
        callback: SwatheCallback,
        user: *mut c_void,
    ) -> Result<Self> {
        let (mut query, mut has_column) = (DynamicQuery::new(), Vec::new());
        // SAFETY: the caller's promise is the same.
        for &SwatheTerm { component, access } in unsafe { many(terms, count, "terms") }? {
            // SAFETY: the caller's promise is the same.
            let component = unsafe { text(component, "component") }?;
            query = match access {
                SWATHE_READ => query.read(component),
                SWATHE_WRITE => query.write(component),
                SWATHE_READ_OPTIONAL => query.read_optional(component),
                SWATHE_WRITE_OPTIONAL => query.write_optional(component),
                SWATHE_WITH => query.with(component),
                SWATHE_WITHOUT => query.without(component),
                _ => return Err(bad(format!("{access} is not an access"))),
            };
            has_column.push(access < SWATHE_WITH);
        }
        Ok(Self {
            name,
            query,
            has_column,
            callback: callback.ok_or_else(|| bad("`callback` is null"))?,
            user: User(user),
        })
    }

    pub fn visit(
        &self,
        chunk: &Chunk,
        time: Option<&Time>,
        commands: &SwatheCommands,
    ) -> swathe::Result {
        let (mut found, count) = (chunk.columns(), chunk.entities().len());
        let raw: Vec<_> = self
            .has_column
            .iter()
            .map(|&has| has.then(|| found.next()).flatten().flatten())
            .collect();
        let column = |raw: &Option<RawColumn>| SwatheColumn {
            data: raw.map_or(std::ptr::null_mut(), |raw| raw.data.cast()),
            lane: raw.map_or(0, |raw| raw.lane),
        };
        let (columns, all): (Vec<_>, &[_]) = (raw.iter().map(column).collect(), &raw);
        let given = SwatheChunk {
            count,
            entities: chunk.entities().as_ptr().cast(),
            columns: columns.as_ptr(),
            commands: std::ptr::from_ref(commands).cast_mut(),
            tick: time.map_or(0, |time| time.tick),
            dt: time.map_or(0.0, |time| time.dt),
            reserved: std::ptr::from_ref(&all).cast(),
        };
        // SAFETY: all that the chunk points to outlives the call, and an `Entity` is a `u64`. The header lets C write
        // only scalars, and `mend` makes those valid.
        let code = unsafe { (self.callback)(&given, self.user.get()) };
        raw.iter().flatten().filter(|column| column.write).for_each(|column| mend(column, count));
        match code {
            0 => Ok(()),
            _ => Err(Error::System {
                system: self.name.clone(),
                cause: Cause::new(format!("its callback returned {code}")),
            }),
        }
    }

    /// Visits every chunk on this thread, and then applies the commands.
    pub fn visit_all(&self, world: &mut World) -> swathe::Result {
        let (time, commands) = (world.resource::<Time>().ok().copied(), SwatheCommands::default());
        let result =
            world.for_each_chunk(&self.query, |chunk| self.visit(chunk, time.as_ref(), &commands));
        commands.apply(world);
        result
    }
}

/// Makes valid what C may well write, and Rust may not read: an id of 0, and a flag above 1.
fn mend(column: &RawColumn, count: usize) {
    for field in column.descriptor.fields() {
        let (first, stride) = locate(column, field.offset(), field.size());
        let places = (0..count).map(|row| first.wrapping_add(row * stride));
        // SAFETY: these are the places of the field in a chunk that is still borrowed, and that may write them.
        unsafe {
            match field.kind() {
                FieldKind::Bool => places.for_each(|place| *place = (*place).min(1)),
                FieldKind::Entity => places
                    .map(<*mut u8>::cast::<u64>)
                    .filter(|&place| *place == 0)
                    .for_each(|place| *place = Entity::NULL.to_bits()),
                _ => {}
            }
        }
    }
}

/// Calls `callback` on this thread for each chunk that the terms match, until it fails, and then applies its commands. `user`
/// may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_for_each_chunk(
    world: *mut SwatheWorld,
    terms: *const SwatheTerm,
    term_count: usize,
    callback: SwatheCallback,
    user: *mut c_void,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, visitor) = unsafe {
            (open(world)?, Visitor::new("query".into(), terms, term_count, callback, user)?)
        };
        let (visited, applied) = (visitor.visit_all(&mut world), Fault::take(&mut world));
        visited?;
        applied
    })
}

/// One field of the entities of a chunk.
#[repr(C)]
pub struct SwatheSlice {
    /// That of the first entity. It is null where the column's `data` is.
    pub data: *mut c_void,
    /// The bytes from one to the next. In a split component it is the field's size, so `data` is a plain array.
    pub stride: usize,
}

/// Finds a field in the column of a term, however that is stored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_chunk_field(
    chunk: *const SwatheChunk,
    term: usize,
    path: *const c_char,
    out: *mut SwatheSlice,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract, and `visit` has put this type behind `reserved`.
        let (columns, path) = unsafe {
            (
                *one(one(chunk, "chunk")?.reserved.cast::<&[Option<RawColumn>]>(), "reserved")?,
                text(path, "path")?,
            )
        };
        let (data, stride) =
            match columns.get(term).ok_or_else(|| bad(format!("the query has no term {term}")))? {
                Some(column) => layout(column.descriptor, path)
                    .map(|field| locate(column, field.offset, field.size))?,
                None => (std::ptr::null_mut(), 0),
            };
        // SAFETY: the header's contract.
        unsafe { give(out, "out", || Ok(SwatheSlice { data: data.cast(), stride })) }
    })
}
