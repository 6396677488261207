//! Bodies and colliders follow their components, however those are changed.

use swathe_sim::spatial::Position;

use crate::support::*;

/// Makes a change under two cubes that sleep one on the other, and gives the way that the upper one goes in a second.
fn after(change: impl FnOnce(&mut Sim, Entity, Entity)) -> Vec3 {
    let mut sim = Sim::new();
    let (floor, lower, upper) = (sim.floor(), sim.cube(0.0, 0.5, 0.0), sim.cube(0.0, 1.5, 0.0));
    sim.settle(upper);
    let before = sim.place(upper);
    change(&mut sim, floor, lower);
    sim.ticks(60);
    sim.place(upper) - before
}

#[test]
fn what_sleeps_stays_as_it_is_and_is_not_written() {
    let mut sim = Sim::new();
    let (_, cube) = (sim.floor(), sim.cube(0.0, 0.6, 0.0));
    sim.put(cube, (AdditionalMass(1.0), GravityScale(2.0), Damping { linear: 0.1, angular: 0.1 }));
    sim.settle(cube);
    let version = sim.version();
    sim.ticks(5);
    assert!(sim.rapier().is_sleeping(cube));
    assert!(!sim.query::<&Transform>().since(version).maybe_changed::<Transform>(cube));
}

#[test]
fn a_sleeper_wakes_for_any_change_to_its_floor() {
    assert!(after(|sim, floor, _| sim.despawn(floor).unwrap()).y < -3.0);
    assert!(after(|sim, floor, _| _ = sim.remove::<Collider>(floor)).y < -3.0);
    assert!(after(|sim, floor, _| _ = sim.remove::<Transform>(floor)).y < -3.0);
    assert!(after(|sim, floor, _| sim.put(floor, at(50.0, 0.0, 0.0))).y < -3.0);
    assert!(after(|sim, floor, _| sim.put(floor, Sensor)).y < -3.0);
    assert!(after(|sim, floor, _| sim.put(floor, RigidBody::Dynamic)).y < -3.0);
    assert!(
        after(|sim, floor, _| sim.put(floor, CollisionGroups { memberships: 1, filter: 0 })).y
            < -3.0
    );
    assert!(
        after(|sim, floor, _| sim.edit(floor, |own: &mut Transform| own.rotation = about_z(0.6))).x
            < -0.5
    );
    assert_near(
        after(|sim, floor, _| sim.put(floor, at(0.0, -0.53, 0.0))),
        [0.0, -0.03, 0.0],
        0.005,
    );
    assert_near(after(|sim, floor, _| sim.put(floor, at(0.0, -0.4, 0.0))), [0.0, 0.1, 0.0], 0.02);
    assert_near(
        after(|sim, floor, _| sim.put(floor, Collider::cuboid(9.0, 0.1, 9.0))),
        [0.0, -0.4, 0.0],
        0.02,
    );
}

#[test]
fn a_sleeper_wakes_for_any_change_to_a_body_under_it() {
    let lifted = |change: fn(&mut Sim, Entity)| after(|sim, _, lower| change(sim, lower)).y;
    assert!(lifted(|sim, lower| sim.despawn(lower).unwrap()) < -0.9);
    assert!(lifted(|sim, lower| sim.put(lower, at(5.0, 0.5, 0.0))) < -0.9);
    assert!(lifted(|sim, lower| sim.edit(lower, |own: &mut Transform| own.scale.y = 0.5)) < -0.45);
    assert!(lifted(|sim, lower| sim.put(lower, LinearVelocity(Vec3::Y * 20.0))) > 2.0);
    assert!(lifted(|sim, lower| sim.put(lower, GravityScale(-3.0))) > 2.0);
    assert!(
        lifted(|sim, lower| sim
            .put(lower, ExternalForce { force: Vec3::Y * 40.0, torque: Vec3::ZERO }))
            > 2.0
    );
    assert!(
        lifted(|sim, lower| sim
            .put(lower, ExternalImpulse { impulse: Vec3::Y * 20.0, ..Default::default() }))
            > 2.0
    );
    assert!(
        lifted(|sim, lower| sim
            .put(lower, (RigidBody::KinematicVelocityBased, LinearVelocity(Vec3::Y))))
            > 0.9
    );
}

