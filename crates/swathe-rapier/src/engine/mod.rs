//! Rapier's own state, and what ties it to entities.
//!
//! It is a cache of the components, with warm starts and sleep besides: [`Engine::apply`] makes any engine, an empty one too,
//! agree with a [`Wanted`]. Between ticks no change is pending in it, since rapier leaves some of those out of its bytes.

mod bodies;
mod characters;
mod colliders;
mod joints;

use std::collections::BTreeMap;

pub use bodies::{Drive, WantedBody};
pub use colliders::{Material, WantedCollider};
pub use joints::WantedJoint;
use rapier3d::prelude::{
    BroadPhaseBvh, CCDSolver, ColliderHandle, ColliderSet, ImpulseJointHandle, ImpulseJointSet,
    IntegrationParameters, IslandManager, MultibodyJointSet, NarrowPhase, PhysicsPipeline, Pose,
    QueryFilter, QueryPipeline, RigidBodyBuilder, RigidBodyHandle, RigidBodySet, SoftBodySet,
};
use serde::{Deserialize, Serialize};
use swathe::prelude::*;
use swathe_sim::{Error, Result};

use crate::components::KinematicCharacterControllerOutput;

/// What the components ask for, once checked. Each list is in the order of its entities.
pub struct Wanted {
    pub gravity: Vec3,
    pub parameters: IntegrationParameters,
    pub bodies: Vec<(Entity, WantedBody)>,
    pub colliders: Vec<(Entity, WantedCollider)>,
    pub joints: Vec<(Entity, WantedJoint)>,
}

/// A change to these fields needs a new `packed::FORMAT`. The maps go by the bits of entities.
#[derive(Clone, Serialize, Deserialize)]
pub struct Engine {
    gravity: Vec3,
    parameters: IntegrationParameters,
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
    joints: ImpulseJointSet,
    /// A fixed body at the origin, for the ends of joints that are on no other.
    ground: RigidBodyHandle,
    /// Each body, and where its components put it when the last tick ended. Any other place is a user's doing.
    body_of: BTreeMap<u64, (RigidBodyHandle, Pose)>,
    /// Each collider, and the digest of its shape.
    collider_of: BTreeMap<u64, (ColliderHandle, u64)>,
    joint_of: BTreeMap<u64, ImpulseJointHandle>,
}

impl Default for Engine {
    fn default() -> Self {
        let mut bodies = RigidBodySet::new();
        Self {
            gravity: Vec3::ZERO,
            parameters: IntegrationParameters::default(),
            islands: IslandManager::new(),
            broad_phase: BroadPhaseBvh::new(),
            narrow_phase: NarrowPhase::new(),
            ground: bodies.insert(RigidBodyBuilder::fixed()),
            bodies,
            colliders: ColliderSet::new(),
            joints: ImpulseJointSet::new(),
            body_of: BTreeMap::new(),
            collider_of: BTreeMap::new(),
            joint_of: BTreeMap::new(),
        }
    }
}

/// What a tick did, besides moving bodies.
pub struct Outcome {
    pub characters: Vec<(Entity, KinematicCharacterControllerOutput)>,
    /// The pairs of colliders that touch, in order, each with the lesser id first.
    pub touching: Vec<(Entity, Entity)>,
}

impl Engine {
    /// Takes on all that is wanted, and lets its time pass. After an error the engine is of no more use.
    pub fn apply(&mut self, wanted: &Wanted) -> Result<Outcome> {
        let old = IntegrationParameters { dt: wanted.parameters.dt, ..self.parameters };
        let unsettled = (self.gravity, old) != (wanted.gravity, wanted.parameters);
        (self.gravity, self.parameters) = (wanted.gravity, wanted.parameters);

        let moved = self.match_bodies(&wanted.bodies) | self.match_colliders(&wanted.colliders);
        self.match_joints(&wanted.joints);
        self.drive_bodies(&wanted.bodies, unsettled);
        let (dt, mut characters) = (self.parameters.dt, Vec::new());
        for (entity, body) in wanted.bodies.iter().filter(|_| dt > 0.0) {
            let Drive::Character(controller) = &body.drive else { continue };
            // A sweep sees a change only after a step, which need take no time.
            if moved && characters.is_empty() {
                self.step(0.0)?;
            }
            characters.push((*entity, self.walk(*entity, controller)));
        }
        self.step(dt)?;
        Ok(Outcome { characters, touching: self.touching() })
    }

