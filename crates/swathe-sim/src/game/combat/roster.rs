//! Who is where, team by team.

use swathe::prelude::*;

use super::Health;
use crate::Result;
use crate::error::require;
use crate::grid::{Grid, Neighbour, Space};
use crate::motion::{Position, on_ground};

/// A side. Every other side is its enemy.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(split, name = "swathe::Team")]
pub struct Team(pub u8);

/// A grid of each team's entities that have [`Health`], as a resource. [`systems`](super::systems) fill it anew on
/// every tick. Distances are measured on the ground.
#[derive(Resource, Clone, Debug)]
#[resource(name = "swathe::Roster", via = Ground)]
pub struct Roster {
    empty: Grid<Vec2>,
    teams: Vec<Ranks>,
}

#[derive(Reflect, Clone, Debug)]
struct Ranks {
    grid: Grid<Vec2>,
    /// The input of the grid, kept for its memory.
    points: Vec<(Vec2, Entity)>,
}

#[derive(Reflect)]
struct Ground {
    min: Vec2,
    max: Vec2,
    wraps: bool,
    radius: f32,
    /// A system that runs before the next `muster` reads these.
    teams: Vec<Vec<(Vec2, Entity)>>,
}

impl From<&Roster> for Ground {
    fn from(roster: &Roster) -> Self {
        let space = roster.empty.space();
        Self {
            min: space.min(),
            max: space.max(),
            wraps: space.wraps(),
            radius: roster.empty.radius(),
            teams: roster.teams.iter().map(|ranks| ranks.grid.points().collect()).collect(),
        }
    }
}

impl TryFrom<Ground> for Roster {
    type Error = crate::Error;

    fn try_from(Ground { min, max, wraps, radius, teams }: Ground) -> Result<Self> {
        require(teams.len() <= 256, "the number of teams", teams.len(), "at most 256")?;
        let space = if wraps { Space::wrapping(min, max) } else { Space::bounded(min, max) }?;
        let mut roster = Self::new(space, radius)?;
        for points in teams {
            let mut grid = roster.empty.clone();
            grid.rebuild(&Executor::serial(), points);
            roster.teams.push(Ranks { grid, points: Vec::new() });
        }
        Ok(roster)
    }
}

impl Default for Roster {
    /// For the ground within 100 of the origin.
    fn default() -> Self {
        let space = Space::bounded(Vec2::splat(-100.0), Vec2::splat(100.0));
        space.and_then(|space| Self::new(space, 6.0)).expect("these are in range")
    }
}

impl Roster {
    /// An empty roster for the ground that `space` covers, tuned for searches of about `radius`.
    pub fn new(space: Space<Vec2>, radius: f32) -> Result<Self> {
        Ok(Self { empty: Grid::new(space, radius)?, teams: Vec::new() })
    }

    /// The grid of one team.
    #[inline]
    pub fn team(&self, team: Team) -> &Grid<Vec2> {
        self.teams.get(usize::from(team.0)).map_or(&self.empty, |ranks| &ranks.grid)
    }

    /// The grids of all the other teams.
    #[inline]
    pub fn enemies(&self, team: Team) -> impl Iterator<Item = &Grid<Vec2>> {
        let others =
            self.teams.iter().enumerate().filter(move |(index, _)| *index != usize::from(team.0));
        others.map(|(_, ranks)| &ranks.grid).filter(|grid| !grid.is_empty())
    }

    /// The enemy of `team` that is nearest to `place`, at most `radius` away, of those that `accept` passes.
    pub fn nearest_enemy(
        &self,
        team: Team,
        place: Vec3,
        radius: f32,
        accept: impl Fn(&Neighbour<Vec2, Entity>) -> bool,
    ) -> Option<Neighbour<'_, Vec2, Entity>> {
        let nearest =
            self.enemies(team).filter_map(|grid| grid.nearest(on_ground(place), radius, &accept));
        nearest.min_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared))
    }
}

/// Fills the [`Roster`].
pub fn muster(
    mut units: Query<(Entity, &Position, &Team), With<Health>>,
    mut roster: ResMut<Roster>,
    executor: &Executor,
) {
    let Roster { empty, teams } = &mut *roster;
    units.for_each(|(entity, position, team)| {
        let team = usize::from(team.0);
        if team >= teams.len() {
            teams.resize(team + 1, Ranks { grid: empty.clone(), points: Vec::new() });
        }
        teams[team].points.push((on_ground(position.0), entity));
    });
    let serial = Executor::serial();
    let within_team = if executor.threads() > teams.len() { executor } else { &serial };
    executor
        .for_each(teams, |_, Ranks { grid, points }| grid.rebuild(within_team, points.drain(..)));
}
