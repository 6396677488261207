//! Where things are relative to their parents, and in the world.
//!
//! ```
//! use swathe::prelude::*;
//! use swathe_sim::transform::{self, GlobalTransform, Transform};
//!
//! let mut world = World::new();
//! let ship = world.spawn(Transform { scale: Vec3::splat(2.0), ..Transform::from_translation(Vec3::X) });
//! let mast = world.spawn((Transform::from_translation(Vec3::Y), ChildOf(ship)));
//! world.run(transform::systems())?;
//! assert_eq!(world.get::<GlobalTransform>(mast)?.affine().translation, Vec3::new(1.0, 2.0, 0.0));
//! # Ok::<(), swathe::Error>(())
//! ```

pub(crate) mod fields;
mod plan;
mod propagate;

use glam::{Mat3, Quat};
use swathe::prelude::*;

use super::Position;

/// A scale, then a rotation, then a move: relative to the parent, or without one to the world.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(split, name = "swathe::Transform", require(GlobalTransform))]
pub struct Transform {
    /// The move.
    pub translation: Vec3,
    /// The rotation. Its length is 1.
    pub rotation: Rot3,
    /// The scale along each of its own axes.
    pub scale: Vec3,
}

impl Transform {
    /// A move alone.
    #[inline(always)]
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, rotation: Rot3::IDENTITY, scale: Vec3::ONE }
    }

    /// The parts of a matrix. A shear is lost, and a mirror becomes a negative scale along X.
    pub fn from_affine(Affine { x_axis, y_axis, z_axis, translation }: Affine) -> Self {
        let mirrored = x_axis.cross(y_axis).dot(z_axis) < 0.0;
        let (x_axis, sign) = if mirrored { (-x_axis, -1.0) } else { (x_axis, 1.0) };
        // An axis of no length follows from the other two.
        let y =
            y_axis.try_normalize().unwrap_or_else(|| z_axis.cross(x_axis).normalize_or(Vec3::Y));
        let z = x_axis
            .cross(y)
            .try_normalize()
            .or_else(|| z_axis.reject_from_normalized(y).try_normalize());
        let z = z.unwrap_or_else(|| y.any_orthonormal_vector());
        Self {
            translation,
            rotation: Quat::from_mat3(&Mat3::from_cols(y.cross(z), y, z)).into(),
            scale: Vec3::new(sign * x_axis.length(), y_axis.length(), z_axis.length()),
        }
    }
}

#[swathe::lanes]
impl Transform {
    /// The same as a matrix.
    #[inline(always)]
    pub fn affine(&self) -> Affine {
        Affine::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::from_translation(Vec3::ZERO)
    }
}

/// From an entity's own space to the world, as of the last run of [`systems`]. They overwrite any other value.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::GlobalTransform")]
pub struct GlobalTransform(Affine);

impl GlobalTransform {
    /// The matrix.
    #[inline(always)]
    pub fn affine(&self) -> Affine {
        self.0
    }
}

/// Keeps an entity's [`GlobalTransform`] of the tick before, so that it is drawn between the two. Insert the
/// default again after a jump that should not be smoothed.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Smooth")]
pub struct Smooth {
    previous: Affine,
    /// The runs so far, up to 2. Before the second, `previous` is from before the entity was placed.
    runs: u32,
}

impl Smooth {
    /// The matrix at `factor` of the way from the tick before to `now`.
    #[inline(always)]
    pub fn between(&self, now: Affine, factor: f32) -> Affine {
        let blend = |before: Vec3, now: Vec3| {
            let axis = |before, now| blend(before, now, self.runs, factor);
            Vec3::new(axis(before.x, now.x), axis(before.y, now.y), axis(before.z, now.z))
        };
        let Affine { x_axis, y_axis, z_axis, translation } = self.previous;
        Affine {
            x_axis: blend(x_axis, now.x_axis),
            y_axis: blend(y_axis, now.y_axis),
            z_axis: blend(z_axis, now.z_axis),
            translation: blend(translation, now.translation),
        }
    }
}

/// One number of [`Smooth::between`].
#[inline(always)]
fn blend(before: f32, now: f32, runs: u32, factor: f32) -> f32 {
    std::hint::select_unpredictable(runs >= 2, before + (now - before) * factor, now)
}

/// Works out every [`GlobalTransform`]. Run them once a tick, after all that moves things.
///
/// They follow the [rule of places](super), and skip the blocks in which nothing can have changed.
pub fn systems() -> Systems {
    (
        remember.named("swathe::remember"),
        follow.named("swathe::follow"),
        place.named("swathe::place"),
        propagate::propagate.named("swathe::propagate"),
    )
        .into_systems()
}

#[kernel(lanes)]
fn follow(transform: &mut Transform, position: &Position) {
    transform.translation = position.0;
}

#[kernel(lanes)]
fn remember(smooth: &mut Smooth, global: &GlobalTransform) {
    *smooth = Smooth { previous: global.0, runs: smooth.runs.min(1) + 1 };
}

type Stale = Or<(MaybeChanged<Transform>, MaybeChanged<GlobalTransform>)>;

#[kernel(lanes)]
fn place(global: &mut GlobalTransform, local: &Transform, _: (Without<ChildOf>, Stale)) {
    global.0 = local.affine();
}
