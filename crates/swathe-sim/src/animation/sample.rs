//! Samples and blends one character's clips.
//!
//! One node alone and a whole frame go through the same arithmetic, so they give the same bits.

use swathe::prelude::*;

use super::rig::{Eight, Plan};
use super::{Player, Rig};
use crate::transform::Transform;

/// Weights that fall short of 1 by less than this are only rounded.
const SHORTFALL: f32 = 1e-4;

/// Two neighbouring frames, each with its weight.
#[derive(Clone, Copy)]
struct Term<'a> {
    frames: [&'a [Eight]; 2],
    weights: [f32; 2],
}

impl Term<'_> {
    #[inline(always)]
    fn mix(&self, from: f32, to: f32) -> f32 {
        from * self.weights[0] + to * self.weights[1]
    }

    #[inline(always)]
    fn at(&self, place: u32) -> f32 {
        self.mix(
            self.frames[0].as_flattened()[place as usize],
            self.frames[1].as_flattened()[place as usize],
        )
    }
}

/// A pose, as a sum of frames whose weights add up to 1.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    terms: [Term<'a>; Player::LAYERS + 1],
    len: usize,
}

/// Adds a rotation by the sign that is nearer to the sum so far.
#[inline(always)]
fn gather(sum: Rot3, more: Rot3) -> Rot3 {
    let sign = sum.dot(more).to_bits() & 1 << 31;
    let add = |sum: f32, more: f32| sum + f32::from_bits(more.to_bits() ^ sign);
    Rot3::from_xyzw(add(sum.x, more.x), add(sum.y, more.y), add(sum.z, more.z), add(sum.w, more.w))
}

#[inline(always)]
fn rotation(four: &[Eight; 4], lane: usize) -> Rot3 {
    Rot3::from_xyzw(four[0][lane], four[1][lane], four[2][lane], four[3][lane])
}

#[inline(always)]
fn set(four: &mut [Eight; 4], lane: usize, Rot3 { x, y, z, w }: Rot3) {
    (four[0][lane], four[1][lane], four[2][lane], four[3][lane]) = (x, y, z, w);
}

impl<'a> Terms<'a> {
    /// The player has been checked against the rig.
    #[inline(always)]
    pub fn new(rig: &'a Rig, player: &Player) -> Self {
        let (rest, total) =
            (&rig.plan.rest[..], player.layers.iter().map(|layer| layer.weight).sum::<f32>());
        let at_rest = Term { frames: [rest; 2], weights: [1.0 - total, 0.0] };
        let (mut terms, mut len, short) =
            ([at_rest; Player::LAYERS + 1], 0, total < 1.0 - SHORTFALL);
        let scale = if short { 1.0 } else { 1.0 / total };
        for layer in player.layers.iter().filter(|layer| layer.weight > 0.0) {
            let clip = &rig.clips()[layer.clip as usize];
            let (times, time) = (&clip.times[..], layer.within(layer.time, clip.duration()));
            let first = times[1..times.len() - 1].partition_point(|&key| key <= time);
            let share = match times[first + 1] - times[first] {
                0.0 => 1.0,
                span => (time - times[first]) / span,
            };
            let frames = &clip.frames.as_chunks().0[first * rest.len()..][..2 * rest.len()];
            let weight = layer.weight * scale;
            terms[len] = Term {
                frames: frames.split_at(rest.len()).into(),
                weights: [weight * (1.0 - share), weight * share],
            };
            len += 1;
        }
        Self { terms, len: len + usize::from(short) }
    }

    /// One node's transform.
    pub fn local(&self, plan: &Plan, node: usize) -> Transform {
        let (places, first, others) =
            (&plan.places[node], &self.terms[0], &self.terms[1..self.len]);
        let constant = |part: usize| (places[part] as usize).checked_sub(8 * plan.rest.len());
        let number = |part: usize| match constant(part) {
            Some(constant) => plan.constants[constant],
            None => {
                others.iter().fold(first.at(places[part]), |sum, term| sum + term.at(places[part]))
            }
        };
        let turn =
            |part: &dyn Fn(usize) -> f32| Rot3::from_xyzw(part(3), part(4), part(5), part(6));
        let of = |term: &Term| turn(&|part| term.at(places[part]));
        Transform {
            translation: Vec3::new(number(0), number(1), number(2)),
            rotation: match constant(3) {
                Some(_) => turn(&number),
                None => others.iter().map(of).fold(of(first), gather).normalize(),
            },
            scale: Vec3::new(number(7), number(8), number(9)),
        }
    }

    /// Writes the whole frame, which starts with `rotations` eights of rotations.
    #[inline(always)]
    pub fn blend(&self, rotations: usize, frame: &mut [Eight]) {
        let (first, others) = (&self.terms[0], &self.terms[1..self.len]);
        let mixed = |term: &Term, at: usize| -> Eight {
            let (from, to, mut mixed) = (term.frames[0][at], term.frames[1][at], [0.0; 8]);
            for lane in 0..8 {
                mixed[lane] = term.mix(from[lane], to[lane]);
            }
            mixed
        };
        let four = |term: &Term, at: usize| {
            [mixed(term, at), mixed(term, at + 1), mixed(term, at + 2), mixed(term, at + 3)]
        };
        let (turns, numbers) = frame.split_at_mut(4 * rotations);
        for (at, turns) in turns.as_chunks_mut().0.iter_mut().enumerate() {
            let mut sum = four(first, 4 * at);
            for term in others {
                let more = four(term, 4 * at);
                for lane in 0..8 {
                    let gathered = gather(rotation(&sum, lane), rotation(&more, lane));
                    set(&mut sum, lane, gathered);
                }
            }
            for lane in 0..8 {
                set(turns, lane, rotation(&sum, lane).normalize());
            }
        }
        for (at, sum) in numbers.iter_mut().enumerate() {
            *sum = mixed(first, 4 * rotations + at);
            for term in others {
                let more = mixed(term, 4 * rotations + at);
                for lane in 0..8 {
                    sum[lane] += more[lane];
                }
            }
        }
    }
}
