//! Keeps entities and rapier3d's rigid bodies in step. A ram knocks over a tower of crates, and those that fall off the
//! table are despawned.
//!
//! Rapier's world is not Swathe's state: a world that has it cannot be hashed, saved or rolled back.

use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
};
use swathe::prelude::*;
use swathe_sim::transform::Transform;

#[derive(Resource)]
struct Rapier(PhysicsWorld);

/// Asks for a box of this half size. Rapier moves a dynamic one, and follows the `Transform` of a kinematic one.
#[derive(Component)]
#[component(require(Transform))]
struct Rigid(Vec3, RigidBodyType);

/// An entity's body. The body has the entity's bits as its user data.
#[derive(Component)]
struct Handle(RigidBodyHandle);

#[derive(Component)]
struct Ram;

fn pose(transform: &Transform) -> Pose {
    Pose::from_parts(transform.translation, transform.rotation.into())
}

fn add_bodies(
    new: Query<(Entity, &Rigid, &Transform), Without<Handle>>,
    mut rapier: ResMut<Rapier>,
    mut commands: Commands,
) {
    for (entity, rigid, transform) in &new {
        let body = RigidBodyBuilder::new(rigid.1)
            .pose(pose(&transform))
            .user_data(entity.to_bits().into());
        let (handle, _) =
            rapier.0.insert(body, ColliderBuilder::cuboid(rigid.0.x, rigid.0.y, rigid.0.z));
        commands.insert(entity, Handle(handle));
    }
}

/// An observer, so that it also runs for a despawn.
fn remove_body(
    removed: OnRemove<Handle>,
    handles: Query<&Handle>,
    mut rapier: ResMut<Rapier>,
) -> swathe::Result {
    rapier.0.remove_body(handles.get(removed.entity)?.0);
    Ok(())
}

fn step(mut all: Query<(&Handle, &mut Transform)>, mut rapier: ResMut<Rapier>, time: Res<Time>) {
    // This does nothing to a body that is not kinematic.
    all.for_each(|(handle, transform)| {
        rapier.0.bodies[handle.0].set_next_kinematic_position(pose(transform))
    });
    rapier.0.integration_parameters.dt = time.dt;
    rapier.0.step();
    all.par_for_each(|(handle, transform)| {
        let pose = rapier.0.bodies[handle.0].position();
        (transform.translation, transform.rotation) = (pose.translation, pose.rotation.into());
    });
}

#[kernel]
fn push(transform: &mut Transform, time: Res<Time>, _: With<Ram>) {
    transform.translation.x += 2.0 * time.dt;
}

#[kernel]
fn clear_away(entity: Entity, transform: &Transform, mut commands: ParCommands) {
    if transform.translation.y < -10.0 {
        commands.despawn(entity);
    }
}

fn main() -> swathe::Result {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.insert_resource(Rapier(PhysicsWorld::new()));
    world.observe(remove_body)?;
    world.spawn((
        Rigid(Vec3::new(4.0, 0.5, 4.0), RigidBodyType::Fixed),
        Transform::from_translation(Vec3::Y * -0.5),
    ));
    world.spawn((
        Rigid(Vec3::new(0.5, 0.4, 1.0), RigidBodyType::KinematicPositionBased),
        Transform::from_translation(Vec3::new(-3.0, 0.5, 0.0)),
        Ram,
    ));
    world.spawn_batch((0..10).map(|level| {
        (
            Rigid(Vec3::splat(0.5), RigidBodyType::Dynamic),
            Transform::from_translation(Vec3::Y * (level as f32 + 0.5)),
        )
    }));

    let mut schedule = Schedule::new().add((add_bodies, push, step.after(add_bodies), clear_away));
    for second in 1..=7 {
        (0..60).try_for_each(|_| schedule.run(&mut world))?;
        let bodies = &world.resource::<Rapier>()?.0.bodies;
        println!("{second} s: {} entities, {} bodies", world.len(), bodies.len());
        assert_eq!(bodies.len(), world.len());
        for (_, body) in bodies.iter() {
            let entity = Entity::from_bits(body.user_data as u64).unwrap_or_default();
            assert_eq!(world.get::<Transform>(entity)?.translation, body.translation());
        }
    }
    assert!(world.len() < 12, "a crate has fallen off");
    Ok(())
}
