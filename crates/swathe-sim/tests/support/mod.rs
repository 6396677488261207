//! The check that every ready system has to pass.

use swathe::prelude::*;
use swathe::rollback::SelfCheck;

pub fn run(world: &mut World, systems: Systems, ticks: usize) {
    let mut schedule = Schedule::new().add(systems);
    (0..ticks).for_each(|_| schedule.run(world).unwrap());
}

/// The hash after some ticks is the same at each thread count and vector level, when ticks are rolled back, and when the
/// world is saved and goes on elsewhere.
pub fn assert_exact(build: impl Fn() -> World, systems: impl Fn() -> Systems, ticks: usize) {
    let levels = Simd::supported().collect::<Vec<_>>().into_iter().cycle();
    let hashes: Vec<_> = [1, 2, 3, 8]
        .into_iter()
        .zip(levels)
        .map(|(threads, level)| {
            let (mut world, mut schedule, mut check) =
                (build(), Schedule::new().add(systems()), SelfCheck::new(2));
            world.set_executor(Executor::with_threads(threads).unwrap().with_simd(level).unwrap());
            for tick in 0..ticks {
                if threads == 3 && tick % (ticks / 3) == 1 {
                    let saved = world.save().unwrap();
                    (world, schedule) = (World::new(), Schedule::new().add(systems()));
                    swathe_sim::register(&mut world)
                        .and(world.register::<ChildOf>())
                        .and(world.load(&saved))
                        .unwrap();
                }
                if threads == 8 && tick == ticks / 2 {
                    let before = world.snapshot().unwrap();
                    (0..5).for_each(|_| schedule.run(&mut world).unwrap());
                    world.restore(&before).unwrap();
                }
                if threads == 2 && tick + 4 >= ticks {
                    check.run(&mut schedule, &mut world)
                } else {
                    schedule.run(&mut world)
                }
                .unwrap();
            }
            world.hash().unwrap()
        })
        .collect();
    assert_eq!(hashes, [hashes[0]; 4]);
}
