//! Damage, healing and death.

use swathe::prelude::*;

use super::roster::{Fighters, Ranks};
use super::{Roster, Team};
use crate::spatial::{Nearby, OnGround, Position, on_ground};

/// An entity dies when this runs out.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Health")]
pub struct Health {
    /// What is left.
    pub now: f32,
    /// The most that healing gives it.
    pub full: f32,
}

/// In a scene, one that is given only `now` or only `full` is unhurt.
impl swathe::Notation for Health {
    fn complete(value: &mut Value, given: &dyn Fn(&str) -> bool) -> Result<(), String> {
        let number = |field| value.get(field).and_then(Value::as_f64).unwrap_or(0.0);
        if number("now").is_nan() || number("full").is_nan() || number("full") < 0.0 {
            return Err("a `Health` takes numbers, and its `full` is at least 0".into());
        }
        let (from, to) = match (given("now"), given("full")) {
            (true, false) => ("now", "full"),
            (false, true) => ("full", "now"),
            (true, true) => return Ok(()),
            (false, false) => return Err("a `Health` needs its `now` or its `full`".into()),
        };
        if let Some((known, blank)) = value.get(from).cloned().zip(value.get_mut(to)) {
            *blank = known;
        }
        Ok(())
    }
}

/// The effect that takes health.
#[derive(Clone, Copy, Debug, PartialEq)]
#[swathe::lanes]
pub struct Damage(pub f32);

impl Effect for Damage {
    type Target = Health;

    #[inline]
    fn apply(&self, health: &mut Health) {
        health.now -= self.0;
    }
}

/// The effect that gives health back, to those that have any left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Healing(pub f32);

impl Effect for Healing {
    type Target = Health;

    #[inline]
    fn apply(&self, health: &mut Health) {
        if health.now > 0.0 && health.now < health.full {
            health.now = health.full.min(health.now + self.0);
        }
    }
}

/// Damages every enemy nearby.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Harms")]
pub struct Harms {
    /// How far it reaches.
    pub radius: f32,
    /// The health that it takes from each in a second.
    pub rate: f32,
}

/// Heals every friend nearby.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Heals")]
pub struct Heals {
    /// How far it reaches.
    pub radius: f32,
    /// The health that it gives to each in a second.
    pub rate: f32,
}

/// The event that an entity's health has run out. It is despawned when commands are next applied.
#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(name = "swathe::Died")]
#[non_exhaustive]
pub struct Died {
    /// Who died.
    pub entity: Entity,
    /// Its side.
    pub team: Team,
    /// Where it was.
    pub position: Vec3,
}

/// Runs [`Harms`].
#[kernel]
pub fn harm(
    (aura, position, team): (&Harms, &Position, &Team),
    nearby: Nearby<Fighters, OnGround, Roster>,
    ranks: Res<Ranks>,
    time: Res<Time>,
    mut effects: Effects<Damage>,
) {
    let others = nearby.neighbours(Entity::NULL, on_ground(position.0), aura.radius);
    for enemy in others.filter(|other| ranks.team(other.index as usize) != *team) {
        effects.send(enemy.entity, Damage(aura.rate * time.dt));
    }
}

/// Runs [`Heals`].
#[kernel]
pub fn heal(
    (aura, position, team): (&Heals, &Position, &Team),
    nearby: Nearby<Fighters, OnGround, Roster>,
    ranks: Res<Ranks>,
    time: Res<Time>,
    healths: Query<&Health>,
    mut effects: Effects<Healing>,
) {
    let others = nearby.neighbours(Entity::NULL, on_ground(position.0), aura.radius);
    for friend in others.filter(|other| ranks.team(other.index as usize) == *team) {
        // Reading costs less than an effect, and most are unhurt.
        if healths.get(friend.entity).is_ok_and(|health| health.now < health.full) {
            effects.send(friend.entity, Healing(aura.rate * time.dt));
        }
    }
}

/// Despawns those with no health left, and sends [`Died`].
#[kernel(lanes)]
pub fn die(
    (entity, health, position, team): (Entity, &Health, &Position, &Team),
    mut deaths: EventWriter<Died>,
    mut commands: ParCommands,
) {
    if health.now <= 0.0 {
        deaths.send(Died { entity, team: *team, position: position.0 });
        commands.despawn(entity);
    }
}
