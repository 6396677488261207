//! The levels of a texture.
//!
//! Pixels are averaged as light, and weighted by their opacity. Otherwise the colour of those that cannot be seen, which
//! is usually black, would show as a fringe. The device's own filter has to do the same, so each level is premultiplied.

use std::sync::LazyLock;

use crate::Picture;

/// Premultiplied sRGB pixels.
pub struct Level {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 4]>,
}

fn decode(encoded: f32) -> f32 {
    if encoded < 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

static LIGHT: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| decode(byte as f32 / 255.0)));
/// The light at which each byte gives way to the next.
static STEPS: LazyLock<[f32; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| decode((byte as f32 + 0.5) / 255.0)));

fn light([red, green, blue, alpha]: [u8; 4]) -> [f32; 4] {
    let [red, green, blue] = [red, green, blue].map(|byte| LIGHT[usize::from(byte)]);
    [red, green, blue, f32::from(alpha) / 255.0]
}

fn pixel([red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
    let [red, green, blue] =
        [red, green, blue].map(|light| STEPS.partition_point(|&step| step < light) as u8);
    [red, green, blue, (alpha * 255.0).round() as u8]
}

/// Every level, from the picture itself down to one pixel. With `opaque`, the picture's opacity is ignored.
pub fn levels(picture: &Picture, opaque: bool) -> impl Iterator<Item = Level> {
    let premultiplied = picture.rgba().as_chunks().0.iter().map(|&straight| match straight {
        [red, green, blue, alpha] if opaque || alpha == u8::MAX => [red, green, blue, u8::MAX],
        _ => {
            let [red, green, blue, alpha] = light(straight);
            pixel([red * alpha, green * alpha, blue * alpha, alpha])
        }
    });
    std::iter::successors(
        Some(Level { size: picture.size(), pixels: premultiplied.collect() }),
        halve,
    )
}

fn halve(Level { size, pixels }: &Level) -> Option<Level> {
    let half = size.map(|side| (side / 2).max(1));
    let span =
        |at: u32, axis: usize| at * size[axis] / half[axis]..(at + 1) * size[axis] / half[axis];
    let mean = |x, y| {
        let (mut sum, count) = ([0.0; 4], span(x, 0).len() * span(y, 1).len());
        for at in span(y, 1).flat_map(|row| span(x, 0).map(move |column| row * size[0] + column)) {
            sum.iter_mut().zip(light(pixels[at as usize])).for_each(|(sum, part)| *sum += part);
        }
        pixel(sum.map(|sum| sum / count as f32))
    };
    let all = (0..half[1]).flat_map(|y| (0..half[0]).map(move |x| mean(x, y)));
    (pixels.len() > 1).then(|| Level { size: half, pixels: all.collect() })
}
