//! A new version of a program opens the saves of an old one, whole or not at all.

use swathe::Error;
use swathe::files::{Migrations, Scene};
use swathe::prelude::*;

/// The same game in a module of any name.
macro_rules! game {
    ($module:ident, $waves:ident) => {
        mod $module {
            use swathe::prelude::*;

            #[derive(Component, Clone, PartialEq)]
            #[component(tracked, unlisted)]
            pub struct Enemy(pub u32);
            #[derive(Resource, Default)]
            #[resource(unlisted)]
            pub struct Score(pub usize);
            #[derive(Event)]
            pub struct Horn;

            fn $waves(mut sent: Local<u32>, mut horns: EventWriter<Horn>, mut commands: Commands) {
                *sent += 1;
                horns.send(Horn);
                commands.spawn_batch((0..*sent).map(Enemy));
            }

            fn score(
                new: Query<(), Added<Enemy>>,
                mut horns: EventReader<Horn>,
                mut score: ResMut<Score>,
            ) {
                score.0 += 100 * horns.read().count() + new.len();
            }

            pub fn start() -> (World, Schedule) {
                let mut world = World::new();
                world.insert_resource(Score(0));
                world.register::<Enemy>().unwrap();
                (world, Schedule::new().add(($waves, score.every(3))))
            }

            pub fn play(
                world: &mut World,
                schedule: &mut Schedule,
            ) -> swathe::Result<(usize, usize)> {
                (0..5).try_for_each(|_| schedule.run(world))?;
                Ok((world.len(), world.resource::<Score>()?.0))
            }
        }
    };
}

game!(before, waves);
game!(moved, waves);
game!(renamed, invade);

/// A save, and how the game goes on from it.
fn saved() -> (Vec<u8>, swathe::Result<(usize, usize)>) {
    let (mut world, mut schedule) = before::start();
    before::play(&mut world, &mut schedule).unwrap();
    (world.save().unwrap(), before::play(&mut world, &mut schedule))
}

#[test]
fn what_has_moved_to_another_module_is_found() {
    let (bytes, expected) = saved();
    for (prepared, declared) in [(false, false), (true, false), (false, true), (true, true)] {
        let (mut world, mut schedule) = moved::start();
        prepared.then(|| schedule.prepare(&mut world).unwrap());
        if declared {
            // These make the short names useless.
            world.register::<renamed::Enemy>().unwrap();
            world.register_resource::<renamed::Score>();
            let migrations = Migrations::new().revision(1);
            world.set_migrations(
                migrations.rename_module("suite::upgrades::before", "suite::upgrades::moved"),
            );
        }
        world.load(&bytes).unwrap();
        assert_eq!(moved::play(&mut world, &mut schedule), expected, "{prepared}, {declared}");
    }
}

#[test]
fn a_renamed_system_does_not_start_afresh() {
    let ((bytes, expected), (mut world, mut schedule)) = (saved(), renamed::start());
    world.load(&bytes).unwrap();
    let hash = world.hash();
    for _ in 0..2 {
        let message = schedule.run(&mut world).unwrap_err().to_string();
        assert!(
            message.contains("before::waves`, while `suite::upgrades::renamed::invade` would"),
            "{message}"
        );
        assert_eq!(world.len(), 15, "{hash:?}");
    }
    world.set_migrations(
        Migrations::new().revision(1).rename("waves", "suite::upgrades::renamed::invade"),
    );
    world.load(&bytes).unwrap();
    assert_eq!(renamed::play(&mut world, &mut schedule), expected);
}

#[test]
fn the_state_of_a_system_that_is_gone_is_reported_once() {
    let (mut world, _) = before::start();
    world.load(&saved().0).unwrap();
    let results = [(); 2].map(|()| Schedule::new().run(&mut world));
    assert!(matches!(results, [Err(Error::Unclaimed { afresh: None, .. }), Ok(())]), "{results:?}");
    world.set_migrations(Migrations::new().revision(1).discard("waves").discard("score"));
    assert_eq!(world.load(&saved().0).and_then(|()| Schedule::new().run(&mut world)), Ok(()));
}

#[test]
fn a_load_finds_the_types_of_the_program_by_itself() {
    #[derive(Component, Debug, PartialEq)]
    #[component(split)]
    struct Lantern(u8);
    #[derive(Resource, Debug, PartialEq)]
    struct Dusk(u8);
    #[derive(Component)]
    #[component(name = "suite::gone::Wick", unlisted)]
    struct OldWick(u8);
    #[derive(Component, Debug, PartialEq)]
    struct Wick(u8);
    mod other {
        #[derive(swathe::Component)]
        pub struct Lantern(pub u8);
    }

    let [mut old, mut new] = [World::new(), World::new()];
    let id = old.spawn((Lantern(1), OldWick(2)));
    old.spawn(ChildOf(id));
    old.insert_resource(Dusk(3));
    old.insert_resource(Time::fixed(4));
    // It does not take the place of the one whose whole name is in the save.
    new.register::<other::Lantern>().unwrap();
    new.load(&old.save().unwrap()).unwrap();
    assert_eq!((new.remove(id), new.resource()), (Ok((Lantern(1), Wick(2))), Ok(&Dusk(3))));
}

