//! A Swathe world and its schedule, with the input and the history that let it be replayed.
//!
//! The world is always what its oldest keyframe gives when it is run with the recorded inputs, unless `corrected` says from
//! which tick that has yet to be done.

mod events;
mod inputs;
mod keyframes;
mod moment;

use std::any::{Any, TypeId};
use std::path::Path;

use bevy::prelude::{Fixed, Resource};
pub use events::FromSwathe;
use events::{AnyOutbox, Outbox};
use inputs::{Change, Inputs, Key};
use keyframes::Keyframes;
pub use moment::{Moment, Step};
use swathe::{Entity, Event, Schedule, Time, World};

use crate::{Error, Result};

/// A Swathe world and its schedule, as a Bevy resource. It ticks while it is there, so insert one to start a game and
/// remove it to end that.
///
/// ```
/// use bevy_swathe::Simulation;
/// use swathe::prelude::*;
///
/// #[derive(Resource, Clone)]
/// struct Throttle(u32);
/// #[derive(Resource, Clone)]
/// struct Distance(u32);
///
/// fn drive(throttle: Res<Throttle>, mut distance: ResMut<Distance>) {
///     distance.0 += throttle.0;
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Distance(0));
/// let mut simulation = Simulation::new(world, Schedule::new().add(drive))?.with_history(60, 1);
/// simulation.set_input(Throttle(1));
/// (0..10).try_for_each(|_| simulation.step())?;
///
/// // It turns out that the player let go in tick 4.
/// simulation.set_input_at(4, Throttle(0))?;
/// simulation.step()?;
/// assert_eq!(simulation.world().resource::<Distance>()?.0, 4);
/// # Ok::<(), bevy_swathe::Error>(())
/// ```
#[derive(Resource)]
pub struct Simulation {
    world: World,
    schedule: Schedule,
    tick: u64,
    inputs: Inputs,
    keyframes: Option<Keyframes>,
    outboxes: Vec<Box<dyn AnyOutbox>>,
    /// The earliest tick whose input has changed since it ran.
    corrected: Option<u64>,
    /// Whether `world_mut` was called since the last tick.
    is_changed: bool,
    /// From a replay that could not return it.
    unreported: Result,
    id: u64,
    timeline: u64,
    changes: u64,
    /// Whether Bevy's latest fixed step ran a tick, with no jump since.
    is_moving: bool,
}

impl Simulation {
    /// A world that has no [`Time`] gets one of 60 ticks a second. The world is made to know the types of the schedule, of the
    /// ready systems and of this crate, so that it can load them. It fails if the schedule cannot be planned.
    pub fn new(mut world: World, mut schedule: Schedule) -> Result<Self> {
        world.init_resource::<Time>();
        swathe_sim::register(&mut world)?;
        world.register::<crate::AtlasSprite>()?;
        schedule.prepare(&mut world)?;
        Ok(Self {
            tick: world.resource::<Time>()?.tick,
            world,
            schedule,
            inputs: Inputs::default(),
            keyframes: None,
            outboxes: Vec::new(),
            corrected: None,
            is_changed: false,
            unreported: Ok(()),
            id: moment::unique(),
            timeline: moment::unique(),
            changes: 0,
            is_moving: false,
        })
    }

    /// Lets it go back by at least `ticks`. It takes a snapshot once in `spacing` ticks, and replays the rest: so a wider spacing takes
    /// less memory, and a narrower one goes back faster.
    #[must_use]
    pub fn with_history(self, ticks: u32, spacing: u32) -> Self {
        Self { keyframes: Some(Keyframes::new(ticks, spacing)), ..self }
    }

    /// The world, to read. Late input shows in it after the next [`step`](Self::step) or [`replay`](Self::replay).
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change at once. A replay cannot repeat that, so the input of earlier ticks is final from now on, and
    /// the next tick takes a snapshot. [`edit`](Self::edit) has neither cost.
    pub fn world_mut(&mut self) -> &mut World {
        self.unreported = self.replay();
        (self.is_changed, self.changes) = (true, self.changes + 1);
        &mut self.world
    }

    /// The schedule, as for its profile.
    pub fn schedule_mut(&mut self) -> &mut Schedule {
        &mut self.schedule
    }

