//! Results that must not depend on threads, fusion, planning or rollback, and errors that must not vanish.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use swathe::Error;
use swathe::prelude::*;

use crate::common::*;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(tracked)]
struct Hp(u32);

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
struct Seen(usize);

fn seeing() -> World {
    let mut world = World::new();
    world.insert_resource(Seen(0));
    world
}

fn seen(world: &World) -> usize {
    world.resource::<Seen>().unwrap().0
}

fn send(mut events: EventWriter<A>) {
    events.send(A(1));
}

fn count(mut events: EventReader<A>, mut seen: ResMut<Seen>) {
    seen.0 += events.read().count();
}

fn bump(mut runs: Local<usize>, mut seen: ResMut<Seen>) {
    *runs += 1;
    seen.0 = *runs;
}

#[test]
fn a_write_behind_the_opposite_filter_keeps_its_place_in_the_order() {
    type News<'w> = Query<'w, &'static Hp, (Changed<Hp>, Without<Tag>)>;
    #[kernel]
    fn heal(hp: &mut Hp, _: With<Tag>) {
        hp.0 += 1;
    }
    #[kernel]
    fn react(a: &mut A) {
        a.0 += 1;
    }

    let watch = |news: News, mut seen: ResMut<Seen>| seen.0 += news.len();
    for (executor, fuse) in executors().iter().flat_map(|each| [(each, false), (each, true)]) {
        let mut world = seeing();
        world.set_executor(executor.clone());
        let [counter, sleeper] = [world.spawn(A(0)), world.spawn((Hp(1), Tag))];
        let systems =
            (|_: ResMut<Seen>| (), watch, heal, react.run_if(|news: News| !news.is_empty()));
        let mut schedule = Schedule::new().add(systems).fusion(fuse);
        schedule.run(&mut world).unwrap();
        world.remove::<Tag>(sleeper).unwrap();
        schedule.run(&mut world).unwrap();
        // The watcher ran before the write, and the condition after it.
        assert_eq!(
            (seen(&world), world.get::<A>(counter).unwrap().0),
            (1, 0),
            "{executor:?}, {fuse}"
        );
    }
}

#[test]
fn a_reader_that_first_runs_after_a_snapshot_replays_alike() {
    let (mut world, mut tick, mut rare) =
        (seeing(), Schedule::new().add(send), Schedule::new().untimed().add(count));
    let start = world.snapshot().unwrap();
    let passes = [(); 3].map(|()| {
        world.restore(&start).unwrap();
        (0..5).for_each(|_| tick.run(&mut world).unwrap());
        rare.run(&mut world).unwrap();
        (seen(&world), world.hash())
    });
    assert!(passes.iter().all(|pass| pass.0 == 1 && *pass == passes[0]));
}

#[test]
fn events_wait_for_a_schedule_that_is_busy_with_another_world_or_is_not_made_yet() {
    let (mut tick, rare) = (Schedule::new().add(send), || Schedule::new().untimed().add(count));
    let (mut worlds, mut reader) = ([seeing(), seeing()], rare());
    for turn in 0..11 {
        for world in &mut worlds {
            tick.run(world).unwrap();
            (turn % 5 == 0).then(|| reader.run(world).unwrap());
        }
    }
    assert_eq!(worlds.each_ref().map(seen), [11, 11]);
    let mut joiner = World::new();
    joiner.restore(&worlds[0].snapshot().unwrap()).unwrap();
    (0..9).for_each(|_| tick.run(&mut joiner).unwrap());
    rare().run(&mut joiner).unwrap();
    assert_eq!(seen(&joiner), 20);
}

#[test]
fn events_stop_waiting_for_a_schedule_that_is_retired_or_long_gone() {
    let flood = |mut events: EventWriter<A>| events.send_batch((0..300_000).map(A));
    for retires in [true, false] {
        let (mut world, mut tick, mut gone) =
            (seeing(), Schedule::new().add(flood), Schedule::new().add(count));
        gone.run(&mut world).unwrap();
        if retires {
            gone.retire(&mut world).unwrap()
        } else {
            drop(gone)
        }
        (0..if retires { 3 } else { 7 }).for_each(|_| tick.run(&mut world).unwrap());
        assert_eq!(world.snapshot().unwrap().bytes() / 4 / 300_000, 1, "{retires}");
    }
}

