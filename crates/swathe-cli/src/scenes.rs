//! The built-in scenes.

use clap::ValueEnum;
use swathe::prelude::*;
use swathe_sim::battle;
use swathe_sim::boids::{self, Flock};
use swathe_sim::combat::Health;
use swathe_sim::motion::{Position, Velocity};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;

#[derive(Clone, Copy, ValueEnum)]
pub enum SceneName {
    /// 100,000 boids that flock in a wrapping cube
    Boids,
    /// Two armies of 50,000 units in all, with towers and healers
    Battle,
}

impl SceneName {
    pub fn text(self) -> String {
        self.to_possible_value().expect("no scene is hidden").get_name().into()
    }
}

pub struct Scene {
    pub world: World,
    pub schedule: Schedule,
}

impl Scene {
    pub fn new(name: SceneName, count: Option<usize>, seed: u64) -> Result<Self> {
        let mut world = World::new();
        let systems = match name {
            SceneName::Boids => {
                let count = count.unwrap_or(100_000);
                let flock = Flock::new(count);
                world.spawn_batch(flock.scatter(count, seed));
                world.insert_resource(flock);
                world.insert_resource(Time::fixed(60));
                boids::systems()
            }
            SceneName::Battle => {
                battle::deploy(&mut world, count.unwrap_or(50_000), seed)?;
                battle::systems()
            }
        };
        Ok(Self { world, schedule: Schedule::new().add(systems) })
    }

    pub fn tick(&mut self) -> Result {
        Ok(self.schedule.run(&mut self.world)?)
    }

    /// A hash of the id, position, velocity and health of everything that moves.
    pub fn hash(&mut self) -> u64 {
        let mut hasher = Xxh3::new();
        let all = self.world.query::<(Entity, &Position, &Velocity, Option<&Health>)>();
        for (entity, position, velocity, health) in all {
            health.inspect(|health| hasher.update(&health.now.to_le_bytes()));
            hasher.update(&entity.to_bits().to_le_bytes());
            let floats =
                [position.0, velocity.0].map(|vector| vector.to_array().map(f32::to_le_bytes));
            hasher.update(floats.as_flattened().as_flattened());
        }
        hasher.digest()
    }
}
