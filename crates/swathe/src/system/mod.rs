//! Functions that run over a world, and what they can take as parameters.
//!
//! A plain function runs once for each tick, and takes any [`SystemParam`]. A
//! [`kernel`](macro@crate::kernel) runs once for each entity, and takes any [`KernelParam`].
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Health(f32);
//! #[derive(Resource)]
//! struct Deaths(u32);
//!
//! #[kernel]
//! fn starve(health: &mut Health) {
//!     health.0 -= 1.0;
//! }
//!
//! fn bury(all: Query<(Entity, &Health)>, mut deaths: ResMut<Deaths>, mut commands: Commands) {
//!     for (entity, _) in all.iter().filter(|(_, health)| health.0 <= 0.0) {
//!         commands.despawn(entity);
//!         deaths.0 += 1;
//!     }
//! }
//!
//! let mut world = World::new();
//! world.insert_resource(Deaths(0));
//! world.spawn_batch([Health(1.0), Health(5.0)]);
//! world.run((starve, bury))?;
//! assert_eq!((world.len(), world.resource::<Deaths>()?.0), (1, 1));
//! # Ok::<(), swathe::Error>(())
//! ```

pub(crate) mod device;
mod function;
pub(crate) mod kernel;
pub(crate) mod lanes;
pub(crate) mod params;
mod setup;
pub(crate) mod systems;

pub(crate) use function::*;
pub use function::{Condition, Outcome, pinned};
pub use kernel::KernelParam;
pub(crate) use kernel::*;

pub(crate) use params::*;
pub use params::{Effect, Effects, Local, Reduce, ResOrDefault, Scratch, SystemParam};
pub(crate) use setup::*;
pub(crate) use systems::*;

pub use crate::query::output::{Appender, Output};
