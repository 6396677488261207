//! What is measured. Each workload is written once, against [`Peer`], and builds its own world.

use std::hint::black_box;

use glam::Vec3;
use swathe_sim::boids::Flock;

use crate::components::*;
use crate::harness::{Sample, Stopwatch, heap_bytes};
use crate::kernels::Kernel;
use crate::peers::{Parallelism, Peer, Persist, Scenery, Step};
use crate::ready;

/// Measures the peer with a name, at a size.
pub type ByName = fn(&str, usize) -> Option<Sample>;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub sizes: &'static [usize],
    pub unit: &'static str,
    task: Task,
}

#[derive(Clone, Copy)]
enum Task {
    Spawn,
    SpawnBatch,
    Despawn,
    AddRemove,
    Commands,
    RandomGet,
    Changed,
    Hierarchy,
    Prefab,
    Persist(Persist),
    Cull,
    Propagate { deep: bool },
    Memory,
    Iterate(Kernel, fn(usize) -> Body),
    Aim,
    Boids,
    Fragmented { archetypes: usize },
    Frame(Parallelism),
    FrameLimit,
    TinySystems(Parallelism),
    Ready(ByName),
}

pub fn all() -> Vec<Workload> {
    let rule = |&(name, sample)| Workload {
        name,
        sizes: if name == "gameplay_home" { &[10_000, 100_000, 1_000_000] } else { &[10_000] },
        unit: "ns/entity",
        task: Task::Ready(sample),
    };
    crate::gameplay::WORKLOADS.iter().map(rule).chain(WORKLOADS.iter().copied()).collect()
}

const WORKLOADS: &[Workload] = {
    use {Kernel::*, Parallelism::*};
    const ALL: &[usize] = &[10_000, 100_000, 1_000_000];
    const NS: &str = "ns/entity";
    const fn new(
        name: &'static str,
        sizes: &'static [usize],
        unit: &'static str,
        task: Task,
    ) -> Workload {
        Workload { name, sizes, unit, task }
    }
    &[
        new("integrate", ALL, NS, Task::Iterate(Integrate, fast_body)),
        new("steer", ALL, NS, Task::Iterate(Steer, fast_body)),
        new("steer_mixed", ALL, NS, Task::Iterate(Steer, mixed_body)),
        new("one_field", ALL, NS, Task::Iterate(Gravity, fast_body)),
        new("aim", ALL, NS, Task::Aim),
        new("fragmented_26", &[520], NS, Task::Fragmented { archetypes: 26 }),
        new("fragmented_1000", &[100_000], NS, Task::Fragmented { archetypes: 1000 }),
        new("boids", &[10_000, 100_000], NS, Task::Boids),
        new("frame_1t", ALL, NS, Task::Frame(Serial)),
        new("frame_2t_systems", ALL, NS, Task::Frame(Systems)),
        new("frame_2t_entities", ALL, NS, Task::Frame(Entities)),
        new("frame_limit", ALL, NS, Task::FrameLimit),
        new("schedule_1t", &[100], "ns/system", Task::TinySystems(Serial)),
        new("schedule_2t", &[100], "ns/system", Task::TinySystems(Systems)),
        new("spawn", ALL, NS, Task::Spawn),
        new("spawn_batch", ALL, NS, Task::SpawnBatch),
        new("despawn", ALL, NS, Task::Despawn),
        new("add_remove", &[10_000, 100_000], "ns/pair", Task::AddRemove),
        new("commands", &[10_000], "ns/pair", Task::Commands),
        new("random_get", ALL, NS, Task::RandomGet),
        new("changed", ALL, NS, Task::Changed),
        new("hierarchy", &[10_000, 100_000], NS, Task::Hierarchy),
        new("prefab", &[10_000, 100_000], NS, Task::Prefab),
        new("snapshot", &[100_000], NS, Task::Persist(Persist::Snapshot)),
        new("restore", &[100_000], NS, Task::Persist(Persist::Restore)),
        new("hash", &[100_000], NS, Task::Persist(Persist::Hash)),
        new("save", &[100_000], NS, Task::Persist(Persist::Save)),
        new("load", &[100_000], NS, Task::Persist(Persist::Load)),
        new("cull", &[100_000], NS, Task::Cull),
        new("propagate_wide", &[100_000], NS, Task::Propagate { deep: false }),
        new("propagate_deep", &[100_000], NS, Task::Propagate { deep: true }),
        new("particles", &[100_000, 1_000_000], NS, Task::Ready(ready::particles::sample)),
        new("collide", &[10_000, 100_000], NS, Task::Ready(ready::collide::sample)),
        new("paths", &[190], "ns/path", Task::Ready(ready::paths::paris)),
        new("paths_town", &[250_000], "ns/cell", Task::Ready(ready::paths::town)),
        new("animate", &[1000], "ns/character", Task::Ready(ready::animate::sample)),
        new("memory", ALL, "bytes/entity", Task::Memory),
    ]
};

