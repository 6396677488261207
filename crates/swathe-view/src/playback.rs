//! Runs a simulation in real time, and goes back to any recent tick.
//!
//! A past tick is the latest snapshot before it, with the input and the edits since then played again.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use swathe::Result;
use swathe::prelude::*;
use swathe::rollback::Snapshot;
use swathe_sim::input::{self, Input, InputEvent, Recording};

use crate::{Gpu, Lines};

/// For all the snapshots, though two are always kept.
const MEMORY: usize = 512 << 20;
const MAX_SNAPSHOTS: usize = 600;
const TICKS_PER_SNAPSHOT: u64 = 15;
/// The same while components are on the GPU, since a snapshot fetches them all.
const TICKS_PER_FETCH: u64 = 600;
/// After this, the ticks that are still due are dropped, so that a slow simulation leaves time for frames.
const CATCH_UP: Duration = Duration::from_millis(25);

/// A change that a tool makes to one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// Whose component it is, or `None` for a resource.
    pub entity: Option<Entity>,
    /// The name of the component or the resource.
    pub name: String,
    /// The path of the field.
    pub path: String,
    /// What it becomes.
    pub value: Value,
}

impl Edit {
    fn apply(&self, world: &mut World) -> Result {
        match self.entity {
            Some(entity) => world.set_field(entity, &self.name, &self.path, self.value.clone()),
            None => world.set_resource_field(&self.name, &self.path, self.value.clone()),
        }
    }
}

/// Pausing, stepping and the timeline, for one world and its schedule. Ticks are counted from where it started.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_view::Playback;
///
/// let (mut world, mut playback) = (World::new(), Playback::default());
/// let mut schedule = Schedule::new().add(|mut commands: Commands| _ = commands.spawn(()));
/// for _ in 0..100 {
///     playback.step(&mut world, &mut schedule)?;
/// }
/// playback.seek(37, &mut world, &mut schedule)?;
/// assert_eq!((world.len(), playback.reach()), (37, 0..=100));
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Playback {
    /// While it is set, [`advance`](Self::advance) runs no tick.
    pub paused: bool,
    /// No tick is run past this one.
    pub last: Option<u64>,
    /// While it is set, no snapshot is kept, so there is no going back.
    pub forgetful: bool,
    tick: u64,
    /// Each is from before its tick's edits, and has its size.
    snapshots: VecDeque<(u64, Snapshot, usize)>,
    refusal: Option<swathe::Error>,
    recording: Recording,
    edits: VecDeque<(u64, Edit)>,
    edited: bool,
    waiting: Vec<InputEvent>,
    /// Whether the world's `Input` is the result of the latest events, and not of an earlier time.
    live: bool,
    /// One for each tick up to the latest.
    times: Vec<Duration>,
    failure: Option<swathe::Error>,
    clock: Interpolation,
}

impl Playback {
    /// The ticks that the world has had.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The ticks that [`seek`](Self::seek) can go to.
    pub fn reach(&self) -> std::ops::RangeInclusive<u64> {
        self.snapshots.front().map_or(self.tick, |first| first.0)..=self.times.len() as u64
    }

    /// The memory of the snapshots that it keeps.
    pub fn bytes(&self) -> usize {
        self.snapshots.iter().map(|kept| kept.2).sum()
    }

    /// Why the world's state cannot be copied, so that there is no going back.
    pub fn refusal(&self) -> Option<&swathe::Error> {
        self.refusal.as_ref()
    }

    /// Why it has paused itself.
    pub fn failure(&self) -> Option<&swathe::Error> {
        self.failure.as_ref()
    }

    /// The input of every tick.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// How long the schedule took for each tick.
    pub fn times(&self) -> &[Duration] {
        &self.times
    }

    /// Keeps an event for the next step.
    pub fn push(&mut self, event: InputEvent) {
        // The first move is where the pointer came in, which motion is measured from.
        if let (
            InputEvent::Moved(Some(_)),
            [.., InputEvent::Moved(Some(_)), InputEvent::Moved(Some(_))],
        ) = (event, &self.waiting[..])
        {
            self.waiting.pop();
        }
        self.waiting.push(event);
    }

    /// Runs the ticks that are due after `elapsed` of real time, and keeps the world's [`Interpolation`].
    pub fn advance(
        &mut self,
        elapsed: Duration,
        world: &mut World,
        schedule: &mut Schedule,
    ) -> Result {
        let (rate, start) =
            (world.resource::<Time>().map_or(60, |time| time.rate().max(1)), Instant::now());
        let mut due = self.clock.advance(elapsed, rate);
        while due > 0 && !self.paused && start.elapsed() < CATCH_UP {
            self.step(world, schedule)?;
            due -= 1;
        }
        match self.paused || due > 0 {
            true => _ = world.remove_resource::<Interpolation>(),
            false => _ = world.insert_resource(self.clock),
        }
        Ok(())
    }

