//! The region that a grid covers, and what distance means in it.

use std::fmt::Debug;
use std::ops::Sub;

use swathe::prelude::*;

use crate::error::{Result, require};

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Vec2 {}
    impl Sealed for super::Vec3 {}
}

/// [`Vec2`] or [`Vec3`].
pub trait Point:
    sealed::Sealed + 'static + Copy + Sub<Output = Self> + PartialEq + Debug + Reflect + Send + Sync
{
    #[doc(hidden)]
    const AXES: usize;
    #[doc(hidden)]
    fn widen(self) -> Vec3;
    #[doc(hidden)]
    fn narrow(point: Vec3) -> Self;
    #[doc(hidden)]
    fn squared(self) -> f32;
}

macro_rules! point {
    ($ty:ident, $axes:literal, |$point:ident| $widen:expr, $narrow:expr) => {
        impl Point for $ty {
            const AXES: usize = $axes;

            #[inline(always)]
            fn widen(self) -> Vec3 {
                let $point = self;
                $widen
            }

            #[inline(always)]
            fn narrow($point: Vec3) -> Self {
                $narrow
            }

            #[inline(always)]
            fn squared(self) -> f32 {
                self.length_squared()
            }
        }
    };
}

point!(Vec2, 2, |point| point.extend(0.0), point.truncate());
point!(Vec3, 3, |point| point, point);

/// A rectangle or box, whose opposite sides may be joined, or all of space.
///
/// ```
/// use swathe::prelude::*;
/// use swathe_sim::grid::Space;
///
/// let ring = Space::wrapping(Vec2::ZERO, Vec2::splat(10.0))?;
/// assert_eq!(ring.wrap(Vec2::new(11.0, -1.0)), Vec2::new(1.0, 9.0));
/// assert_eq!(ring.offset(Vec2::new(9.0, 5.0), Vec2::new(1.0, 5.0)), Vec2::new(2.0, 0.0));
/// # Ok::<(), swathe_sim::Error>(())
/// ```
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Space", via = super::stored::Corners<V>, bound(V: Point))]
pub struct Space<V> {
    min: V,
    max: V,
    wraps: bool,
}

impl<V: Point> Space<V> {
    /// Ordinary space with no sides. Its corners are infinite.
    pub fn open() -> Self {
        Self { min: V::narrow(Vec3::NEG_INFINITY), max: V::narrow(Vec3::INFINITY), wraps: false }
    }

    /// Whether it has no sides.
    pub fn is_open(&self) -> bool {
        *self == Self::open()
    }

    /// Ordinary space. Points outside the corners are still found, but slowly if there are many.
    pub fn bounded(min: V, max: V) -> Result<Self> {
        Self::new(min, max, false)
    }

    /// Space in which leaving by one side is entering by the opposite one.
    pub fn wrapping(min: V, max: V) -> Result<Self> {
        Self::new(min, max, true)
    }

    /// The one that has these corners, which may be those of open space.
    pub(crate) fn between(min: V, max: V, wraps: bool) -> Result<Self> {
        Some(Self { min, max, wraps })
            .filter(Self::is_open)
            .map_or_else(|| Self::new(min, max, wraps), Ok)
    }

    fn new(min: V, max: V, wraps: bool) -> Result<Self> {
        let (low, high) = (min.widen(), max.widen());
        let near = (0..V::AXES).all(|axis| low[axis] >= -1e18 && high[axis] <= 1e18);
        require(near, "the space", (min, max), "two corners within 1e18 of zero")?;
        for (axis, extent) in
            ["the space's x extent", "the space's y extent", "the space's z extent"]
                .into_iter()
                .enumerate()
                .take(V::AXES)
        {
            let length = high[axis] - low[axis];
            require(length >= 1e-18, extent, length, "at least 1e-18")?;
        }
        Ok(Self { min, max, wraps })
    }

    /// The lowest corner.
    #[inline(always)]
    pub fn min(&self) -> V {
        self.min
    }

    /// The highest corner.
    #[inline(always)]
    pub fn max(&self) -> V {
        self.max
    }

    /// Whether opposite sides are joined.
    #[inline(always)]
    pub fn wraps(&self) -> bool {
        self.wraps
    }

    /// The same place, between the corners. A bounded space leaves it as it is.
    #[inline(always)]
    pub fn wrap(&self, point: V) -> V {
        let (point, min, max) = (point.widen(), self.min.widen(), self.max.widen());
        let (x, y) = (self.fold(point.x, min.x, max.x), self.fold(point.y, min.y, max.y));
        V::narrow(Vec3::new(x, y, self.fold(point.z, min.z, max.z)))
    }

    #[inline(always)]
    fn fold(&self, at: f32, min: f32, max: f32) -> f32 {
        // Adding this rounds to an integer. Unlike `floor`, that vectorises at the baseline level.
        const ROUND: f32 = 12_582_912.0;
        let size = max - min;
        let laps = ((at - min) * (1.0 / size) - 0.5 + ROUND) - ROUND;
        let folded = at - laps * size;
        let folded = if folded < min { min } else { folded };
        let folded = if folded > max { max } else { folded };
        let outside = ((at < min) | (at > max)) & (at.abs() < f32::INFINITY);
        if self.wraps & outside { folded } else { at }
    }

    /// The shortest way from one point to another. Every query measures distance with this.
    #[inline]
    pub fn offset(&self, from: V, to: V) -> V {
        let (from, to) = (self.wrap(from), self.wrap(to));
        to - (from - self.shift(from, to))
    }

    /// What to add to `to` to get its image nearest to `from`. Both are wrapped.
    #[inline]
    pub(super) fn shift(&self, from: V, to: V) -> V {
        let (direct, size) = ((to - from).widen(), self.size());
        let along = |axis: usize| match self.wraps && direct[axis].abs() > size[axis] * 0.5 {
            true => -size[axis].copysign(direct[axis]),
            false => 0.0,
        };
        V::narrow(Vec3::new(along(0), along(1), along(2)))
    }

    #[inline(always)]
    pub(super) fn size(&self) -> Vec3 {
        (self.max - self.min).widen()
    }
}
