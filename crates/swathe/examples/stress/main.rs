//! Pushes the library to large sizes, and shows whether the cost of an item stays the same.
//!
//! `cargo run --release -p swathe --example stress [PART...]`
//!
//! Each part runs at a fraction of its size and then in full. A ratio near 1 means that time follows the
//! work. A higher one is a quadratic step, or data that has outgrown a cache. Times are only printed.
//! It fails if a result is wrong, or if memory does not level off.

mod churn;
mod entities;
mod family;
mod systems;
mod tables;

use std::alloc::System;
use std::process::ExitCode;
use std::time::Instant;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use swathe::Result;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

struct Part {
    name: &'static str,
    sizes: [usize; 2],
    /// How often it runs at each size. The fastest time counts.
    rounds: usize,
    run: fn(usize, &mut Laps) -> Result,
}

const PARTS: [Part; 5] = [
    Part { name: "entities", sizes: [1_000_000, 10_000_000], rounds: 1, run: entities::run },
    Part { name: "tables", sizes: [4096, 65_536], rounds: 2, run: tables::run },
    Part { name: "systems", sizes: [600, 6000], rounds: 3, run: systems::run },
    Part { name: "children", sizes: [100_000, 1_000_000], rounds: 2, run: family::run },
    Part { name: "ticks", sizes: [100_000, 1_000_000], rounds: 1, run: churn::run },
];

/// The nanoseconds for an item of each step, in the order that they were first taken.
#[derive(Default)]
struct Laps(Vec<(String, f64)>);

impl Laps {
    fn time<R>(&mut self, step: &str, items: usize, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        let nanos = start.elapsed().as_secs_f64() * 1e9 / items as f64;
        match self.0.iter_mut().find(|lap| lap.0 == step) {
            Some(lap) => lap.1 = lap.1.min(nanos),
            None => self.0.push((step.into(), nanos)),
        }
        result
    }
}

fn heap_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn measure(part: &Part) -> Result {
    let mut laps = [Laps::default(), Laps::default()];
    for (size, laps) in part.sizes.into_iter().zip(&mut laps) {
        (0..part.rounds).try_for_each(|_| (part.run)(size, laps))?;
    }
    let (title, [small, full]) = (format!("{}, ns each", part.name), part.sizes);
    println!("{title:<44}{small:>12}{full:>12}{:>8}", "ratio");
    for ((step, small), (_, full)) in laps[0].0.iter().zip(&laps[1].0) {
        println!("  {step:<42}{small:>12.1}{full:>12.1}{:>8.2}", full / small);
    }
    println!();
    Ok(())
}

fn main() -> ExitCode {
    let (wanted, names) = (Vec::from_iter(std::env::args().skip(1)), PARTS.map(|part| part.name));
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: there is no part `{unknown}`; the parts are {}", names.join(", "));
        return ExitCode::from(2);
    }
    let chosen = |part: &&Part| wanted.is_empty() || wanted.iter().any(|name| name == part.name);
    if let Err(error) = PARTS.iter().filter(chosen).try_for_each(measure) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
