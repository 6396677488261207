//! Questions about the colliders and bodies, as the latest step left them. None changes the state.

use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::prelude as rapier;
use swathe::prelude::*;
use swathe_sim::{Pose, Ray, Result};

use crate::check::{self, SIGNED};
use crate::components::Collider;
use crate::context::RapierContext;
use crate::engine::{Engine, entity};
use crate::shape;

/// Where a ray or a shape meets a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The entity with the collider.
    pub entity: Entity,
    /// The body that it is part of.
    pub body: Option<Entity>,
    /// How far the ray or the shape had gone. It is 0 for one that starts inside.
    pub distance: f32,
    /// The point on the collider.
    pub point: Vec3,
    /// Out of the collider there. It is zero for a ray that starts inside.
    pub normal: Vec3,
}

/// The deepest point at which two colliders touch, as the latest step found it before it moved them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    /// The point on the first.
    pub point: Vec3,
    /// From the first to the second.
    pub normal: Vec3,
    /// How far they overlap. It is below 0 across a small gap.
    pub depth: f32,
    /// The impulse that kept them apart, over all their points.
    pub impulse: f32,
}

/// The colliders that a question is about. By default that is all but the sensors.
#[derive(Clone, Copy)]
pub struct QueryFilter<'a> {
    /// They have to be members of one of these [groups](crate::CollisionGroups).
    pub groups: u32,
    /// Whether sensors count.
    pub sensors: bool,
    /// A collider to leave out, or a body with all of its colliders.
    pub exclude: Option<Entity>,
    /// A test that their entities have to pass.
    pub predicate: Option<&'a dyn Fn(Entity) -> bool>,
}

impl Default for QueryFilter<'_> {
    fn default() -> Self {
        Self { groups: !0, sensors: false, exclude: None, predicate: None }
    }
}

impl QueryFilter<'_> {
    /// The default, without a collider or a body.
    pub fn excluding(entity: Entity) -> Self {
        Self { exclude: Some(entity), ..Self::default() }
    }
}

impl RapierContext {
    /// The nearest collider that a ray meets within a distance. A ray that is not finite meets none.
    pub fn cast_ray(&self, ray: Ray, max_distance: f32, filter: QueryFilter) -> Option<Hit> {
        let ray = checked(ray, max_distance)?;
        self.ask(filter, |engine, queries| {
            let (collider, hit) = queries.cast_ray_and_get_normal(&ray, max_distance, true)?;
            Some(ray_hit(engine, &ray, collider, hit))
        })
    }

