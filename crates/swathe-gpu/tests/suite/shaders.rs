//! What a body sees, and what is said about its mistakes.

use swathe::prelude::*;
use swathe_gpu::{Compute, Error, Stream};

use crate::{Count, Tag, tight, world, world_with};

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
struct Pair(i32, f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Mixed {
    target: Vec2,
    turn: Rot3,
    pairs: [Pair; 2],
    größe: u32,
}

#[derive(Resource)]
struct Rules {
    on: bool,
    big: u64,
}

#[test]
fn every_shape_of_type_arrives_and_comes_back_in_each_table_that_matches() {
    let Some(mut world) = world() else { return };
    #[derive(Component)]
    struct Frozen;
    let mixed = |n: u32| Mixed {
        target: Vec2::new(n as f32, 1.0),
        turn: Rot3::IDENTITY,
        pairs: [Pair(-3, 0.5), Pair(n as i32, 2.0)],
        größe: n,
    };
    world.spawn_batch((0..300).map(|n| (mixed(n), Count(n))));
    world.spawn_batch((300..700).map(|n| (mixed(n), Count(n), Tag)));
    let others = [world.spawn((mixed(1), Count(1), Frozen)), world.spawn(mixed(1))];
    world.insert_resource(Rules { on: true, big: 5 << 32 | 6 });
    let system = Compute::new("all")
        .write::<Mixed>("mixed")
        .read::<Count>("count")
        .without::<Frozen>()
        .resource::<Rules>("rules")
        .list("terms", |_| Ok(vec![Pair(10, 0.0), Pair(200, 0.0)]))
        .list("later", |_| Ok(vec![Pair(1, 1.0)]))
        .value("half", |_| Ok(0.5f32))
        .functions("\u{feff}fn halved(value: f32) -> f32 {\r\n    return value * half; // ½\r\n}")
        .body(
            "if !rules.on || count == 7u { return; }
            mixed.target_ = mixed.target_.yx;
            mixed.turn.w = halved(mixed.pairs[1]._1);
            for (var at = 0u; at <= terms_len(); at++) { mixed.pairs[0]._0 -= terms(at)._0; }
            mixed.größe = count * rules.big.x + rules.big.y + entity; // The last line.",
        );
    world.run(system).unwrap();
    for (entity, found, count) in world.query_ref::<(Entity, &Mixed, &Count)>().iter() {
        let (mut wanted, n) = (mixed(count.0), count.0);
        if n != 7 && !others.contains(&entity) {
            (wanted.target, wanted.pairs[0].0, wanted.größe) =
                (Vec2::new(1.0, n as f32), -213, n * 6 + 5 + entity.index());
        }
        assert_eq!(*found, wanted);
    }
    assert_eq!(*world.get::<Mixed>(others[1]).unwrap(), mixed(1));
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Nth<const N: usize>(u32, u32);

#[test]
fn a_system_may_have_more_components_than_the_device_has_bindings() {
    let Some(mut world) = world_with(tight()) else { return };
    macro_rules! all {
        ($($n:literal)+) => {{
            world.spawn_batch((0..3000).map(|row| ($(Nth::<$n>(row, $n),)+)));
            Compute::new("many")$(.read::<Nth<$n>>(concat!("n", $n)))+
        }};
    }
    let system = all!(0 1 2 3 4 5 6 7 8 9 10).write::<Count>("count");
    world.insert_all::<()>(Count(1)).unwrap();
    let sum: String = (0..11).map(|n| format!("count += n{n}[0] * n{n}[1];")).collect();
    let mut schedule = Schedule::new().add(system.body(sum + "count += entity;"));
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    assert!(
        world
            .query::<(Entity, &Count, &Nth<0>)>()
            .iter()
            .all(|(entity, count, row)| count.0 == 1 + 2 * (55 * row.0 + entity.index()))
    );
}

#[test]
fn reports_come_in_order_and_a_stream_has_each_value_once() {
    let Some(mut world) = world_with(tight()) else { return };
    world.spawn_batch((0..5000).map(Count));
    world.spawn_batch((5000..5300).map(|n| (Count(n), Tag)));
    let stream = Stream::<[u32; 3]>::default();
    let system = Compute::new("sieve")
        .read::<Count>("count")
        .emits(&stream)
        .reports(|world, entities| {
            let all = world.query_ref::<(Entity, &Count)>();
            assert!(
                all.iter()
                    .filter(|(_, count)| count.0 % 7 == 0)
                    .map(|found| found.0)
                    .eq(entities.iter().copied())
            );
            Ok(entities.into_iter().try_for_each(|entity| world.despawn(entity))?)
        })
        .body("if count % 7u == 0u { report(); } else { emit(array(count, 1u, 2u)); }");
    let mut schedule = Schedule::new().add(system);
    for _ in 0..2 {
        schedule.run(&mut world).unwrap();
        let mut values = stream.read().unwrap().as_chunks::<3>().0.to_vec();
        values.sort();
        assert!(stream.buffers().len() > 1 && values.len() == world.len());
        assert!(values.into_iter().eq((0..5300).filter(|n| n % 7 != 0).map(|n| [n, 1, 2])));
    }
}

#[test]
fn a_mistake_in_wgsl_is_at_the_users_own_line() {
    let system = || {
        Compute::new("wrong")
            .write::<Count>("count")
            .read::<Mixed>("mixed")
            .resource::<Time>("time")
    };
    for (wrong, expected) in [
        ("count = cuont;", "cuont"),
        ("count = mixed.size;", "size"),
        ("count = 1.5;", "u32"),
        ("count = count * mixed.turn;", ""),
        ("mixed.größe = 1u;", "assign"),
        ("time.dt = 0.0;", "a resource cannot be written"),
        ("count += ;", "expected"),
        ("return count;", ""),
        ("break;", "loop"),
        ("if count > 1u { // }", "never closed"),
        ("} fn escaped() {", "closes nothing"),
        ("/* open", "never closed"),
        ("if time.dt { count++; }", "`if` condition is not"),
        ("let x = mixed.turn[5];", "out of bounds"),
        ("discard;", "forbidden"),
        ("report();", "`Compute::reports`"),
        ("let x = mixed.target;", "ends in `_`"),
    ] {
        let (checked, at) =
            (system().body(format!("// größe\r\n\r\n  {wrong}\r\n")).check(), line!());
        let Err(Error::Shader { message, given, line: 3, text, .. }) = &checked else {
            panic!("{wrong}: {checked:?}")
        };
        assert!(message.contains(expected) && text.trim() == wrong, "{wrong}: {checked:?}");
        assert!(given.file().ends_with("shaders.rs") && given.line().abs_diff(at) < 2);
    }
    let error = system()
        .functions("fn f() {\n\tlet ä = b;\n}")
        .body("f();")
        .check()
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("line 2 of the WGSL given at ")
            && error.ends_with("\n  | \tlet ä = b;\n  | \t        ^"),
        "{error}"
    );
}

#[test]
fn what_is_declared_wrongly_is_refused_by_name() {
    #[derive(Component)]
    struct Precise {
        mass: f32,
        inner: [f64; 2],
    }
    #[derive(Component)]
    struct Aim(Entity);
    #[derive(Component)]
    #[component(sparse)]
    struct Stunned(f32);
    let new = || Compute::new("wrong").body("");
    for (system, expected) in [
        (new().read::<Precise>("a"), "`Precise.inner.0` has the type `f64`"),
        (new().write::<Aim>("a"), "`Aim.0` has the type `Entity`"),
        (new().value("a", |_| Ok(String::new())), "`String` has the type `String`"),
        (new().without::<Stunned>(), "`Stunned` is sparse"),
        (new().read::<Tag>("a"), "`Tag` has no fields"),
        (new().read::<Count>("a").write::<Count>("b"), "`Count` is asked for twice"),
        (new().read::<Count>("a").read::<Mixed>("a"), "the name `a` is taken"),
        (new().read::<Count>("a: u32) {} fn b(c"), "cannot be a name"),
        (new().read::<Count>("loop"), "cannot be a name"),
        (Compute::new("empty"), "no body"),
        (new().functions("override K: f32;"), "nothing can supply this"),
        (new().functions("@group(1) @binding(0) var<uniform> k: f32;"), "nothing can supply this"),
    ] {
        let error = system.check().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn preparing_a_schedule_lets_a_world_load_what_its_systems_name() {
    let (mut saved, mut world) = (World::new(), World::new());
    saved.spawn((Count(1), Tag));
    saved.insert_resource(Rules { on: true, big: 1 });
    let system = Compute::new("all")
        .read::<Count>("count")
        .with::<Tag>()
        .resource::<Rules>("rules")
        .body("");
    Schedule::new()
        .add(system)
        .prepare(&mut world)
        .and(world.load(&saved.save().unwrap()))
        .unwrap();
    assert_eq!(world.hash(), saved.hash());
}
