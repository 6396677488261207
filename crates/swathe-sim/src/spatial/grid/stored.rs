//! A grid as state: its space, its radius, and its points in the order that they were given.

use swathe::prelude::*;

use super::{Grid, Point, Space};
use crate::{Error, Result};

#[derive(Reflect)]
#[reflect(name = "swathe::Corners")]
pub struct Corners<V: Point> {
    min: V,
    max: V,
    wraps: bool,
}

impl<V: Point> From<&Space<V>> for Corners<V> {
    fn from(space: &Space<V>) -> Self {
        Self { min: space.min(), max: space.max(), wraps: space.wraps() }
    }
}

impl<V: Point> TryFrom<Corners<V>> for Space<V> {
    type Error = Error;

    fn try_from(Corners { min, max, wraps }: Corners<V>) -> Result<Self> {
        Self::between(min, max, wraps)
    }
}

#[derive(Reflect)]
#[reflect(name = "swathe::GridPoints")]
pub struct Points<V: Point, T: Reflect> {
    space: Space<V>,
    /// It is 0 if the points decide.
    radius: f32,
    points: Vec<(V, T)>,
}

impl<V: Point, T: Reflect + Copy + Send + Sync> From<&Grid<V, T>> for Points<V, T> {
    fn from(grid: &Grid<V, T>) -> Self {
        let points = grid.points().iter().map(|entry| (entry.position, entry.item)).collect();
        Self { space: grid.space, radius: grid.radius.unwrap_or(0.0), points }
    }
}

impl<V: Point, T: Reflect + Copy + Send + Sync> TryFrom<Points<V, T>> for Grid<V, T> {
    type Error = Error;

    fn try_from(Points { space, radius, points }: Points<V, T>) -> Result<Self> {
        let mut grid = if space.is_open() && radius == 0.0 {
            Self::default()
        } else {
            Self::new(space, radius)?
        };
        grid.rebuild(&Executor::serial(), points);
        Ok(grid)
    }
}
