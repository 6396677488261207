//! Changes that a callback asks for, and that are made after its query or system.

use std::ffi::c_char;
use std::sync::Mutex;

use swathe::prelude::*;

use crate::common;
use crate::entities::{self, Given, SwatheEntity, SwatheValues};
use crate::pointers::{hold, one, text};
use crate::status::{Failure, Result, SwatheStatus, answer};

enum Command {
    Spawn(Vec<Given<'static>>),
    Despawn(Vec<Entity>),
    Insert(Vec<Entity>, Given<'static>),
    Remove(Vec<Entity>, String),
}

/// The changes that a callback has asked for. They are made in the order of the entities, whatever threads ran those.
#[derive(Default)]
pub struct SwatheCommands(Mutex<Vec<Command>>);

/// Why a command of this run was not carried out, if one was not.
#[derive(Resource, Default)]
#[resource(name = "swathe::c::Fault", transient)]
pub struct Fault(Option<Failure>);

impl Fault {
    pub fn take(world: &mut World) -> Result {
        world.resource_mut::<Self>().ok().and_then(|fault| fault.0.take()).map_or(Ok(()), Err)
    }
}

impl SwatheCommands {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_ok_and(|commands| commands.is_empty())
    }

    /// What is for a dead entity is skipped, since two systems may well end the same one. Any other failure is kept.
    pub fn apply(self, world: &mut World) {
        for command in self.0.into_inner().unwrap_or_default() {
            if let Err(Failure(status, reason)) = command.apply(world) {
                let first = Fault::take(world)
                    .err()
                    .unwrap_or_else(|| Failure(status, format!("a command failed: {reason}")));
                world.insert_resource(Fault(Some(first)));
            }
        }
    }
}

impl Command {
    fn apply(self, world: &mut World) -> Result {
        match self {
            Self::Spawn(bundle) => entities::spawn(world, &bundle).map(drop),
            Self::Despawn(all) => Ok(common::despawn(world, &all)?),
            Self::Insert(mut all, mut given) => {
                given.keep(all.iter().map(|&entity| world.contains(entity)));
                all.retain(|&entity| world.contains(entity));
                let values = given.values(world)?;
                Ok(world.insert_values(&all, values)?)
            }
            Self::Remove(all, component) => Ok(common::remove(world, &all, &component)?),
        }
    }
}

/// The pointer is null, or valid.
unsafe fn push(commands: *const SwatheCommands, command: Command) -> Result {
    // SAFETY: the caller's promise is the same.
    hold(&unsafe { one(commands, "commands") }?.0, "list of commands")
        .map(|mut list| list.push(command))
}

/// Asks for a `swathe_spawn`. The values are copied now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_commands_spawn(
    commands: *mut SwatheCommands,
    values: *const SwatheValues,
    value_count: usize,
    count: usize,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        push(
            commands,
            Command::Spawn(
                entities::bundle(values, value_count, count)?
                    .into_iter()
                    .map(Given::into_owned)
                    .collect(),
            ),
        )
    })
}

/// Asks for a `swathe_despawn`. This and the next two skip entities that have died by then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_commands_despawn(
    commands: *mut SwatheCommands,
    entities: *const SwatheEntity,
    count: usize,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe { push(commands, Command::Despawn(entities::entities(entities, count)?)) })
}

/// Asks for a `swathe_insert`. The values are copied now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_commands_insert(
    commands: *mut SwatheCommands,
    entities: *const SwatheEntity,
    count: usize,
    values: *const SwatheValues,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        push(
            commands,
            Command::Insert(
                entities::entities(entities, count)?,
                Given::new(one(values, "values")?, count)?.into_owned(),
            ),
        )
    })
}

/// Asks for a `swathe_remove`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn swathe_commands_remove(
    commands: *mut SwatheCommands,
    entities: *const SwatheEntity,
    count: usize,
    component: *const c_char,
) -> SwatheStatus {
    // SAFETY: the header's contract.
    answer(|| unsafe {
        push(
            commands,
            Command::Remove(
                entities::entities(entities, count)?,
                text(component, "component")?.into(),
            ),
        )
    })
}
