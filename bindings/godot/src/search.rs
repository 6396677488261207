//! Finding entities by a radius or a ray.

use swathe::prelude::*;
use swathe_sim::Ray;
use swathe_sim::grid::{Grid, Space};
use swathe_sim::motion::{Heading, Position, Velocity};

use crate::Result;
use crate::draw::{Shape, facing};
use crate::simulation::{Destination, Look};

/// A grid of everything but the goals. The first search after something moves builds it.
#[derive(Default)]
pub struct Nearby(Option<Grid<Vec3>>);

impl Nearby {
    pub fn forget(&mut self) {
        self.0 = None;
    }

    /// The nearest come first, and of those equally far, the lowest id.
    pub fn within(&mut self, world: &mut World, centre: Vec3, radius: f32) -> Result<Vec<Entity>> {
        if !(centre.is_finite() && radius >= 0.0) {
            return Err(format!(
                "the centre {centre} has to be finite, and the radius {radius} at least 0"
            )
            .into());
        }
        let grid = match &mut self.0 {
            Some(grid) => grid,
            none => none.insert(build(world)?),
        };
        let mut found = Vec::new();
        grid.within(centre, radius, |near| found.push((near.distance_squared, *near.item)));
        found.retain(|near| world.contains(near.1));
        found.sort_unstable_by_key(|near| (near.0.to_bits(), near.1.to_bits()));
        Ok(found.into_iter().map(|near| near.1).collect())
    }
}

fn build(world: &mut World) -> Result<Grid<Vec3>> {
    let (mut points, mut min, mut max) = (Vec::new(), Vec3::splat(1e9), Vec3::splat(-1e9));
    world.query_filtered::<(Entity, &Position), Without<Destination>>().for_each(|(entity, at)| {
        if at.0.abs().cmplt(Vec3::splat(1e6)).all() {
            (min, max) = (min.min(at.0), max.max(at.0));
        }
        points.push((at.0, entity));
    });
    let (min, max) = if min.x <= max.x { (min, max) } else { (Vec3::ZERO, Vec3::ZERO) };
    // The grid widens its cells until they are not many more than the points.
    let mut grid = Grid::new(Space::bounded(min - 1.0, max + 1.0)?, 0.5)?;
    grid.rebuild(world.executor(), points);
    Ok(grid)
}

/// The first entity whose mesh's box a ray meets within `length`, and the distance to it.
pub fn cast(world: &mut World, shapes: &[Shape], ray: Ray, length: f32) -> Option<(Entity, f32)> {
    let mut first: Option<(Entity, f32)> = None;
    world.query::<(Entity, &Position, &Look, Option<&Velocity>, Option<&Heading>)>().for_each(
        |(entity, at, look, velocity, heading)| {
            let Some(shape) = shapes.get(look.mesh as usize) else { return };
            let (reach, offset) = (shape.reach * look.scale, at.0 - ray.origin);
            if (offset - ray.direction * offset.dot(ray.direction)).length_squared()
                <= reach * reach
            {
                let axes = facing(velocity.copied(), heading.copied());
                let own = |vector: Vec3| Vec3::from(axes.map(|axis| axis.dot(vector))) / look.scale;
                let hit = enter(own(-offset), own(ray.direction), shape.corners);
                let nearer = |&far: &f32| far <= length && first.is_none_or(|first| far < first.1);
                first = hit.filter(nearer).map(|far| (entity, far)).or(first);
            }
        },
    );
    first
}

/// How far along a line it enters a box, which is 0 if it starts inside.
fn enter(origin: Vec3, direction: Vec3, [min, max]: [Vec3; 2]) -> Option<f32> {
    let (mut from, mut to) = (0f32, f32::INFINITY);
    for axis in 0..3 {
        if direction[axis] != 0.0 {
            let [low, high] = [min, max].map(|side| (side[axis] - origin[axis]) / direction[axis]);
            (from, to) = (from.max(low.min(high)), to.min(low.max(high)));
        } else if !(min[axis]..=max[axis]).contains(&origin[axis]) {
            return None;
        }
    }
    (from <= to && origin.is_finite()).then_some(from)
}
