//! Components and fields by name.

use std::collections::{BTreeMap, HashMap};

use swathe::component::{Definition, FieldKind, StorageKind};
use swathe::prelude::*;
use swathe::query::DynamicQuery;
use swathe::relation::{Policy, Rules};

use crate::common::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Task {
    Idle,
    Carry { weight: f32, to: Option<Entity> },
    Then(Box<Task>),
}

#[derive(Clone, Debug, PartialEq)]
struct Foreign(u8);

#[derive(Component, Clone, Debug, PartialEq)]
struct Worker {
    name: String,
    at: Vec3,
    tasks: Vec<Task>,
    stock: BTreeMap<char, i8>,
    seen: HashMap<u8, bool>,
    foreign: Foreign,
}

fn worker() -> Worker {
    let tasks = vec![Task::Idle, Task::Then(Box::new(Task::Carry { weight: 0.1, to: None }))];
    let (stock, seen) = ([('é', -3)].into(), [(2, true), (1, false)].into());
    Worker { name: "Zoë".into(), at: Vec3::Y, tasks, stock, seen, foreign: Foreign(4) }
}

#[test]
fn any_field_is_read_and_written_by_its_path() {
    let mut world = World::new();
    let entity = world.spawn(worker());
    assert_eq!(
        world.get_field(entity, "Worker", "").unwrap().to_string(),
        "{ name: \"Zoë\", at: { x: 0.0, y: 1.0, z: 0.0 }, tasks: [Idle, Then (Carry { weight: 0.1, to: None })], \
         stock: [(\"é\", -3)], seen: [(1, false), (2, true)], foreign: <opaque> }"
    );
    let whole = world.get_field(entity, "Worker", "").unwrap();
    world.set_field(entity, "Worker", "", whole).unwrap();
    assert_eq!(*world.get::<Worker>(entity).unwrap(), worker());

    world.set_field(entity, "Worker", "tasks.1.0.to", entity).unwrap();
    world.set_field(entity, "Worker", "tasks.0", "Carry").unwrap();
    world
        .set_field(
            entity,
            "Worker",
            "",
            Value::record([("name", "Al".into()), ("at", Vec3::X.into())]),
        )
        .unwrap();
    let then = Task::Then(Box::new(Task::Carry { weight: 0.1, to: Some(entity) }));
    let tasks = vec![Task::Carry { weight: 0.0, to: None }, then];
    assert_eq!(
        *world.get::<Worker>(entity).unwrap(),
        Worker { name: "Al".into(), at: Vec3::X, tasks, ..worker() }
    );
}

