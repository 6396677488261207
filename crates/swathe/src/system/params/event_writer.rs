//! Messages from one system to others.
//!
//! Each type has a log, and each reader has a place in it. Both are part of the world. An event
//! stays until the tick after its own has ended and every reader has passed it.

use super::SystemParam;
use crate::query::{Output, SealedOutput};
use crate::state::Log;
use crate::system::{Buffer, KernelParam, Setup, Supply, contents, lent_to_rows};
use crate::{Event, Result};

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
        let cell = setup.logs.register::<E>(setup.state, setup.access.cells()).cell;
        setup.access.cell(cell, true);
        Ok(())
    }

    #[inline]
    fn fetch<'w>(supply: &mut Supply<'w>) -> Result<EventWriter<'w, E>> {
        Ok(EventWriter(&mut supply.grant.cell_mut().or_default::<Log<E>>().events))
    }
}

fn merge<E: Event>(buffers: &mut dyn Iterator<Item = &mut Buffer>, mut supply: Supply) -> Result {
    let log = EventWriter::<E>::fetch(&mut supply)?.0;
    buffers.for_each(|buffer| log.append(contents(buffer)));
    Ok(())
}

impl<E: Event> KernelParam for EventWriter<'_, E> {
    lent_to_rows!(&'w mut Vec<E>, EventWriter<'tile, E>, |events| EventWriter(events));

    fn request(setup: &mut Setup) -> Result {
        let cell = setup.logs.register::<E>(setup.state, setup.access.cells()).cell;
        setup.merged::<Vec<E>>(merge::<E>, |access| {
            access.cell(cell, true);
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

impl<E> SealedOutput for &mut EventWriter<'_, E> {}
