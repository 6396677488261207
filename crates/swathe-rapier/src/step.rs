//! The systems. A tick reads the components, gives them to rapier, and writes back what came of it.
//!
//! The context is without rapier's state while that runs. So if rapier fails, nothing half done is kept, and the next tick starts
//! from the components.

use swathe::prelude::*;
use swathe_sim::Result;

use crate::components::RapierConfiguration;
use crate::context::RapierContext;
use crate::events::{self, Writers};
use crate::read::{Components, read};
use crate::threads::Threads;
use crate::write;

/// Steps the simulation by [`Time::dt`], and sends the events. The world needs a [`RapierContext`] and a [`Time`].
///
/// If a value is refused, the error names its entity and nothing changes.
pub fn systems() -> Systems {
    step.named("swathe::rapier::step")
}

/// Drops rapier's state unread, and makes it again from the components, with no time passing. Bodies wake, and lose their warm
/// starts. Pass it to `World::run` after a load, if [`RapierContext::is_built`] is false or the save is a stranger's.
pub fn rebuild() -> Systems {
    let rebuild = |components: Components, mut shared: Shared| {
        shared.0.set_engine(None);
        advance(components, shared, 0.0)
    };
    rebuild.named("swathe::rapier::rebuild")
}

type Shared<'w> = (
    ResMut<'w, RapierContext>,
    Option<Res<'w, RapierConfiguration>>,
    Writers<'w>,
    Scratch<'w, Threads>,
    &'w Executor,
);

fn step(components: Components, shared: Shared, time: Res<Time>) -> Result {
    advance(components, shared, time.dt)
}

fn advance(mut components: Components, shared: Shared, dt: f32) -> Result {
    let (mut context, configuration, mut writers, mut threads, executor) = shared;
    let configuration = configuration.as_deref().copied().unwrap_or_default();
    let wanted = read(&components, configuration, dt, context.engine())?;
    let mut engine = context.take_engine();
    let outcome = threads.run(executor, || engine.apply(&wanted))?;
    write::places(&mut components.0, &wanted, &mut engine)?;
    write::motions(&mut components.1, &wanted, &engine, &outcome)?;
    events::send(&context.touching, &outcome.touching, &mut writers);
    context.touching = outcome.touching;
    context.set_engine(Some(engine));
    Ok(())
}
