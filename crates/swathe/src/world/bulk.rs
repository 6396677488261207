//! Changes to every entity that passes a filter.
//!
//! Where nothing has to react to single entities, these move whole columns. Either way the entities
//! end up in the same order.

use super::World;
use crate::raw::query::{Filtered, Iter, MASKED, QueryFilter, QueryKey};
use crate::raw::storage::Parts;
use crate::{Bundle, Entity, Error, Name, Result};

impl World {
    fn matching_tables<F: QueryFilter + 'static>(&mut self) -> Result<Vec<u32>> {
        Ok(QueryKey::<Filtered<(), F>>::new(&mut self.store)?.view(&mut self.store)?.tables())
    }

    fn matching<F: QueryFilter + 'static>(&mut self) -> Result<Vec<Entity>> {
        let view = QueryKey::<Filtered<Entity, F>>::new(&mut self.store)?.view(&mut self.store)?;
        if view.watches() {
            return Err(Error::NoLastRun { filter: Name::of::<F>() });
        }
        Ok(Iter::new(view).collect())
    }

    fn goes_by_table<F: QueryFilter, B: Bundle>(&mut self) -> Result<bool> {
        Ok(F::TRAITS & MASKED == 0 && !B::Parts::SPARSE && !self.is_watched::<B>()?)
    }

    /// Inserts a clone of `bundle` into each entity that passes `F`. If a link is refused, that is the
    /// end of it, and the entities before keep theirs.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Enemy;
    /// #[derive(Component, Clone)]
    /// struct Frozen(f32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|_| Enemy));
    /// world.insert_all::<With<Enemy>>(Frozen(2.0))?;
    /// world.remove_all::<(), Enemy>()?;
    /// world.despawn_all::<With<Frozen>>()?;
    /// assert!(world.is_empty());
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn insert_all<F: QueryFilter + 'static>(&mut self, bundle: impl Bundle + Clone) -> Result {
        self.insert_clones::<F, _>(&bundle)
    }

    fn insert_clones<F: QueryFilter + 'static, B: Bundle + Clone>(&mut self, bundle: &B) -> Result {
        if !self.goes_by_table::<F, B>()? {
            let mut entities = self.matching::<F>()?.into_iter();
            return entities.try_for_each(|entity| {
                if self.contains(entity) { self.insert(entity, bundle.clone()) } else { Ok(()) }
            });
        }
        self.matching_tables::<F>()?
            .into_iter()
            .try_for_each(|table| self.store.insert_all(table, bundle))
    }

    /// Removes the bundle `B` from each entity that passes `F` and has all of it.
    pub fn remove_all<F: QueryFilter + 'static, B: Bundle>(&mut self) -> Result {
        let lacking = |result: Result| match result {
            Err(Error::MissingComponent { .. } | Error::NoSuchEntity { .. }) => Ok(()),
            other => other,
        };
        if !self.goes_by_table::<F, B>()? {
            return self
                .matching::<F>()?
                .into_iter()
                .try_for_each(|entity| lacking(self.remove::<B>(entity).map(drop)));
        }
        self.matching_tables::<F>()?
            .into_iter()
            .try_for_each(|table| lacking(self.store.remove_all::<B>(table)))
    }

    /// Despawns each entity that passes `F`, as [`despawn`](Self::despawn) does. If one is refused, all stay.
    pub fn despawn_all<F: QueryFilter + 'static>(&mut self) -> Result {
        let tables = self.matching_tables::<F>()?;
        if F::TRAITS & MASKED != 0 || self.watches_tables(&tables)? {
            let entities = self.matching::<F>()?;
            return self.despawn_reacting(&entities);
        }
        tables.into_iter().rev().for_each(|table| self.store.clear_table(table));
        Ok(())
    }
}