    fn step(&mut self, dt: f32) -> Result {
        // A pipeline that is kept reuses the order in which it solved the joints, and no snapshot can hold that.
        let mut pipeline = PhysicsPipeline::new();
        self.step_with(&mut pipeline, dt)?;
        // A step of no time can leave the broad phase's tree in the pipeline. A second one has nothing to do but put it back.
        if dt == 0.0 && self.queries(QueryFilter::new()).bvh.is_empty() {
            self.step_with(&mut pipeline, dt)?;
        }
        Ok(())
    }

    fn step_with(&mut self, pipeline: &mut PhysicsPipeline, dt: f32) -> Result {
        pipeline.step(
            self.gravity,
            &IntegrationParameters { dt, ..self.parameters },
            &mut self.islands,
            &mut self.broad_phase,
            &mut self.narrow_phase,
            &mut self.bodies,
            &mut self.colliders,
            &mut self.joints,
            &mut MultibodyJointSet::new(),
            &mut SoftBodySet::new(),
            &mut CCDSolver::new(),
            &(),
            &(),
        );
        let bodies = pipeline.quarantine().bodies().iter().map(|&body| self.bodies[body].user_data);
        let colliders = pipeline.quarantine().colliders().iter().map(|&lost| self.owner(lost));
        bodies.map(entity).chain(colliders).min().map_or(Ok(()), |entity| {
            let reason = "its motion overflowed; its size, mass or forces are too extreme".into();
            Err(Error::Entity { entity, reason })
        })
    }

    fn touching(&self) -> Vec<(Entity, Entity)> {
        let contacts = self.narrow_phase.contact_pairs();
        let contacts =
            contacts.map(|pair| (pair.collider1, pair.collider2, pair.has_any_active_contact()));
        let pairs = contacts.chain(self.narrow_phase.intersection_pairs()).filter(|pair| pair.2);
        let pairs = pairs.map(|(a, b, _)| (self.owner(a), self.owner(b)));
        let mut pairs = Vec::from_iter(pairs.map(|(a, b)| (a.min(b), a.max(b))));
        pairs.sort_unstable();
        pairs
    }

    pub fn body(&self, entity: Entity) -> Option<RigidBodyHandle> {
        self.body_of.get(&entity.to_bits()).map(|known| known.0)
    }

    pub fn collider(&self, entity: Entity) -> Option<ColliderHandle> {
        self.collider_of.get(&entity.to_bits()).map(|known| known.0)
    }

    pub fn owner(&self, collider: ColliderHandle) -> Entity {
        entity(self.colliders[collider].user_data)
    }

    pub fn queries<'a>(&'a self, filter: QueryFilter<'a>) -> QueryPipeline<'a> {
        let dispatcher = self.narrow_phase.query_dispatcher();
        self.broad_phase.as_query_pipeline(dispatcher, &self.bodies, &self.colliders, filter)
    }
}

/// The entity in the user data of a body or a collider.
pub fn entity(user_data: u128) -> Entity {
    Entity::from_bits(user_data as u64).unwrap_or_default()
}

/// What a list wants for the entity with these bits.
fn find<T>(wanted: &[(Entity, T)], bits: u64) -> Option<&T> {
    wanted.binary_search_by_key(&bits, |item| item.0.to_bits()).ok().map(|at| &wanted[at].1)
}
