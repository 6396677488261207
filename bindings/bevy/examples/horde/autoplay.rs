//! Plays by itself. Its input follows from the tick alone, so every run ends in the same hash.

use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy_swathe::prelude::*;
use horde_game::enemies::Enemy;
use horde_game::hero::{Controls, Hero};

use crate::Options;
use crate::menu::Action;

const TICKS_PER_FRAME: u32 = 10;
/// The frames that it waits for at the end, so that all pipelines are ready.
const LAST_FRAMES: u32 = 10;

pub fn plugin(app: &mut App) {
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(TICKS_PER_FRAME))
        .add_systems(Startup, |mut actions: MessageWriter<Action>| {
            _ = actions.write(Action::NewGame)
        })
        .configure_sets(FixedUpdate, SwatheSystems::Tick.run_if(not(is_over)))
        .add_systems(FixedUpdate, circle.in_set(SwatheSystems::BeforeTick))
        .add_systems(Update, finish.run_if(is_over));
}

fn is_over(simulation: Option<Res<Simulation>>, options: Res<Options>) -> bool {
    simulation.is_some_and(|simulation| {
        let has_fallen =
            simulation.world().query_ref::<&Hero>().iter().any(|hero| hero.health <= 0.0);
        has_fallen || simulation.tick() >= options.ticks.unwrap_or(600)
    })
}

fn circle(mut simulation: ResMut<Simulation>) {
    let (sin, cos) = swathe::math::sin_cos(simulation.tick() as f32 * 0.02);
    simulation.set_input(Controls { walk: Vec2::new(cos, sin) });
}

fn finish(
    (simulation, options): (Res<Simulation>, Res<Options>),
    (mut frames, mut time): (Local<u32>, ResMut<Time<Virtual>>),
    mut commands: Commands,
) -> Result {
    time.pause();
    *frames += 1;
    if *frames != LAST_FRAMES {
        return Ok(());
    }
    let world = simulation.world();
    let (hero, enemies) =
        (*world.query_ref::<&Hero>().single()?, world.query_ref::<&Enemy>().len());
    let (tick, hash) = (simulation.tick(), world.hash()?);
    println!(
        "tick {tick}: {enemies} enemies, {} kills, health {:.0}, hash {hash:016x}",
        hero.kills,
        hero.health.max(0.0)
    );
    let Some(path) = options.screenshot.clone() else {
        commands.write_message(AppExit::Success);
        return Ok(());
    };
    commands.spawn(Screenshot::primary_window()).observe(
        move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
            let save =
                || -> Result { Ok(shot.image.clone().try_into_dynamic()?.to_rgb8().save(&path)?) };
            let saved = save()
                .inspect_err(|error| eprintln!("error: cannot write {}: {error}", path.display()));
            exit.write(saved.map_or(AppExit::error(), |()| AppExit::Success));
        },
    );
    Ok(())
}
