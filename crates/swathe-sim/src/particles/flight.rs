//! Moves the particles, in one pass over their memory.
//!
//! Each force has a vector loop of its own, over a strip of rows that stays in the nearest cache. That is faster than one
//! long loop, whose steps wait for one another.

use std::sync::{LazyLock, Mutex, PoisonError};

use swathe::component::{BLOCK_ROWS, FieldKey, SplitSliceMut};
use swathe::prelude::*;

use super::Particle;
use super::forces::{Forces, Surroundings};
use crate::Result;
use crate::flags::true_places;
use crate::spatial::Place;
use crate::transform::fields::key;

/// The blocks that a thread takes at a time.
const RUN: usize = 64;
const STRIP: usize = 64;

static LEFT: LazyLock<FieldKey<Particle, f32>> = LazyLock::new(|| key("left"));

type Block<'a> = (&'a [Entity], SplitSliceMut<'a, Particle>);
/// Each has its place in the order of the rows.
type Dead = Vec<(usize, Entity)>;

#[derive(Default)]
pub struct Buffers {
    forces: Forces,
    /// For each thread.
    dead: Vec<Dead>,
}

/// Returns those whose time is up.
pub fn fly<'a>(
    particles: &mut Query<(Entity, &mut Particle)>,
    (surroundings, places): (Surroundings, &Query<Place>),
    buffers: &'a mut Buffers,
    dt: f32,
    executor: &Executor,
) -> Result<impl ExactSizeIterator<Item = Entity> + use<'a>> {
    let Buffers { forces, dead } = buffers;
    forces.gather(surroundings, places)?;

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
            let known = dead.len();
            executor.simd().run(
                #[inline(always)]
                || {
                    let mut rest = &mut run[..];
                    while let [Some((number, block)), later @ ..] = rest {
                        forces.block(
                            block,
                            later.first().and_then(Option::as_ref).map(|next| &next.1),
                            dt,
                        );
                        find_dead(block, *number, dead);
                        rest = later;
                    }
                },
            );
            // In a loop of their own, these reads from memory overlap.
            for (place, entity) in &mut dead[known..] {
                *entity = run[*place / BLOCK_ROWS % RUN]
                    .as_ref()
                    .map_or(Entity::NULL, |(_, block)| block.0[*place % BLOCK_ROWS]);
            }
        }
    });
    let (all, others) = dead.split_first_mut().expect("there is a thread");
    others.iter_mut().for_each(|other| all.append(other));
    all.sort_unstable_by_key(|dead| dead.0);
    Ok(all.iter().map(|dead| dead.1))
}

impl Forces {
    #[inline(always)]
    fn block(&self, (_, block): &mut Block, next: Option<&Block>, dt: f32) {
        let air = self.air;
        for start in (0..block.len()).step_by(STRIP) {
            let fetch = |half: usize| {
                next.iter().for_each(|next| {
                    next.1.prefetch(start + STRIP / 2 * half..start + STRIP / 2 * (half + 1))
                })
            };
            fetch(0);
            for &(attractor, centre) in &self.attractors {
                block.for_each(
                    start..start + STRIP,
                    #[inline(always)]
                    move |particle| attractor.apply(centre, particle, dt),
                );
            }
            fetch(1);
            block.for_each(
                start..start + STRIP,
                #[inline(always)]
                move |particle| air.apply(particle, dt),
            );
            for &(deflector, normal, offset) in &self.deflectors {
                block.for_each(
                    start..start + STRIP,
                    #[inline(always)]
                    move |particle| deflector.apply(normal, offset, particle),
                );
            }
        }
    }
}

#[inline(always)]
fn find_dead((_, block): &Block, number: usize, dead: &mut Dead) {
    let mut flags = [false; BLOCK_ROWS];
    for (flag, &left) in flags.iter_mut().zip(block.field(*LEFT)) {
        *flag = left <= 0.0 || left.is_nan();
    }
    for (part, flags) in flags.as_chunks().0.iter().enumerate() {
        let first = number * BLOCK_ROWS + part * 64;
        dead.extend(true_places(flags).map(|row| (first + row, Entity::NULL)));
    }
}
