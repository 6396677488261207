//! Defining components, and asking how they are laid out.

use std::ffi::c_char;

use swathe::component::{Definition, Descriptor, FieldKind, StorageKind};

use crate::pointers::{give, many, text};
use crate::status::{Failure, Result, SWATHE_NOT_FOUND, SWATHE_REFUSED, SwatheStatus, answer, bad};
use crate::world::{SwatheWorld, open};

/// The type of a field.
pub type SwatheFieldKind = u32;
pub const SWATHE_BOOL: SwatheFieldKind = 1;
pub const SWATHE_I8: SwatheFieldKind = 2;
pub const SWATHE_I16: SwatheFieldKind = 3;
pub const SWATHE_I32: SwatheFieldKind = 4;
pub const SWATHE_I64: SwatheFieldKind = 5;
pub const SWATHE_U8: SwatheFieldKind = 6;
pub const SWATHE_U16: SwatheFieldKind = 7;
pub const SWATHE_U32: SwatheFieldKind = 8;
pub const SWATHE_U64: SwatheFieldKind = 9;
pub const SWATHE_F32: SwatheFieldKind = 10;
pub const SWATHE_F64: SwatheFieldKind = 11;
/// A `SwatheEntity`. Loading and scenes know that it refers to one, and 0 becomes `SWATHE_NULL`.
pub const SWATHE_ENTITY: SwatheFieldKind = 12;

/// How a component is stored.
pub type SwatheStorage = u32;
/// As an array of structs.
pub const SWATHE_WHOLE: SwatheStorage = 0;
/// In blocks of `SWATHE_BLOCK_ROWS` entities, with an array for each field. Loops over it vectorise.
pub const SWATHE_SPLIT: SwatheStorage = 1;
/// Whole, beside the tables. It is cheap to add and remove, and comes one entity to a chunk.
pub const SWATHE_SPARSE: SwatheStorage = 2;

pub const SWATHE_BLOCK_ROWS: usize = 256;
const _: () = assert!(SWATHE_BLOCK_ROWS == swathe::component::BLOCK_ROWS);

fn kinds() -> [(SwatheFieldKind, FieldKind); 12] {
    use FieldKind::*;
    [
        (SWATHE_BOOL, Bool),
        (SWATHE_I8, I8),
        (SWATHE_I16, I16),
        (SWATHE_I32, I32),
        (SWATHE_I64, I64),
        (SWATHE_U8, U8),
        (SWATHE_U16, U16),
        (SWATHE_U32, U32),
        (SWATHE_U64, U64),
        (SWATHE_F32, F32),
        (SWATHE_F64, F64),
        (SWATHE_ENTITY, Entity),
    ]
}

fn storages() -> [(SwatheStorage, StorageKind); 3] {
    [
        (SWATHE_WHOLE, StorageKind::Whole),
        (SWATHE_SPLIT, StorageKind::Split),
        (SWATHE_SPARSE, StorageKind::Sparse),
    ]
}

/// A field of a component.
#[repr(C)]
pub struct SwatheField {
    /// Its name. Dots nest it, as in `position.x`.
    pub path: *const c_char,
    pub kind: SwatheFieldKind,
}

/// Defines a component, laid out as a C struct of these fields. With none, it is a tag. Defining the same one again does
/// nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_define(
    world: *mut SwatheWorld,
    name: *const c_char,
    storage: SwatheStorage,
    fields: *const SwatheField,
    field_count: usize,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, name, fields) =
            unsafe { (open(world)?, text(name, "name")?, many(fields, field_count, "fields")?) };
        let found = storages()
            .into_iter()
            .find(|known| known.0 == storage)
            .ok_or_else(|| bad(format!("{storage} is not a storage")))?;
        let mut definition = Definition::new(name).storage(found.1);
        for &SwatheField { path, kind } in fields {
            let found = kinds()
                .into_iter()
                .find(|known| known.0 == kind)
                .ok_or_else(|| bad(format!("{kind} is not a kind of field")))?;
            // SAFETY: the header's contract.
            definition = definition.field(unsafe { text(path, "path") }?, found.1);
        }
        world.define(definition).map_err(|error| match error {
            swathe::Error::DuplicateName { .. } => Failure(
                SWATHE_REFUSED,
                format!(
                    "the world already has a component `{name}` with other fields or storage; \
                     define your components before you load a save, which is then fitted to them"
                ),
            ),
            error => error.into(),
        })
    })
}

/// Where a field lies.
#[repr(C)]
pub struct SwatheLayout {
    pub kind: SwatheFieldKind,
    /// Its component's.
    pub storage: SwatheStorage,
    /// Its offset in a whole value, and its size.
    pub offset: usize,
    pub size: usize,
    /// The size of a whole value.
    pub component_size: usize,
}

pub fn layout(descriptor: &Descriptor, path: &str) -> Result<SwatheLayout> {
    let scalars = descriptor.fields().iter().filter_map(|field| {
        Some((field, kinds().into_iter().find(|known| known.1 == field.kind())?.0))
    });
    let Some((field, kind)) = scalars.clone().find(|found| found.0.path() == path) else {
        let paths = scalars.map(|found| found.0.path()).collect::<Vec<_>>().join(", ");
        return Err(Failure(
            SWATHE_NOT_FOUND,
            format!("`{}` has no scalar field `{path}`; it has {paths}", descriptor.type_name()),
        ));
    };
    let storage = storages()
        .into_iter()
        .find(|known| known.1 == descriptor.storage())
        .map_or(SWATHE_WHOLE, |known| known.0);
    Ok(SwatheLayout {
        kind,
        storage,
        offset: field.offset(),
        size: field.size(),
        component_size: descriptor.layout().size(),
    })
}

/// Finds a field of any component. The layout of a ready one may change between versions, so ask for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_layout(
    world: *mut SwatheWorld,
    component: *const c_char,
    path: *const c_char,
    out: *mut SwatheLayout,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (world, component, path) =
            unsafe { (open(world)?, text(component, "component")?, text(path, "path")?) };
        // SAFETY: the header's contract.
        unsafe { give(out, "out", || layout(world.descriptor(component)?, path)) }
    })
}
