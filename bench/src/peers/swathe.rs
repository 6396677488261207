//! Swathe, twice: with every component split, and with none. The two differ in one attribute, and
//! in that only the split one uses the ready boids and sparse storage.

use std::any::{Any, TypeId};
use std::hint::black_box;
use std::sync::LazyLock;

use swathe::prelude::*;
use swathe::query::Version;
use swathe_sim::boids::Flock;
use swathe_sim::motion;
use swathe_sim::transform::{self, GlobalTransform, Transform};
use swathe_sim::visibility::{self, Batches, Model, Viewpoint};

use super::{Parallelism, Peer, Persist, Scenery, Step, THREADS};
use crate::components::{
    Acceleration, Body, Component, Health, Position, Rotation, Tracked, Velocity,
};
use crate::kernels::{DT, Kernel, TURN, consume, dispatch};
use crate::{boids, scenery};

macro_rules! peer {
    ($module:ident, $flock:ident, $split:literal $(, $layout:meta)?) => {
        pub mod $module {
            use super::*;

            #[derive(swathe::Component, Clone, Copy)]
            $(#[$layout])?
            pub struct Stored<C: Component>(pub C);

            #[inline(always)]
            fn stored((position, velocity, acceleration, life): Body) -> impl Bundle {
                (Stored(position), Stored(velocity), Stored(acceleration), Stored(life))
            }

            pub struct Swathe(pub World);

            impl Peer for Swathe {
                type Id = Entity;

                fn new() -> Self {
                    let mut world = World::new();
                    world.set_executor(Executor::serial());
                    Self(world)
                }

                #[inline]
                fn spawn(&mut self, body: Body) -> Entity {
                    self.0.spawn(stored(body))
                }

                fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
                    self.0.spawn_batch(bodies.map(stored));
                }

                #[inline]
                fn despawn(&mut self, id: Entity) -> Option<()> {
                    self.0.despawn(id).unwrap();
                    Some(())
                }

                #[inline]
                fn insert<C: Component>(&mut self, id: Entity, component: C) {
                    let any: &dyn Any = &component;
                    match (any.downcast_ref::<Rotation>(), any.downcast_ref(), any.downcast_ref()) {
                        (Some(rotation), ..) if $split => self.0.insert(id, Spin(rotation.value.into())),
                        (_, Some(&health), _) if $split => self.0.insert(id, Status(health)),
                        (.., Some(&tracked)) => self.0.insert(id, Watched(tracked)),
                        _ => self.0.insert(id, Stored(component)),
                    }
                    .unwrap();
                }

                #[inline]
                fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
                    match $split && TypeId::of::<C>() == TypeId::of::<Health>() {
                        true => _ = self.0.remove::<Status>(id).unwrap(),
                        false => _ = self.0.remove::<Stored<C>>(id).unwrap(),
                    }
                    Some(())
                }

                fn inspect<C: Component>(&mut self, mut visit: impl FnMut(&C)) {
                    self.0.query::<&Stored<C>>().for_each(|stored| visit(&stored.0));
                    self.0.query::<&Spin>().for_each(|spin| {
                        let rotation = Rotation { value: spin.0.into() };
                        <dyn Any>::downcast_ref(&rotation).map(&mut visit);
                    });
                    self.0.query::<&Status>().for_each(|status| _ = <dyn Any>::downcast_ref(&status.0).map(&mut visit));
                    inspect_ready_boids(&mut self.0, visit);
                }

                fn read_positions(&mut self, ids: &[Entity]) -> u32 {
                    let query = self.0.query::<&Stored<Position>>();
                    ids.iter().fold(0, |sum, &id| consume(sum, query.get(id).unwrap().0.value))
                }

                fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
                    let mut query = self.0.query::<(&mut Stored<Position>, &mut Stored<Velocity>)>();
                    query.for_each(|(position, velocity)| visit(&mut position.0, &mut velocity.0));
                }

                fn flock(&mut self, flock: Flock, count: usize) -> Step<Self> {
                    $flock(self, flock, count)
                }

                fn query(&mut self, kernel: Kernel) -> Step<Self> {
                    self.schedule(&[kernel], Parallelism::Serial).unwrap()
                }

                /// Swathe has no setting that keeps a system on one thread, so it always uses both
                /// kinds of parallelism.
                fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
                    let systems = kernels.iter().map(|&kernel| match kernel {
                        Kernel::Spin if $split => plain_spin.into_systems(),
                        _ => dispatch!(kernel, system),
                    });
                    Some(scheduled(&mut self.0, systems.collect(), parallelism, |peer| &mut peer.0))
                }

                fn read_changed(&mut self) -> Option<Step<Self, u32>> {
                    let mut seen = Version::default();
                    Some(Box::new(move |peer| {
                        let (since, mut sum) = (std::mem::replace(&mut seen, peer.0.version()), 0);
                        let changed = peer.0.query_filtered::<&Watched, Changed<Watched>>();
                        changed.since(since).for_each(|watched| sum = consume(sum, watched.0.value));
                        sum
                    }))
                }

                #[inline]
                fn spawn_node(&mut self, position: Position, parent: Option<Entity>) -> Option<Entity> {
                    Some(match parent {
                        Some(parent) => self.0.spawn((Stored(position), ChildOf(parent))),
                        None => self.0.spawn(Stored(position)),
                    })
                }

                fn walk(&mut self, root: Entity) -> u32 {
                    let positions = self.0.query_ref::<&Stored<Position>>();
                    let found = positions.iter_many(self.0.related::<ChildOf>().descendants(root));
                    found.fold(0, |sum, position| consume(sum, position.0.value))
                }

                fn prefab(&mut self, body: Body, children: [Position; 3], count: usize) -> Option<Step<Self>> {
                    let mut prefab = Prefab::new(stored(body));
                    let root = prefab.root();
                    prefab.spawn_batch(children.map(|child| (Stored(child), ChildOf(root))));
                    Some(Box::new(move |peer| _ = peer.0.instantiate(&prefab, count).unwrap()))
                }

                fn disturb(&mut self) {
                    [Kernel::Gravity, Kernel::Integrate, Kernel::Age].into_iter().for_each(|kernel| self.query(kernel)(self));
                    self.0.query::<&mut Stored<Acceleration>>().for_each(|_| ());
                }

                fn persist(&mut self, operation: Persist) -> Option<Step<Self>> {
                    let (mut snapshot, bytes) = (self.0.snapshot().unwrap(), self.0.save().unwrap());
                    Some(Box::new(move |Self(world)| match operation {
                        Persist::Snapshot => world.snapshot_into(&mut snapshot).unwrap(),
                        Persist::Restore => world.restore(&snapshot).unwrap(),
                        Persist::Hash => _ = black_box(world.hash().unwrap()),
                        Persist::Save => _ = black_box(world.save().unwrap()),
                        Persist::Load => world.load(&bytes).unwrap(),
                    }))
                }

                fn cull(&mut self, count: usize) -> Option<Scenery<Self>> {
                    self.0.spawn_batch((0..count).map(|index| {
                        let (mesh, material) = scenery::look(index);
                        (placed(index, 100.0), Model::new(mesh, material, scenery::RADIUS))
                    }));
                    self.0.insert_resource(Viewpoint::new(scenery::camera(), glam::Vec3::ZERO));
                    self.0.insert_resource(Batches::default());
                    let systems = vec![transform::systems(), visibility::batch()];
                    $split.then(|| Scenery {
                        drift: |peer: &mut Self| drift(&mut peer.0),
                        work: scheduled(&mut self.0, systems, Parallelism::Serial, |peer: &mut Self| &mut peer.0),
                        digest: |peer| digest_batches(&peer.0),
                    })
                }

                fn propagate(&mut self, count: usize, deep: bool) -> Option<Scenery<Self>> {
                    let mut ids = Vec::new();
                    for index in 0..count {
                        ids.push(match scenery::parent(index, deep) {
                            Some(parent) => self.0.spawn((placed(index, 1.0), ChildOf(ids[parent]))),
                            None => self.0.spawn(placed(index, 1.0)),
                        });
                    }
                    $split.then(|| Scenery {
                        drift: |peer: &mut Self| drift(&mut peer.0),
                        work: scheduled(&mut self.0, vec![transform::systems()], Parallelism::Serial, |peer: &mut Self| &mut peer.0),
                        digest: |peer| {
                            let globals = peer.0.query::<&GlobalTransform>();
                            scenery::digest(globals.iter().map(|global| columns(global.affine())))
                        },
                    })
                }

                fn spawn_deferred(&mut self, bodies: impl Iterator<Item = Body>, ids: &mut Vec<Entity>) -> Option<()> {
                    self.0.defer(|_, commands| ids.extend(bodies.map(|body| commands.spawn(stored(body)))));
                    Some(())
                }

                fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
                    self.0.defer(|_, commands| ids.iter().for_each(|&id| commands.despawn(id)));
                    Some(())
                }
            }
        }
    };
}

