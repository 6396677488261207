//! What surrounds the models.

use swathe::prelude::*;

use crate::Color;

/// The light, the sky and the ground, as a transient resource.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Scenery", transient)]
#[non_exhaustive]
pub struct Scenery {
    /// The direction towards the sun.
    pub sun: Vec3,
    /// Its colour.
    pub sunlight: Color,
    /// Whether lit models cast shadows, on each other and on the ground. They fade out far from what the camera looks at.
    pub shadows: bool,
    /// The light from all around, which is weaker from below.
    pub ambient: Color,
    /// The sky's colour overhead.
    pub sky: Color,
    /// Its colour at the horizon and below, which far things fade to.
    pub horizon: Color,
    /// How fast they fade, over one of the camera's distances. At 0 they do not.
    pub haze: f32,
    /// The height of the ground, if there is one. It is not seen from below.
    pub ground: Option<f32>,
    /// Its colour. It has a grid, at powers of ten.
    pub ground_color: Color,
}

impl Scenery {
    pub(crate) fn to_sun(self) -> Vec3 {
        self.sun.normalize_or(Vec3::Y)
    }
}

impl Default for Scenery {
    /// Dusk, over a ground at 0.
    fn default() -> Self {
        Self {
            sun: Vec3::new(-0.45, 0.8, 0.4),
            sunlight: Color::hex(0xe6dcc8),
            shadows: true,
            ambient: Color::hex(0x8c96aa),
            sky: Color::hex(0x0d1526),
            horizon: Color::hex(0x34435e),
            haze: 0.15,
            ground: Some(0.0),
            ground_color: Color::hex(0x2b323c),
        }
    }
}
