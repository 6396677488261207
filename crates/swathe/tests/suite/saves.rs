//! Saves: exact, tolerant of changed types, and safe against bad files.

use swathe::component::{Definition, FieldKind};
use swathe::files::{self, Migrations, SaveFile, Scene};
use swathe::logic::{Context, Logic, Script};
use swathe::prelude::*;

use crate::common::*;
use crate::oracle::{random_schedule, random_world};

/// Makes the checksum right again.
fn reseal(mut bytes: Vec<u8>) -> Vec<u8> {
    let (len, sum) = (bytes.len() as u64 - 32, twox_hash::XxHash3_64::oneshot(&bytes[32..]));
    bytes[16..32].copy_from_slice(&[len.to_le_bytes(), sum.to_le_bytes()].concat());
    bytes
}

#[test]
fn a_loaded_world_goes_on_as_the_saved_one_does() {
    for seed in 0..20 {
        let (mut world, mut schedule) =
            (random_world(Random::new(seed)), random_schedule(Random::new(seed)));
        (0..3).for_each(|_| schedule.run(&mut world).unwrap());
        let (mut joiner, mut its_schedule) =
            (random_world(Random::new(seed + 99)), random_schedule(Random::new(seed)));
        crate::oracle::register(&mut joiner);
        if seed % 2 == 0 {
            its_schedule.run(&mut joiner).unwrap();
        }
        // Saved again and rolled back while its systems' state may still be waiting for them.
        joiner.load(&world.save().unwrap()).unwrap();
        joiner.load(&joiner.save().unwrap()).unwrap();
        let loaded = joiner.snapshot().unwrap();
        its_schedule.run(&mut joiner).and(joiner.restore(&loaded)).unwrap();
        for _ in 0..4 {
            assert_eq!(
                (world.diff(&joiner, 3), world.hash()),
                (Ok(vec![]), joiner.hash()),
                "seed {seed}"
            );
            schedule.run(&mut world).and(its_schedule.run(&mut joiner)).unwrap();
        }
    }
}

#[derive(Reflect, Clone, Debug, PartialEq)]
#[reflect(name = "Door")]
struct Door(Entity);

impl Logic for Door {
    fn update(&mut self, _: &mut Context) -> swathe::Result {
        Ok(())
    }
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(name = "Pack", tracked)]
enum Pack {
    Empty,
    Full { items: Vec<(String, Option<f64>)>, owner: Entity },
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "Spot", split)]
struct Spot(Vec2, bool, char);

#[derive(Component, Clone)]
#[component(name = "Knows", relationship, sparse)]
struct Knows(Vec<Entity>);

fn knowing() -> World {
    let mut world = World::new();
    world.register::<Pack>().and(world.register::<Spot>()).and(world.register::<Knows>()).unwrap();
    world.register::<ChildOf>().and(world.register::<Script>()).unwrap();
    world.register_resource::<Time>();
    Script::register::<Door>();
    world
}

fn counter() -> Schedule {
    let count = |packs: Query<&Pack, Changed<Pack>>,
                 mut spots: EventReader<Spot>,
                 mut seen: Local<u64>,
                 mut time: ResMut<Time>| {
        *seen = *seen * 100 + (packs.len() * 10 + spots.read().count()) as u64;
        time.dt = *seen as f32;
    };
    Schedule::new().add(count.named("count").every(2))
}

/// A little of every kind of state.
fn sample() -> World {
    let (mut world, spot) = (knowing(), |n: u8| Spot(Vec2::splat(n.into()), n > 1, 'é'));
    world.insert_resource(Time::fixed(30));
    world.define(Definition::new("Mana").field("now", FieldKind::U16)).unwrap();
    let ids = world.spawn_batch((0..6).map(|n| (spot(n), Pack::Empty))).to_vec();
    [4, 1].into_iter().for_each(|n| world.despawn(ids[n]).unwrap());
    [5, 2].into_iter().for_each(|n| {
        world.insert(ids[n], (ChildOf(ids[0]), Knows(vec![ids[3], ids[0]]))).unwrap()
    });
    world
        .insert_by_name(ids[3], "Mana", vec![7])
        .and(world.insert(ids[3], Script::new(Door(ids[5]))))
        .unwrap();
    counter().run(&mut world).unwrap();
    world
        .insert(ids[0], Pack::Full { items: vec![("縄".into(), Some(0.5))], owner: ids[1] })
        .unwrap();
    world.send(spot(9));
    world
}

