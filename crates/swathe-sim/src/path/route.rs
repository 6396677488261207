//! A path for one entity: asked for, planned under a budget, and followed.

use swathe::prelude::*;

use super::agent::{Agent, STAY};
use super::cell::{Cell, in_cells};
use super::map::PLAIN;
use super::planner::{Lane, Planner};
use super::search::{NoPath, Path, Search};
use super::{Chase, FlowField, Map, walls};
use crate::motion::{Goal, Position, on_ground};
use crate::spatial::from_ground;

/// The searches that are under way at once. It is fixed, since it decides in which tick each ends.
const LANES: usize = 32;
/// The least work that is worth giving a search, and the work of starting one.
const SHORTEST_TURN: u64 = 256;
/// The most corners that an agent cuts on entering a cell.
const SHORTCUTS: usize = 4;

/// Asks for a path from an entity's [`Position`] to a place. With an [`Agent`], it then walks there.
///
/// Insert a new one for a new goal, add a [`Chase`] for one that moves, or remove it to stop.
/// If a wall goes up across it, or the agent is pushed round a corner, it is planned
/// again. One that has failed is tried again when the map changes.
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(name = "swathe::Route", require(Position), hooks(stop))]
pub struct Route {
    goal: Vec3,
    status: RouteStatus,
    /// The last is next.
    corners: Vec<Cell>,
    length: u64,
    /// The planner's round in which it began to wait, or 0 before that.
    asked: u64,
    /// The fingerprint of the map that it is known to fit.
    map: u64,
    /// Where the entity was when the way ahead was last looked at.
    cell: Cell,
}

fn stop(removed: OnRemove<Route>, mut agents: Query<&mut Goal, With<Agent>>) {
    agents.get_mut(removed.entity).into_iter().for_each(|mut goal| *goal = STAY);
}

/// How far a [`Route`] has got.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(name = "swathe::RouteStatus")]
#[non_exhaustive]
pub enum RouteStatus {
    /// It is being planned, or waits for its turn.
    #[default]
    Waiting,
    /// It has a path.
    Found,
    /// Its agent is at the goal, or at the crowd that has gathered there.
    Arrived,
    /// There is no path.
    Failed(NoPath),
}

impl Route {
    /// A request for a path to a point. Its height is ignored.
    pub fn to(goal: Vec3) -> Self {
        Self { goal, ..Self::default() }
    }

    /// Where it leads.
    pub fn goal(&self) -> Vec3 {
        self.goal
    }

    /// How far it has got.
    pub fn status(&self) -> RouteStatus {
        self.status
    }

