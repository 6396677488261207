//! `sparsey`: sparse sets, grouped so that every query walks packed arrays. Spawning and despawning
//! pay for those groups. It has no scheduler, change tracking or command buffer.

#![allow(unused_parens, reason = "the macros put a lone component in parentheses")]

use sparsey::component::GroupLayout;
use sparsey::{Entity, World};

use super::{Parallelism, Peer, Step, in_order};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch, over_slices};

pub struct Sparsey(World);

/// The query for a kernel. Groups must nest, so `steer` names `Position` to match one.
macro_rules! grouped {
    ($world:expr, steer, $items:ty) => {
        $world.query_all::<$items>().include::<&Position>()
    };
    ($world:expr, $f:ident, $items:ty) => {
        $world.query_all::<$items>()
    };
}

impl Peer for Sparsey {
    type Id = Entity;

    fn new() -> Self {
        let mut builder = World::builder();
        builder.add_group::<(Position, Velocity)>();
        builder.add_group::<(Position, Velocity, Acceleration)>();
        builder.register::<Life>();
        Self(builder.build())
    }

    fn register<C: Component>(&mut self) {
        self.0.register::<C>();
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> Entity {
        self.0.create(body)
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.0.extend(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: Entity) -> Option<()> {
        self.0.destroy(id);
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: Entity, component: C) {
        self.0.insert(id, (component,));
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: Entity) -> Option<()> {
        self.0.delete::<(C,)>(id);
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        if self.0.is_registered::<C>() {
            self.0.borrow::<C>().as_slice().iter().for_each(visit);
        }
    }

    fn read_positions(&mut self, ids: &[Entity]) -> u32 {
        let positions = self.0.borrow::<Position>();
        ids.iter().fold(0, |sum, &id| consume(sum, positions.get(id).unwrap().value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let mut query = self.0.query_all::<(&mut Position, &mut Velocity)>();
        let (positions, velocities) = query.slice().expect("a grouped query");
        over_slices!(visit, positions, velocities);
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        if kernel == Kernel::Aim {
            let mut layout = GroupLayout::default();
            layout.add_group::<(Position, Bot)>();
            self.0.set_layout(&layout);
        }
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {
                Box::new(|peer: &mut Self| {
                    let mut query = grouped!(peer.0, $f, ($(&mut $W),+ $(, &$R)*));
                    let ($($w),+ $(, $r)*) = query.slice().expect("a grouped query");
                    over_slices!($f, $($w),+ $(, $r)*);
                })
            };
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        macro_rules! system {
            ($f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {
                Box::new(|peer: &mut Self| {
                    grouped!(peer.0, $f, ($(&mut $W),+ $(, &$R)*))
                        .par_for_each(|($($w),+ $(, $r)*)| $f($($w),+ $(, $r)*));
                }) as Step<Self>
            };
        }
        let steps = kernels.iter().map(|&kernel| match parallelism {
            Parallelism::Serial => Some(self.query(kernel)),
            Parallelism::Systems => None,
            Parallelism::Entities => Some(dispatch!(kernel, system)),
        });
        steps.collect::<Option<_>>().map(in_order)
    }
}
