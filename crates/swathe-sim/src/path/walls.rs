//! Keeps agents out of walls. Within this file, lengths are in cells.

use std::f32::consts::FRAC_1_SQRT_2;

use swathe::prelude::*;

use super::Agent;
use super::cell::Cell;
use super::map::{Map, PLAIN, cell_of, cells};
use crate::spatial::{Position, Velocity, from_ground, on_ground};

/// The longest part of a move.
const STEP: f32 = 0.45;
const MAX_STEPS: f32 = 64.0;
/// How far an agent that finds itself in a wall looks for a way out.
const RESCUE: i32 = 32;

#[swathe::lanes]
#[inline(always)]
fn clearance(map: &Map, radius: f32) -> f32 {
    (radius / map.cell_size()).clamp(0.02, 0.49)
}

/// Pushes a circle away from the walls around a cell, which has these marks. Its centre is in that cell, or has just left it.
#[swathe::lanes]
#[inline(always)]
fn push_from(cell: Cell, moves: u16, point: Vec2, radius: f32) -> Vec2 {
    let middle = Vec2::new(cell.x as f32, cell.y as f32) + 0.5;
    // It is less than a cell wide, so only the walls at one corner of the cell can touch it.
    let (offset, free) = (point - middle, 0.5 - radius);
    let (right, down) = (offset.x > 0.0, offset.y > 0.0);
    let across = moves & if right { 1 } else { 1 << 4 } != 0;
    let along = moves & if down { 1 << 2 } else { 1 << 6 } != 0;
    let corner = moves
        & if right { 1 << 7 | 1 << 1 } else { 1 << 5 | 1 << 3 }
        & if down { 1 << 1 | 1 << 3 } else { 1 << 5 | 1 << 7 }
        != 0;
    let (mut reach, away) = (offset.abs(), 0.5 - offset.abs());
    reach.x = if !across && reach.x > free { free } else { reach.x };
    reach.y = if !along && reach.y > free { free } else { reach.y };
    if across
        && along
        && !corner
        && away.min_element() >= 0.0
        && away.length_squared() < radius * radius
    {
        reach = 0.5 - away.normalize_or(Vec2::splat(FRAC_1_SQRT_2)) * radius;
    }
    if reach == offset.abs() { point } else { middle + reach.copysign(offset) }
}

#[inline(always)]
fn push_out(map: &Map, cell: Cell, point: Vec2, radius: f32) -> Vec2 {
    push_from(cell, map.marks_at(cell), point, radius)
}

/// The nearest place to a point in an open cell at which an agent has room.
pub fn clear_of(map: &Map, point: Vec3, radius: f32) -> Vec3 {
    let at = map.to_cells(on_ground(point));
    map.to_world(push_out(map, cell_of(at), at, clearance(map, radius)))
}

fn slide(map: &Map, mut point: Vec2, shift: Vec2, radius: f32) -> Vec2 {
    let steps = if shift.length_squared() <= STEP * STEP {
        1
    } else {
        MAX_STEPS.min(shift.length() / STEP + 1.0) as u32
    };
    let step = if steps == 1 { shift } else { (shift / steps as f32).clamp_length_max(STEP) };
    for _ in 0..steps {
        let from = cell_of(point);
        let ahead = push_out(map, from, point + step, radius);
        if cell_of(ahead) == from {
            point = ahead;
            continue;
        }
        // A small circle can step past a corner into the wall behind it. It then keeps to one axis.
        let sideways = [step * Vec2::X, step * Vec2::Y]
            .into_iter()
            .map(|step| push_out(map, from, point + step, radius));
        let Some(next) =
            [ahead].into_iter().chain(sideways).find(|&next| map.is_clear(from, cell_of(next)))
        else {
            break;
        };
        point = push_out(map, cell_of(next), next, radius);
    }
    point
}

/// The nearest place in an open cell.
#[cold]
fn way_out(map: &Map, point: Vec2, radius: f32) -> Option<Vec2> {
    let last = map.corners()[1];
    let near = cell_of(point.clamp(Vec2::ZERO, Vec2::new(last.x as f32, last.y as f32)));
    let open = [1, 4, RESCUE].into_iter().find_map(|reach| {
        let open = cells(near.moved(5, reach), near.moved(1, reach))
            .filter(|&cell| map.cost(cell) != Map::WALL);
        let corners = open.map(|cell| Vec2::new(cell.x as f32, cell.y as f32));
        let places = corners.map(|corner| point.clamp(corner + radius, corner + (1.0 - radius)));
        places.min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
    });
    open.filter(|_| point.is_finite())
}

/// For a move that starts in a wall or leaves its cell: the agent's position, that in cells, and its move.
fn go_far(map: &Map, mut position: Vec3, mut shift: Vec2, radius: f32) -> (Vec3, Vec2, Vec2) {
    let mut at = map.to_cells(on_ground(position));
    if map.cost(cell_of(at)) == Map::WALL {
        let out = way_out(map, at, radius);
        out.into_iter()
            .for_each(|out| (at, position) = (out, map.to_world(out).with_y(position.y)));
        shift = Vec2::ZERO;
    }
    if map.cost(cell_of(at)) != Map::WALL && shift.is_finite() {
        shift = slide(map, at, shift, radius) - at;
    }
    (position, at, shift)
}

#[swathe::lanes]
impl Map {
    /// Where a circle of a [flat](crate::flat) game ends up that moves by `shift`, and slides along the walls as an [`Agent`] does. It is for
    /// things that steer by a rule of your own. A move is cut short at 28 cells.
    #[inline(always)]
    pub fn slide_2d(&self, point: Vec2, shift: Vec2, radius: f32) -> Vec2 {
        let (at, step) = (self.to_cells(point), shift / self.cell_size());
        let (here, is_short) = (cell_of(at), step.length_squared() < STEP * STEP);
        let marks = self.marks_at(here);
        if marks & PLAIN == PLAIN && is_short {
            return point + shift;
        }
        let radius = clearance(self, radius);
        let mut end = push_from(here, marks, at + step, radius);
        if marks == 0 || !is_short || cell_of(end) != here {
            let (_, start, step) =
                swathe::each_lane(|| go_far(self, from_ground(point), step, radius));
            end = start + step;
        }
        on_ground(self.to_world(end))
    }
}

#[kernel(lanes)]
pub fn keep_out(
    (position, velocity, agent): (&mut Position, &mut Velocity, &Agent),
    map: Option<Res<Map>>,
    time: Res<Time>,
) {
    let Some(map) = map else { return };
    let mut at = map.to_cells(on_ground(position.0));
    let mut shift = on_ground(velocity.0) * (time.dt / map.cell_size());
    let (here, is_short) = (cell_of(at), shift.length_squared() < STEP * STEP);
    let marks = map.marks_at(here);
    if time.dt <= 0.0 || marks & PLAIN == PLAIN && is_short {
        return;
    }
    let radius = clearance(&map, agent.radius);
    let ahead = push_from(here, marks, at + shift, radius);
    if marks != 0 && is_short && cell_of(ahead) == here {
        shift = ahead - at;
    } else {
        let from = position.0;
        (position.0, at, shift) = swathe::each_lane(|| go_far(&map, from, shift, radius));
    }
    // What rounding leaves of a push would make it tremble.
    let moves = shift.is_finite()
        && shift.length()
            > 4.0
                * f32::EPSILON
                * (position.0.abs().max_element() / map.cell_size() + at.max_element());
    let allowed = if moves { shift * (map.cell_size() / time.dt) } else { Vec2::ZERO };
    velocity.0 = Vec3::new(allowed.x, velocity.0.y, allowed.y);
}
