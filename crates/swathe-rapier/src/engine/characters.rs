//! Moves characters. Each is swept through the world as it is before the step, and then travels to where that ended.

use rapier3d::control::{
    CharacterAutostep, CharacterLength, KinematicCharacterController as Sweep,
};
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::prelude::{
    Collider, ColliderHandle, Pose, QueryFilter, QueryPipeline, RigidBody, RigidBodySet,
    RigidBodyType,
};
use swathe::prelude::*;

use super::Engine;
use crate::components::{KinematicCharacterController, KinematicCharacterControllerOutput};

impl Engine {
    pub(super) fn walk(
        &mut self,
        entity: Entity,
        controller: &KinematicCharacterController,
    ) -> KinematicCharacterControllerOutput {
        let handle = self.body_of[&entity.to_bits()].0;
        let parts = self.bodies[handle].colliders().iter().copied();
        let solid = parts.filter(|&part| !self.colliders[part].is_sensor());
        let output = match solid.min_by_key(|&part| (self.owner(part) != entity, self.owner(part)))
        {
            Some(part) => self.sweep(self.colliders[part].clone(), controller),
            None => KinematicCharacterControllerOutput {
                effective_translation: controller.translation,
                ..Default::default()
            },
        };
        if output.effective_translation != Vec3::ZERO {
            let to = self.bodies[handle].translation() + output.effective_translation;
            self.bodies[handle].set_next_kinematic_translation(to);
        }
        output
    }

    fn sweep(
        &mut self,
        own: Collider,
        controller: &KinematicCharacterController,
    ) -> KinematicCharacterControllerOutput {
        let (shape, up, dt) = (own.shape(), controller.up, self.parameters.dt);
        let size = shape.compute_aabb(own.position()).extents();
        let height = size.dot(up.abs());
        let length = |fraction: f32| CharacterLength::Absolute(fraction * height);
        let slide = Sweep {
            up,
            offset: length(controller.offset),
            slide: true,
            autostep: None,
            snap_to_ground: None,
            max_slope_climb_angle: controller.max_slope_climb_angle,
            min_slope_slide_angle: controller.min_slope_slide_angle,
            normal_nudge_factor: 1e-4 * height,
        };
        let walk = Sweep {
            autostep: (controller.autostep > 0.0).then_some(CharacterAutostep {
                max_height: length(controller.autostep),
                min_width: CharacterLength::Relative(0.5),
                include_dynamic_bodies: false,
            }),
            snap_to_ground: Some(length(controller.snap_to_ground)),
            ..slide
        };
        let filter = QueryFilter {
            groups: Some(own.collision_groups()),
            exclude_rigid_body: own.parent(),
            ..QueryFilter::new().exclude_sensors()
        };
        let (mut moved, mut hits) = (Vec3::ZERO, Vec::new());
        let at = |moved: Vec3| Pose::from_translation(moved) * *own.position();
        let parent = |collider: &Collider| collider.parent().map(|body| &self.bodies[body]);
        // Rapier carries a character only in a tick in which it hits the platform, and by the speed of the tick before. Shown
        // no bodies, it leaves that to this function.
        let no_bodies = RigidBodySet::new();
        let mut go = |sweep: &Sweep,
                      from,
                      by,
                      meets: &dyn Fn(ColliderHandle, &Collider) -> bool| {
            let queries =
                QueryPipeline { bodies: &no_bodies, ..self.queries(filter.predicate(&meets)) };
            sweep.move_shape(dt, &queries, shape, &at(from), by, |hit| hits.push(hit)).translation
        };

        // A move of nothing takes it out of what has been moved into it.
        moved += go(&slide, moved, Vec3::ZERO, &|_, other| {
            !parent(other).is_some_and(RigidBody::is_dynamic)
        });
        moved += go(&walk, moved, controller.translation, &|_, _| true);
        let reach = ShapeCastOptions::with_max_time_of_impact(3.0 * controller.offset * height);
        let below = self.queries(filter).cast_shape(&at(moved), -up, shape, reach);
        let rising = controller.translation.dot(up) > 0.0 && moved.dot(up) > 0.0;
        let ground = below.filter(|(_, hit)| hit.normal1.dot(up) > 0.0 && !rising);
        if let Some(platform) = ground.map(|ground| &self.colliders[ground.0]) {
            let feet = at(moved).translation - up * (height / 2.0);
            let by = parent(platform).map_or(Vec3::ZERO, |body| travel(body, feet, dt));
            if by != Vec3::ZERO {
                moved += go(&slide, moved, by, &|_, other| other.parent() != platform.parent());
            }
        }

        let steep = swathe::math::cos(controller.max_slope_climb_angle);
        let obstacle = hits.iter().find(|hit| hit.hit.normal1.dot(up) < steep);
        let output = KinematicCharacterControllerOutput {
            effective_translation: moved,
            ground: ground.map(|ground| self.owner(ground.0)),
            obstacle: obstacle.map(|hit| (self.owner(hit.handle), hit.hit.normal1)),
        };
        let mass = parent(&own).map_or(0.0, RigidBody::mass);
        if controller.apply_impulse_to_dynamic_bodies && mass > 0.0 {
            hits.retain(|hit| {
                parent(&self.colliders[hit.handle]).is_some_and(RigidBody::is_dynamic)
            });
            let Self { broad_phase, narrow_phase, bodies, colliders, .. } = self;
            let dispatcher = narrow_phase.query_dispatcher();
            let mut queries =
                broad_phase.as_query_pipeline_mut(dispatcher, bodies, colliders, filter);
            walk.solve_character_collision_impulses(dt, &mut queries, shape, mass, &hits);
        }
        output
    }
}

/// How far the coming step takes a point that rides on a body.
fn travel(body: &RigidBody, point: Vec3, dt: f32) -> Vec3 {
    let next = match body.body_type() {
        RigidBodyType::KinematicPositionBased => *body.next_position(),
        _ if body.is_moving() => body.predict_position_using_velocity(dt),
        _ => *body.position(),
    };
    let local = body.position().inverse_transform_point(point);
    next * local - *body.position() * local
}
