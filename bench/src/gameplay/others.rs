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

    /// Both libraries' derives read `#[component(...)]`, so one type cannot have the two.
    #[derive(Component)]
    #[repr(transparent)]
    struct Held<T: Send + Sync + 'static, const PLACE: bool = false>(T);

    let (mut world, mut level, mut alarms) = (World::new(), R::level(), Vec::new());
    let bundles = entities::<R>(n).map(|(state, place)| (Held::<_>(state), Held::<_, true>(place)));
    let first = world.spawn_batch(bundles).map(|id| id.index_u32()).min().unwrap_or(0);
    let mut queries = SystemState::<(
        Query<(&mut Held<R::State>, &Held<R::Place, true>)>,
        Query<&Held<R::Place, true>>,
    )>::new(&mut world);
    let watch = measure(n, || {
        R::advance(&mut level);
        alarms.clear();
        let (mut all, places) = queries.get_mut(&mut world).unwrap();
        let find = |id: swathe::Entity| {
            Some(&places.get(Entity::from_raw_u32(first + id.index())?).ok()?.0)
        };
        all.iter_mut().for_each(|(mut state, place)| {
            if let Some(alarm) =
                R::run(&mut state.bypass_change_detection().0, &place.0, find, &level)
            {
                alarms.push(alarm);
            }
        });
    });
    watch.sample(digest(
        world.query::<&Held<R::State>>().iter(&world).map(|state| &state.0),
        &alarms,
    ))
}
