//! Triggers that need no colliders: circles on the ground, which search the shared spatial index.

use swathe::prelude::*;
use swathe::query::QueryFilter;

use super::{Entered, Left, missing};
use crate::spatial::{Nearby, Position, on_ground};

/// Makes an entity notice those whose [`Position`]s are within this distance of its own, on the ground. See [`sense`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Sensor", require(Position))]
pub struct Sensor(pub f32);

/// Sends [`Entered`] and [`Left`] for each [`Sensor`] that passes `S`, and each other entity that passes `F`.
///
/// It searches `Nearby<F>`, so in a crowd it costs only its own searches. It looks once a tick: for something so fast that it can
/// jump over its target, use a trigger [`Collider`](super::Collider), which is swept.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::collision::{self, Entered, Sensor};
/// use swathe_sim::spatial::Position;
///
/// #[derive(Component)]
/// struct Coin;
///
/// let mut world = World::new();
/// let hero = world.spawn((Position(Vec3::ZERO), Sensor(2.0)));
/// let [near, _far] = [1.0, 9.0].map(|x| world.spawn((Position(Vec3::X * x), Coin)));
/// Schedule::new().add(collision::sense::<(), With<Coin>>()).run(&mut world)?;
/// assert!(world.events::<Entered>().iter().eq([&Entered(hero, near)]));
/// # Ok::<(), swathe::Error>(())
/// ```
pub fn sense<S: QueryFilter + 'static, F: QueryFilter + 'static>() -> Systems {
    compare::<S, F>.named("swathe::sense")
}

type Pairs = Vec<[Entity; 2]>;

fn compare<S: QueryFilter + 'static, F: QueryFilter + 'static>(
    mut sensors: Query<(Entity, &Position, &Sensor), S>,
    nearby: Nearby<F>,
    (mut before, mut now): (Local<Pairs>, Scratch<Pairs>),
    (mut entered, mut left): (EventWriter<Entered>, EventWriter<Left>),
    executor: &Executor,
) {
    now.clear();
    sensors.par_for_each_with(&mut *now, |(me, position, sensor), mut pairs| {
        for other in nearby.neighbours(me, on_ground(position.0), sensor.0) {
            pairs.push([me.min(other.entity), me.max(other.entity)]);
        }
    });
    executor.sort(&mut now);
    now.dedup();
    missing(&before, &now, |[a, b]| left.send(Left(a, b)));
    missing(&now, &before, |[a, b]| entered.send(Entered(a, b)));
    std::mem::swap(&mut *before, &mut *now);
}
