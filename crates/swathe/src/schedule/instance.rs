//! One system, set up for one world: its access, its buffers and its conditions.
//!
//! None of that is saved or hashed: a schedule that is planned again makes it anew.

use std::sync::Arc;

use super::profile::{Meter, Sample};
use super::simd_tuner::SimdTuner;
use crate::error::blame;
use crate::raw::access::{Grant, StoreBorrow, SystemAccess};
use crate::state::{Lease, Relations, ScheduleInfo, SystemKey};
use crate::system::device::{OnDevice, Recording};
use crate::system::{Body, Buffer, Input, KernelQuery, Needs, Setup, Subscription, Supply, System};
use crate::world::{Queue, Trigger, TriggerKind};
use crate::{Cause, Error, Executor, Name, Result, World};

/// What all the systems of a tick share.
#[derive(Clone, Copy)]
pub struct Tick<'a> {
    pub executor: &'a Executor,
    pub relations: &'a Relations,
    pub threads: usize,
    pub meter: Option<&'a Meter>,
    pub(crate) trigger: Option<&'a Trigger<'a>>,
}

/// A function's requests, with a set of buffers for each share of its work.
pub struct Bound {
    pub access: SystemAccess,
    pub needs: Needs,
    pub buffers: Vec<Vec<Buffer>>,
}

impl Bound {
    fn new(
        world: &mut World,
        system: &Name,
        system_key: SystemKey,
        prepare: Option<fn(&mut Setup) -> Result>,
        rows: Option<&KernelQuery>,
    ) -> Result<Self> {
        let rows = rows.map(|rows| match rows {
            KernelQuery::Typed(query) => world.store.cache_query(*query),
            KernelQuery::Named(query) => world.cache_query(query),
        });
        let mut setup = Setup::new(world, system.clone(), system_key);
        let prepared = prepare.map_or(Ok(()), |prepare| prepare(&mut setup));
        let prepared = prepared.and_then(|()| setup.finish(rows.transpose()?));
        let (access, needs) =
            world.state.mismatch.clone().map_or(prepared, Err).map_err(|error| match error {
                Error::Conflict { .. } | Error::NoRows { .. } | Error::NameCollision { .. } => {
                    error
                }
                _ => Error::System { system: system.clone(), cause: Cause::new(error) },
            })?;
        let mut bound = Self { access, needs, buffers: Vec::new() };
        blame(system, || bound.reserve(1));
        Ok(bound)
    }

    pub fn reserve(&mut self, shares: usize) {
        let new = || self.needs.outlets.iter().map(|outlet| (outlet.new)()).collect();
        self.buffers.resize_with(shares.max(self.buffers.len()), new);
    }

    #[inline]
    fn input<'a>(&'a mut self, borrow: &'a mut StoreBorrow, tick: Tick<'a>) -> Result<Input<'a>> {
        Ok(Input::Supply(tick.supply(borrow.grant(&self.access)?, &mut self.buffers[0])))
    }

    #[inline]
    fn review(&mut self, system: &Name) -> Result {
        let mut reviews = self.needs.reviews.iter();
        reviews.try_for_each(|&(place, review)| review(&mut self.buffers[0][place], system))
    }

    fn run_preludes(&self, system: &Name, borrow: &mut StoreBorrow, tick: Tick) -> Result {
        self.needs.preludes.iter().try_for_each(|(prelude, access)| {
            let supply = tick.supply(borrow.grant(access)?, &mut []);
            blame(system, || prelude(supply))
        })
    }
}

pub struct SystemInstance {
    pub system: System,
    /// Its place in the order of running.
    pub place: usize,
    pub body: Bound,
    conditions: Vec<Bound>,
    /// Whether it runs in this tick, and has not failed.
    pub active: bool,
    /// Whether a kernel could not fetch a parameter in this tick, and so has seen no row.
    pub skipped: bool,
    /// Its body, if it is a kernel that runs on a device.
    pub recording: Option<Arc<Recording>>,
    pub tuner: SimdTuner,
    pub sample: Sample,
}

/// Whether an error from fetching parameters is that of a `Single`, which only skips its system.
#[inline]
pub fn skips(error: &Error) -> bool {
    matches!(error, Error::NotOne { .. })
}

