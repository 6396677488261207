//! Bodies among things that your own systems move, edit, scale and join.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::collision::{self, Body, Collider, Collisions, Entered, Left, Physics, Sweep};
use swathe_sim::motion::{self, Position, Velocity};
use swathe_sim::path::{self, Agent};
use swathe_sim::transform::Transform;

const SIZES: [f32; 3] = [0.005, 0.5, 20.0];

fn world(gravity: f32) -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Collisions::default());
    world.insert_resource(Physics::default().with_gravity(Vec3::Y * -gravity));
    world
}

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_translation(Vec3::new(x, y, z))
}

fn after(world: &mut World, ticks: usize, entity: Entity) -> Vec3 {
    run(world, collision::systems(), ticks);
    world.get::<Transform>(entity).unwrap().translation
}

fn upright(mass: f32) -> Body {
    let mut body = Body::new(mass);
    body.upright = true;
    body
}

fn tilt(degrees: f32) -> Transform {
    Transform {
        rotation: Rot3::from_axis_angle(Vec3::Z, degrees.to_radians()),
        ..Transform::default()
    }
}

#[test]
fn a_sleeping_body_does_what_it_would_do_awake_after_any_change() {
    type Change = fn(&mut World, Entity, Entity, f32);
    let changes: [(f32, bool, Change); 13] = [
        (0.0, false, |world, floor, _, _| world.insert(floor, tilt(1.5)).unwrap()),
        (0.0, false, |world, floor, _, _| world.insert(floor, tilt(3.0)).unwrap()),
        (0.0, false, |world, floor, _, _| world.insert(floor, tilt(8.0)).unwrap()),
        (9.0, true, |world, floor, _, _| world.get_mut::<Collider>(floor).unwrap().friction = 0.0),
        (9.0, true, |world, _, ball, _| world.get_mut::<Collider>(ball).unwrap().friction = 0.0),
        (9.0, true, |world, _, ball, _| world.get_mut::<Body>(ball).unwrap().upright = false),
        (1.0, false, |world, _, _, _| {
            world.resource_mut::<Physics>().unwrap().rolling_friction = 0.0
        }),
        (0.0, false, |world, _, _, _| world.resource_mut::<Physics>().unwrap().gravity.x = 1.0),
        (0.0, false, |world, floor, _, _| world.get_mut::<Collider>(floor).unwrap().trigger = true),
        (0.0, false, |world, _, ball, _| world.get_mut::<Collider>(ball).unwrap().touches = 0),
        (0.0, false, |world, _, ball, _| world.get_mut::<Transform>(ball).unwrap().scale *= 0.9),
        (0.0, false, |world, _, ball, radius| {
            world.get_mut::<Transform>(ball).unwrap().translation.y += 0.04 * radius
        }),
        (0.0, false, |world, _, ball, radius| {
            _ = world.spawn((
                Collider::sphere(0.8 * radius),
                at(radius, radius, 0.0),
                ChildOf(ball),
            ))
        }),
    ];
    for (radius, (number, (slope, stands, change))) in SIZES
        .into_iter()
        .flat_map(|size| changes.into_iter().enumerate().map(move |each| (size, each)))
    {
        for paused in [false, true] {
            let [awake, asleep] = [0.0, 0.05].map(|sleep_speed| {
                let mut world = world(9.81);
                world.resource_mut::<Physics>().unwrap().sleep_speed = sleep_speed;
                let floor = world.spawn((Collider::plane(), tilt(slope)));
                let place = Transform::from_translation(tilt(slope).rotation * Vec3::Y * radius);
                let ball = world.spawn((
                    Collider::sphere(radius),
                    place,
                    if stands { upright(1.0) } else { Body::new(1.0) },
                ));
                after(&mut world, 90, ball);
                assert_eq!(
                    world.get::<Body>(ball).unwrap().is_asleep(),
                    sleep_speed > 0.0,
                    "{number} at {radius}"
                );
                change(&mut world, floor, ball, radius);
                let start = world.get::<Transform>(ball).unwrap().translation;
                let time = *world.resource::<Time>().unwrap();
                world.resource_mut::<Time>().unwrap().dt = 0.0;
                after(&mut world, usize::from(paused) * 2, ball);
                world.insert_resource(time);
                after(&mut world, 90, ball) - start
            });
            assert!(
                awake.length() > (0.02 * radius).min(0.01)
                    && awake.distance(asleep) < 0.05 * awake.length(),
                "{number} at {radius}: {awake} {asleep}"
            );
        }
    }
}