    /// The number of the next tick to run.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Has the next tick start by inserting this resource, which then holds until another comes. It is for what has a value
    /// at all times, such as a stick.
    pub fn set_input<R: swathe::Resource + Clone>(&mut self, input: R) {
        let (key, change) = insertion(input);
        self.inputs.add(self.tick, Some(key), change);
    }

    /// Has the next tick start by sending this event. It is for what must be seen exactly once, such as a press.
    pub fn send<E: Event + Clone>(&mut self, event: E) {
        self.inputs.add(self.tick, None, sending(event));
    }

    /// Has the next tick start with any other change. It is called again if that tick is replayed, and its error is the tick's.
    pub fn edit(&mut self, change: impl Fn(&mut World) -> swathe::Result + Send + Sync + 'static) {
        self.inputs.add(self.tick, None, Box::new(change));
    }

    /// [`set_input`](Self::set_input) for any tick. If that has run, the next step first rolls back and replays.
    pub fn set_input_at<R: swathe::Resource + Clone>(&mut self, tick: u64, input: R) -> Result {
        let (key, change) = insertion(input);
        self.add_input(tick, Some(key), change)
    }

    /// [`send`](Self::send) for any tick, as [`set_input_at`](Self::set_input_at) is.
    pub fn send_at<E: Event + Clone>(&mut self, tick: u64, event: E) -> Result {
        self.add_input(tick, None, sending(event))
    }

    fn add_input(&mut self, tick: u64, key: Option<Key>, change: Change) -> Result {
        if tick < self.tick {
            let replayable = self.keyframes.as_ref().ok_or(Error::NoHistory)?.earliest_replayable();
            let earliest = replayable.filter(|_| !self.is_changed).unwrap_or(self.tick);
            if tick < earliest {
                return Err(Error::TooLate { tick, earliest });
            }
            self.corrected = Some(self.corrected.map_or(tick, |other| other.min(tick)));
        }
        self.inputs.add(tick, key, change);
        Ok(())
    }

    /// Runs one tick, as the plug-in does in each fixed step.
    pub fn step(&mut self) -> Result {
        self.replay()?;
        let outcome = self.run_tick(false);
        let oldest = self.keyframes.as_ref().and_then(Keyframes::oldest).unwrap_or(self.tick);
        self.keep(oldest..u64::MAX);
        outcome
    }

    /// Rolls back and replays now, if the input of a past tick has changed. The next step would do that first.
    pub fn replay(&mut self) -> Result {
        let unreported = std::mem::replace(&mut self.unreported, Ok(()));
        let replayed = self.corrected.map_or(Ok(()), |from| self.rerun(from, self.tick));
        unreported.and(replayed)
    }

    /// Goes back by some ticks, or as far as its history does, and returns how many that was. All input from there on is dropped, even that for ticks to come, so
    /// the game goes on afresh.
    pub fn rewind(&mut self, ticks: u64) -> Result<u64> {
        let now = self.tick;
        let oldest = self.keyframes.as_ref().ok_or(Error::NoHistory)?.oldest().unwrap_or(now);
        let goal = now.saturating_sub(ticks).max(oldest);
        if goal < now {
            self.keep(0..goal);
            self.rerun(self.corrected.map_or(goal, |from| from.min(goal)), goal)?;
        }
        Ok(now - goal)
    }

