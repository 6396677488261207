//! Moves the particles, in one pass over their memory.
//!
//! A kernel with a loop over the attractors would not vectorise. So each force has a vector loop of its own, over a
//! strip of rows that stays in the nearest cache.

use std::sync::{LazyLock, Mutex, PoisonError};

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSliceMut};
use swathe::prelude::*;

use super::{Air, Attractor, Deflector, Particle};
use crate::place::{Placed, Pose, pose};
use crate::transform::fields::key;

/// The blocks that a thread takes at a time.
const RUN: usize = 64;
const STRIP: usize = 64;

static LEFT: LazyLock<FieldKey<Particle, f32>> = LazyLock::new(|| key("left"));

type Block<'a> = (&'a [Entity], SplitSliceMut<'a, Particle>);
/// Each has its place in the order of the rows.
type Dead = Vec<(usize, Entity)>;

#[derive(Default)]
pub struct Room {
    attractors: Vec<(Attractor, Vec3)>,
    deflectors: Vec<(Deflector, Pose)>,
    /// For each thread.
    dead: Vec<Dead>,
}

pub fn fly(
    mut particles: Query<(Entity, &mut Particle)>,
    (mut attractors, mut deflectors): (Query<(&Attractor, Placed)>, Query<(&Deflector, Placed)>),
    (air, time): (Option<Res<Air>>, Res<Time>),
    mut room: Scratch<Room>,
    mut commands: ParCommands,
    executor: &Executor,
) {
    let Room { attractors: pulls, deflectors: planes, dead } = &mut *room;
    pulls.clear();
    planes.clear();
    attractors.for_each(|(attractor, placed)| pulls.push((*attractor, pose(placed).position)));
    deflectors.for_each(|(deflector, placed)| planes.push((*deflector, pose(placed))));
    let forces = Forces { air: air.map_or_else(Air::default, |air| *air), pulls, planes, dt: time.dt };

    dead.resize_with((particles.len() / (RUN * BLOCK_ROWS)).clamp(1, executor.threads()), Vec::new);
    dead.iter_mut().for_each(Vec::clear);
    let blocks = Mutex::new(particles.slices_mut().enumerate());
    executor.for_each(dead, |_, dead| {
        loop {
            let mut run: [_; RUN] = {
                let mut blocks = blocks.lock().unwrap_or_else(PoisonError::into_inner);
                std::array::from_fn(|_| blocks.next())
            };
            if run[0].is_none() {
                break;
            }
            executor.simd().run(
                #[inline(always)]
                || {
                    let mut rest = &mut run[..];
                    while let [Some((number, block)), later @ ..] = rest {
                        forces.block(block, later.first().and_then(Option::as_ref).map(|next| &next.1));
                        find_dead(block, *number, dead);
                        rest = later;
                    }
                },
            );
        }
    });
    let (all, others) = dead.split_first_mut().expect("there is a thread");
    others.iter_mut().for_each(|other| all.append(other));
    all.sort_unstable_by_key(|dead| dead.0);
    all.iter().for_each(|dead| commands.despawn(dead.1));
}

struct Forces<'a> {
    air: Air,
    pulls: &'a [(Attractor, Vec3)],
    planes: &'a [(Deflector, Pose)],
    dt: f32,
}

impl Forces<'_> {
    #[inline(always)]
    fn block(&self, (_, block): &mut Block, next: Option<&Block>) {
        let Self { air, dt, .. } = *self;
        for start in (0..block.len()).step_by(STRIP) {
            let fetch = |third: usize| next.iter().for_each(|next| next.1.prefetch(start + STRIP * third / 3..start + STRIP * (third + 1) / 3));
            fetch(0);
            for &(attractor, centre) in self.pulls {
                block.for_each(start..start + STRIP, #[inline(always)] move |particle| attractor.apply(centre, particle, dt));
            }
            fetch(1);
            block.for_each(start..start + STRIP, #[inline(always)] move |particle| air.apply(particle, dt));
            fetch(2);
            for &(deflector, pose) in self.planes {
                block.for_each(start..start + STRIP, #[inline(always)] move |particle| deflector.apply(&pose, particle));
            }
        }
    }
}

#[inline(always)]
fn find_dead((entities, block): &Block, number: usize, dead: &mut Dead) {
    for (strip, left) in block.field(*LEFT).chunks(32).enumerate() {
        let alive = left.iter().enumerate().fold(0u32, |alive, (row, &left)| alive | u32::from(left > 0.0) << row);
        let mut over = !alive & u32::MAX >> (32 - left.len());
        while over != 0 {
            let row = strip * 32 + over.trailing_zeros() as usize;
            dead.push((number * BLOCK_ROWS + row, entities[row]));
            over &= over - 1;
        }
    }
}
