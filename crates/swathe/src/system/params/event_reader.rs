//! Reading events.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::SystemParam;
use crate::raw::storage::{AnyValue, Cells};
use crate::state::{Log, ReaderCursor, StateRegistry};
use crate::system::{Buffer, Setup, Supply, contents};
use crate::{Error, Event, Name, Result};

/// Reads each [`Event`] once, however often or rarely its system runs.
///
/// Events wait for it from the first run of its schedule on. If more than 2²⁰ are waiting, the older ones are dropped.
/// Its system then fails with [`Error::MissedEvents`], unless it asks how many it has [`missed`](Self::missed).
pub struct EventReader<'w, E> {
    unread: &'w [E],
    /// The place of `unread[0]`.
    place: &'w mut u64,
    missed: u64,
    unreported: &'w AtomicU64,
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

    /// How many were dropped unread since the system last ran. Asking accepts the loss.
    pub fn missed(&self) -> u64 {
        self.unreported.store(0, Relaxed);
        self.missed
    }
}

/// A reader's buffer.
struct Account {
    /// Whether its place is state.
    lasting: bool,
    /// Whether a loss is an error.
    strict: bool,
    unreported: AtomicU64,
}

fn account<const LASTING: bool, const STRICT: bool>() -> Buffer {
    Box::new(Account { lasting: LASTING, strict: STRICT, unreported: AtomicU64::new(0) })
}

fn review<E>(buffer: &mut Buffer, system: &Name) -> Result {
    match std::mem::take(contents::<Account>(buffer).unreported.get_mut()) {
        0 => Ok(()),
        count => Err(Error::MissedEvents { event: Name::of::<E>(), system: system.clone(), count }),
    }
}

/// What a schedule needs to give a reader its place.
#[derive(Clone)]
pub struct Subscription {
    system: Name,
    lasting: bool,
    cursor: usize,
    log: usize,
    /// As in a [`ReaderCursor`].
    id: u64,
    /// Where the tick that ended last began in the log, and where the log ends.
    places: fn(&AnyValue) -> [u64; 2],
}

impl Subscription {
    /// Precedes each run of the schedule, since a restore may have gone back to before the first.
    #[inline]
    pub fn subscribe(&self, state: &StateRegistry, cells: &mut Cells) -> Result {
        let cursor = cells.get(self.cursor).get::<ReaderCursor>();
        match cursor.map_or((None, 0), |cursor| (cursor.place, cursor.log)) {
            (Some(_), log) if log == self.id => Ok(()),
            (place, log) => self.start(state, cells, place, log),
        }
    }

    #[cold]
    fn start(
        &self,
        state: &StateRegistry,
        cells: &mut Cells,
        place: Option<u64>,
        log: u64,
    ) -> Result {
        let [recent, end] = (self.places)(cells.get(self.log));
        // A place in some other log is from a version of the program with another type of event here.
        let foreign = |&place: &u64| place > end || (log != 0 && self.id != 0);
        if self.lasting && place.as_ref().is_some_and(foreign) {
            state.check_no_log_waits(log, &self.system)?;
        }
        let place = Some(place.filter(|place| !foreign(place)).unwrap_or(recent));
        *cells.get_mut(self.cursor).or_default() = ReaderCursor { place, log: self.id };
        Ok(())
    }
}

impl<E: Event> SystemParam for EventReader<'_, E> {
    type Item<'w> = EventReader<'w, E>;

    fn prepare(setup: &mut Setup) -> Result {
        // The log comes first, since a pending place may have to follow it to a new name.
        setup.logs.register::<E>(setup.state, setup.access.cells());
        let (cursor, schedule_info) =
            (setup.local(ReaderCursor::kind())?, setup.system_key.schedule_info);
        let log = setup.logs.register::<E>(setup.state, setup.access.cells());
        match log.readers.binary_search(&cursor) {
            _ if schedule_info.id.transient => {
                _ = log.transient_readers.insert(cursor, schedule_info.life.clone())
            }
            Err(place) => log.readers.insert(place, cursor),
            Ok(_) => {}
        }
        setup.access.cell(log.cell, false);
        setup.needs.readers.push(Subscription {
            system: setup.system_key.name.to_owned().into(),
            lasting: !schedule_info.id.transient,
            cursor,
            log: log.cell,
            id: if schedule_info.id.once { 0 } else { log.id },
            places: |log| {
                let log = log.get::<Log<E>>();
                log.map_or([0; 2], |log| [log.recent, log.first + log.events.len() as u64])
            },
        });
        let account = match (schedule_info.id.transient, schedule_info.id.once) {
            (true, _) => account::<false, false>,
            (false, true) => account::<true, false>,
            (false, false) => account::<true, true>,
        };
        setup.reviewed(account, review::<E>);
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<EventReader<'w, E>> {
        let cursor = &mut supply.grant.cell_mut().or_default::<ReaderCursor>().place;
        let Account { lasting, strict, unreported } = supply.buffer();
        let Some(log) = supply.grant.cell().get::<Log<E>>() else {
            let place = cursor.get_or_insert(0);
            return Ok(EventReader { unread: &[], place, missed: 0, unreported });
        };
        let place = cursor.get_or_insert(log.recent);
        let missed = if *lasting { log.needed } else { log.first }.saturating_sub(*place);
        *place += missed;
        *unreported.get_mut() = if *strict { missed } else { 0 };
        Ok(EventReader { unread: log.from(*place), place, missed, unreported })
    }
}
