//! Boids and particles, against those of the CPU.

use swathe::prelude::*;
use swathe::rollback::SelfCheck;
use swathe_sim::boids::{self, Boid, Flock};
use swathe_sim::input::{self, InputEvent, Pointer};
use swathe_sim::motion::{Position, Velocity};
use swathe_sim::particles::{self, Attractor, Deflector, Emitter, Particle};

use crate::{moved, tight, world, world_with};

/// Runs one tick each way from the same state, and returns what each leaves.
fn both<T>(
    world: &mut World,
    systems: [Systems; 2],
    read: impl Fn(&World) -> Vec<T>,
) -> [Vec<T>; 2] {
    let start = world.snapshot().unwrap();
    systems
        .map(|systems| world.restore(&start).and(world.run(systems)).map(|()| read(world)).unwrap())
}

/// The tolerance that the manual states.
fn near(a: Vec3, b: Vec3) -> bool {
    a.distance(b) <= 1e-4 * a.length().max(1.0)
}

fn flock(world: &mut World, count: usize) {
    let flock = Flock::new(count);
    world.spawn_batch(flock.scatter(count, 3));
    world.insert_resource(flock);
}

#[test]
fn a_tick_of_boids_is_near_that_of_the_cpu() {
    let Some(mut world) = world() else { return };
    flock(&mut world, 5000);
    let ray = swathe_sim::Ray { origin: Vec3::ZERO, direction: Vec3::X };
    input::feed(&mut world, [InputEvent::Moved(Some(Pointer { position: Vec2::ZERO, ray }))]);
    let systems = [
        (boids::flee(), boids::systems()),
        (swathe_gpu::boids::flee(), swathe_gpu::boids::systems()),
    ];
    let [cpu, gpu] = both(&mut world, systems.map(IntoSystems::into_systems), |world| {
        let all = world.query_ref::<(&Position, &Velocity, &Boid)>();
        all.iter()
            .map(|(position, velocity, boid)| [position.0, velocity.0, boid.steering])
            .collect()
    });
    assert!(cpu.iter().filter(|boid| boid[2] != Vec3::ZERO).count() > 4900);
    for (cpu, gpu) in cpu.iter().zip(&gpu) {
        assert!((0..3).all(|part| near(cpu[part], gpu[part])), "{cpu:?} {gpu:?}");
    }

    world.resource_mut::<Flock>().unwrap().spacing = -1.0;
    let hash = world.hash();
    assert!(
        world
            .run(swathe_gpu::boids::systems())
            .unwrap_err()
            .to_string()
            .contains("`Flock::spacing`")
    );
    assert_eq!(world.hash(), hash);
}

fn fountain(world: &mut World) {
    let mut emitter = Emitter::stream(6000.0);
    (emitter.life, emitter.speed) = ([0.3, 0.8], [0.5, 3.0]);
    world.spawn(emitter);
    world.spawn((Attractor::new(5.0, 1.0), Position(Vec3::ONE)));
    world.spawn(Deflector::default());
    let mut schedule = Schedule::new().add(particles::systems());
    (0..50).for_each(|_| schedule.run(world).unwrap());
}

#[test]
fn a_tick_of_particles_has_the_deaths_and_births_of_the_cpu_and_moves_few_bytes() {
    let Some(mut world) = world_with(tight()) else { return };
    fountain(&mut world);
    let [cpu, gpu] =
        both(&mut world, [particles::systems(), swathe_gpu::particles::systems()], |world| {
            world
                .query_ref::<(Entity, &Particle)>()
                .iter()
                .map(|(entity, particle)| (entity, *particle))
                .collect()
        });
    assert!(
        cpu.len() == gpu.len()
            && cpu.len() > 3000
            && cpu.iter().any(|particle| particle.1.position.y == 0.0)
    );
    for ((a, cpu), (b, gpu)) in cpu.iter().zip(&gpu) {
        assert!(
            a == b
                && cpu.left == gpu.left
                && near(cpu.position, gpu.position)
                && near(cpu.velocity, gpu.velocity),
            "{cpu:?} {gpu:?}"
        );
    }

    let mut schedule = Schedule::new().add(swathe_gpu::particles::systems());
    schedule.run(&mut world).unwrap();
    let bytes = moved(&mut world, |world| (0..10).for_each(|_| schedule.run(world).unwrap()));
    assert!(bytes.iter().all(|&bytes| bytes / 10 < 3000 * 36 / 5), "{bytes:?}");
}

#[test]
fn on_one_device_the_hash_is_the_same_at_any_thread_count_and_after_a_rollback() {
    let hashes = [1, 3].map(|threads| {
        let mut world = world()?;
        world.set_executor(Executor::with_threads(threads).unwrap());
        flock(&mut world, 2000);
        fountain(&mut world);
        let mut schedule =
            Schedule::new().add((swathe_gpu::boids::systems(), swathe_gpu::particles::systems()));
        let mut check = SelfCheck::new(2);
        for _ in 0..6 {
            if threads == 1 {
                schedule.run(&mut world)
            } else {
                check.run(&mut schedule, &mut world)
            }
            .unwrap();
        }
        Some(world.hash().unwrap())
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn ten_million_particles_run_within_the_default_limits() {
    let Some(mut world) = world() else { return };
    let particle = |n: u32| Particle {
        velocity: Vec3::X * n as f32,
        left: 1.0 + (n % 1_000_000) as f32,
        ..Particle::default()
    };
    world.spawn_batch((0..10_000_000).map(particle));
    world.insert_resource(Time::fixed(1));
    world.run(swathe_gpu::particles::systems()).unwrap();
    assert_eq!(world.len(), 10_000_000 - 10);
    world
        .query::<(Entity, &Particle)>()
        .for_each(|(entity, particle)| assert_eq!(particle.position.x, entity.index() as f32));
}
