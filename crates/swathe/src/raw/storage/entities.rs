//! Hands out entity ids, and knows the row of each.
//!
//! A slot's generation goes up each time it is freed, so an old id never names a new entity. A slot
//! whose generations run out is retired. The order of the free list is world state: the same
//! operations hand out the same ids.

use std::marker::PhantomData;

use super::grown;
use crate::raw::cpu::prefetch_line;
use crate::{Entity, Error, Executor, Result};

/// The table of a slot with no entity, and the end of the free list.
const NONE: u32 = u32::MAX;

/// The first generation in a prefab.
pub const APART: u32 = 0xf000_0000;

#[derive(Clone, Copy)]
pub struct Location {
    pub table: u32,
    pub row: u32,
}

#[derive(Clone, Copy)]
struct Slot {
    generation: u32,
    /// In a free slot, the table is `NONE` and the row is the next free slot.
    location: Location,
}

pub struct Entities {
    slots: Vec<Slot>,
    next_free: u32,
    free: usize,
    alive: usize,
    /// No slot has this index or a higher one, which keeps [`Entity::NULL`] dead.
    limit: usize,
    /// The generation of a new slot.
    first_generation: u32,
    /// Goes up with every change.
    pub(super) edits: u64,
}

impl Default for Entities {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            next_free: NONE,
            free: 0,
            alive: 0,
            limit: NONE as usize,
            first_generation: 1,
            edits: 0,
        }
    }
}

impl Entities {
    /// Returns the bytes that it copied.
    pub(super) fn copy_from(&mut self, other: &Self, executor: &Executor) -> usize {
        executor.copy(&other.slots, &mut self.slots);
        *self = Self { slots: std::mem::take(&mut self.slots), ..*other };
        size_of_val(&self.slots[..])
    }

    /// Gives new slots generations that no ordinary world reaches.
    pub(super) fn set_apart(&mut self) {
        self.first_generation = APART;
    }

    /// The number of living entities.
    pub fn len(&self) -> usize {
        self.alive
    }

