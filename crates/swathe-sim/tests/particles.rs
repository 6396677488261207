//! Emitters and forces.

mod support;

use support::{assert_exact, run};
use swathe::prelude::*;
use swathe_sim::motion::Position;
use swathe_sim::particles::{self, Air, Attractor, Deflector, Emitter, Fade, Particle, Source};
use swathe_sim::transform::Transform;
use swathe_sim::visibility::Color;

fn world(gravity: f32) -> World {
    let (mut world, mut air) = (World::new(), Air::default());
    air.gravity = Vec3::Y * gravity;
    world.insert_resource(Time::fixed(60));
    world.insert_resource(air);
    world
}

fn after(world: &mut World, ticks: usize) -> Vec<Particle> {
    run(world, particles::systems(), ticks);
    world.query::<&Particle>().iter().map(|particle| *particle).collect()
}

#[test]
fn rates_bursts_and_lives_give_the_numbers_that_they_say() {
    let (mut world, mut slow, mut pulse) =
        (world(0.0), Emitter::stream(7.5), Emitter::explosion(100));
    (slow.life, pulse.life, pulse.period, pulse.delay) = ([100.0; 2], [0.24; 2], 0.5, 0.1);
    world.spawn(slow);
    assert_eq!(after(&mut world, 121).len(), 15);

    world.clear();
    world.spawn(pulse);
    let counts: Vec<_> = (0..100).map(|_| after(&mut world, 1).len()).collect();
    assert!(
        counts
            .iter()
            .enumerate()
            .all(|(tick, &count)| count == if (6..21).contains(&(tick % 30)) { 100 } else { 0 }),
        "{counts:?}"
    );

    world.clear();
    let bomb = world.spawn(Emitter::explosion(40));
    assert_eq!(after(&mut world, 10).len(), 40);
    world.get_mut::<Emitter>(bomb).unwrap().burst = 5;
    assert_eq!((after(&mut world, 10).len(), after(&mut world, 130).len()), (45, 0));
}

#[test]
fn each_source_is_filled_evenly_and_the_cone_follows_the_transform() {
    let half_size = Vec3::new(1.0, 2.0, 3.0);
    let place = Transform {
        rotation: Rot3::from_rotation_arc(Vec3::Y, Vec3::X),
        ..Transform::from_translation(Vec3::Z * 9.0)
    };
    // Each measure runs evenly from 0 to 1 over its source.
    let sources: [(_, &dyn Fn(Vec3) -> f32); 4] = [
        (Source::Ball { radius: 2.0 }, &|at| (at.length() / 2.0).powi(3)),
        (Source::Disc { radius: 2.0 }, &|at| at.length_squared() / 4.0 + 1e3 * at.y.abs()),
        (Source::Ring { radius: 2.0 }, &|at| {
            at.z.atan2(at.x).abs() / std::f32::consts::PI + 1e3 * (at.length() - 2.0).abs()
        }),
        (Source::Box { half_size }, &|at| (at / half_size).abs().max_element().powi(3)),
    ];
    for (source, measure) in sources {
        let (mut world, mut emitter) = (world(0.0), Emitter::explosion(4000));
        (emitter.source, emitter.spread) = (source, 0.5);
        world.spawn((emitter, place));
        let born = after(&mut world, 1);
        let measures: Vec<_> = born
            .iter()
            .map(|particle| measure(place.affine().inverse().transform_point(particle.position)))
            .collect();
        assert!(measures.iter().all(|&measure| measure < 1.01), "{source:?}");
        assert!(
            (900..1100).contains(&measures.iter().filter(|&&measure| measure < 0.25).count()),
            "{source:?}"
        );
        let widest = born
            .iter()
            .map(|particle| particle.velocity.angle_between(Vec3::X))
            .fold(0.0, f32::max);
        assert!(
            (0.49..0.501).contains(&widest)
                && born.iter().all(|particle| (5.99..9.01).contains(&particle.velocity.length()))
        );
    }
}

