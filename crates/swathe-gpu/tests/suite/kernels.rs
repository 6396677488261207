//! Marked kernels on the GPU: their parameters, their errors and their schedules. `checks/gpu` has their language.

use swathe::prelude::*;
use swathe::query::{Cache, Cached, QueryFilter};
use swathe::rollback::SelfCheck;
use swathe::schedule::{Apart, Profiler};
use swathe_gpu::{Compute, Error, OnGpu, wgpu, wgsl};

use crate::{Count, Tag, moved, tight, world, world_with};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[reflect(compares_fields)]
enum Mood {
    Calm,
    Angry { at: Entity, ticks: u8 },
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
struct Shield(i16, bool);

#[derive(Component, Clone, Copy)]
struct Friend(Entity);

#[derive(Component, Clone)]
struct Boss {
    title: String,
    powers: Vec<u32>,
}

#[derive(Resource, Clone)]
struct Bonus(u32);

/// Several tables of several blocks, with some ids that are dead.
fn populate(world: &mut World) {
    let ids = world.spawn_batch((0..3000).map(|n| (Count(n), Mood::Calm))).to_vec();
    for (n, &id) in ids.iter().enumerate() {
        world.insert(id, Friend(*ids.get(n * 37 % 3100).unwrap_or(&Entity::NULL))).unwrap();
        (n % 2 == 0).then(|| world.insert(id, Shield(n as i16 - 900, n % 4 == 0)).unwrap());
        (n % 3 == 0).then(|| world.insert(id, Tag).unwrap());
        (n % 11 == 0).then(|| world.despawn(id).unwrap());
    }
    world.spawn_batch((0..99).map(|n| (Count(n), Mood::Calm, Friend(Entity::NULL))));
    world.spawn(Boss { title: "Queen".into(), powers: vec![3, 5, 8] });
}

/// Each way, some ticks leave the same hash, which is not that of doing nothing.
fn agree(limits: wgpu::Limits, gpu: Systems, cpu: Systems) {
    let hashes = [gpu, cpu, (|| ()).into_systems()].map(|systems| {
        let (mut world, mut schedule) = (world_with(limits.clone())?, Schedule::new().add(systems));
        populate(&mut world);
        for tick in 0..4 {
            (tick == 2).then(|| world.insert_resource(Bonus(7)));
            schedule.run(&mut world).unwrap();
        }
        Some(world.hash().unwrap())
    });
    assert!(hashes[0] == hashes[1] && (hashes[1] != hashes[2] || hashes[0].is_none()));
}

struct Counts;

impl Cache for Counts {
    type Source = Count;
    type Settings = ();
    type Value = Vec<u32>;

    fn rebuild(
        all: &mut Vec<u32>,
        rows: Query<(Entity, &Count), impl QueryFilter>,
        _: &(),
        _: &Executor,
    ) {
        *all = rows.iter().map(|row| row.1.0).collect();
    }
}

#[kernel(lanes)]
#[allow(clippy::type_complexity, clippy::too_many_arguments)]
fn look(
    (count, friend, own, has_tag): (&mut Count, &Friend, Option<&Shield>, Has<Tag>),
    others: Query<(&Mood, Option<&Shield>, Entity, Has<Tag>), With<Friend>>,
    tagged: Query<(), With<Tag>>,
    boss: Single<&Boss>,
    both: Option<Single<(Entity, &Boss)>>,
    bonus: Option<Res<Bonus>>,
    counts: Cached<Counts>,
    time: Res<Time>,
) {
    count.0 = count.0.wrapping_mul(31).wrapping_add(match others.get(friend.0) {
        Ok((mood, Some(shield), _, true)) => match *mood {
            Mood::Angry { ticks, .. } => u32::from(ticks) ^ shield.0 as u32,
            Mood::Calm => 6,
        },
        Ok((_, Some(shield), ..)) => u32::from(shield.1),
        Ok((_, None, id, tag)) => id.index() + id.generation() + u32::from(tag),
        Err(_) => 9,
    }) % 1_000_003;
    count.0 += u32::from(*has_tag)
        + 2 * u32::from(tagged.contains(friend.0))
        + own.map_or(4, |own| own.0.unsigned_abs().into());
    count.0 += boss.powers[count.0 as usize % 3]
        + bonus.map_or(0, |bonus| bonus.0)
        + counts[5]
        + time.tick as u32;
    if let Some(both) = both
        && both.0 != friend.0
    {
        count.0 += both.1.powers.iter().sum::<u32>();
    }
}

#[kernel(lanes)]
fn brood(mood: &mut Mood, (friend, count): (&Friend, &Count), shield: Option<&mut Shield>) {
    *mood = match *mood {
        Mood::Angry { at, ticks } if count.0 % 3 > 0 => {
            Mood::Angry { at, ticks: ticks.wrapping_add(3) }
        }
        Mood::Calm if count.0 % 2 == 0 => Mood::Angry { at: friend.0, ticks: 250 },
        _ => Mood::Calm,
    };
    if let Some(shield) = shield {
        *shield = Shield(shield.0.wrapping_mul(-77), !shield.1);
    }
}

#[test]
fn a_kernel_reads_resources_singles_caches_and_other_entities() {
    agree(wgpu::Limits::default(), (brood, look).on_gpu(), (brood, look).into_systems());
    agree(
        wgpu::Limits::default(),
        (brood, look.on_gpu(), brood.on_gpu()).into_systems(),
        (brood, look, brood).into_systems(),
    );
}

#[derive(Event, Clone, Copy)]
struct Shout(Entity, Option<u32>);

#[derive(Reflect)]
struct Blow(u32);

impl Effect for Blow {
    type Target = Count;

