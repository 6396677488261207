//! The functions that a loop is compiled in, one for each vector level.
//!
//! LLVM keeps a row's fields in registers, and drops the loads and stores of those that the body leaves alone, if it knows
//! that no two columns overlap. It only learns that from `&mut` parameters of a function that is not inlined, so the
//! written columns are passed that way. Each kernel has these functions of its own, which puts its name in their symbols.

use std::mem::MaybeUninit;

use super::{Columns, PointerSource, QueryData, TableContext};
use crate::Simd;
#[cfg(target_arch = "x86_64")]
use crate::raw::cpu::{Avx2, Avx512};
use crate::raw::cpu::{Baseline, Vector};

/// The rows of one column that a loop writes.
pub type Bytes<'a> = &'a mut [MaybeUninit<u8>];

/// The number of terms that are passed as parameters. Later ones work too, without the hint.
const LENT: usize = 8;

/// [`Columns`] whose first written terms come from the loop's own parameters.
pub struct Lent<'a> {
    written: [*mut u8; LENT],
    rest: Columns<'a>,
}

impl PointerSource for Lent<'_> {
    #[inline(always)]
    fn pointer(&self, term: usize, size: usize, write: bool) -> *mut u8 {
        // A zero-sized component is lent nothing, and keeps its own aligned address.
        if write && term < LENT && size > 0 {
            self.written[term]
        } else {
            self.rest.pointer(term, size, write)
        }
    }

    #[inline(always)]
    fn context(&self) -> Option<(&TableContext<'_>, usize)> {
        self.rest.context()
    }
}

/// A loop over rows of the query `Data`, with a body of type `B`.
pub trait Work<B> {
    /// Its query.
    type Data: QueryData;
    /// Whether it is compiled for AVX2, and for AVX-512.
    const LEVELS: [bool; 2];

    /// Returns the row that it stopped at.
    ///
    /// # Safety
    /// `source` is for rows that it may use, as the implementation states.
    unsafe fn run<S: Vector>(self, body: &mut B, source: Lent) -> usize;
}

/// A [`Work`] and its columns. Only `enter` makes one, so holding one is the right to run it.
pub struct Task<'a, W>(W, Columns<'a>);

#[allow(missing_docs, clippy::missing_safety_doc, reason = "stated on `Entries`")]
impl<W> Task<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Vector, B>(self, body: &mut B, written: [*mut u8; LENT]) -> usize
    where
        W: Work<B>,
    {
        // SAFETY: there are this many terms, and saying so removes the checks of their indices. `enter` has
        // promised the rest.
        unsafe {
            let terms = self.1.terms.get_unchecked(..W::Data::TERMS);
            self.0.run::<S>(body, Lent { written, rest: Columns { terms, ..self.1 } })
        }
    }

    /// Runs the work with the registers that every CPU has. `written` has the pointers of the written terms.
    #[inline(always)]
    pub unsafe fn baseline<B>(self, body: &mut B, written: [*mut u8; LENT]) -> usize
    where
        W: Work<B>,
    {
        // SAFETY: the caller's promise is the same.
        unsafe { self.run::<Baseline, B>(body, written) }
    }

    /// Like `baseline`, with AVX2's registers.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub unsafe fn wide<B>(self, body: &mut B, written: [*mut u8; LENT]) -> usize
    where
        W: Work<B>,
    {
        // SAFETY: the caller's promise is the same, and its level has AVX2.
        unsafe { self.run::<Avx2, B>(body, written) }
    }

    /// Like `baseline`, with AVX-512's registers.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub unsafe fn widest<B>(self, body: &mut B, written: [*mut u8; LENT]) -> usize
    where
        W: Work<B>,
    {
        // SAFETY: the caller's promise is the same, and its level has AVX-512.
        unsafe { self.run::<Avx512, B>(body, written) }
    }
}

/// Defines the functions of [`Entries`], or with `declare` their signatures.
#[doc(hidden)]
#[macro_export]
macro_rules! __entries {
    ($mode:ident) => {
        $crate::__entries!($mode Baseline baseline baseline [a b c d e f g h]);
        #[cfg(target_arch = "x86_64")]
        $crate::__entries!($mode Avx2 avx2 wide [a b c d e f g h]);
        #[cfg(target_arch = "x86_64")]
        $crate::__entries!($mode Avx512 avx512 widest [a b c d e f g h]);
    };
    (declare $level:ident $name:ident $run:ident [$($lent:ident)+]) => {
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name<B, W: Work<B>>(task: Task<W>, body: &mut B, $($lent: Bytes),+) -> usize;
    };
    (define $level:ident $name:ident $run:ident [$($lent:ident)+]) => {
        $crate::__compiled_for! { $level
            #[inline(never)]
            unsafe fn $name<__B, __W: $crate::__private::Work<__B>>(
                task: $crate::__private::Task<'_, __W>,
                body: &mut __B,
                $($lent: $crate::__private::Bytes<'_>),+
            ) -> usize {
                // SAFETY: the caller's promise is the same.
                unsafe { task.$run(body, [$($lent.as_mut_ptr().cast()),+]) }
            }
        }
    };
}

/// A set of functions to run a [`Task`] in.
///
/// # Safety
/// They are those of `__entries!(define)`. To call one, the CPU needs its level, and the bytes are those of the task's
/// written terms.
#[allow(missing_docs, clippy::missing_safety_doc)]
pub unsafe trait Entries {
    __entries!(declare);
}

/// The entries of loops that have no name.
pub struct Closure;

// SAFETY: they are the macro's.
unsafe impl Entries for Closure {
    __entries!(define);
}

/// The bytes of `len` rows of a term if `D` writes it and the table has it, and otherwise none.
///
/// # Safety
/// As for `enter`.
#[inline(always)]
unsafe fn lend<'a, D: QueryData>(columns: Columns, term: usize, len: usize) -> Bytes<'a> {
    if term >= D::TERMS || D::written_bytes(term, 1) == 0 || columns.terms[term].is_null() {
        return &mut [];
    }
    // SAFETY: the rows start a block, and a split column is allocated in whole blocks. Spans are
    // cut between blocks, so nothing else is using the spare rows of the last one either.
    unsafe {
        let first = columns.terms[term].add(D::written_bytes(term, columns.start));
        std::slice::from_raw_parts_mut(first.cast(), D::written_bytes(term, len))
    }
}

/// Runs `work` at `level`, or at the widest one below it that `work` is compiled for.
///
/// # Safety
/// `columns` has the terms of the work's query, for a matching table that has `len` rows from its start. Those end with
/// a block or with the table, and all are in the row mask. The query's access to them is granted, and they are all that `work`
/// uses. The CPU has `level`.
#[inline(always)]
pub(in crate::raw) unsafe fn enter<E: Entries, B, W: Work<B>>(
    level: Simd,
    (columns, len): (Columns, usize),
    work: W,
    body: &mut B,
) -> usize {
    macro_rules! call {
        ($entry:ident) => { call!($entry 0 1 2 3 4 5 6 7) };
        ($entry:ident $($term:literal)+) => {
            // SAFETY: the caller's promise holds, and a query writes no column through two terms.
            unsafe { E::$entry(Task(work, columns), body, $(lend::<W::Data>(columns, $term, len)),+) }
        };
    }
    #[cfg(target_arch = "x86_64")]
    if const { W::LEVELS[0] } {
        if const { W::LEVELS[1] } && level == Simd::Avx512 {
            return call!(avx512);
        } else if level >= Simd::Avx2 {
            return call!(avx2);
        }
    }
    let _ = level;
    call!(baseline)
}
