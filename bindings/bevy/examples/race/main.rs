//! Races the horde game on Swathe against the same rules on Bevy's entities and sprites, and prints a Markdown table.
//!
//! A frame is one tick, Bevy's other schedules, extraction and preparation, one after another. It is not drawn: it only
//! submits its uploads, and that time is left out. The two sides take turns of some frames, so that a noisy machine slows both.

#[path = "../headless.rs"]
mod headless;
mod native;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use bevy::app::TaskPoolThreadAssignmentPolicy;
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy_swathe::prelude::*;
use clap::Parser;
use horde_game::enemies::Enemy;
use horde_game::hero::{Controls, Hero};
use horde_game::{arena, art};

const SCREEN: UVec2 = UVec2::new(1280, 720);
const FRAME_AT_60_HZ: f64 = 1e3 / 60.0;
const WARM_UP: usize = 10;
const TURN: usize = 20;

static DRAWS: AtomicBool = AtomicBool::new(true);
static SUBMITTING_NANOS: AtomicU64 = AtomicU64::new(0);

/// Races Swathe against Bevy's own entities.
#[derive(Parser)]
struct Options {
    /// The numbers of enemies, ascending.
    #[arg(default_values_t = [5_000, 10_000, 20_000, 50_000, 100_000, 200_000])]
    counts: Vec<usize>,
    /// The frames that are timed.
    #[arg(long, default_value_t = 120)]
    frames: usize,
    /// What the camera shows: what the game does at first, or the whole arena.
    #[arg(long, value_parser = ["close", "whole"], default_values = ["close", "whole"])]
    view: Vec<String>,
    /// Print the profile of Swathe's tick.
    #[arg(long)]
    profile: bool,
    /// Save what each side draws, as PREFIX-SIDE-VIEW.png.
    #[arg(long, value_name = "PREFIX")]
    pictures: Option<String>,
}

/// The hero walks in circles.
fn way(tick: u64) -> Vec2 {
    Vec2::from_angle(tick as f32 * 0.02)
}

