//! Order, conditions, conflicts, errors and threads.

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use swathe::Error;
use swathe::logic::{self, Context, Logic, Script};
use swathe::prelude::*;
use swathe::schedule::{Apart, Profiler};
use swathe::system::pinned;

use crate::common::*;

#[derive(Resource, Default)]
struct Trace(String);

fn say<const C: char>(mut trace: ResMut<Trace>) {
    trace.0.push(C);
}

fn traced() -> World {
    let mut world = World::new();
    world.insert_resource(Trace::default());
    world
}

fn trace(mut schedule: Schedule, ticks: usize) -> String {
    let mut world = traced();
    (0..ticks).for_each(|_| schedule.run(&mut world).unwrap());
    world.remove_resource::<Trace>().unwrap().0
}

fn refusal<M>(systems: impl IntoSystems<M>) -> String {
    traced().run(systems).unwrap_err().to_string()
}

#[kernel]
fn bump(b: &mut B) {
    b.0 += 1;
}

#[test]
fn systems_run_by_stage_then_as_listed_and_move_no_further_than_asked() {
    let (a, b, c, d) = (say::<'a'>, say::<'b'>, say::<'c'>, say::<'d'>);
    assert_eq!(trace(Schedule::new().add((a, b, c, d.before(b))), 1), "adbc");
    assert_eq!(trace(Schedule::new().add((a.after("x"), b, c.label("x"), d)), 1), "bcad");
    let staged = Schedule::new().stage("one").add(a).stage("two").add(b).stage("one").add(c);
    assert_eq!(trace(staged, 1), "acb");
    let short = |trace: Res<Trace>| trace.0.len() < 4;
    assert_eq!(trace(Schedule::new().add((a.every(3), b.run_if(short))), 7), "abbbaa");
}

#[test]
fn a_label_that_many_share_plans_as_naming_each_of_them_does() {
    let kinds = [
        bump.into_systems(),
        say::<'a'>.into_systems(),
        (|| ()).into_systems(),
        (|_: Query<&B>| ()).into_systems(),
        (|_: ParCommands| ()).into_systems(),
    ];
    let mut planned = 0;
    for seed in 0..500 {
        let plan = |shared: bool| {
            let (mut random, mut schedule) = (Random::new(seed), Schedule::new());
            for index in 0..15 {
                // The first kind is twice as likely, so that kernels meet and fuse.
                let (kind, team) = (&kinds[random.below(6) as usize % 5], random.below(3));
                let mut system = kind.clone().named(index.to_string());
                system = system.label(format!("team {}", index % 3));
                let labels: Vec<_> = match shared {
                    true => vec![format!("team {team}")],
                    false => {
                        (team as usize..15).step_by(3).map(|other| other.to_string()).collect()
                    }
                };
                // Teams go from the highest down, apart from a few mistakes that make circles.
                let goes_first = ((team as usize) < index % 3) != random.chance(0.02);
                if team as usize != index % 3 && random.chance(0.6) {
                    system = labels.iter().fold(system, |system, label| match goes_first {
                        true => system.before(&**label),
                        false => system.after(&**label),
                    });
                }
                let stage = if seed % 2 == 0 && index % 3 == 2 { "early" } else { "late" };
                schedule = schedule.stage("early").stage(stage).add(system);
            }
            let explanation = schedule.explain(&mut World::new());
            explanation
                .map(|found| format!("{found:?}"))
                .map_err(|error| std::mem::discriminant(&error))
        };
        let expected = plan(false);
        assert_eq!(plan(true), expected, "seed {seed}");
        planned += usize::from(expected.is_ok());
    }
    assert!((250..500).contains(&planned), "{planned}");
}

#[test]
fn bad_constraints_are_reported_with_names_and_a_remedy() {
    let [a, b, c] = ["a", "b", "c"].map(|name| (|| ()).named(name));
    let cycle = refusal((a.clone().after("c"), b.clone().after("a"), c.after("b")));
    assert!(cycle.contains("`a` before `b` before `c` before `a`\nhelp:"), "{cycle}");
    let team = (a.clone(), b.clone().after("d")).label("team");
    let cycle = refusal((team, (|| ()).named("d").after("team")));
    assert!(cycle.contains(" `b` before `d` before `b`\nhelp:"), "{cycle}");
    assert!(refusal(a.clone().after("z")).contains("`a` is ordered against `z`, which is not in"));
    let mut staged = Schedule::new().add(a).stage("late").add(b.before("a"));
    let message = staged.explain(&mut World::new()).unwrap_err().to_string();
    assert!(message.contains("its stage `late` comes after `(unnamed)`"), "{message}");
}

