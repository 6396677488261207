//! Applies commands, and gives each [`Commands::spawn`] the id that it reserved.
//!
//! A reserved id is one that the world would give out next. Nothing else spawns or despawns until
//! the reserved spawns have been made, in order, so each gets its id.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use super::{Commands, ParCommands, Queue};
use crate::raw::storage::{Cells, IdCursor};
use crate::world::World;
use crate::{Cause, Entity, Error, Name};

/// The most failures that a world keeps until they are taken.
const KEPT_FAILURES: usize = 1024;

/// A command that could not be carried out. Its payload was dropped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FailedCommand {
    /// The system that queued it, where that is known.
    pub system: Option<Name>,
    /// Why it failed.
    pub error: Error,
}

impl fmt::Display for FailedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.system.iter().try_for_each(|system| write!(f, "from `{system}`: "))?;
        self.error.fmt(f)
    }
}

/// The spawns whose ids have been reserved.
#[derive(Default)]
pub struct ReservedSpawns {
    pub queue: Queue,
    pub next: IdCursor,
    pub count: usize,
}

/// What a world keeps for commands.
#[derive(Default)]
pub struct Deferred {
    /// The cell of the [`ReservedSpawns`].
    pub reserved: usize,
    /// Empty entities that stand in for reserved spawns that failed.
    pub held: BTreeSet<Entity>,
    /// Kept for its memory.
    spare: Queue,
    failed: Vec<FailedCommand>,
    /// The first failure that is a fault, until somebody has been told.
    pub unreported: Option<Error>,
    /// Whether a schedule is running.
    pub running: bool,
}

impl Deferred {
    pub fn new(cells: &mut Cells) -> Self {
        Self { reserved: cells.add("Commands".into()), ..Self::default() }
    }

    pub fn fail(&mut self, system: Option<&Name>, error: Error) {
        if self.unreported.is_none() {
            self.unreported = match (&error, system) {
                (Error::NoSuchEntity { .. }, _) => None,
                (Error::System { .. } | Error::Runaway { .. } | Error::WrongThread { .. }, _)
                | (_, None) => Some(error.clone()),
                (_, Some(system)) => {
                    Some(Error::System { system: system.clone(), cause: Cause::new(error.clone()) })
                }
            };
        }
        if self.failed.len() < KEPT_FAILURES {
            self.failed.push(FailedCommand { system: system.cloned(), error });
        }
    }
}

impl World {
    /// Lends `work` the world to read and commands to change it with, and then applies those.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Follows(Entity);
    ///
    /// let mut world = World::new();
    /// let leader = world.spawn(());
    /// let followers: Vec<_> = world.defer(|world, commands| {
    ///     world.query_ref::<Entity>().iter().map(|entity| commands.spawn(Follows(entity))).collect()
    /// });
    /// assert_eq!(world.get::<Follows>(followers[0])?.0, leader);
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn defer<R>(&mut self, work: impl FnOnce(&World, &mut Commands) -> R) -> R {
        self.with_queue(None, |world, queue| {
            let mut reserved = std::mem::take(world.reserved());
            let result = panic::catch_unwind(AssertUnwindSafe(|| {
                work(
                    world,
                    &mut Commands::new(world.store.ids(), &mut reserved, ParCommands(queue)),
                )
            }));
            *world.reserved() = reserved;
            result.unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    /// Applies what `work` queues. If it panics, that is dropped.
    pub(crate) fn with_queue<R>(
        &mut self,
        system: Option<&Name>,
        work: impl FnOnce(&mut World, &mut Queue) -> R,
    ) -> R {
        let mut queue = std::mem::take(&mut self.deferred.spare);
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(self, &mut queue)));
        let result = result.unwrap_or_else(|payload| {
            self.cancel_reserved();
            panic::resume_unwind(payload)
        });
        self.apply_reserved();
        self.apply_queue(&mut queue, system);
        self.deferred.spare = queue;
        result
    }

    /// The commands and observers that have failed since the last call, oldest first, and at most 1,024.
    ///
    /// [`Schedule::run`](crate::Schedule::run) returns only the first fault, and none that has been taken here. This
    /// has the rest too, and the commands that found their entity dead, which is no fault.
    pub fn take_failed_commands(&mut self) -> Vec<FailedCommand> {
        self.deferred.unreported = None;
        std::mem::take(&mut self.deferred.failed)
    }

    #[inline]
    pub(crate) fn reserved(&mut self) -> &mut ReservedSpawns {
        self.store.cells.get_mut(self.deferred.reserved).or_default()
    }

    pub(crate) fn apply_queue(&mut self, queue: &mut Queue, system: Option<&Name>) {
        if !queue.is_empty() {
            queue.apply(self, &mut |world, error| world.deferred.fail(system, error));
        }
    }

    pub(crate) fn apply_reserved(&mut self) {
        let made = self.with_flush(|world| {
            world.spawn_reserved();
            Ok(())
        });
        made.unwrap_or_else(|error| self.deferred.fail(None, error));
    }

    /// Makes the reserved spawns, and calls no observer.
    pub(crate) fn spawn_reserved(&mut self) {
        if self.reserved().count == 0 {
            return;
        }
        let (ReservedSpawns { mut queue, count, .. }, before) =
            (std::mem::take(self.reserved()), self.len());
        let result = panic::catch_unwind(AssertUnwindSafe(|| self.apply_queue(&mut queue, None)));
        self.hold_ids(count.saturating_sub(self.len() - before));
        self.release_ids();
        self.reserved().queue = queue;
        result.unwrap_or_else(|payload| panic::resume_unwind(payload));
    }

    /// Drops the reserved spawns. Their ids are used up, since they may have been stored.
    pub(crate) fn cancel_reserved(&mut self) {
        let reserved = std::mem::take(self.reserved());
        self.hold_ids(reserved.count);
        self.release_ids();
    }

    pub(super) fn hold_ids(&mut self, count: usize) {
        let held = self.store.spawn_batch(std::iter::repeat_n((), count));
        self.deferred.held.extend(held.unwrap_or_default());
    }

    fn release_ids(&mut self) {
        self.store.despawn_batch(&Vec::from_iter(std::mem::take(&mut self.deferred.held)));
    }
}
