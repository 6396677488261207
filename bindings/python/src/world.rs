//! A world, and what keeps its memory alive for NumPy.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use swathe::component::{Definition, StorageKind};
use swathe::files::{Label, Scene};
use swathe::prelude::{ChildOf, Entity, Executor, Resource, Schedule, Time, Value, Vec2};
use swathe::relation::{Policy, Rules};
use swathe_sim::path::Map;

use crate::columns::{self, Description, Given, KINDS, Terms, entities, place};
use crate::common;
use crate::errors::{Failure, Result, bad};
use crate::rules::{self, Raised, Rule, Runner};

#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::Seed")]
struct Seed {
    seed: u64,
    /// How many generators without a name were handed out.
    generators: u64,
}

/// Each view holds one. Before a column can move, the world that has it is put in here and left alone, and a copy takes over.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Lease(Arc<Mutex<Option<swathe::World>>>);

/// The state of a world at one moment, from `World.snapshot`.
#[pyclass(frozen, module = "swathe")]
pub struct Snapshot(swathe::rollback::Snapshot);

#[pyclass]
pub struct World {
    world: swathe::World,
    lease: Lease,
    /// The number of changes so far that may have moved columns.
    #[pyo3(get)]
    epoch: u64,
    /// The components that were ever in a view, which can write them unseen.
    lent: BTreeSet<String>,
    #[pyo3(get)]
    threads: Option<usize>,
    /// The process whose threads the world has.
    process: Option<u32>,
    systems: Mutex<Systems>,
}

#[derive(Default)]
struct Systems {
    rules: Runner,
    ready: HashMap<String, Schedule>,
    /// An empty schedule, which ends a tick.
    clock: Schedule,
}

fn blank() -> Result<swathe::World> {
    let mut world = swathe::World::new();
    swathe_sim::register(&mut world)
        .and(world.register::<ChildOf>())
        .and(world.register::<Label>())?;
    world.register_resource::<Seed>();
    world.set_executor(Executor::serial());
    Ok(world)
}

/// It also knows the components that no entity has now, since Python relies on their layouts.
fn copy_of(world: &swathe::World) -> Result<swathe::World> {
    let mut copy = blank()?;
    for known in world.descriptors().into_iter().filter(|known| known.is_defined()) {
        let mut definition = Definition::new(known.name()).storage(known.storage());
        for field in known.fields() {
            definition = definition.field(field.path(), field.kind());
        }
        if let Some(rules) = known.relationship() {
            definition = definition.relationship(rules);
        }
        copy.define(definition)?;
    }
    copy.restore(&world.snapshot()?)?;
    copy.set_executor(world.executor().clone());
    Ok(copy)
}

/// Pools are never dropped and never pass to another process, since a fork takes no threads along.
fn pool(threads: Option<usize>) -> Result<Executor> {
    static POOLS: Mutex<Vec<(u32, usize, Executor)>> = Mutex::new(Vec::new());
    let every_core = || std::thread::available_parallelism().map_or(1, usize::from);
    let (mut pools, process) =
        (POOLS.lock().expect("nothing panics while it is held"), std::process::id());
    let threads = threads.unwrap_or_else(every_core);
    if let Some(pool) = pools.iter().find(|pool| (pool.0, pool.1) == (process, threads)) {
        return Ok(pool.2.clone());
    }
    let executor = Executor::with_threads(threads)?;
    pools.push((process, threads, executor.clone()));
    Ok(executor)
}

impl World {
    /// The world, for a change that may move its columns.
    fn movable(&mut self) -> Result<&mut swathe::World> {
        self.hire()?;
        if Arc::strong_count(&self.lease.0) > 1 {
            self.retire(copy_of(&self.world)?);
        }
        self.epoch += 1;
        Ok(&mut self.world)
    }

    fn retire(&mut self, successor: swathe::World) {
        let old = std::mem::replace(&mut self.world, successor);
        *std::mem::take(&mut self.lease).0.lock().expect("nothing panics while it is held") =
            Some(old);
        self.lent.clear();
    }

    /// Gives the world threads of this process.
    fn hire(&mut self) -> Result {
        if self.process != Some(std::process::id()) {
            self.world.set_executor(pool(self.threads)?);
            self.process = Some(std::process::id());
        }
        Ok(())
    }

    fn systems(&mut self) -> (&mut Systems, &mut swathe::World) {
        (self.systems.get_mut().expect("it is never locked"), &mut self.world)
    }

    fn living(&self, ids: &[u8]) -> Result<Vec<Entity>> {
        let all = entities(ids);
        common::check_alive(&self.world, &all)?;
        Ok(all)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.retire(swathe::World::new());
    }
}

