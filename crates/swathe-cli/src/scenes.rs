//! The built-in scenes, and those from files.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use swathe::files::{self, Label, Scene};
use swathe::prelude::*;
use swathe_sim::animation::{self, Player, Rig, Rigs};
use swathe_sim::battle::{self, Battle};
use swathe_sim::boids::{self, Boid, Flock};
use swathe_sim::collision::{self, Body, Collider, Collisions};
use swathe_sim::combat::{self, Harms, Heals, Projectile, Roster, Sight, Target, Team, Weapon};
use swathe_sim::particles::{Emitter, Particle};
use swathe_sim::path::{self, Agent, FlowField, Follow, Map, Planner, Route, moving_ai};
use swathe_sim::transform::{self, Transform};
use swathe_sim::{motion, selection, spatial};
use swathe_view::{Figure, Gpu};

use crate::Result;
use crate::arguments::RunOptions;
use crate::demos::crowd::{self, Crowd};
use crate::demos::{fountains, person, pile};

/// A body with its contacts, or a character with its matrices, takes some kilobytes.
const MAX_BODIES: usize = 1_000_000;
/// Their matrices take 3 GiB.
const MAX_JOINTS: usize = 1 << 26;

const NOTHING_FOR_GPU: &str = "--gpu is for boids and particles, and this scene has neither";

#[derive(Clone)]
pub enum Source {
    Boids,
    Battle,
    Particles,
    Pile,
    Crowd,
    File(PathBuf),
}

impl Source {
    pub fn new(text: OsString) -> std::result::Result<Self, &'static str> {
        let path = PathBuf::from(&text);
        match text.to_str() {
            Some("boids") => Ok(Self::Boids),
            Some("battle") => Ok(Self::Battle),
            Some("particles") => Ok(Self::Particles),
            Some("pile") => Ok(Self::Pile),
            Some("crowd") => Ok(Self::Crowd),
            _ if path.extension().is_some() || path.components().count() > 1 || path.exists() => {
                Ok(Self::File(path))
            }
            _ => {
                Err("possible values: boids, battle, particles, pile, crowd, or the path of a file")
            }
        }
    }

    pub fn world(
        &self,
        options: &RunOptions,
        figure: Option<&Figure>,
        executor: &Executor,
        gpu: Option<&Gpu>,
    ) -> Result<World> {
        let (mut world, count, seed) =
            (empty_world()?, options.count.map(|count| count as usize), options.seed);
        world.set_executor(executor.clone());
        gpu.into_iter().for_each(|gpu| _ = world.insert_resource(gpu.clone()));
        match self {
            Self::Battle | Self::Pile | Self::Crowd if gpu.is_some() => {
                return Err(NOTHING_FOR_GPU.into());
            }
            Self::Battle => {
                let (count, seed) = (count.unwrap_or(50_000), seed.unwrap_or(0));
                match &options.map {
                    Some(path) => {
                        battle::deploy_on(&mut world, moving_ai::open_map(path)?, count, seed)
                            .map_err(|error| format!("{}: {error}", path.display()))?
                    }
                    None => battle::deploy(&mut world, count, seed)?,
                }
            }
            _ if options.map.is_some() => return Err("--map is for the scene `battle`".into()),
            Self::Particles => {
                let systems = particles(&world);
                fountains::set_up(
                    &mut world,
                    count.unwrap_or(1_000_000),
                    seed.unwrap_or(0),
                    systems,
                )?
            }
            Self::Pile | Self::Crowd if count.is_some_and(|count| count > MAX_BODIES) => {
                return Err(format!("--count is at most 1,000,000 for the scene `{self}`").into());
            }
            Self::Crowd => {
                let count = count.unwrap_or(2000);
                crowd::set_up(&mut world, cast(figure, count)?, count, seed.unwrap_or(0))?
            }
            Self::Pile => pile::set_up(&mut world, count.unwrap_or(20_000), seed.unwrap_or(0)),
            Self::Boids => {
                let count = count.unwrap_or(100_000);
                let flock = Flock::new(count);
                world.spawn_batch(flock.scatter(count, seed.unwrap_or(0)));
                world.insert_resource(flock);
            }
            Self::File(_) if count.is_some() => {
                return Err("--count is for the built-in scenes; a file has its own counts".into());
            }
            Self::File(path) => match files::read(path)? {
                bytes if is_model(path, &bytes) => {
                    return Err(format!(
                        "{}: it is a model; show it with `swathe run crowd --model FILE`",
                        path.display()
                    )
                    .into());
                }
                bytes if !files::is_save(&bytes) => {
                    _ = world.spawn_scene(&parse(path, &bytes, seed)?)?
                }
                _ if seed.is_some() => {
                    return Err("--seed cannot change a save or a baked scene".into());
                }
                bytes => world.load(&bytes).map_err(|error| error.in_file(path))?,
            },
        }
        if gpu.is_some() && world.resource::<Flock>().is_err() && !has_particles(&world) {
            return Err(NOTHING_FOR_GPU.into());
        }
        if figure.is_some() && world.resource::<Crowd>().is_err() {
            return Err("--model is for the scene `crowd`, and for a save of it".into());
        }
        world.init_resource::<Time>();
        if world.resource::<Collisions>().is_err() && has::<Collider>(&world) {
            world.insert_resource(Collisions::default());
        }
        if world.resource::<Planner>().is_err() && world.resource::<Map>().is_ok() {
            world.insert_resource(Planner::default());
        }
        if world.resource::<Flock>().is_err() && has::<Boid>(&world) {
            world.insert_resource(Flock::new(world.query_ref::<With<Boid>>().len()));
        }
        if matches!(self, Self::File(_)) {
            check_needs(&world).map_err(|error| format!("{self}: {error}"))?;
        }
        Ok(world)
    }
}

