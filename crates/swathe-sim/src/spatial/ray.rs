//! Half-lines.

use swathe::prelude::*;

/// A half-line.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Ray")]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Its length is 1.
    pub direction: Vec3,
}

#[swathe::lanes]
impl Ray {
    /// The point at a distance along it.
    #[inline(always)]
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Where it meets the level plane at a height, if it does.
    pub fn at_height(&self, height: f32) -> Option<Vec3> {
        let distance = (height - self.origin.y) / self.direction.y;
        (0.0..f32::INFINITY).contains(&distance).then(|| self.at(distance).with_y(height))
    }
}
