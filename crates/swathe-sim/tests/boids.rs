//! Flocking.

use swathe::prelude::*;
use swathe_sim::boids::{self, Boid, Flock, Surroundings};
use swathe_sim::motion::{Position, Velocity};

fn flock_of(count: usize) -> World {
    let (mut world, flock) = (World::new(), Flock::new(count));
    world.spawn_batch(flock.scatter(count, 5));
    world.insert_resource(flock);
    world.insert_resource(Time::fixed(60));
    world
}

fn run(world: &mut World, ticks: usize) -> Vec<(Vec3, Vec3)> {
    let mut flocking = Schedule::new().add(boids::systems());
    (0..ticks).for_each(|_| flocking.run(world).unwrap());
    world.query::<(&Position, &Velocity)>().iter().map(|(p, v)| (p.0, v.0)).collect()
}

/// By brute force.
fn surroundings(flock: &Flock, boids: &[(Vec3, Vec3)]) -> Vec<Surroundings> {
    let space = flock.space().unwrap();
    let around = |me: usize| {
        let others = boids.iter().enumerate().filter(|&(other, _)| other != me);
        let others = others.map(|(_, other)| (space.offset(boids[me].0, other.0), other.1));
        let near = others.filter(|(offset, _)| offset.length_squared() <= flock.radius.powi(2));
        let terms =
            near.map(|(offset, velocity)| flock.notice(offset, offset.length_squared(), velocity));
        terms.fold(Surroundings::default(), |a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2, a.3 + b.3))
    };
    (0..boids.len()).map(around).collect()
}

#[test]
fn steering_counts_every_neighbour_in_range() {
    let (mut world, flock) = (flock_of(1000), Flock::new(1000));
    let before = run(&mut world, 30);
    run(&mut world, 1);
    let expected = surroundings(&flock, &before).into_iter().zip(&before);
    for (boid, (sum, (_, velocity))) in world.query::<&Boid>().iter().zip(expected) {
        assert!(boid.steering.abs_diff_eq(flock.steer(*velocity, sum), 1e-3));
    }
}

#[test]
fn boids_start_with_16_neighbours_and_gather_without_collapsing() {
    let (mut world, flock) = (flock_of(1000), Flock::new(1000));
    let mut measure = |ticks| {
        let boids = run(&mut world, ticks);
        let sums = surroundings(&flock, &boids);
        let aligned = sums
            .iter()
            .zip(&boids)
            .map(|(sum, boid)| sum.2.normalize_or_zero().dot(boid.1.normalize()));
        (sums.iter().map(|sum| sum.0).sum::<f32>() / 1000.0, aligned.sum::<f32>() / 1000.0)
    };
    let (start, end) = (measure(0), measure(1200));
    assert!((15.5..16.5).contains(&start.0) && start.1 < 0.1, "{start:?}");
    assert!((22.0..45.0).contains(&end.0) && end.1 > 0.9, "{end:?}");
}

#[test]
fn threads_and_vector_levels_change_no_bit() {
    let mut results = Vec::new();
    for threads in [1, 2, 3, 8] {
        for level in Simd::supported() {
            let mut world = flock_of(6000);
            world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
            results.push(run(&mut world, 8));
        }
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn coincident_and_resting_boids_stay_finite() {
    let mut world = flock_of(20);
    for velocity in [Vec3::X, Vec3::X, Vec3::ZERO] {
        world.spawn((Position(Vec3::ONE), Velocity(velocity), Boid::default()));
    }
    world.spawn((Position(Vec3::NEG_ONE), Velocity(Vec3::ZERO), Boid::default()));
    assert!(run(&mut world, 1000).iter().all(|(p, v)| p.is_finite() && v.is_finite()));
}

#[test]
fn a_boid_that_is_not_finite_infects_no_other() {
    let mut world = flock_of(200);
    world.spawn((Position(Vec3::NAN), Velocity(Vec3::X), Boid::default()));
    world.spawn((Position(Vec3::ZERO), Velocity(Vec3::INFINITY), Boid::default()));
    assert!(run(&mut world, 50)[..200].iter().all(|(p, v)| p.is_finite() && v.is_finite()));
}

#[test]
fn a_bad_rule_is_refused_by_name_and_nothing_moves() {
    let mut world = flock_of(10);
    let before = run(&mut world, 0);
    world.resource_mut::<Flock>().unwrap().cohesion = f32::NAN;
    let message = world.run(boids::systems()).unwrap_err().to_string();
    assert_eq!(
        message,
        "system `steer` failed: `Flock::cohesion` is NaN, and has to be from 0 to 1e9"
    );
    assert_eq!(run(&mut world, 0), before);
}
