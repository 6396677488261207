//! Iterators over a view. Each yields a row at most once, so its items can all be alive together.

use std::iter::FusedIterator;
use std::ops::Range;

use super::{MASKED, PointerSource, QueryData, ReadOnlyData, SCATTERED, TableContext, View};
use crate::bit_set::low_bits;
use crate::error::unlikely;
use crate::raw::types::{BLOCK_ROWS, Row};

/// Walks the tables of a view.
struct TableCursor<'w, D: QueryData> {
    view: View<'w, D>,
    next_table: usize,
    /// The rows that are left in the table that `pointers` are for.
    rows: Range<usize>,
    pointers: D::Pointers,
    /// With a row mask: the rows that are in it and are still to come, among the 64 from a row on.
    passed: (usize, u64),
}

// SAFETY: a view is `Send`, and the pointers only stand for the access that it has.
unsafe impl<D: QueryData> Send for TableCursor<'_, D> {}

/// Stands in for a table until the first one is reached.
struct Nowhere;

impl PointerSource for Nowhere {
    #[inline(always)]
    fn pointer(&self, _: usize, _: usize, _: bool) -> *mut u8 {
        std::ptr::null_mut()
    }

    #[inline(always)]
    fn context(&self) -> Option<(&TableContext<'_>, usize)> {
        None
    }
}

impl<'w, D: QueryData> TableCursor<'w, D> {
    #[inline(always)]
    fn new(view: View<'w, D>) -> Self {
        view.touch_all();
        Self { view, next_table: 0, rows: 0..0, pointers: D::pointers(&Nowhere, 0), passed: (0, 0) }
    }

    /// Moves on until `rows` is not empty.
    #[inline(always)]
    fn fill(&mut self) -> Option<()> {
        while self.rows.is_empty() {
            let &table = self.view.query.order.get(self.next_table)?;
            self.next_table += 1;
            self.pointers = self.view.pointers::<D>(table)?;
            self.rows = 0..self.view.store.tables[table].len();
        }
        Some(())
    }

    #[inline(always)]
    fn next_row(&mut self) -> Option<usize> {
        if D::TRAITS & MASKED == 0 {
            self.fill()?;
            self.rows.start += 1;
            return Some(self.rows.start - 1);
        }
        while self.passed.1 == 0 {
            self.fill()?;
            let (first, count) = (self.rows.start, self.rows.len().min(64));
            self.rows.start += count;
            // SAFETY: the table matches and has these rows, none of which has been yielded.
            self.passed =
                (first, unsafe { D::mask_rows(self.pointers, first / 64, low_bits(count)) });
        }
        let (first, mask) = self.passed;
        self.passed.1 &= mask - 1;
        Some(first + mask.trailing_zeros() as usize)
    }

    /// The number of rows that are still to come.
    #[inline]
    fn len(&self) -> usize {
        let Self { view, next_table, rows, .. } = self;
        if D::TRAITS & MASKED == 0 {
            return rows.len() + view.table_lengths().skip(*next_table).sum::<usize>();
        }
        let count = |pointers, rows: Range<usize>| {
            // SAFETY: as in `next_row`.
            let mask = |first: usize| unsafe {
                D::mask_rows(pointers, first / 64, low_bits(rows.end - first))
            };
            rows.clone().step_by(64).map(|first| mask(first).count_ones() as usize).sum::<usize>()
        };
        let tables = view.query.order.iter().zip(view.table_lengths()).skip(*next_table);
        let later =
            tables.filter_map(|(&table, len)| Some(count(view.pointers::<D>(table)?, 0..len)));
        self.passed.1.count_ones() as usize
            + count(self.pointers, rows.clone())
            + later.sum::<usize>()
    }
}

/// An iterator over the entities of a [`Query`](crate::Query).
pub struct Iter<'w, D: QueryData> {
    cursor: TableCursor<'w, D>,
    /// Without a row mask: the rows that it has taken from the cursor, as lanes from `first`. They are in one block if a
    /// component is split.
    first: usize,
    lanes: Range<usize>,
}

impl<'w, D: QueryData> Iter<'w, D> {
    /// Starts before the first row, and stamps all that the view can write.
    #[inline(always)]
    pub(crate) fn new(view: View<'w, D>) -> Self {
        Self { cursor: TableCursor::new(view), first: 0, lanes: 0..0 }
    }

    /// Takes more rows, unless some are left.
    #[inline(always)]
    fn fill(&mut self) -> Option<()> {
        if self.lanes.start >= self.lanes.end {
            unlikely();
            self.cursor.fill()?;
            let rows = &mut self.cursor.rows;
            (self.first, self.lanes) =
                (rows.start, 0..if D::BLOCKED { rows.len().min(BLOCK_ROWS) } else { rows.len() });
            rows.start += self.lanes.end;
        }
        Some(())
    }
}

impl<'w, D: QueryData> Iterator for Iter<'w, D> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let row = if D::TRAITS & MASKED == 0 {
            self.fill()?;
            self.lanes.start += 1;
            Row { first: if D::BLOCKED { self.first } else { 0 }, lane: self.lanes.start - 1 }
        } else {
            Row::of(self.cursor.next_row()?, D::BLOCKED)
        };
        // SAFETY: the row is in the table of the pointers, the view grants it, and it is now spent.
        Some(unsafe { D::item(self.cursor.pointers, row) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.cursor.len() + self.lanes.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut fold: F) -> B {
        if D::TRAITS & MASKED != 0 {
            for item in &mut self {
                sum = fold(sum, item);
            }
        }
        while self.fill().is_some() {
            let first = self.first;
            for lane in std::mem::take(&mut self.lanes) {
                // SAFETY: as in `next`.
                sum = fold(sum, unsafe { D::item(self.cursor.pointers, Row { first, lane }) });
            }
        }
        sum
    }
}

impl<D: QueryData> ExactSizeIterator for Iter<'_, D> {}
impl<D: QueryData> FusedIterator for Iter<'_, D> {}

/// The place of one entity of a view that only reads, from which its item can be made any number of times.
pub struct Found<'w, D: ReadOnlyData> {
    cursor: TableCursor<'w, D>,
    row: Row,
}

impl<'w, D: ReadOnlyData> Found<'w, D> {
    /// The first entity, if there is one.
    #[inline]
    pub fn first(view: View<'w, D>) -> Option<Self> {
        let mut cursor = TableCursor::new(view);
        Some(Self { row: Row::of(cursor.next_row()?, D::BLOCKED), cursor })
    }

    /// The entity's data.
    #[inline(always)]
    pub fn item(&self) -> D::Item<'_> {
        // SAFETY: the row is in the table of the pointers, the view grants it, and items only read it.
        unsafe { D::item(self.cursor.pointers, self.row) }
    }
}

/// An iterator over the columns of a [`Query`](crate::Query): a table at a time, or a block at a
/// time if a component is split.
pub struct Slices<'w, D: QueryData> {
    cursor: TableCursor<'w, D>,
}

impl<'w, D: QueryData> Slices<'w, D> {
    /// Like `Iter::new`. It does not compile for a query that decides row by row.
    #[inline(always)]
    pub(crate) fn new(view: View<'w, D>) -> Self {
        const {
            assert!(
                D::TRAITS & SCATTERED == 0,
                "a query with a sparse component or a change filter has no slices; use `for_each`"
            )
        };
        Self { cursor: TableCursor::new(view) }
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
