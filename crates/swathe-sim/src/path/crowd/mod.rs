//! How agents keep out of one another's way.
//!
//! Each slows for whoever is most in its way, steps to the freer side, and is pushed off those that it overlaps.
//! All three change smoothly with the places alone, so nothing swings to and fro. Slowing down keeps a queue from
//! pressing on its front. Where that leaves two ways blocking each other, one gets the right of way.

mod neighbours;
mod pair;
mod right_of_way;
mod spatial_hash;

use std::hint::select_unpredictable;

use neighbours::Neighbours;
use pair::{NOBODY, Seen, within};
pub use right_of_way::Retreat;
use right_of_way::RightOfWay;
use swathe::prelude::*;

use super::Agent;
use crate::Result;
use crate::error::require;
use crate::motion::{Goal, Position, Velocity, Walker, on_ground};

/// The share of an overlap that each undoes in a tick. With more, a packed crowd would overshoot.
const YIELD: f32 = 0.15;
/// The share of its speed at which an agent steps aside.
const SIDESTEP: f32 = 0.6;
/// The share of its turn rate at which it may go round its goal.
const ORBIT: f32 = 0.7;
/// Of its radius: the longest step that it takes among others without damping, and how strongly the rest is damped.
const STRIDE: f32 = 0.15;
const DAMPING: f32 = 4.0;

#[derive(Default)]
pub struct Crowd {
    /// In the order of the query.
    seen: Vec<Seen>,
    /// By an entity's index: its place there. It may be left over from another tick.
    numbers: Vec<u32>,
    /// The numbers of those who have been held up.
    impatient: Vec<u32>,
    neighbours: Neighbours,
    right_of_way: RightOfWay,
}

type Member = (
    Entity,
    &'static Position,
    &'static Goal,
    &'static mut Velocity,
    &'static mut Agent,
    Option<&'static Walker>,
);

pub fn avoid(
    mut agents: Query<Member>,
    time: Res<Time>,
    mut crowd: Scratch<Crowd>,
    executor: &Executor,
) -> Result {
    let (Crowd { seen, numbers, impatient, neighbours, right_of_way }, mut wrong) =
        (&mut *crowd, None);
    seen.clear();
    impatient.clear();
    agents.for_each(|(entity, position, goal, velocity, agent, _)| {
        let Agent { radius, destination, .. } = *agent;
        if !(1e-6..=1e6).contains(&radius) {
            wrong = Some((entity, radius));
        }
        if right_of_way::is_impatient(agent.blocked) {
            impatient.push(seen.len() as u32);
        }
        let index = entity.index() as usize;
        if index >= numbers.len() {
            numbers.resize(index + 1024, 0);
        }
        numbers[index] = seen.len() as u32;
        // Each is seen a little off its place, so that two in one spot have a direction to part in.
        let bits = entity.index().wrapping_mul(0x9e37_79b9);
        let nudge = Vec2::new(f32::from((bits >> 16) as i16), f32::from(bits as i16))
            * (radius.min(0.5) * 4e-7);
        seen.push(Seen {
            position: on_ground(position.0) + nudge,
            radius,
            heading: on_ground(velocity.0) * (1.0 / (on_ground(velocity.0).length() + 1e-18)),
            destination,
            reached: if agent.ends_the_queue() { destination } else { NOBODY },
            remaining: if destination == 0 {
                on_ground(goal.point - position.0).length()
            } else {
                agent.remaining
            },
        });
    });
    wrong.into_iter().try_for_each(|(entity, radius)| {
        require(false, "the agent's radius", radius, "from 1e-6 to 1e6")
            .map_err(|error| error.of(entity))
    })?;
    if seen.is_empty() || time.dt == 0.0 {
        return Ok(());
    }
    neighbours.find(seen, executor);
    right_of_way.settle(seen, impatient, neighbours);
    let (dt, rate, numbers, totals, turns) =
        (time.dt, 1.0 / time.dt, &numbers[..], &neighbours.totals[..], &right_of_way.turns[..]);
    agents.par_for_each(move |(entity, position, goal, velocity, agent, walker)| {
        let number = numbers[entity.index() as usize] as usize;
        let (crowding, wanted, turn) =
            (totals[number], on_ground(velocity.0), turns.get(number).copied().flatten());

        let (share, offset) = (1.0 / agent.radius, on_ground(goal.point - position.0));
        let apart = offset.length();
        // It goes round its goal no faster than it can turn, or it would take for ever to spiral in.
        let (orbit, most) = (
            wanted.perp_dot(offset).abs(),
            walker.map_or(0.0, |walker| ORBIT * walker.turn_rate * apart * apart),
        );
        let wanted = if orbit > most && most > 0.0 { wanted * (most / orbit) } else { wanted };
        // Near its goal it pushes on, or it would circle round whoever stands there.
        let aside = within(crowding.side * share, -1.0, 1.0)
            * SIDESTEP
            * within(0.25 * apart * share, 0.0, 1.0);
        let steered =
            wanted * (1.0 - within(crowding.brake * share, 0.0, 1.0)) - wanted.perp() * aside;
        // In a long tick a whole step would overshoot the balance with its neighbours, and come back in the next.
        let stride = within(wanted.length() * dt * share - STRIDE, 0.0, f32::MAX);
        let steered =
            steered / (1.0 + DAMPING * stride * within(crowding.brake * share, 0.0, 1.0).sqrt());
        let push =
            crowding.push * (YIELD * share / within(crowding.overlaps * 0.25, 1.0, f32::MAX));
        let push = push
            * select_unpredictable(
                push.length_squared() > agent.radius * agent.radius * 1e-6,
                rate,
                0.0,
            );
        let speed =
            walker.map_or(0.0, |walker| within(walker.speed, 0.0, STRIDE * agent.radius * rate));
        let steered = agent.retreat.steer(turn, steered, speed, dt) + push;
        let steered = steered.lerp(wanted, right_of_way::squeeze(agent.blocked));
        velocity.0 = Vec3::new(steered.x, velocity.0.y, steered.y);
        agent.blocked = right_of_way::blocked_after(
            agent.blocked,
            turn,
            [crowding.brake * share, crowding.opposed * share],
            dt,
        );
        agent.wait(crowding.arrivals > 0.0, dt);
    });
    Ok(())
}
