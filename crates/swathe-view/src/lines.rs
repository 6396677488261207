//! Lines for debugging.

use bytemuck::{Pod, Zeroable};
use swathe::prelude::*;

use crate::Color;

#[derive(Pod, Zeroable, Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Segment([[f32; 3]; 2], Color);

/// Lines to draw, as a transient resource. Those from a tick's systems last until the next tick, and those from a
/// frame's for that frame. Past a million, more are dropped.
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Lines", transient)]
pub struct Lines {
    pub(crate) segments: Vec<Segment>,
}

impl Lines {
    /// A straight line.
    pub fn line(&mut self, from: Vec3, to: Vec3, color: Color) {
        if self.segments.len() < 1_000_000 {
            self.segments.push(Segment([from.into(), to.into()], color));
        }
    }

    /// Lines from each point to the next.
    pub fn path(&mut self, points: impl IntoIterator<Item = Vec3>, color: Color) {
        points.into_iter().reduce(|from, to| {
            self.line(from, to, color);
            to
        });
    }

    /// A circle around an axis.
    pub fn circle(&mut self, centre: Vec3, axis: Vec3, radius: f32, color: Color) {
        let (right, up) = axis.normalize_or(Vec3::Y).any_orthonormal_pair();
        let turns = (0..=32)
            .map(|step| Vec2::from_angle(step as f32 * (std::f32::consts::TAU / 32.0)) * radius);
        self.path(turns.map(|turn| centre + right * turn.x + up * turn.y), color);
    }

    /// The edges of a box.
    pub fn cuboid(&mut self, min: Vec3, max: Vec3, color: Color) {
        let corner = |bits: usize| {
            Vec3::from(std::array::from_fn(|axis| [min, max][bits >> axis & 1][axis]))
        };
        for (bits, axis) in (0..8)
            .flat_map(|bits| [1, 2, 4].map(|axis| (bits, axis)))
            .filter(|(bits, axis)| bits & axis == 0)
        {
            self.line(corner(bits), corner(bits | axis), color);
        }
    }
}
