//! What has to be known of the whole crowd before any agent moves: how each is seen, who is near a giant, and who has the right of way.
//!
//! An agent looks only as far as those of the usual size could matter. A *giant* is any that is larger, and it finds those that it is
//! near by itself. So a few giants do not make all look far.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use swathe::prelude::*;
use swathe::system::ResOrDefault;

use super::claims::Claims;
use super::pair::Seen;
use super::right_of_way::{self, Turn};
use crate::Result;
use crate::error::require;
use crate::motion::{Goal, Position, Velocity};
use crate::path::Agent;
use crate::path::agent::STAY;
use crate::spatial::{Nearby, SpatialIndex};

/// The radii that are looked at, and how many times the middle one of those still counts as usual.
const SAMPLES: usize = 63;
const USUAL: f32 = 1.5;
const IMPATIENT: u8 = 1;
const GIANT: u8 = 2;
/// The giants that a thread takes at a time.
const CHUNK: usize = 64;

/// It is written anew before each use. An agent's *number* is its index in the spatial index.
#[derive(Resource, Default)]
#[resource(name = "swathe::Survey", transient)]
pub struct Survey {
    /// By number. It is empty if nobody is to move.
    pub seen: Vec<Seen>,
    /// The greatest radius that is not a giant's.
    pub usual: f32,
    /// The numbers of an agent and of a giant that is near it, or of a giant and any other. They are sorted.
    pub pairs: Vec<[u32; 2]>,
    /// By an entity's index: its place in `notes`. The first note is blank.
    pub noted: Vec<u32>,
    pub notes: Vec<Note>,
}

/// What only few agents have.
#[derive(Clone, Copy, Default)]
#[swathe::lanes]
pub struct Note {
    pub turn: Option<Turn>,
    /// The start and the end of its `pairs`.
    pub pairs: [u32; 2],
    /// The entity's index.
    owner: u32,
}

#[derive(Default)]
pub struct Buffers {
    /// By number: in which ways an agent stands out. Then the numbers of those who do.
    marks: Vec<AtomicU8>,
    impatient: Vec<u32>,
    giants: Vec<u32>,
    claims: Claims,
}

type Member =
    (Entity, &'static Position, &'static Agent, Option<&'static Goal>, Option<&'static Velocity>);

pub fn survey(
    mut agents: Query<Member>,
    (nearby, time): (Nearby<With<Agent>>, Res<Time>),
    (mut survey, mut buffers): (ResOrDefault<Survey>, Scratch<Buffers>),
    executor: &Executor,
) -> Result {
    let (survey, Buffers { marks, impatient, giants, claims }) = (&mut *survey, &mut *buffers);
    survey.notes.drain(..).skip(1).for_each(|note| survey.noted[note.owner as usize] = 0);
    let (points, usual) = (nearby.points(), usual_radius(&nearby, &agents));
    survey.usual = usual;
    survey.seen.resize(points.len(), Seen::default());
    marks.resize_with(points.len(), AtomicU8::default);
    agents.par_zip(&mut survey.seen, |(entity, position, agent, goal, velocity), number, seen| {
        let velocity = velocity.copied().unwrap_or_default();
        *seen = Seen::new(entity, position, goal.unwrap_or(&STAY), &velocity, agent);
        let (is_impatient, is_usual) =
            (right_of_way::is_impatient(agent.blocked), (1e-6..=usual).contains(&agent.radius));
        marks[number]
            .store(u8::from(is_impatient) * IMPATIENT + u8::from(!is_usual) * GIANT, Relaxed);
    });
    impatient.clear();
    giants.clear();
    for (number, mark) in
        (0..).zip(marks.iter_mut().map(|mark| *mark.get_mut())).filter(|marked| marked.1 != 0)
    {
        impatient.extend((mark & IMPATIENT != 0).then_some(number));
        giants.extend((mark & GIANT != 0).then_some(number));
    }
    let checked = giants.iter().try_for_each(|&number| {
        let radius = survey.seen[number as usize].radius;
        require((1e-6..=1e6).contains(&radius), "the agent's radius", radius, "from 1e-6 to 1e6")
            .map_err(|error| error.of(points[number as usize].item))
    });
    if checked.is_err() || time.dt == 0.0 {
        survey.seen.clear();
        return checked;
    }
    survey.pair_giants(giants, &nearby, executor);
    claims.settle(survey, &nearby, impatient, executor);

    for &(number, turn) in claims.turns() {
        survey.note(points[number as usize].item).turn = Some(turn);
    }
    let mut start = 0;
    while let Some(&[number, _]) = survey.pairs.get(start) {
        let end = start + survey.pairs[start..].iter().take_while(|pair| pair[0] == number).count();
        survey.note(points[number as usize].item).pairs = [start as u32, end as u32];
        start = end;
    }
    Ok(())
}