#[test]
fn a_load_does_not_choose_between_types_of_one_name() {
    #[derive(Component)]
    #[component(name = "Twin")]
    struct First(u8);
    #[derive(Component)]
    #[component(name = "Twin")]
    struct Second(u8);

    let [mut old, mut new] = [World::new(), World::new()];
    let id = old.spawn(First(1));
    let bytes = old.save().unwrap();
    assert!(new.load(&bytes).unwrap_err().to_string().contains("`Twin`"));
    new.register::<Second>().and_then(|()| new.load(&bytes)).unwrap();
    assert_eq!(new.get::<Second>(id).unwrap().0, 1);
}

#[test]
fn all_unknown_names_come_in_one_error() {
    let message = World::new().load(&saved().0).unwrap_err().to_string();
    assert!(message.contains("before::Enemy") && message.contains("before::Score"), "{message}");
}

#[test]
fn a_type_that_loses_one_field_and_gains_another_needs_a_word() {
    macro_rules! hero {
        ($field:ident) => {{
            #[derive(Component)]
            #[component(name = "Hero")]
            struct Hero {
                level: u8,
                $field: u32,
            }
            let mut world = World::new();
            let hero = world.spawn(Hero { level: 3, $field: 500 });
            (world, hero)
        }};
    }
    let ((old, hero), (mut new, _)) = (hero!(gold), hero!(coins));
    let mut load = |migrations| {
        new.set_migrations(migrations);
        new.load(&old.save()?).and_then(|()| new.get_field(hero, "Hero", "coins"))
    };
    let message = load(Migrations::new()).unwrap_err().to_string();
    assert!(
        message.contains("lost the field `gold` and gained `coins`")
            && message.contains("rename_field"),
        "{message}"
    );
    assert_eq!(
        load(Migrations::new().revision(1).rename_field("Hero", "gold", "coins")),
        Ok(500.into())
    );
    assert_eq!(load(Migrations::new().revision(1).discard_field("Hero", "gold")), Ok(0.into()));
}

#[test]
fn every_type_that_cannot_be_saved_is_named_at_once() {
    #[derive(Clone)]
    struct Status;
    #[derive(Clone)]
    struct Route;
    #[derive(Component, Clone)]
    struct Unit {
        status: Option<Status>,
        routes: Vec<(u8, Route)>,
    }
    #[derive(Resource, Clone)]
    struct Later(Box<Status>);

    let mut world = World::new();
    world.register_resource::<Later>();
    assert!(world.save().is_ok() && world.check_storable().is_err());
    world.spawn(Unit { status: None, routes: Vec::new() });
    let message = world.save().unwrap_err().to_string();
    for (place, ty) in [("Unit.status", "Status"), ("Unit.routes", "Route"), ("Later.0", "Status")]
    {
        assert!(
            message.contains(&format!("`{place}` cannot be hashed or saved, since `{ty}` does")),
            "{message}"
        );
    }
    assert_eq!(
        (message.matches("help:").count(), world.hash().unwrap_err().to_string()),
        (1, message)
    );
}

#[test]
fn a_save_that_is_loaded_and_saved_again_has_the_same_bytes() {
    let bytes = saved().0;
    for prepared in [false, true] {
        let (mut world, mut schedule) = before::start();
        prepared.then(|| before::play(&mut world, &mut schedule).unwrap());
        world.load(&bytes).unwrap();
        world.snapshot().unwrap();
        assert!(world.save().unwrap() == bytes);
    }
}

#[test]
fn a_constant_is_hashed_and_rolled_back_and_baked_but_never_loaded_from_a_save() {
    mod old {
        #[derive(swathe::Resource)]
        #[resource(name = "Balance")]
        pub struct Balance(pub u32);
    }
    #[derive(Resource, Clone, Debug, PartialEq)]
    #[resource(name = "Balance", constant)]
    struct Balance(u32);

    let [mut undeclared, mut unpatched, mut world] = [(); 3].map(|()| World::new());
    undeclared.insert_resource(old::Balance(1));
    unpatched.insert_resource(Balance(2));
    world.insert_resource(Balance(3));
    for save in [undeclared.save(), unpatched.save()] {
        world.load(&save.unwrap()).unwrap();
        assert_eq!(world.resource(), Ok(&Balance(3)));
    }
    assert!(unpatched.save() == World::new().save() && unpatched.hash() != world.hash());
    world.restore(&unpatched.snapshot().unwrap()).unwrap();
    assert_eq!(world.resource(), Ok(&Balance(2)));
    let baked = Scene::parse("resources.Balance = 4", &world).unwrap().bake().unwrap();
    world.spawn_scene(&Scene::from_bytes(&baked, &world).unwrap()).unwrap();
    assert_eq!(world.resource(), Ok(&Balance(4)));
}

