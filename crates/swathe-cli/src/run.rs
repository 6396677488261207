//! `swathe run`.

use std::io::Write;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use swathe::prelude::*;
use swathe::rollback::SelfCheck;
use swathe::schedule::Profiler;
use swathe_sim::animation::{self, Player, Poses};
use swathe_view::{Error, Figure, Frame, Gpu};

use crate::arguments::{MAX_TICKS, RunOptions};
use crate::interrupt::Interrupt;
use crate::pictures::Pictures;
use crate::report::Report;
use crate::scenes::{self, Source};
use crate::{Result, bake, counters, looks};

pub fn run(options: &RunOptions, interrupt: &Interrupt) -> Result<Report> {
    let executor = executor(options)?;
    check_outputs(options)?;
    options.save.iter().try_for_each(swathe::files::check_writable)?;
    let figure = options.model.as_deref().map(bake::open_figure).transpose()?;
    let gpu = options.gpu.then(Gpu::new).transpose().map_err(|error| format!("--gpu: {error}"))?;
    let mut world = options.scene.world(options, figure.as_ref(), &executor, gpu.as_ref())?;
    let mut schedule = scenes::schedule(&world);
    let counter = options.profile.then(|| {
        let counter = counters::cache_misses();
        let profiler = Profiler::default();
        schedule
            .start_profile(counter.as_ref().map_or(profiler, |&read| profiler.cache_misses(read)));
        counter
    });

    let mut pictures = Pictures::new(options, &mut world, figure.as_ref())?;
    interrupt.catch()?;
    let unseen =
        options.headless || options.profile || options.rollback.is_some() || pictures.is_some();
    let shown = if unseen {
        None
    } else {
        in_a_window(options, &mut world, &mut schedule, figure.as_ref(), interrupt)?
    };
    let mut milliseconds = shown.map_or_else(
        || -> Result<_> {
            let milliseconds =
                headless(options, &mut world, &mut schedule, &mut pictures, interrupt)?;
            interrupt.hold();
            options.save.iter().try_for_each(|path| world.save_file(path))?;
            Ok(milliseconds)
        },
        Ok,
    )?;
    pictures.map(|pictures| pictures.finish(&mut world)).transpose()?;

    milliseconds.sort_by(f32::total_cmp);
    let percentile = |share: usize| {
        let place = (milliseconds.len() as u64 * share as u64).div_ceil(100) as usize;
        milliseconds.get(place.saturating_sub(1)).copied().unwrap_or_default()
    };
    Ok(Report {
        scene: options.scene.to_string(),
        entities: world.len(),
        ticks: milliseconds.len() as u64,
        threads: executor.threads(),
        simd: executor.simd(),
        adapter: gpu.map(|gpu| gpu.adapter()),
        median: percentile(50),
        p99: percentile(99),
        hash: world.hash()?,
        profile: schedule.profile().map(|profile| match counter {
            Some(Err(reason)) => format!("{profile}\ncache misses are not shown: {reason}"),
            _ => profile.to_string(),
        }),
    })
}

/// No output may replace an input, or another output. Only a save may replace the save that it goes on from.
fn check_outputs(options: &RunOptions) -> Result {
    let scene = if let Source::File(path) = &options.scene { Some(path) } else { None };
    let pictures = || options.screenshot.iter().chain(&options.record);
    let outputs: Vec<_> = options.save.iter().chain(pictures()).collect();
    for (place, output) in outputs.iter().enumerate() {
        scene
            .into_iter()
            .chain(&options.map)
            .try_for_each(|source| bake::refuse_overwrite(source, output))?;
        options
            .model
            .iter()
            .try_for_each(|model| bake::refuse_overwrite_of_model(model, output))?;
        let absolute = |path| std::path::absolute(path).ok();
        if outputs[..place]
            .iter()
            .any(|other| bake::is_same(other, output) || absolute(other) == absolute(output))
        {
            return Err(format!(
                "{}: the save and the pictures each need a file of their own",
                output.display()
            )
            .into());
        }
    }
    match scene.filter(|scene| pictures().any(|picture| bake::is_same(scene, picture))) {
        Some(scene) => {
            Err(format!("{}: a picture would replace the scene", scene.display()).into())
        }
        None => Ok(()),
    }
}

/// The milliseconds of each tick, or `None` if there can be no window.
fn in_a_window(
    options: &RunOptions,
    world: &mut World,
    schedule: &mut Schedule,
    figure: Option<&Figure>,
    interrupt: &Interrupt,
) -> Result<Option<Vec<f32>>> {
    let [width, height] = options.size.unwrap_or([1280, 720]);
    let (save, asked, saving) = (options.save.clone(), interrupt.clone(), interrupt.clone());
    let viewer = looks::viewer(world, figure)?
        .each_frame(move |mut frame: ResMut<Frame>| frame.close |= asked.status().is_some())
        .on_close(move |world| {
            saving.hold();
            save.iter().try_for_each(|path| world.save_file(path))
        })
        .title(format!("Swathe: {}", options.scene))
        .size(width, height);
    match viewer.ticks(options.ticks.unwrap_or(MAX_TICKS)).run(world, schedule) {
        Ok(played) => Ok(Some(
            played.times()[..played.tick() as usize]
                .iter()
                .map(|time| time.as_secs_f32() * 1e3)
                .collect(),
        )),
        Err(error @ (Error::NoDisplay(_) | Error::NoAdapter(_))) => {
            _ = writeln!(std::io::stderr(), "note: {error}, so this runs headless");
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

fn headless(
    options: &RunOptions,
    world: &mut World,
    schedule: &mut Schedule,
    pictures: &mut Option<Pictures>,
    interrupt: &Interrupt,
) -> Result<Vec<f32>> {
    let (ticks, mut check) = (
        options.ticks.unwrap_or(600),
        options.rollback.map(|depth| SelfCheck::new(depth as usize)),
    );
    // A window does this for each frame. Without it, the time would leave out most of the animation.
    if scenes::has::<Player>(world) {
        world.insert_resource(Poses::default());
        schedule.push(animation::pose());
    }
    // It draws on standard error, and only if that is a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left")?;
    let progress = ProgressBar::new(ticks).with_style(style);
    let mut milliseconds = Vec::new();
    for tick in 0..ticks {
        let start = Instant::now();
        match &mut check {
            Some(check) => check.run(schedule, world)?,
            None => schedule.run(world)?,
        }
        world.resource::<Gpu>().map_or(Ok(()), Gpu::finish)?;
        milliseconds.push(start.elapsed().as_secs_f32() * 1e3);
        pictures.iter_mut().try_for_each(|pictures| pictures.follow(tick, world))?;
        progress.inc(1);
        if interrupt.status().is_some() {
            break;
        }
    }
    progress.finish_and_clear();
    Ok(milliseconds)
}

fn executor(options: &RunOptions) -> Result<Executor> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = options.threads.map_or_else(cores, |threads| threads as usize);
    let executor = Executor::with_threads(threads.min(Executor::MAX_THREADS))?;
    Ok(match options.simd.forced() {
        Some(level) => executor.with_simd(level)?,
        None => executor,
    })
}
