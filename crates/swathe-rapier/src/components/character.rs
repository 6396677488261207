//! A character that goes where it is told, as far as the colliders let it.

use std::f32::consts::FRAC_PI_4;

use swathe::prelude::*;

use super::RigidBody;

/// Slides a body along walls, up slopes and steps, and along with what it stands on. It feels no gravity: add that to
/// `translation`.
///
/// It sweeps the entity's collider, or else that of the descendant with the least id, and acts only while the body is
/// [`KinematicPositionBased`](RigidBody::KinematicPositionBased). Writing its place teleports it. Its settings of length are
/// fractions of that collider's height.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(
    name = "swathe::rapier::KinematicCharacterController",
    require(RigidBody = RigidBody::KinematicPositionBased, KinematicCharacterControllerOutput)
)]
pub struct KinematicCharacterController {
    /// The move to try in the next step, which then sets this to zero.
    pub translation: Vec3,
    /// Away from the ground.
    pub up: Vec3,
    /// The gap that it keeps around itself.
    pub offset: f32,
    /// The highest step that it climbs. At 0 it looks for none.
    pub autostep: f32,
    /// The deepest drop over which it stays on the ground.
    pub snap_to_ground: f32,
    /// The steepest slope that it climbs, in radians.
    pub max_slope_climb_angle: f32,
    /// The gentlest slope that it slides down, in radians.
    pub min_slope_slide_angle: f32,
    /// Whether it pushes the dynamic bodies that it walks into, with the mass of its own body.
    pub apply_impulse_to_dynamic_bodies: bool,
}

impl Default for KinematicCharacterController {
    fn default() -> Self {
        Self {
            translation: Vec3::ZERO,
            up: Vec3::Y,
            offset: 0.01,
            autostep: 0.2,
            snap_to_ground: 0.2,
            max_slope_climb_angle: FRAC_PI_4,
            min_slope_slide_angle: FRAC_PI_4,
            apply_impulse_to_dynamic_bodies: true,
        }
    }
}

/// What became of a character's latest move.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::rapier::KinematicCharacterControllerOutput")]
pub struct KinematicCharacterControllerOutput {
    /// How far it went, with what carried it.
    pub effective_translation: Vec3,
    /// The collider that it stands on.
    pub ground: Option<Entity>,
    /// The first collider that was too steep for it or above it, and the normal of that surface.
    pub obstacle: Option<(Entity, Vec3)>,
}

impl KinematicCharacterControllerOutput {
    /// Whether it stands on something.
    pub fn grounded(&self) -> bool {
        self.ground.is_some()
    }
}
