//! Memory, as the allocator counts it. One test, so that no other allocates meanwhile.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use swathe::math::Vec3;
use swathe::{Component, World};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Component)]
#[component(split)]
struct Position(Vec3);

#[derive(Component)]
struct Serial(u64);

fn held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

#[test]
fn shrink_gives_back_all_but_the_id_slots() {
    let mut ids = Vec::with_capacity(1_000_000);
    let before = held();
    let mut world = World::new();
    ids.extend_from_slice(
        world.spawn_batch((0..1_000_000).map(|n| (Position(Vec3::Y), Serial(n)))),
    );
    let last = ids.pop().unwrap();
    ids.iter().for_each(|&id| world.despawn(id).unwrap());
    assert!(held() - before >= 40_000_000);

    world.shrink();
    assert!(held() - before < 12_100_000);
    assert_eq!(world.get::<Serial>(last).unwrap().0, 999_999);
    assert_eq!(world.get::<Position>(last).unwrap().0, Vec3::Y);
    world.spawn_batch((0..1000).map(Serial));
    assert!(ids.iter().all(|&id| !world.contains(id)));
}