#[test]
fn a_value_that_does_not_fit_is_refused_with_its_place_and_changes_nothing() {
    let mut world = World::new();
    let entity = world.spawn(worker());
    let endless = (0..200).fold(Value::from("Idle"), |task, _| Value::record([("Then", task)]));
    for (path, value, expected) in [
        ("nmae", 1.into(), "`Worker.nmae`: there is no such field; did you mean `name`?"),
        (
            "",
            Value::record([("name", "Al".into()), ("at", true.into())]),
            "`Worker.at`: expected the 3 fields [x, y, z], found true",
        ),
        ("at.x", 1e60.into(), "the range of `f32`"),
        (
            "stock.0.1",
            200.into(),
            "`Worker.stock.0.1`: expected a whole number from -128 to 127, found 200",
        ),
        ("stock.0.1", 1.5.into(), "expected a whole number"),
        ("tasks.0", "Idel".into(), "there is no variant `Idel`; did you mean `Idle`?"),
        ("tasks.2", "Idle".into(), "a list of 2 has no item `2`"),
        ("tasks.0", endless, "nested more than 100 deep"),
        ("foreign", 1.into(), "`Foreign` does not derive `Reflect`"),
    ] {
        let message = world.set_field(entity, "Worker", path, value).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(*world.get::<Worker>(entity).unwrap(), worker());
    let message = world.get_field(entity, "Wroker", "").unwrap_err().to_string();
    assert_eq!(message, "no component is known as `Wroker`; did you mean `Worker`?");
    assert!(world.insert_by_name(entity, "Worker", Value::record([])).is_err());
}

#[test]
fn a_value_that_only_its_own_code_may_make_is_never_forged() {
    struct Permission;
    #[derive(Component)]
    struct Guarded(u8, Permission);
    #[derive(Component, Default)]
    struct Cached(u8, #[reflect(transient)] std::sync::Mutex<u8>);

    let mut world = World::new();
    let entity = world.spawn((Guarded(1, Permission), Cached(1, 5.into())));
    assert!(world.values("Guarded", 1).is_err() && world.clone_entity(entity).is_err());
    world.set_field(entity, "Cached", "0", 2).unwrap();
    assert_eq!(
        world.remove::<Cached>(entity).map(|cached| (cached.0, cached.1.into_inner().unwrap())),
        Ok((2, 5))
    );
}

#[test]
fn a_bad_definition_is_refused_with_the_reason() {
    let with = |paths: &[&str]| {
        paths.iter().fold(Definition::new("D"), |all, path| all.field(*path, FieldKind::U8))
    };
    let mut world = World::new();
    world
        .define(with(&["a.x", "a.y", "ab"]))
        .and(world.define(with(&["a.x", "a.y", "ab"])))
        .unwrap();
    for (definition, expected) in [
        (with(&["a"]), "both have the stable name"),
        (with(&["a", "a"]), "`a` twice"),
        (with(&["a", "a.x"]), "`a` twice"),
        (with(&["a.x", "b", "a.y"]), "`a` twice"),
        (with(&["a..x"]), "both sides of each dot"),
        (with(&["a"; 5000]), "more than 4096 fields"),
        (with(&["a"]).relationship(Rules::default()), "has to be an entity"),
        (with(&[]).field("a", FieldKind::Other), "have to be scalars"),
        (Definition::new(" "), "1 to 256 bytes"),
    ] {
        let message = world.define(definition).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_dynamic_query_gives_only_what_it_asked_for() {
    for storage in [StorageKind::Whole, StorageKind::Split, StorageKind::Sparse] {
        let mut world = World::new();
        let link = Definition::new("On")
            .field("base", FieldKind::Entity)
            .relationship(Rules::new(Policy::Cascade, false));
        world.define(link.storage(storage)).unwrap();
        world
            .define(
                Definition::new("D")
                    .field("flag", FieldKind::Bool)
                    .field("n", FieldKind::U32)
                    .storage(storage),
            )
            .unwrap();
        let (base, ids) = (world.spawn(B(0)), world.spawn_batch((0..700).map(B)).to_vec());
        world.insert_values(&ids[100..], world.values("D", 600).unwrap()).unwrap();
        ids[600..].iter().for_each(|&id| world.insert_by_name(id, "On", base).unwrap());
        world
            .for_each_chunk(
                &DynamicQuery::new().read("B").write_optional("D").without("On"),
                |chunk| {
                    assert!(
                        chunk.field_mut::<u32>("B", "0").is_err()
                            && chunk.field::<f32>("B", "0").is_err()
                    );
                    if chunk.has("D") {
                        let n = chunk.field_mut::<u32>("D", "n")?;
                        chunk
                            .field::<u32>("B", "0")?
                            .iter()
                            .enumerate()
                            .for_each(|(row, b)| n.set(row, b));
                        assert!(
                            panic_message(|| n.get(chunk.entities().len()))
                                .contains("outside a chunk")
                        );
                    }
                    Ok(())
                },
            )
            .unwrap();
        let expected = |n| (n >= 100).then(|| Value::from(if n < 600 { n } else { 0 }));
        assert!(
            ids.iter().zip(0..).all(|(&id, n)| world.get_field(id, "D", "n").ok() == expected(n))
        );
        for query in [DynamicQuery::new().write("D").read("D"), DynamicQuery::new().write("On")] {
            assert!(world.for_each_chunk(&query, |_| unreachable!()).is_err());
        }
        assert_eq!(
            (world.related_by_name("On").unwrap().sources(base).len(), world.despawn(base)),
            (100, Ok(()))
        );
        assert_eq!(world.len(), 600);
    }
}

#[test]
fn a_resource_is_listed_read_and_written_by_name() {
    #[derive(Reflect)]
    enum Weather {
        Dry,
        Wet { drops: Vec<Option<u8>> },
    }
    #[derive(Resource)]
    #[resource(name = "game::Sky", transient)]
    struct Sky {
        weather: Weather,
        note: String,
    }

    let mut world = World::new();
    world.register_resource::<Time>();
    world.insert_resource(Sky { weather: Weather::Dry, note: "clear".into() });
    let [sky] = world.resources()[..] else { panic!("`Time` is only registered") };
    assert_eq!(sky.variants("weather"), ["Dry", "Wet"]);
    assert_eq!(sky.variants("weather.Wet.drops.0"), ["None", "Some"]);
    assert!(sky.variants("note").is_empty() && sky.variants("weather.Hot").is_empty());

    world.set_resource_field("Sky", "weather.Wet.drops", vec![3]).unwrap();
    assert!(world.set_resource_field("Sky", "note", 3).is_err());
    let Sky { weather, note } = world.resource().unwrap();
    assert!(matches!(weather, Weather::Wet { drops } if drops == &[Some(3)]) && note == "clear");
    assert_eq!(world.get_resource_field("game::Sky", "note").unwrap(), "clear".into());
    for (name, expected) in [("Time", "insert"), ("Tiem", "did you mean")] {
        let message = world.set_resource_field(name, "tick", 1).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_endless_path_and_a_name_that_two_resources_have_are_refused() {
    #[derive(Resource)]
    #[resource(name = "swathe::Time", transient)]
    struct Impostor(u8);

    let mut world = World::new();
    world.insert_resource(Time::default());
    let message =
        world.set_resource_field("Time", &"a.".repeat(1_000_000), 0).unwrap_err().to_string();
    assert!(message.contains("at most 400 steps"));
    world.insert_resource(Impostor(0));
    assert!(
        world.set_resource_field("Time", "tick", 1).unwrap_err().to_string().contains("Impostor")
    );
}

#[test]
fn fields_of_many_entities_are_written_all_or_not_at_all() {
    let mut world = World::new();
    let ids: Vec<_> = (0..600).map(|number| world.spawn((A(number), B(number)))).collect();
    let (chosen, bare) = ([ids[599], ids[3]], world.spawn(Tag));
    for name in ["A", "B"] {
        world.set_fields(&chosen, name, "0", &[7u32, 8]).unwrap();
        assert!(world.set_fields(&[ids[3], bare], name, "0", &[0u32, 0]).is_err());
        assert!(world.set_fields(&chosen, name, "0", &[0u32]).is_err());
        assert!(world.set_fields(&chosen, name, "0", &[0f32, 0.0]).is_err());
        assert_eq!(
            world.get_fields::<u32>(&[ids[3], ids[4], ids[599]], name, "0").unwrap(),
            [8, 4, 7]
        );
    }
}

#[test]
fn a_system_by_name_visits_each_row_once_on_any_threads() {
    let hashes = executors().iter().map(|executor| {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..40_000).map(|number| (A(number), B(1))));
        world.spawn((A(0), B(1), Tag));
        let query = DynamicQuery::new().read("A").write("B").without("Tag");
        let add = query.system("add", |chunk, _, commands| {
            let (from, to) = (chunk.field::<u32>("A", "0")?, chunk.field_mut::<u32>("B", "0")?);
            for (row, &entity) in chunk.entities().iter().enumerate() {
                to.set(row, to.get(row) + from.get(row));
                if from.get(row) % 10 == 0 {
                    commands.despawn(entity);
                }
            }
            Ok(())
        });
        world.run(add).unwrap();
        assert_eq!(world.len(), 36_001);
        assert!(world.query::<(&A, &B)>().iter().all(|(a, b)| b.0 == a.0 + 1));
        world.hash().unwrap()
    });
    assert_eq!(hashes.collect::<std::collections::BTreeSet<_>>().len(), 1);
}

#[test]
fn a_system_by_name_follows_the_name_to_a_new_component() {
    let mut world = World::new();
    let old = world.spawn(A(0));
    let end = DynamicQuery::new().read("A").system("end", |chunk, _, commands| {
        chunk.entities().iter().for_each(|&entity| commands.despawn(entity));
        Ok(())
    });
    let mut schedule = Schedule::new().add(end);
    schedule.prepare(&mut world).unwrap();
    world.define(Definition::new("A").field("wide", FieldKind::F64)).unwrap();
    let new = world.spawn_values(vec![world.values("A", 1).unwrap()]).unwrap()[0];
    schedule.run(&mut world).unwrap();
    assert!(world.contains(old) && !world.contains(new));
}
