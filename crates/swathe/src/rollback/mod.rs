//! Putting a world back exactly, and finding out when two worlds differ.
//!
//! A world's *state* is its entities and their order, the ids that it will give out next, components,
//! relationships, resources, events, and what its systems keep. Left out are what is marked `transient`,
//! the executor, observers, and the list of failed commands.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Height(f32);
//!
//! #[kernel]
//! fn rise(height: &mut Height) {
//!     height.0 += 1.0;
//! }
//!
//! let (mut world, mut schedule) = (World::new(), Schedule::new().add(rise));
//! world.spawn_batch((0..1000).map(|_| Height(0.0)));
//! let before = world.snapshot()?;
//! schedule.run(&mut world)?;
//! let after = world.hash()?;
//!
//! world.restore(&before)?;
//! assert_ne!(world.hash()?, after);
//! schedule.run(&mut world)?;
//! assert_eq!(world.hash()?, after);
//! # Ok::<(), swathe::Error>(())
//! ```

mod diff;
mod hash;
mod history;
mod self_check;
mod world;

pub use history::History;
pub use self_check::SelfCheck;

pub use crate::error::{Desync, Difference};
pub use crate::world::Snapshot;
