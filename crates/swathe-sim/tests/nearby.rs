//! The shared spatial index, sensors, and sorting by place.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::boids::{self, Boid, Flock};
use swathe_sim::collision::{self, Body, Collider, Collisions, Entered, Left, Proximity};
use swathe_sim::combat::{Health, Team};
use swathe_sim::grid::Point;
use swathe_sim::motion::{self, Goal, Velocity};
use swathe_sim::path::{self, Agent};
use swathe_sim::spatial::{
    self, GlobalTransform, InSpace, Locator, Nearby, OnGround, Position, Transform,
};
use swathe_sim::{battle, transform};

/// Even, in clumps, on far islands, along a line, on one spot, and with strays.
fn scatter(random: &mut Random, kind: u64) -> Vec3 {
    let point = random.in_box(Vec3::splat(-30.0), Vec3::splat(30.0));
    match (kind % 6, random.below(100)) {
        (1, 0..60) => point * 0.05,
        (2, island) => point * 0.3 + Vec3::splat((island % 4) as f32 * 1e5),
        (3, _) => Vec3::X * point.x * 100.0,
        (4, 0..10) => Vec3::ONE,
        (5, 0) => point * 1e30,
        (5, 1) => point.with_x([f32::NAN, f32::INFINITY][random.below(2) as usize]),
        _ => point,
    }
}

fn equals_brute_force<L: Locator<Component = Position>>(widen: fn(L::Point) -> Vec3) {
    for seed in 0..18 {
        let (mut world, mut random) = (World::new(), Random::new(seed));
        let level = Simd::supported()
            .collect::<Vec<_>>()
            .into_iter()
            .cycle()
            .nth(seed as usize / 2)
            .unwrap();
        world.set_executor(
            Executor::with_threads(1 + seed as usize % 4).unwrap().with_simd(level).unwrap(),
        );
        let dead = world.spawn(Position(Vec3::ZERO));
        world.despawn(dead).unwrap();
        world.spawn_batch(
            (0..[5000, 300, 3][seed as usize / 6]).map(|_| Position(scatter(&mut random, seed))),
        );
        let check = move |nearby: Nearby<(), L>, all: Query<(Entity, &Position)>| {
            let all: Vec<_> =
                all.iter().map(|(entity, position)| (entity, L::locate(&position))).collect();
            for (turn, &(me, centre)) in all.iter().step_by(all.len().div_ceil(60)).enumerate() {
                let radius = [0.0, 0.7, 2.0, 9.0, f32::INFINITY, -1.0, f32::NAN][turn % 7];
                let except = [dead, me, Entity::NULL][turn % 3];
                let is_near = |at: L::Point| {
                    let finite = widen(at).is_finite() && widen(centre).is_finite();
                    finite
                        && radius >= 0.0
                        && widen(at - centre).length_squared() <= radius * radius
                };
                let near =
                    (0..).zip(&all).filter(|(_, other)| other.0 != except && is_near(other.1));
                let expected: Vec<_> =
                    near.map(|(index, &(entity, at))| (index, entity, at - centre)).collect();
                let mut found: Vec<_> = nearby
                    .neighbours(except, centre, radius)
                    .map(|near| (near.index, near.entity, near.offset))
                    .collect();
                found.sort_by_key(|near| near.0);
                assert_eq!(found, expected, "seed {seed}: {radius} around {centre:?}");
            }
        };
        world.run(check).unwrap();
    }
}

#[test]
fn the_neighbours_on_the_ground_are_those_of_a_test_of_every_entity() {
    equals_brute_force::<OnGround>(Point::widen);
}

#[test]
fn the_neighbours_in_space_are_those_of_a_test_of_every_entity() {
    equals_brute_force::<InSpace>(Point::widen);
}

#[test]
fn crowds_combat_and_a_users_search_share_one_index() {
    let mut world = World::new();
    battle::deploy(&mut world, 1000, 1).unwrap();
    let same = |agents: Nearby<With<Agent>>,
                fighters: Nearby<(With<Team>, With<Health>)>,
                all: Nearby<()>| {
        assert!(std::ptr::eq(&*agents, &*fighters) && agents.len() < all.len());
    };
    run(&mut world, (battle::systems(), same).into_systems(), 3);
}

