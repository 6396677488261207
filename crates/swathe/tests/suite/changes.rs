//! Sparse components, change detection and indexes.

use swathe::component::BLOCK_ROWS;
use swathe::prelude::*;

use crate::common::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
struct Burning(u32);

#[derive(Component, Clone, Copy, PartialEq)]
#[component(split, tracked)]
struct Heat(u32);

#[test]
fn toggling_a_sparse_component_moves_no_row_and_agrees_with_a_map() {
    #[kernel]
    fn burn(a: &mut A, fire: &mut Burning, mut total: Reduce<u32>) {
        (a.0, fire.0) = (a.0 + 10_000, fire.0 + 1);
        total.add(1);
    }

    for executor in executors() {
        let (mut world, mut random, mut model) = (World::new(), Random::new(1), vec![None; 10_000]);
        world.set_executor(executor.clone());
        let ids = world.spawn_batch((0..10_000).map(A)).to_vec();
        for n in (0..20_000).map(|_| random.below(10_000)).chain(512..1024) {
            match &mut model[n as usize] {
                lit @ Some(_) if !(512..1024).contains(&n) => {
                    assert_eq!(world.remove(ids[n as usize]).ok(), lit.take())
                }
                dark => world.insert(ids[n as usize], *dark.insert(Burning(n))).unwrap(),
            }
        }
        world.run(burn).unwrap();
        let lit = model.iter().flatten().count();
        assert_eq!((world.tables().count(), *world.resource::<u32>().unwrap() as usize), (1, lit));
        let expected = model
            .iter()
            .zip(0..)
            .map(|(fire, n)| fire.map_or((n, None), |_| (n + 10_000, Some(n + 1))));
        assert!(
            world
                .query::<(&A, Option<&Burning>)>()
                .iter()
                .map(|(a, fire)| (a.0, fire.map(|fire| fire.0)))
                .eq(expected)
        );
        assert_eq!(world.query_filtered::<&A, Without<Burning>>().len(), 10_000 - lit);
        assert_eq!(world.query_filtered::<Entity, With<Burning>>().iter().skip(7).len(), lit - 7);
    }
}

#[test]
fn a_sparse_component_keeps_two_writers_apart() {
    let both = |mut hot: Query<&mut B, With<Burning>>,
                mut cold: Query<&mut B, Without<Burning>>| {
        hot.iter_mut()
            .zip(&mut cold)
            .for_each(|(mut hot, mut cold)| std::mem::swap(&mut *hot, &mut *cold));
    };
    let mut world = World::new();
    let (hot, _) = (world.spawn((B(1), Burning(0))), world.spawn(B(2)));
    world.run(both).unwrap();
    assert_eq!(world.get::<B>(hot).unwrap(), B(2));
}

#[test]
fn a_rare_reader_misses_nothing_and_fusion_changes_nothing() {
    #[kernel]
    fn warm(heat: &mut Heat, a: &A, time: Res<Time>) {
        heat.0 += u32::from(u64::from(a.0 % 50) == time.tick);
    }
    #[kernel]
    fn notice(b: &mut B, _: Changed<Heat>) {
        b.0 += 1;
    }
    #[kernel]
    fn own(heat: &mut Heat, _: Changed<Heat>, _: With<Tag>) {
        heat.0 += 100;
    }

    for (executor, fuse) in executors().iter().zip([true, true, false].into_iter().cycle()) {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.insert_resource(Time::default());
        world.spawn_batch((0..5000).map(|n| (A(n), B(0), Heat(0))));
        let tagged = world.spawn((Heat(0), Tag));
        let mut schedule = Schedule::new().add((notice, warm, notice.every(10), own)).fusion(fuse);
        (0..31).for_each(|_| schedule.run(&mut world).unwrap());
        // Both readers see the spawn. The first is a tick late, and the second sees tick 0 with the spawn.
        let seen = |n: u32| 2 + u32::from(n < 30) + u32::from((1..=30).contains(&n));
        assert!(world.query::<(&A, &B)>().iter().all(|(a, b)| b.0 == seen(a.0 % 50)));
        assert_eq!(world.get::<Heat>(tagged).unwrap().0, 100);
    }
}

