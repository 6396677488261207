//! How a loop gets from a cached query to the columns of one table. The pointers are valid while that query is fresh.

use super::{NEEDS_CONTEXT, QueryData};
use crate::raw::storage::{CachedQuery, Tables, Window};

/// The pointers of one table, by term.
pub trait PointerSource {
    /// The pointer for a term whose rows are `size` bytes each.
    fn pointer(&self, term: usize, size: usize, write: bool) -> *mut u8;
    /// The table, and the row that the pointers start at. Only a query that is [`NEEDS_CONTEXT`] has one.
    fn context(&self) -> Option<(&TableContext<'_>, usize)>;
}

/// A query's pointers for one table, advanced to a row that starts a block.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub(in crate::raw) terms: &'a [*mut u8],
    pub(in crate::raw) start: usize,
    pub(in crate::raw) context: Option<&'a TableContext<'a>>,
}

/// A table as a query meets it, for terms that need more than a column.
#[derive(Clone, Copy)]
pub struct TableContext<'a> {
    pub(in crate::raw) tables: &'a Tables,
    pub(in crate::raw) query: &'a CachedQuery,
    pub(in crate::raw) table: u32,
    pub(in crate::raw) window: Window,
}

impl<'a> Columns<'a> {
    /// Adds the table's context, if `D` needs it.
    #[inline(always)]
    pub(in crate::raw) fn at<D: QueryData>(self, context: &'a TableContext<'a>) -> Self {
        Self { context: (D::TRAITS & NEEDS_CONTEXT != 0).then_some(context), ..self }
    }
}

impl PointerSource for Columns<'_> {
    #[inline(always)]
    fn pointer(&self, term: usize, size: usize, _: bool) -> *mut u8 {
        // The pointer of an absent component is null, and is never used.
        self.terms[term].wrapping_add(self.start * size)
    }

    #[inline(always)]
    fn context(&self) -> Option<(&TableContext<'_>, usize)> {
        self.context.map(|context| (context, self.start))
    }
}

/// A query's pointers for every table.
#[derive(Clone, Copy)]
pub struct Directory<'a>(pub(in crate::raw) &'a [*mut u8]);

impl<'a> Directory<'a> {
    /// The pointers of a table, if the query visits it.
    ///
    /// # Safety
    /// The query has the terms of `D`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn columns<D: QueryData>(self, table: u32) -> Option<Columns<'a>> {
        let first = (table as usize).checked_mul(D::TERMS + 1)?;
        if first >= self.0.len() {
            return None;
        }
        // SAFETY: the length is a multiple of `TERMS + 1`, and so is `first`.
        let row = unsafe { self.0.get_unchecked(first..first + D::TERMS + 1) };
        // Every pointer of a table that is not visited is null, so test one that is needed anyway.
        (!row[usize::from(D::FIRST_REQUIRED)].is_null()).then(|| Columns {
            terms: &row[1..],
            start: 0,
            context: None,
        })
    }
}

impl CachedQuery {
    /// Its pointers, which are valid while it is fresh.
    #[inline(always)]
    pub(in crate::raw) fn directory(&self) -> Directory<'_> {
        Directory(&self.pointers)
    }
}
