//! Survive a horde of 50,000. Swathe runs and draws the horde, and Bevy has the window, the text, the sound and the hero's sprite.
//!
//! Walk with WASD, the arrows or a stick, and click an enemy to smite it. R rewinds five seconds, Escape pauses, F5 saves, F9 loads, and the wheel zooms.

mod autoplay;
mod controls;
mod menu;
mod scene;
mod sound;
mod text;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_swathe::prelude::*;
use clap::Parser;
use horde_game::enemies::Died;
use horde_game::hero::{Deed, Hit};

/// Survive a horde.
#[derive(Parser, Resource, Clone)]
struct Options {
    /// Play by itself for this many ticks, print the outcome, and quit.
    #[arg(long)]
    ticks: Option<u64>,
    /// Play by itself, for 600 ticks unless `--ticks` says otherwise, and save a picture of the end as a PNG.
    #[arg(long)]
    screenshot: Option<PathBuf>,
    /// The enemies to start with.
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(..=i64::from(MOST)))]
    enemies: u32,
    /// The file that a game is saved in.
    #[arg(long, default_value = "horde.save")]
    save: PathBuf,
}

const MOST: u32 = 50_000;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Title,
    Playing,
    Paused,
    Fallen,
}

fn main() -> AppExit {
    let options = Options::parse();
    let window = Window { title: "Horde".into(), ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(SwathePlugin::in_2d())
        .init_state::<Screen>()
        .configure_sets(FixedUpdate, SwatheSystems::Tick.run_if(in_state(Screen::Playing)))
        .add_swathe_event::<Hit>()
        .add_swathe_event::<Died>()
        .add_swathe_event::<Deed>()
        .insert_resource(options.clone())
        .add_plugins((scene::plugin, menu::plugin, text::plugin, sound::plugin));
    match options.ticks.is_some() || options.screenshot.is_some() {
        true => app.add_plugins(autoplay::plugin),
        false => app.add_plugins(controls::plugin),
    };
    app.run()
}
