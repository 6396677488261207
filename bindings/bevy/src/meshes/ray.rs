//! Finds the model that a ray meets first.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::Groups;

#[derive(SystemParam)]
pub struct DrawnModels<'w> {
    groups: Option<Res<'w, Groups>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
}

impl DrawnModels<'_> {
    pub fn along(&self, ray: Ray3d) -> Option<swathe::Entity> {
        let (groups, meshes, mut hits) = (self.groups.as_ref()?, self.meshes.as_ref()?, Vec::new());
        for group in groups.0.values() {
            for instance in &group.instances {
                // In the mesh's own space, a point is still the same multiple of the direction away.
                let inverse = Affine3A::from(instance.matrix()).inverse();
                let (origin, direction) = (
                    inverse.transform_point3(ray.origin),
                    inverse.transform_vector3(*ray.direction),
                );
                if origin.reject_from(direction).length() <= group.radius
                    && let Some(Ok(triangles)) = meshes.get(group.sources.0).map(Mesh::triangles)
                {
                    let distances = triangles
                        .filter_map(|triangle| crossing(origin, direction, triangle.vertices));
                    hits.extend(distances.map(|distance| (distance, instance.entity())));
                }
            }
        }
        hits.retain(|hit| hit.1 != swathe::Entity::NULL);
        hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|hit| hit.1)
    }
}

/// How many times `direction` it is from `origin` to a triangle, from either side.
fn crossing(origin: Vec3, direction: Vec3, corners: [Vec3; 3]) -> Option<f32> {
    let [a, b, c] = corners.map(|corner| corner - origin);
    let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|normal| normal.dot(direction));
    let is_inside = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
    let distance = a.dot(b.cross(c)) / sides.iter().sum::<f32>();
    (is_inside && distance >= 0.0 && distance.is_finite()).then_some(distance)
}
