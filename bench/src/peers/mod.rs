//! The libraries under test. To add one, implement [`Peer`] in a new module and list it in [`all`].

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
pub mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
#[cfg(feature = "legion")]
mod legion;
mod objects;
#[cfg(feature = "shipyard")]
mod shipyard;
#[cfg(feature = "sparsey")]
mod sparsey;
mod swathe;
mod vec;

use swathe_sim::boids::Flock;

use crate::components::*;
use crate::kernels::Kernel;
use crate::workloads::Contestant;

pub fn all() -> Vec<Contestant> {
    vec![
        Contestant::new::<swathe::split::Swathe>("swathe"),
        Contestant::new::<swathe::whole::Swathe>("swathe_whole"),
        Contestant::library("swathe_lanes"),
        Contestant::library("swathe_closure"),
        Contestant::library("swathe_for"),
        Contestant::new::<vec::Tables>("vec"),
        Contestant::new::<objects::Objects>("objects"),
        #[cfg(feature = "bevy")]
        Contestant::new::<bevy::Bevy<{ bevy::FOR_EACH }>>("bevy"),
        #[cfg(feature = "bevy")]
        Contestant::new::<bevy::Bevy<{ bevy::SLICES }>>("bevy_slices").iteration_only(),
        #[cfg(feature = "bevy")]
        Contestant::new::<bevy::Bevy<{ bevy::UNTRACKED }>>("bevy_untracked").iteration_only(),
        #[cfg(feature = "hecs")]
        Contestant::new::<hecs::Hecs>("hecs"),
        #[cfg(feature = "hecs")]
        Contestant::library("hecs_inline"),
        #[cfg(feature = "flecs")]
        Contestant::new::<flecs::Flecs>("flecs"),
        #[cfg(feature = "shipyard")]
        Contestant::new::<shipyard::Shipyard>("shipyard"),
        #[cfg(feature = "legion")]
        Contestant::new::<legion::Legion>("legion"),
        #[cfg(feature = "sparsey")]
        Contestant::new::<sparsey::Sparsey>("sparsey"),
        #[cfg(feature = "rapier")]
        Contestant::library("rapier"),
        #[cfg(feature = "pathfinding")]
        Contestant::library("pathfinding"),
    ]
}

/// Prepared work (a cached query, a built schedule) that can be run many times.
pub type Step<P, Output = ()> = Box<dyn FnMut(&mut P) -> Output>;

/// Only `work` is timed.
pub struct Scenery<P> {
    /// Moves everything by [`DRIFT`](crate::scenery::DRIFT).
    pub drift: fn(&mut P),
    pub work: Step<P>,
    /// A [`digest`](crate::scenery::digest) of the result.
    pub digest: fn(&mut P) -> u64,
}

/// The size of every thread pool.
pub const THREADS: usize = 2;

/// What a schedule may spread over [`THREADS`] threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Parallelism {
    /// Nothing: all runs on the calling thread.
    Serial,
    /// Systems that do not conflict.
    Systems,
    /// The entities within each system, and whole systems too if the peer can.
    Entities,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Persist {
    /// Copies the world over an older copy.
    Snapshot,
    /// Puts back the state that the world had when this was prepared.
    Restore,
    Hash,
    /// Writes the world to new memory.
    Save,
    /// Replaces the world by one from the bytes that it had when this was prepared.
    Load,
}

