//! The innermost loop, compiled once for each vector level.
//!
//! The loop gathers a row into locals, calls the body and scatters the row back. LLVM vectorises
//! that, and drops the loads and stores of fields that the body leaves alone, if it knows that no
//! two columns overlap. It only learns that from `&mut` parameters of a function that is not
//! inlined, so the written columns are passed that way.

use std::mem::MaybeUninit;

use super::fetch::{QueryData, SIEVED, Source};
use super::plan::{Columns, Site};
use super::simd::Simd;
use super::storage::{BLOCK_ROWS, Row};
use super::watch::{low_bits, set_bits};
use crate::ahead::{Ahead, STRIDE};

type Bytes<'a> = &'a mut [MaybeUninit<u8>];

/// The number of slots that are passed as parameters. Later ones work too, without the hint.
const LENT: usize = 8;

/// How a loop runs. Neither choice changes its result.
pub struct Style<'a> {
    pub level: Simd,
    pub ahead: Option<&'a mut Ahead>,
}

/// What a loop does with each row.
pub trait Body<D: QueryData> {
    /// Whether the rows have to come block by block, even if nothing is split.
    const BLOCKED: bool;
    /// What is kept on the stack during a block.
    type Block;

    fn begin(&mut self) -> Self::Block;
    fn row(&mut self, block: &mut Self::Block, lane: usize, arg: D::Arg<'_>);
    fn end(&mut self, block: &mut Self::Block, lanes: usize);
}

/// A closure as a [`Body`].
pub struct Each<F>(pub F);

impl<D: QueryData, F: FnMut(D::Arg<'_>)> Body<D> for Each<F> {
    const BLOCKED: bool = false;
    type Block = ();

    #[inline(always)]
    fn begin(&mut self) {}

    #[inline(always)]
    fn row(&mut self, (): &mut (), _: usize, arg: D::Arg<'_>) {
        (self.0)(arg);
    }

    #[inline(always)]
    fn end(&mut self, (): &mut (), _: usize) {}
}

/// [`Columns`] whose first written slots come from the loop's own parameters.
struct Lent<'a> {
    written: [*mut u8; LENT],
    rest: Columns<'a>,
}

impl Source for Lent<'_> {
    #[inline(always)]
    fn pointer(&self, slot: usize, size: usize, write: bool) -> *mut u8 {
        // A zero-sized component is lent nothing, and keeps its own aligned address.
        if write && slot < LENT && size > 0 {
            self.written[slot]
        } else {
            self.rest.pointer(slot, size, write)
        }
    }

    #[inline(always)]
    fn site(&self) -> Option<(&Site<'_>, usize)> {
        self.rest.site()
    }
}

