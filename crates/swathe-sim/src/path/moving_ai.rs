//! Reads the maps and problems of the [Moving AI benchmarks](https://movingai.com/benchmarks/formats.html).
//!
//! ```
//! use swathe_sim::path::moving_ai;
//!
//! let map = moving_ai::parse_map("type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n")?;
//! let problems = moving_ai::parse_problems("version 1\n0 tiny.map 3 2 0 0 2 0 4\n")?;
//! assert_eq!(map.find_path(problems[0].start, problems[0].goal).unwrap().length(), problems[0].length);
//! # Ok::<(), swathe_sim::Error>(())
//! ```

use std::io::Read;
use std::path::Path;

use super::{Cell, Map};
use crate::{Error, Result};

/// The largest file that is read.
const MAX_BYTES: u64 = 64 << 20;
const FORMAT: &str = "help: a Moving AI file is plain text in UTF-8";

/// A line of a `.scen` file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The width and the height of the map that it is for.
    pub map_size: [u32; 2],
    /// Where it starts.
    pub start: Cell,
    /// Where it ends.
    pub goal: Cell,
    /// The length of a shortest path, as the file gives it.
    pub length: f64,
}

fn fault(line: impl Into<Option<usize>>, reason: impl Into<String>) -> Error {
    Error::File { path: None, line: line.into(), reason: reason.into() }
}

/// The start of some text, fit for a message.
fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(40).flat_map(char::escape_debug).collect::<String>())
}

/// Those that are not blank, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|line| !line.1.is_empty())
}

/// Reads the text of a `.map` file. `.`, `G` and `S` cost 1, and `@`, `O`, `T` and `W` are walls.
pub fn parse_map(text: &str) -> Result<Map> {
    let (mut lines, mut width, mut height) = (lines(text), None, None);
    let (width, height) = loop {
        let (number, line) = lines.next().ok_or_else(|| {
            fault(None, "it ends before the line `map`, so it is not a Moving AI map")
        })?;
        let (key, value) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(key, value)| (key, value.trim()));
        let side = || {
            let side = value.parse::<u32>().ok().filter(|side| (1..=Map::MAX_SIDE).contains(side));
            side.ok_or_else(|| {
                fault(
                    number,
                    format!(
                        "the {key} is {}, and has to be from 1 to {}",
                        quoted(value),
                        Map::MAX_SIDE
                    ),
                )
            })
        };
        match &*key.to_ascii_lowercase() {
            "type" if value.eq_ignore_ascii_case("octile") => {}
            "type" => {
                return Err(fault(
                    number,
                    format!("the type is {}, and has to be `octile`", quoted(value)),
                ));
            }
            "width" => width = Some(side()?),
            "height" => height = Some(side()?),
            "map" => {
                break width.zip(height).ok_or_else(|| {
                    fault(number, "a `height` and a `width` have to come before `map`")
                })?;
            }
            _ => {
                return Err(fault(
                    number,
                    format!(
                        "expected `type`, `height`, `width` or `map`, and found {}\n{FORMAT}",
                        quoted(line)
                    ),
                ));
            }
        }
    };
    let (mut costs, mut rows) = (Vec::new(), 0);
    for (number, line) in lines {
        if rows == height {
            return Err(fault(
                number,
                format!("there are more rows than the height, which is {height}"),
            ));
        }
        for (column, sign) in (1..).zip(line.chars()) {
            costs.push(match sign {
                '.' | 'G' | 'S' => 1,
                '@' | 'O' | 'T' | 'W' => Map::WALL,
                _ => {
                    return Err(fault(
                        number,
                        format!("{sign:?} in column {column} is none of . G S @ O T W"),
                    ));
                }
            });
        }
        if line.len() != width as usize {
            return Err(fault(
                number,
                format!("this row has {} cells, and the width is {width}", line.len()),
            ));
        }
        rows += 1;
    }
    if rows < height {
        return Err(fault(None, format!("it ends after {rows} of its {height} rows")));
    }
    Map::from_costs(width, height, &costs)
}

/// Reads the text of a `.scen` file.
pub fn parse_problems(text: &str) -> Result<Vec<Problem>> {
    let mut lines = lines(text);
    let (number, first) = lines.next().ok_or_else(|| fault(None, "it is empty"))?;
    if !matches!(
        first.to_ascii_lowercase().split_whitespace().collect::<Vec<_>>()[..],
        ["version", "1" | "1.0"]
    ) {
        return Err(fault(
            number,
            format!("expected `version 1`, and found {}\n{FORMAT}", quoted(first)),
        ));
    }
    lines.map(|(number, line)| problem(line).map_err(|reason| fault(number, reason))).collect()
}

fn problem(line: &str) -> Result<Problem, String> {
    fn number<T: std::str::FromStr>(what: &str, text: &str) -> Result<T, String> {
        text.parse().map_err(|_| format!("{} is not a number that {what} can be", quoted(text)))
    }
    // The name of the map may hold spaces.
    let [_bucket, _map, .., width, height, x, y, goal_x, goal_y, length] =
        line.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err("expected a bucket, a map, its width and height, the start's x and y, the goal's, and a length".into());
    };
    Ok(Problem {
        map_size: [number("a width", width)?, number("a height", height)?],
        start: Cell::new(number("a column", x)?, number("a row", y)?),
        goal: Cell::new(number("a column", goal_x)?, number("a row", goal_y)?),
        length: number("a length", length)?,
    })
}

/// Reads a `.map` file of up to 64 MiB.
pub fn open_map(path: impl AsRef<Path>) -> Result<Map> {
    open(path.as_ref(), parse_map)
}

/// Reads a `.scen` file of up to 64 MiB.
pub fn open_problems(path: impl AsRef<Path>) -> Result<Vec<Problem>> {
    open(path.as_ref(), parse_problems)
}

fn open<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    let parsed = match std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
    {
        Err(error) => Err(fault(None, format!("cannot read it: {error}"))),
        Ok(len) if len as u64 > MAX_BYTES => Err(fault(None, "it is larger than 64 MiB")),

        Ok(_) => parse(&String::from_utf8_lossy(&bytes)),
    };
    parsed.map_err(|error| match error {
        Error::File { line, reason, .. } => Error::File { path: Some(path.into()), line, reason },
        other => other,
    })
}
