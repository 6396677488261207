//! Snapshots, hashes, diffs and the self-check.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use swathe::Error;
use swathe::component::BLOCK_ROWS;
use swathe::prelude::*;
use swathe::rollback::{History, SelfCheck, Snapshot};

use crate::common::*;
use crate::oracle::{random_schedule, random_world};

#[test]
fn after_any_rollback_the_future_is_the_same() {
    for seed in 0..30 {
        let start = |executor: &Executor| {
            let mut world = random_world(Random::new(seed).key(0));
            world.set_executor(executor.clone());
            (world, random_schedule(Random::new(seed).key(1)))
        };
        let (mut world, mut schedule) = start(&executors()[0]);
        let hashes: Vec<_> =
            (0..10).map(|_| (world.hash().unwrap(), schedule.run(&mut world).unwrap()).0).collect();

        let (mut world, mut schedule) = start(&executors()[seed as usize % executors().len()]);
        let (mut history, mut random, mut tick) = (History::new(4), Random::new(seed), 0);
        while tick < 10 {
            assert_eq!(world.hash().unwrap(), hashes[tick as usize], "seed {seed}, tick {tick}");
            history.record(tick, &world).unwrap();
            schedule.run(&mut world).unwrap();
            tick += 1;
            if random.chance(0.3) {
                // A misprediction, which makes tables and events that the true past never had.
                let parent = world.tables().next().unwrap().entities()[0];
                world.spawn((Tag, Census::default().value(0), ChildOf(parent)));
                world.send(B(1));
                (random.chance(0.3)).then(|| world.shrink());
                tick = history
                    .ticks()
                    .nth(random.below(history.ticks().len() as u32) as usize)
                    .unwrap();
                history.restore(tick, &mut world).unwrap();
            }
        }
    }
}

#[test]
fn the_self_check_passes_on_random_schedules_and_changes_no_result() {
    for seed in 0..10 {
        let [mut plain, mut checked] =
            [(); 2].map(|()| (random_world(Random::new(seed)), random_schedule(Random::new(seed))));
        let mut check = SelfCheck::new(2);
        for tick in 0..4 {
            [&mut plain.0, &mut checked.0]
                .into_iter()
                .filter(|_| tick == 2)
                .for_each(|world| _ = world.spawn(A(7)));
            plain.1.run(&mut plain.0).and(check.run(&mut checked.1, &mut checked.0)).unwrap();
        }
        assert_eq!((plain.0.diff(&checked.0, 9), plain.0.hash()), (Ok(vec![]), checked.0.hash()));
    }
}

fn desync(mut world: World, mut schedule: Schedule) -> String {
    let mut check = SelfCheck::new(3);
    let error = (0..20).find_map(|_| check.run(&mut schedule, &mut world).err()).unwrap();
    assert!(matches!(error, Error::Desync(_)));
    error.to_string()
}

#[test]
fn the_self_check_names_the_first_tick_system_and_field() {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    #[kernel]
    fn age(a: &mut A) {
        a.0 += 1;
    }
    #[kernel]
    fn cheat(a: &A, b: &mut B) {
        b.0 += if a.0 == 6 { CALLS.fetch_add(1, Ordering::Relaxed) } else { 0 };
    }
    let mut world = World::new();
    world.spawn((A(0), B(0)));
    let message = desync(world, Schedule::new().add((age, cheat, age.every(99), || ())));
    assert!(message.starts_with("tick 4 came out differently when it was replayed, first in system `cheat`\n  entity 0v1, B.0: 0 against 1\n"), "{message}");
}

#[derive(Component, Debug, PartialEq)]
#[component(transient)]
struct Sound(String);

#[test]
fn a_transient_component_stays_on_the_living_and_the_self_check_notices_reliance_on_it() {
    let mut world = World::new();
    let [stays, dies] = [(); 2].map(|()| world.spawn(A(0)));
    let (before, hash) = (world.snapshot().unwrap(), world.hash());
    [stays, dies].into_iter().for_each(|id| world.insert(id, Sound("hum".into())).unwrap());
    assert_eq!(world.hash(), hash);
    world.despawn(dies).unwrap();
    world.spawn(Sound("born".into()));
    world.restore(&before).unwrap();
    assert!(
        world.contains(dies) && world.query_filtered::<Entity, With<Sound>>().iter().eq([stays])
    );

    fn silence(loud: Query<Entity, With<Sound>>, mut commands: Commands) {
        loud.iter().for_each(|id| commands.despawn(id));
    }
    assert!(
        desync(world, Schedule::new().add(silence))
            .contains("`silence`\n  entity 0v1, being alive: false against true")
    );
}

#[test]
fn a_child_comes_back_with_its_parent_and_without_what_was_transient() {
    fn reap(loud: Query<&ChildOf, With<Sound>>, mut commands: Commands) {
        loud.iter().for_each(|parent| commands.despawn(parent.0));
    }
    let mut world = World::new();
    let parent = world.spawn(A(0));
    let child = world.spawn((ChildOf(parent), Sound("hum".into())));
    let before = world.snapshot().unwrap();
    world.despawn(parent).and(world.restore(&before)).unwrap();
    assert!(world.related::<ChildOf>().sources(parent).eq([child]) && !world.has::<Sound>(child));

    world.insert(child, Sound("hum".into())).unwrap();
    assert!(desync(world, Schedule::new().add(reap)).contains("first in system `reap`"));
}

