//! Finds what is under the pointer.

use swathe::prelude::*;
use swathe_sim::Ray;
use swathe_sim::visibility::Batches;

use crate::{Assets, Camera, Frame, Mesh, Scenery};

/// A click that hits nothing takes what is centred within this many points of it.
const SLACK: f32 = 8.0;

/// The entity that the latest frame shows at a position, in points from the top left. If there is none, it is the
/// one that is centred nearest within 8 points, so that small things can be hit.
pub fn pick(world: &World, position: Vec2) -> Option<Entity> {
    let (camera, size, assets) = (
        world.resource::<Camera>().ok()?,
        world.resource::<Frame>().ok()?.size,
        world.resource::<Assets>().ok()?,
    );
    let (ray, beside) = (camera.ray(position, size), camera.ray(position + Vec2::X * SLACK, size));
    let ground = world.resource::<Scenery>().ok()?.ground.filter(|&height| ray.origin.y > height);
    let limit = ground
        .and_then(|height| ray.at_height(height))
        .map_or(f32::INFINITY, |point| point.distance(ray.origin) * 1.0001);

    let (mut crossed, mut near) = (Vec::new(), (1.0, None));
    for batch in world.resource::<Batches>().ok()?.iter() {
        let (Ok(mesh), Ok(material)) = (assets.mesh(batch.mesh), assets.material(batch.material))
        else {
            continue;
        };
        for instance in batch.instances() {
            let matrix = instance.matrix();
            let along = (matrix.translation - ray.origin).dot(ray.direction);
            let (off, radius) = (
                matrix.translation.distance_squared(ray.at(along)),
                mesh.radius() * scale(&matrix),
            );
            if along + radius < 0.0 || along - radius > limit {
                continue;
            }
            if off <= radius * radius {
                crossed.push((along - radius, instance, (!material.billboard).then_some(mesh)));
            }
            let share = off / beside.at(along).distance_squared(ray.at(along));
            if share < near.0 {
                near = (share, Some(instance.entity()));
            }
        }
    }
    crossed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut hit = (limit, None);
    for (earliest, instance, mesh) in crossed {
        if earliest > hit.0 {
            break;
        }
        let distance = mesh.map_or(earliest, |mesh| distance_to(mesh, &instance.matrix(), ray));
        if distance < hit.0 {
            hit = (distance, Some(instance.entity()));
        }
    }
    hit.1.or(near.1)
}

/// The most by which a matrix stretches an axis.
pub fn scale(matrix: &Affine) -> f32 {
    matrix
        .x_axis
        .length_squared()
        .max(matrix.y_axis.length_squared())
        .max(matrix.z_axis.length_squared())
        .sqrt()
}

fn distance_to(mesh: &Mesh, matrix: &Affine, ray: Ray) -> f32 {
    let distances = mesh.triangles().iter().filter_map(|corners| {
        let [a, b, c] = corners
            .map(|corner| matrix.transform_point(mesh.vertices()[corner as usize].position.into()));
        let normal = (b - a).cross(c - a);
        let distance = (a - ray.origin).dot(normal) / ray.direction.dot(normal);
        let inside = [(a, b), (b, c), (c, a)]
            .iter()
            .all(|&(from, to)| (to - from).cross(ray.at(distance) - from).dot(normal) >= 0.0);
        (inside && distance >= 0.0).then_some(distance)
    });
    distances.fold(f32::INFINITY, f32::min)
}
