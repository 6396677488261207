//! The horde: it comes in waves, pours round the walls towards the hero, bites, and dies.

use bevy_swathe::AtlasSprite;
use swathe::prelude::*;
use swathe_sim::path::{FlowField, Map};
use swathe_sim::spatial::{Nearby, Position};
use swathe_sim::visibility::Color;

use crate::hero::{Hero, Pickup};
use crate::tables::{self, BOSS, KINDS};
use crate::{arena, art};

/// Enemies that are nearer than this push each other.
pub const ELBOW_ROOM: f32 = 1.0;
const HURT: Color = Color::hex(0xff6060);

#[derive(Component, Clone, Copy)]
#[component(split, name = "Enemy")]
pub struct Enemy {
    pub kind: u32,
    pub health: f32,
    /// The seconds for which it still shows a hit.
    pub flash: f32,
    /// How far it has walked.
    pub stride: f32,
    pub faces_left: bool,
}

#[derive(Component, Clone, Copy)]
#[component(name = "Boss")]
pub struct Boss;

#[derive(Resource, Clone)]
#[resource(name = "Waves")]
pub struct Waves {
    pub most: u32,
}

/// What all the enemies together take from the hero in a second.
#[derive(Resource, Total, Clone, Copy)]
#[resource(name = "Bites")]
pub struct Bites(pub f32);

#[derive(Event, Clone, Copy, PartialEq)]
#[event(name = "Died")]
pub struct Died {
    pub kind: u32,
}

#[swathe::lanes]
pub struct Damage(pub f32);

impl Effect for Damage {
    type Target = Enemy;

    fn apply(&self, enemy: &mut Enemy) {
        enemy.health -= self.0;
        enemy.flash = 0.12;
    }
}

pub fn spawn(kind: u32, at: Vec2) -> (Enemy, Position, AtlasSprite) {
    let row = KINDS[kind as usize];
    let enemy =
        Enemy { kind, health: row.health, flash: 0.0, stride: at.x.abs(), faces_left: false };
    (enemy, Position::from_2d(at), art::sprite(enemy.frame(), row.size, 2.0 + kind as f32))
}

/// Kinds and places all over a map, but for its middle.
pub fn scatter(map: &Map, count: usize) -> impl Iterator<Item = (u32, Vec2)> {
    let (mut random, far) = (Random::new(1), map.bounds()[1].length());
    let tries = std::iter::repeat_with(move || {
        let kind = [0, 0, 0, 0, 0, 1, 1, 2, 2, 3][random.below(10) as usize];
        Some((kind, arena::open_place(map, Vec2::ZERO, [14.0, far], &mut random)?))
    });
    tries.flatten().take(count)
}

/// A neighbour's push, and how much it crowds.
#[swathe::lanes]
#[inline(always)]
pub fn jostle(offset: Vec2, distance_squared: f32) -> Vec3 {
    let weight = 1.0 - distance_squared / (ELBOW_ROOM * ELBOW_ROOM);
    (offset * (-weight / (distance_squared + 1e-4).sqrt())).extend(weight)
}

#[swathe::lanes]
impl Enemy {
    /// Where it is after a tick. `crowd` is the sum of its neighbours' [`jostle`]s.
    #[inline(always)]
    pub fn walk(
        &mut self,
        at: Vec2,
        crowd: Vec3,
        hero: Vec2,
        field: &FlowField,
        map: &Map,
        dt: f32,
    ) -> Vec2 {
        let (straight, push) = ((hero - at).normalize_or_zero(), crowd.truncate());
        let way = if at.distance(hero) < 4.0 {
            straight
        } else {
            field.direction_2d(map, at).unwrap_or(straight)
        };
        // It slows for those in front of it, or the back of the horde would crush the front.
        let room = (1.0 - 0.6 * (crowd.z - push.dot(way))).max(0.0);
        let velocity = way * KINDS[self.kind as usize].speed * room + push * 2.5;
        self.stride += (velocity.length() + 0.5) * dt;
        self.flash -= dt;
        if way.x.abs() > 0.3 {
            self.faces_left = way.x < 0.0;
        }
        map.slide_2d(at, velocity * dt, 0.45)
    }

