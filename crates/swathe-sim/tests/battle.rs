//! Motion and combat, alone and as the battle.

mod support;

use support::{assert_exact, run};
use swathe::__private::Listed;
use swathe::prelude::*;
use swathe::rollback::Snapshot;
use swathe_sim::battle::{self, Barriers, Battle, Strength};
use swathe_sim::combat::{
    self, Died, Harms, Heals, Health, Projectile, Roster, Sight, Target, Team, Weapon,
};
use swathe_sim::grid::Space;
use swathe_sim::motion::{self, Goal, Heading, Position, Velocity, Walker};
use swathe_sim::path::{Agent, Map, moving_ai};

fn field() -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world
}

fn unit(x: f32, team: u8) -> impl Bundle {
    (Position(Vec3::X * x), Team(team), Health { now: 50.0, full: 100.0 })
}

#[test]
fn a_walker_turns_round_arrives_and_stops() {
    let (mut world, goal) = (field(), Goal { point: Vec3::new(-5.0, 0.0, 1.0), within: 0.1 });
    let body = (Position::default(), Velocity::default(), Heading(Vec2::X));
    let walker = world.spawn((body, goal, Walker { speed: 4.0, turn_rate: 2.0 }));
    run(&mut world, motion::systems(), 240);
    assert!(world.get::<Position>(walker).unwrap().0.distance(goal.point) <= 0.1);
    assert_eq!(world.get::<Velocity>(walker).unwrap().0, Vec3::ZERO);
}

#[test]
fn towers_harm_enemies_and_healers_heal_friends_in_range() {
    let mut world = field();
    world.spawn((Position::default(), Team(0), Harms { radius: 3.0, rate: 20.0 }));
    world.spawn((Position::default(), Team(0), Heals { radius: 3.0, rate: 80.0 }));
    let units =
        [(2.0, 0), (4.0, 0), (2.0, 1), (4.0, 1)].map(|(x, team)| world.spawn(unit(x, team)));
    run(&mut world, combat::systems(motion::systems()), 60);
    let health = units.map(|unit| world.get::<Health>(unit).unwrap().now.round());
    assert_eq!(health, [100.0, 50.0, 30.0, 50.0]);
}

#[test]
fn a_weapon_kills_the_nearest_enemy_first() {
    let mut world = field();
    let weapon = Weapon {
        range: 9.0,
        damage: 25.0,
        shot_speed: 30.0,
        hit_radius: 1.0,
        period: 0.5,
        cooldown: 0.0,
    };
    world.spawn((unit(0.0, 0), weapon, Heading(Vec2::X), Sight(10.0), Target::default()));
    let [friend, far, near] =
        [(1.0, 0), (8.0, 1), (5.0, 1)].map(|(x, team)| world.spawn(unit(x, team)));
    let (mut schedule, mut dead) =
        (Schedule::new().add(combat::systems(motion::systems())), Vec::new());
    for _ in 0..240 {
        schedule.run(&mut world).unwrap();
        dead.extend(world.events::<Died>().iter().map(|death| death.entity));
    }
    assert_eq!((dead, world.contains(friend)), (vec![near, far], true));
    assert!(world.query::<&Projectile>().is_empty());
}