#[test]
fn parameters_that_can_meet_are_refused() {
    #[kernel]
    fn look(_: &mut B, _: Query<&B>) {}
    type Either = Or<(With<A>, With<Tag>)>;

    for message in [
        refusal(|_: Query<(&mut B, Option<&A>)>, _: Query<&mut B, Without<A>>| ()),
        refusal(|_: Query<&mut B, Either>, _: Query<&B, Without<A>>| ()),
        refusal(look),
    ] {
        assert!(message.contains("writes `B` through two queries") && message.contains("help:"));
    }
    assert!(refusal(|_: Res<Trace>, _: ResMut<Trace>| ()).contains("takes `Trace` twice"));
    assert!(refusal(|_: EventReader<A>, _: EventWriter<A>| ()).contains("takes `A` twice"));
    let apart = |_: Query<&mut B, Either>, _: Query<&mut B, (Without<A>, Without<Tag>)>| ();
    assert_eq!(World::new().run(apart), Ok(()));
}

#[test]
fn an_error_ends_the_tick_after_its_stage() {
    let fail = |text: &'static str| (move || text.parse::<u8>().map(drop)).named(text);
    for executor in executors() {
        let mut world = traced();
        world.set_executor(executor.clone());
        world.insert_resource(Time::default());
        let schedule = Schedule::new().add((fail("first"), say::<'a'>, fail("second")));
        let error = schedule.stage("next").add(say::<'b'>).run(&mut world).unwrap_err();
        assert_eq!(error.to_string(), "system `first` failed: invalid digit found in string");
        assert!(
            matches!(error, Error::System { cause, .. } if cause.is::<std::num::ParseIntError>())
        );
        assert_eq!(world.resource::<Trace>().unwrap().0, "a");
        assert_eq!(world.resource::<Time>().unwrap().tick, 0);
    }
}

#[test]
fn a_panic_reaches_the_caller_with_its_name_once_every_worker_is_done() {
    static BUSY: AtomicUsize = AtomicUsize::new(0);

    #[kernel]
    fn fussy(a: &A, mut commands: ParCommands) {
        commands.spawn(Tag);
        assert!(a.0 != 7000, "no sevens");
    }
    fn slow() {
        BUSY.fetch_add(1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(2));
        BUSY.fetch_sub(1, Ordering::SeqCst);
    }

    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        let seven = world.spawn_batch((0..10_000).map(|n| (A(n), B(n))))[7000];
        let mut schedule = Schedule::new().add((slow, bump, fussy, slow, slow));
        assert_eq!(
            panic_message(|| schedule.run(&mut world)),
            "system `fussy` panicked: no sevens"
        );
        assert_eq!(BUSY.load(Ordering::SeqCst), 0);
        world.despawn(seven).unwrap();
        schedule.run(&mut world).unwrap();
        assert_eq!(world.query::<&Tag>().len(), 9999);
        assert_consistent(&mut world);
    }
}

#[test]
fn more_parallel_systems_than_workers_finish_even_around_a_second_world() {
    #[derive(Component)]
    struct N<const I: u32>(u32);

    fn step<const I: u32>(mut all: Query<&mut N<I>>) {
        all.par_for_each(|n| n.0 += 1);
    }
    fn nested(executor: &Executor) -> swathe::Result {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..5000).map(|n| (B(n), N::<0>(0))));
        world.run((bump, step::<0>))
    }

    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..5000).map(|_| (N::<0>(0), N::<1>(0), N::<2>(0), N::<3>(0))));
        let mut schedule =
            Schedule::new().add((step::<0>, step::<1>, nested, step::<2>, step::<3>));
        (0..5).for_each(|_| schedule.run(&mut world).unwrap());
        assert!(world.query::<(&N<0>, &N<3>)>().iter().all(|(a, d)| (a.0, d.0) == (5, 5)));
    }
}

#[test]
#[cfg(feature = "parallel")]
fn systems_that_do_not_conflict_run_at_the_same_time() {
    static ARRIVED: AtomicUsize = AtomicUsize::new(0);

    fn meet<F: swathe::query::QueryFilter>(_: Query<&mut B, F>) {
        let start = Instant::now();
        ARRIVED.fetch_add(1, Ordering::SeqCst);
        while ARRIVED.load(Ordering::SeqCst) < 2 {
            assert!(start.elapsed().as_secs() < 60, "the other never started");
            std::thread::yield_now();
        }
    }
    let mut world = World::new();
    world.set_executor(Executor::with_threads(2).unwrap());
    world.run((meet::<With<Tag>>, meet::<Without<Tag>>)).unwrap();
}