    #[inline(always)]
    pub fn bite(&self, distance: f32) -> f32 {
        let kind = KINDS[self.kind as usize];
        if distance < 0.5 + 0.5 * kind.size { kind.bite } else { 0.0 }
    }

    #[inline(always)]
    pub fn frame(&self) -> u32 {
        self.kind * art::FRAMES + (self.stride * 2.0) as u32 % art::FRAMES
    }

    #[inline(always)]
    pub fn tint(&self) -> Color {
        if self.flash > 0.0 { HURT } else { Color::WHITE }
    }

    #[inline(always)]
    pub fn loot(&self, mut random: Random) -> Option<Pickup> {
        let drops = random.chance(KINDS[self.kind as usize].loot);
        drops.then_some(Pickup { is_heart: random.chance(0.2), left: 30.0 })
    }
}

#[kernel(lanes)]
pub fn chase(
    (me, enemy, position): (Entity, &mut Enemy, &mut Position),
    others: Nearby<With<Enemy>>,
    hero: Single<&Position, With<Hero>>,
    field: Single<&FlowField>,
    map: Res<Map>,
    time: Res<Time>,
    _: Without<Hero>,
) {
    let (at, mut crowd) = (position.to_2d(), Vec3::ZERO);
    for other in others.neighbours(me, at, ELBOW_ROOM) {
        crowd += jostle(other.offset, other.distance_squared);
    }
    position.set_2d(enemy.walk(at, crowd, hero.to_2d(), &field, &map, time.dt));
}

#[kernel(lanes)]
pub fn bite(
    enemy: &Enemy,
    position: &Position,
    hero: Single<&Position, With<Hero>>,
    mut bites: Reduce<Bites>,
) {
    bites.add(Bites(enemy.bite(position.to_2d().distance(hero.to_2d()))));
}

#[kernel(lanes)]
pub fn animate(enemy: &Enemy, sprite: &mut AtlasSprite) {
    sprite.frame = enemy.frame();
    sprite.flip_x = enemy.faces_left;
    sprite.tint = enemy.tint();
}

#[kernel(lanes)]
pub fn die(
    (me, enemy, position): (Entity, &Enemy, &Position),
    mut deaths: EventWriter<Died>,
    mut commands: ParCommands,
) {
    if enemy.health <= 0.0 {
        commands.despawn(me);
        deaths.send(Died { kind: enemy.kind });
        if let Some(pickup) = enemy.loot(Random::new(2).entity(me)) {
            commands.spawn((pickup, *position, pickup.sprite()));
        }
    }
}

/// The kinds and the places of up to `room` enemies that come in a tick, out of the hero's sight.
pub fn arrivals(
    tick: u64,
    map: &Map,
    hero: Vec2,
    room: usize,
) -> impl Iterator<Item = (u32, Vec2)> {
    let mut random = Random::new(3).key(tick);
    let kinds =
        tables::due(tick).flat_map(|(kind, count)| std::iter::repeat_n(kind, count as usize));
    let place = move |kind| {
        let far = if kind == BOSS { 50.0 } else { 120.0 };
        Some((kind, arena::open_place(map, hero, [45.0, far], &mut random)?))
    };
    kinds.filter_map(place).take(room)
}

pub fn send_waves(
    enemies: Query<(), With<Enemy>>,
    hero: Single<&Position, With<Hero>>,
    (waves, map, time): (Res<Waves>, Res<Map>, Res<Time>),
    mut commands: ParCommands,
) {
    let room = (waves.most as usize).saturating_sub(enemies.len());
    for (kind, at) in arrivals(time.tick, &map, hero.to_2d(), room) {
        match kind {
            BOSS => commands.spawn((spawn(kind, at), Boss)),
            _ => commands.spawn(spawn(kind, at)),
        }
    }
}
