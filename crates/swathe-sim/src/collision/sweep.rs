//! Solids on their way from one pose to another: what they cover, and when two first touch.

use swathe::prelude::*;

use super::narrow_phase::{Touch, touches};
use super::shape::{Item, Solid};
use crate::Pose;

const STEPS: usize = 48;

/// A solid's move in one tick.
#[derive(Clone, Copy)]
pub struct Motion {
    pub solid: Solid,
    pub from: Pose,
    pub to: Pose,
}

impl Motion {
    #[inline]
    fn shift(&self) -> Vec3 {
        self.to.position - self.from.position
    }

    /// About the radians that it turns by.
    #[inline]
    fn angle(&self) -> f32 {
        let [from, to] = [self.from, self.to].map(|pose| pose.rotation);
        let Rot3 { x, y, z, .. } = to * from.inverse();
        2.0 * Vec3::new(x, y, z).length()
    }

    /// About how far any point of it goes.
    #[inline]
    pub fn travel(&self) -> f32 {
        self.shift().length() + self.angle() * self.solid.length()
    }

    /// The most that turning brings its surface nearer to anything.
    #[inline]
    fn swing(&self) -> f32 {
        let arm = match self.solid {
            Solid::Sphere { .. } => 0.0,
            Solid::Capsule { half_length, .. } => half_length,
            solid => solid.length(),
        };
        2.0 * self.angle() * arm
    }

    /// Whether it goes so far that it could pass right through something.
    #[inline]
    pub fn is_fast(&self) -> bool {
        self.shift().length() + 0.5 * self.swing() > 0.5 * self.solid.thickness()
    }

    /// How far a point that is fixed to it goes.
    pub fn carries(&self, point: Vec3) -> Vec3 {
        let arm = point - self.from.position;
        match self.from.rotation == self.to.rotation {
            true => self.shift(),
            false => self.shift() + (self.to.rotation * (self.from.rotation.inverse() * arm) - arm),
        }
    }

    /// The least and the greatest corner of a box around all of its way.
    pub fn bounds(&self) -> [Vec3; 2] {
        let extent = match self.solid {
            Solid::Plane => Vec3::INFINITY,
            solid => {
                (solid.extent(self.from.rotation) + self.swing().min(solid.length())) * 1.000_01
            }
        };
        let (from, to) = (self.from.position, self.to.position);
        [from.min(to) - extent, from.max(to) + extent]
    }

    fn at(&self, time: f32) -> Pose {
        let rotation = self.from.rotation.lerp(self.to.rotation, time);
        Pose { position: self.from.position + self.shift() * time, rotation }
    }
}

/// The deepest point of two solids, or the nearest. The kind of the first may not come after that of the second.
fn nearest(a: (Solid, &Pose), b: (Solid, &Pose)) -> Option<Touch> {
    let mut first = None;
    touches(a, b, f32::INFINITY, |touch| _ = first.get_or_insert(touch));
    first
}

/// Whether two items have no contact where they are now. Their kinds are in order.
pub fn are_apart(a: &Item, b: &Item) -> bool {
    nearest((a.solid, &a.pose), (b.solid, &b.pose)).is_some_and(|now| now.depth < 0.0)
}

/// Where two that start apart first touch, with the gap that they crossed as its depth. Their kinds are in order.
///
/// This is conservative advancement: each step is as long as it would take them to close their present gap.
pub fn first_touch(a: &Motion, b: &Motion) -> Option<Touch> {
    let at = |time: f32| nearest((a.solid, &a.at(time)), (b.solid, &b.at(time)));
    let start = at(0.0).filter(|touch| touch.depth < 0.0)?;
    let (shift, swing) = (a.shift() - b.shift(), a.swing() + b.swing());
    let slack = 1e-3 * (a.solid.thickness() + b.solid.thickness()).min(shift.length() + swing)
        + 1e-6 * shift.length();
    let (mut time, mut touch) = (0.0, start);
    for _ in 0..STEPS {
        let closing = shift.dot(touch.normal) + swing;
        if closing <= 0.0 || time - touch.depth / closing > 1.0 {
            break;
        }
        time = (time + (slack - touch.depth) / closing).min(1.0);
        touch = at(time)?;
        if touch.depth >= 0.0 {
            return Some(Touch { depth: start.depth, ..touch });
        }
    }
    None
}