/// # Safety
/// `source` is for a matching table that has `len` rows from there, which all pass the sieve, with the
/// access of `D` granted.
#[inline(always)]
unsafe fn each_row<D: QueryData, B: Body<D>>(
    source: Lent,
    len: usize,
    mut ahead: Option<&mut Ahead>,
    body: &mut B,
) {
    let (pointers, blocked) = (D::pointers(&source, 0), D::BLOCKED || B::BLOCKED);
    let mut first = 0;
    while first < len {
        let lanes = if blocked { BLOCK_ROWS.min(len - first) } else { len };
        let mut block = body.begin();
        let mut start = 0;
        while start < lanes {
            let mut end = lanes;
            if let Some(ahead) = &mut ahead {
                ahead.step();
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
}

macro_rules! entry {
    ($name:ident $(, $level:ident)?) => {
        entry!(@ $name [$($level)?] a b c d e f g h);
    };
    (@ $name:ident [$($level:ident)?] $($lent:ident)+) => {
        entry!(@compile $($level)?
            /// # Safety
            /// As for `each_row`, with the written slots lent. The CPU has the level.
            #[inline(never)]
            #[allow(clippy::too_many_arguments)]
            unsafe fn $name<D: QueryData>(
                body: &mut impl Body<D>,
                slots: *const *mut u8,
                start: usize,
                site: Option<&Site>,
                len: usize,
                ahead: Option<&mut Ahead>,
                $($lent: Bytes,)+
            ) {
                // SAFETY: these are the parts of the caller's `Columns`, and its promise holds.
                unsafe {
                    let rest = Columns { slots: std::slice::from_raw_parts(slots, D::SLOTS), start, site };
                    each_row::<D, _>(Lent { written: [$($lent.as_mut_ptr().cast()),+], rest }, len, ahead, body);
                }
            }
        );
    };
    (@compile $level:ident $function:item) => {
        #[cfg(target_arch = "x86_64")]
        super::simd::compiled_for!($level $function);
    };
    (@compile $function:item) => { $function };
}

entry!(baseline);
entry!(avx2, Avx2);
entry!(avx512, Avx512);

/// The bytes of `len` rows of a slot if `D` writes it and the table has it, and otherwise none.
///
/// # Safety
/// As for `run_all`.
#[inline(always)]
unsafe fn lend<'a, D: QueryData>(columns: Columns, slot: usize, len: usize) -> Bytes<'a> {
    if slot >= D::SLOTS || D::written_bytes(slot, 1) == 0 || columns.slots[slot].is_null() {
        return &mut [];
    }
    // SAFETY: the rows start a block, and a split column is allocated in whole blocks. Spans are
    // cut between blocks, so nothing else is using the spare rows of the last one either.
    unsafe {
        let first = columns.slots[slot].add(D::written_bytes(slot, columns.start));
        std::slice::from_raw_parts_mut(first.cast(), D::written_bytes(slot, len))
    }
}

/// Calls `body` for `len` rows. Without `WIDE` only the baseline loop exists, which gives a plain
/// closure the single call site that gets it inlined however long it is.
///
/// # Safety
/// `columns` has the slots of `D`, for a matching table that has `len` rows from its start, and
/// those end with a block or with the table. The access of `D` to them is granted. The CPU has
/// `level`.
#[inline(always)]
pub(super) unsafe fn run<D: QueryData, const WIDE: bool>(
    style: Style,
    columns: Columns,
    len: usize,
    body: &mut impl Body<D>,
) {
    // SAFETY: the caller's promise is the same, and without a sieve every row matches.
    unsafe {
        if const { D::TRAITS & SIEVED == 0 } {
            run_all::<D, WIDE>(style, columns, len, body)
        } else {
            run_sieved::<D, WIDE>(style.level, columns, len, body)
        }
    }
}

/// Nothing is lent unless a whole block matches, since another query may be writing its other rows.
///
/// # Safety
/// As for `run`.
#[inline(never)]
unsafe fn run_sieved<D: QueryData, const WIDE: bool>(
    level: Simd,
    columns: Columns,
    len: usize,
    body: &mut impl Body<D>,
) {
    let pointers = D::pointers(&columns, 0);
    for first in (0..len).step_by(BLOCK_ROWS) {
        let (lanes, mut masks) = (BLOCK_ROWS.min(len - first), [0; BLOCK_ROWS / 64]);
        let (mut any, mut all) = (false, true);
        for (word, mask) in masks.iter_mut().enumerate().take(lanes.div_ceil(64)) {
            let wanted = low_bits(lanes - word * 64);
            // SAFETY: the wanted rows are granted.
            *mask = unsafe { D::sieve(pointers, first / 64 + word, wanted) };
            (any, all) = (any | (*mask != 0), all & (*mask == wanted));
        }
        if WIDE && all {
            let columns = Columns { start: columns.start + first, ..columns };
            // SAFETY: these rows are a block, and they all match.
            unsafe { run_all::<D, WIDE>(Style { level, ahead: None }, columns, lanes, body) };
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
}

/// # Safety
/// As for `run`, and every row passes the sieve.
#[inline(always)]
unsafe fn run_all<D: QueryData, const WIDE: bool>(
    Style { level, ahead }: Style,
    columns: Columns,
    len: usize,
    body: &mut impl Body<D>,
) {
    macro_rules! call {
        ($entry:ident) => { call!($entry 0 1 2 3 4 5 6 7) };
        ($entry:ident $($slot:literal)+) => {
            // SAFETY: the caller's promise holds, and a plan writes no column through two slots.
            unsafe {
                let slots = columns.slots.as_ptr();
                $entry::<D>(body, slots, columns.start, columns.site, len, if WIDE { ahead } else { None }, $(lend::<D>(columns, $slot, len)),+)
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    if WIDE {
        match level {
            Simd::Avx512 => return call!(avx512),
            Simd::Avx2 => return call!(avx2),
            Simd::Baseline => {}
        }
    }
    let _ = level;
    call!(baseline)
}
