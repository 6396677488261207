//! Queued changes: their order, their ids, and what happens when one fails.

use swathe::Error;
use swathe::prelude::*;

use crate::common::*;

#[test]
fn a_dropped_queue_and_a_panicking_command_drop_every_payload_once() {
    let (mut world, census) = (World::new(), Census::default());
    let mut promised = Entity::NULL;
    panic_message(|| {
        world.defer(|_, commands| {
            promised = commands.spawn(census.value(1));
            commands.insert(promised, (census.value(2), Tag));
            panic!("before it is applied");
        })
    });
    assert_eq!((world.len(), census.alive()), (0, 0));
    assert_ne!(world.spawn(()), promised);

    let (first, bomb, third) = (world.spawn(()), world.spawn(census.bomb()), world.spawn(()));
    let message = panic_message(|| {
        world.defer(|_, commands| {
            commands.insert(first, census.value(1));
            commands.insert(bomb, census.value(2));
            commands.insert(third, census.value(3));
            commands.despawn(first);
        })
    });
    assert_eq!((&*message, census.alive()), ("the bomb went off", 2));
    world.defer(|_, commands| commands.insert(first, Tag));
    assert!(world.has::<Tag>(first) && !world.has::<Counted>(third));
    assert_consistent(&mut world);
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn an_insert_and_a_despawn_of_one_entity_leave_it_dead_in_either_order() {
    for despawn_first in [true, false] {
        let (mut world, census) = (World::new(), Census::default());
        let (entity, values) = (world.spawn(A(0)), census.clone());
        let kill = (move |mut commands: Commands| commands.despawn(entity)).named("kill");
        let give = move |mut commands: Commands| commands.insert(entity, values.value(1));
        let give = give.named("give");
        world.run(if despawn_first { (kill, give) } else { (give, kill) }).unwrap();
        assert_eq!((world.len(), census.alive()), (0, 0));
        let failures = world.take_failed_commands();
        assert_eq!(failures.len(), usize::from(despawn_first));
        for failure in failures {
            assert_eq!(failure.system.unwrap().to_string(), "give");
            assert!(matches!(failure.error, Error::NoSuchEntity { .. }));
        }
    }
}

#[test]
fn a_copy_of_an_entity_that_was_despawned_first_is_a_failed_command() {
    for despawn_first in [true, false] {
        let (mut world, census) = (World::new(), Census::default());
        let entity = world.spawn(census.value(1));
        let kill = (move |mut commands: Commands| commands.despawn(entity)).named("kill");
        let copy = move |mut commands: Commands| {
            commands.queue(move |world| world.clone_entity(entity).map(drop));
        };
        let copy = copy.named("copy");
        world.run(if despawn_first { (kill, copy) } else { (copy, kill) }).unwrap();
        let (copies, failures) = (usize::from(!despawn_first), world.take_failed_commands());
        assert!(!world.contains(entity));
        assert_eq!([world.len(), census.alive() as usize, 1 - failures.len()], [copies; 3]);
        assert!(failures.iter().all(|failure| matches!(failure.error, Error::NoSuchEntity { .. })));
    }
}

#[test]
fn an_id_passed_through_a_resource_can_be_despawned_by_a_later_system() {
    #[derive(Resource)]
    struct Latest(Entity);

    let spawn = |mut commands: Commands, mut latest: ResMut<Latest>| {
        latest.0 = commands.spawn(A(0));
    };
    let despawn = |mut commands: ParCommands, latest: Res<Latest>| commands.despawn(latest.0);
    let (mut world, mut schedule) = (World::new(), Schedule::new().add((spawn, despawn)));
    world.insert_resource(Latest(Entity::NULL));
    for tick in 1..=1000 {
        schedule.run(&mut world).unwrap();
        assert_eq!((world.len(), world.resource::<Latest>().unwrap().0.generation()), (0, tick));
    }
    assert_eq!(world.take_failed_commands(), []);
}

#[test]
fn promised_ids_hold_across_reused_slots_and_failed_spawns() {
    let mut world = World::new();
    let old = world.spawn_batch((0..9).map(A)).to_vec();
    [4, 1, 7].into_iter().for_each(|index| world.despawn(old[index]).unwrap());
    let ids: Vec<_> = world.defer(|_, commands| {
        commands.despawn(old[0]);
        let spawn = |n| if n == 1 { commands.spawn((B(n), B(n))) } else { commands.spawn(B(n)) };
        (0..6).map(spawn).collect()
    });
    let found: Vec<_> = ids.iter().map(|&id| world.get::<B>(id).ok().map(|b| b.0)).collect();
    assert_eq!(found, [Some(0), None, Some(2), Some(3), Some(4), Some(5)]);
    assert_eq!((world.len(), world.take_failed_commands().len()), (10, 1));
}

#[test]
fn commands_are_seen_after_a_stage_a_constraint_or_by_the_whole_world() {
    fn spawn(mut commands: Commands) {
        commands.spawn(Tag);
    }
    let sees = |count: usize| move |all: Query<&Tag>| assert_eq!(all.len(), count);
    let whole = |world: &World| assert_eq!(world.len(), 2);
    let again = |mut commands: Commands| _ = commands.spawn(Tag);
    let schedule = Schedule::new().add((spawn, sees(0), sees(1).after(spawn), again, whole, again));
    schedule.stage("next").add(sees(3)).run(&mut World::new()).unwrap();
}

#[test]
fn a_batch_of_despawns_equals_despawning_one_by_one() {
    for seed in 0..20 {
        let (mut random, census) = (Random::new(seed), Census::default());
        let [mut batched, mut single] = [(); 2].map(|()| {
            let mut world = World::new();
            world.spawn_batch((0..700).map(|n| (A(n), B(n))));
            world.spawn_batch((0..40).map(|n| (B(n), census.value(n))));
            world
        });
        let ids: Vec<_> = single.query::<Entity>().iter().collect();
        let doomed: Vec<_> = (0..600).map(|_| ids[random.below(740) as usize]).collect();
        batched.defer(|_, commands| doomed.iter().for_each(|&id| commands.despawn(id)));
        let failed = doomed.iter().filter(|&&id| single.despawn(id).is_err()).count();
        assert_eq!(batched.take_failed_commands().len(), failed);
        let [batched, single] = [&mut batched, &mut single].map(|world| {
            world.spawn(B(0));
            let all = world.query::<(Entity, &B, Option<&A>)>();
            all.iter().map(|(id, b, a)| (id, *b, a.map(|a| *a))).collect::<Vec<_>>()
        });
        assert_eq!(batched, single);
    }
}

#[test]
fn an_event_is_seen_once_by_rare_and_by_frequent_readers() {
    #[derive(Resource, Default)]
    struct Seen<const READER: u32>(Vec<u32>);

    fn read<const READER: u32>(mut events: EventReader<A>, mut seen: ResMut<Seen<READER>>) {
        assert_eq!(events.missed(), 0);
        seen.0.extend(events.read().map(|a| a.0));
    }
    let write = |mut events: EventWriter<A>, mut next: Local<u32>| {
        events.send(A(*next));
        *next += 1;
    };
    let mut world = World::new();
    world.insert_resource(Seen::<0>::default());
    world.insert_resource(Seen::<1>::default());
    let mut ticks = Schedule::new().add((write, read::<0>.every(10)));
    let mut frames = Schedule::new().untimed().add(read::<1>);
    for _ in 0..31 {
        ticks.run(&mut world).unwrap();
        (0..3).for_each(|_| frames.run(&mut world).unwrap());
    }
    assert!(world.resource::<Seen<0>>().unwrap().0.iter().copied().eq(0..31));
    assert!(world.resource::<Seen<1>>().unwrap().0.iter().copied().eq(0..31));
    assert_eq!(world.events::<A>(), [A(30)]);
}

#[test]
fn a_reader_that_falls_too_far_behind_is_told() {
    let write = |mut events: EventWriter<A>| events.send_batch((0..400_000).map(A));
    let read = |mut events: EventReader<A>, mut totals: ResMut<[u64; 2]>| {
        totals[0] += events.missed();
        totals[1] += events.read().count() as u64;
    };
    let (mut world, mut schedule) = (World::new(), Schedule::new().add((write, read.every(6))));
    world.insert_resource([0u64; 2]);
    (0..7).for_each(|_| schedule.run(&mut world).unwrap());
    let [missed, read] = *world.resource::<[u64; 2]>().unwrap();
    assert!(missed > 0 && missed + read == 2_800_000, "{missed} missed, {read} read");
}

#[test]
fn each_failed_spawn_is_reported_at_any_thread_count() {
    #[kernel]
    fn twice(b: &B, mut commands: ParCommands) {
        commands.spawn((*b, *b));
    }
    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..1000).map(B));
        assert!(world.run(twice).is_err());
        assert_eq!(world.take_failed_commands().len(), 1000);
    }
}

