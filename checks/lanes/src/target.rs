//! Where marked kernels run, and what counts as agreeing. `checks/gpu` has another of these for the same kernels.

use std::fmt::Debug;

use swathe::prelude::*;
use swathe::schedule::Profiler;

use crate::compare::populated;

/// The widest float.
pub type Real = f64;

macro_rules! marked {
    ($kernel:path) => {
        $kernel.into_systems()
    };
}
pub(crate) use marked;

pub fn levels() -> impl Iterator<Item = Simd> {
    Simd::supported()
}

pub fn world_at(level: Simd) -> World {
    let mut world = World::new();
    world.set_executor(Executor::serial().with_simd(level).unwrap());
    world
}

/// Runs some ticks, and returns the share of the last system's rows that ran on lanes.
pub fn run<M>(world: &mut World, systems: impl IntoSystems<M>, ticks: usize) -> f64 {
    if cfg!(debug_assertions) {
        panic!("these checks need `--release`");
    }
    let mut schedule = Schedule::new().add(systems);
    schedule.start_profile(Profiler::default());
    (0..ticks).for_each(|_| schedule.run(world).unwrap());
    schedule.profile().unwrap().systems.last().unwrap().lanes.unwrap_or(0.0)
}

pub fn compare(name: &str, setup: &dyn Fn(&mut World), forms: fn() -> [Systems; 2]) {
    for level in Simd::supported() {
        let [(marked, lanes), (plain, _)] = forms().map(|form| {
            let mut world = populated(level, setup);
            let lanes = run(&mut world, form, 5);
            (world, lanes)
        });
        assert!(lanes > 0.8, "only {lanes} of `{name}` ran on lanes at {level}");
        assert_eq!(marked.hash().unwrap(), plain.hash().unwrap(), "`{name}` at {level}");
        let mut idle = populated(level, setup);
        run(&mut idle, || (), 5);
        assert_ne!(idle.hash().unwrap(), plain.hash().unwrap(), "`{name}` does nothing");
    }
}

/// A value is compared as it prints, which tells all floats apart but NaNs.
#[inline(never)]
pub fn same(operation: &str, inputs: &dyn Debug, got: &dyn Debug, wanted: &dyn Debug) {
    assert_eq!(format!("{got:?}"), format!("{wanted:?}"), "{operation} of {inputs:?}");
}
