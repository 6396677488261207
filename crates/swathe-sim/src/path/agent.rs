//! Agents, and how they keep out of one another's way.
//!
//! Each slows for whoever is most in its way, steps to the freer side, and is pushed off those that it overlaps.
//! All three change smoothly with the places alone, so nothing swings to and fro. Slowing down keeps a queue from
//! pressing on its front.

use std::hint::select_unpredictable;

use swathe::prelude::*;

use super::Map;
use crate::Result;
use crate::error::require;
use crate::grid::{Entry, Grid, Neighbour, Space};
use crate::motion::{Goal, Heading, Position, Velocity, Walker, on_ground};

/// Of two agents' radii together: the distance at which one starts to slow for the other, and at which it stops.
const NOTICE: f32 = 1.5;
const HALT: f32 = 0.8;
/// The share of an overlap that each undoes in a tick. With more, a packed crowd would overshoot.
const YIELD: f32 = 0.15;
/// The share of its speed at which an agent steps aside.
const SIDESTEP: f32 = 0.6;
/// The seconds for which it presses on against those who have arrived, before it counts as one of them.
const PATIENCE: f32 = 0.5;

pub const STAY: Goal = Goal { point: Vec3::ZERO, within: f32::MAX };

/// Makes a [`Walker`] keep away from other agents, and out of the walls of the [`Map`] if there is one. It adds a
/// walker of speed 3 to an entity that has none.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Agent")]
#[component(require(Position, Velocity, Heading = Heading(Vec2::X), Goal = STAY, Walker = Walker::USUAL))]
pub struct Agent {
    /// The radius of its circle on the ground. Against walls, it counts for at most half a cell.
    pub radius: f32,
    /// A key that those who go to one place share, or 0.
    destination: u32,
    waited: f32,
    pub(super) arrived: bool,
}

impl Default for Agent {
    fn default() -> Self {
        Self::new(0.4)
    }
}

impl Agent {
    /// One of this radius.
    #[inline(always)]
    pub const fn new(radius: f32) -> Self {
        Self { radius, destination: 0, waited: 0.0, arrived: false }
    }

    /// Whether it has reached the end of its [`Route`](super::Route) or [`FlowField`](super::FlowField), or the crowd
    /// that has gathered there. It then stands, and gives way when it is pushed.
    #[inline(always)]
    pub fn has_arrived(&self) -> bool {
        self.arrived
    }

    #[inline(always)]
    pub(super) fn head_for(&mut self, destination: u32) {
        let destination = destination | 1 << 31;
        if destination != self.destination {
            *self = Self { destination, ..Self::new(self.radius) };
        }
    }
}

/// An agent as its neighbours see it.
#[derive(Clone, Copy)]
pub struct Seen {
    radius: f32,
    /// Zero if it stands.
    heading: Vec2,
    destination: u32,
    /// Its destination once it is there, and until then 1, which is nobody's.
    reached: u32,
}

#[derive(Clone, Copy, Default)]
struct Crowding {
    push: Vec2,
    overlaps: f32,
    /// Positive if the way is more blocked on the side of the heading's `perp`.
    side: f32,
    /// The greatest of any neighbour.
    brake: f32,
    /// The number of near ones that have reached its destination.
    arrivals: f32,
}

impl Total for Crowding {
    const ZERO: Self =
        Self { push: Vec2::ZERO, overlaps: 0.0, side: 0.0, brake: 0.0, arrivals: 0.0 };

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            push: self.push + other.push,
            overlaps: self.overlaps + other.overlaps,
            side: self.side + other.side,
            brake: if other.brake > self.brake { other.brake } else { self.brake },
            arrivals: self.arrivals + other.arrivals,
        }
    }
}

