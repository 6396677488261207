//! Moves characters. Each is swept through the world as it is before the step, and then travels to where that ended.
//!
//! Rapier's controller does the sliding. Steps and platforms are handled here: its own steps let a capsule that walks slowly slip
//! back, and it carries a character only in a tick in which that hits the platform.

use rapier3d::control::{CharacterCollision, CharacterLength};
use rapier3d::parry::query::{ShapeCastHit, ShapeCastOptions};
use rapier3d::prelude::{
    Collider, ColliderHandle, Pose, QueryFilter, QueryPipeline, RigidBody, RigidBodySet,
    RigidBodyType,
};
use swathe::prelude::*;

use super::Engine;
use crate::components::{
    KinematicCharacterController as Controller, KinematicCharacterControllerOutput as Output,
};

impl Engine {
    pub(super) fn walk(&mut self, entity: Entity, controller: &Controller) -> Output {
        let handle = self.body_of[&entity.to_bits()].0;
        let parts = self.bodies[handle].colliders().iter().map(|&part| &self.colliders[part]);
        let own = parts
            .filter(|part| !part.is_sensor())
            .min_by_key(|part| (super::entity(part.user_data) != entity, part.user_data));
        let mut output =
            Output { effective_translation: controller.translation, ..Output::default() };
        if let Some(own) = own.cloned() {
            let mut walker = Walker::new(self, &own, controller);
            output = walker.run();
            let (slide, filter, mut hits) = (walker.slide, walker.filter(), walker.hits);
            hits.retain(|hit| self.is_dynamic(&self.colliders[hit.handle]));
            let mass = self.bodies[handle].mass();
            if controller.apply_impulse_to_dynamic_bodies && mass > 0.0 {
                let Self { broad_phase, narrow_phase, bodies, colliders, parameters, .. } = self;
                let dispatcher = narrow_phase.query_dispatcher();
                let queries =
                    &mut broad_phase.as_query_pipeline_mut(dispatcher, bodies, colliders, filter);
                slide.solve_character_collision_impulses(
                    parameters.dt,
                    queries,
                    own.shape(),
                    mass,
                    &hits,
                );
            }
        }
        if output.effective_translation != Vec3::ZERO {
            let to = self.bodies[handle].translation() + output.effective_translation;
            self.bodies[handle].set_next_kinematic_translation(to);
        }
        output
    }

    fn is_dynamic(&self, collider: &Collider) -> bool {
        collider.parent().is_some_and(|body| self.bodies[body].is_dynamic())
    }
}

struct Walker<'a> {
    engine: &'a Engine,
    own: &'a Collider,
    controller: &'a Controller,
    slide: rapier3d::control::KinematicCharacterController,
    height: f32,
    moved: Vec3,
    hits: Vec<CharacterCollision>,
}

impl<'a> Walker<'a> {
    fn new(engine: &'a Engine, own: &'a Collider, controller: &'a Controller) -> Self {
        let height = own.compute_aabb().extents().dot(controller.up.abs());
        let slide = rapier3d::control::KinematicCharacterController {
            up: controller.up,
            offset: CharacterLength::Absolute(controller.offset * height),
            slide: true,
            autostep: None,
            snap_to_ground: None,
            max_slope_climb_angle: controller.max_slope_climb_angle,
            min_slope_slide_angle: controller.min_slope_slide_angle,
            normal_nudge_factor: 1e-4 * height,
        };
        Self { engine, own, controller, slide, height, moved: Vec3::ZERO, hits: Vec::new() }
    }

    fn run(&mut self) -> Output {
        let (engine, &Controller { translation, up, .. }) = (self.engine, self.controller);
        // A move of nothing takes it out of what has been moved into it.
        self.go(Vec3::ZERO, |other| !engine.is_dynamic(other));
        let (start, rise) = (self.moved, translation.dot(up));
        let stood = self.ground().is_some();

        // In one sweep with a fall, rapier takes a walk over level ground for a slide in some ticks, and drops it.
        let level = translation - up * rise;
        self.ask(up * rise.max(0.0));
        self.ask(level);
        let step = self
            .obstacle()
            .filter(|_| rise <= 0.0)
            .and_then(|wall| self.step(start, level, wall.hit.normal1));
        let ground = if let Some((moved, tread)) = step {
            self.moved = moved;
            self.hits.clear();
            Some(tread)
        } else if rise > 0.0 && (self.moved - start).dot(up) > 0.0 {
            None
        } else {
            self.ask(up * rise.min(0.0));
            self.ground().or_else(|| {
                self.snap().filter(|_| stood).map(|(drop, ground)| {
                    self.moved -= up * drop;
                    ground
                })
            })
        };
        let obstacle = self.obstacle().map(|hit| (engine.owner(hit.handle), hit.hit.normal1));

        if let Some(platform) = ground.and_then(|ground| engine.colliders[ground].parent()) {
            let feet = self.at(self.moved).translation - up * (self.height / 2.0);
            let by = travel(&engine.bodies[platform], feet, engine.parameters.dt);
            if by != Vec3::ZERO {
                self.go(by, |other| other.parent() != Some(platform));
            }
        }
        Output {
            effective_translation: self.moved,
            ground: ground.map(|ground| engine.owner(ground)),
            obstacle,
        }
    }

