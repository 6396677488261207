//! The way to a goal from every cell at once.

use std::f32::consts::FRAC_1_SQRT_2;

use swathe::prelude::*;

use super::agent::{Agent, STAY};
use super::cell::{Cell, HALF, directions, in_cells};
use super::map::{Map, PLAIN, cells};
use crate::motion::{Goal, Position, on_ground};

/// The turns below this are sixteenths of a circle. An odd one is between two moves that are equally good.
const AT_GOAL: u8 = 16;
const NO_WAY: u8 = 17;
/// More buckets than the longest move spans.
const BUCKETS: usize = 512;

const HEADINGS: [Vec2; 16] = {
    let (near, far) = (0.382_683_43, 0.923_879_5);
    let mut all = [Vec2::X; 16];
    (all[1], all[2], all[3]) =
        (Vec2::new(far, near), Vec2::splat(FRAC_1_SQRT_2), Vec2::new(near, far));
    let mut turn = 4;
    while turn < 16 {
        all[turn] = Vec2::new(0.0 - all[turn - 4].y, all[turn - 4].x);
        turn += 1;
    }
    all
};

/// The cheapest way to the nearest of some goals, from every cell. Any number of agents can [`Follow`] the entity
/// that has one. It is worked out again in each tick in which the [`Map`] has changed.
///
/// ```
/// use swathe_sim::path::{Cell, FlowField, Map};
///
/// let (map, mut field) = (Map::new(8, 8)?, FlowField::to([(7, 2)]));
/// field.update(&map);
/// assert_eq!((field.next((3, 2)), field.distance((3, 2))), (Some(Cell::new(4, 2)), Some(4.0)));
/// # Ok::<(), swathe_sim::Error>(())
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(name = "swathe::FlowField")]
pub struct FlowField {
    /// Rectangles, each by two corners.
    goals: Vec<[Cell; 2]>,
    /// The fingerprint of the map that the rest is for.
    map: u64,
    /// A hash of the goals.
    key: u32,
    width: u32,
    turns: Vec<u8>,
    distances: Vec<f32>,
}

impl FlowField {
    /// A field that leads to the nearest of these cells. Walls among them are passed over.
    pub fn to(goals: impl IntoIterator<Item: Into<Cell>>) -> Self {
        Self { goals: goals.into_iter().map(|cell| [cell.into(); 2]).collect(), ..Self::default() }
    }

    /// A field that leads into the rectangle with these two corners.
    pub fn to_area(corner: impl Into<Cell>, opposite: impl Into<Cell>) -> Self {
        Self { goals: vec![[corner.into(), opposite.into()]], ..Self::default() }
    }

    /// The rectangles that it leads to, each by two corners.
    pub fn goals(&self) -> &[[Cell; 2]] {
        &self.goals
    }

    /// The [length](super::Path::length) of a cheapest path from a cell to a goal, if there is one.
    #[inline]
    pub fn distance(&self, cell: impl Into<Cell>) -> Option<f32> {
        self.distances
            .get(self.index(cell.into())?)
            .copied()
            .filter(|distance| distance.is_finite())
    }

    /// The next cell of such a path. At a goal there is none.
    #[inline]
    pub fn next(&self, cell: impl Into<Cell>) -> Option<Cell> {
        let cell = cell.into();
        let turn = self.turn(cell);
        (turn < AT_GOAL).then(|| cell.moved(usize::from(turn / 2), 1))
    }

    /// Works it out for a map, unless it already is. [`systems`](super::systems) does this for those in a world.
    pub fn update(&mut self, map: &Map) {
        if self.map == map.fingerprint() {
            return;
        }
        let (lengths, best) = self.spread(map);
        let corners = self.goals.iter().flatten();
        self.key = corners
            .fold(Random::new(0), |key, cell| key.key((cell.y as u64) << 32 ^ cell.x as u64))
            .u32();
        (self.map, self.width) = (map.fingerprint(), map.width());
        self.turns.clear();
        self.distances.clear();
        let [first, last] = map.corners();
        cells(first, last).map(|cell| map.index(cell)).for_each(|index| {
            let (best, length) = (best[index], lengths[index]);
            let (pairs, first) = (best & best.rotate_right(1), best.trailing_zeros() as u8);
            self.distances.push(if length == u64::MAX {
                f32::INFINITY
            } else {
                in_cells(length) as f32
            });
            self.turns.push(match (length, pairs) {
                (0, _) => AT_GOAL,
                (u64::MAX, _) => NO_WAY,
                (_, 0) => 2 * first,
                _ => 2 * pairs.trailing_zeros() as u8 + 1,
            });
        });
    }

