//! `swathe run`.

use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use swathe::Executor;
use swathe::rollback::SelfCheck;
use swathe::schedule::Profiler;

use crate::arguments::RunOptions;
use crate::report::Report;
use crate::scenes::{self, Source};
use crate::{Result, counters};

pub fn run(options: &RunOptions) -> Result<Report> {
    let executor = executor(options)?;
    if let (Source::File(source), Some(output)) = (&options.scene, &options.save) {
        crate::bake::refuse_overwrite(source, output)?;
    }
    options.save.iter().try_for_each(swathe::files::check_writable)?;
    let mut world = options.scene.world(options.count.map(|count| count as usize), options.seed)?;
    let (mut schedule, mut check) =
        (scenes::schedule(&world), options.rollback.map(|depth| SelfCheck::new(depth as usize)));
    world.set_executor(executor.clone());
    let counter = options.profile.then(|| {
        let counter = counters::cache_misses();
        let profiler = Profiler::default();
        schedule
            .start_profile(counter.as_ref().map_or(profiler, |&read| profiler.cache_misses(read)));
        counter
    });

    // It draws on standard error, and only if that is a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left")?;
    let progress = ProgressBar::new(options.ticks).with_style(style);
    let mut milliseconds = Vec::new();
    for _ in 0..options.ticks {
        let start = Instant::now();
        match &mut check {
            Some(check) => check.run(&mut schedule, &mut world)?,
            None => schedule.run(&mut world)?,
        }
        milliseconds.push(start.elapsed().as_secs_f32() * 1e3);
        progress.inc(1);
    }
    progress.finish_and_clear();
    options.save.iter().try_for_each(|path| world.save_file(path))?;

    milliseconds.sort_by(f32::total_cmp);
    let percentile = |share: usize| {
        milliseconds[(milliseconds.len() as u64 * share as u64).div_ceil(100) as usize - 1]
    };
    Ok(Report {
        scene: options.scene.to_string(),
        entities: world.len(),
        ticks: options.ticks,
        threads: executor.threads(),
        simd: executor.simd(),
        median: percentile(50),
        p99: percentile(99),
        hash: world.hash()?,
        profile: schedule.profile().map(|profile| match counter {
            Some(Err(reason)) => format!("{profile}\ncache misses are not shown: {reason}"),
            _ => profile.to_string(),
        }),
    })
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
