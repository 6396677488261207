//! Totals over all entities.
//!
//! Each row has a total of its own. The rows of a block are added pairwise, and then the blocks, in
//! the order of iteration. So the pattern follows from the tables, never from threads or vectors.

use super::KernelParam;
use super::setup::{Buffer, Setup, Supply, contents};
use crate::component::BLOCK_ROWS;
use crate::math::Total;
use crate::query::QueryData;
use crate::raw::lanes::vector::Vector;
use crate::{Resource, Result};

/// Lets a kernel add to a total. When all rows are done, the total becomes the resource `T`, in
/// place of any that was there. So a schedule in which two kernels take the same `T` is refused.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Body { mass: f32, position: Vec3 }
///
/// #[derive(Resource, Total, Clone, Copy)]
/// struct Balance { mass: f32, moment: Vec3 }
///
/// #[kernel]
/// fn weigh(body: &Body, mut balance: Reduce<Balance>) {
///     balance.add(Balance { mass: body.mass, moment: body.position * body.mass });
/// }
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000).map(|_| Body { mass: 2.0, position: Vec3::X }));
/// world.run(weigh)?;
/// assert_eq!(world.resource::<Balance>()?.moment.x, 2000.0);
/// # Ok::<(), swathe::Error>(())
/// ```
pub struct Reduce<'a, T: Total> {
    total: T,
    block: &'a mut BlockSum<T>,
    lane: usize,
}

impl<T: Total> Reduce<'_, T> {
    /// Adds a term.
    #[inline(always)]
    pub fn add(&mut self, term: T) {
        self.total = self.total.plus(term);
    }
}

impl<T: Total> Drop for Reduce<'_, T> {
    /// One store on every path, so that a branch around `add` is only a choice of values.
    #[inline(always)]
    fn drop(&mut self) {
        self.block.set(self.lane, self.total);
    }
}

/// A total for each row of a block.
pub struct BlockSum<T: Total>([T; BLOCK_ROWS]);

impl<T: Total> Default for BlockSum<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::ZERO; BLOCK_ROWS])
    }
}

impl<T: Total> BlockSum<T> {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, total: T) {
        // Indexing could panic, and then the loop would not vectorise.
        if let Some(place) = self.0.get_mut(lane) {
            *place = total;
        }
    }

    /// The totals of a group of rows.
    #[inline(always)]
    pub fn group<S: Vector>(&mut self, first: usize) -> &mut [T] {
        &mut self.0[first..first + S::LANES]
    }

    /// Folds the upper half of the first `lanes` onto the lower, until one is left.
    #[inline(always)]
    pub fn total(&mut self, lanes: usize) -> T {
        macro_rules! halves {
            ($($half:literal)+) => {$(
                if lanes > $half {
                    for lane in 0..$half {
                        self.0[lane] = self.0[lane].plus(self.0[lane + $half]);
                    }
                }
            )+};
        }
        const { assert!(BLOCK_ROWS == 256) };
        halves!(128 64 32 16 8 4 2 1);
        self.0[0]
    }
}

/// Adds the totals of blocks pairwise, which keeps the error of floats small.
pub fn sum_in_order<T: Total>(blocks: &[T]) -> T {
    match blocks {
        [] => T::ZERO,
        [only] => *only,
        _ => {
            let (low, high) = blocks.split_at(blocks.len() / 2);
            sum_in_order(low).plus(sum_in_order(high))
        }
    }
}

fn merge<T: Total>(buffers: &mut dyn Iterator<Item = &mut Buffer>, mut supply: Supply) -> Result {
    let blocks: Vec<T> = buffers.flat_map(|buffer| contents::<Vec<T>>(buffer).drain(..)).collect();
    supply.grant.slot_mut().replace(Some(sum_in_order(&blocks)));
    Ok(())
}

impl<T: Total + Resource> KernelParam for Reduce<'_, T> {
    type Data = ();
    type Held<'w> = &'w mut Vec<T>;
    type Block = BlockSum<T>;
    type Item<'row, 'tile> = Reduce<'tile, T>;

    fn claim(setup: &mut Setup) -> Result {
        setup.needs.totals.push((std::any::TypeId::of::<T>(), crate::Name::of::<T>()));
        let slot = setup.catalog.slot_of::<T>(setup.claimer.slots());
        setup.merged::<Vec<T>>(merge::<T>, |claimer| {
            claimer.slot(slot, true);
            Ok(())
        })
    }

    #[inline]
    fn hold<'w>(supply: &mut Supply<'w>) -> Result<&'w mut Vec<T>> {
        Ok(supply.buffer())
    }

    #[inline(always)]
    fn item<'row, 'tile>(
        _: <() as QueryData>::Arg<'row>,
        _: &'tile mut &mut Vec<T>,
        (block, lane): (&'tile mut BlockSum<T>, usize),
    ) -> Self::Item<'row, 'tile> {
        Reduce { total: T::ZERO, block, lane }
    }

    #[inline(always)]
    fn end(blocks: &mut &mut Vec<T>, block: &mut BlockSum<T>, lanes: usize) {
        blocks.push(block.total(lanes));
    }
}
