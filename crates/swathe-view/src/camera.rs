//! The camera, and the systems that steer it.

use std::f32::consts::FRAC_PI_2;

use swathe::math::glam::{Mat4, Vec4};
use swathe::prelude::*;
use swathe_sim::Ray;
use swathe_sim::input::Button;

use crate::Frame;

/// The turn for a point that the mouse is dragged.
const RADIANS_PER_POINT: f32 = 0.005;
/// A top-down camera sees this many of its distances above and below the focus.
const TOP_DOWN_DEPTH: f32 = 32.0;

/// How the world is flattened.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "swathe::Projection")]
#[non_exhaustive]
pub enum Projection {
    /// Far things are small. There is no far limit.
    Perspective,
    /// Straight down, like a map.
    TopDown,
}

/// How the user steers the camera.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(name = "swathe::Control")]
#[non_exhaustive]
pub enum Control {
    /// The right button turns around the focus, and the wheel zooms. The middle button, or the right with shift,
    /// drags the focus over the ground, and the arrows move it. On a map the right button alone drags.
    Orbit,
    /// The right button looks around. W, A, S and D fly, Q and E sink and rise, and shift hurries. The wheel sets the
    /// speed, which is half the camera's `distance` in a second.
    Fly,
    /// Only the program moves it.
    Fixed,
}

/// What the world is seen through, as a transient resource. Y is up.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Camera", transient)]
#[non_exhaustive]
pub struct Camera {
    /// The point that it looks at.
    pub focus: Vec3,
    /// How far it is from that.
    pub distance: f32,
    /// The radians about Y. At 0 it looks along negative Z.
    pub yaw: f32,
    /// The radians by which it looks down.
    pub pitch: f32,
    /// The radians from the bottom of the view to the top.
    pub field_of_view: f32,
    /// How it flattens the world.
    pub projection: Projection,
    /// What steers it.
    pub control: Control,
}

impl Camera {
    /// A perspective camera at `eye`.
    pub fn looking(eye: Vec3, focus: Vec3) -> Self {
        let back = eye - focus;
        let (yaw, pitch) = (back.x.atan2(back.z), back.y.atan2(back.x.hypot(back.z)));
        Self {
            focus,
            distance: back.length(),
            yaw,
            pitch,
            field_of_view: 0.8,
            projection: Projection::Perspective,
            control: Control::Orbit,
        }
    }

    /// A map that is `height` long from the top of the view to the bottom. X is to the right, and Z is down.
    pub fn top_down(focus: Vec3, height: f32) -> Self {
        let camera = Self::looking(focus + Vec3::ONE.with_x(0.0), focus);
        Self { distance: height * 0.5 / camera.slope(), projection: Projection::TopDown, ..camera }
    }

    /// Half the height of the view, at a distance of 1.
    pub(crate) fn slope(&self) -> f32 {
        (self.field_of_view.clamp(0.01, 3.0) * 0.5).tan()
    }

    /// The same, steered another way.
    #[must_use]
    pub fn with_control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Its right, its up, and the direction that it looks in.
    pub fn axes(&self) -> [Vec3; 3] {
        let pitch = if self.projection == Projection::TopDown { FRAC_PI_2 } else { self.pitch };
        let ((sin, cos), (down, level)) = (self.yaw.sin_cos(), pitch.sin_cos());
        let (right, forward) =
            (Vec3::new(cos, 0.0, -sin), Vec3::new(-sin * level, -down, -cos * level));
        [right, right.cross(forward), forward]
    }

    /// Where it is.
    pub fn eye(&self) -> Vec3 {
        self.focus - self.axes()[2] * self.distance
    }

    /// From the world to clip space, for a view of a size. Depth falls from 1 to 0 with distance.
    pub fn matrix(&self, size: Vec2) -> Mat4 {
        let (eye, slope) = (self.eye(), self.slope());
        let [x, y, ahead] = self.axes().map(|axis| axis.extend(-axis.dot(eye)));
        let (z, w) = match self.projection {
            Projection::Perspective => (Vec4::W * (self.distance * 0.002), ahead),
            Projection::TopDown => (
                Vec4::W * (self.distance * 0.5) - ahead * (0.5 / TOP_DOWN_DEPTH),
                Vec4::W * self.distance,
            ),
        };
        Mat4::from_cols(x * (size.y / (size.x * slope)), y / slope, z, w).transpose()
    }

    /// The ray through a position, measured from the top left of a view of a size.
    pub fn ray(&self, position: Vec2, size: Vec2) -> Ray {
        let ([right, up, forward], offset) =
            (self.axes(), (position * 2.0 - size) * (self.slope() / size.y));
        let across = right * offset.x - up * offset.y;
        match self.projection {
            Projection::Perspective => {
                Ray { origin: self.eye(), direction: (forward + across).normalize() }
            }
            Projection::TopDown => Ray {
                origin: self.eye() + (across - forward * TOP_DOWN_DEPTH) * self.distance,
                direction: forward,
            },
        }
    }

    /// Where a point is in a view of a size, unless it is behind the camera.
    pub fn project(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let clip = self.matrix(size) * point.extend(1.0);
        (clip.w > 0.0).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) * size * 0.5)
    }

    fn turn(&mut self, points: Vec2) {
        self.yaw -= points.x * RADIANS_PER_POINT;
        self.pitch = (self.pitch + points.y * RADIANS_PER_POINT).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    fn zoom(&mut self, notches: f32) {
        self.distance = (self.distance * 0.88f32.powf(notches)).clamp(1e-6, 1e12);
    }
}

pub(crate) fn orbit(mut camera: ResMut<Camera>, frame: Res<Frame>) {
    let (input, mut drag) = (&frame.input, Vec2::ZERO);
    let drags = input.held(Button::Shift) || camera.projection == Projection::TopDown;
    match (frame.drag(Button::MouseRight), frame.drag(Button::MouseMiddle)) {
        (Some(motion), _) if !drags => camera.turn(motion),
        (Some(motion), _) | (_, Some(motion)) => drag = motion / frame.size.y,
        _ => {}
    }
    drag -= Vec2::new(
        input.axis(Button::ArrowLeft, Button::ArrowRight),
        input.axis(Button::ArrowUp, Button::ArrowDown),
    ) * frame.dt;
    let (right, height) = (camera.axes()[0], 2.0 * camera.distance * camera.slope());
    camera.focus -= (right * drag.x + right.cross(Vec3::Y) * drag.y) * height;
    camera.zoom(input.scroll());
}

pub(crate) fn fly(mut camera: ResMut<Camera>, frame: Res<Frame>) {
    let (input, eye) = (&frame.input, camera.eye());
    camera.turn(frame.drag(Button::MouseRight).unwrap_or_default());
    camera.zoom(-input.scroll());
    let [right, _, forward] = camera.axes();
    let heading = right * input.axis(Button::A, Button::D)
        + Vec3::Y * input.axis(Button::Q, Button::E)
        + forward * input.axis(Button::S, Button::W);
    let speed = camera.distance * if input.held(Button::Shift) { 2.0 } else { 0.5 };
    camera.focus = eye + heading * (speed * frame.dt) + forward * camera.distance;
}