#[test]
#[cfg(feature = "parallel")]
fn processes_with_1_2_and_8_threads_agree_on_ids_order_and_hash_in_every_tick() {
    const NAME: &str =
        "rollback::processes_with_1_2_and_8_threads_agree_on_ids_order_and_hash_in_every_tick";
    const THREADS: &str = "SWATHE_TEST_PEER_THREADS";

    #[kernel]
    fn breed(me: Entity, b: &mut B, mut commands: ParCommands) {
        b.0 = b.0.wrapping_mul(31) ^ (me.index() / 7);
        match b.0 % 16 {
            0 => commands.spawn((B(me.index()), Tag)),
            1 => commands.despawn(me),
            _ => {}
        }
    }
    fn bud(mut all: Query<&B, With<Tag>>, mut commands: ParCommands) {
        all.par_for_each_with(&mut commands, |b, mut commands| commands.spawn(A(b.0)));
    }
    let play = |threads: usize| {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add((breed, bud)));
        world.set_executor(Executor::with_threads(threads).unwrap());
        world.spawn_batch((0..30_000).map(B));
        let tick = |_| {
            schedule.run(&mut world).unwrap();
            let mix = |sum: u64, id: Entity| sum.wrapping_mul(31).wrapping_add(id.to_bits());
            (world.query::<Entity>().iter().fold(0, mix), world.hash().unwrap())
        };
        format!("{:?}", Vec::from_iter((0..10).map(tick)))
    };

    // Each peer is this program, running only this test.
    if let Ok(threads) = std::env::var(THREADS) {
        return println!("{}", play(threads.parse().unwrap()));
    }
    let expected = play(1);
    for threads in ["1", "2", "8"] {
        let mut peer = std::process::Command::new(std::env::current_exe().unwrap());
        let output = peer.args([NAME, "--exact", "--nocapture"]).env(THREADS, threads).output();
        let output = output.unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(&expected), "{output:?}");
    }
}

#[test]
fn state_that_cannot_be_copied_or_hashed_is_refused_by_name() {
    #[derive(Clone)]
    struct Foreign;
    #[derive(Component, Clone)]
    struct Holder {
        items: Vec<(u8, Foreign)>,
    }
    #[derive(Resource, Default)]
    struct Device(Mutex<u8>);
    #[derive(Resource)]
    #[resource(transient)]
    struct Window(Mutex<u8>);

    let mut world = World::new();
    world.insert_resource(Window(1.into()));
    let empty = world.snapshot().unwrap();
    let refusal = |world: &mut World| {
        let errors = (world.snapshot().err(), world.hash().err());
        world.restore(&empty).unwrap();
        format!("{errors:?}")
    };
    world.spawn(Holder { items: vec![] });
    assert!(
        refusal(&mut world)
            .starts_with("(None, Some(`Holder.items` cannot be hashed or saved, since `Foreign`")
    );
    world.insert_resource(Device::default());
    assert!(refusal(&mut world).starts_with("(Some(`Device` cannot be copied"));
    world.run(|_: Local<Device>| ()).unwrap();
    assert!(refusal(&mut world).starts_with("(Some(`Device` cannot be copied"));
    assert!(world.resource::<Window>().is_ok() && world.resource::<Device>().is_err());
}

#[test]
fn a_snapshot_that_is_reused_copies_only_the_blocks_that_changed() {
    let (mut world, mut snapshot) = (World::new(), Snapshot::default());
    let ids = world.spawn_batch((0..10_000).map(|n| (A(n), B(n)))).to_vec();
    let mut copied = |world: &World| {
        world.snapshot_into(&mut snapshot).map(|()| snapshot.copied_bytes()).unwrap()
    };
    assert_eq!((copied(&world), copied(&world)), (10_000 * (4 + 4 + 8 + 12), 0));
    world.get_mut::<B>(ids[300]).unwrap().0 = 0;
    assert_eq!(copied(&world), BLOCK_ROWS * 4);
    world.query::<(&mut A, &B)>().for_each(|(a, b)| a.0 = b.0);
    assert_eq!(copied(&world), 10_000 * 4);
    let mut other = World::new();
    other.restore(&snapshot).unwrap();
    assert_eq!(other.diff(&world, 1), Ok(vec![]));
}