#[test]
fn six_thousand_systems_each_run_once() {
    let plain = |mut all: Query<&mut B>| all.for_each(|b| b.0 += 1);
    let mut systems = vec![(bump, bump, plain).into_systems(); 1500];
    systems.extend(vec![bump.into_systems(); 1500]);
    let mut world = World::new();
    let entity = world.spawn(B(0));
    world.run(systems).unwrap();
    assert_eq!(world.get::<B>(entity).unwrap(), B(6000));
}

#[test]
fn a_pinned_system_stays_on_its_thread() {
    let (home, runs) = (std::thread::current().id(), Rc::new(std::cell::Cell::new(0)));
    let counter = runs.clone();
    let show = pinned(move || {
        assert_eq!(std::thread::current().id(), home);
        counter.set(counter.get() + 1);
    });
    let busy = || std::thread::sleep(Duration::from_micros(200));
    let mut schedule = Schedule::new().add((busy, busy, show, busy));
    for executor in executors() {
        let mut world = World::new();
        world.set_executor(executor.clone());
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(runs.get(), executors().len());
    let elsewhere =
        std::thread::scope(|scope| scope.spawn(|| schedule.run(&mut World::new())).join());
    assert!(matches!(elsewhere.unwrap(), Err(Error::WrongThread { .. })));
}

#[test]
fn real_time_becomes_whole_ticks_and_none_is_lost_to_rounding() {
    let (mut world, mut schedule) = (World::new(), Schedule::new().catch_up(3));
    world.insert_resource(Time::fixed(60));
    let mut advance = |millis| schedule.advance(&mut world, Duration::from_millis(millis)).unwrap();
    assert_eq!((0..1000).map(|_| advance(7)).sum::<u32>(), 420);
    assert_eq!(advance(u64::MAX), 3);
    assert_eq!(world.resource::<Time>().unwrap().tick, 423);
}

#[test]
fn the_schedule_says_what_fused_and_why_not() {
    #[kernel]
    fn look(_: &mut A, _: Query<&B>) {}
    #[kernel]
    fn count(_: &A, mut total: Reduce<u32>) {
        total.add(1);
    }
    #[kernel]
    fn share(_: &mut A, _: Res<u32>) {}

    let explain = |schedule: &mut Schedule| schedule.explain(&mut World::new()).unwrap();
    let mut schedule = Schedule::new().add((bump, bump, look, count, share, || (), bump));
    let explanation = explain(&mut schedule);
    let groups: Vec<_> = explanation.systems.iter().map(|system| system.group).collect();
    assert_eq!(groups, [Some(1), Some(1), Some(2), Some(2), None, None, None]);
    let text = explanation.to_string();
    for reason in ["one writes `B` and one looks it up", "which `count` writes", "follows a plain"]
    {
        assert!(text.contains(reason), "{text}");
    }
    assert_eq!(explain(&mut schedule.fusion(false)).systems[1].apart, Some(Apart::FusionOff));
}

#[test]
fn the_profile_counts_runs_entities_bytes_and_misses() {
    static READS: AtomicU64 = AtomicU64::new(0);

    let mut world = World::new();
    world.set_executor(Executor::serial().with_simd(Simd::Baseline).unwrap());
    world.spawn_batch((0..1000).map(|n| (A(n), B(n))));
    let mut schedule = Schedule::new().add((bump, bump, (|_: Query<(&A, &B)>| ()).every(2)));
    schedule
        .start_profile(Profiler::default().cache_misses(|| READS.fetch_add(5, Ordering::Relaxed)));
    (0..7).for_each(|_| schedule.run(&mut world).unwrap());
    let profile = schedule.profile().unwrap();
    let [kernel, _, plain] = &profile.systems[..] else { panic!("{profile}") };
    assert_eq!((kernel.runs, kernel.entities, kernel.bytes_per_entity), (7, 1000.0, 8.0));
    assert_eq!((kernel.simd, kernel.group), (Some(Simd::Baseline), Some(1)));
    assert_eq!((plain.runs, plain.simd, plain.cache_misses), (4, None, Some(5.0)));
    assert_eq!((kernel.lanes, kernel.threads), (None, 1.0));
    assert!(kernel.seconds > 0.0 && kernel.gigabytes_per_second > 0.0);
    assert!((profile.systems.iter().map(|system| system.share).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn the_profile_counts_threads_and_keeps_one_slow_run_out_of_the_median() {
    const PAUSE: std::time::Duration = std::time::Duration::from_millis(200);

    // Each item waits for the other, so two threads have to take them.
    fn together(executor: &Executor) {
        let both = std::sync::Barrier::new(2);
        executor.for_each(&mut [(); 2], |_, ()| _ = both.wait());
    }
    fn stumble(mut runs: Local<u32>) {
        *runs += 1;
        if *runs == 2 {
            std::thread::sleep(PAUSE);
        }
    }

    let (mut world, mut schedule) =
        (World::new(), Schedule::new().add(together).stage("later").add(stumble));
    world.set_executor(Executor::with_threads(2).unwrap());
    schedule.start_profile(Profiler::default());
    (0..9).for_each(|_| schedule.run(&mut world).unwrap());
    let profile = schedule.profile().unwrap();
    let [parallel, serial] = &profile.systems[..] else { panic!("{profile}") };
    assert_eq!((parallel.threads, serial.threads), (2.0, 1.0));
    assert!(serial.spread.median < serial.seconds && serial.spread.worst >= PAUSE.as_secs_f64());
    assert!(profile.spread.worst >= serial.spread.worst && profile.to_string().contains("(total)"));
}

#[test]
fn scripts_are_updated_type_by_type_and_cannot_reach_themselves_twice() {
    #[derive(Reflect, Clone)]
    struct Says<const C: char>;

    impl<const C: char> Logic for Says<C> {
        fn update(&mut self, context: &mut Context) -> swathe::Result {
            assert!(matches!(context.get::<Script>(context.entity()), Err(Error::InUse { .. })));
            context.resource_mut::<Trace>()?.0.push(C);
            let me = context.entity();
            context.commands().despawn(me);
            Ok(())
        }
    }
    let mut world = traced();
    let script = |n| if n % 2 == 0 { Script::new(Says::<'b'>) } else { Script::new(Says::<'a'>) };
    world.spawn_batch((0..5).map(script));
    world.run(logic::update::<Script>).unwrap();
    assert_eq!((&*world.resource::<Trace>().unwrap().0, world.len()), ("aabbb", 0));
}

#[test]
fn a_float_total_is_accurate_and_the_same_from_a_kernel_and_a_query() {
    #[kernel]
    fn add(b: &B, mut total: Reduce<f32>) {
        total.add(b.0 as f32 * 0.1);
    }

    let mut world = World::new();
    world.spawn_batch((0..100_003).map(B));
    world.run(add).unwrap();
    let total = *world.resource::<f32>().unwrap();
    assert_eq!(world.query::<&B>().par_sum(|b| b.0 as f32 * 0.1), total);
    assert!((f64::from(total) / (100_003.0 * 100_002.0 * 0.05) - 1.0).abs() < 3e-7);
}

#[test]
fn pinned_systems_keep_their_order() {
    for executor in executors() {
        let order = Rc::new(std::cell::RefCell::new(String::new()));
        let (first, second) = (order.clone(), order.clone());
        let waits = pinned(move |_: Res<Trace>| first.borrow_mut().push('a'));
        let mut world = traced();
        world.set_executor(executor.clone());
        world.run((say::<'x'>, waits, pinned(move || second.borrow_mut().push('b')))).unwrap();
        assert_eq!(*order.borrow(), "ab");
    }
}

#[test]
fn a_schedule_keeps_its_own_state_when_it_plans_anew() {
    fn count(mut runs: Local<u32>, mut trace: ResMut<Trace>) {
        *runs += 1;
        trace.0 += &runs.to_string();
    }
    let (mut world, [mut first, mut second]) =
        (traced(), [(); 2].map(|()| Schedule::new().add(count)));
    first.run(&mut world).unwrap();
    (0..3).for_each(|_| second.run(&mut world).unwrap());
    drop(first);
    second.push(|| ());
    second.run(&mut world).unwrap();
    assert_eq!(world.resource::<Trace>().unwrap().0, "11234");
}

#[test]
fn copies_of_a_function_each_find_their_own_state_again() {
    let count = |step: u32| {
        move |mut total: Local<u32>, mut trace: ResMut<Trace>| {
            *total += step;
            trace.0 += &format!("{} ", *total);
        }
    };
    let copies = || Schedule::new().add((count(1), count(10), count(100)));
    let (mut world, mut first) = (traced(), copies());
    first.run(&mut world).unwrap();
    first.push(count(1000));
    first.run(&mut world).unwrap();
    drop(first);
    copies().run(&mut world).unwrap();
    assert_eq!(world.resource::<Trace>().unwrap().0, "1 10 100 2 20 200 1000 3 30 300 ");
}

#[test]
fn a_tuple_holds_32_systems() {
    fn s(mut runs: ResMut<u32>) {
        *runs += 1;
    }
    let mut world = World::new();
    world.init_resource::<u32>();
    #[rustfmt::skip]
    world.run((s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s)).unwrap();
    assert_eq!(*world.init_resource::<u32>(), 32);
}
