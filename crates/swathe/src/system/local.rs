//! The state of a system.
//!
//! It lives in the world, filed under the system's name, so a world holds all that its future
//! depends on. Systems of one name that exist together are told apart by the order of their setup.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use super::SystemParam;
use super::setup::{Setup, Supply};
use crate::raw::slots::Slots;
use crate::resource::wrapper;
use crate::rollback::catalog::{Kind, Role};
use crate::{Resource, Result};

/// A value that a system keeps from one run to the next. It starts as the default.
///
/// It is part of the world. Once its schedule is dropped, a new schedule with the same function goes
/// on from it. Schedules that exist together each have their own.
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
        setup.local(Kind::of::<T>());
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

/// Tells one schedule from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScheduleId {
    number: usize,
    /// Whether what its systems keep is left out of the state.
    pub transient: bool,
}

impl Default for ScheduleId {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self { number: NEXT.fetch_add(1, Ordering::Relaxed), transient: false }
    }
}

/// What a function's state is filed under.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub name: &'a str,
    pub function: TypeId,
    pub schedule: ScheduleId,
}

struct Filed {
    slot: usize,
    function: TypeId,
    /// The schedule that had it last, which gets it again when it plans anew.
    schedule: ScheduleId,
    lease: Weak<usize>,
}

/// The slots of a world's systems, by name and parameter.
#[derive(Default)]
pub struct Locals(BTreeMap<(String, usize, bool), Vec<Filed>>);

impl Locals {
    pub fn lease(
        &mut self,
        slots: &mut Slots,
        owner: Owner,
        parameter: usize,
        kind: Option<Kind>,
    ) -> Lease {
        let Owner { name, function, schedule } = owner;
        let namesakes = self.0.entry((name.into(), parameter, schedule.transient)).or_default();
        let free = |filed: &Filed| filed.function == function && filed.lease.strong_count() == 0;
        let own = namesakes.iter().position(|filed| free(filed) && filed.schedule == schedule);
        let index = own.or_else(|| namesakes.iter().position(free)).unwrap_or_else(|| {
            let slot = slots.add("Local".into());
            if !schedule.transient {
                if namesakes.iter().any(|other| other.schedule != schedule) {
                    slots.catalog.ambiguous = Some(name.to_owned().into());
                }
                slots.file(
                    (Role::System, format!("{name} #{parameter}.{}", namesakes.len()).into()),
                    slot,
                    kind,
                );
            }
            namesakes.push(Filed { slot, function, schedule, lease: Weak::new() });
            namesakes.len() - 1
        });
        let lease = Lease(Arc::new(namesakes[index].slot));
        (namesakes[index].lease, namesakes[index].schedule) = (lease.watch(), schedule);
        lease
    }
}
