//! The log of one type of event, and how long it keeps them.
//!
//! That follows from the state alone: from the places of the readers, whether or not their schedules have been planned
//! for this world, or still exist.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::{Entry, Key, Role, StateRegistry, StateType};
use crate::raw::storage::{AnyValue, Cells, Rows};
use crate::raw::types::Descriptor;
use crate::{Name, Reflect};

/// When more old events than this wait for a reader, the older half is dropped.
const BACKLOG: u64 = 1 << 20;

/// Places are counted from the first event ever sent.
pub struct Log<E> {
    pub events: Vec<E>,
    /// The place of `events[0]`.
    pub first: u64,
    /// Where the tick that ended last began, and where the present one did.
    pub recent: u64,
    present: u64,
    /// What lies before this is only kept for readers that are not state.
    pub needed: u64,
}

impl<E> Default for Log<E> {
    fn default() -> Self {
        Self { events: Vec::new(), first: 0, recent: 0, present: 0, needed: 0 }
    }
}

impl<E> Log<E> {
    pub fn from(&self, place: u64) -> &[E] {
        self.events
            .get(usize::try_from(place.saturating_sub(self.first)).unwrap_or(usize::MAX)..)
            .unwrap_or_default()
    }
}

/// Whether a log of `len` events can have these as `first`, `recent` and `present`.
pub fn are_places([first, recent, present]: [u64; 3], len: usize) -> bool {
    [first, recent, present, first.saturating_add(len as u64), u64::MAX / 2].is_sorted()
}

fn kind<E: Event>() -> StateType {
    StateType {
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

            Some(AnyValue::new(Log { events, first, recent, present, needed: first }))
        },
    }
}

/// A reader's place. A new reader starts with the tick that ended last.
#[derive(Default)]
pub struct ReaderCursor {
    pub place: Option<u64>,
    /// The [`log_id`] of the events that wait for it, or 0 if none do.
    pub log: u64,
}

impl ReaderCursor {
    /// Its numbers let it hold events back even while it is pending.
    pub fn kind() -> StateType {
        StateType {
            descriptor: Arc::new(Descriptor::of_value::<Option<u64>>()),
            view: |value, descriptor| {
                let Self { place, log } = value.get()?;
                Some((
                    Rows::of(std::slice::from_ref(place), descriptor),
                    [*log, place.unwrap_or(0), 0],
                ))
            },
            edit: |_, _| None,
            build: |values, [log, ..]| {
                let [place] = values.into_vec()?.try_into().ok()?;
                Some(AnyValue::new(Self { place, log }))
            },
        }
    }
}

/// Stands for the stable name of a type of event.
pub fn log_id(name: &str) -> u64 {
    twox_hash::XxHash3_64::oneshot(name.as_bytes()) | 1
}

/// Has the readers among some entries follow a log that has a new name.
pub fn follow_log(entries: &mut BTreeMap<Key, Entry>, old: &str, new: &str) {
    pending_readers(entries, log_id(old)).for_each(|reader| reader.numbers[0] = log_id(new));
}

fn pending_readers(
    entries: &mut BTreeMap<Key, Entry>,
    log: u64,
) -> impl Iterator<Item = &mut Entry> {
    let is_reader =
        move |key: &Key, entry: &Entry| key.0 == Role::System && entry.numbers[0] == log;
    entries.iter_mut().filter(move |(key, entry)| is_reader(key, entry)).map(|found| found.1)
}

/// The first place that stays, of a log that has kept all from `kept` on, if its slowest reader is at `wanted`.
fn first_kept(wanted: u64, kept: u64, present: u64) -> u64 {
    let wanted = wanted.max(kept).min(present);
    if present - wanted > BACKLOG { present - BACKLOG / 2 } else { wanted }
}

/// Like `first_kept`, for all the readers that are state. Events stop waiting for one that has lost any, until its
/// schedule runs again. So a schedule that has been dropped does not keep a log full for ever.
fn first_needed(
    state: &mut StateRegistry,
    cells: &mut Cells,
    id: u64,
    readers: &[usize],
    kept: u64,
    present: u64,
) -> u64 {
    let waits =
        |value: &AnyValue| value.get::<ReaderCursor>().filter(|cursor| cursor.log != 0)?.place;
    let registered = readers.iter().filter_map(|&cell| waits(cells.get(cell))).min();
    let pending = pending_readers(&mut state.pending, id).map(|reader| reader.numbers[1]);
    let slowest = pending.chain(registered).min().unwrap_or(present);
    let needed = first_kept(slowest, kept, present);
    if slowest < needed {
        for &cell in readers {
            if waits(cells.get(cell)).is_some_and(|place| place < needed) {
                cells.get_mut(cell).or_default::<ReaderCursor>().log = 0;
            }
        }
        let behind = pending_readers(&mut state.pending, id);
        behind.filter(|reader| reader.numbers[1] < needed).for_each(|reader| reader.numbers[0] = 0);
    }
    needed
}

