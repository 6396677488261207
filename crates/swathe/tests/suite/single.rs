//! `Single` and `Has`.

use swathe::prelude::*;

use crate::common::*;

#[derive(Component, Clone, PartialEq)]
#[component(tracked)]
struct Hero(u32);

#[derive(Component)]
#[component(sparse)]
struct Rare;

#[derive(Resource, Total, Clone, Copy)]
struct Count(u32);

#[kernel(lanes)]
fn follow(b: &mut B, hero: Single<&Hero>, mut count: Reduce<Count>) {
    b.0 += hero.0;
    count.add(Count(1));
}

#[test]
fn a_system_is_skipped_unless_its_single_has_exactly_one_entity() {
    fn train(mut hero: Single<&mut Hero>) {
        hero.0 += 1;
    }
    fn look(hero: Option<Single<(Entity, &Hero)>>, mut seen: ResMut<Vec<Option<u32>>>) {
        seen.push(hero.map(|hero| hero.into_inner().1.0));
    }

    for threads in [1, 3] {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add((train, follow, look)));
        world.set_executor(Executor::with_threads(threads).unwrap());
        world.insert_resource(Vec::<Option<u32>>::new());
        let follower = world.spawn_batch((0..2000).map(|_| B(0)))[1999];
        for _ in 0..3 {
            schedule.run(&mut world).unwrap();
            world.spawn(Hero(10));
        }
        assert_eq!(*world.resource::<Vec<Option<u32>>>().unwrap(), [None, Some(11), None]);
        assert_eq!(
            (world.get::<B>(follower).unwrap().0, world.resource::<Count>().unwrap().0),
            (11, 2000)
        );
    }
}

#[test]
fn a_skipped_system_still_sees_the_changes_of_the_ticks_that_it_missed() {
    fn in_system(changed: Query<(), Changed<Hero>>, _: Single<&A>, mut seen: ResMut<usize>) {
        *seen += changed.len();
    }
    #[kernel]
    fn in_kernel(_: Changed<Hero>, _: Single<&A>, mut count: Reduce<Count>) {
        count.add(Count(1));
    }

    let (mut world, mut schedule) = (World::new(), Schedule::new().add((in_system, in_kernel)));
    world.insert_resource(0usize);
    world.spawn_batch((0..5).map(Hero));
    schedule.run(&mut world).unwrap();
    world.spawn(A(0));
    schedule.run(&mut world).unwrap();
    assert_eq!((*world.resource::<usize>().unwrap(), world.resource::<Count>().unwrap().0), (5, 5));
}

#[test]
fn a_condition_without_its_single_is_false_and_an_error_of_a_body_is_still_one() {
    let mut world = World::new();
    world.insert_resource(0usize);
    let count = |mut runs: ResMut<usize>| *runs += 1;
    let mut schedule = Schedule::new().add(count.run_if(|hero: Single<&Hero>| hero.0 > 0));
    for _ in 0..3 {
        schedule.run(&mut world).unwrap();
        world.spawn(Hero(1));
    }
    assert_eq!(*world.resource::<usize>().unwrap(), 1);
    assert!(world.run(|heroes: Query<&Hero>| heroes.single().map(drop)).is_err());
}

#[test]
fn has_answers_for_each_storage_and_conflicts_with_nothing() {
    let mut world = World::new();
    let ids = [world.spawn(B(0)), world.spawn((B(0), A(0))), world.spawn((B(0), Rare))];
    world
        .run(|mut all: Query<(&mut B, Has<A>, Has<Rare>)>, _: Query<&mut A>| {
            all.for_each(|(b, a, rare)| b.0 = u32::from(*a) + 2 * u32::from(*rare));
        })
        .unwrap();
    assert_eq!(ids.map(|id| world.get::<B>(id).unwrap().0), [0, 1, 2]);
    assert_eq!(ids.map(|id| world.query::<Has<Rare>>().get(id).unwrap()), [false, false, true]);
}
