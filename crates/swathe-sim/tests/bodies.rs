//! The solver.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::collision::{self, Body, Collider, Collisions, Entered, Left, Physics};
use swathe_sim::transform::Transform;

fn world(change: impl FnOnce(&mut Physics)) -> World {
    let (mut world, mut physics) = (World::new(), Physics::default());
    change(&mut physics);
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Collisions::default());
    world.insert_resource(physics);
    world
}

fn after(world: &mut World, ticks: usize, entity: Entity) -> (Transform, Body) {
    run(world, collision::systems(), ticks);
    (*world.get(entity).unwrap(), *world.get(entity).unwrap())
}

/// Bodies over a tray whose floor is a thin box.
fn tray(count: usize, side: usize) -> World {
    let (mut world, mut random, half) = (world(|_| {}), Random::new(1), side as f32 * 0.65);
    world.spawn((
        Collider::cuboid(Vec3::new(99.0, 0.02, 99.0)),
        Transform::from_translation(Vec3::Y * -0.02),
    ));
    for outwards in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        world.spawn((
            Collider::plane(),
            Transform {
                rotation: Rot3::from_rotation_arc(Vec3::Y, -outwards),
                ..Transform::from_translation(outwards * half)
            },
        ));
    }
    world.spawn_batch((0..count).map(|number| {
        let place = Vec3::from(
            [number % side, number / (side * side), number / side % side]
                .map(|steps| steps as f32 + 0.5),
        ) * 1.3
            - Vec3::new(half, 0.0, half);
        let collider = if number % 3 == 0 {
            Collider::capsule(0.25, 0.3)
        } else {
            Collider::sphere(random.between(0.3, 0.55))
        };
        let transform = Transform {
            rotation: Rot3::from_axis_angle(random.unit_vec3(), 1.0),
            ..Transform::from_translation(place + random.unit_vec3() * 0.09)
        };
        (collider.with_surface(0.5, 0.3), transform, Body::new(random.between(0.5, 3.0)))
    }));
    world
}

#[test]
fn a_pile_comes_to_rest_and_nothing_falls_through_or_sinks_in() {
    let mut world = tray(400, 5);
    run(&mut world, collision::systems(), 900);
    assert!(world.query::<(&Body, &Transform)>().iter().all(|(body, at)| body.is_asleep()
        && body.velocity == Vec3::ZERO
        && at.translation.y > 0.23));
    let deepest = world
        .resource::<Collisions>()
        .unwrap()
        .contacts()
        .filter(|contact| world.has::<Body>(contact.entities[0]))
        .map(|contact| contact.depth)
        .fold(0.0, f32::max);
    assert!(deepest < 0.02, "{deepest}");
}

#[test]
fn a_stack_stays_without_sleep_and_wakes_when_it_is_pushed_or_loses_its_floor() {
    for sleep_speed in [0.0, 0.05] {
        let mut world = world(|physics| physics.sleep_speed = sleep_speed);
        let floor = world.spawn(Collider::plane());
        let stack: Vec<_> = (0..8)
            .map(|level| {
                world.spawn((
                    Transform::from_translation(Vec3::Y * (level as f32 + 0.5)),
                    Body::new(1.0),
                ))
            })
            .collect();
        let (top, body) = after(&mut world, 240, stack[7]);
        assert!(
            top.translation.abs_diff_eq(Vec3::Y * 7.5, 0.02)
                && body.velocity.length() < 1e-3
                && body.is_asleep() == (sleep_speed > 0.0),
            "{top:?} {body:?}"
        );
        world.get_mut::<Body>(stack[0]).unwrap().velocity.y = 16.0;
        assert!(after(&mut world, 6, stack[7]).0.translation.y > 7.55);
        assert!(after(&mut world, 240, stack[7]).1.is_asleep() == (sleep_speed > 0.0));
        world.despawn(floor).unwrap();
        assert!(after(&mut world, 60, stack[7]).0.translation.y < 3.0);
    }
}

#[test]
fn an_impact_keeps_the_momentum_and_gives_back_its_restitution() {
    for restitution in [0.0, 0.5, 1.0] {
        let (mut world, ball) = (
            world(|physics| physics.gravity = Vec3::ZERO),
            Collider::sphere(0.5).with_surface(0.5, restitution),
        );
        let light = world.spawn((ball, Body::new(1.0).with_velocity(Vec3::X * 8.0)));
        let heavy =
            world.spawn((ball, Transform::from_translation(Vec3::X * 3.05), Body::new(3.0)));
        let [light, heavy] = [light, heavy].map(|ball| after(&mut world, 30, ball).1.velocity.x);
        assert!(
            (light + 3.0 * heavy - 8.0).abs() < 1e-3
                && (heavy - light - 8.0 * restitution).abs() < 0.05,
            "{light} {heavy}"
        );
    }
}

#[test]
fn on_a_slope_things_slide_roll_or_stay_as_their_friction_says() {
    let (tilt, pull) = (Rot3::from_axis_angle(Vec3::Z, 0.3), 9.81 * 0.3f32.sin());
    let (ball, log) = (Collider::sphere(0.5), Collider::capsule(0.5, 50.0));
    let sliding = pull - 0.1 * 9.81 * 0.3f32.cos();
    for (collider, friction, upright, expected) in [
        (ball, 0.0, false, pull),
        (ball, 1.0, false, pull * 5.0 / 7.0),
        (log, 1.0, false, pull * 2.0 / 3.0),
        (ball, 0.1, true, sliding),
        (ball, 0.4, true, 0.0),
    ] {
        let (mut world, mut body) =
            (world(|physics| physics.rolling_friction = 0.0), Body::new(2.0));
        body.upright = upright;
        world.spawn((
            Collider::plane().with_surface(friction, 0.0),
            Transform { rotation: tilt, ..Transform::default() },
        ));
        let place = Transform {
            rotation: Rot3::from_rotation_arc(Vec3::Y, Vec3::Z),
            ..Transform::from_translation(tilt * Vec3::Y * 0.5)
        };
        let entity = world.spawn((collider.with_surface(friction, 0.0), place, body));
        let speed = after(&mut world, 60, entity).1.velocity.length();
        assert!((speed - expected).abs() < 0.03, "{collider:?}: {speed} for {expected}");
    }
}

