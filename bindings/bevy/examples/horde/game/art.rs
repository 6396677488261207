//! Draws the atlas and the ground, pixel by pixel.

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::prelude::{Image, TextureAtlasLayout, UVec2};
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_swathe::AtlasSprite;
use swathe::prelude::{IVec2, Random, Vec2};
use swathe_sim::path::Map;

/// The pixels across a frame.
pub const SIDE: u32 = 16;
/// The frames of a walk. Each kind of enemy has a row of them, and then comes the hero's.
pub const FRAMES: u32 = 4;
pub const HERO: u32 = 5 * FRAMES;
pub const BULLET: u32 = 6 * FRAMES;
pub const GEM: u32 = BULLET + 1;
pub const HEART: u32 = BULLET + 2;
const ROWS: u32 = 7;
/// How far the camera is zoomed out at first.
pub const METRES_PER_PIXEL: f32 = 1.0 / 16.0;

#[swathe::lanes]
pub fn sprite(frame: u32, size: f32, layer: f32) -> AtlasSprite {
    AtlasSprite { scale: Vec2::splat(size / SIDE as f32), layer, ..AtlasSprite::new(0, frame) }
}

fn image(size: UVec2, pixel: impl Fn(u32, u32) -> Option<u32>) -> Image {
    let pixels = (0..size.x * size.y).map(|number| pixel(number % size.x, number / size.x));
    let bytes = pixels.flat_map(|rgb| rgb.map_or(0, |rgb| rgb << 8 | 0xff).to_be_bytes()).collect();
    let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let image = Image::new(
        extent,
        TextureDimension::D2,
        bytes,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    );
    Image { sampler: ImageSampler::nearest(), ..image }
}

/// The colour of a frame at a point, in pixels from its middle with Y up. All face right.
fn paint(frame: u32, point: Vec2) -> Option<u32> {
    let oval = |x: f32, y: f32, wide: f32, tall: f32| {
        ((point - Vec2::new(x, y)) / Vec2::new(wide, tall)).length() <= 1.0
    };
    let eyes =
        |y: f32, size: f32| oval(-0.5, y, size, size * 1.4) || oval(2.5, y, size, size * 1.4);
    let sway = [0.0, 1.0, 0.0, -1.0][(frame % FRAMES) as usize];
    let legs = oval(-2.0 + sway, -4.5, 1.3, 2.0) || oval(2.0 - sway, -4.5, 1.3, 2.0);
    let horns = oval(-4.0, 4.5, 1.0, 2.2) || oval(4.0, 4.5, 1.0, 2.2);
    let wings = oval(-4.0, 1.5 * sway, 2.8, 1.6) || oval(4.0, 1.5 * sway, 2.8, 1.6);
    let layers: &[(bool, u32)] = match (frame / FRAMES, frame) {
        (0, _) => &[
            (eyes(-0.5, 0.8), 0x10301a),
            (oval(-2.5, 0.5, 1.2, 1.0), 0xc8ffb8),
            (oval(0.0, -2.0, 5.5 + sway * 0.6, 4.2 - sway * 0.6), 0x58c860),
        ],
        (1, _) => {
            &[(eyes(0.5, 0.7), 0xffe060), (oval(0.5, 0.0, 3.0, 3.2), 0x9860e0), (wings, 0x6838a8)]
        }
        (2, _) => &[
            (eyes(2.5, 0.9), 0x301828),
            (oval(0.5, 2.5, 4.2, 3.6), 0xf0e8d8),
            (oval(0.0, -1.5, 2.5, 2.5) || legs, 0xb8b0a0),
        ],
        (3, _) => &[
            (eyes(1.5, 0.8), 0xfff0a0),
            (oval(0.0, 0.0, 5.5, 4.5), 0xd87830),
            (horns, 0xf0e8d8),
            (legs, 0x904820),
        ],
        (4, _) => &[
            (eyes(1.5, 0.9), 0xffff60),
            (oval(1.0, -2.0, 3.0, 0.8), 0x300810),
            (oval(0.0, 0.0, 6.0, 4.8), 0xd02848),
            (horns, 0xffd040),
            (legs, 0x801830),
        ],
        (5, _) => &[
            (eyes(2.5, 0.6), 0x102040),
            (oval(0.0, 5.0, 3.6, 1.6), 0xffd040),
            (oval(0.5, 2.8, 3.2, 2.6), 0xffd8b0),
            (oval(0.0, -1.5, 3.8, 3.0), 0x38a0ff),
            (legs, 0x2050a0),
        ],
        (_, BULLET) => {
            &[(oval(2.0, 0.0, 3.5, 1.0), 0xffffff), (oval(0.0, 0.0, 6.5, 1.8), 0xffd848)]
        }
        (_, GEM) => &[
            (oval(-0.5, 1.5, 1.2, 1.2), 0xffffff),
            (point.x.abs() * 1.3 + point.y.abs() < 5.5, 0x40e8f0),
        ],
        (_, HEART) => &[(
            oval(-2.2, 1.5, 2.8, 2.8)
                || oval(2.2, 1.5, 2.8, 2.8)
                || (point.y < 1.0 && point.x.abs() - point.y < 5.0),
            0xff4868,
        )],
        _ => &[],
    };
    layers.iter().find(|layer| layer.0).map(|layer| layer.1)
}

pub fn atlas() -> (Image, TextureAtlasLayout) {
    let image = image(UVec2::new(FRAMES, ROWS) * SIDE, |x, y| {
        let (frame, point) = (
            y / SIDE * FRAMES + x / SIDE,
            Vec2::new((x % SIDE) as f32 - 7.5, 7.5 - (y % SIDE) as f32),
        );
        let is_outline = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .iter()
            .any(|&side| paint(frame, point + side).is_some());
        paint(frame, point).or(is_outline.then_some(0x14101c))
    });
    (image, TextureAtlasLayout::from_grid(UVec2::splat(SIDE), FRAMES, ROWS, None, None))
}

/// The whole map, with flagstones and brick walls.
pub fn ground(map: &Map) -> Image {
    const PIXELS: u32 = 8;
    let size = UVec2::new(map.width(), map.height()) * PIXELS;
    image(size, |x, down| {
        let y = size.y - 1 - down;
        let cell = UVec2::new(x / PIXELS, y / PIXELS).as_ivec2();
        let is_wall = |cell: IVec2| map.cost(cell) == Map::WALL;
        let noise = |x: u32, y: u32, most: u32| {
            Random::new(u64::from(x) << 32 | u64::from(y)).below(most) * 0x010101
        };
        let is_mortar = y.is_multiple_of(2) && (x + y).is_multiple_of(4);
        Some(match (is_wall(cell), y % PIXELS) {
            (true, 0..3) if !is_wall(cell - IVec2::Y) => 0x484058 - u32::from(is_mortar) * 0x101010,
            (true, _) => 0x787088 + noise(x / 2, y / 2, 16),
            (false, 6..) if is_wall(cell + IVec2::Y) => 0x181c24,
            (false, _) => 0x222a32 + noise(x / PIXELS, y / PIXELS, 7) + noise(x, y, 4),
        })
    })
}
