//! Hooks and observers: systems that run at once when something happens to an entity.
//!
//! ```
//! use swathe::prelude::*;
//!
//! #[derive(Component)]
//! struct Barrel { coins: u32 }
//! #[derive(Component)]
//! struct Coin;
//! #[derive(Event)]
//! struct Smash;
//!
//! fn smash(on: On<Smash>, mut commands: Commands) {
//!     commands.despawn(on.entity);
//! }
//!
//! fn spill(on: OnRemove<Barrel>, barrels: Query<&Barrel>, mut commands: Commands) -> swathe::Result {
//!     commands.spawn_batch((0..barrels.get(on.entity)?.coins).map(|_| Coin));
//!     Ok(())
//! }
//!
//! let mut world = World::new();
//! world.observe((smash, spill))?;
//! let barrel = world.spawn(Barrel { coins: 3 });
//! world.trigger(barrel, Smash)?;
//! assert_eq!((world.contains(barrel), world.query::<&Coin>().len()), (false, 3));
//! # Ok::<(), swathe::Error>(())
//! ```
//!
//! An observer is a plain system that takes one of these:
//!
//! | Parameter | Runs |
//! | --- | --- |
//! | [`OnAdd<T>`] | After an entity has gained a `T` |
//! | [`OnInsert<T>`] | After every insertion of a `T`, the first too |
//! | [`OnDiscard<T>`] | Before a `T` is replaced or removed |
//! | [`OnRemove<T>`] | Before a `T` is removed, also by a despawn |
//! | [`On<E>`] | For [`World::trigger`](crate::World::trigger) |
//!
//! A hook is an observer that a component brings to every world: `#[component(hooks(spill))]`.
//!
//! For one entity the order is discard, remove, add, insert; within each by the stable names of the
//! components; and then hooks, and observers as they were added. All the observers of an operation run
//! before any of their commands. Those are applied oldest first, before the operation returns, so an
//! event for an entity that an earlier command despawned does nothing. An observer's own error comes out of
//! [`World::trigger`](crate::World::trigger), or else of the [`Schedule::run`](crate::Schedule::run) that is under way or comes next.
//!
//! Observers may set off one another. One operation allows 2²⁰ calls that queue commands, and 16 more
//! for each entity in the world. Past that, the rest is dropped and it fails with
//! [`Error::Runaway`](crate::Error::Runaway).

pub use crate::system::params::{On, OnAdd, OnDiscard, OnInsert, OnRemove};
pub use crate::world::{Declaration, ObserverId, Removed, Requirement};
