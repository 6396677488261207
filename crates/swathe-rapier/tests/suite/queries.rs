//! Rays, sweeps, overlaps and contacts.

use crate::support::*;

#[test]
fn a_ray_gives_all_hits_in_order_and_heeds_its_filter() {
    let mut sim = Sim::weightless();
    let [middle, low, high] = [4.0, 1.0, 7.0].map(|y| sim.cube(0.0, y, 0.0));
    let hat = sim.spawn((Collider::ball(0.5), at(0.0, 1.5, 0.0), ChildOf(high)));
    let mist = sim.spawn((cube(), Sensor, at(0.0, 20.0, 0.0)));
    sim.put(low, CollisionGroups { memberships: 2, filter: !0 });
    sim.ticks(1);
    let all = |reach, filter: QueryFilter| {
        let hits = sim.rapier().cast_ray_all(down(0.0, 0.0), reach, filter);
        assert_eq!(hits.first().copied(), sim.rapier().cast_ray(down(0.0, 0.0), reach, filter));
        Vec::from_iter(hits.iter().map(|hit| hit.entity))
    };
    let any = QueryFilter::default();
    assert_eq!(all(f32::INFINITY, any), [hat, high, middle, low]);
    assert_eq!(all(93.0, QueryFilter { sensors: true, ..any }), [mist, hat, high]);
    assert_eq!(all(100.0, QueryFilter::excluding(high)), [middle, low]);
    assert_eq!(
        all(100.0, QueryFilter { groups: 1, ..QueryFilter::excluding(hat) }),
        [high, middle]
    );
    assert_eq!(all(100.0, QueryFilter { predicate: Some(&|entity| entity == low), ..any }), [low]);
    assert_eq!(all(f32::NAN, any), []);
    let point = Vec3::Y * 9.0;
    assert_eq!(
        sim.probe(0.0, 0.0),
        Some(Hit { entity: hat, body: Some(high), distance: 91.0, point, normal: Vec3::Y })
    );
    assert_eq!(sim.probe(f32::NAN, 0.0), None);
}

#[test]
fn a_swept_ball_meets_what_a_ray_misses() {
    let mut sim = Sim::new();
    let block = sim.spawn((
        cube(),
        Transform { rotation: about_z(std::f32::consts::FRAC_PI_2), ..at(3.0, 2.0, 0.0) },
    ));
    sim.ticks(1);
    let (ball, any) = (Collider::ball(0.5), QueryFilter::default());
    let sweep = |shape| sim.rapier().cast_shape(shape, Rot3::IDENTITY, down(3.8, 0.0), 200.0, any);
    let hit = sweep(&ball).unwrap().unwrap();
    assert!(
        sim.probe(3.8, 0.0).is_none() && hit.entity == block && (hit.distance - 97.1).abs() < 0.01
    );
    assert_near(hit.point, [3.5, 2.5, 0.0], 0.01);
    assert_near(hit.normal, [0.6, 0.8, 0.0], 0.02);
    assert!(sweep(&Collider::Ball { radius: -1.0 }).is_err());
    let overlaps = |x| sim.rapier().intersect_shape(&ball, Vec3::new(x, 2.0, 0.0), any).unwrap();
    assert_eq!([overlaps(3.9), overlaps(4.1)], [vec![block], vec![]]);
}

#[test]
fn what_is_moved_while_time_stands_still_is_found_at_its_new_place() {
    let mut sim = Sim::new();
    let mut all = Vec::from_iter((0..4).map(|z| sim.cube(0.0, 0.0, z as f32 * 2.0)));
    sim.put(all[1], RigidBody::KinematicPositionBased);
    sim.put(all[2], RigidBody::Fixed);
    sim.remove::<RigidBody>(all[3]).unwrap();
    sim.ticks(5);
    let falling = *sim.get::<LinearVelocity>(all[0]).unwrap();
    sim.resource_mut::<Time>().unwrap().dt = 0.0;
    all.push(sim.cube(0.0, 0.0, 8.0));
    for x in [10.0, 20.0] {
        all.iter().for_each(|&one| sim.edit(one, |own: &mut Transform| own.translation.x = x));
        sim.ticks(1);
        let found =
            |x| Vec::from_iter((0..5).filter_map(|z| Some(sim.probe(x, z as f32 * 2.0)?.entity)));
        assert_eq!([found(x), found(x - 10.0)], [all.clone(), vec![]]);
    }
    assert_eq!(*sim.get::<LinearVelocity>(all[0]).unwrap(), falling);
}

#[test]
fn a_contact_tells_where_and_how_hard() {
    let mut sim = Sim::new();
    let floor = sim.floor();
    let ball = sim.spawn((RigidBody::Dynamic, Collider::ball(0.5), at(2.0, 0.5, 0.0)));
    sim.ticks(20);
    for (first, second, y) in [(floor, ball, 1.0), (ball, floor, -1.0)] {
        let contact = sim.rapier().contact(first, second).unwrap();
        assert_near(contact.point, [2.0, 0.0, 0.0], 0.01);
        assert_near(contact.normal, [0.0, y, 0.0], 1e-4);
        let weight = sim.rapier().mass(ball).unwrap() * 9.81;
        assert!((contact.impulse * 60.0 / weight - 1.0).abs() < 0.05, "{contact:?}");
    }
}