    /// The corners that are still ahead, with the goal's cell last.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.corners.iter().rev().copied()
    }

    /// The [length](Path::length) of the whole path, once it is found.
    pub fn length(&self) -> Option<f64> {
        matches!(self.status, RouteStatus::Found | RouteStatus::Arrived)
            .then(|| in_cells(self.length))
    }

    /// Moves its goal. It walks the old path until there is a new one, and finishes a search that it has asked for.
    pub(super) fn retarget(&mut self, map: &Map, goal: Vec3) {
        if map.cell_at(goal) == map.cell_at(self.goal) {
            self.goal = goal;
        } else if self.status != RouteStatus::Waiting || self.asked == 0 {
            (self.goal, self.status, self.asked) = (goal, RouteStatus::Waiting, 0);
        }
    }

    /// The length of the rest of the way.
    fn remaining(&self, map: &Map, position: Vec3) -> f32 {
        let corners =
            self.corners.iter().skip(1).map(|&corner| map.centre(corner)).chain([position]);
        corners
            .fold((self.goal, 0.0), |(last, sum), next| {
                (next, sum + on_ground(next - last).length())
            })
            .1
    }

    fn answer(&mut self, answer: Result<Path, NoPath>, map: u64) {
        (self.map, self.corners) = (map, Vec::new());
        self.status = answer.map_or_else(RouteStatus::Failed, |Path { mut corners, length }| {
            corners.reverse();
            // No agent is in this cell, so it looks ahead at once.
            (self.corners, self.length, self.cell) = (corners, length, Cell::new(-1, -1));
            RouteStatus::Found
        });
    }

    /// Asks again if the path does not fit the map any more, and returns the work of finding that out.
    fn recheck(&mut self, map: &Map, here: Cell) -> u64 {
        let stale = std::mem::replace(&mut self.map, map.fingerprint()) != map.fingerprint();
        let mut work = 0;
        let holds = match self.status {
            RouteStatus::Failed(NoPath::StartInWall | NoPath::StartOutside) => {
                map.cost(here) == Map::WALL
            }
            RouteStatus::Failed(_) => !stale,
            RouteStatus::Found
                if stale && self.corners.first() != Some(&map.cell_at(self.goal)) =>
            {
                false
            }
            RouteStatus::Found if stale => {
                [here].into_iter().chain(self.corners()).zip(self.corners()).all(|(from, to)| {
                    work += 1
                        + (u64::from(from.x.abs_diff(to.x)) + u64::from(from.y.abs_diff(to.y)))
                            .min(1 << 13)
                            / 2;
                    map.is_clear(from, to)
                })
            }
            _ => true,
        };
        if !holds {
            *self = Self::to(self.goal);
        }
        work
    }

    /// Whether the way to the next corner enters a wall at once, as it may after a push.
    fn faces_a_wall(&self, map: &Map, position: Vec3) -> bool {
        let is_near_a_wall = map.marks_at(self.cell) & PLAIN != PLAIN;
        let Some(&next) = self.corners.last().filter(|_| is_near_a_wall) else { return false };
        let ahead = on_ground(map.centre(next) - position).clamp_length_max(0.6 * map.cell_size());
        map.cost(map.cell_at(position + from_ground(ahead))) == Map::WALL
    }

    /// Passes the corners that are reached or can be cut, and returns whether the next is in sight.
    fn look_ahead(&mut self, map: &Map, position: Vec3) -> bool {
        let here = map.cell_at(position);
        self.cell = here;
        for _ in 0..SHORTCUTS {
            let [.., after, next] = self.corners[..] else { break };
            if next != here
                && !map.is_no_dearer(position, after, map.cost(here).min(map.cost(next)))
            {
                break;
            }
            self.corners.pop();
        }
        self.corners.last().is_some_and(|&next| map.is_no_dearer(position, next, u8::MAX))
    }
}

pub fn plan(
    mut routes: Query<(Entity, &Position, &mut Route)>,
    (map, planner): (Option<Res<Map>>, Option<ResMut<Planner>>),
    fields: Query<&FlowField>,
    mut spare: Scratch<Vec<Search>>,
    executor: &Executor,
) -> Result<(), &'static str> {
    let lack = if map.is_none() {
        "a `Route` needs the resource `Map`"
    } else {
        "a `Route` needs the resource `Planner`"
    };
    let (Some(map), Some(mut planner)) = (map, planner) else {
        return if routes.is_empty() { Ok(()) } else { Err(lack) };
    };
    let (map, Planner { budget, spent, round, lanes }) = (&*map, &mut *planner);
    let budget =
        *budget - if fields.iter().any(|field| field.is_stale(map)) { *budget / 2 } else { 0 };
    (*spent, *round) = (0, round.saturating_add(1));
    lanes.retain(|lane| {
        let wanted = |route: &Route| {
            route.status == RouteStatus::Waiting && map.cell_at(route.goal) == lane.search.goal
        };
        routes.get(lane.entity).is_ok_and(|(.., route)| wanted(&route))
    });
    let mut waiting = Vec::new();
    routes.for_each(|(entity, position, route)| {
        // Half is kept for the searches, in case the map changes in every tick.
        if *spent <= budget / 2 {
            *spent += route.recheck(map, map.cell_at(position.0));
        }
        if route.status == RouteStatus::Waiting && lanes.iter().all(|lane| lane.entity != entity) {
            route.asked = if route.asked == 0 { *round } else { route.asked };
            waiting.push((route.asked, entity));
        }
    });
    waiting.sort_by_key(|request| request.0);
    let mut waiting = waiting.into_iter().map(|request| request.1);

    while *spent < budget {
        let room = ((budget - *spent) / (2 * SHORTEST_TURN)).clamp(1, LANES as u64) as usize;
        if lanes.len() < room
            && let Some(Ok((entity, position, mut route))) =
                waiting.next().map(|entity| routes.get_mut(entity))
        {
            let mut search = spare.pop().unwrap_or_default();
            *spent += SHORTEST_TURN;
            match search.start(map, map.cell_at(position.0), map.cell_at(route.goal)) {
                Ok(()) => lanes.push(Lane { entity, map: map.fingerprint(), search }),
                Err(reason) => {
                    route.answer(Err(reason), map.fingerprint());
                    spare.push(search);
                }
            }
            continue;
        }
        let mut turns: Vec<_> = lanes.iter_mut().take(room).map(|lane| (lane, 0, None)).collect();
        let Some(allowed) = (budget - *spent).checked_div(turns.len() as u64) else { break };
        executor.for_each(&mut turns, |_, (lane, work, answer)| {
            (*work, *answer) = lane.search.advance(map, allowed)
        });
        for (lane, work, answer) in turns {
            *spent += work;
            if let (Some(answer), Ok((.., mut route))) = (answer, routes.get_mut(lane.entity)) {
                route.answer(answer, lane.map);
                lane.entity = Entity::NULL;
            }
        }
        spare.extend(
            lanes.extract_if(.., |lane| lane.entity == Entity::NULL).map(|lane| lane.search),
        );
    }
    Ok(())
}