/// A [`Peer`] with its type erased.
pub struct Contestant {
    pub name: &'static str,
    sample: fn(Task, usize) -> Option<Sample>,
    iteration_only: bool,
}

impl Contestant {
    pub fn new<P: Peer>(name: &'static str) -> Self {
        Self { name, sample: sample::<P>, iteration_only: false }
    }

    /// One that takes part only in the workloads that know it by its name.
    pub fn library(name: &'static str) -> Self {
        Self { name, sample: |_, _| None, iteration_only: false }
    }

    /// Marks a variant that differs from another contestant only in how it iterates.
    #[allow(dead_code, reason = "only some peers have variants")]
    pub fn iteration_only(self) -> Self {
        Self { iteration_only: true, ..self }
    }

    /// Measures `workload` once, or returns `None` if this contestant sits it out.
    pub fn sample(&self, workload: &Workload, n: usize) -> Option<Sample> {
        if let Task::Ready(sample) = workload.task {
            return sample(self.name, n);
        }
        let iterates = matches!(
            workload.task,
            Task::Iterate(..) | Task::Aim | Task::Fragmented { .. } | Task::Frame(_)
        );
        (iterates || !self.iteration_only).then(|| (self.sample)(workload.task, n))?
    }
}

// How many entities (or systems) one sample covers. Fixed, so that all peers end in the same state.
const QUERY_WORK: usize = 10_000_000;
const LOOKUP_WORK: usize = 1_000_000;
const FRAME_WORK: usize = 3_000_000;
const BOID_WORK: usize = 1_000_000;
const STRUCTURAL_WORK: usize = 100_000;
const SYSTEM_WORK: usize = 20_000;

fn sample<P: Peer>(task: Task, n: usize) -> Option<Sample> {
    match task {
        Task::Spawn => spawning(n, |peer: &mut P| {
            for index in 0..n {
                black_box(peer.spawn(cheap_body(index)));
            }
        }),
        Task::SpawnBatch => spawning(n, |peer: &mut P| peer.spawn_batch((0..n).map(cheap_body))),
        Task::Despawn => despawn::<P>(n),
        Task::AddRemove => add_remove::<P>(n),
        Task::Commands => commands::<P>(n),
        Task::RandomGet => random_get::<P>(n),
        Task::Changed => changed::<P>(n),
        Task::Hierarchy => hierarchy::<P>(n),
        Task::Prefab => prefab::<P>(n),
        Task::Persist(operation) => persist::<P>(n, operation),
        Task::Cull => scenery(n, |peer: &mut P| peer.cull(n)),
        Task::Propagate { deep } => scenery(n, |peer: &mut P| peer.propagate(n, deep)),
        Task::Memory => memory::<P>(n),
        Task::Ready(_) => None,
        Task::Iterate(kernel, body) => {
            let mut peer = P::new();
            peer.spawn_batch((0..n).map(body));
            let step = peer.query(kernel);
            repeat(&mut peer, step, n, QUERY_WORK)
        }
        Task::Aim => {
            let (mut peer, _) = world_with::<P, _>(n, bot);
            let step = peer.query(Kernel::Aim);
            repeat(&mut peer, step, n, QUERY_WORK)
        }
        Task::Fragmented { archetypes } => {
            let mut peer = P::new();
            (0..n).for_each(|index| peer.spawn_tagged(fast_body(index), index % archetypes));
            let step = peer.query(Kernel::Integrate);
            repeat(&mut peer, step, n, QUERY_WORK)
        }
        Task::Boids => {
            let mut peer = P::new();
            let step = peer.flock(Flock::new(n), n);
            repeat(&mut peer, step, n, BOID_WORK)
        }
        Task::Frame(parallelism) => {
            let (mut peer, _) = world_with::<P, _>(n, |_| Rotation::default());
            let step = peer.schedule(&Kernel::FRAME, parallelism)?;
            repeat(&mut peer, step, n, FRAME_WORK)
        }
        Task::FrameLimit => {
            P::new().touch_every_byte().map(drop)?;
            let (mut peer, _) = world_with::<P, _>(n, |_| Rotation::default());
            let step = peer.touch_every_byte()?;
            repeat(&mut peer, step, n, FRAME_WORK)
        }
        Task::TinySystems(parallelism) => {
            let (mut peer, _) = world::<P>(1);
            let step = peer.schedule(&vec![Kernel::Age; n], parallelism)?;
            repeat(&mut peer, step, n, SYSTEM_WORK)
        }
    }
}

