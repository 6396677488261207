//! Works out how the colliders that are not bodies have moved, by comparing each with what it was a run ago.
//!
//! A move is either *motion*, which carries, strikes and crosses what is on its way, or a *teleport*, which does not.
//! Motion is slow, or follows from a `Velocity`, or goes on from a like move in the run before.

use swathe::{Entity, Executor};

use super::CHUNK;
use super::shape::{Item, NEW};
use super::solver::Step;
use super::sweep::Motion;
use crate::spatial::numbers::Numbers;

/// How many powers of two longer than the one before a move may be.
const SPEED_UP: u8 = 2;

#[derive(Default)]
pub struct Tracker {
    /// The items of the run before.
    pub old: Vec<Item>,
    numbers: Numbers,
    /// By item: whether its place or its solid is not what it was.
    pub changed: Vec<bool>,
    /// All motion, with the number of its item.
    pub motions: Vec<(u32, Motion)>,
    /// That which bodies feel.
    pub pushes: Vec<(u32, Motion)>,
}

impl Tracker {
    /// `speed` is that of an entity's `Velocity`.
    pub fn compare(
        &mut self,
        items: &mut [Item],
        speed: impl Fn(Entity) -> f32 + Sync,
        step: Step,
        executor: &Executor,
    ) {
        let Self { old, numbers, changed, motions, pushes } = self;
        numbers.fill(old, |item| item.entity, executor);
        changed.resize(items.len(), true);
        let jobs = items.chunks_mut(CHUNK).zip(changed.chunks_mut(CHUNK));
        let mut jobs: Vec<_> = jobs.map(|job| (job, Vec::new())).collect();
        executor.for_each(&mut jobs, |chunk, ((items, changed), moves)| {
            for (number, (item, changed)) in
                ((chunk * CHUNK) as u32..).zip(items.iter_mut().zip(&mut **changed))
            {
                // A body that is awake is not compared.
                let is_awake = item.reach > 0.0 && item.travel == NEW;
                let before = (!is_awake)
                    .then(|| numbers.find(item.entity, old, |item| item.entity))
                    .flatten();
                let before = before.map(|number| &old[number as usize]);
                *changed =
                    before.is_none_or(|old| (item.pose, item.solid) != (old.pose, old.solid));
                moves.extend(
                    before
                        .and_then(|old| track(item, old, &speed, step))
                        .map(|moved| (number, moved)),
                );
            }
        });
        motions.clear();
        pushes.clear();
        for &(number, (motion, is_felt)) in jobs.iter().flat_map(|job| &job.1) {
            motions.push((number, motion));
            pushes.extend(is_felt.then_some((number, motion)));
        }
    }
}

/// Notes how far an item has come. If that was motion it gives that, and whether bodies feel it.
#[inline(always)]
fn track(
    item: &mut Item,
    old: &Item,
    speed: impl Fn(Entity) -> f32,
    step: Step,
) -> Option<(Motion, bool)> {
    // A pause is no stop.
    item.travel = if step.dt == 0.0 { old.travel } else { 0 };
    // Only bodies have a reach.
    if item.reach > 0.0 || item.pose == old.pose || step.dt == 0.0 {
        return None;
    }
    let motion = Motion { solid: item.solid, from: old.pose, to: item.pose };
    let travel = motion.travel();
    item.travel = (travel.to_bits() >> 23) as u8;
    let expected = travel <= (step.physics.push_speed + 2.0 * speed(item.entity)) * step.dt
        || old.travel != NEW && item.travel <= old.travel.saturating_add(SPEED_UP);
    let is_felt = expected && !item.trigger && travel <= step.physics.max_speed * step.dt;
    // A first move may be a bullet's, or may only put the collider in its place. So it crosses, but does not strike.
    (expected || old.travel == NEW).then_some((motion, is_felt))
}
