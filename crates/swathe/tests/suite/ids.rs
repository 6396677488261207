//! Ids, and the operations that move rows.

use swathe::prelude::*;

use crate::common::*;

#[test]
fn a_stale_id_cannot_touch_the_entity_in_its_slot() {
    let mut world = World::new();
    let old = world.spawn((A(1), B(1)));
    world.despawn(old).unwrap();
    let new = world.spawn((A(2), B(2)));
    assert_eq!(old.index(), new.index());
    assert!(world.despawn(old).is_err() && world.remove::<A>(old).is_err());
    assert!(world.insert(old, A(3)).is_err() && world.get_mut::<B>(old).is_err());
    assert_eq!(world.remove(new), Ok((A(2), B(2))));
}

#[test]
fn a_stale_id_in_a_batch_of_despawns_spares_the_entity_in_its_slot() {
    let mut world = World::new();
    let old = world.spawn_batch((0..600).map(|n| (A(n), B(n)))).to_vec();
    old[..300].iter().for_each(|&id| world.despawn(id).unwrap());
    let new = world.spawn_batch((0..300).map(|n| (A(n), B(n)))).to_vec();
    assert!(new.iter().all(|id| id.index() < 300));
    world.defer(|_, commands| old.iter().for_each(|&id| commands.despawn(id)));
    assert_eq!((world.len(), world.take_failed_commands().len()), (300, 300));
    assert!(new.iter().zip(0..).all(|(&id, n)| world.remove(id) == Ok((A(n), B(n)))));
}

#[test]
fn made_up_ids_are_dead() {
    let mut world = World::new();
    let freed = world.spawn(A(0));
    world.despawn(freed).unwrap();
    for bits in [1, freed.to_bits() + (1 << 32), u64::MAX, u64::from(u32::MAX)] {
        let id = Entity::from_bits(bits).unwrap();
        assert!(
            !world.contains(id) && world.despawn(id).is_err() && world.insert(id, Tag).is_err()
        );
        assert!(world.query::<Option<&A>>().get(id).is_err());
    }
}

#[test]
fn clear_kills_every_id_and_keeps_resources() {
    let mut world = World::new();
    world.insert_resource(A(9));
    let ids = [world.spawn(A(0)), world.spawn(B(0)), world.spawn(A(2))];
    world.despawn(ids[2]).unwrap();
    world.clear();
    assert!(world.is_empty() && world.resource() == Ok(&A(9)));
    world.spawn_batch((0..5).map(A));
    assert!(ids.iter().all(|&id| !world.contains(id)));
    assert_consistent(&mut world);
}

#[test]
fn removing_what_is_absent_and_adding_what_is_present_touch_no_other_entity() {
    let mut world = World::new();
    let [first, second] = [1, 2].map(|n| world.spawn((A(n), B(n))));
    assert!(world.remove::<Tag>(first).is_err() && world.remove::<(A, Tag)>(first).is_err());
    world.insert(second, (A(20), B(20))).unwrap();
    assert_eq!(
        [first, second].map(|id| world.remove::<(A, B)>(id).unwrap()),
        [(A(1), B(1)), (A(20), B(20))]
    );
}

#[test]
fn a_batch_gives_the_ids_that_single_spawns_would() {
    let [mut single, mut batch] = [(); 2].map(|()| {
        let mut world = World::new();
        let ids = world.spawn_batch((0..10).map(A)).to_vec();
        [7, 2, 5].into_iter().for_each(|index| world.despawn(ids[index]).unwrap());
        world
    });
    let ids: Vec<_> = (0..6).map(|n| single.spawn(B(n))).collect();
    assert_eq!(batch.spawn_batch((0..6).map(B)), ids);
}

#[test]
fn a_batch_does_not_trust_its_size_hint() {
    struct Liar(std::ops::Range<u32>, usize);

    impl Iterator for Liar {
        type Item = (A, B);

        fn next(&mut self) -> Option<(A, B)> {
            self.0.next().map(|n| (A(n), B(n)))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    type Route = fn(&mut World, Liar) -> Vec<Entity>;
    let routes: [Route; 3] = [
        |world, liar| world.spawn_batch(liar).to_vec(),
        |world, liar| {
            world.observe(|_: OnAdd<A>| ()).unwrap();
            world.spawn_batch(liar).to_vec()
        },
        |world, liar| {
            world.defer(|_, commands| commands.spawn_batch(liar));
            world.query::<Entity>().iter().collect()
        },
    ];
    let hints = [0, 1, 999, 1001, 1 << 30, usize::MAX];
    for (hint, route) in hints.into_iter().flat_map(|hint| routes.map(|route| (hint, route))) {
        let mut world = World::new();
        let ids = route(&mut world, Liar(0..1000, hint));
        assert!(ids.iter().map(|&id| world.get::<B>(id).unwrap().0).eq(0..1000));
        assert!(world.tables().map(|table| table.bytes()).sum::<usize>() < 20 << 20);
        assert_eq!(world.spawn(Tag).index(), 1000);
        assert_consistent(&mut world);
    }
}

#[test]
fn the_order_of_iteration_ignores_the_order_in_which_types_were_met() {
    let play = |world: &mut World| {
        world.spawn((A(0), Tag));
        world.spawn(A(1));
        world.spawn((B(0), A(2)));
        world.query::<&A>().iter().map(|a| a.0).collect::<Vec<_>>()
    };
    let mut worn = World::new();
    worn.spawn((B(0), A(0)));
    worn.spawn((Tag, B(0)));
    worn.spawn(A(0));
    worn.clear();
    assert_eq!(play(&mut worn), play(&mut World::new()));
}