#[pymethods]
impl World {
    #[new]
    fn new(seed: u64, rate: u32, threads: Option<usize>) -> Result<Self> {
        let mut world = blank()?;
        world.insert_resource(Seed { seed, generators: 0 });
        world.insert_resource(
            (rate > 0).then(|| Time::fixed(rate)).ok_or_else(|| bad("`rate` is 0"))?,
        );
        let (lease, lent, systems) = Default::default();
        Ok(Self { world, lease, epoch: 0, lent, threads, process: None, systems })
    }

    fn __len__(&self) -> usize {
        self.world.len()
    }

    /// The seed, the tick and its length.
    fn clock(&self) -> (u64, u64, f32) {
        let time = self.world.resource::<Time>().copied().unwrap_or_default();
        (self.world.resource::<Seed>().map_or(0, |state| state.seed), time.tick, time.dt)
    }

    fn count_generator(&mut self) -> u64 {
        let mut state = self.world.resource::<Seed>().cloned().unwrap_or_default();
        let number = state.generators;
        state.generators = number.wrapping_add(1);
        self.world.insert_resource(state);
        number
    }

    fn components(&self) -> Vec<&str> {
        self.world.descriptors().into_iter().map(|known| known.name()).collect()
    }

    /// Each table's number of entities, and its components.
    fn tables(&self) -> Result<Vec<(usize, Vec<&str>)>> {
        let firsts = self
            .world
            .tables()
            .filter_map(|table| Some((table.entities().len(), *table.entities().first()?)));
        firsts
            .map(|(len, first)| {
                Ok((
                    len,
                    self.world
                        .components_of(first)?
                        .into_iter()
                        .map(|found| found.name())
                        .collect(),
                ))
            })
            .collect()
    }

    fn define(
        &mut self,
        name: &str,
        fields: Vec<(String, String)>,
        link: Option<(String, bool)>,
    ) -> Result {
        let mut definition = Definition::new(name).storage(StorageKind::Whole);
        for (path, kind) in fields {
            definition = definition.field(
                path,
                KINDS.iter().find(|known| known.1 == kind).ok_or_else(|| bad(kind))?.0,
            );
        }
        if let Some((policy, acyclic)) = link {
            let policy = match &*policy {
                "cascade" => Policy::Cascade,
                "restrict" => Policy::Restrict,
                _ => Policy::Unlink,
            };
            definition = definition.relationship(Rules::new(policy, acyclic));
        }
        Ok(self.world.define(definition)?)
    }

    fn describe(&self, name: &str) -> Result<Description> {
        Ok(columns::describe(self.world.descriptor(name)?))
    }

    fn spawn(&mut self, count: usize, components: Vec<Given>) -> Result<Vec<u8>> {
        let lists = components
            .iter()
            .map(|given| columns::values(&self.world, given, count))
            .collect::<Result<_>>()?;
        Ok(columns::ids(self.movable()?.spawn_values(lists)?))
    }

    fn despawn(&mut self, ids: &[u8]) -> Result {
        let all = self.living(ids)?;
        Ok(common::despawn(self.movable()?, &all)?)
    }

    fn insert(&mut self, ids: &[u8], components: Vec<Given>) -> Result {
        let all = self.living(ids)?;
        let lists = components.iter().map(|given| columns::values(&self.world, given, all.len()));
        let (lists, world) = (lists.collect::<Result<Vec<_>>>()?, self.movable()?);
        Ok(lists.into_iter().try_for_each(|values| world.insert_values(&all, values))?)
    }

    fn remove(&mut self, ids: &[u8], components: Vec<String>) -> Result {
        let (all, world) = (self.living(ids)?, self.movable()?);
        Ok(components.iter().try_for_each(|name| common::remove(world, &all, name))?)
    }

    fn read(&self, ids: &[u8], component: &str, path: &str) -> Result<Vec<u8>> {
        columns::read(&self.world, &entities(ids), component, path)
    }

    fn write(&mut self, ids: &[u8], component: &str, path: &str, array: &[u8]) -> Result {
        columns::write(&mut self.world, &entities(ids), component, path, array)
    }

    /// For each id, whether it is alive and has all of some components.
    fn has(&self, ids: &[u8], components: Vec<String>) -> Vec<u8> {
        let has = |entity| {
            self.world.contains(entity)
                && components.iter().all(|name| common::has(&self.world, entity, name))
        };
        entities(ids).into_iter().map(|entity| has(entity).into()).collect()
    }

    fn sources(&self, relationship: &str, target: &[u8]) -> Result<Vec<u8>> {
        let related = self.world.related_by_name(relationship)?;
        Ok(columns::ids(
            self.living(target)?.into_iter().flat_map(|target| related.sources(target)),
        ))
    }