#[test]
fn a_bullet_stops_at_a_thin_wall_and_passes_a_trigger() {
    for (trigger, collider) in [
        (false, Collider::sphere(0.05)),
        (false, Collider::capsule(0.05, 0.2)),
        (true, Collider::sphere(0.05)),
    ] {
        let (mut world, mut wall) = (world(|_| {}), Collider::cuboid(Vec3::new(0.01, 50.0, 50.0)));
        wall.trigger = trigger;
        world.spawn((wall, Transform::from_translation(Vec3::X * 12.0)));
        let bullet =
            world.spawn((collider, Body::new(0.01).with_velocity(Vec3::new(300.0, 5.0, 0.0))));
        assert_eq!(after(&mut world, 20, bullet).0.translation.x > 12.0, trigger);
    }
}

#[test]
fn bodies_in_one_spot_part_and_those_that_cannot_be_solved_are_named() {
    let mut world = world(|_| {});
    world.spawn(Collider::plane());
    world.spawn_batch((0..80).map(|_| Body::new(1.0)));
    run(&mut world, collision::systems(), 400);
    for (_, at) in world.query::<(&Body, &Transform)>() {
        assert!(at.translation.y > 0.3 && at.translation.length() < 1000.0, "{at:?}");
    }
    for (collider, mass, message) in [
        (Collider::cuboid(Vec3::ONE), 1.0, "a sphere or a capsule"),
        (Collider::default(), 0.0, "the mass is 0.0"),
    ] {
        let bad = world.spawn((collider, Body::new(mass)));
        let error = world.run(collision::systems()).unwrap_err().to_string();
        assert!(error.contains(message) && error.contains(&bad.to_string()), "{error}");
        world.despawn(bad).unwrap();
    }
}

#[test]
fn a_pile_is_exact() {
    let squeezed = || {
        let mut world = tray(4500, 30);
        world.query_filtered::<&mut Transform, With<Body>>().for_each(|at| at.translation *= 0.65);
        world
    };
    assert_exact(squeezed, collision::systems, 6);
    assert_exact(|| tray(40, 4), collision::systems, 400);
}

#[test]
fn each_bounce_is_an_event_with_a_contact_and_resting_is_one_more() {
    let (mut world, mut schedule) = (world(|_| {}), Schedule::new().add(collision::systems()));
    world.spawn(Collider::plane());
    let ball = world.spawn((
        Collider::sphere(0.5).with_surface(0.5, 0.5),
        Transform::from_translation(Vec3::Y * 6.0),
        Body::new(1.0),
    ));
    let (mut entered, mut left) = (0, 0);
    for _ in 0..400 {
        let falling = world.get::<Body>(ball).unwrap().velocity.y < -1.0;
        schedule.run(&mut world).unwrap();
        (entered, left) =
            (entered + world.events::<Entered>().len(), left + world.events::<Left>().len());
        assert_eq!(entered - left, world.resource::<Collisions>().unwrap().contacts().count());
        assert!(!(falling && world.get::<Body>(ball).unwrap().velocity.y > 0.0) || entered > left);
    }
    assert_eq!((entered, left), (5, 4));
}

#[test]
fn a_body_is_not_turned_by_a_corner_that_it_misses_or_by_seams_in_the_floor() {
    for (gap, speed) in [(0.02, 10.0), (0.1, 30.0), (0.2, 100.0), (0.01, 300.0)] {
        for (start, obstacle) in [
            (-5.0, Collider::cuboid(Vec3::splat(0.5))),
            (-5.13, Collider::sphere(0.5)),
            (-5.71, Collider::cuboid(Vec3::splat(0.5))),
        ] {
            let mut world = world(|physics| physics.gravity = Vec3::ZERO);
            world.spawn(obstacle);
            let ball = world.spawn((
                Transform::from_translation(Vec3::new(start, 1.0 + gap, 0.0)),
                Body::new(1.0).with_velocity(Vec3::X * speed),
            ));
            assert_eq!(after(&mut world, 60, ball).1.velocity, Vec3::X * speed);
        }
    }
    for speed in [4.0, 8.0, 12.0] {
        let (mut world, mut body) = (world(|_| {}), Body::new(70.0));
        body.upright = true;
        world.spawn_batch((0..50).map(|x| {
            (
                Collider::cuboid(Vec3::splat(0.5)),
                Transform::from_translation(Vec3::new(x as f32, -0.5, 0.0)),
            )
        }));
        let runner = world.spawn((
            Collider::capsule(0.4, 0.5),
            Transform::from_translation(Vec3::Y * 0.9),
            body,
        ));
        for _ in 0..180 {
            world.get_mut::<Body>(runner).unwrap().velocity.x = speed;
            let height = after(&mut world, 1, runner).0.translation.y;
            assert!((height - 0.9).abs() < 0.005, "{height} at {speed}");
        }
    }
}
