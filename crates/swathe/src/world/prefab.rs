//! Templates of entities.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{EntityBatch, Outside, World};
use crate::raw::storage::Values;
use crate::{Bundle, Entity, Executor, Result};

/// A template of an entity and those that belong with it.
///
/// It is a small [`World`] of its own, and dereferences to that, so it is built and edited like one.
/// No hook runs in it, and no query of another world sees it. Its ids differ from those of any ordinary
/// world: in each instance they are remapped, and any other id is kept.
///
/// A clone costs nothing until one of the two is edited, and has the same ids: use one to override what differs. That
/// edit panics if a component cannot be copied. Keep prefabs in a `static` or in a transient resource.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Armour(u32);
/// #[derive(Component, Clone)]
/// struct Gun { owner: Entity }
///
/// let mut tank = Prefab::new(Armour(10));
/// let root = tank.root();
/// tank.spawn((Gun { owner: root }, ChildOf(root)));
///
/// let mut heavy = tank.clone();
/// heavy.insert(root, Armour(30))?;
///
/// let mut world = World::new();
/// let tanks = world.instantiate(&heavy, 10_000)?;
/// let gun = world.related::<ChildOf>().sources(tanks[7]).next().unwrap();
/// assert_eq!((world.get::<Gun>(gun)?.owner, world.get::<Armour>(tanks[7])?.0), (tanks[7], 30));
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prefab {
    world: Arc<World>,
    root: Entity,
}

impl Prefab {
    #[inline]
    fn empty_world() -> World {
        let mut world = World::new();
        world.set_executor(Executor::serial());
        world.store.set_ids_apart();
        world.reactions.inert = true;
        world
    }

    /// A prefab whose root has these components. It panics as [`World::spawn`] does.
    #[track_caller]
    pub fn new(root: impl Bundle) -> Self {
        let mut world = Self::empty_world();
        Self { root: world.spawn(root), world: Arc::new(world) }
    }

    /// A prefab of an entity and all that would be despawned with it. Links to others are cut.
    #[inline]
    pub fn from_entity(world: &World, root: Entity) -> Result<Self> {
        let batch = EntityBatch::copy(world, &world.tree(&[root], "copy")?)?.with_visible_ids()?;
        let mut world = Self::empty_world();
        Ok(Self {
            root: world.spawn_entity_batch(batch, 1, Outside::Ordinary)?[0],
            world: Arc::new(world),
        })
    }

    /// The entity whose instances [`World::instantiate`] returns.
    #[inline]
    pub fn root(&self) -> Entity {
        self.root
    }

    #[inline]
    fn copy(&self) -> Result<World> {
        let mut world = Self::empty_world();
        world.restore(&self.snapshot()?)?;
        for (id, descriptor) in self
            .store
            .registry()
            .all()
            .filter(|(_, found)| found.is_transient() && found.copier().is_ok())
        {
            for &entity in self
                .tables()
                .flat_map(|table| table.entities())
                .filter(|&&entity| self.store.has(entity, id))
            {
                let ((rows, row), mut copy) =
                    (self.store.rows(entity, id)?, Values::new(descriptor));
                copy.push_copies(rows, row..row + 1)?;
                world.store.insert_next(entity, &mut copy.feed())?;
            }
        }
        Ok(world)
    }
}

impl Deref for Prefab {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Prefab {
    #[inline]
    fn deref_mut(&mut self) -> &mut World {
        if Arc::get_mut(&mut self.world).is_none() {
            self.world = Arc::new(self.copy().unwrap_or_else(|error| error.raise()));
        }
        Arc::get_mut(&mut self.world).expect("it is not shared")
    }
}

impl World {
    /// Spawns a prefab once, and then inserts `overrides` into its root, which it returns. If those are refused, the
    /// instance stays.
    #[inline]
    pub fn spawn_prefab(&mut self, prefab: &Prefab, overrides: impl Bundle) -> Result<Entity> {
        let root = self.instantiate(prefab, 1)?[0];
        self.insert(root, overrides).map(|()| root)
    }

    /// Spawns every entity of a prefab `count` times, and returns the roots. Observers run once all are there.
    #[inline]
    pub fn instantiate(&mut self, prefab: &Prefab, count: usize) -> Result<Vec<Entity>> {
        let mut members = prefab.tree(&[prefab.root], "instantiate")?;
        if members.len() < prefab.len() {
            let all: Vec<_> = [prefab.root]
                .into_iter()
                .chain(prefab.tables().flat_map(|table| table.entities()).copied())
                .collect();
            members = prefab.tree(&all, "instantiate")?;
        }
        let batch = EntityBatch::copy(prefab, &members)?.with_visible_ids()?;
        let ids =
            self.with_flush(|world| world.spawn_entity_batch(batch, count, Outside::Ordinary))?;
        Ok(ids.into_iter().step_by(members.len()).collect())
    }
}
