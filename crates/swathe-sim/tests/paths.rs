//! Searches and flow fields against Dijkstra's algorithm, and the readers of Moving AI files.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BinaryHeap, HashMap};

use swathe::prelude::*;
use swathe_sim::path::{Cell, FlowField, Map, NoPath, moving_ai};

/// `None` if the move is not allowed.
fn price(map: &Map, a: Cell, b: Cell) -> Option<f64> {
    let (x, y) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
    let open = [a, b, Cell::new(a.x, b.y), Cell::new(b.x, a.y)]
        .iter()
        .all(|&cell| map.cost(cell) != Map::WALL);
    (open && x.max(y) == 1)
        .then(|| f64::from(x + y).sqrt() * (f64::from(map.cost(a)) + f64::from(map.cost(b))) / 2.0)
}

fn dijkstra(map: &Map, goal: Cell) -> HashMap<Cell, f64> {
    let (mut done, mut open) = (
        HashMap::new(),
        BinaryHeap::from_iter((map.cost(goal) != Map::WALL).then_some(Reverse((0, goal)))),
    );
    while let Some(Reverse((bits, cell))) = open.pop() {
        if let Entry::Vacant(entry) = done.entry(cell) {
            entry.insert(f64::from_bits(bits));
            let around = (0..9).map(|at| Cell::new(cell.x + at % 3 - 1, cell.y + at / 3 - 1));
            open.extend(around.filter_map(|next| {
                Some(Reverse(((f64::from_bits(bits) + price(map, cell, next)?).to_bits(), next)))
            }));
        }
    }
    done
}

#[test]
fn paths_and_fields_are_optimal_on_maps_that_change() {
    let (mut random, mut found) = (Random::new(1), 0);
    for round in 0..120 {
        let (width, height) = [(70, 12), (9, 140), (25, 25), (1, 5)][round % 4];
        let (costs, mut map): (&[u8], _) = (
            [&[0, 0, 1][..], &[0, 1, 2, 3], &[0, 0, 9, 255, 2]][round % 3],
            Map::new(width, height).unwrap(),
        );
        let cell = |random: &mut Random| {
            Cell::new(random.below(width) as i32, random.below(height) as i32)
        };
        map.fill((-5, -5), (999, 999), costs[costs.len() - 1]);
        let goal = cell(&mut random);
        let mut field = FlowField::to([goal]);
        for _ in 0..4 {
            for _ in 0..random.below(50) {
                let (corner, size) = (cell(&mut random), [1, 6][round / 12 % 2]);
                map.fill(
                    corner,
                    (corner.x + random.below(size) as i32, corner.y - random.below(size) as i32),
                    costs[random.below(costs.len() as u32) as usize],
                );
            }
            assert_eq!(
                Map::from_costs(width, height, &map.rows().collect::<Vec<_>>().concat()).unwrap(),
                map
            );
            field.update(&map);
            let (expected, ends) = (
                dijkstra(&map, goal),
                (0..40).map(|_| (cell(&mut random), goal)).collect::<Vec<_>>(),
            );
            for (path, &(start, _)) in
                map.find_paths(&Executor::default(), &ends).into_iter().zip(&ends)
            {
                assert_eq!(
                    (path.is_ok(), field.distance(start).is_some()),
                    (expected.contains_key(&start), expected.contains_key(&start))
                );
                let Ok(path) = path else { continue };
                let (cells, flowed) = (
                    path.cells().collect::<Vec<_>>(),
                    std::iter::successors(Some(start), |&cell| field.next(cell))
                        .collect::<Vec<_>>(),
                );
                for cells in [cells, flowed] {
                    let walked: f64 =
                        cells.windows(2).map(|step| price(&map, step[0], step[1]).unwrap()).sum();
                    assert!(
                        (cells[0], cells[cells.len() - 1]) == (start, goal)
                            && (walked - expected[&start]).abs() < 1e-4,
                        "{round} {start} {path:?}"
                    );
                }
                assert!(
                    (path.length() - expected[&start]).abs() < 1e-4
                        && (f64::from(field.distance(start).unwrap()) - expected[&start]).abs()
                            < 0.01
                );
                found += 1;
            }
        }
    }
    assert!(found > 7000, "{found}");
}

const TOWN: &str = "type octile\nheight 3\nwidth 4\nmap\n..@G\nS.T.\n.WO@\n";

#[test]
fn each_way_to_have_no_path_has_its_answer() {
    let map = moving_ai::parse_map(TOWN).unwrap();
    let reasons = [
        ((2, 0), (0, 0)),
        ((0, 0), (1, 2)),
        ((-1, 0), (0, 0)),
        ((0, 0), (i32::MAX, 0)),
        ((0, 0), (3, 0)),
    ]
    .map(|(from, to)| map.find_path(from, to).unwrap_err());
    assert_eq!(
        reasons,
        [
            NoPath::StartInWall,
            NoPath::GoalInWall,
            NoPath::StartOutside,
            NoPath::GoalOutside,
            NoPath::NoRoute
        ]
    );
    assert_eq!(map.find_path((3, 1), (3, 1)).unwrap().corners(), [Cell::new(3, 1)]);
    assert!(
        map.is_clear((0, 0), (1, 1))
            && !map.is_clear((1, 1), (0, 2))
            && !map.is_clear((0, 0), (3, 0))
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_and_a_mistake_is_placed() {
    let problems = "version 1\n0\told town.map\t4\t3\t0\t0\t1\t1\t1.41421356\n";
    for save in [
        |text: &str| format!("\u{feff}{}", text.replace('\n', " \r\n\r\n")),
        |text: &str| text.trim().replace('\n', "\r"),
    ] {
        assert_eq!(moving_ai::parse_map(&save(TOWN)).unwrap(), moving_ai::parse_map(TOWN).unwrap());
        assert_eq!(moving_ai::parse_problems(&save(problems)).unwrap()[0].goal, Cell::new(1, 1));
    }
    for (old, new, message) in [
        ("S.T.", "S.T", "line 6: this row has 3 cells, and the width is 4"),
        ("S.T.", "S.é.", "line 6: 'é' in column 3"),
        (".WO@\n", "", "it ends after 2 of its 3 rows"),
        ("height 3", "height 2", "line 7: there are more rows"),
        (
            "height 3",
            "height 99999999999",
            "line 2: the height is `99999999999`, and has to be from 1 to 4096",
        ),
        ("width 4\n", "", "line 3: a `height` and a `width`"),
        ("octile", "hex", "line 1: the type is `hex`"),
    ] {
        let error = moving_ai::parse_map(&TOWN.replace(old, new)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(
        moving_ai::parse_problems(&problems.replace("\t1\t1\t", "\t1\tx\t"))
            .unwrap_err()
            .to_string()
            .starts_with("line 2: `x` is not")
    );
    assert!(
        moving_ai::open_map("no such.map")
            .unwrap_err()
            .to_string()
            .starts_with("no such.map: cannot read it")
    );
}
