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
