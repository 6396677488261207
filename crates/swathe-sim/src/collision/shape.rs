//! Shapes, and the component that gives an entity one.

use swathe::prelude::*;

use crate::error::require;
use crate::spatial::Transform;
use crate::{Pose, Result};

/// Nothing further from the origin along an axis is looked at.
const FURTHEST: f32 = 1e12;
/// As an item's `travel`: it has not been seen twice yet.
pub const NEW: u8 = u8::MAX;

/// A solid around an entity's own origin.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Solid")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Solid {
    /// A ball.
    Sphere { radius: f32 },
    /// All within `radius` of a line that reaches `half_length` each way along Y.
    Capsule { radius: f32, half_length: f32 },
    /// A box that reaches this far along each axis.
    Cuboid { half_size: Vec3 },
    /// All that is below Y = 0.
    Plane,
}

/// A [`Solid`] without its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SolidKind {
    Sphere,
    Capsule,
    Cuboid,
    Plane,
}

impl Solid {
    /// Which kind it is.
    #[inline(always)]
    pub fn kind(&self) -> SolidKind {
        match self {
            Self::Sphere { .. } => SolidKind::Sphere,
            Self::Capsule { .. } => SolidKind::Capsule,
            Self::Cuboid { .. } => SolidKind::Cuboid,
            Self::Plane => SolidKind::Plane,
        }
    }

    /// The same at a scale. A sphere stays round and takes the greatest, and a capsule takes the greater of X and Z across.
    #[inline(always)]
    pub fn scaled(self, scale: Vec3) -> Self {
        let scale = scale.abs();
        match self {
            _ if scale == Vec3::ONE => self,
            Self::Sphere { radius } => Self::Sphere { radius: radius * scale.max_element() },
            Self::Capsule { radius, half_length } => {
                let across = scale.x.max(scale.z);
                let half_length = (half_length * scale.y + radius * (scale.y - across)).max(0.0);
                Self::Capsule { radius: radius * across, half_length }
            }
            Self::Cuboid { half_size } => Self::Cuboid { half_size: half_size * scale },
            Self::Plane => self,
        }
    }

    /// That of its rounding.
    #[inline(always)]
    pub(super) fn radius(&self) -> f32 {
        match *self {
            Self::Sphere { radius } | Self::Capsule { radius, .. } => radius,
            _ => 0.0,
        }
    }

    /// From its middle to the nearest point of its surface.
    #[inline(always)]
    pub(super) fn thickness(&self) -> f32 {
        match *self {
            Self::Cuboid { half_size } => half_size.min_element(),
            _ => self.radius(),
        }
    }

    /// From its middle to the furthest point. A plane counts as a room's floor.
    #[inline(always)]
    pub(super) fn length(&self) -> f32 {
        match *self {
            Self::Sphere { radius } => radius,
            Self::Capsule { radius, half_length } => radius + half_length,
            Self::Cuboid { half_size } => half_size.length(),
            Self::Plane => 10.0,
        }
    }

    /// How far it reaches along each of the world's axes, if it is not a plane.
    #[inline(always)]
    pub(super) fn extent(&self, rotation: Rot3) -> Vec3 {
        match *self {
            Self::Sphere { radius } => Vec3::splat(radius),
            Self::Capsule { radius, half_length } => {
                (rotation * Vec3::Y).abs() * half_length + radius
            }
            Self::Cuboid { half_size: half } => {
                (rotation * Vec3::X).abs() * half.x
                    + (rotation * Vec3::Y).abs() * half.y
                    + (rotation * Vec3::Z).abs() * half.z
            }
            Self::Plane => Vec3::ZERO,
        }
    }

    #[inline(always)]
    pub(super) fn is_valid(&self) -> bool {
        let fits = |length: f32| (0.0..=1e9).contains(&length);
        match *self {
            Self::Sphere { radius } => fits(radius),
            Self::Capsule { radius, half_length } => fits(radius) & fits(half_length),
            Self::Cuboid { half_size } => fits(half_size.x) & fits(half_size.y) & fits(half_size.z),
            Self::Plane => true,
        }
    }

    #[cold]
    pub(super) fn check(&self) -> Result {
        require(self.is_valid(), "the solid", self, "of lengths from 0 to 1e9")
    }
}

/// Gives an entity a shape that others can touch. It is placed, turned and [scaled](Solid::scaled) by the entity's
/// `Transform`, or placed by its `Position`. Below a [`Body`](super::Body) it is a part of that. Otherwise only your systems move it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Collider")]
#[non_exhaustive]
pub struct Collider {
    /// Its shape.
    pub solid: Solid,
    /// A bit for each of the 16 layers that it is on. The default is the first alone.
    pub layers: u16,
    /// The layers that it touches, which are all by default. Two meet only if each touches a layer of the other.
    pub touches: u16,
    /// Whether bodies pass through it. It still has contacts and events, and rays pass through it too.
    pub trigger: bool,
    /// Whether it goes without events. A pair has none if both do.
    pub quiet: bool,
    /// The most force along a contact for each unit across it. A pair has the geometric mean.
    pub friction: f32,
    /// The share of the speed of an impact that is given back. A pair has the greater.
    pub restitution: f32,
}