/// One world of one library. `None` from a method means that the library has no such feature.
pub trait Peer: Sized + 'static {
    type Id: Copy;

    fn new() -> Self;

    /// Announces a component that is not part of [`Body`], before it is first inserted.
    fn register<C: Component>(&mut self) {}

    fn spawn(&mut self, body: Body) -> Self::Id;

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone);

    /// Spawns `body` with one tag for each set bit of `mask`.
    fn spawn_tagged(&mut self, body: Body, mask: usize) {
        let id = self.spawn(body);
        let mut bits = (0..).map(|bit| mask >> bit & 1 == 1);
        macro_rules! insert_tags {
            ($($tag:ty),+) => {$(
                if bits.next() == Some(true) {
                    self.register::<$tag>();
                    self.insert(id, <$tag>::default());
                }
            )+};
        }
        with_tags!(insert_tags);
    }

    fn despawn(&mut self, id: Self::Id) -> Option<()>;

    fn insert<C: Component>(&mut self, id: Self::Id, component: C);

    fn remove<C: Component>(&mut self, id: Self::Id) -> Option<()>;

    /// Calls `visit` on every `C`, in any order. Never timed.
    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C));

    /// Looks up each entity's position and folds them with [`consume`](crate::kernels::consume).
    fn read_positions(&mut self, ids: &[Self::Id]) -> u32;

    /// Runs `kernel` over all matching entities, without a scheduler.
    fn query(&mut self, kernel: Kernel) -> Step<Self>;

    /// Calls `visit` on every entity, in the order of spawning.
    fn each_mover(&mut self, visit: impl FnMut(&mut Position, &mut Velocity));

    /// Spawns `count` boids, and returns one tick of flocking.
    fn flock(&mut self, flock: Flock, count: usize) -> Step<Self> {
        crate::boids::with_grid(self, flock, count)
    }

    /// Runs one system for each of `kernels`. By default, as plain calls in order.
    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        let steps = kernels.iter().map(|&kernel| self.query(kernel)).collect();
        (parallelism == Parallelism::Serial).then(|| in_order(steps))
    }

    /// Reads and writes the bytes of a frame once, with next to no arithmetic.
    fn touch_every_byte(&mut self) -> Option<Step<Self>> {
        None
    }

    /// Folds, with [`consume`](crate::kernels::consume), each [`Tracked`] that changed since the
    /// last run.
    fn read_changed(&mut self) -> Option<Step<Self, u32>> {
        None
    }

    /// Overwrites an entity's [`Tracked`] so that [`Peer::read_changed`] sees it. Never timed.
    fn change(&mut self, id: Self::Id, tracked: Tracked) {
        self.insert(id, tracked);
    }

    /// Spawns an entity with a position alone, as a child of `parent`.
    fn spawn_node(&mut self, _position: Position, _parent: Option<Self::Id>) -> Option<Self::Id> {
        None
    }

    /// Folds, with [`consume`](crate::kernels::consume), the position of each descendant.
    fn walk(&mut self, _root: Self::Id) -> u32 {
        0
    }

    /// Prepares a template: a body with a child for each position. The step spawns `count` of them.
    fn prefab(
        &mut self,
        _body: Body,
        _children: [Position; 3],
        _count: usize,
    ) -> Option<Step<Self>> {
        None
    }

    /// Changes the components, and makes all count as written. Never timed.
    fn disturb(&mut self) {
        [Kernel::Gravity, Kernel::Integrate, Kernel::Age]
            .into_iter()
            .for_each(|kernel| self.query(kernel)(self));
    }

    /// Prepares one of the operations on a whole world.
    fn persist(&mut self, _operation: Persist) -> Option<Step<Self>> {
        None
    }

    /// Spawns `count` things to draw. The work is to make their matrices, cull them and pack those that are seen.
    fn cull(&mut self, _count: usize) -> Option<Scenery<Self>> {
        None
    }

    /// Spawns a forest of `count` transforms. The work is to find their matrices in the world.
    fn propagate(&mut self, _count: usize, _deep: bool) -> Option<Scenery<Self>> {
        None
    }

    /// Queues a spawn for each body, pushing its id on `ids`, then applies the queue.
    fn spawn_deferred(
        &mut self,
        _bodies: impl Iterator<Item = Body>,
        _ids: &mut Vec<Self::Id>,
    ) -> Option<()> {
        None
    }

    /// Queues a despawn for each id, then applies the queue.
    fn despawn_deferred(&mut self, _ids: &[Self::Id]) -> Option<()> {
        None
    }
}

fn in_order<P: Peer>(mut steps: Vec<Step<P>>) -> Step<P> {
    Box::new(move |peer| steps.iter_mut().for_each(|step| step(peer)))
}