    /// Each cell's length, and its best moves. A bucket is no wider than the shortest move, so the order within one
    /// does not matter.
    fn spread(&self, map: &Map) -> (Vec<u64>, Vec<u8>) {
        let (mut lengths, mut best) = (vec![u64::MAX; map.costs.len()], vec![0u8; map.costs.len()]);
        let (mut buckets, mut now) = (vec![Vec::new(); BUCKETS], Vec::new());
        for cell in self
            .goals
            .iter()
            .filter_map(|&area| map.clip(area))
            .flat_map(|[first, last]| cells(first, last))
        {
            if map.cost(cell) != Map::WALL
                && std::mem::replace(&mut lengths[map.index(cell)], 0) != 0
            {
                buckets[0].push(map.index(cell) as u32);
            }
        }
        let width = (2 * HALF[0] * map.least_cost()).ilog2();
        let (offsets, mut left) =
            ([0, 1, 2, 3, 4, 5, 6, 7].map(|direction| map.offset(direction)), buckets[0].len());
        let mut bucket = 0;
        while left > 0 {
            std::mem::swap(&mut now, &mut buckets[bucket as usize % BUCKETS]);
            left -= now.len();
            for index in now.drain(..).map(|index| index as usize) {
                let (length, cost) = (lengths[index], u64::from(map.costs[index]));
                for direction in
                    directions(if length >> width == bucket { map.marks[index] as u8 } else { 0 })
                {
                    let to = index.wrapping_add_signed(offsets[direction]);
                    let (new, old) = (
                        length + (cost + u64::from(map.costs[to])) * HALF[direction % 2],
                        lengths[to],
                    );
                    best[to] = if new < old { 0 } else { best[to] }
                        | u8::from(new <= old) << (direction ^ 4);
                    lengths[to] = new.min(old);
                    if new >> width < old >> width {
                        buckets[(new >> width) as usize % BUCKETS].push(to as u32);
                        left += 1;
                    }
                }
            }
            bucket += 1;
        }
        (lengths, best)
    }

    #[inline(always)]
    fn index(&self, cell: Cell) -> Option<usize> {
        let inside =
            (cell.x as u32) < self.width.min(Map::MAX_SIDE) && (cell.y as u32) < Map::MAX_SIDE;
        inside.then(|| cell.y as usize * self.width.min(Map::MAX_SIDE) as usize + cell.x as usize)
    }

    #[inline(always)]
    fn turn(&self, cell: Cell) -> u8 {
        self.index(cell).and_then(|index| self.turns.get(index).copied()).unwrap_or(NO_WAY)
    }
}

/// Makes an [`Agent`] walk along the [`FlowField`] of this entity. It stands still where that knows no way, and
/// once it has arrived. A [`Route`](super::Route) on the same entity comes first. It stands still too if the
/// entity is dead, but one that lives and has no field is an error.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(split, name = "swathe::Follow")]
pub struct Follow(pub Entity);

/// Fails for the first that follows an entity with no field.
pub fn check_followers(
    followers: Query<(Entity, &Follow)>,
    fieldless: Query<(), Without<FlowField>>,
) -> crate::Result {
    // Neighbours tend to follow the same.
    let mut checked = Entity::NULL;
    for (entities, follows) in followers.slices() {
        for (&entity, Follow(target)) in
            entities.iter().zip((0..).map_while(|row| follows.get(row)))
        {
            if std::mem::replace(&mut checked, target) != target && fieldless.contains(target) {
                let reason = "its `Follow` leads to an entity that has no `FlowField`".into();
                return Err(crate::Error::Entity { entity, reason });
            }
        }
    }
    Ok(())
}

pub fn spread(
    mut fields: Query<&mut FlowField>,
    map: Option<Res<Map>>,
    executor: &Executor,
) -> Result<(), &'static str> {
    match map {
        None if !fields.is_empty() => return Err("a `FlowField` needs the resource `Map`"),
        // Reading comes first, so that a snapshot does not take the fields as changed.
        Some(map) if fields.iter().any(|field| field.map != map.fingerprint()) => {
            let mut fields: Vec<_> = fields.slices_mut().flatten().collect();
            executor.for_each(&mut fields, |_, field| field.update(&map));
        }
        _ => {}
    }
    Ok(())
}

#[kernel]
pub fn follow_field(
    (follow, position): (&Follow, &Position),
    (agent, goal): (&mut Agent, &mut Goal),
    fields: Query<&FlowField>,
    map: Option<Res<Map>>,
    _: Without<super::Route>,
) {
    *goal = STAY;
    let (Some(map), Ok(field)) = (map, fields.get(follow.0)) else { return };
    let here = map.cell_at(position.0);
    let turn = field.turn(here);
    agent.head_for(field.key);
    agent.arrived |= turn == AT_GOAL;
    if turn < AT_GOAL && !agent.arrived {
        // Beside a wall it makes for the middle of the next cell, so that it cannot meet a corner head on.
        let heading = match map.marks_at(here) {
            PLAIN => HEADINGS[usize::from(turn)],
            _ => on_ground(map.centre(here.moved(usize::from(turn / 2), 1)) - position.0)
                .normalize_or_zero(),
        };
        let ahead = heading * (2.0 * map.cell_size());
        *goal = Goal { point: position.0 + Vec3::new(ahead.x, 0.0, ahead.y), within: 0.0 };
    }
}