impl Default for Collider {
    fn default() -> Self {
        Self::sphere(0.5)
    }
}

impl Collider {
    /// One with a friction of 0.5 and no restitution.
    pub const fn new(solid: Solid) -> Self {
        Self {
            solid,
            layers: 1,
            touches: u16::MAX,
            trigger: false,
            quiet: false,
            friction: 0.5,
            restitution: 0.0,
        }
    }

    /// A [`Solid::Sphere`].
    pub const fn sphere(radius: f32) -> Self {
        Self::new(Solid::Sphere { radius })
    }

    /// A [`Solid::Capsule`].
    pub const fn capsule(radius: f32, half_length: f32) -> Self {
        Self::new(Solid::Capsule { radius, half_length })
    }

    /// A [`Solid::Cuboid`].
    pub const fn cuboid(half_size: Vec3) -> Self {
        Self::new(Solid::Cuboid { half_size })
    }

    /// A [`Solid::Plane`].
    pub const fn plane() -> Self {
        Self::new(Solid::Plane)
    }

    /// The same on other layers, and touching others.
    #[must_use]
    pub const fn with_layers(self, layers: u16, touches: u16) -> Self {
        Self { layers, touches, ..self }
    }

    /// The same with another friction and restitution.
    #[must_use]
    pub const fn with_surface(self, friction: f32, restitution: f32) -> Self {
        Self { friction, restitution, ..self }
    }

    #[inline(always)]
    pub(super) fn is_valid(&self) -> bool {
        self.solid.is_valid()
            & (0.0..=1e6).contains(&self.friction)
            & (0.0..=1.0).contains(&self.restitution)
    }

    #[cold]
    pub(super) fn check(&self) -> Result {
        self.solid.check()?;
        require(
            (0.0..=1e6).contains(&self.friction),
            "the friction",
            self.friction,
            "from 0 to 1e6",
        )?;
        require(
            (0.0..=1.0).contains(&self.restitution),
            "the restitution",
            self.restitution,
            "from 0 to 1",
        )
    }

    /// The same as a trigger.
    #[must_use]
    pub const fn as_trigger(self) -> Self {
        Self { trigger: true, ..self }
    }

    /// The same without events.
    #[must_use]
    pub const fn as_quiet(self) -> Self {
        Self { quiet: true, ..self }
    }
}

/// A collider as it was when contacts were last looked for. It fills one cache line.
#[derive(Reflect, Clone, Copy, Debug)]
pub struct Item {
    pub entity: Entity,
    pub solid: Solid,
    pub pose: Pose,
    /// How far it may move in this tick. The solver is told of all that is so near.
    pub reach: f32,
    pub layers: u16,
    pub touches: u16,
    pub trigger: bool,
    pub quiet: bool,
    /// Whether its body has other parts.
    pub is_compound: bool,
    /// The exponent of how far it had moved since the run before, or `NEW`. For a body it is 0 in sleep, and else `NEW`.
    pub travel: u8,
}

impl Item {
    pub const NOWHERE: Self = Self {
        entity: Entity::NULL,
        solid: Solid::Plane,
        pose: Pose { position: Vec3::NAN, rotation: Rot3::IDENTITY },
        reach: 0.0,
        layers: 0,
        touches: 0,
        trigger: false,
        quiet: false,
        is_compound: false,
        travel: NEW,
    };

    /// The transform is in the world.
    #[inline(always)]
    pub fn new(entity: Entity, collider: &Collider, transform: &Transform) -> Self {
        let (&Collider { solid, layers, touches, trigger, quiet, .. }, scale) =
            (collider, transform.scale);
        let mut pose = Pose { position: transform.translation, rotation: transform.rotation };
        if solid == Solid::Plane && scale.y < 0.0 {
            pose.rotation *= Rot3::from_xyzw(1.0, 0.0, 0.0, 0.0);
        }
        let solid = if scale.is_finite() {
            solid.scaled(scale)
        } else {
            Solid::Sphere { radius: f32::INFINITY }
        };
        Self {
            entity,
            solid,
            pose,
            reach: 0.0,
            layers,
            touches,
            trigger,
            quiet,
            is_compound: false,
            travel: NEW,
        }
    }

    /// Whether its place and its size are numbers that can be worked with.
    #[inline(always)]
    pub fn is_somewhere(&self) -> bool {
        let Pose { position, rotation } = self.pose;
        position.abs().cmple(Vec3::splat(FURTHEST)).all()
            && rotation.dot(rotation) < 4.0
            && self.reach <= FURTHEST
            && self.solid.is_valid()
    }

    /// In a pair, the item of the lesser rank comes first.
    #[inline(always)]
    pub fn rank(&self) -> (SolidKind, Entity) {
        (self.solid.kind(), self.entity)
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        (self.layers & other.touches != 0) & (other.layers & self.touches != 0)
    }

    /// The least and the greatest corner of a box around it.
    #[inline(always)]
    pub fn bounds(&self) -> [Vec3; 2] {
        // The slack is more than rounding can take from a distance.
        let extent = (self.solid.extent(self.pose.rotation) + self.reach) * 1.000_01;
        [self.pose.position - extent, self.pose.position + extent]
    }
}
