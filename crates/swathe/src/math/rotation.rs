//! A quaternion made of plain floats.

use std::ops::{Mul, MulAssign};

use glam::Quat;

use super::{Vec3, sin_cos};
use crate::Reflect;

/// A rotation in space, as a unit quaternion. It converts to and from `glam::Quat` exactly, and
/// follows the same conventions: right-handed, and `a * b` turns by `b` first.
///
/// ```
/// use swathe::prelude::*;
///
/// let quarter = Rot3::from_axis_angle(Vec3::Z, std::f32::consts::FRAC_PI_2);
/// assert!((quarter * Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
/// assert_eq!(Rot3::from(swathe::math::glam::Quat::from(quarter)), quarter);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(name = "swathe::Rot3")]
#[repr(C)]
#[allow(missing_docs, reason = "the parts of a quaternion")]
#[doc(alias("quaternion"))]
pub struct Rot3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

#[crate::lanes]
impl Rot3 {
    /// No rotation.
    pub const IDENTITY: Self = Self::from_xyzw(0.0, 0.0, 0.0, 1.0);

    /// From the four parts, which should have unit length.
    #[inline(always)]
    pub const fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }

    #[inline(always)]
    fn from_parts(vector: Vec3, w: f32) -> Self {
        Self::from_xyzw(vector.x, vector.y, vector.z, w)
    }

    #[inline(always)]
    fn vector(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }

    /// A turn of `angle` radians about `axis`, which has unit length.
    #[inline(always)]
    pub fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        let (sin, cos) = sin_cos(angle * 0.5);
        Self::from_parts(axis * sin, cos)
    }

    /// The shortest turn that takes the direction `from` to `to`. Both have unit length.
    #[inline(always)]
    pub fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
        // Half a turn about the bisector and half a turn about `from`. Opposite directions have no
        // bisector, and any direction at right angles serves.
        let sum = from + to;
        let across = sum - from * sum.dot(from);
        let opposite = sum.length_squared() < 1e-10;
        let axis = if opposite { from.any_orthonormal_vector() } else { from.cross(across) };
        Self::from_parts(axis, if opposite { 0.0 } else { 0.5 * sum.length_squared() }).normalize()
    }

    /// The opposite turn.
    #[inline(always)]
    #[must_use]
    pub fn inverse(self) -> Self {
        Self::from_parts(-self.vector(), self.w)
    }

    /// The cosine of half the angle between two rotations, up to its sign.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        self.vector().dot(other.vector()) + self.w * other.w
    }

    /// Back at unit length, which many multiplications drift away from.
    #[inline(always)]
    #[must_use]
    pub fn normalize(self) -> Self {
        let scale = 1.0 / self.dot(self).sqrt();
        Self::from_parts(self.vector() * scale, self.w * scale)
    }

    /// Part of the short way to `end`: `self` at 0 and `end` at 1. Its speed is not quite even.
    #[inline(always)]
    #[must_use]
    pub fn lerp(self, end: Self, t: f32) -> Self {
        let (stay, go) = (1.0 - t, if self.dot(end) < 0.0 { -t } else { t });
        Self::from_parts(self.vector() * stay + end.vector() * go, self.w * stay + end.w * go)
            .normalize()
    }
}

impl Default for Rot3 {
    fn default() -> Self {
        Self::IDENTITY
    }
}

#[crate::lanes]
impl Mul for Rot3 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, b: Self) -> Self {
        let a = self;
        Self {
            x: (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
            y: (a.w * b.y - a.x * b.z) + (a.y * b.w + a.z * b.x),
            z: (a.w * b.z + a.x * b.y) + (a.z * b.w - a.y * b.x),
            w: (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z),
        }
    }
}

#[crate::lanes]
impl MulAssign for Rot3 {
    #[inline(always)]
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

#[crate::lanes]
impl Mul<Vec3> for Rot3 {
    type Output = Vec3;

    #[inline(always)]
    fn mul(self, point: Vec3) -> Vec3 {
        let twice = self.vector().cross(point) * 2.0;
        point + twice * self.w + self.vector().cross(twice)
    }
}

#[crate::lanes]
impl From<Quat> for Rot3 {
    #[inline(always)]
    fn from(quat: Quat) -> Self {
        Self::from_xyzw(quat.x, quat.y, quat.z, quat.w)
    }
}

#[crate::lanes]
impl From<Rot3> for Quat {
    #[inline(always)]
    fn from(Rot3 { x, y, z, w }: Rot3) -> Self {
        Self::from_xyzw(x, y, z, w)
    }
}
