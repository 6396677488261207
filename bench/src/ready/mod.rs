//! The workloads of the ready systems. Each takes the name of a peer, and a size.

pub mod animate;
pub mod collide;
pub mod particles;
pub mod paths;

use swathe::{Executor, Time, World};

const DT: f32 = 1.0 / 60.0;

fn world() -> World {
    let mut world = World::new();
    world.set_executor(Executor::serial());
    world.insert_resource(Time::fixed(60));
    world
}