#[test]
fn gravity_drag_attraction_and_bouncing_follow_their_laws() {
    let drop = Particle { position: Vec3::Y * 5.0, left: 99.0, weight: 1.0, ..Particle::default() };
    let mut falling = world(-10.0);
    falling.resource_mut::<Air>().unwrap().wind = Vec3::X * 3.0;
    falling.spawn(Particle { drag: 2.0, ..drop });
    assert!(after(&mut falling, 600)[0].velocity.abs_diff_eq(Vec3::new(3.0, -5.0, 0.0), 1e-3));

    let mut orbit = world(0.0);
    orbit.spawn((Attractor::new(20.0, 0.01), Position(Vec3::X)));
    orbit.spawn(Particle { position: Vec3::new(1.0, 5.0, 0.0), velocity: Vec3::Z * 2.0, ..drop });
    assert!(
        (0..20).all(|_| (after(&mut orbit, 50)[0].position.distance(Vec3::X) - 5.0).abs() < 0.05)
    );

    let mut floor = world(-10.0);
    floor.spawn(Deflector::new(0.5, 0.0));
    floor.spawn(drop);
    let heights: Vec<_> = (0..130).map(|_| after(&mut floor, 1)[0].position.y).collect();
    let rebound = heights[65..].iter().copied().fold(0.0, f32::max);
    assert!(
        heights.iter().all(|&height| height >= 0.0) && (1.15..1.3).contains(&rebound),
        "{rebound}"
    );
}

#[test]
fn a_fade_passes_through_its_colours_and_sizes() {
    let fade = Fade {
        life: 6.0,
        colors: [0xff0000, 0x00ff00, 0x0000ff, 0].map(Color::hex),
        sizes: [1.0, 3.0, 0.0],
    };
    assert_eq!(
        [9.0, 6.0, 4.0, 2.0, 0.0].map(|left| fade.at(left).0),
        [0, 0, 1, 2, 3].map(|at| fade.colors[at])
    );
    assert_eq!([6.0, 4.5, 3.0, -1.0].map(|left| fade.at(left).1), [1.0, 2.0, 3.0, 0.0]);
}

#[test]
fn a_bad_emitter_is_named_and_spawns_nothing() {
    for (rate, message) in [(f32::NAN, "the rate is NaN"), (1e30, "the rate is 1e30")] {
        let mut world = world(0.0);
        let emitter = world.spawn(Emitter::stream(rate));
        let error = world.run(particles::systems()).unwrap_err().to_string();
        assert!(
            error.contains(message) && error.contains(&emitter.to_string()) && world.len() == 1,
            "{error}"
        );
    }
}

#[test]
fn a_bad_force_is_named_and_spoils_no_particle() {
    let mut world = world(0.0);
    world.spawn(Particle { left: 1.0, ..Particle::default() });
    let bad = world.spawn(Attractor::new(f32::NAN, 1.0));
    assert!(
        world
            .run(particles::systems())
            .unwrap_err()
            .to_string()
            .contains(&format!("entity {bad}: the attractor"))
    );
    world.insert(bad, (Attractor::default(), Emitter::explosion(u32::MAX))).unwrap();
    assert!(
        world.run(particles::systems()).unwrap_err().to_string().contains("at most 33,554,432")
    );
    assert_eq!(world.query::<&Particle>().single().unwrap().position, Vec3::ZERO);
}

#[test]
fn particles_are_exact() {
    let build = || {
        let (mut world, mut emitter) = (world(-10.0), Emitter::stream(200_000.0));
        (emitter.life, emitter.source) = ([0.05, 0.4], Source::Ball { radius: 1.0 });
        world.spawn(emitter);
        world.spawn((Attractor::default(), Position(Vec3::ONE)));
        world.spawn(Deflector::default());
        world
    };
    assert_exact(build, particles::systems, 24);
}
