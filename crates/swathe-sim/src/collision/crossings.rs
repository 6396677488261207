//! Finds what met a trigger within a tick, without touching it where contacts were looked for.
//!
//! Only pairs with a fast one among them are swept, so a slow world pays nothing for each pair.

use super::broad_phase::CrossPairs;
use super::contacts::{Impact, Parts};
use super::shape::{Item, Solid};
use super::sweep::{Motion, are_apart, first_touch};

#[derive(Default)]
pub struct Crossings {
    /// By item: the number of its motion.
    numbers: Vec<u32>,
    fast: Vec<u32>,
    triggers: Vec<u32>,
    slow: Vec<u32>,
    search: CrossPairs,
    pairs: Vec<[u32; 2]>,
}

impl Crossings {
    pub fn find(
        &mut self,
        items: &[Item],
        parts: Parts,
        motions: &[(u32, Motion)],
        found: &mut Vec<Impact>,
    ) {
        let Self { numbers, fast, triggers, slow, search, pairs } = self;
        // Nothing gets to the other side of a plane.
        let bounded = |item: &u32| items[*item as usize].solid != Solid::Plane;
        fast.clear();
        fast.extend(
            motions.iter().filter(|moved| moved.1.is_fast()).map(|moved| moved.0).filter(bounded),
        );
        if fast.is_empty() {
            return;
        }
        numbers.clear();
        numbers.resize(items.len(), u32::MAX);
        (0..).zip(motions).for_each(|(number, moved)| numbers[moved.0 as usize] = number);
        let motion = |item: u32| {
            let Item { solid, pose, .. } = items[item as usize];
            let moved = motions.get(numbers[item as usize] as usize);
            moved.map_or(Motion { solid, from: pose, to: pose }, |moved| moved.1)
        };
        let (all, is_trigger) =
            ((0..items.len() as u32).filter(bounded), |item: &u32| items[*item as usize].trigger);
        triggers.clear();
        triggers.extend(all.clone().filter(is_trigger));
        pairs.clear();
        let mut keep = |a: u32, b: u32| {
            let [first, second] = [a, b].map(|item| &items[item as usize]);
            if a != b && first.meets(second) && !parts.are_one(first, second) {
                pairs.push(if first.rank() < second.rank() { [a, b] } else { [b, a] });
            }
        };
        search.find([fast, triggers], |item| motion(item).bounds(), &mut keep);
        fast.retain(is_trigger);
        slow.clear();
        if !fast.is_empty() {
            slow.extend(all.filter(|item| !is_trigger(item) && !motion(*item).is_fast()));
            search.find([fast, slow], |item| motion(item).bounds(), &mut keep);
        }
        pairs.sort_unstable();
        pairs.dedup();
        for &pair in &*pairs {
            let [a, b] = pair.map(|item| &items[item as usize]);
            let touch = first_touch(&motion(pair[0]), &motion(pair[1]));
            found.extend(touch.filter(|_| are_apart(a, b)).map(|touch| Impact::new([a, b], touch)));
        }
    }
}