fn end_tick<E: Event>(state: &mut StateRegistry, cells: &mut Cells, registered: &EventType) {
    let EventType { cell, id, readers, transient_readers, .. } = registered;
    let &mut Log { needed, present, .. } = cells.get_mut(*cell).or_default::<Log<E>>();
    let needed = first_needed(state, cells, *id, readers, needed, present);
    let living = transient_readers.iter().filter(|(_, life)| life.strong_count() > 0);
    let slowest =
        living.filter_map(|(&cell, _)| cells.get(cell).get::<ReaderCursor>()?.place).min();

    let log = cells.get_mut(*cell).or_default::<Log<E>>();
    let first = first_kept(slowest.unwrap_or(present), log.first, present).min(needed);
    (log.needed, log.recent, log.present) = (needed, present, log.first + log.events.len() as u64);
    let old = first - std::mem::replace(&mut log.first, first);
    log.events.drain(..old as usize);
}

/// Does to the logs whose types this world has not met what `end_tick` does to the others.
#[cold]
fn end_pending_tick(state: &mut StateRegistry, cells: &mut Cells) {
    let logs = state.pending.iter().filter(|(key, _)| key.0 == Role::Events);
    let logs: Vec<_> = logs.map(|(key, log)| (key.clone(), log.numbers)).collect();
    for (key, [kept, _, present]) in logs {
        let needed = first_needed(state, cells, log_id(&key.1), &[], kept, present);
        // A log whose bytes turn out not to be valid could never be read.
        if state.pending.get_mut(&key).and_then(|log| log.age(needed)).is_none() {
            state.pending.remove(&key);
        }
    }
}

pub struct EventType {
    ty: TypeId,
    pub cell: usize,
    pub id: u64,
    /// The cells of the readers that are state, in order.
    pub readers: Vec<usize>,
    /// Those of the others, each with the life of its schedule.
    pub transient_readers: FxHashMap<usize, Weak<()>>,
    end_tick: fn(&mut StateRegistry, &mut Cells, &Self),
}

/// The event types of a world.
#[derive(Default)]
pub struct Logs(Vec<EventType>);

impl Logs {
    fn find<E: Event>(&self) -> Option<usize> {
        self.0.iter().position(|log| log.ty == TypeId::of::<E>())
    }

    pub fn register<E: Event>(
        &mut self,
        state: &mut StateRegistry,
        cells: &mut Cells,
    ) -> &mut EventType {
        let index = self.find::<E>().unwrap_or_else(|| {
            let (ty, cell, name) =
                (TypeId::of::<E>(), cells.add(Name::of::<E>()), E::stable_name());
            let (id, (readers, transient_readers)) = (log_id(&name), Default::default());
            state.register(cells, (Role::Events, name.into()), cell, Some(kind::<E>()));
            // The registry keeps a failure, and refuses with it whatever needs the state.
            _ = state.adopt_moved(cells, Role::Events);
            self.0.push(EventType {
                ty,
                cell,
                id,
                readers,
                transient_readers,
                end_tick: end_tick::<E>,
            });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn send<E: Event>(&mut self, state: &mut StateRegistry, cells: &mut Cells, event: E) {
        let cell = self.register::<E>(state, cells).cell;
        cells.get_mut(cell).or_default::<Log<E>>().events.push(event);
    }

    /// Makes the readers that are not state start as new ones do.
    pub fn forget_places(&self, cells: &mut Cells) {
        let transient_readers = self.0.iter().flat_map(|log| log.transient_readers.keys());
        transient_readers.for_each(|&cell| _ = cells.put(cell, AnyValue::default(), 0));
    }

    #[inline]
    pub fn end_tick(&mut self, state: &mut StateRegistry, cells: &mut Cells) {
        if !state.pending.is_empty() {
            end_pending_tick(state, cells);
        }
        self.0.iter().for_each(|log| (log.end_tick)(state, cells, log));
    }

    /// The events of the tick that ended last, and any since.
    pub fn recent<'a, E: Event>(&self, cells: &'a Cells) -> &'a [E] {
        let log = self.find::<E>().and_then(|index| cells.get(self.0[index].cell).get::<Log<E>>());
        log.map_or(&[], |log| log.from(log.recent))
    }
}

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