    fn apply(&self, count: &mut Count) {
        count.0 = (count.0 * 3 + self.0) % 1000;
    }
}

#[derive(Resource, Total, Clone, Copy)]
struct Census {
    wide: u64,
    signed: i32,
    halves: f32,
}

#[derive(Resource, Clone, Copy)]
struct Mixed(u32);

impl Total for Mixed {
    const ZERO: Self = Self(1);

    /// It shows the pattern in which terms meet.
    fn plus(self, term: Self) -> Self {
        Self(self.0.wrapping_mul(3) ^ term.0)
    }
}

#[swathe::lanes]
fn shout(me: Entity, times: u32, shouts: &mut EventWriter<Shout>) {
    for time in 0..times {
        shouts.send(Shout(me, Some(time)));
    }
}

#[kernel(lanes)]
fn send(
    (me, count, friend): (Entity, &mut Count, &Friend),
    mut shouts: EventWriter<Shout>,
    mut commands: ParCommands,
    mut blows: Effects<Blow>,
    mut census: Reduce<Census>,
    mut mixed: Reduce<Mixed>,
) {
    count.0 += 1;
    shout(me, count.0 % 3, &mut shouts);
    if count.0 % 7 == 0 {
        blows.send(friend.0, Blow(count.0));
        shouts.send(Shout(friend.0, None));
        mixed.add(Mixed(count.0));
        mixed.add(Mixed(5));
    }
    match count.0 % 40 {
        0 => commands.despawn(me),
        1 => commands.remove::<Shield>(me),
        2 => commands.insert(me, Shield(-3, true)),
        3 => commands.spawn((Count(count.0), Friend(me))),
        _ => census.add(Census { wide: 3 << 30, signed: -2, halves: 0.5 }),
    }
}

#[kernel(lanes)]
fn echo(me: Entity, _: With<Tag>, mut shouts: EventWriter<Shout>) {
    shouts.send(Shout(me, None));
}

#[test]
fn what_is_sent_arrives_in_the_order_of_the_rows_however_little_room_there_is() {
    let few = wgpu::Limits { max_storage_buffers_per_shader_stage: 2, ..Default::default() };
    let small = wgpu::Limits { max_storage_buffer_binding_size: 32 << 10, ..tight() };
    for limits in [wgpu::Limits::default(), small, few] {
        agree(limits, (brood, echo, send).on_gpu(), (brood, echo, send).into_systems());
    }

    #[kernel(lanes)]
    fn babble(me: Entity, count: &Count, mut shouts: EventWriter<Shout>) {
        shout(me, count.0, &mut shouts);
    }
    let Some(mut world) = world_with(tight()) else { return };
    world.spawn(Count(500));
    let error = world.run((double, babble).on_gpu()).unwrap_err().to_string();
    assert!(error.contains("babble") && error.contains("has room for"), "{error}");
}

#[kernel(lanes)]
fn double(count: &mut Count) {
    count.0 = count.0 * 2 % 1001;
}

#[kernel(lanes)]
fn mark(count: &mut Count, _: With<Tag>) {
    count.0 += 1;
}

#[test]
fn kernels_that_are_fused_are_one_shader_and_keep_their_conditions_and_order() {
    let cpu = (double, mark.every(2), brood.before(mark)).into_systems();
    agree(
        wgpu::Limits::default(),
        (double.on_gpu(), mark.on_gpu().every(2), brood.on_gpu().before(mark)).into_systems(),
        cpu,
    );

    let shaders = wgsl((double, mark, brood, look).on_gpu()).unwrap();
    assert_eq!(shaders.len(), 2, "`look` looks up what `brood` writes");
    assert!(
        shaders[0].contains("        double();\n        mark();\n        brood();\n"),
        "{}",
        shaders[0]
    );
    let plan = Schedule::new()
        .add((double, mark.on_gpu(), double.on_gpu()))
        .explain(&mut World::new())
        .unwrap();
    assert_eq!(
        [&plan.systems[1].apart, &plan.systems[2].apart],
        [&Some(Apart::OtherDevice), &None]
    );
}

#[test]
fn the_shader_reads_like_the_source() {
    #[kernel(lanes)]
    fn calm(mood: &mut Mood, count: &mut Count, bonus: Res<Bonus>) {
        let worth = count.0 * 3;
        match mood {
            Mood::Angry { ticks: 0, .. } => *mood = Mood::Calm,
            Mood::Angry { .. } if worth > 9 && bonus.0 != 2 => count.0 -= worth,
            _ => {}
        }
    }
    let expected = "fn calm() {
    if mood == 1u {
        if mood_angry_ticks == 0u {
            mood = 0u;
        } else {
            let worth = count * 3u;
            if worth > 9u && inputs.bonus != 2u {
                count -= worth;
            }
        }
    }
}
";
    let shader = wgsl(calm.on_gpu()).unwrap().remove(0);
    assert!(
        shader.starts_with(expected) && shader.contains("mood: u32; // 0 is Calm, 1 is Angry"),
        "{shader}"
    );
}

