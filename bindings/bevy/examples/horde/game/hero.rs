//! The hero, the bullets, and what there is to pick up.

use bevy_swathe::AtlasSprite;
use swathe::math::{atan2, sin_cos};
use swathe::prelude::*;
use swathe_sim::path::Map;
use swathe_sim::spatial::{Nearby, Position};

use crate::art;
use crate::enemies::{Bites, Damage, Died, Enemy};

pub const FULL_HEALTH: f32 = 100.0;
pub const SIGHT: f32 = 16.0;
/// How far from a bullet an enemy can be that it hits in this tick.
pub const REACH: f32 = 1.0;
const BULLET_SPEED: f32 = 30.0;

/// The player's input for a tick.
#[derive(Resource, Clone, Copy, Default)]
#[resource(name = "Controls")]
pub struct Controls {
    pub walk: Vec2,
}

/// The player has clicked on an enemy.
#[derive(Event, Clone, Copy)]
#[event(name = "Smite")]
pub struct Smite(pub Entity);

#[derive(Event, Clone, Copy, PartialEq)]
#[event(name = "Hit")]
pub struct Hit {
    pub at: Vec2,
    pub damage: f32,
}

#[derive(Event, Clone, Copy, PartialEq)]
#[event(name = "Deed")]
pub enum Deed {
    Shot,
    Smote,
    Collected,
    Fell,
}

#[derive(Component, Clone, Copy)]
#[component(name = "Hero")]
pub struct Hero {
    pub health: f32,
    pub gems: u32,
    pub kills: u32,
    /// The seconds until it can shoot, and until it can smite.
    pub reload: f32,
    pub recharge: f32,
}

#[derive(Component, Clone, Copy)]
#[component(split, name = "Bullet")]
pub struct Bullet {
    pub way: Vec2,
    pub damage: f32,
    /// The enemies that it can still go through, and the seconds that it has left.
    pub pierce: u32,
    pub left: f32,
}

#[derive(Component, Clone, Copy)]
#[component(split, name = "Pickup")]
pub struct Pickup {
    pub is_heart: bool,
    pub left: f32,
}

pub fn spawn() -> (Hero, Position) {
    (
        Hero { health: FULL_HEALTH, gems: 0, kills: 0, reload: 0.0, recharge: 0.0 },
        Position::from_2d(Vec2::ZERO),
    )
}

#[swathe::lanes]
impl Hero {
    pub fn level(&self) -> u32 {
        1 + self.gems.isqrt()
    }

    pub fn walk(&self, at: Vec2, way: Vec2, map: &Map, dt: f32) -> Vec2 {
        map.slide_2d(at, way.clamp_length_max(1.0) * 7.0 * dt, 0.6)
    }

    /// How many bullets it fires in this tick.
    pub fn volley(&mut self, has_target: bool, dt: f32) -> u32 {
        self.reload -= dt;
        if self.reload > 0.0 || !has_target {
            return 0;
        }
        self.reload = 0.15;
        (2 * self.level() + 1).min(41)
    }

    /// They fan out to either side of the aim.
    pub fn bullet(&self, aim: Vec2, number: u32) -> Bullet {
        let side = if number.is_multiple_of(2) { 0.155 } else { -0.155 };
        let (sin, cos) = sin_cos(number.div_ceil(2) as f32 * side);
        let way = aim.normalize_or(Vec2::X).rotate(Vec2::new(cos, sin));
        Bullet {
            way,
            damage: 9.0 + self.level() as f32,
            pierce: 2 + self.level().min(20) / 2,
            left: 0.8,
        }
    }

    pub fn take(&mut self, pickup: Pickup) {
        if pickup.is_heart {
            self.health = (self.health + 10.0).min(FULL_HEALTH);
        } else {
            self.gems += 1;
        }
    }
}

#[swathe::lanes]
impl Bullet {
    /// Whether it passes an enemy in this tick. That happens once, so it need not remember whom it has hit.
    #[inline(always)]
    pub fn pierces(&mut self, offset: Vec2, dt: f32) -> bool {
        let along = offset.dot(self.way);
        let hits = self.pierce > 0
            && along >= 0.0
            && along < BULLET_SPEED * dt
            && offset.perp_dot(self.way).abs() < 0.7;
        self.pierce -= u32::from(hits);
        hits
    }

    /// Where it is after a tick, unless it is spent.
    #[inline(always)]
    pub fn fly(&mut self, at: Vec2, map: &Map, dt: f32) -> Option<Vec2> {
        self.left -= dt;
        let at = at + self.way * BULLET_SPEED * dt;
        (self.left > 0.0 && self.pierce > 0 && map.cost_at_2d(at) != Map::WALL).then_some(at)
    }

    pub fn sprite(&self) -> AtlasSprite {
        AtlasSprite { angle: atan2(self.way.y, self.way.x), ..art::sprite(art::BULLET, 1.1, 9.0) }
    }
}

