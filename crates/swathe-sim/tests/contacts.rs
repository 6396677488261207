//! Contacts, queries and events, against brute force and against parry.

mod support;

use std::collections::BTreeSet;
use std::f32::consts::FRAC_PI_4;

use parry3d::math::Pose as Placement;
use parry3d::query;
use parry3d::shape::SharedShape;
use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::collision::{
    self, Collider, Collisions, Contact, Entered, Left, Solid, SolidKind, Sweep,
};
use swathe_sim::motion::{self, Position, Velocity};
use swathe_sim::transform::{self, Transform};
use swathe_sim::{Pose, Ray};

type Placed = (Solid, Pose);

fn world_of(all: &[Placed]) -> World {
    let mut world = World::new();
    world.insert_resource(Time::default());
    world.insert_resource(Collisions::default());
    world.spawn_batch(all.iter().map(|(solid, pose)| {
        (
            Collider::new(*solid),
            Transform { rotation: pose.rotation, ..Transform::from_translation(pose.position) },
        )
    }));
    world.run(collision::systems()).unwrap();
    world
}

fn found(world: &World) -> &Collisions {
    world.resource().unwrap()
}

fn parry((solid, pose): Placed) -> (SharedShape, Placement) {
    let shape = match solid {
        Solid::Sphere { radius } => SharedShape::ball(radius),
        Solid::Capsule { radius, half_length } => SharedShape::capsule_y(half_length, radius),
        Solid::Cuboid { half_size: half } => SharedShape::cuboid(half.x, half.y, half.z),
        _ => SharedShape::halfspace(Vec3::Y),
    };
    (shape, Placement::from_parts(pose.position, pose.rotation.into()))
}

/// On a `lattice`, centres coincide, edges are parallel and sides are flush.
fn random_solid(random: &mut Random, kind: u32, size: f32, room: f32, lattice: bool) -> Placed {
    let mut length = || {
        size * if lattice { 0.5 * (1 + random.below(2)) as f32 } else { random.between(0.2, 1.0) }
    };
    let solid = match kind {
        0 => Solid::Sphere { radius: length() },
        1 => Solid::Capsule { radius: length() * 0.5, half_length: length() },
        2 => Solid::Cuboid { half_size: Vec3::new(length(), length(), length()) },
        _ => Solid::Plane,
    };
    let position = random.in_box(Vec3::splat(-room), Vec3::splat(room));
    let pose = match lattice {
        true => Pose {
            position: (position * 2.0).round() * 0.5,
            rotation: Rot3::from_axis_angle(
                Vec3::AXES[random.below(3) as usize],
                FRAC_PI_4 * [0.0, 0.0, 1.0, 2.0, 4.0][random.below(5) as usize],
            ),
        },
        false => Pose {
            position,
            rotation: Rot3::from_axis_angle(random.unit_vec3(), random.between(0.0, 6.0)),
        },
    };
    (solid, pose)
}

/// How far a solid reaches in a direction.
fn support((solid, pose): Placed, direction: Vec3) -> f32 {
    let local = pose.rotation.inverse() * direction;
    pose.position.dot(direction)
        + match solid {
            Solid::Sphere { radius } => radius,
            Solid::Capsule { radius, half_length } => radius + half_length * local.y.abs(),
            Solid::Cuboid { half_size } => half_size.dot(local.abs()),
            _ => {
                if local.y > 0.9999 {
                    0.0
                } else {
                    f32::INFINITY
                }
            }
        }
}

