//! The world, and the operations that keep its parts in step.
//!
//! This file has single entities and components, and each other file in the folder adds one kind of operation. A higher
//! layer adds its methods in a `world.rs` of its own: `query`, `schedule`, `rollback` and `files`.

mod bulk;
mod by_name;
mod commands;
mod despawn;
mod events;
mod hooks;
mod lifecycle;
mod links;
mod observers;
mod prefab;
mod resources;
mod snapshot;
mod transfer;

pub use commands::*;
pub use despawn::*;
pub use hooks::*;
pub use observers::*;
pub use prefab::*;
pub use snapshot::*;
pub use transfer::*;

use std::fmt;

use crate::error::or_raise;
use crate::raw::storage::{ComponentType, Parts, Store, Table};
use crate::state::{Locals, Logs, Relations, StateRegistry};
use crate::{Bundle, Component, Entity, Executor, Mut, Ref, Result};

/// Entities, their components, and resources. A program can have any number of worlds.
///
/// If a destructor panics, the operation has already taken effect and the world is consistent.
/// Values that were still to be dropped may leak.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Poisoned;
///
/// let mut world = World::new();
/// let hero = world.spawn(Health(10));
/// world.insert(hero, Poisoned)?;
///
/// world.query_filtered::<&mut Health, With<Poisoned>>().for_each(|health| health.0 -= 1);
/// assert_eq!(*world.get::<Health>(hero)?, Health(9));
///
/// world.despawn(hero)?;
/// assert!(world.is_empty());
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct World {
    pub(crate) store: Store,
    pub(crate) state: StateRegistry,
    pub(crate) relations: Relations,
    pub(crate) executor: Executor,
    pub(crate) locals: Locals,
    pub(crate) logs: Logs,
    pub(crate) deferred: Deferred,
    pub(crate) reactions: Reactions,
    #[cfg(feature = "files")]
    pub(crate) migrations: crate::state::Migrations,
    /// The ids of the latest batch that was spawned one by one.
    spawned: Vec<Entity>,
}

impl Default for World {
    fn default() -> Self {
        let (mut store, executor, locals, logs): (Store, _, _, _) = Default::default();
        Self {
            deferred: Deferred::new(&mut store.cells),
            store,
            state: StateRegistry::default(),
            relations: Relations::default(),
            executor,
            locals,
            logs,
            reactions: Reactions::default(),
            #[cfg(feature = "files")]
            migrations: Default::default(),
            spawned: Vec::new(),
        }
    }
}

impl World {
    /// An empty world with the default [`Executor`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.contains(entity)
    }

    /// Makes an entity with the components of `bundle`.
    ///
    /// # Panics
    /// Where [`try_spawn`](Self::try_spawn) fails.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        or_raise(self.try_spawn(bundle))
    }

    /// Makes an entity. Fails if the bundle holds a type twice, if two types have one stable name,
    /// if a [link](crate::relation) is refused, or if all 2³² − 1 slots are taken.
    #[inline]
    pub fn try_spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        if B::Parts::REACTIVE || self.reactions.observed {
            return self.with_flush(|world| world.spawn_quietly(bundle));
        }
        self.store.spawn::<B>(bundle.into_parts())
    }

    /// Whether a batch of a bundle can go straight into a table.
    #[inline]
    pub(crate) fn spawns_in_bulk<B: Bundle>(&mut self) -> bool {
        !B::Parts::SPARSE
            && !B::Parts::REACTIVE
            && (!self.reactions.observed || self.is_watched::<B>() == Ok(false))
    }

    /// Makes an entity for each bundle, faster than one by one, and returns their ids.
    ///
    /// # Panics
    /// Where [`try_spawn_batch`](Self::try_spawn_batch) fails.
    #[track_caller]
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> &[Entity] {
        or_raise(self.try_spawn_batch(bundles))
    }

    /// Makes an entity for each bundle, and fails as [`try_spawn`](Self::try_spawn) does. If the
    /// slots run out, a link is refused or the iterator panics, the entities made so far stay. Observers
    /// run once all are there.
    pub fn try_spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<&[Entity]> {
        if self.spawns_in_bulk::<B>() {
            return self.store.spawn_batch(bundles.into_iter());
        }
        let mut spawned = std::mem::take(&mut self.spawned);
        spawned.clear();
        self.with_flush(|world| {
            let mut bundles = bundles.into_iter();
            bundles.try_for_each(|bundle| world.spawn_quietly(bundle).map(|id| spawned.push(id)))
        })?;
        self.spawned = spawned;
        Ok(&self.spawned)
    }

    /// Ends an entity and drops its components. The last entity of its table takes its row.
    /// [Relationships](crate::relation) decide what becomes of entities that are linked to it.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result {
        if self.despawns_react() {
            self.despawn_one_reacting(entity)
        } else {
            self.store.despawn(entity)
        }
    }

    /// Adds components to an entity, replacing any that it has of the same types.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result {
        if B::Parts::REACTIVE || self.reactions.observed {
            return self.insert_reacting(entity, bundle);
        }
        self.store.insert::<B>(entity, bundle.into_parts())
    }

    /// Takes components from an entity. If it lacks any of them, none is taken.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        if B::Parts::REACTIVE || B::Parts::TRACKED || self.reactions.observed {
            return self.remove_reacting(entity);
        }
        self.store.remove(entity)
    }

    /// Reads one component of an entity.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>> {
        self.store.get(entity)
    }

    /// Reads and writes one component of an entity.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        self.store.get_mut(entity)
    }

    /// Whether `entity` is alive and has a `T`.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.store.has(entity, self.store.registry().find(ComponentType::of::<T>()))
    }

    /// Despawns every entity. Resources stay, and so does what observers spawn meanwhile.
    ///
    /// # Panics
    /// If observers [run away](crate::Error::Runaway).
    #[track_caller]
    #[inline]
    pub fn clear(&mut self) {
        or_raise(self.despawn_all::<()>());
    }

    /// The present moment, for [`Query::since`](crate::Query::since).
    pub fn version(&self) -> Version {
        Version(self.store.version())
    }

    /// Gives back spare rows and empty tables. Ids and the order of iteration do not change. Each
    /// slot that was ever used keeps 12 bytes, so that its old ids stay dead.
    #[inline]
    pub fn shrink(&mut self) {
        self.store.shrink();
        self.spawned = Vec::new();
    }

    /// The tables that have entities, in the order that queries visit them.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.store.tables()
    }

    /// The sparse sets that have entities and are not transient, each as a table of one component, by name.
    #[inline]
    pub fn sparse_sets(&self) -> impl Iterator<Item = &Table> {
        let [_, sets] = self.store.lasting_tables();
        sets.into_iter()
    }

    /// The threads and vector level that this world's loops use.
    pub fn executor(&self) -> &Executor {
        &self.executor
    }

    /// Changes the threads and the vector level. No result depends on them.
    pub fn set_executor(&mut self, executor: Executor) {
        self.executor = executor;
    }
}

impl fmt::Debug for World {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("World");
        fields.field("entities", &self.len()).field("tables", &self.tables().count()).finish()
    }
}

/// A moment in the life of one world. The default is before everything. See [`Query::since`](crate::Query::since).
#[derive(Clone, Copy, Debug, Default)]
pub struct Version(pub(crate) u64);