#[test]
fn a_sleeper_wakes_for_gravity_and_for_what_is_put_into_it() {
    let upward = RapierConfiguration { gravity: Vec3::Y * 9.0, ..Default::default() };
    assert!(after(|sim, _, _| _ = sim.insert_resource(upward)).y > 3.0);
    assert!(after(|sim, _, _| _ = sim.spawn((cube(), at(0.8, 1.6, 0.0)))).x < -0.15);
    let moved_in = after(|sim, _, _| {
        let wall = sim.spawn((RigidBody::Fixed, cube(), at(9.0, 1.6, 0.0)));
        sim.ticks(2);
        sim.put(wall, at(0.8, 1.6, 0.0));
    });
    assert!(moved_in.x < -0.15);
}

#[test]
fn a_sleeper_on_a_slope_wakes_when_the_friction_goes() {
    let mut sim = Sim::new();
    let (floor, cube) = (sim.floor(), sim.cube(0.0, 0.7, 0.0));
    sim.edit(floor, |own: &mut Transform| own.rotation = about_z(0.3));
    sim.settle(cube);
    sim.put(floor, Friction(0.0));
    sim.ticks(120);
    assert!(sim.place(cube).x < -1.0);
}

#[test]
fn a_slow_body_goes_on_if_it_may_not_sleep() {
    let mut sim = Sim::weightless();
    let cube = sim.cube(0.0, 0.0, 0.0);
    sim.put(cube, (LinearVelocity(Vec3::X * 0.01), SleepingDisabled));
    sim.ticks(120);
    assert_near(sim.place(cube), [0.02, 0.0, 0.0], 1e-4);
}

#[test]
fn a_platform_carries_a_sleeper_whichever_way_it_is_driven() {
    let velocity = Vec3::new(0.5, 0.3, 0.0);
    for kind in [RigidBody::KinematicPositionBased, RigidBody::KinematicVelocityBased] {
        let mut sim = Sim::new();
        let (floor, cube) = (sim.floor(), sim.cube(0.0, 0.5, 0.0));
        sim.put(floor, kind);
        sim.settle(cube);
        for _ in 0..120 {
            match kind {
                RigidBody::KinematicVelocityBased => sim.put(floor, LinearVelocity(velocity)),
                _ => sim.edit(floor, |own: &mut Transform| own.translation += velocity / 60.0),
            }
            sim.ticks(1);
        }
        assert_near(sim.place(floor), [1.0, 0.1, 0.0], 1e-3);
        assert_near(sim.place(cube), [1.0, 1.1, 0.0], 0.05);
        assert_near(sim.get::<LinearVelocity>(floor).unwrap().0, velocity.into(), 1e-3);
    }
}

#[test]
fn a_childs_collider_is_part_of_its_body_until_it_is_given_to_another() {
    let mut sim = Sim::new();
    sim.floor();
    let tilted = Transform { rotation: about_z(0.1), ..at(0.0, 3.0, 0.0) };
    let (table, other) = (sim.spawn((RigidBody::Dynamic, tilted)), sim.cube(9.0, 0.5, 0.0));
    let frame = sim.spawn((at(0.0, -1.0, 0.0), ChildOf(table)));
    let [left, right] = [-1.0, 1.0].map(|x| sim.spawn((cube(), at(x, 0.0, 0.0), ChildOf(frame))));
    sim.settle(table);
    assert!((sim.place(table).y - 1.5).abs() < 0.01 && sim.rapier().mass(table) == Some(2.0));
    assert_eq!(sim.probe(-1.0, 0.0).map(|hit| (hit.entity, hit.body)), Some((left, Some(table))));

    sim.put(right, (ChildOf(other), at(0.0, 1.0, 0.0)));
    sim.ticks(1);
    assert_eq!([table, other].map(|body| sim.rapier().mass(body)), [Some(1.0), Some(2.0)]);
    assert_eq!(sim.probe(9.0, 0.0).map(|hit| hit.entity), Some(right));
    sim.put(right, at(0.0, 2.0, 0.0));
    sim.ticks(1);
    assert_near(sim.rapier().center_of_mass(other).unwrap(), [9.0, 1.5, 0.0], 0.01);
}

#[test]
fn a_body_under_a_parent_moves_in_the_world_and_goes_along_when_that_is_moved() {
    let mut sim = Sim::new();
    sim.floor();
    let room = sim.spawn(Transform {
        rotation: about_z(1.0),
        scale: Vec3::splat(2.0),
        ..at(1.0, 3.0, 0.0)
    });
    let ball = sim.spawn((RigidBody::Dynamic, Collider::ball(0.5), ChildOf(room)));
    sim.settle(ball);
    assert_near(sim.place(ball), [1.0, 1.0, 0.0], 0.01);
    sim.edit(room, |own: &mut Transform| own.translation.z += 4.0);
    sim.settle(ball);
    assert_near(sim.probe(1.0, 4.0).unwrap().point, [1.0, 2.0, 4.0], 0.01);
}