#[test]
fn the_hash_of_a_random_number_is_a_call_in_the_shader() {
    #[kernel(lanes)]
    fn roll(count: &mut Count) {
        count.0 = Random::new(count.0 as u64).u32();
    }
    let shader = wgsl(roll.on_gpu()).unwrap().remove(0);
    let (rule, _) = shader.split_once("\n}\n").unwrap();
    assert!(rule.contains("scramble(") && !rule.contains(">> 15u"), "{rule}");
}

#[test]
fn data_moves_only_when_the_other_side_needs_it() {
    #[derive(Resource, Clone)]
    struct Map(Vec<u32>, String);

    #[kernel(lanes)]
    fn walk(count: &mut Count, friend: &Friend, moods: Query<&Mood>, map: Res<Map>) {
        count.0 += map.0[count.0 as usize % 1000]
            + u32::from(moods.get(friend.0).is_ok_and(|mood| *mood == Mood::Calm));
    }

    let Some(mut world) = world() else { return };
    populate(&mut world);
    world.insert_resource(Map(vec![1; 100_000], String::new()));
    let wgsl = Compute::new("by hand").write::<Count>("count").body("count++;");
    let mut schedule = Schedule::new().add(((brood, walk).on_gpu(), wgsl));
    assert!(moved(&mut world, |world| schedule.run(world).unwrap())[0] > 0);
    let mut sent = |world: &mut World| {
        schedule.start_profile(Profiler::default());
        assert_eq!(moved(world, |world| schedule.run(world).unwrap()), [0, 0]);
        schedule
            .profile()
            .unwrap()
            .systems
            .iter()
            .map(|system| system.traffic.bytes_up)
            .sum::<f64>()
    };
    assert!(sent(&mut world) < 4000.0);
    world.resource_mut::<Map>().unwrap().1.push('!');
    assert!(sent(&mut world) < 4000.0);
    world.resource_mut::<Map>().unwrap().0.fill(1 << 20);
    assert!(sent(&mut world) > 400_000.0);
    assert!(world.query::<&Count>().iter().all(|count| count.0 > 1 << 20));
}

#[test]
fn what_panics_on_the_cpu_is_an_error_that_names_the_system_and_the_first_entity() {
    #[kernel(lanes)]
    fn mistakes(count: &mut Count, boss: Single<&Boss>, mistake: Res<Bonus>) {
        let zero = u32::from(count.0 != 700 && count.0 != 1900);
        count.0 = match mistake.0 {
            0 => 5 / zero,
            1 => boss.powers[3 - zero as usize],
            2 => [1, 2][2 - zero as usize],
            3 => zero.checked_sub(1).expect("a number"),
            4 => ((i32::MIN + zero as i32) % (count.0.min(1) as i32 - 2)) as u32,
            5 => count.0.clamp(1, zero),
            6 => boss.powers[1..zero as usize].iter().sum(),
            _ => {
                assert!(zero > 0, "not so");
                1
            }
        };
    }

    let reasons = [
        "division",
        "index",
        "index",
        "`expect(\"a number\")`",
        "division",
        "`clamp`",
        "range",
        "zero > 0, \"not so\"",
    ];
    for (mistake, expected) in (0..).zip(reasons) {
        let Some(mut world) = world() else { return };
        world.spawn((Count(4), Tag, Boss { title: String::new(), powers: vec![1; 3] }));
        let ids = world.spawn_batch((0..2000).map(Count)).to_vec();
        world.insert_resource(Bonus(mistake));
        let error = world.run((mark, mistakes).on_gpu()).unwrap_err();
        assert!(Error::from(error.clone()).to_string().contains("`mistakes`"), "{error}");
        let swathe::Error::System { cause, .. } = error else { panic!("{error}") };
        let Some(&Error::Panic { entity, reason }) = cause.downcast_ref() else {
            panic!("{cause}")
        };
        assert!(entity == ids[700] && reason.contains(expected), "{entity}: {reason}");
        assert_eq!(world.get::<Count>(entity).unwrap().0, 700);
    }
}

