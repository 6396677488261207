//! The `swathe` program.

#![forbid(unsafe_code)]

mod arguments;
mod bake;
mod counters;
mod demos;
mod inspect;
mod interrupt;
mod looks;
mod pictures;
mod report;
mod run;
mod scenes;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use interrupt::Interrupt;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let command = match Arguments::try_parse() {
        Ok(arguments) => arguments.command,
        Err(error) => return fail(&arguments::one_line(&error), 2),
    };
    let interrupt = Interrupt::default();
    let text = match command {
        Command::Run(options) => {
            run::run(&options, &interrupt).map(|report| report.text(options.json))
        }
        Command::Bake(options) => bake::bake(&options, &interrupt),
        Command::Inspect(options) => inspect::inspect(&options),
    };
    let text = match text {
        Ok(text) => text,
        Err(error) => return fail(&message(&*error), 1),
    };
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            fail(&format!("cannot write the result: {error}"), 1)
        }
        _ => interrupt.status().map_or(ExitCode::SUCCESS, ExitCode::from),
    }
}

/// The library's advice on a missing resource is for a Rust program, and here there is only a scene.
fn message(error: &(dyn std::error::Error + 'static)) -> String {
    if let Some(swathe_view::Error::World(inner)) = error.downcast_ref() {
        return message(inner);
    }
    if let Some(swathe_sim::Error::World(inner)) = error.downcast_ref() {
        return message(inner);
    }
    match error.downcast_ref() {
        Some(swathe::Error::MissingResource { resource, system }) => {
            let user = system.as_ref().map(|system| format!("for system `{system}`, "));
            format!(
                "{}the scene has {}",
                user.unwrap_or_default(),
                scenes::lacks(&resource.to_string())
            )
        }
        Some(swathe::Error::System { system, cause }) => {
            format!("system `{system}` failed: {}", message(&**cause))
        }
        _ => error.to_string(),
    }
}

/// Text from a file must not steer the terminal.
fn printable(line: &str) -> String {
    line.chars()
        .flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] })
        .collect()
}

fn fail(message: &str, code: u8) -> ExitCode {
    let message = message.lines().map(printable).collect::<Vec<_>>().join("\n");
    // If this cannot be written either, the exit code still tells.
    let _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::from(code)
}
