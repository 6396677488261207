//! Keeps rapier's joints as their components say. Any change to one wakes its bodies.

use rapier3d::prelude::GenericJoint;
use swathe::prelude::*;

use super::{Engine, find};

/// A weak motor nears its target more slowly than rapier lets a body sleep at. Above this speed it keeps its bodies awake.
const CREEP: f32 = 0.005;
/// The stiffness up to which that holds. A stiffer one that bears a load leaves its body a small velocity at rest.
const WEAK: f32 = 100.0;

pub struct WantedJoint {
    /// An end without one is on the ground.
    pub bodies: [Option<Entity>; 2],
    pub data: GenericJoint,
}

impl Engine {
    pub(super) fn match_joints(&mut self, wanted: &[(Entity, WantedJoint)]) {
        let Self { joints, body_of, ground, .. } = self;
        let ends = |new: &WantedJoint| {
            new.bodies.map(|body| body.map_or(*ground, |body| body_of[&body.to_bits()].0))
        };
        let mut rejoined = Vec::new();
        self.joint_of.retain(|&bits, &mut handle| {
            let Some(old) = joints.get(handle) else { return false };
            let link = ([old.body1(), old.body2()], old.data.contacts_enabled);
            let stays = find(wanted, bits)
                .is_some_and(|new| (ends(new), new.data.contacts_enabled) == link);
            if !stays {
                joints.remove(handle, true);
                rejoined.push(link.0[1]);
            }
            stays
        });
        for (entity, new) in wanted {
            let [first, second] = ends(new);
            let handle = *self.joint_of.entry(entity.to_bits()).or_insert_with(|| {
                rejoined.push(second);
                joints.insert(first, second, new.data, true)
            });
            let stirs = [first, second].map(|end| &self.bodies[end]).iter().any(|body| {
                body.angvel().length().max(body.linvel().length() / self.parameters.length_unit)
                    > CREEP
            });
            let runs = new.data.motors.iter().any(|motor| {
                motor.target_vel != 0.0 || stirs && motor.stiffness > 0.0 && motor.stiffness <= WEAK
            });
            if runs || joints.get(handle).is_some_and(|old| settings(old.data) != new.data) {
                joints.get_mut(handle, true).into_iter().for_each(|old| old.data = new.data);
            }
        }
        // Whether a joint forbids a contact is not asked for one that is reused.
        let colliders = rejoined.into_iter().flat_map(|body| self.bodies[body].colliders());
        Vec::from_iter(colliders.copied()).into_iter().for_each(|part| self.forget_contacts(part));
    }
}

/// A joint without what the solver has written in it.
fn settings(mut joint: GenericJoint) -> GenericJoint {
    joint.limits.iter_mut().for_each(|limit| limit.impulse = 0.0);
    joint.motors.iter_mut().for_each(|motor| motor.impulse = 0.0);
    joint
}