    /// The length of each chunk, with the address of its ids and the place of each component. They last as the lease does.
    fn chunks(&mut self, terms: Terms) -> Result<(Lease, Vec<Vec<u64>>)> {
        let mut all = Vec::new();
        self.world.for_each_chunk(&terms.query(&self.world)?, |chunk| {
            let head = [chunk.entities().len(), chunk.entities().as_ptr().expose_provenance()]
                .map(|word| word as u64);
            all.push(
                head.into_iter()
                    .chain(chunk.columns().flatten().map(|column| place(&column, 0)))
                    .collect(),
            );
            Ok(())
        })?;
        self.lent.extend(terms.0);
        Ok((Lease(self.lease.0.clone()), all))
    }

    /// The arguments hold the addresses of resources, as they were in `epoch`.
    fn run_rule(
        &mut self,
        py: Python,
        rule: Rule,
        arguments: Vec<u64>,
        epoch: u64,
    ) -> Result<Option<Raised>> {
        if epoch != self.epoch {
            return Err(Failure(PyRuntimeError::new_err(
                "another thread changed the world as a rule was starting",
            )));
        }
        self.hire()?;
        py.detach(|| {
            let (systems, world) = self.systems();
            match systems.rules.run(world, &rule, arguments)? {
                Err(raised) => Ok(Some(raised)),
                Ok(all)
                    if all
                        .iter()
                        .all(|changes| changes.births.is_empty() && changes.deaths.is_empty()) =>
                {
                    Ok(None)
                }
                Ok(all) => rules::commit(self.movable()?, &rule, &all).map(|()| None),
            }
        })
    }

    fn run_ready(&mut self, py: Python, name: &str) -> Result {
        self.movable()?;
        py.detach(|| {
            let (Systems { ready, .. }, world) = self.systems();
            if !ready.contains_key(name) {
                ready.insert(
                    name.into(),
                    Schedule::new().untimed().add(swathe_sim::systems_named(name)?),
                );
            }
            Ok(ready.get_mut(name).expect("it was added").run(world)?)
        })
    }

    fn end_tick(&mut self) -> Result {
        let (systems, world) = self.systems();
        Ok(systems.clock.run(world)?)
    }

    fn spawn_scene(&mut self, toml: &str) -> Result {
        let seed = self.world.resource::<Seed>().map_or(0, |state| state.seed);
        let scene = Scene::parse_for_run(Scene::text(toml.as_bytes())?, &self.world, seed)?;
        Ok(self.movable()?.spawn_scene(&scene).map(drop)?)
    }

    fn set_map(
        &mut self,
        costs: &[u8],
        width: u32,
        height: u32,
        corner: [f32; 2],
        cell_size: f32,
    ) -> Result {
        self.world.insert_resource(
            Map::from_costs(width, height, costs)?.placed(Vec2::from(corner), cell_size)?,
        );
        Ok(())
    }

    fn get_number<'py>(
        &self,
        py: Python<'py>,
        resource: &str,
        path: &str,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        use pyo3::IntoPyObjectExt;
        let number = match self.world.get_resource_field(resource, path)? {
            Value::Bool(flag) => flag.into_bound_py_any(py),
            Value::Int(number) => number.into_bound_py_any(py),
            Value::Float(number) => number.into_bound_py_any(py),
            _ => return Err(bad(format!("{resource}.{path} is not a number"))),
        };
        Ok(number.ok())
    }

    fn set_number(&mut self, resource: &str, path: &str, number: &Bound<PyAny>) -> Result {
        let value = (number.extract().map(Value::Bool))
            .or_else(|_| number.extract().map(Value::Int))
            .or_else(|_| number.extract().map(Value::Float));
        let value = value.map_err(|_| bad(format!("{resource}.{path} takes a number")))?;
        Ok(self.world.set_resource_field(resource, path, value)?)
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        self.hire()?;
        Ok(Snapshot(self.world.snapshot()?))
    }

    fn restore(&mut self, snapshot: &Snapshot) -> Result {
        self.movable()?;
        // A restore copies only the blocks that count as written since the snapshot.
        for name in &self.lent {
            let query = Terms(vec![name.clone()], Vec::new(), Vec::new()).query(&self.world)?;
            self.world.for_each_chunk(&query, |chunk| {
                chunk.columns().for_each(drop);
                Ok(())
            })?;
        }
        Ok(self.world.restore(&snapshot.0)?)
    }

    fn hash(&mut self) -> Result<u64> {
        self.hire()?;
        Ok(self.world.hash()?)
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.hire()?;
        Ok(self.world.save()?)
    }

    fn save_file(&mut self, path: PathBuf) -> Result {
        self.hire()?;
        Ok(self.world.save_file(path)?)
    }

    fn load(&mut self, bytes: &[u8]) -> Result {
        Ok(self.movable()?.load(bytes)?)
    }
}
