//! Many entities in one table.

use swathe::Result;
use swathe::prelude::*;

use crate::{Laps, heap_bytes};

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Body {
    position: Vec3,
    velocity: Vec3,
}

#[derive(Component, Clone, Copy)]
struct Serial(usize);

#[kernel]
fn fly(body: &mut Body) {
    body.position += body.velocity;
}

fn parts(serial: usize) -> (Body, Serial) {
    (Body { position: Vec3::ZERO, velocity: Vec3::X * (serial % 100) as f32 }, Serial(serial))
}

fn has_flown(world: &mut World, ticks: usize) -> bool {
    let all = world.query::<(&Body, &Serial)>();
    all.iter().all(|(body, serial)| body.position.x == (serial.0 % 100 * ticks) as f32)
}

pub fn run(count: usize, laps: &mut Laps) -> Result {
    let (mut ids, mut schedule) = (Vec::with_capacity(count), Schedule::new().add(fly));
    let (before, mut world) = (heap_bytes(), World::new());
    laps.time("spawn, one by one", count, || {
        ids.extend((0..count).map(|serial| world.spawn(parts(serial))));
    });
    laps.time("despawn all", count, || world.clear());
    assert!(world.is_empty() && ids.iter().all(|&id| !world.contains(id)));

    world = World::new();
    ids.clear();
    ids.extend(laps.time("spawn, in a batch", count, || world.spawn_batch((0..count).map(parts))));
    for _ in 0..10 {
        laps.time("kernel", count, || schedule.run(&mut world))?;
    }
    assert!(world.len() == count && has_flown(&mut world, 10));

    let hash = laps.time("hash", count, || world.hash())?;
    let mut snapshot = laps.time("snapshot", count, || world.snapshot())?;
    schedule.run(&mut world)?;
    assert_ne!(world.hash()?, hash);
    laps.time("restore", count, || world.restore(&snapshot))?;
    assert_eq!(world.hash()?, hash);
    schedule.run(&mut world)?;
    laps.time("snapshot, reused", count, || world.snapshot_into(&mut snapshot))?;
    drop(snapshot);

    let (&last, others) = ids.split_last().expect("there are entities");
    laps.time("despawn, one by one", count, || {
        others.iter().try_for_each(|&id| world.despawn(id))
    })?;
    // This is the time to unmap pages, which the allocator only does for large blocks.
    laps.time("shrink", count, || world.shrink());
    let kept = heap_bytes() - before;
    assert!(kept < 12 * count + (1 << 20), "{kept} bytes are more than the slots of the ids");
    assert_eq!((world.len(), world.get::<Serial>(last)?.0), (1, count - 1));
    assert!(has_flown(&mut world, 11) && others.iter().all(|&id| !world.contains(id)));
    Ok(())
}