    /// The world's state as a save, with all late input played in.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.replay()?;
        Ok(self.world.save()?)
    }

    /// The same into a file, which is replaced in one step.
    pub fn save_file(&mut self, path: impl AsRef<Path>) -> Result {
        self.replay()?;
        Ok(self.world.save_file(path)?)
    }

    /// Replaces the world's state with that of a save, and forgets the history and the input. If it fails, nothing has changed.
    pub fn load(&mut self, bytes: &[u8]) -> Result {
        self.world.load(bytes)?;
        self.start_afresh();
        Ok(())
    }

    /// The same from a file.
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result {
        self.world.load_file(path)?;
        self.start_afresh();
        Ok(())
    }

    /// How far a frame is from the tick before the last to the last, from 0 to 1. While no ticks run it is 1.
    pub fn blend(&self, time: &bevy::prelude::Time<Fixed>) -> f32 {
        if self.is_moving { time.overstep_fraction().min(1.0) } else { 1.0 }
    }

    fn start_afresh(&mut self) {
        self.tick = self.world.resource::<Time>().map_or(0, |time| time.tick);
        self.keyframes.iter_mut().for_each(|keyframes| keyframes.drop_from(0));
        self.keep(0..0);
        self.jump();
    }

    fn jump(&mut self) {
        (self.corrected, self.is_changed, self.is_moving) = (None, false, false);
        self.timeline = moment::unique();
    }

    fn keep(&mut self, ticks: std::ops::Range<u64>) {
        self.inputs.keep(ticks.clone());
        self.outboxes.iter_mut().for_each(|outbox| outbox.keep(ticks.clone()));
    }

    /// Goes back to `from` or before, and runs up to `to`. A tick that fails has still passed, as it had the first time.
    fn rerun(&mut self, from: u64, to: u64) -> Result {
        let keyframes = self.keyframes.as_mut().ok_or(Error::NoHistory)?;
        self.tick = keyframes.restore(from, &mut self.world)?;
        self.jump();
        let mut outcome = Ok(());
        for _ in self.tick..to {
            outcome = outcome.and(self.run_tick(true));
        }
        outcome
    }

    fn run_tick(&mut self, is_replay: bool) -> Result {
        let Self { world, schedule, tick, .. } = self;
        if let Some(keyframes) = &mut self.keyframes {
            keyframes.record(*tick, world, self.is_changed)?;
        }
        self.is_changed = false;
        let outcome = self.inputs.apply(*tick, world).and(schedule.run(world));
        self.outboxes.iter_mut().for_each(|outbox| outbox.collect(world, *tick, is_replay));
        *tick += 1;
        Ok(outcome?)
    }
}

/// For the rest of the plug-in.
impl Simulation {
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    pub(crate) fn moment(&self) -> Moment {
        // The world's own count also shows a restore that was made through `world_mut`.
        let tick = self.world.resource::<Time>().map_or(self.tick, |time| time.tick);
        Moment { timeline: self.timeline, tick, changes: self.changes }
    }

    pub(crate) fn set_moving(&mut self, is_moving: bool) {
        self.is_moving = is_moving;
    }

    /// For a caller that writes only what is transient.
    #[cfg(feature = "meshes")]
    pub(crate) fn world_for_drawing(&mut self) -> &mut World {
        &mut self.world
    }

    /// Whether its schedule works out where models are.
    #[cfg(feature = "meshes")]
    pub(crate) fn has_transform_systems(&mut self) -> Result<bool> {
        let name = swathe::Name::from("swathe::propagate");
        Ok(self
            .schedule
            .explain(&mut self.world)?
            .systems
            .iter()
            .any(|placed| placed.system == name))
    }

    /// An [`edit`](Self::edit) that takes the place of any other of the kind `K` for this entity.
    pub(crate) fn edit_entity<K: 'static>(
        &mut self,
        entity: Entity,
        change: impl Fn(&mut World) -> swathe::Result + Send + Sync + 'static,
    ) {
        let if_alive = move |world: &mut World| match world.contains(entity) {
            true => change(world),
            false => Ok(()),
        };
        self.inputs.add(self.tick, Some((TypeId::of::<K>(), entity)), Box::new(if_alive));
    }

    pub(crate) fn will_edit<K: 'static>(&self, entity: Entity) -> bool {
        self.inputs.has(self.tick, (TypeId::of::<K>(), entity))
    }

    /// Those that have come out since the last call. They are collected from the first call on.
    pub(crate) fn take_events<E: Event + Clone + PartialEq>(&mut self) -> Vec<FromSwathe<E>> {
        for outbox in &mut self.outboxes {
            if let Some(outbox) = (&mut **outbox as &mut dyn Any).downcast_mut::<Outbox<E>>() {
                return std::mem::take(&mut outbox.waiting);
            }
        }
        self.outboxes.push(Box::new(Outbox::<E>::default()));
        Vec::new()
    }
}

fn insertion<R: swathe::Resource + Clone>(input: R) -> (Key, Change) {
    let insert = move |world: &mut World| {
        world.insert_resource(input.clone());
        Ok(())
    };
    ((TypeId::of::<R>(), Entity::NULL), Box::new(insert))
}

fn sending<E: Event + Clone>(event: E) -> Change {
    Box::new(move |world| {
        world.send(event.clone());
        Ok(())
    })
}
