//! Memory, as the allocator counts it. The tests take turns, so that no other allocates meanwhile.

use std::alloc::System;
use std::sync::{Mutex, MutexGuard, PoisonError};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use swathe::prelude::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Component)]
#[component(split)]
struct Position(Vec3);

#[derive(Component)]
struct Serial(u64);

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bytes that `work` asks for, whether or not it gives them back.
fn requested(work: impl FnOnce()) -> usize {
    let before = ALLOCATOR.stats().bytes_allocated;
    work();
    ALLOCATOR.stats().bytes_allocated - before
}

fn held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

#[test]
fn shrink_gives_back_all_but_the_id_slots() {
    let _turn = take_turn();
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

#[test]
fn each_of_6000_systems_takes_the_memory_of_each_of_600() {
    let _turn = take_turn();
    let [few, many] = [600, 6000].map(|count| {
        let system = |_: Local<u32>, _: Query<&mut Serial>, _: EventReader<Serial>| ();
        let half = || vec![system; count / 2];
        let mut world = World::new();
        world.set_executor(Executor::serial());
        requested(|| world.run((half().after("early"), half().label("early"))).unwrap()) / count
    });
    assert!(many < few * 3 / 2, "{few} bytes each, and then {many}");
}

#[test]
fn four_times_the_children_take_four_times_the_memory_to_attach_and_despawn() {
    let _turn = take_turn();
    let [few, many] = [1 << 14, 1 << 16].map(|count: usize| {
        let mut world = World::new();
        let parent = world.spawn(());
        requested(|| {
            // An odd stride visits each child once.
            for stride in [1, 7919] {
                let all: Vec<_> = (0..count).map(|_| world.spawn(ChildOf(parent))).collect();
                (0..count).for_each(|n| world.despawn(all[n * stride % count]).unwrap());
            }
        })
    });
    assert!(many < 5 * few, "{few} bytes, and then {many}");
}