#[test]
fn the_index_of_a_flock_sees_across_its_sides() {
    let (mut world, flock) = (World::new(), Flock::new(1000));
    let edge = Vec3::X * (flock.size / 2.0 - 0.25);
    let [left, right] =
        [-edge, edge].map(|at| world.spawn((Position(at), Velocity::default(), Boid::default())));
    world.insert_resource(flock);
    let across = move |boids: Nearby<With<Boid>, InSpace, Flock>| {
        let found: Vec<_> = boids.neighbours(right, edge, 1.0).collect();
        assert!(
            found.len() == 1
                && found[0].entity == left
                && found[0].offset.abs_diff_eq(Vec3::X * 0.5, 1e-5)
        );
    };
    world.run(across).unwrap();
}

#[test]
fn a_sensor_says_once_when_something_comes_and_once_when_it_goes_or_either_is_gone() {
    let mut world = World::new();
    world.insert_resource(Time::fixed(1));
    let [gate, doomed] = [0.0, 50.0].map(|x| world.spawn((Position(Vec3::X * x), Proximity(1.5))));
    let walker = world.spawn((Position(Vec3::X * -4.0), Velocity(Vec3::X), Team(0)));
    let guard = world.spawn((Position(Vec3::X * 50.0), Team(0)));
    world.spawn(Position(Vec3::ZERO));
    let mut schedule =
        Schedule::new().add((motion::systems(), collision::sense::<(), With<Team>>(), log));
    world.insert_resource(Vec::<(u64, bool, [Entity; 2])>::new());
    for tick in 0..8 {
        (tick == 7).then(|| world.despawn(doomed).unwrap());
        schedule.run(&mut world).unwrap();
    }
    let expected = [
        (0, true, [doomed, guard]),
        (2, true, [gate, walker]),
        (5, false, [gate, walker]),
        (7, false, [doomed, guard]),
    ];
    assert_eq!(world.resource::<Vec<(u64, bool, [Entity; 2])>>().unwrap()[..], expected);

    fn log(
        mut entered: EventReader<Entered>,
        mut left: EventReader<Left>,
        time: Res<Time>,
        mut all: ResMut<Vec<(u64, bool, [Entity; 2])>>,
    ) {
        all.extend(entered.read().map(|&Entered(a, b)| (time.tick, true, [a, b])));
        all.extend(left.read().map(|&Left(a, b)| (time.tick, false, [a, b])));
    }
}

#[test]
fn sorting_by_place_puts_neighbours_in_neighbouring_rows_and_leaves_hierarchies_right() {
    let (mut world, mut random) = (World::new(), Random::new(1));
    world.insert_resource(Time::fixed(60));
    for n in 0..4000 {
        let at = random.in_box(Vec3::splat(-100.0), Vec3::splat(100.0)).with_y(0.0);
        let parent = world.spawn(Transform::from_translation(at));
        world.spawn((
            Transform::from_translation(Vec3::Y),
            Position(Vec3::Y * n as f32),
            ChildOf(parent),
        ));
        world.spawn(Position(at));
    }
    let strides = |world: &mut World| {
        let points: Vec<_> =
            world.query_filtered::<&Position, Without<ChildOf>>().iter().map(|at| at.0).collect();
        let roots: Vec<_> = world
            .query_filtered::<&Transform, Without<ChildOf>>()
            .iter()
            .map(|own| own.translation)
            .collect();
        [points, roots]
            .map(|all| all.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>() / 4000.0)
    };
    let mut transforms = Schedule::new().untimed().add(transform::systems());
    transforms.run(&mut world).unwrap();
    assert!(strides(&mut world).iter().all(|&stride| stride > 90.0));
    world.query_filtered::<&mut Position, With<ChildOf>>().for_each(|at| at.0.y = -at.0.y);
    run(&mut world, spatial::sort_by_place::<()>(), 1);
    transforms.run(&mut world).unwrap();
    assert!(strides(&mut world).iter().all(|&stride| stride < 8.0), "{:?}", strides(&mut world));
    let places = world.query_ref();
    for (entity, global) in world.query_ref::<(Entity, &GlobalTransform)>().iter() {
        assert_eq!(global.affine().translation, spatial::pose(&places, entity).position);
    }
}