#[test]
fn a_ball_with_a_restitution_of_one_keeps_its_height() {
    for (radius, height, rate) in [
        (0.5, 0.5, 60),
        (0.5, 1.0, 60),
        (0.5, 2.0, 60),
        (0.5, 1.0, 20),
        (0.005, 0.01, 60),
        (0.01, 1.0, 60),
        (20.0, 40.0, 60),
    ] {
        for collider in [Collider::plane(), Collider::cuboid(Vec3::new(9.0, 0.0, 9.0))] {
            let mut world = world(9.81);
            world.insert_resource(Time::fixed(rate));
            world.spawn(collider);
            let ball = world.spawn((
                Collider::sphere(radius).with_surface(0.0, 1.0),
                at(0.0, radius + height, 0.0),
                Body::new(1.0),
            ));
            after(&mut world, 30 * rate as usize, ball);
            let top =
                (0..6 * rate).map(|_| after(&mut world, 1, ball).y - radius).fold(0.0, f32::max);
            assert!((top / height - 1.0).abs() < 0.03, "{top} for {height} at {radius}");
        }
    }
}

#[test]
fn a_childs_collider_is_a_part_of_its_body() {
    for radius in SIZES {
        let dumbbell = |gravity: f32, length: f32| {
            let (mut world, ball) = (world(gravity), Collider::sphere(radius));
            let body = world.spawn((ball, at(0.0, 3.0 * radius, 0.0), Body::new(2.0)));
            let arm = world.spawn((at(0.5 * length * radius, 0.0, 0.0), ChildOf(body)));
            let end = world.spawn((ball, at(0.5 * length * radius, 0.0, 0.0), ChildOf(arm)));
            (world, body, end)
        };
        let (mut world, body, _) = dumbbell(0.0, 0.5);
        world.spawn((Collider::cuboid(Vec3::splat(radius)), ChildOf(body)));
        assert_eq!(after(&mut world, 120, body), Vec3::Y * 3.0 * radius);
        assert_eq!(world.resource::<Collisions>().unwrap().contacts().count(), 0);

        // It turns about the middle between its ends.
        let (mut world, body, _) = dumbbell(0.0, 4.0);
        world.get_mut::<Body>(body).unwrap().spin = Vec3::Y * std::f32::consts::PI;
        assert!(
            after(&mut world, 60, body).distance(Vec3::new(4.0, 3.0, 0.0) * radius) < 0.01 * radius
        );

        // Its far end lands on a step, which holds that up.
        let (mut world, body, end) = dumbbell(9.81, 4.0);
        world.spawn(Collider::plane());
        world.spawn((
            Collider::cuboid(Vec3::new(1.5, 1.0, 9.0) * radius),
            at(4.0 * radius, 0.0, 0.0),
        ));
        let own = after(&mut world, 600, body);
        let far = swathe_sim::spatial::pose(&world.query_ref(), end).position;
        assert!(
            (own.y / radius - 1.0).abs() < 0.05 && (far.y / radius - 2.0).abs() < 0.05,
            "{own} {far}"
        );
        assert!(world.get::<Body>(body).unwrap().is_asleep());
    }
}

#[test]
fn in_a_pause_queries_and_events_follow_what_is_moved_and_no_body_moves() {
    let mut world = world(9.81);
    world.resource_mut::<Time>().unwrap().dt = 0.0;
    let ball = world.spawn((Body::new(1.0).with_velocity(Vec3::X), at(5.0, 0.0, 0.0)));
    let block = world.spawn((Collider::cuboid(Vec3::ONE), at(0.0, 0.0, 0.0)));
    after(&mut world, 1, ball);
    world.insert(block, at(6.0, 0.0, 0.0)).unwrap();
    assert_eq!(after(&mut world, 1, ball), Vec3::X * 5.0);
    assert_eq!(world.events::<Entered>(), [Entered(ball, block)]);
    let hits = |x: f32| {
        world
            .resource::<Collisions>()
            .unwrap()
            .sweep(Sweep::segment(Vec3::new(x, 9.0, 0.0), Vec3::X * x))
            .len()
    };
    assert_eq!((hits(0.0), hits(6.5), world.get::<Body>(ball).unwrap().velocity), (0, 1, Vec3::X));
}

