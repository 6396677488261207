//! Reads every collider and body out of the world, and writes the bodies back.
//!
//! A collider below a body is a *part* of that body. Nothing is changed unless all of them are valid.

use swathe::prelude::*;

use super::collisions;
use super::shape::Item;
use super::solver::{self, Step};
use super::{Body, Collider};
use crate::Result;
use crate::boids::Boid;
use crate::spatial::place::{Ancestors, Place, Placement};
use crate::spatial::{Heading, Position, Transform, Velocity};

pub type Fixed = (Entity, &'static Collider, Place);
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
    /// Those of one body, with its own collider first.
    compound: Vec<Item>,
}

impl Gathered {
    pub fn read(
        &mut self,
        (fixed, bodies): (&mut Query<Fixed, Without<Body>>, &mut Query<Moving>),
        places: &Query<Place, Without<Body>>,
        step: Step,
    ) -> Result {
        let Self { search, solver, has_triggers, parts, compound } = self;
        search.clear();
        solver.clear();
        parts.clear();
        *has_triggers = false;
        let mut fault = None;
        let (mut ancestors, find) = (Ancestors::default(), |entity| match bodies.get(entity) {
            Ok((_, _, transform, _, (_, driven))) => {
                Placement::of((Some(&transform), driven.map(|driven| *driven.0).as_ref(), None))
            }
            Err(_) => Placement::find(places, entity),
        });
        fixed.for_each(|(entity, collider, placed)| {
            if !collider.is_valid() {
                return fault = collider.check().err().map(|error| error.of(entity));
            }
            let (transform, root) = ancestors.locate(Placement::of(placed), find);
            let item = Item::new(entity, collider, &transform);
            *has_triggers |= item.trigger;
            match root.filter(|&root| bodies.contains(root)) {
                Some(body) => parts.extend(item.is_somewhere().then_some((body, item))),
                None => search.add(item),
            }
        });
        parts.sort_by_key(|part| part.0);
        bodies.for_each(|(entity, collider, transform, body, (is_child, driven))| {
            if let Err(error) = body.check(collider, *is_child) {
                return fault = Some(error.of(entity));
            }
            let (mut body, mut transform, mut walks) = (*body, *transform, false);
            if let Some((position, has_heading, velocity, is_boid)) = driven {
                let velocity = velocity.filter(|_| !*is_boid);
                walks = *has_heading && velocity.is_some();
                transform.translation = position.0;
                body.upright |= *has_heading;
                body.velocity = velocity.map_or(body.velocity, |own| own.0);
            }
            *has_triggers |= collider.trigger;
            let mut own = [Item::new(entity, collider, &transform)];
            let others = &parts[parts.partition_point(|part| part.0 < entity)..];
            if others.first().is_none_or(|part| part.0 != entity) {
                solver.add(&mut own, collider, &body, walks, step);
                return search.add(own[0]);
            }
            compound.clear();
            compound.extend(
                own.into_iter()
                    .chain(others.iter().take_while(|part| part.0 == entity).map(|part| part.1)),
            );
            solver.add(compound, collider, &body, walks, step);
            compound.iter().for_each(|&item| search.add(Item { is_compound: true, ..item }));
        });
        search.parts.extend(parts.iter().map(|(body, item)| [item.entity, *body]));
        search.parts.sort_unstable();
        fault.map_or(Ok(()), Err)
    }

    pub fn write(&self, bodies: &mut Query<Moving>, step: Step) {
        let mut number = 0;
        bodies.for_each(|(_, _, transform, body, (_, driven))| {
            match driven {
                None => self.solver.finish(number, transform, body, step),
                Some((position, _, velocity, is_boid)) => {
                    let velocity = velocity.filter(|_| !*is_boid);
                    transform.translation = position.0;
                    body.velocity = velocity.as_ref().map_or(body.velocity, |own| own.0);
                    self.solver.finish(number, transform, body, step);
                    position.0 = transform.translation;
                    velocity.into_iter().for_each(|velocity| velocity.0 = body.velocity);
                }
            }
            number += 1;
        });
    }
}