fn usual_radius(nearby: &SpatialIndex<Vec2>, agents: &Query<Member>) -> f32 {
    let points = nearby.points().iter().step_by(nearby.len().div_ceil(SAMPLES).max(1));
    let radii = points.filter_map(|point| Some(agents.get(point.item).ok()?.2.radius));
    let mut radii: Vec<_> = radii.filter(|radius| (1e-6..=1e6).contains(radius)).collect();
    radii.sort_unstable_by(f32::total_cmp);
    let most = radii.get(radii.len().saturating_sub(1) / 2).map_or(0.0, |middle| middle * USUAL);
    radii.into_iter().rfind(|&radius| radius <= most).unwrap_or(1e-6)
}

impl Survey {
    fn note(&mut self, entity: Entity) -> &mut Note {
        let index = entity.index() as usize;
        self.noted.resize(self.noted.len().max(index + 1), 0);
        if self.noted[index] == 0 {
            self.notes.resize(self.notes.len().max(1), Note::default());
            self.noted[index] = self.notes.len() as u32;
            self.notes.push(Note { owner: entity.index(), ..Note::default() });
        }
        &mut self.notes[self.noted[index] as usize]
    }

    /// The larger of two finds the pair.
    fn pair_giants(&mut self, giants: &[u32], nearby: &SpatialIndex<Vec2>, executor: &Executor) {
        let mut jobs: Vec<_> = giants.chunks(CHUNK).map(|giants| (giants, Vec::new())).collect();
        executor.for_each(&mut jobs, |_, (giants, pairs)| {
            for &number in *giants {
                let (me, point) = (self.seen[number as usize], nearby.points()[number as usize]);
                for near in nearby.neighbours(point.item, point.position, me.reach(me.radius)) {
                    let radius = self.seen[near.index as usize].radius;
                    let reach = me.reach(radius);
                    if (radius, near.index) < (me.radius, number)
                        && near.distance_squared <= reach * reach
                    {
                        pairs.push([near.index, number]);
                        pairs.push([number, near.index]);
                    }
                }
            }
        });
        self.pairs.clear();
        jobs.iter().for_each(|job| self.pairs.extend_from_slice(&job.1));
        executor.sort(&mut self.pairs);
    }

    /// Visits the number of each other agent that one may notice, as `avoid` finds them.
    #[inline]
    pub fn around(&self, nearby: &SpatialIndex<Vec2>, number: u32, mut visit: impl FnMut(u32)) {
        let (me, point) = (&self.seen[number as usize], nearby.points()[number as usize]);
        if me.radius <= self.usual {
            let others = nearby
                .neighbours(point.item, point.position, me.reach(self.usual))
                .map(|near| near.index);
            others
                .filter(|&other| self.seen[other as usize].radius <= self.usual)
                .for_each(&mut visit);
        }
        let pairs = &self.pairs[self.pairs.partition_point(|pair| pair[0] < number)..];
        pairs.iter().take_while(|pair| pair[0] == number).for_each(|pair| visit(pair[1]));
    }
}
