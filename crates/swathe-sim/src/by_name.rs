//! The ready systems by name, for other languages.

use swathe::prelude::*;

use crate::collision::Collisions;
use crate::path::Planner;
use crate::{Error, Result, boids, collision, combat, motion, particles, path, transform};

fn supply<T: Resource + Default>(world: &mut World) {
    world.init_resource::<T>();
}

/// The systems called `boids`, `motion`, `paths`, `combat`, `combat_with_paths`, `transforms`, `collision` or `particles`.
/// Each of `paths` and the two kinds of combat includes motion. They add a [`Planner`] or [`Collisions`] if they need one.
pub fn systems_named(name: &str) -> Result<Systems> {
    Ok(match name {
        "boids" => boids::systems(),
        "motion" => motion::systems(),
        "paths" => (supply::<Planner>, path::systems()).into_systems(),
        "combat" => combat::systems(motion::systems()),
        "combat_with_paths" => {
            (supply::<Planner>, path::guidance(), combat::systems(path::movement())).into_systems()
        }
        "transforms" => transform::systems(),
        "collision" => (supply::<Collisions>, collision::systems()).into_systems(),
        "particles" => particles::systems(),
        _ => {
            let expected = "boids, motion, paths, combat, combat_with_paths, transforms, collision or particles";
            return Err(Error::Invalid {
                setting: "the name of the systems",
                value: format!("{name:?}"),
                expected,
            });
        }
    })
}
