//! Sends and reads events from outside the systems, and ends a tick, which ages them.

use super::World;
use crate::{Event, Time};

impl World {
    /// Sends an event from outside the systems.
    pub fn send<E: Event>(&mut self, event: E) {
        self.logs.send(&mut self.state, &mut self.store.cells, event);
    }

    /// The events of the tick that ended last, and any since.
    pub fn events<E: Event>(&self) -> &[E] {
        self.logs.recent(&self.store.cells)
    }

    /// Counts a tick in [`Time`], if the world has that, and drops old events.
    /// [`Schedule::run`](crate::Schedule::run) does this; call it if you run systems without one.
    #[inline]
    pub fn end_tick(&mut self) {
        if let Some(time) = self.store.cells.resource_mut::<Time>() {
            time.tick = time.tick.wrapping_add(1);
        }
        self.logs.end_tick(&mut self.state, &mut self.store.cells);
        if let Err(error) = self.state.check_taken_up() {
            self.deferred.unreported.get_or_insert(error);
        }
    }
}
