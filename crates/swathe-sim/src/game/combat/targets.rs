//! Choosing an enemy, and going for it.

use swathe::prelude::*;

use super::roster::{Fighters, Ranks};
use super::{Health, Roster, Team};
use crate::motion::{Goal, Position, on_ground};
use crate::path::{Follow, Map, Route};
use crate::spatial::from_ground;
use crate::spatial::{Nearby, OnGround};

/// An entity looks for a nearer enemy once in this many ticks.
const SEARCH_PERIOD: u32 = 16;

/// How far an entity sees.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Sight")]
pub struct Sight(pub f32);

/// The enemy that an entity has chosen. It is the nearest in sight at the latest search, which comes
/// every 16 ticks, and at once when the target dies.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Target")]
pub struct Target {
    /// [`Entity::NULL`] if there is none.
    pub entity: Entity,
    /// Where it is in this tick.
    pub point: Vec3,
    /// Whether it has died, and no search has been made since.
    pub lost: bool,
}

/// What an entity does about its [`Goal`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Orders")]
pub struct Orders {
    /// Where it goes while it has no target, unless it follows a flow field.
    pub march_to: Vec3,
    /// How near it gets to a target.
    pub engage_at: f32,
}

/// Looks up where each target is.
#[kernel(lanes)]
pub fn track(target: &mut Target, units: Query<&Position, With<Health>>) {
    if target.entity != Entity::NULL {
        match units.get(target.entity) {
            Ok(position) => target.point = position.0,
            Err(_) => target.lost = true,
        }
    }
}

/// Finds the nearest enemy that no wall of the [`Map`] hides, for those whose turn it is.
#[kernel(lanes)]
pub fn search(
    (entity, target): (Entity, &mut Target),
    (position, team, sight): (&Position, &Team, &Sight),
    units: Query<&Position>,
    nearby: Nearby<Fighters, OnGround, Roster>,
    ranks: Res<Ranks>,
    map: Option<Res<Map>>,
    time: Res<Time>,
) {
    if target.lost
        || (entity.index() / 32).wrapping_add(time.tick as u32).is_multiple_of(SEARCH_PERIOD)
    {
        let (from, team, sight) = (position.0, *team, sight.0);
        *target = swathe::each_lane(|| {
            let sees = |offset: Vec2| {
                let to = from + from_ground(offset);
                map.is_none_or(|map| map.is_clear(map.cell_at(from), map.cell_at(to)))
            };
            let enemy = ranks.nearest_enemy(&nearby, team, (on_ground(from), sight), sees);
            let entity = enemy.unwrap_or(Entity::NULL);
            Target {
                entity,
                point: units.get(entity).map_or(Vec3::ZERO, |position| position.0),
                lost: false,
            }
        });
    }
}

/// Sets the goal to the target, or else to the end of the march. One that has a [`Route`] keeps to that.
#[kernel(lanes)]
pub fn chase(
    goal: &mut Goal,
    target: &Target,
    orders: &Orders,
    _: (Without<Follow>, Without<Route>),
) {
    *goal = engage(target, orders, Goal { point: orders.march_to, within: 0.0 });
}

/// Has one that [`Follow`]s a flow field leave it for its target.
#[kernel(lanes)]
pub fn break_off(
    goal: &mut Goal,
    target: &Target,
    orders: &Orders,
    _: (With<Follow>, Without<Route>),
) {
    *goal = engage(target, orders, *goal);
}

#[swathe::lanes]
fn engage(target: &Target, orders: &Orders, marching: Goal) -> Goal {
    match target.entity {
        Entity::NULL => marching,
        _ => Goal { point: target.point, within: orders.engage_at },
    }
}
