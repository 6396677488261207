//! What the solver keeps between ticks: each contact's impulse to start from, and enough to notice a change by.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use swathe::prelude::*;

use super::rows::Impulse;
use crate::collision::contacts::Impact;

const NONE: u32 = u32::MAX;

#[derive(Reflect, Clone, Copy, Debug, Default)]
pub struct Kept {
    pub entities: [Entity; 2],
    /// Which of the two it is filed under: the smaller, which touches fewer.
    pub owner: bool,
    /// Where its owner has taken it by the end of the tick.
    pub point: Vec3,
    pub depth: f32,
    pub impulse: Impulse,
    /// That of its constraint.
    pub key: u32,
    /// The pair's reduced mass times the length of a substep. Its impulse goes with that.
    pub weight: f32,
    /// The depth past which the pair is parted gently, or 0 if its spring bears any.
    pub tolerated: f32,
}

impl Kept {
    /// The impulse to start from, now that the contact has this normal and weight.
    #[inline(always)]
    pub fn warm_start(&self, normal: Vec3, weight: f32) -> Impulse {
        let (old, share) =
            (self.impulse, if self.weight > weight { weight / self.weight } else { 1.0 });
        Impulse {
            normal: old.normal * share,
            friction: old.friction.reject_from_normalized(normal) * share,
            rolling: old.rolling * share,
        }
    }
}

#[derive(Reflect, Clone, Debug, Default)]
pub struct Memory {
    pub contacts: Vec<Kept>,
    pub impacts: Vec<Impact>,
    pub gravity: Vec3,
}

/// Finds what was kept for a pair.
#[derive(Default)]
pub struct Recall {
    /// By the owner's index: the first of a chain.
    heads: Vec<u32>,
    /// The next of the chain, and the index of the other entity.
    links: Vec<(u32, u32)>,
    /// Only the thread that has a pair reads or sets those of that pair.
    taken: Vec<AtomicBool>,
}

impl Recall {
    /// The chain of a pair, and what tells it apart there.
    #[inline(always)]
    fn slot(&self, entities: [Entity; 2], owner: bool) -> (usize, u32) {
        (
            entities[usize::from(owner)].index() as usize & (self.heads.len() - 1),
            entities[usize::from(!owner)].index(),
        )
    }

    pub fn index(&mut self, kept: &[Kept], bodies: usize) {
        self.heads.clear();
        self.heads.resize((2 * bodies).next_power_of_two(), NONE);
        self.taken.clear();
        self.taken.resize_with(kept.len(), AtomicBool::default);
        self.links.clear();
        for (number, contact) in (0..).zip(kept) {
            let (slot, other) = self.slot(contact.entities, contact.owner);
            self.links.push((std::mem::replace(&mut self.heads[slot], number), other));
        }
    }

    /// Takes the nearest to a point of those that are left for a pair.
    #[inline]
    pub fn take(
        &self,
        kept: &[Kept],
        entities: [Entity; 2],
        owner: bool,
        point: Vec3,
    ) -> Option<u32> {
        let (slot, wanted) = self.slot(entities, owner);
        let (mut number, mut best) = (self.heads[slot], (f32::INFINITY, None));
        while let Some(&(next, other)) = self.links.get(number as usize) {
            if other == wanted
                && kept[number as usize].entities == entities
                && !self.taken[number as usize].load(Relaxed)
            {
                let distance = kept[number as usize].point.distance_squared(point);
                best = if distance < best.0 { (distance, Some(number)) } else { best };
            }
            number = next;
        }
        best.1.inspect(|&number| self.taken[number as usize].store(true, Relaxed))
    }

    /// Those that were not taken.
    pub fn lost<'a>(&self, kept: &'a [Kept]) -> impl Iterator<Item = &'a Kept> {
        kept.iter()
            .zip(&self.taken)
            .filter(|(_, taken)| !taken.load(Relaxed))
            .map(|(contact, _)| contact)
    }
}
