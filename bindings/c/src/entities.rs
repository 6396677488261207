//! Making, changing and ending entities, in bulk.

use std::borrow::Cow;
use std::ffi::{c_char, c_void};

use swathe::Name;
use swathe::component::{Field, FieldKind, Values};
use swathe::prelude::*;

use crate::common;
use crate::pointers::{give, many, one, text};
use crate::status::{Failure, Result, SWATHE_DEAD_ENTITY, SwatheStatus, answer, bad};
use crate::world::{SwatheWorld, open};

/// The id of an entity. It is never 0, and one that has died stays dead.
pub type SwatheEntity = u64;

/// The most entities that one call makes. Running out of memory aborts the process, so a slip must not get that far.
const MOST: usize = 1 << 24;

pub fn entity(id: SwatheEntity) -> Result<Entity> {
    Entity::from_bits(id)
        .ok_or_else(|| Failure(SWATHE_DEAD_ENTITY, "0 is not the id of an entity".into()))
}

/// The pointer is null, or valid for `count` ids.
pub unsafe fn entities(ids: *const SwatheEntity, count: usize) -> Result<Vec<Entity>> {
    // SAFETY: the caller's promise is the same.
    unsafe { many(ids, count, "entities") }?.iter().map(|&id| entity(id)).collect()
}

/// One component of some entities, in the host's memory.
#[repr(C)]
pub struct SwatheValues {
    pub component: *const c_char,
    /// An array with a whole value for each entity, even if the component is split. Null gives each the default, which for a
    /// component that was defined is zero.
    pub data: *const c_void,
    /// The `sizeof` of one, which is checked. It is ignored if `data` is null.
    pub size: usize,
}

/// [`SwatheValues`] that were checked. Their padding may be uninitialised.
#[derive(Clone)]
pub struct Given<'a> {
    component: Cow<'a, str>,
    bytes: Option<Cow<'a, [std::mem::MaybeUninit<u8>]>>,
    size: usize,
    count: usize,
}

/// Evaluates `$body` with `$F` as the type of a field, and `$from` and `$to` between that and its bytes.
macro_rules! by_kind {
    ($field:expr, $F:ident, $from:ident, $to:ident => $body:expr) => {
        by_kind!($field, $F, $from, $to => $body; I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    ($field:expr, $F:ident, $from:ident, $to:ident => $body:expr; $($kind:ident $number:ty),+) => {
        match $field.kind() {
            $(FieldKind::$kind => {
                type $F = $number;
                let ($from, $to) = (<$number>::from_ne_bytes, <$number>::to_ne_bytes);
                Some($body)
            })+
            FieldKind::Bool => {
                type $F = bool;
                let ($from, $to) = (|[byte]: [u8; 1]| byte != 0, |flag: bool| [u8::from(flag)]);
                Some($body)
            }
            FieldKind::Entity => {
                type $F = Entity;
                let $from = |bytes| Entity::from_bits(u64::from_ne_bytes(bytes)).unwrap_or_default();
                let $to = |entity: Entity| entity.to_bits().to_ne_bytes();
                Some($body)
            }
            _ => None,
        }
    };
}

fn not_plain(component: Name, field: &Field) -> Failure {
    bad(format!(
        "`{component}.{}` is a `{}`, which C cannot hold; use null data, a scene, or numbers by path",
        field.path(),
        field.type_name()
    ))
}

impl<'a> Given<'a> {
    /// The pointers in `values` are null, or valid for `'a` and for `count` values.
    pub unsafe fn new(values: &SwatheValues, count: usize) -> Result<Self> {
        let (SwatheValues { component, data, size }, len) =
            (values, count.saturating_mul(values.size));
        // SAFETY: the caller's promise is the same.
        let (component, bytes) = unsafe {
            (
                text(*component, "component")?,
                (!data.is_null()).then(|| many(data.cast(), len, "data")),
            )
        };
        Ok(Self {
            component: component.into(),
            bytes: bytes.transpose()?.map(Cow::Borrowed),
            size: *size,
            count,
        })
    }

    pub fn into_owned(self) -> Given<'static> {
        let Self { component, bytes, size, count } = self;
        Given {
            component: component.into_owned().into(),
            bytes: bytes.map(|bytes| bytes.into_owned().into()),
            size,
            count,
        }
    }

    /// Drops the values that `kept` is false for.
    pub fn keep(&mut self, kept: impl Iterator<Item = bool> + Clone) {
        self.count = kept.clone().filter(|&kept| kept).count();
        if let Some(bytes) = self.bytes.as_mut().filter(|_| self.size > 0) {
            *bytes = bytes
                .chunks(self.size)
                .zip(kept)
                .filter(|value| value.1)
                .flat_map(|value| value.0)
                .copied()
                .collect();
        }
    }

    pub fn values(&self, world: &World) -> Result<Values> {
        let (descriptor, mut values) =
            (world.descriptor(&self.component)?, world.values(&self.component, self.count)?);
        let Some(bytes) = self.bytes.as_ref().filter(|_| !descriptor.fields().is_empty()) else {
            return Ok(values);
        };
        check_size(descriptor, self.size)?;
        for field in descriptor.fields() {
            let places = bytes
                .chunks(self.size)
                .map(|value| value[field.offset()..][..field.size()].as_ptr());
            // SAFETY: the place has the bytes of this scalar, which the host has initialised. They are read as an array of
            // bytes, which needs no alignment.
            let filled = by_kind!(field, F, from, _to => values.fill::<F>(field.path(), places.map(|place| from(unsafe { *place.cast() }))));
            filled.ok_or_else(|| not_plain(descriptor.type_name(), field))??;
        }
        Ok(values)
    }
}

fn check_size(descriptor: &swathe::component::Descriptor, size: usize) -> Result {
    match descriptor.layout().size() {
        wanted if wanted == size => Ok(()),
        wanted => Err(bad(format!(
            "a `{}` has {wanted} bytes, and `size` is {size}",
            descriptor.type_name()
        ))),
    }
}

/// The pointers are null, or valid for `'a` and for their counts.
pub unsafe fn bundle<'a>(
    values: *const SwatheValues,
    value_count: usize,
    count: usize,
) -> Result<Vec<Given<'a>>> {
    if count > MOST {
        return Err(bad(format!("`count` is {count}, and the most for one call is {MOST}")));
    }
    if value_count == 0 {
        return Err(bad("an entity needs at least one component"));
    }
    // SAFETY: the caller's promise is the same.
    unsafe {
        many(values, value_count, "values")?
            .iter()
            .map(|values| Given::new(values, count))
            .collect()
    }
}

