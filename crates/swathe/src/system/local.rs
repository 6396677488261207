//! The state of a system.
//!
//! It lives in the world, filed under the system's name, so a world holds all that its future
//! depends on. Systems of one name that exist together are told apart by the order of their setup.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::SystemParam;
use super::setup::{Setup, Supply};
use crate::raw::slots::Slots;
use crate::resource::wrapper;
use crate::{Resource, Result};

/// A value that a system keeps from one run to the next. It starts as the default.
///
/// It is part of the world. So it outlives the schedule, and a new schedule with the same function
/// goes on from it.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Wave(u32);
///
/// fn send_wave(mut waves: Local<u32>, mut commands: Commands) {
///     *waves += 1;
///     commands.spawn(Wave(*waves));
/// }
///
/// let mut world = World::new();
/// world.run(send_wave)?;
/// world.run(send_wave)?;
/// assert!(world.query::<&Wave>().iter().map(|wave| wave.0).eq([1, 2]));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Local<'w, T>(&'w mut T);

/// Memory that a system reuses, of any type with a default. It is not part of the world, and may be
/// reset between any two runs, so no result may depend on what it held.
pub struct Scratch<'w, T>(&'w mut T);

wrapper!(mut Local);
wrapper!(mut Scratch);

impl<T: Resource + Default> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.local();
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Local<'w, T>> {
        Ok(Local(supply.grant.slot_mut().or_default()))
    }
}

impl<T: Default + Send + Sync + 'static> SystemParam for Scratch<'_, T> {
    type Item<'w> = Scratch<'w, T>;

    fn prepare(setup: &mut Setup) -> Result {
        setup.buffer::<T>();
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<Scratch<'w, T>> {
        Ok(Scratch(supply.buffer()))
    }
}

/// A slot that one system has for as long as this lives.
pub struct Lease(Arc<usize>);

impl Lease {
    pub fn slot(&self) -> usize {
        *self.0
    }

    /// Gives the slot's number while the lease lives.
    pub fn watch(&self) -> Weak<usize> {
        Arc::downgrade(&self.0)
    }
}

struct Filed {
    slot: usize,
    function: TypeId,
    lease: Weak<usize>,
}

/// The slots of a world's systems, by name and parameter.
#[derive(Default)]
pub struct Locals(BTreeMap<(String, usize), Vec<Filed>>);

impl Locals {
    pub fn lease(&mut self, slots: &mut Slots, owner: (&str, TypeId), parameter: usize) -> Lease {
        let (name, function) = owner;
        let namesakes = self.0.entry((name.into(), parameter)).or_default();
        let free = |filed: &Filed| filed.function == function && filed.lease.strong_count() == 0;
        let index = namesakes.iter().position(free).unwrap_or_else(|| {
            let slot = slots.add("Local".into());
            namesakes.push(Filed { slot, function, lease: Weak::new() });
            namesakes.len() - 1
        });
        let lease = Lease(Arc::new(namesakes[index].slot));
        namesakes[index].lease = lease.watch();
        lease
    }
}
