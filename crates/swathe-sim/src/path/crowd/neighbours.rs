//! Finds every agent's neighbours, with a spatial hash for each class of sizes, so that a few giants do not make all look far.
//!
//! The classes follow from the present radii alone. An agent that is nowhere has no neighbours.

use swathe::prelude::*;

use super::pair::{Crowding, Seen, crowding};
use super::spatial_hash::SpatialHash;

/// A radius's bits without these are its *grade*, of which there are four to a doubling.
const GRADE_SHIFT: u32 = 21;
/// What looking into another class costs, in searches within one's own.
const CROSSING: f32 = 12.0;
const FURTHEST: f32 = 1e18;
/// The agents that a thread takes at a time.
const CHUNK: usize = 4096;

#[derive(Default)]
pub struct Neighbours {
    /// The largest first.
    classes: Vec<SpatialHash>,
    /// By an agent's number: its class, and its place there.
    places: Vec<(u32, u32)>,
    /// Likewise, what its neighbours add up to.
    pub totals: Vec<Crowding>,
}

impl Neighbours {
    pub fn find(&mut self, all: &[Seen], executor: &Executor) {
        let grade = |agent: &Seen| (agent.radius.to_bits() >> GRADE_SHIFT) as usize % 1024;
        let mut grades = [(0u32, 0u32); 1024];
        for run in all.chunk_by(|a, b| a.radius == b.radius) {
            let (count, largest) = &mut grades[grade(&run[0])];
            (*count, *largest) = (*count + run.len() as u32, run[0].radius.to_bits().max(*largest));
        }
        // A grade joins the class above it if that wastes less than looking across would.
        let (mut class_of, mut classes) = ([0u8; 1024], Vec::<(f32, f32)>::new());
        for (class, (count, largest)) in
            class_of.iter_mut().zip(grades).rev().filter(|grade| grade.1.0 > 0)
        {
            let (count, radius) = (count as f32, f32::from_bits(largest));
            match classes.last_mut() {
                Some((members, top))
                    if count * ((*top / radius) * (*top / radius) - 1.0) <= CROSSING * *members =>
                {
                    *members += count
                }
                _ => classes.push((count, radius)),
            }
            *class = (classes.len() - 1) as u8;
        }
        self.classes.resize_with(classes.len(), SpatialHash::default);
        self.classes.iter_mut().zip(classes).for_each(|(hash, (_, largest))| hash.clear(largest));
        for (number, agent) in (0..).zip(all) {
            if agent.position.abs().cmple(Vec2::splat(FURTHEST)).all() {
                self.classes[usize::from(class_of[grade(agent)])].add(number);
            }
        }
        self.places.clear();
        self.places.resize(all.len(), (u32::MAX, 0));
        for (class, hash) in (0..).zip(&mut self.classes) {
            hash.build(all, executor);
            (0..)
                .zip(&hash.sorted)
                .for_each(|(place, sorted)| self.places[sorted.0 as usize] = (class, place));
        }
        self.look_across();
        // A loop that does nothing else has many of these scattered reads under way at once.
        let Self { classes, places, totals } = self;
        totals.resize(all.len(), Crowding::default());
        let mut chunks: Vec<_> = totals.chunks_mut(CHUNK).zip(places.chunks(CHUNK)).collect();
        executor.for_each(&mut chunks, |_, (totals, places)| {
            for (total, &(class, place)) in totals.iter_mut().zip(*places) {
                *total = classes
                    .get(class as usize)
                    .map_or_else(Crowding::default, |hash| hash.totals[place as usize]);
            }
        });
    }

    /// Has each agent and those of smaller classes take note of one another.
    fn look_across(&mut self) {
        let mut rest = &mut self.classes[..];
        while let [larger, smaller @ ..] = rest {
            for hash in &mut *smaller {
                let mut totals = std::mem::take(&mut hash.totals);
                for (me, mine) in larger.agents.iter().zip(&mut larger.totals) {
                    hash.around(me, |place| {
                        *mine = mine.plus(crowding(me, &hash.agents[place]));
                        totals[place] = totals[place].plus(crowding(&hash.agents[place], me));
                    });
                }
                hash.totals = totals;
            }
            rest = smaller;
        }
    }

    /// Visits the number of each agent that one notices, and its own.
    #[inline]
    pub fn around(&self, me: &Seen, mut visit: impl FnMut(usize, &Seen)) {
        for hash in &self.classes {
            hash.around(me, |place| visit(hash.sorted[place].0 as usize, &hash.agents[place]));
        }
    }
}
