//! The rules of the `gameplay` benchmark.

#[path = "../../../bench/src/gameplay/kernels.rs"]
#[allow(dead_code, reason = "only the benchmark calls the plain copies")]
mod kernels;
#[path = "../../../bench/src/gameplay/rules.rs"]
#[allow(dead_code, reason = "only the benchmark calls the plain copies")]
mod rules;

use kernels::{Rule, entities};
use swathe::prelude::*;
use swathe_gpu::OnGpu;

use crate::target::{assert_near, world_at};

/// Each tick starts from the CPU's state on both sides, so that the bound is that of one tick.
fn follow<R: Rule>(name: &str, on_gpu: Systems) {
    let mut world = world_at(Simd::Baseline);
    world.insert_resource(R::level());
    world.spawn_batch(entities::<R>(600));
    let mut schedules = [on_gpu, R::kernel()].map(|kernel| Schedule::new().add(kernel));
    if let Err(error) = schedules[0].prepare(&mut world) {
        return assert!(name == "trade" && error.to_string().contains("`f64`"), "{name}: {error}");
    }
    for tick in 0..100 {
        R::advance(world.resource_mut().unwrap());
        let start = world.snapshot().unwrap();
        let [gpu, cpu] = schedules.each_mut().map(|schedule| {
            world.restore(&start).and(schedule.run(&mut world)).unwrap();
            let mut lines: Vec<_> =
                world.query::<&R::State>().iter().map(|state| format!("{state:?}")).collect();
            lines.extend(world.events::<R::Alarm>().iter().map(|alarm| format!("{alarm:?}")));
            lines
        });
        assert_near(&format!("{name} in tick {tick}"), &gpu, &cpu);
    }
}

pub fn each_rule_follows_the_cpu_tick_by_tick() {
    macro_rules! check {
        ($($rule:ident)+) => { $(follow::<kernels::marked::$rule::This>(stringify!($rule), kernels::marked::$rule::system.on_gpu());)+ };
    }
    kernels::each_rule!(check);
}
