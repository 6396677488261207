//! User code that panics leaves the world consistent.

use swathe::prelude::*;

use crate::common::*;

#[test]
fn an_overwritten_value_that_panics_is_dropped_once() {
    let (mut world, census) = (World::new(), Census::default());
    let entity = world.spawn((census.bomb(), A(1)));
    panic_message(|| world.insert(entity, (census.value(7), B(2))));
    assert_eq!((*world.get::<Counted>(entity).unwrap().heap, census.alive()), (7, 1));
    assert_consistent(&mut world);
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_despawn_that_panics_has_taken_effect() {
    let (mut world, census) = (World::new(), Census::default());
    let bomb = world.spawn((census.bomb(), B(0)));
    let other = world.spawn((census.value(1), B(1)));
    panic_message(|| world.despawn(bomb));
    let new = world.spawn((census.value(2), B(2)));
    assert!(!world.contains(bomb));
    assert_consistent(&mut world);
    for (entity, expected) in [(other, 1), (new, 2)] {
        let (counted, b): (Counted, B) = world.remove(entity).unwrap();
        assert_eq!((*counted.heap, b.0), (expected, expected));
    }
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_sparse_value_that_panics_is_dropped_once_by_an_overwrite_or_a_despawn() {
    #[derive(Component)]
    #[component(sparse)]
    struct Rare(Counted);

    let (mut world, census) = (World::new(), Census::default());
    let [doomed, overwritten] = [0, 1].map(|n| world.spawn((Rare(census.bomb()), A(n))));
    panic_message(|| world.insert(overwritten, (Rare(census.value(1)), Tag)));
    panic_message(|| world.despawn(doomed));
    let new = world.spawn((Rare(census.value(2)), A(2)));
    assert!(!world.contains(doomed) && census.alive() == 2);
    assert_consistent(&mut world);
    for (entity, expected) in [(overwritten, 1), (new, 2)] {
        let (rare, a): (Rare, A) = world.remove(entity).unwrap();
        assert_eq!((*rare.0.heap, a.0), (expected, expected));
    }
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_clone_that_panics_in_a_new_snapshot_or_a_cloned_entity_leaves_no_copy() {
    for fuse in 0..5 {
        let (mut world, census) = (World::new(), Census::default());
        let root = world.spawn(census.value(0));
        world.spawn_batch((1..5).map(|n| (census.value(n), ChildOf(root))));
        census.panic_after_clones(fuse);
        assert_eq!(panic_message(|| world.snapshot()), "the clone failed");
        census.panic_after_clones(fuse);
        assert_eq!(panic_message(|| world.clone_entity(root)), "the clone failed");
        assert_eq!((world.len(), census.alive()), (5, 5));
        assert_consistent(&mut world);
        drop(world);
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_clear_that_panics_drops_nothing_twice() {
    let (mut world, census) = (World::new(), Census::default());
    world.spawn_batch([census.value(0), census.bomb()]);
    world.spawn((census.value(0), Tag));
    world.spawn((census.value(0), A(0)));
    panic_message(|| world.clear());
    assert_consistent(&mut world);
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_batch_whose_iterator_panics_keeps_what_it_yielded() {
    let (mut world, census) = (World::new(), Census::default());
    let values = (0..1000).map(|n| if n == 300 { panic!("no") } else { (census.value(n), B(n)) });
    panic_message(|| world.spawn_batch(values).len());
    assert!(world.query::<&B>().iter().map(|b| b.0).eq(0..300));
    assert_consistent(&mut world);
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_kernel_that_panics_within_a_block_reaches_the_caller() {
    #[kernel]
    fn fragile(a: &A, b: &mut B) {
        assert!(a.0 % 20_000 != 10_100, "row {}", a.0);
        b.0 += 1;
    }

    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..60_000).map(|n| (A(n), B(n))));
        assert!(panic_message(|| world.run(fragile)).contains("row 10100"));
        let steps: Vec<_> = world.query::<(&A, &B)>().iter().map(|(a, b)| b.0 - a.0).collect();
        assert!(steps[..10_100].iter().all(|&step| step == 1) && steps[10_100] == 0);
        assert!(steps.iter().all(|&step| step <= 1));
    }
}
