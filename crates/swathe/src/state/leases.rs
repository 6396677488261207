//! A system's hold on its state: its `Local`s, its places in event logs, and when it last ran.
//!
//! That state lives in the world, registered under the system's name, so a world holds all that its future
//! depends on. Systems of one name that exist together are numbered in the order of their setup, and each cell knows
//! the [`StateOwner`] that has it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::{Key, Role, StateOwner, StateRegistry, StateType};
use crate::raw::storage::Cells;
use crate::{Error, Result};

/// A cell that one system has for as long as this lives.
pub struct Lease(Arc<usize>);

impl Lease {
    pub fn cell(&self) -> usize {
        *self.0
    }
}

/// Tells one schedule from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScheduleId {
    number: usize,
    /// Whether what its systems keep is left out of the state.
    pub transient: bool,
    /// Whether it is made for one run.
    pub once: bool,
}

impl Default for ScheduleId {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self { number: NEXT.fetch_add(1, Ordering::Relaxed), transient: false, once: false }
    }
}

/// A schedule that is being planned, or some observers that are being added.
pub struct ScheduleInfo {
    pub id: ScheduleId,
    pub life: Weak<()>,
    /// A hash of the names of its systems, or `None` for observers.
    signature: Option<u64>,
}

impl ScheduleInfo {
    pub fn new<'a>(id: ScheduleId, life: &Arc<()>, names: impl Iterator<Item = &'a str>) -> Self {
        let mut hasher = DefaultHasher::new();
        names.for_each(|name| name.hash(&mut hasher));
        Self { id, life: Arc::downgrade(life), signature: Some(hasher.finish()) }
    }

    /// They belong to one world, and their leases last as long as they do.
    pub fn of_observers(id: ScheduleId) -> Self {
        Self { id, life: Weak::new(), signature: None }
    }
}

/// What a function's state is registered under.
#[derive(Clone, Copy)]
pub struct SystemKey<'a> {
    pub name: &'a str,
    pub function: TypeId,
    pub schedule_info: &'a ScheduleInfo,
}

impl SystemKey<'_> {
    fn owner(self) -> StateOwner {
        let ScheduleInfo { id, signature, .. } = *self.schedule_info;
        // Observers are added to each world anew, so their order is all that tells them apart.
        let schedule = signature.map_or(0, |_| id.number);
        StateOwner { function: self.function, schedule, signature, once: id.once }
    }
}

struct Leased {
    cell: usize,
    /// Who had it last. That schedule gets it again when it plans anew, and no other does while it lives.
    owner: StateOwner,
    schedule: ScheduleId,
    life: Weak<()>,
    lease: Weak<usize>,
}

/// The cells of one name and parameter.
#[derive(Default)]
struct Family {
    all: Vec<Leased>,
    /// By function.
    offers: FxHashMap<TypeId, Offer>,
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
    /// Whether a cell has had to be added.
    exceeded: bool,
}

impl Offer {
    /// It fails if several schedules that are gone have left state, and none is more like this one than the rest.
    fn new(all: &[Leased], system_key: SystemKey) -> Result<Self> {
        let (me, id) = (system_key.owner(), system_key.schedule_info.id);
        let is_free = |registered: &Leased| {
            let unheld = registered.schedule == id || registered.life.strong_count() == 0;
            registered.owner.function == me.function
                && registered.lease.strong_count() == 0
                && unheld
        };
        let likeness = |at: &usize| {
            let Leased { owner, schedule, .. } = all[*at];
            (schedule == id, owner.once == me.once, owner.signature == me.signature)
        };
        let mut free: Vec<_> = (0..all.len()).rev().filter(|&at| is_free(&all[at])).collect();
        free.sort_by_key(likeness);
        let rivals = |best: &usize| {
            let alike = |at: &&usize| likeness(at) == likeness(best);
            let other = |at: &usize| all[*at].owner.schedule != all[*best].owner.schedule;
            !all[*best].owner.once && free.iter().filter(alike).any(other)
        };
        match !id.transient && free.last().is_some_and(rivals) {
            true => Err(Error::NameCollision { system: system_key.name.to_owned().into() }),
            false => Ok(Self { free, ..Self::default() }),
        }
    }
}

/// The cells of a world's systems, by name and parameter.
#[derive(Default)]
pub struct Locals(BTreeMap<(String, usize, bool), Family>);

impl Locals {
    pub fn lease(
        &mut self,
        state: &mut StateRegistry,
        cells: &mut Cells,
        system_key: SystemKey,
        parameter: usize,
        kind: Option<StateType>,
    ) -> Result<Lease> {
        let (SystemKey { name, function, schedule_info }, owner) = (system_key, system_key.owner());
        let (schedule, family) =
            (schedule_info.id, format!("{} #{parameter}", crate::name::stable(name)));
        let Family { all, offers } =
            self.0.entry((name.into(), parameter, schedule.transient)).or_default();
        let offer = offers.entry(function).or_default();
        let held = |at: usize| all[at].schedule == schedule && all[at].lease.strong_count() > 0;
        if !offer.latest.is_some_and(held) {
            *offer = Offer::new(all, system_key)?;
        }
        let index = offer.free.pop().unwrap_or(all.len());
        let key = (Role::System, format!("{family}.{index}").into());
        let cell = match all.get(index) {
            Some(registered) => registered.cell,
            None if schedule.transient => cells.add("Local".into()),
            None => {
                if !offer.exceeded && all.iter().any(|other| other.schedule != schedule) {
                    state.contest(&family, all[0].owner, owner)?;
                }
                state.call_forward(&family, index, owner)?;
                offer.exceeded = true;
                let cell = cells.add("Local".into());
                state.register(cells, Key::clone(&key), cell, kind);
                cell
            }
        };
        if let Some(registered) = state.registered.get_mut(&key).filter(|_| !schedule.transient) {
            registered.owner = Some(owner);
        }
        let (lease, life) = (Arc::new(cell), schedule_info.life.clone());
        let registered = Leased { cell, owner, schedule, life, lease: Arc::downgrade(&lease) };
        all.splice(index..all.len().min(index + 1), [registered]);
        offer.latest = Some(index);
        Ok(Lease(lease))
    }
}