#[swathe::lanes]
impl Pickup {
    /// Where it is after a tick, in which the hero draws it in.
    #[inline(always)]
    pub fn drift(&mut self, at: Vec2, hero: Vec2, dt: f32) -> Vec2 {
        self.left -= dt;
        if at.distance(hero) < 12.0 { at.move_towards(hero, 12.0 * dt) } else { at }
    }

    pub fn sprite(&self) -> AtlasSprite {
        art::sprite(if self.is_heart { art::HEART } else { art::GEM }, 1.0, 1.0)
    }
}

impl Effect for Pickup {
    type Target = Hero;

    fn apply(&self, hero: &mut Hero) {
        hero.take(*self);
    }
}

#[kernel(lanes)]
pub fn walk(
    hero: &Hero,
    position: &mut Position,
    controls: Res<Controls>,
    map: Res<Map>,
    time: Res<Time>,
) {
    position.set_2d(hero.walk(position.to_2d(), controls.walk, &map, time.dt));
}

#[kernel(lanes)]
pub fn shoot(
    (me, hero, position): (Entity, &mut Hero, &Position),
    enemies: Nearby<With<Enemy>>,
    time: Res<Time>,
    mut deeds: EventWriter<Deed>,
    mut commands: ParCommands,
) {
    let mut aim = Vec2::INFINITY;
    for enemy in enemies.neighbours(me, position.to_2d(), SIGHT) {
        if enemy.distance_squared < aim.length_squared() {
            aim = enemy.offset;
        }
    }
    let count = hero.volley(aim.is_finite(), time.dt);
    for number in 0..count {
        let bullet = hero.bullet(aim, number);
        commands.spawn((bullet, *position, bullet.sprite()));
    }
    if count > 0 {
        deeds.send(Deed::Shot);
    }
}

#[kernel(lanes)]
pub fn strike(
    (me, bullet, position): (Entity, &mut Bullet, &Position),
    enemies: Nearby<With<Enemy>>,
    time: Res<Time>,
    mut damage: Effects<Damage>,
    mut hits: EventWriter<Hit>,
) {
    for enemy in enemies.neighbours(me, position.to_2d(), REACH) {
        if bullet.pierces(enemy.offset, time.dt) {
            damage.send(enemy.entity, Damage(bullet.damage));
            hits.send(Hit { at: position.to_2d() + enemy.offset, damage: bullet.damage });
        }
    }
}

#[kernel(lanes)]
pub fn fly(
    (me, bullet, position): (Entity, &mut Bullet, &mut Position),
    map: Res<Map>,
    time: Res<Time>,
    mut commands: ParCommands,
) {
    match bullet.fly(position.to_2d(), &map, time.dt) {
        Some(at) => position.set_2d(at),
        None => commands.despawn(me),
    }
}

#[kernel(lanes)]
pub fn collect(
    (me, pickup, position): (Entity, &mut Pickup, &mut Position),
    hero: Single<(Entity, &Position), With<Hero>>,
    time: Res<Time>,
    mut gifts: Effects<Pickup>,
    mut deeds: EventWriter<Deed>,
    mut commands: ParCommands,
    _: Without<Hero>,
) {
    let at = pickup.drift(position.to_2d(), hero.1.to_2d(), time.dt);
    position.set_2d(at);
    if at.distance(hero.1.to_2d()) < 0.8 {
        gifts.send(hero.0, *pickup);
        deeds.send(Deed::Collected);
        commands.despawn(me);
    } else if pickup.left <= 0.0 {
        commands.despawn(me);
    }
}

/// Blasts all around an enemy that was clicked.
pub fn smite(
    (mut clicks, mut hero, time): (EventReader<Smite>, Single<&mut Hero>, Res<Time>),
    (mut enemies, nearby): (Query<(&mut Enemy, &Position)>, Nearby<With<Enemy>>),
    (mut hits, mut deeds): (EventWriter<Hit>, EventWriter<Deed>),
) {
    const BLAST: Damage = Damage(200.0);
    hero.recharge -= time.dt;
    let aim = clicks.read().last().and_then(|click| Some(enemies.get(click.0).ok()?.1.to_2d()));
    let Some(centre) = aim.filter(|_| hero.recharge <= 0.0) else { return };
    hero.recharge = 1.0;
    deeds.send(Deed::Smote);
    for near in nearby.neighbours(Entity::NULL, centre, 6.0) {
        if let Ok((mut enemy, _)) = enemies.get_mut(near.entity) {
            BLAST.apply(&mut enemy);
            hits.send(Hit { at: centre + near.offset, damage: BLAST.0 });
        }
    }
}

pub fn suffer(
    mut hero: Single<&mut Hero>,
    (bites, time): (Res<Bites>, Res<Time>),
    mut deaths: EventReader<Died>,
    mut deeds: EventWriter<Deed>,
) {
    hero.kills += deaths.read().count() as u32;
    hero.health -= bites.0 * time.dt;
    if hero.health <= 0.0 {
        deeds.send(Deed::Fell);
    }
}
