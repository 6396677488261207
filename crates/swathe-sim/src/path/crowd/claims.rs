//! Makes the claims to the right of way, in the order of their rights, on all threads.
//!
//! A claim depends only on who has a turn already, among those that it asks for. So each strip of the ground drafts its own claims as
//! if it were alone, and notes who was busy. One pass then takes each draft that still holds, and makes the few others again. The result
//! is that of one thread.

use std::ops::Range;

use swathe::prelude::*;

use super::right_of_way::{Turn, Turns};
use super::survey::Survey;
use crate::spatial::SpatialIndex;

/// The fewest leaders that are worth a strip, and the strips for each thread.
const LEADERS: usize = 64;
const STRIPS: usize = 4;

#[derive(Default)]
pub struct Claims {
    /// Each has the order of its right above its number, and then its strip.
    leaders: Vec<(u64, u32)>,
    strips: Vec<Strip>,
    /// By an agent's number: whether it has a turn.
    taken: Vec<bool>,
    turns: Turns,
}

#[derive(Default)]
struct Strip {
    /// The last is the first in order.
    drafts: Vec<Draft>,
    turns: Turns,
    busy: Vec<u32>,
    /// A bit for each agent.
    taken: Vec<u64>,
}

struct Draft {
    leader: u32,
    turns: Range<usize>,
    busy: Range<usize>,
}

impl Claims {
    pub fn settle(
        &mut self,
        survey: &Survey,
        nearby: &SpatialIndex<Vec2>,
        impatient: &[u32],
        executor: &Executor,
    ) {
        let (Self { leaders, strips, taken, turns }, all) = (self, &survey.seen);
        turns.all.drain(..).for_each(|(number, _)| taken[number as usize] = false);
        taken.resize(all.len(), false);
        let count = (impatient.len() / LEADERS)
            .clamp(1, if executor.threads() > 1 { STRIPS * executor.threads() } else { 1 });
        leaders.resize(impatient.len(), (0, 0));
        executor.for_each_chunk(leaders, 1024, |first, leaders| {
            for (leader, &number) in leaders.iter_mut().zip(&impatient[first..]) {
                // These bits are ordered as `total_cmp` orders the number.
                let bits = all[number as usize].remaining.to_bits();
                let order = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
                let strip =
                    nearby.view().slot(number as usize) as u64 * count as u64 / all.len() as u64;
                let stands = all[number as usize].heading == Vec2::ZERO;
                *leader = (
                    u64::from(order) << 32 | u64::from(number),
                    if stands { u32::MAX } else { strip as u32 },
                );
            }
        });
        leaders.retain(|leader| leader.1 != u32::MAX);
        executor.sort(leaders);

        strips.resize_with(if count > 1 { count } else { 0 }, Strip::default);
        executor.for_each(strips, |number, strip| {
            let own = leaders.iter().filter(|leader| leader.1 as usize == number);
            strip.draft(own.map(|leader| leader.0 as u32), survey, nearby);
        });
        for (leader, strip) in leaders.iter().map(|&(key, strip)| (key as u32, strip as usize)) {
            let draft = strips.get_mut(strip).and_then(|strip| {
                Some((strip.drafts.pop_if(|draft| draft.leader == leader)?, &*strip))
            });
            if taken[leader as usize] {
                continue;
            }
            if let Some((draft, strip)) = draft {
                let drafted = &strip.turns.all[draft.turns];
                if drafted.iter().all(|turn| !taken[turn.0 as usize]) {
                    drafted.iter().for_each(|turn| taken[turn.0 as usize] = true);
                    if strip.busy[draft.busy].iter().all(|&number| taken[number as usize]) {
                        turns.all.extend_from_slice(drafted);
                        continue;
                    }
                    drafted.iter().for_each(|turn| taken[turn.0 as usize] = false);
                }
            }
            taken[leader as usize] = true;
            turns.claim(leader, survey, nearby, |number| {
                !std::mem::replace(&mut taken[number as usize], true)
            });
        }
    }

    /// Each turn, after its agent's number.
    pub fn turns(&self) -> &[(u32, Turn)] {
        &self.turns.all
    }
}

impl Strip {
    fn draft(
        &mut self,
        leaders: impl Iterator<Item = u32>,
        survey: &Survey,
        nearby: &SpatialIndex<Vec2>,
    ) {
        let Self { drafts, turns, busy, taken } = self;
        turns.all.drain(..).for_each(|(number, _)| taken[number as usize / 64] = 0);
        taken.resize(survey.seen.len().div_ceil(64), 0);
        busy.clear();
        let mut take = |number: u32| {
            let (word, bit) = (&mut taken[number as usize / 64], 1 << (number % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        for leader in leaders {
            if take(leader) {
                let starts = (turns.all.len(), busy.len());
                turns.claim(leader, survey, nearby, |number| {
                    let is_free = take(number);
                    busy.extend((!is_free).then_some(number));
                    is_free
                });
                drafts.push(Draft {
                    leader,
                    turns: starts.0..turns.all.len(),
                    busy: starts.1..busy.len(),
                });
            }
        }
        drafts.reverse();
    }
}
