//! A firework: a rocket with a trail, and a burst at the top. It prints how many sparks are alive.

use swathe::prelude::*;
use swathe_sim::motion::{self, Position, Velocity};
use swathe_sim::particles::{self, Deflector, Emitter, Particle};

fn main() -> swathe::Result {
    let (mut world, mut trail) = (World::new(), Emitter::stream(2000.0));
    (trail.direction, trail.life) = (Vec3::NEG_Y, [0.2, 0.6]);
    let rocket = world.spawn((trail, Position(Vec3::ZERO), Velocity(Vec3::Y * 12.0)));
    world.spawn(Deflector::default());
    world.insert_resource(Time::fixed(60));

    let mut schedule = Schedule::new().add((motion::systems(), particles::systems()));
    for tick in 1..=210 {
        if tick == 60 {
            world.insert(rocket, Emitter::explosion(20_000))?;
        }
        schedule.run(&mut world)?;
        if tick % 30 == 0 {
            println!("{:.1} s: {} sparks", tick as f32 / 60.0, world.query::<&Particle>().len());
        }
    }
    Ok(())
}