#[test]
fn a_save_of_format_version_1_still_loads_whole() {
    let (mut loaded, mut fresh) = (knowing(), sample());
    loaded.load(include_bytes!("../fixtures/version-1.save")).unwrap();
    assert_eq!((loaded.diff(&fresh, 5), loaded.hash()), (Ok(vec![]), fresh.hash()));
    assert_eq!([(); 3].map(|()| loaded.spawn(())), [(); 3].map(|()| fresh.spawn(())));
    let mut schedule = counter();
    (0..2).for_each(|_| schedule.run(&mut loaded).unwrap());
    assert_eq!(loaded.resource::<Time>().unwrap().dt, 4011.0);
}

#[test]
fn fields_variants_and_storages_may_be_added_reordered_and_retyped() {
    mod old {
        use super::*;
        #[derive(Reflect)]
        pub enum Job {
            Idle,
            Dig { depth: u8 },
        }
        #[derive(Component)]
        #[component(name = "Dwarf")]
        pub struct Dwarf {
            pub gone: String,
            pub age: u8,
            pub at: Vec2,
            pub jobs: Vec<Job>,
        }
        #[derive(Component)]
        #[component(name = "Size", split)]
        pub struct Size {
            pub width: f32,
            pub height: f32,
        }
        #[derive(Component)]
        #[component(name = "Wet", sparse)]
        pub struct Wet(pub u32);
    }
    #[derive(Reflect, Debug, PartialEq)]
    enum Job {
        Sing,
        Dig { tool: char, depth: f32 },
        Idle,
    }
    #[derive(Component, Debug, PartialEq)]
    #[component(name = "Dwarf")]
    struct Dwarf {
        jobs: Vec<Job>,
        at: Vec3,
        age: Option<i64>,
        beard: u8,
    }
    impl Default for Dwarf {
        fn default() -> Self {
            Self { jobs: vec![Job::Sing], at: Vec3::Z, age: None, beard: 9 }
        }
    }
    #[derive(Component, Debug, PartialEq)]
    #[component(name = "Size", sparse)]
    struct Size {
        height: f32,
        width: f32,
    }
    #[derive(Component, Debug, PartialEq)]
    #[component(name = "Wet", split)]
    struct Wet(u32);

    let (mut old, mut new) = (World::new(), World::new());
    let dwarf = old::Dwarf {
        gone: "x".into(),
        age: 200,
        at: Vec2::ONE,
        jobs: vec![old::Job::Dig { depth: 3 }, old::Job::Idle],
    };
    let id = old.spawn((dwarf, old::Size { width: 1.0, height: 2.0 }, old::Wet(4)));
    new.register::<Dwarf>().and(new.register::<Size>()).and(new.register::<Wet>()).unwrap();
    new.set_migrations(Migrations::new().revision(1).discard_field("Dwarf", "gone"));
    new.load(&old.save().unwrap()).unwrap();
    let dwarf = Dwarf {
        jobs: vec![Job::Dig { tool: '\0', depth: 3.0 }, Job::Idle],
        at: Vec3::ONE,
        age: Some(200),
        beard: 9,
    };
    assert_eq!(new.remove(id), Ok((dwarf, Size { height: 2.0, width: 1.0 }, Wet(4))));
}

