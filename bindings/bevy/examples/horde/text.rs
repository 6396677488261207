//! The score, notices, and the numbers that rise from a hit.

use bevy::prelude::*;
use bevy_swathe::prelude::*;
use horde_game::RATE;
use horde_game::enemies::Enemy;
use horde_game::hero::{Hero, Hit};

/// More than this many numbers at once could not be read.
const MOST_NUMBERS: usize = 60;
const NUMBER_SECONDS: f32 = 0.6;

/// A line that shows for a few seconds.
#[derive(Resource, Default)]
pub struct Notice {
    text: String,
    left: f32,
}

impl Notice {
    pub fn say(&mut self, text: String) {
        *self = Self { text, left: 3.0 };
    }
}

#[derive(Component)]
struct Score;

/// Its seconds left.
#[derive(Component)]
struct Number(f32);

pub fn plugin(app: &mut App) {
    app.init_resource::<Notice>()
        .add_systems(Startup, set_up)
        .add_systems(Update, (write_score, show_hits, raise_numbers));
}

pub fn label(text: &str, size: f32) -> impl Bundle + use<> {
    (Text::new(text), TextFont::from_font_size(size))
}

fn set_up(mut commands: Commands) {
    let bar = Node { width: percent(100), padding: UiRect::axes(px(12), px(6)), ..default() };
    commands.spawn((
        bar,
        BackgroundColor(Color::BLACK.with_alpha(0.75)),
        GlobalZIndex(1),
        children![(Score, label("", 20.0))],
    ));
}

fn write_score(
    mut text: Single<&mut Text, With<Score>>,
    (simulation, mut notice, time): (Option<Res<Simulation>>, ResMut<Notice>, Res<Time>),
) {
    let score = simulation.and_then(|simulation| {
        let (world, seconds) = (simulation.world(), simulation.tick() / u64::from(RATE));
        let (hero, enemies) =
            (*world.query_ref::<&Hero>().single().ok()?, world.query_ref::<&Enemy>().len());
        let (clock, health) =
            (format!("{}:{:02}", seconds / 60, seconds % 60), hero.health.max(0.0));
        Some(format!(
            "{clock}   Health {health:.0}   Level {}   Kills {}   Enemies {enemies}   ",
            hero.level(),
            hero.kills
        ))
    });
    notice.left -= time.delta_secs();
    text.set_if_neq(Text(
        score.unwrap_or_default() + if notice.left > 0.0 { &notice.text } else { "" },
    ));
}

fn show_hits(
    mut hits: MessageReader<FromSwathe<Hit>>,
    numbers: Query<&Number>,
    mut commands: Commands,
) {
    let room = MOST_NUMBERS.saturating_sub(numbers.iter().len()).min(8);
    let every = hits.len().div_ceil(room.max(1)).max(1);
    for hit in hits.read().step_by(every).take(room) {
        let place = Transform::from_translation(hit.at.extend(20.0)).with_scale(Vec3::splat(0.05));
        commands.spawn((
            Number(NUMBER_SECONDS),
            Text2d(format!("{:.0}", hit.damage)),
            TextFont::from_font_size(18.0),
            place,
        ));
    }
    hits.clear();
}

fn raise_numbers(
    mut numbers: Query<(Entity, &mut Number, &mut Transform, &mut TextColor)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, mut number, mut transform, mut colour) in &mut numbers {
        number.0 -= time.delta_secs();
        transform.translation.y += 2.5 * time.delta_secs();
        colour.0 = Color::srgba(1.0, 0.95, 0.6, (2.0 * number.0 / NUMBER_SECONDS).min(1.0));
        if number.0 <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}
