//! Who is where, and on which side.

use swathe::prelude::*;
use swathe::query::Configure;
use swathe::system::ResOrDefault;

use super::Health;
use crate::Result;
use crate::grid::{Grid, Space};
use crate::motion::Position;
use crate::spatial::{IndexOf, Nearby, OnGround, SpatialIndex};

/// A side. Every other side is its enemy.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(split, name = "swathe::Team")]
pub struct Team(pub u8);

/// The ground that teams fight on, as a resource. Combat needs one only to see across the sides of a space that wraps.
#[derive(Resource, Clone, Copy, Debug)]
#[resource(name = "swathe::Roster", via = Ground)]
pub struct Roster {
    space: Space<Vec2>,
    radius: f32,
}

#[derive(Reflect)]
struct Ground {
    min: Vec2,
    max: Vec2,
    wraps: bool,
    radius: f32,
}

impl From<&Roster> for Ground {
    fn from(&Roster { space, radius }: &Roster) -> Self {
        Self { min: space.min(), max: space.max(), wraps: space.wraps(), radius }
    }
}

impl TryFrom<Ground> for Roster {
    type Error = crate::Error;

    fn try_from(Ground { min, max, wraps, radius }: Ground) -> Result<Self> {
        Self::new(Space::between(min, max, wraps)?, radius)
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
    /// For the ground that `space` covers. If that wraps, searches are tuned for about `radius`.
    pub fn new(space: Space<Vec2>, radius: f32) -> Result<Self> {
        Grid::<_, ()>::new(space, radius).map(|_| Self { space, radius })
    }
}

/// Ground that does not wrap is measured as open ground is, so it shares the index of the crowd.
impl Configure<IndexOf<OnGround>> for Roster {
    fn settings(&self) -> Option<(Space<Vec2>, f32)> {
        self.space.wraps().then_some((self.space, self.radius))
    }
}

/// The filter of those who can be seen, harmed and healed.
pub type Fighters = (With<Team>, With<Health>);

/// The slots that a thread takes at a time.
const CHUNK: usize = 2048;
/// The cells that a search first looks across.
const GLANCE: f32 = 5.0;

/// The teams of those in the spatial index. It is written anew before each use.
#[derive(Resource, Default)]
#[resource(name = "swathe::Ranks", transient)]
pub struct Ranks {
    /// By index.
    teams: Vec<Team>,
    /// By slot: the team, and how many slots from there on have the same. So a search passes over its friends in one step.
    runs: Vec<(Team, u16)>,
    /// Whether there is more than one team.
    is_contested: bool,
}

/// Fills the [`Ranks`].
pub fn muster(
    mut units: Query<&Team, (With<Position>, With<Health>)>,
    nearby: Nearby<Fighters, OnGround, Roster>,
    mut ranks: ResOrDefault<Ranks>,
    executor: &Executor,
) {
    let Ranks { teams, runs, is_contested } = &mut *ranks;
    teams.resize(nearby.len(), Team(0));
    units.par_zip(teams, |&team, _, copy| *copy = team);
    runs.resize(nearby.len(), (Team(0), 0));
    executor.for_each_chunk(runs, CHUNK, |first, runs| {
        let (teams, mut next) = (&teams[..], (Team(0), 0));
        for (run, &index) in runs.iter_mut().zip(&nearby.view().indices[first..]).rev() {
            let team = teams[index as usize];
            next = (team, 1 + u16::from(team == next.0) * next.1);
            *run = next;
        }
    });
    *is_contested = runs.chunks(CHUNK).any(|chunk| chunk[0] != (runs[0].0, chunk.len() as u16));
}

impl Ranks {
    /// That of the entity with this index.
    #[inline(always)]
    pub fn team(&self, index: usize) -> Team {
        self.teams[index]
    }

    /// The nearest enemy of `team` that is at most `radius` away, of those whose offsets `sees` passes.
    #[inline]
    pub fn nearest_enemy(
        &self,
        nearby: &SpatialIndex<Vec2>,
        team: Team,
        (centre, radius): (Vec2, f32),
        sees: impl Fn(Vec2) -> bool,
    ) -> Option<Entity> {
        if !self.is_contested && self.teams.first().is_none_or(|&only| only == team) {
            return None;
        }
        let view = nearby.view();
        let nearest = nearby.widening(GLANCE, radius).find_map(|radius| {
            // The bits of a square are ordered as it is.
            let beyond = (u64::from((radius * radius).to_bits()) + 1) << 32;
            let mut least = beyond;
            view.runs(centre, radius, |mut run, from| {
                while run.start < run.end {
                    let (side, count) = self.runs[run.start];
                    let slots = run.start..run.end.min(run.start + usize::from(count));
                    run.start = slots.end;
                    if side != team {
                        for (entry, &index) in
                            view.entries[slots.clone()].iter().zip(&view.indices[slots])
                        {
                            let square = entry.position.distance_squared(from);
                            least = least.min(u64::from(square.to_bits()) << 32 | u64::from(index));
                        }
                    }
                }
            });
            (least < beyond).then(|| nearby.points()[least as u32 as usize])
        })?;
        if sees(nearby.space().offset(centre, nearest.position)) {
            return Some(nearest.item);
        }
        let found = nearby
            .nearest(centre, radius, |other| self.team(other.index) != team && sees(other.offset));
        found.map(|enemy| *enemy.item)
    }
}
