//! A path for one entity: asked for, planned under a budget, and followed.

use swathe::prelude::*;

use super::agent::{Agent, STAY};
use super::cell::{Cell, in_cells};
use super::search::{NoPath, Path, Search};
use super::{Map, walls};
use crate::motion::{Goal, Position, on_ground};

/// The searches that are under way at once. It is fixed, since it decides in which tick each ends.
const LANES: usize = 32;
/// The least work that is worth giving a search, and the work of starting one.
const SHORTEST_TURN: u64 = 256;
/// The most corners that an agent cuts on entering a cell.
const SHORTCUTS: usize = 4;

/// Asks for a path from an entity's [`Position`] to a place. With an [`Agent`], it then walks there.
///
/// Insert a new one for a new goal, or remove it to stop. If a wall goes up across it, or the agent is pushed round a corner, it is planned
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

/// Finds the paths of [`Route`]s, the oldest request first, as a resource.
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Planner")]
pub struct Planner {
    /// The work for a tick, over all threads. A search that needs more goes on in the next. Scanning 64 cells is 1,
    /// and a jump point is about 16. The default, 500,000, finds some dozens of paths across a city.
    pub budget: u64,
    spent: u64,
    round: u64,
    lanes: Vec<Lane>,
}

#[derive(Reflect, Clone, Debug)]
struct Lane {
    entity: Entity,
    /// The fingerprint of the map when it began.
    map: u64,
    search: Search,
}

impl Default for Planner {
    fn default() -> Self {
        Self::new(500_000)
    }
}

impl Planner {
    /// One with this [`budget`](Self::budget).
    pub fn new(budget: u64) -> Self {
        Self { budget, spent: 0, round: 0, lanes: Vec::new() }
    }

    /// The work of the latest tick. It can pass the budget by the last step of each of 32 searches.
    pub fn spent(&self) -> u64 {
        self.spent
    }
}

pub fn plan(
    mut routes: Query<(Entity, &Position, &mut Route)>,
    (map, planner): (Option<Res<Map>>, Option<ResMut<Planner>>),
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
        if *spent <= *budget / 2 {
            *spent += route.recheck(map, map.cell_at(position.0));
        }
        if route.status == RouteStatus::Waiting && lanes.iter().all(|lane| lane.entity != entity) {
            route.asked = if route.asked == 0 { *round } else { route.asked };
            waiting.push((route.asked, entity));
        }
    });
    waiting.sort_by_key(|request| request.0);
    let mut waiting = waiting.into_iter().map(|request| request.1);

    while *spent < *budget {
        let room = ((*budget - *spent) / (2 * SHORTEST_TURN)).clamp(1, LANES as u64) as usize;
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
        let Some(allowed) = (*budget - *spent).checked_div(turns.len() as u64) else { break };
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
    position: &Position,
    map: Option<Res<Map>>,
) {
    let Some(map) = map else { return };
    let (here, end) = (map.cell_at(position.0), map.cell_at(route.goal));
    if route.status == RouteStatus::Found
        && route.cell != here
        && !route.look_ahead(&map, position.0)
    {
        // It walks on meanwhile, since a stop in a crowd would be a jolt.
        (route.status, route.asked) = (RouteStatus::Waiting, 0);
    }
    *goal = STAY;
    match (route.status, &route.corners[..]) {
        (RouteStatus::Found | RouteStatus::Waiting, [rest @ .., next]) => {
            agent.head_for((end.y as u32) << 16 ^ end.x as u32);
            let point = match rest {
                [] if here == end => walls::clear_of(&map, route.goal, agent.radius),
                _ => map.centre(*next),
            };
            let near = (agent.radius * 0.5).clamp(0.02 * map.cell_size(), 0.25 * map.cell_size());
            agent.arrived |= here == end && on_ground(point - position.0).length() <= near;
            match agent.arrived {
                true => (route.status, route.corners) = (RouteStatus::Arrived, Vec::new()),
                false => *goal = Goal { point, within: 0.0 },
            }
        }
        (RouteStatus::Arrived, _) => {}
        _ => *agent = Agent::new(agent.radius),
    }
}
