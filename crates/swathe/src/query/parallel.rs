//! Loops over a query on the world's threads, with the result of a loop on one.

use super::Query;
use super::output::Output;
use crate::Entity;
use crate::math::{BlockSum, Total, sum_in_order};
use crate::raw::access::ViewTile;
use crate::raw::query::{Closure, ClosureBody, Filtered, QueryData, QueryFilter, RowBody};

/// A shard reads every change to find its own, so it needs this many to be worth a thread.
const CHANGES_PER_SHARD: usize = 4096;

/// Adds up what a closure returns, block by block.
struct Sum<'a, F, T>(&'a F, &'a mut Vec<T>);

impl<D: QueryData, T: Total, F: Fn(D::Arg<'_>) -> T> RowBody<D> for Sum<'_, F, T> {
    const BLOCKED: bool = true;
    type Block = BlockSum<T>;
    type Entries = Closure;

    #[inline(always)]
    fn begin(&mut self) -> BlockSum<T> {
        BlockSum::default()
    }

    #[inline(always)]
    fn row(&mut self, block: &mut BlockSum<T>, lane: usize, arg: D::Arg<'_>) {
        block.set(lane, T::ZERO.plus((self.0)(arg)));
    }

    #[inline(always)]
    fn end(&mut self, block: &mut BlockSum<T>, lanes: usize) {
        self.1.push(block.total(lanes));
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Runs `work` on each tile with a buffer of its own, and returns those in the order of the rows.
    fn par_tiles<B: Default + Send>(
        &mut self,
        work: impl Fn(&mut ViewTile<Filtered<D, F>>, &mut B) + Sync,
    ) -> Vec<B> {
        let (rows, executor) =
            (self.executor.tile_rows(self.view.table_lengths().sum()), self.executor);
        self.view.with_tiles(rows, |tiles| {
            let mut jobs: Vec<_> = tiles.iter_mut().map(|tile| (tile, B::default())).collect();
            executor.for_each(&mut jobs, |_, (tile, buffer)| work(tile, buffer));
            jobs.into_iter().map(|(_, buffer)| buffer).collect()
        })
    }

    /// Like [`for_each`](Self::for_each), on the threads of the world's [`Executor`](crate::Executor).
    /// A thread takes at least a [block](crate::component::BLOCK_ROWS) of rows at a time.
    #[allow(clippy::redundant_closure, reason = "`&body` would be called through a second shim")]
    pub fn par_for_each(&mut self, body: impl Fn(D::Arg<'_>) + Sync) {
        self.par_tiles(|tile, ()| tile.for_each(ClosureBody(|arg: D::Arg<'_>| body(arg))));
    }

    /// Like [`par_for_each`](Self::par_for_each), with commands, events or a list to write to. They
    /// end up as if the loop had run in order.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn bury(mut all: Query<(Entity, &Health)>, mut commands: Commands) {
    ///     all.par_for_each_with(&mut commands, |(entity, health), mut commands| {
    ///         if health.0 == 0 {
    ///             commands.despawn(entity);
    ///         }
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|n| Health(n % 2)));
    /// world.run(bury)?;
    /// assert_eq!(world.len(), 500);
    /// # Ok::<(), swathe::Error>(())
    /// ```
    pub fn par_for_each_with<O: Output>(
        &mut self,
        mut output: O,
        body: impl Fn(D::Arg<'_>, O::Part<'_>) + Sync,
    ) {
        let buffers = self.par_tiles(|tile, buffer| {
            tile.for_each(ClosureBody(|arg: D::Arg<'_>| body(arg, O::part(buffer))));
        });
        buffers.into_iter().for_each(|buffer| output.merge(buffer));
    }

    /// Like [`par_for_each`](Self::par_for_each), with each entity's number in the order of the query, and the item of a list that
    /// has that number. It is the way to copy columns into a list of your own.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000).map(Health));
    /// let mut query = world.query::<&Health>();
    /// let mut doubled = vec![0; query.len()];
    /// query.par_zip(&mut doubled, |health, _number, double| *double = 2 * health.0);
    /// assert_eq!(doubled[999], 1998);
    /// ```
    ///
    /// # Panics
    /// Unless the list has an item for each entity.
    #[track_caller]
    pub fn par_zip<T: Send>(
        &mut self,
        list: &mut [T],
        body: impl Fn(D::Arg<'_>, usize, &mut T) + Sync,
    ) {
        let items = list.len();
        let len = self.zip_tiles(|len| (len == items).then_some(list), body);
        assert!(len == items, "`par_zip` was given {items} items for {len} entities");
    }

    /// Counts the entities, and visits them if `list` gives a list for that many. The count is taken inside the loop, whose own
    /// writes can make more rows pass `MaybeChanged`.
    fn zip_tiles<'a, T: Send + 'a>(
        &mut self,
        list: impl FnOnce(usize) -> Option<&'a mut [T]>,
        body: impl Fn(D::Arg<'_>, usize, &mut T) + Sync,
    ) -> usize {
        let (rows, executor) =
            (self.executor.tile_rows(self.view.table_lengths().sum()), self.executor);
        self.view.with_tiles(rows, |tiles| {
            let counts: Vec<_> = tiles.iter_mut().map(ViewTile::count).collect();
            let len = counts.iter().sum();
            let Some(mut list) = list(len) else { return len };
            let parts = counts.into_iter().map(|count| {
                (len - list.len(), list.split_off_mut(..count).expect("there is an item for each"))
            });
            let mut jobs: Vec<_> = tiles.iter_mut().zip(parts).collect();
            executor.for_each(&mut jobs, |_, (tile, (first, items))| {
                let (first, items, body, mut done) = (*first, &mut **items, &body, 0);
                tile.for_each(ClosureBody(move |arg: D::Arg<'_>| {
                    body(arg, first + done, &mut items[done]);
                    done += 1;
                }));
            });
            len
        })
    }

    /// Like [`par_for_each`](Self::par_for_each), with each entity's number in the order of the query. It is the way to copy a list
    /// back into columns.
    pub fn par_enumerate(&mut self, body: impl Fn(D::Arg<'_>, usize) + Sync) {
        self.zip_tiles(|len| Some(vec![(); len].leak()), |arg, number, ()| body(arg, number));
    }

    /// Adds up a term for each entity in parallel, to the same bits as a kernel's
    /// [`Reduce`](crate::system::Reduce).
    pub fn par_sum<T: Total>(&mut self, term: impl Fn(D::Arg<'_>) -> T + Sync) -> T {
        sum_in_order(&self.par_tiles(|tile, blocks| tile.for_each(Sum(&term, blocks))).concat())
    }

    /// Calls `apply` for each change and its entity, in parallel. An entity gets its changes in the
    /// order of the list. One that is dead or does not match is passed over.
    pub fn par_apply<C: Sync>(
        &mut self,
        changes: &[(Entity, C)],
        apply: impl Fn(D::Arg<'_>, &C) + Sync,
    ) {
        self.apply_all(&[changes], apply);
    }

    pub(crate) fn apply_all<C: Sync>(
        &mut self,
        lists: &[&[(Entity, C)]],
        apply: impl Fn(D::Arg<'_>, &C) + Sync,
    ) {
        let total: usize = lists.iter().map(|list| list.len()).sum();
        let count = (total / CHANGES_PER_SHARD).clamp(1, self.executor.threads());
        self.executor.for_each(&mut self.view.shards(count as u32), |_, shard| {
            for (entity, change) in lists.iter().copied().flatten() {
                if let Some(mut item) = shard.get_mut(*entity) {
                    apply(D::arg(&mut item), change);
                }
            }
        });
    }
}
