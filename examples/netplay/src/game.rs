//! The battle, with a key for each player that builds towers.

use swathe::prelude::*;
use swathe_sim::battle::{self, Battle};
use swathe_sim::combat::{Harms, Team};
use swathe_sim::motion::Position;

/// What each player holds: nothing, or a place along the front from 1 to 9.
#[derive(Resource, Default)]
struct Keys([u8; 2]);

fn build(keys: Res<Keys>, mut before: Local<Keys>, battle: Res<Battle>, mut commands: Commands) {
    for (team, key) in
        (0..).zip(keys.0).filter(|&(team, key)| key > 0 && key != before.0[usize::from(team)])
    {
        let along = battle.corner.y * (f32::from(key) / 5.0 - 1.0);
        commands.spawn((Position(Vec3::Z * along), Team(team), Harms { radius: 6.0, rate: 30.0 }));
    }
    before.0 = keys.0;
}

pub struct Game {
    pub world: World,
    schedule: Schedule,
}

impl Game {
    pub fn new(units: usize) -> swathe_sim::Result<Self> {
        let mut world = World::new();
        battle::deploy(&mut world, units, 1)?;
        Ok(Self { world, schedule: Schedule::new().add((build, battle::systems())) })
    }

    pub fn tick(&mut self, keys: [u8; 2]) -> swathe::Result {
        self.world.insert_resource(Keys(keys));
        self.schedule.run(&mut self.world)
    }
}

/// Stands in for a person, who changes keys a few times a second.
pub fn key(player: usize, frame: i32) -> u8 {
    Random::new(player as u64).key((frame / (11 + 6 * player as i32)) as u64).below(10) as u8
}
