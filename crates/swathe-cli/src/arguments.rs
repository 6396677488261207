//! The command line.

use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueEnum};
use swathe::{Executor, Simd};
use swathe_view::Picture;

use crate::scenes::Source;

/// About 4 GB of entities.
const MAX_COUNT: u64 = 20_000_000;
/// The time of every tick is kept.
pub const MAX_TICKS: u64 = 100_000_000;

/// Two snapshots are kept for each.
const MAX_ROLLBACK: u64 = 120;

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
    /// Turn a TOML scene or a glTF model into the native format, which loads faster
    Bake(BakeOptions),
    /// List the tables of a save or a baked scene, and print entities
    Inspect(InspectOptions),
}

#[derive(Args)]
pub struct BakeOptions {
    /// The .toml, .gltf or .glb file
    #[arg(value_name = "SOURCE")]
    pub scene: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The seed of the scene's random ranges [default: the scene's own]
    #[arg(long, value_name = "S", value_parser = whole(0, u64::MAX))]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub struct InspectOptions {
    /// The save or baked scene
    pub file: PathBuf,
    /// Print only this entity, given as 12v1 or by its index alone; may be repeated
    #[arg(long, value_name = "ID", value_parser = id)]
    pub entity: Vec<(u32, Option<u32>)>,
    /// How many entities of each table to print
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = whole(0, u32::MAX.into()))]
    pub rows: u64,
}

fn id(text: &str) -> Result<(u32, Option<u32>), &'static str> {
    let (index, generation) =
        text.split_once('v').map_or((text, None), |(index, generation)| (index, Some(generation)));
    index
        .parse()
        .ok()
        .zip(generation.map(str::parse).transpose().ok())
        .ok_or("expected an id such as 12v1, or 12")
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct RunOptions {
    /// boids, battle, particles, pile, crowd, or a file: a TOML scene, a baked one, or a save to go on from
    #[arg(value_parser = OsStringValueParser::new().try_map(Source::new))]
    pub scene: Source,
    /// How many entities to start with [default: the scene's own]
    #[arg(long, value_name = "N", value_parser = whole(1, MAX_COUNT))]
    pub count: Option<u64>,
    /// A Moving AI map for the battle [default: one that is generated]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// A glTF model or a baked one, for the crowd [default: a figure that is generated]
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// How many ticks to run, each a 60th of a simulated second [default: 600, or until the window is closed]
    #[arg(long, value_name = "T", value_parser = whole(1, MAX_TICKS))]
    pub ticks: Option<u64>,
    /// The seed of the scene's random numbers [default: 0, or a TOML scene's own]
    #[arg(long, value_name = "S", value_parser = whole(0, u64::MAX))]
    pub seed: Option<u64>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "K", value_parser = whole(1, Executor::MAX_THREADS as u64))]
    pub threads: Option<u64>,
    /// Which vector instructions to use
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t = Level::Auto)]
    pub simd: Level,
    /// Run the boids and the particles on the GPU, whose floats may differ from the CPU's
    #[arg(long)]
    pub gpu: bool,
    /// Never open a window
    #[arg(long)]
    pub headless: bool,
    /// Write a picture of the end, with no window
    #[arg(long, value_name = "FILE.png", value_parser = picture("png"))]
    pub screenshot: Option<PathBuf>,
    /// Write an animation of the run, with no window
    #[arg(long, value_name = "FILE.gif", value_parser = picture("gif"))]
    pub record: Option<PathBuf>,
    /// The size of the window or the pictures [default: 1280x720, and 640x360 with --record]
    #[arg(long, value_name = "WxH", value_parser = size, allow_hyphen_values = true)]
    pub size: Option<[u32; 2]>,
    /// Also print what each system costs, with no window; with --json, on standard error
    #[arg(long)]
    pub profile: bool,
    /// After every tick, roll back K ticks and check that replaying them gives the same state, with no window
    #[arg(long, value_name = "K", value_parser = whole(1, MAX_ROLLBACK), conflicts_with = "profile")]
    pub rollback: Option<u64>,
    /// Save the world at the end
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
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

/// The ending is checked, since a scene or a save that is named by mistake would be overwritten.
fn picture(ending: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(move |text| {
        let fits = |path: &PathBuf| {
            path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
        };
        Some(PathBuf::from(text))
            .filter(fits)
            .ok_or_else(|| format!("expected a name that ends in .{ending}"))
    })
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text| whole(1, Picture::MAX_SIDE.into())(text).ok().map(|side| side as u32);
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| {
        format!("expected a size such as 800x600, with sides from 1 to {}", Picture::MAX_SIDE)
    })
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