#[test]
fn one_function_in_two_schedules_keeps_two_states_in_another_world() {
    let (mut world, [mut a, mut b]) = (seeing(), [(); 2].map(|()| Schedule::new().add(bump)));
    (0..10).for_each(|_| a.run(&mut world).unwrap());
    b.run(&mut world).unwrap();
    let snapshot = world.snapshot().unwrap();
    for planned_first in [false, true] {
        let mut other = World::new();
        planned_first.then(|| b.prepare(&mut other).unwrap());
        other.restore(&snapshot).unwrap();
        assert_eq!(
            [&mut b, &mut a].map(|each| each.run(&mut other).map(|()| seen(&other))),
            [Ok(2), Ok(11)]
        );
    }
    let mut other = World::new();
    other.restore(&snapshot).unwrap();
    assert!(matches!(Schedule::new().add(bump).run(&mut other), Err(Error::NameCollision { .. })));
}

#[test]
fn a_schedule_whose_state_another_has_taken_up_is_refused() {
    let (mut world, mut other, [mut a, mut b]) =
        (seeing(), World::new(), [(); 2].map(|()| Schedule::new().add(bump)));
    a.run(&mut world).unwrap();
    other.restore(&world.snapshot().unwrap()).unwrap();
    b.run(&mut other).unwrap();
    assert!(matches!(a.run(&mut other), Err(Error::NameCollision { .. })));
}

#[test]
fn a_host_is_told_what_a_restore_has_changed_and_nothing_else() {
    let mut world = World::new();
    let [written, _, stripped] = [0, 1, 2].map(|n| world.spawn(Hp(n)));
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Hp>(written).unwrap().0 = 7;
    world.remove::<Hp>(stripped).unwrap();
    let news = |world: &mut World, version| {
        let changed: Vec<_> =
            world.query_filtered::<Entity, Changed<Hp>>().since(version).iter().collect();
        (
            changed,
            world.query_filtered::<Entity, Added<Hp>>().since(version).iter().collect::<Vec<_>>(),
        )
    };
    let before = world.version();
    world.restore(&snapshot).unwrap();
    assert_eq!(news(&mut world, before), (vec![written, stripped], vec![stripped]));
    let after = world.version();
    world.restore(&snapshot).unwrap();
    assert_eq!(news(&mut world, after), (vec![], vec![]));

    let mut other = World::new();
    other.spawn_batch([9, 9, 9].map(Hp));
    let foreign = other.snapshot().unwrap();
    for snapshot in [&foreign, &snapshot] {
        let before = world.version();
        world.restore(snapshot).unwrap();
        assert_eq!(news(&mut world, before).0.len(), 3);
    }
    #[cfg(feature = "files")]
    {
        let before = world.version();
        world.load(&other.save().unwrap()).unwrap();
        assert_eq!(news(&mut world, before).0.len(), 3);
    }
}

#[test]
fn a_system_that_lacks_a_resource_misses_no_change() {
    let watch = |news: Query<(), Changed<Hp>>, mut seen: ResMut<Seen>| seen.0 += news.len();
    let (mut world, mut schedule) = (World::new(), Schedule::new().add(watch));
    world.spawn(Hp(1));
    assert!(schedule.run(&mut world).is_err());
    world.insert_resource(Seen(0));
    schedule.run(&mut world).unwrap();
    assert_eq!(seen(&world), 1);
}