#[test]
fn a_loop_that_the_adapter_cuts_short_is_an_error() {
    #[kernel(lanes)]
    fn spin(count: &mut Count) {
        for _ in 0..count.0 {
            count.0 = count.0.wrapping_mul(5) ^ 1;
        }
    }

    let Some(mut world) = world() else { return };
    let (id, mut expected) = (world.spawn(Count(70_000)), Count(70_000));
    spin(&mut expected);
    match world.run(spin.on_gpu()) {
        Ok(()) => assert_eq!(*world.get::<Count>(id).unwrap(), expected),
        Err(error) => assert!(error.to_string().contains("65,535"), "{error}"),
    }
}

#[test]
fn what_a_gpu_cannot_do_is_refused_by_name_when_it_is_planned() {
    #[derive(Component, Clone, Copy)]
    #[component(sparse)]
    struct Rare(u32);
    #[derive(Component, Clone, Copy, PartialEq)]
    #[component(tracked)]
    struct Watched(u32);
    #[derive(Reflect, Clone, Copy)]
    #[reflect(compares_fields)]
    struct Roughly(f32);
    /// One value is equal to every other, which no sample would find.
    #[derive(Reflect, Clone, Copy)]
    struct Team<T>(T);

    impl<T: Copy + Into<u32>> PartialEq for Team<T> {
        fn eq(&self, other: &Self) -> bool {
            self.0.into() == other.0.into() || self.0.into() == 0xde
        }
    }

    impl PartialEq for Roughly {
        fn eq(&self, other: &Self) -> bool {
            (self.0 - other.0).abs() < 1e-6
        }
    }

    macro_rules! refused {
        ($($reason:literal: $parameters:tt $body:block)+) => {$({
            #[kernel(lanes)]
            fn culprit $parameters $body

            let error = Schedule::new().add(culprit.on_gpu()).prepare(&mut World::new()).unwrap_err().to_string();
            assert!(error.contains("`culprit`") && error.contains($reason), "{error}");
        })+};
    }
    refused! {
        "`f64`": (count: &mut Count) { count.0 = f64::from(count.0).sqrt() as u32; }
        "`each_lane`": (count: &mut Count) { count.0 = swathe::each_lane(|| count.0.to_string().len() as u32); }
        "`Rare` is sparse": (count: &mut Count, rare: Option<&Rare>) { count.0 = rare.map_or(0, |rare| rare.0); }
        "`Rare` is sparse": (count: &mut Count, me: Entity, rare: Query<(), With<Rare>>) { count.0 = rare.contains(me).into(); }
        "changes to `Watched`": (count: &mut Count, _: Changed<Watched>) { count.0 = 1; }
        "two `Roughly`s": (count: &mut Count) { count.0 = u32::from(Roughly(count.0 as f32) == Roughly(1.0)); }
        "compares_fields": (count: &mut Count) { count.0 = u32::from(Some(Team(count.0)) == Some(Team(1))); }
        "not done field by field": (count: &mut Count) { count.0 = u32::from(Team(count.0 as u8) == Team(1)); }
    }

    let mut world = World::new();
    world.spawn(Count(1));
    assert!(world.run(double.on_gpu()).unwrap_err().to_string().contains("`Gpu`"));
}

#[test]
fn the_hash_is_the_same_at_any_thread_count_and_after_a_rollback() {
    let hashes = [1, 3].map(|threads| {
        let mut world = world()?;
        world.set_executor(Executor::with_threads(threads).unwrap());
        populate(&mut world);
        let (mut schedule, mut check) =
            (Schedule::new().add(((brood, look, send).on_gpu(), double)), SelfCheck::new(2));
        for _ in 0..5 {
            if threads == 1 {
                schedule.run(&mut world)
            } else {
                check.run(&mut schedule, &mut world)
            }
            .unwrap();
        }
        Some(world.hash().unwrap())
    });
    assert_eq!(hashes[0], hashes[1]);
}