macro_rules! system {
    ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
        #[kernel]
        fn body($($w: &mut Stored<$W>),+ $(, $r: &Stored<$R>)*) {
            $f($(&mut $w.0),+ $(, &$r.0)*);
        }
        body.into_systems()
    }};
}

/// A `Quat` is one SSE register, which cannot be split. The manual says to use `Rot3`.
#[derive(swathe::Component, Clone, Copy)]
#[component(split)]
struct Spin(Rot3);

/// The manual says to make data that comes and goes sparse.
#[derive(swathe::Component, Clone, Copy)]
#[component(sparse)]
struct Status(Health);

/// Exact changes are opt-in.
#[derive(swathe::Component, Clone, Copy, PartialEq)]
#[component(tracked)]
struct Watched(Tracked);

#[kernel]
fn plain_spin(spin: &mut Spin) {
    spin.0 *= Rot3::from(TURN);
}

/// Setting `SWATHE_UNFUSED` shows what fusion gains.
fn scheduled<P: 'static>(
    world: &mut World,
    systems: Vec<Systems>,
    parallelism: Parallelism,
    world_of: fn(&mut P) -> &mut World,
) -> Step<P> {
    static POOL: LazyLock<Executor> = LazyLock::new(|| Executor::with_threads(THREADS).unwrap());
    if parallelism != Parallelism::Serial {
        world.set_executor(POOL.clone());
    }
    let mut schedule =
        Schedule::new().add(systems).fusion(std::env::var_os("SWATHE_UNFUSED").is_none());
    Box::new(move |peer| schedule.run(world_of(peer)).unwrap())
}

