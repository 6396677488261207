//! The scene `particles`: a ring of fountains around a fire, and two wandering attractors.

use std::f32::consts::TAU;

use swathe::math::sin_cos;
use swathe::prelude::*;
use swathe_sim::motion::Position;
use swathe_sim::particles::{Attractor, Deflector, Emitter, Source};
use swathe_sim::visibility::Color;

const LIFE: [f32; 2] = [3.0, 5.0];
const FOUNTAINS: usize = 6;

/// Takes an entity round a level circle about the Y axis.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(name = "swathe::demo::Circling")]
pub struct Circling {
    /// The radians in a second.
    rate: f32,
}

#[kernel(lanes)]
pub fn circle(position: &mut Position, circling: &Circling, time: Res<Time>) {
    let (sin, cos) = sin_cos(circling.rate * time.dt);
    position.0 = Vec3::new(
        position.0.x * cos - position.0.z * sin,
        position.0.y,
        position.0.x * sin + position.0.z * cos,
    );
}

/// It is run until about `count` are alive, with `particles` to move them.
pub fn set_up(world: &mut World, count: usize, seed: u64, particles: Systems) -> swathe::Result {
    // Fewer are larger, so that there is as much light.
    let (rate, size) =
        (count as f32 / LIFE[0].midpoint(LIFE[1]), (0.075 * (1e6 / count as f32).sqrt()).min(1.0));
    let emitter = |share: f32, colors: [u32; 4]| {
        let mut emitter = Emitter::stream(rate * share);
        (emitter.life, emitter.seed, emitter.colors, emitter.sizes) =
            (LIFE, seed, colors.map(Color), [size, size * 1.2, size]);
        emitter
    };
    for number in 0..FOUNTAINS {
        let (sin, cos) = sin_cos(number as f32 * (TAU / FOUNTAINS as f32));
        let palettes = [
            [0x80e0ff30, 0x2890ff70, 0x3048ff70, 0x4010c000],
            [0xffb0f030, 0xff40b060, 0xa030ff70, 0x4010c000],
        ];
        let mut jet = emitter(0.72 / FOUNTAINS as f32, palettes[number % 2]);
        (jet.direction, jet.spread, jet.speed) =
            (Vec3::new(-0.1 * cos - 0.42 * sin, 1.0, 0.42 * cos - 0.1 * sin), 0.06, [17.5, 21.0]);
        jet.source = Source::Disc { radius: 0.4 };
        world.spawn((jet, Position(Vec3::new(cos, 0.0, sin) * 17.0)));
    }
    let mut fire = emitter(0.22, [0xffd08028, 0xff802060, 0xff300860, 0x80100000]);
    (fire.source, fire.speed, fire.spread, fire.weight, fire.drag) =
        (Source::Ring { radius: 3.0 }, [1.0, 4.0], 0.7, -0.3, 0.4);
    world.spawn(fire);
    let mut flare = emitter(0.0, [0xfff8e060, 0xffe070a0, 0xffa03070, 0xff400000]);
    (flare.burst, flare.period, flare.spread, flare.speed, flare.weight, flare.drag) =
        ((rate * 0.06) as u32, 1.0, TAU, [7.5, 8.0], 0.12, 1.2);
    world.spawn((flare, Position(Vec3::new(14.0, 24.0, 0.0)), Circling { rate: 2.3 }));
    for (x, y, rate) in [(7.0, 14.0, 0.7), (-11.0, 9.0, 0.45)] {
        world.spawn((
            Attractor::new(260.0, 2.2),
            Position(Vec3::new(x, y, 0.0)),
            Circling { rate },
        ));
    }
    world.spawn(Deflector::new(0.45, 0.25));

    world.insert_resource(Time::default());
    let mut schedule = Schedule::new().add((circle, particles));
    (0..(LIFE[1] * 60.0) as u32).try_for_each(|_| schedule.run(world))?;
    world.insert_resource(Time::default());
    Ok(())
}
