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
use crate::map::Map;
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

/// The slots of one name and parameter.
#[derive(Default)]
struct Namesakes {
    all: Vec<Filed>,
    /// By function.
    offers: Map<TypeId, Offer>,
}

/// What a function can take while one schedule is being planned. It is found once, however many copies
/// of the function the schedule has.
#[derive(Default)]
struct Offer {
    /// Places in `all`, the best last.
    free: Vec<usize>,
    /// The place that was taken last. A schedule gives up every lease before it plans anew, so the
    /// offer stands for as long as the schedule holds this one.
    latest: Option<usize>,
    /// Whether a slot has had to be added.
    exceeded: bool,
}

impl Offer {
    fn new(all: &[Filed], Owner { function, schedule, .. }: Owner) -> Self {
        let is_free = |filed: &Filed| filed.function == function && filed.lease.strong_count() == 0;
        let mut free: Vec<_> = (0..all.len()).rev().filter(|&at| is_free(&all[at])).collect();
        free.sort_by_key(|&at| all[at].schedule == schedule);
        Self { free, ..Self::default() }
    }
}

/// The slots of a world's systems, by name and parameter.
#[derive(Default)]
pub struct Locals(BTreeMap<(String, usize, bool), Namesakes>);

impl Locals {
    pub fn lease(
        &mut self,
        slots: &mut Slots,
        owner: Owner,
        parameter: usize,
        kind: Option<Kind>,
    ) -> Lease {
        let Owner { name, function, schedule } = owner;
        let Namesakes { all, offers } =
            self.0.entry((name.into(), parameter, schedule.transient)).or_default();
        let offer = offers.entry(function).or_default();
        let held = |at: usize| all[at].schedule == schedule && all[at].lease.strong_count() > 0;
        if !offer.latest.is_some_and(held) {
            *offer = Offer::new(all, owner);
        }
        let index = offer.free.pop().unwrap_or_else(|| {
            let (slot, first) =
                (slots.add("Local".into()), !std::mem::replace(&mut offer.exceeded, true));
            if !schedule.transient {
                if first && all.iter().any(|other| other.schedule != schedule) {
                    slots.catalog.ambiguous = Some(name.to_owned().into());
                }
                slots.file(
                    (Role::System, format!("{name} #{parameter}.{}", all.len()).into()),
                    slot,
                    kind,
                );
            }
            all.push(Filed { slot, function, schedule, lease: Weak::new() });
            all.len() - 1
        });
        let lease = Lease(Arc::new(all[index].slot));
        (all[index].lease, all[index].schedule, offer.latest) =
            (lease.watch(), schedule, Some(index));
        lease
    }
}
