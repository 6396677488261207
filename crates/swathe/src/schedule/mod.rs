//! Runs a list of systems on every core, with the result of running them one by one.

/// Enters a `tracing` span until the end of the block, if that feature is on.
macro_rules! span {
    ($($fields:tt)+) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!($($fields)+).entered();
    };
}

mod batch;
mod cost_estimate;
mod device_job;
mod explain;
mod instance;
mod job;
mod observers;
mod order;
mod planner;
mod profile;
mod simd_tuner;
mod steps;
mod text_table;
mod tiles;
mod world;

pub use explain::{Apart, Explanation, Placement};
pub use profile::{Profile, Profiler, Spread, SystemProfile};

pub use crate::system::systems::{IntoLabels, IntoSystems, Systems};

use std::collections::HashMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use crate::error::raise;
use crate::raw::access::StoreBorrow;
use crate::raw::storage::StoreId;
use crate::state::{Role, ScheduleId, ScheduleInfo};
use crate::system::device::Recording;
use crate::system::{Body, Subscription, System};
use crate::{Interpolation, Name, Result, Time, World};
use batch::{Batch, open};
use cost_estimate::Clock;
use instance::{SystemInstance, Tick};
use job::FirstError;
use profile::{Cost, Meter};

/// A list of systems in named stages.
///
/// Its result is that of running them in order on one thread. Within that, it runs systems that do
/// not conflict side by side, shares the rows of kernels among threads, and runs neighbouring
/// kernels tile by tile, so that their data passes through the cache once.
///
/// A schedule keeps nothing that a result depends on. It can run any world, and plans anew when it
/// is given another.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Body { position: Vec3, velocity: Vec3 }
///
/// #[kernel]
/// fn fall(body: &mut Body, time: Res<Time>) {
///     body.velocity.y -= 9.81 * time.dt;
/// }
///
/// #[kernel]
/// fn fly(body: &mut Body, time: Res<Time>) {
///     body.position += body.velocity * time.dt;
/// }
///
/// fn throw(mut commands: Commands) {
///     commands.spawn(Body { position: Vec3::ZERO, velocity: Vec3::Y });
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Time::fixed(60));
/// let mut schedule = Schedule::new()
///     .stage("spawn").add(throw.every(10))
///     .stage("move").add((fall, fly));
/// for _ in 0..60 {
///     schedule.run(&mut world)?;
/// }
/// assert_eq!((world.len(), world.resource::<Time>()?.tick), (6, 60));
/// println!("{}", schedule.explain(&mut world)?);
/// # Ok::<(), swathe::Error>(())
/// ```
#[must_use = "a schedule does nothing until it is run"]
pub struct Schedule {
    id: ScheduleId,
    /// Its systems' state, in every world, is its own for as long as this lives.
    life: Arc<()>,
    systems: Vec<System>,
    stages: Vec<Name>,
    stage_numbers: HashMap<Name, usize>,
    /// The stage that systems are added to, once there is one.
    current: Option<usize>,
    ends_ticks: bool,
    fuse: bool,
    catch_up: u32,
    plan: Option<Plan>,
    meter: Option<Meter>,
}

struct Plan {
    store: StoreId,
    /// When the registry's count changes, a system that names its components may mean others.
    shadowings: usize,
    batches: Vec<Batch>,
    placements: Vec<Placement>,
    readers: Vec<Subscription>,
    /// The cells of its systems' state.
    cells: Vec<usize>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self::new()
    }
}

impl Schedule {
    /// An empty schedule, each run of which is a tick of the simulation.
    pub fn new() -> Self {
        Self {
            id: ScheduleId::default(),
            life: Arc::default(),
            systems: Vec::new(),
            stages: Vec::new(),
            stage_numbers: HashMap::new(),
            current: None,
            ends_ticks: true,
            fuse: true,
            catch_up: 8,
            plan: None,
            meter: None,
        }
    }

    /// Keeps its runs from [ending a tick](World::end_tick), so that it can run several times within one.
    pub fn untimed(mut self) -> Self {
        self.ends_ticks = false;
        self
    }

