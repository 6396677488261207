//! What queries match, through each way of running one.

use std::sync::atomic::{AtomicUsize, Ordering};

use swathe::prelude::*;
use swathe::query::QueryFilter;

use crate::common::*;

#[test]
fn filters_combine() {
    fn found<F: QueryFilter + 'static>(world: &mut World) -> Vec<u32> {
        let mut found: Vec<_> = world.query_filtered::<&A, F>().iter().map(|a| a.0).collect();
        assert_eq!(world.query_ref::<(&A, F)>().len(), found.len());
        found.sort();
        found
    }

    let mut world = World::new();
    world.spawn(A(0));
    world.spawn((A(1), B(0)));
    world.spawn((A(2), Tag));
    world.spawn((A(3), B(0), Tag));
    world.spawn(B(0));
    assert_eq!(found::<With<B>>(&mut world), [1, 3]);
    assert_eq!(found::<(Without<B>, With<Tag>)>(&mut world), [2]);
    assert_eq!(found::<Or<(With<B>, With<Tag>)>>(&mut world), [1, 2, 3]);
    assert_eq!(found::<Or<((With<B>, With<Tag>), Without<B>)>>(&mut world), [0, 2, 3]);
    assert_eq!(found::<Without<Counted>>(&mut world), [0, 1, 2, 3]);
    assert_eq!(world.query::<Option<(&A, &B)>>().iter().flatten().count(), 2);
}

#[test]
fn every_loop_visits_each_row_once_around_the_edges_of_a_block() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);

    #[kernel]
    fn bump(b: &mut B) {
        CALLS.fetch_add(1, Ordering::Relaxed);
        b.0 += 1;
    }

    for executor in executors() {
        for len in [0, 1, 255, 256, 257, 512, 5000] {
            let mut world = World::new();
            world.set_executor(executor.clone());
            world.spawn_batch((0..len).map(B));
            world.run(bump).unwrap();
            let mut query = world.query::<&mut B>();
            query.for_each(|b| _ = bump(b));
            query.par_for_each(|b| _ = bump(b));
            query.iter_mut().for_each(|mut b| _ = bump(&mut b));
            for mut b in &mut query {
                bump(&mut b);
            }
            assert!(query.iter().map(|b| b.0).eq(5..len + 5));
            assert_eq!(CALLS.swap(0, Ordering::Relaxed), 5 * len as usize);
        }
    }
}

#[test]
fn an_iterator_can_be_stepped_and_then_folded() {
    let mut world = World::new();
    world.spawn_batch((0..600).map(B));
    let query = world.query::<&B>();
    let mut iter = query.iter();
    assert_eq!((iter.nth(299).unwrap().0, iter.len()), (299, 300));
    assert_eq!(iter.map(|b| b.0).sum::<u32>(), (300..600).sum());
}

#[test]
fn guards_of_different_rows_live_together() {
    let mut world = World::new();
    let ids = [1, 2].map(|n| world.spawn(B(n)));
    let mut query = world.query::<&mut B>();
    let [mut first, mut second] = query.get_disjoint_mut(ids).unwrap();
    std::mem::swap(&mut *first, &mut *second);
    drop((first, second));
    let mut all: Vec<_> = query.iter_mut().collect();
    all.iter_mut().for_each(|b| b.0 *= 10);
    drop(all);
    assert!(query.iter().map(|b| b.0).eq([20, 10]));
}

#[test]
fn a_query_that_meets_tables_a_few_at_a_time_visits_them_in_the_order_of_the_world() {
    let (mut world, mut random) = (World::new(), Random::new(1));
    for n in 0..300 {
        let (entity, name) = (world.spawn(A(n)), format!("T{n}"));
        world.define(swathe::component::Definition::new(name.clone())).unwrap();
        world.insert_values(&[entity], world.values(&name, 1).unwrap()).unwrap();
        if random.chance(0.3) {
            let all: Vec<_> = world.tables().flat_map(|table| table.entities()).copied().collect();
            assert!(world.query::<Entity>().iter().eq(all));
        }
    }
}

#[test]
fn a_cached_query_stays_right_through_65536_tables_and_a_shrink() {
    #[derive(Component)]
    struct Bit<const N: u32>;

    let mut world = World::new();
    assert!(world.query::<&A>().is_empty());
    for mask in 0..1 << 16 {
        let entity = world.spawn(A(mask));
        macro_rules! bits {
            ($($bit:literal)+) => {$(
                if mask >> $bit & 1 == 1 {
                    world.insert(entity, Bit::<$bit>).unwrap();
                }
            )+};
        }
        bits!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    assert_eq!((world.tables().count(), world.query::<(&A, &Bit<3>)>().len()), (1 << 16, 1 << 15));
    let ids: Vec<_> = world.query::<(Entity, &A)>().iter().map(|(id, a)| (id, a.0)).collect();
    ids.iter().filter(|id| id.1 != 9).for_each(|&(id, _)| world.despawn(id).unwrap());
    world.shrink();
    world.spawn((A(8), Bit::<3>));
    assert_eq!(world.query::<(&A, &Bit<3>)>().iter().map(|(a, _)| a.0).sum::<u32>(), 17);
    assert_consistent(&mut world);
}
