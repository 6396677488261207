//! Sorting the rows of tables.

use swathe::prelude::*;

use crate::common::*;

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry(u16),
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
struct Mixed(u8, u16, u64, Mood, bool, Vec3);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, tracked)]
struct Watched(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
struct Rare(u32);

fn mixed(n: u32) -> Mixed {
    let mood = if n.is_multiple_of(2) { Mood::Calm } else { Mood::Angry(n as u16) };
    Mixed(n as u8, n as u16, u64::from(n) << 31, mood, n.is_multiple_of(3), Vec3::splat(n as f32))
}

#[test]
fn a_sort_is_stable_within_each_table_and_every_entity_keeps_all_that_it_had() {
    for (seed, executor) in (0..).zip(executors()) {
        let (mut world, mut random, census) = (World::new(), Random::new(seed), Census::default());
        world.set_executor(executor.clone());
        let (count, keys) =
            ([9000, 700, 257, 1][seed as usize % 4], [5, 100_000, 300][seed as usize % 3]);
        let mut ids = Vec::new();
        for n in 0..count {
            ids.push(world.spawn((
                A(n),
                B(random.below(keys)),
                mixed(n),
                Watched(n),
                census.value(n),
            )));
            n.is_multiple_of(7).then(|| world.insert(ids[n as usize], Rare(n)).unwrap());
            (n % 11 == 3).then(|| world.insert(ids[n as usize], Tag).unwrap());
        }
        let before = world.version();
        ids.iter().step_by(5).for_each(|&id| world.get_mut::<Watched>(id).unwrap().0 += 1);
        let rows = |world: &World| -> Vec<Vec<_>> {
            world.tables().map(|table| table.entities().to_vec()).collect()
        };
        let mut expected = rows(&world);
        expected
            .iter_mut()
            .for_each(|table| table.sort_by_key(|&id| world.get::<B>(id).unwrap().0));

        world.sort_by_key::<&B, _>(|key| key.0).unwrap();
        assert_eq!(rows(&world), expected);
        assert_consistent(&mut world);
        for (n, &id) in (0..).zip(&ids) {
            assert_eq!(
                (*world.get::<A>(id).unwrap(), *world.get::<Mixed>(id).unwrap()),
                (A(n), mixed(n))
            );
            assert_eq!(*world.get::<Counted>(id).unwrap().heap, n);
            assert_eq!(
                world.get::<Rare>(id).ok().map(|rare| rare.0),
                n.is_multiple_of(7).then_some(n)
            );
        }
        let changed = world.query_filtered::<&A, Changed<Watched>>().since(before);
        let mut changed: Vec<_> = changed.iter().map(|a| a.0).collect();
        changed.sort();
        assert!(changed.into_iter().eq((0..count).step_by(5)));
        drop(world);
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn the_order_rolls_back_and_only_the_blocks_that_moved_are_copied() {
    let mut world = World::new();
    let ids = world.spawn_batch((0..10_240).map(|n| (B(n), mixed(n)))).to_vec();
    let (mut snapshot, hash) = (world.snapshot().unwrap(), world.hash().unwrap());
    let whole = snapshot.copied_bytes();
    world.sort_by_key::<&B, _>(|key| key.0).unwrap();
    world.snapshot_into(&mut snapshot).unwrap();
    assert_eq!((snapshot.copied_bytes(), world.hash().unwrap()), (0, hash));

    let mut later = world.snapshot().unwrap();
    world.sort_by_key::<&B, _>(|key| if key.0 == 300 { 310 } else { key.0 }).unwrap();
    world.snapshot_into(&mut later).unwrap();
    assert!(later.copied_bytes() < whole / 3 && world.hash().unwrap() != hash);

    world.sort_by_key::<&B, _>(|key| !key.0).unwrap();
    assert!(world.query::<Entity>().iter().eq(ids.iter().rev().copied()));
    world.restore(&snapshot).unwrap();
    assert!(world.query::<Entity>().iter().eq(ids) && world.hash().unwrap() == hash);
    assert_consistent(&mut world);
}

#[test]
fn a_key_that_panics_moves_nothing() {
    let mut world = World::new();
    world.spawn_batch((0..2000).map(B));
    let hash = world.hash().unwrap();
    let sort =
        || world.sort_by_key::<&B, _>(|key| if key.0 == 1500 { panic!("no key") } else { !key.0 });
    assert_eq!((panic_message(sort), world.hash().unwrap()), ("no key".into(), hash));
}

#[test]
fn a_zipped_list_follows_the_order_of_the_query_whatever_it_leaves_out() {
    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        for n in 0..3000 {
            let id = if n % 4 == 0 { world.spawn((B(n), Tag)) } else { world.spawn(B(n)) };
            (n % 3 > 0).then(|| world.insert(id, Rare(n)).unwrap());
        }
        let mut query = world.query_filtered::<&mut B, With<Rare>>();
        let expected: Vec<_> = query.iter().map(|b| b.0).enumerate().collect();
        let mut list = vec![(0, 0); 2000];
        query.par_zip(&mut list, |b, number, item| *item = (number, b.0));
        assert_eq!(list, expected);
        query.par_enumerate(|b, number| b.0 = number as u32);
        assert!(query.iter().map(|b| b.0).eq(0..2000));
        let message = panic_message(|| query.par_zip(&mut [0; 5], |_, _, _| ()));
        assert_eq!(message, "`par_zip` was given 5 items for 2000 entities");
    }
}

#[test]
fn a_loop_numbers_the_rows_that_its_own_writes_let_through() {
    let mut world = World::new();
    world.spawn_batch((0..1000).map(|_| A(0)));
    let number = |mut all: Query<&mut A, MaybeChanged<A>>| {
        all.par_enumerate(|a, number| a.0 = number as u32)
    };
    let mut schedule = Schedule::new().add(number);
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    assert!(world.query::<&A>().iter().map(|a| a.0).eq(0..1000));
}
