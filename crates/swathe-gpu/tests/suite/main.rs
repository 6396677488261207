//! GPU systems, against the same work on the CPU.

mod failures;
mod kernels;
mod nearby;
mod neighbours;
mod ready;
mod shaders;
mod transfers;

use std::io::Write;

use swathe::prelude::*;
use swathe_gpu::{Error, Gpu, wgpu};

/// With no adapter, it says that the test is skipped, or fails if `SWATHE_TEST_ALL` is set.
fn gpu(limits: wgpu::Limits) -> Option<Gpu> {
    match Gpu::with_limits(limits) {
        Err(error @ Error::NoAdapter(_)) if std::env::var_os("SWATHE_TEST_ALL").is_none() => {
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            _ = writeln!(
                std::io::stderr(),
                "skipped {test}: {error}; Debian's mesa-vulkan-drivers has one"
            );
            None
        }
        other => Some(other.unwrap()),
    }
}

/// A world with a device of its own.
fn world_with(limits: wgpu::Limits) -> Option<World> {
    let mut world = World::new();
    world.insert_resource(gpu(limits)?);
    world.insert_resource(Time::fixed(60));
    Some(world)
}

fn world() -> Option<World> {
    world_with(wgpu::Limits::default())
}

/// Limits under which a few thousand rows take several buffers and dispatches.
fn tight() -> wgpu::Limits {
    wgpu::Limits {
        max_storage_buffer_binding_size: 16 << 10,
        max_compute_workgroups_per_dimension: 4,
        ..Default::default()
    }
}

/// The bytes that some work sends up, and those that it brings back.
fn moved(world: &mut World, work: impl FnOnce(&mut World)) -> [u64; 2] {
    let before = world.resource::<Gpu>().unwrap().bytes_moved();
    work(world);
    let after = world.resource::<Gpu>().unwrap().bytes_moved();
    [after[0] - before[0], after[1] - before[1]]
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split)]
struct Count(u32);

#[derive(Component, Clone, Copy)]
struct Tag;
