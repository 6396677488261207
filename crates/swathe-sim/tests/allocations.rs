//! Memory, as the allocator counts it. One test, so that no other allocates meanwhile.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use swathe::prelude::*;
use swathe_sim::particles::{self, Attractor, Deflector, Emitter, Particle};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn steady_particles_allocate_nothing_on_one_thread_and_only_for_sharing_the_work_on_more() {
    for (threads, most) in [(1, 0), (2, 3000)] {
        let (mut world, mut emitter, mut schedule) =
            (World::new(), Emitter::stream(180_000.0), Schedule::new().add(particles::systems()));
        emitter.life = [0.1, 0.4];
        world.set_executor(Executor::with_threads(threads).unwrap());
        world.insert_resource(Time::default());
        world.spawn((emitter, Attractor::default(), Deflector::default()));
        (0..60).for_each(|_| schedule.run(&mut world).unwrap());
        let mut bytes = [0; 21].map(|_| {
            let region = Region::new(ALLOCATOR);
            schedule.run(&mut world).unwrap();
            region.change().bytes_allocated
        });
        bytes.sort();
        // A thread's list of the dead can still grow, since the shares vary.
        assert!(bytes[if threads == 1 { 20 } else { 10 }] <= most, "{bytes:?}");
        assert!(world.query::<&Particle>().len() > 40_000);
    }
}