/// Fails if a component would do nothing, for want of another, or of a resource that has no default.
fn check_needs(world: &World) -> Result {
    macro_rules! needs {
        ($resource:ident: $($component:ident),+) => {$(
            if has::<$component>(world) && world.resource::<$resource>().is_err() {
                return Err(format!("it has a `{}`, and {}", stringify!($component), lacks(stringify!($resource))).into());
            }
        )+};
    }

    needs!(Map: Follow, Route, FlowField);
    needs!(Rigs: Player);
    macro_rules! goes_with {
        ($other:ident: $($component:ident),+) => {$(
            if !world.query_ref::<(With<$component>, Without<$other>)>().is_empty() {
                let (component, other) = (stringify!($component), stringify!($other));
                return Err(format!("an entity has a `{component}`, which does nothing without a `{other}`").into());
            }
        )+};
    }
    goes_with!(Team: Sight, Weapon, Harms, Heals);
    goes_with!(Target: Sight, Weapon);
    goes_with!(Agent: Follow);
    Ok(())
}

/// What to tell the author of a scene.
pub fn lacks(resource: &str) -> String {
    format!("no resource `{resource}`\nhelp: add a table `[resources.{resource}]` to the scene")
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boids => f.write_str("boids"),
            Self::Battle => f.write_str("battle"),
            Self::Particles => f.write_str("particles"),
            Self::Pile => f.write_str("pile"),
            Self::Crowd => f.write_str("crowd"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

fn is_model(path: &Path, bytes: &[u8]) -> bool {
    if files::is_save(bytes) {
        Figure::from_baked(bytes).is_ok()
    } else {
        crate::bake::is_gltf(path, bytes)
    }
}

/// The crowd's rig, and the corners of its figure at rest.
fn cast(figure: Option<&Figure>, count: usize) -> Result<(Rig, [Vec3; 2])> {
    let Some(Figure { parts, rig, .. }) = figure else {
        return Ok((person::rig()?, [Vec3::new(-0.3, 0.0, -0.2), Vec3::new(0.3, 1.8, 0.2)]));
    };
    if count * rig.joints().len() > MAX_JOINTS {
        return Err(format!(
            "the model has {} joints, and a crowd may have {MAX_JOINTS} in all",
            rig.joints().len()
        )
        .into());
    }
    let places = parts
        .iter()
        .flat_map(|part| part.0.vertices())
        .map(|vertex| [Vec3::from(vertex.position); 2]);
    let bounds = places
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .ok_or("the --model has no scene with triangles")?;
    Ok((rig.clone(), bounds))
}

/// It knows every type that a file may hold.
pub fn empty_world() -> swathe::Result<World> {
    let mut world = World::new();
    swathe_sim::register(&mut world)?;
    world.register::<fountains::Circling>().and(world.register::<crowd::Stroller>())?;
    world.register_resource::<Crowd>();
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
    if world.resource::<Crowd>().is_ok() {
        return schedule.add(crowd::systems());
    }
    if world.resource::<Flock>().is_ok() && !is_on_gpu(world) {
        schedule.push(spatial::sort_by_place::<With<Boid>>());
    }
    if has::<Body>(world) {
        schedule.push(spatial::sort_by_place::<With<Body>>());
    }
    if world.resource::<Flock>().is_ok() {
        schedule.push(match is_on_gpu(world) {
            true => (swathe_gpu::boids::flee(), swathe_gpu::boids::systems()),
            false => (boids::flee(), boids::systems()),
        });
    }
    let walks = world.resource::<Map>().is_ok() || has::<Agent>(world);
    let movement = if walks { path::movement() } else { motion::systems() };
    if world.resource::<Battle>().is_ok() {
        schedule.push((selection::systems(), battle::systems()));
    } else {
        walks.then(|| schedule.push(path::guidance()));
        match fights(world) {
            true => schedule.push((selection::systems(), combat::systems(movement))),
            false => schedule.push(movement),
        }
    }
    if has::<Player>(world) && world.resource::<Rigs>().is_ok() {
        schedule.push(animation::systems());
    }
    if has::<Transform>(world) {
        schedule.push(transform::systems());
    }
    if world.resource::<Collisions>().is_ok() {
        schedule.push(collision::systems());
    }
    if has_particles(world) {
        schedule.push((fountains::circle, particles(world)));
    }
    schedule
}

pub fn is_on_gpu(world: &World) -> bool {
    world.resource::<Gpu>().is_ok()
}

fn particles(world: &World) -> Systems {
    if is_on_gpu(world) {
        swathe_gpu::particles::systems()
    } else {
        swathe_sim::particles::systems()
    }
}

fn fights(world: &World) -> bool {
    let kinds = [has::<Sight>, has::<Weapon>, has::<Projectile>, has::<Harms>, has::<Heals>];
    world.resource::<Roster>().is_ok() || kinds.iter().any(|has| has(world))
}

fn has_particles(world: &World) -> bool {
    has::<Emitter>(world) || has::<Particle>(world)
}

pub fn has<T: Component>(world: &World) -> bool {
    !world.query_ref::<With<T>>().is_empty()
}
