//! A game in two dimensions.

use swathe::prelude::*;
use swathe_sim::collision::{Body, Collider, Collisions, Physics, Sweep};
use swathe_sim::flat;
use swathe_sim::path::{FlowField, Map};
use swathe_sim::spatial::{Position, Ray, Transform};

fn world() -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world
}

#[test]
fn circles_on_one_spot_part_within_the_plane_and_nothing_falls() {
    let (mut world, spot) = (world(), Vec2::new(3.0, 4.0));
    let ball = (Collider::circle(0.5), Body::new(1.0));
    let balls = world.spawn_batch([(ball, Position::from_2d(spot)); 5]).to_vec();
    let alone = world.spawn((ball, Position::from_2d(-spot)));
    let mut schedule = Schedule::new().add(flat::collisions());
    (0..300).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(world.get::<Position>(alone).unwrap().to_2d(), -spot);
    let places: Vec<_> = balls.iter().map(|&ball| world.get::<Position>(ball).unwrap().0).collect();
    for (number, place) in places.iter().enumerate() {
        assert!(
            place.y == 0.0 && places[..number].iter().all(|other| other.distance(*place) > 0.95),
            "{places:?}"
        );
    }
}

#[test]
fn a_ball_rolls_down_a_turned_rectangle_and_queries_answer_in_two_dimensions() {
    let mut world = world();
    world.insert_resource(Physics::default().with_gravity_2d(Vec2::NEG_Y * 9.81));
    let slope = world
        .spawn((Collider::rectangle(Vec2::new(40.0, 1.0)), Transform::from_2d(Vec2::ZERO, 0.3)));
    let ball = world.spawn((
        Collider::circle(0.5),
        Body::new(1.0),
        Transform::from_2d(Vec2::Y * 1.1, 0.0),
    ));
    let mut schedule = Schedule::new().add(flat::collisions());
    (0..40).for_each(|_| schedule.run(&mut world).unwrap());
    let (up, (at, angle)) =
        (Vec2::from_angle(0.3).perp(), world.get::<Transform>(ball).unwrap().to_2d());
    assert!(at.x < -0.2 && (at.dot(up) - 1.0).abs() < 0.02 && angle > 0.3, "{at} {angle}");
    assert!(
        world.get::<Body>(ball).unwrap().velocity_2d().normalize().abs_diff_eq(up.perp(), 0.02)
    );

    let all = world.resource::<Collisions>().unwrap();
    let hit =
        all.cast(Ray::from_2d(Vec2::new(10.0, 9.0), Vec2::NEG_Y), 99.0, !0, |_| true).unwrap();
    assert!(
        hit.entity == slope
            && hit.normal_2d().abs_diff_eq(up, 1e-4)
            && (hit.point_2d().dot(up) - 0.5).abs() < 1e-3
    );
    assert_eq!(all.sweep(Sweep::circle(at + up * 5.0, at, 0.1))[0].entity, ball);
}

#[kernel(lanes)]
fn pour(position: &mut Position, field: Single<&FlowField>, map: Res<Map>) {
    let at = position.to_2d();
    position.set_2d(map.slide_2d(
        at,
        field.direction_2d(&map, at).unwrap_or(Vec2::ZERO) * 0.5,
        0.7,
    ));
}

#[test]
fn a_rule_of_ones_own_goes_round_walls_with_the_same_bits_everywhere() {
    let (mut map, mut random, goal) = (
        Map::new(30, 30).unwrap().placed(Vec2::splat(-9.0), 2.0).unwrap(),
        Random::new(3),
        IVec2::new(27, 2),
    );
    (0..60).for_each(|_| {
        map.set(IVec2::new(random.below(25) as i32, random.below(30) as i32), Map::WALL)
    });
    map.fill(IVec2::new(15, 0), IVec2::new(15, 24), Map::WALL);
    let mut field = FlowField::to([goal]);
    field.update(&map);
    let cells =
        (0..900).map(|n| IVec2::new(n % 30, n / 30)).filter(|&cell| field.distance(cell).is_some());
    let starts: Vec<_> = cells.map(|cell| Position::from_2d(map.centre_2d(cell))).collect();

    let hashes: Vec<_> = Simd::supported()
        .zip([1, 3].into_iter().cycle())
        .map(|(level, threads)| {
            let (mut world, mut schedule) = (world(), Schedule::new().add(pour));
            world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
            world.spawn_batch(starts.iter().copied());
            world.spawn(field.clone());
            world.insert_resource(map.clone());
            for _ in 0..400 {
                schedule.run(&mut world).unwrap();
                assert!(
                    world
                        .query::<&Position>()
                        .iter()
                        .all(|at| map.cost_at_2d(at.to_2d()) != Map::WALL)
                );
            }
            assert!(world.query::<&Position>().iter().all(|at| map.cell_at_2d(at.to_2d()) == goal));
            world.hash().unwrap()
        })
        .collect();
    assert!(starts.len() > 700 && hashes.iter().all(|&hash| hash == hashes[0]));
}

#[test]
fn a_pile_of_circles_has_the_same_bits_at_any_thread_count_and_after_a_rollback() {
    let hashes: Vec<_> = Simd::supported()
        .zip([1, 3].into_iter().cycle())
        .map(|(level, threads)| {
            let (mut world, mut schedule) = (world(), Schedule::new().add(flat::collisions()));
            world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
            let spots =
                (0..600).map(|n| Position::from_2d(IVec2::new(n % 15, n / 30).as_vec2() * 0.9));
            world.spawn_batch(spots.map(|at| (Collider::circle(0.5), Body::new(1.0), at)));
            let mut check = swathe::rollback::SelfCheck::new(3);
            (0..12).for_each(|_| check.run(&mut schedule, &mut world).unwrap());
            world.hash().unwrap()
        })
        .collect();
    assert!(hashes.iter().all(|&hash| hash == hashes[0]));
}

#[test]
fn a_cell_in_a_component_is_split_saved_and_named() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(split)]
    struct Tile(IVec2);

    let (mut world, mut later) = (World::new(), World::new());
    let tile = world.spawn(Tile(IVec2::new(-3, i32::MAX)));
    later.register::<Tile>().unwrap();
    later.load(&world.save().unwrap()).unwrap();
    assert_eq!(*later.get::<Tile>(tile).unwrap(), Tile(IVec2::new(-3, i32::MAX)));
    assert_eq!(later.get_field(tile, "Tile", "0").unwrap(), IVec2::new(-3, i32::MAX).into());
}
