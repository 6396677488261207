//! Finds conflicts: two accesses to one value, of which one is a write.

use rustc_hash::FxHashMap;

use crate::Name;
use crate::raw::storage::{ComponentId, Store};
use crate::raw::types::StorageKind;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Component(ComponentId),
    Cell(usize),
}

/// A read or a write of a cell, or of a component in the tables of a query.
#[derive(Clone, Copy, PartialEq)]
pub struct Access {
    pub(super) subject: Subject,
    pub(super) query: Option<usize>,
    pub(super) write: bool,
}

/// An earlier access that a new one conflicts with.
pub struct Conflict {
    /// The number that the earlier access was added with.
    pub tag: usize,
    pub subject: Name,
    pub is_component: bool,
}

/// Accesses to one store. Equal ones are kept once, so a check does not grow with the number of systems.
#[derive(Default)]
pub struct AccessSet(FxHashMap<Subject, Vec<(Access, usize)>>);

impl AccessSet {
    /// Adds accesses, with a number that a later conflict reports.
    pub fn add(&mut self, accesses: &[Access], tag: usize) {
        for &new in accesses {
            let known = self.0.entry(new.subject).or_default();
            match known.iter_mut().find(|(old, _)| *old == new) {
                Some((_, highest)) => *highest = tag.max(*highest),
                None => known.push((new, tag)),
            }
        }
    }

    /// Of the accesses that conflict with `accesses`, one with the highest tag.
    pub fn conflict(&self, store: &Store, accesses: &[Access]) -> Option<Conflict> {
        self.find(store, accesses, Access::conflicts)
    }

    /// Like `conflict`, for accesses that have to keep their order even though they could not meet in memory.
    pub fn dependency(&self, store: &Store, accesses: &[Access]) -> Option<Conflict> {
        self.find(store, accesses, |a, b, store| {
            a.conflicts(b, store) || a.is_watched_by(b, store) || b.is_watched_by(a, store)
        })
    }

    fn find(
        &self,
        store: &Store,
        accesses: &[Access],
        conflict: fn(&Access, &Access, &Store) -> bool,
    ) -> Option<Conflict> {
        let mut found = None::<(usize, Subject)>;
        for new in accesses {
            for (old, tag) in self.0.get(&new.subject).into_iter().flatten() {
                if found.is_none_or(|(highest, _)| *tag > highest) && conflict(old, new, store) {
                    found = Some((*tag, new.subject));
                }
            }
        }
        found.map(|(tag, subject)| match subject {
            Subject::Component(id) => Conflict {
                tag,
                subject: store.registry.descriptor(id).type_name(),
                is_component: true,
            },
            Subject::Cell(number) => {
                Conflict { tag, subject: store.cells.name(number).clone(), is_component: false }
            }
        })
    }
}

impl Access {
    /// Whether a write can count as a change for a watcher. Filters do not keep them apart: the entity may pass the watcher's
    /// filter later, and whether it then counts as changed depends on which of the two ran first.
    fn is_watched_by(&self, watcher: &Self, store: &Store) -> bool {
        let (Subject::Component(id), Some(query)) = (watcher.subject, watcher.query) else {
            return false;
        };
        self.write && store.queries.all[query].watched().any(|watched| watched == id)
    }

    /// Both are of one subject. It looks at no table, so the answer holds for all later ones.
    fn conflicts(&self, other: &Self, store: &Store) -> bool {
        (self.write || other.write)
            && match (self.subject, self.query, other.query) {
                (Subject::Component(id), Some(a), Some(b)) => {
                    let (a, b) = (&store.queries.all[a], &store.queries.all[b]);
                    // Stamps may be read in rows that a sparse term then turns down.
                    let (watches, sparse) = (
                        a.watches() || b.watches(),
                        store.registry.descriptor(id).storage() == StorageKind::Sparse,
                    );
                    // And all tables share the stamps of a sparse component.
                    (watches && sparse) || a.filter.overlaps(&b.filter, id, !watches)
                }
                _ => true,
            }
    }
}
