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
    fn mixed(&self, from: &Eight, to: &Eight) -> Eight {
        let mut mixed = [0.0; 8];
        for lane in 0..8 {
            mixed[lane] = self.mix(from[lane], to[lane]);
        }
        mixed
    }

    /// As parameters, the three are known not to overlap.
    #[inline(always)]
    fn gather(&self, sum: &mut [Eight; 4], from: &[Eight; 4], to: &[Eight; 4]) {
        for lane in 0..8 {
            let part = |at: usize| self.mix(from[at][lane], to[at][lane]);
            let gathered =
                gather(rotation(sum, lane), Rot3::from_xyzw(part(0), part(1), part(2), part(3)));
            set(sum, lane, gathered);
        }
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

/// How many of some ascending keys are no later than a time.
#[inline(always)]
fn passed(keys: &[f32], time: f32) -> usize {
    // A short list is counted in vector lanes, where each step of a search would wait for the one before.
    match keys.len() {
        ..=64 => keys.iter().map(|&key| u32::from(key <= time)).sum::<u32>() as usize,
        _ => keys.partition_point(|&key| key <= time),
    }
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
            let first = passed(&times[1..times.len() - 1], time);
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

    /// Writes the whole frame, which starts with `rotations` eights of rotations. Those are still to be normalised.
    #[inline(always)]
    pub fn blend(&self, rotations: usize, frame: &mut [Eight]) {
        let (first, width) = (self.terms[0], frame.len());
        let (from, to) = (&first.frames[0][..width], &first.frames[1][..width]);
        for at in 0..width {
            frame[at] = first.mixed(&from[at], &to[at]);
        }
        let (turns, numbers) = frame.split_at_mut(4 * rotations);
        for &term in &self.terms[1..self.len] {
            let (from, to) =
                (term.frames[0].split_at(4 * rotations), term.frames[1].split_at(4 * rotations));
            let frames = from.0.as_chunks::<4>().0.iter().zip(to.0.as_chunks::<4>().0);
            for (sum, (from, to)) in turns.as_chunks_mut().0.iter_mut().zip(frames) {
                term.gather(sum, from, to);
            }
            for (sum, (from, to)) in numbers.iter_mut().zip(from.1.iter().zip(to.1)) {
                let more = term.mixed(from, to);
                for lane in 0..8 {
                    sum[lane] += more[lane];
                }
            }
        }
    }
}