#[kernel]
pub fn follow_route(
    (route, agent, goal): (&mut Route, &mut Agent, &mut Goal),
    (position, chase): (&Position, Option<&Chase>),
    map: Option<Res<Map>>,
) {
    let Some(map) = map else { return };
    let (here, end, size) = (map.cell_at(position.0), map.cell_at(route.goal), map.cell_size());
    let (destination, slack) =
        ((end.y as u32) << 16 ^ end.x as u32, 0.5 * size + 2.0 * agent.radius);
    *goal = STAY;
    // Once it has stood on its goal, being pushed away does not make it walk back. Being put elsewhere does.
    if route.status == RouteStatus::Arrived && route.corners.is_empty() {
        let before = map.centre(std::mem::replace(&mut route.cell, here));
        if chase.is_none() && on_ground(before - position.0).length() <= size + 2.0 * slack {
            let remaining = route.remaining(&map, position.0);
            agent.approach(destination, remaining, remaining <= slack, slack);
            agent.arrived = true;
            return;
        }
        *route = Route::to(route.goal);
    }
    // While it waits for another path it walks on, since a stop in a crowd would be a jolt.
    if route.status == RouteStatus::Found
        && (route.cell != here || route.faces_a_wall(&map, position.0))
        && !route.look_ahead(&map, position.0)
    {
        (route.status, route.asked) = (RouteStatus::Waiting, 0);
    }
    let point = match route.corners[..] {
        [_] if here == end => walls::clear_of(&map, route.goal, agent.radius),
        [.., next] => map.centre(next),
        [] => {
            *goal = chase.and_then(Chase::siege).unwrap_or(STAY);
            return *agent = Agent::new(agent.radius);
        }
    };
    let remaining = route.remaining(&map, position.0);
    let near = (agent.radius * 0.5).clamp(0.02 * size, 0.25 * size);
    let reached = here == end && on_ground(point - position.0).length() <= near;
    match chase {
        Some(chase) => {
            let there = reached || chase.sighted(&map, position.0, agent, 0.0).is_some();
            agent.approach(destination, remaining, there, chase.reach(agent.radius) + agent.radius);
        }
        None => agent.approach(destination, remaining, reached, slack),
    }
    if agent.arrived {
        route.status = RouteStatus::Arrived;
        if reached && chase.is_none() {
            (route.corners, route.cell) = (Vec::new(), here);
        }
        return;
    }
    if route.status == RouteStatus::Arrived {
        (route.status, route.asked) = (RouteStatus::Waiting, 0);
    }
    *goal = Goal { point, within: 0.0 };
}
