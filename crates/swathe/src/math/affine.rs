//! An affine transform made of plain floats.

use std::ops::{Mul, MulAssign};

use glam::{Affine3, Affine3A, Mat4};

use super::{Rot3, Vec3};
use crate::Reflect;

/// A scale, rotation, shear and translation in space. It converts to and from glam's affine types
/// exactly, and `a * b` applies `b` first.
///
/// ```
/// use swathe::prelude::*;
///
/// let place = Affine::from_scale_rotation_translation(Vec3::splat(2.0), Rot3::IDENTITY, Vec3::Y);
/// assert_eq!(place.transform_point(Vec3::X), Vec3::new(2.0, 1.0, 0.0));
/// assert_eq!(place * place.inverse(), Affine::IDENTITY);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(name = "swathe::Affine")]
#[repr(C)]
pub struct Affine {
    /// What the X axis becomes.
    pub x_axis: Vec3,
    /// What the Y axis becomes.
    pub y_axis: Vec3,
    /// What the Z axis becomes.
    pub z_axis: Vec3,
    /// What the origin becomes.
    pub translation: Vec3,
}

#[crate::lanes]
impl Affine {
    /// Changes nothing.
    pub const IDENTITY: Self = Self::from_translation(Vec3::ZERO);

    /// Only moves.
    #[inline(always)]
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { x_axis: Vec3::X, y_axis: Vec3::Y, z_axis: Vec3::Z, translation }
    }

    /// Scales, then turns, then moves.
    #[inline(always)]
    pub fn from_scale_rotation_translation(scale: Vec3, rotation: Rot3, translation: Vec3) -> Self {
        let Rot3 { x, y, z, w } = rotation;
        let twice = Vec3::new(x, y, z) * 2.0;
        let (by_x, by_y, by_w, zz) = (twice * x, twice * y, twice * w, twice.z * z);
        Self {
            x_axis: Vec3::new(1.0 - (by_y.y + zz), by_x.y + by_w.z, by_x.z - by_w.y) * scale.x,
            y_axis: Vec3::new(by_x.y - by_w.z, 1.0 - (by_x.x + zz), by_y.z + by_w.x) * scale.y,
            z_axis: Vec3::new(by_x.z + by_w.y, by_y.z - by_w.x, 1.0 - (by_x.x + by_y.y)) * scale.z,
            translation,
        }
    }

    /// Applies all but the translation.
    #[inline(always)]
    pub fn transform_vector(&self, vector: Vec3) -> Vec3 {
        self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z
    }

    /// Applies the whole transform.
    #[inline(always)]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.transform_vector(point) + self.translation
    }

    /// The transform that undoes this one. It is not finite if this one flattens space.
    #[inline(always)]
    #[must_use]
    pub fn inverse(&self) -> Self {
        let Self { x_axis: x, y_axis: y, z_axis: z, translation } = *self;
        let scale = 1.0 / x.dot(y.cross(z));
        let (a, b, c) = (y.cross(z) * scale, z.cross(x) * scale, x.cross(y) * scale);
        Self {
            x_axis: Vec3::new(a.x, b.x, c.x),
            y_axis: Vec3::new(a.y, b.y, c.y),
            z_axis: Vec3::new(a.z, b.z, c.z),
            translation: -Vec3::new(a.dot(translation), b.dot(translation), c.dot(translation)),
        }
    }
}

impl Default for Affine {
    fn default() -> Self {
        Self::IDENTITY
    }
}

#[crate::lanes]
impl Mul for Affine {
    type Output = Self;

    #[inline(always)]
    fn mul(self, first: Self) -> Self {
        Self {
            x_axis: self.transform_vector(first.x_axis),
            y_axis: self.transform_vector(first.y_axis),
            z_axis: self.transform_vector(first.z_axis),
            translation: self.transform_point(first.translation),
        }
    }
}

#[crate::lanes]
impl MulAssign for Affine {
    #[inline(always)]
    fn mul_assign(&mut self, first: Self) {
        *self = *self * first;
    }
}

macro_rules! conversions {
    ($($glam:ident),+) => {$(
        impl From<$glam> for Affine {
            #[inline(always)]
            fn from(affine: $glam) -> Self {
                let [x_axis, y_axis, z_axis, translation] = affine.to_cols_array_2d().map(Vec3::from);
                Self { x_axis, y_axis, z_axis, translation }
            }
        }

        impl From<Affine> for $glam {
            #[inline(always)]
            fn from(Affine { x_axis, y_axis, z_axis, translation }: Affine) -> Self {
                Self::from_cols_array_2d(&[x_axis, y_axis, z_axis, translation].map(Vec3::into))
            }
        }
    )+};
}

conversions!(Affine3, Affine3A);

impl From<Affine> for Mat4 {
    #[inline(always)]
    fn from(affine: Affine) -> Self {
        Affine3A::from(affine).into()
    }
}