#[test]
fn replace_is_a_spawn_and_then_a_despawn() {
    #[derive(Component, Clone, Copy)]
    #[component(split)]
    struct Spark(Vec3, u8);
    #[derive(Component, Clone)]
    struct Note(String);
    #[derive(Component, Clone)]
    #[component(sparse)]
    struct Mark;

    let outcomes = [true, false].map(|replaces| {
        let (mut world, mut random, mut hashes) = (World::new(), Random::new(1), Vec::new());
        world.spawn_batch((0..20_000).map(|_| Spark(Vec3::ZERO, 0)));
        let mut snapshot = world.snapshot().unwrap();
        for round in 0..6u8 {
            let all: Vec<_> = world.query::<Entity>().iter().collect();
            let chosen: Vec<_> =
                (0..300).map(|_| all[random.below(all.len() as u32) as usize]).collect();
            match round {
                2 => world.insert(chosen[0], Note("old".into())).unwrap(),
                3 => _ = world.spawn(ChildOf(chosen[1])),
                4 => world.insert(chosen[2], Mark).unwrap(),
                _ => {}
            }
            let renew = move |mut commands: ParCommands| {
                let orphan = (Spark(Vec3::X, 0), ChildOf(Entity::NULL));
                if replaces {
                    commands.replace(chosen[3], orphan);
                } else {
                    commands.spawn(orphan);
                    commands.despawn(chosen[3]);
                }
                for &entity in &chosen {
                    let spark = Spark(Vec3::splat(entity.index() as f32), round);
                    if replaces {
                        commands.replace(entity, spark);
                    } else {
                        commands.spawn(spark);
                        commands.despawn(entity);
                    }
                }
            };
            assert!(Schedule::new().transient().add(renew).run(&mut world).is_err(), "the orphan");
            world.snapshot_into(&mut snapshot).unwrap();
            let mut copy = World::new();
            copy.restore(&snapshot).unwrap();
            hashes.push((
                world.hash().unwrap(),
                copy.hash().unwrap(),
                world.take_failed_commands().len(),
            ));
        }
        hashes
    });
    assert!(outcomes[0] == outcomes[1] && outcomes[0].iter().all(|round| round.0 == round.1));
}