fn placed(index: usize, reach: f32) -> (Transform, GlobalTransform) {
    let (translation, rotation, scale) = scenery::pose(index, reach);
    (Transform { translation, rotation: rotation.into(), scale }, GlobalTransform::default())
}

fn drift(world: &mut World) {
    world.query::<&mut Transform>().for_each(|local| local.translation += scenery::DRIFT);
}

fn columns(Affine { x_axis, y_axis, z_axis, translation }: Affine) -> [Vec3; 4] {
    [x_axis, y_axis, z_axis, translation]
}

fn digest_batches(world: &World) -> u64 {
    let batches: Vec<_> = world.resource::<Batches>().unwrap().iter().collect();
    scenery::digest(
        batches
            .iter()
            .flat_map(|batch| batch.instances())
            .map(|instance| columns(instance.matrix())),
    )
}

peer!(split, ready_boids, true, component(split));
peer!(whole, whole_boids, false);

fn ready_boids(peer: &mut split::Swathe, flock: Flock, count: usize) -> Step<split::Swathe> {
    peer.0.spawn_batch(flock.scatter(count, boids::SEED));
    peer.0.insert_resource(flock);
    peer.0.insert_resource(Time::fixed(60));
    scheduled(&mut peer.0, vec![swathe_sim::boids::systems()], Parallelism::Serial, |peer| {
        &mut peer.0
    })
}

/// Shows each ready boid as the [`Body`] that the other peers keep for it.
fn inspect_ready_boids<C: Component>(world: &mut World, mut visit: impl FnMut(&C)) {
    world.query::<(&motion::Position, &motion::Velocity)>().for_each(|(position, velocity)| {
        let body = crate::components::body(position.0, velocity.0, Vec3::ZERO, 0.0);
        let parts: [&dyn Any; 4] = [&body.0, &body.1, &body.2, &body.3];
        parts.into_iter().filter_map(<dyn Any>::downcast_ref).for_each(&mut visit);
    });
}

fn whole_boids(peer: &mut whole::Swathe, flock: Flock, count: usize) -> Step<whole::Swathe> {
    use whole::Stored;
    peer.spawn_batch(boids::bodies(flock, count));
    let mut grid = boids::grid(flock);
    Box::new(move |peer| {
        let query = peer.0.query::<(&Stored<Position>, &Stored<Velocity>)>();
        let points = query.iter().map(|(position, velocity)| (position.0.value, velocity.0.value));
        grid.rebuild(&Executor::serial(), points);
        let steering = flock.steer_all(&grid, &Executor::serial());
        let mut steering = steering.iter();
        peer.each_mover(|position, velocity| {
            flock.fly(&mut position.value, &mut velocity.value, *steering.next().unwrap(), DT);
        });
    })
}
