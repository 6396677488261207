//! The built-in scenes, and those from files.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use swathe::files::{self, Label, Scene};
use swathe::prelude::*;
use swathe_sim::battle::{self, Battle};
use swathe_sim::boids::{self, Flock};
use swathe_sim::combat::{self, Roster};
use swathe_sim::transform::{self, Transform};
use swathe_sim::{motion, selection};

use crate::Result;

#[derive(Clone)]
pub enum Source {
    Boids,
    Battle,
    File(PathBuf),
}

impl Source {
    pub fn new(text: OsString) -> std::result::Result<Self, &'static str> {
        let path = PathBuf::from(&text);
        match text.to_str() {
            Some("boids") => Ok(Self::Boids),
            Some("battle") => Ok(Self::Battle),
            _ if path.extension().is_some() || path.components().count() > 1 || path.exists() => {
                Ok(Self::File(path))
            }
            _ => Err("possible values: boids, battle, or the path of a file"),
        }
    }

    pub fn world(&self, count: Option<usize>, seed: Option<u64>) -> Result<World> {
        let mut world = empty_world()?;
        match self {
            Self::Boids => {
                let count = count.unwrap_or(100_000);
                let flock = Flock::new(count);
                world.spawn_batch(flock.scatter(count, seed.unwrap_or(0)));
                world.insert_resource(flock);
            }
            Self::Battle => battle::deploy(&mut world, count.unwrap_or(50_000), seed.unwrap_or(0))?,
            Self::File(_) if count.is_some() => {
                return Err("--count is for the built-in scenes; a file has its own counts".into());
            }
            Self::File(path) => match files::read(path)? {
                bytes if !files::is_save(&bytes) => {
                    _ = world.spawn_scene(&parse(path, &bytes, seed)?)?
                }
                _ if seed.is_some() => {
                    return Err("--seed cannot change a save or a baked scene".into());
                }
                bytes => world.load(&bytes).map_err(|error| error.in_file(path))?,
            },
        }
        if world.resource::<Time>().is_err() {
            world.insert_resource(Time::default());
        }
        Ok(world)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boids => f.write_str("boids"),
            Self::Battle => f.write_str("battle"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// It knows every type that a file may hold.
fn empty_world() -> swathe::Result<World> {
    let mut world = World::new();
    swathe_sim::register(&mut world)?;
    world.register::<Label>().and(world.register::<ChildOf>()).map(|()| world)
}

/// Reads the TOML that came from `path`.
pub fn parse(path: &Path, bytes: &[u8], seed: Option<u64>) -> swathe::Result<Scene> {
    Scene::text(bytes)
        .and_then(|text| Scene::parse_seeded(text, &empty_world()?, seed))
        .map_err(|error| error.in_file(path))
}

/// The systems that a world's resources and components call for.
pub fn schedule(world: &World) -> Schedule {
    let mut schedule = Schedule::new();
    if world.resource::<Flock>().is_ok() {
        schedule.push((boids::flee(), boids::systems()));
    }
    match (world.resource::<Battle>().is_ok(), world.resource::<Roster>().is_ok()) {
        (true, _) => schedule.push((selection::systems(), battle::systems())),
        (false, true) => schedule.push((selection::systems(), combat::systems(motion::systems()))),
        (false, false) => schedule.push(motion::systems()),
    }
    if !world.query_ref::<&Transform>().is_empty() {
        schedule.push(transform::systems());
    }
    schedule
}
