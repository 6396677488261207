//! Agents, and when one has arrived.
//!
//! An agent has arrived while it is at its goal, or stands against one that has arrived and is nearer to that goal. So
//! every chain of arrivals leads to the goal, and when its front goes, the rest walk on.

use swathe::prelude::*;

use super::crowd::Retreat;
use crate::motion::{Goal, Heading, Position, Velocity, Walker};

/// The seconds for which it presses on against those who have arrived, before it counts as one of them.
const PATIENCE: f32 = 0.5;
/// How many times sooner it walks on when they are gone.
const EAGERNESS: f32 = 5.0;

/// A bit that every destination has.
const SOMEWHERE: u32 = 1 << 31;

pub const STAY: Goal = Goal { point: Vec3::ZERO, within: f32::MAX };

/// Makes a [`Walker`] keep away from other agents, and out of the walls of the [`Map`](super::Map) if there is one. It adds a
/// walker of speed 3 to an entity that has none.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Agent")]
#[component(require(Position, Velocity, Heading = Heading(Vec2::X), Goal = STAY, Walker = Walker::USUAL))]
pub struct Agent {
    /// The radius of its circle on the ground. Against walls, it counts for at most half a cell.
    pub radius: f32,
    /// A key that those who go to one place share, or 0.
    pub(super) destination: u32,
    /// Up to `PATIENCE`, the seconds for which it has been at its goal or at the crowd there.
    waited: f32,
    pub(super) arrived: bool,
    /// How far it has to go, if it has a destination.
    pub(super) remaining: f32,
    /// The seconds for which those who do not go its way have held it up.
    pub(super) blocked: f32,
    pub(super) retreat: Retreat,
}

impl Default for Agent {
    fn default() -> Self {
        Self::new(0.4)
    }
}

#[swathe::lanes]
impl Agent {
    /// One of this radius.
    #[inline(always)]
    pub const fn new(radius: f32) -> Self {
        Self {
            radius,
            destination: 0,
            waited: 0.0,
            arrived: false,
            remaining: 0.0,
            blocked: 0.0,
            retreat: Retreat::NONE,
        }
    }

    /// Whether it is at the end of its [`Route`](super::Route) or [`FlowField`](super::FlowField), or at the crowd
    /// that has gathered there. It then stands, and gives way when it is pushed.
    #[inline(always)]
    pub fn has_arrived(&self) -> bool {
        self.arrived
    }

    /// Tells it where it goes and how far that is. Once it is `there`, it stays so while that is at most `slack`.
    #[inline(always)]
    pub(super) fn approach(&mut self, destination: u32, remaining: f32, there: bool, slack: f32) {
        let destination = destination | SOMEWHERE;
        if destination != self.destination {
            *self = Self { destination, blocked: self.blocked, ..Self::new(self.radius) };
        }
        self.remaining = remaining;
        if there || self.arrived && remaining <= slack {
            (self.arrived, self.waited) = (true, PATIENCE);
        }
        self.arrived &= self.waited > 0.0;
    }

    /// Whether others arrive by reaching it.
    #[inline(always)]
    pub(super) fn ends_the_queue(&self) -> bool {
        self.arrived & (self.waited > 0.0)
    }

    /// `queues` is whether it is against one that ends its queue.
    #[inline(always)]
    pub(super) fn wait(&mut self, queues: bool, dt: f32) {
        let rate = if queues {
            1.0
        } else if self.arrived {
            -EAGERNESS
        } else {
            -1.0
        };
        self.waited = (self.waited + rate * dt).clamp(0.0, PATIENCE);
        self.arrived |= self.waited >= PATIENCE;
    }
}
