//! Messages from one system to others.
//!
//! Each type has a log, and each reader has a place in it. Both are part of the world. An event
//! stays until the tick after its own has ended and every reader has passed it.

use std::any::TypeId;
use std::sync::{Arc, Weak};

use crate::component::Descriptor;
use crate::raw::erased::Rows;
use crate::raw::slots::Slots;
use crate::rollback::catalog::{Kind, Role};
use crate::slot::Value;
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
    /// What lies before this is only kept for readers that are not state.
    needed: u64,
}

impl<E> Default for Log<E> {
    fn default() -> Self {
        Self { events: Vec::new(), first: 0, recent: 0, present: 0, needed: 0 }
    }
}

impl<E> Log<E> {
    fn from(&self, place: u64) -> &[E] {
        self.events
            .get(usize::try_from(place.saturating_sub(self.first)).unwrap_or(usize::MAX)..)
            .unwrap_or_default()
    }
}

/// Whether a log of `len` events can have these as `first`, `recent` and `present`.
pub(crate) fn are_places([first, recent, present]: [u64; 3], len: usize) -> bool {
    [first, recent, present, first.saturating_add(len as u64), u64::MAX / 2].is_sorted()
}

fn kind<E: Event>() -> Kind {
    Kind {
        descriptor: Arc::new(Descriptor::of_value::<E>()),
        view: |value, descriptor| {
            let log =
                value.get::<Log<E>>().filter(|log| log.first > 0 || !log.events.is_empty())?;
            Some((
                Rows::of(log.from(log.needed), descriptor),
                [log.needed, log.recent, log.present],
            ))
        },
        edit: |_, _| None,
        build: |values, places @ [first, recent, present]| {
            let events =
                values.into_vec::<E>().filter(|events| are_places(places, events.len()))?;

            Some(Value::new(Log { events, first, recent, present, needed: first }))
        },
    }
}

/// The slot of a reader's place, while it lives, and whether that is state.
type Reader = (Weak<usize>, bool);

/// A reader's place. A new reader starts with the tick that ended last.
type Cursor = Option<u64>;

fn end_tick<E: Event>(slots: &mut Slots, log: usize, readers: &[Reader]) {
    let &mut Log { recent, present, .. } = slots.get_mut(log).or_default::<Log<E>>();
    let (mut slowest, mut needed) = (present, present);
    for (slot, lasting) in
        readers.iter().filter_map(|(reader, lasting)| Some((*reader.upgrade()?, *lasting)))
    {
        let place = *slots.get_mut(slot).or_default::<Cursor>().get_or_insert(recent);
        (slowest, needed) = (slowest.min(place), if lasting { needed.min(place) } else { needed });
    }

    let log = slots.get_mut(log).or_default::<Log<E>>();
    let capped =
        |wanted: u64| if present - wanted > BACKLOG { present - BACKLOG / 2 } else { wanted };
    log.needed = capped(needed.max(log.needed));
    let first = capped(slowest.max(log.first)).min(log.needed);
    (log.recent, log.present) = (present, log.first + log.events.len() as u64);
    log.events.drain(..(first - std::mem::replace(&mut log.first, first)) as usize);
}

struct Registered {
    ty: TypeId,
    slot: usize,
    readers: Vec<Reader>,
    end_tick: fn(&mut Slots, usize, &[Reader]),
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
            slots.file((Role::Events, E::stable_name().into()), slot, Some(kind::<E>()));
            self.0.push(Registered { ty, slot, readers: Vec::new(), end_tick: end_tick::<E> });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn send<E: Event>(&mut self, slots: &mut Slots, event: E) {
        let slot = self.register::<E>(slots).slot;
        slots.get_mut(slot).or_default::<Log<E>>().events.push(event);
    }

    /// Makes the readers that are not state start as new ones do.
    #[cfg(feature = "files")]
    pub fn forget_places(&self, slots: &mut Slots) {
        let transient = self.0.iter().flat_map(|log| &log.readers).filter(|reader| !reader.1);
        transient
            .filter_map(|reader| reader.0.upgrade())
            .for_each(|slot| *slots.get_mut(*slot).or_default::<Cursor>() = None);
    }

    #[inline]
    pub fn end_tick(&mut self, slots: &mut Slots) {
        slots.catalog.end_tick();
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
        *self.place = self.place.saturating_add(self.unread.len() as u64);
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
        let reader = (setup.local(Kind::of::<Cursor>()).watch(), !setup.is_transient());
        let log = setup.logs.register::<E>(setup.claimer.slots());
        // Only when the list would grow, so that adding many readers takes linear time.
        if log.readers.len() == log.readers.capacity() {
            log.readers.retain(|reader| reader.0.strong_count() > 0);
        }
        log.readers.push(reader);
        setup.claimer.slot(log.slot, false);
        setup.flag(setup.is_transient());
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<EventReader<'w, E>> {
        let (cursor, lasting) =
            (supply.grant.slot_mut().or_default::<Cursor>(), !*supply.buffer::<bool>());
        let Some(log) = supply.grant.slot().get::<Log<E>>() else {
            return Ok(EventReader { unread: &[], place: cursor.get_or_insert(0), missed: 0 });
        };
        let place = cursor.get_or_insert(log.recent);
        let missed = if lasting { log.needed } else { log.first }.saturating_sub(*place);
        *place += missed;
        Ok(EventReader { unread: log.from(*place), place, missed })
    }
}
