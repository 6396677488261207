//! The ready systems for a game in two dimensions.
//!
//! A flat game lies on the ground of the other systems, so crowds, maps and [`Nearby`](crate::spatial::Nearby) work as they are. It
//! speaks to them through the methods that end in `_2d`, which take and give a `Vec2`. An angle turns from its X towards its Y.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::collision::{Body, Collider, Physics};
//! use swathe_sim::flat;
//! use swathe_sim::spatial::Position;
//!
//! let mut world = World::new();
//! world.insert_resource(Time::fixed(60));
//! world.insert_resource(Physics::default().with_gravity_2d(Vec2::new(0.0, -9.81)));
//! world.spawn((Collider::rectangle(Vec2::new(10.0, 2.0)), Position::from_2d(Vec2::NEG_Y)));
//! let ball = world.spawn((Collider::circle(0.5), Body::new(1.0), Position::from_2d(Vec2::new(1.0, 3.0))));
//!
//! let mut schedule = Schedule::new().add(flat::collisions());
//! (0..120).try_for_each(|_| schedule.run(&mut world))?;
//! assert!(world.get::<Position>(ball)?.to_2d().abs_diff_eq(Vec2::new(1.0, 0.5), 0.02));
//! # Ok::<(), swathe::Error>(())
//! ```

use swathe::math::atan2;
use swathe::prelude::*;
use swathe::system::ResOrDefault;

use crate::collision::{self, Body, Collider, Collisions, Contact, Hit, Physics, Sweep};
use crate::motion::Goal;
use crate::path::Route;
use crate::spatial::{Pose, Position, Ray, Transform, Velocity, from_ground, on_ground};

/// [`collision::systems`], with every body kept in the plane. It needs only a [`Time`]. There is no gravity but that of [`Physics::with_gravity_2d`].
pub fn collisions() -> Systems {
    (set_up.named("swathe::set_up_plane"), collision::systems(), flatten.named("swathe::flatten"))
        .into_systems()
}

fn set_up(mut physics: ResOrDefault<Physics>, _: ResOrDefault<Collisions>) {
    physics.gravity.y = 0.0;
}

/// Only bodies on one spot are pushed out of the plane. That push is turned into it, so they still part.
#[kernel]
fn flatten(
    body: &mut Body,
    transform: &mut Transform,
    position: Option<&mut Position>,
    velocity: Option<&mut Velocity>,
) {
    let Vec3 { x, y, z } = transform.translation;
    if y == 0.0 && body.velocity.y == 0.0 {
        return;
    }
    transform.translation = Vec3::new(x + y, 0.0, z);
    (body.velocity.y, body.spin.x, body.spin.z) = (0.0, 0.0, 0.0);
    if let Some(position) = position {
        position.0 = transform.translation;
    }
    if let Some(velocity) = velocity {
        velocity.0.y = 0.0;
    }
}

#[swathe::lanes]
impl Pose {
    /// A place and an angle in a [flat](self) game.
    #[inline(always)]
    pub fn from_2d(point: Vec2, angle: f32) -> Self {
        Self { position: from_ground(point), rotation: Rot3::from_axis_angle(Vec3::Y, -angle) }
    }

    /// The place and the angle in a flat game.
    #[inline(always)]
    pub fn to_2d(&self) -> (Vec2, f32) {
        let ahead = self.rotation * Vec3::X;
        (on_ground(self.position), atan2(ahead.z, ahead.x))
    }
}

impl From<Vec2> for Pose {
    fn from(point: Vec2) -> Self {
        from_ground(point).into()
    }
}

#[swathe::lanes]
impl Transform {
    /// A place and an angle in a [flat](self) game.
    #[inline(always)]
    pub fn from_2d(point: Vec2, angle: f32) -> Self {
        let Pose { position, rotation } = Pose::from_2d(point, angle);
        Self { translation: position, rotation, scale: Vec3::ONE }
    }

    /// The place and the angle in a flat game.
    #[inline(always)]
    pub fn to_2d(&self) -> (Vec2, f32) {
        Pose { position: self.translation, rotation: self.rotation }.to_2d()
    }
}

#[swathe::lanes]
impl Goal {
    /// A point of a [flat](self) game, and how near to it is near enough.
    #[inline(always)]
    pub fn from_2d(point: Vec2, within: f32) -> Self {
        Self { point: from_ground(point), within }
    }
}

impl Route {
    /// A request for a path to a point of a [flat](self) game.
    pub fn to_point_2d(goal: Vec2) -> Self {
        Self::to(from_ground(goal))
    }
}

impl Ray {
    /// A ray in a [flat](self) game.
    pub fn from_2d(origin: Vec2, direction: Vec2) -> Self {
        Self { origin: from_ground(origin), direction: from_ground(direction) }
    }
}

impl Collider {
    /// A circle in a [flat](self) game.
    pub const fn circle(radius: f32) -> Self {
        Self::sphere(radius)
    }

    /// A rectangle of this width and height in a flat game.
    pub fn rectangle(size: Vec2) -> Self {
        // It is so thick that the shortest way out of it lies in the plane.
        Self::cuboid(from_ground(0.5 * size).with_y(size.max_element()))
    }
}

#[swathe::lanes]
impl Body {
    /// Its velocity in a [flat](self) game.
    #[inline(always)]
    pub fn velocity_2d(&self) -> Vec2 {
        on_ground(self.velocity)
    }

    /// Changes that.
    #[inline(always)]
    pub fn set_velocity_2d(&mut self, velocity: Vec2) {
        self.velocity = from_ground(velocity);
    }
}

impl Physics {
    /// The same with the gravity of a [flat](self) game.
    #[must_use]
    pub fn with_gravity_2d(self, gravity: Vec2) -> Self {
        self.with_gravity(from_ground(gravity))
    }
}

impl Sweep {
    /// A circle of a [flat](self) game whose centre goes from one place to another. With a radius of 0 it is a line.
    pub const fn circle(from: Vec2, to: Vec2, radius: f32) -> Self {
        Self::sphere(from_ground(from), from_ground(to), radius)
    }
}

macro_rules! touches {
    ($($ty:ident),+) => {$(
        impl $ty {
            /// Its `point` in a [flat](self) game.
            pub fn point_2d(&self) -> Vec2 {
                on_ground(self.point)
            }

            /// Its `normal` in a flat game.
            pub fn normal_2d(&self) -> Vec2 {
                on_ground(self.normal)
            }
        }
    )+};
}

touches!(Hit, Contact);
