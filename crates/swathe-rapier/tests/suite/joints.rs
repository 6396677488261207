//! Joints hold, follow their components, and are copied with their bodies.

use crate::scenes;
use crate::support::*;

/// A cube at (2, 0, 0), and its joint to a post at the origin.
fn hung(sim: &mut Sim, kind: JointKind) -> [Entity; 3] {
    let (post, cube) = (sim.spawn(RigidBody::Fixed), sim.cube(2.0, 0.0, 0.0));
    sim.put(cube, Damping { linear: 2.0, angular: 2.0 });
    [post, cube, sim.spawn(Joint::new(kind, post, cube).with_anchors(Vec3::ZERO, Vec3::X * -2.0))]
}

#[test]
fn each_kind_leaves_free_what_it_says() {
    for (kind, rest) in [
        (JointKind::Fixed, [2.0, 0.0, 0.0]),
        (JointKind::Revolute { axis: Vec3::Y }, [2.0, 0.0, 0.0]),
        (JointKind::Revolute { axis: Vec3::Z }, [0.0, -2.0, 0.0]),
        (JointKind::Prismatic { axis: Vec3::NEG_X }, [2.0, 0.0, 0.0]),
        (JointKind::Spherical, [0.0, -2.0, 0.0]),
        (JointKind::Rope { length: 3.0 }, [0.0, -5.0, 0.0]),
        (JointKind::Spring { rest_length: 1.0, stiffness: 9.81, damping: 1.0 }, [0.0, -4.0, 0.0]),
    ] {
        let mut sim = Sim::new();
        let [_, cube, _] = hung(&mut sim, kind);
        sim.ticks(500);
        assert_near(sim.place(cube), rest, 0.1);
    }
}

#[test]
fn a_sleeper_wakes_for_any_change_to_its_joint() {
    let mut sim = Sim::new();
    let [post, cube, joint] = hung(&mut sim, JointKind::Prismatic { axis: Vec3::Y });
    let mut expect = |change: &dyn Fn(&mut Sim), place| {
        change(&mut sim);
        sim.settle(cube);
        assert_near(sim.place(cube), place, 0.05);
    };
    expect(
        &|sim| sim.edit(joint, |own: &mut Joint| own.limits = Some([-1.0, 3.0])),
        [2.0, -1.0, 0.0],
    );
    expect(
        &|sim| sim.edit(joint, |own: &mut Joint| own.limits = Some([-2.0, 3.0])),
        [2.0, -2.0, 0.0],
    );
    let lift = Some(Motor::position(1.0, 1e5, 3000.0));
    expect(&|sim| sim.edit(joint, |own: &mut Joint| own.motor = lift), [2.0, 1.0, 0.0]);
    expect(&|sim| sim.put(post, at(0.0, 0.0, 1.0)), [2.0, 1.0, 1.0]);
    expect(&|sim| _ = sim.remove::<RigidBody>(post), [2.0, 1.0, 1.0]);
    expect(&|sim| sim.put(post, at(0.0, 0.0, 2.0)), [2.0, 1.0, 2.0]);
    expect(&|sim| sim.edit(cube, |own: &mut Transform| own.scale *= 2.0), [4.0, 1.0, 2.0]);
    sim.remove::<Joint>(joint).unwrap();
    sim.ticks(60);
    assert!(sim.place(cube).y < -1.0);
}

#[test]
fn a_slow_motor_does_not_fall_asleep() {
    let mut sim = Sim::weightless();
    let [_, cube, joint] = hung(&mut sim, JointKind::Prismatic { axis: Vec3::Z });
    sim.settle(cube);
    sim.edit(joint, |own: &mut Joint| own.motor = Some(Motor::velocity(0.01, 1e6)));
    sim.ticks(300);
    assert_near(sim.place(cube), [2.0, 0.0, 0.05], 0.01);
}

#[test]
fn a_joint_to_a_dead_entity_holds_nothing() {
    let mut sim = Sim::new();
    let [post, cube, _] = hung(&mut sim, JointKind::Fixed);
    sim.spawn(Joint::new(JointKind::Fixed, cube, cube));
    sim.spawn(Joint::default());
    sim.settle(cube);
    sim.despawn(post).unwrap();
    sim.ticks(60);
    assert!(sim.place(cube).y < -2.0);
}

#[test]
fn a_joint_to_a_part_of_a_body_holds_that_body_at_its_rest_rotation() {
    let mut sim = Sim::weightless();
    let (post, cube) = (sim.spawn(at(0.0, 5.0, 0.0)), sim.cube(0.0, 4.0, 0.0));
    let handle = sim.spawn((at(1.0, 0.0, 0.0), ChildOf(cube)));
    sim.spawn(Joint {
        rest: about_z(std::f32::consts::FRAC_PI_2),
        ..Joint::new(JointKind::Fixed, post, handle)
    });
    sim.settle(cube);
    assert_near(sim.place(handle), [0.0, 5.0, 0.0], 0.01);
    assert_near(sim.place(cube), [0.0, 4.0, 0.0], 0.01);
}

#[test]
fn joined_bodies_collide_only_while_the_joint_lets_them() {
    let mut sim = Sim::new();
    let (floor, cube) = (sim.floor(), sim.cube(0.0, 0.5, 0.0));
    sim.put(floor, RigidBody::Fixed);
    sim.settle(cube);
    let slider =
        Joint::new(JointKind::Prismatic { axis: Vec3::Y }, floor, cube).with_limits(0.8, 9.0);
    let joint = sim.spawn(slider);
    sim.settle(cube);
    assert_near(sim.place(cube), [0.0, 0.3, 0.0], 0.02);
    sim.edit(joint, |own: &mut Joint| own.contacts_enabled = true);
    sim.settle(cube);
    assert_near(sim.place(cube), [0.0, 0.5, 0.0], 0.02);
}

#[test]
fn copies_of_a_vehicle_drive_on_their_own_wheels() {
    let mut sim = Sim::new();
    sim.spawn(scenes::hills());
    let mut cars = sim.instantiate(&scenes::car(), 2).unwrap().to_vec();
    sim.put(cars[1], at(0.0, 1.2, 6.0));
    sim.ticks(30);
    cars.push(sim.clone_entity(cars[0]).unwrap());
    sim.edit(cars[2], |own: &mut Transform| own.translation += Vec3::new(0.0, 0.4, -6.0));
    sim.ticks(150);
    for (car, z) in cars.into_iter().zip([0.0, 6.0, -6.0]) {
        assert_near(sim.place(car), [7.0, 0.7, z], 2.0);
        for part in
            sim.related::<ChildOf>().descendants(car).filter(|&part| sim.has::<RigidBody>(part))
        {
            assert!((sim.place(part).distance(sim.place(car)) - 1.47).abs() < 0.1);
        }
    }
}

#[test]
fn a_weak_motor_gets_to_its_target_before_its_body_sleeps() {
    let mut sim = Sim::new();
    let [_, cube, joint] = hung(&mut sim, JointKind::Revolute { axis: Vec3::Y });
    sim.put(cube, Damping::default());
    sim.edit(joint, |own: &mut Joint| own.motor = Some(Motor::position(0.1, 10.0, 20.0)));
    sim.ticks(3600);
    assert_near(sim.place(cube), [1.99, 0.0, -0.2], 0.03);
}
