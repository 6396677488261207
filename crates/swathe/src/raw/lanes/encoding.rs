//! Moves rows of any component that lanes can hold between a column and the words that a device has.

use std::any::TypeId;
use std::ops::Range;

use super::{Lane, Words};
use crate::Component;
use crate::raw::storage::Encoding;
use crate::raw::types::{BLOCK_ROWS, Row, RowPointer, Storage};

/// # Safety
/// As for [`Encoding::gather`], with a column of `T`.
unsafe fn gather<T: Component + Lane>(
    column: *mut u8,
    rows: Range<usize>,
    pad: usize,
    bytes: &mut [u8],
) {
    for (place, row) in rows.enumerate() {
        // SAFETY: the caller may read the row. The copy has no destructor, and is only looked at.
        let value = unsafe { T::Storage::read(RowPointer::new::<T>(column, Row::new(row))) };
        for (at, word) in Words::of(&value).slice().iter().enumerate() {
            bytes[at * pad + 4 * place..][..4].copy_from_slice(&word.to_ne_bytes());
        }
    }
}

/// # Safety
/// As for [`Encoding::scatter`], with a column of `T`.
unsafe fn scatter<T: Component + Lane>(column: *mut u8, rows: Range<usize>, block: &[u8]) {
    let (mut words, block) = (Words::<T>::filled(0), block.as_chunks().0);
    for row in rows {
        for (at, word) in words.slice().iter_mut().enumerate() {
            *word = u32::from_ne_bytes(block[at * BLOCK_ROWS + row % BLOCK_ROWS]);
        }
        // SAFETY: the caller may write the row, whose value has no destructor. Any words decode to a valid one.
        unsafe {
            T::Storage::write(
                RowPointer::new::<T>(column, Row::new(row)),
                Lane::decode(words.slice(), 0),
            )
        };
    }
}

impl Encoding {
    /// That of `T`, which is as lanes hold it.
    pub fn of<T: Component + Lane>() -> Self {
        Self { ty: TypeId::of::<T>(), words: T::WORDS, gather: gather::<T>, scatter: scatter::<T> }
    }
}
