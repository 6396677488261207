//! The memory of one component in one table, with its type erased.
//!
//! A column does not know which of its rows are initialised; its table does. `raw/types/layout.rs`
//! says where a row and its fields lie.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::Rows;
use crate::raw::cpu::{LINE, prefetch_line};
use crate::raw::types::{BLOCK_ROWS, Descriptor};

/// The array of one field in a split block.
struct FieldArray {
    start: usize,
    width: usize,
}

/// A row that takes the place of another.
#[derive(Clone, Copy, Default)]
pub struct Move {
    pub from: u32,
    pub to: u32,
}

pub struct Column {
    /// The first address in the allocation that has the alignment of `layout`.
    data: NonNull<u8>,
    /// How far that is from its start.
    skipped: usize,
    /// The size of one whole value.
    size: usize,
    /// `None` if values are stored whole.
    runs: Option<Box<[FieldArray]>>,
    drop: Option<unsafe fn(*mut u8)>,
    layout: Layout,
    descriptor: Arc<Descriptor>,
}

// SAFETY: a column owns components, which are `Send + Sync`.
unsafe impl Send for Column {}
// SAFETY: as for `Send`.
unsafe impl Sync for Column {}

impl Column {
    /// A column with no room yet.
    pub fn new(descriptor: Arc<Descriptor>) -> Self {
        // No vector load straddles two cache lines.
        let align = descriptor.layout().align().max(LINE);
        let layout = Layout::from_size_align(0, align).expect("a power of two");
        let fields = descriptor.fields().iter();
        let runs = fields
            .map(|field| FieldArray { start: field.offset() * BLOCK_ROWS, width: field.size() });
        Self {
            data: dangling(layout),
            skipped: 0,
            size: descriptor.layout().size(),
            runs: descriptor.is_split().then(|| runs.collect()),
            drop: descriptor.drop_fn(),
            layout,
            descriptor,
        }
    }

    /// The type of its values.
    #[inline]
    pub fn descriptor(&self) -> &Arc<Descriptor> {
        &self.descriptor
    }

