//! Shortest paths, one after another.

use std::path::PathBuf;
use std::sync::LazyLock;

use swathe::prelude::*;
use swathe_sim::path::{Cell, Map, moving_ai};

use crate::components::mix;
use crate::harness::{Sample, Stopwatch};

type Ends = Vec<(Cell, Cell)>;

static PARIS: LazyLock<Option<(Map, Ends)>> = LazyLock::new(|| {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/movingai");
    let map = PathBuf::from(std::env::var_os("MOVINGAI").unwrap_or(beside.into()))
        .join("Paris_1_512.map");
    let read = moving_ai::open_map(&map)
        .and_then(|read| Ok((read, moving_ai::open_problems(map.with_extension("map.scen"))?)));
    let (map, problems) = read
        .inspect_err(|error| {
            eprintln!("note: `paths` is left out, and MOVINGAI can name its folder: {error}")
        })
        .ok()?;
    Some((map, problems.iter().map(|problem| (problem.start, problem.goal)).collect()))
});

/// `n` of the problems on the map of Paris, evenly from the shortest to the longest.
pub fn paris(peer: &str, n: usize) -> Option<Sample> {
    let (map, all) = PARIS.as_ref()?;
    solve(peer, map, &(0..n).map(|number| all[number * all.len() / n]).collect::<Vec<_>>(), n)
}

/// Ten paths across a town of `n` cells.
pub fn town(peer: &str, n: usize) -> Option<Sample> {
    let (side, mut random) = (n.isqrt().clamp(8, Map::MAX_SIDE as usize) as u32, Random::new(1));
    let mut map = Map::new(side, side).ok()?;
    for _ in 0..n / 500 {
        let (x, y) = (1 + random.below(side) as i32, random.below(side) as i32);
        map.fill((x, y), (x + random.below(24) as i32, y + random.below(24) as i32), Map::WALL);
    }
    let last = side as i32 - 1;
    map.fill((last, 0), (last, last), 1);
    let ends: Ends = (0..10)
        .map(|_| {
            (Cell::new(0, random.below(side) as i32), Cell::new(last, random.below(side) as i32))
        })
        .collect();
    solve(peer, &map, &ends, n * ends.len())
}

fn solve(peer: &str, map: &Map, ends: &[(Cell, Cell)], operations: usize) -> Option<Sample> {
    let mut watch = Stopwatch::default();
    // Equally short paths have as many moves as each other.
    let moves: Vec<_> = match peer {
        "swathe" => watch.time(operations, || {
            ends.iter()
                .map(|&(from, to)| map.find_path(from, to).map_or(0, |path| path.cells().count()))
                .collect()
        }),
        #[cfg(feature = "pathfinding")]
        "pathfinding" => {
            let search = a_star(map);
            watch.time(operations, || ends.iter().map(|&(from, to)| search(from, to)).collect())
        }
        _ => return None,
    };
    Some(watch.sample(moves.into_iter().fold(0, |hash, moves| mix(hash ^ moves as u64))))
}

/// A node is an index, its moves are worked out beforehand, and costs are integers.
#[cfg(feature = "pathfinding")]
fn a_star(map: &Map) -> impl Fn(Cell, Cell) -> usize {
    const STRAIGHT: u64 = 1 << 28;
    const DIAGONAL: u64 = 379_625_062;
    const MOVES: [(i32, i32); 8] =
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];

    let shift = map.width().next_power_of_two().ilog2();
    let place = move |index: i32| (index & ((1 << shift) - 1), index >> shift);
    let allowed = |(x, y): (i32, i32)| {
        MOVES.map(|(dx, dy)| {
            [(dx, dy), (dx, 0), (0, dy)]
                .iter()
                .all(|step| map.cost((x + step.0, y + step.1)) != Map::WALL)
        })
    };
    let masks = (0..(map.height() as i32) << shift).map(|index| {
        allowed(place(index)).iter().rfold(0, |mask, &allowed| mask << 1 | u8::from(allowed))
    });
    let masks: Vec<u8> = masks.collect();
    move |from, to| {
        let successors = |&index: &i32| {
            let mask = masks[index as usize];
            let cost = |number| if number < 4 { STRAIGHT } else { DIAGONAL };
            (0..8).filter(move |number| mask >> number & 1 == 1).map(move |number| {
                (index + (MOVES[number].1 << shift) + MOVES[number].0, cost(number))
            })
        };
        let estimate = |&index: &i32| {
            let (x, y) = (
                u64::from(place(index).0.abs_diff(to.x)),
                u64::from(place(index).1.abs_diff(to.y)),
            );
            x.abs_diff(y) * STRAIGHT + x.min(y) * DIAGONAL
        };
        let [start, goal] = [from, to].map(|cell| cell.y << shift | cell.x);
        pathfinding::prelude::astar(&start, successors, estimate, |&index| index == goal)
            .map_or(0, |path| path.0.len())
    }
}
