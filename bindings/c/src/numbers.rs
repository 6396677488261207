//! Single numbers of components and resources, by their paths.

use std::ffi::c_char;

use swathe::prelude::Value;

use crate::entities::{SwatheEntity, entity};
use crate::pointers::{give, text};
use crate::status::{Result, SwatheStatus, answer, bad};
use crate::world::{SwatheWorld, open};

fn as_number(value: Value, name: &str, path: &str) -> Result<f64> {
    match value {
        Value::Bool(flag) => Ok(f64::from(flag)),
        other => other.as_f64().ok_or_else(|| bad(format!("`{name}.{path}` is not a number"))),
    }
}

/// A number as a value of the same kind as the one that it replaces, if it is one.
fn in_place_of(old: Value, number: f64) -> Value {
    match old {
        Value::Bool(_) if number == 0.0 || number == 1.0 => Value::Bool(number != 0.0),
        Value::Int(_) if number.fract() == 0.0 => Value::Int(number as i128),
        _ => Value::Float(number),
    }
}

/// Reads a number or a flag at any path, such as `goal.x`, in a component of an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_get_number(
    world: *mut SwatheWorld,
    id: SwatheEntity,
    component: *const c_char,
    path: *const c_char,
    out: *mut f64,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        let (world, name, path) =
            (open(world)?, text(component, "component")?, text(path, "path")?);
        give(out, "out", || as_number(world.get_field(entity(id)?, name, path)?, name, path))
    })
}

/// Writes what `swathe_get_number` reads. A number that does not fit is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_set_number(
    world: *mut SwatheWorld,
    id: SwatheEntity,
    component: *const c_char,
    path: *const c_char,
    number: f64,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, name, path) =
            unsafe { (open(world)?, text(component, "component")?, text(path, "path")?) };
        let entity = entity(id)?;
        let value = in_place_of(world.get_field(entity, name, path)?, number);
        Ok(world.set_field(entity, name, path, value)?)
    })
}

/// Like `swathe_get_number`, in a resource.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_get_resource_number(
    world: *mut SwatheWorld,
    resource: *const c_char,
    path: *const c_char,
    out: *mut f64,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        let (world, name, path) = (open(world)?, text(resource, "resource")?, text(path, "path")?);
        give(out, "out", || as_number(world.get_resource_field(name, path)?, name, path))
    })
}

/// Like `swathe_set_number`, in a resource.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_set_resource_number(
    world: *mut SwatheWorld,
    resource: *const c_char,
    path: *const c_char,
    number: f64,
) -> SwatheStatus {
    answer(|| {
        // SAFETY: the header's contract.
        let (mut world, name, path) =
            unsafe { (open(world)?, text(resource, "resource")?, text(path, "path")?) };
        let value = in_place_of(world.get_resource_field(name, path)?, number);
        Ok(world.set_resource_field(name, path, value)?)
    })
}