#[test]
fn contacts_agree_with_parry_on_random_and_degenerate_poses() {
    let (mut random, mut compared, mut touching) = (Random::new(1), 0, 0);
    for round in 0..18_000 {
        let (kinds, lattice) = ([round % 3, (round % 3).max(round / 3 % 4)], round / 12 % 2 == 1);
        let pair = kinds.map(|kind| random_solid(&mut random, kind, 1.0, 0.8, lattice));
        let (world, [(a, at_a), (b, at_b)]) = (world_of(&pair), pair.map(parry));
        let ours = found(&world).between(pair[1].0.kind(), pair[0].0.kind());
        // Parry places a half-space wrongly unless it comes first.
        let theirs =
            query::contact(&at_b, &*b, &at_a, &*a, 0.01).unwrap().map(query::Contact::flipped);
        let Some(&Contact { entities, normal, depth, .. }) = ours.first() else {
            assert!(theirs.is_none_or(|theirs| theirs.dist > -1e-3), "{pair:?} {theirs:?}");
            continue;
        };
        touching += 1;
        // Moving the second by the depth along the normal parts them exactly.
        assert!(entities.map(Entity::index) == [0, 1] && (normal.length() - 1.0).abs() < 1e-4);
        assert!(
            (support(pair[0], normal) + support(pair[1], -normal) - depth).abs() < 2e-3,
            "{pair:?} {ours:?}"
        );
        for contact in ours {
            let distances = [(&a, &at_a), (&b, &at_b)]
                .map(|(shape, at)| shape.distance_to_point(at, contact.point, true));
            assert!(
                contact.depth <= depth + 1e-4
                    && distances.iter().all(|&distance| distance <= 0.5 * depth + 2e-3),
                "{pair:?} {ours:?}"
            );
        }
        // Parry's search can end early where the cores cross. Its answer counts if it passes the same test.
        let sound = |theirs: &query::Contact| {
            (support(pair[0], theirs.normal1) + support(pair[1], -theirs.normal1) + theirs.dist)
                .abs()
                < 1e-3
        };
        let Some(theirs) = theirs.filter(sound) else { continue };
        compared += 1;
        assert!(
            depth < 2e-3 - theirs.dist && (lattice || depth > -2e-3 - theirs.dist),
            "{pair:?} {ours:?} {theirs:?}"
        );
        if !lattice && kinds[0] == 0 {
            let middle = theirs.point1.midpoint(theirs.point2);
            assert!(
                normal.abs_diff_eq(theirs.normal1, 0.1) && ours[0].point.abs_diff_eq(middle, 0.05),
                "{pair:?} {ours:?} {theirs:?}"
            );
        }
    }
    assert!(touching > 9000 && compared * 100 > touching * 95, "{compared} of {touching}");
}

#[test]
fn what_lies_flat_has_a_point_at_each_end_or_corner() {
    let lying =
        Pose { position: Vec3::Y * 0.49, rotation: Rot3::from_rotation_arc(Vec3::Y, Vec3::X) };
    let (capsule, brick) = (
        Solid::Capsule { radius: 0.5, half_length: 2.0 },
        Solid::Cuboid { half_size: Vec3::splat(0.5) },
    );
    let below = Pose { position: Vec3::Y * -0.5, ..lying };
    for (top, bottom, count) in [
        (capsule, (Solid::Plane, Pose::default()), 2),
        (capsule, (capsule, below), 2),
        (capsule, (brick, below), 2),
        (brick, (brick, below), 4),
        (brick, (Solid::Plane, Pose::default()), 4),
    ] {
        let world = world_of(&[(top, lying), bottom]);
        let contacts: Vec<_> = found(&world).contacts().collect();
        let spread = contacts
            .iter()
            .map(|contact| contact.point.distance(contacts[0].point))
            .fold(0.0, f32::max);
        assert!(
            contacts.len() >= count
                && spread > 0.49
                && contacts.iter().all(|contact| (contact.depth - 0.01).abs() < 1e-4),
            "{contacts:?}"
        );
    }
}

/// Sizes over five powers of ten, in a tight clump, a loose one, one spot and far apart.
fn medley(seed: u64) -> Vec<Placed> {
    let mut random = Random::new(seed);
    let groups =
        [(300, 0.001, 0.008), (300, 1.0, 8.0), (40, 0.3, 0.0), (5, 30.0, 50.0), (5, 1.0, 1e7)];
    let each = groups
        .into_iter()
        .flat_map(|(count, size, room)| (0..count).map(move |number| (number % 3, size, room)));
    each.chain([(3, 1.0, 9.0); 2])
        .map(|(kind, size, room)| random_solid(&mut random, kind, size, room, false))
        .collect()
}

