//! Turns things to their goals, and moves them. Y is up, and the ground is the XZ plane.

use swathe::math::{atan2, sin_cos};
use swathe::prelude::*;

use crate::boids::Boid;
use crate::collision::Body;
use crate::spatial::Transform;
pub use crate::spatial::{Heading, Position, Velocity, on_ground};

/// Where a [`Walker`] turns to and walks to.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Goal")]
pub struct Goal {
    /// The place. Its height is ignored.
    pub point: Vec3,
    /// How near is near enough to stop.
    pub within: f32,
}

/// Makes an entity with a [`Position`], a [`Heading`] and a [`Goal`] turn, and walk if it also has a
/// [`Velocity`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Walker")]
pub struct Walker {
    /// The distance in a second.
    pub speed: f32,
    /// The radians in a second.
    pub turn_rate: f32,
}

impl Walker {
    /// What an [`Agent`](crate::path::Agent) starts with.
    pub(crate) const USUAL: Self = Self { speed: 3.0, turn_rate: 8.0 };
}

/// What a scene leaves out is as for an agent, since with 0 it would never move or never turn.
impl swathe::Notation for Walker {
    fn complete(value: &mut Value, given: &dyn Fn(&str) -> bool) -> Result<(), String> {
        for (field, usual) in [("speed", Self::USUAL.speed), ("turn_rate", Self::USUAL.turn_rate)] {
            if let Some(blank) = value.get_mut(field).filter(|_| !given(field)) {
                *blank = usual.into();
            }
        }
        Ok(())
    }
}

/// [`turn`], [`walk`], [`integrate`] and [`carry`]. The world needs a [`Time`].
pub fn systems() -> Systems {
    (turn, walk, integrate, carry).into_systems()
}

/// Turns towards the goal, the shorter way round.
#[kernel(lanes)]
pub fn turn(
    heading: &mut Heading,
    position: &Position,
    goal: &Goal,
    walker: &Walker,
    time: Res<Time>,
) {
    let offset = on_ground(goal.point - position.0);
    let length = offset.length();
    let wanted = if length > 1e-9 { offset / length } else { heading.0 };
    let (sin, cos) = sin_cos((walker.turn_rate * time.dt).min(std::f32::consts::PI));
    if heading.0.dot(wanted) >= cos || heading.0 == Vec2::ZERO {
        heading.0 = wanted;
    } else {
        let sin = if heading.0.perp_dot(wanted) < 0.0 { -sin } else { sin };
        heading.0 = Vec2::new(cos, sin).rotate(heading.0);
    }
}

/// Sets the velocity: ahead, and slower while the goal is off to the side, so that nothing orbits.
#[kernel(lanes)]
pub fn walk(
    velocity: &mut Velocity,
    (position, heading): (&Position, &Heading),
    goal: &Goal,
    walker: &Walker,
    time: Res<Time>,
) {
    let offset = on_ground(goal.point - position.0);
    let (length, ahead) = (offset.length(), heading.0.dot(offset));
    let mut speed = 0.0;
    if length > goal.within && ahead > 0.0 {
        speed = (walker.speed * (ahead / length)).min(ahead / time.dt);
    }
    velocity.0 = Vec3::new(heading.0.x * speed, velocity.0.y, heading.0.y * speed);
}

/// Moves all that has a velocity, except boids, which move themselves, and bodies, which the solver moves.
#[kernel(lanes)]
pub fn integrate(
    position: &mut Position,
    velocity: &Velocity,
    time: Res<Time>,
    _: (Without<Boid>, Without<Body>),
) {
    position.0 += velocity.0 * time.dt;
}

/// Has a [`Transform`] follow its entity's position, with its X axis along the heading if there is one.
#[kernel(lanes)]
pub fn carry(transform: &mut Transform, position: &Position, heading: Option<&Heading>) {
    transform.translation = position.0;
    if let Some(heading) = heading {
        transform.rotation = Rot3::from_axis_angle(Vec3::Y, -atan2(heading.0.y, heading.0.x));
    }
}