#[test]
fn a_failed_observer_a_refused_link_and_a_runaway_come_out_of_run() {
    let mut world = World::new();
    world.insert_resource(Time::default());
    let entity = world.spawn(());
    world.observe(|_: OnAdd<A>| Err::<(), _>("no As")).unwrap();
    world.observe(|on: On<B>, mut commands: Commands| commands.trigger(on.entity, B(0))).unwrap();
    type Mistake = fn(&mut Commands, Entity);
    let mistakes: [(Mistake, &str); 3] = [
        (|commands, _| _ = commands.spawn(A(0)), "no As"),
        (|commands, entity| commands.link::<ChildOf>(entity, entity), "would close a circle"),
        (|commands, entity| commands.trigger(entity, B(0)), "keep setting off"),
    ];
    for (mistake, expected) in mistakes {
        let mut schedule =
            Schedule::new().add(move |mut commands: Commands| mistake(&mut commands, entity));
        let message = schedule.run(&mut world).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(world.resource::<Time>().unwrap().tick, 3);

    world.spawn(A(0));
    assert!(Schedule::new().run(&mut world).unwrap_err().to_string().contains("no As"));
    let dead = world.spawn(());
    let quiet = move |mut commands: Commands| {
        (0..2).for_each(|_| commands.despawn(dead));
        commands.insert(dead, Tag);
        commands.link::<ChildOf>(entity, dead);
        commands.remove::<Tag>(entity);
    };
    assert_eq!(world.run(quiet), Ok(()));
}

#[test]
fn two_kernels_cannot_share_a_total() {
    #[derive(Resource, Total, Clone, Copy)]
    struct Gold(u32);
    #[kernel]
    fn chests(a: &A, mut gold: Reduce<Gold>) {
        gold.add(Gold(a.0));
    }
    #[kernel]
    fn purses(b: &B, mut gold: Reduce<Gold>) {
        gold.add(Gold(b.0));
    }

    let mut world = World::new();
    world.spawn((A(40), B(70)));
    let message = world.run((chests, purses)).unwrap_err().to_string();
    assert!(message.starts_with("`chests` and `purses` both take `Reduce<Gold>`"), "{message}");
    world.run((chests, chests)).unwrap();
    assert_eq!(world.resource::<Gold>().unwrap().0, 40);
}

#[test]
fn a_reader_that_has_lost_events_fails_unless_it_asks() {
    let flood = |mut events: EventWriter<A>| events.send_batch((0..400_000).map(A));
    let (mut world, mut schedule) = (seeing(), Schedule::new().add((flood, count.every(6))));
    let results = [(); 7].map(|()| schedule.run(&mut world));
    let Err(Error::MissedEvents { count, .. }) = results[6] else { panic!("{results:?}") };
    assert_eq!(
        (count as usize + seen(&world), &results[..6]),
        (2_800_000, &[const { Ok(()) }; 6][..])
    );
}

#[test]
fn what_comes_before_the_first_name_is_a_stage_of_its_own() {
    let spawn = |mut commands: Commands| _ = commands.spawn(Tag);
    let look = |all: Query<Entity>, mut seen: ResMut<Seen>| seen.0 = all.len();
    let mut world = seeing();
    Schedule::new().add(spawn).stage("update").add(look).run(&mut world).unwrap();
    assert_eq!(seen(&world), 1);
}

#[test]
fn time_cannot_run_backwards() {
    for dt in [-0.1, f32::NAN, f32::INFINITY] {
        let mut world = World::new();
        world.insert_resource(Time::default());
        world.resource_mut::<Time>().unwrap().dt = dt;
        assert!(
            Schedule::new()
                .run(&mut world)
                .unwrap_err()
                .to_string()
                .starts_with("`Time.dt`: it is")
        );
    }
}

#[test]
fn an_operation_that_a_panic_cuts_short_leaves_nothing_for_a_later_one() {
    static ARMED: AtomicBool = AtomicBool::new(false);
    fn trip() {
        assert!(!ARMED.swap(false, Relaxed), "tripped");
    }
    #[derive(Component, Clone)]
    struct Fragile(u8);
    impl Drop for Fragile {
        fn drop(&mut self) {
            trip();
        }
    }
    #[derive(Component, Clone)]
    #[component(require(B = { trip(); B(0) }))]
    struct Needy;

    let start = || {
        let mut world = seeing();
        let note = |seen: &mut Seen, commands: &mut Commands| {
            seen.0 += 1;
            commands.insert_resource(B(seen.0 as u32));
        };
        let added = move |_: OnInsert<A>, mut seen: ResMut<Seen>, mut commands: Commands| {
            note(&mut seen, &mut commands)
        };
        let removed = move |_: OnRemove<A>, mut seen: ResMut<Seen>, mut commands: Commands| {
            note(&mut seen, &mut commands)
        };
        world.observe((added, removed, |_: OnAdd<Tag>| trip())).unwrap();
        let root = world.spawn((A(0), Fragile(0)));
        world.spawn((A(1), ChildOf(root)));
        (world, root)
    };
    let operations: [fn(&mut World, Entity); 8] = [
        |world, _| {
            _ = world.spawn_batch((0..3).map(|n| if n == 2 { panic!("tripped") } else { A(n) }))
        },
        |world, root| _ = world.spawn((A(0), Needy, ChildOf(root))),
        |world, root| _ = world.spawn((A(0), Tag, ChildOf(root))),
        |world, root| _ = world.insert(root, (A(5), Fragile(1))),
        |world, root| _ = world.despawn(root),
        |world, _| world.clear(),
        |world, root| {
            world.defer(|_, commands| {
                commands.spawn_batch([0, 1].map(|n| (A(n), Needy, ChildOf(root))))
            })
        },
        |world, root| {
            _ = world.run(move |mut commands: Commands| commands.insert(root, (A(7), Fragile(2))))
        },
    ];
    for (number, operation) in operations.into_iter().enumerate() {
        let [(mut world, root), (mut twin, _)] = [start(), start()];
        ARMED.store(true, Relaxed);
        assert!(panic_message(|| operation(&mut world, root)).contains("tripped"), "{number}");
        ARMED.store(false, Relaxed);
        assert_consistent(&mut world);
        let children = world.query::<&ChildOf>().len();
        assert_eq!(world.related::<ChildOf>().sources(root).count(), children, "{number}");
        twin.restore(&world.snapshot().unwrap()).unwrap();
        [&mut world, &mut twin].into_iter().for_each(|world| _ = world.spawn(A(9)));
        assert_eq!(world.diff(&twin, 3), Ok(vec![]), "{number}");
    }
}

#[test]
fn a_copy_never_keeps_the_ids_of_its_original() {
    #[derive(Clone)]
    struct Plan(#[expect(dead_code)] Entity);
    #[derive(Component, Clone)]
    struct Brain(Option<Plan>);
    #[derive(Clone)]
    struct Handle(#[expect(dead_code)] u64);
    #[derive(Component, Clone)]
    #[component(no_ids)]
    struct Sprite(Handle);
    #[derive(Component, Clone)]
    struct Squad(std::sync::Arc<Vec<Entity>>);

    let (mut world, mut other) = (World::new(), World::new());
    let thinker = world.spawn(());
    world.insert(thinker, Brain(Some(Plan(thinker)))).unwrap();
    let results = [
        world.clone_entity(thinker).map(drop),
        world.move_to(&mut other, &[thinker]).map(drop),
        Prefab::from_entity(&world, thinker).map(drop),
        other.instantiate(&Prefab::new(Brain(None)), 1).map(drop),
    ];
    for message in results.map(|result| result.unwrap_err().to_string()) {
        assert!(
            message.starts_with("`Brain.0` cannot be copied to another entity, since `Plan` does"),
            "{message}"
        );
    }
    assert_eq!((world.len(), other.len()), (1, 0));

    let leader = world.spawn(Sprite(Handle(3)));
    world.insert(leader, Squad(vec![leader, thinker].into())).unwrap();
    let copy = world.clone_entity(leader).unwrap();
    let squads = [leader, copy].map(|entity| world.get::<Squad>(entity).unwrap().0.to_vec());
    assert_eq!(squads, [[leader, thinker], [copy, thinker]]);
}

#[test]
fn a_snapshot_counts_resources_and_the_heap() {
    #[derive(Component, Clone)]
    struct Rows(Vec<Option<Box<[u8; 1000]>>>, String);

    let mut world = World::new();
    world.insert_resource(vec![0u32; 1_000_000]);
    world.spawn(Rows(vec![Some(Box::new([0; 1000])); 1000], "x".repeat(2_000_000)));
    assert_eq!(world.snapshot().unwrap().bytes() / 100_000, 70);
}

#[test]
fn a_run_within_a_system_neither_fails_for_the_run_around_it_nor_hides_its_failure() {
    let mut world = seeing();
    let entity = world.spawn(());
    let mistake = move |mut commands: Commands| commands.link::<ChildOf>(entity, entity);
    let nest = |world: &mut World| world.run(bump).unwrap();
    assert!(world.run((mistake, nest)).unwrap_err().to_string().contains("would close a circle"));
}

#[test]
fn events_wait_for_a_hook_that_reads_them() {
    #[derive(Component)]
    #[component(hooks(listen))]
    struct Ear;
    fn listen(_: OnAdd<Ear>, events: EventReader<A>, seen: ResMut<Seen>) {
        count(events, seen);
    }

    let (mut world, mut tick) = (seeing(), Schedule::new().add(send));
    world.spawn(Ear);
    (0..5).for_each(|_| tick.run(&mut world).unwrap());
    world.spawn(Ear);
    assert_eq!((seen(&world), tick.run(&mut world)), (5, Ok(())));
}
