//! flecs (C) through `flecs_ecs`. Its threads split entities, never systems, and it tracks changes
//! per table, so it sits out the `changed` workload.

use flecs_ecs::prelude::*;

use super::{Parallelism, Peer, Step, THREADS};
use crate::components::{Body, Component, Position, Velocity};
use crate::kernels::{Kernel, consume, dispatch, over_slices};

/// What flecs asks of a plain struct component.
pub trait FlecsComponent:
    ComponentId<UnderlyingType = Self> + DataComponent + ComponentType<Struct>
{
}

impl<C> FlecsComponent for C where
    C: ComponentId<UnderlyingType = C> + DataComponent + ComponentType<Struct>
{
}

pub struct Flecs(World);

/// A `run` callback that hands each table's columns to a kernel as slices.
macro_rules! per_table {
    ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {
        |mut tables| {
            while tables.next() {
                let mut field = -1;
                $(field += 1; let mut $w = tables.field_mut::<$W>(field);)+
                $(field += 1; let $r = tables.field::<$R>(field);)*
                over_slices!($f, $($w.as_mut_slice()),+ $(, $r.as_slice())*);
            }
        }
    };
}

impl Peer for Flecs {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    #[inline]
    fn spawn(&mut self, (position, velocity, acceleration, life): Body) -> Entity {
        self.0.entity().set(position).set(velocity).set(acceleration).set(life).id()
    }

    /// The bulk API copies from slices, so filling them is part of the cost.
    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        let positions: Vec<_> = bodies.clone().map(|body| body.0).collect();
        let velocities: Vec<_> = bodies.clone().map(|body| body.1).collect();
        let accelerations: Vec<_> = bodies.clone().map(|body| body.2).collect();
        let lives: Vec<_> = bodies.map(|body| body.3).collect();
        let mut bulk = self.0.entity_bulk(positions.len() as u32);
        bulk.set(&positions).set(&velocities).set(&accelerations).set(&lives).build();
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.0.entity_from_id(id).destruct();
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.0.entity_from_id(id).set(component);
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.0.entity_from_id(id).remove(C::id());
        Some(())
    }

    fn inspect<C: Component>(&mut self, mut visit: impl FnMut(&C)) {
        self.0.new_query::<&C>().run(|mut tables| {
            while tables.next() {
                tables.field::<C>(0).as_slice().iter().for_each(&mut visit);
            }
        });
    }

    /// Calls the C function, because `EntityView::get` in `flecs_ecs` 0.2.2 crashes in this build,
    /// which leaves out the alias locks.
    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        let (world, component) = (self.0.ptr_mut(), *self.0.component_id::<Position>());
        ids.iter().fold(0, |sum, &id| {
            // SAFETY: the world and the entity are alive, and the result is null or points to a
            // `Position` that nothing writes while it is read.
            let position = unsafe {
                flecs_ecs::sys::ecs_get_id(world, *id, component).cast::<Position>().as_ref()
            };
            consume(sum, position.unwrap().value)
        })
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let query = self.0.new_query::<(&mut Position, &mut Velocity)>();
        query.run(per_table!(visit; positions: Position, velocities: Velocity;));
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let query = self.0.query::<($(&mut $W,)+ $(&$R,)*)>().set_cached().build();
                Box::new(move |_: &mut Self| query.run(per_table!($f; $($w: $W),+; $($r: $R),*)))
            }};
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        match parallelism {
            Parallelism::Serial => {}
            Parallelism::Systems => return None,
            Parallelism::Entities => self.0.set_threads(THREADS as i32),
        }
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let mut system = self.0.system::<($(&mut $W,)+ $(&$R,)*)>();
                if parallelism == Parallelism::Entities {
                    system.par_run(per_table!($f; $($w: $W),+; $($r: $R),*));
                } else {
                    system.run(per_table!($f; $($w: $W),+; $($r: $R),*));
                }
            }};
        }
        for &kernel in kernels {
            dispatch!(kernel, system);
        }
        Some(Box::new(|peer| {
            peer.0.progress_time(crate::kernels::DT);
        }))
    }

    #[inline]
    fn spawn_node(&mut self, position: Position, parent: Option<Entity>) -> Option<Entity> {
        let entity = self.0.entity();
        Some(parent.map_or(entity, |parent| entity.child_of(parent)).set(position).id())
    }

    fn walk(&mut self, root: Entity) -> u32 {
        let mut ids = vec![root];
        let mut next = 0;
        while let Some(&parent) = ids.get(next) {
            self.0.entity_from_id(parent).each_child(|child| ids.push(child.id()));
            next += 1;
        }
        self.read_positions(&ids[1..])
    }

    fn prefab(
        &mut self,
        (position, velocity, acceleration, life): Body,
        children: [Position; 3],
        count: usize,
    ) -> Option<Step<Self>> {
        let root = self.0.prefab().set(position).set(velocity).set(acceleration).set(life).id();
        children.into_iter().for_each(|child| _ = self.0.prefab().child_of(root).set(child));
        Some(Box::new(move |peer| (0..count).for_each(|_| _ = peer.0.entity().is_a(root))))
    }

    fn spawn_deferred(
        &mut self,
        bodies: impl Iterator<Item = Body>,
        ids: &mut Vec<Entity>,
    ) -> Option<()> {
        self.0.defer_begin();
        ids.extend(bodies.map(|body| self.spawn(body)));
        self.0.defer_end();
        Some(())
    }

    fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
        self.0.defer_begin();
        ids.iter().for_each(|&id| self.0.entity_from_id(id).destruct());
        self.0.defer_end();
        Some(())
    }
}