#[test]
fn a_jammed_crowd_with_giants_and_sensors_is_exact() {
    let build = || {
        let (mut world, mut random) = (World::new(), Random::new(2));
        world.insert_resource(Time::fixed(20));
        world.spawn_batch((0..2500).map(|n| {
            let at = random.in_box(Vec3::splat(-22.0), Vec3::splat(22.0)).with_y(0.0);
            let goal =
                Goal { point: at.with_x(if n % 2 == 0 { 90.0 } else { -90.0 }), within: 0.0 };
            (
                Agent::new(if n % 100 == 0 { 1.5 } else { 0.4 }),
                Position(at),
                goal,
                Proximity((n % 9) as f32 - 7.0),
            )
        }));
        world
    };
    let systems = || {
        (
            spatial::sort_by_place::<With<Agent>>(),
            path::systems(),
            collision::sense::<(), With<Agent>>(),
        )
            .into_systems()
    };
    assert_exact(build, systems, 24);
}

#[test]
fn sorted_boids_and_bodies_are_exact() {
    let build = || {
        let (mut world, flock, mut random) = (World::new(), Flock::new(5000), Random::new(3));
        world.spawn_batch(flock.scatter(5000, 1));
        world.spawn(Collider::plane());
        world.spawn_batch((0..2500).map(|_| {
            let at = random.in_box(Vec3::new(-20.0, 0.4, -20.0), Vec3::new(20.0, 2.0, 20.0));
            (
                Transform::from_translation(at),
                Collider::sphere(0.4).with_surface(0.4, 0.3),
                Body::new(1.0),
            )
        }));
        world.insert_resource(flock);
        world.insert_resource(Collisions::default());
        // The rollbacks go back over a sort.
        let mut time = Time::fixed(60);
        time.tick = 57;
        world.insert_resource(time);
        world
    };
    assert_exact(
        build,
        || (spatial::sort_by_place::<()>(), boids::systems(), collision::systems()).into_systems(),
        9,
    );
}

#[test]
fn sensors_and_what_they_sense_are_placed_by_the_usual_rule() {
    let ways: [fn(&mut World) -> Entity; 5] = [
        |world| world.spawn(Position(Vec3::X * 50.0)),
        |world| world.spawn(Transform::from_translation(Vec3::X * 50.0)),
        |world| {
            let parent = world.spawn(Position(Vec3::X * 50.0));
            world.spawn(ChildOf(parent))
        },
        |world| {
            let parent = world.spawn(Transform::from_translation(Vec3::X * 45.0));
            world.spawn((Position(Vec3::X * 5.0), Transform::default(), ChildOf(parent)))
        },
        |world| {
            let parent = world.spawn(Position(Vec3::X * 9.0));
            world.spawn((Position(Vec3::X * 50.0), ChildOf(parent)))
        },
    ];
    for (sensor, visitor) in ways.iter().flat_map(|way| ways.map(|other| (way, other))) {
        let mut world = World::new();
        let (sensor, visitor) = (sensor(&mut world), visitor(&mut world));
        world.insert(sensor, (Proximity(1.0), Team(0))).unwrap();
        world.insert(visitor, Team(1)).unwrap();
        world.spawn_batch([0.0, 5.0].map(|x| (Position(Vec3::X * x), Proximity(1.0), Team(2))));
        Schedule::new().add(collision::sense::<(), With<Team>>()).run(&mut world).unwrap();
        assert!(world.events::<Entered>().iter().eq([&Entered(sensor, visitor)]));
    }
}

#[test]
fn a_kind_of_sensor_keeps_its_pairs_when_another_is_listed_before_it() {
    let (teams, agents) = (collision::sense::<(), With<Team>>, collision::sense::<(), With<Agent>>);
    let mut world = World::new();
    world.spawn((Position(Vec3::ZERO), Proximity(1.0)));
    world.spawn((Position(Vec3::ZERO), Team(0)));
    Schedule::new().add(teams()).run(&mut world).unwrap();
    Schedule::new().add((agents(), teams())).run(&mut world).unwrap();
    assert_eq!(world.events::<Left>().iter().count(), 0);
}
