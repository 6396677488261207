//! Any mix of the ready systems agrees on where things are, in any order.

#[allow(dead_code)]
mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::boids::{self, Boid, Flock};
use swathe_sim::collision::{self, Body, Collider, Collisions};
use swathe_sim::motion::{self, Goal};
use swathe_sim::particles::{self, Attractor, Emitter, Forces, Particle};
use swathe_sim::path::{self, Agent};
use swathe_sim::spatial::{self, GlobalTransform, Heading, Position, Transform, Velocity};
use swathe_sim::transform;
use swathe_sim::visibility::Model;

fn ground() -> World {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Collisions::default());
    world.spawn(Collider::plane());
    world
}

fn drawn(world: &World, entity: Entity) -> Vec3 {
    world.get::<GlobalTransform>(entity).unwrap().affine().translation
}

/// Moving, transforms and collision, in each of their six orders.
fn orders(movement: fn() -> Systems) -> impl Iterator<Item = Systems> {
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].into_iter().map(
        move |order| {
            let [a, b, c] =
                order.map(|at| [movement, transform::systems, collision::systems][at]());
            (a, b, c).into_systems()
        },
    )
}

#[test]
fn a_boids_model_goes_with_it() {
    let mut world = ground();
    world.insert_resource(Flock::new(100));
    let boid =
        world.spawn((Boid::default(), Position(Vec3::Y), Velocity(Vec3::X), Model::default()));
    run(&mut world, (boids::systems(), transform::systems()).into_systems(), 10);
    assert_eq!(drawn(&world, boid), world.get::<Position>(boid).unwrap().0);
    assert!(drawn(&world, boid).x > 0.1);
}

#[test]
fn a_rotation_that_a_system_sets_after_motion_is_drawn() {
    #[kernel]
    fn lean(transform: &mut Transform) {
        transform.rotation = Rot3::from_axis_angle(Vec3::X, 1.0);
    }

    let mut world = ground();
    let walker = world.spawn((Position(Vec3::Y), Heading(Vec2::X), Transform::default()));
    run(&mut world, (motion::systems(), lean, transform::systems()).into_systems(), 1);
    assert!(world.get::<GlobalTransform>(walker).unwrap().affine().y_axis.z > 0.8);
}

#[test]
fn a_body_with_a_position_and_a_velocity_moves_as_one_without() {
    for systems in orders(motion::systems) {
        let (mut world, ball, speed) = (ground(), Collider::sphere(0.5), Vec3::new(2.0, 1.0, 0.0));
        let start = Transform::from_translation(Vec3::Y * 3.0);
        let plain = world.spawn((start, ball, Body::default().with_velocity(speed)));
        let placed = world.spawn((
            Position(Vec3::new(0.0, 3.0, 9.0)),
            Velocity(speed),
            ball,
            Body::default(),
        ));
        run(&mut world, systems, 90);
        let expected = world.get::<Transform>(plain).unwrap().translation + Vec3::Z * 9.0;
        assert!(world.get::<Position>(placed).unwrap().0.distance(expected) < 1e-3);
        assert!(expected.x > 2.0 && expected.y < 0.6);
    }
}

#[test]
fn an_agent_that_is_a_body_falls_walks_at_its_speed_and_is_stopped_by_a_wall() {
    for systems in orders(path::movement) {
        let mut world = ground();
        world.spawn((Position(Vec3::X * 7.0), Collider::cuboid(Vec3::new(0.5, 9.0, 9.0))));
        let goal = Goal { point: Vec3::X * 20.0, within: 0.1 };
        let agent = world.spawn((
            Agent::new(0.5),
            Position(Vec3::Y),
            goal,
            Collider::sphere(0.5),
            Body::default(),
        ));
        let mut schedule = Schedule::new().add(systems);
        let [early, late] = [60, 240].map(|ticks| {
            (0..ticks).for_each(|_| schedule.run(&mut world).unwrap());
            world.get::<Position>(agent).unwrap().0
        });
        assert!((2.7..3.01).contains(&early.x), "{early}");
        assert!(late.distance(Vec3::new(6.0, 0.5, 0.0)) < 0.05, "{late}");
    }
}

