//! Where marked kernels run, and what counts as agreeing.

use std::fmt::Debug;
use std::io::Write;
use std::sync::LazyLock;

use swathe::prelude::*;
use swathe_gpu::{Error, Gpu, wgpu};

use crate::compare::populated;

/// The widest float.
pub type Real = f32;

/// The bound that the manual states, relative to a value's size where that is over 1.
const BOUND: f32 = 1e-4;

static GPU: LazyLock<swathe_gpu::Result<Gpu>> =
    LazyLock::new(|| Gpu::with_limits(wgpu::Limits::default()));

macro_rules! marked {
    ($kernel:path) => {
        swathe_gpu::OnGpu::on_gpu($kernel)
    };
}
pub(crate) use marked;

/// With no adapter, it says that the check is skipped, or fails if `SWATHE_TEST_ALL` is set.
pub fn with_gpu(check: fn()) {
    match &*GPU {
        Err(error @ Error::NoAdapter(_)) if std::env::var_os("SWATHE_TEST_ALL").is_none() => {
            _ = writeln!(
                std::io::stderr(),
                "skipped a check: {error}; Debian's mesa-vulkan-drivers has one"
            );
        }
        // A body that is not optimised has a large frame.
        _ => std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap(),
    }
}

pub fn levels() -> impl Iterator<Item = Simd> {
    [Simd::Baseline].into_iter()
}

pub fn world_at(_: Simd) -> World {
    let mut world = World::new();
    world.insert_resource(GPU.clone().unwrap());
    world
}

/// Runs some ticks, and returns 1 if rows went to the GPU.
pub fn run<M>(world: &mut World, systems: impl IntoSystems<M>, ticks: usize) -> f64 {
    let mut schedule = Schedule::new().add(systems);
    schedule.start_profile(Default::default());
    (0..ticks).for_each(|_| schedule.run(world).unwrap());
    f64::from(schedule.profile().unwrap().systems[0].traffic.bytes_up > 0.0)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)).filter(|word| !word.is_empty())
}

fn float(word: &str) -> Option<f32> {
    word.parse().ok().filter(|_| word.contains(['.', 'e', 'N', 'i']))
}

/// Whether two values print the same, but for floats that are within the bound.
pub fn is_near(got: &str, wanted: &str) -> bool {
    let near = |(a, b): (&str, &str)| {
        a == b
            || float(a)
                .zip(float(b))
                .is_some_and(|(a, b)| (a - b).abs() <= BOUND * b.abs().max(1.0))
    };
    got == wanted
        || words(got).count() == words(wanted).count() && words(got).zip(words(wanted)).all(near)
}

pub fn assert_near(what: &str, got: &[String], wanted: &[String]) {
    let first = got.iter().zip(wanted).find(|(got, wanted)| !is_near(got, wanted));
    assert!(first.is_none() && got.len() == wanted.len(), "{what}: {first:#?}");
}

pub fn compare(name: &str, setup: &dyn Fn(&mut World), forms: fn() -> [Systems; 2]) {
    let state = |world: &World| {
        let components = |entity| {
            world
                .components_of(entity)
                .unwrap()
                .into_iter()
                .map(move |descriptor| (entity, descriptor.name()))
        };
        let all = world.query_ref::<Entity>().iter().flat_map(components).collect::<Vec<_>>();
        all.into_iter()
            .map(|(entity, name)| format!("{:?}", world.get_field(entity, name, "").unwrap()))
            .collect::<Vec<_>>()
    };
    let [(gpu, share), (plain, _)] = forms().map(|form| {
        let mut world = populated(Simd::Baseline, setup);
        let share = run(&mut world, form, 5);
        (state(&world), share)
    });
    assert_near(name, &gpu, &plain);
    assert!(
        share == 1.0 && plain != state(&populated(Simd::Baseline, setup)),
        "`{name}` does nothing"
    );
}

/// Operations that have to be exact for any float, infinities and NaN among them.
const EXACT: [&str; 4] = [" classes", " to_narrow", " to_wide", " cast"];

/// Integers have to be equal. Floats have to be near if the inputs and the results are of ordinary sizes.
#[inline(never)]
pub fn same(operation: &str, inputs: &dyn Debug, got: &dyn Debug, wanted: &dyn Debug) {
    let (got, wanted) = (format!("{got:?}"), format!("{wanted:?}"));
    if got == wanted {
        return;
    }
    let is_ordinary = |text: &str, sizes: std::ops::Range<f32>| {
        words(text).filter_map(float).all(|x| x == 0.0 || sizes.contains(&x.abs()))
    };
    let is_exact = EXACT.iter().any(|exact| operation.ends_with(exact))
        || words(&format!("{inputs:?}")).all(|word| float(word).is_none());
    let is_bounded =
        is_ordinary(&format!("{inputs:?}"), 0.01..100.0) && is_ordinary(&wanted, 0.0..1e3);
    assert!(
        !is_exact && (!is_bounded || is_near(&got, &wanted)),
        "{operation} of {inputs:?}: {got} for {wanted}"
    );
}
