//! Keeps a Bevy entity and a Swathe entity in one place, and ends them together.

use std::collections::HashMap;

use bevy::prelude::*;
use swathe_sim::spatial::{self, Pose, Position};

use crate::Simulation;
use crate::simulation::{Moment, Step};

#[derive(Resource, Clone, Copy)]
pub enum Space {
    Flat,
    Solid,
}

/// Ties a Bevy entity that has no parent to one of the [`Simulation`]. When either is despawned, so is the other: the Swathe one at the start of the
/// next tick. Removing the link unties them, and the end of the simulation despawns the Bevy one.
///
/// [`link`](crate::SwatheAppExt::link) makes these for you, and again when a rewind brings an entity back.
#[derive(Component, Clone)]
#[require(Transform)]
pub struct Link {
    entity: swathe::Entity,
    leads: bool,
    /// The simulation that it was first seen with.
    simulation: Option<u64>,
    seen: Moment,
    poses: [Pose; 2],
    /// Whether the Swathe entity has a rotation to follow.
    turns: bool,
}

impl Link {
    /// The Bevy entity's `Transform` follows the other, between its last two ticks. It turns with it if that has a `Transform`.
    pub fn following(entity: swathe::Entity) -> Self {
        Self {
            entity,
            leads: false,
            simulation: None,
            seen: default(),
            poses: default(),
            turns: false,
        }
    }

    /// The Swathe entity is put where the Bevy one is before each tick. That is input, so it is replayed.
    pub fn leading(entity: swathe::Entity) -> Self {
        Self { leads: true, ..Self::following(entity) }
    }

    /// The Swathe entity.
    pub fn entity(&self) -> swathe::Entity {
        self.entity
    }

    fn holds_in(&self, simulation: &Simulation) -> bool {
        self.simulation.is_none_or(|id| id == simulation.id())
            && simulation.world().contains(self.entity)
    }

    fn look(&mut self, simulation: &Simulation) {
        self.simulation = Some(simulation.id());
        if let Some(step) = self.seen.step_to(simulation.moment()) {
            let now = spatial::pose(&simulation.world().query_ref(), self.entity);
            let before = match step {
                Step::Tick => self.poses[1],
                Step::Change => self.poses[0],
                Step::Jump => now,
            };
            (self.poses, self.seen) = ([before, now], simulation.moment());
            self.turns = simulation.world().has::<spatial::Transform>(self.entity);
        }
    }
}

/// The kinds of input that links give.
struct Moved;
struct Despawned;

pub fn look(
    mut links: Query<(Entity, &mut Link)>,
    simulation: Option<Res<Simulation>>,
    mut commands: Commands,
) {
    for (entity, mut link) in &mut links {
        match &simulation {
            Some(simulation) if link.holds_in(simulation) => {
                link.bypass_change_detection().look(simulation)
            }
            None if link.simulation.is_none() => {}
            _ => despawn_alone(&mut commands, entity),
        }
    }
}

fn despawn_alone(commands: &mut Commands, entity: Entity) {
    commands.entity(entity).try_remove::<Link>().try_despawn();
}

pub fn despawn_other(
    despawn: On<Despawn<Link>>,
    links: Query<&Link>,
    simulation: Option<ResMut<Simulation>>,
) {
    if let (Ok(link), Some(mut simulation)) = (links.get(despawn.entity), simulation)
        && link.holds_in(&simulation)
    {
        let entity = link.entity;
        simulation.edit_entity::<Despawned>(entity, move |world| world.despawn(entity));
    }
}

pub fn place(
    mut links: Query<(&Link, &mut Transform)>,
    (simulation, space, time): (Res<Simulation>, Res<Space>, Res<Time<Fixed>>),
) {
    let blend = simulation.blend(&time);
    for (link, mut transform) in links.iter_mut().filter(|link| !link.0.leads) {
        let [from, to] = link.poses;
        let pose = Pose {
            position: from.position.lerp(to.position, blend),
            rotation: from.rotation.lerp(to.rotation, blend),
        };
        let (translation, rotation) = match *space {
            Space::Flat => {
                let (point, angle) = pose.to_2d();
                (point.extend(transform.translation.z), Quat::from_rotation_z(angle))
            }
            Space::Solid => (pose.position, pose.rotation.into()),
        };
        let rotation = if link.turns { rotation } else { transform.rotation };
        transform.set_if_neq(Transform { translation, rotation, ..*transform });
    }
}

pub fn lead(
    links: Query<(&Link, &Transform)>,
    mut simulation: ResMut<Simulation>,
    space: Res<Space>,
) {
    for (link, &Transform { translation, rotation, .. }) in &links {
        if !(link.leads && link.holds_in(&simulation)) {
            continue;
        }
        let pose = match *space {
            Space::Flat => {
                Pose::from_2d(translation.truncate(), (rotation * Vec3::X).truncate().to_angle())
            }
            Space::Solid => Pose { position: translation, rotation: rotation.into() },
        };
        let entity = link.entity;
        simulation.edit_entity::<Moved>(entity, move |world| {
            let turns = world.get_mut::<spatial::Transform>(entity).map(|mut transform| {
                (transform.translation, transform.rotation) = (pose.position, pose.rotation);
            });
            match turns.is_ok() && !world.has::<Position>(entity) {
                true => Ok(()),
                false => world.insert(entity, Position(pose.position)),
            }
        });
    }
}

pub fn keep_twins<C: swathe::Component, B: Component + Default>(
    mut twins: Local<HashMap<swathe::Entity, Entity>>,
    links: Query<(), With<Link>>,
    simulation: Res<Simulation>,
    mut commands: Commands,
) {
    let world = simulation.world();
    twins.retain(|&ours, &mut twin| {
        let (exists, is_wanted) = (links.contains(twin), world.has::<C>(ours));
        if exists && !is_wanted {
            despawn_alone(&mut commands, twin);
        }
        exists && is_wanted
    });
    for (entity, _) in world.query_ref::<(swathe::Entity, swathe::query::With<C>)>() {
        if !twins.contains_key(&entity) && !simulation.will_edit::<Despawned>(entity) {
            let mut link = Link::following(entity);
            link.look(&simulation);
            twins.insert(entity, commands.spawn((link, B::default())).id());
        }
    }
}
