//! Reads every collider and body out of the world, and writes the bodies back.
//!
//! A collider below a body is a *part* of that body. Nothing is changed unless all of them are valid.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use swathe::prelude::*;

use super::collisions;
use super::shape::Item;
use super::solver::{self, Mover, Step};
use super::{Body, Collider};
use crate::Result;
use crate::boids::Boid;
use crate::spatial::place::{Ancestors, Place, Placement};
use crate::spatial::{Heading, Position, Transform, Velocity};

type Placed = (Entity, &'static Collider, Place);
/// The colliders that are not bodies: those with no parent, and the others.
pub type Fixed<'w> = (
    Query<'w, Placed, (Without<Body>, Without<ChildOf>)>,
    Query<'w, Placed, (Without<Body>, With<ChildOf>)>,
);
/// What moves a body besides its own fields. A boid moves itself by its velocity, and is only pushed about.
type Driven = (&'static mut Position, Has<Heading>, Option<&'static mut Velocity>, Has<Boid>);
pub type Moving = (
    Entity,
    &'static Collider,
    &'static mut Transform,
    &'static mut Body,
    (Has<ChildOf>, Option<Driven>),
);

#[derive(Default)]
pub struct Gathered {
    pub search: collisions::Buffers,
    pub solver: solver::Buffers,
    pub has_triggers: bool,
    /// Each part after its body, by body.
    parts: Vec<(Entity, Item)>,
    /// The children that are no part of a body.
    others: Vec<Item>,
}

/// Threads only read it once it is up, so they do not take its cache line from one another.
#[inline(always)]
fn raise(flag: &AtomicBool, condition: bool) {
    if condition && !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

impl Gathered {
    pub fn read(
        &mut self,
        ((roots, children), bodies): (&mut Fixed, &mut Query<Moving>),
        places: &Query<Place, Without<Body>>,
        step: Step,
        executor: &Executor,
    ) -> Result {
        let [is_wrong, has_triggers, has_walkers] = [false; 3].map(AtomicBool::new);
        self.read_children(children, bodies, places)?;
        let Self { search, solver, parts, others, .. } = self;
        search.items.resize(roots.len() + bodies.len(), Item::NOWHERE);
        let (fixed, moving) = search.items.split_at_mut(roots.len());
        roots.par_zip(fixed, |(entity, collider, placed), _, item| {
            raise(&is_wrong, !collider.is_valid());
            raise(&has_triggers, collider.trigger);
            *item = Item::new(entity, collider, &Placement::of(placed).own());
        });

        let compounds = Mutex::new(Vec::new());
        let mut outputs: Vec<_> = moving.iter_mut().zip(solver.make_room(bodies.len())).collect();
        bodies.par_zip(
            &mut outputs,
            |(entity, collider, transform, body, (is_child, driven)), _, (item, mover)| {
                if body.check(collider, *is_child).is_err() {
                    return raise(&is_wrong, true);
                }
                let (mut body, mut transform, mut walks) = (*body, *transform, false);
                if let Some((position, has_heading, velocity, is_boid)) = driven {
                    let velocity = velocity.filter(|_| !*is_boid);
                    walks = *has_heading && velocity.is_some();
                    transform.translation = position.0;
                    body.upright |= *has_heading;
                    body.velocity = velocity.map_or(body.velocity, |own| own.0);
                }
                raise(&has_triggers, collider.trigger);
                raise(&has_walkers, walks);
                let mut own = [Item::new(entity, collider, &transform)];
                let first = parts.partition_point(|part| part.0 < entity);
                if parts.get(first).is_none_or(|part| part.0 != entity) {
                    return (**mover, **item) =
                        (Mover::new(&mut own, collider, &body, walks, step), own[0]);
                }
                let rest =
                    parts[first..].iter().take_while(|part| part.0 == entity).map(|part| part.1);
                let mut all: Vec<_> = own
                    .into_iter()
                    .chain(rest)
                    .map(|item| Item { is_compound: true, ..item })
                    .collect();
                (**mover, **item) = (Mover::new(&mut all, collider, &body, walks, step), all[0]);
                compounds.lock().unwrap_or_else(PoisonError::into_inner).push((first, all));
            },
        );
        if is_wrong.into_inner() {
            roots.iter().try_for_each(|(entity, collider, _)| {
                collider.check().map_err(|error| error.of(entity))
            })?;
            bodies.iter().try_for_each(|(entity, collider, _, body, (is_child, _))| {
                body.check(&collider, is_child).map_err(|error| error.of(entity))
            })?;
        }
        let mut compounds = compounds.into_inner().unwrap_or_else(PoisonError::into_inner);
        compounds.sort_unstable_by_key(|compound| compound.0);
        search.items.extend(compounds.iter().flat_map(|compound| &compound.1[1..]).chain(&*others));
        search.parts.clear();
        search.parts.extend(parts.iter().map(|(body, item)| [item.entity, *body]));
        search.parts.sort_unstable();
        solver.begin(has_walkers.into_inner(), executor);
        self.has_triggers |= has_triggers.into_inner();
        Ok(())
    }

    fn read_children(
        &mut self,
        children: &mut Query<Placed, (Without<Body>, With<ChildOf>)>,
        bodies: &Query<Moving>,
        places: &Query<Place, Without<Body>>,
    ) -> Result {
        let (Self { has_triggers, parts, others, .. }, mut fault) = (self, None);
        parts.clear();
        others.clear();
        *has_triggers = false;
        let (mut ancestors, find) = (Ancestors::default(), |entity| match bodies.get(entity) {
            Ok((_, _, transform, _, (_, driven))) => {
                Placement::of((Some(&transform), driven.map(|driven| *driven.0).as_ref(), None))
            }
            Err(_) => Placement::find(places, entity),
        });
        children.for_each(|(entity, collider, placed)| {
            if !collider.is_valid() {
                return fault = collider.check().err().map(|error| error.of(entity));
            }
            let (transform, root) = ancestors.locate(Placement::of(placed), find);
            let item = Item::new(entity, collider, &transform);
            *has_triggers |= item.trigger;
            match root.filter(|&root| bodies.contains(root)) {
                Some(body) => parts.extend(item.is_somewhere().then_some((body, item))),
                None => others.push(item),
            }
        });
        parts.sort_by_key(|part| part.0);
        fault.map_or(Ok(()), Err)
    }

    pub fn write(&self, bodies: &mut Query<Moving>, step: Step) {
        bodies.par_enumerate(|(_, _, transform, body, (_, driven)), number| match driven {
            None => self.solver.finish(number, transform, body, step),
            Some((position, _, velocity, is_boid)) => {
                let velocity = velocity.filter(|_| !*is_boid);
                transform.translation = position.0;
                body.velocity = velocity.as_ref().map_or(body.velocity, |own| own.0);
                self.solver.finish(number, transform, body, step);
                position.0 = transform.translation;
                velocity.into_iter().for_each(|velocity| velocity.0 = body.velocity);
            }
        });
    }
}