    /// Runs a new tick with the waiting input. Any later ticks are forgotten.
    ///
    /// If a system fails or panics after an [`edit`](Self::edit), that is not returned: the tick is undone, and it pauses
    /// with a [`failure`](Self::failure), so that the edit can be put right.
    pub fn step(&mut self, world: &mut World, schedule: &mut Schedule) -> Result {
        if self.last.is_some_and(|last| self.tick >= last) {
            return Ok(());
        }
        self.branch(world);
        if let (false, Ok(stale)) =
            (std::mem::replace(&mut self.live, true), world.resource::<Input>())
        {
            let releases = stale.all_held().iter().map(|&button| InputEvent::Released(button));
            self.waiting.splice(
                ..0,
                stale.pointer().map(|_| InputEvent::Moved(None)).into_iter().chain(releases),
            );
        }
        self.recording.record(self.tick, self.waiting.drain(..));
        let start = Instant::now();
        self.failure = match panic::catch_unwind(AssertUnwindSafe(|| self.run(world, schedule))) {
            Ok(result) => result.err(),
            Err(panic) if self.edited => Some(swathe::Error::System {
                system: "Schedule::run".into(),
                cause: swathe::Cause::new(
                    panic.downcast_ref::<String>().map_or("a panic", |text| text),
                ),
            }),
            Err(panic) => panic::resume_unwind(panic),
        };
        match &self.failure {
            Some(error) if !self.edited => return Err(error.clone()),
            Some(_) => {
                self.paused = true;
                return self.replay(self.tick, true, world, schedule);
            }
            None => self.times.push(start.elapsed()),
        }
        let on_gpu = world.resource::<Gpu>().is_ok_and(|gpu| gpu.bytes_moved()[0] > 0);
        if self.tick.is_multiple_of(if on_gpu { TICKS_PER_FETCH } else { TICKS_PER_SNAPSHOT }) {
            self.keep(world);
        }
        Ok(())
    }

    /// Goes to a tick, or as near to it as it can [`reach`](Self::reach).
    pub fn seek(&mut self, tick: u64, world: &mut World, schedule: &mut Schedule) -> Result {
        self.replay(tick.clamp(*self.reach().start(), *self.reach().end()), false, world, schedule)
    }

    /// Makes an edit, which is made again whenever this tick is passed. Unless it is to what is transient, later
    /// ticks are forgotten.
    pub fn edit(&mut self, edit: Edit, world: &mut World) -> Result {
        let named = |descriptor: &&swathe::component::Descriptor| {
            descriptor.name() == edit.name || descriptor.type_name().to_string() == edit.name
        };
        let descriptors = edit
            .entity
            .map_or_else(|| Ok(world.resources()), |entity| world.components_of(entity))?;
        if descriptors.into_iter().find(named).is_some_and(|descriptor| descriptor.is_transient()) {
            return edit.apply(world);
        }
        self.begin(world);
        edit.apply(world)?;
        self.branch(world);
        self.edits.push_back((self.tick, edit));
        self.edited = true;
        Ok(())
    }

    /// Follows a change to the world that it cannot replay, such as a load. It forgets every other tick, and the next
    /// one lets go of the keys that the world has down.
    pub fn start_anew(&mut self) {
        self.times.truncate(self.tick as usize);
        self.snapshots.clear();
        self.edits.clear();
        (self.live, self.refusal) = (false, None);
    }

    /// Makes the present tick anew from a snapshot, for a world that has lost values. Returns whether there was a snapshot.
    pub(crate) fn recover(&mut self, world: &mut World, schedule: &mut Schedule) -> Result<bool> {
        (self.failure, self.refusal) = (None, None);
        self.replay(self.tick, true, world, schedule)?;
        Ok(!self.snapshots.is_empty())
    }

    fn begin(&mut self, world: &World) {
        if self.snapshots.is_empty() && self.refusal.is_none() {
            self.keep(world);
        }
    }

    fn branch(&mut self, world: &World) {
        self.begin(world);
        self.times.truncate(self.tick as usize);
        self.snapshots.truncate(self.snapshots.partition_point(|kept| kept.0 <= self.tick));
        self.edits.truncate(self.edits.partition_point(|edit| edit.0 <= self.tick));
    }

    fn keep(&mut self, world: &World) {
        if self.forgetful {
            return self.snapshots.clear();
        }
        // The new one is likely to be as large as the last, so room is made first, and the memory is used again.
        let likely = self.snapshots.back().map_or(0, |last| last.2);
        let mut snapshot = self.make_room(likely).unwrap_or_default();
        self.refusal = world.snapshot_into(&mut snapshot).err();
        if self.refusal.is_none() {
            let bytes = snapshot.bytes();
            self.make_room(bytes);
            self.snapshots.push_back((self.tick, snapshot, bytes));
        }
        let first = *self.reach().start();
        self.edits.drain(..self.edits.partition_point(|edit| edit.0 < first));
    }

    /// Forgets the oldest snapshots, all but one if need be, so that another fits. Returns the last of those.
    fn make_room(&mut self, needed: usize) -> Option<Snapshot> {
        let (mut total, mut spare) = (self.bytes() + needed, None);
        while self.snapshots.len() >= if total > MEMORY { 2 } else { MAX_SNAPSHOTS } {
            let (_, snapshot, bytes) = self.snapshots.pop_front()?;
            (total, spare) = (total - bytes, Some(snapshot));
        }
        spare
    }

    fn run(&mut self, world: &mut World, schedule: &mut Schedule) -> Result {
        if let Ok(lines) = world.resource_mut::<Lines>() {
            lines.segments.clear();
        }
        input::feed(world, self.recording.events(self.tick));
        schedule.run(world).map(|()| self.tick += 1)
    }

    fn redo_edits(&self, world: &mut World) -> Result {
        self.edits
            .iter()
            .filter(|edit| edit.0 == self.tick)
            .try_for_each(|edit| edit.1.apply(world))
    }

    /// `spoilt` says that the world is not as it was at `self.tick`.
    fn replay(
        &mut self,
        tick: u64,
        spoilt: bool,
        world: &mut World,
        schedule: &mut Schedule,
    ) -> Result {
        let Some((start, snapshot, _)) = self.snapshots.iter().rfind(|kept| kept.0 <= tick) else {
            return Ok(());
        };
        if spoilt || !(*start..=tick).contains(&self.tick) {
            world.restore(snapshot)?;
            (self.tick, self.live) = (*start, false);
            self.redo_edits(world)?;
            self.waiting.clear();
        }
        while self.tick < tick {
            self.run(world, schedule)?;
            self.redo_edits(world)?;
        }
        Ok(())
    }
}
