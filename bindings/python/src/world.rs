//! A world, and what keeps its memory alive for NumPy.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use swathe::component::{Definition, StorageKind};
use swathe::files::{Label, Migrations, Scene};
use swathe::prelude::{ChildOf, Entity, Executor, Resource, Schedule, Time, Value, Vec2};
use swathe::relation::{Policy, Rules};
use swathe_sim::path::Map;

use crate::columns::{self, Description, Given, KINDS, Rows, Terms, entities, place};
use crate::errors::{Failure, Result, bad};
use crate::layers::{self, Layers};
use crate::rules::{self, Raised, Rule, Runner};
use crate::{common, lifetimes};

#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::Seed")]
struct Seed {
    seed: u64,
    /// How many generators without a name were handed out.
    generators: u64,
}

/// For each field that holds an enum, the names of its members in order. It describes the state and is no part of it, so
/// it is a resource only in a save.
#[derive(Resource, Clone, Default)]
#[resource(name = "swathe::Enums")]
struct Enums(BTreeMap<String, Vec<String>>);

/// Each view holds one. No column moves while there is any, and a world that is dropped is put in here.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Lease(Arc<Mutex<Option<swathe::World>>>);

/// The state of a world at one moment, from `World.snapshot`.
#[pyclass(frozen, module = "swathe")]
pub struct Snapshot(swathe::rollback::Snapshot, Enums);

#[pymethods]
impl Snapshot {
    fn __sizeof__(&self) -> usize {
        self.0.bytes()
    }
}