#[test]
fn a_clone_that_panics_leaves_the_world_and_the_snapshot_as_they_were() {
    let numbers = |world: &mut World| {
        world.query::<&Counted>().iter().map(|value| *value.heap).collect::<Vec<_>>()
    };
    for fuse in 0..6 {
        let (mut world, census) = (World::new(), Census::default());
        let ids = world.spawn_batch((0..5).map(|n| census.value(n))).to_vec();
        world.insert_resource(census.value(5));
        let mut snapshot = world.snapshot().unwrap();
        world.insert(ids[0], census.value(9)).unwrap();
        world.insert_resource(census.value(8));
        census.panic_after_clones(fuse);
        panic_message(|| world.snapshot_into(&mut snapshot));
        census.panic_after_clones(fuse);
        panic_message(|| world.restore(&snapshot));
        assert_eq!((numbers(&mut world), census.alive()), (vec![9, 1, 2, 3, 4], 12));
        world.restore(&snapshot).unwrap();
        assert_eq!(
            (numbers(&mut world), *world.resource::<Counted>().unwrap().heap),
            (vec![0, 1, 2, 3, 4], 5)
        );
        drop((world, snapshot));
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_transient_schedule_leaves_no_trace_in_the_hash() {
    let send = |mut events: EventWriter<A>| events.send(A(1));
    let listen =
        |mut events: EventReader<A>, mut heard: Local<usize>| *heard += events.read().count();
    let [mut quiet, mut watched] =
        [(); 2].map(|()| (World::new(), Schedule::new().add((send, listen.every(3)))));
    let mut frames = Schedule::new().transient().add(listen.every(5));
    for _ in 0..12 {
        quiet
            .1
            .run(&mut quiet.0)
            .and(watched.1.run(&mut watched.0))
            .and(frames.run(&mut watched.0))
            .unwrap();
        assert_eq!(quiet.0.hash(), watched.0.hash());
    }
}

#[test]
fn the_hash_and_the_diff_see_every_kind_of_state_and_not_the_layout() {
    #[derive(Reflect, Clone, Copy)]
    enum Mood {
        Calm,
        Angry(u16),
    }
    macro_rules! world {
        ($($layout:ident)?) => {{
            #[derive(Component, Clone)]
            #[component(name = "Body" $(, $layout)?)]
            struct Body { flag: bool, at: Vec3, count: usize, mood: Mood }
            #[derive(Component)]
            #[component(name = "Place" $(, $layout)?)]
            struct Place(Vec2);

            let mut world = World::new();
            let body = |n: usize| Body { flag: n > 9, at: Vec3::X * n as f32, count: n, mood: if n == 600 { Mood::Angry(1) } else { Mood::Calm } };
            let parent = world.spawn(());
            world.spawn_batch((0..700).map(|n| (body(n), Place(Vec2::Y * n as f32), ChildOf(parent))));
            world
        }};
    }
    let (whole, id) = (world!(), |index: u64| Entity::from_bits(1 << 32 | index).unwrap());
    assert_eq!(world!(split).hash(), whole.hash());
    type Change<'a> = &'a dyn Fn(&mut World);
    let changes: [(&str, Change); 9] = [
        ("entity 1v1, Body.at.y: 0.0 against -0.0", &|world| {
            world.set_field(id(1), "Body", "at.y", -0.0).unwrap()
        }),
        ("entity 601v1, Body.mood.0: 1 against 2", &|world| {
            world.set_field(id(601), "Body", "mood.0", 2).unwrap()
        }),
        ("entity 0v1, Tag: nothing against ()", &|world| world.insert(id(0), Tag).unwrap()),
        ("entity 0v1, sources of ChildOf.698: 699v1 against 700v1", &|world| {
            world.reorder::<ChildOf>(id(699), id(0), None).unwrap()
        }),
        ("resource A: nothing against (1)", &|world| _ = world.insert_resource(A(1))),
        ("events A: nothing against [(1)]", &|world| world.send(A(1))),
        ("state of count #0.0: nothing against 0", &|world| {
            world.run((|_: Local<u8>| ()).named("count")).unwrap()
        }),
        ("order of iteration", &|world| {
            world.insert(id(1), Tag).and(world.remove::<Tag>(id(1)).map(drop)).unwrap()
        }),
        ("next ids", &|world| {
            let brief = world.spawn(());
            world.despawn(brief).unwrap();
        }),
    ];
    for (expected, change) in changes {
        let mut changed = world!(split);
        change(&mut changed);
        let found = whole.diff(&changed, 5).unwrap();
        assert!(found.len() == 1 && found[0].to_string().starts_with(expected), "{found:?}");
        assert_ne!(changed.hash(), whole.hash());
    }
}

#[test]
fn a_write_through_a_shared_reference_is_rolled_back_too() {
    #[derive(Resource)]
    #[resource(via = u32)]
    struct Meter(AtomicU32);

    impl From<&Meter> for u32 {
        fn from(meter: &Meter) -> u32 {
            meter.0.load(Ordering::Relaxed)
        }
    }
    impl From<u32> for Meter {
        fn from(count: u32) -> Self {
            Self(count.into())
        }
    }
    impl Clone for Meter {
        fn clone(&self) -> Self {
            u32::from(self).into()
        }
    }

    let mut world = World::new();
    world.insert_resource(Meter::from(1));
    let (before, hash) = (world.snapshot().unwrap(), world.hash());
    world.resource::<Meter>().unwrap().0.store(5, Ordering::Relaxed);
    assert_ne!(world.hash(), hash);
    assert_eq!(world.restore(&before).and(world.hash()), hash);
}
