//! The command line.

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueEnum};
use swathe::{Executor, Simd};

use crate::scenes::SceneName;

/// About 4 GB of entities.
const MAX_COUNT: u64 = 20_000_000;
/// The time of every tick is kept.
const MAX_TICKS: u64 = 100_000_000;

/// Runs the demo scenes of the Swathe entity component system.
#[derive(Parser)]
#[command(name = "swathe", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a scene, and report its speed and the hash of its final state
    Run(RunOptions),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct RunOptions {
    /// The scene to run
    pub scene: SceneName,
    /// How many entities to start with [default: the scene's own]
    #[arg(long, value_name = "N", value_parser = whole(1, MAX_COUNT))]
    pub count: Option<u64>,
    /// How many ticks to run, each a 60th of a simulated second
    #[arg(long, value_name = "T", default_value_t = 600, value_parser = whole(1, MAX_TICKS))]
    pub ticks: u64,
    /// The seed of the scene's random numbers
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = whole(0, u64::MAX))]
    pub seed: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "K", value_parser = whole(1, Executor::MAX_THREADS as u64))]
    pub threads: Option<u64>,
    /// Which vector instructions to use
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = Level::Auto)]
    pub simd: Level,
    /// Never open a window
    #[arg(long)]
    pub headless: bool,
    /// Also print what each system costs; with --json, on standard error
    #[arg(long)]
    pub profile: bool,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    Auto,
    Baseline,
    Avx2,
    Avx512,
}

impl Level {
    pub fn forced(self) -> Option<Simd> {
        match self {
            Self::Auto => None,
            Self::Baseline => Some(Simd::Baseline),
            Self::Avx2 => Some(Simd::Avx2),
            Self::Avx512 => Some(Simd::Avx512),
        }
    }
}

/// Parses a whole number in a range. As in Rust, it may hold underscores.
fn whole(min: u64, max: u64) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let number =
            text.replace('_', "").parse().ok().filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| format!("expected a whole number from {min} to {max}"))
    }
}

/// The cause and any tips, without the usage. If help was asked for, prints it and exits.
pub fn one_line(error: &clap::Error) -> String {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let footer = |line: &str| line.starts_with("Usage:") || line.starts_with("For more");
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !footer(line));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    words.join(" ").replace(" tip:", "; tip:")
}