#[test]
fn a_collider_is_solid_as_it_is_drawn() {
    for (collider, scale, top) in [
        (Collider::sphere(0.5), Vec3::splat(10.0), 5.0),
        (Collider::capsule(0.5, 0.5), Vec3::new(2.0, -3.0, 2.0), 3.0),
        (Collider::cuboid(Vec3::ONE), Vec3::new(9.0, 0.25, -9.0), 0.25),
    ] {
        for is_child in [false, true] {
            let mut world = world(9.81);
            let scaled = world.spawn(Transform { scale, ..Transform::default() });
            if is_child {
                _ = world.spawn((collider, Transform::default(), ChildOf(scaled)))
            } else {
                world.insert(scaled, collider).unwrap()
            }
            let ball = world
                .spawn((upright(1.0), Transform { scale: Vec3::splat(4.0), ..at(0.0, 9.0, 0.0) }));
            assert!((after(&mut world, 200, ball).y - (top + 2.0)).abs() < 0.01);
        }
    }
}

fn heap(count: usize, radius: f32, gravity: f32) -> World {
    let mut world = world(gravity);
    (gravity > 0.0).then(|| world.spawn(Collider::cuboid(Vec3::new(999.0, 0.01, 999.0) * radius)));
    world.spawn_batch((0..count).map(|number| {
        let collider = if number % 5 == 0 && count < 2000 {
            Collider::capsule(0.6 * radius, 0.4 * radius)
        } else {
            Collider::sphere(radius)
        };
        (collider.as_quiet(), at(0.0, 1.1 * radius, 0.0), Body::new(1.0))
    }));
    world
}

#[test]
fn bodies_on_one_spot_part_gently() {
    for (count, radius, gravity) in [
        (2, 0.5, 0.0),
        (2000, 0.4, 0.0),
        (400, 0.4, 9.81),
        (200, 0.01, 0.0),
        (200, 0.01, 9.81),
        (200, 5.0, 0.0),
    ] {
        let (mut world, mut schedule, mut fastest) =
            (heap(count, radius, gravity), Schedule::new().add(collision::systems()), 0f32);
        for _ in 0..if radius > 1.0 { 900 } else { 420 } {
            schedule.run(&mut world).unwrap();
            fastest = world
                .query::<&Body>()
                .iter()
                .map(|body| body.velocity.length())
                .fold(fastest, f32::max);
        }
        let places: Vec<_> = world
            .query::<(&Transform, &Body)>()
            .iter()
            .map(|each| each.0.translation / radius)
            .collect();
        let furthest = places.iter().map(|place| place.length()).fold(0.0, f32::max);
        let deepest = world
            .resource::<Collisions>()
            .unwrap()
            .contacts()
            .map(|contact| contact.depth / radius)
            .fold(0.0, f32::max);

        assert!(deepest < 0.1 && (gravity == 0.0 || places.iter().all(|place| place.y > 0.5)));
        assert!(
            fastest < (3.0 + gravity) * radius.sqrt()
                && (gravity > 0.0 || furthest < 3.0 * (count as f32).cbrt())
        );
    }
}

#[test]
fn a_stack_or_a_pile_of_any_size_comes_to_rest_and_does_not_sink() {
    for radius in SIZES {
        let (mut world, mut random) = (world(9.81), Random::new(3));
        world.spawn(Collider::plane());
        for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            world.spawn((
                Collider::plane(),
                Transform {
                    rotation: Rot3::from_rotation_arc(Vec3::Y, side),
                    ..Transform::from_translation(side * -5.0 * radius)
                },
            ));
        }
        world.spawn_batch((0..160).map(|number| {
            let place = Vec3::new(
                (number % 4) as f32 - 1.5,
                (number / 16) as f32 + 0.5,
                (number / 4 % 4) as f32 - 1.5,
            ) * 2.4
                + random.unit_vec3() * 0.19;
            (Collider::sphere(radius), Transform::from_translation(place * radius), Body::new(1.0))
        }));
        run(&mut world, collision::systems(), 2400);
        let deepest = world
            .resource::<Collisions>()
            .unwrap()
            .contacts()
            .map(|contact| contact.depth / radius)
            .fold(0.0, f32::max);
        let asleep = world.query::<&Body>().iter().filter(|body| body.is_asleep()).count();

        assert!(deepest < 0.1 && asleep == 160, "{radius}: {deepest} {asleep}");
    }
}