impl SystemInstance {
    pub fn new(system: &System, schedule_info: &ScheduleInfo, world: &mut World) -> Result<Self> {
        let name = &system.name;
        let system_key = SystemKey { name: name.full(), function: system.id, schedule_info };
        let body = match &system.body {
            Body::Function { function, .. } => {
                Bound::new(world, name, system_key, function.prepare, None)
            }
            Body::Kernel(kernel) => {
                Bound::new(world, name, system_key, Some(kernel.prepare), Some(&kernel.rows))
            }
        }?;
        let conditions = system.conditions.iter().map(|condition| {
            let system_key = format!("{} if {}", name.full(), condition.name.full());
            Bound::new(
                world,
                name,
                SystemKey { name: &system_key, function: condition.id, schedule_info },
                condition.prepare,
                None,
            )
        });
        let conditions = conditions.collect::<Result<_>>()?;
        let (system, sample) = (system.clone(), Sample::default());
        Ok(Self {
            system,
            place: 0,
            body,
            conditions,
            active: false,
            skipped: false,
            recording: None,
            tuner: SimdTuner::default(),
            sample,
        })
    }

    pub fn is_kernel(&self) -> bool {
        matches!(self.system.body, Body::Kernel(_))
    }

    pub fn on_device(&self) -> Option<OnDevice> {
        if let Body::Kernel(kernel) = &self.system.body { kernel.on_device } else { None }
    }

    pub fn takes_world(&self) -> bool {
        matches!(&self.system.body, Body::Function { function, .. } if function.prepare.is_none())
    }

    pub fn defers(&self) -> bool {
        self.needs().any(|needs| needs.defers)
    }

    fn needs(&self) -> impl Iterator<Item = &Needs> {
        self.conditions.iter().chain([&self.body]).map(|bound| &bound.needs)
    }

    pub(crate) fn triggers(&self) -> impl Iterator<Item = &TriggerKind> {
        self.needs().flat_map(|needs| &needs.triggers)
    }

    pub fn readers(&self) -> impl Iterator<Item = &Subscription> {
        self.needs().flat_map(|needs| &needs.readers)
    }

