//! The battle's map, and the walls that go up on it.

use swathe::prelude::*;

use super::Battle;
use crate::Result;
use crate::input::{Button, Input};
use crate::path::{Cell, Map};

/// The longest gap that a barrier closes.
const WIDEST: i32 = 14;
/// There is a barrier for this many rows of the map.
const ROWS_PER_BARRIER: u32 = 48;

/// Walls that close gaps in the battle's map for a while, as a resource.
#[derive(Resource, Clone, Debug, PartialEq)]
#[resource(name = "swathe::Barriers")]
pub struct Barriers {
    /// The ticks after which they come down, and others go up. At 0 they stay as they are.
    pub period: u32,
    /// Each with the cost that it had.
    cells: Vec<(Cell, u8)>,
}

impl Default for Barriers {
    fn default() -> Self {
        Self { period: 240, cells: Vec::new() }
    }
}

impl Barriers {
    /// The cells that they stand on.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells.iter().map(|cell| cell.0)
    }
}

/// A gated wall before each army's camp, and houses all over.
pub fn generate(width: u32, height: u32, mut random: Random) -> Result<Map> {
    let mut map = Map::new(width, height)?;
    let (walls, spacing) = (
        [width * 3 / 10, width - 1 - width * 3 / 10].map(|x| x as i32),
        (height as i32 / 3).min(24),
    );
    for _ in 0..width * height / 260 {
        let (x, y) = (random.below(width) as i32, random.below(height) as i32);
        if walls.iter().all(|wall| (x + 2 - wall).abs() > 6) {
            map.fill(
                (x, y),
                (x + 1 + random.below(4) as i32, y + 1 + random.below(4) as i32),
                Map::WALL,
            );
        }
    }
    for (x, start) in walls.into_iter().zip([0, -spacing / 2]) {
        (start..height as i32)
            .step_by(spacing as usize)
            .for_each(|y| map.fill((x, y), (x, y + spacing * 5 / 9), Map::WALL));
    }
    Ok(map)
}

/// The cells of the largest open area, column by column.
pub fn largest_part(map: &Map) -> Vec<Cell> {
    let (mut open, mut largest): (Vec<Vec<_>>, Vec<Cell>) = (
        map.rows().map(|row| row.iter().map(|&cost| cost != Map::WALL).collect()).collect(),
        Vec::new(),
    );
    let mut claim = |cell: Cell| {
        map.contains(cell) && std::mem::take(&mut open[cell.y as usize][cell.x as usize])
    };
    for start in
        (0..map.height() as i32).flat_map(|y| (0..map.width() as i32).map(move |x| Cell::new(x, y)))
    {
        let (mut part, mut done) = (Vec::from_iter(claim(start).then_some(start)), 0);
        while let Some(&Cell { x, y }) = part.get(done) {
            part.extend(
                [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
                    .map(Cell::from)
                    .into_iter()
                    .filter(|&cell| claim(cell)),
            );
            done += 1;
        }
        largest = if part.len() > largest.len() { part } else { largest };
    }
    largest.sort_unstable();
    largest
}

/// The ends of the gap along Z that a cell is in, if a barrier can close it.
fn gap(map: &Map, Cell { x, y }: Cell) -> Option<(i32, i32)> {
    let end =
        |way: i32| (0..=WIDEST).map(|step| y + way * step).find(|&y| map.cost((x, y)) == Map::WALL);
    let (first, last) = (end(-1)? + 1, end(1)? - 1);
    (1..WIDEST).contains(&(last - first)).then_some((first, last))
}

pub fn shift_barriers(
    barriers: Option<ResMut<Barriers>>,
    mut map: ResMut<Map>,
    battle: Res<Battle>,
    time: Res<Time>,
) {
    let due = |barriers: &ResMut<Barriers>| {
        time.tick.checked_rem(barriers.period.into()) == Some((barriers.period / 2).into())
    };
    let Some(mut barriers) = barriers.filter(due) else { return };
    barriers.cells.drain(..).for_each(|(cell, cost)| map.set(cell, cost));
    let mut random = battle.random.key(u64::MAX).key(time.tick);
    for _ in 0..map.height().div_ceil(ROWS_PER_BARRIER) {
        let middle = |random: &mut Random| {
            Cell::new(
                (map.width() / 5 + random.below(map.width() * 3 / 5)) as i32,
                random.below(map.height()) as i32,
            )
        };
        // A gate is a gap with none beside it.
        let gaps = std::iter::repeat_with(|| middle(&mut random))
            .take(2048)
            .filter_map(|cell| Some((cell, gap(&map, cell)?)));
        let closed = gaps.min_by_key(|&(cell, _)| {
            [-1, 1]
                .iter()
                .filter(|&side| gap(&map, Cell::new(cell.x + side, cell.y)).is_some())
                .count()
        });
        for cell in closed
            .into_iter()
            .flat_map(|(cell, (first, last))| (first..=last).map(move |y| Cell::new(cell.x, y)))
        {
            barriers.cells.push((cell, map.cost(cell)));
            map.set(cell, Map::WALL);
        }
    }
}

pub fn build(input: Option<Res<Input>>, mut map: ResMut<Map>) {
    let Some((input, point)) =
        input.and_then(|input| Some((input, input.pointer()?.ray.at_height(0.0)?)))
    else {
        return;
    };
    let cell = map.cell_at(point);
    for (key, cost) in [(Button::B, Map::WALL), (Button::N, 1)] {
        if input.held(key) && map.contains(cell) {
            map.fill((cell.x - 1, cell.y - 1), (cell.x + 1, cell.y + 1), cost);
        }
    }
}
