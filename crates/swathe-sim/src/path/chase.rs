//! Keeps a goal on an entity that moves.

use swathe::prelude::*;

use super::map::Map;
use super::{Agent, FlowField, Route};
use crate::motion::Goal;
use crate::spatial::{self, Place, on_ground};

/// Of two agents' radii together: the distance at which they count as touching.
const TOUCHING: f32 = 1.25;

/// Keeps this entity's [`FlowField`] leading to another entity, or else its [`Route`], or else its [`Goal`].
///
/// While the target is dead, in a wall or off the map, they lead to where it last was. Chasers that have no way there
/// walk straight at it, up to the walls.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Chase")]
pub struct Chase {
    /// What is chased.
    pub target: Entity,
    /// The gap at which a chaser stops, if no wall is between them. At 0 it comes up to touch.
    pub within: f32,
    /// Where the target last was.
    point: Option<Vec3>,
    /// That of its `Agent`, or 0.
    radius: f32,
}

impl Chase {
    /// One that comes up to touch.
    pub const fn new(target: Entity) -> Self {
        Self { target, within: 0.0, point: None, radius: 0.0 }
    }

    /// The same, but it stops at a gap.
    #[must_use]
    pub const fn within(self, within: f32) -> Self {
        Self { within, ..self }
    }
}

#[swathe::lanes]
impl Chase {
    /// The distance between their middles at which a chaser of this radius stops.
    #[inline(always)]
    pub(super) fn reach(&self, radius: f32) -> f32 {
        self.within + TOUCHING * (radius + self.radius)
    }

    /// Where a chaser goes that knows no way: straight at the target, as far as the walls let it.
    #[inline(always)]
    pub(super) fn siege(&self) -> Option<Goal> {
        self.point.map(|point| Goal { point, within: self.within })
    }

    /// The target's place and its distance, if it is in sight and at most `beyond` out of an agent's reach.
    #[inline(always)]
    pub(super) fn sighted(
        &self,
        map: &Map,
        from: Vec3,
        agent: &Agent,
        beyond: f32,
    ) -> Option<(Vec3, f32)> {
        let point = self.point?;
        let distance = on_ground(point - from).length();
        let near = distance <= self.reach(agent.radius) + beyond;
        (near && swathe::each_lane(|| map.is_no_dearer(from, map.cell_at(point), u8::MAX)))
            .then_some((point, distance))
    }
}

pub fn chase(
    mut chasers: Query<(Entity, &mut Chase)>,
    (places, agents): (Query<Place>, Query<&Agent>),
    (mut fields, mut routes, mut goals): (
        Query<&mut FlowField>,
        Query<&mut Route>,
        Query<&mut Goal>,
    ),
    map: Option<Res<Map>>,
) {
    let radius = |entity| agents.get(entity).map_or(0.0, |agent| agent.radius);
    // Neighbours tend to chase the same.
    let mut found = (Entity::NULL, None);
    chasers.for_each(|(entity, chase)| {
        if found.0 != chase.target {
            let point = places
                .contains(chase.target)
                .then(|| spatial::pose(&places, chase.target).position);
            let is_open =
                |point: &Vec3| map.is_none_or(|map| map.cost(map.cell_at(*point)) != Map::WALL);
            found =
                (chase.target, point.filter(is_open).map(|point| (point, radius(chase.target))));
        }
        if let Some((point, radius)) = found.1 {
            (chase.point, chase.radius) = (Some(point), radius);
        }
        let Some(point) = chase.point else { return };
        // Reading comes first, so that a snapshot does not take the field as changed.
        if let Ok(field) = fields.get(entity) {
            let cell =
                map.map(|map| map.cell_at(point)).filter(|&cell| field.goals() != [[cell; 2]]);
            if let Some(cell) = cell
                && let Ok(mut field) = fields.get_mut(entity)
            {
                field.retarget([cell]);
            }
        } else if let Ok(mut route) = routes.get_mut(entity) {
            map.into_iter().for_each(|map| route.retarget(&map, point));
        } else if let Ok(mut goal) = goals.get_mut(entity) {
            *goal = Goal { point, within: chase.reach(radius(entity)) };
        }
    });
}
