//! Solves the problems of a Moving AI `.scen` file on a `.map` file, and prints a line for each: its length, or why
//! it has no path.

use std::error::Error;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use swathe::Executor;
use swathe_sim::path::moving_ai;

fn run() -> Result<(), Box<dyn Error>> {
    let [map, problems] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: grid_paths MAP SCEN".into());
    };
    let (map, problems) = (moving_ai::open_map(map)?, moving_ai::open_problems(problems)?);
    let size = [map.width(), map.height()];
    if let Some(other) =
        problems.iter().map(|problem| problem.map_size).find(|&other| other != size)
    {
        return Err(format!(
            "the problems are for a map of {} by {}, and this one is {} by {}",
            other[0], other[1], size[0], size[1]
        )
        .into());
    }
    let ends: Vec<_> = problems.iter().map(|problem| (problem.start, problem.goal)).collect();
    let lines = map.find_paths(&Executor::default(), &ends).into_iter().map(|path| match path {
        Ok(path) => format!("{:.6}\n", path.length()),
        Err(reason) => format!("no path: {reason}\n"),
    });
    match io::stdout().write_all(lines.collect::<String>().as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
