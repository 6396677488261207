//! The built-in scenes.

use clap::ValueEnum;
use swathe::prelude::*;
use swathe_sim::boids::{Flock, Flocking};
use swathe_sim::motion::{Position, Velocity};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;

#[derive(Clone, Copy, ValueEnum)]
pub enum SceneName {
    /// 100,000 boids that flock in a wrapping cube
    Boids,
}

impl SceneName {
    pub fn text(self) -> String {
        self.to_possible_value().expect("no scene is hidden").get_name().into()
    }
}

pub struct Scene {
    pub world: World,
    flocking: Flocking,
}

impl Scene {
    pub fn new(name: SceneName, count: Option<usize>, seed: u64) -> Self {
        let mut world = World::new();
        match name {
            SceneName::Boids => {
                let count = count.unwrap_or(100_000);
                let flock = Flock::new(count);
                world.spawn_batch(flock.scatter(count, seed));
                world.insert_resource(flock);
            }
        }
        Self { world, flocking: Flocking::new() }
    }

    pub fn tick(&mut self) -> Result {
        Ok(self.flocking.tick(&mut self.world)?)
    }

    /// A hash of the id, position and velocity of everything that moves.
    pub fn hash(&mut self) -> u64 {
        let mut hasher = Xxh3::new();
        for (entity, position, velocity) in self.world.query::<(Entity, &Position, &Velocity)>() {
            hasher.update(&entity.to_bits().to_le_bytes());
            let floats =
                [position.0, velocity.0].map(|vector| vector.to_array().map(f32::to_le_bytes));
            hasher.update(floats.as_flattened().as_flattened());
        }
        hasher.digest()
    }
}
