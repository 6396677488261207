//! Scenes: entities and resources that can be added to a world any number of times.

mod build;
mod nodes;
mod source;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::parse::is_save;
use super::refusal;
use super::write::encode;
use crate::raw::storage::Values;
use crate::relation::ChildOf;
use crate::state::{Role, StateType};
use crate::world::{EntityBatch, Outside};
use crate::{Component, Entity, Executor, Result, Time, World};

/// The longest text of a scene.
pub(super) const MAX_TEXT: usize = 16 << 20;

/// The `name` that an entity has in a scene.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[component(name = "swathe::Label", sparse)]
pub struct Label(pub String);

/// Entities and resources from a TOML file or a baked one. The manual's page on formats has the syntax.
///
/// ```
/// use swathe::files::Scene;
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Wolf { at: Vec2, den: Entity }
///
/// let mut world = World::new();
/// world.register::<Wolf>()?;
/// let text = r#"
///     [[entities]]
///     name = "cave"
///
///     [[entities]]
///     count = 5
///     Wolf = { at = [{ min = -9, max = 9 }, 0], den = "cave" }
/// "#;
/// let scene = Scene::parse(text, &world)?;
/// let pack = world.spawn_scene(&scene)?;
/// assert!(world.query::<&Wolf>().iter().all(|wolf| Some(wolf.den) == pack.get("cave")));
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Debug)]
pub struct Scene {
    /// No hook runs in it.
    world: World,
    /// In the order of iteration.
    members: Vec<Entity>,
    /// Places among the members.
    names: Arc<HashMap<String, Vec<usize>>>,
    /// Whether its [`Time`], if it has one, says how long a tick is.
    sets_pace: bool,
}

/// The entities that one [`World::spawn_scene`] made.
#[derive(Clone, Debug)]
pub struct SceneInstance {
    entities: Vec<Entity>,
    names: Arc<HashMap<String, Vec<usize>>>,
}

impl SceneInstance {
    /// All of them.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Those with a name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = Entity> {
        self.names.get(name).into_iter().flatten().map(|&place| self.entities[place])
    }

    /// The first with a name.
    pub fn get(&self, name: &str) -> Option<Entity> {
        self.named(name).next()
    }
}

/// An empty world that knows what another does, and in which no hook runs.
fn workshop(types: &World) -> Result<World> {
    let mut world = World::new();
    world.set_executor(Executor::serial());
    (world.reactions.inert, world.migrations) = (true, types.migrations.clone());
    for (_, descriptor) in types.store.registry().all() {
        world.store.adopt(descriptor)?;
    }
    let state = &types.state;
    let resources =
        state.registered.iter().chain(&state.transient).filter(|(key, _)| key.0 == Role::Resource);
    resources
        .filter_map(|(_, registered)| registered.kind.as_ref())
        .for_each(|kind| _ = world.state.resource(&mut world.store.cells, kind));
    world.register_resource::<Time>();
    world.register::<Label>().and(world.register::<ChildOf>()).map(|()| world)
}

fn in_order(world: &World) -> Vec<Entity> {
    world.tables().flat_map(|table| table.entities()).copied().collect()
}

impl Scene {
    fn new(mut world: World) -> Self {
        let (members, mut names) = (in_order(&world), HashMap::<_, Vec<_>>::new());
        for (place, label) in world
            .query::<Option<&Label>>()
            .iter()
            .enumerate()
            .filter_map(|(place, label)| Some((place, label?)))
        {
            names.entry(label.0.clone()).or_default().push(place);
        }
        Self { world, members, names: Arc::new(names), sets_pace: true }
    }

    /// Reads TOML, with the components and resources that `types` knows. A mistake is reported with its line.
    pub fn parse(text: &str, types: &World) -> Result<Self> {
        Self::parse_seeded(text, types, None)
    }

    /// Like [`parse`](Self::parse). A `seed` replaces the scene's own.
    pub fn parse_seeded(text: &str, types: &World, seed: Option<u64>) -> Result<Self> {
        Self::read(text, types, &|own| seed.unwrap_or(own))
    }

