//! Systems that a world runs with no schedule of the caller's: once, or as observers.

use super::Schedule;
use super::observers::add_observers;
use crate::system::IntoSystems;
use crate::world::ObserverId;
use crate::{Result, World};

impl World {
    /// Runs systems once, as an [untimed](Schedule::untimed) schedule. It plans on every call, and no event
    /// waits for the next, so keep a [`Schedule`] for what runs again and again.
    #[track_caller]
    pub fn run<M>(&mut self, systems: impl IntoSystems<M>) -> Result {
        Schedule::once().add(systems).run(self)
    }

    /// Adds [observers](crate::react). They are code and not state: no snapshot or save holds them.
    pub fn observe<M>(&mut self, observers: impl IntoSystems<M>) -> Result<ObserverId> {
        add_observers(self, &observers.into_systems())
    }
}