#[test]
fn a_position_overrides_the_translation_and_is_written_too() {
    let mut sim = Sim::new();
    let (_, cube) = (sim.floor(), sim.cube(9.0, 9.0, 9.0));
    sim.put(cube, Position(Vec3::new(1.0, 2.0, 3.0)));
    sim.settle(cube);
    assert_near(sim.get::<Position>(cube).unwrap().0, [1.0, 0.5, 3.0], 0.01);
    assert_eq!(sim.get::<Transform>(cube).unwrap().translation, sim.place(cube));
}

#[test]
fn a_scale_applies_to_every_shape() {
    let corners =
        (0..8).map(|n| Vec3::from([1, 2, 4].map(|bit| if n & bit == 0 { -0.5 } else { 0.5 })));
    let sheet =
        vec![Vec3::new(-0.5, 0.5, -0.5), Vec3::new(0.0, 0.5, 0.5), Vec3::new(0.5, 0.5, -0.5)];
    for shape in [
        cube(),
        Collider::ball(0.5),
        Collider::capsule_y(0.25, 0.25),
        Collider::cylinder(0.5, 0.5),
        Collider::cone(0.5, 0.5),
        Collider::convex_hull(corners.collect()),
        Collider::trimesh(sheet, vec![[0, 1, 2]]),
    ] {
        let mut sim = Sim::new();
        let entity = sim.spawn(shape);
        for scale in [Vec3::splat(3.0), Vec3::new(1.0, 4.0, 1.0), Vec3::new(-2.0, 5.0, 1.0)] {
            sim.put(entity, Transform { scale, ..Transform::default() });
            sim.ticks(1);
            assert_near(sim.probe(0.001, 0.002).unwrap().point, [0.0, scale.y / 2.0, 0.0], 0.03);
        }
        sim.edit(entity, |own: &mut Transform| own.scale = Vec3::ZERO);
        sim.ticks(1);
        assert_eq!(sim.probe(0.0, 0.0), None);
    }
}

#[test]
fn a_parents_scale_stretches_a_turned_child_as_it_is_drawn() {
    let mut sim = Sim::new();
    let parent = sim.spawn(Transform { scale: Vec3::new(1.0, 3.0, 1.0), ..at(0.0, 1.0, 0.0) });
    let turned = Transform { rotation: about_z(std::f32::consts::FRAC_PI_2), ..at(0.0, 1.0, 0.0) };
    sim.spawn((Collider::cuboid(2.0, 0.5, 0.5), turned, ChildOf(parent)));
    sim.ticks(1);
    assert_near(sim.probe(0.0, 0.0).unwrap().point, [0.0, 10.0, 0.0], 1e-3);
}

#[test]
fn a_body_goes_on_from_where_it_is_when_its_kind_changes() {
    let mut sim = Sim::new();
    let cube = sim.cube(0.0, 0.0, 0.0);
    sim.ticks(30);
    let (place, velocity) = (sim.place(cube), sim.get::<LinearVelocity>(cube).unwrap().0);
    sim.put(cube, RigidBody::KinematicVelocityBased);
    sim.ticks(60);
    assert_near(sim.place(cube), (place + velocity).into(), 1e-3);
    let place = sim.place(cube);
    sim.put(cube, RigidBody::Fixed);
    sim.ticks(5);
    sim.remove::<RigidBody>(cube).unwrap();
    sim.ticks(5);
    assert_eq!((sim.place(cube), sim.probe(0.0, 0.0).unwrap().body), (place, None));
    sim.put(cube, RigidBody::Dynamic);
    sim.remove::<LinearVelocity>(cube).unwrap();
    sim.ticks(60);
    assert_near(sim.place(cube) - place, [0.0, -4.9, 0.0], 0.1);
}

