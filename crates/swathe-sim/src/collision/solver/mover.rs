//! A body as the solver has it for one tick: its speeds, and its mass as that is spread over its parts.

use std::f32::consts::PI;

use glam::Mat3;
use swathe::prelude::*;

use super::rows::{FIXED, InverseMass, State, Twist};
use super::{NEAR, Step, mix};
use crate::Pose;
use crate::collision::shape::{Item, NEW};
use crate::collision::{Body, Collider, Solid};

/// What is read of every body, in the order of the tree, is in its first cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Mover {
    pub entity: Entity,
    pub surface: [f32; 2],
    pub still: f32,
    /// Its number among those that are awake, or `FIXED`.
    pub state: u32,
    pub speed: Twist,
    /// Its centre of mass.
    pub position: Vec3,
    /// The number of its contacts with other bodies.
    pub neighbours: u16,
    pub touching: bool,
    /// Whether its own velocity is relative to what it stands on, whose velocity is `ground`.
    pub walks: bool,
    pub ground: Vec3,
    pub inverse_mass: InverseMass,
    /// At least the inverse of its least moment of inertia.
    pub nimblest: f32,
    pub radius: f32,
    /// From its centre to its furthest point.
    pub length: f32,
    /// A hash of what decides its balance, besides its place.
    pub key: u32,
}

/// The volume of a solid, and for a mass of 1 its moments of inertia about its own axes.
#[inline(always)]
fn spread(solid: Solid) -> (f32, Vec3) {
    let (radius, half) = match solid {
        Solid::Sphere { radius } => (radius.max(1e-6), 0.0),
        Solid::Capsule { radius, half_length } => (radius.max(1e-6), half_length),
        Solid::Cuboid { half_size } => {
            let squares = half_size * half_size;
            return (8.0 * half_size.element_product(), (squares.element_sum() - squares) / 3.0);
        }
        Solid::Plane => return (0.0, Vec3::ZERO),
    };
    let (tube, squared) = (half / (half + radius * (2.0 / 3.0)), radius * radius);
    let along = squared * (0.5 * tube + 0.4 * (1.0 - tube));
    let across = tube * (squared * 0.25 + half * half / 3.0)
        + (1.0 - tube) * (squared * 0.4 + half * half + 0.75 * half * radius);
    (2.0 * PI * squared * (half + radius * (2.0 / 3.0)), Vec3::new(across, along, across))
}

