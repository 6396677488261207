//! Triggers that need no colliders: circles on the ground, which search the shared spatial index.

use swathe::Name;
use swathe::prelude::*;
use swathe::query::QueryFilter;

use super::{Entered, Left, missing};
use crate::spatial::grid::Grid;
use crate::spatial::place::{Ancestors, Placement};
use crate::spatial::{Nearby, Place, Position, Transform, on_ground};

/// Makes an entity a sensor, which notices those that are within this distance of it, on the ground. See [`sense`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Proximity")]
pub struct Proximity(pub f32);

/// Sends [`Entered`] and [`Left`] for each [`Proximity`] that passes `S`, and each other entity that passes `F`.
///
/// Both are [placed](crate::spatial) by the usual rule. It searches the shared index, so in a crowd it costs only its own searches. It looks once a tick: for something so fast that it can
/// jump over its target, use a trigger [`Collider`](super::Collider), which is swept.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::collision::{self, Entered, Proximity};
/// use swathe_sim::spatial::Position;
///
/// #[derive(Component)]
/// struct Coin;
///
/// let mut world = World::new();
/// let hero = world.spawn((Position(Vec3::ZERO), Proximity(2.0)));
/// let [near, _far] = [1.0, 9.0].map(|x| world.spawn((Position(Vec3::X * x), Coin)));
/// Schedule::new().add(collision::sense::<(), With<Coin>>()).run(&mut world)?;
/// assert!(world.events::<Entered>().iter().eq([&Entered(hero, near)]));
/// # Ok::<(), swathe::Error>(())
/// ```
pub fn sense<S: QueryFilter + 'static, F: QueryFilter + 'static>() -> Systems {
    // Its pairs are saved under this name, so those of other filters must not share it.
    compare::<S, F>.named(format!("swathe::sense<{}, {}>", Name::of::<S>(), Name::of::<F>()))
}

type Pairs = Vec<[Entity; 2]>;

/// Those that have a place, and may have no `Position` in the world.
type Posed = Or<(With<ChildOf>, (With<Transform>, Without<Position>))>;

fn compare<S: QueryFilter + 'static, F: QueryFilter + 'static>(
    mut sensors: Query<(Entity, Place, &Proximity), S>,
    nearby: Nearby<(F, Without<ChildOf>)>,
    mut posed: Query<(Entity, Place), (F, Posed)>,
    (places, mut grid, executor): (Query<Place>, Scratch<Grid<Vec2>>, &Executor),
    (mut before, mut now): (Local<Pairs>, Scratch<Pairs>),
    (mut entered, mut left): (EventWriter<Entered>, EventWriter<Left>),
) {
    let locate = |ancestors: &mut Ancestors, local| {
        on_ground(ancestors.pose(local, |parent| Placement::find(&places, parent)).position)
    };
    let (mut ancestors, mut points) = (Ancestors::default(), Vec::new());
    posed.for_each(|(entity, place)| {
        points.push((locate(&mut ancestors, Placement::of(place)), entity))
    });
    grid.rebuild(executor, points);

    now.clear();
    let grid = &*grid;
    sensors.par_for_each_with(&mut *now, |(me, place, sensor), mut pairs| {
        let centre = locate(&mut Ancestors::default(), Placement::of(place));
        let mut meet = |other: Entity| {
            if other != me {
                pairs.push([me.min(other), me.max(other)]);
            }
        };
        nearby.neighbours(me, centre, sensor.0).for_each(|other| meet(other.entity));
        grid.within(centre, sensor.0, |other| meet(*other.item));
    });
    executor.sort(&mut now);
    now.dedup();
    missing(&before, &now, |[a, b]| left.send(Left(a, b)));
    missing(&now, &before, |[a, b]| entered.send(Entered(a, b)));
    std::mem::swap(&mut *before, &mut *now);
}
