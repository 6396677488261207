//! The `gameplay` workloads: one for each rule, on one thread. Every library calls the same functions.
//!
//! `swathe`, `swathe_closure`, `swathe_for` and `hecs` call the rules as they stand. `swathe_lanes` calls the marked copy, and
//! so do `hecs_inline` and `bevy`, since the mark also makes a function `#[inline]`.

mod kernels;
#[cfg(any(feature = "hecs", feature = "bevy"))]
mod others;
mod rules;

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use swathe::prelude::*;

use crate::harness::{Sample, Stopwatch};
use kernels::{Rule, entities};

/// Enough ticks for the entities to spread over their states.
const WARM_UP: usize = 100;
/// The entities that one sample covers.
const WORK: usize = 2_000_000;

/// A float prints the digits that tell it from every other, so this covers its bits.
fn digest(states: impl IntoIterator<Item: Debug>, alarms: &[impl Debug]) -> u64 {
    let mut hasher = DefaultHasher::new();
    states.into_iter().for_each(|state| format!("{state:?}").hash(&mut hasher));
    format!("{alarms:?}").hash(&mut hasher);
    hasher.finish()
}

fn measure(n: usize, mut tick: impl FnMut()) -> Stopwatch {
    (0..WARM_UP).for_each(|_| tick());
    let (mut watch, ticks) = (Stopwatch::default(), WORK.div_ceil(n));
    watch.time(ticks * n, || (0..ticks).for_each(|_| tick()));
    watch
}

fn in_closure<R: Rule>(
    mut all: Query<(&mut R::State, &R::Place)>,
    places: Query<&R::Place>,
    level: Res<R::Level>,
    mut alarms: EventWriter<R::Alarm>,
) {
    all.for_each(|(state, place)| {
        if let Some(alarm) = R::run(state, place, |target| places.get(target).ok(), &level) {
            alarms.send(alarm);
        }
    });
}

fn in_for_loop<R: Rule>(
    mut all: Query<(&mut R::State, &R::Place)>,
    places: Query<&R::Place>,
    level: Res<R::Level>,
    mut alarms: EventWriter<R::Alarm>,
) {
    for (mut state, place) in &mut all {
        if let Some(alarm) = R::run(&mut state, &place, |target| places.get(target).ok(), &level) {
            alarms.send(alarm);
        }
    }
}

fn swathe<R: Rule>(n: usize, system: Systems) -> Sample {
    let (mut world, mut schedule) = (World::new(), Schedule::new().add(system));
    world.set_executor(Executor::serial());
    world.insert_resource(R::level());
    world.spawn_batch(entities::<R>(n));
    let watch = measure(n, || {
        R::advance(world.resource_mut().unwrap());
        schedule.run(&mut world).unwrap();
    });
    let states: Vec<_> = world.query::<&R::State>().iter().map(|state| *state).collect();
    watch.sample(digest(states, world.events::<R::Alarm>()))
}

pub fn sample<Plain: Rule, Marked: Rule>(peer: &str, n: usize) -> Option<Sample> {
    Some(match peer {
        "swathe" => swathe::<Plain>(n, Plain::kernel()),
        "swathe_lanes" => swathe::<Marked>(n, Marked::kernel()),
        "swathe_closure" => swathe::<Plain>(n, in_closure::<Plain>.into_systems()),
        "swathe_for" => swathe::<Plain>(n, in_for_loop::<Plain>.into_systems()),
        #[cfg(feature = "hecs")]
        "hecs" => others::hecs::<Plain>(n),
        #[cfg(feature = "hecs")]
        "hecs_inline" => others::hecs::<Marked>(n),
        #[cfg(feature = "bevy")]
        "bevy" => others::bevy::<Marked>(n),
        _ => return None,
    })
}

macro_rules! workloads {
    ($($rule:ident)+) => {
        pub const WORKLOADS: &[(&str, crate::workloads::ByName)] = &[$((
            concat!("gameplay_", stringify!($rule)),
            sample::<kernels::plain::$rule::This, kernels::marked::$rule::This>,
        )),+];
    };
}

kernels::each_rule!(workloads);