#[inline]
fn outer(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// How a mass of 1 is spread.
struct Balance {
    centre: Vec3,
    inverse_inertia: Mat3,
    nimblest: f32,
    volume: f32,
}

impl Balance {
    /// Over a sphere or a capsule.
    #[inline(always)]
    fn of_one(own: &Item) -> Self {
        let (volume, moments) = spread(own.solid);
        let (along, across) = (1.0 / moments.y, 1.0 / moments.x);
        let inverse_inertia =
            Mat3::IDENTITY * across + outer(own.pose.rotation * Vec3::Y) * (along - across);
        Self { centre: own.pose.position, inverse_inertia, nimblest: along.max(across), volume }
    }

    /// Evenly over all that are not triggers, if they have any volume.
    fn of_all(parts: &[Item]) -> Option<Self> {
        let solid = || {
            parts.iter().filter(|part| !part.trigger).map(|part| (part.pose, spread(part.solid)))
        };
        let (origin, volume) = (parts[0].pose.position, solid().map(|part| part.1.0).sum::<f32>());
        let offset: Vec3 =
            solid().map(|(pose, (own, _))| (pose.position - origin) * (own / volume)).sum();
        let inertia = solid().fold(Mat3::ZERO, |sum, (pose, (own, moments))| {
            let arm = pose.position - origin - offset;
            let about_itself =
                (0..3).map(|axis| outer(pose.rotation * Vec3::AXES[axis]) * moments[axis]);
            sum + (about_itself.sum::<Mat3>() + Mat3::IDENTITY * arm.length_squared() - outer(arm))
                * (own / volume)
        });
        let trace = |matrix: Mat3| matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z;
        // Scaling keeps the determinant in range, and the least moment above what rounding leaves.
        let scale = 1.0 / trace(inertia);
        let usable = volume > 0.0 && scale.is_finite() && scale > 0.0;
        let inverse_inertia =
            usable.then(|| (inertia * scale + Mat3::IDENTITY * 1e-4).inverse() * scale)?;
        Some(Self {
            centre: origin + offset,
            inverse_inertia,
            nimblest: trace(inverse_inertia),
            volume,
        })
    }
}

impl Mover {
    /// The first of the `parts` is its own collider. Each is given its reach.
    #[inline(always)]
    pub fn new(
        parts: &mut [Item],
        collider: &Collider,
        body: &Body,
        walks: bool,
        step: Step,
    ) -> Self {
        let Step { physics, dt } = step;
        let Balance { centre, inverse_inertia, nimblest, volume } = (parts.len() > 1)
            .then(|| Balance::of_all(parts))
            .flatten()
            .unwrap_or_else(|| Balance::of_one(&parts[0]));
        let is_compound = parts.len() > 1;
        let off_centre =
            |part: &Item| if is_compound { part.pose.position.distance(centre) } else { 0.0 };
        let (mut radius, mut length) = (1e-6f32, 1e-6f32);
        for part in
            parts.iter().filter(|part| part.solid != Solid::Plane && !(part.trigger && is_compound))
        {
            radius = radius.max(part.solid.thickness());
            length = length.max(off_centre(part) + part.solid.length());
        }
        let (linear, spin) = (1.0 / body.mass, if body.upright { Vec3::ZERO } else { body.spin });
        let turning = if body.upright { 0.0 } else { linear };
        let ground = if walks && body.ground.is_finite() { body.ground } else { Vec3::ZERO };
        let speed = Twist {
            linear: (body.velocity + ground).clamp_length_max(physics.max_speed),
            angular: spin.clamp_length_max(physics.max_speed / radius),
        };
        let (going, spinning) = (speed.linear.length(), speed.angular.length());
        for part in &mut *parts {
            let arm = off_centre(part) + (part.solid.length() - part.solid.radius());
            part.reach = (going + physics.gravity.length() * dt) * dt
                + arm.min(spinning * arm * dt)
                + NEAR * radius;
            part.travel = if body.is_asleep() { 0 } else { NEW };
        }
        let disturbed = body.is_asleep() && (body.velocity != Vec3::ZERO || spin != Vec3::ZERO);
        let fast = going + spinning * length >= physics.sleep_speed * gentleness(radius);
        Self {
            entity: parts[0].entity,
            position: centre,
            speed,
            inverse_mass: InverseMass::new(linear, inverse_inertia * turning),
            nimblest: nimblest * turning,
            surface: [collider.friction, collider.restitution],
            radius,
            length,
            still: if disturbed || fast { 0.0 } else { body.still },
            // Rounding makes the volume of a part differ a little as its body turns.
            key: [linear.to_bits(), turning.to_bits(), volume.to_bits() >> 12]
                .into_iter()
                .fold(0, mix),
            state: FIXED,
            neighbours: 0,
            touching: false,
            walks,
            ground,
        }
    }

    #[inline(always)]
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.speed.linear + self.speed.angular.cross(point - self.position)
    }

    /// Where something that is fixed to it ends up.
    #[inline(always)]
    pub fn carry(&self, State { moved, .. }: &State, pose: Pose) -> Pose {
        let Some(axis) = moved.angular.try_normalize() else {
            return Pose { position: pose.position + moved.linear, ..pose };
        };
        let (turn, arm) =
            (Rot3::from_axis_angle(axis, moved.angular.length()), pose.position - self.position);
        Pose {
            position: pose.position + (moved.linear + (turn * arm - arm)),
            rotation: (turn * pose.rotation).normalize(),
        }
    }
}

/// What the speeds in `Physics` are multiplied by for a body of this radius. Falling by its own size, a body gets a speed
/// that goes with the root of that size.
#[inline(always)]
pub fn gentleness(radius: f32) -> f32 {
    (2.0 * radius).min(1.0).sqrt()
}