#[test]
fn pairs_and_overlaps_equal_brute_force() {
    for seed in 0..2 {
        let all = medley(seed);
        let (world, mut expected) = (world_of(&all), BTreeSet::new());
        let pairs: BTreeSet<_> = found(&world)
            .contacts()
            .map(|contact| contact.entities.map(|entity| entity.index() as usize))
            .map(|[a, b]| (a.min(b), a.max(b)))
            .collect();
        // With one collider there is no tree to go wrong, and the query's bounds are tested by parry below.
        for (a, first) in all.iter().enumerate() {
            let alone = world_of(&[*first]);
            for (b, second) in all.iter().enumerate().skip(a + 1) {
                found(&alone).overlapping(second.0, second.1, !0, |_| _ = expected.insert((a, b)));
            }
        }
        assert!(expected.len() > 2000);
        assert_eq!(pairs.symmetric_difference(&expected).next(), None);
        let shapes: Vec<_> = all.iter().copied().map(parry).collect();
        for (a, first) in all
            .iter()
            .enumerate()
            .skip(300)
            .step_by(7)
            .chain([(all.len() - 1, &all[all.len() - 1])])
        {
            let mut touched = BTreeSet::new();
            found(&world).overlapping(first.0, first.1, !0, |entity| {
                assert!(touched.insert(entity.index() as usize))
            });
            for (b, (shape, at)) in shapes.iter().enumerate().filter(|other| other.0 != a) {
                assert_eq!(touched.contains(&b), pairs.contains(&(a.min(b), a.max(b))));
                let apart = query::distance(&shapes[a].1, &*shapes[a].0, at, &**shape)
                    .map_or(1.0, |found| found.distance);
                assert!(
                    apart > 0.0 || touched.contains(&b) || first.0 == Solid::Plane,
                    "{first:?} {:?}",
                    all[b]
                );
            }
        }
    }
}

#[test]
fn rays_agree_with_parry() {
    let (mut random, mut hits) = (Random::new(3), 0);
    let mut all: Vec<_> = (0..300)
        .map(|number| random_solid(&mut random, number % 3, 1.0, 12.0, number % 2 == 0))
        .collect();
    all.push((Solid::Plane, (Vec3::Y * -14.0).into()));
    let (world, shapes) = (world_of(&all), all.iter().copied().map(parry).collect::<Vec<_>>());
    for round in 0..1500 {
        let direction = if round % 4 == 0 { -Vec3::AXES[round % 3] } else { random.unit_vec3() };
        let ray = Ray { origin: random.in_box(Vec3::splat(-15.0), Vec3::splat(15.0)), direction };
        let each = shapes.iter().skip(1).filter_map(|(shape, at)| {
            shape.cast_ray_and_get_normal(at, &query::Ray::new(ray.origin, direction), 20.0, true)
        });
        let (ours, theirs) = (
            found(&world).cast(ray, 20.0, !0, |entity| entity.index() > 0),
            each.min_by(|a, b| a.time_of_impact.total_cmp(&b.time_of_impact)),
        );
        assert_eq!(ours.is_some(), theirs.is_some(), "{ray:?} {ours:?} {theirs:?}");
        if let Some((ours, theirs)) = ours.zip(theirs) {
            hits += 1;
            assert!(
                (ours.distance - theirs.time_of_impact).abs() < 0.02
                    && (ours.distance == 0.0 || ours.normal.dot(theirs.normal) > 0.98),
                "{ray:?} {ours:?} {theirs:?}"
            );
        }
    }
    assert!(hits > 500);
}

#[test]
fn events_follow_layers_triggers_and_despawns() {
    let mut world = world_of(&[]);
    let zone = world.spawn(Collider::cuboid(Vec3::ONE).as_trigger().with_layers(0b01, 0b10));
    let [runner, doomed, _ghost] = [(0b10, 0.0), (0b10, 0.6), (0b100, -0.6)].map(|(layers, z)| {
        world.spawn((
            Collider::sphere(0.25).with_layers(layers, !0),
            Position(Vec3::new(-2.02, 0.0, z)),
            Velocity(Vec3::X * 6.0),
        ))
    });
    let (mut schedule, mut log) =
        (Schedule::new().add((motion::integrate, collision::systems())), Vec::new());
    for tick in 1..50 {
        (tick == 20).then(|| world.despawn(doomed));
        schedule.run(&mut world).unwrap();
        log.extend(world.events::<Entered>().iter().map(|event| (tick, true, event.0, event.1)));
        log.extend(world.events::<Left>().iter().map(|event| (tick, false, event.0, event.1)));
    }
    assert_eq!(
        log,
        [
            (8, true, zone, runner),
            (8, true, zone, doomed),
            (20, false, zone, doomed),
            (33, false, zone, runner)
        ]
    );

    let ray = Ray { origin: Vec3::X * -9.0, direction: Vec3::X };
    let hit =
        |layers| found(&world).cast(ray, f32::INFINITY, layers, |_| true).map(|hit| hit.entity);
    assert_eq!((hit(!0), hit(0b101)), (Some(runner), None));
}

