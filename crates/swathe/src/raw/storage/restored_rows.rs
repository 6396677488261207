//! Which tracked values a restore has changed, for hosts that ask what is new since a version.
//!
//! A restore puts the stamps of rows back, since systems compare those with their own last runs, which go back too. A
//! host's version does not go back, so the time of the restore is kept here, outside the state.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{ADDED, CHANGED, ComponentId, Entities, Table, Tables};

#[derive(Default)]
pub struct RestoredRows {
    /// Whether any host has taken a version. Until then, nothing is kept.
    pub(super) wanted: AtomicBool,
    /// In snapshots from before this time, an equal stamp does not mean an equal value, since stamps of another store's
    /// clock have come in.
    trusted_from: u64,
    /// By component and then by an entity's index: when a restore last added it, and last changed it.
    times: Vec<Vec<[u64; 2]>>,
}

impl RestoredRows {
    /// By an entity's index, when a restore last added and last changed a component. `None` if none has.
    #[inline(always)]
    pub(in crate::raw) fn of(&self, component: ComponentId) -> Option<&Vec<[u64; 2]>> {
        self.times.get(component.index()).filter(|times| !times.is_empty())
    }

    /// Starts a restore, of a snapshot that this store took at `version` if it did. Returns whether its stamps can be
    /// compared with the present ones.
    pub(in crate::raw) fn begin(&mut self, version: Option<u64>, now: u64) -> bool {
        let comparable = version.is_some_and(|version| version >= self.trusted_from);
        if !comparable {
            self.trusted_from = now;
        }
        comparable
    }
}

impl Tables {
    /// Precedes the restore of some rows from a column of `copy`.
    pub(super) fn note_restored(
        &mut self,
        ids: &Entities,
        component: ComponentId,
        (copy, column, ranges): (&Table, usize, &[Range<usize>]),
        comparable: bool,
    ) {
        let Some(then) =
            copy.stamps[column].rows.as_ref().filter(|_| *self.restored.wanted.get_mut())
        else {
            return;
        };
        let (now, mut all) = (self.now(), std::mem::take(&mut self.restored.times));
        all.resize_with(all.len().max(component.index() + 1), Vec::new);
        let times = &mut all[component.index()];
        for row in ranges.iter().cloned().flatten() {
            let entity = copy.entities[row];
            let live = ids.locate(entity).and_then(|at| self.find(component, entity, at));
            let live = live.filter(|_| comparable);
            let same = |which: usize| {
                live.is_some_and(|(table, column, at)| {
                    let stamps = table.stamps[column].rows.as_ref();
                    stamps.is_some_and(|stamps| {
                        stamps[which][at].load(Relaxed) == then[which][row].load(Relaxed)
                    })
                })
            };
            let first = if !same(ADDED) {
                ADDED
            } else if !same(CHANGED) {
                CHANGED
            } else {
                continue;
            };
            let index = entity.index() as usize;
            times.resize(times.len().max(index + 1), [0; 2]);
            times[index][first..].fill(now);
        }
        self.restored.times = all;
    }
}
