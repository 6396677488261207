//! Works out how the colliders that are not bodies have moved, by comparing each with what it was a run ago.
//!
//! A move is either *motion*, which carries, strikes and crosses what is on its way, or a *teleport*, which does not.
//! Motion is slow, or follows from a `Velocity`, or goes on from a like move in the run before.

use swathe::Entity;

use super::shape::{Item, NEW};
use super::solver::Step;
use super::sweep::Motion;

/// How many powers of two longer than the one before a move may be.
const SPEED_UP: u8 = 2;

#[derive(Default)]
pub struct Tracker {
    /// The items of the run before.
    pub old: Vec<Item>,
    /// By an entity's index: its item. It may be left over from another run.
    numbers: Vec<u32>,
    /// By item: whether its place or its solid is not what it was.
    pub changed: Vec<bool>,
    /// All motion, with the number of its item.
    pub motions: Vec<(u32, Motion)>,
    /// That which bodies feel.
    pub pushes: Vec<(u32, Motion)>,
}

impl Tracker {
    /// `speed` is that of an entity's `Velocity`.
    pub fn compare(&mut self, items: &mut [Item], speed: impl Fn(Entity) -> f32, step: Step) {
        self.motions.clear();
        self.pushes.clear();
        self.changed.clear();
        self.changed.resize(items.len(), true);
        for (number, item) in (0..).zip(&*items) {
            let index = item.entity.index() as usize;
            self.numbers.resize(self.numbers.len().max(index + 1), 0);
            // A body that is awake is not compared.
            self.numbers[index] =
                if item.reach > 0.0 && item.travel == NEW { u32::MAX } else { number };
        }
        for old in &self.old {
            let Some(&number) = self.numbers.get(old.entity.index() as usize) else { continue };
            let Some(item) =
                items.get_mut(number as usize).filter(|item| item.entity == old.entity)
            else {
                continue;
            };
            self.changed[number as usize] = (item.pose, item.solid) != (old.pose, old.solid);
            // A pause is no stop.
            item.travel = if step.dt == 0.0 { old.travel } else { 0 };
            // Only bodies have a reach.
            if item.reach > 0.0 || item.pose == old.pose || step.dt == 0.0 {
                continue;
            }
            let motion = Motion { solid: item.solid, from: old.pose, to: item.pose };
            let travel = motion.travel();
            item.travel = (travel.to_bits() >> 23) as u8;
            let expected = travel <= (step.physics.push_speed + 2.0 * speed(item.entity)) * step.dt
                || old.travel != NEW && item.travel <= old.travel.saturating_add(SPEED_UP);
            // A first move may be a bullet's, or may only put the collider in its place. So it crosses, but does not strike.
            if expected || old.travel == NEW {
                self.motions.push((number, motion));
            }
            if expected && !item.trigger && travel <= step.physics.max_speed * step.dt {
                self.pushes.push((number, motion));
            }
        }
    }
}