#[test]
fn a_childs_collider_emitter_and_attractor_are_in_place_before_any_transform_is_worked_out() {
    let mut world = ground();
    let turned = Transform {
        rotation: Rot3::from_axis_angle(Vec3::Y, -std::f32::consts::FRAC_PI_2),
        ..Transform::default()
    };
    let cart = world.spawn((Position(Vec3::new(5.0, 9.0, 0.0)), turned));
    let mut sparks = Emitter::default();
    sparks.rate = 60.0;
    let ahead = (Transform::from_translation(Vec3::X * 2.0), ChildOf(cart));
    let lamp = world.spawn((ahead, Collider::sphere(0.1), sparks, Attractor::default()));
    let there = Vec3::new(5.0, 9.0, 2.0);
    let probe = world.spawn((Position(there), Collider::sphere(0.1)));
    assert!(Forces::of(&world).unwrap().attractors[0].1.distance(there) < 1e-5);
    run(&mut world, (collision::systems(), particles::systems()).into_systems(), 6);
    let contacts = world.resource::<Collisions>().unwrap().contacts();
    assert!(contacts.map(|contact| contact.entities).eq([[lamp, probe]]));
    let particles: Vec<_> = world.query::<&Particle>().iter().map(|each| each.position).collect();
    assert!(!particles.is_empty() && particles.iter().all(|at| at.distance(there) < 1.5));
}

#[test]
fn a_child_with_only_a_position_carries_its_own_children() {
    let mut world = ground();
    let squad = world.spawn((Transform::from_translation(Vec3::Y * 50.0), Body::default()));
    world.insert(squad, Collider::sphere(0.5)).unwrap();
    let scout = world.spawn((Position(Vec3::X * 7.0), ChildOf(squad)));
    let lamp = (Transform::from_translation(Vec3::Y), Collider::sphere(0.1), ChildOf(scout));
    let lamp = world.spawn(lamp);
    let probe = world.spawn((Position(Vec3::new(9.0, 1.0, 0.0)), Collider::sphere(0.1)));
    let mut schedule = Schedule::new().add(everything());
    for x in [7.0, 8.0, 9.0] {
        world.get_mut::<Position>(scout).unwrap().0.x = x;
        schedule.run(&mut world).unwrap();
        assert_eq!(drawn(&world, lamp), Vec3::new(x, 1.0, 0.0));
        assert_eq!(spatial::pose(&world.query_ref(), lamp).position, drawn(&world, lamp));
    }
    let contacts = world.resource::<Collisions>().unwrap().contacts();
    assert!(contacts.map(|contact| contact.entities).eq([[lamp, probe]]));

    world.remove::<Position>(scout).unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(drawn(&world, lamp), drawn(&world, squad) + Vec3::Y);
}

/// Some of everything, in a random forest.
fn mixed(seed: u64) -> World {
    let (mut world, mut random, mut all) = (ground(), Random::new(seed), Vec::new());
    for _ in 0..300 {
        let (entity, point) = (world.spawn(()), random.in_box(Vec3::ZERO, Vec3::splat(9.0)));
        let rotation = Rot3::from_axis_angle(random.unit_vec3(), random.f32());
        let is_child = !all.is_empty() && random.below(2) == 0;
        let [moves, turns, falls] = [(); 3].map(|()| random.below(2) == 0);
        world.insert(entity, Collider::sphere(0.3)).unwrap();
        if random.below(4) > 0 {
            let scale = Vec3::splat(0.5 + random.f32());
            world.insert(entity, Transform { translation: point * 0.3, rotation, scale }).unwrap();
        }
        moves.then(|| {
            world.insert(entity, (Position(point), Velocity(random.unit_vec3()))).unwrap()
        });
        turns.then(|| world.insert(entity, Heading(random.unit_vec2())).unwrap());
        match (is_child, falls) {
            (true, _) => {
                world.insert(entity, ChildOf(all[random.below(all.len() as u32) as usize])).unwrap()
            }
            (false, true) => world.insert(entity, Body::default()).unwrap(),
            (false, false) => {}
        }
        all.push(entity);
    }
    world
}

fn everything() -> Systems {
    (collision::systems(), motion::systems(), transform::systems()).into_systems()
}

#[test]
fn the_rule_gives_the_place_that_is_drawn() {
    for seed in 0..5 {
        let mut world = mixed(seed);
        run(&mut world, everything(), 5);
        for (entity, global) in world.query_ref::<(Entity, &GlobalTransform)>().iter() {
            assert_eq!(
                spatial::pose(&world.query_ref(), entity).position,
                global.affine().translation
            );
        }
    }
}

#[test]
fn a_mix_is_exact() {
    assert_exact(|| mixed(9), everything, 30);
}
