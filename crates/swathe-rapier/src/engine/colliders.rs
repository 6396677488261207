//! Keeps rapier's colliders as their components say.
//!
//! One that changes in anything but its place is made anew. That wakes its neighbours and drops the contacts that rapier would
//! reuse, which its setters of friction and restitution do not.

use rapier3d::prelude::{
    ActiveCollisionTypes, Collider, ColliderBuilder, ColliderHandle, InteractionGroups, Pose,
    QueryFilter, SharedShape, SoftBodySet,
};
use swathe::prelude::*;

use super::{Engine, find};

#[derive(Clone, Copy, PartialEq)]
pub struct Material {
    pub friction: f32,
    pub restitution: f32,
    pub density: f32,
    pub sensor: bool,
    pub groups: InteractionGroups,
}

impl Material {
    fn of(collider: &Collider) -> Self {
        Self {
            friction: collider.friction(),
            restitution: collider.restitution(),
            density: collider.density(),
            sensor: collider.is_sensor(),
            groups: collider.collision_groups(),
        }
    }
}

pub struct WantedCollider {
    pub body: Option<Entity>,
    /// Within that body, or else in the world.
    pub pose: Pose,
    pub shape: SharedShape,
    pub digest: u64,
    pub material: Material,
}

impl WantedCollider {
    fn build(&self, entity: Entity) -> ColliderBuilder {
        let Material { friction, restitution, density, sensor, groups } = self.material;
        // A sensor also notices what is kinematic, as a character is.
        let meets = match sensor {
            true => ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED,
            false => ActiveCollisionTypes::default(),
        };
        ColliderBuilder::new(self.shape.clone())
            .position(self.pose)
            .friction(friction)
            .restitution(restitution)
            .density(density)
            .sensor(sensor)
            .collision_groups(groups)
            .active_collision_types(meets)
            .user_data(entity.to_bits().into())
    }
}

impl Engine {
    /// The shape that an entity's collider has, if it has this digest.
    pub fn shape(&self, entity: Entity, digest: u64) -> Option<SharedShape> {
        let &(handle, _) = self.collider_of.get(&entity.to_bits()).filter(|own| own.1 == digest)?;
        Some(self.colliders.get(handle)?.shared_shape().clone())
    }

    /// Returns whether any collider came, went or moved.
    pub(super) fn match_colliders(&mut self, wanted: &[(Entity, WantedCollider)]) -> bool {
        let Self { islands, bodies, colliders, body_of, .. } = self;
        let parent = |new: &WantedCollider| new.body.map(|body| body_of[&body.to_bits()].0);
        let (mut removed, mut placed) = (false, Vec::new());
        self.collider_of.retain(|&bits, &mut (handle, digest)| {
            let stays = find(wanted, bits).zip(colliders.get(handle)).is_some_and(|(new, old)| {
                (new.digest, new.material, parent(new)) == (digest, Material::of(old), old.parent())
            });
            if !stays {
                colliders.remove(handle, islands, bodies, &mut SoftBodySet::new(), true);
                removed = true;
            }
            stays
        });
        for (entity, new) in wanted {
            let &mut (handle, _) = self.collider_of.entry(entity.to_bits()).or_insert_with(|| {
                placed.push(match parent(new) {
                    Some(body) => colliders.insert_with_parent(new.build(*entity), body, bodies),
                    None => colliders.insert(new.build(*entity)),
                });
                (placed[placed.len() - 1], new.digest)
            });
            let old = &colliders[handle];
            if *old.position_wrt_parent().unwrap_or(old.position()) != new.pose {
                match new.body {
                    Some(_) => colliders[handle].set_position_wrt_parent(new.pose),
                    None => colliders[handle].set_position(new.pose),
                }
                placed.push(handle);
            }
        }
        placed.iter().for_each(|&collider| self.announce(collider));
        removed || !placed.is_empty()
    }

    /// Makes a collider that has been put somewhere count there. If it is fixed, rapier by itself would go on with the contacts
    /// of a place nearby, and would wake only what it was near before.
    pub(super) fn announce(&mut self, handle: ColliderHandle) {
        let collider = &self.colliders[handle];
        let pose = match collider.parent().zip(collider.position_wrt_parent()) {
            Some((body, _)) if !self.bodies[body].is_fixed() => {
                return self.bodies[body].wake_up(true);
            }
            Some((body, within)) => *self.bodies[body].position() * *within,
            None => *collider.position(),
        };
        if !collider.is_sensor() {
            let queries = self.queries(QueryFilter::only_dynamic());
            let near = queries.intersect_aabb_conservative(collider.shape().compute_aabb(&pose));
            let near = Vec::from_iter(near.filter_map(|(_, other)| other.parent()));
            near.into_iter().for_each(|body| self.bodies[body].wake_up(true));
            self.forget_contacts(handle);
        }
    }

    /// Rapier reuses the contacts of a pair that has hardly moved, unless one of the two has been given a shape.
    pub(super) fn forget_contacts(&mut self, handle: ColliderHandle) {
        let shape = self.colliders[handle].shared_shape().clone();
        self.colliders[handle].set_shape(shape);
    }
}
