//! Where an entity is, for systems that take either way of saying so.

use swathe::prelude::*;
use swathe::query::QueryData;

use crate::motion::Position;
use crate::transform::{GlobalTransform, Transform};

/// A place and a rotation in the world.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(name = "swathe::Pose")]
pub struct Pose {
    /// The place.
    pub position: Vec3,
    /// The rotation. Its length is 1.
    pub rotation: Rot3,
}

impl From<Vec3> for Pose {
    #[inline(always)]
    fn from(position: Vec3) -> Self {
        Self { position, rotation: Rot3::IDENTITY }
    }
}

pub type Placed = (
    Option<&'static Transform>,
    Option<(&'static GlobalTransform, &'static ChildOf)>,
    Option<&'static Position>,
);

/// By a child's global transform, or else by the transform, the position or the origin. Scale plays no part.
#[inline(always)]
pub fn pose(placed: <Placed as QueryData>::Arg<'_>) -> Pose {
    match placed {
        (_, Some((global, _)), _) => unscaled(global.affine()),
        (Some(transform), ..) => {
            Pose { position: transform.translation, rotation: transform.rotation }
        }
        (.., position) => position.map_or(Vec3::ZERO, |position| position.0).into(),
    }
}

#[inline(never)]
fn unscaled(matrix: Affine) -> Pose {
    let Transform { translation, rotation, .. } = Transform::from_affine(matrix);
    Pose { position: translation, rotation }
}
