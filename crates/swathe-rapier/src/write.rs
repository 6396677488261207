//! Gives a step's results to the components. Only what differs is written, so blocks of sleeping bodies stay unchanged.

use swathe::prelude::*;
use swathe_sim::Result;

use crate::components::ExternalImpulse;
use crate::engine::{Drive, Engine, Outcome, Wanted};
use crate::place::{self, Placed, Places};
use crate::read::Bodies;

/// Parents come first, since a child's `Transform` is relative to where its parent has got to.
pub fn places(placed: &mut Query<Placed>, wanted: &Wanted, engine: &mut Engine) -> Result {
    let moving = wanted.bodies.iter().filter(|(_, body)| !matches!(body.drive, Drive::Place));
    let mut order = Vec::from_iter(moving.map(|(entity, body)| (body.depth, *entity)));
    order.sort_unstable();
    let mut places = Places::default();
    for (_, entity) in order {
        let Some(pose) = engine.body(entity).map(|body| *engine.bodies[body].position()) else {
            continue;
        };
        let new = match places.parent(placed, entity)? {
            Some(parent) => place::relative(parent.world, &pose),
            None => (pose.translation, pose.rotation.into()),
        };
        let (transform, position, ..) = placed.get(entity)?;
        if transform.is_some_and(|old| (old.translation, old.rotation) != new)
            || position.is_some_and(|old| old.0 != new.0)
        {
            let (transform, position, ..) = placed.get_mut(entity)?;
            transform.into_iter().for_each(|mut old| (old.translation, old.rotation) = new);
            position.into_iter().for_each(|mut old| old.0 = new.0);
        }
        if let Some(place) = places.find(placed, entity)? {
            engine.note_place(entity, place::pose(place.world));
        }
    }
    Ok(())
}

pub fn motions(bodies: &mut Bodies, wanted: &Wanted, engine: &Engine, outcome: &Outcome) -> Result {
    for (entity, asked) in &wanted.bodies {
        let Some(body) = engine.body(*entity).map(|body| &engine.bodies[body]) else { continue };
        let mut velocities = asked.velocities.iter().zip([body.linvel(), body.angvel()]);
        if velocities.any(|(old, new)| old.is_some_and(|old| old != new))
            || asked.impulse != ExternalImpulse::default()
        {
            let (linear, angular, impulse, ..) = bodies.get_mut(*entity)?.2;
            linear.into_iter().for_each(|mut old| old.0 = body.linvel());
            angular.into_iter().for_each(|mut old| old.0 = body.angvel());
            impulse.into_iter().for_each(|mut old| *old = ExternalImpulse::default());
        }
    }
    for &(entity, new) in &outcome.characters {
        let (.., controller, output) = bodies.get_mut(entity)?.2;
        controller.into_iter().for_each(|mut old| old.translation = Vec3::ZERO);
        output.into_iter().for_each(|mut old| *old = new);
    }
    Ok(())
}