    /// Like [`parse`](Self::parse), for one of several runs of a study. Its random numbers follow from both the scene's
    /// seed and the run's. With a run's seed of 0 they are the scene's own.
    pub fn parse_for_run(text: &str, types: &World, seed: u64) -> Result<Self> {
        Self::read(text, types, &|own| own ^ seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    fn read(text: &str, types: &World, seed: &dyn Fn(u64) -> u64) -> Result<Self> {
        if text.len() > MAX_TEXT {
            return Err(too_long());
        }
        let (mut draft, mut world) = (workshop(types)?, workshop(types)?);
        let sets_pace = build::build(text.trim_start_matches('\u{feff}'), seed, &mut draft)?;
        // Now its ids are those that an empty world would give it, so a baked scene loads as it spawns.
        let (members, resources) = (in_order(&draft), resources(&draft)?);
        let ids = world.spawn_entity_batch(
            EntityBatch::take(&mut draft, &members)?,
            1,
            Outside::Nulled,
        )?;
        put_resources(&mut world, resources, &members, &ids);
        Ok(Self { sets_pace, ..Self::new(world) })
    }

    /// Reads the bytes of a TOML file, a baked scene or a save. Of a save, it takes the entities and resources.
    pub fn from_bytes(bytes: &[u8], types: &World) -> Result<Self> {
        if is_save(bytes) {
            let mut world = workshop(types)?;
            return world.load(bytes).map(|()| Self::new(world));
        }
        Self::parse(Self::text(bytes)?, types)
    }

    /// The text of a TOML file, or the reason that these bytes are not one.
    pub fn text(bytes: &[u8]) -> Result<&str> {
        if bytes.len() > MAX_TEXT {
            return Err(too_long());
        }
        let fault =
            "this is neither a Swathe save nor UTF-8 text, which a scene has to be saved as";
        str::from_utf8(bytes).map_err(|error| source::mistake(bytes, error.valid_up_to(), fault))
    }

    /// Reads a file of either kind, and names it in any error.
    pub fn open(path: impl AsRef<Path>, types: &World) -> Result<Self> {
        Self::from_bytes(&super::read(&path)?, types).map_err(|error| error.in_file(path))
    }

    /// The scene in the native format, with its random numbers drawn. [`World::load`] reads that too.
    pub fn bake(&self) -> Result<Vec<u8>> {
        encode(&self.world, true)
            .map_err(|error| self.world.state.all_like(self.world.store.registry(), error))
    }

    /// What it holds.
    pub fn world(&self) -> &World {
        &self.world
    }
}

fn too_long() -> crate::Error {
    refusal(format_args!("the text of a scene has at most {} MiB", MAX_TEXT >> 20))
}

type Resources = Vec<(StateType, Values)>;

fn resources(world: &World) -> Result<Resources> {
    world.state.check()?;
    let registered = world.state.registered.iter().filter(|(key, _)| key.0 == Role::Resource);
    let present = registered.filter_map(|(_, registered)| {
        Some((registered.kind.as_ref()?, registered.contents(&world.store.cells).0?))
    });
    present
        .map(|(kind, rows)| Ok((kind.clone(), Values::copy_of(rows, &kind.descriptor)?)))
        .collect()
}

fn put_resources(world: &mut World, resources: Resources, old: &[Entity], new: &[Entity]) {
    let renamed = std::cell::LazyCell::new(|| old.iter().zip(new).collect::<HashMap<_, _>>());
    for (kind, mut values) in resources {
        values
            .rows_mut()
            .remap(0..1, &mut |entity| renamed.get(&entity).map_or(Entity::NULL, |&&new| new));
        world.state.insert(&mut world.store.cells, &kind, values);
    }
}

pub(super) fn spawn_scene(world: &mut World, scene: &Scene) -> Result<SceneInstance> {
    let (batch, resources) =
        (EntityBatch::copy(&scene.world, &scene.members)?, resources(&scene.world)?);
    world.with_flush(|world| {
        let entities = world.spawn_entity_batch(batch, 1, Outside::Nulled)?;
        let running = world.resource::<Time>().ok().copied();
        put_resources(world, resources, &scene.members, &entities);
        if let (Some(running), Ok(time)) = (running, world.resource_mut::<Time>()) {
            let tick = if running.tick > 0 { running.tick } else { time.tick };
            *time = if scene.sets_pace { *time } else { running };
            time.tick = tick;
        }
        Ok(SceneInstance { entities, names: scene.names.clone() })
    })
}
