//! What a Swathe entity looks like in a flat game.

use swathe::prelude::*;
use swathe_sim::visibility::Color;

/// Draws a Swathe entity as one frame of a [`SpriteSheet`](crate::SpriteSheet), centred on its place. Kernels can write every field.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::AtlasSprite")]
pub struct AtlasSprite {
    /// The number of its sheet in [`SpriteSheets`](crate::SpriteSheets).
    pub sheet: u32,
    /// The number of its frame in that sheet's layout.
    pub frame: u32,
    /// Its Z in Bevy. It covers what has less, ours or Bevy's. Among equals, the order stays the same from frame to frame.
    pub layer: f32,
    /// The size of one of its pixels in the world.
    pub scale: Vec2,
    /// The radians by which it is turned anticlockwise, besides any turn of its `Transform`.
    pub angle: f32,
    /// What its colours are multiplied by.
    pub tint: Color,
    /// Whether left and right are swapped.
    pub flip_x: bool,
    /// Whether top and bottom are swapped.
    pub flip_y: bool,
    /// Whether it is drawn between its last two ticks. Clear it for the tick of a teleport.
    pub smooth: bool,
}

#[swathe::lanes]
impl AtlasSprite {
    /// A frame of a sheet as it is, on layer 0.
    pub const fn new(sheet: u32, frame: u32) -> Self {
        Self {
            sheet,
            frame,
            layer: 0.0,
            scale: Vec2::ONE,
            angle: 0.0,
            tint: Color::WHITE,
            flip_x: false,
            flip_y: false,
            smooth: true,
        }
    }
}

impl Default for AtlasSprite {
    fn default() -> Self {
        Self::new(0, 0)
    }
}