/// Times `step`, which covers `n` units of `work`, after one run to warm up.
fn repeat<P: Peer>(peer: &mut P, mut step: Step<P>, n: usize, work: usize) -> Option<Sample> {
    step(peer);
    let steps = work.div_ceil(n);
    let mut watch = Stopwatch::default();
    watch.time(steps * n, || (0..steps).for_each(|_| black_box(&mut step)(peer)));
    Some(watch.sample(checksum(peer)))
}

/// Times `spawn` on new worlds, so growing the storage is part of the cost.
fn spawning<P: Peer>(n: usize, spawn: impl Fn(&mut P)) -> Option<Sample> {
    let (mut watch, mut sum) = (Stopwatch::default(), 0);
    for _ in 0..STRUCTURAL_WORK.div_ceil(n) {
        let mut peer = P::new();
        watch.time(n, || spawn(&mut peer));
        sum = checksum(&mut peer);
    }
    Some(watch.sample(sum))
}

/// Despawns in shuffled order, sparing one entity for the checksum to find.
fn despawn<P: Peer>(n: usize) -> Option<Sample> {
    let (mut watch, mut sum) = (Stopwatch::default(), 0);
    for _ in 0..STRUCTURAL_WORK.div_ceil(n) {
        let (mut peer, mut ids) = world::<P>(n + 1);
        shuffle(&mut ids);
        watch.time(n, || ids[..n].iter().try_for_each(|&id| peer.despawn(id)))?;
        sum = checksum(&mut peer);
    }
    Some(watch.sample(sum))
}

/// Adds a component to every entity, then removes it from every entity, in spawn order.
fn add_remove<P: Peer>(n: usize) -> Option<Sample> {
    let (mut peer, ids) = world::<P>(n);
    peer.register::<Health>();
    warmed_up(STRUCTURAL_WORK.div_ceil(n), |watch| {
        watch.time(n, || ids.iter().for_each(|&id| peer.insert(id, Health { value: 1.0 })));
        let added = checksum(&mut peer);
        watch.time(0, || ids.iter().try_for_each(|&id| peer.remove::<Health>(id)))?;
        Some(mix(added) ^ checksum(&mut peer))
    })
}

/// Spawns through a command buffer, then despawns the same entities through it.
fn commands<P: Peer>(n: usize) -> Option<Sample> {
    let (mut peer, mut ids) = world::<P>(1);
    warmed_up(STRUCTURAL_WORK.div_ceil(n), |watch| {
        ids.clear();
        watch.time(n, || peer.spawn_deferred((0..n).map(cheap_body), &mut ids))?;
        let spawned = checksum(&mut peer);
        watch.time(0, || peer.despawn_deferred(&ids))?;
        Some(mix(spawned) ^ checksum(&mut peer))
    })
}

fn random_get<P: Peer>(n: usize) -> Option<Sample> {
    let (mut peer, mut ids) = world::<P>(n);
    shuffle(&mut ids);
    warmed_up(LOOKUP_WORK.div_ceil(n), |watch| {
        Some(watch.time(n, || peer.read_positions(black_box(&ids))).into())
    })
}

/// Finds the scattered 1% that changed. The time is per entity in the world, not per change.
fn changed<P: Peer>(n: usize) -> Option<Sample> {
    P::new().read_changed().map(drop)?;
    let (mut peer, mut ids) = world_with::<P, _>(n, |_| Tracked { value: Vec3::NEG_ONE });
    shuffle(&mut ids);
    let mut read = peer.read_changed()?;
    read(&mut peer);
    let mut serial = 0.0;
    warmed_up(QUERY_WORK.div_ceil(n), |watch| {
        for &id in &ids[..n / 100] {
            serial += 1.0;
            peer.change(id, Tracked { value: Vec3::splat(serial) });
        }
        Some(watch.time(n, || read(&mut peer)).into())
    })
}