#[test]
fn a_moving_platform_carries_what_stands_on_it() {
    for radius in SIZES {
        let pace = radius.sqrt();
        for (velocity, spin) in [
            (Vec3::X, 0.0),
            (Vec3::Y * 6.0, 0.0),
            (Vec3::new(0.0, -1.0, 1.0), 0.0),
            (Vec3::X * 0.01, 0.0),
            (Vec3::ZERO, 0.3),
        ] {
            let mut world = world(9.81);
            let platform = world.spawn((
                Collider::cuboid(Vec3::new(30.0, 1.0, 30.0) * radius),
                at(0.0, -radius, 0.0),
            ));
            let rider = world.spawn((
                Collider::capsule(radius, radius),
                at(4.0 * radius, 2.0 * radius, 0.0),
                upright(70.0),
            ));
            after(&mut world, 60, rider);
            let [early, late] = [150, 120].map(|ticks| {
                let mut seen = Vec3::ZERO;
                for _ in 0..ticks {
                    let mut moved = *world.get::<Transform>(platform).unwrap();
                    moved.translation += velocity * pace / 60.0;
                    moved.rotation = (Rot3::from_axis_angle(Vec3::Y, spin / pace.max(1.0) / 60.0)
                        * moved.rotation)
                        .normalize();
                    world.insert(platform, moved).unwrap();
                    seen = moved.rotation.inverse()
                        * (after(&mut world, 1, rider) - moved.translation)
                        / radius;
                }
                seen
            });
            assert!(
                early.distance(late) < 0.05 && (late.y - 3.0).abs() < 0.05,
                "{radius}, {velocity}: {early} {late}"
            );
        }
    }
}

#[test]
fn an_agent_rides_and_jumps_on_a_platform_a_bat_strikes_and_a_teleport_throws_nothing() {
    let mut world = world(9.81);
    world.spawn((
        Collider::cuboid(Vec3::new(2.0, 0.5, 2.0)),
        Position(Vec3::Y * -0.5),
        Velocity(Vec3::X * 5.0),
    ));
    let slick = Collider::sphere(0.5).with_surface(0.0, 0.0);
    let agent = world.spawn((Agent::default(), Position(Vec3::Y * 0.5), slick, Body::default()));
    for _ in 0..2 {
        run(&mut world, (path::movement(), collision::systems()).into_systems(), 60);
        world.get_mut::<Velocity>(agent).unwrap().0.y = 3.0;
    }
    assert!(world.get::<Position>(agent).unwrap().0.distance(Vec3::new(10.0, 0.5, 0.0)) < 0.3);

    let mut world = self::world(0.0);
    world.spawn((
        Collider::cuboid(Vec3::new(0.01, 1.0, 1.0)).with_surface(0.0, 1.0),
        Position(Vec3::X * -4.5),
        Velocity(Vec3::X * 60.0),
    ));
    let ball = world.spawn((Collider::sphere(0.1), Body::default()));
    run(&mut world, (motion::systems(), collision::systems()).into_systems(), 10);
    assert!(world.get::<Body>(ball).unwrap().velocity.abs_diff_eq(Vec3::X * 120.0, 0.1));

    let mut world = self::world(9.81);
    let (floor, ball) =
        (world.spawn(Collider::plane()), world.spawn((Body::default(), at(0.0, 0.5, 0.0))));
    after(&mut world, 60, ball);
    world.insert(floor, at(0.0, 1.0, 0.0)).unwrap();
    let top = (0..120).map(|_| after(&mut world, 1, ball).y).fold(0.0, f32::max);
    assert!((top - 1.5).abs() < 0.05, "{top}");
}

