//! `bevy_ecs`, with table storage and three ways to iterate.

use bevy_ecs::prelude::{
    Changed, ChildOf, Children, Entity, IntoScheduleConfigs, Query, Schedule, World,
};
use bevy_ecs::schedule::{MultiThreadedExecutor, ScheduleConfigs, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use bevy_transform::components::{GlobalTransform, Transform};
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
    sync_simple_transforms,
};

use super::{Parallelism, Peer, Scenery, Step, THREADS};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch, over_slices};
use crate::scenery;

/// `iter_mut().for_each`, which stamps a change tick on each component it writes.
pub const FOR_EACH: u8 = 0;
/// `contiguous_iter_mut`, which stamps the ticks a column at a time.
pub const SLICES: u8 = 1;
/// `contiguous_iter_mut` with `bypass_change_detection`, which stamps none.
pub const UNTRACKED: u8 = 2;

pub struct Bevy<const STYLE: u8>(World);

/// Runs a kernel over a `Query` in the style `STYLE`, through the given pair of its methods.
macro_rules! run {
    ($query:expr, $items:ident, $slices:ident; $f:ident; $($w:ident),+; $($r:ident),*) => {
        if STYLE == FOR_EACH {
            $query.$items().for_each(|($(mut $w,)+ $($r,)*)| $f($(&mut $w),+ $(, $r)*));
        } else {
            $query.$slices().expect("table storage").for_each(|($(mut $w,)+ $($r,)*)| {
                $(let $w = if STYLE == SLICES { &mut *$w } else { $w.bypass_change_detection() };)+
                over_slices!($f, $($w),+ $(, $r)*);
            });
        }
    };
}

impl<const STYLE: u8> Bevy<STYLE> {
    fn system(kernel: Kernel, parallelism: Parallelism) -> ScheduleConfigs<ScheduleSystem> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {
                (move |mut query: Query<($(&mut $W,)+ $(&$R,)*)>| {
                    if parallelism == Parallelism::Entities {
                        run!(query, par_iter_mut, contiguous_par_iter_mut; $f; $($w),+; $($r),*);
                    } else {
                        run!(query, iter_mut, contiguous_iter_mut; $f; $($w),+; $($r),*);
                    }
                })
                .into_configs()
            };
        }
        dispatch!(kernel, system)
    }
}

impl<const STYLE: u8> Peer for Bevy<STYLE> {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> Entity {
        self.0.spawn(body).id()
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.0.spawn_batch(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.0.despawn(id);
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.0.entity_mut(id).insert(component);
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.0.entity_mut(id).remove::<C>();
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        self.0.query::<&C>().iter(&self.0).for_each(visit);
        // An app does this once a frame; without it the log of removals grows for ever.
        self.0.clear_trackers();
    }

    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        let mut state = self.0.query::<&Position>();
        let query = state.query(&self.0);
        ids.iter().fold(0, |sum, &id| consume(sum, query.get(id).unwrap().value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let mut state = self.0.query::<(&mut Position, &mut Velocity)>();
        let mut query = state.query_mut(&mut self.0);
        for (mut p, mut v) in query.contiguous_iter_mut().expect("table storage") {
            over_slices!(visit, p.bypass_change_detection(), v.bypass_change_detection());
        }
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let mut state = self.0.query::<($(&mut $W,)+ $(&$R,)*)>();
                Box::new(move |peer: &mut Self| {
                    let mut query = state.query_mut(&mut peer.0);
                    run!(query, iter_mut, contiguous_iter_mut; $f; $($w),+; $($r),*);
                })
            }};
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        let mut schedule = Schedule::default();
        if parallelism == Parallelism::Serial {
            schedule.set_executor(SingleThreadedExecutor::new());
        } else {
            ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
            schedule.set_executor(MultiThreadedExecutor::new());
        }
        // Bevy keeps no order unless told to, so chain the systems whose order matters.
        let mut chain: Option<ScheduleConfigs<ScheduleSystem>> = None;
        for &kernel in kernels {
            let system = Self::system(kernel, parallelism);
            if matches!(kernel, Kernel::Spin | Kernel::Age) {
                schedule.add_systems(system);
            } else if let Some(earlier) = chain {
                chain = Some((earlier, system).chain());
            } else {
                chain = Some(system);
            }
        }
        if let Some(chain) = chain {
            schedule.add_systems(chain);
        }
        Some(Box::new(move |peer| schedule.run(&mut peer.0)))
    }

    fn read_changed(&mut self) -> Option<Step<Self, u32>> {
        let mut state = self.0.query_filtered::<&Tracked, Changed<Tracked>>();
        Some(Box::new(move |peer| {
            let sum = state.iter(&peer.0).fold(0, |sum, tracked| consume(sum, tracked.value));
            peer.0.clear_trackers();
            sum
        }))
    }

    #[inline]
    fn spawn_node(&mut self, position: Position, parent: Option<Entity>) -> Option<Entity> {
        Some(match parent {
            Some(parent) => self.0.spawn((position, ChildOf(parent))).id(),
            None => self.0.spawn(position).id(),
        })
    }

    fn walk(&mut self, root: Entity) -> u32 {
        let (mut children, mut positions) =
            (self.0.query::<&Children>(), self.0.query::<&Position>());
        let (children, positions) = (children.query(&self.0), positions.query(&self.0));
        children
            .iter_descendants(root)
            .fold(0, |sum, id| consume(sum, positions.get(id).unwrap().value))
    }

    /// A prefab is code here, which spawns bundles.
    fn prefab(&mut self, body: Body, children: [Position; 3], count: usize) -> Option<Step<Self>> {
        Some(Box::new(move |peer| {
            let roots: Vec<_> = peer.0.spawn_batch((0..count).map(|_| body)).collect();
            peer.0.spawn_batch(
                (0..3 * count).map(|index| (children[index % 3], ChildOf(roots[index / 3]))),
            );
        }))
    }

    /// `bevy_transform`, which may use both of its pool's threads. Everything moves, so its tracking of static trees is off.
    fn propagate(&mut self, count: usize, deep: bool) -> Option<Scenery<Self>> {
        let mut ids = Vec::new();
        for index in 0..count {
            let (translation, rotation, scale) = scenery::pose(index, 1.0);
            let mut entity = self.0.spawn(Transform { translation, rotation, scale });
            scenery::parent(index, deep)
                .into_iter()
                .for_each(|parent| _ = entity.insert(ChildOf(ids[parent])));
            ids.push(entity.id());
        }
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
        self.0.insert_resource(StaticTransformOptimizations::Disabled);
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        schedule.add_systems(
            (mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms).chain(),
        );
        Some(Scenery {
            drift: |peer| {
                peer.0
                    .query::<&mut Transform>()
                    .iter_mut(&mut peer.0)
                    .for_each(|mut local| local.translation += scenery::DRIFT)
            },
            work: Box::new(move |peer| schedule.run(&mut peer.0)),
            digest: |peer| {
                scenery::digest(
                    peer.0
                        .query::<&GlobalTransform>()
                        .iter(&peer.0)
                        .map(|global| scenery::columns(global.affine())),
                )
            },
        })
    }

    fn spawn_deferred(
        &mut self,
        bodies: impl Iterator<Item = Body>,
        ids: &mut Vec<Entity>,
    ) -> Option<()> {
        let mut commands = self.0.commands();
        ids.extend(bodies.map(|body| commands.spawn(body).id()));
        self.0.flush();
        Some(())
    }

    fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
        let mut commands = self.0.commands();
        ids.iter().for_each(|&id| commands.entity(id).despawn());
        self.0.flush();
        Some(())
    }
}
