//! Times Entity Component System libraries on the same workloads and prints TSV.

mod boids;
mod components;
mod gameplay;
mod harness;
mod kernels;
mod peers;
mod ready;
mod scenery;
mod workloads;

use std::num::NonZeroUsize;
use std::process::ExitCode;

const USAGE: &str = "usage: bench [--workload A,B] [--peer A,B] [--size N,M] [--rounds N] \
[--default-malloc]
A name that ends in * matches by prefix. --size replaces each workload's own sizes.";

struct Options {
    workloads: String,
    peers: String,
    sizes: Option<Vec<usize>>,
    rounds: usize,
    default_malloc: bool,
}

fn parse(mut args: impl Iterator<Item = String>) -> Result<Options, String> {
    let count = |text: &str| {
        text.parse().map(NonZeroUsize::get).map_err(|_| format!("`{text}` is not a count above 0"))
    };
    let mut options = Options {
        workloads: "*".into(),
        peers: "*".into(),
        sizes: None,
        rounds: 7,
        default_malloc: false,
    };
    while let Some(flag) = args.next() {
        let mut value = || args.next().ok_or(format!("{flag} needs a value"));
        match flag.as_str() {
            "--workload" => options.workloads = value()?,
            "--peer" => options.peers = value()?,
            "--size" => {
                options.sizes = Some(value()?.split(',').map(count).collect::<Result<_, _>>()?);
            }
            "--rounds" => options.rounds = count(&value()?)?,
            "--default-malloc" => options.default_malloc = true,
            _ => return Err(format!("unknown option `{flag}`")),
        }
    }
    Ok(options)
}

/// Keeps the items that one of the comma-separated `patterns` names. Each must name at least one.
fn select<T>(
    mut items: Vec<T>,
    name: impl Fn(&T) -> &'static str,
    patterns: &str,
) -> Result<Vec<T>, String> {
    let matches = |pattern: &str, item: &T| match pattern.strip_suffix('*') {
        Some(prefix) => name(item).starts_with(prefix),
        None => name(item) == pattern,
    };
    for pattern in patterns.split(',') {
        if !items.iter().any(|item| matches(pattern, item)) {
            let names: Vec<_> = items.iter().map(&name).collect();
            return Err(format!("`{pattern}` matches none of: {}", names.join(" ")));
        }
    }
    items.retain(|item| patterns.split(',').any(|pattern| matches(pattern, item)));
    Ok(items)
}

fn run() -> Result<ExitCode, String> {
    let options = parse(std::env::args().skip(1))?;
    let workloads = select(workloads::all(), |w| w.name, &options.workloads)?;
    let contestants = select(peers::all(), |c| c.name, &options.peers)?;
    if !options.default_malloc {
        harness::keep_heap_warm();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(peers::THREADS);
    pool.build_global().map_err(|error| error.to_string())?;

    println!("# cpu: {}", harness::cpu_model());
    println!(
        "# avx2: {}, rounds: {}, default malloc: {}",
        cfg!(target_feature = "avx2"),
        options.rounds,
        options.default_malloc,
    );
    println!("{}", harness::COLUMNS);
    let mut exit_code = ExitCode::SUCCESS;
    for workload in workloads {
        for &n in options.sizes.as_deref().unwrap_or(workload.sizes) {
            if !harness::compare(&workload, n, &contestants, options.rounds) {
                eprintln!("error: checksums differ on {} with n = {n}", workload.name);
                exit_code = ExitCode::FAILURE;
            }
        }
    }
    Ok(exit_code)
}

fn main() -> ExitCode {
    run().unwrap_or_else(|message| {
        eprintln!("error: {message}\n{USAGE}");
        ExitCode::from(2)
    })
}
