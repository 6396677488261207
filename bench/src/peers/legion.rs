//! `legion`. It tracks changes per archetype, so it sits out the `changed` workload.

use legion::systems::CommandBuffer;
use legion::{Entity, EntityStore, IntoQuery, Resources, Schedule, SystemBuilder, World};

use super::{Parallelism, Peer, Step};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch};

pub struct Legion {
    world: World,
    resources: Resources,
    commands: CommandBuffer,
}

impl Peer for Legion {
    type Id = Entity;

    fn new() -> Self {
        let world = World::default();
        Self { commands: CommandBuffer::new(&world), resources: Resources::default(), world }
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> Entity {
        self.world.push(body)
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.world.extend(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.world.remove(id);
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.world.entry(id).unwrap().add_component(component);
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.world.entry(id).unwrap().remove_component::<C>();
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        <&C>::query().iter(&self.world).for_each(visit);
    }

    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        ids.iter().fold(0, |sum, &id| {
            let entry = self.world.entry_ref(id).unwrap();
            consume(sum, entry.get_component::<Position>().unwrap().value)
        })
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let mut query = <(&mut Position, &mut Velocity)>::query();
        query.for_each_mut(&mut self.world, |(position, velocity)| visit(position, velocity));
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let mut query = <($(&mut $W,)+ $(&$R,)*)>::query();
                Box::new(move |peer: &mut Self| {
                    query.for_each_mut(&mut peer.world, |($($w,)+ $($r,)*)| $f($($w),+ $(, $r)*));
                })
            }};
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        let mut builder = Schedule::builder();
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let system = SystemBuilder::new(stringify!($f))
                    .with_query(<($(&mut $W,)+ $(&$R,)*)>::query())
                    .build(move |_, world, _, query| {
                        if parallelism == Parallelism::Entities {
                            query.par_for_each_mut(world, |($($w,)+ $($r,)*)| $f($($w),+ $(, $r)*));
                        } else {
                            query.for_each_mut(world, |($($w,)+ $($r,)*)| $f($($w),+ $(, $r)*));
                        }
                    });
                if parallelism == Parallelism::Serial {
                    builder.add_thread_local(system)
                } else {
                    builder.add_system(system)
                }
            }};
        }
        for &kernel in kernels {
            dispatch!(kernel, system);
        }
        let mut schedule = builder.build();
        Some(Box::new(move |peer| schedule.execute(&mut peer.world, &mut peer.resources)))
    }

    fn spawn_deferred(
        &mut self,
        bodies: impl Iterator<Item = Body>,
        ids: &mut Vec<Entity>,
    ) -> Option<()> {
        ids.extend(bodies.map(|body| self.commands.push(body)));
        self.commands.flush(&mut self.world, &mut self.resources);
        Some(())
    }

    fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
        ids.iter().for_each(|&id| self.commands.remove(id));
        self.commands.flush(&mut self.world, &mut self.resources);
        Some(())
    }
}
