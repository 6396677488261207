//! Random kernels, which `build.rs` writes, and the world that they run on.

#![allow(unused, unreachable_patterns, unused_comparisons)]

use swathe::prelude::*;

use crate::compare::both;
use crate::target::world_at;

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(compares_fields)]
enum Mode {
    Off,
    Count(u32),
    Drift { by: f32, wide: i64 },
}

#[derive(Component, Clone, Copy, Debug)]
#[component(split)]
struct State {
    u: u32,
    i: i32,
    b: u8,
    w: i64,
    x: f32,
    y: f32,
    slots: [u32; 4],
    mode: Mode,
    maybe: Option<i32>,
}

#[derive(Resource)]
struct Table {
    numbers: Vec<u32>,
    scale: f32,
}

#[derive(Event, Debug)]
struct Note(u32, f32);

#[derive(Resource, Total, Clone, Copy, Debug)]
struct Sum(f32, i64);

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub fn populated(level: Simd) -> World {
    let (mut world, r) = (world_at(level), &mut Random::new(3));
    world.insert_resource(Table { numbers: (0..6).map(|_| r.below(50)).collect(), scale: 0.75 });
    world.spawn_batch((0..523).map(|_| State {
        u: r.u32() >> r.below(32),
        i: r.u32() as i32 >> r.below(32),
        b: r.u32() as u8,
        w: i64::from(r.u32() as i32) << r.below(33),
        x: r.between(-9.0, 9.0),
        y: r.f32(),
        slots: [(); 4].map(|()| r.below(9)),
        mode: [Mode::Off, Mode::Count(r.below(9)), Mode::Drift { by: r.f32(), wide: -5 }]
            [r.below(3) as usize],
        maybe: r.chance(0.5).then_some(-4),
    }));
    world
}

pub fn state(world: &mut World) -> Vec<String> {
    let mut lines: Vec<_> =
        world.query::<&State>().iter().map(|state| format!("{state:?}")).collect();
    lines.extend(world.events::<Note>().iter().map(|note| format!("{note:?}")));
    lines.push(format!("{:?}", world.resource::<Sum>().ok()));
    lines
}