#[test]
fn a_scene_sets_the_pace_of_a_clock_and_never_its_tick() {
    let mut world = World::new();
    world.insert_resource(Time::fixed(20));
    (0..5).for_each(|_| world.end_tick());
    let mut clock = |text: &str| {
        world.spawn_scene(&Scene::parse(&format!("resources.Time = {text}"), &world)?)?;
        world.resource::<Time>().map(|time| (time.tick, time.rate(), time.dt))
    };
    assert_eq!(clock("{}"), Ok((5, 20, 0.05)));
    assert_eq!(clock("{ rate = 30 }"), Ok((5, 30, 1.0 / 30.0)));
    assert_eq!(clock("{ dt = 0.25 }"), Ok((5, 4, 0.25)));
    assert_eq!(clock("{ dt = 0.25, rate = 60 }"), Ok((5, 60, 0.25)));
    assert!(
        clock("{ dt = -1 }").unwrap_err().to_string().starts_with("line 1: `Time.dt`: it is -1")
    );
    assert!(clock("{ rate = 0 }").unwrap_err().to_string().contains("at least 1"));
}

#[test]
fn in_the_same_program_what_was_run_once_keeps_its_state_for_itself() {
    macro_rules! step {
        ($($module:ident),+) => {$(
            mod $module {
                pub fn step(mut runs: swathe::system::Local<u32>, mut out: swathe::ResMut<u32>) {
                    *runs += 1;
                    *out = *runs;
                }
            }
        )+};
    }
    step!(first, second);

    let [mut old, mut new] = [(); 2].map(|()| World::new());
    old.insert_resource(0u32);
    new.register_resource::<u32>();
    old.run(first::step).and_then(|()| new.load(&old.save()?)).unwrap();
    for (step, expected) in [(second::step.into_systems(), 1), (first::step.into_systems(), 2)] {
        new.run(step).unwrap();
        assert_eq!(new.resource(), Ok(&(expected as u32)));
    }
}

#[test]
fn a_rename_does_not_overwrite_a_field() {
    #[derive(Component)]
    #[component(name = "Foe")]
    struct Old {
        hp: u32,
        wave: u32,
    }
    #[derive(Component)]
    #[component(name = "Foe")]
    struct New {
        life: u32,
        wave: u32,
    }

    let [mut old, mut new] = [World::new(), World::new()];
    old.spawn(Old { hp: 8, wave: 3 });
    new.register::<New>().unwrap();
    new.set_migrations(Migrations::new().revision(1).rename_field("Foe", "hp", "wave"));
    let message = new.load(&old.save().unwrap()).unwrap_err().to_string();
    assert!(message.contains("to `wave`, which it has already"), "{message}");
}

#[test]
fn a_new_local_does_not_take_the_value_of_an_old_one() {
    #[derive(Resource, Default)]
    struct Cooldown(u32);

    let mut old = World::new();
    Schedule::new().add((|mut n: Local<u32>| *n = 5).named("count")).run(&mut old).unwrap();
    let outcome = |systems: Systems| {
        let mut world = World::new();
        world.load(&old.save().unwrap()).unwrap();
        Schedule::new()
            .add(systems.named("count"))
            .run(&mut world)
            .map_err(|error| error.to_string())
    };
    let alike = |_: Local<u32>, _: Local<u32>| ();
    let first = |_: Local<Cooldown>, _: Local<u32>| ();
    let last = |n: Local<u32>, new: Local<Cooldown>| assert_eq!((*n, new.0), (5, 0));
    for refused in [alike.into_systems(), first.into_systems()] {
        assert!(outcome(refused).unwrap_err().contains("has gained a parameter"));
    }
    assert_eq!(outcome(last.into_systems()), Ok(()));
}

#[test]
fn a_name_with_a_type_of_the_library_in_it_is_that_of_the_first_release() {
    #[derive(Component, Clone, PartialEq)]
    #[component(tracked)]
    struct Lit;
    fn count<T>(mut runs: Local<usize>) {
        *runs += 1 + size_of::<T>();
    }
    let (mut old, mut new) = (World::new(), World::new());
    old.run(count::<(With<Lit>, Removed<Lit>, swathe::logic::Script)>).unwrap();
    new.load(&old.save().unwrap()).unwrap();
    let key = new.waiting_state().next().unwrap();
    for path in ["query::filters::With<", "react::cues::Removed<", "script::Script)"] {
        assert!(key.contains(&format!("swathe::{path}")), "{key}");
    }
    assert_eq!(
        <Vec<swathe::logic::Script>>::stable_name(),
        "alloc::vec::Vec<swathe::script::Script>"
    );
}
