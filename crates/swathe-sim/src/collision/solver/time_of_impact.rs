//! Finds where two that are apart would really meet.
//!
//! The solver treats a contact as an endless plane. One that is taken where a fast body is now would stop it at a
//! corner that it only passes, or at a seam in the floor. So the two are moved on as far as the plane allows, again and
//! again, until they touch or the plane lets them by.

use swathe::prelude::*;

use crate::Pose;
use crate::collision::narrow_phase::{Touch, touches};
use crate::collision::shape::Item;

const STEPS: usize = 10;

/// Gives the contacts at the time when that search ends, with their depths taken back to now, and returns that time. It
/// gives none if they pass each other. An overlap of less than `slack` counts as passing.
pub fn advance(
    [a, b]: [&Item; 2],
    velocities: [Vec3; 2],
    mut nearest: Touch,
    (horizon, slack): (f32, f32),
    found: &mut Vec<Touch>,
) -> f32 {
    let (mut time, closing) =
        (0.0, |touch: &Touch| (velocities[0] - velocities[1]).dot(touch.normal));
    for _ in 0..STEPS {
        let wait = (slack - nearest.depth) / closing(&nearest);
        if closing(&nearest) <= 0.0
            || time - nearest.depth / closing(&nearest) >= horizon
            || nearest.depth > 0.9 * slack
        {
            break;
        }
        time += wait;
        let moved = |item: &Item, velocity: Vec3| Pose {
            position: item.pose.position + velocity * time,
            ..item.pose
        };
        found.clear();
        touches(
            (a.solid, &moved(a, velocities[0])),
            (b.solid, &moved(b, velocities[1])),
            a.reach + b.reach,
            |touch| found.push(touch),
        );
        let Some(&first) = found.first() else { break };
        nearest = first;
    }
    if time > 0.0 {
        found.retain(|touch| closing(touch) > 0.0);
        found.iter_mut().for_each(|touch| {
            touch.depth = (touch.depth - closing(touch) * time).min(-f32::MIN_POSITIVE)
        });
    }
    time
}