#[test]
fn forces_impulses_locks_and_damping_act_by_the_mass() {
    let mut sim = Sim::weightless();
    let [kicked, pushed, locked, damped] = [0.0, 9.0, 18.0, 27.0].map(|z| sim.cube(0.0, 0.0, z));
    let kick = ExternalImpulse { impulse: Vec3::new(4.0, 4.0, 0.0), torque_impulse: Vec3::Y };
    sim.put(kicked, (kick, ColliderDensity(3.0), AdditionalMass(1.0)));
    sim.put(pushed, ExternalForce { force: Vec3::X * 2.0, torque: Vec3::ZERO });
    sim.put(
        locked,
        (kick, LockedAxes { translation: [true, false, false], rotation: [false, true, false] }),
    );
    sim.put(damped, (kick, Damping { linear: 1.0, angular: 0.0 }));
    sim.ticks(60);
    let velocity = |body| sim.get::<LinearVelocity>(body).unwrap().0;
    assert_near(velocity(kicked), [1.0, 1.0, 0.0], 1e-4);
    assert_near(velocity(pushed), [2.0, 0.0, 0.0], 1e-3);
    assert_near(velocity(locked), [0.0, 4.0, 0.0], 1e-4);
    assert_near(velocity(damped), [1.47, 1.47, 0.0], 0.03);
    assert_eq!(sim.get::<AngularVelocity>(locked).unwrap().0, Vec3::ZERO);
    assert_eq!(*sim.get::<ExternalImpulse>(kicked).unwrap(), ExternalImpulse::default());
}

#[test]
fn a_bullet_stops_at_a_thin_body() {
    let mut sim = Sim::weightless();
    sim.spawn((RigidBody::Dynamic, Collider::cuboid(0.05, 5.0, 5.0), at(12.0, 0.0, 0.0)));
    let bullet =
        sim.spawn((RigidBody::Dynamic, Collider::ball(0.05), LinearVelocity(Vec3::X * 300.0), Ccd));
    sim.ticks(10);
    assert!(sim.place(bullet).x < 12.1);
}

#[test]
fn stacks_of_millimetres_and_of_kilometres_stand() {
    for size in [0.001, 1000.0] {
        let mut sim = Sim::new();
        let gravity = Vec3::Y * -9.81 * size;
        sim.insert_resource(RapierConfiguration {
            length_unit: size,
            gravity,
            ..Default::default()
        });
        let room = sim.spawn(Transform { scale: Vec3::splat(size), ..Transform::default() });
        let parts = [
            sim.floor(),
            sim.cube(0.0, 0.6, 0.0),
            sim.cube(0.0, 1.8, 0.0),
            sim.cube(0.0, 3.0, 0.0),
        ];
        parts.into_iter().for_each(|part| sim.put(part, ChildOf(room)));
        sim.settle(parts[3]);
        assert_near(sim.place(parts[3]) / size, [0.0, 2.5, 0.0], 0.06);
        assert!((sim.place(parts[3]).y / size - 2.5).abs() < 0.01);
    }
}

#[test]
fn each_touch_is_told_once_as_it_starts_and_once_as_it_ends() {
    let mut sim = Sim::new();
    let (floor, cube) = (sim.floor(), sim.cube(0.0, 4.0, 0.0));
    let gate = sim.spawn((Collider::ball(0.3), Sensor, at(0.0, 2.5, 0.0)));
    let (mut told, mut late) = (Vec::new(), Entity::NULL);
    for tick in 0..200 {
        match tick {
            150 => late = sim.spawn((Collider::ball(0.1), Sensor, at(0.0, 0.8, 0.0))),
            160 => sim.put(cube, Friction(0.1)),
            170 => sim.despawn(cube).unwrap(),
            _ => {}
        }
        let before = sim.rapier().touching().to_vec();
        sim.ticks(1);
        let now = sim.rapier().touching();
        for &CollisionStarted(a, b) in sim.events().iter().filter(|_| before != now) {
            told.push((true, a, b));
        }
        for &CollisionEnded(a, b) in sim.events().iter().filter(|_| before != now) {
            told.push((false, a, b));
        }
    }
    let expected =
        [(cube, gate), (cube, gate), (floor, cube), (cube, late), (floor, cube), (cube, late)];
    let starts = [true, false, true, true, false, false];
    assert_eq!(
        told,
        Vec::from_iter(starts.into_iter().zip(expected).map(|(starts, (a, b))| (starts, a, b)))
    );
}

#[test]
fn a_child_with_only_a_position_carries_its_own_colliders() {
    let mut sim = Sim::new();
    let squad = sim.spawn((RigidBody::Dynamic, cube(), at(0.0, 50.0, 0.0)));
    let scout = sim.spawn((Position(Vec3::X * 7.0), ChildOf(squad)));
    let shield = sim.spawn((cube(), at(0.0, 1.0, 0.0), ChildOf(scout)));
    sim.ticks(10);
    let hit = sim.probe(7.0, 0.0).unwrap();
    assert_eq!((hit.entity, hit.body, hit.point.y), (shield, None, 1.5));
}