#[test]
fn a_ball_that_is_knocked_at_a_thin_wall_stays_before_it() {
    let mut world = world(0.0);
    world.spawn((Collider::cuboid(Vec3::new(0.01, 9.0, 9.0)), at(0.6, 0.0, 0.0)));
    let ball = world.spawn((Collider::sphere(0.1), Body::new(0.1)));
    world.spawn((
        Collider::sphere(0.1),
        at(-0.5, 0.0, 0.0),
        Body::new(1.0).with_velocity(Vec3::X * 200.0),
    ));
    assert!((0..60).all(|_| after(&mut world, 1, ball).x < 0.6));
}

/// Something small that passes a thin gate within a tick, at a height: as a body, by a velocity, or because the gate moves.
fn crossing(kind: u32, height: f32, start: f32) -> World {
    let (mut world, shot, speed) = (world(0.0), Collider::sphere(0.05), Vec3::X * 300.0);
    let gate = world
        .spawn((Collider::cuboid(Vec3::new(0.01, 1.0, 1.0)).as_trigger(), Position(Vec3::ZERO)));
    let place = Vec3::new(start, height, 0.0);
    match kind {
        0 => {
            _ = world.spawn((
                shot,
                Transform::from_translation(place),
                Body::new(1.0).with_velocity(speed),
            ))
        }
        1 => _ = world.spawn((shot, Position(place), Velocity(speed))),
        2 => {
            _ = world.spawn((
                Collider::capsule(0.02, 0.03).as_trigger(),
                Position(place),
                Velocity(speed),
            ))
        }
        _ => {
            world.spawn((shot, Position(place)));
            world.insert(gate, Velocity(-speed)).unwrap();
        }
    }
    world
}

fn moving() -> Systems {
    (collision::systems(), motion::systems()).into_systems()
}

#[test]
fn a_trigger_tells_once_of_what_crosses_it_and_not_of_what_passes_by_or_teleports() {
    let mut random = Random::new(6);
    for round in 0..200 {
        let (height, start) = (
            [0.0, 1.04, 1.06][round % 3],
            if round < 24 { -5.0 } else { -random.between(1.0, 20.0) },
        );
        let (mut world, mut schedule) =
            (crossing(round as u32 % 4, height, start), Schedule::new().add(moving()));
        let mut log = Vec::new();
        for _ in 0..9 {
            schedule.run(&mut world).unwrap();
            log.extend(
                world
                    .events::<Entered>()
                    .iter()
                    .map(|_| true)
                    .chain(world.events::<Left>().iter().map(|_| false)),
            );
        }
        assert_eq!(log, [true, false][..if height < 1.05 { 2 } else { 0 }], "{round}");
    }
    let mut world = world(0.0);
    world.spawn(Collider::sphere(1.0).as_trigger());
    let player = world.spawn((Collider::sphere(0.5), at(-3.0, 0.0, 0.0)));
    after(&mut world, 2, player);
    world.insert(player, at(3.0, 0.0, 0.0)).unwrap();
    after(&mut world, 1, player);
    assert!(world.events::<Entered>().is_empty());
}

#[test]
fn parts_platforms_crossings_and_heaps_are_exact() {
    let build = || {
        let (mut world, mut random) = (heap(60, 0.4, 9.81), Random::new(8));
        world.spawn((
            Collider::cuboid(Vec3::new(9.0, 0.3, 9.0)),
            Position(Vec3::Y * -0.5),
            Velocity(Vec3::ONE),
        ));
        for _ in 0..40 {
            let (place, velocity) =
                (random.unit_vec3() * 5.0 + Vec3::Y * 6.0, random.unit_vec3() * 30.0);
            let body = world.spawn((
                Transform::from_translation(place),
                Body::default().with_velocity(velocity),
            ));
            world.spawn((
                Collider::cuboid(Vec3::splat(0.3)).with_surface(0.5, 0.8),
                at(0.7, 0.0, 0.0),
                ChildOf(body),
            ));
            world.spawn((Collider::sphere(0.2).as_trigger(), Position(place), Velocity(-velocity)));
        }
        world
    };
    assert_exact(build, moving, 60);
}
