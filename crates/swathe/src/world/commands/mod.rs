//! Changes to the structure of a world that are queued now and made later.

mod deferred;
mod kinds;
mod queue;

pub use deferred::*;
pub use kinds::*;
pub use queue::*;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Prefab, World};
use crate::raw::storage::Entities;
use crate::raw::types::Relationship;
use crate::{Bundle, Entity, Error, Event, Resource, Result};

/// Commands from a kernel or a parallel loop. Their spawns get ids when they are applied.
///
/// They are applied as [`Commands`] are, in the order of the rows that queued them, whatever thread
/// those ran on. A plain system can take this too, and then runs beside others that spawn.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Fuse(u32);
/// #[derive(Component)]
/// struct Spark;
///
/// #[kernel]
/// fn burn(entity: Entity, fuse: &mut Fuse, mut commands: ParCommands) {
///     fuse.0 -= 1;
///     if fuse.0 == 0 {
///         commands.despawn(entity);
///         commands.spawn(Spark);
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Fuse(1), Fuse(2)]);
/// world.run(burn)?;
/// assert_eq!((world.query::<&Fuse>().len(), world.query::<&Spark>().len()), (1, 1));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct ParCommands<'a>(pub(crate) &'a mut Queue);

impl ParCommands<'_> {
    /// Queues a [`World::spawn`].
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) {
        self.0.push(Spawn(bundle));
    }

    /// Queues the spawn of up to 6 entities that refer to one another. `bundles` gets their ids.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Twin(Entity);
    ///
    /// let mut world = World::new();
    /// world.run(|mut commands: ParCommands| commands.spawn_linked(|[a, b]| (Twin(b), Twin(a))))?;
    /// assert!(world.query::<(Entity, &Twin)>().iter().all(|(me, twin)| twin.0 != me));
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn spawn_linked<const N: usize, B: Bundles<N>>(
        &mut self,
        bundles: impl FnOnce([Entity; N]) -> B + Send + Sync + 'static,
    ) {
        self.queue(move |world| {
            let mut entities = [Entity::NULL; N];
            entities.copy_from_slice(world.try_spawn_batch([(); N])?);
            bundles(entities).insert(world, entities).inspect_err(|_| {
                entities.into_iter().for_each(|entity| _ = world.despawn(entity));
            })
        });
    }

    /// Queues a [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.0.push(Despawn(entity));
    }

    /// Queues a [`spawn`](Self::spawn) of `bundle`, and then a [`despawn`](Self::despawn) of `entity`. If the two have the
    /// same components, it is faster than those, since the new one is written straight over the old. A long run of
    /// these, in the order of the rows, is applied on every thread.
    #[inline]
    pub fn replace(&mut self, entity: Entity, bundle: impl Bundle) {
        self.0.push(Replace(entity, bundle));
    }

    /// Queues a [`World::insert`].
    #[inline]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.0.push(Insert(entity, bundle));
    }

    /// Queues a [`World::remove`]. If the entity has nothing of the bundle by then, it does nothing.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.0.push(Remove::<B>(entity, PhantomData));
    }

    /// Queues a [`World::trigger`].
    pub fn trigger(&mut self, entity: Entity, event: impl Event) {
        self.queue(move |world| world.call_observers(entity, event));
    }

    /// Queues a [`World::link`]. If either entity is dead by then, it does nothing.
    pub fn link<R: Relationship>(&mut self, source: Entity, target: Entity) {
        self.queue(move |world| {
            world.store.locate(target, "link")?;
            world.link::<R>(source, target)
        });
    }

    /// Queues a [`World::unlink`].
    pub fn unlink<R: Relationship>(&mut self, source: Entity, target: Entity) {
        self.queue(move |world| world.unlink::<R>(source, target).map(drop));
    }

    /// Queues a [`World::spawn_prefab`].
    pub fn spawn_prefab(&mut self, prefab: &Prefab, overrides: impl Bundle) {
        let prefab = prefab.clone();
        self.queue(move |world| world.spawn_prefab(&prefab, overrides).map(drop));
    }

    /// Queues a [`World::insert_resource`].
    pub fn insert_resource(&mut self, resource: impl Resource) {
        self.queue(move |world| {
            world.insert_resource(resource);
            Ok(())
        });
    }

    /// Queues any other change, such as [`World::instantiate`] or [`World::despawn_all`].
    #[inline]
    pub fn queue(&mut self, command: impl FnOnce(&mut World) -> Result + Send + Sync + 'static) {
        self.0.push(Custom(command));
    }
}

/// Commands from a plain system. They are [`ParCommands`], but `spawn` gives the id at once.
///
/// A schedule applies commands at the end of each stage, before a system that takes the whole
/// world, and before one that is ordered [`after`](crate::schedule::IntoSystems::after) a system
/// with commands. The spawns of `Commands` go first. The rest follow in the order of their systems,
/// and then as they were queued. One whose entity is dead by then does nothing. Any other that fails is
/// an error of [`Schedule::run`](crate::Schedule::run), once the tick is over.
///
/// Ids are given out in order, so two systems that take this never run at the same time.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Rider { horse: Entity }
/// #[derive(Component)]
/// struct Horse { rider: Entity }
///
/// fn mount(mut commands: Commands) {
///     let horse = commands.spawn(());
///     let rider = commands.spawn(Rider { horse });
///     commands.insert(horse, Horse { rider });
/// }
///
/// let mut world = World::new();
/// world.run(mount)?;
/// let horse = world.query::<&Rider>().single()?.horse;
/// assert!(world.has::<Horse>(horse));
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Commands<'a> {
    ids: &'a Entities,
    reserved: &'a mut ReservedSpawns,
    rest: ParCommands<'a>,
}

impl<'a> Commands<'a> {
    #[inline]
    pub(crate) fn new(
        ids: &'a Entities,
        reserved: &'a mut ReservedSpawns,
        rest: ParCommands<'a>,
    ) -> Self {
        Self { ids, reserved, rest }
    }

    /// Queues a [`World::spawn`], and returns the id that the entity will have.
    ///
    /// # Panics
    /// If the world has no slots left.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let Some(entity) = self.ids.peek(&mut self.reserved.next) else {
            Error::TooManyEntities.raise()
        };
        self.reserved.queue.push(ReservedSpawn(bundle));
        self.reserved.count += 1;
        entity
    }

    /// Queues a spawn for each bundle.
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) {
        bundles.into_iter().for_each(|bundle| _ = self.spawn(bundle));
    }
}

impl<'a> Deref for Commands<'a> {
    type Target = ParCommands<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.rest
    }
}

impl DerefMut for Commands<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rest
    }
}