    /// Each collider that a ray meets within a distance, nearest first, and then by id.
    pub fn cast_ray_all(&self, ray: Ray, max_distance: f32, filter: QueryFilter) -> Vec<Hit> {
        let Some(ray) = checked(ray, max_distance) else { return Vec::new() };
        let mut hits: Vec<_> = self.ask(filter, |engine, queries| {
            let all = queries.intersect_ray(ray, max_distance, true);
            all.map(|(collider, _, hit)| ray_hit(engine, &ray, collider, hit)).collect()
        });
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.entity.cmp(&b.entity)));
        hits
    }

    /// The first collider that a turned shape meets as its origin goes along a ray. It fails for a shape that no collider
    /// could have.
    pub fn cast_shape(
        &self,
        shape: &Collider,
        rotation: Rot3,
        ray: Ray,
        max_distance: f32,
        filter: QueryFilter,
    ) -> Result<Option<Hit>> {
        let (shape, rotation) =
            (shape::build(shape, Vec3::ONE)?, check::rotation("rotation", rotation)?);
        let Some(ray) = checked(ray, max_distance) else { return Ok(None) };
        let start = rapier::Pose::from_parts(ray.origin, rotation.into());
        let options = ShapeCastOptions::with_max_time_of_impact(max_distance);
        Ok(self.ask(filter, |engine, queries| {
            let (collider, met) = queries.cast_shape(&start, ray.dir, &*shape, options)?;
            Some(hit(engine, collider, met.time_of_impact, met.witness1, met.normal1))
        }))
    }

    /// The colliders that a shape overlaps, by id. It fails for a shape or a place that no collider could have.
    pub fn intersect_shape(
        &self,
        shape: &Collider,
        pose: impl Into<Pose>,
        filter: QueryFilter,
    ) -> Result<Vec<Entity>> {
        let (shape, Pose { position, rotation }) = (shape::build(shape, Vec3::ONE)?, pose.into());
        let rotation = check::rotation("rotation", rotation)?.into();
        let pose = rapier::Pose::from_parts(SIGNED.vector("position", position)?, rotation);
        let mut found: Vec<_> = self.ask(filter, |engine, queries| {
            queries.intersect_shape(pose, &*shape).map(|found| engine.owner(found.0)).collect()
        });
        found.sort_unstable();
        Ok(found)
    }

    /// The pairs of colliders that touch, sensors included. They are in order, each with the lesser id first.
    pub fn touching(&self) -> &[(Entity, Entity)] {
        &self.touching
    }

    /// Where two colliders touch, if they do and neither is a sensor.
    pub fn contact(&self, first: Entity, second: Entity) -> Option<Contact> {
        let engine = self.engine()?;
        let own = engine.collider(first)?;
        let pair = engine.narrow_phase.contact_pair(own, engine.collider(second)?)?;
        let (manifold, deepest) =
            pair.find_deepest_contact().filter(|_| pair.has_any_active_contact())?;
        let (point, part, normal) = match pair.collider1 == own {
            true => (deepest.local_p1, manifold.subshape_pos1(), manifold.data.normal),
            false => (deepest.local_p2, manifold.subshape_pos2(), -manifold.data.normal),
        };
        let point = *engine.colliders[own].position() * part.map_or(point, |part| *part * point);
        Some(Contact {
            point,
            normal,
            depth: -deepest.dist,
            impulse: pair.total_impulse_magnitude(),
        })
    }

    /// The mass of a body.
    pub fn mass(&self, body: Entity) -> Option<f32> {
        self.body(body).map(rapier::RigidBody::mass)
    }

    /// Where a body's centre of mass is in the world.
    pub fn center_of_mass(&self, body: Entity) -> Option<Vec3> {
        self.body(body).map(rapier::RigidBody::center_of_mass)
    }

    /// Whether an entity is a body that sleeps.
    pub fn is_sleeping(&self, body: Entity) -> bool {
        self.body(body).is_some_and(rapier::RigidBody::is_sleeping)
    }

    fn body(&self, body: Entity) -> Option<&rapier::RigidBody> {
        self.engine().and_then(|engine| engine.bodies.get(engine.body(body)?))
    }

    fn ask<T: Default>(
        &self,
        filter: QueryFilter,
        question: impl FnOnce(&Engine, rapier::QueryPipeline) -> T,
    ) -> T {
        let Some(engine) = self.engine() else { return T::default() };
        let passes = |_, collider: &rapier::Collider| {
            let own = entity(collider.user_data);
            collider.collision_groups().memberships.bits() & filter.groups != 0
                && (filter.sensors || !collider.is_sensor())
                && filter.exclude != Some(own)
                && filter.predicate.is_none_or(|test| test(own))
        };
        let exclude_rigid_body = filter.exclude.and_then(|body| engine.body(body));
        let filter = rapier::QueryFilter { exclude_rigid_body, ..Default::default() };
        question(engine, engine.queries(filter.predicate(&passes)))
    }
}

fn checked(ray: Ray, max_distance: f32) -> Option<rapier::Ray> {
    let direction = ray.direction.try_normalize()?;
    (ray.origin.is_finite() && max_distance >= 0.0).then(|| rapier::Ray::new(ray.origin, direction))
}

fn ray_hit(
    engine: &Engine,
    ray: &rapier::Ray,
    collider: rapier::ColliderHandle,
    met: rapier::RayIntersection,
) -> Hit {
    hit(engine, collider, met.time_of_impact, ray.point_at(met.time_of_impact), met.normal)
}

fn hit(
    engine: &Engine,
    collider: rapier::ColliderHandle,
    distance: f32,
    point: Vec3,
    normal: Vec3,
) -> Hit {
    let body =
        engine.colliders[collider].parent().map(|body| entity(engine.bodies[body].user_data));
    Hit { entity: engine.owner(collider), body, distance, point, normal }
}