    /// Leaves what its systems keep, such as their `Local`s and their places in the events, out of
    /// [snapshots](crate::rollback), hashes and saves. Its runs end no tick. It is for drawing, sound and tools.
    pub fn transient(mut self) -> Self {
        (self.id.transient, self.ends_ticks, self.plan) = (true, false, None);
        self
    }

    /// For [`World::run`]: it is dropped after one run, so no event waits for it.
    pub(crate) fn once() -> Self {
        let mut schedule = Self::new().untimed();
        schedule.id.once = true;
        schedule
    }

    fn schedule_info(&self) -> ScheduleInfo {
        ScheduleInfo::new(self.id, &self.life, self.systems.iter().map(|system| system.name.full()))
    }

    /// Makes `add` use the stage `name`, which goes last if it is new. What is added before any stage is named is a
    /// stage of its own. A stage ends, and its commands are applied, before the next starts.
    pub fn stage(mut self, name: impl Into<Name>) -> Self {
        let number = self.stage_numbers.entry(name.into()).or_insert_with_key(|name| {
            self.stages.push(name.clone());
            self.stages.len() - 1
        });
        self.current = Some(*number);
        self
    }

    /// Adds systems to the end of the current stage.
    #[allow(clippy::should_implement_trait, reason = "it is not arithmetic")]
    pub fn add<M>(mut self, systems: impl IntoSystems<M>) -> Self {
        self.push(systems);
        self
    }

    /// Like [`add`](Self::add), in place.
    pub fn push<M>(&mut self, systems: impl IntoSystems<M>) {
        self.extend(systems.into_systems());
    }

    fn extend(&mut self, systems: Systems) {
        let stage = *self.current.get_or_insert_with(|| {
            self.stages.push("(unnamed)".into());
            0
        });
        self.systems.extend(systems.0.into_iter().map(|system| System { stage, ..system }));
        self.plan = None;
    }

    /// Switches the fusion of neighbouring kernels on or off. It changes no result.
    pub fn fusion(self, fuse: bool) -> Self {
        Self { fuse, plan: None, ..self }
    }

    /// Sets the most ticks that one [`advance`](Self::advance) runs. The default is 8.
    pub fn catch_up(self, ticks: u32) -> Self {
        Self { catch_up: ticks, ..self }
    }

    /// Runs every system once.
    ///
    /// If a system fails, the rest of its stage still runs, as it might have on another thread.
    /// Then the first error is returned: later stages do not run, and the tick does not end.
    ///
    /// If a command or an observer fails, the tick goes on to its end, and then the first such error is returned. So is
    /// one from since the last run. A command whose entity is already dead does nothing, and is no error.
    ///
    /// # Panics
    /// If a system does, with its name and message. The world is then consistent, but how much of
    /// the stage has run is not specified, and commands that were still queued are dropped.
    #[track_caller]
    pub fn run(&mut self, world: &mut World) -> Result {
        self.guard(world, Self::tick)
    }

    /// Like `run`, one system at a time. `visit` follows each system, and the commands of each.
    #[inline]
    pub(crate) fn run_in_steps(
        &mut self,
        world: &mut World,
        visit: &mut dyn FnMut(&Name, &World),
    ) -> Result {
        self.guard(world, |schedule, world| {
            schedule.begin(world)?;
            schedule
                .plan
                .iter_mut()
                .try_for_each(|plan| steps::run(&mut plan.batches, world, visit))?;
            if schedule.ends_ticks {
                world.end_tick();
            }
            Ok(())
        })
    }

