//! Scenes in TOML.

use swathe::files::{Label, Scene};
use swathe::prelude::*;

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Guard(Entity),
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Unit {
    at: Vec2,
    rank: u8,
    orders: Vec<Order>,
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Armour(f32);

#[derive(Resource, Debug, PartialEq)]
struct Player(Entity);

fn types() -> World {
    let mut world = World::new();
    world.register::<Unit>().and(world.register::<Armour>()).unwrap();
    world.register_resource::<Player>();
    world
}

const CAMP: &str = r#"
seed = 3

[resources]
Player = "本陣/guard"

[prefabs.tent]
Armour = 1
Unit.rank = 1

[[prefabs.tent.children]]
name = "guard"
Armour = 2
Unit = { rank = 2, orders = ["Wait", { Guard = ".." }] }

[prefabs.pavilion]
prefab = "tent"
children = [{ name = "guard", without = ["Armour"], Unit.rank = 5 }, { name = "flag", count = 2 }]

[[entities]]
prefab = "tent"
count = 500
Unit = { at = { min = [-1, 10], max = [1, 20] }, rank = { min = 3, max = 4 }, orders = [{ Guard = "guard" }, { Guard = "本陣" }] }

[[entities]]
name = "本陣"
prefab = "pavilion"
"#;

#[test]
fn a_scene_can_be_spawned_into_a_busy_world_many_times() {
    let mut world = types();
    let scene = Scene::parse(CAMP, &world).unwrap();
    for copies in 1..=2 {
        world.spawn_batch((0..7).map(|_| Armour(9.0)));
        let camp = world.spawn_scene(&scene).unwrap();
        let (base, tree) = (camp.get("本陣").unwrap(), world.related::<ChildOf>());
        let names: Vec<_> =
            tree.sources(base).map(|id| world.get::<Label>(id).unwrap().0.clone()).collect();
        assert_eq!((names.join(" "), world.len()), ("guard flag flag".into(), copies * 1011));

        let player = world.resource::<Player>().unwrap().0;
        let expected =
            Unit { at: Vec2::ZERO, rank: 5, orders: vec![Order::Wait, Order::Guard(base)] };
        assert!(world.get::<Unit>(player).unwrap() == expected && !world.has::<Armour>(player));
        let mut ranks = [0; 5];
        for guard in camp.named("guard").filter(|&guard| guard != player) {
            let tent = world.get::<Unit>(tree.targets(guard)[0]).unwrap();
            assert_eq!(tent.orders, [Order::Guard(guard), Order::Guard(base)]);
            assert!(tent.at.x.abs() <= 1.0 && (10.0..=20.0).contains(&tent.at.y));
            ranks[usize::from(tent.rank)] += 1;
        }
        assert!(ranks[3] + ranks[4] == 500 && ranks[3].min(ranks[4]) > 200);
    }
}

#[test]
fn a_baked_scene_and_one_saved_on_windows_are_the_same_scene() {
    let spawned = |bytes: &[u8]| {
        let mut world = types();
        world.spawn_scene(&Scene::from_bytes(bytes, &world).unwrap()).and(world.hash()).unwrap()
    };
    let (scene, mut loaded) = (Scene::parse(CAMP, &types()).unwrap(), types());
    loaded
        .register::<Label>()
        .and(loaded.register::<ChildOf>())
        .and(loaded.load(&scene.bake().unwrap()))
        .unwrap();
    let windows = format!("\u{feff}{}", CAMP.replace('\n', "\r\n\r\n"));
    assert_eq!(
        [CAMP.as_bytes(), windows.as_bytes(), &scene.bake().unwrap()].map(spawned),
        [loaded.hash().unwrap(); 3]
    );
    assert_ne!(Scene::parse_seeded(CAMP, &types(), Some(4)).unwrap().world().hash(), loaded.hash());
}

#[test]
fn a_mistake_gets_its_line_and_the_nearest_known_name() {
    for (old, new, expected) in [
        ("seed", "sede", "line 2: a scene has no key `sede`; did you mean `seed`?"),
        ("Player", "Palyer", "line 5: no resource is known as `Palyer`; did you mean `Player`?"),
        (
            "本陣/guard",
            "本陣/gaurd",
            "line 5: `Player.0`: no entity is called `gaurd`; did you mean `guard`?",
        ),
        ("本陣/guard", "本陣/flag", "`flag` stands for 2 entities"),
        ("本陣/guard", "guard", "`guard` cannot be seen from here"),
        (
            "Armour = 1",
            "Armor = 1",
            "line 8: no component is known as `Armor`; did you mean `Armour`?",
        ),
        ("Armour = 1", "Armour = true", "line 8: `Armour.0`: expected a number, found true"),
        ("Armour = 1", "Armour = 1\nArmour = 2", "line 9: duplicate key"),
        ("Armour = 1", "prefab = 'pavilion'", "holds itself"),
        (
            "Unit.rank = 1",
            "Unit.rank = 1\nUnit.ta = 2",
            "line 10: `Unit.ta`: there is no such field; did you mean `at`?",
        ),
        (
            "Unit.rank = 5",
            "Unit.rank = 500",
            "line 18: `Unit.rank`: expected a whole number from 0 to 255, found 500",
        ),
        (
            "\"Wait\"",
            "\n\"Wiat\"",
            "line 15: `Unit.orders.0`: there is no variant `Wiat`; did you mean `Wait`?",
        ),
        ("name = \"flag\"", "name = \"guard\"", "line 18: the name `guard` is already taken here"),
        (
            "count = 500",
            "cuont = 500",
            "line 22: `cuont` is not a component; did you mean `count`?",
        ),
        ("count = 500", "count = -1", "line 22: `count` has to be a whole number"),
        (
            "count = 500",
            "count = 9_000_000_000_000",
            "line 20: with this, the scene has more than 4194304 entities",
        ),
        ("min = 3", "min = 30", "line 23: `Unit.rank`: `min` is 30, which is above `max`, 4"),
        (
            "= \"pavilion\"",
            "= \"pavillion\"",
            "line 27: there is no prefab `pavillion`; did you mean `pavilion`?",
        ),
        ("= \"pavilion\"", "= \"pavilion\"\nChildOf = \"guard\"", "line 28: `ChildOf` from entity"),
        ("[[entities]]\nname", "[[entities]\nname", "line 25: "),
    ] {
        let message = Scene::parse(&CAMP.replacen(old, new, 1), &types()).unwrap_err().to_string();
        assert!(message.contains(expected), "{expected}\n{message}");
    }
}

#[test]
fn a_scene_that_explodes_is_refused_quickly() {
    let twice = |n| {
        format!("p{} = {{ children = [{{ prefab = 'p{n}' }}, {{ prefab = 'p{n}' }}] }}\n", n + 1)
    };
    let chain = |n| format!("p{n} = {{ prefab = 'p{}' }}\n", n + 1);
    for (text, expected) in [
        (
            format!("[prefabs]\np0 = {{}}\n{}", (0..50).map(twice).collect::<String>()),
            "entries and values",
        ),
        (
            format!("[prefabs]\n{}", (0..5000).map(chain).collect::<String>()),
            "nested more than 64 deep",
        ),
        (format!("entities = {}", "[".repeat(100_000)), "line 1"),
        ("# nothing".into(), "the scene is empty"),
        (" ".repeat(17 << 20), "at most 16 MiB"),
    ] {
        let message = Scene::parse(&text, &types()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
