//! Reads what the components ask for. It checks every value and changes nothing, so after an error the world is as it was.
//!
//! It reads them all in each tick. No hook or record of changes is involved, so it does not matter how they were written.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rapier3d::prelude as rapier;
use rapier3d::prelude::{JointAxesMask as Axes, JointAxis, RigidBodyType};
use swathe::prelude::*;
use swathe_sim::Result;
use swathe_sim::transform::Transform;

use crate::check::{self, AMOUNT, DISTANCE, FRACTION, OFFSET, SIGNED, SIZE, blame, require};
use crate::components::*;
use crate::engine::{Drive, Engine, Material, Wanted, WantedBody, WantedCollider, WantedJoint};
use crate::place::{self, Place, Placed, Places};
use crate::shape;

/// What a step writes on a body, besides its place.
type Written = (
    Option<&'static mut LinearVelocity>,
    Option<&'static mut AngularVelocity>,
    Option<&'static mut ExternalImpulse>,
    Option<&'static mut KinematicCharacterController>,
    Option<&'static mut KinematicCharacterControllerOutput>,
);
type Settings = (
    Option<&'static ExternalForce>,
    Option<&'static Damping>,
    Option<&'static GravityScale>,
    Option<&'static AdditionalMass>,
    Option<&'static LockedAxes>,
    Has<Ccd>,
    Has<SleepingDisabled>,
);
type Surface = (
    Option<&'static Friction>,
    Option<&'static Restitution>,
    Option<&'static ColliderDensity>,
    Option<&'static CollisionGroups>,
    Has<Sensor>,
);
pub type Bodies<'w> = Query<'w, (Entity, &'static RigidBody, Written, Settings)>;
type Colliders<'w> = Query<'w, (Entity, &'static Collider, Surface)>;
type Joints<'w> = Query<'w, (Entity, &'static Joint)>;
pub type Components<'w> = (Query<'w, Placed>, Bodies<'w>, Colliders<'w>, Joints<'w>);

/// `known` only saves making shapes again.
pub fn read(
    (placed, bodies, colliders, joints): &Components,
    configuration: RapierConfiguration,
    dt: f32,
    known: Option<&Engine>,
) -> Result<Wanted> {
    let RapierConfiguration { gravity, length_unit, max_speed, substeps } = configuration;
    let holds = (1..=256).contains(&substeps);
    let substeps = require(holds, "RapierConfiguration.substeps", substeps, "from 1 to 256")?;
    let parameters = rapier::IntegrationParameters {
        dt: DISTANCE.number("Time.dt", dt)?,
        length_unit: SIZE.number("RapierConfiguration.length_unit", length_unit)?,
        normalized_max_linear_velocity: SIZE.number("RapierConfiguration.max_speed", max_speed)?,
        num_solver_iterations: substeps as usize,
        ..Default::default()
    };
    let gravity = SIGNED.vector("RapierConfiguration.gravity", gravity)?;
    let mut reader = Reader { placed, places: Places::default(), known, shapes: BTreeMap::new() };
    let bodies = gather(bodies.iter().map(|body| (body.0, reader.body(body))))?;
    let colliders =
        gather(colliders.iter().map(|collider| (collider.0, reader.collider(collider))))?;
    let mut joints = gather(joints.iter().map(|(entity, joint)| (entity, reader.joint(&joint))))?;
    let is_dynamic = |body: &Entity| {
        let at = bodies.binary_search_by_key(body, |body| body.0);
        at.is_ok_and(|at| bodies[at].1.kind.is_dynamic())
    };
    joints.retain(|(_, joint)| joint.bodies.iter().flatten().any(is_dynamic));
    Ok(Wanted { gravity, parameters, bodies, colliders, joints })
}

/// Those that take part, in the order of their entities.
fn gather<T>(all: impl Iterator<Item = (Entity, Result<Option<T>>)>) -> Result<Vec<(Entity, T)>> {
    let mut list = Vec::with_capacity(all.size_hint().0);
    for (entity, item) in all {
        list.extend(item.map_err(blame(entity))?.map(|item| (entity, item)));
    }
    list.sort_unstable_by_key(|item| item.0);
    Ok(list)
}

type Item<'a, D> =
    <<D as swathe::query::QueryData>::ReadOnly as swathe::query::QueryData>::Item<'a>;

struct Reader<'a, 'w> {
    placed: &'a Query<'w, Placed>,
    places: Places,
    known: Option<&'a Engine>,
    /// The shapes that this tick has made, by digest.
    shapes: BTreeMap<u64, rapier::SharedShape>,
}

impl Reader<'_, '_> {
    fn body(
        &mut self,
        (entity, kind, written, settings): Item<(Entity, &'static RigidBody, Written, Settings)>,
    ) -> Result<Option<WantedBody>> {
        let Some(Place { world, depth, .. }) = self.places.find(self.placed, entity)? else {
            return Ok(None);
        };
        let (linear, angular, impulse, controller, _) = written;
        let (force, damping, gravity_scale, mass, locked, ccd, sleepless) = settings;
        let (kind, drive) = match (*kind, controller) {
            (RigidBody::Dynamic, _) => (RigidBodyType::Dynamic, Drive::Solver),
            (RigidBody::Fixed, _) => (RigidBodyType::Fixed, Drive::Place),
            (RigidBody::KinematicVelocityBased, _) => {
                (RigidBodyType::KinematicVelocityBased, Drive::Solver)
            }
            (RigidBody::KinematicPositionBased, None) => {
                (RigidBodyType::KinematicPositionBased, Drive::Place)
            }
            (RigidBody::KinematicPositionBased, Some(controller)) => {
                (RigidBodyType::KinematicPositionBased, Drive::Character(character(*controller)?))
            }
        };
        if depth > 0 && !matches!(drive, Drive::Place) {
            let scale = self.places.parent(self.placed, entity)?.unwrap_or_default().world.scale;
            let holds = place::is_even(scale) && scale.x.abs() >= LEAST_SCALE;
            let expected = "the same along all axes, and not 0, or the body would be sheared";
            require(holds, "the scale of its parent", scale, expected)?;
        }
        let (force, impulse) = (or_default(force), or_default(impulse));
        let (damping, locked) = (or_default(damping), or_default(locked));
        SIGNED.vector("ExternalForce.force", force.force)?;
        SIGNED.vector("ExternalForce.torque", force.torque)?;
        SIGNED.vector("ExternalImpulse.impulse", impulse.impulse)?;
        SIGNED.vector("ExternalImpulse.torque_impulse", impulse.torque_impulse)?;
        AMOUNT.number("Damping.linear", damping.linear)?;
        AMOUNT.number("Damping.angular", damping.angular)?;
        let axes = locked.translation.into_iter().chain(locked.rotation).rev();
        Ok(Some(WantedBody {
            kind,
            drive,
            pose: place::pose(world),
            depth,
            velocities: [
                linear.map(|own| SIGNED.vector("LinearVelocity", own.0)).transpose()?,
                angular.map(|own| SIGNED.vector("AngularVelocity", own.0)).transpose()?,
            ],
            force,
            impulse,
            damping,
            gravity_scale: SIGNED.number("GravityScale", gravity_scale.map_or(1.0, |own| own.0))?,
            additional_mass: AMOUNT.number("AdditionalMass", or_default(mass).0)?,
            locked: rapier::LockedAxes::from_bits_truncate(
                axes.fold(0, |bits, on| bits << 1 | u8::from(on)),
            ),
            ccd,
            sleepless,
        }))
    }

    fn collider(
        &mut self,
        (entity, collider, surface): Item<(Entity, &'static Collider, Surface)>,
    ) -> Result<Option<WantedCollider>> {
        let place = self.places.find(self.placed, entity)?;
        let is_there = |place: &Place| place.local.scale.abs().min_element() >= LEAST_SCALE;
        let Some(Place { body, local, .. }) = place.filter(is_there) else { return Ok(None) };
        let (friction, restitution, density, groups, sensor) = surface;
        let (groups, usual_density) = (or_default(groups), if sensor { 0.0 } else { 1.0 });
        let material = Material {
            friction: AMOUNT.number("Friction", friction.map_or(0.5, |own| own.0))?,
            restitution: FRACTION.number("Restitution", restitution.map_or(0.0, |own| own.0))?,
            density: AMOUNT
                .number("ColliderDensity", density.map_or(usual_density, |own| own.0))?,
            sensor,
            groups: rapier::InteractionGroups::all()
                .with_memberships(groups.memberships.into())
                .with_filter(groups.filter.into()),
        };
        let digest = shape::digest(&collider, local.scale);
        let shape = match self.known.and_then(|engine| engine.shape(entity, digest)) {
            Some(shape) => shape,
            None => match self.shapes.entry(digest) {
                Entry::Occupied(made) => made.get().clone(),
                Entry::Vacant(room) => room.insert(shape::build(&collider, local.scale)?).clone(),
            },
        };
        Ok(Some(WantedCollider { body, pose: place::pose(local), shape, digest, material }))
    }

    fn joint(&mut self, joint: &Joint) -> Result<Option<WantedJoint>> {
        let (mut data, axis) = freedoms(joint)?;
        let turn = Rot3::from_rotation_arc(Vec3::X, check::direction("the axis of Joint", axis)?);
        let turned_back = check::rotation("Joint.rest", joint.rest)?.inverse() * turn;
        let anchor1 = OFFSET.vector("Joint.anchor1", joint.anchor1)?;
        let anchor2 = OFFSET.vector("Joint.anchor2", joint.anchor2)?;
        let first = self.places.find(self.placed, joint.body1)?;
        let Some((first, second)) = first.zip(self.places.find(self.placed, joint.body2)?) else {
            return Ok(None);
        };
        let frame = |space: Transform, anchor, turn: Rot3| {
            rapier::Pose::from_parts(place::point(space, anchor), (space.rotation * turn).into())
        };
        data.local_frame1 = frame(first.local, anchor1, turn);
        data.local_frame2 = frame(second.local, anchor2, turned_back);
        data.contacts_enabled = joint.contacts_enabled;
        Ok((first.body != second.body)
            .then_some(WantedJoint { bodies: [first.body, second.body], data }))
    }
}

/// A collider that is scaled to less than this takes no part.
const LEAST_SCALE: f32 = 1e-6;

fn or_default<T: Copy + Default>(component: Option<impl std::ops::Deref<Target = T>>) -> T {
    component.as_deref().copied().unwrap_or_default()
}

fn character(mut own: KinematicCharacterController) -> Result<KinematicCharacterController> {
    own.up = check::direction("KinematicCharacterController.up", own.up)?;
    OFFSET.vector("KinematicCharacterController.translation", own.translation)?;
    SIZE.number("KinematicCharacterController.offset", own.offset)?;
    DISTANCE.number("KinematicCharacterController.autostep", own.autostep)?;
    DISTANCE.number("KinematicCharacterController.snap_to_ground", own.snap_to_ground)?;
    DISTANCE
        .number("KinematicCharacterController.max_slope_climb_angle", own.max_slope_climb_angle)?;
    DISTANCE
        .number("KinematicCharacterController.min_slope_slide_angle", own.min_slope_slide_angle)?;
    Ok(own)
}

/// A joint without its frames, and the axis that is to be their X.
fn freedoms(joint: &Joint) -> Result<(rapier::GenericJoint, Vec3)> {
    use JointAxis::{AngX, AngY, AngZ, LinX};
    let locking = rapier::GenericJoint::new;
    let (mut data, axis, free): (_, _, &[_]) = match joint.kind {
        JointKind::Fixed => (locking(Axes::LOCKED_FIXED_AXES), Vec3::X, &[]),
        JointKind::Revolute { axis } => (locking(Axes::LOCKED_REVOLUTE_AXES), axis, &[AngX]),
        JointKind::Prismatic { axis } => (locking(Axes::LOCKED_PRISMATIC_AXES), axis, &[LinX]),
        JointKind::Spherical => {
            (locking(Axes::LOCKED_SPHERICAL_AXES), Vec3::X, &[AngX, AngY, AngZ])
        }
        JointKind::Rope { length } => {
            (rapier::RopeJoint::new(SIZE.number("the length of Joint", length)?).data, Vec3::X, &[])
        }
        JointKind::Spring { rest_length, stiffness, damping } => {
            let spring = rapier::SpringJoint::new(
                DISTANCE.number("the rest_length of Joint", rest_length)?,
                AMOUNT.number("the stiffness of Joint", stiffness)?,
                AMOUNT.number("the damping of Joint", damping)?,
            );
            (spring.data, Vec3::X, &[])
        }
    };
    let holds = !free.is_empty() || (joint.limits.is_none() && joint.motor.is_none());
    require(
        holds,
        "Joint.kind",
        joint.kind,
        "revolute, prismatic or spherical, to have limits or a motor",
    )?;
    for &axis in free {
        if let Some(limits @ [min, max]) = joint.limits {
            let holds = min <= max && min < f32::MAX && max > f32::MIN;
            require(holds, "Joint.limits", limits, "the least and then the greatest")?;
            data.set_limits(axis, [min.max(f32::MIN), max.min(f32::MAX)]);
        }
        if let Some(Motor { target_position, target_velocity, stiffness, damping, max_force }) =
            joint.motor
        {
            require(max_force >= 0.0, "Motor.max_force", max_force, "at least 0")?;
            data.set_motor_max_force(axis, max_force.min(f32::MAX)).set_motor(
                axis,
                SIGNED.number("Motor.target_position", target_position)?,
                SIGNED.number("Motor.target_velocity", target_velocity)?,
                AMOUNT.number("Motor.stiffness", stiffness)?,
                AMOUNT.number("Motor.damping", damping)?,
            );
        }
    }
    Ok((data, axis))
}