#[inline(always)]
fn within(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

#[inline(always)]
fn crowding(me: &Entry<Vec2, Seen>, other: Neighbour<Vec2, Seen>) -> Crowding {
    let (me, touching, distance) =
        (me.item, me.item.radius + other.item.radius, other.distance_squared.sqrt());
    let inverse = 1.0 / (distance * touching + 1e-30);
    let (towards, apart) = (other.offset * (touching * inverse), other.distance_squared * inverse);
    let (overlap, near) = (
        within(1.0 - apart, 0.0, 1.0),
        within((NOTICE - apart) * (1.0 / (NOTICE - HALT)), 0.0, 2.0),
    );
    let blocks = near * near * within(me.heading.dot(towards), 0.0, 1.0);
    Crowding {
        push: towards * (-overlap * touching),
        overlaps: within(overlap * 10.0, 0.0, 1.0),
        // The bias makes two that meet head on choose opposite sides.
        side: blocks * within(me.heading.perp_dot(towards) * 4.0 + 0.4, -1.0, 1.0),
        brake: blocks,
        arrivals: if (other.item.reached == me.destination) & (apart < 1.2) { 1.0 } else { 0.0 },
    }
}

#[derive(Default)]
pub struct Crowd {
    points: Vec<(Vec2, Seen)>,
    grid: Option<Grid<Vec2, Seen>>,
}

impl Crowd {
    /// Around the points, rounded so that it rarely changes.
    fn bounds(&self, reach: f32) -> [Vec2; 2] {
        let places = self
            .points
            .iter()
            .map(|point| point.0)
            .filter(|place| place.abs().cmplt(Vec2::splat(reach * 1e6)).all());
        let bounds = places.fold(None, |bounds: Option<[Vec2; 2]>, place| {
            Some(bounds.map_or([place; 2], |[min, max]| [min.min(place), max.max(place)]))
        });
        let [min, max] = bounds.unwrap_or_default().map(|corner| (corner / (32.0 * reach)).floor());
        [min - 1.0, max + 2.0].map(|corner| corner * (32.0 * reach))
    }

    /// The order of a grid's sums follows from its space and its radius, so those may not depend on earlier ticks.
    fn sort(
        &mut self,
        map: Option<&Map>,
        reach: f32,
        executor: &Executor,
    ) -> Result<&Grid<Vec2, Seen>> {
        let [min, max] = map.map_or_else(|| self.bounds(reach), Map::bounds);
        let (space, kept) = (Space::bounded(min, max)?, self.grid.take());
        let kept = kept.filter(|grid| (grid.space(), grid.radius()) == (space, reach));
        let grid = self.grid.insert(kept.map_or_else(|| Grid::new(space, reach), Ok)?);
        grid.rebuild(executor, self.points.drain(..));
        Ok(grid)
    }
}

pub fn avoid(
    mut agents: Query<(Entity, &Position, &Goal, &mut Velocity, &mut Agent)>,
    (map, time): (Option<Res<Map>>, Res<Time>),
    mut crowd: Scratch<Crowd>,
    executor: &Executor,
) -> Result {
    let (mut largest, mut wrong, crowd) = (0f32, None, &mut *crowd);
    crowd.points.clear();
    agents.for_each(|(entity, position, _, velocity, agent)| {
        let Agent { radius, destination, arrived, .. } = *agent;
        largest = if radius > largest { radius } else { largest };
        if !(1e-6..=1e6).contains(&radius) {
            wrong = Some((entity, radius));
        }
        // Each is seen a little off its place, so that two in one spot have a direction to part in.
        let bits = entity.index().wrapping_mul(0x9e37_79b9);
        let nudge =
            Vec2::new(f32::from((bits >> 16) as i16), f32::from(bits as i16)) * (radius * 4e-7);
        let (heading, reached) = (
            on_ground(velocity.0) / (on_ground(velocity.0).length() + 1e-18),
            if arrived { destination } else { 1 },
        );
        crowd
            .points
            .push((on_ground(position.0) + nudge, Seen { radius, heading, destination, reached }));
    });
    wrong.into_iter().try_for_each(|(entity, radius)| {
        require(false, "the agent's radius", radius, "from 1e-6 to 1e6")
            .map_err(|error| error.of(entity))
    })?;
    if crowd.points.is_empty() {
        return Ok(());
    }
    let reach = 2.0 * NOTICE * largest;
    let all = crowd.sort(map.as_deref(), reach, executor)?.sum_neighbours(
        executor,
        reach,
        #[inline(always)]
        #[allow(
            clippy::redundant_closure,
            reason = "the function's own shim might not be inlined"
        )]
        |me, other| crowding(me, other),
        #[inline(always)]
        |_, total| total,
    );
    let (mut index, dt, rate) = (0, time.dt, if time.dt > 0.0 { 1.0 / time.dt } else { 0.0 });
    agents.for_each(|(_, position, goal, velocity, agent)| {
        let (crowding, wanted) = (all[index], on_ground(velocity.0));
        index += 1;
        // Near its goal it pushes on, or it would circle round whoever stands there.
        let far =
            within(on_ground(goal.point - position.0).length() / (4.0 * agent.radius), 0.0, 1.0);
        let (onward, aside) = (
            1.0 - within(crowding.brake, 0.0, 1.0),
            within(crowding.side, -1.0, 1.0) * SIDESTEP * far,
        );
        let push = crowding.push * (YIELD / within(crowding.overlaps * 0.25, 1.0, f32::MAX));
        let push = push
            * select_unpredictable(
                push.length_squared() > agent.radius * agent.radius * 1e-6,
                rate,
                0.0,
            );
        let steered = wanted * onward - wanted.perp() * aside + push;
        velocity.0 = Vec3::new(steered.x, velocity.0.y, steered.y);
        agent.waited = within(agent.waited + dt.copysign(crowding.arrivals - 0.5), 0.0, PATIENCE);
        agent.arrived |= agent.waited >= PATIENCE;
    });
    Ok(())
}
