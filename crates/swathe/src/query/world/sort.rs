//! Sorts the rows of tables, so that entities that are used together lie together.

use crate::query::{PreparedQuery, ReadOnlyData};
use crate::raw::query::MASKED;
use crate::{Result, World};

impl World {
    /// Sorts each table that matches `D` by a key, in parallel. Rows with equal keys keep their order.
    ///
    /// Queries then visit each table in that order, until spawns, despawns and moves disturb it. The order is state, so it rolls back
    /// and is saved. No id changes, and no value counts as [`Changed`](crate::query::Changed). Only the blocks in which a row moves are
    /// copied, so a table that is in order costs little more than its keys.
    ///
    /// ```
    /// use swathe::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Layer(u8);
    ///
    /// let mut world = World::new();
    /// let [top, bottom] = [9, 1].map(|layer| world.spawn(Layer(layer)));
    /// world.sort_by_key::<&Layer, _>(|layer| layer.0)?;
    /// assert!(world.query::<Entity>().iter().eq([bottom, top]));
    /// # Ok::<(), swathe::Error>(())
    /// ```
    ///
    /// `D` may hold filters, but for those that pass only some rows of a table. A sparse component or a change filter does not compile:
    ///
    /// ```compile_fail,E0080
    /// # use swathe::prelude::*;
    /// #[derive(Component)]
    /// #[component(sparse)]
    /// struct Layer(u8);
    ///
    /// World::new().sort_by_key::<&Layer, _>(|layer| layer.0).unwrap();
    /// ```
    pub fn sort_by_key<D: ReadOnlyData + 'static, K: Ord + Copy + Default + Send + Sync>(
        &mut self,
        key: impl Fn(D::Arg<'_>) -> K + Sync,
    ) -> Result {
        const {
            assert!(
                D::TRAITS & MASKED == 0,
                "a table is sorted as a whole, so the key cannot need a sparse component or a change filter"
            )
        };
        let mut query = PreparedQuery::<D>::new(self)?.query(self)?;
        let mut keys = vec![(K::default(), 0); query.len()];
        query.par_zip(&mut keys, |row, _, entry| entry.0 = key(row));
        let lengths: Vec<_> = query.view.table_lengths().filter(|&len| len > 0).collect();
        let mut left = &mut keys[..];
        for (table, len) in query.view.tables().into_iter().zip(lengths) {
            let keys = left.split_off_mut(..len).expect("there is a key for each row");
            if keys.is_sorted_by_key(|entry| entry.0) {
                continue;
            }
            keys.iter_mut().zip(0u32..).for_each(|(entry, row)| entry.1 = row);
            self.executor.sort(keys);
            let sources: Vec<_> = keys.iter().map(|entry| entry.1).collect();
            self.store.reorder(table, &sources, &self.executor)?;
        }
        Ok(())
    }
}