pub fn spawn(world: &mut World, bundle: &[Given]) -> Result<Vec<Entity>> {
    Ok(world
        .spawn_values(bundle.iter().map(|given| given.values(world)).collect::<Result<_>>()?)?)
}

/// Makes `count` entities, each with `value_count` components. `out` gets their ids, and may be null. One call makes up
/// to 16,777,216.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_spawn(
    world: *mut SwatheWorld,
    values: *const SwatheValues,
    value_count: usize,
    count: usize,
    out: *mut SwatheEntity,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, bundle) = unsafe { (open(world)?, bundle(values, value_count, count)?) };
        for (place, entity) in
            spawn(&mut world, &bundle)?.into_iter().enumerate().filter(|_| !out.is_null())
        {
            // SAFETY: `out` has room for `count` ids.
            unsafe { out.add(place).write_unaligned(entity.to_bits()) };
        }
        Ok(())
    })
}

/// Ends entities. If one is dead already, none is ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_despawn(
    world: *mut SwatheWorld,
    entities: *const SwatheEntity,
    count: usize,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, entities) = unsafe { (open(world)?, self::entities(entities, count)?) };
        common::check_alive(&world, &entities)?;
        Ok(common::despawn(&mut world, &entities)?)
    })
}

/// Gives each entity a component, or replaces the one that it has. If one is dead, none is changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_insert(
    world: *mut SwatheWorld,
    entities: *const SwatheEntity,
    count: usize,
    values: *const SwatheValues,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, entities, given) = unsafe {
            (
                open(world)?,
                self::entities(entities, count)?,
                Given::new(one(values, "values")?, count)?,
            )
        };
        let values = given.values(&world)?;
        Ok(world.insert_values(&entities, values)?)
    })
}

/// Takes a component from each entity that has it. If one is dead, none is changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_remove(
    world: *mut SwatheWorld,
    entities: *const SwatheEntity,
    count: usize,
    component: *const c_char,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, entities, component) = unsafe {
            (open(world)?, self::entities(entities, count)?, text(component, "component")?)
        };
        common::check_alive(&world, &entities)?;
        Ok(common::remove(&mut world, &entities, component)?)
    })
}

/// Copies a component of each entity to an array of whole values, whose `sizeof` is `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_read(
    world: *mut SwatheWorld,
    entities: *const SwatheEntity,
    count: usize,
    component: *const c_char,
    out: *mut c_void,
    size: usize,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (world, entities, component) = unsafe {
            (open(world)?, self::entities(entities, count)?, text(component, "component")?)
        };
        let descriptor = world.descriptor(component)?;
        check_size(descriptor, size)?;
        if out.is_null() && count > 0 {
            return Err(bad("`out` is null"));
        }
        if descriptor.fields().is_empty() {
            entities
                .iter()
                .try_for_each(|&entity| world.get_field(entity, component, "").map(drop))?;
        }
        for field in descriptor.fields() {
            let places = (0..count).map(|row| out.wrapping_byte_add(row * size + field.offset()));
            let read = by_kind!(field, F, _from, to => {
                for (value, place) in world.get_fields::<F>(&entities, component, field.path())?.into_iter().zip(places) {
                    // SAFETY: `out` has room for `count` values, and this is the place of the field in one.
                    unsafe { std::ptr::write_unaligned(place.cast(), to(value)) };
                }
            });
            read.ok_or_else(|| not_plain(descriptor.type_name(), field))?;
        }
        Ok(())
    })
}

/// Says whether an entity is alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_contains(
    world: *mut SwatheWorld,
    id: SwatheEntity,
    out: *mut bool,
) -> SwatheStatus {
    let entity = Entity::from_bits(id).unwrap_or_default();
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", || Ok(open(world)?.contains(entity))) })
}

/// Says whether an entity is alive and has a component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_has(
    world: *mut SwatheWorld,
    id: SwatheEntity,
    component: *const c_char,
    out: *mut bool,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (world, component) = unsafe { (open(world)?, text(component, "component")?) };
        let (entity, name) =
            (Entity::from_bits(id).unwrap_or_default(), world.descriptor(component)?.name());
        // SAFETY: the header's contract.
        unsafe { give(out, "out", || Ok(common::has(&world, entity, name))) }
    })
}

/// The number of entities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_len(world: *mut SwatheWorld, out: *mut usize) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { give(out, "out", || Ok(open(world)?.len())) })
}
