//! The tutorial's game: dodge the swarm, and shoot it.

use std::sync::LazyLock;

use swathe_sim::prelude::*;
use swathe_sim::transform::Smooth;
use swathe_view::camera::Control;
use swathe_view::{Camera, Frame, Shape, Viewer, egui};

/// From the middle of the arena to its edge.
const RADIUS: f32 = 14.0;

#[derive(Component)]
struct Hero;
#[derive(Component)]
struct Enemy;
#[derive(Component)]
struct Shot;

#[derive(Resource, Clone, Default)]
struct Game {
    score: u32,
    ticks: u32,
    over: bool,
    hero: Vec3,
}

static HERO: LazyLock<Prefab> = LazyLock::new(|| ball(Hero, 0x44aaff));
static ENEMY: LazyLock<Prefab> = LazyLock::new(|| ball(Enemy, 0xff4433));
static SHOT: LazyLock<Prefab> = LazyLock::new(|| ball(Shot, 0xffee66));

fn ball(role: impl Bundle, color: u32) -> Prefab {
    let model = Shape::Sphere.model().with_tint(Color::hex(color));
    Prefab::new((role, model, Smooth::default(), Collider::sphere(0.5), Body::new(1.0)))
}

fn new_round(world: &mut World) -> swathe::Result {
    world.despawn_all::<With<Body>>()?;
    world.insert_resource(Game::default());
    world.spawn_prefab(&HERO, Transform::default())?;
    Ok(())
}

fn walk(
    mut hero: Query<(&mut Body, &mut Transform), With<Hero>>,
    input: Res<Input>,
    mut game: ResMut<Game>,
) {
    let way = Vec3::new(input.axis(Button::A, Button::D), 0.0, input.axis(Button::W, Button::S));
    hero.for_each(|(body, transform)| {
        body.velocity = way.normalize_or_zero() * 8.0;
        transform.translation = transform.translation.clamp_length_max(RADIUS);
        game.hero = transform.translation;
    });
}

fn shoot(input: Res<Input>, game: Res<Game>, mut commands: Commands) {
    let x = input.axis(Button::ArrowLeft, Button::ArrowRight);
    let z = input.axis(Button::ArrowUp, Button::ArrowDown);
    if let Some(aim) = Vec3::new(x, 0.0, z).try_normalize() {
        let muzzle = Transform::from_translation(game.hero + aim * 1.3);
        commands.spawn_prefab(&SHOT, (muzzle, Body::new(1.0).with_velocity(aim * 24.0)));
    }
}

fn swarm(mut game: ResMut<Game>, mut commands: Commands) {
    if game.ticks.is_multiple_of(60) {
        let mut random = Random::new(7).key(game.ticks.into());
        for _ in 0..1 + game.ticks / 180 {
            let Vec2 { x, y } = random.unit_vec2() * (RADIUS + 3.0);
            commands.spawn_prefab(&ENEMY, Transform::from_translation(Vec3::new(x, 0.0, y)));
        }
    }
    game.ticks += 1;
}

#[kernel]
fn chase(body: &mut Body, transform: &Transform, game: Res<Game>, _: With<Enemy>) {
    body.velocity = (game.hero - transform.translation).normalize_or_zero() * 3.0;
}

#[kernel]
fn expire(me: Entity, transform: &Transform, mut commands: ParCommands, _: With<Shot>) {
    if transform.translation.length() > RADIUS + 3.0 {
        commands.despawn(me);
    }
}

fn hit(
    mut touches: EventReader<Entered>,
    (heroes, enemies, shots): (Query<&Hero>, Query<&Enemy>, Query<&Shot>),
    mut game: ResMut<Game>,
    mut commands: Commands,
) {
    for touch in touches.read() {
        game.over |= touch.between(&heroes, &enemies).is_some();
        if let Some((shot, enemy)) = touch.between(&shots, &enemies) {
            game.score += 1;
            commands.despawn(shot);
            commands.despawn(enemy);
        }
    }
}

fn game() -> swathe::Result<(World, Schedule)> {
    let mut world = World::new();
    world.insert_resource(Time::fixed(60));
    world.init_resource::<Input>();
    world.init_resource::<Collisions>();
    world.insert_resource(Physics::default().with_gravity(Vec3::ZERO));
    new_round(&mut world)?;

    let play = (walk, shoot.every(8), swarm, chase, expire, collision::systems(), hit);
    let schedule = Schedule::new()
        .add(new_round.run_if(|input: Res<Input>| input.pressed(Button::R)))
        .add(play.run_if(|game: Res<Game>| !game.over))
        .stage("place")
        .add(transform::systems());
    Ok((world, schedule))
}

fn save_or_load(world: &mut World) -> swathe::Result {
    let input = &world.resource::<Frame>()?.input;
    if input.pressed(Button::K) {
        world.save_file("arena.save").unwrap_or_else(|error| eprintln!("{error}"));
    } else if input.pressed(Button::L) {
        world.load_file("arena.save").unwrap_or_else(|error| eprintln!("{error}"));
        world.resource_mut::<Frame>()?.edited = true;
    }
    Ok(())
}

fn scoreboard(ui: &mut egui::Ui, world: &mut World) {
    if let Ok(game) = world.resource::<Game>() {
        ui.heading(format!("Score: {}", game.score));
        if game.over {
            ui.heading("Game over. R starts again.");
        }
    }
}

fn main() -> swathe_view::Result {
    let (mut world, mut schedule) = game()?;
    world.insert_resource(Camera::top_down(Vec3::ZERO, 34.0).with_control(Control::Fixed));
    Viewer::new()
        .title("Arena")
        .help("WASD moves, the arrows shoot, K saves and L loads")
        .inspector_closed()
        .overlay(scoreboard)
        .each_frame(save_or_load)
        .run(&mut world, &mut schedule)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use swathe_sim::input::InputEvent;

    use super::*;

    /// Holds a key for some ticks, and lets go of it for one more.
    fn hold((world, schedule): &mut (World, Schedule), key: Button, ticks: u32) -> Game {
        for tick in 0..=ticks {
            let event = if tick < ticks { InputEvent::Pressed } else { InputEvent::Released };
            input::feed(world, [event(key)]);
            schedule.run(world).unwrap();
        }
        world.resource::<Game>().unwrap().clone()
    }

    #[test]
    fn a_kill_scores_and_a_touch_ends_the_round() {
        let mut play = game().unwrap();
        play.0.spawn_prefab(&ENEMY, Transform::from_translation(Vec3::X * 8.0)).unwrap();
        assert_eq!(hold(&mut play, Button::ArrowRight, 30).score, 1);
        assert!(hold(&mut play, Button::Space, 900).over);
        assert!(matches!(hold(&mut play, Button::R, 1), Game { score: 0, over: false, .. }));
    }

    #[test]
    fn a_loaded_game_goes_on_exactly_as_the_saved_one() {
        let (mut saved, mut loaded) = (game().unwrap(), game().unwrap());
        hold(&mut saved, Button::ArrowRight, 100);
        loaded.0.load(&saved.0.save().unwrap()).unwrap();
        hold(&mut saved, Button::W, 100);
        hold(&mut loaded, Button::W, 100);
        assert_eq!(saved.0.hash().unwrap(), loaded.0.hash().unwrap());
    }
}
