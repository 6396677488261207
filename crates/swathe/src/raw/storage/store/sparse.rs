//! Inserts and removes a single sparse component in few steps, and leaves anything unusual to the general way.

use super::Store;
use crate::Entity;
use crate::raw::storage::{ComponentId, ComponentType, Location, Parts, Set, SparseMask, Target};
use crate::raw::types::Row;

/// The usual case of one sparse component, in few steps. Each leaves anything unusual to the caller.
impl Store {
    #[inline(always)]
    fn one_sparse<P: Parts>(&mut self, at: Location) -> Option<(&mut Set, &mut SparseMask, u64)> {
        let ty = P::ONE_SPARSE?();
        let component = match self.recent_sparse {
            Some((recent, component)) if recent == ty.id => component,
            _ => self.remember_sparse(ty)?,
        };
        let now = self.tables.now_mut();
        let masks = self
            .tables
            .tables
            .get_mut(at.table as usize)?
            .masks
            .iter_mut()
            .find(|masks| masks.component == component)?;
        Some((self.tables.sets.get_mut(component.index())?.as_mut()?, masks, now))
    }

    fn remember_sparse(&mut self, ty: ComponentType) -> Option<ComponentId> {
        let component =
            Some(self.registry.find(ty)).filter(|&found| found != ComponentId::UNKNOWN)?;
        self.recent_sparse = Some((ty.id, component));
        Some(component)
    }

    /// Gives the parts back if it has not inserted them. The entity is at `at`.
    #[inline(always)]
    pub(in crate::raw) fn insert_one_sparse<P: Parts>(
        &mut self,
        entity: Entity,
        at: Location,
        parts: P,
    ) -> Option<P> {
        let Some((Set { table, index }, masks, now)) = self.one_sparse::<P>(at) else {
            return Some(parts);
        };
        let row = table.len();
        let Some(entry) = index.get_mut(entity.index() as usize).filter(|_| row < table.capacity)
        else {
            return Some(parts);
        };
        if masks.rows.set(at.row as usize, true) {
            return Some(parts);
        }
        *entry = row as u32;
        let target = Target { column: table.columns[0].data(), occupied: false, row };
        table.touch(row, now);
        // SAFETY: this is the set of the one part, and the row is a spare one.
        unsafe { parts.replace(P::targets(&mut |_| target), Row::new(0)) };
        table.entities.push(entity);
        None
    }

    /// The entity is at `at`.
    #[inline(always)]
    pub(in crate::raw) fn remove_one_sparse<P: Parts>(
        &mut self,
        entity: Entity,
        at: Location,
    ) -> Option<P> {
        let (Set { table, index }, masks, now) = self.one_sparse::<P>(at)?;
        masks.rows.set(at.row as usize, false).then_some(())?;
        let (row, column) = (index[entity.index() as usize] as usize, table.columns[0].data());
        let place = |row| P::targets(&mut |_| Target { column, occupied: false, row });
        let last = table.entities.pop()?;
        // SAFETY: this is the set of the one part, and the entity was marked, so `row` holds its value. The
        // value of the last row, which is no longer counted, moves there.
        unsafe {
            let parts = P::take(place(row), Row::new(0));
            if let Some(entry) = table.entities.get_mut(row) {
                (*entry, index[last.index() as usize]) = (last, row as u32);
                P::take(place(table.len()), Row::new(0)).replace(place(row), Row::new(0));
                table.touch(row, now);
            }
            Some(parts)
        }
    }
}
