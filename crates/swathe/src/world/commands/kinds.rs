//! The commands themselves. A batch of one kind has the result of applying them one by one.

use std::collections::VecDeque;
use std::collections::vec_deque::Drain;
use std::marker::PhantomData;

use super::{Command, Report};
use crate::raw::storage::Parts;
use crate::world::World;
use crate::{Bundle, Entity, Error, Result};

pub struct Spawn<B>(pub B);

/// Reports each bundle that is not spawned, however they were batched, and returns their number.
fn spawn_in_bulk(
    bundles: impl ExactSizeIterator<Item: Bundle>,
    world: &mut World,
    report: Report,
) -> usize {
    let end = world.len() + bundles.len();
    let Err(error) = world.store.spawn_batch(bundles) else { return 0 };
    let failed = end - world.len();
    (0..failed).for_each(|_| report(world, error.clone()));
    failed
}

impl<B: Bundle> Command for Spawn<B> {
    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        match world.spawns_in_bulk::<B>() {
            true => _ = spawn_in_bulk(batch.map(|spawn| spawn.0), world, report),
            false => {
                each(batch, world, report, |Spawn(bundle), world| world.try_spawn(bundle).map(drop))
            }
        }
    }
}

/// A spawn whose id has been reserved.
pub struct ReservedSpawn<B>(pub B);

impl<B: Bundle> Command for ReservedSpawn<B> {
    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        if !world.spawns_in_bulk::<B>() {
            return each(batch, world, report, |ReservedSpawn(bundle), world| {
                world.spawn_quietly(bundle).map(drop).inspect_err(|_| world.hold_ids(1))
            });
        }
        let failed = spawn_in_bulk(batch.map(|spawn| spawn.0), world, report);
        if failed > 0 {
            world.hold_ids(failed);
        }
    }
}

pub struct Despawn(pub Entity);

impl Command for Despawn {
    const TARGET: Option<fn(&Self) -> Entity> = Some(|despawn| despawn.0);

    fn apply(mut batch: Drain<Self>, world: &mut World, report: Report) {
        let mut ids = [Entity::NULL; 64];
        while batch.len() > 0 {
            let count = ids.iter_mut().zip(&mut batch).map(|(id, despawn)| *id = despawn.0).count();
            let mut left = &ids[..count];
            if world.watches_any(left) {
                left.iter().for_each(|&entity| {
                    _ = world.despawn(entity).map_err(|error| report(world, error))
                });
                continue;
            }
            while let [entity, rest @ ..] = &left[world.store.despawn_batch(left)..] {
                _ = world.store.despawn(*entity).map_err(|error| report(world, error));
                left = rest;
            }
        }
    }
}

pub struct Replace<B>(pub Entity, pub B);

impl<B: Bundle> Command for Replace<B> {
    const TARGET: Option<fn(&Self) -> Entity> = Some(|replace| replace.0);

    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        for Replace(entity, bundle) in batch {
            let quiet = world.spawns_in_bulk::<B>() && !world.watches_any(&[entity]);
            let left = if quiet { world.store.overwrite(entity, bundle) } else { Ok(Some(bundle)) };
            let Some(left) = left.transpose() else { continue };
            _ = left
                .and_then(|bundle| world.try_spawn(bundle))
                .map_err(|error| report(world, error));
            _ = world.despawn(entity).map_err(|error| report(world, error));
        }
    }

    fn apply_in_parallel(queue: &mut VecDeque<Self>, count: usize, world: &mut World) -> usize {
        /// Fewer than this are not worth waking a thread.
        const MANY: usize = 512;
        if count < MANY || world.executor.threads() == 1 || !world.spawns_in_bulk::<B>() {
            return 0;
        }
        // Only those of the first one's table are taken, and it answers for their components.
        if world.watches_any(&[queue[0].0]) {
            return 0;
        }
        let World { store, relations, executor, .. } = world;
        let entities = queue.range(..count).map(|replace| replace.0);
        let unlinked = entities.take_while(|&entity| !relations.is_target(entity));
        let Some(rows) = store.overwritable::<B>(unlinked, executor) else { return 0 };
        let count = rows.len();
        rows.overwrite(queue.drain(..count).map(|replace| replace.1), executor);
        count
    }
}

#[inline]
fn each<C>(
    batch: Drain<C>,
    world: &mut World,
    report: Report,
    run: impl Fn(C, &mut World) -> Result,
) {
    for command in batch {
        if let Err(error) = run(command, world) {
            report(world, error);
        }
    }
}

pub struct Insert<B>(pub Entity, pub B);

impl<B: Bundle> Command for Insert<B> {
    const TARGET: Option<fn(&Self) -> Entity> =
        if B::Parts::DENSE { Some(|insert| insert.0) } else { None };

    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        each(batch, world, report, |Insert(entity, bundle), world| world.insert(entity, bundle));
    }
}

pub struct Remove<B>(pub Entity, pub PhantomData<B>);

impl<B: Bundle> Command for Remove<B> {
    const TARGET: Option<fn(&Self) -> Entity> =
        if B::Parts::DENSE { Some(|remove| remove.0) } else { None };

    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        each(batch, world, report, |Remove(entity, _), world| match world.remove::<B>(entity) {
            // Two systems may well take away the same thing.
            Err(Error::MissingComponent { .. }) if world.lacks_all::<B>(entity) => Ok(()),
            result => result.map(drop),
        });
    }
}

pub struct Custom<F>(pub F);

impl<F: FnOnce(&mut World) -> Result + Send + Sync + 'static> Command for Custom<F> {
    fn apply(batch: Drain<Self>, world: &mut World, report: Report) {
        each(batch, world, report, |Custom(command), world| command(world));
    }
}

/// A tuple of `N` bundles, each for an entity of its own. See [`ParCommands::spawn_linked`](crate::ParCommands::spawn_linked).
pub trait Bundles<const N: usize> {
    #[doc(hidden)]
    fn insert(self, world: &mut World, entities: [Entity; N]) -> Result;
}

macro_rules! bundles {
    ($($B:ident $i:tt),+) => {
        impl<$($B: Bundle),+> Bundles<{ [$($i),+].len() }> for ($($B,)+) {
            fn insert(self, world: &mut World, entities: [Entity; [$($i),+].len()]) -> Result {
                $(world.insert(entities[$i], self.$i)?;)+
                Ok(())
            }
        }
    };
}

for_tuples!(few bundles);
