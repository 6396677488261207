//! Keeps rapier's bodies as their components say. A body is written to only if something differs, so that the rest sleep on.

use rapier3d::prelude::{
    LockedAxes, MultibodyJointSet, Pose, RigidBody, RigidBodyBuilder, RigidBodyType, SoftBodySet,
};
use swathe::prelude::*;

use super::{Engine, find};
use crate::components::{Damping, ExternalForce, ExternalImpulse, KinematicCharacterController};

/// Who decides where a body goes.
pub enum Drive {
    /// Its place does, and so is never written.
    Place,
    Solver,
    Character(KinematicCharacterController),
}

pub struct WantedBody {
    pub kind: RigidBodyType,
    pub drive: Drive,
    pub pose: Pose,
    /// The number of its ancestors.
    pub depth: u32,
    /// The linear and the angular velocity, if it has the component.
    pub velocities: [Option<Vec3>; 2],
    pub force: ExternalForce,
    pub impulse: ExternalImpulse,
    pub damping: Damping,
    pub gravity_scale: f32,
    pub additional_mass: f32,
    pub locked: LockedAxes,
    pub ccd: bool,
    pub sleepless: bool,
}

impl WantedBody {
    fn is_met_by(&self, body: &RigidBody) -> bool {
        let [linear, angular] = self.velocities;
        linear.is_none_or(|linear| linear == body.linvel())
            && angular.is_none_or(|angular| angular == body.angvel())
            && self.damping
                == Damping { linear: body.linear_damping(), angular: body.angular_damping() }
            && (self.gravity_scale, self.locked) == (body.gravity_scale(), body.locked_axes())
            && self.ccd == body.is_ccd_enabled()
            && self.additional_mass.to_bits() == (body.user_data >> 64) as u32
            && (!body.is_dynamic()
                || self.force
                    == ExternalForce { force: body.user_force(), torque: body.user_torque() })
    }

    fn impose(&self, entity: Entity, body: &mut RigidBody) {
        body.set_linvel(self.velocities[0].unwrap_or(body.linvel()), false);
        body.set_angvel(self.velocities[1].unwrap_or(body.angvel()), false);
        body.set_linear_damping(self.damping.linear);
        body.set_angular_damping(self.damping.angular);
        body.set_gravity_scale(self.gravity_scale, false);
        body.set_locked_axes(self.locked, false);
        body.enable_ccd(self.ccd);
        // Rapier does not give this back, so it is kept beside the entity.
        body.set_additional_mass(self.additional_mass, false);
        body.user_data =
            u128::from(self.additional_mass.to_bits()) << 64 | u128::from(entity.to_bits());
        body.reset_forces(false);
        body.reset_torques(false);
        body.add_force(self.force.force, false);
        body.add_torque(self.force.torque, false);
    }
}

impl Engine {
    /// Returns whether any body came, went or jumped. One that changes its kind is made anew.
    pub(super) fn match_bodies(&mut self, wanted: &[(Entity, WantedBody)]) -> bool {
        let Self { islands, bodies, colliders, joints, .. } = self;
        let (mut moved, mut placed_anew) = (false, Vec::new());
        self.body_of.retain(|&bits, &mut (handle, _)| {
            let stays =
                find(wanted, bits).is_some_and(|body| body.kind == bodies[handle].body_type());
            if !stays {
                let (multibodies, soft) = (&mut MultibodyJointSet::new(), &mut SoftBodySet::new());
                bodies.remove(handle, islands, colliders, joints, multibodies, soft, true);
                moved = true;
            }
            stays
        });
        for (entity, body) in wanted {
            let (handle, placed) = self.body_of.entry(entity.to_bits()).or_insert_with(|| {
                let mut new = RigidBodyBuilder::new(body.kind).pose(body.pose).build();
                body.impose(*entity, &mut new);
                moved = true;
                (bodies.insert(new), body.pose)
            });
            let travels = matches!(body.drive, Drive::Place) && body.kind.is_kinematic();
            if std::mem::replace(placed, body.pose) != body.pose {
                if travels && self.parameters.dt > 0.0 {
                    bodies[*handle].set_next_kinematic_position(body.pose);
                } else {
                    bodies[*handle].set_position(body.pose, true);
                    placed_anew.extend_from_slice(bodies[*handle].colliders());
                    moved = true;
                }
            }
            if !body.is_met_by(&bodies[*handle]) {
                body.impose(*entity, &mut bodies[*handle]);
                bodies[*handle].wake_up(true);
            }
        }
        placed_anew.into_iter().for_each(|collider| self.announce(collider));
        moved
    }

    /// Applies the impulses, once the bodies have their colliders, and wakes those that may not sleep.
    pub(super) fn drive_bodies(&mut self, wanted: &[(Entity, WantedBody)], wake_all: bool) {
        for ((_, body), &(handle, _)) in wanted.iter().zip(self.body_of.values()) {
            if body.impulse != ExternalImpulse::default() {
                let own = &mut self.bodies[handle];
                own.recompute_mass_properties_from_colliders(&self.colliders);
                own.apply_impulse(body.impulse.impulse, true);
                own.apply_torque_impulse(body.impulse.torque_impulse, true);
            }
            if wake_all || body.sleepless || body.force != ExternalForce::default() {
                self.bodies[handle].wake_up(true);
            }
        }
    }

    /// Notes where a body's components put it, now that they have been written.
    pub fn note_place(&mut self, entity: Entity, pose: Pose) {
        self.body_of.entry(entity.to_bits()).and_modify(|known| known.1 = pose);
    }
}
