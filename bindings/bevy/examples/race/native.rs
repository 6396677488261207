//! The horde game on Bevy's own entities and sprites. It calls the same functions as the kernels do.
//!
//! It is written for speed. It has Swathe's grid and vectorised sum over neighbours, and moves and animates the enemies in one parallel pass. A `Sprite` is
//! written only when it changes, and is masked, so that Bevy need not sort it, and nothing is interpolated or announced.

use bevy::prelude::*;
use bevy::sprite::SpriteAlphaMode;
use bevy::utils::Parallel;
use bevy_swathe::AtlasSprite;
use horde_game::enemies::{self, Damage, ELBOW_ROOM, Enemy};
use horde_game::hero::{self, Bullet, Hero, Pickup, REACH, SIGHT};
use horde_game::{RATE, arena, art};
use swathe::Executor;
use swathe::math::Random;
use swathe::system::Effect;
use swathe_sim::grid::Grid;
use swathe_sim::path::{FlowField, Map};

const DT: f32 = 1.0 / RATE as f32;

/// An enemy, and its number in the grid.
#[derive(Component)]
pub struct Foe(Enemy, u32);
#[derive(Component)]
struct Shot(Bullet);
#[derive(Component)]
struct Loot(Pickup);

#[derive(Resource)]
pub struct Game {
    pub hero: Hero,
    at: Vec2,
    tick: u64,
    most: usize,
    map: Map,
    field: FlowField,
    grid: Grid<Vec2, Entity>,
    executor: Executor,
    atlas: (Handle<Image>, Handle<TextureAtlasLayout>),
}

impl Game {
    fn looks(&self, sprite: AtlasSprite, at: Vec2) -> (Sprite, Transform) {
        let atlas = TextureAtlas { layout: self.atlas.1.clone(), index: sprite.frame as usize };
        let looks = Sprite {
            custom_size: Some(sprite.scale * art::SIDE as f32),
            alpha_mode: SpriteAlphaMode::Mask(0.5),
            ..Sprite::from_atlas_image(self.atlas.0.clone(), atlas)
        };
        (
            looks,
            Transform::from_translation(at.extend(sprite.layer))
                .with_rotation(Quat::from_rotation_z(sprite.angle)),
        )
    }

    fn foes(&self, arrivals: impl Iterator<Item = (u32, Vec2)>) -> Vec<(Foe, (Sprite, Transform))> {
        let spawn = |(kind, at)| {
            let (enemy, _, sprite) = enemies::spawn(kind, at);
            (Foe(enemy, 0), self.looks(sprite, at))
        };
        arrivals.map(spawn).collect()
    }
}

pub fn start(app: &mut App, count: usize) {
    let ((image, layout), world) = (art::atlas(), app.world_mut());
    let game = Game {
        hero: hero::spawn().0,
        at: Vec2::ZERO,
        tick: 0,
        most: count,
        map: arena::map(count),
        field: default(),
        grid: default(),
        executor: default(),
        atlas: (world.add_asset(image), world.add_asset(layout)),
    };
    world.spawn_batch(game.foes(enemies::scatter(&game.map, count)));
    app.insert_resource(game).insert_resource(Time::<Fixed>::from_hz(RATE.into())).add_systems(
        FixedUpdate,
        (survey, strike, chase, lead, fly, collect).chain_ignore_deferred(),
    );
}

fn survey(mut game: ResMut<Game>, mut foes: Query<(Entity, &Transform, &mut Foe)>) {
    let Game { grid, executor, field, map, at, .. } = &mut *game;
    field.retarget([map.cell_at_2d(*at)]);
    field.update(map);
    let points = (0..).zip(&mut foes).map(|(number, (entity, transform, mut foe))| {
        foe.bypass_change_detection().1 = number;
        (transform.translation.truncate(), entity)
    });
    grid.rebuild(executor, points);
}

fn strike(game: Res<Game>, mut shots: Query<(&mut Shot, &Transform)>, mut foes: Query<&mut Foe>) {
    for (mut shot, transform) in &mut shots {
        game.grid.within(transform.translation.truncate(), REACH, |near| {
            if shot.0.pierces(near.offset, DT)
                && let Ok(mut foe) = foes.get_mut(*near.item)
            {
                Damage(shot.0.damage).apply(&mut foe.0);
            }
        });
    }
}

