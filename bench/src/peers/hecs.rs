//! `hecs`. It has no scheduler, and it finds changes by comparing with a stored copy.

use hecs::{ChangeTracker, CommandBuffer, Entity, PreparedQuery, World};

use super::{Peer, Step};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch};

pub struct Hecs {
    world: World,
    commands: CommandBuffer,
}

impl Peer for Hecs {
    type Id = Entity;

    fn new() -> Self {
        Self { world: World::new(), commands: CommandBuffer::new() }
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> Entity {
        self.world.spawn(body)
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.world.spawn_batch(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.world.despawn(id).unwrap();
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.world.insert_one(id, component).unwrap();
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.world.remove_one::<C>(id).unwrap();
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        self.world.query_mut::<&C>().into_iter().for_each(visit);
    }

    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        let view = self.world.view_mut::<&Position>();
        ids.iter().fold(0, |sum, &id| consume(sum, view.get(id).unwrap().value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let movers = self.world.query_mut::<(&mut Position, &mut Velocity)>();
        movers.into_iter().for_each(|(position, velocity)| visit(position, velocity));
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {{
                let mut query = PreparedQuery::<($(&mut $W,)+ $(&$R,)*)>::new();
                Box::new(move |peer: &mut Self| {
                    let items = query.query_mut(&mut peer.world);
                    items.for_each(|($($w,)+ $($r,)*)| $f($($w),+ $(, $r)*));
                })
            }};
        }
        dispatch!(kernel, system)
    }

    fn read_changed(&mut self) -> Option<Step<Self, u32>> {
        let mut tracker = ChangeTracker::<Tracked>::new();
        Some(Box::new(move |peer| {
            let mut changes = tracker.track(&mut peer.world);
            changes.changed().fold(0, |sum, (_, _, tracked)| consume(sum, tracked.value))
        }))
    }

    fn spawn_deferred(
        &mut self,
        bodies: impl Iterator<Item = Body>,
        ids: &mut Vec<Entity>,
    ) -> Option<()> {
        for body in bodies {
            let id = self.world.reserve_entity();
            self.commands.insert(id, body);
            ids.push(id);
        }
        self.commands.run_on(&mut self.world);
        Some(())
    }

    fn despawn_deferred(&mut self, ids: &[Entity]) -> Option<()> {
        ids.iter().for_each(|&id| self.commands.despawn(id));
        self.commands.run_on(&mut self.world);
        Some(())
    }
}
