//! Shots that take time to arrive.

use swathe::prelude::*;

use super::{Damage, Target, Team};
use crate::motion::{Heading, Position, Velocity, on_ground};

/// The cosine of the widest angle off its heading at which an entity fires.
const AIMED: f32 = 0.99;

/// Fires at the [`Target`] when it is ahead and in range.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Weapon")]
pub struct Weapon {
    /// How far it shoots, measured on the ground.
    pub range: f32,
    /// The health that a hit takes.
    pub damage: f32,
    /// The distance that a shot flies in a second.
    pub shot_speed: f32,
    /// How near a shot has to land to hit.
    pub hit_radius: f32,
    /// The seconds between shots.
    pub period: f32,
    /// The seconds until it can fire.
    pub cooldown: f32,
}

/// A shot that flies to where its target was, and hits if that is still near.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Projectile")]
pub struct Projectile {
    /// Who it is meant for.
    pub target: Entity,
    /// The health that a hit takes.
    pub damage: f32,
    /// How near it has to land.
    pub hit_radius: f32,
    /// The seconds until it lands.
    pub flight: f32,
}

/// Counts down to the next shot.
#[kernel(lanes)]
pub fn reload(weapon: &mut Weapon, time: Res<Time>) {
    // It dips below zero for one tick, so that the next shot makes up for the rounding.
    weapon.cooldown = if weapon.cooldown > 0.0 { weapon.cooldown - time.dt } else { 0.0 };
}

/// Spawns projectiles.
#[kernel(lanes)]
pub fn fire(
    weapon: &mut Weapon,
    (position, heading, team): (&Position, &Heading, &Team),
    target: &Target,
    mut commands: ParCommands,
) {
    let ready = target.entity != Entity::NULL && weapon.cooldown <= 0.0;
    if !ready {
        return;
    }
    let offset = target.point - position.0;
    let ground = on_ground(offset);
    if ground.length() <= weapon.range && heading.0.dot(ground) >= AIMED * ground.length() {
        let distance = offset.length();
        let Weapon { damage, hit_radius, shot_speed, .. } = *weapon;
        let shot =
            Projectile { target: target.entity, damage, hit_radius, flight: distance / shot_speed };
        commands.spawn((shot, *position, Velocity(offset.normalize_or_zero() * shot_speed), *team));
        weapon.cooldown += weapon.period;
    }
}

/// Lands projectiles.
#[kernel(lanes)]
pub fn strike(
    (entity, shot, position): (Entity, &mut Projectile, &Position),
    units: Query<&Position>,
    time: Res<Time>,
    mut hits: Effects<Damage>,
    mut commands: ParCommands,
) {
    shot.flight -= time.dt;
    if shot.flight > 0.0 {
        return;
    }
    if units.get(shot.target).is_ok_and(|target| target.0.distance(position.0) <= shot.hit_radius) {
        hits.send(shot.target, Damage(shot.damage));
    }
    commands.despawn(entity);
}