#[test]
fn a_migration_applies_once_and_a_later_revision_is_refused() {
    let mut old = World::new();
    let id = old.spawn((A(300), Tag));
    old.insert_resource(A(5));
    let double = |value: &mut Value| {
        value
            .get_mut("0")
            .map(|n| *n = (n.as_f64().unwrap() * 2.0).into())
            .ok_or("no field".to_owned())
    };
    let mut new = World::new();
    new.register::<B>().unwrap();
    new.register_resource::<B>();
    let message = new.load(&old.save().unwrap()).unwrap_err().to_string();
    assert!(
        message.contains("no resource is known as `suite::common::A")
            && message.contains("renamed or discarded"),
        "{message}"
    );
    new.set_migrations(
        Migrations::new()
            .revision(1)
            .discard("Tag")
            .rename("A", "B")
            .revision(4)
            .convert("B", double),
    );
    new.load(&old.save().unwrap()).unwrap();
    new.load(&new.save().unwrap()).unwrap();
    assert_eq!((new.remove(id), new.remove_resource()), (Ok(B(600)), Ok(B(10))));
    assert!(
        old.load(&new.save().unwrap())
            .unwrap_err()
            .to_string()
            .contains("revision 4, and this program is of revision 0")
    );
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_changes_nothing() {
    let (good, mut world) = (sample().save().unwrap(), sample());
    let (hash, patched) = (world.hash(), |at: usize, new: &[u8]| {
        [&good[..at], new, &good[at + new.len()..]].concat()
    });
    let id = |index: u64| (1 << 32 | index).to_le_bytes();
    let [fifth, link] = [[id(5), id(2)].concat(), [16u64.to_le_bytes(), id(0), id(0)].concat()]
        .map(|bytes| good.windows(bytes.len()).position(|found| found == bytes).unwrap());
    for (bytes, expected) in [
        (vec![], "empty"),
        (b"PK\x03\x04 a zip file".to_vec(), "not a Swathe save"),
        (good[..20].to_vec(), "cut short"),
        (good[..good.len() - 1].to_vec(), "cut short"),
        ([&good[..], b"\n"].concat(), "more after its end"),
        ([&good[..7], b"\r", &good[7..]].concat(), "line ends were converted"),
        (patched(8, &[2]), "format version 2"),
        (patched(200, b"oops"), "checksum"),
        (reseal(patched(fifth, &id(2))), "lists the id 2v1 twice"),
        (reseal(patched(fifth, &id(0xffff_fff0))), "has no slot for it"),
        (
            reseal([&good[..40], &[0xf0, 0xff, 0xff, 0xff, 0x0f], &good[41..]].concat()),
            "claims 4294967280 slots",
        ),
        (reseal(patched(link + 8, &id(4))), "`ChildOf` leads to an entity that is not in it"),
        (reseal(patched(link + 8, &[id(2), id(5)].concat())), "`ChildOf` goes round in a circle"),
    ] {
        let message = world.load(&bytes).expect_err(expected).to_string();
        assert!(message.contains(expected) && world.hash() == hash, "{expected}: {message}");
        assert!(Scene::from_bytes(&bytes, &world).is_err(), "{expected}");
    }
}

#[test]
fn whatever_byte_is_wrong_a_save_is_refused_or_gives_a_sound_world() {
    let (good, mut refused) = (sample().save().unwrap(), 0);
    for (at, flip) in (32..good.len()).flat_map(|at| [(at, 1), (at, 0x84)]) {
        let (mut bytes, mut world) = (good.clone(), knowing());
        bytes[at] ^= flip;
        let (bytes, before) = (reseal(bytes), world.spawn(Pack::Empty));
        _ = SaveFile::parse(&bytes)
            .and_then(|file| file.components_of(file.tables()[0].entities()));
        if world.load(&bytes).is_err() {
            assert!(world.len() == 1 && world.has::<Pack>(before));
            refused += 1;
        }
        _ = counter().run(&mut world);
        assert_consistent(&mut world);
        world.clear();
    }
    assert!(refused > good.len() / 2);
}

#[test]
fn a_small_file_cannot_claim_much_memory() {
    #[derive(Component)]
    struct Bulky(Vec<Option<[u64; 4096]>>);

    let mut world = World::new();
    world.spawn(Bulky(vec![None; 100]));
    let bytes = world.save().unwrap();
    world.set_migrations(Migrations::new().allowance(1 << 20));
    assert!(
        world
            .load(&bytes)
            .unwrap_err()
            .to_string()
            .contains("`Bulky.0`: it would take memory out of proportion")
    );
}

#[test]
fn a_save_as_a_scene_points_at_its_own_copy_and_never_at_a_bystander() {
    let mut world = knowing();
    let (scene, bystanders) = (
        Scene::from_bytes(&sample().save().unwrap(), &world).unwrap(),
        world.spawn_batch([Tag; 9]).to_vec(),
    );
    for _ in 0..2 {
        let copy = world.spawn_scene(&scene).unwrap();
        let (doors, packs) = (world.query_ref::<&Script>(), world.query_ref::<&Pack>());
        let door = doors
            .iter_many(copy.entities().iter().copied())
            .next()
            .unwrap()
            .get::<Door>()
            .unwrap()
            .0;
        let parent = world.get::<ChildOf>(door).unwrap().0;
        assert!(
            copy.entities().contains(&parent)
                && world.related::<ChildOf>().sources(parent).next() == Some(door)
        );
        assert!(matches!(*packs.get(parent).unwrap(), Pack::Full { owner: Entity::NULL, .. }));
    }
    assert!(
        world.len() == 17
            && bystanders.iter().all(|&id| world.components_of(id).unwrap().len() == 1)
    );
}

#[test]
fn a_chain_a_million_deep_is_saved_and_loaded_on_a_small_stack() {
    on_a_small_stack(|| {
        let (mut world, mut other) = (World::new(), knowing());
        let root = world.spawn(());
        let leaf = (0..1_000_000).fold(root, |parent, _| world.spawn(ChildOf(parent)));
        other.load(&world.save().unwrap()).unwrap();
        assert_eq!(other.related::<ChildOf>().ancestors(leaf).last(), Some(root));
    });
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut world) = (folder.path().join("game.save"), sample());
    World::new().save_file(&path).and(world.save_file(&path)).unwrap();
    world.spawn(Census::default().value(0));
    assert!(world.save_file(&path).is_err());
    world.load_file(&path).unwrap();
    assert_eq!((world.hash(), folder.path().read_dir().unwrap().count()), (sample().hash(), 1));
    for (path, expected) in [
        (folder.path().into(), "not a regular file"),
        (folder.path().join("no/such"), "folder does not exist"),
    ] {
        let message = files::write(&path, b"x").unwrap_err().to_string();
        assert!(
            message.starts_with(path.to_str().unwrap()) && message.ends_with(expected),
            "{message}"
        );
    }
}

