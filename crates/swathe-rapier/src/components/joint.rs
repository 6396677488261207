//! Joints between bodies. A joint names its bodies by id, so copies of a prefab are joined to their own parts.

use swathe::prelude::*;

/// Joins two entities. It can be on any entity, and is usually on a child of one of the two, to be despawned and cloned with it.
///
/// An end that is no [`RigidBody`](crate::RigidBody) stands for the body that it is part of, or else for its place in the world.
/// While an end is dead or has no `Transform`, the joint holds nothing.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::rapier::Joint")]
pub struct Joint {
    /// What it leaves free.
    pub kind: JointKind,
    /// The first end.
    pub body1: Entity,
    /// The second end.
    pub body2: Entity,
    /// Where it is on the first, in that entity's own space and scale.
    pub anchor1: Vec3,
    /// Where it is on the second.
    pub anchor2: Vec3,
    /// The rotation of the second relative to the first, when the joint's angles are 0.
    pub rest: Rot3,
    /// The least and the greatest angle or distance, on each free axis of a revolute, prismatic or spherical joint.
    pub limits: Option<[f32; 2]>,
    /// Drives those same axes.
    pub motor: Option<Motor>,
    /// Whether the two bodies collide. An end that is part of no body always does.
    pub contacts_enabled: bool,
}

/// What a [`Joint`] leaves free. An axis is in the space of the first end, and no scale applies to a length.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::rapier::JointKind")]
#[allow(missing_docs, reason = "each variant describes its fields")]
#[non_exhaustive]
pub enum JointKind {
    /// Nothing.
    Fixed,
    /// Turning about `axis`, as a hinge or a wheel does.
    Revolute { axis: Vec3 },
    /// Sliding along `axis`.
    Prismatic { axis: Vec3 },
    /// All turning.
    Spherical,
    /// All that leaves the anchors within `length` of each other.
    Rope { length: f32 },
    /// Everything, against a force of `stiffness` for each unit away from `rest_length`, and `damping` for each of speed.
    Spring { rest_length: f32, stiffness: f32, damping: f32 },
}

/// Accelerates a joint by `stiffness` times its distance from one target, plus `damping` times that from the other.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::rapier::Motor")]
pub struct Motor {
    /// The angle or distance that it seeks.
    pub target_position: f32,
    /// The speed that it seeks. Unless this is zero, the bodies stay awake.
    pub target_velocity: f32,
    /// How hard it seeks the position.
    pub stiffness: f32,
    /// How hard it seeks the speed.
    pub damping: f32,
    /// The greatest force or torque.
    pub max_force: f32,
}

impl Motor {
    /// Seeks a speed, as an engine or a brake does.
    pub fn velocity(target_velocity: f32, damping: f32) -> Self {
        Self { target_velocity, damping, ..Self::default() }
    }

    /// Seeks a position, as steering or suspension does.
    pub fn position(target_position: f32, stiffness: f32, damping: f32) -> Self {
        Self { target_position, stiffness, damping, ..Self::default() }
    }
}

impl Default for Motor {
    fn default() -> Self {
        let max_force = f32::MAX;
        Self { target_position: 0.0, target_velocity: 0.0, stiffness: 0.0, damping: 0.0, max_force }
    }
}

impl Joint {
    /// A joint at the origins of two entities, which do not collide.
    pub fn new(kind: JointKind, body1: Entity, body2: Entity) -> Self {
        Self { kind, body1, body2, ..Self::default() }
    }

    /// The same, at a point of each.
    pub fn with_anchors(self, anchor1: Vec3, anchor2: Vec3) -> Self {
        Self { anchor1, anchor2, ..self }
    }

    /// The same, with [`limits`](Self::limits).
    pub fn with_limits(self, min: f32, max: f32) -> Self {
        Self { limits: Some([min, max]), ..self }
    }

    /// The same, with a [`motor`](Self::motor).
    pub fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }
}

impl Default for Joint {
    fn default() -> Self {
        Self {
            kind: JointKind::Fixed,
            body1: Entity::NULL,
            body2: Entity::NULL,
            anchor1: Vec3::ZERO,
            anchor2: Vec3::ZERO,
            rest: Rot3::IDENTITY,
            limits: None,
            motor: None,
            contacts_enabled: false,
        }
    }
}
