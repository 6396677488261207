//! What a GPU or another device implements to hold a copy of a column, and the count of what goes to and from it.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::ops::{AddAssign, Range};

use crate::{Cause, Result};

/// A column's values on another device.
///
/// They travel in blocks of [`BLOCK_ROWS`](crate::component::BLOCK_ROWS) rows, whether the component is whole or split. A
/// block has four bytes for each row of the first field, then those of the second, and so on.
pub trait Mirror: Any + Send + Sync {
    /// Makes room for this many rows, and keeps those that it has.
    fn reserve(&mut self, rows: usize) -> Result<(), Cause>;
    /// Overwrites whole blocks, from the one with this number.
    fn write(&mut self, block: usize, bytes: &[u8]) -> Result<(), Cause>;
    /// Overwrites single rows, which ascend. `bytes` has the fields of one after those of another.
    fn write_rows(&mut self, rows: &[u32], bytes: &[u8]) -> Result<(), Cause>;
    /// Reads whole blocks, from the one with this number.
    fn read(&self, block: usize, bytes: &mut [u8]) -> Result<(), Cause>;
}

/// How a component whose fields are not all numbers of four bytes is turned into words, which then travel as such fields do.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Encoding {
    pub(in crate::raw) ty: TypeId,
    pub(in crate::raw) words: usize,
    /// Fills in a run of so many bytes for each word. It needs a column of the type, which has no destructor, and rows of it
    /// that the caller may read.
    pub(in crate::raw) gather: unsafe fn(*mut u8, Range<usize>, usize, &mut [u8]),
    /// Overwrites rows from the bytes of their block. It needs the same, with rows that the caller may write.
    pub(in crate::raw) scatter: unsafe fn(*mut u8, Range<usize>, &[u8]),
}

/// The work of other devices, in a [profile](crate::schedule::Profile).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// The time that they worked for.
    pub seconds: f64,
    /// The bytes that went to them.
    pub bytes_up: f64,
    /// The bytes that came back.
    pub bytes_down: f64,
}

thread_local! {
    /// That of the system which this thread is running, if it is profiled.
    static MEASURED: Cell<Option<Traffic>> = const { Cell::new(None) };
}

impl Traffic {
    /// Whether the calling system is being profiled.
    pub fn is_measured() -> bool {
        MEASURED.get().is_some()
    }

    /// Adds to the profile of the calling system. What goes through a [`Mirror`] is counted already.
    pub fn record(seconds: f64, bytes_up: usize, bytes_down: usize) {
        if let Some(mut sum) = MEASURED.get() {
            sum += Self { seconds, bytes_up: bytes_up as f64, bytes_down: bytes_down as f64 };
            MEASURED.set(Some(sum));
        }
    }

    /// Starts this thread's count anew, or with `None` stops it, and returns the count so far.
    pub(crate) fn exchange(with: Option<Self>) -> Option<Self> {
        MEASURED.replace(with)
    }

    /// The mean for one of `ticks` ticks.
    pub(crate) fn over(self, ticks: f64) -> Self {
        Self {
            seconds: self.seconds / ticks,
            bytes_up: self.bytes_up / ticks,
            bytes_down: self.bytes_down / ticks,
        }
    }
}

impl AddAssign for Traffic {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.bytes_up += other.bytes_up;
        self.bytes_down += other.bytes_down;
    }
}
