//! Characters walk, climb, push and ride.

use crate::support::*;

/// It is 2 high, and stands at the origin.
fn character(sim: &mut Sim) -> Entity {
    sim.spawn((
        KinematicCharacterController::default(),
        Collider::capsule_y(0.6, 0.4),
        at(0.0, 1.03, 0.0),
    ))
}

/// At a speed along X, and falling at 3.
fn walk(
    sim: &mut Sim,
    walker: Entity,
    speed: f32,
    ticks: u32,
) -> KinematicCharacterControllerOutput {
    for _ in 0..ticks {
        let step = Vec3::new(speed, -3.0, 0.0) / 60.0;
        sim.edit(walker, |own: &mut KinematicCharacterController| own.translation = step);
        sim.ticks(1);
    }
    *sim.get(walker).unwrap()
}

#[test]
fn a_character_climbs_a_step_and_stops_at_a_wall() {
    let mut sim = Sim::new();
    let (floor, walker) = (sim.floor(), character(&mut sim));
    let step = sim.spawn((Collider::cuboid(2.0, 0.3, 2.0), at(4.0, 0.0, 0.0)));
    let wall = sim.spawn((Collider::cuboid(0.5, 3.0, 2.0), at(5.5, 0.0, 0.0)));
    assert_eq!(walk(&mut sim, walker, 2.0, 30).ground, Some(floor));
    assert_near(sim.place(walker), [1.0, 1.02, 0.0], 0.03);
    let output = walk(&mut sim, walker, 2.0, 180);
    assert_eq!((output.ground, output.obstacle.map(|hit| hit.0)), (Some(step), Some(wall)));
    assert_near(sim.place(walker), [4.58, 1.32, 0.0], 0.03);
}

#[test]
fn a_character_goes_up_stairs_at_any_pace_and_keeps_to_them_on_the_way_down() {
    for (speed, shape) in [
        (0.5, Collider::capsule_y(0.6, 0.4)),
        (5.0, Collider::capsule_y(0.6, 0.4)),
        (2.0, Collider::cuboid(0.3, 1.0, 0.3)),
    ] {
        let mut sim = Sim::new();
        let (_, walker) = (sim.floor(), character(&mut sim));
        sim.put(walker, shape);
        for n in (1..=5).map(|n| n as f32) {
            sim.spawn((Collider::cuboid(4.0, 0.1, 2.0), at(5.0 + n * 0.3, n * 0.2 - 0.1, 0.0)));
        }
        for (speed, end) in [(speed, 2.02), (-speed, 1.02)] {
            assert!(
                (0..(300.0 / f32::abs(speed)) as u32)
                    .all(|_| walk(&mut sim, walker, speed, 1).grounded()),
                "{speed} {}",
                sim.place(walker)
            );
            assert!((sim.place(walker).y - end).abs() < 0.02, "{} at {speed}", sim.place(walker));
        }
    }
}

#[test]
fn a_character_walks_gentle_slopes_and_not_steep_ones() {
    for (angle, speed, range) in [
        (0.4, 0.0, -0.02..0.02),
        (0.4, 2.0, 1.5..2.1),
        (0.4, -2.0, -2.1..-1.5),
        (1.0, 0.0, -9.0..-0.5),
        (1.0, 0.5, -9.0..0.0),
    ] {
        let mut sim = Sim::new();
        let (floor, walker) = (sim.floor(), character(&mut sim));
        sim.edit(floor, |own: &mut Transform| own.rotation = about_z(angle));
        sim.put(walker, at(0.0, 2.0, 0.0));
        walk(&mut sim, walker, 0.0, 30);
        let start = sim.place(walker).x;
        assert!(walk(&mut sim, walker, speed, 60).grounded());
        let way = sim.place(walker).x - start;
        assert!(range.contains(&way), "{way} at {speed} on {angle}");
    }
}

