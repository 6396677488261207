//! Gives the state of each system to the right schedule, when several schedules have a system of one name.
//!
//! The keys of such a *family* differ only in a number, which follows from the order in which one world happened to meet
//! the schedules. So in another world an entry goes by its owner, and gets whatever number that has there.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, Key, Role, StateRegistry};
use crate::{Error, Result};

/// The system that has a cell. It means something only within one process.
#[derive(Clone, Copy, PartialEq)]
pub struct StateOwner {
    pub function: TypeId,
    /// Tells its schedule from every other. It is 0 for an observer.
    pub schedule: usize,
    /// Equal for schedules that list the same systems.
    pub signature: Option<u64>,
    /// Whether its schedule was made for one run.
    pub once: bool,
}

/// What is known of the system that had an entry elsewhere.
#[derive(Clone, Copy)]
pub struct Origin {
    owner: Option<StateOwner>,
    once: bool,
}

/// The name and parameter of a system's key, and its number among systems of one name.
pub fn split_key(key: &str) -> (&str, usize) {
    let parts = key.rsplit_once('.').and_then(|(family, at)| Some((family, at.parse().ok()?)));
    parts.unwrap_or((key, 0))
}

pub fn contested_error(family: &str) -> Error {
    let name = family.rsplit_once(" #").map_or(family, |parts| parts.0);
    Error::NameCollision { system: name.to_owned().into() }
}

fn key(family: &str, number: usize) -> Key {
    (Role::System, format!("{family}.{number}").into())
}

/// Takes out the entries of a family, in order.
fn take(entries: &mut BTreeMap<Key, Entry>, family: &str) -> Vec<Entry> {
    let of_family = |key: &Key| key.0 == Role::System && split_key(&key.1).0 == family;
    let mut taken: Vec<_> = entries.extract_if(.., |key, _| of_family(key)).collect();
    taken.sort_by_key(|(key, _)| split_key(&key.1).1);
    taken.into_iter().map(|(_, entry)| entry).collect()
}

/// The first entry that is of this very schedule, or else of the only one that is like it.
fn find(entries: &[Entry], me: StateOwner, rivals: &[StateOwner]) -> Option<usize> {
    let alike =
        |other: &StateOwner| (other.function, other.signature) == (me.function, me.signature);
    let owners = || entries.iter().map(|entry| entry.owner.filter(alike));
    let own = owners().position(|found| found.is_some_and(|found| found.schedule == me.schedule));
    let schedules: BTreeSet<_> = owners().flatten().map(|found| found.schedule).collect();
    let alone =
        rivals.iter().filter(|rival| alike(rival)).all(|rival| rival.schedule == me.schedule);
    own.or_else(|| owners().position(|found| found.is_some() && schedules.len() == 1 && alone))
}

/// Whether an entry that is left over might have been meant for a system that has found none.
fn may_be_for(entry: &Entry, me: StateOwner) -> bool {
    !entry.is_blank() && entry.owner.is_none_or(|owner| owner.function == me.function)
}

/// Has entries wait for their owners, from a number on.
fn set_pending(into: &mut BTreeMap<Key, Entry>, family: &str, first: usize, entries: Vec<Entry>) {
    let numbered = entries.into_iter().zip(first..);
    into.extend(numbered.map(|(entry, at)| (key(family, at), Entry { by_owner: true, ..entry })));
}

impl StateRegistry {
    /// Notes where the state of systems is from, when that is a file or another world.
    pub fn inherit(&mut self, entries: &BTreeMap<Key, Entry>) {
        let systems =
            entries.iter().filter(|(key, _)| key.0 == Role::System && split_key(&key.1).1 == 0);
        let origin = |entry: &Entry| Origin { owner: entry.owner, once: entry.is_of_one_run() };
        self.inherited =
            systems.map(|(key, entry)| (split_key(&key.1).0.into(), origin(entry))).collect();
    }

    /// Records that a second schedule has come for a family. It fails if the first, `heir`, has taken up state from
    /// elsewhere that may as well have been the newcomer's.
    pub fn contest(&mut self, family: &str, heir: StateOwner, newcomer: StateOwner) -> Result {
        let fits = |origin: &Origin, me: StateOwner| match origin.owner {
            Some(old) if old.function != me.function => (false, false, false),
            Some(old) => (true, old.signature == me.signature, old.schedule == me.schedule),
            None => (true, origin.once == me.once, false),
        };
        let unclear = |origin: &Origin| {
            let observers = heir.signature.is_none() && newcomer.signature.is_none();
            !observers && fits(origin, heir) <= fits(origin, newcomer)
        };
        if !self.contested.contains(family) && self.inherited.get(family).is_some_and(unclear) {
            return Err(contested_error(family));
        }
        self.contested.insert(family.into());
        Ok(())
    }

    /// Precedes the registration of a family's next cell: gives its key to the pending entry of this owner, if any.
    pub fn call_forward(&mut self, family: &str, number: usize, me: StateOwner) -> Result {
        if !self.pending.get(&key(family, number)).is_some_and(|entry| entry.by_owner) {
            return Ok(());
        }
        let mut entries = take(&mut self.pending, family);
        let own = find(&entries, me, &[]).map(|at| entries.remove(at));
        let unclear = own.is_none() && entries.iter().any(|entry| may_be_for(entry, me));
        set_pending(&mut self.pending, family, number + usize::from(!unclear), entries);
        self.pending.extend(own.map(|own| (key(family, number), own)));
        if unclear { Err(contested_error(family)) } else { Ok(()) }
    }

    /// Gives the entries of some families the numbers that their owners have in this world.
    pub fn renumber<'a>(
        &self,
        all: &mut BTreeMap<Key, Entry>,
        families: impl Iterator<Item = &'a str>,
    ) -> Result {
        for family in families {
            let owners: Vec<_> = (0..)
                .map_while(|number| self.registered.get(&key(family, number))?.owner)
                .collect();
            let (mut entries, mut unserved) = (take(all, family), Vec::new());
            for (number, &owner) in owners.iter().enumerate() {
                match find(&entries, owner, &owners) {
                    Some(at) => _ = all.insert(key(family, number), entries.remove(at)),
                    None => unserved.push(owner),
                }
            }
            if unserved.iter().any(|&me| entries.iter().any(|entry| may_be_for(entry, me))) {
                return Err(contested_error(family));
            }
            set_pending(all, family, owners.len(), entries);
        }
        Ok(())
    }
}
