//! What one agent makes of one neighbour. It is nothing for itself, and for one that it does not notice.
//!
//! Gaps are measured in widths of the smaller of the two, so a giant is noticed only as far off as anyone else.

use swathe::prelude::*;

use crate::motion::{Goal, Position, Velocity, on_ground};
use crate::path::Agent;

/// Between two of one size, in their widths: the distance at which one starts to slow for the other, and at which it stops.
pub const NOTICE: f32 = 1.5;
const HALT: f32 = 0.95;
/// A destination that no agent has.
pub const NOBODY: u32 = 1;

/// An agent as its neighbours see it.
#[derive(Clone, Copy, Default)]
#[swathe::lanes]
#[repr(align(32))]
pub struct Seen {
    pub position: Vec2,
    pub radius: f32,
    /// Zero if it stands.
    pub heading: Vec2,
    pub destination: u32,
    /// Its destination if others arrive by reaching it, and otherwise `NOBODY`.
    pub reached: u32,
    pub remaining: f32,
}

/// What an agent's neighbours add up to. All but the counts are times its radius.
#[derive(Clone, Copy, Default)]
#[swathe::lanes]
pub struct Crowding {
    pub push: Vec2,
    pub overlaps: f32,
    /// Positive if the way is more blocked on the side of the heading's `perp`.
    pub side: f32,
    /// The greatest of any neighbour, and of any that does not go its way.
    pub brake: f32,
    pub opposed: f32,
    /// The number of near ones that end its queue.
    pub arrivals: f32,
}

#[swathe::lanes]
impl Seen {
    #[inline(always)]
    pub fn new(
        entity: Entity,
        position: &Position,
        goal: &Goal,
        velocity: &Velocity,
        agent: &Agent,
    ) -> Self {
        // Each is seen a little off its place, so that two in one spot have a direction to part in.
        let bits = entity.index().wrapping_mul(0x9e37_79b9);
        let nudge = Vec2::new(f32::from((bits >> 16) as i16), f32::from(bits as i16))
            * (lesser(agent.radius, 0.5) * 4e-7);
        Self {
            position: on_ground(position.0) + nudge,
            radius: agent.radius,
            heading: on_ground(velocity.0) * (1.0 / (on_ground(velocity.0).length() + 1e-18)),
            destination: agent.destination,
            reached: if agent.ends_the_queue() { agent.destination } else { NOBODY },
            remaining: if agent.destination == 0 {
                on_ground(goal.point - position.0).length()
            } else {
                agent.remaining
            },
        }
    }

    /// How far from its true place it has to look for those of up to some radius. The last term is more than their nudges.
    #[inline(always)]
    pub fn reach(&self, radius: f32) -> f32 {
        let widths = self.radius + radius;
        widths + 2.0 * (NOTICE - 1.0) * lesser(self.radius, radius) + 0.02 * widths
    }
}

#[swathe::lanes]
impl Crowding {
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            push: self.push + other.push,
            overlaps: self.overlaps + other.overlaps,
            side: self.side + other.side,
            brake: if other.brake > self.brake { other.brake } else { self.brake },
            opposed: if other.opposed > self.opposed { other.opposed } else { self.opposed },
            arrivals: self.arrivals + other.arrivals,
        }
    }
}

/// NaN gives `low`.
#[swathe::lanes]
#[inline(always)]
pub fn within(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

#[swathe::lanes]
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The direction to the other, and how far apart they are: 1 if they just touch, or if both are in one spot.
#[swathe::lanes]
#[inline(always)]
pub fn bearing(me: &Seen, other: &Seen) -> (Vec2, f32) {
    let (offset, width) = (other.position - me.position, 2.0 * lesser(me.radius, other.radius));
    let distance = offset.length();
    let inverse = 1.0 / (distance * width + 1e-30);
    (
        offset * (width * inverse),
        1.0 + (distance - (me.radius + other.radius)) * (distance * inverse),
    )
}

/// How much a neighbour stands in the way of a heading. At 1 it stops the agent.
#[swathe::lanes]
#[inline(always)]
pub fn blocking(heading: Vec2, (towards, apart): (Vec2, f32)) -> f32 {
    let near = within((NOTICE - apart) * (1.0 / (NOTICE - HALT)), 0.0, 2.0);
    near * near * within(heading.dot(towards), 0.0, 1.0)
}

#[swathe::lanes]
#[inline(always)]
pub fn crowding(me: &Seen, other: &Seen) -> Crowding {
    let ((towards, apart), smaller) = (bearing(me, other), lesser(me.radius, other.radius));
    // A far smaller one is pushed aside rather than waited for.
    let blocks = blocking(me.heading, (towards, apart)) * lesser(me.radius, 2.0 * other.radius);
    let overlap = within(1.0 - apart, 0.0, 1.0);
    // One that has arrived holds on to its place in the queue more loosely than it took it.
    let (reach, lead) = if me.reached == NOBODY { (1.2, 0.5) } else { (1.45, 0.1) };
    let is_ahead =
        (other.reached == me.destination) & (other.remaining + lead * smaller < me.remaining);
    // One that stands holds it up only by stopping it, and not at all at the end of its queue.
    let stands = if is_ahead { 0.0 } else { 0.45 };
    let opposes = if other.heading.length_squared() > 0.5 {
        lesser(1.0 - 2.0 * me.heading.dot(other.heading), 1.0)
    } else {
        stands
    };
    Crowding {
        push: towards * (-2.0 * overlap * smaller * smaller),
        overlaps: lesser(overlap * 10.0, 1.0),
        // The bias makes two that meet head on choose opposite sides.
        side: blocks * within(me.heading.perp_dot(towards) * 4.0 + 0.4, -1.0, 1.0),
        brake: blocks,
        opposed: blocks * opposes,
        arrivals: if is_ahead & (apart < reach) { 1.0 } else { 0.0 },
    }
}
