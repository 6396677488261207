//! Times a million boids, and the integration of ten million particles, within wgpu's default limits. Each is
//! timed as it is generated from Rust, and in hand-written WGSL.
//!
//! `cargo run --release -p swathe-gpu --example measure`

mod by_hand;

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

/// Measures both forms from the world's present state, and prints their times. `bytes` go to or from memory in a tick.
fn compare(
    what: &str,
    world: &mut World,
    schedules: &mut [Schedule; 2],
    bytes: Option<f64>,
    measure: impl Fn(&mut World, &mut Schedule) -> Result<f64>,
) -> Result {
    let (start, mut times) = (world.snapshot()?, Vec::new());
    for schedule in schedules {
        world.restore(&start)?;
        time(world, schedule, 1, 1)?;
        times.push(measure(world, schedule)?);
    }
    let rate =
        bytes.map(|bytes| format!(", {:.0} GB/s", bytes / times[0] * 1e-6)).unwrap_or_default();
    println!(
        "{what}: {:.3} ms a tick{rate}, which is {:.2} times the {:.3} by hand",
        times[0],
        times[0] / times[1],
        times[1]
    );
    Ok(())
}

fn main() -> Result {
    let gpu = Gpu::with_limits(wgpu::Limits::default())?;
    println!("adapter: {}", gpu.adapter());
    let is_software = gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    if is_software {
        println!(
            "This adapter is software, so these are not the figures of a GPU. It gets a hundredth of the entities."
        );
    }
    let [boids, particles] =
        [BOIDS, PARTICLES].map(|count| if is_software { count / 100 } else { count });
    let world = || {
        let mut world = World::new();
        world.insert_resource(gpu.clone());
        world.insert_resource(Time::default());
        world
    };

    let (mut flying, flock) = (world(), Flock::new(boids));
    flying.spawn_batch(flock.scatter(boids, 0));
    flying.insert_resource(flock);
    let mut both = [swathe_gpu::boids::systems(), by_hand::boids()]
        .map(|systems| Schedule::new().add(systems));
    let each_tick = |world: &mut World, schedule: &mut Schedule| time(world, schedule, 21, 1);
    let by_clock = |world: &mut World, schedule: &mut Schedule| profile(world, schedule, 10);
    compare("boids, scattered with 16 neighbours", &mut flying, &mut both, None, each_tick)?;
    compare("boids, by the GPU's clock", &mut flying, &mut both, None, by_clock)?;
    if !is_software {
        time(&mut flying, &mut both[0], 1, 600)?;
        compare("boids, in flocks after ten seconds", &mut flying, &mut both, None, each_tick)?;
    }
    drop(flying);

    let (mut falling, mut random) = (world(), Random::new(0));
    falling.spawn_batch((0..particles).map(|_| {
        let (position, velocity) =
            (random.in_box(Vec3::ZERO, Vec3::splat(1000.0)), random.unit_vec3());
        Particle { position, velocity, left: 100.0, weight: 1.0, drag: 0.1 }
    }));
    falling.spawn(Attractor::default());
    falling.spawn(Deflector::default());
    let mut both = [swathe_gpu::particles::fly(), by_hand::particles()]
        .map(|systems| Schedule::new().add(systems));
    let (bytes, in_runs) =
        (Some(particles as f64 * BYTES), |world: &mut World, schedule: &mut Schedule| {
            time(world, schedule, 3, 20)
        });
    compare("particles, waiting for each tick", &mut falling, &mut both, bytes, each_tick)?;
    compare("particles, in runs of 20 ticks", &mut falling, &mut both, bytes, in_runs)?;
    compare("particles, by the GPU's clock", &mut falling, &mut both, bytes, by_clock)
}
