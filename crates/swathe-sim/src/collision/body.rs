//! What the solver moves, and its settings.

use swathe::prelude::*;

use super::{Collider, SolidKind};
use crate::Result;
use crate::error::require;
use crate::transform::Transform;

/// Makes a sphere or a capsule fall, roll and bounce. The solver writes its entity's `Transform`.
///
/// It writes a `Position` too, if there is one. Then a `Velocity` overrides the body's own, so an agent or a walker can be
/// a body, and a `Heading` keeps it upright.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Body", require(Transform, Collider))]
pub struct Body {
    /// How far its centre of mass goes in a second.
    pub velocity: Vec3,
    /// The axis that it turns about, times the radians in a second.
    pub spin: Vec3,
    /// Its mass, which is spread evenly over its collider and those of its descendants.
    pub mass: f32,
    /// Whether it keeps its rotation, as a character does.
    pub upright: bool,
    /// The seconds for which it has hardly moved, or `ASLEEP`.
    pub(super) still: f32,
    /// If it walks: the velocity of what it last stood on, which its own is relative to.
    pub(super) ground: Vec3,
}

pub const ASLEEP: f32 = f32::MAX;

impl Default for Body {
    fn default() -> Self {
        Self::new(1.0)
    }
}

impl Body {
    /// One of this mass, at rest.
    pub const fn new(mass: f32) -> Self {
        Self {
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
            mass,
            upright: false,
            still: 0.0,
            ground: Vec3::ZERO,
        }
    }

    /// The same with a velocity.
    #[must_use]
    pub const fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Whether it has come to rest, with all that it touches. It wakes for any change that might move it.
    pub fn is_asleep(&self) -> bool {
        self.still == ASLEEP
    }

    #[inline(always)]
    pub(super) fn check(&self, collider: &Collider, is_child: bool) -> Result {
        if !collider.is_valid() {
            collider.check()?;
        }
        require(
            collider.solid.kind() <= SolidKind::Capsule,
            "the body's solid",
            collider.solid,
            "a sphere or a capsule",
        )?;
        require(
            !is_child,
            "the body",
            format_args!("placed by a parent"),
            "placed by its own `Transform` alone",
        )?;
        require((1e-9..=1e12).contains(&self.mass), "the mass", self.mass, "from 1e-9 to 1e12")?;
        require(self.velocity.is_finite(), "the velocity", self.velocity, "finite")?;
        require(self.spin.is_finite(), "the spin", self.spin, "finite")
    }
}

/// The solver's settings, as a resource. A world without one has the default.
///
/// The push, bounce and sleep speeds are for a body that is 1 across or more. For a smaller one they shrink with the root of its size.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Physics")]
#[non_exhaustive]
pub struct Physics {
    /// The acceleration of every body.
    pub gravity: Vec3,
    /// The parts of a tick, from 1 to 64. More make contacts stiffer, and take longer. While small bodies lie on one
    /// another, the solver takes as many more as they need.
    pub substeps: u32,
    /// How hard it is to roll: the slope on which a ball just stays.
    pub rolling_friction: f32,
    /// No body is faster.
    pub max_speed: f32,
    /// The fastest that overlapping bodies are pushed apart.
    pub push_speed: f32,
    /// Slower impacts do not bounce.
    pub bounce_speed: f32,
    /// Bodies that touch one another fall asleep once all have been slower than this for half a second. At 0, none do.
    pub sleep_speed: f32,
}

impl Default for Physics {
    fn default() -> Self {
        Self {
            gravity: Vec3::Y * -9.81,
            substeps: 4,
            rolling_friction: 0.02,
            max_speed: 400.0,
            push_speed: 3.0,
            bounce_speed: 1.0,
            sleep_speed: 0.05,
        }
    }
}

impl Physics {
    /// The same with another gravity.
    #[must_use]
    pub fn with_gravity(self, gravity: Vec3) -> Self {
        Self { gravity, ..self }
    }

    pub(super) fn check(&self, dt: f32) -> Result {
        require(self.gravity.is_finite(), "the gravity", self.gravity, "finite")?;
        require(
            (1..=64).contains(&self.substeps),
            "the number of substeps",
            self.substeps,
            "from 1 to 64",
        )?;
        require(
            dt == 0.0 || (1e-9..=1e3).contains(&dt),
            "the length of a tick",
            dt,
            "0, or from 1e-9 to 1000",
        )?;
        let amounts = [
            ("the rolling friction", self.rolling_friction),
            ("the greatest speed", self.max_speed),
            ("the push speed", self.push_speed),
            ("the bounce speed", self.bounce_speed),
            ("the sleep speed", self.sleep_speed),
        ];
        amounts.into_iter().try_for_each(|(name, value)| {
            require((0.0..=1e9).contains(&value), name, value, "from 0 to 1e9")
        })
    }
}