#[test]
fn a_child_is_where_its_parent_puts_it_and_bad_colliders_are_named_or_passed_over() {
    let mut world = world_of(&[
        (Solid::Sphere { radius: 0.1 }, Vec3::new(0.0, 4.0, 0.0).into()),
        (Solid::Sphere { radius: 9.0 }, Vec3::NAN.into()),
    ]);
    let arm = world.spawn(Transform {
        rotation: Rot3::from_rotation_arc(Vec3::X, Vec3::Y),
        scale: Vec3::splat(2.0),
        ..Transform::default()
    });
    world.spawn((
        Collider::cuboid(Vec3::new(2.0, 0.1, 0.1)),
        Transform::from_translation(Vec3::X),
        ChildOf(arm),
    ));
    run(&mut world, (transform::systems(), collision::systems()).into_systems(), 1);
    assert_eq!(
        (
            found(&world).between(SolidKind::Cuboid, SolidKind::Sphere).len(),
            found(&world).contacts().count()
        ),
        (1, 1)
    );

    let bad = world.spawn(Collider::sphere(-1.0));
    assert!(
        world
            .run(collision::systems())
            .unwrap_err()
            .to_string()
            .contains(&format!("entity {bad}: the solid is Sphere {{ radius: -1.0 }}"))
    );
}

#[test]
fn contacts_and_queries_are_exact() {
    let build = || {
        let (mut world, mut random) = (world_of(&medley(5)[300..]), Random::new(2));
        world.spawn_batch((0..8000).map(|_| {
            (
                Collider::sphere(0.5),
                Position(random.in_box(Vec3::splat(60.0), Vec3::splat(90.0))),
                Velocity(random.unit_vec3() * 9.0),
            )
        }));
        world
    };
    // It reads the tick before, and depends on the order of the contacts.
    fn react(all: Res<Collisions>, mut movers: Query<&mut Velocity>) {
        for contact in all.contacts() {
            movers
                .get_mut(contact.entities[1])
                .into_iter()
                .for_each(|mut velocity| velocity.0 = velocity.0 * 0.9 + contact.normal);
        }
    }
    assert_exact(build, || (react, motion::integrate, collision::systems()).into_systems(), 6);
}

#[test]
fn a_sweep_gives_every_hit_in_order_as_parry_does() {
    let (mut random, mut count) = (Random::new(4), 0);
    let mut all: Vec<_> =
        (0..200).map(|number| random_solid(&mut random, number % 3, 1.0, 7.0, false)).collect();
    all.push((Solid::Plane, (Vec3::Y * -8.0).into()));
    let (mut world, shapes) = (world_of(&all), all.iter().copied().map(parry).collect::<Vec<_>>());
    let zone = world.spawn(Collider::sphere(99.0).as_trigger().with_layers(2, 0));
    world.run(collision::systems()).unwrap();
    for round in 0..150 {
        let [from, to] = [(); 2].map(|()| random.in_box(Vec3::splat(-9.0), Vec3::splat(9.0)));
        let radius = [0.0, 0.1, 0.8][round % 3];
        let hits = found(&world).sweep(Sweep::sphere(from, to, radius));
        assert!(hits.is_sorted_by_key(|hit| hit.distance));
        for (number, (shape, at)) in shapes.iter().enumerate() {
            let gap = |along: f32| {
                shape.distance_to_point(at, from + (to - from).normalize() * along, true) - radius
            };
            let hit = hits.iter().find(|hit| hit.entity.index() as usize == number);
            let free = hit.map_or(from.distance(to), |hit| hit.distance - 0.01);
            assert!(
                free <= 0.0 || (0..60).all(|step| gap(free * step as f32 / 59.0) > 0.0),
                "{hit:?}"
            );
            if let Some(hit) = hit {
                count += 1;
                assert!(
                    gap(hit.distance) < 1e-3
                        && (hit.distance == 0.0
                            || shape.distance_to_point(at, hit.point, true) < 1e-3)
                );
            }
        }
        let zones = found(&world).sweep(Sweep::segment(from, to).on_layers(2).with_triggers());
        assert!(zones.iter().map(|hit| (hit.entity, hit.distance)).eq([(zone, 0.0)]));
    }
    assert!(count > 300, "{count}");
}