#[test]
fn the_battle_is_reinforced_and_no_thread_count_or_level_changes_it() {
    let mut results = Vec::new();
    for (threads, level) in
        [1, 2, 3, 8].into_iter().zip(Simd::supported().collect::<Vec<_>>().into_iter().cycle())
    {
        let mut world = World::new();
        world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
        battle::deploy(&mut world, 3000, 3).unwrap();
        run(&mut world, battle::systems(), 200);
        assert!(world.resource::<Battle>().unwrap().fallen.iter().all(|&fallen| fallen > 20));
        assert_eq!(world.query_filtered::<&Team, Without<Projectile>>().len(), 3000);
        let all: Vec<_> =
            world.query::<(Entity, &Position)>().iter().map(|(id, at)| (id, *at)).collect();
        results.push((all, *world.resource::<Strength>().unwrap()));
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_player_who_joins_late_or_mispredicts_stays_in_step_for_10_000_ticks() {
    let [mut host, mut guesser] = [(); 2].map(|()| {
        let mut world = World::new();
        battle::deploy(&mut world, 100, 5).unwrap();
        (world, Schedule::new().add(battle::systems()))
    });
    (0..50).for_each(|_| host.1.run(&mut host.0).and(guesser.1.run(&mut guesser.0)).unwrap());

    // This one meets the types in another order, and has other threads.
    let mut joiner = (World::new(), Schedule::new().add(battle::systems()));
    joiner.0.spawn((Projectile::default(), Harms::default(), Team(1)));
    joiner.0.set_executor(Executor::with_threads(3).unwrap().with_simd(Simd::Baseline).unwrap());
    joiner.0.load(&host.0.save().unwrap()).unwrap();

    let mut before = Snapshot::default();
    for tick in 0..10_000 {
        if tick % 500 == 0 {
            guesser.0.snapshot_into(&mut before).unwrap();
            guesser.0.spawn((
                unit(0.0, 0),
                Velocity(Vec3::X),
                Harms { radius: 50.0, rate: 9000.0 },
            ));
            (0..3).for_each(|_| guesser.1.run(&mut guesser.0).unwrap());
            guesser.0.restore(&before).unwrap();
        }
        let hashes = [&mut host, &mut guesser, &mut joiner]
            .map(|(world, schedule)| schedule.run(world).and(world.hash()).unwrap());
        assert_eq!(
            hashes,
            [hashes[0]; 3],
            "{:?}",
            host.0.diff(&guesser.0, 1).and(host.0.diff(&joiner.0, 1))
        );
    }
    assert!(host.0.resource::<Battle>().unwrap().fallen.iter().sum::<u64>() > 500);
}

#[test]
fn armies_meet_on_a_winding_map_stay_out_of_its_walls_and_shoot_through_none() {
    let rows = [
        ".....@.....@....@.",
        ".....@..@..@....@.",
        ".....@..@..@....@@",
        "........@.........",
        "........@.........",
    ];
    let map =
        moving_ai::parse_map(&format!("type octile\nheight 5\nwidth 18\nmap\n{}", rows.join("\n")))
            .unwrap();
    let (mut world, mut schedule, mut barriers) =
        (World::new(), Schedule::new().add(battle::systems()), 0);
    battle::deploy_on(&mut world, map, 300, 1).unwrap();
    for _ in 0..900 {
        schedule.run(&mut world).unwrap();
        let map = world.resource::<Map>().unwrap();
        assert!(
            world
                .query_ref::<(&Position, &Agent)>()
                .iter()
                .all(|(at, _)| map.cost(map.cell_at(at.0)) != Map::WALL)
        );
        barriers += world.resource::<Barriers>().unwrap().cells().count();
    }
    assert!(
        barriers > 0
            && world.resource::<Battle>().unwrap().fallen.iter().all(|&fallen| fallen > 10)
    );
    assert!(
        battle::deploy_on(&mut World::new(), Map::from_costs(2, 1, &[0, 1]).unwrap(), 9, 1)
            .is_err()
    );

    let (mut world, mut map) = (field(), Map::new(20, 2).unwrap());
    map.set((3, 0), Map::WALL);
    world.insert_resource(map);
    let watcher = world.spawn((unit(5.5, 0), Sight(10.0), Target::default()));
    let [_hidden, seen] = [2.5, 12.5].map(|x| world.spawn(unit(x, 1)));
    run(&mut world, combat::systems(motion::systems()), 16);
    assert_eq!(world.get::<Target>(watcher).unwrap().entity, seen);
}

#[test]
fn the_battle_is_exact_while_barriers_go_up() {
    let build = || {
        let mut world = World::new();
        battle::deploy(&mut world, 1500, 2).unwrap();
        world.resource_mut::<Barriers>().unwrap().period = 4;
        world
    };
    assert_exact(build, battle::systems, 60);
}

#[test]
fn a_system_that_searches_before_and_after_the_battle_is_exact() {
    use swathe_sim::spatial::Nearby;

    let census = |nearby: Nearby<With<Agent>>, mut seen: Local<u32>| {
        let order =
            nearby.neighbours(Entity::NULL, Vec2::ZERO, 15.0).map(|near| near.entity.index());
        *seen = order.fold(*seen, |hash, index| hash.wrapping_mul(31) ^ index);
    };
    let build = || {
        let mut world = World::new();
        battle::deploy(&mut world, 100, 1).unwrap();
        world
    };
    assert_exact(
        build,
        || (census.named("before"), battle::systems(), census.named("after")).into_systems(),
        12,
    );
}

#[test]
fn each_takes_the_nearest_enemy_in_sight_on_any_ground() {
    let ring = Space::wrapping(Vec2::splat(-40.0), Vec2::splat(40.0)).unwrap();
    for (seed, space) in (0..).zip([Space::open(), ring, Space::open(), ring]) {
        let (mut world, mut random) = (World::new(), Random::new(seed));
        world.insert_resource(Time::fixed(60));
        space.wraps().then(|| world.insert_resource(Roster::new(space, 5.0).unwrap()));
        // In the last two, nearly all are on one side.
        let units = (0..3000).map(|n| {
            let team = if seed < 2 { random.below(3) as u8 } else { u8::from(n < 2) };
            let (at, sight) = (
                random.in_box(Vec3::splat(-45.0), Vec3::splat(45.0)),
                [0.5, 4.0, 30.0, f32::INFINITY][n % 4],
            );
            (
                Position(at),
                Team(team),
                Health { now: 1.0, full: 1.0 },
                Sight(sight),
                Target { lost: true, ..Target::default() },
            )
        });
        world.spawn_batch(units);
        run(&mut world, combat::systems(motion::systems()), 1);
        let all: Vec<_> = world
            .query::<(Entity, &Position, &Team)>()
            .iter()
            .map(|(id, at, team)| (id, motion::on_ground(at.0), *team))
            .collect();
        for &(id, at, team) in all.iter().step_by(7) {
            let sight = world.get::<Sight>(id).unwrap().0;
            let enemies = all
                .iter()
                .filter(|other| other.2 != team)
                .map(|other| (space.offset(at, other.1).length_squared(), other.0));
            let nearest =
                enemies.filter(|enemy| enemy.0 <= sight * sight).min_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!(
                world.get::<Target>(id).unwrap().entity,
                nearest.map_or(Entity::NULL, |enemy| enemy.1)
            );
        }
    }
}

#[test]
fn a_small_battle_never_stalls() {
    for (count, seed) in [(2, 1), (20, 0), (20, 7)] {
        let (mut world, mut schedule) = (World::new(), Schedule::new().add(battle::systems()));
        battle::deploy(&mut world, count, seed).unwrap();
        let mut before = 0;
        for round in 0..4 {
            (0..3000).for_each(|_| schedule.run(&mut world).unwrap());
            let fallen = world.resource::<Battle>().unwrap().fallen.iter().sum();
            assert!(fallen > before, "{count} soldiers, seed {seed}: none fell in round {round}");
            before = fallen;
        }
    }
}

#[test]
fn register_leaves_out_no_type_that_a_save_can_hold() {
    let mut world = World::new();
    swathe_sim::register(&mut world).unwrap();
    // These are the core's, and scenes know them by themselves.
    world.register::<ChildOf>().and(world.register::<swathe::files::Label>()).unwrap();
    let (components, resources) = (Listed::all(true), Listed::all(false));
    let errors = components
        .map(|(name, _)| world.get_field(Entity::NULL, &name, "").err())
        .chain(resources.map(|(name, _)| world.get_resource_field(&name, "").err()));
    let errors: Vec<_> = errors.flatten().map(|error| error.to_string()).collect();
    let unknown: Vec<_> = errors.iter().filter(|error| error.contains("is known as")).collect();
    assert!(errors.len() > 40 && unknown.is_empty(), "{unknown:#?}");
}

/// `checks/tests/nearby.rs` holds a release build to the same file.
#[test]
fn the_battle_has_the_recorded_hash() {
    let mut world = World::new();
    battle::deploy(&mut world, 1500, 2).unwrap();
    run(&mut world, battle::systems(), 300);
    assert_eq!(format!("{:016x}\n", world.hash().unwrap()), include_str!("battle.hash"));
}
