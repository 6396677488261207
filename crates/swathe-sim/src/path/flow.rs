//! The way to a goal from every cell at once. A field is always whole: it is replaced only when the next one is done.

use std::f32::consts::FRAC_1_SQRT_2;

use swathe::prelude::*;

use super::cell::Cell;
use super::map::{Map, PLAIN, cell_of};
use super::planner::Planner;
use super::spread::{AT_GOAL, NO_WAY, Spread};
use crate::spatial::on_ground;

/// By a cell's turn.
pub const HEADINGS: [Vec2; 16] = {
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

/// The cheapest way to the nearest of some goals, from every cell. Any number of agents can [`Follow`](super::Follow) the entity
/// that has one.
///
/// A new one is worked out in its first tick. When the [`Map`] or its goals change, it is worked out again within the budget of the
/// [`Planner`], and leads the old way until then.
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
    /// The fingerprint of the map that the rest is for, or 0 if that is for other goals.
    map: u64,
    /// A hash of the goals.
    pub(super) key: u32,
    width: u32,
    turns: Vec<u8>,
    distances: Vec<f32>,
    /// The next one, while it is being worked out.
    spread: Option<Spread>,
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

    /// Has it lead to the nearest of these cells instead. To follow an entity, give it a [`Chase`](super::Chase).
    pub fn retarget(&mut self, goals: impl IntoIterator<Item: Into<Cell>>) {
        self.aim(Self::to(goals).goals);
    }

    /// Has it lead into the rectangle with these two corners instead.
    pub fn retarget_area(&mut self, corner: impl Into<Cell>, opposite: impl Into<Cell>) {
        self.aim(Self::to_area(corner, opposite).goals);
    }

    fn aim(&mut self, goals: Vec<[Cell; 2]>) {
        if goals != self.goals {
            (self.goals, self.map) = (goals, 0);
            // What is under way is finished first, or a goal that keeps moving would never be reached.
            self.spread.iter_mut().for_each(|spread| spread.map = 0);
        }
    }

    /// Whether it has yet to catch up with its goals or with a map.
    pub fn is_stale(&self, map: &Map) -> bool {
        self.map != map.fingerprint() || self.spread.is_some()
    }

    /// The rectangles that it leads to, each by two corners.
    pub fn goals(&self) -> &[[Cell; 2]] {
        &self.goals
    }

    /// The [length](super::Path::length) of a cheapest path from a cell to a goal, if there is one.
    #[inline]
    pub fn distance(&self, cell: impl Into<Cell>) -> Option<f32> {
        Some(self.length(cell.into())).filter(|distance| distance.is_finite())
    }

    /// The same, or infinity.
    #[inline(always)]
    pub(super) fn length(&self, cell: Cell) -> f32 {
        self.index(cell)
            .and_then(|index| self.distances.get(index).copied())
            .unwrap_or(f32::INFINITY)
    }

    /// The next cell of such a path. At a goal there is none.
    #[inline]
    pub fn next(&self, cell: impl Into<Cell>) -> Option<Cell> {
        let cell = cell.into();
        let turn = self.turn(cell);
        (turn < AT_GOAL).then(|| cell.moved(usize::from(turn / 2), 1))
    }

    /// Works it out for a map at once, unless it already is. [`systems`](super::systems) does this for those in a world.
    pub fn update(&mut self, map: &Map) {
        self.spread = None;
        if self.is_stale(map) {
            self.advance(map, u64::MAX);
        }
    }

    /// Returns the work that it did.
    fn advance(&mut self, map: &Map, allowed: u64) -> u64 {
        let mut spread = self
            .spread
            .take()
            .filter(|spread| spread.fits(map))
            .unwrap_or_else(|| Spread::new(&self.goals, map));
        let work = spread.advance(map, allowed);
        if spread.is_done() {
            (self.map, self.key, self.width) = (spread.map, spread.key, map.width());
            (self.turns, self.distances) = (spread.turns, spread.distances);
        } else {
            self.spread = Some(spread);
        }
        work
    }
}

#[swathe::lanes]
impl FlowField {
    /// Which way it leads from a point of a [flat](crate::flat) game, as a vector of length 1. There is none at a goal, or where it knows no way. It
    /// is for things that steer by a rule of your own, with [`Map::slide_2d`].
    #[inline(always)]
    pub fn direction_2d(&self, map: &Map, point: Vec2) -> Option<Vec2> {
        let here = cell_of(map.to_cells(point));
        let turn = self.turn(here);
        if turn >= AT_GOAL {
            return None;
        }
        if map.marks_at(here) == PLAIN {
            return Some(HEADINGS[usize::from(turn)]);
        }
        // Beside a wall it makes for the middle of the next cell, so that it cannot meet a corner head on.
        (on_ground(map.centre_of(here.moved(usize::from(turn / 2), 1))) - point).try_normalize()
    }

    #[inline(always)]
    fn index(&self, cell: Cell) -> Option<usize> {
        let width = self.width.min(Map::MAX_SIDE);
        let inside = (cell.x as u32) < width && (cell.y as u32) < Map::MAX_SIDE;
        if inside { Some((cell.y as u32 * width + cell.x as u32) as usize) } else { None }
    }

    #[inline(always)]
    pub(super) fn turn(&self, cell: Cell) -> u8 {
        match self.index(cell) {
            Some(index) if index < self.turns.len() => self.turns[index],
            _ => NO_WAY,
        }
    }
}

/// Works on each field that is out of date, with an equal share of what the routes have left of the budget.
pub fn spread(
    mut fields: Query<&mut FlowField>,
    (map, planner): (Option<Res<Map>>, Option<ResMut<Planner>>),
    executor: &Executor,
) -> Result<(), &'static str> {
    let Some(map) = map else {
        return if fields.is_empty() {
            Ok(())
        } else {
            Err("a `FlowField` needs the resource `Map`")
        };
    };
    // Reading comes first, so that a snapshot does not take the fields as changed.
    let stale = fields.iter().filter(|field| field.is_stale(&map)).count() as u64;
    let left = planner
        .as_ref()
        .map_or(Planner::default().budget, |planner| planner.budget.saturating_sub(planner.spent));
    let Some(share) = left.checked_div(stale).map(|share| share.max(1)) else { return Ok(()) };
    let mut jobs: Vec<_> = fields
        .slices_mut()
        .flatten()
        .filter(|field| field.is_stale(&map))
        .map(|field| (field, 0))
        .collect();
    executor.for_each(&mut jobs, |_, (field, work)| {
        // With nothing to follow meanwhile, one that is replaced in every tick would never lead anywhere.
        let is_new = (field.width, field.turns.len())
            != (map.width(), (map.width() * map.height()) as usize);
        *work = field.advance(&map, if is_new { u64::MAX } else { share });
    });
    planner
        .into_iter()
        .for_each(|mut planner| planner.spent += jobs.iter().map(|job| job.1).sum::<u64>());
    Ok(())
}