    /// Ids of which none is alive, and that will be given out in this order. Other slots are retired. Fails with
    /// an id that has no slot or no generation, or that shares a slot.
    pub fn with_free_list<'a>(
        slots: usize,
        order: impl DoubleEndedIterator<Item = &'a [Entity]>,
    ) -> Result<Self, Entity> {
        let retired = Slot { generation: 0, location: Location { table: NONE, row: NONE } };
        let (mut slots, mut next_free, mut free) =
            (vec![retired; slots.min(NONE as usize)], NONE, 0);
        for list in order.rev() {
            for &entity in list.iter().rev() {
                let slot = slots
                    .get_mut(entity.index() as usize)
                    .filter(|slot| slot.generation == 0 && entity.generation() > 0)
                    .ok_or(entity)?;
                (slot.generation, slot.location.row, next_free) =
                    (entity.generation(), next_free, entity.index());
            }
            free += list.len();
        }
        Ok(Self { slots, next_free, free, ..Self::default() })
    }

    /// The number of slots that have ever been used.
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// The ids that are waiting to be reused, next first.
    pub fn free(&self) -> impl ExactSizeIterator<Item = Entity> {
        let mut cursor = IdCursor::default();
        (0..self.free).map(move |_| self.peek(&mut cursor).unwrap_or_default())
    }

    /// How many more ids can be handed out.
    #[inline]
    pub fn available(&self) -> usize {
        self.free + (self.limit - self.slots.len())
    }

    /// Makes sure that the next `count` calls of `allocate` succeed.
    #[inline]
    pub(in crate::raw) fn reserve(&mut self, count: usize) -> Result {
        if count > self.available() {
            return Err(Error::TooManyEntities);
        }
        let (len, capacity) = (self.slots.len(), self.slots.capacity());
        let needed = len + count.saturating_sub(self.free);
        if needed > capacity {
            self.slots.reserve_exact(grown(capacity, needed) - len);
        }
        Ok(())
    }

    /// Follows `reserve`.
    #[inline]
    pub(super) fn allocate(&mut self, location: Location) -> Entity {
        self.alive += 1;
        self.edits += 1;
        let index = self.next_free;
        if let Some(slot) = self.slots.get_mut(index as usize) {
            self.next_free = std::mem::replace(&mut slot.location, location).row;
            self.free -= 1;
            return Entity::new(index, slot.generation);
        }
        self.slots.push(Slot { generation: self.first_generation, location });
        Entity::new(self.slots.len() as u32 - 1, self.first_generation)
    }

    /// Pushes `count` ids on the id column of `table`, as `allocate` would. Follows `reserve`.
    pub(super) fn allocate_rows(&mut self, table: u32, entities: &mut Vec<Entity>, count: usize) {
        let reused = count.min(self.free);
        let (slots, mut next, first) = (&mut self.slots[..], self.next_free, entities.len());
        entities.extend((first..first + reused).map(|row| {
            let (index, slot) = (next, &mut slots[next as usize]);
            next = std::mem::replace(&mut slot.location, Location { table, row: row as u32 }).row;
            Entity::new(index, slot.generation)
        }));
        (self.next_free, self.free, self.alive) = (next, self.free - reused, self.alive + reused);
        let fresh = 0..(count - reused) as u32;
        let (index, row) = (self.slots.len() as u32, entities.len() as u32);
        let generation = self.first_generation;
        let slot = |i| Slot { generation, location: Location { table, row: row + i } };
        self.alive += fresh.len();
        self.edits += 1;
        self.slots.extend(fresh.clone().map(slot));
        entities.extend(fresh.map(|i| Entity::new(index + i, generation)));
    }

    /// The id that `allocate` will give after those that `cursor` has passed, if nothing else
    /// happens first.
    #[inline]
    pub fn peek(&self, cursor: &mut IdCursor) -> Option<Entity> {
        let index = cursor.next_free.unwrap_or(self.next_free);
        if let Some(slot) = self.slots.get(index as usize) {
            cursor.next_free = Some(slot.location.row);
            return Some(Entity::new(index, slot.generation));
        }
        let index = Some(self.slots.len() + cursor.fresh).filter(|&index| index < self.limit)?;
        cursor.fresh += 1;
        Some(Entity::new(index as u32, self.first_generation))
    }

    /// Takes a living entity.
    #[inline]
    pub(in crate::raw) fn release(&mut self, entity: Entity) {
        let slot = &mut self.slots[entity.index() as usize];
        slot.location = Location { table: NONE, row: self.next_free };
        self.alive -= 1;
        self.edits += 1;
        if let Some(generation) = slot.generation.checked_add(1) {
            slot.generation = generation;
            self.next_free = entity.index();
            self.free += 1;
        }
    }

    /// The table and the row of an entity, if it is alive.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Option<Location> {
        self.finder().locate_or_free(entity).filter(|location| location.table != NONE)
    }

    /// Prefetches an entity's slot.
    #[inline(always)]
    pub(in crate::raw) fn prefetch(&self, entity: Entity) {
        prefetch_line(self.slots.as_ptr().wrapping_add(entity.index() as usize).addr());
    }

    /// What a loop of look-ups needs.
    #[inline(always)]
    pub fn finder(&self) -> Finder<'_> {
        Finder(&self.slots)
    }

    /// Takes a living entity.
    #[inline]
    pub(super) fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index() as usize].location = location;
        self.edits += 1;
    }

    /// For moving the entities of one table to other rows of it, on several threads.
    #[inline]
    pub(super) fn row_writer(&mut self) -> RowWriter<'_> {
        self.edits += 1;
        RowWriter(self.slots.as_mut_ptr(), PhantomData)
    }

    /// Dead slots stay, because their generations keep old ids dead.
    pub(super) fn shrink(&mut self) {
        self.slots.shrink_to_fit();
    }
}

pub(super) struct RowWriter<'a>(*mut Slot, PhantomData<&'a mut [Slot]>);

// SAFETY: the callers of `set` and `renew` keep to different slots.
unsafe impl Sync for RowWriter<'_> {}