    /// The cells that it keeps its state in.
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.needs().flat_map(|needs| &needs.leases).map(Lease::cell)
    }

    /// What it touches before its function runs.
    pub fn condition_access(&self) -> impl Iterator<Item = &SystemAccess> {
        let preludes = self.needs().flat_map(|needs| &needs.preludes).map(|prelude| &prelude.1);
        self.conditions.iter().map(|bound| &bound.access).chain(preludes)
    }

    /// What a kernel touches once its rows are done.
    pub fn merge_access(&self) -> impl Iterator<Item = &SystemAccess> {
        self.body.needs.outlets.iter().filter_map(|outlet| Some(&outlet.merge.as_ref()?.1))
    }

    pub fn access(&self) -> impl Iterator<Item = &SystemAccess> {
        self.condition_access().chain([&self.body.access]).chain(self.merge_access())
    }

    /// Calls the conditions, and sets `active`.
    #[inline(always)]
    pub fn decide(&mut self, borrow: &mut StoreBorrow, tick: Tick) -> Result {
        self.active = self.conditions.is_empty()
            && self.body.needs.preludes.is_empty()
            && tick.meter.is_none();
        if self.active { Ok(()) } else { self.consider(borrow, tick) }
    }

    fn consider(&mut self, borrow: &mut StoreBorrow, tick: Tick) -> Result {
        let mut active = true;
        for (condition, bound) in self.system.conditions.iter().zip(&mut self.conditions) {
            bound.run_preludes(&self.system.name, borrow, tick)?;
            let input = bound.input(borrow, tick)?;
            active &= match blame(&self.system.name, || (condition.invoke)(input)) {
                Ok(holds) => bound.review(&self.system.name).map(|()| holds)?,
                Err(error) => {
                    borrow.skip(&bound.access).and(bound.review(&self.system.name))?;
                    if skips(&error) { false } else { return Err(error) }
                }
            };
        }
        if active && !self.body.needs.preludes.is_empty() {
            let _measuring = tick.meter.map(|meter| meter.start(&mut self.sample.alone));
            self.body.run_preludes(&self.system.name, borrow, tick)?;
        }
        if active && tick.meter.is_some() {
            self.sample.start(borrow.extent(&self.body.access).unwrap_or_default());
        }
        self.active = active;
        Ok(())
    }

    /// Runs a plain function that takes parameters.
    #[inline]
    pub fn call(&mut self, borrow: &mut StoreBorrow, tick: Tick) -> Result {
        self.decide(borrow, tick)?;
        if !self.active {
            return Ok(());
        }
        match invoke(&self.system, self.body.input(borrow, tick)?, tick.meter, &mut self.sample) {
            Ok(()) => self.body.review(&self.system.name),
            Err(error @ Error::System { .. }) => Err(error),
            // A parameter could not be fetched, so the system has not seen what is new.
            Err(error) => {
                let reviewed = self.skip(borrow).and(self.body.review(&self.system.name));
                reviewed.and(if skips(&error) { Ok(()) } else { Err(error) })
            }
        }
    }

    /// Makes it as if it had not been started in this tick.
    #[cold]
    pub fn skip(&mut self, borrow: &mut StoreBorrow) -> Result {
        (self.skipped, self.sample) = Default::default();
        borrow.skip(&self.body.access)
    }

    /// Runs a plain function that takes the world, once `decide` has.
    pub fn call_with_world(&mut self, world: &mut World, meter: Option<&Meter>) -> Result {
        if self.defers() {
            world.apply_reserved();
            self.apply_commands(world);
        }
        match self.active {
            true => invoke(&self.system, Input::World(world), meter, &mut self.sample),
            false => Ok(()),
        }
    }

    /// Hands on what a kernel's rows have left in its buffers.
    pub fn merge(&mut self, borrow: &mut StoreBorrow, tick: Tick) -> Result {
        let Bound { needs, buffers, .. } = &mut self.body;
        for (index, outlet) in needs.outlets.iter().enumerate() {
            let Some((merge, access)) = &outlet.merge else { continue };
            let supply = tick.supply(borrow.grant(access)?, &mut []);
            let mut buffers = buffers.iter_mut().map(|share| &mut share[index]);
            let _measuring = tick.meter.map(|meter| meter.start(&mut self.sample.alone));
            blame(&self.system.name, || merge(&mut buffers, supply))?;
        }
        Ok(())
    }

    /// In the order of the parameters, and then of the rows.
    pub fn each_queue(&mut self, mut visit: impl FnMut(&Name, &mut Queue)) {
        for Bound { needs, buffers, .. } in self.conditions.iter_mut().chain([&mut self.body]) {
            for index in 0..if needs.defers { needs.outlets.len() } else { 0 } {
                let queues =
                    buffers.iter_mut().filter_map(|share| share[index].downcast_mut::<Queue>());
                queues
                    .filter(|queue| !queue.is_empty())
                    .for_each(|queue| visit(&self.system.name, queue));
            }
        }
    }

    pub fn apply_commands(&mut self, world: &mut World) {
        self.each_queue(|name, queue| blame(name, || world.apply_queue(queue, Some(name))));
    }
}

#[inline]
fn invoke(system: &System, input: Input, meter: Option<&Meter>, sample: &mut Sample) -> Result {
    let Body::Function { function, .. } = &system.body else { unreachable!("kernels are swept") };
    span!("system", name = %system.name);
    let _measuring = meter.map(|meter| meter.start(&mut sample.alone));
    let cause = blame(
        &system.name,
        #[inline(always)]
        || (function.invoke)(input),
    )?;
    cause.map_or(Ok(()), |cause| Err(Error::System { system: system.name.clone(), cause }))
}

impl<'a> Tick<'a> {
    /// With no profile and no trigger.
    #[inline]
    pub fn new(executor: &'a Executor, relations: &'a Relations) -> Self {
        Self { executor, relations, threads: executor.threads(), meter: None, trigger: None }
    }

    /// What a function takes its parameters from.
    #[inline]
    pub fn supply(self, grant: Grant<'a>, buffers: &'a mut [Buffer]) -> Supply<'a> {
        let Self { executor, relations, trigger, .. } = self;
        Supply { grant, executor, relations, buffers: buffers.iter_mut(), trigger }
    }
}
