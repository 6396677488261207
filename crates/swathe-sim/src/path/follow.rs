//! Agents that walk along a flow field.

use std::f32::consts::FRAC_1_SQRT_2;

use swathe::prelude::*;

use super::agent::{Agent, STAY};
use super::cell::Cell;
use super::map::{Map, PLAIN};
use super::spread::AT_GOAL;
use super::{Chase, FlowField, Route};
use crate::motion::{Goal, Position, Walker, on_ground};

/// From this many cells away, besides its step, an agent heads for the goal itself.
const HOMING: f32 = 3.0;
/// The most cells that a fast agent looks ahead.
const FURTHEST: f32 = 32.0;
/// One that is under way looks up its distance once in this many ticks, since that is a scattered read.
const MEASURING: u32 = 8;

const HEADINGS: [Vec2; 16] = {
    let (near, far) = (0.382_683_43, 0.923_879_5);
    let mut all = [Vec2::X; 16];
    (all[1], all[2], all[3]) =
        (Vec2::new(far, near), Vec2::splat(FRAC_1_SQRT_2), Vec2::new(near, far));
    let mut turn = 4;
    while turn < 16 {
        all[turn] = Vec2::new(0.0 - all[turn - 4].y, all[turn - 4].x);
        turn += 1;
    }
    all
};

/// Makes an [`Agent`] walk along the [`FlowField`] of this entity. It stands still once it has arrived, and where the field knows
/// no way, unless that is in a [`Chase`]. A [`Route`] on the same entity comes first. It stands still too if the
/// entity is dead, but one that lives and has no field is an error.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Follow")]
pub struct Follow(pub Entity);

/// Fails for the first that follows an entity with no field.
pub fn check_followers(
    followers: Query<(Entity, &Follow)>,
    fieldless: Query<(), Without<FlowField>>,
) -> crate::Result {
    // Neighbours tend to follow the same.
    let mut checked = Entity::NULL;
    for (entities, follows) in followers.slices() {
        for (&entity, Follow(target)) in
            entities.iter().zip((0..).map_while(|row| follows.get(row)))
        {
            if std::mem::replace(&mut checked, target) != target && fieldless.contains(target) {
                let reason = "its `Follow` leads to an entity that has no `FlowField`".into();
                return Err(crate::Error::Entity { entity, reason });
            }
        }
    }
    Ok(())
}

/// The furthest of the next cells of the way that is in a straight line from a place, and no dearer.
fn look_ahead(field: &FlowField, map: &Map, from: Vec3, cells: f32) -> Option<Cell> {
    let here = map.cell_at(from);
    let (mut aim, mut dearest) = (field.next(here)?, map.cost(here));
    for _ in 1..cells.min(FURTHEST) as usize {
        dearest = dearest.max(map.cost(aim));
        match field.next(aim) {
            Some(next) if map.is_no_dearer(from, next, dearest.max(map.cost(next))) => aim = next,
            _ => break,
        }
    }
    Some(aim)
}

#[kernel]
pub fn follow_field(
    (entity, follow, position, walker): (Entity, &Follow, &Position, Option<&Walker>),
    (agent, goal): (&mut Agent, &mut Goal),
    fields: Query<(&FlowField, Option<&Chase>)>,
    map: Option<Res<Map>>,
    time: Option<Res<Time>>,
    _: Without<Route>,
) {
    *goal = STAY;
    let (Some(map), Ok((field, chase))) = (map, fields.get(follow.0)) else { return };
    let (here, size) = (map.cell_at(position.0), map.cell_size());
    let step = walker.zip(time).map_or(0.0, |(walker, time)| walker.speed * time.dt);

    if let Some(chase) = &chase
        && let Some((point, distance)) =
            chase.sighted(&map, position.0, agent, HOMING * size + step)
    {
        let reach = chase.reach(agent.radius);
        agent.approach(field.key, distance, distance <= reach, reach + agent.radius);
        *goal = if agent.arrived { STAY } else { Goal { point, within: 0.0 } };
        return;
    }
    let turn = field.turn(here);
    let heading = HEADINGS.get(usize::from(turn)).copied().unwrap_or_default();
    // Runs of slots take their turns together, which keeps the branch predictable.
    let is_due = time.is_none_or(|time| {
        (entity.index() / 32).wrapping_add(time.tick as u32).is_multiple_of(MEASURING)
    });
    if is_due | (turn == AT_GOAL) | !agent.is_under_way(field.key, 2.0 * HOMING * size) {
        let past_centre = heading.dot(on_ground(position.0 - map.centre(here)));
        let remaining =
            field.distance(here).map_or(f32::MAX, |distance| distance * size - past_centre);
        agent.approach(field.key, remaining, turn == AT_GOAL, 0.5 * size + 2.0 * agent.radius);
    }
    if turn > AT_GOAL {
        *goal = chase.and_then(|chase| chase.siege()).unwrap_or(STAY);
    }
    if turn >= AT_GOAL || agent.arrived {
        return;
    }
    let is_plain = map.marks_at(here) == PLAIN;
    if step > 0.5 * size || is_plain & (agent.remaining <= HOMING * size) {
        let aim = look_ahead(&field, &map, position.0, HOMING + step / size);
        *goal = aim.map_or(STAY, |aim| Goal { point: map.centre(aim), within: 0.0 });
        return;
    }
    // Beside a wall it makes for the middle of the next cell, so that it cannot meet a corner head on.
    let next = || {
        on_ground(map.centre(here.moved(usize::from(turn / 2), 1)) - position.0).normalize_or_zero()
    };
    let ahead = if is_plain { heading } else { next() } * (2.0 * size);
    *goal = Goal { point: position.0 + Vec3::new(ahead.x, 0.0, ahead.y), within: 0.0 };
}