#[test]
fn a_renamed_field_is_found_in_a_list_and_a_mistake_in_the_migration_loses_nothing() {
    macro_rules! purse {
        ($field:ident) => {{
            #[derive(Reflect)]
            struct Coin {
                $field: u8,
            }
            #[derive(Component)]
            #[component(name = "Purse")]
            struct Purse {
                coins: Vec<Option<Coin>>,
                $field: u8,
                size: u8,
            }
            let mut world = World::new();
            world.spawn(Purse { coins: vec![None, Some(Coin { $field: 7 })], $field: 8, size: 9 });
            world
        }};
    }
    let (bytes, mut new) = (purse!(gold).save().unwrap(), purse!(worth));
    let (hash, nested) =
        (new.hash(), Migrations::new().revision(1).rename_field("Purse", "coins.gold", "worth"));
    let mut load = |migrations| {
        new.set_migrations(migrations);
        new.load(&bytes).and(new.hash()).map_err(|error| error.to_string())
    };
    assert!(
        load(Migrations::new())
            .unwrap_err()
            .contains("`Purse.coins.1.0.gold`: there is no such field")
    );
    assert!(
        load(nested.clone().rename_field("Purse", "glod", "worth"))
            .unwrap_err()
            .contains("did you mean `gold`?")
    );
    assert!(
        load(nested.clone().rename_field("Purse", "gold", "wroth"))
            .unwrap_err()
            .contains("did you mean `worth`?")
    );
    assert_eq!(load(nested.rename_field("Purse", "gold", "worth")).ok(), hash.ok());
}

#[test]
fn state_that_another_process_could_not_place_is_not_lost_silently() {
    let mut world = knowing();
    world.load(&sample().save().unwrap()).unwrap();
    assert!(world.waiting_state().any(|name| name.starts_with("count")));
    let [mut first, mut second] = [counter(), counter()];
    first.prepare(&mut world).unwrap();
    assert!(world.waiting_state().eq(["swathe::Removed<Pack>"]));
    let refused = second.prepare(&mut world);
    let mut world = knowing();
    first.prepare(&mut world).and(second.prepare(&mut world)).unwrap();
    for result in [refused, world.save().map(drop), world.load(&sample().save().unwrap())] {
        assert!(result.unwrap_err().to_string().contains("keep state under the name `count`"));
    }
}

#[test]
fn a_transient_reader_starts_again_after_a_load() {
    #[derive(Resource)]
    #[resource(transient)]
    struct Heard(usize);

    let listen =
        |mut events: EventReader<A>, mut heard: ResMut<Heard>| heard.0 += events.read().count();
    let (mut world, mut frames) = (World::new(), Schedule::new().transient().add(listen));
    world.insert_resource(Heard(0));
    let start = world.save().unwrap();
    for _ in 0..2 {
        (0..5).for_each(|n| world.send(A(n)));
        frames.run(&mut world).and(world.load(&start)).unwrap();
    }
    assert_eq!(world.resource::<Heard>().unwrap().0, 10);
}

#[test]
fn a_log_that_is_out_of_order_is_refused_before_anything_reads_it() {
    let (mut bytes, name) = (sample().save().unwrap(), b"swathe::Removed<Pack>");
    let places = bytes.windows(name.len()).position(|text| text == name).unwrap() + name.len();
    bytes[places + 7] = 1;
    let message = knowing().load(&reseal(bytes)).unwrap_err().to_string();
    assert!(message.contains("the log of `swathe::Removed<Pack>` is out of order"), "{message}");
}
