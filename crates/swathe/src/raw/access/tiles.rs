//! Cuts the rows of some queries into tiles that threads can work on side by side.
//!
//! A tiler has the access of all its queries to itself. Its tiles share no block, and a tile runs one
//! query at a time, so the queries may overlap one another.

use std::any::TypeId;
use std::ops::Range;

use super::SystemAccess;
use crate::raw::query::{
    ByRow, Chunk, ClosureBody, Columns, Driver, MASKED, NEEDS_CONTEXT, QueryData, RowBody, Style,
    TableContext, View, chunks, run_rows,
};
use crate::raw::storage::{
    CachedQuery, ComponentId, ComponentRegistry, DynamicTerm, Store, Tables, Window,
};
use crate::raw::types::BLOCK_ROWS;
use crate::{Result, Simd};

/// Rows of one table, from the start of a block to the end of one or of the table.
pub struct Span {
    table: u32,
    rows: Range<usize>,
}

/// Fresh queries of one store: `chosen` are numbers into `all`.
#[derive(Clone, Copy)]
struct Scope<'w> {
    tables: &'w Tables,
    registry: &'w ComponentRegistry,
    all: &'w [CachedQuery],
    chosen: &'w [usize],
    windows: Windows<'w>,
}

/// The window of each chosen query.
#[derive(Clone, Copy)]
pub enum Windows<'w> {
    One(Window),
    Kernels(&'w [SystemAccess]),
}

impl Windows<'_> {
    #[inline(always)]
    fn get(self, index: usize) -> Window {
        match self {
            Self::One(window) => window,
            Self::Kernels(access) => access[index].window(),
        }
    }
}

pub struct Tiler<'w> {
    scope: Scope<'w>,
    spans: Vec<Span>,
}

impl<'w> Tiler<'w> {
    /// # Safety
    /// The chosen queries are fresh for the store, and their access is granted for `'w`.
    #[inline]
    pub(super) unsafe fn new(
        Store { tables, registry, .. }: &'w Store,
        all: &'w [CachedQuery],
        chosen: &'w [usize],
        windows: Windows<'w>,
    ) -> Self {
        Self { scope: Scope { tables, registry, all, chosen, windows }, spans: Vec::new() }
    }

    /// Starts a run of query `index`, and returns the number of rows in its tables.
    #[inline]
    pub fn begin(&mut self, index: usize) -> usize {
        let Scope { tables, all, chosen, windows, .. } = self.scope;
        let query = &all[chosen[index]];
        query.touch_all(tables, windows.get(index).now);
        query.order.iter().map(|&table| tables[table].len()).sum()
    }

    /// One tile of everything.
    #[inline]
    pub fn whole(&mut self) -> Tile<'_> {
        Tile { scope: self.scope, spans: None }
    }

    /// Tiles of about `rows` rows each, in the order of iteration.
    pub fn tiles(&mut self, rows: usize) -> Vec<Tile<'_>> {
        let Scope { tables, all, chosen, .. } = self.scope;
        let mut orders: Vec<_> = chosen.iter().map(|&query| &all[query].order[..]).collect();
        orders.dedup();
        let mut order = orders.concat();
        if orders.len() > 1 {
            tables.sort(&mut order);
            order.dedup();
        }
        let (mut ends, mut filled) = (Vec::new(), 0);
        self.spans.clear();
        for table in order {
            let (mut start, len) = (0, tables[table].len());
            while start < len {
                let room = (rows - filled).clamp(1, len).next_multiple_of(BLOCK_ROWS);
                let end = len.min(start + room);
                self.spans.push(Span { table, rows: start..end });
                (filled, start) = (filled + end - start, end);
                if filled >= rows {
                    ends.push(self.spans.len());
                    filled = 0;
                }
            }
        }
        ends.extend((filled > 0).then_some(self.spans.len()));
        let starts = std::iter::once(0).chain(ends.iter().copied());
        let tile = |(start, &end)| Tile { scope: self.scope, spans: Some(&self.spans[start..end]) };
        starts.zip(&ends).map(tile).collect()
    }
}

/// The rows that a loop went over, and how many of them ran on lanes.
#[derive(Clone, Copy, Default)]
pub struct Ran {
    pub rows: usize,
    pub on_lanes: usize,
}

/// Some of the rows of a [`Tiler`].
pub struct Tile<'w> {
    scope: Scope<'w>,
    /// `None` stands for every row.
    spans: Option<&'w [Span]>,
}

