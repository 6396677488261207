//! The horde game without its window: what is in the world, the rules, and the art. Lengths are in metres.

pub mod arena;
pub mod art;
pub mod enemies;
pub mod hero;
pub mod tables;

use bevy_swathe::Simulation;
use swathe::prelude::*;
use swathe_sim::path::{self, Chase, FlowField};
use swathe_sim::spatial::sort_by_place;

pub const RATE: u32 = 60;

/// The rules, in order. Those that search come before those that move, so the spatial index is built once in a tick.
pub fn rules() -> Schedule {
    Schedule::new()
        .add((sort_by_place::<With<enemies::Enemy>>(), path::guidance()))
        .add((hero::shoot, hero::smite, hero::strike, enemies::chase))
        .add((enemies::bite, enemies::animate, enemies::die))
        .add((hero::walk, hero::fly, hero::collect, hero::suffer, enemies::send_waves))
}

/// A game that starts with some enemies, and never has more than `most`.
pub fn new_game(enemies: usize, most: usize) -> bevy_swathe::Result<Simulation> {
    let (mut world, map) = (World::new(), arena::map(most));
    let hero = world.spawn(hero::spawn());
    world.spawn((FlowField::default(), Chase::new(hero)));
    world.spawn_batch(enemies::scatter(&map, enemies).map(|(kind, at)| enemies::spawn(kind, at)));
    world.insert_resource(map);
    world.insert_resource(Time::fixed(RATE));
    world.insert_resource(hero::Controls::default());
    world.insert_resource(enemies::Waves { most: most as u32 });
    world.register::<enemies::Boss>()?;
    Simulation::new(world, rules())
}
