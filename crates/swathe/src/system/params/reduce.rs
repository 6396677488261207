//! Totals over all entities.
//!
//! Each row has a total of its own. The rows of a block are added pairwise, and then the blocks, in
//! the order of iteration. So the pattern follows from the tables, never from threads or vectors.

use crate::math::{BlockSum, Total, sum_in_order};
use crate::raw::query::QueryData;
use crate::system::{Buffer, KernelParam, Setup, Supply, contents};
use crate::{Name, Resource, Result};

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

fn merge<T: Total>(buffers: &mut dyn Iterator<Item = &mut Buffer>, mut supply: Supply) -> Result {
    let blocks: Vec<T> = buffers.flat_map(|buffer| contents::<Vec<T>>(buffer).drain(..)).collect();
    supply.grant.cell_mut().replace(Some(sum_in_order(&blocks)));
    Ok(())
}

impl<T: Total + Resource> KernelParam for Reduce<'_, T> {
    type Data = ();
    type Held<'w> = &'w mut Vec<T>;
    type Block = BlockSum<T>;
    type Item<'row, 'tile> = Reduce<'tile, T>;

    fn request(setup: &mut Setup) -> Result {
        setup.needs.totals.push((std::any::TypeId::of::<T>(), Name::of::<T>()));
        let cell = setup.state.cell_of::<T>(setup.access.cells());
        setup.merged::<Vec<T>>(merge::<T>, |access| {
            access.cell(cell, true);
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