#[test]
fn a_removal_is_seen_once_by_rare_and_by_frequent_readers() {
    #[derive(Resource, Default)]
    struct Seen([Vec<Entity>; 2]);

    fn read<const READER: usize>(mut removals: EventReader<Removed<Heat>>, mut seen: ResMut<Seen>) {
        assert_eq!(removals.missed(), 0);
        seen.0[READER].extend(removals.read().map(|removed| removed.entity));
    }
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let ids = world.spawn_batch((0..31).map(Heat)).to_vec();
    let mut ticks = Schedule::new().add(read::<0>.every(10));
    let mut frames = Schedule::new().untimed().add(read::<1>);
    for (&id, despawns) in ids.iter().zip([true, false].into_iter().cycle()) {
        if despawns { world.despawn(id) } else { world.remove::<Heat>(id).map(drop) }.unwrap();
        ticks.run(&mut world).unwrap();
        (0..3).for_each(|_| frames.run(&mut world).unwrap());
    }
    assert_eq!(world.resource::<Seen>().unwrap().0, [ids.clone(), ids]);
}

#[test]
fn every_way_to_write_marks_its_block_and_reading_marks_none() {
    let mut world = World::new();
    let ids = world.spawn_batch((0..2000).map(|n| (A(n), B(n)))).to_vec();
    type Write = fn(&mut World, Entity);
    let writes: [(usize, Write); 9] = [
        (0, |world, _| world.query::<(&B, &mut A)>().for_each(|_| ())),
        (BLOCK_ROWS, |world, id| world.get_mut::<B>(id).unwrap().0 = 1),
        (BLOCK_ROWS, |world, id| world.query::<&mut B>().get_mut(id).unwrap().0 = 2),
        (BLOCK_ROWS, |world, id| world.insert(id, B(3)).unwrap()),
        (BLOCK_ROWS, |world, id| world.set_field(id, "B", "0", 4).unwrap()),
        (2000, |world, _| world.query::<&mut B>().iter_mut().for_each(drop)),
        (2000, |world, _| world.query::<&mut B>().par_for_each(|_| ())),
        (2000, |world, _| world.query::<&mut B>().slices_mut().for_each(drop)),
        (BLOCK_ROWS, |world, id| world.despawn(id).unwrap()),
    ];
    for (expected, write) in writes {
        let before = world.version();
        write(&mut world, ids[300]);
        assert_eq!(world.query_filtered::<(), MaybeChanged<B>>().since(before).len(), expected);
    }
}

#[test]
fn an_index_in_a_system_sees_what_an_earlier_kernel_wrote() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(split)]
    struct Cell(u32);

    #[kernel]
    fn shift(cell: &mut Cell) {
        cell.0 = (cell.0 + 1) % 7;
    }
    #[kernel]
    fn crowd(a: &mut A, cells: Index<Cell>) {
        a.0 = a.0 * 1000 + cells.count(&Cell(0)) as u32 % 1000;
    }

    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..3000).map(|n| {
            (
                A(0),
                Cell(if n < 11 {
                    6
                } else if n < 33 {
                    5
                } else {
                    1
                }),
            )
        }));
        let mut schedule = Schedule::new().add((shift, crowd));
        (0..2).for_each(|_| schedule.run(&mut world).unwrap());
        assert!(world.query::<&A>().iter().all(|a| a.0 == 11_022));
    }
}

#[test]
fn empty_tables_give_their_memory_back_and_cached_queries_stay_right() {
    let mut world = World::new();
    for bit in 0..12 {
        world.define(swathe::component::Definition::new(format!("T{bit}"))).unwrap();
    }
    let spawn = |world: &mut World, mask: u32| {
        let tags = (0..12)
            .filter(|bit| mask >> bit & 1 == 1)
            .map(|bit| world.values(&format!("T{bit}"), 1).unwrap());
        let mut lists: Vec<_> = tags.chain(world.values("A", 1)).collect();
        lists.last_mut().unwrap().fill("0", [mask]).unwrap();
        world.spawn_values(lists).unwrap();
    };
    assert!(world.query::<&A>().is_empty());
    for _ in 0..2 {
        (0..4096).for_each(|mask| spawn(&mut world, mask));
        assert_eq!(world.query::<&A>().iter().map(|a| a.0).sum::<u32>(), 4095 * 2048);
        world.clear();
        assert!(world.query::<&A>().is_empty());
        spawn(&mut world, 77);
        assert_eq!(world.query::<&A>().single().unwrap(), A(77));
        world.clear();
    }
}