#[test]
fn small_and_large_characters_walk_over_a_mesh() {
    for size in [100.0, 1.0, 0.1] {
        let mut sim = Sim::new();
        let room = sim.spawn(Transform { scale: Vec3::splat(size), ..Transform::default() });
        let (ground, walker) =
            (sim.spawn((crate::scenes::hills(), ChildOf(room))), character(&mut sim));
        sim.put(walker, ChildOf(room));
        for tick in 0..240 {
            let step = Vec3::new(3.0, -1.0, 1.0) * size / 60.0;
            sim.edit(walker, |own: &mut KinematicCharacterController| own.translation = step);
            sim.ticks(1);
            let found = sim.get::<KinematicCharacterControllerOutput>(walker).unwrap().ground;
            assert_eq!(found, Some(ground), "size {size}, tick {tick}, at {}", sim.place(walker));
        }
        assert_near(sim.place(walker) / size, [12.0, 1.0, 4.0], 0.3);
    }
}

#[test]
fn a_character_leaves_the_ground_when_it_jumps_or_is_teleported() {
    let mut sim = Sim::new();
    let (_, walker) = (sim.floor(), character(&mut sim));
    assert!(walk(&mut sim, walker, 0.0, 2).grounded());
    sim.edit(walker, |own: &mut KinematicCharacterController| own.translation = Vec3::Y * 0.03);
    sim.ticks(1);
    assert!(!sim.get::<KinematicCharacterControllerOutput>(walker).unwrap().grounded());
    sim.put(walker, at(5.0, 9.0, 0.0));
    assert!(!walk(&mut sim, walker, 0.0, 60).grounded());
    assert_near(sim.place(walker), [5.0, 6.0, 0.0], 1e-3);
}

#[test]
fn a_platform_carries_a_character_that_stands_or_walks() {
    for (speed, rise) in [(0.0, 1.0), (0.0, -1.0), (1.0, 2.0), (1.0, -5.0)] {
        for kind in [RigidBody::KinematicPositionBased, RigidBody::KinematicVelocityBased] {
            let mut sim = Sim::new();
            let (floor, walker) = (sim.floor(), character(&mut sim));
            let velocity = Vec3::new(0.0, rise, 2.0);
            sim.put(floor, (kind, LinearVelocity(velocity)));
            for tick in 0..60 {
                if kind == RigidBody::KinematicPositionBased && tick > 0 {
                    sim.edit(floor, |own: &mut Transform| own.translation += velocity / 60.0);
                }
                assert_eq!(walk(&mut sim, walker, speed, 1).ground, Some(floor));
            }
            assert_near(sim.place(walker) - sim.place(floor), [speed, 1.52, 0.0], 0.04);
            assert!(sim.place(floor).z > 1.9);
        }
    }
}

#[test]
fn a_turntable_takes_round_a_character_that_asks_for_no_move() {
    let mut sim = Sim::new();
    let (floor, walker) = (sim.floor(), character(&mut sim));
    let spin = AngularVelocity(Vec3::Y * std::f32::consts::FRAC_PI_2);
    sim.put(floor, (RigidBody::KinematicVelocityBased, spin, at(-3.0, -0.5, 0.0)));
    sim.ticks(60);
    assert_near(sim.place(walker), [-3.0, 1.03, -3.0], 0.03);
}

#[test]
fn a_moving_wall_shoves_a_character() {
    let mut sim = Sim::new();
    let (_, walker) = (sim.floor(), character(&mut sim));
    let ram = (RigidBody::KinematicVelocityBased, LinearVelocity(Vec3::X * 2.0));
    sim.spawn((ram, cube(), at(-1.0, 1.0, 0.0)));
    walk(&mut sim, walker, 0.0, 60);
    assert_near(sim.place(walker), [1.9, 1.02, 0.0], 0.06);
}

#[test]
fn a_character_pushes_a_box_and_sets_off_a_sensor() {
    let mut sim = Sim::new();
    let (_, walker, cube) = (sim.floor(), character(&mut sim), sim.cube(1.5, 0.5, 0.0));
    let zone = sim.spawn((Collider::cuboid(9.0, 0.1, 1.0), Sensor, at(10.0, 1.8, 0.0)));
    walk(&mut sim, walker, 2.0, 120);
    assert!(sim.place(cube).x > 2.5, "{}", sim.place(cube));
    assert!(sim.rapier().touching().contains(&(walker, zone)));
}