impl RowWriter<'_> {
    /// # Safety
    /// The entity is alive, and no other thread sets its row meanwhile.
    #[inline(always)]
    pub unsafe fn set(&self, entity: Entity, row: u32) {
        // SAFETY: a living entity has a slot, and the slots are borrowed.
        unsafe { (*self.0.add(entity.index() as usize)).location.row = row };
    }

    /// Ends an entity, and returns the next id of its slot, which is in `row` of the same table.
    ///
    /// # Safety
    /// As for `set`, and its generation is not the last.
    #[inline(always)]
    pub unsafe fn renew(&self, entity: Entity, row: u32) -> Entity {
        // SAFETY: as in `set`.
        let slot = unsafe { &mut *self.0.add(entity.index() as usize) };
        (slot.generation, slot.location.row) = (entity.generation() + 1, row);
        Entity::new(entity.index(), slot.generation)
    }
}

/// A place in the series of ids that are still to be handed out. The default is its start.
#[derive(Clone, Copy, Default)]
pub struct IdCursor {
    next_free: Option<u32>,
    fresh: usize,
}

/// The slots by value, so that a loop of look-ups keeps them in registers.
#[derive(Clone, Copy)]
pub struct Finder<'a>(&'a [Slot]);

impl Finder<'_> {
    /// Like [`Entities::locate`], but a made-up id of a free slot gives a table that is out of range.
    /// That saves a branch for a caller who checks the range anyway.
    #[inline(always)]
    pub fn locate_or_free(self, entity: Entity) -> Option<Location> {
        let slot = self.0.get(entity.index() as usize)?;
        (slot.generation == entity.generation()).then_some(slot.location)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Component, Entity, Error, World};

    #[derive(Component)]
    struct Mark;

    #[test]
    fn a_slot_out_of_generations_is_retired_and_no_old_id_revives() {
        let mut world = World::new();
        let mut dead = vec![world.spawn(Mark)];
        world.despawn(dead[0]).unwrap();
        world.store.ids.slots[0].generation = u32::MAX - 2;
        for _ in 0..8 {
            let entity = world.spawn(Mark);
            assert!(!dead.contains(&entity) && dead.iter().all(|&old| !world.contains(old)));
            world.despawn(entity).unwrap();
            dead.push(entity);
        }
        let slots: Vec<_> = dead.iter().map(|entity| entity.index()).collect();
        assert_eq!(slots, [0, 0, 0, 0, 1, 1, 1, 1, 1]);
        assert!(dead.iter().all(|&old| world.query::<&Mark>().get(old).is_err()));
    }

    #[test]
    fn a_run_of_replaces_retires_a_slot_that_is_out_of_generations() {
        let mut world = World::new();
        world.store.ids.first_generation = u32::MAX - 1;
        world.spawn_batch((0..2000).map(|_| Mark));
        let mut dead = std::collections::HashSet::new();
        for _ in 0..3 {
            let all: Vec<_> = world.query::<Entity>().iter().collect();
            assert!(all.len() == 2000 && all.iter().all(|&entity| dead.insert(entity)));
            let renew = move |mut commands: crate::ParCommands| {
                all.iter().for_each(|&entity| commands.replace(entity, Mark))
            };
            world.run(renew).unwrap();
            assert!(dead.iter().all(|&old| !world.contains(old)));
        }
    }

    #[test]
    fn running_out_of_slots_is_a_clean_error() {
        let mut world = World::new();
        assert_eq!(world.store.ids.limit, Entity::NULL.index() as usize);
        world.store.ids.limit = 5;
        let first = world.spawn(Mark);
        let batch = world.try_spawn_batch((0..9).map(|_| Mark));
        assert_eq!(batch, Err(Error::TooManyEntities));
        assert_eq!(world.try_spawn(Mark), Err(Error::TooManyEntities));
        assert_eq!((world.len(), world.query::<&Mark>().iter().count()), (5, 5));

        world.despawn(first).unwrap();
        assert_ne!(world.spawn(Mark), first);
    }
}