/// Builds a tree with four children to a node, level by level, then walks it and despawns its root.
fn hierarchy<P: Peer>(n: usize) -> Option<Sample> {
    let (mut peer, mut ids) = world::<P>(1);
    warmed_up(STRUCTURAL_WORK.div_ceil(n), |watch| {
        ids.clear();
        let walked = watch.time(n, || {
            for index in 0..n {
                let parent = index.checked_sub(1).map(|index| ids[index / 4]);
                ids.push(peer.spawn_node(cheap_body(index).0, parent)?);
            }
            Some(peer.walk(ids[0]))
        })?;
        let built = checksum(&mut peer);
        watch.time(0, || peer.despawn(ids[0]))?;
        Some(mix(mix(walked.into()) ^ built) ^ checksum(&mut peer))
    })
}

/// Fills a new world with instances of a template of four entities.
fn prefab<P: Peer>(n: usize) -> Option<Sample> {
    let (mut watch, mut sum) = (Stopwatch::default(), 0);
    for _ in 0..STRUCTURAL_WORK.div_ceil(n) {
        let mut peer = P::new();
        let mut step =
            peer.prefab(fast_body(0), [1, 2, 3].map(|index| fast_body(index).0), n.div_ceil(4))?;
        watch.time(n, || step(&mut peer));
        sum = checksum(&mut peer);
    }
    Some(watch.sample(sum))
}

fn persist<P: Peer>(n: usize, operation: Persist) -> Option<Sample> {
    P::new().persist(operation).map(drop)?;
    let (mut peer, _) = world::<P>(n);
    let mut step = peer.persist(operation)?;
    warmed_up(LOOKUP_WORK.div_ceil(n), |watch| {
        peer.disturb();
        watch.time(n, || step(&mut peer));
        Some(0)
    })
    .map(|sample| Sample { checksum: checksum(&mut peer), ..sample })
}

fn scenery<P: Peer>(
    n: usize,
    prepare: impl FnOnce(&mut P) -> Option<Scenery<P>>,
) -> Option<Sample> {
    let mut peer = P::new();
    let Scenery { drift, mut work, digest } = prepare(&mut peer)?;
    let sample = warmed_up(FRAME_WORK.div_ceil(n), |watch| {
        drift(&mut peer);
        watch.time(n, || work(&mut peer));
        Some(0)
    });
    sample.map(|sample| Sample { checksum: digest(&mut peer), ..sample })
}

/// Heap held after spawning one by one, spare capacity included and the empty world excluded.
fn memory<P: Peer>(n: usize) -> Option<Sample> {
    let mut peer = P::new();
    let before = heap_bytes();
    for index in 0..n {
        peer.spawn(cheap_body(index));
    }
    let value = (heap_bytes() - before) / n as f64;
    Some(Sample { value, checksum: checksum(&mut peer) })
}

/// Runs `pass` once off the clock and `passes` times on it, and chains the checksums it returns.
fn warmed_up(passes: usize, mut pass: impl FnMut(&mut Stopwatch) -> Option<u64>) -> Option<Sample> {
    let mut sum = pass(&mut Stopwatch::default())?;
    let mut watch = Stopwatch::default();
    for _ in 0..passes {
        sum = mix(sum) ^ pass(&mut watch)?;
    }
    Some(watch.sample(sum))
}

fn world<P: Peer>(n: usize) -> (P, Vec<P::Id>) {
    let mut peer = P::new();
    let ids = (0..n).map(|index| peer.spawn(fast_body(index))).collect();
    (peer, ids)
}

fn world_with<P: Peer, C: Component>(n: usize, extra: impl Fn(usize) -> C) -> (P, Vec<P::Id>) {
    let mut peer = P::new();
    peer.register::<C>();
    let spawn = |index| {
        let id = peer.spawn(fast_body(index));
        peer.insert(id, extra(index));
        id
    };
    let ids = (0..n).map(spawn).collect();
    (peer, ids)
}

/// A hash of every bit of every component that a workload writes, whatever order they are kept in.
fn checksum<P: Peer>(peer: &mut P) -> u64 {
    fn column<P: Peer, C: Component>(peer: &mut P) -> u64 {
        let mut sum = 0u64;
        peer.inspect(|component: &C| sum = sum.wrapping_add(component.digest()));
        sum
    }
    let columns = [
        column::<P, Position>(peer),
        column::<P, Velocity>(peer),
        column::<P, Acceleration>(peer),
        column::<P, Life>(peer),
        column::<P, Rotation>(peer),
        column::<P, Bot>(peer),
        column::<P, Health>(peer),
    ];
    columns.into_iter().fold(0, |hash, column| mix(hash) ^ column)
}
