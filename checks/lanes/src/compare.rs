//! The world that both forms of a kernel run on, and the comparison of what they leave.

use std::collections::BTreeMap;

use swathe::prelude::*;

use crate::target::world_at;

/// Enough for several blocks, and not a whole number of groups.
pub(crate) const ROWS: u32 = 1003;

/// Defines a kernel twice, as `marked` and `plain` in a module of its name.
macro_rules! both {
    ($(fn $name:ident $parameters:tt $body:block)+) => {$(
        mod $name {
            use super::*;

            #[kernel(lanes)]
            pub(super) fn marked $parameters $body

            #[kernel]
            pub(super) fn plain $parameters $body
        }
    )+};
}
pub(crate) use both;

/// Runs both forms of a kernel on equal worlds, and compares all of their state.
macro_rules! agree {
    ($setup:expr; $($kernel:ident),+) => {$(
        crate::target::compare(stringify!($kernel), &$setup, || [crate::target::marked!($kernel::marked), $kernel::plain.into_systems()]);
    )+};
}
pub(crate) use agree;

#[derive(Component, Clone, Copy)]
#[component(split)]
pub(crate) struct Dice(pub Random);

#[derive(Component, Clone, Copy, Default)]
#[component(split)]
pub(crate) struct Sums {
    pub whole: i64,
    pub real: f32,
    pub slots: [u32; 5],
}

#[derive(Reflect, Clone)]
pub(crate) struct Row {
    pub name: String,
    pub weight: f32,
    pub costs: Vec<u32>,
}

#[derive(Resource, Clone)]
pub(crate) struct Tables {
    pub rows: Vec<Row>,
    pub steps: [i32; 7],
    pub nothing: Vec<u32>,
    pub prices: BTreeMap<u32, f32>,
    pub bonus: Option<f32>,
}

pub(crate) fn populated(level: Simd, setup: &dyn Fn(&mut World)) -> World {
    let mut world = world_at(level);
    let row = |n: u32| Row {
        name: n.to_string(),
        weight: n as f32 * 0.75,
        costs: (0..n).map(|cost| cost * 7 % 5).collect(),
    };
    let (rows, prices) = ((0..6).map(row).collect(), [(1, 0.5), (3, 2.0)].into());
    world.insert_resource(Tables {
        rows,
        steps: [3, -1, 4, -1, 5, -9, 2],
        nothing: Vec::new(),
        prices,
        bonus: Some(0.5),
    });
    world.insert_resource(Time::fixed(60));
    world.spawn_batch((0..ROWS).map(|n| (Dice(Random::new(n.into())), Sums::default())));
    setup(&mut world);
    world
}

/// Gives a component to the entities for whose number `make` has one.
pub(crate) fn give<B: Bundle>(world: &mut World, make: impl Fn(u32) -> Option<B>) {
    let mut all: Vec<_> = world.query_filtered::<Entity, With<Dice>>().iter().collect();
    all.sort();
    for entity in all {
        make(entity.index()).into_iter().for_each(|bundle| world.insert(entity, bundle).unwrap());
    }
}
