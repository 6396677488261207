//! `shipyard`: sparse sets, with change tracking on for [`Tracked`] only. It has no command buffer.

use rayon::iter::ParallelIterator;
use shipyard::{EntityId, Get, IntoIter, View, ViewMut, Workload, World};

use super::{Parallelism, Peer, Step};
use crate::components::*;
use crate::kernels::{Kernel, consume, dispatch};

pub struct Shipyard(World);

/// A system that runs a kernel through the iterator method `$iter`.
macro_rules! closure {
    ($iter:ident; $f:ident; $w:ident: $W:ty;) => {
        |mut $w: ViewMut<$W>| (&mut $w).$iter().for_each(|$w| $f($w))
    };
    ($iter:ident; $f:ident; $($w:ident: $W:ty),+; $($r:ident: $R:ty),*) => {
        |$(mut $w: ViewMut<$W>),+ $(, $r: View<$R>)*| {
            ($(&mut $w),+ $(, &$r)*).$iter().for_each(|($($w),+ $(, $r)*)| $f($($w),+ $(, $r)*))
        }
    };
}

impl Peer for Shipyard {
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> EntityId {
        self.0.add_entity(body)
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.0.bulk_add_entity(bodies);
    }

    #[inline]
    fn despawn(&mut self, id: EntityId) -> Option<()> {
        self.0.delete_entity(id);
        Some(())
    }

    #[inline]
    fn insert<C: Component>(&mut self, id: EntityId, component: C) {
        self.0.add_component(id, (component,));
    }

    #[inline]
    fn remove<C: Component>(&mut self, id: EntityId) -> Option<()> {
        self.0.delete_component::<(C,)>(id);
        Some(())
    }

    fn inspect<C: Component>(&mut self, visit: impl FnMut(&C)) {
        self.0.borrow::<View<C>>().unwrap().as_slice().iter().for_each(visit);
    }

    fn read_positions(&mut self, ids: &[EntityId]) -> u32 {
        let positions = self.0.borrow::<View<Position>>().unwrap();
        ids.iter().fold(0, |sum, &id| consume(sum, positions.get(id).unwrap().value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        let (mut p, mut v) = self.0.borrow::<(ViewMut<Position>, ViewMut<Velocity>)>().unwrap();
        (&mut p, &mut v).iter().for_each(|(position, velocity)| visit(position, velocity));
    }

    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($($kernel:tt)+) => {
                Box::new(|peer: &mut Self| peer.0.run(closure!(iter; $($kernel)+)))
            };
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        let mut workload = Workload::new("frame");
        macro_rules! system {
            ($($kernel:tt)+) => {
                match parallelism {
                    // A system alone between barriers runs on the calling thread.
                    Parallelism::Serial => {
                        workload.with_system(closure!(iter; $($kernel)+)).with_barrier()
                    }
                    Parallelism::Systems => workload.with_system(closure!(iter; $($kernel)+)),
                    Parallelism::Entities => workload.with_system(closure!(par_iter; $($kernel)+)),
                }
            };
        }
        for &kernel in kernels {
            workload = dispatch!(kernel, system);
        }
        let (workload, _) = workload.build().unwrap();
        Some(Box::new(move |peer| workload.run_with_world(&peer.0).unwrap()))
    }

    fn read_changed(&mut self) -> Option<Step<Self, u32>> {
        Some(Box::new(|peer| {
            let view = peer.0.borrow::<ViewMut<Tracked>>().unwrap();
            let sum = view.modified().iter().fold(0, |sum, tracked| consume(sum, tracked.value));
            view.clear_all_modified();
            sum
        }))
    }

    fn change(&mut self, id: EntityId, tracked: Tracked) {
        let mut view = self.0.borrow::<ViewMut<Tracked>>().unwrap();
        *(&mut view).get(id).unwrap() = tracked;
    }
}
