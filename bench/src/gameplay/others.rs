//! The rules in other libraries, each through its fastest loop.

use super::{Rule, digest, entities, measure};
use crate::harness::Sample;

#[cfg(feature = "hecs")]
pub fn hecs<R: Rule>(n: usize) -> Sample {
    let (mut world, mut level, mut alarms) = (hecs::World::new(), R::level(), Vec::new());
    entities::<R>(n).for_each(|entity| _ = world.spawn(entity));
    let watch = measure(n, || {
        R::advance(&mut level);
        alarms.clear();
        let places = world.view::<&R::Place>();
        // The two libraries give out the same ids.
        let find = |id: swathe::Entity| places.get(hecs::Entity::from_bits(id.to_bits())?);
        let mut all = world.query::<(&mut R::State, &R::Place)>();
        all.iter().for_each(|(state, place)| {
            if let Some(alarm) = R::run(state, place, find, &level) {
                alarms.push(alarm);
            }
        });
    });
    watch.sample(digest(world.query_mut::<&R::State>(), &alarms))
}

#[cfg(feature = "bevy")]
pub fn bevy<R: Rule>(n: usize) -> Sample {
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::SystemState;

    let (mut world, mut level, mut alarms) = (World::new(), R::level(), Vec::new());
    let first = world.spawn_batch(entities::<R>(n)).map(|id| id.index_u32()).min().unwrap_or(0);
    let mut queries =
        SystemState::<(Query<(&mut R::State, &R::Place)>, Query<&R::Place>)>::new(&mut world);
    let watch = measure(n, || {
        R::advance(&mut level);
        alarms.clear();
        let (mut all, places) = queries.get_mut(&mut world).unwrap();
        let find = |id: swathe::Entity| places.get(Entity::from_raw_u32(first + id.index())?).ok();
        all.iter_mut().for_each(|(mut state, place)| {
            if let Some(alarm) = R::run(state.bypass_change_detection(), place, find, &level) {
                alarms.push(alarm);
            }
        });
    });
    watch.sample(digest(world.query::<&R::State>().iter(&world), &alarms))
}
