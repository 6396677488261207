//! Messages from one system to others.
//!
//! Each type has a log, and each reader has a place in it. Both are part of the world. An event
//! stays until the tick after its own has ended and every reader has passed it.

use std::any::TypeId;
use std::sync::Weak;

use crate::raw::slots::Slots;
use crate::system::kernel::lent_to_rows;
use crate::system::setup::{Buffer, Setup, Supply, contents};
use crate::system::{KernelParam, Output, SystemParam};
use crate::{Name, Reflect, Result, World};

/// When more old events than this wait for a reader, the older half is dropped.
const BACKLOG: u64 = 1 << 20;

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

/// Places are counted from the first event ever sent.
struct Log<E> {
    events: Vec<E>,
    /// The place of `events[0]`.
    first: u64,
    /// Where the tick that ended last began, and where the present one did.
    recent: u64,
    present: u64,
}

impl<E> Default for Log<E> {
    fn default() -> Self {
        Self { events: Vec::new(), first: 0, recent: 0, present: 0 }
    }
}

impl<E> Log<E> {
    fn from(&self, place: u64) -> &[E] {
        self.events.get(place.saturating_sub(self.first) as usize..).unwrap_or_default()
    }
}

/// A reader's place. A new reader starts with the tick that ended last.
type Cursor = Option<u64>;

fn end_tick<E: Event>(slots: &mut Slots, log: usize, readers: &[Weak<usize>]) {
    let &mut Log { recent, present, .. } = slots.get_mut(log).or_default::<Log<E>>();
    let place = |slot: usize| *slots.get_mut(slot).or_default::<Cursor>().get_or_insert(recent);
    let readers = readers.iter().filter_map(|reader| Some(*reader.upgrade()?));
    let slowest = readers.map(place).fold(present, u64::min);

    let log = slots.get_mut(log).or_default::<Log<E>>();
    let wanted = slowest.max(log.first);
    let first = if present - wanted > BACKLOG { present - BACKLOG / 2 } else { wanted };
    (log.recent, log.present) = (present, log.first + log.events.len() as u64);
    log.events.drain(..(first - std::mem::replace(&mut log.first, first)) as usize);
}

struct Registered {
    ty: TypeId,
    slot: usize,
    readers: Vec<Weak<usize>>,
    end_tick: fn(&mut Slots, usize, &[Weak<usize>]),
}

/// The event types of a world.
#[derive(Default)]
pub(crate) struct Logs(Vec<Registered>);

impl Logs {
    fn find<E: Event>(&self) -> Option<usize> {
        self.0.iter().position(|log| log.ty == TypeId::of::<E>())
    }

    fn register<E: Event>(&mut self, slots: &mut Slots) -> &mut Registered {
        let index = self.find::<E>().unwrap_or_else(|| {
            let (ty, slot) = (TypeId::of::<E>(), slots.add(Name::of::<E>()));
            self.0.push(Registered { ty, slot, readers: Vec::new(), end_tick: end_tick::<E> });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn send<E: Event>(&mut self, slots: &mut Slots, event: E) {
        let slot = self.register::<E>(slots).slot;
        slots.get_mut(slot).or_default::<Log<E>>().events.push(event);
    }

    #[inline]
    pub fn end_tick(&mut self, slots: &mut Slots) {
        self.0.iter().for_each(|log| (log.end_tick)(slots, log.slot, &log.readers));
    }
}

impl World {
    /// Sends an event from outside the systems.
    pub fn send<E: Event>(&mut self, event: E) {
        self.logs.send(self.store.slots(), event);
    }

    /// The events of the tick that ended last, and any since.
    pub fn events<E: Event>(&self) -> &[E] {
        let slot = self.logs.find::<E>().map(|index| self.store.slot(self.logs.0[index].slot));
        slot.and_then(|slot| slot.get::<Log<E>>()).map_or(&[], |log| log.from(log.recent))
    }
}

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
        let slot = setup.logs.register::<E>(setup.claimer.slots()).slot;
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
        let slot = setup.logs.register::<E>(setup.claimer.slots()).slot;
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

/// Reads each [`Event`] once, however often or rarely its system runs.
///
/// Events wait for it as long as its schedule exists. If more than 2²⁰ are waiting, the older ones
/// are dropped, and [`missed`](Self::missed) says so.
pub struct EventReader<'w, E> {
    unread: &'w [E],
    /// The place of `unread[0]`.
    place: &'w mut u64,
    missed: u64,
}

impl<'w, E: Event> EventReader<'w, E> {
    /// The events that it has not yet given, oldest first. They all count as read from now on.
    pub fn read(&mut self) -> std::slice::Iter<'w, E> {
        *self.place += self.unread.len() as u64;
        std::mem::take(&mut self.unread).iter()
    }

    /// How many are unread.
    pub fn len(&self) -> usize {
        self.unread.len()
    }

    /// Whether none is unread.
    pub fn is_empty(&self) -> bool {
        self.unread.is_empty()
    }

    /// How many were dropped unread since the system last ran.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<E: Event> SystemParam for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;

    fn prepare(setup: &mut Setup) -> Result {
        let reader = setup.local().watch();
        let log = setup.logs.register::<E>(setup.claimer.slots());
        log.readers.retain(|reader| reader.strong_count() > 0);
        log.readers.push(reader);
        setup.claimer.slot(log.slot, false);
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<EventReader<'w, E>> {
        let cursor = supply.grant.slot_mut().or_default::<Cursor>();
        let Some(log) = supply.grant.slot().get::<Log<E>>() else {
            return Ok(EventReader { unread: &[], place: cursor.get_or_insert(0), missed: 0 });
        };
        let place = cursor.get_or_insert(log.recent);
        let missed = log.first.saturating_sub(*place);
        *place += missed;
        Ok(EventReader { unread: log.from(*place), place, missed })
    }
}