#[pyclass]
pub struct World {
    world: swathe::World,
    lease: Lease,
    /// The number of changes so far that may have moved columns.
    #[pyo3(get)]
    epoch: u64,
    /// The components that are in a view, or were until lately. A view writes them unseen.
    lent: BTreeSet<String>,
    enums: Enums,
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
    world.register_resource::<Enums>();
    world.register_resource::<Layers>();
    world.set_executor(Executor::serial());
    Ok(world)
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
        if Arc::strong_count(&self.lease.0) > 1 {
            return Err(Failure(PyBufferError::new_err(
                "entities cannot come, go or change components while an array from `as_view`, or a slice of it, is \
                 kept; `del` it first",
            )));
        }
        self.hire()?;
        self.note_views()?;
        self.epoch += 1;
        Ok(&mut self.world)
    }

    /// The world, for a change that may also write any value.
    fn writable(&mut self) -> Result<&mut swathe::World> {
        self.systems().0.rules.spaces.forget_all();
        self.movable()
    }

    /// Counts all that a view could have written as written.
    fn note_views(&mut self) -> Result {
        let is_kept = Arc::strong_count(&self.lease.0) > 1;
        for name in if is_kept { self.lent.clone() } else { std::mem::take(&mut self.lent) } {
            self.written(&name, None);
            let rows = Rows(Terms(vec![name.clone()], Vec::new(), Vec::new()), None);
            rows.visit(&mut self.world, Some(&name), |chunk| {
                chunk.columns().for_each(drop);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn written(&mut self, component: &str, path: Option<&str>) {
        self.systems().0.rules.spaces.forget(component, path);
    }

    /// Gives `save` the world with its enums.
    fn saving<T>(&mut self, save: impl FnOnce(&swathe::World) -> swathe::Result<T>) -> Result<T> {
        self.hire()?;
        self.note_views()?;
        if !self.enums.0.is_empty() {
            self.world.insert_resource(self.enums.clone());
        }
        let saved = save(&self.world);
        _ = self.world.remove_resource::<Enums>();
        Ok(saved?)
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
        let world = std::mem::take(&mut self.world);
        *self.lease.0.lock().expect("nothing panics while it is held") = Some(world);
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
        let (lease, lent, enums, systems) = Default::default();
        Ok(Self { world, lease, epoch: 0, lent, enums, threads, process: None, systems })
    }

    /// Edges, events and the holders of resources do not count.
    fn __len__(&self) -> usize {
        let tables = self.world.tables();
        let others = tables.filter(|table| table.components().any(lifetimes::is_no_agent));
        self.world.len() - others.map(|table| table.entities().len()).sum::<usize>()
    }

    /// The seed, the tick and its length.
    fn clock(&self) -> (u64, u64, f32) {
        let time = self.world.resource::<Time>().copied().unwrap_or_default();
        (self.world.resource::<Seed>().map_or(0, |state| state.seed), time.tick, time.dt)
    }

    fn set_seed(&mut self, seed: u64) {
        let state = self.world.resource::<Seed>().cloned().unwrap_or_default();
        self.world.insert_resource(Seed { seed, ..state });
    }

    /// The members of an enum field, which are `names` unless it has some already.
    fn members(&mut self, field: String, names: Option<Vec<String>>) -> Option<Vec<String>> {
        match names {
            Some(names) => Some(self.enums.0.entry(field).or_insert(names).clone()),
            None => self.enums.0.get(&field).cloned(),
        }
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

    /// Skips the dead.
    fn despawn(&mut self, ids: &[u8]) -> Result {
        let world = self.movable()?;
        let ended = common::despawn(world, &entities(ids));
        lifetimes::cut_loose_edges(world)?;
        Ok(ended?)
    }

    fn check_alive(&self, ids: &[u8]) -> Result {
        self.living(ids).map(drop)
    }

    fn insert(&mut self, ids: &[u8], components: Vec<Given>) -> Result {
        let all = self.living(ids)?;
        components.iter().for_each(|given| self.written(&given.0, None));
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
        self.written(component, Some(path));
        columns::write(&mut self.world, &entities(ids), component, path, array)
    }

    /// The length of each chunk.
    fn lengths(&mut self, rows: Rows) -> Result<Vec<usize>> {
        rows.lengths(&mut self.world)
    }

    fn gather<'py>(
        &mut self,
        py: Python<'py>,
        rows: Rows,
        component: Option<&str>,
        paths: Vec<String>,
    ) -> Result<Bound<'py, PyByteArray>> {
        rows.gather(py, &mut self.world, component, &paths)
    }

    fn scatter(&mut self, rows: Rows, component: &str, paths: Vec<String>, array: &[u8]) -> Result {
        paths.iter().for_each(|path| self.written(component, Some(path)));
        rows.scatter(&mut self.world, component, &paths, array)
    }

    fn layers(&self) -> Vec<&str> {
        layers::names(&self.world)
    }

    /// Its kind and its shape.
    fn describe_layer(&self, name: &str) -> Result<(&str, Vec<u64>)> {
        layers::get(&self.world, name).map(|layer| (&*layer.kind, layer.shape.clone()))
    }

    fn read_layer<'py>(&self, py: Python<'py>, name: &str) -> Result<Bound<'py, PyByteArray>> {
        Ok(layers::get(&self.world, name)?.to_bytes(py)?)
    }

    fn write_layer(&mut self, name: &str, kind: String, shape: Vec<u64>, array: &[u8]) -> Result {
        layers::set(&mut self.world, name, kind, shape, array)
    }

    fn remove_layer(&mut self, name: &str) -> Result {
        layers::remove(&mut self.world, name)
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

    /// The length of each chunk, with the place of a component there. They last as the lease does.
    fn lend(&mut self, rows: Rows, component: String) -> Result<(Lease, Vec<(usize, u64)>)> {
        let mut all = Vec::new();
        rows.visit(&mut self.world, Some(&component), |chunk| {
            let written = chunk.columns().flatten().filter(|column| column.write);
            all.extend(written.map(|column| (chunk.entities().len(), place(&column, 0))));
            Ok(())
        })?;
        self.lent.insert(component);
        Ok((Lease(self.lease.0.clone()), all))
    }

    /// Makes all the changes that the rule asks for but the deaths, and returns the ids of those.
    fn run_rule(
        &mut self,
        py: Python,
        rule: &Rule,
        arguments: Vec<u64>,
    ) -> Result<(Option<Raised>, Vec<u8>)> {
        self.hire()?;
        self.note_views()?;
        py.detach(|| {
            let (epoch, (systems, world)) = (self.epoch, self.systems());
            let all = match systems.rules.run(world, rule, arguments, epoch)? {
                Ok(all) => all,
                Err(raised) => return Ok((Some(raised), Vec::new())),
            };
            let mut deaths = Vec::new();
            if all.iter().any(|changes| !(changes.births.is_empty() && changes.edits.is_empty())) {
                self.movable()?;
                let (systems, world) = self.systems();
                deaths = rules::commit(world, &mut systems.rules.spaces, rule, &all)?;
            }
            deaths.extend(all.iter().flat_map(|changes| &changes.deaths));
            Ok((None, columns::ids(deaths)))
        })
    }

    /// Fails if a space of a rule has an entity outside it, a cell over its capacity, or an edge twice.
    fn check_spaces(&mut self, rule: &Rule) -> Result {
        self.note_views()?;
        let (epoch, (systems, world)) = (self.epoch, self.systems());
        systems.rules.check(world, rule, epoch)
    }

    fn run_ready(&mut self, py: Python, name: &str) -> Result {
        self.writable()?;
        py.detach(|| {
            let (Systems { ready, .. }, world) = self.systems();
            if !ready.contains_key(name) {
                ready.insert(
                    name.into(),
                    Schedule::new().untimed().add(swathe_sim::systems_named(name)?),
                );
            }
            let ran = ready.get_mut(name).expect("it was added").run(world);
            lifetimes::cut_loose_edges(world)?;
            Ok(ran?)
        })
    }

    fn end_tick(&mut self) -> Result {
        let (systems, world) = self.systems();
        systems.clock.run(world)?;
        let (past, due) = lifetimes::events(world)?;
        if past.is_empty() && due.is_empty() {
            return Ok(());
        }
        lifetimes::turn_over(self.movable()?, &past, &due)
    }

    fn spawn_scene(&mut self, toml: &str) -> Result {
        let seed = self.world.resource::<Seed>().map_or(0, |state| state.seed);
        let scene = Scene::parse_for_run(Scene::text(toml.as_bytes())?, &self.world, seed)?;
        Ok(self.writable()?.spawn_scene(&scene).map(drop)?)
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
        self.note_views()?;
        Ok(Snapshot(self.world.snapshot()?, self.enums.clone()))
    }

    fn restore(&mut self, snapshot: &Snapshot) -> Result {
        let Snapshot(state, enums) = snapshot;
        let differs = |(field, names): &(&String, _)| {
            self.enums.0.get(*field).is_some_and(|own| own != *names)
        };
        if let Some((field, _)) = enums.0.iter().find(differs) {
            return Err(bad(format!("in that snapshot, the enum of {field} has other members")));
        }
        self.writable()?.restore(state)?;
        self.enums.0.extend(enums.0.clone());
        Ok(())
    }

    fn hash(&mut self) -> Result<u64> {
        self.hire()?;
        self.note_views()?;
        Ok(self.world.hash()?)
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.saving(swathe::World::save)
    }

    fn save_file(&mut self, path: PathBuf) -> Result {
        self.saving(|world| world.save_file(path))
    }

    /// Each change is a component, one of its paths or else none, and the new name or else none.
    fn load(
        &mut self,
        bytes: &[u8],
        changes: Vec<(String, Option<String>, Option<String>)>,
    ) -> Result {
        let first =
            if changes.is_empty() { Migrations::new() } else { Migrations::new().revision(1) };
        let migrations = changes.iter().fold(first, |all, change| match change {
            (name, Some(old), Some(new)) => all.rename_field(name, old, new),
            (name, Some(old), None) => all.discard_field(name, old),
            (name, None, Some(new)) => all.rename(name, new),
            (name, None, None) => all.discard(name),
        });
        let world = self.writable()?;
        world.set_migrations(migrations);
        let loaded = world.load(bytes);
        world.set_migrations(Migrations::new());
        loaded?;
        let mut saved = world.remove_resource::<Enums>().unwrap_or_default().0;
        for (name, path, _) in &changes {
            let is_changed = |(component, field): (&str, &str)| {
                component == name && path.as_ref().is_none_or(|path| path == field)
            };
            saved.retain(|field, _| !field.rsplit_once('.').is_some_and(is_changed));
        }
        saved.into_iter().for_each(|(field, names)| _ = self.members(field, Some(names)));
        Ok(())
    }
}
