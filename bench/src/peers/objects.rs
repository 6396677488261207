//! No ECS: one heap object for each entity, updated through a virtual call.

use std::any::Any;

use super::{Parallelism, Peer, Step};
use crate::components::*;
use crate::kernels::{self, Kernel, consume, dispatch};

/// A class: a body, and at most one more member.
struct Actor<Extra> {
    body: Body,
    extra: Extra,
}

trait Object {
    fn body(&mut self) -> &mut Body;
    fn extra(&mut self) -> &mut dyn Any;
    fn gravity(&mut self);
    fn drag(&mut self);
    fn steer(&mut self);
    fn integrate(&mut self);
    fn bounce(&mut self);
    fn spin(&mut self);
    fn age(&mut self);
    fn aim(&mut self);

    /// A whole frame in one call.
    fn update(&mut self) {
        self.gravity();
        self.drag();
        self.steer();
        self.integrate();
        self.bounce();
        self.spin();
        self.age();
    }
}

impl<Extra: 'static> Object for Actor<Extra> {
    fn body(&mut self) -> &mut Body {
        &mut self.body
    }

    fn extra(&mut self) -> &mut dyn Any {
        &mut self.extra
    }

    fn gravity(&mut self) {
        kernels::gravity(&mut self.body.1);
    }

    fn drag(&mut self) {
        kernels::drag(&mut self.body.1);
    }

    fn steer(&mut self) {
        kernels::steer(&mut self.body.1, &self.body.2);
    }

    fn integrate(&mut self) {
        kernels::integrate(&mut self.body.0, &self.body.1);
    }

    fn bounce(&mut self) {
        kernels::bounce(&mut self.body.0, &mut self.body.1);
    }

    fn spin(&mut self) {
        if let Some(rotation) = self.extra().downcast_mut() {
            kernels::spin(rotation);
        }
    }

    fn age(&mut self) {
        kernels::age(&mut self.body.3);
    }

    fn aim(&mut self) {
        if let Some(bot) = (&mut self.extra as &mut dyn Any).downcast_mut() {
            kernels::aim(bot, &self.body.0);
        }
    }
}

pub struct Objects(Vec<Box<dyn Object>>);

impl Peer for Objects {
    type Id = u32;

    fn new() -> Self {
        Self(Vec::new())
    }

    #[inline]
    fn spawn(&mut self, body: Body) -> u32 {
        self.0.push(Box::new(Actor { body, extra: () }));
        self.0.len() as u32 - 1
    }

    fn spawn_batch(&mut self, bodies: impl ExactSizeIterator<Item = Body> + Clone) {
        self.0.extend(bodies.map(|body| Box::new(Actor { body, extra: () }) as _));
    }

    fn despawn(&mut self, _: u32) -> Option<()> {
        None
    }

    /// Replaces the object with one of another class. Of several tags, the last picks the class.
    fn insert<C: Component>(&mut self, id: u32, extra: C) {
        let object = &mut self.0[id as usize];
        *object = Box::new(Actor { body: *object.body(), extra });
    }

    fn remove<C: Component>(&mut self, _: u32) -> Option<()> {
        None
    }

    fn inspect<C: Component>(&mut self, mut visit: impl FnMut(&C)) {
        for object in &mut self.0 {
            let (position, velocity, acceleration, life) = *object.body();
            let members: [&dyn Any; 5] =
                [&position, &velocity, &acceleration, &life, object.extra()];
            members.into_iter().filter_map(<dyn Any>::downcast_ref).for_each(&mut visit);
        }
    }

    fn read_positions(&mut self, ids: &[u32]) -> u32 {
        ids.iter().fold(0, |sum, &id| consume(sum, self.0[id as usize].body().0.value))
    }

    fn each_mover(&mut self, mut visit: impl FnMut(&mut Position, &mut Velocity)) {
        for (position, velocity, ..) in self.0.iter_mut().map(|object| object.body()) {
            visit(position, velocity);
        }
    }

    #[allow(unused_imports, reason = "`dispatch!` imports the functions, and this calls methods")]
    fn query(&mut self, kernel: Kernel) -> Step<Self> {
        macro_rules! system {
            ($f:ident; $($components:tt)+) => {
                Box::new(|peer: &mut Self| peer.0.iter_mut().for_each(|object| object.$f()))
            };
        }
        dispatch!(kernel, system)
    }

    fn schedule(&mut self, kernels: &[Kernel], parallelism: Parallelism) -> Option<Step<Self>> {
        let update = |peer: &mut Self| peer.0.iter_mut().for_each(|object| object.update());
        (parallelism == Parallelism::Serial && kernels == Kernel::FRAME)
            .then(|| Box::new(update) as _)
    }
}
