//! A table for every combination of some tags, each with one entity.

use swathe::Result;
use swathe::prelude::*;

use crate::Laps;

#[derive(Component, Clone, Copy)]
struct Mask(usize);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Age(u32);

#[derive(Component, Clone, Copy)]
struct Bit<const N: u32>;

#[kernel]
fn age(age: &mut Age) {
    age.0 += 1;
}

#[kernel]
fn age_odd(age: &mut Age, _: With<Bit<0>>) {
    age.0 += 1;
}

/// Only the last tag makes a table, if the lower masks have been spawned.
fn spawn(world: &mut World, mask: usize) -> Result<Entity> {
    let entity = world.spawn((Mask(mask), Age(0)));
    macro_rules! tag {
        ($($bit:literal)+) => {$(
            if mask >> $bit & 1 == 1 {
                world.insert(entity, Bit::<$bit>)?;
            }
        )+};
    }
    tag!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    Ok(entity)
}

fn sum(world: &mut World) -> usize {
    world.query::<&Mask>().iter().map(|mask| mask.0).sum()
}

pub fn run(count: usize, laps: &mut Laps) -> Result {
    let (mut world, total) = (World::new(), count * (count - 1) / 2);
    laps.time("make, with a look-up by query after each", count, || {
        (0..count).try_for_each(|mask| {
            let entity = spawn(&mut world, mask)?;
            world.query::<&Mask>().get(entity).map(|found| assert_eq!(found.0, mask))
        })
    })?;
    laps.time("despawn all", count, || world.clear());
    assert_eq!((world.len(), sum(&mut world)), (0, 0));

    world = World::new();
    let ids: Result<Vec<_>> =
        laps.time("make", count, || (0..count).map(|mask| spawn(&mut world, mask)).collect());
    assert_eq!(world.tables().count(), count);
    assert_eq!(laps.time("query, the first time", count, || sum(&mut world)), total);
    let mut schedule = Schedule::new().add((age, age_odd));
    for _ in 0..10 {
        assert_eq!(laps.time("query", count, || sum(&mut world)), total);
    }
    for _ in 0..10 {
        laps.time("schedule of two kernels", count, || schedule.run(&mut world))?;
    }
    let aged = |mask: usize| 10 + 10 * (mask as u32 & 1);
    assert!(world.query::<(&Mask, &Age)>().iter().all(|(mask, age)| age.0 == aged(mask.0)));

    let hash = laps.time("hash", count, || world.hash())?;
    let snapshot = laps.time("snapshot", count, || world.snapshot())?;
    schedule.run(&mut world)?;
    laps.time("restore", count, || world.restore(&snapshot))?;
    assert_eq!(world.hash()?, hash);

    let ids = ids?;
    laps.time("despawn, one by one", count, || {
        ids[..count - 1].iter().try_for_each(|&id| world.despawn(id))
    })?;
    laps.time("retire the empty ones, in the next tick", count, || schedule.run(&mut world))?;
    for _ in 0..9 {
        laps.time("a whole tick after that", 100, || {
            (0..100).try_for_each(|_| schedule.run(&mut world))
        })?;
    }
    laps.time("shrink", count, || world.shrink());
    assert_eq!((sum(&mut world), world.get::<Age>(ids[count - 1])?.0), (count - 1, 20 + 2 * 901));
    Ok(())
}