    /// # Safety
    /// There is room for `len` rows. Those that are read through the result are initialised, and nothing
    /// writes them meanwhile.
    #[inline]
    pub unsafe fn rows(&self, len: usize) -> Rows<'_> {
        // SAFETY: the caller's promise is the same.
        unsafe { Rows::new(self.data(), &self.descriptor, len) }
    }

    /// Never null, and aligned even if nothing is allocated.
    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    /// The memory that it has allocated, spare rows included.
    pub fn bytes(&self) -> usize {
        self.layout.size()
    }

    /// The memory of some rows, which start a block.
    pub fn addresses(&self, rows: std::ops::Range<usize>) -> std::ops::Range<usize> {
        let end =
            if self.runs.is_some() { rows.end.next_multiple_of(BLOCK_ROWS) } else { rows.end };
        self.data().addr() + rows.start * self.size..self.data().addr() + end * self.size
    }

    /// Makes room for `rows` rows and no more blocks than they need, keeping the first `rows`.
    pub fn resize(&mut self, rows: usize) {
        let unit = if self.runs.is_some() { BLOCK_ROWS } else { 1 };
        let bytes =
            rows.checked_next_multiple_of(unit).and_then(|rows| rows.checked_mul(self.size));
        let (old, align) = (self.layout, self.layout.align());
        // `realloc` always copies what has a large alignment. Plain bytes can grow in place, or by remapping pages.
        let padded = |bytes: usize| Layout::array::<u8>(bytes.checked_add(align)?).ok();
        let layouts = bytes.and_then(|bytes| {
            Some([Layout::from_size_align(bytes, align).ok()?, padded(old.size())?, padded(bytes)?])
        });
        let [new, held, wanted] =
            layouts.expect("a column cannot be larger than the address space");
        let start = self.data().wrapping_sub(self.skipped);
        // SAFETY: `start` was allocated with `held` unless the column has no bytes, and `wanted` is not empty.
        let start = unsafe {
            match (old.size(), new.size()) {
                (from, to) if from == to => return,
                (0, _) => alloc::alloc(wanted),
                (_, 0) => {
                    (self.data, self.skipped, self.layout) = (dangling(new), 0, new);
                    return alloc::dealloc(start, held);
                }
                _ => alloc::realloc(start, held, wanted.size()),
            }
        };
        let start = NonNull::new(start).unwrap_or_else(|| alloc::handle_alloc_error(wanted));
        let skipped = start.addr().get().wrapping_neg() % align;
        // SAFETY: both skips are less than the padding, so the kept bytes lie within the allocation at either.
        unsafe {
            if skipped != self.skipped {
                start.add(self.skipped).copy_to(start.add(skipped), old.size().min(new.size()));
            }
            (self.data, self.skipped, self.layout) = (start.add(skipped), skipped, new);
        }
    }

    /// Prefetches a row. Any row will do, since it is only a hint.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let line = |offset: usize| prefetch_line(self.data().addr().wrapping_add(offset));
        match &self.runs {
            Some(runs) => runs.iter().for_each(|run| {
                line(
                    (row - row % BLOCK_ROWS) * self.size + run.start + row % BLOCK_ROWS * run.width,
                )
            }),
            None => line(row * self.size),
        }
    }

    /// Copies the bytes of row `from` to row `to` of `target`, which may be this column.
    ///
    /// # Safety
    /// Both columns are of one component, both rows are within capacity and are not the same
    /// place, and nothing else is using them.
    #[inline(always)]
    pub unsafe fn copy_row(&self, from: usize, target: &Self, to: usize) {
        let size = self.size;
        // SAFETY: these are the addresses that `layout` defines for rows within capacity.
        unsafe {
            let Some(runs) = &self.runs else {
                return copy(self.data().add(from * size), target.data().add(to * size), size);
            };
            let (from_lane, to_lane) = (from % BLOCK_ROWS, to % BLOCK_ROWS);
            let source = self.data().add((from - from_lane) * size);
            let target = target.data().add((to - to_lane) * size);
            for &FieldArray { start, width } in runs {
                let (from, to) = (start + from_lane * width, start + to_lane * width);
                copy(source.add(from), target.add(to), width);
            }
        }
    }

    /// Copies rows within the column, in order.
    ///
    /// # Safety
    /// As for `copy_row`, for each move.
    pub unsafe fn move_rows(&self, moves: &[Move]) {
        let (data, size) = (self.data(), self.size);
        // SAFETY: the caller's promise holds for each move. A row's lane in a run of four-byte
        // fields is where `layout` puts it.
        unsafe {
            match &self.runs {
                Some(runs) if size > 0 && runs.iter().all(|run| run.width == 4) => {
                    let at = |row: usize| {
                        data.add((row - row % BLOCK_ROWS) * size + row % BLOCK_ROWS * 4)
                    };
                    for &Move { from, to } in moves {
                        let (from, to) = (at(from as usize), at(to as usize));
                        for run in runs {
                            ptr::copy_nonoverlapping(from.add(run.start), to.add(run.start), 4);
                        }
                    }
                }
                _ => moves
                    .iter()
                    .for_each(|row| self.copy_row(row.from as usize, self, row.to as usize)),
            }
        }
    }

    /// Copies the bytes of some rows to the start of a block, one field after another.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing writes them meanwhile. `to` has room for a block, which nothing else uses.
    #[inline]
    pub unsafe fn gather(&self, sources: &[u32], to: *mut u8) {
        assert!(sources.len() <= BLOCK_ROWS, "more rows than a block has");
        let (data, size) = (self.data(), self.size);
        // SAFETY: these are the addresses that `layout` defines for those rows.
        unsafe {
            let Some(runs) = &self.runs else {
                for (lane, &row) in sources.iter().enumerate() {
                    copy(data.add(row as usize * size), to.add(lane * size), size);
                }
                return;
            };
            let offset =
                |row: usize, width| (row - row % BLOCK_ROWS) * size + row % BLOCK_ROWS * width;
            let mut words = [0; BLOCK_ROWS];
            words.iter_mut().zip(sources).for_each(|(at, &row)| *at = offset(row as usize, 4));
            for &FieldArray { start, width } in runs {
                let (from, to) = (data.add(start), to.add(start));
                let lanes = sources.iter().zip(&words).enumerate();
                match width {
                    4 => lanes.for_each(|(lane, (_, &at))| copy(from.add(at), to.add(lane * 4), 4)),
                    1 => lanes.for_each(|(lane, (&row, _))| {
                        copy(from.add(offset(row as usize, 1)), to.add(lane), 1)
                    }),
                    _ => lanes.for_each(|(lane, (&row, _))| {
                        copy(from.add(offset(row as usize, width)), to.add(lane * width), width)
                    }),
                }
            }
        }
    }

    /// Moves row `last` to `row`. If the value in `row` has a destructor, it ends up in `last`.
    ///
    /// # Safety
    /// The rows differ and are within capacity, and nothing else is using them.
    #[inline(always)]
    pub unsafe fn replace_with_last(&self, row: usize, last: usize) {
        let size = self.size;
        // SAFETY: the rows are disjoint, and a component with a destructor is stored whole.
        unsafe {
            match self.drop {
                None => self.copy_row(last, self, row),
                Some(_) => {
                    let at = |row| self.data().add(row * size);
                    ptr::swap_nonoverlapping(at(row), at(last), size);
                }
            }
        }
    }

    /// Whether its values have a destructor.
    pub fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    /// # Safety
    /// The rows are initialised, and nothing will use their values again.
    pub unsafe fn drop_rows(&self, rows: std::ops::Range<usize>) {
        if let Some(drop) = self.drop {
            // SAFETY: a component with a destructor is stored whole, and the caller owns the rows.
            rows.for_each(|row| unsafe { drop(self.data().add(row * self.size)) });
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        self.resize(0);
    }
}

fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(layout.align())).expect("alignments are not zero")
}

/// `copy_nonoverlapping`, without a call for the small sizes that most components have.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: each arm copies a head and a tail, which may overlap each other, within `size`.
    unsafe {
        let ends = |part: usize| {
            ptr::copy_nonoverlapping(from, to, part);
            ptr::copy_nonoverlapping(from.add(size - part), to.add(size - part), part);
        };
        match size {
            8..=16 => ends(8),
            4..8 => ends(4),
            17..=32 => ends(16),
            0 => {}
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}
