//! Turns the tree's pairs into contacts, packed by the kinds of their solids.

use std::sync::atomic::{AtomicUsize, Ordering};

use swathe::prelude::*;

use super::broad_phase::{Pairing, Tree};
use super::narrow_phase::{Touch, balls, touches};
use super::shape::{Item, Solid, SolidKind};
use crate::Result;
use crate::error::require;

/// The leaves that a thread takes at a time.
const LEAVES_PER_JOB: usize = 64;
/// The most pairs whose boxes may overlap.
const MAX_PAIRS: usize = 1 << 25;
/// The pairs of kinds, but for two planes.
const PAIRINGS: usize = 9;

/// A point at which two colliders touch.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Contact")]
#[non_exhaustive]
pub struct Contact {
    /// In the order of their [`SolidKind`]s, and else by id.
    pub entities: [Entity; 2],
    /// Half way between the two surfaces.
    pub point: Vec3,
    /// The direction in which to move the second away from the first.
    pub normal: Vec3,
    /// How far it would have to go for them to part at this point. It is below 0 if they crossed that gap and met
    /// within the tick.
    pub depth: f32,
}

/// A point that the solver has to know of. Its depth may be below 0.
#[derive(Clone, Copy, Debug)]
pub struct Nearness {
    pub items: [u32; 2],
    pub touch: Touch,
}

/// Each collider that is a part of a body, before that body. They are sorted.
#[derive(Clone, Copy)]
pub struct Parts<'a>(pub &'a [[Entity; 2]]);

impl Parts<'_> {
    /// The body that an entity is a part of, or else the entity.
    #[inline]
    pub fn owner(self, entity: Entity) -> Entity {
        self.0
            .binary_search_by_key(&entity, |part| part[0])
            .map_or(entity, |place| self.0[place][1])
    }

    #[inline(always)]
    pub fn body_of(self, item: &Item) -> Entity {
        if item.is_compound { self.owner(item.entity) } else { item.entity }
    }

    #[inline(always)]
    pub fn are_one(self, a: &Item, b: &Item) -> bool {
        a.is_compound && b.is_compound && self.body_of(a) == self.body_of(b)
    }
}

/// A contact between two that were apart, and met within the tick.
#[derive(Reflect, Clone, Copy, Debug)]
pub struct Impact {
    contact: Contact,
    pairing: u8,
    loud: bool,
}

impl Impact {
    pub fn new([a, b]: [&Item; 2], Touch { point, normal, depth }: Touch) -> Self {
        let contact = Contact { entities: [a.entity, b.entity], point, normal, depth };
        Self {
            contact,
            pairing: pairing(a.solid.kind(), b.solid.kind()) as u8,
            loud: !(a.quiet && b.quiet),
        }
    }
}

pub fn pairing(a: SolidKind, b: SolidKind) -> usize {
    [0, 3, 5, 6][a.min(b) as usize] + a.max(b) as usize
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    pub contacts: [Vec<Contact>; PAIRINGS],
    /// The pairs that touch and have events.
    pub loud: Vec<[Entity; 2]>,
}

#[derive(Default)]
pub struct Job {
    pairing: Pairing,
    found: Found,
    pub near: Vec<Nearness>,
}

