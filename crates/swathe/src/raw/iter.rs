//! Iterators over a view. Each yields a row at most once, so its items can all be alive together.

use std::iter::FusedIterator;
use std::ops::Range;

use super::fetch::{QueryData, Source};
use super::storage::{BLOCK_ROWS, Row};
use super::view::View;

/// Walks the tables of a view.
struct Cursor<'w, D: QueryData> {
    view: View<'w, D>,
    next_table: usize,
    /// The rows that are left in the table that `pointers` are for.
    rows: Range<usize>,
    pointers: D::Pointers,
}

// SAFETY: a view is `Send`, and the pointers only stand for the access that it has.
unsafe impl<D: QueryData> Send for Cursor<'_, D> {}

/// Stands in for a table until the first one is reached.
struct Nowhere;

impl Source for Nowhere {
    #[inline(always)]
    fn pointer(&self, _: usize, _: usize, _: bool) -> *mut u8 {
        std::ptr::null_mut()
    }
}

impl<'w, D: QueryData> Cursor<'w, D> {
    #[inline(always)]
    fn new(view: View<'w, D>) -> Self {
        Self { view, next_table: 0, rows: 0..0, pointers: D::pointers(&Nowhere, 0) }
    }

    /// Moves on until `rows` is not empty.
    #[inline(always)]
    fn fill(&mut self) -> Option<()> {
        while self.rows.is_empty() {
            let &table = self.view.plan.order.get(self.next_table)?;
            self.next_table += 1;
            self.pointers = D::pointers(&self.view.columns(table)?, 0);
            self.rows = 0..self.view.store.tables[table].len();
        }
        Some(())
    }
}

/// An iterator over the entities of a [`Query`](crate::Query).
pub struct Iter<'w, D: QueryData> {
    cursor: Cursor<'w, D>,
}

impl<'w, D: QueryData> Iter<'w, D> {
    #[inline(always)]
    pub(crate) fn new(view: View<'w, D>) -> Self {
        Self { cursor: Cursor::new(view) }
    }
}

impl<'w, D: QueryData> Iterator for Iter<'w, D> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let cursor = &mut self.cursor;
        cursor.fill()?;
        let row = cursor.rows.start;
        cursor.rows.start += 1;
        let row = Row::of(row, D::BLOCKED);
        // SAFETY: the row is in the table of the pointers, the view grants it, and it is now spent.
        Some(unsafe { D::item(cursor.pointers, row) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let Cursor { view, next_table, rows, .. } = &self.cursor;
        let len = rows.len() + view.table_lengths().skip(*next_table).sum::<usize>();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut fold: F) -> B {
        while self.cursor.fill().is_some() {
            let Range { start, end } = self.cursor.rows;
            let first = Row::of(start, D::BLOCKED).first;
            let end = if D::BLOCKED { end.min(first + BLOCK_ROWS) } else { end };
            self.cursor.rows.start = end;
            for lane in start - first..end - first {
                // SAFETY: as in `next`.
                sum = fold(sum, unsafe { D::item(self.cursor.pointers, Row { first, lane }) });
            }
        }
        sum
    }
}

impl<D: QueryData> ExactSizeIterator for Iter<'_, D> {}
impl<D: QueryData> FusedIterator for Iter<'_, D> {}

/// An iterator over the columns of a [`Query`](crate::Query): a table at a time, or a block at a
/// time if a component is split.
pub struct Slices<'w, D: QueryData> {
    cursor: Cursor<'w, D>,
}

impl<'w, D: QueryData> Slices<'w, D> {
    #[inline(always)]
    pub(crate) fn new(view: View<'w, D>) -> Self {
        Self { cursor: Cursor::new(view) }
    }
}

impl<'w, D: QueryData> Iterator for Slices<'w, D> {
    type Item = D::Slice<'w>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let cursor = &mut self.cursor;
        cursor.fill()?;
        let first = cursor.rows.start;
        let len = if D::BLOCKED { cursor.rows.len().min(BLOCK_ROWS) } else { cursor.rows.len() };
        cursor.rows.start += len;
        // SAFETY: the view grants these rows and they are now spent. Steps are whole blocks.
        Some(unsafe { D::slice(cursor.pointers, first, len) })
    }
}

impl<D: QueryData> FusedIterator for Slices<'_, D> {}