#[test]
fn a_long_run_of_replaces_gives_the_same_world_on_any_threads() {
    #[derive(Component, Clone, Copy)]
    #[component(split)]
    struct Spark(Vec3, u8);
    #[derive(Component, Clone, Copy)]
    struct Shade(u32);

    let outcomes = [(false, 1), (true, 1), (true, 4)].map(|(replaces, threads)| {
        let (mut world, mut random, mut hashes) = (World::new(), Random::new(2), Vec::new());
        world.set_executor(Executor::with_threads(threads).unwrap());
        world.spawn_batch((0..9000).map(|n| (Spark(Vec3::ZERO, 0), Shade(n))));
        let stranger = world.spawn(Shade(0));
        let mut snapshot = world.snapshot().unwrap();
        for round in 0..7u8 {
            let mut chosen: Vec<_> =
                world.query::<(Entity, &Spark)>().iter().map(|row| row.0).collect();
            chosen.retain(|_| random.below(4) == 0);
            match round {
                1 => chosen[900] = chosen[899],
                2 => chosen[700] = stranger,
                3 => world.despawn(chosen[800]).unwrap(),
                4 => _ = world.spawn(ChildOf(chosen[600])),
                5 => chosen.swap(0, 1000),
                _ => {}
            }
            let renew = move |mut commands: ParCommands| {
                for &entity in &chosen {
                    let new = (Shade(entity.index()), Spark(Vec3::X, round));
                    if replaces {
                        commands.replace(entity, new);
                    } else {
                        commands.spawn(new);
                        commands.despawn(entity);
                    }
                }
            };
            Schedule::new().transient().add(renew).run(&mut world).unwrap();
            world.snapshot_into(&mut snapshot).unwrap();
            let mut copy = World::new();
            copy.restore(&snapshot).unwrap();
            assert_eq!(world.hash().unwrap(), copy.hash().unwrap());
            let rows: Vec<_> =
                world.query::<(Entity, &Shade)>().iter().map(|row| (row.0, row.1.0)).collect();
            assert!(rows.iter().all(|&(id, shade)| world.get::<Shade>(id).unwrap().0 == shade));
            hashes.push(world.hash().unwrap());
        }
        hashes
    });
    assert!(outcomes[0] == outcomes[1] && outcomes[0] == outcomes[2]);
}
