//! The `swathe` program.

#![forbid(unsafe_code)]

mod arguments;
mod counters;
mod report;
mod run;
mod scenes;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let Command::Run(options) = match Arguments::try_parse() {
        Ok(arguments) => arguments.command,
        Err(error) => return fail(&arguments::one_line(&error), 2),
    };
    let text = match run::run(&options) {
        Ok(report) if options.json => {
            report.profile.iter().for_each(|profile| _ = writeln!(io::stderr(), "{profile}"));
            report.json()
        }
        Ok(report) => report
            .profile
            .iter()
            .fold(report.summary(), |text, profile| format!("{text}\n\n{profile}")),
        Err(error) => return fail(&error.to_string(), 1),
    };
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            fail(&format!("cannot write the result: {error}"), 1)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn fail(message: &str, code: u8) -> ExitCode {
    // If this cannot be written either, the exit code still tells.
    let _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::from(code)
}
