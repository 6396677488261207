//! A bad value is an error that names its entity and changes nothing.

use crate::support::*;

#[track_caller]
fn refuses(bad: impl Bundle, cause: &str) {
    let mut sim = Sim::new();
    let (falling, wrong) = (sim.cube(0.0, 0.0, 0.0), sim.cube(5.0, 0.0, 0.0));
    sim.ticks(2);
    sim.put(wrong, bad);
    let (save, before) = (sim.save().unwrap(), sim.place(falling));
    sim.load(&save).unwrap();
    let error = sim.tick().unwrap_err().to_string();
    assert!(error.contains(&format!("entity {wrong}: ")) && error.contains(cause), "{error}");
    assert_eq!(sim.place(falling), before);
    sim.despawn(wrong).unwrap();
    sim.ticks(1);
    assert!(sim.place(falling).y < before.y);
}

#[test]
fn a_bad_body_is_refused() {
    refuses(
        at(f32::NAN, 0.0, 0.0),
        "its place is Vec3(NaN, 0.0, 0.0), and has to be from -1e12 to 1e12",
    );
    refuses(Position(Vec3::INFINITY), "its place");
    refuses(
        Transform { rotation: Rot3::from_xyzw(0.0, 0.0, 0.0, 0.0), ..Transform::default() },
        "rotation",
    );
    refuses(Transform { scale: Vec3::NAN, ..Transform::default() }, "its scale");
    refuses(LinearVelocity(Vec3::NAN), "LinearVelocity");
    refuses(ExternalForce { force: Vec3::MAX, torque: Vec3::ZERO }, "ExternalForce.force");
    refuses(Damping { linear: -1.0, angular: 0.0 }, "Damping.linear");
    refuses(AdditionalMass(-1.0), "AdditionalMass");
    let lost = KinematicCharacterController { up: Vec3::ZERO, ..Default::default() };
    refuses((lost, RigidBody::KinematicPositionBased), "up");
}

#[test]
fn a_bad_collider_is_refused() {
    let corners = || vec![Vec3::ZERO, Vec3::X, Vec3::Z];
    refuses(Collider::ball(-1.0), "radius");
    refuses(Collider::cuboid(1.0, f32::NAN, 1.0), "half_extents");
    refuses(Collider::cylinder(0.0, 1.0), "half_height");
    refuses(Collider::trimesh(corners(), vec![[0, 1, 3]]), "an index of Collider is 3");
    refuses(Collider::trimesh(corners(), vec![[0, 1, 1]]), "empty");
    refuses(Collider::trimesh(vec![Vec3::NAN; 3], vec![[0, 1, 2]]), "vertex");
    refuses(Collider::convex_hull(corners()), "flat");
    refuses(Collider::convex_hull(vec![]), "flat");
    refuses(Friction(-0.1), "Friction");
    refuses(Restitution(2.0), "Restitution");
    refuses(ColliderDensity(f32::INFINITY), "ColliderDensity");
}

#[test]
fn a_bad_joint_is_refused() {
    let joint = |kind| Joint { kind, ..Joint::default() };
    refuses(joint(JointKind::Revolute { axis: Vec3::ZERO }), "axis");
    refuses(joint(JointKind::Rope { length: -1.0 }), "length");
    refuses(joint(JointKind::Spherical).with_limits(1.0, -1.0), "Joint.limits");
    refuses(
        joint(JointKind::Spherical).with_motor(Motor::velocity(f32::NAN, 1.0)),
        "target_velocity",
    );
    refuses(joint(JointKind::Fixed).with_limits(0.0, 1.0), "Joint.kind is Fixed");
    refuses(joint(JointKind::Fixed).with_anchors(Vec3::NAN, Vec3::ZERO), "anchor1");
}

#[test]
fn a_body_that_its_parent_would_shear_is_refused() {
    let mut sim = Sim::new();
    let parent = sim.spawn(Transform { scale: Vec3::new(1.0, 2.0, 1.0), ..Transform::default() });
    let body = sim.spawn((RigidBody::Dynamic, ChildOf(parent)));
    assert!(
        sim.tick().unwrap_err().to_string().contains(&format!("{body}: the scale of its parent"))
    );
}

#[test]
fn a_bad_configuration_is_refused() {
    let mut sim = Sim::new();
    sim.insert_resource(RapierConfiguration { substeps: 0, ..Default::default() });
    assert!(sim.tick().unwrap_err().to_string().contains("RapierConfiguration.substeps is 0"));
}

#[test]
fn extreme_values_put_no_nan_into_the_components() {
    for (size, density, force) in [
        (1e6, 1e12, 1e12),
        (1e-6, 1e-30, 1e12),
        (1e-5, 1.0, 1e12),
        (1.0, 0.0, 1.0),
        (1e6, 1.0, 0.0),
    ] {
        let mut sim = Sim::new();
        sim.floor();
        let push = ExternalForce { force: Vec3::splat(force), torque: Vec3::splat(force) };
        let body = sim.spawn((
            RigidBody::Dynamic,
            Collider::cuboid(size, size, size),
            ColliderDensity(density),
            push,
        ));
        for _ in 0..5 {
            if let Err(error) = sim.tick() {
                assert!(error.to_string().contains(&format!("entity {body}: ")), "{error}");
            }
            assert!(
                sim.place(body).is_finite()
                    && sim.get::<AngularVelocity>(body).unwrap().0.is_finite()
            );
        }
    }
}

#[test]
fn odd_hulls_and_meshes_work_or_are_refused() {
    let mut random = Random::new(3);
    for round in 0..300 {
        let (size, depth) =
            ([1e-5, 1e-2, 1.0, 1e3, 1e5][round % 5], [1.0, 1e-2, 1e-4, 2e-5][round % 4]);
        // Points of a coarse grid are often repeated, in line or in one plane.
        let grid = [1.0, 2.0, 1e4][round % 3];
        let mut point =
            || (random.unit_vec3() * grid).round() / grid * Vec3::new(size, size * depth, size);
        let points = Vec::from_iter((0..4 + round % 31).map(|_| point()));
        let count = points.len() as u32;
        let indices = (0..count).map(|n| [n, (n + 1) % count, n * 7 % count]).collect();
        for shape in [Collider::convex_hull(points.clone()), Collider::trimesh(points, indices)] {
            let mut sim = Sim::new();
            sim.floor();
            let body = sim.spawn((RigidBody::Dynamic, shape));
            if let Err(error) = (0..3).try_for_each(|_| sim.tick()) {
                assert!(error.to_string().contains(&format!("entity {body}: ")), "{error}");
            }
            assert!(sim.place(body).is_finite());
        }
    }
}
