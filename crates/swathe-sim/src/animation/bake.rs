//! Turns tracks into frames.
//!
//! A clip gets a frame at each time at which any of its tracks has a key, two where one jumps, and more between
//! them until straight lines follow every curve.

use std::collections::{BTreeMap, BTreeSet};

use super::clip::{Clip, Curve, Four, Keys, Track};
use super::rig::{Animated, BakedClip, Plan};
use crate::Result;
use crate::error::require;

/// For a rotation it is a distance between quaternions, which is half the angle.
const TOLERANCE: f32 = 1e-4;
/// The most frames between two keys.
const MAX_PIECES: u32 = 256;
/// For all the clips of a rig.
const MAX_NUMBERS: usize = 1 << 26;

/// Which part of a transform it sets, and where that is among its ten numbers.
fn part(track: &Track) -> (usize, std::ops::Range<usize>) {
    match track.keys {
        Keys::Translation(_) => (0, 0..3),
        Keys::Rotation(_) => (1, 3..7),
        Keys::Scale(_) => (2, 7..10),
    }
}

pub fn animated(clips: &[Clip], nodes: usize) -> Result<Animated> {
    let mut animated: [BTreeSet<u32>; 3] = Default::default();
    for track in clips.iter().flat_map(|clip| &clip.tracks) {
        track.check(nodes)?;
        animated[part(track).0].insert(track.node);
    }
    Ok(animated.map(Vec::from_iter))
}

pub fn clips(clips: &[Clip], plan: &Plan) -> Result<Vec<BakedClip>> {
    let (mut room, width) = (MAX_NUMBERS, (8 * plan.rest.len()).max(1));
    let mut take = |frames: usize| {
        let needed = frames.saturating_mul(width);
        let megabytes = (MAX_NUMBERS - room).saturating_add(needed).div_ceil(1 << 18);
        require(
            needed <= room,
            "the least size of the baked clips in MiB",
            megabytes,
            "at most 256",
        )?;
        room -= needed;
        Ok(())
    };
    let keys: Vec<_> = clips.iter().map(key_times).collect();
    keys.iter().try_for_each(|times| take(times.len()))?;
    clips.iter().zip(keys).map(|(clip, times)| bake(clip, &times, plan, &mut take)).collect()
}

fn key_times(clip: &Clip) -> Vec<f32> {
    let mut times: Vec<_> =
        clip.tracks.iter().flat_map(|track| &track.times).map(|time| time.abs()).collect();
    times.push(0.0);
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// `take` asks for room for more frames than one for each key.
fn bake(
    clip: &Clip,
    keys: &[f32],
    plan: &Plan,
    mut take: impl FnMut(usize) -> Result,
) -> Result<BakedClip> {
    let tracks: BTreeMap<_, _> =
        clip.tracks.iter().map(|track| ((track.node, part(track).0), track)).collect();
    let size = |track: &Track| {
        if track.turns() { 1.0 } else { track.values().map(Four::length).fold(0.0, f32::max) }
    };
    let tracks: Vec<_> =
        tracks.into_values().map(|track| (track, size(track) * TOLERANCE)).collect();

    // The time of each frame, after that of the key whose piece it is on.
    let mut moments = Vec::new();
    for (number, &start) in keys.iter().enumerate() {
        moments.push((start, start));
        let Some(&end) = keys.get(number + 1) else { break };
        let pieces = tracks.iter().fold(1, |mut pieces, &(track, tolerance)| {
            while pieces < MAX_PIECES && !follows(track, start, end, pieces, tolerance) {
                pieces += pieces.div_ceil(4);
            }
            pieces
        });
        let jumps = tracks.iter().any(|&(track, tolerance)| {
            distance(track, track.at(start, end), track.at(end, end)) > tolerance
        });
        take(pieces as usize - usize::from(!jumps))?;
        moments.extend(
            (1..pieces).map(|piece| (start, between(start, end, piece as f32 / pieces as f32))),
        );
        moments.extend(jumps.then_some((start, end)));
    }
    if moments.len() == 1 {
        take(1)?;
        moments.push(moments[0]);
    }

    let mut frame = plan.rest.as_flattened().to_vec();
    let mut frames = Vec::with_capacity(moments.len() * frame.len());
    for &(start, time) in &moments {
        for &(track, _) in &tracks {
            let (places, mut value) =
                (&plan.places[track.node as usize][part(track).1], track.at(start, time));
            if track.turns() {
                value = value.near(Four(std::array::from_fn(|at| frame[places[at] as usize])));
            }
            places.iter().zip(value.0).for_each(|(&place, number)| frame[place as usize] = number);
        }
        frames.extend_from_slice(&frame);
    }
    Ok(BakedClip {
        name: clip.name.clone(),
        times: moments.iter().map(|moment| moment.1).collect(),
        frames,
    })
}

fn between(start: f32, end: f32, share: f32) -> f32 {
    (start + (end - start) * share).min(end)
}

fn distance(track: &Track, a: Four, b: Four) -> f32 {
    let (a, b) = if track.turns() { (a.normalize(), b.near(a)) } else { (a, b) };
    (a + b * -1.0).length()
}

/// Whether that many straight lines are near enough to a track.
fn follows(track: &Track, start: f32, end: f32, pieces: u32, tolerance: f32) -> bool {
    let straight = track.curve == Curve::Step || track.curve == Curve::Linear && !track.turns();
    straight
        || (0..pieces).all(|piece| {
            let [from, to] =
                [piece, piece + 1].map(|piece| between(start, end, piece as f32 / pieces as f32));
            let (first, last) = (track.at(start, from), track.at(start, to));
            let last = if track.turns() { last.near(first) } else { last };
            from == to
                || [0.21, 0.5, 0.79].into_iter().all(|share| {
                    let time = between(from, to, share);
                    let line = first.lerp(last, (time - from) / (to - from));
                    distance(track, line, track.at(start, time)) <= tolerance
                })
        })
}
