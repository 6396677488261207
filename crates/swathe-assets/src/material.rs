//! How a surface looks.

use std::sync::Arc;

use swathe::prelude::*;

use crate::{Color, Picture};

/// How a surface covers what is behind it.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(name = "swathe::Blend")]
#[non_exhaustive]
pub enum Blend {
    /// Wholly.
    #[default]
    Opaque,
    /// By its opacity, in four steps. That needs no sorting.
    Coverage,
    /// Not at all: it adds its light.
    Additive,
}

/// What a texture shows beyond its edges.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(name = "swathe::Wrap")]
pub enum Wrap {
    /// Itself again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The pixels of its edge.
    Clamp,
}

/// How a surface looks, from both sides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The texture and each model's tint are multiplied by it.
    pub color: Color,
    /// The picture that is laid over the surface.
    pub texture: Option<Arc<Picture>>,
    /// Across the texture, and down it.
    pub wrap: [Wrap; 2],
    /// Whether the texture's pixels stay sharp squares from close up.
    pub pixelated: bool,
    /// Whether the light shades it.
    pub lit: bool,
    /// How it covers what is behind it.
    pub blend: Blend,
    /// With [`Blend::Coverage`], the opacity from which on the surface is solid, and below which it is not there.
    pub cutoff: Option<f32>,
    /// Whether the mesh's Z axis is turned to the camera, in place of the model's rotation.
    pub billboard: bool,
}

impl Material {
    /// The number of a white, lit material.
    pub const PLAIN: u32 = 0;
    /// The number of one that shows a model's tint exactly.
    pub const UNLIT: u32 = 1;
    /// The number of a soft, additive billboard, for [`Shape::Square`](crate::Shape::Square).
    pub const GLOW: u32 = 2;

    /// A lit, opaque colour.
    pub fn colored(color: Color) -> Self {
        Self {
            color,
            texture: None,
            wrap: [Wrap::Repeat; 2],
            cutoff: None,
            pixelated: false,
            lit: true,
            blend: Blend::Opaque,
            billboard: false,
        }
    }

    /// A lit, opaque texture.
    pub fn textured(texture: impl Into<Arc<Picture>>) -> Self {
        Self { texture: Some(texture.into()), ..Self::colored(Color::WHITE) }
    }
}

pub fn built_in() -> [Material; 3] {
    let plain = Material::colored(Color::WHITE);
    let spot = Picture::from_fn([32; 2], |x, y| {
        let inside = (1.0 - (x as f32 - 15.5).hypot(y as f32 - 15.5) / 15.5).max(0.0);
        Color::new(1.0, 1.0, 1.0, inside * inside * (3.0 - 2.0 * inside))
    });
    let unlit = Material { lit: false, ..plain.clone() };
    let glow = Material {
        texture: spot.ok().map(Arc::new),
        blend: Blend::Additive,
        billboard: true,
        ..unlit.clone()
    };
    [plain, unlit, glow]
}
