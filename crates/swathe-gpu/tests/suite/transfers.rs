//! What goes up and comes back, and that the CPU never sees a stale value.

use swathe::prelude::*;
use swathe::schedule::Profiler;
use swathe_gpu::{Compute, Gpu};

use crate::{Count, Tag, gpu, moved, tight, world, world_with};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Seed {
    state: u32,
    step: i32,
}

fn on_gpu() -> Compute {
    Compute::new("stir")
        .write::<Count>("count")
        .write::<Seed>("seed")
        .body("seed.state = seed.state * 747796405u + u32(seed.step); count ^= seed.state >> 7u;")
}

#[kernel]
fn on_cpu(count: &mut Count, seed: &mut Seed) {
    seed.state = seed.state.wrapping_mul(747_796_405).wrapping_add(seed.step as u32);
    count.0 ^= seed.state >> 7;
}

#[kernel]
fn tagged(count: &mut Count, _: With<Tag>) {
    count.0 = count.0.wrapping_add(1);
}

fn bundle(n: u32) -> (Count, Seed) {
    (Count(n), Seed { state: n, step: -(n as i32 / 2) })
}

#[test]
fn integers_equal_those_of_the_cpu_through_every_kind_of_change() {
    let (Some(world), Some(spare)) = (world_with(tight()), gpu(Default::default())) else { return };
    let devices = [world.resource::<Gpu>().unwrap().clone(), spare];
    let mut plain = World::new();
    plain.insert_resource(Time::fixed(60));
    let hashes = [(world, on_gpu().into_systems()), (plain, on_cpu.into_systems())].map(
        |(mut world, system)| {
            let (mut schedule, mut random, mut seen) =
                (Schedule::new().add((system, tagged.every(3))), Random::new(5), Vec::new());
            let mut all = world.spawn_batch((0..3000).map(bundle)).to_vec();
            let mut kept = world.snapshot().unwrap();
            for _ in 0..300 {
                let (one, n) = (all[random.below(all.len() as u32) as usize], random.u32());
                match random.below(32) {
                    0..10 => schedule.run(&mut world).unwrap(),
                    10 | 11 => all.extend(world.spawn_batch((0..n % 400).map(bundle))),
                    12..16 => all
                        .iter()
                        .skip(n as usize % 90)
                        .step_by(90)
                        .for_each(|&one| _ = world.despawn(one)),
                    16..19 => _ = world.insert(one, Tag),
                    19..22 => _ = world.insert(one, bundle(n)),
                    22 => _ = world.remove::<Seed>(one),
                    23 | 24 => seen.push(world.get::<Count>(one).map_or(0, |count| count.0.into())),
                    25 => _ = world.get_mut::<Seed>(one).map(|mut seed| seed.state = n),
                    26 => kept = world.snapshot().unwrap(),
                    27 => world.restore(&kept).unwrap(),
                    28 => world.load(&world.save().unwrap()).unwrap(),
                    29 => _ = world.insert_resource(devices[n as usize % 2].clone()),
                    30 => world.shrink(),
                    _ => seen.extend(
                        world
                            .query::<&Count>()
                            .iter()
                            .map(|count| u64::from(count.0))
                            .reduce(|a, b| a ^ b),
                    ),
                }
            }
            (
                seen,
                world
                    .query::<(Entity, &Count, &Seed)>()
                    .iter()
                    .map(|(entity, count, seed)| (entity, *count, *seed))
                    .collect::<Vec<_>>(),
            )
        },
    );
    assert!(hashes[0] == hashes[1] && hashes[0].1.len() > 1000);
    assert!(devices.iter().all(|device| device.bytes_moved()[1] > 0));
}

#[test]
fn only_what_changed_goes_up_and_only_what_is_read_comes_back() {
    let Some(mut world) = world() else { return };
    let all = world.spawn_batch((0..25_600).map(bundle)).to_vec();
    let (mut schedule, kept) = (Schedule::new().add(on_gpu()), world.snapshot().unwrap());
    let mut tick = |world: &mut World| moved(world, |world| schedule.run(world).unwrap());
    assert_eq!((tick(&mut world), tick(&mut world)), ([25_600 * 12, 0], [0, 0]));

    assert_eq!(
        moved(&mut world, |world| assert!(
            world.has::<Seed>(all[0]) && world.query::<With<Seed>>().len() == 25_600
        )),
        [0, 0]
    );
    assert_eq!(moved(&mut world, |world| _ = world.get::<Seed>(all[9000])), [0, 256 * 8]);
    assert_eq!(
        moved(&mut world, |world| world.query::<&Count>().for_each(|_| ())),
        [0, 25_600 * 4]
    );
    assert_eq!(tick(&mut world), [0, 0]);

    world.get_mut::<Count>(all[9000]).unwrap().0 = 1;
    assert_eq!(tick(&mut world), [256 * 4, 0]);
    // A row that is overwritten goes up alone, with its number.
    assert_eq!(moved(&mut world, |world| world.insert(all[700], Count(1)).unwrap()), [0, 0]);
    assert_eq!(tick(&mut world), [4 + 4, 0]);
    assert_eq!(moved(&mut world, |world| world.despawn(all[700]).unwrap()), [0, 256 * 12]);
    assert_eq!(moved(&mut world, |world| world.restore(&kept).unwrap()), [0, 0]);
}

#[test]
fn the_profile_has_the_time_of_the_gpu_and_who_moved_the_bytes() {
    let Some(mut world) = world() else { return };
    world.spawn_batch((0..2560).map(|n| (Count(n), bundle(n).1, Tag)));
    let mut schedule = Schedule::new().add((on_gpu(), tagged));
    schedule.run(&mut world).unwrap();
    schedule.start_profile(Profiler::default());
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    let profile = schedule.profile().unwrap();
    let [stir, read] = [0, 1].map(|place| profile.systems[place].traffic);
    assert!(
        stir.seconds > 0.0
            && (10_240.0..11_000.0).contains(&stir.bytes_up)
            && stir.bytes_down == 0.0,
        "{profile}"
    );
    assert_eq!((read.seconds, read.bytes_up, read.bytes_down), (0.0, 0.0, 10_240.0));
    assert!(
        profile.to_string().lines().next().unwrap().ends_with("GPU µs   B up  B down"),
        "{profile}"
    );
}