    #[inline]
    #[track_caller]
    fn guard(
        &mut self,
        world: &mut World,
        tick: impl FnOnce(&mut Self, &mut World) -> Result,
    ) -> Result {
        // A run within a system has no business with what has failed in the run around it.
        let nested = std::mem::replace(&mut world.deferred.running, true);
        let outer = if nested { world.deferred.unreported.take() } else { None };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            tick(self, world)?;
            world.deferred.unreported.take().map_or(Ok(()), Err)
        }));
        world.deferred.running = nested;
        if outer.is_some() {
            world.deferred.unreported = outer;
        }
        match outcome {
            Ok(result) => result,
            Err(payload) => {
                world.cancel_reserved();
                self.plan = None;
                raise("system", payload)
            }
        }
    }

    /// Runs the ticks that are due after `elapsed` of real time, at the rate of the world's [`Time`],
    /// and returns their number. The rest of the time is kept in the resource [`Interpolation`].
    ///
    /// Ticks beyond the [limit](Self::catch_up) are dropped, so a slow machine runs slowly instead
    /// of falling ever further behind.
    ///
    /// ```
    /// use std::time::Duration;
    /// use swathe::prelude::*;
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// world.insert_resource(Time::fixed(100));
    /// assert_eq!(schedule.advance(&mut world, Duration::from_millis(25))?, 2);
    /// assert_eq!(world.resource::<Interpolation>()?.factor(), 0.5);
    /// # Ok::<(), swathe::Error>(())
    /// ```
    #[track_caller]
    #[inline]
    pub fn advance(&mut self, world: &mut World, elapsed: Duration) -> Result<u32> {
        let rate = world.resource::<Time>()?.rate();
        let mut interpolation = world.resource::<Interpolation>().copied().unwrap_or_default();
        let ticks = interpolation.advance(elapsed, rate).min(self.catch_up);
        world.insert_resource(interpolation);
        for _ in 0..ticks {
            self.run(world)?;
        }
        Ok(ticks)
    }

    /// Checks the parameters and constraints, and says what is fused and what runs side by side.
    #[inline]
    pub fn explain(&mut self, world: &mut World) -> Result<Explanation> {
        self.plan_for(world)?;
        Ok(Explanation {
            systems: self.plan.iter().flat_map(|plan| &plan.placements).cloned().collect(),
        })
    }

    /// The kernels that run on a device, in their fused groups.
    #[doc(hidden)]
    pub fn recordings(&mut self, world: &mut World) -> Result<Vec<Vec<Arc<Recording>>>> {
        self.plan_for(world)?;
        let jobs = self
            .plan
            .iter_mut()
            .flat_map(|plan| &mut plan.batches)
            .flat_map(|batch| &mut batch.jobs);
        let groups = jobs.filter_map(|job| open(job).device.as_ref());
        Ok(groups
            .map(|group| group.turns.iter().map(|turn| turn.recording.clone()).collect())
            .collect())
    }

    /// Measures each system from now on, forgetting any earlier measurements.
    ///
    /// ```
    /// use swathe::prelude::*;
    /// use swathe::schedule::Profiler;
    ///
    /// let mut schedule = Schedule::new().add((|| ()).named("idle"));
    /// schedule.start_profile(Profiler::default());
    /// schedule.run(&mut World::new())?;
    /// let profile = schedule.profile().unwrap();
    /// assert_eq!(profile.systems[0].runs, 1);
    /// println!("{profile}");
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn start_profile(&mut self, profiler: Profiler) {
        self.meter = Some(Meter::new(profiler));
    }

    /// Stops measuring, and forgets the measurements.
    pub fn stop_profile(&mut self) {
        self.meter = None;
    }

    /// The measurements so far, if it is measuring. They start again when it plans anew.
    #[inline]
    pub fn profile(&self) -> Option<Profile> {
        Some(self.meter.as_ref()?.report(self.plan.as_ref().map_or(&[], |plan| &plan.placements)))
    }

    /// Does all that the first run on a world does before it calls a system. The world then knows every type that the
    /// systems name, they have taken up their saved state, and events wait for their readers from now on.
    #[inline]
    pub fn prepare(&mut self, world: &mut World) -> Result {
        self.plan_for(world)?;
        world.state.adopt_moved(&mut world.store.cells, Role::System)?;
        let mut readers = self.plan.iter().flat_map(|plan| &plan.readers);
        readers.try_for_each(|reader| reader.subscribe(&world.state, &mut world.store.cells))
    }

    /// Ends the schedule, and has a world forget what its systems keep there, so that no more events wait for it. Merely
    /// dropping a schedule changes no world.
    pub fn retire(mut self, world: &mut World) -> Result {
        self.plan_for(world)?;
        for &cell in self.plan.iter().flat_map(|plan| &plan.cells) {
            world.store.cells.put(cell, Default::default(), 0);
        }
        Ok(())
    }

    #[inline]
    fn begin(&mut self, world: &mut World) -> Result {
        self.plan_for(world)?;
        if !self.id.transient && world.state.has_loaded_state() {
            world.state.adopt_moved(&mut world.store.cells, Role::System)?;
            let own = self.plan.iter().flat_map(|plan| &plan.cells).copied();
            world
                .state
                .check_none_starts_afresh(&world.store.cells, own.chain(world.observer_cells()))?;
        }
        if let Some(plan) = self.plan.as_ref().filter(|_| world.state.just_loaded) {
            world.state.check_no_local_has_shifted(&world.store.cells, &plan.cells)?;
        }
        if self.ends_ticks {
            world.store.cells.resource::<Time>().map_or(Ok(()), Time::check)?;
        }
        self.prepare(world)
    }

    #[inline]
    fn plan_for(&mut self, world: &mut World) -> Result {
        world.state.mismatch.clone().map_or(Ok(()), Err)?;
        let (store, shadowings) = (world.store.id(), world.store.registry().shadowings);
        if self
            .plan
            .as_ref()
            .is_none_or(|plan| (plan.store, plan.shadowings) != (store, shadowings))
        {
            self.plan = None;
            let (mut batches, placements) = planner::plan(self, world)?;
            let (mut readers, mut cells) = (Vec::new(), Vec::new());
            for job in batches.iter_mut().flat_map(|batch| &mut batch.jobs).map(open) {
                readers.extend(job.instances.iter().flat_map(SystemInstance::readers).cloned());
                cells.extend(job.instances.iter().flat_map(SystemInstance::cells));
            }
            self.plan = Some(Plan { store, shadowings, batches, placements, readers, cells });
            self.meter.iter_mut().for_each(Meter::restart);
        }
        Ok(())
    }

    fn tick(&mut self, world: &mut World) -> Result {
        span!("schedule");
        self.begin(world)?;
        let Some(plan) = &mut self.plan else { return Ok(()) };
        let (mut commands, clock) = (Cost::default(), self.meter.as_ref().map(|_| Clock::start()));
        let result = plan.run(world, self.meter.as_ref(), &mut commands);
        if let Some((meter, clock)) = self.meter.as_mut().zip(clock) {
            let nanos = clock.nanos();
            let jobs = plan.batches.iter_mut().flat_map(|batch| &mut batch.jobs);
            let samples = jobs.flat_map(|job| &mut open(job).instances).map(|instance| {
                let level = match &instance.system.body {
                    Body::Kernel(kernel) if kernel.on_device.is_none() => {
                        let widest = kernel.widest.min(world.executor.simd());
                        let forced = world.executor.forced().is_some();
                        Some((
                            if forced { widest } else { instance.tuner.best(widest) },
                            kernel.marked,
                        ))
                    }
                    _ => None,
                };
                (std::mem::take(&mut instance.sample), level)
            });
            meter.end_tick(samples, commands, nanos);
        }
        if result.is_ok() && self.ends_ticks {
            world.end_tick();
        }
        result
    }
}

impl Plan {
    #[inline]
    fn run(&mut self, world: &mut World, meter: Option<&Meter>, commands: &mut Cost) -> Result {
        let (mut errors, mut stage) = (FirstError::default(), 0);
        for batch in &mut self.batches {
            if std::mem::replace(&mut stage, batch.stage) != batch.stage {
                errors.take()?;
            }
            let tick = Tick { meter, ..Tick::new(&world.executor, &world.relations) };
            let instance = &mut open(&mut batch.jobs[0]).instances[0];
            if instance.takes_world() {
                let decided = instance.decide(&mut StoreBorrow::whole(&mut world.store), tick);
                let called = instance.call_with_world(world, meter);
                errors.note(instance.place, decided.and(called));
                continue;
            }
            batch.run(&mut world.store, tick, &mut errors);
            if !batch.deferring.is_empty() {
                let _measuring = meter.map(|meter| meter.start(commands));
                batch.apply_commands(world);
            }
        }
        errors.take()
    }
}

impl fmt::Debug for Schedule {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.systems.iter().map(|system| &system.name)).finish()
    }
}
