//! The skinning matrices of every character, for drawing.

use std::ops::Range;

use glam::Affine3;
use swathe::prelude::*;

use super::lanes::{Bench, LANES};
use super::sample::Terms;
use super::{Player, Rig, Rigs};
use crate::Result;
use crate::transform::GlobalTransform;
use crate::visibility::{Model, Viewpoint};

/// Fewer matrices than this are not worth another thread.
const MATRICES_PER_SHARE: usize = 1024;

/// Has a [`Player`] posed less often while the world's [`Viewpoint`] is far from it or does not see it. Its time and
/// its attachments still advance in every tick.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "swathe::Throttle")]
pub struct Throttle {
    /// From this distance, at a scale of 1, it is posed in every second run. From twice as far that is every fourth,
    /// and from four times as far every eighth.
    pub distance: f32,
    /// The radius of a ball around its origin that holds it. Out of view it is posed in every sixteenth run.
    pub radius: f32,
}

impl Throttle {
    #[inline(always)]
    fn period(&self, viewpoint: &Viewpoint, matrix: &Affine) -> u32 {
        let ball = Model::new(0, 0, self.radius).with_coarser(3, self.distance);
        1 << viewpoint.mesh(&ball, matrix).unwrap_or(4)
    }
}

#[derive(Clone, Debug, Default)]
struct Entry {
    entity: Entity,
    rig: u32,
    matrices: Range<usize>,
    /// The run in which it was last posed.
    posed: u32,
}

/// What [`pose`] last worked out, as a transient resource. Insert the default.
///
/// It depends on the camera and on real time, so no system of the simulation should read it. Those have
/// [`Attached`](super::Attached) and [`Rig::pose`].
#[derive(Resource, Clone, Debug, Default)]
#[resource(name = "swathe::Poses", transient)]
pub struct Poses {
    matrices: Vec<Affine3>,
    /// By rig, and then in the order of iteration.
    entries: Vec<Entry>,
    /// By an entity's index, its place in `entries`, which may be stale.
    places: Vec<u32>,
    run: u32,
    posed: usize,
}

impl Poses {
    /// The matrices of all characters, to upload in one piece. Each is 12 floats, by columns.
    pub fn matrices(&self) -> &[Affine3] {
        &self.matrices
    }

    /// Where a character's are among those.
    pub fn range(&self, entity: Entity) -> Option<Range<usize>> {
        let entry = self.entries.get(*self.places.get(entity.index() as usize)? as usize)?;
        (entry.entity == entity).then(|| entry.matrices.clone())
    }

    /// A character's matrix for each of its rig's joints, from the space of its vertices to its own.
    pub fn skin(&self, entity: Entity) -> Option<&[Affine3]> {
        self.range(entity).map(|range| &self.matrices[range])
    }

    /// How many characters the last run posed. The others were [throttled](Throttle).
    pub fn posed(&self) -> usize {
        self.posed
    }
}

type Character = (Entity, &'static Player, Option<(&'static Throttle, &'static GlobalTransform)>);

/// Samples and blends what every [`Player`] plays, and writes its skinning matrices to the [`Poses`].
///
/// Run it for each frame, in a transient schedule: the world's [`Interpolation`] then places each clip between the
/// last two ticks. It keeps no state, so it can also run in every tick.
pub fn pose() -> Systems {
    pose_all.named("swathe::pose")
}

fn pose_all(
    characters: Query<Character>,
    (rigs, mut poses): (Option<Res<Rigs>>, ResMut<Poses>),
    viewpoint: Option<Res<Viewpoint>>,
    (time, between): (Option<Res<Time>>, Option<Res<Interpolation>>),
    mut benches: Scratch<Vec<Bench>>,
    executor: &Executor,
) -> Result {
    let (none, poses) = (Rigs::default(), &mut *poses);
    let rigs = rigs.as_deref().unwrap_or(&none);
    let mut all = Vec::with_capacity(characters.len());
    for (entities, players, throttled) in characters.slices() {
        for (row, (&entity, player)) in entities.iter().zip(players).enumerate() {
            let period =
                throttled.as_ref().zip(viewpoint).and_then(|((throttles, places), viewpoint)| {
                    Some(throttles[row].period(&viewpoint, &places.get(row)?.affine()))
                });
            all.push((
                entity,
                player,
                rigs.of(player).map_err(|error| error.of(entity))?,
                period.unwrap_or(1),
            ));
        }
    }
    if !all.is_sorted_by_key(|character| character.1.rig) {
        all.sort_by_key(|character| character.1.rig);
    }

    poses.run = poses.run.wrapping_add(1);
    poses.entries.resize_with(all.len(), Entry::default);
    let (mut due, mut end, run) = (Vec::with_capacity(all.len()), 0, poses.run);
    for (place, ((entity, player, rig, period), entry)) in
        (0..).zip(all.into_iter().zip(&mut poses.entries))
    {
        let matrices = end..end + rig.joints().len();
        end = matrices.end;
        let kept = (entry.entity, entry.rig, &entry.matrices) == (entity, player.rig, &matrices);
        // Each has its own turn, so that the runs have equal work.
        if !kept
            || run.wrapping_add(place) & (period - 1) == 0
            || run.wrapping_sub(entry.posed) > period
        {
            due.push(Due { player, rig, first: matrices.start });
            *entry = Entry { entity, rig: player.rig, matrices, posed: run };
            let index = entity.index() as usize;
            poses.places.resize(poses.places.len().max(index + 1), 0);
            poses.places[index] = place;
        }
    }
    poses.matrices.resize(end, Affine3::IDENTITY);
    poses.posed = due.len();

    let lag = time.zip(between).map_or(0.0, |(time, between)| time.dt * (1.0 - between.factor()));
    let count = (end / MATRICES_PER_SHARE).clamp(1, 8 * executor.threads() - 7);
    benches.resize_with(count, Bench::default);
    let mut rest = &mut poses.matrices[..];
    let shares = due.chunks(due.len().div_ceil(count).next_multiple_of(LANES).max(1)).rev();
    let shares = shares
        .zip(benches.iter_mut())
        .map(|(due, bench)| (due, bench, rest.split_off_mut(due[0].first..).unwrap_or_default()));
    executor.for_each(&mut shares.collect::<Vec<_>>(), |_, (due, bench, skins)| {
        executor.simd().run(
            #[inline(always)]
            || share(due, lag, bench, skins),
        );
    });
    Ok(())
}

struct Due<'a> {
    player: &'a Player,
    rig: &'a Rig,
    first: usize,
}

/// `skins` starts with the first character's.
#[inline(always)]
fn share(due: &[Due], lag: f32, bench: &mut Bench, skins: &mut [Affine3]) {
    let mut characters = Vec::with_capacity(LANES);
    for alike in due.chunk_by(|a, b| a.player.rig == b.player.rig) {
        let rig = alike[0].rig;
        bench.prepare(rig);
        for group in alike.chunks(LANES) {
            characters.clear();
            for character in group {
                let mut player = *character.player;
                if lag > 0.0 {
                    player.wind(rig, -lag);
                }
                characters.push((Terms::new(rig, &player), character.first - due[0].first));
            }
            bench.pose(rig, &characters, skins);
        }
    }
}
