//! Undoes jams. Of agents that hold one another up, the one with the least way to go has the right of way.
//!
//! Those before it make room, and so do those behind them, in turn: this is priority inheritance. Going on only adds to its
//! right, and backing off only takes from theirs, so the choice does not swing. If they have nowhere to go, it squeezes past.

use swathe::prelude::*;

use super::pair::{NOTICE, bearing, blocking, within};
use super::survey::Survey;
use crate::spatial::SpatialIndex;

/// The seconds of being held up after which an agent claims its right, and after which it starts to squeeze.
const IMPATIENCE: f32 = 0.3;
const DESPAIR: f32 = 6.0;
/// What is left of a claim that is passed on by one who makes room, and by one who goes its way already. Below the last it ends.
const DECAY: f32 = 0.9;
const HANDED_ON: f32 = 0.3;
const FAINTEST: f32 = 0.1;
/// The share of its speed at which an agent makes room.
const HASTE: f32 = 0.7;
/// The seconds over which it starts and stops doing so.
const EASING: f32 = 1.0 / 15.0;

/// An agent's part in a jam.
#[derive(Clone, Copy)]
#[swathe::lanes]
pub enum Turn {
    Leads,
    /// It goes the claim's way by itself.
    Follows,
    Yields(Retreat),
}

/// How an agent makes room.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "swathe::Retreat")]
pub struct Retreat {
    /// Its velocity, as a share of its speed.
    away: Vec2,
    /// How much of its own way it gives up.
    share: f32,
}

#[inline(always)]
pub fn is_impatient(blocked: f32) -> bool {
    blocked > IMPATIENCE
}

/// How far an agent that has been blocked for so long ignores all others.
#[swathe::lanes]
#[inline(always)]
pub fn squeeze(blocked: f32) -> f32 {
    within(blocked - DESPAIR, 0.0, 1.0)
}

/// It grows while an agent is much slowed by those who do not go its way, and lasts until it is past them. It passes a second
/// only while the agent leads and is stopped all the same.
#[swathe::lanes]
#[inline(always)]
pub fn blocked_after(blocked: f32, turn: Option<Turn>, [brake, opposed]: [f32; 2], dt: f32) -> f32 {
    let most = if matches!(turn, Some(Turn::Leads)) && brake > 0.8 { DESPAIR + 1.0 } else { 1.0 };
    let rate = f32::from(u8::from(opposed > 0.4)) - f32::from(u8::from(opposed < 0.02));
    within(blocked + rate * dt, 0.0, most)
}

/// Turns, each after its agent's number. Each claim starts with its leader's.
#[derive(Default)]
pub struct Turns {
    pub all: Vec<(u32, Turn)>,
    /// Those who pass a claim on, each by its place in `all`, with its direction and its strength.
    queue: Vec<(usize, Vec2, f32)>,
}

impl Turns {
    /// Gives a turn to all who are in the leader's way, or in the way of those, if `take` says that they had none.
    #[inline]
    pub fn claim(
        &mut self,
        leader: u32,
        survey: &Survey,
        nearby: &SpatialIndex<Vec2>,
        mut take: impl FnMut(u32) -> bool,
    ) {
        let (Self { all: turns, queue }, all, mut done) = (self, &survey.seen, 0);
        queue.clear();
        queue.push((turns.len(), all[leader as usize].heading, 1.0));
        turns.push((leader, Turn::Leads));
        while let Some(&(place, direction, strength)) = queue.get(done) {
            let (number, mut brake) = (turns[place].0, 0f32);
            survey.around(nearby, number, |other| {
                let seen = &all[other as usize];
                let (towards, apart) = bearing(&all[number as usize], seen);
                brake = brake.max(blocking(direction, (towards, apart)));
                let in_the_way = within(4.0 * (NOTICE - apart), 0.0, 1.0)
                    * within(2.0 * direction.dot(towards) + 0.3, 0.0, 1.0);
                let strength = strength.min(in_the_way) * DECAY;
                if strength < FAINTEST || !take(other) {
                    return;
                }
                if seen.heading.dot(towards) > 0.2 {
                    queue.extend((strength * HANDED_ON > FAINTEST).then_some((
                        turns.len(),
                        seen.heading,
                        strength * HANDED_ON,
                    )));
                    turns.push((other, Turn::Follows));
                } else {
                    // Those next to the leader step aside more than back, which opens a lane.
                    let aside = if number == leader {
                        2f32.copysign(direction.perp_dot(towards))
                    } else {
                        0.0
                    };
                    let (away, share) = (
                        (towards + direction.perp() * aside).normalize_or_zero(),
                        (2.0 * strength).min(1.0),
                    );
                    queue.push((turns.len(), away, strength));
                    turns.push((
                        other,
                        Turn::Yields(Retreat { away: away * (share * HASTE), share }),
                    ));
                }
            });
            if let Turn::Yields(retreat) = &mut turns[place].1 {
                retreat.away *= 1.0 - (0.4 * brake).min(1.0);
            }
            done += 1;
        }
    }
}

#[swathe::lanes]
impl Retreat {
    pub const NONE: Self = Self { away: Vec2::ZERO, share: 0.0 };

    /// Eases into what a turn asks for, since turns change from tick to tick. It returns the velocity that replaces `own`.
    #[inline(always)]
    pub fn steer(&mut self, turn: Option<Turn>, own: Vec2, speed: f32, dt: f32) -> Vec2 {
        let wanted = match turn {
            Some(Turn::Yields(retreat)) => retreat,
            _ if self.share == 0.0 => return own,
            _ => Self::NONE,
        };
        let rate = (dt / EASING).min(0.3);
        let share = self.share + (wanted.share - self.share) * rate;
        *self = if share > 0.01 * rate {
            Self { away: self.away.lerp(wanted.away, rate), share }
        } else {
            Self::NONE
        };
        own * (1.0 - self.share) + self.away * speed
    }
}
