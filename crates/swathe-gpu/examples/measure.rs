//! Times a million boids, and the integration of ten million particles, within wgpu's default limits.
//!
//! `cargo run --release -p swathe-gpu --example measure`

use std::time::Instant;

use swathe::prelude::*;
use swathe::schedule::Profiler;
use swathe_gpu::{Gpu, Result, wgpu};
use swathe_sim::boids::Flock;
use swathe_sim::particles::{Attractor, Deflector, Particle};

const BOIDS: usize = 1_000_000;
const PARTICLES: usize = 10_000_000;
/// A particle's nine numbers are read, and all but its weight and its drag are written.
const BYTES: f64 = 4.0 * (9.0 + 7.0);

/// The median milliseconds for a tick, by the clock, when the CPU waits for the GPU after every `batch` of them.
fn time(world: &mut World, schedule: &mut Schedule, rounds: usize, batch: usize) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let start = Instant::now();
        (0..batch).try_for_each(|_| schedule.run(world))?;
        world.resource::<Gpu>()?.finish()?;
        times.push(start.elapsed().as_secs_f64() * 1e3 / batch as f64);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[rounds / 2])
}

/// Prints a profile, and returns the milliseconds for a tick by the GPU's own clock.
fn profile(world: &mut World, schedule: &mut Schedule, ticks: usize) -> Result<f64> {
    schedule.start_profile(Profiler::default());
    (0..ticks).try_for_each(|_| schedule.run(world))?;
    let profile = schedule.profile().expect("it was started");
    schedule.stop_profile();
    println!("{profile}");
    Ok(profile.systems.iter().map(|system| system.traffic.seconds * 1e3).sum())
}

fn main() -> Result {
    let gpu = Gpu::with_limits(wgpu::Limits::default())?;
    println!("adapter: {}", gpu.adapter());
    if gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu {
        println!("This adapter is software, so these are not the figures of a GPU.");
    }
    let world = || {
        let mut world = World::new();
        world.insert_resource(gpu.clone());
        world.insert_resource(Time::default());
        world
    };

    let (mut flying, flock) = (world(), Flock::new(BOIDS));
    flying.spawn_batch(flock.scatter(BOIDS, 0));
    flying.insert_resource(flock);
    let mut schedule = Schedule::new().add(swathe_gpu::boids::systems());
    schedule.run(&mut flying)?;
    println!(
        "\nboids, scattered with 16 neighbours: {:.3} ms a tick",
        time(&mut flying, &mut schedule, 21, 1)?
    );
    profile(&mut flying, &mut schedule, 10)?;
    time(&mut flying, &mut schedule, 1, 600)?;
    println!(
        "boids, in flocks after ten seconds: {:.3} ms a tick",
        time(&mut flying, &mut schedule, 21, 1)?
    );
    drop(flying);

    let (mut falling, mut random) = (world(), Random::new(0));
    falling.spawn_batch((0..PARTICLES).map(|_| {
        let (position, velocity) =
            (random.in_box(Vec3::ZERO, Vec3::splat(1000.0)), random.unit_vec3());
        Particle { position, velocity, left: 100.0, weight: 1.0, drag: 0.1 }
    }));
    falling.spawn(Attractor::default());
    falling.spawn(Deflector::default());
    let mut schedule = Schedule::new().add(swathe_gpu::particles::fly());
    schedule.run(&mut falling)?;
    let rate = |milliseconds: f64| {
        format!(
            "{milliseconds:.3} ms a tick, {:.0} GB/s",
            PARTICLES as f64 * BYTES / milliseconds * 1e-6
        )
    };
    println!(
        "\nparticles, waiting for each tick: {}",
        rate(time(&mut falling, &mut schedule, 21, 1)?)
    );
    println!(
        "particles, in runs of 20 ticks: {}",
        rate(time(&mut falling, &mut schedule, 11, 20)?)
    );
    println!("particles, by the GPU's clock: {}", rate(profile(&mut falling, &mut schedule, 20)?));
    Ok(())
}
