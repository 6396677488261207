//! Matches pending state from a save with its system or its type of event, which a new version may have moved or renamed.
//!
//! State is never dropped or given to another system in silence: what is unclear is an error.

use super::{
    Entry, Key, Payload, Registration, Role, StateRegistry, follow_log, log_id, split_key,
};
use crate::name::short;
use crate::raw::storage::Cells;
use crate::{Error, Name, Result};

/// The system that a key is of, and the number of its parameter.
fn system_of(key: &Key) -> (&str, &str) {
    let family = split_key(&key.1).0;
    family.rsplit_once(" #").unwrap_or((family, ""))
}

fn unclaimed<'a>(keys: impl Iterator<Item = &'a Key>, afresh: Option<&Key>) -> Result {
    let name = |key: &Key| Name::from(system_of(key).0.to_owned());
    let mut saved: Vec<_> = keys.map(name).collect();
    saved.dedup();
    match saved.is_empty() {
        true => Ok(()),
        false => Err(Error::Unclaimed { saved: saved.into(), afresh: afresh.map(name) }),
    }
}

impl Entry {
    /// The type of its value, if it is from a file and has one.
    fn saved_type(&self) -> Option<String> {
        match self.payload.as_deref()? {
            Payload::Stored(stored) => Some(short(stored.type_name())),
            _ => None,
        }
    }
}

impl StateRegistry {
    /// The pending entries that came from a file.
    fn loaded(&self, role: Role) -> impl Iterator<Item = (&Key, &Entry)> {
        self.pending.iter().filter(move |(key, entry)| key.0 == role && entry.loaded)
    }

    #[inline]
    pub fn has_loaded_state(&self) -> bool {
        !self.pending.is_empty() && self.loaded(Role::System).next().is_some()
    }

    /// The error for a reader whose place is in none of the logs that this program knows.
    pub fn check_no_log_waits(&self, log: u64, reader: &Name) -> Result {
        let suspects = self.loaded(Role::Events).map(|found| &found.0.1);
        let suspects = suspects.filter(|name| log == 0 || log == log_id(name));
        let saved: Box<[_]> = suspects.map(|name| Name::from(name.to_string())).collect();
        match saved.is_empty() {
            true => Ok(()),
            false => Err(Error::Unclaimed { saved, afresh: Some(reader.clone()) }),
        }
    }

    /// Ends a tick. The first after a load fails for each value that no system has taken up.
    #[inline]
    pub fn check_taken_up(&mut self) -> Result {
        if !std::mem::take(&mut self.just_loaded) {
            return Ok(());
        }
        let due = |entry: &Entry| entry.payload.is_some() && !entry.is_of_one_run();
        unclaimed(self.loaded(Role::System).filter(|found| due(found.1)).map(|found| found.0), None)
    }

    /// Moves each loaded entry into the one blank cell that has its name but for the module paths.
    #[inline]
    pub fn adopt_moved(&mut self, cells: &mut Cells, role: Role) -> Result {
        let unsettled = std::mem::take(&mut self.unsettled[role as usize]);
        if unsettled && !self.pending.is_empty() { self.find_moved(cells, role) } else { Ok(()) }
    }

    #[cold]
    fn find_moved(&mut self, cells: &mut Cells, role: Role) -> Result {
        // What `World::run` left may wait for long, so one of the same name from another module is likely to come first.
        let may_have_moved =
            |entry: &Entry| role != Role::System || !entry.is_of_one_run() || self.upgraded;
        let waiting: Vec<_> = self
            .loaded(role)
            .filter(|found| may_have_moved(found.1))
            .map(|(key, _)| (short(&key.1), key.clone()))
            .collect();
        let registered =
            self.registered.iter().filter(|(key, _)| key.0 == role && !waiting.is_empty());
        let registered: Vec<_> = registered
            .map(|(key, registered)| (short(&key.1), key.clone(), registered.cell))
            .collect();
        for (name, old) in &waiting {
            let mut homes =
                registered.iter().filter(|home| home.0 == *name && cells.is_blank(home.2));
            let (Some((_, new, cell)), None) = (homes.next(), homes.next()) else { continue };
            if waiting.iter().filter(|other| other.0 == *name).count() > 1 {
                continue;
            }
            let entry = &self.pending[old];
            let built = entry.build(self.registered[new].kind.as_ref());
            let (last_run, value) =
                (entry.last_run, built.inspect_err(|error| self.mismatch = Some(error.clone()))?);
            cells.put(*cell, value, last_run);
            self.pending.remove(old);
            self.moved.insert(old.clone(), new.clone());
            self.upgraded = true;
            if role == Role::Events {
                follow_log(&mut self.pending, &old.1, &new.1);
            }
        }
        Ok(())
    }

    /// Fails if a system has one more `Local` of some type than its saved state had. They go by position, so a new one
    /// that came first would have taken the value of an old one.
    #[cold]
    pub fn check_no_local_has_shifted(&self, cells: &Cells, own: &[usize]) -> Result {
        let own =
            || self.registered.iter().filter(|(_, registered)| own.contains(&registered.cell));
        for (key, blank) in own().filter(|(_, registered)| cells.get(registered.cell).is_empty()) {
            let Some(kind) = &blank.kind else { continue };
            let is_sibling = |other: &Key| {
                (system_of(other).0, split_key(&other.1).1)
                    == (system_of(key).0, split_key(&key.1).1)
            };
            let ty = short(kind.descriptor.name());
            let had_its_type =
                |other: &Key| self.loaded_locals.contains(&(short(&other.1), ty.clone()));
            if own().any(|(other, registered)| {
                is_sibling(other) && !cells.get(registered.cell).is_empty() && had_its_type(other)
            }) {
                return Err(Error::BadValue {
                    place: system_of(key).0.into(),
                    reason: format!(
                        "it has gained a parameter since the save, and either of two could be the saved `{ty}`\n\
                         help: put the new one after the old ones, and give it a type of its own"
                    )
                    .into(),
                });
            }
        }
        Ok(())
    }

    /// Fails if one of these cells is blank while state that would fit it waits under another name. That is what a
    /// system that was renamed looks like. In the same program it is only one that has not run yet, so unless the save is
    /// known to be of another version, this is for the schedules of the first tick.
    #[cold]
    pub fn check_none_starts_afresh(
        &self,
        cells: &Cells,
        own: impl Iterator<Item = usize>,
    ) -> Result {
        for cell in own.filter(|&cell| cells.is_blank(cell)) {
            let Some((key, Registration { kind, owner, .. })) =
                self.registered.iter().find(|(_, registered)| registered.cell == cell)
            else {
                continue;
            };
            let (ty, once) = (
                kind.as_ref().map(|kind| short(kind.descriptor.name())),
                owner.is_some_and(|owner| owner.once),
            );
            if !self.upgraded && (once || !self.just_loaded) {
                continue;
            }
            let fits = self.loaded(Role::System).filter(|(saved, entry)| {
                let (saved, own) = (system_of(saved), system_of(key));
                saved.0 != own.0 && entry.saved_type() == ty && entry.is_of_one_run() == once
            });
            unclaimed(fits.map(|found| found.0), Some(key))?;
        }
        Ok(())
    }
}