fn chase(
    mut game: ResMut<Game>,
    mut foes: Query<(Entity, &mut Foe, &mut Transform, &mut Sprite)>,
    mut bites: Local<Parallel<f32>>,
    mut dead: Local<Parallel<Vec<(Entity, Enemy, Vec2)>>>,
    mut commands: Commands,
) {
    let Game { grid, executor, field, map, at: hero, .. } = &mut *game;
    let crowds = grid.sum_neighbours(
        executor,
        ELBOW_ROOM,
        #[inline(always)]
        |_, other| enemies::jostle(other.offset, other.distance_squared),
        #[inline(always)]
        |_, crowd: Vec3| crowd,
    );
    foes.par_iter_mut().for_each(|(entity, mut foe, mut transform, mut sprite)| {
        let Foe(enemy, number) = foe.bypass_change_detection();
        let at = enemy.walk(
            transform.translation.truncate(),
            crowds[*number as usize],
            *hero,
            field,
            map,
            DT,
        );
        transform.translation = at.extend(transform.translation.z);
        let bite = enemy.bite(at.distance(*hero));
        if bite > 0.0 {
            *bites.borrow_local_mut() += bite;
        }
        if enemy.health <= 0.0 {
            dead.borrow_local_mut().push((entity, *enemy, at));
        }
        let [_, red, green, blue] = enemy.tint().0.rotate_right(8).to_be_bytes();
        let (index, flip_x, color) =
            (enemy.frame() as usize, enemy.faces_left, Color::srgb_u8(red, green, blue));
        if (sprite.texture_atlas.as_ref().map(|atlas| atlas.index), sprite.flip_x, sprite.color)
            != (Some(index), flip_x, color)
        {
            (sprite.flip_x, sprite.color) = (flip_x, color);
            sprite.texture_atlas.iter_mut().for_each(|atlas| atlas.index = index);
        }
    });
    drop(crowds);
    game.hero.health -= bites.iter_mut().map(std::mem::take).sum::<f32>() * DT;
    for (entity, enemy, at) in dead.drain() {
        game.hero.kills += 1;
        commands.entity(entity).despawn();
        if let Some(pickup) = enemy.loot(Random::new(2).key(entity.to_bits())) {
            commands.spawn((Loot(pickup), game.looks(pickup.sprite(), at)));
        }
    }
}

/// The hero shoots and walks, and the waves come.
fn lead(mut game: ResMut<Game>, mut commands: Commands) {
    let aim = game.grid.nearest(game.at, SIGHT, |_| true).map(|near| near.offset);
    for number in 0..game.hero.volley(aim.is_some(), DT) {
        let bullet = game.hero.bullet(aim.unwrap_or_default(), number);
        commands.spawn((Shot(bullet), game.looks(bullet.sprite(), game.at)));
    }
    game.at = game.hero.walk(game.at, crate::way(game.tick), &game.map, DT);
    let room = game.most.saturating_sub(game.grid.len());
    commands.spawn_batch(game.foes(enemies::arrivals(game.tick, &game.map, game.at, room)));
    game.tick += 1;
}

fn fly(
    game: Res<Game>,
    mut shots: Query<(Entity, &mut Shot, &mut Transform)>,
    mut commands: Commands,
) {
    for (entity, mut shot, mut transform) in &mut shots {
        match shot.0.fly(transform.translation.truncate(), &game.map, DT) {
            Some(at) => transform.translation = at.extend(transform.translation.z),
            None => commands.entity(entity).despawn(),
        }
    }
}

fn collect(
    mut game: ResMut<Game>,
    mut loot: Query<(Entity, &mut Loot, &mut Transform)>,
    mut commands: Commands,
) {
    for (entity, mut loot, mut transform) in &mut loot {
        let at = loot.0.drift(transform.translation.truncate(), game.at, DT);
        transform.set_if_neq(transform.with_translation(at.extend(transform.translation.z)));
        let is_taken = at.distance(game.at) < 0.8;
        if is_taken {
            game.hero.take(loot.0);
        }
        if is_taken || loot.0.left <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}