    fn ask(&mut self, by: Vec3) {
        if by != Vec3::ZERO {
            self.go(by, |_| true);
        }
    }

    fn go(&mut self, by: Vec3, meets: impl Fn(&Collider) -> bool) {
        // Shown no bodies, rapier finds no platform to carry it.
        let (meets, bodies) = (|_, other: &Collider| meets(other), &RigidBodySet::new());
        let queries =
            QueryPipeline { bodies, ..self.engine.queries(self.filter().predicate(&meets)) };
        let (from, dt) = (self.at(self.moved), self.engine.parameters.dt);
        let hit = |hit| self.hits.push(hit);
        self.moved +=
            self.slide.move_shape(dt, &queries, self.own.shape(), &from, by, hit).translation;
    }

    /// Goes up, along and down from `start`, if there is something to stand on a little way into a wall. Gives where that ends,
    /// and what that something is.
    fn step(&self, start: Vec3, level: Vec3, wall: Vec3) -> Option<(Vec3, ColliderHandle)> {
        let (up, gap) = (self.controller.up, self.gap());
        let inward = (-wall).reject_from_normalized(up).try_normalize()?;
        let most = Some(self.controller.autostep * self.height).filter(|&most| most > 0.0)? + gap;
        let lift = self.cast(start, up * most, gap).map_or(most, |met| met.1.time_of_impact);
        // This far in, a round foot is on the edge at less than 45 degrees.
        let width = 0.2 * self.own.compute_aabb().extents().dot(inward.abs());
        let (top, over, down) = (start + up * lift, start + up * lift + level, up * -lift);
        if self.cast(top, level, gap).is_some() || self.cast(over, inward * width, gap).is_some() {
            return None;
        }
        let (tread, hit) = self.cast(over + inward * width, down, gap)?;
        let drop = self.cast(over, down, gap).map_or(lift, |met| met.1.time_of_impact);
        let holds = !self.is_steep(&hit) && !self.engine.is_dynamic(&self.engine.colliders[tread]);
        holds.then_some((over - up * drop, tread))
    }

    /// Without a gap, the walls beside it are not met.
    fn ground(&self) -> Option<ColliderHandle> {
        let up = self.controller.up;
        let below = self.cast(self.moved, up * (-3.0 * self.gap()), 0.0);
        below.filter(|met| met.1.normal1.dot(up) > 0.0).map(|met| met.0)
    }

    /// How far down the ground is, if that is near enough to stay on.
    fn snap(&self) -> Option<(f32, ColliderHandle)> {
        let reach = self.controller.snap_to_ground * self.height;
        let (ground, hit) = self.cast(self.moved, self.controller.up * -reach, 0.0)?;
        let upright = hit.normal1.dot(self.controller.up);
        // It has to stay within the reach of `ground`, even on the edge of a stair.
        let clearance = self.gap() / upright.max(0.4);
        (upright > 0.0).then_some(((hit.time_of_impact - clearance).max(0.0), ground))
    }

    fn obstacle(&self) -> Option<&CharacterCollision> {
        self.hits.iter().find(|met| self.is_steep(&met.hit))
    }

    fn is_steep(&self, hit: &ShapeCastHit) -> bool {
        let least = swathe::math::cos(self.controller.max_slope_climb_angle).max(1e-3);
        hit.normal1.dot(self.controller.up) < least
    }

    fn cast(&self, from: Vec3, by: Vec3, gap: f32) -> Option<(ColliderHandle, ShapeCastHit)> {
        let options = ShapeCastOptions {
            max_time_of_impact: by.length(),
            target_distance: gap,
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        let queries = self.engine.queries(self.filter());
        queries.cast_shape(&self.at(from), by.try_normalize()?, self.own.shape(), options)
    }

    fn filter(&self) -> QueryFilter<'static> {
        QueryFilter {
            groups: Some(self.own.collision_groups()),
            exclude_rigid_body: self.own.parent(),
            ..QueryFilter::new().exclude_sensors()
        }
    }

    fn at(&self, moved: Vec3) -> Pose {
        Pose::from_translation(moved) * *self.own.position()
    }

    fn gap(&self) -> f32 {
        self.controller.offset * self.height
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
