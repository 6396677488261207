//! Lends one component of one entity, together with everything else in the store.

use std::any::TypeId;

use crate::raw::storage::{Cells, Entities, Store};
use crate::{Component, Entity, Error, Mut, Name, Ref, Result};

/// A store without one value. Nothing here moves a row.
pub struct RestOfStore<'w> {
    store: &'w mut Store,
    lent: (Entity, TypeId),
}

/// Write access to one value of a living entity, and access to everything else.
#[inline]
pub fn split_borrow<T: Component>(
    store: &mut Store,
    entity: Entity,
) -> Result<(Mut<'_, T>, RestOfStore<'_>)> {
    // SAFETY: the row is initialised, and its memory is not within the `Store` itself. All other
    // access goes through the `RestOfStore`, which refuses this value and keeps it in its place.
    let value = unsafe { store.write::<T>(entity)? };
    Ok((value, RestOfStore { store, lent: (entity, TypeId::of::<T>()) }))
}

impl RestOfStore<'_> {
    #[inline]
    fn check<T: Component>(&self, entity: Entity) -> Result {
        match self.lent == (entity, TypeId::of::<T>()) {
            true => Err(Error::InUse { entity, component: Name::of::<T>() }),
            false => Ok(()),
        }
    }

    /// Reads any value but the one that is lent.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Ref<'_, T>> {
        self.check::<T>(entity)?;
        self.store.get(entity)
    }

    /// Writes any value but the one that is lent.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>> {
        self.check::<T>(entity)?;
        self.store.get_mut(entity)
    }

    /// The resources and the rest, for reading.
    pub fn cells(&self) -> &Cells {
        &self.store.cells
    }

    /// The same for writing, with the ids that commands reserve from.
    pub fn ids_and_cells(&mut self) -> (&Entities, &mut Cells) {
        self.store.ids_and_cells()
    }
}
