//! What Bevy draws itself: the ground, the hero and the bosses' health. The camera follows the hero.

use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy_swathe::prelude::*;
use horde_game::enemies::{Boss, Enemy};
use horde_game::hero::{Controls, Hero};
use horde_game::tables::KINDS;
use horde_game::{arena, art};

#[derive(Component, Default)]
#[require(Visibility)]
struct Avatar;

#[derive(Component, Default)]
#[require(Visibility)]
struct BossBar;

#[derive(Resource)]
struct AvatarSprite(Sprite);

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::BLACK))
        .link::<Hero, Avatar>()
        .link::<Boss, BossBar>()
        .add_systems(Startup, set_up)
        .add_systems(
            Update,
            (dress, (animate_hero, fill_bars).run_if(resource_exists::<Simulation>), follow, zoom)
                .chain(),
        );
}

fn set_up(
    (mut images, mut layouts): (ResMut<Assets<Image>>, ResMut<Assets<TextureAtlasLayout>>),
    mut sheets: ResMut<SpriteSheets>,
    mut commands: Commands,
) {
    let ((image, layout), map) = (art::atlas(), arena::map(crate::MOST as usize));
    let image = images.add(image);
    sheets.insert(0, SpriteSheet::new(image.clone(), layout.clone()));
    let hero = Sprite::from_atlas_image(image, layouts.add(layout).into());
    commands.insert_resource(AvatarSprite(Sprite { custom_size: Some(Vec2::splat(2.0)), ..hero }));
    let [least, most] = map.bounds();
    commands.spawn(Sprite {
        custom_size: Some(most - least),
        ..Sprite::from_image(images.add(art::ground(&map)))
    });
    commands.spawn((
        Camera2d,
        Msaa::Off,
        Transform::from_scale(Vec3::new(art::METRES_PER_PIXEL, art::METRES_PER_PIXEL, 1.0)),
    ));
}

fn dress(
    mut heroes: Query<(Entity, &mut Transform), Added<Avatar>>,
    (bosses, sprite): (Query<Entity, Added<BossBar>>, Res<AvatarSprite>),
    mut commands: Commands,
) {
    for (hero, mut transform) in &mut heroes {
        // Above the enemies, and below the bullets.
        transform.translation.z = 8.0;
        commands.entity(hero).insert(sprite.0.clone());
    }
    for boss in &bosses {
        let bar = |color, z| {
            (Sprite::from_color(color, Vec2::new(5.0, 0.4)), Transform::from_xyz(0.0, 2.8, z))
        };
        commands
            .entity(boss)
            .insert(children![bar(Color::srgb(1.0, 0.2, 0.25), 15.0), bar(Color::BLACK, 14.0)]);
    }
}

fn animate_hero(
    mut sprite: Single<&mut Sprite, With<Avatar>>,
    simulation: Res<Simulation>,
) -> Result {
    let walk = simulation.world().resource::<Controls>()?.walk;
    let step = if walk == Vec2::ZERO { 0 } else { simulation.tick() as u32 / 6 % art::FRAMES };
    sprite.flip_x = walk.x < 0.0 || sprite.flip_x && walk.x == 0.0;
    sprite.texture_atlas.iter_mut().for_each(|atlas| atlas.index = (art::HERO + step) as usize);
    Ok(())
}

fn fill_bars(
    bosses: Query<(&Link, &Children), With<BossBar>>,
    mut bars: Query<&mut Transform>,
    simulation: Res<Simulation>,
) {
    for (link, children) in &bosses {
        if let (Ok(boss), Ok(mut bar)) =
            (simulation.world().get::<Enemy>(link.entity()), bars.get_mut(children[0]))
        {
            bar.scale.x = boss.health.max(0.0) / KINDS[boss.kind as usize].health;
        }
    }
}

fn follow(
    hero: Single<&Transform, With<Avatar>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Avatar>)>,
) {
    camera.translation = hero.translation.with_z(0.0);
}

fn zoom(wheel: Res<AccumulatedMouseScroll>, mut camera: Single<&mut Transform, With<Camera>>) {
    if wheel.delta.y != 0.0 {
        let scale = (camera.scale.x * 0.8f32.powf(wheel.delta.y.clamp(-1.0, 1.0))).clamp(0.02, 0.4);
        camera.scale = Vec3::new(scale, scale, 1.0);
    }
}
