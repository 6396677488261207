//! The sprites from back to front, as the vertex shader reads them.

use std::ops::Range;

use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::SpriteSheets;

#[derive(Pod, Zeroable, Clone, Copy)]
#[repr(C)]
pub struct Instance {
    /// X, Y and the angle.
    pub pose: Vec3,
    /// It is negative along an axis that is flipped.
    pub size: Vec2,
    /// The top left and the bottom right of the frame, as shares of the image.
    pub corners: [Vec2; 2],
    pub layer: f32,
    pub tint: u32,
    pub entity: [u32; 2],
}

#[derive(Clone, Default)]
pub struct Packed {
    pub instances: Vec<Instance>,
    /// Neighbours that share a sheet, and its number.
    pub runs: Vec<(u32, Range<usize>)>,
}

impl Packed {
    /// The topmost whose frame has a pixel at `point` that is not see-through, among the sheets that `is_seen` passes.
    pub fn at(
        &self,
        point: Vec2,
        (sheets, images): (&SpriteSheets, Option<&Assets<Image>>),
        is_seen: impl Fn(&super::SpriteSheet) -> bool,
    ) -> Option<swathe::Entity> {
        self.runs.iter().rev().find_map(|(number, run)| {
            let sheet = sheets.get(number).filter(|sheet| is_seen(sheet))?;
            let image = images.and_then(|images| images.get(&sheet.image));
            let top = self.instances[run.clone()]
                .iter()
                .rfind(|instance| instance.covers(point, image))?;
            swathe::Entity::from_bits(bytemuck::cast(top.entity))
        })
    }
}

impl Instance {
    /// Where the image's pixels cannot be read, the whole frame counts.
    fn covers(&self, point: Vec2, image: Option<&Image>) -> bool {
        /// As in Bevy's own picking.
        const LEAST_ALPHA: f32 = 0.1;
        let pose = self.pose;
        let offset = point - pose.truncate();
        if offset.length_squared() > 0.25 * self.size.length_squared() {
            return false;
        }
        let within = Vec2::from_angle(-pose.z).rotate(offset) / self.size;
        let [top_left, bottom_right] = self.corners;
        let uv = top_left + (bottom_right - top_left) * Vec2::new(0.5 + within.x, 0.5 - within.y);
        let colour = image.and_then(|image| {
            let pixel = (uv * image.size_f32()).as_uvec2();
            image.get_color_at(pixel.x, pixel.y).ok()
        });
        within.abs().cmplt(Vec2::splat(0.5)).all()
            && colour.map_or(1.0, |colour| colour.alpha()) * (self.tint & 0xff) as f32
                > 255.0 * LEAST_ALPHA
    }
}