fn app(metres_per_pixel: f32) -> (App, Handle<Image>) {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut pools = TaskPoolOptions::default();
    pools.compute = TaskPoolThreadAssignmentPolicy { min_threads: threads, ..pools.compute };
    let mut app = App::new();
    app.add_plugins(headless::plugins().set(TaskPoolPlugin { task_pool_options: pools }))
        .insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    app.sub_app_mut(RenderApp)
        .configure_sets(Render, RenderSystems::Render.run_if(|| DRAWS.load(Relaxed)))
        .add_systems(Render, submit.after(RenderSystems::Render).before(RenderSystems::Cleanup));
    let target = app.world_mut().add_asset(Image::new_target_texture(
        SCREEN.x,
        SCREEN.y,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    let zoom = Transform::from_scale(Vec2::splat(metres_per_pixel).extend(1.0));
    app.world_mut().spawn((Camera2d, Msaa::Off, RenderTarget::from(target.clone()), zoom));
    (app, target)
}

fn submit(queue: Res<RenderQueue>, device: Res<RenderDevice>) -> Result {
    let start = Instant::now();
    queue.submit([]);
    device.poll(PollType::wait_indefinitely())?;
    SUBMITTING_NANOS.store(start.elapsed().as_nanos() as u64, Relaxed);
    Ok(())
}

fn start_swathe(app: &mut App, count: usize) {
    let (image, layout) = art::atlas();
    let sheet = SpriteSheet::new(app.world_mut().add_asset(image), layout);
    let walk = |mut simulation: ResMut<Simulation>| {
        let walk = way(simulation.tick());
        simulation.set_input(Controls { walk });
    };
    app.add_plugins(SwathePlugin::in_2d())
        .insert_resource(SpriteSheets([(0, sheet)].into()))
        .insert_resource(horde_game::new_game(count, count).expect("the game's schedule is sound"))
        .add_systems(FixedUpdate, walk.in_set(SwatheSystems::BeforeTick));
}

/// In milliseconds.
fn frame(app: &mut App) -> f64 {
    let start = Instant::now();
    app.update();
    (start.elapsed().as_nanos() as u64 - SUBMITTING_NANOS.load(Relaxed)) as f64 * 1e-6
}

/// The mean frame of Swathe and of Bevy. A mean takes in the ticks that sort.
fn race(count: usize, (view, metres_per_pixel): (&str, f32), options: &Options) -> [f64; 2] {
    let sides = [("swathe", start_swathe as fn(&mut App, usize)), ("bevy", native::start)];
    DRAWS.store(options.pictures.is_some(), Relaxed);
    let mut apps = sides.map(|(side, start)| {
        let (mut app, target) = app(metres_per_pixel);
        start(&mut app, count);
        app.finish();
        app.cleanup();
        for number in 0..WARM_UP + 4 * usize::from(options.pictures.is_some()) {
            if let Some(prefix) = options.pictures.as_ref().filter(|_| number == WARM_UP) {
                app.world_mut()
                    .spawn(Screenshot::image(target.clone()))
                    .observe(save_to_disk(format!("{prefix}-{side}-{view}.png")));
            }
            app.update();
        }
        app
    });
    DRAWS.store(false, Relaxed);
    if options.profile {
        apps[0].world_mut().resource_mut::<Simulation>().schedule_mut().start_profile(default());
    }
    let (mut totals, turns) = ([0.0; 2], options.frames.div_ceil(TURN).max(1));
    for _ in 0..turns {
        for (app, total) in apps.iter_mut().zip(&mut totals) {
            *total += (0..TURN).map(|_| frame(app)).sum::<f64>();
        }
    }
    if let Some(profile) = apps[0].world_mut().resource_mut::<Simulation>().schedule_mut().profile()
    {
        eprintln!("{profile}");
    }
    check(&mut apps);
    totals.map(|total| total / (turns * TURN) as f64)
}

/// The two sum in other orders and draw other random numbers, so their games are alike but not equal.
fn check([ours, theirs]: &mut [App; 2]) {
    let (world, theirs) = (ours.world().resource::<Simulation>().world(), theirs.world_mut());
    let alive =
        [world.query_ref::<&Enemy>().len(), theirs.query::<&native::Foe>().iter(theirs).len()];
    let kills = [
        world.query_ref::<&Hero>().iter().map(|hero| hero.kills).sum(),
        theirs.resource::<native::Game>().hero.kills,
    ];
    eprintln!("alive {alive:?}, kills {kills:?}");
    assert!(
        alive[0].abs_diff(alive[1]) <= alive[0] / 100 + 20
            && kills[0].abs_diff(kills[1]) <= kills[0] / 3 + 10,
        "the games differ"
    );
}

fn main() {
    let options = Options::parse();
    println!("| View | Enemies | Swathe, ms | Bevy, ms | Ratio |\n| --- | --: | --: | --: | --: |");
    let mut limits = Vec::new();
    for view in options.view.iter().map(String::as_str) {
        let mut rows = Vec::new();
        for &count in &options.counts {
            let whole = 2.0 * arena::map(count).bounds()[1].y / SCREEN.y as f32;
            let [ours, theirs] = race(
                count,
                (view, if view == "close" { art::METRES_PER_PIXEL } else { whole }),
                &options,
            );
            println!("| {view} | {count} | {ours:.1} | {theirs:.1} | {:.1} |", theirs / ours);
            rows.push((count as f64, [ours, theirs]));
        }
        for (side, name) in ["Swathe", "Bevy"].into_iter().enumerate() {
            let pair = rows
                .windows(2)
                .find(|pair| (pair[0].1[side]..pair[1].1[side]).contains(&FRAME_AT_60_HZ));
            limits.extend(pair.map(|pair| {
                let share =
                    (FRAME_AT_60_HZ - pair[0].1[side]) / (pair[1].1[side] - pair[0].1[side]);
                format!(
                    "{name} leaves 60 Hz at {:.0} in the {view} view",
                    pair[0].0 + (pair[1].0 - pair[0].0) * share
                )
            }));
        }
    }
    println!("\n{}", limits.join("\n"));
}