impl Job {
    #[inline(always)]
    fn test(&mut self, items: &[Item], parts: Parts, pair: [u32; 2]) {
        let [a, b] = pair.map(|item| &items[item as usize]);
        let swapped = a.rank() > b.rank();
        let (pair, a, b) =
            std::hint::select_unpredictable(swapped, ([pair[1], pair[0]], b, a), (pair, a, b));
        if !a.meets(b) || parts.are_one(a, b) {
            return;
        }
        let (margin, entities) =
            (if a.trigger | b.trigger { 0.0 } else { a.reach + b.reach }, [a.entity, b.entity]);
        let contacts = &mut self.found.contacts[pairing(a.solid.kind(), b.solid.kind())];
        let before = contacts.len();
        let mut keep = |touch: Touch| {
            if touch.depth >= 0.0 {
                contacts.push(Contact {
                    entities,
                    point: touch.point,
                    normal: touch.normal,
                    depth: touch.depth,
                });
            }
            if margin > 0.0 && touch.depth >= -margin {
                self.near.push(Nearness { items: pair, touch });
            }
        };
        match (a.solid, b.solid) {
            (Solid::Sphere { radius }, Solid::Sphere { radius: other }) => {
                keep(balls((a.pose.position, radius), (b.pose.position, other), 1e-18, || Vec3::Y))
            }
            _ => touches((a.solid, &a.pose), (b.solid, &b.pose), margin, keep),
        }
        if !(a.quiet & b.quiet) && contacts.len() > before {
            self.found.loud.push([a.entity.min(b.entity), a.entity.max(b.entity)]);
        }
    }
}

impl Found {
    fn clear(&mut self) {
        self.contacts.iter_mut().for_each(Vec::clear);
        self.loud.clear();
    }

    /// The items are those of the tree, and then `planes` planes.
    pub fn find(
        &mut self,
        tree: &Tree,
        (items, planes): (&[Item], usize),
        parts: Parts,
        jobs: &mut Vec<Job>,
        executor: &Executor,
    ) -> Result {
        // However they are cut up, the leaves give their contacts in order. The planes come last.
        let cuts =
            if executor.threads() > 1 { tree.leaves().div_ceil(LEAVES_PER_JOB).max(1) } else { 1 };
        jobs.resize_with(cuts + usize::from(planes > 0), Job::default);
        std::mem::swap(self, &mut jobs[0].found);
        let pairs = AtomicUsize::new(0);
        executor.for_each(jobs, |number, job| {
            job.found.clear();
            job.near.clear();
            if number == cuts {
                return (items.len() - planes..items.len()).for_each(|plane| {
                    let pose = items[plane].pose;
                    let normal = pose.rotation * Vec3::Y;
                    tree.search(
                        job,
                        &|_, boxes| boxes.below(normal, normal.dot(pose.position)),
                        &|job, item| job.test(items, parts, [item as u32, plane as u32]),
                    );
                });
            }
            executor.simd().run(
                #[inline(always)]
                || {
                    for leaf in tree.leaves() * number / cuts..tree.leaves() * (number + 1) / cuts {
                        tree.pair(leaf, &mut job.pairing);
                        if pairs.fetch_add(job.pairing.pairs.len(), Ordering::Relaxed) > MAX_PAIRS {
                            break;
                        }
                        for pair in 0..job.pairing.pairs.len() {
                            job.test(items, parts, job.pairing.pairs[pair]);
                        }
                    }
                },
            );
        });
        std::mem::swap(self, &mut jobs[0].found);
        require(
            pairs.into_inner() <= MAX_PAIRS,
            "the number of colliders' pairs",
            format_args!("too great"),
            "at most 33,554,432",
        )
        .inspect_err(|_| self.clear())?;
        let (rest, serial) = (&jobs[1..], Executor::serial());
        let executor = if cuts > 1 { executor } else { &serial };
        executor.for_each(&mut self.contacts, |pairing, all| {
            rest.iter().for_each(|job| all.extend_from_slice(&job.found.contacts[pairing]))
        });
        rest.iter().for_each(|job| self.loud.extend_from_slice(&job.found.loud));
        Ok(())
    }

    /// Follows `find`.
    pub fn complete(&mut self, impacts: &[Impact]) {
        for &Impact { contact, pairing, loud } in impacts {
            let [a, b] = contact.entities;
            self.contacts[usize::from(pairing) % PAIRINGS].push(contact);
            self.loud.extend(loud.then_some([a.min(b), a.max(b)]));
        }
        self.loud.sort_unstable();
    }
}
