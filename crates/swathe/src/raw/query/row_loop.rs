//! The innermost loop of a plain kernel or a closure.
//!
//! The loop gathers a row into locals, calls the body and scatters the row back. LLVM vectorises that if it can.

use std::marker::PhantomData;

use super::{Closure, Columns, Entries, Lent, MASKED, QueryData, Work, enter};
use crate::Simd;
use crate::bit_set::{low_bits, set_bits};
use crate::raw::cpu::{Prefetcher, STRIDE, Vector};
use crate::raw::types::{BLOCK_ROWS, Row};

/// How a loop runs. Neither choice changes its result.
pub struct Style<'a> {
    pub level: Simd,
    pub prefetcher: Option<&'a mut Prefetcher>,
}

/// What a loop does with each row.
pub trait RowBody<D: QueryData> {
    /// Whether the rows have to come block by block, even if nothing is split.
    const BLOCKED: bool;
    /// What is kept on the stack during a block.
    type Block;
    /// The functions that the loop is compiled in.
    type Entries: Entries;

    fn begin(&mut self) -> Self::Block;
    fn row(&mut self, block: &mut Self::Block, lane: usize, arg: D::Arg<'_>);
    fn end(&mut self, block: &mut Self::Block, lanes: usize);
}

/// A closure as a [`RowBody`].
pub struct ClosureBody<F>(pub F);

impl<D: QueryData, F: FnMut(D::Arg<'_>)> RowBody<D> for ClosureBody<F> {
    const BLOCKED: bool = false;
    type Block = ();
    type Entries = Closure;

    #[inline(always)]
    fn begin(&mut self) {}

    #[inline(always)]
    fn row(&mut self, (): &mut (), _: usize, arg: D::Arg<'_>) {
        (self.0)(arg);
    }

    #[inline(always)]
    fn end(&mut self, (): &mut (), _: usize) {}
}

/// A way to take a body through rows that all match.
pub trait Driver<D: QueryData, B> {
    /// Whether it is worth calling for a single block.
    const WIDE: bool;

    /// Returns how many of the rows ran on lanes.
    ///
    /// # Safety
    /// As for [`run_rows`], and every row is in the row mask.
    unsafe fn run_all(style: Style, columns: Columns, len: usize, body: &mut B) -> usize;
}

/// One row at a time. Without `WIDE` only the baseline loop exists, which gives a plain closure the single call site that
/// gets it inlined however long it is.
pub struct ByRow<const WIDE: bool>;

struct EachRow<'a, D, const WIDE: bool> {
    len: usize,
    prefetcher: Option<&'a mut Prefetcher>,
    data: PhantomData<D>,
}

impl<D: QueryData, B: RowBody<D>, const WIDE: bool> Work<B> for EachRow<'_, D, WIDE> {
    type Data = D;
    const LEVELS: [bool; 2] = [WIDE; 2];

    /// It needs `len` rows that match.
    #[inline(always)]
    unsafe fn run<S: Vector>(self, body: &mut B, source: Lent) -> usize {
        let (pointers, blocked) = (D::pointers(&source, 0), D::BLOCKED || B::BLOCKED);
        let (len, mut prefetcher, mut first) =
            (self.len, if WIDE { self.prefetcher } else { None }, 0);
        while first < len {
            let lanes = if blocked { BLOCK_ROWS.min(len - first) } else { len };
            let mut block = body.begin();
            let mut start = 0;
            while start < lanes {
                let mut end = lanes;
                if let Some(prefetcher) = &mut prefetcher {
                    prefetcher.step();
                    end = lanes.min(start + STRIDE);
                }
                for lane in start..end {
                    // SAFETY: the row is granted, and its item is gone before the next is made.
                    let mut item = unsafe { D::item(pointers, Row { first, lane }) };
                    body.row(&mut block, lane, D::arg(&mut item));
                }
                start = end;
            }
            body.end(&mut block, lanes);
            first += if blocked { BLOCK_ROWS } else { len };
        }
        len
    }
}

impl<D: QueryData, B: RowBody<D>, const WIDE: bool> Driver<D, B> for ByRow<WIDE> {
    const WIDE: bool = WIDE;

    #[inline(always)]
    unsafe fn run_all(style: Style, columns: Columns, len: usize, body: &mut B) -> usize {
        let work = EachRow::<D, WIDE> { len, prefetcher: style.prefetcher, data: PhantomData };
        // SAFETY: the caller's promise is the same.
        unsafe { enter::<B::Entries, B, _>(style.level, (columns, len), work, body) };
        0
    }
}

/// Takes `body` through `len` rows, and returns how many of them ran on lanes.
///
/// # Safety
/// `columns` has the terms of `D`, for a matching table that has `len` rows from its start, and
/// those end with a block or with the table. The access of `D` to them is granted. The CPU has
/// `level`.
#[inline(always)]
pub(in crate::raw) unsafe fn run_rows<D: QueryData, B: RowBody<D>, R: Driver<D, B>>(
    style: Style,
    columns: Columns,
    len: usize,
    body: &mut B,
) -> usize {
    // SAFETY: the caller's promise is the same, and without a row mask every row matches.
    unsafe {
        if const { D::TRAITS & MASKED == 0 } {
            R::run_all(style, columns, len, body)
        } else {
            run_masked::<D, B, R>(style.level, columns, len, body)
        }
    }
}

/// Nothing is lent unless a whole block matches, since another query may be writing its other rows.
///
/// # Safety
/// As for `run_rows`.
#[inline(never)]
unsafe fn run_masked<D: QueryData, B: RowBody<D>, R: Driver<D, B>>(
    level: Simd,
    columns: Columns,
    len: usize,
    body: &mut B,
) -> usize {
    let (pointers, mut on_lanes) = (D::pointers(&columns, 0), 0);
    for first in (0..len).step_by(BLOCK_ROWS) {
        let (lanes, mut masks) = (BLOCK_ROWS.min(len - first), [0; BLOCK_ROWS / 64]);
        let (mut any, mut all) = (false, true);
        for (word, mask) in masks.iter_mut().enumerate().take(lanes.div_ceil(64)) {
            let wanted = low_bits(lanes - word * 64);
            // SAFETY: the wanted rows are granted.
            *mask = unsafe { D::mask_rows(pointers, first / 64 + word, wanted) };
            (any, all) = (any | (*mask != 0), all & (*mask == wanted));
        }
        if R::WIDE && all {
            let columns = Columns { start: columns.start + first, ..columns };
            // SAFETY: these rows are a block, and they all match.
            on_lanes +=
                unsafe { R::run_all(Style { level, prefetcher: None }, columns, lanes, body) };
        } else if any {
            let mut block = body.begin();
            for (word, mask) in masks.into_iter().enumerate() {
                for bit in set_bits(mask) {
                    // SAFETY: the row matches, and its item is gone before the next is made.
                    let mut item =
                        unsafe { D::item(pointers, Row { first, lane: word * 64 + bit }) };
                    body.row(&mut block, word * 64 + bit, D::arg(&mut item));
                }
            }
            body.end(&mut block, lanes);
        }
    }
    on_lanes
}
