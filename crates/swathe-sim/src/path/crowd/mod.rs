//! How agents keep out of one another's way.
//!
//! Each slows for whoever is most in its way, steps to the freer side, and is pushed off those that it overlaps.
//! All three change smoothly with the places alone, so nothing swings to and fro. Slowing down keeps a queue from
//! pressing on its front. Where that leaves two ways blocking each other, one gets the right of way.

mod claims;
mod pair;
mod right_of_way;
mod survey;

use pair::{Crowding, Seen, crowding, within};
pub use right_of_way::Retreat;
pub use survey::survey;
use survey::{Note, Survey};
use swathe::prelude::*;

use super::Agent;
use crate::motion::{Goal, Position, Velocity, Walker, on_ground};
use crate::spatial::Nearby;

/// The share of an overlap that each undoes in a tick. With more, a packed crowd would overshoot.
const YIELD: f32 = 0.15;
/// The share of its speed at which an agent steps aside.
const SIDESTEP: f32 = 0.6;
/// The share of its turn rate at which it may go round its goal.
const ORBIT: f32 = 0.7;
/// Of its radius: the longest step that it takes among others without damping, and how strongly the rest is damped.
const STRIDE: f32 = 0.15;
const DAMPING: f32 = 4.0;

/// Follows [`survey`].
#[kernel(lanes)]
pub fn avoid(
    (entity, position, goal, walker): (Entity, &Position, &Goal, Option<&Walker>),
    (velocity, agent): (&mut Velocity, &mut Agent),
    nearby: Nearby<With<Agent>>,
    survey: Res<Survey>,
    time: Res<Time>,
) {
    if survey.seen.is_empty() {
        return;
    }
    let me = Seen::new(entity, position, goal, velocity, agent);
    let mut total = Crowding::default();
    let reach = if me.radius <= survey.usual { me.reach(survey.usual) } else { -1.0 };
    for near in nearby.neighbours(entity, on_ground(position.0), reach) {
        let other = survey.seen[near.index as usize];
        if other.radius <= survey.usual {
            total = total.plus(crowding(&me, &other));
        }
    }
    let mut note = Note::default();
    if let Some(&place) = survey.noted.get(entity.index() as usize)
        && place > 0
    {
        note = survey.notes[place as usize];
        for pair in note.pairs[0]..note.pairs[1] {
            let other = survey.seen[survey.pairs[pair as usize][1] as usize];
            total = total.plus(crowding(&me, &other));
        }
    }

    let (dt, rate, wanted) = (time.dt, 1.0 / time.dt, on_ground(velocity.0));
    let (share, offset) = (1.0 / agent.radius, on_ground(goal.point - position.0));
    let (apart, brake) = (offset.length(), within(total.brake * share, 0.0, 1.0));
    // It goes round its goal no faster than it can turn, or it would take for ever to spiral in.
    let orbit = wanted.perp_dot(offset).abs();
    let most = walker.map_or(0.0, |walker| ORBIT * walker.turn_rate * apart * apart);
    let wanted = if orbit > most && most > 0.0 { wanted * (most / orbit) } else { wanted };
    // Near its goal it pushes on, or it would circle round whoever stands there.
    let aside =
        within(total.side * share, -1.0, 1.0) * SIDESTEP * within(0.25 * apart * share, 0.0, 1.0);
    let steered = wanted * (1.0 - brake) - wanted.perp() * aside;
    // In a long tick a whole step would overshoot the balance with its neighbours, and come back in the next.
    let stride = within(wanted.length() * dt * share - STRIDE, 0.0, f32::MAX);
    let steered = steered / (1.0 + DAMPING * stride * brake.sqrt());
    let push = total.push * (YIELD * share / within(total.overlaps * 0.25, 1.0, f32::MAX));
    let push =
        push * if push.length_squared() > agent.radius * agent.radius * 1e-6 { rate } else { 0.0 };
    let speed =
        walker.map_or(0.0, |walker| within(walker.speed, 0.0, STRIDE * agent.radius * rate));
    let steered = agent.retreat.steer(note.turn, steered, speed, dt) + push;
    let steered = steered.lerp(wanted, right_of_way::squeeze(agent.blocked));
    velocity.0 = Vec3::new(steered.x, velocity.0.y, steered.y);
    let held = [total.brake * share, total.opposed * share];
    agent.blocked = right_of_way::blocked_after(agent.blocked, note.turn, held, dt);
    agent.wait(total.arrivals > 0.0, dt);
}
