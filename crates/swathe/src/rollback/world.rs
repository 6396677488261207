//! The world's hash and its comparison with another. Both cover all of the state, and nothing else.

use super::diff::diff;
use super::hash::digest;
use crate::error::Difference;
use crate::{Error, Result, World};

impl World {
    /// A hash of the [state](crate::rollback). It is the same at every thread count and vector level,
    /// whole or split, in debug and release builds, and on x86-64, aarch64 and wasm32.
    ///
    /// A field whose type lacks `Reflect` is refused by name, unless it is `transient`. Which entities count
    /// as changed is not hashed. The hash is for finding desyncs, and does not resist forgery.
    #[inline]
    pub fn hash(&self) -> Result<u64> {
        digest(self).map_err(|error| self.state.all_like(self.store.registry(), error))
    }

    /// Fails for every type that the world knows and that a snapshot, a hash or a save would refuse, even if it has no
    /// value of that type yet. Call it once all types are registered, or all schedules prepared.
    pub fn check_storable(&self) -> Result {
        self.state.check_types(self.store.registry(), |descriptor| {
            let faults = [descriptor.copier().map(drop), descriptor.check_reflected()];
            Error::gather(faults.into_iter().filter_map(Result::err))
        })
    }

    /// Where the [state](crate::rollback) of two worlds differs, in up to `limit` places. Floats are compared
    /// by their bits. It is empty only if their [hashes](Self::hash) are equal, and it fails where that does.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Body { position: Vec2 }
    ///
    /// let (mut mine, mut yours) = (World::new(), World::new());
    /// mine.spawn(Body { position: Vec2::ZERO });
    /// yours.spawn(Body { position: Vec2::Y });
    /// assert_eq!(mine.diff(&yours, 10)?[0].to_string(), "entity 0v1, Body.position.y: 0.0 against 1.0");
    /// # Ok::<(), swathe::Error>(())
    /// ```
    #[inline]
    pub fn diff(&self, other: &World, limit: usize) -> Result<Vec<Difference>> {
        diff(self, other, limit)
    }
}