impl Tile<'_> {
    /// The number of rows, unless it is the tile of everything.
    pub fn len(&self) -> usize {
        self.spans.into_iter().flatten().map(|span| span.rows.len()).sum()
    }

    /// The addresses of its rows of some components, unless it is the tile of everything.
    pub fn addresses(&self, components: &[ComponentId]) -> impl Iterator<Item = Range<usize>> {
        self.spans.into_iter().flatten().flat_map(move |Span { table, rows }| {
            let table = &self.scope.tables[*table];
            let columns = components.iter().filter_map(|&id| table.column_of(id));
            columns.map(|column| table.columns[column].addresses(rows.clone()))
        })
    }

    /// Calls `visit` for each chunk of query `index`, which has to be that of a dynamic query.
    #[inline]
    pub fn each_chunk(&mut self, index: usize, visit: &mut dyn FnMut(&Chunk) -> Result) -> Result {
        let Scope { tables, registry, all, chosen, windows } = self.scope;
        let (query, window) = (&all[chosen[index]], windows.get(index));
        assert!(query.ty == TypeId::of::<DynamicTerm>(), "the tiles are for another query");
        query.download(tables)?;
        let mut each = |table: u32, rows| match query.filter.matches(&tables[table]) {
            // SAFETY: the table matches, and the rows are downloaded and are this tile's, which is borrowed.
            true => unsafe {
                chunks(TableContext { tables, query, table, window }, registry, rows, visit)
            },
            false => Ok(()),
        };
        match self.spans {
            Some(spans) => spans.iter().try_for_each(|span| each(span.table, span.rows.clone())),
            None => query.order.iter().try_for_each(|&table| each(table, 0..tables[table].len())),
        }
    }

    /// Takes `body` through the rows of query `index`, which has to be that of the query `D`.
    #[inline]
    pub fn run<D: QueryData + 'static, B: RowBody<D>, R: Driver<D, B>>(
        &mut self,
        index: usize,
        style: Style,
        body: B,
    ) -> Ran {
        let query = &self.scope.all[self.scope.chosen[index]];
        assert!(query.ty == TypeId::of::<(D, ())>(), "the tiles are for another query");
        query.download(self.scope.tables).unwrap_or_else(|error| error.raise());
        let style = Style { level: style.level.min(Simd::widest()), ..style };
        // SAFETY: the query is that of `D`, is in scope and is downloaded, and the CPU has the level.
        unsafe { self.run_query::<D, B, R>(index, style, body) }
    }

    /// # Safety
    /// Query `index` is downloaded, and has the terms of `D` with no less access. The CPU has the level.
    #[inline]
    unsafe fn run_query<D: QueryData, B: RowBody<D>, R: Driver<D, B>>(
        &mut self,
        index: usize,
        Style { level, mut prefetcher }: Style,
        mut body: B,
    ) -> Ran {
        let mut ran = Ran::default();
        let Scope { tables, all, chosen, windows, .. } = self.scope;
        let query = &all[chosen[index]];
        let window =
            if D::TRAITS & NEEDS_CONTEXT == 0 { Window::default() } else { windows.get(index) };
        for step in 0..self.spans.map_or(query.order.len(), <[Span]>::len) {
            let (table, rows) = match self.spans {
                Some(spans) => (spans[step].table, spans[step].rows.clone()),
                None => (query.order[step], 0..self.scope.tables[query.order[step]].len()),
            };
            // SAFETY: the query has the terms of `D`.
            let columns = unsafe { query.directory().columns::<D>(table) };
            let Some(columns) = columns else { continue };
            let context = TableContext { tables, query, table, window };
            let columns = Columns { start: rows.start, ..columns }.at::<D>(&context);
            if !rows.is_empty() {
                let style = Style { level, prefetcher: prefetcher.as_deref_mut() };
                ran.rows += rows.len();
                // SAFETY: the table matches, and the rows are this tile's, which is borrowed.
                ran.on_lanes +=
                    unsafe { run_rows::<D, B, R>(style, columns, rows.len(), &mut body) };
            }
        }
        ran
    }
}

/// A tile of a view, which knows the query without needing a `TypeId`.
pub struct ViewTile<'w, D>(Tile<'w>, std::marker::PhantomData<fn(D) -> D>);

impl<D: QueryData> ViewTile<'_, D> {
    /// The number of rows that `for_each` visits, unless it is the tile of everything.
    #[inline]
    pub fn count(&mut self) -> usize {
        if D::TRAITS & MASKED == 0 {
            return self.0.len();
        }
        let (mut count, style) = (0, Style { level: Simd::Baseline, prefetcher: None });
        let body = ClosureBody(|_: <D::ReadOnly as QueryData>::Arg<'_>| count += 1);
        // SAFETY: as in `for_each`, and `ReadOnly` has the same terms.
        unsafe { self.0.run_query::<D::ReadOnly, _, ByRow<false>>(0, style, body) };
        count
    }

    /// Calls `body` for each row, from a single call site.
    #[inline]
    pub fn for_each(&mut self, body: impl RowBody<D>) {
        // SAFETY: the only query is that of a `View<D>`, which is downloaded, and every CPU has the baseline.
        unsafe {
            self.0.run_query::<D, _, ByRow<false>>(
                0,
                Style { level: Simd::Baseline, prefetcher: None },
                body,
            );
        }
    }
}

impl<D: QueryData> View<'_, D> {
    #[inline]
    fn tiler(&mut self) -> Tiler<'_> {
        self.touch_all();
        // SAFETY: the query is fresh and the view is borrowed. A read-only view may have a query that
        // writes, but its tiles are only ever run as `D`.
        unsafe {
            Tiler::new(
                self.store,
                std::slice::from_ref(&self.query),
                &[0],
                Windows::One(self.window),
            )
        }
    }

    /// Takes `body` through every row, in order and on this thread.
    #[inline]
    pub fn for_each(&mut self, body: impl RowBody<D>) {
        ViewTile::<D>(self.tiler().whole(), std::marker::PhantomData).for_each(body);
    }

    /// Passes tiles of about `rows` rows to `work`.
    pub fn with_tiles<R>(&mut self, rows: usize, work: impl FnOnce(&mut [ViewTile<D>]) -> R) -> R {
        let mut tiler = self.tiler();
        let tiles = tiler.tiles(rows).into_iter();
        work(&mut tiles.map(|tile| ViewTile(tile, std::marker::PhantomData)).collect::<Vec<_>>())
    }
}
