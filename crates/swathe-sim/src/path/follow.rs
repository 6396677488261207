//! Agents that walk along a flow field.

use swathe::prelude::*;

use super::agent::{Agent, STAY};
use super::cell::Cell;
use super::flow::HEADINGS;
use super::map::{Map, PLAIN};
use super::spread::AT_GOAL;
use super::{Chase, FlowField, Route};
use crate::motion::{Goal, Position, Walker, on_ground};
use crate::spatial::from_ground;

/// From this many cells away, besides its step, an agent heads for the goal itself.
const HOMING: f32 = 3.0;
/// The most cells that a fast agent looks ahead.
const FURTHEST: f32 = 32.0;

/// The blocks of followers that a thread checks at a time.
const CHECKED_BLOCKS: usize = 16;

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
    executor: &Executor,
) -> crate::Result {
    let blocks: Vec<_> = followers.slices().collect();
    let mut jobs: Vec<_> = blocks.chunks(CHECKED_BLOCKS).map(|blocks| (blocks, None)).collect();
    executor.for_each(&mut jobs, |_, (blocks, wrong)| {
        // Neighbours tend to follow the same one or two.
        let mut checked = [Entity::NULL; 2];
        for (entities, follows) in *blocks {
            for (&entity, Follow(target)) in
                entities.iter().zip((0..).map_while(|row| follows.get(row)))
            {
                if (target != checked[0]) & (target != checked[1]) {
                    checked = [target, checked[0]];
                    *wrong = wrong.or(fieldless.contains(target).then_some(entity));
                }
            }
        }
    });
    jobs.into_iter().find_map(|job| job.1).map_or(Ok(()), |entity| {
        let reason = "its `Follow` leads to an entity that has no `FlowField`".into();
        Err(crate::Error::Entity { entity, reason })
    })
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

/// What a field says of a cell.
#[derive(Clone, Copy)]
#[swathe::lanes]
struct Sign {
    key: u32,
    turn: u8,
    /// In cells. It is infinite if there is no way.
    distance: f32,
    is_chase: bool,
}

#[inline(always)]
fn read_sign(fields: &Query<(&FlowField, Has<Chase>)>, follow: Entity, cell: Cell) -> Option<Sign> {
    let (field, is_chase) = fields.get(follow).ok()?;
    Some(Sign { key: field.key, turn: field.turn(cell), distance: field.length(cell), is_chase })
}

#[kernel(lanes)]
pub fn follow_field(
    (follow, position, walker): (&Follow, &Position, Option<&Walker>),
    (agent, goal): (&mut Agent, &mut Goal),
    fields: Query<(&FlowField, Has<Chase>)>,
    chases: Query<&Chase>,
    map: Option<Res<Map>>,
    time: Option<Res<Time>>,
    _: Without<Route>,
) {
    *goal = STAY;
    let Some(map) = map else { return };
    let (from, leader) = (position.0, follow.0);
    let (here, size) = (map.cell_at(from), map.cell_size());
    let Some(sign) = swathe::each_lane(|| read_sign(&fields, leader, here)) else { return };
    let dt = time.map_or(0.0, |time| time.dt);
    let step = walker.map_or(0.0, |walker| walker.speed * dt);

    let chase = if sign.is_chase { chases.get(leader).ok().map(|chase| *chase) } else { None };
    if let Some(chase) = chase
        && let Some((point, distance)) = chase.sighted(&map, from, agent, HOMING * size + step)
    {
        let reach = chase.reach(agent.radius);
        agent.approach(sign.key, distance, distance <= reach, reach + agent.radius);
        *goal = if agent.arrived { STAY } else { Goal { point, within: 0.0 } };
        return;
    }
    let turn = sign.turn;
    let heading = if turn < AT_GOAL { HEADINGS[usize::from(turn)] } else { Vec2::ZERO };
    let past_centre = heading.dot(on_ground(from - map.centre_of(here)));
    let remaining =
        if sign.distance.is_finite() { sign.distance * size - past_centre } else { f32::MAX };
    agent.approach(sign.key, remaining, turn == AT_GOAL, 0.5 * size + 2.0 * agent.radius);
    if turn > AT_GOAL {
        *goal = chase.and_then(|chase| chase.siege()).unwrap_or(STAY);
    }
    if turn >= AT_GOAL || agent.arrived {
        return;
    }
    let is_plain = map.marks_at(here) == PLAIN;
    if step > 0.5 * size || is_plain & (agent.remaining <= HOMING * size) {
        let cells = HOMING + step / size;
        let aim = swathe::each_lane(|| look_ahead(&fields.get(leader).ok()?.0, &map, from, cells));
        *goal = aim.map_or(STAY, |aim| Goal { point: map.centre_of(aim), within: 0.0 });
        return;
    }
    // Beside a wall it makes for the middle of the next cell, so that it cannot meet a corner head on.
    let next = map.centre_of(here.moved(usize::from(turn / 2), 1));
    let ahead =
        if is_plain { heading } else { on_ground(next - from).normalize_or_zero() } * (2.0 * size);
    *goal = Goal { point: from + from_ground(ahead), within: 0.0 };
}
