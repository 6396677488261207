//! Messages from one system to others.
//!
//! Each type has a log, and each reader has a place in it. Both are part of the world. An event
//! stays until the tick after its own has ended and every reader has passed it.

mod log;
mod reader;

use log::Log;
#[cfg(feature = "files")]
pub(crate) use log::are_places;
pub(crate) use log::{Logs, follow_log, log_id};
pub use reader::EventReader;
pub(crate) use reader::Subscription;

use crate::system::kernel::lent_to_rows;
use crate::system::setup::{Buffer, Setup, Supply, contents};
use crate::system::{KernelParam, Output, SystemParam};
use crate::{Reflect, Result};

/// A message between systems. Derive it. A type that derives `Component` or `Resource` is one too.
///
/// Events of one type keep the order of their systems, and within a kernel that of the rows. A
/// system sees those of an earlier one in the same tick, and those of a later one in the next.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Ball { height: f32 }
/// #[derive(Event)]
/// struct Bounced(Entity);
/// #[derive(Resource)]
/// struct Score(usize);
///
/// #[kernel]
/// fn bounce(entity: Entity, ball: &Ball, mut bounces: EventWriter<Bounced>) {
///     if ball.height < 0.0 {
///         bounces.send(Bounced(entity));
///     }
/// }
///
/// fn score(mut bounces: EventReader<Bounced>, mut score: ResMut<Score>) {
///     score.0 += bounces.read().count();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.spawn_batch([Ball { height: -1.0 }, Ball { height: 3.0 }]);
/// Schedule::new().add((bounce, score)).run(&mut world)?;
/// assert_eq!((world.resource::<Score>()?.0, world.events::<Bounced>().len()), (1, 1));
/// # Ok::<(), swathe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event)]` to it; it also has to be `Send + Sync`"
)]
pub trait Event: Reflect + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Reflect + Send + Sync> Event for T {}

/// Sends [`Event`]s, from a plain system or a kernel.
pub struct EventWriter<'a, E>(&'a mut Vec<E>);

impl<E: Event> EventWriter<'_, E> {
    /// Sends one.
    #[inline(always)]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }

    /// Sends several.
    pub fn send_batch(&mut self, events: impl IntoIterator<Item = E>) {
        self.0.extend(events);
    }
}

impl<E: Event> SystemParam for EventWriter<'_, E> {
    type Item<'w> = EventWriter<'w, E>;

    fn prepare(setup: &mut Setup) -> Result {
        let slot = setup.logs.register::<E>(setup.catalog, setup.claimer.slots()).slot;
        setup.claimer.slot(slot, true);
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<EventWriter<'w, E>> {
        Ok(EventWriter(&mut supply.grant.slot_mut().or_default::<Log<E>>().events))
    }
}

fn merge<E: Event>(buffers: &mut dyn Iterator<Item = &mut Buffer>, mut supply: Supply) -> Result {
    let log = EventWriter::<E>::fetch(&mut supply)?.0;
    buffers.for_each(|buffer| log.append(contents(buffer)));
    Ok(())
}

impl<E: Event> KernelParam for EventWriter<'_, E> {
    lent_to_rows!(&'w mut Vec<E>, EventWriter<'tile, E>, |events| EventWriter(events));

    fn claim(setup: &mut Setup) -> Result {
        let slot = setup.logs.register::<E>(setup.catalog, setup.claimer.slots()).slot;
        setup.merged::<Vec<E>>(merge::<E>, |claimer| {
            claimer.slot(slot, true);
            Ok(())
        })
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<&'w mut Vec<E>> {
        Ok(supply.buffer())
    }
}

impl<E: Event> Output for &mut EventWriter<'_, E> {
    type Part<'a> = EventWriter<'a, E>;
    type Buffer = Vec<E>;

    #[inline(always)]
    fn part(buffer: &mut Vec<E>) -> EventWriter<'_, E> {
        EventWriter(buffer)
    }

    fn merge(&mut self, buffer: Vec<E>) {
        self.send_batch(buffer);
    }
}
